"""Properties of the whole engine, driven by the table of operations."""

import math

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from autograd import OPS, Value, explain, grad, gradcheck, steps
from autograd.check.program import arities
from autograd.core.errors import MATH_ERRORS
from autograd.strategies import Case, cases, for_all, numbers
from tests.helpers import close

KINKED = {"abs", "relu", "maximum", "minimum", "where", "take"}


@pytest.mark.parametrize("op", [op for op in OPS.values() if op.name != "take"], ids=str)
def test_each_operation_has_the_right_first_and_second_derivatives(op):
    sizes = st.sampled_from(arities(op))
    operands = sizes.flatmap(lambda n: st.lists(numbers(), min_size=n, max_size=n, unique=True))
    # Half of all bases are negative, and there a power has no slope along its exponent.
    share = 0.25 if op.name == "**" else 0.5
    for_all(lambda xs: gradcheck(op, *xs, order=2), operands, examples=100, conclusive=share)


def test_random_programs_have_the_right_gradient():
    for_all(Case.gradcheck, cases(), examples=500, conclusive=0.75)


def test_random_programs_have_the_right_second_derivatives():
    for_all(lambda case: case.gradcheck(order=2), cases(), examples=200, conclusive=0.7)


def test_smooth_programs_at_inputs_of_order_one_are_always_conclusive():
    # Powers and exp are left out: three in a row outgrow what a float can resolve.
    tame = [name for name, op in OPS.items() if name not in {*KINKED, "exp"} and not op.domain]
    smooth = cases(built_in=tame, elements=numbers(0.1, 3), max_lines=6)
    for_all(Case.gradcheck, smooth, examples=200, conclusive=1.0)


def differentiated(case):
    """The inputs and the result, after `backward`; or skip a point where there is no gradient."""
    xs = [Value(x) for x in case.inputs]
    try:
        y = case.program(*xs) + Value(0.0)
        y.backward()
    except (*MATH_ERRORS, FloatingPointError):
        assume(False)
    return xs, y


@settings(max_examples=200)
@given(cases())
def test_backward_grad_steps_and_explain_agree(case):
    xs, y = differentiated(case)
    for x, slope in zip(xs, grad(y, xs), strict=True):
        arriving = [step for step in steps(y) if step.operand is x]
        assert (arriving[-1].total if arriving else 0.0) == x.grad

        paths = explain(y, x, paths=100)
        assert paths.total == x.grad
        # Sums taken in another order differ by the rounding of their largest terms.
        products = [paths.rest, *(path.product for path in paths.paths)]
        expected = close(x.grad, abs=1e-12 * sum(map(abs, products)) + 1e-300)
        assert slope.data == expected
        assert math.fsum(products) == expected
