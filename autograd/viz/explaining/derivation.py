"""Write an `Explanation` out, as plain text or as LaTeX."""

import math
import re
import unicodedata
from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from autograd.core.value import Value
from autograd.nested import flatten
from autograd.viz.explaining.factors import held_fixed
from autograd.viz.graph import Graph
from autograd.viz.text import counted, number

if TYPE_CHECKING:
    from autograd.viz.explaining.paths import Explanation, Path

MOST_FACTORS, MOST_HELD = 10, 3


class _Notation(NamedTuple):
    slope: Callable[[str, str, str], str]
    """Writes the derivative of one name along another, with a third, if any, held fixed."""
    number: Callable[[float], str]
    times: str
    dots: str

    def signed(self, x: float) -> str:
        return f"({self.number(x)})" if x < 0 else self.number(x)


class _Term(NamedTuple):
    title: str
    symbols: str
    numbers: str
    note: str


def as_text(found: Explanation) -> str:
    """Write the derivation for a terminal."""
    notation = _Notation(lambda y, x, held: f"∂{y}/∂{x}{held and '|'}{held}", number, " × ", "…")
    headline, terms, conclusion = _derive(found, notation)
    lines = []
    for title, symbols, numbers, note in terms:
        lines.append(f"{title + ':':<8} {symbols}" + (f"   ({note})" if note else ""))
        lines.append(f"{'':<8} = {numbers}")
    lines += [f"{'rest:':<8} {_rest(found)} = {number(found.rest)}"] if _rest(found) else []
    parts = [f"{headline}, {_reason(found)}", "\n".join(lines), conclusion, found._graph.changed]
    return "\n\n".join(filter(None, parts))


def as_latex(found: Explanation) -> str:
    """Write the derivation as an `aligned` environment, for MathJax or LaTeX."""
    notation = _Notation(_latex_slope, _latex_number, r" \times ", r"\cdots")
    headline, terms, conclusion = _derive(found, notation)
    lines = [rf"& {headline} \quad {_latex_text(_reason(found))}"]
    for title, symbols, numbers, note in terms:
        aside = rf" \\ & \quad {_latex_text(f'({note})')}" if note else ""
        lines.append(rf"\text{{{title}:}} \quad & {symbols} \\[1ex] & \quad = {numbers}{aside}")
    if _rest(found):
        rest = rf"{_latex_text(_rest(found))} = {_latex_number(found.rest)}"
        lines.append(rf"\text{{rest:}} \quad & {rest}")
    lines += [f"& {conclusion}"] if conclusion else []
    lines += [f"& {_latex_text(changed)}"] if (changed := found._graph.changed) else []
    return "\n".join([r"\begin{aligned}", " \\\\[2ex]\n".join(lines), r"\end{aligned}"])


def _derive(found: Explanation, notation: _Notation) -> tuple[str, list[_Term], str]:
    """Give the result, each listed term, and the closing sum."""
    slope = notation.slope(found.names[found.y], found.names[found.x], "")
    total = notation.number(found.total)
    paths = [path for path in found.paths if path.factors]
    noun = "path" if found.terms == found.count else "term"
    terms = [_term(f"{noun} {i}", path, found, notation) for i, path in enumerate(paths, 1)]
    addends = [path.product for path in paths] + ([found.rest] if _rest(found) else [])
    added = f"{slope} = {' + '.join(map(notation.signed, addends))} = {total}"
    return f"{slope} = {total}", terms, added if len(addends) > 1 else ""


def _term(title: str, path: Path, found: Explanation, notation: _Notation) -> _Term:
    """Write one product in symbols and in numbers."""
    links = list(zip(pairwise(path.nodes), path.factors, strict=True))
    half = MOST_FACTORS // 2
    shown = links if len(links) <= MOST_FACTORS else links[:half] + links[-half:]
    symbols, notes = [], [_many(path.count, "path")] if 1 < path.count < found.count else []
    for (y, x), _ in shown:
        fixed = [found.names[node] for node in held_fixed(found._stops, found._graph.order, y, x)]
        held = ",".join(fixed if len(fixed) <= MOST_HELD else [fixed[0], "…", fixed[-1]])
        symbols.append(notation.slope(found.names[y], found.names[x], held))
        notes += [held and f"with {held} held fixed", _noted(found._graph, y, x)]
    numbers = [notation.signed(factor) for _, factor in shown]
    if len(shown) < len(links):
        symbols.insert(half, notation.dots)
        numbers.insert(half, notation.dots)
    product = notation.number(path.product)
    worked = f"{notation.times.join(numbers)} = {product}" if len(links) > 1 else product
    return _Term(title, notation.times.join(symbols), worked, "; ".join(filter(None, notes)))


