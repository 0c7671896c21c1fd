"""Properties of the whole engine, driven by the table of operations."""

import math
import random
from functools import partial
from itertools import islice

import pytest
from hypothesis import assume, given, settings

from autograd import OPS, Value, explain, grad, gradcheck, steps
from autograd.check.random_programs import arities
from autograd.core.errors import MATH_ERRORS
from autograd.strategies import Case, cases, for_all, numbers
from tests.helpers import close


def has_gradient(op, operands):
    try:
        op(*map(Value, operands)).backward()
    except (*MATH_ERRORS, FloatingPointError):
        return False
    return True


@pytest.mark.parametrize("op", OPS.values(), ids=str)
def test_each_operation_has_the_right_first_and_second_derivatives(op):
    rng = random.Random(op.name)
    # Some of every size, and enough of order 1 for a domain as narrow as that of atanh.
    draws = [0.0, 1.0, *(rng.choice((-1, 1)) * 10 ** rng.uniform(-k, k) for k in [1, 6] * 20)]
    points = (rng.sample(draws, rng.choice(arities(op))) for _ in range(1000))
    inside = list(islice(filter(partial(has_gradient, op), points), 15))
    assert len(inside) == 15
    partials = [p for xs in inside for p in gradcheck(op, *xs, order=2).partials]
    # There is no slope along an index, nor along the exponent of a negative base.
    assert sum(not p.doubt for p in partials) >= len(partials) / 4


def test_random_programs_have_the_right_gradient():
    for_all(Case.gradcheck, cases(), examples=300, conclusive=0.85)


def test_random_programs_have_the_right_second_derivatives():
    for_all(lambda case: case.gradcheck(order=2), cases(), examples=200, conclusive=0.7)


def test_at_inputs_of_order_one_nearly_every_partial_is_conclusive():
    ordinary = cases(elements=numbers(0.1, 3, zero=False), max_lines=6)
    for_all(Case.gradcheck, ordinary, examples=200, conclusive=0.95)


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
