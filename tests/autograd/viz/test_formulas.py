import math

import pytest

from autograd import OPS, Op, Value, dot, draw, explain, topological_order, where
from autograd.core.notation import arity
from autograd.viz.formulas import in_symbols, rules
from autograd.viz.text import brief, number

a, b, c = Value(2.0, "a"), Value(3.0, "b"), Value(5.0, "c")
NAMES = {a: "a", b: "b", c: "c"}


@pytest.mark.parametrize(
    ("node", "written"),
    [
        (a - (b - c), "a − (b − c)"),
        (a - b - c, "a − b − c"),
        (a / (b * c), "a / (b·c)"),
        ((a**b) ** c, "(a^b)^c"),
        ((-a) ** 2, "(−a)^2"),
        (-(a + b), "−(a + b)"),
        (a * -3, "a·(−3)"),
        (dot([a, b], [c, 1.0]).tanh(), "tanh(a·c + b)"),
        (dot([a] * 9, [b] * 9), "a·b + a·b + a·b + …"),
    ],
)
def test_a_formula_has_the_parentheses_it_needs(node, written):
    assert in_symbols(node, NAMES, {x for x in topological_order(node) if x.op}) == written


def rules_of(node):
    return rules(node, NAMES | {node: "y"})


def test_built_in_rules_use_the_names_at_hand():
    assert rules_of(a / b) == ["1/b", "−a/b²"]
    assert rules_of(dot([a, b], [c, -2])) == ["c", "(−2)", "a", "b"]


@pytest.mark.parametrize("op", OPS.values(), ids=str)
def test_every_built_in_rule_is_filled_in(op):
    count = arity(op).start
    written = rules_of(Value(1.0, "", op, (a, b, c)[:count], (2.0, 3.0, 5.0)[:count]))
    assert len(written) == count
    assert all(rule and "{" not in rule for rule in written)


def test_a_users_rule_is_read_from_its_partials():
    hypot = Op("hypot", math.hypot, lambda y, p, q: (p / y, q / y))
    assert rules_of(hypot(a, 4)) == ["a / y", "4 / y"]
    assert rules_of(Op("twice", lambda x: 2 * x, lambda y, x: (2.0,))(a)) == ["2"]


def test_a_rule_that_only_takes_floats_is_named_as_a_derivative():
    assert rules_of(Op("sinh", math.sinh, lambda y, x: (math.cosh(x),))(a)) == ["∂y/∂a"]


@pytest.mark.parametrize("op", OPS.values(), ids=str)
def test_every_row_draws_and_explains_with_its_own_slope(op):
    count = arity(op).start
    start = 1.5 if op.name == "acosh" else 0.0 if op.name == "take" else 0.5
    xs = [Value(start + k, f"x{k}") for k in range(count)]
    y = op(*xs).named("y")
    slope = op.slopes(y.data, y.numbers)[-1]
    assert f" {brief(slope)} " in draw(y, slopes=True).source
    assert rf"\text{{x{count - 1}}}}} = {number(slope)} " in explain(y, xs[-1]).latex()


def test_a_where_shows_only_the_branch_that_it_took():
    y = where(a < 0, lambda: a.log(), b)
    assert in_symbols(y, NAMES) == "where(false, …, b)" and rules(y, NAMES)[2] == "1"
    assert in_symbols(where(c, a, b), NAMES) == "where(c, a, …)"


@pytest.mark.parametrize("label", ["p−q", "p - q", "p<q", "net input"])
def test_a_label_of_several_parts_stays_together(label):
    assert in_symbols(a * b, {a: label, b: "Q[0, 1]"}) == f"({label})·Q[0, 1]"
