"""Values in lists and in NumPy's arrays."""

import math

import numpy as np
import pytest
import scipy.special

import autograd as ag
from autograd import Value, grad
from tests.helpers import close, data, values

NUMBERS = np.array([-1.5, 0.25, 2.0])


def test_variance_and_standard_deviation():
    xs = values([1, 2, 6])
    assert [np.var(xs).data, np.std(xs).data] == close([14 / 3, math.sqrt(14 / 3)])
    assert data(grad(np.var(xs), xs)) == close([-4 / 3, -2 / 3, 2])


def test_round_gives_a_plain_number():
    assert (round(Value(3.14159), 2), round(Value(2.6))) == (3.14, 3)


def test_functions_go_element_by_element_and_keep_the_container():
    expected = scipy.special.expit(NUMBERS)
    assert data(ag.sigmoid(values(NUMBERS))) == close(expected)
    assert ag.sigmoid(NUMBERS).dtype == float
    assert data(ag.relu(values([[-1, 2], (3,)]))) == [[0, 2], (3,)]
    assert ag.hypot([[3], [5]], [4, 12]) == [[5, math.hypot(3, 12)], [math.hypot(5, 4), 13]]


FORMULAS = [
    lambda x: np.tanh(np.maximum(x, 0)),
    lambda x: np.exp(np.clip(x, -1, 1)),
    lambda x: np.clip(x, min=0) + np.clip(x, None, 1),
    lambda x: np.where(x > 0, x * x, -x),
    lambda x: np.where((x > 0) & (x < 1), x, 2 * x),
    lambda x: np.logaddexp(x, 1) + np.arctan2(1, x) + np.hypot(2, x),
    lambda x: np.sign(x) * np.square(x) + np.abs(x) + np.power(2, x) + np.exp2(x),
    lambda x: np.where(np.isfinite(x), np.deg2rad(x), np.degrees(x)) + np.isnan(x),
    lambda x: scipy.special.erf(x) + scipy.special.gammaln(x + 2) + scipy.special.expit(x),
]


def slope_of(f, x):
    return (f(x + 1e-6) - f(x - 1e-6)) / 2e-6


@pytest.mark.parametrize("f", FORMULAS)
def test_numpy_s_functions_work_on_a_value(f):
    for number in NUMBERS:
        y = f(x := Value(number))
        assert y.data == close(float(f(number)))
        assert grad(y, x).data == close(slope_of(f, number), 1e-7, 1e-9)


@pytest.mark.parametrize("f", FORMULAS)
def test_numpy_s_functions_compile(f):
    fast = ag.jit(f)
    for numbers in NUMBERS, -NUMBERS[::-1] / 3:
        assert fast(numbers) == close(f(numbers))
        assert np.diag(fast.jacobian(numbers)) == close(slope_of(f, numbers), 1e-7, 1e-9)


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x.max() - np.min(x),
        lambda x: np.linalg.norm(x) + np.mean(x) + np.std(x),
        lambda x: np.polyval(x, 0.5) + np.cumsum(x)[1] + np.prod(x),
        lambda x: np.outer(x, x).trace() + np.diff(x) @ [1, 2],
        lambda x: np.concatenate([x, 2 * x]).clip(0, 1).sum(),
    ],
)
def test_numpy_s_reductions_compile(f):
    fast = ag.jit(f)
    for numbers in NUMBERS, -NUMBERS:
        assert fast(numbers) == close(f(numbers))
