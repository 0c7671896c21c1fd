"""The checker's own properties, for the engine's gradients and for hand-written ones alike."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from autograd import GradientError, Op, gradcheck
from autograd.strategies import arrays, numbers

CURVES = [
    (math.sin, math.cos),
    (math.exp, math.exp),
    (lambda x: x**3, lambda x: 3 * x * x),
    (lambda x: 1 / (1 + x * x), lambda x: -2 * x / (1 + x * x) ** 2),
    (lambda x: max(x, 0.0), lambda x: float(x > 0)),
    (abs, lambda x: math.copysign(1, x)),
]
units = numbers(1e-60, 1e60, zero=False)
both_ways = pytest.mark.parametrize("by_hand", [False, True], ids=["engine", "by hand"])


def verdict(f, slope, x, by_hand):
    try:
        if by_hand:
            return "pass" if gradcheck(f, x, gradient=slope) else "inconclusive"
        return "pass" if gradcheck(Op("f", f, lambda y, x: (slope(x),)), x) else "inconclusive"
    except GradientError:
        return "wrong"


@both_ways
@settings(max_examples=150)
@given(st.sampled_from(CURVES), st.sampled_from([1, 1.001, -1, 0]), numbers(0.1, 3), units, units)
def test_a_verdict_is_the_same_in_any_units(by_hand, curve, factor, x, across, up):
    f, slope = curve
    expected = "pass" if factor * slope(x) == slope(x) else "wrong"
    if x == 0 and curve in CURVES[-2:]:
        expected = "inconclusive"
    for a, b in (1, 1), (across, up):
        scaled = lambda t, a=a, b=b: b * f(t / a)  # noqa: E731
        claimed = lambda t, a=a, b=b: b / a * factor * slope(t / a)  # noqa: E731
        assert verdict(scaled, claimed, x * a, by_hand) == expected


FEATURES = [
    (lambda u: u * math.exp(-u * u), lambda u: (1 - 2 * u * u) * math.exp(-u * u)),
    (math.tanh, lambda u: 1 - math.tanh(u) ** 2),
    (math.sin, math.cos),
]


@both_ways
@settings(max_examples=150)
@given(
    st.sampled_from(FEATURES),
    numbers(),
    st.floats(-9, -1),
    st.floats(-1, 4),
    st.sampled_from([0, 0.3, -0.5]),
)
def test_a_narrow_feature_is_never_stepped_over(by_hand, feature, centre, narrow, steep, offset):
    shape, slope = feature
    width = (abs(centre) or 1e-12) * 10**narrow

    def f(x):
        return x + 10**steep * width * shape((x - centre) / width)

    def right(x):
        return 1 + 10**steep * slope((x - centre) / width)

    x = centre + offset * width
    assert verdict(f, lambda x: 1.0, x, by_hand) == "wrong"
    assert verdict(f, right, x, by_hand) in ("pass", "inconclusive" if narrow < -7 else "pass")


@settings(max_examples=60)
@given(st.integers(1, 12), st.data(), st.sampled_from([1, -1]))
def test_a_backward_pass_that_is_wrong_for_one_sign_is_caught_at_every_size(size, data, sign):
    x = np.abs(data.draw(arrays(size, elements=numbers(zero=False))))
    faulty = np.arange(size) == data.draw(st.integers(0, size - 1))
    with pytest.raises(GradientError):
        gradcheck(
            lambda x: np.maximum(x, 0),
            x,
            gradient=lambda x, u: ~(faulty & (sign * u < 0)) * u * (x > 0),
        )


class Linear:
    """A layer as people write them, which keeps its input and adds up its gradients."""

    def __init__(self, w):
        self.w, self.dw, self.seen = w, np.zeros_like(w), []

    def forward(self, x, w=None):
        self.x, self.w = x, self.w if w is None else w
        self.seen.append(x)
        return x @ self.w

    def backward(self, dy):
        self.dy = dy
        self.dw += self.x.T @ dy
        return dy @ self.w.T


@settings(max_examples=25)
@given(arrays(2, 3), arrays(3, 2), st.sampled_from([1, 2]), st.booleans())
def test_checking_leaves_a_layer_as_one_ordinary_call_would(x, w, factor, along_w):
    x, w = np.array(x), np.array(w)
    assume(w.any())
    layer, original = Linear(w), x.copy()

    def gradient(x, w, dy):
        return factor * layer.backward(dy), layer.dw if along_w else None

    try:
        assert gradcheck(layer.forward, x, w, gradient=gradient) and factor == 1
    except GradientError:
        assert factor == 2
    assert all(seen.dtype == float for seen in layer.seen)
    assert (layer.x == original).all() and (x == original).all() and (layer.w == w).all()
    assert np.allclose(layer.dw, x.T @ layer.dy, rtol=1e-9, atol=1e-9)


def test_the_engines_last_call_is_at_the_point_given():
    seen = []

    def f(x):
        seen.append(x.data)
        return x * x

    assert gradcheck(f, 3.0)
    assert len(set(seen)) > 2 and seen[-1] == 3.0
