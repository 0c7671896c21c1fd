"""Forward mode, Jacobians and Hessians."""

import math

import numpy as np
import pytest

import autograd as ag
from autograd import Op, grad, hessian, jacobian, jvp
from tests.helpers import close, data, values


def polar(r, angle):
    return [r * angle.cos(), r * angle.sin()]


def test_jvp_is_the_jacobian_times_the_direction():
    r, angle = xs = values([2, 0.5])
    c, s = math.cos(0.5), math.sin(0.5)
    assert data(jvp(polar(r, angle), xs, [3, -1])) == close([3 * c + 2 * s, 3 * s - 2 * c])
    assert not r.has_grad


def test_jvp_answers_in_the_shape_of_the_results():
    xs = values({"a": 2, "b": 5})
    ys = {"product": xs["a"] * xs["b"], "rest": [xs["a"], 7.0]}
    assert data(jvp(ys, xs, {"b": 10, "a": 1})) == {"product": 25, "rest": [1, 0]}
    with pytest.raises(ValueError, match="shape and keys"):
        jvp(ys, xs, [1, 10])


def test_jvp_nests_with_grad_in_either_order():
    a, b = xs = values([2, 3])
    y = a**3 * b**2  # its Hessian is [[108, 72], [72, 16]]
    assert data(jvp(grad(y, xs), xs, [1, -1])) == [36, 56]
    assert data(grad(jvp(y, xs, [1, -1]), xs)) == [36, 56]
    assert jvp(jvp(y, xs, [1, -1]), xs, [1, -1]).data == -20


def test_the_direction_may_itself_be_differentiated():
    x, rate = values([3, 0])
    assert grad(jvp(x * x, x, rate), rate).data == 6


def test_an_input_that_stands_still_needs_no_slope():
    x, y = xs = values([0, 2])
    assert jvp(x.sqrt() + y * y, xs, [0, 1]).data == 4
    with pytest.raises(FloatingPointError, match="sqrt"):
        jvp(x.sqrt() + y * y, xs, [1, 1])


@pytest.mark.parametrize(("outputs", "inputs"), [(7, 2), (2, 7), (3, 3)])
def test_a_jacobian_is_the_same_in_either_direction(outputs, inputs):
    rng = np.random.default_rng(0)
    matrix, numbers = rng.normal(size=(outputs, inputs)), rng.normal(size=inputs)
    xs = values(numbers.tolist())
    ys = [ag.dot(row, xs).sin() for row in matrix]
    assert data(jacobian(ys, xs)) == close(np.cos(matrix @ numbers)[:, None] * matrix)


def test_a_tall_jacobian_costs_a_pass_for_each_input():
    def size(length):
        state, rate = xs = values([1, 0.99])
        states = [state := state * rate for _ in range(length)]
        return len(ag.topological_order(*(v for row in jacobian(states, xs) for v in row)))

    assert size(400) < 11 * size(40)


def test_each_rule_runs_once_for_a_whole_jacobian():
    calls = []
    double = Op("double", lambda x: 2 * x, lambda y, x: calls.append(x) or (2.0,))
    a, b = xs = values([1, 2])
    h = double(a * b)
    assert data(jacobian([h, h * 2, h * 3], xs)) == [[4, 2], [8, 4], [12, 6]]
    assert len(calls) == 1


def test_a_hessian_is_symmetric_to_the_bit():
    a, b, c = xs = values([0.3, 1.7, 2.9])
    found = np.array(data(hessian((a**b / c).tanh() * (a * c).exp(), xs)))
    assert (found == found.T).all()


@pytest.mark.parametrize("order", [1, -1])
def test_an_infinite_mixed_derivative_is_an_error(order):
    a, b = values([0, 1])
    with pytest.raises(FloatingPointError):
        hessian(a**b, [a, b][::order])


def test_a_power_of_zero_has_the_derivatives_that_its_limits_give():
    a, b = xs = values([0, 2])
    assert data(hessian(a**b, xs)) == [[2, 0], [0, 0]]


def test_forward_mode_compiles():
    def f(xs):
        return jvp(polar(*xs), xs, [3, -1])

    assert list(ag.jit(f)([2, 0.5])) == close(data(f(values([2, 0.5]))))