def _noted(graph: Graph, result: Value, operand: Value) -> str:
    """Quote what a unit noted about one of its inputs, such as the probability of a class."""
    call, index = graph.records.arguments.get(operand, (None, ()))
    if call is None or result not in graph.records.results[call] or not index:
        return ""
    if call.part.role == "shares":
        return f"{graph.names[result]} = {number(graph.values[result])}"
    tables, (row, column) = graph.records.tables(call), (0, *index)[-2:]
    # An input that stands in several places has no one set of numbers.
    if row >= len(tables) or not tables[row] or flatten(call.given).count(id(operand)) > 1:
        return ""
    noted = ", ".join(f"{name} = {number(xs[column])}" for name, xs in tables[row].items())
    return noted if len(tables) == 1 else f"in one of {len(tables):,} rows, {noted}"


def _reason(found: Explanation) -> str:
    if found.y is found.x:
        return "as for any value along itself"
    if found.count == 0:
        return f"since {found.names[found.y]} does not depend on {found.names[found.x]}"
    if found.count == 1:
        return "along one path"
    gathered = f", gathered into {_many(found.terms, 'term')}" if found.terms < found.count else ""
    return f"the sum over {_many(found.count, 'path')}{gathered}"


def _rest(found: Explanation) -> str:
    left = found.terms - len(found.paths)
    noun = "path" if found.terms == found.count else "term"
    return f"the sum over {_many(left, noun)}" if left else ""


def _many(count: int, noun: str) -> str:
    if count < 10**24:
        return counted(count, noun)
    return f"about 10^{round(math.log10(count))} {noun}s"  # too many digits to read, or to print


_LATEX_SIGNS = {"\\": r"{\backslash}", "^": r"\text{ˆ}", "~": r"{\sim}"}
_LATEX_SIGNS |= {sign: "\\" + sign for sign in "{}_$%&#"} | {sign: f"{{{sign}}}" for sign in "<>|"}
# pdfLaTeX has no letters for these, but it has commands.
_LATEX_SIGNS |= {"−": "{-}", "…": r"{\ldots}", "∂": r"{\partial}", "∇": r"{\nabla}"}
_LATEX_SIGNS |= {"≤": r"{\le}", "≥": r"{\ge}", "≠": r"{\ne}", "√": r"{\surd}", "∞": r"{\infty}"}
_LATEX_SIGNS |= {"′": "{}'", "ℓ": r"{\ell}", "ϵ": r"{\epsilon}", "ϕ": r"{\phi}"}
_LATEX_SIGNS |= {
    sign: f"{{}}{place}{{{unicodedata.normalize('NFKC', sign)}}}"
    for place, signs in [("_", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₙₜ"), ("^", "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾ⁱⁿᵀ")]
    for sign in signs
}
_LATEX_SIGNS |= {
    letter: f"{{\\{name if letter.islower() else name.title()}}}"
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
    for name in [unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")]
}
_LATEX_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0307": "dot"}


def _latex_text(text: str) -> str:
    # Renderers disagree about escapes inside \text, so the special signs stand outside it.
    signs, accents = re.escape("".join(_LATEX_SIGNS)), "".join(_LATEX_ACCENTS)

    def write(piece: str) -> str:
        if accent := _LATEX_ACCENTS.get(piece[-1]):
            return rf"\{accent}{{{_latex_text(piece[:-1])}}}"
        return _LATEX_SIGNS.get(piece, rf"\text{{{piece}}}")

    return "".join(map(write, filter(None, re.split(f"(.?[{accents}]|[{signs}])", text))))


def _latex_slope(y: str, x: str, held: str) -> str:
    slope = rf"\frac{{\partial\,{_latex_text(y)}}}{{\partial\,{_latex_text(x)}}}"
    return rf"\left.{slope}\right|_{{{_latex_text(held)}}}" if held else slope


def _latex_number(x: float) -> str:
    written = number(x).replace("inf", r"\infty").replace("nan", r"\text{nan}")
    return re.sub(r"(?<=\d)e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", written)
