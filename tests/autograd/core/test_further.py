"""The further functions, against mpmath."""

import math
import random

import mpmath as mp
import numpy as np
import pytest

import autograd as ag
from autograd import Value, grad, hessian, jvp
from tests.helpers import close, data

rng = random.Random(0)


def sizes(low, high, count=25):
    """Numbers spread evenly in their exponent."""
    return [10 ** rng.uniform(low, high) for _ in range(count)]


def both_signs(xs):
    return [*xs, *(-x for x in xs)]


def about_one(largest):
    return [*sizes(-100, -1), *sizes(-1, largest), *sizes(-1, min(largest, 1))]


INSIDE_ONE = both_signs([*about_one(0), *(1 - d for d in sizes(-15, -1))])
ANY = both_signs(about_one(100))
DOMAINS = {
    "tan": [*both_signs(about_one(8)), *(math.pi / 2 + d for d in both_signs(sizes(-15, -1)))],
    "asin": INSIDE_ONE,
    "acos": INSIDE_ONE,
    "atanh": INSIDE_ONE,
    "atan": ANY,
    "asinh": ANY,
    "acosh": [1 + d for d in [*sizes(-15, 1), *sizes(1, 150)]],
    "sinh": both_signs(about_one(2.85)),
    "cosh": both_signs(about_one(2.85)),
    "expm1": both_signs(about_one(2.8)),
    "log1p": [*about_one(150), *(-x for x in sizes(-100, 0)), *(d - 1 for d in sizes(-15, -1))],
    "log2": [*about_one(150), *(1 + d for d in both_signs(sizes(-15, -1)))],
    "log10": [*about_one(150), *(1 + d for d in both_signs(sizes(-15, -1)))],
    "erf": both_signs(about_one(1.4)),
    "erfc": both_signs(about_one(1.4)),
    "lgamma": [
        *about_one(100),
        *(-x for x in about_one(6)),
        *(x + d for x in (1, 2, 1.4616321449683622, -1, -7) for d in both_signs(sizes(-14, -1, 8))),
    ],
}
EXACT = {
    "log2": lambda x: mp.log(x, 2),
    "lgamma": lambda x: mp.loggamma(x).real,
    "logaddexp": lambda a, b: mp.log(mp.exp(a) + mp.exp(b)),
}


def exact(name, point, orders):
    """A derivative from differences of so many digits that they are exact."""
    if name == "lgamma" and orders[0]:
        with mp.workdps(150):
            x, n = mp.mpf(point[0]), orders[0] - 1
            if x > 0:
                return float(mp.psi(n, x))
            cot = mp.diff(lambda t: mp.cot(mp.pi * t), x, n, h=abs(x) * mp.mpf(10) ** -60)
            return float((-1) ** n * mp.psi(n, 1 - x) - mp.pi * cot)
    with mp.workdps(400):
        return float(mp.diff(EXACT.get(name) or getattr(mp, name), point, orders))


@pytest.mark.parametrize("name", DOMAINS)
def test_value_slope_and_curvature_agree_with_mpmath(name):
    for number in DOMAINS[name]:
        x = Value(number)
        y = getattr(ag, name)(x)
        y.backward()
        slope = jvp(y, x, 1)
        found = [y.data, x.grad, slope.data, grad(slope, x).data, jvp(grad(y, x), x, 1).data]
        value, first, second = (exact(name, [number], [n]) for n in range(3))
        assert found == close([value, first, first, second, second], 1e-11, 1e-305), number


@pytest.mark.parametrize(("name", "largest"), [("atan2", 50), ("hypot", 50), ("logaddexp", 2.3)])
def test_functions_of_two_operands_agree_with_mpmath(name, largest):
    numbers = both_signs(sizes(-largest, largest))
    for point in (rng.sample(numbers, 2) for _ in range(30)):
        xs = [Value(x) for x in point]
        y = getattr(ag, name)(*xs)
        (aa, ab), (_, bb) = data(hessian(y, xs))
        orders = [0, 0], [1, 0], [0, 1], [2, 0], [1, 1], [0, 2]
        expected = [exact(name, point, n) for n in orders]
        assert [y.data, *data(grad(y, xs)), aa, ab, bb] == close(expected, 1e-11), point


@pytest.mark.parametrize("name", DOMAINS)
def test_derivatives_go_to_any_order(name):
    for number in {"acosh": [1.7], "lgamma": [0.6, 12.0, -2.3]}.get(name, [0.6]):
        y = getattr(ag, name)(x := Value(number))
        found = [(y := grad(y, x)).data for _ in range(6)]
        assert found == close([exact(name, [number], [n]) for n in range(1, 7)], 1e-10)


@pytest.mark.parametrize(
    ("x", "value", "slopes"),
    [(-3, -1, [0, 1, 0]), (-1, -1, [1, 0, 0]), (0.5, 0.5, [1, 0, 0]), (7, 2, [0, 0, 1])],
)
def test_clip_passes_the_gradient_to_whichever_it_returns(x, value, slopes):
    xs = [Value(x), Value(-1), Value(2)]
    y = ag.clip(*xs)
    assert (y.data, data(grad(y, xs))) == (value, slopes)


def test_logaddexp_takes_a_probability_of_zero():
    x = Value(3)
    y = ag.logaddexp(x, -math.inf)
    assert (y.data, grad(y, x).data, ag.logaddexp(-math.inf, -math.inf)) == (3, 1, -math.inf)


@pytest.mark.parametrize(
    ("f", "at", "message"),
    [(ag.asin, 2, "from -1 to 1"), (ag.acosh, 0, ">= 1"), (ag.lgamma, -3, "pole")],
)
def test_outside_its_domain_a_function_says_what_it_needs(f, at, message):
    with pytest.raises(ValueError, match=rf"{f.name}\(p = {at}\) is undefined: .*{message}"):
        f(Value(at, "p"))


@pytest.mark.parametrize(
    "name",
    [
        "tan",
        "arcsin",
        "arccos",
        "arctan",
        "sinh",
        "cosh",
        "arcsinh",
        "arctanh",
        "log1p",
        "expm1",
        "log2",
        "log10",
        "arctan2",
        "hypot",
    ],
)
def test_values_answer_to_numpy_s_names(name):
    f, numbers = getattr(np, name), np.array([0.25, 0.5])
    others = [0.3] * (f.nin - 1)
    assert data(f(np.vectorize(Value)(numbers), *others)) == close(f(numbers, *others))
    assert f(*others, Value(0.5)).data == close(f(*others, 0.5))
