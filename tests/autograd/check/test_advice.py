"""The classic mistakes are named, and nothing is said that the numbers do not bear out."""

import math

import numpy as np
import pytest

from autograd import GradientError, gradcheck, sigmoid

RNG = np.random.default_rng(0)
X, FILTERS = RNG.normal(size=(4, 4)), RNG.normal(size=(2, 3, 3))
SOBEL = np.array([[[1.0, 0, -1], [2, 0, -2], [1, 0, -1]], [[1, 2, 1], [0, 0, 0], [-1, -2, 0]]])


def advice(*args, **options):
    with pytest.raises(GradientError) as caught:
        gradcheck(*args, **options)
    return str(caught.value).splitlines()[2:]


def conv(x, w):
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, 1), (3, 3))
    return np.einsum("ijab,fab->fij", windows, w)


def conv_backward(mistake=None):
    def backward(x, w, dout):
        padded = np.pad(x, (0, 2) if mistake == "padded at the end" else 1)
        dx, dw = np.zeros_like(padded), np.zeros_like(w)
        dout = np.ones_like(dout) if mistake == "no upstream" else dout
        for f, i, j in np.ndindex(dout.shape):
            window = np.s_[i : i + 3, j : j + 3]
            dw[f] += padded[window] * dout[f, i, j]
            if mistake == "=":
                dx[window] = w[f] * dout[f, i, j]
            elif mistake == "= after adding up the filters":
                dx[window] = np.tensordot(dout[:, i, j], w, 1)
            elif mistake != "a loop that stops short" or j < 3:
                dx[window] += w[f] * dout[f, i, j]
        return dx[1:-1, 1:-1], {"flip": dw[:, ::-1, ::-1], "mean": dw / 16}.get(mistake, dw)

    return backward


def test_passes_a_correct_convolution():
    report = gradcheck(conv, X, FILTERS, gradient=conv_backward())
    assert report and len(report.partials) == 34


@pytest.mark.parametrize("filters", [FILTERS[:1], FILTERS, SOBEL], ids=["one", "two", "zeros"])
@pytest.mark.parametrize("mistake", ["=", "= after adding up the filters"])
def test_names_an_overwritten_gradient_with_any_number_of_filters(mistake, filters):
    (line,) = advice(conv, X, filters, gradient=conv_backward(mistake))
    assert "each element of x" in line and "write += where you have =" in line


@pytest.mark.parametrize(
    ("mistake", "words"),
    [("no upstream", "is ignored"), ("flip", "a transpose or a flip"), ("mean", "0.0625 times")],
)
def test_names_other_mistakes_in_a_convolution(mistake, words):
    (line,) = advice(conv, X, FILTERS, gradient=conv_backward(mistake))
    assert words in line


@pytest.mark.parametrize("mistake", ["padded at the end", "a loop that stops short"])
def test_invents_no_cause_in_a_convolution(mistake):
    assert advice(conv, X, FILTERS, gradient=conv_backward(mistake)) == []


def test_counts_the_wrong_elements_of_each_argument():
    with pytest.raises(GradientError, match=r"Wrong: 0 of 16 in x; 18 of 18 in w\."):
        gradcheck(conv, X, FILTERS, gradient=conv_backward("padded at the end"))


@pytest.mark.parametrize("axis", [0, 1], ids=["batch norm", "layer norm"])
@pytest.mark.parametrize("spread", [1.0, 0.05])
def test_invents_no_cause_in_a_normalization(axis, spread):
    def normalized(x, eps=1e-5):
        width = np.sqrt(x.var(axis, keepdims=True) + eps)
        return (x - x.mean(axis, keepdims=True)) / width, width

    def backward(eps, variance_term):
        def gradient(x, up):
            y, width = normalized(x, eps)
            along = variance_term * y * (up * y).mean(axis, keepdims=True)
            return (up - up.mean(axis, keepdims=True) - along) / width

        return gradient

    def f(x):
        return normalized(x)[0]

    assert gradcheck(f, X * spread, gradient=backward(1e-5, 1))
    assert advice(f, X * spread, gradient=backward(0.0, 1)) == []
    assert advice(f, X * spread, gradient=backward(1e-5, 0)) == []


def test_names_an_overwritten_gradient_inside_a_graph():
    def f(x):
        h = (x * x).named("h")
        return h * 5 + h.sin()

    assert gradcheck(f, 1.5, gradient=lambda x: (5 + math.cos(x * x)) * 2 * x)
    (line,) = advice(f, 1.5, gradient=lambda x: math.cos(x * x) * 2 * x)
    assert "uses of h" in line and "+=" in line


def test_names_a_slope_taken_from_the_input():
    def backward(w, x, b):
        net = w * x + b
        return [net * (1 - net) * factor for factor in (x, w, 1)]

    (line,) = advice(lambda w, x, b: sigmoid(w * x + b), 0.4, 0.6, 0.35, gradient=backward)
    assert "sigmoid is out·(1 − out), from its output" in line
    (line,) = advice(np.tanh, X, gradient=lambda x, up: up * (1 - x * x))
    assert "tanh is 1 − out²" in line


@pytest.mark.parametrize(
    ("backward", "words"),
    [
        (lambda w, b, up: (-up, up.sum()), "In w, the size is right and the sign is wrong"),
        (lambda w, b, up: (up, 0), "In b, each wrong one is 0"),
        (lambda w, b, up: (up, math.nan), "of b is not finite"),
        (lambda w, b, up: (np.maximum(up, 0) + 0.1, up.sum()), "Negating the upstream"),
    ],
)
def test_describes_what_is_plain_in_the_numbers(backward, words):
    (line,) = advice(lambda w, b: w + b, np.ones((2, 3)), 0.5, gradient=backward)
    assert words in line
