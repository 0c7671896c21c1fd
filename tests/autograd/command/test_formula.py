"""Formulas as people type them give the right graph, or a message that points at the place."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograd import OPS, Op, Value, grad
from autograd.command.formula import Formula
from autograd.command.functions import function_names
from autograd.command.source import FormulaError, Source
from autograd.command.statements import parse
from autograd.core.notation import arity
from tests.helpers import close

LN2_LN10, BY_3 = math.log(2) * math.log(10), 1 / (3 * math.log(3))


def build(text):
    return Formula(parse(Source(text)))


@pytest.mark.parametrize(
    ("text", "value", "slope"),
    [
        ("y = 2*x^2 + 1", 19, 12),
        ("y = -x^2", -9, -6),
        ("y = 2^x^2", 512, 512 * 6 * math.log(2)),
        ("y = 2^-x", 1 / 8, -math.log(2) / 8),
        ("y = 2×x·x − x÷3 – 1", 16, 12 - 1 / 3),
        ("y = x² + x⁻¹ + (x + 1)³", 9 + 1 / 3 + 64, 6 - 1 / 9 + 48),
        ("y = ½·x¹⁰", 3**10 / 2, 5 * 3**9),
        ("y = ln(x) + √(x + 1)", math.log(3) + 2, 1 / 3 + 1 / 4),
        ("y = pi*x + π", 4 * math.pi, math.pi),
        ("y = e^x", math.exp(3), math.exp(3)),
        ("y = e*x; e = 2", 6, 2),
        ("e = x - 1; E = e^2", 4, 4),
        ("y = lambda*λ*x; lambda = 2; λ = 5", 30, 10),
        ("y = \u00b5*x; \u03bc = 2", 6, 2),
        ("y = \u0177*x; y\u0302 = 2", 6, 2),
        ("y = x₁*x + x1; x₁ = 2; x1 = 10", 16, 2),
        ("ℓ = 2*x; l = 10*x; y = ℓ + l", 36, 12),
        ("y = x'*x + x′; x’ = 2", 8, 2),
        ("y = 权重*x; 权重 = 2", 6, 2),
        ("y = σ(x - 3) + ReLU(x)", 3.5, 1.25),
        ("y = x/σ; σ = 2", 1.5, 0.5),
        ("y = sum*x; sum = 2", 6, 2),
        ("y = max(x, 1, 2) + min([x, 9]) + pow(x, 2)", 15, 8),
        ("y = sum(x, x) + dot([x, 1], [x, x])", 18, 9),
        ("y = where(x ≥ 3, x^2, 0) + (x < 0)*x", 9, 6),
        ("y = 2*[x + 1]", 8, 2),
        ("f(x, w) = w*x; w = -2", -6, -2),
        ("x*x", 9, 6),
        ("h = x*x; h + 1", 10, 6),
        ("y = x", 3, 1),
        ("y = x + x; y = y*y", 36, 24),
        ("x = x*x; x = x + 1", 10, 6),
        ("y = w*x; w = pi/2", 1.5 * math.pi, math.pi / 2),
        ("y = w*x; w = −1e−1", -0.3, -0.1),
        ("y = w*x + b; w = 2, b = 1_000", 1006, 2),
        ("y = w*x + b w=2 b=.5", 6.5, 2),
        ("# a title\r\n\r\n\th = x +  # half of it\r\n 1\r\ny\u00a0= (h\r\n* h);", 16, 8),
        ("y = x\n  - 1\n  * x", 0, 0),
        ("y = x \\\n- 1", 2, 1),
        # A textbook
        ("y = √x", 3**0.5, 0.5 / 3**0.5),
        ("y = 2√x/4 + √4*x", 3**0.5 / 2 + 6, 0.25 / 3**0.5 + 2),
        ("y = √(x² + 16) - √√16", 3, 0.6),
        ("y = sin²(x)", math.sin(3) ** 2, math.sin(6)),
        ("y = sin^2(x) + cos² x + tanh**2(0)", 1, 0),
        ("y = tan⁻¹(x) + tan^-1(x) + tan^(-1)(x)", 3 * math.atan(3), 0.3),
        ("y = 2 sin x cos x", math.sin(6), 2 * math.cos(6)),
        ("y = sin 2x + 1", math.sin(6) + 1, 2 * math.cos(6)),
        ("y = ln x² / ln 3", 2, 2 / 3 / math.log(3)),
        ("y = 3x² - 2x + 1", 22, 16),
        ("y = 2(x + 1)(x - 1) + ½x", 17.5, 12.5),
        ("y = 2πx + πx²", 15 * math.pi, 8 * math.pi),
        ("y = w x + x²w; w = 2", 24, 14),
        ("y = x/(σ√(2π)); σ = 2", 1.5 / math.tau**0.5, 0.5 / math.tau**0.5),
        ("y = 2e⁻ˣ + xⁿ; n = 2", 2 * math.exp(-3) + 9, 6 - 2 * math.exp(-3)),
        ("y = 2|1 - x| + ||x| - 5|", 6, 1),
        ("y = log₂(x) + log_10(x)", math.log2(3) + math.log10(3), math.log(20) / 3 / LN2_LN10),
        ("y = x*sin(30°) + r; r = 5%", 1.55, 0.5),
        ("y = where(x < 0, ln(-x), x²)", 9, 6),
        # MATLAB
        ("% a title\ny = x.^2 + 2.*x.*x./4; % a remark", 13.5, 9),
        ("y = 2.^x*(x ~= 1)", 8, 8 * math.log(2)),
        # Python
        ("y = np.arctan(x) + math.pi + math.log(x, 3)", math.atan(3) + math.pi + 1, 0.1 + BY_3),
        ("y = (2*x).relu().pow(2) + x.clip(0, 1)", 37, 24),
        ("y = sqrt(-x) if x < 0 else 2*x if x < 5 else 1", 6, 2),
        # LaTeX
        (r"$y = \frac{1}{2}\left(x - w_{1}\right)^{2} \cdot \sqrt{4}$; w_1 = 1", 4, 4),
        (r"y = e^{2x}\,\sigma(0) + \lambda x; lambda = 1", math.exp(6) / 2 + 3, math.exp(6) + 1),
        # A spreadsheet
        ("A1 = 2\n=A1^2*x", 12, 4),
        ("=POWER($A$1, 2)*x + PI(); A1 = 2", 12 + math.pi, 4),
        ("=IF(x=3, x^2, 0) + IF(x<>3, 1/(x - 3), 0)", 9, 6),
        ("=SUM(A1:B2, x)*x; A1 = 1; A2 = 2; B1 = 4; B2 = 8", 54, 21),
        ("=SUMPRODUCT(A1:A2, B1:B2)*x; A1 = 1; A2 = 2; B1 = 4; B2 = 8", 60, 20),
        ("=LOG(100)*x + LOG(8, 2) + LN(1)", 9, 2),
        ("=ATAN2(4, x)", math.atan2(3, 4), 4 / 25),
    ],
)
def test_reads_formulas_as_people_type_them(text, value, slope):
    formula = build(f"{text}\nx = 3")
    assert formula.result.data == close(value)
    assert grad(formula.result, formula.inputs["x"]).data == close(slope)


@pytest.mark.parametrize(
    ("marked", "advice"),
    [
        ("y = 1/2→x", "two ways"),
        ("y = e^2→x", "two ways"),
        ("y = √2→x", "two ways"),
        ("y = sin x→/2", "two ways"),
        ("y = sin 2 →x", "two ways"),
        ("=EXP(→-x^2)", "two ways"),
        ("=2→^x^2", "two ways"),
        ("y = |2|→x| - 1|", "abs("),
        ("y = →|x", "never closed"),
        ("y = dot([x →w], [w x]); w = 1", "write a comma"),
        ("L = 3 →m; m = 2; y = L*x", "is a unit"),
        ("g = 9.8→m/s^2; m = 2; s = 1; y = g*x", "is a unit"),
        ("w = 1 →e-3; y = w*x", "power of ten"),
        ("y = log→(2,5)*x", "decimals with a point"),
        ("y = →ln⁻¹(x)", "after the argument"),
        (r"y = →\sqrt[3]{x}", "x^(1/3)"),
        ("=MAX→(1,5; x)", "write , not ;"),
        ("=SUM(→A1:A9999)", "at most"),
        ("y = x →% 2", "no meaning"),
        ("y = where(x > 0, x, →w)", "w has no value"),
        ("y = where(x > 0, →ln(-x), x)", "needs a positive number"),
        ("y = →max()", "at least 1 argument"),
        ("y = →x(x + 1)", "to multiply, write *"),
        ("y = 1→½*x", "operator is missing"),
        ("y = w*x; w = 1→,5", "decimals with a point"),
        ("y = (1→,5)*x", "decimals with a point"),
        ("y = →tanh(0,5)*x", "takes 1 argument, not 2"),
        ("y = →tam(x)", "unknown function tam"),
        ("y = →sin^2*x", "needs an argument"),
        ("y = x→²^3", "needs brackets"),
        ("y = →E*x", "E has no value"),
        ("y = →wx; w = 1", "did you mean w*x"),
        ("y = →x₁; x1 = 1", "did you mean x1"),
        ("y = →h*x; h = x + 1", "before it has a value"),
        ("y = w*x; w = 1; →w = 2", "already has a value"),
        ("→h = x*x; h = 3; y = h*2", "both a value and a formula"),
        ("→x² = 4", "only a name"),
        ("→sin(x) = x", "only a name"),
        ("y = z →= x", "a second ="),
        ("y →+= x", "write y = y + x"),
        ("y = x →+;", "missing after"),
        ("y = x * →* x", "missing before *"),
        ("y →=;", "missing after ="),
        ("y = →(x + 1", "never closed"),
        ("y = (x + 1→]", "matches none"),
        ("y = x→[0]", "index"),
        ("y = x→.data", "a dot cannot"),
        ("y = x →if x > 0", "needs an else"),
        ("y = 0 < x →< 5", "two values at a time"),
        ("y = →[x, x]", "take lists"),
        ("y = →dot([x], [x, x])", "one length"),
        ("y = x\n→- 1", "indent this line"),
        ("→Neuron\ny = x*x", "stands alone"),
        ("y = x*x; →-x", "stands alone"),
        ("y = x*x; →5", "needs a name"),
        ("y = max(x, 1→,000)", "1000 with no mark"),
        ("y = →1e999*x", "too large"),
        ("y = →1e-999*x", "too small"),
        ("y = x + 1e300→*1e300", "too large"),
        ("y = 1→/(x - 3)", "division by zero"),
        ("y = →ln(-x)", "needs a positive number"),
        ("y = (-x)→^0.5", "negative base"),
        ("y = __import__(→'os')", "no meaning"),
        ("y = →exit(x)", "unknown function"),
    ],
)
def test_points_at_the_mistake(marked, advice):
    with pytest.raises(FormulaError) as caught:
        build(marked.replace("→", "") + "\nx = 3")
    message, line, mark = str(caught.value).splitlines()
    assert advice in message
    (expected,) = (text for text in marked.splitlines() if "→" in text)
    assert (line, mark) == ("  " + expected.replace("→", ""), " " * expected.index("→") + "  ^")


@pytest.mark.parametrize(
    ("text", "slope"),
    [
        ("+".join(["x"] * 999), 999),
        ("-" * 1000 + "x", 1),
        ("(" * 50 + "x + 1" + ")" * 50, 1),
        ("x" + "\ny = y + x" * 5000, 5001),
    ],
    ids=["sum", "signs", "brackets", "statements"],
)
def test_reads_up_to_the_limits(text, slope):
    formula = build(f"x = 3; y = {text}")
    formula.result.backward()
    assert formula.inputs["x"].grad == slope


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("+".join(["x"] * 1001), "2,000 symbols"),
        ("(" * 51 + "x" + ")" * 51, "deeper than 50"),
        ("x^" * 51 + "x", "deeper than 50"),
        ("sin " * 51 + "x", "deeper than 50"),
        ("x" * 61, "60 characters"),
        ("x" + "\ny = y + x" * 20_000, "200,000 characters"),
    ],
    ids=["sum", "brackets", "powers", "calls", "name", "statements"],
)
def test_refuses_past_the_limits(text, limit):
    with pytest.raises(FormulaError, match=limit) as caught:
        build(f"x = 3; y = {text}")
    assert len(str(caught.value)) < 400


@pytest.mark.parametrize("op", [OPS[name] for name in function_names()], ids=lambda op: op.name)
def test_each_row_of_the_table_is_a_function_under_each_name(op):
    count = arity(op).start
    numbers = [1.25 if op.name == "acosh" else 0.25 * k for k in range(1, count + 1)]
    typed = ", ".join([f"[{x}*x]" if op.lists else f"{x}*x" for x in numbers])
    if op.name == "take":
        numbers, typed = [1.0, 5.0, 7.0], "[5x, 7x], 1"
    for name in (op.name, op.name.upper(), *op.aliases.split()):
        assert build(f"y = {name}({typed}); x = 1").result.data == op.forward(*numbers)


def test_a_new_row_needs_no_change_here(monkeypatch):
    cube = Op("cube", lambda x: x**3, lambda y, x: (3 * x * x,), aliases="third_power")
    monkeypatch.setitem(OPS, "cube", cube)
    assert build("y = cube(x) + third_power x; x = 2").result.data == 16


PIECES = [*"xye()[]{},;:=+-*/^<²ˣ⁻½√.#%|$\\'\n ", "1", "0", "1e308", "x=2;", "y=", "A1", r"\frac"]
PIECES += ["sum", "dot", "where", "take", "log", "sin ", " if ", " else "]


@settings(max_examples=600)
@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=16).map("".join))
def test_any_text_gives_a_result_or_a_clean_message(text):
    for prefix in ("", "x = 2; y = "):
        try:
            assert isinstance(build(prefix + text).result, Value)
        except FormulaError as error:
            assert str(error).encode("utf-8")
