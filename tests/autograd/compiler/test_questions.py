"""Compiled Jacobians and Hessians, trial points, guarded branches and lookups."""

import math

import numpy as np
import pytest
from hypothesis import given, settings

import autograd as ag
from autograd import Op, TraceError, Value, jit, strategies, take, where
from tests.helpers import close, data, values

FAILURES = (ValueError, ArithmeticError)


def outcome(run):
    try:
        return np.array(run(), dtype=float)
    except FAILURES:
        return None


@settings(max_examples=60)
@given(strategies.cases())
def test_derivatives_of_random_programs_are_eager_code_s(case):
    def tall(xs):
        y = case.program(*xs) + 0 * xs[0]
        return [y * k for k in range(1, len(xs) + 2)]

    def one(xs):
        return tall(xs)[0]

    for f, name in (tall, "jacobian"), (one, "jacobian"), (one, "hessian"):
        xs = values(list(case.inputs))
        expected = outcome(lambda: data(getattr(ag, name)(f(xs), xs)))  # noqa: B023
        found = outcome(lambda: getattr(jit(f), name)(list(case.inputs)))  # noqa: B023
        assert expected is None or found == close(expected, 1e-8, 1e-10)


def test_a_jacobian_has_the_axes_of_the_result_and_then_of_the_first_argument():
    a = np.arange(6.0).reshape(2, 3)
    assert jit(lambda x, a: a @ x).jacobian(np.ones(3), a).tolist() == a.tolist()
    assert jit(lambda x, a: x @ a).jacobian(np.ones(2), a).tolist() == a.T.tolist()
    assert jit(lambda x: (x[0] * x[1], x[1])).jacobian((2, 3)).tolist() == [[3, 2], [0, 1]]
    assert jit(lambda m: m.sum(axis=0)).jacobian(a).shape == (3, 2, 3)
    assert jit(lambda x: x @ x).jacobian(np.array([1, 2])).tolist() == [2, 4]
    assert jit(lambda x: [x, x * x]).jacobian(3).tolist() == [1, 6]
    assert (jit(lambda x: x**3).jacobian(2), jit(lambda x: x**3).hessian(2)) == (12, 12)


def test_a_hessian_is_rosenbrock_s_and_needs_one_result():
    fast = jit(lambda x, b: (1 - x[0]) ** 2 + b * (x[1] - x[0] ** 2) ** 2)
    assert fast.hessian([1, 1], b=100).tolist() == [[802, -400], [-400, 200]]
    with pytest.raises(TypeError, match="one number"):
        jit(lambda x: x).hessian([1, 2])


def test_a_derivative_that_does_not_exist_raises():
    with pytest.raises(FloatingPointError, match="sqrt"):
        jit(lambda x: [x[0].sqrt(), x[0]]).jacobian([0])
    with pytest.raises(ValueError, match="log"):
        jit(lambda x: x[0].log()).hessian([-1])


@pytest.mark.parametrize("first", [-1.0, 1.0])
def test_without_strict_a_trial_point_gives_what_numpy_does(first):
    def f(x):
        return np.array([np.log(x[0]), np.exp(x[0] ** 2), 1 / x[0], np.sqrt(x[0]), x[0] ** 1.5])

    fast, points = jit(f, strict=False), np.array([[first], [-1.0], [0.0], [1e3], [2.0]])
    with np.errstate(all="ignore"):
        expected = np.array(list(map(f, points)))
    np.testing.assert_allclose(list(map(fast, points)), expected)
    np.testing.assert_allclose(fast.map(points), expected)
    assert fast.jacobian([0.0])[0, 0] == math.inf
    assert math.isnan(jit(strict=False)(lambda x: ag.grad(x.sqrt(), x))(-1))


@pytest.mark.parametrize("first", [0.0, 2.0])
def test_guards_nest_and_hide_what_is_not_taken_in_both_modes(first):
    def f(x):
        (x,) = x
        inner = lambda: where(x > 1, lambda: (x - 1).log() * x, lambda: x.sqrt() / x)  # noqa: E731
        return where(x > 0, inner, lambda: (1 - x).log())

    fast, pair = jit(f), jit(lambda x: [f(x), f(x)])
    for x in first, -1.0, 0.0, 0.25, 1.0, 3.0:
        xs = [Value(x)]
        assert fast.value_and_grad([x]) == (close(f(xs).data), (close(data(ag.grad(f(xs), xs))),))
        assert pair.jacobian([x])[0] == close(data(ag.grad(f(xs), xs)))
        assert fast.hessian([x]) == close(data(ag.hessian(f(xs), xs)))


def test_a_failure_in_a_guarded_branch_that_is_taken_raises_even_if_it_is_not_used():
    fast = jit(lambda x: where(x < 0, lambda: (x.log(), x)[1], x))
    assert fast(1) == 1
    with pytest.raises(ValueError, match="log"):
        fast(-1)


@pytest.mark.parametrize("first", [-1, 1])
def test_a_guarded_branch_that_fails_on_plain_numbers_raises_only_where_it_is_taken(first):
    fast = jit(lambda x: where(x > 0, lambda: math.log(0) * x, x))
    for x in first, -first:
        assert outcome(lambda: fast(x)) == (-1 if x < 0 else None)  # noqa: B023


def test_take_by_data_has_eager_code_s_derivatives():
    def f(x, i, j):
        rows = [[x[0], x[1]], [x[1] * x[2], 2.0], [x[2].sqrt(), x[0]]]
        return ag.dot(take(rows, i), take(rows, j)) + take(x, i) ** 3

    fast, tall = jit(f), jit(lambda *args: [f(*args)] * 4)
    for i, j, last in (0, 0, 0.0), (0, 1, 0.0), (2, 1, 4.0), (2, 2, 4.0):  # sqrt has no slope at 0
        xs = values(x := [3.0, 5.0, last])
        slopes = close(data(ag.grad(f(xs, i, j), xs)))
        assert fast.jacobian(x, i, j) == slopes
        assert tall.jacobian(x, i, j)[0] == slopes
        assert fast.hessian(x, i, j) == close(data(ag.hessian(f(xs, i, j), xs)))
    with pytest.raises(ValueError, match="take cannot find item 3"):
        fast(x, 3, 0)


@pytest.mark.parametrize(
    "f", [lambda i: [1, 2][i], lambda i: np.ones(2)[i], lambda i: {1: 2}.get(i, 0), range]
)
def test_an_index_that_is_data_is_pointed_to_take(f):
    with pytest.raises(TraceError, match=r"take\(xs, i\)"):
        jit(f)(1)


@pytest.mark.parametrize(
    "op",
    [
        Op("cube", lambda x: math.pow(x, 3), lambda y, x: (3 * x * x,)),
        Op("cube", lambda x: x**3, lambda y, x: (3 * x * x if x else 0,)),
    ],
)
def test_an_op_that_only_python_can_run_gives_eager_numbers_with_one_warning(op):
    fast = jit(lambda x: 2 * op(x))
    with pytest.warns(UserWarning, match=r"runs eagerly.*Op\('cube'\)") as caught:
        assert [fast.value_and_grad(x) for x in (1, 2)] == [(2, (6,)), (16, (24,))]
        assert fast.map([1, 2]).tolist() == [2, 16]
    assert len(caught) == 1


def test_the_settings_of_an_op_s_rule_are_watched():
    leak = [0.1]
    op = Op("straight", lambda x: x, lambda y, x: (leak[0],))
    fast = jit(lambda x: op(x))
    assert fast.value_and_grad(1) == (1, (0.1,))
    leak[0] = 0.2
    assert fast.value_and_grad(1) == (1, (0.2,))
