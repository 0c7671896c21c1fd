"""gradcheck on hand-written backward passes, where it sees only numbers."""

import math
import random
from contextlib import suppress

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import nn
from autograd import GradientError, gradcheck, relu, sigmoid
from tests.helpers import close

RNG = np.random.default_rng(0)
X, W = RNG.normal(size=(4, 3)), RNG.normal(size=(3, 2))


def measured(*args, **options):
    """The slope that finite differences give, in the error for a wrong gradient."""
    with pytest.raises(GradientError) as caught:
        gradcheck(*args, **options)
    return float(str(caught.value).split("differences give ")[1].split()[0])


def test_does_not_step_over_a_narrow_feature():
    def f(w):
        u = (w - 6563) / 0.3
        return w + u * math.exp(-u * u)

    assert measured(f, 6563, gradient=lambda w: 1) == close(1 + 1 / 0.3, rel=1e-6)


def test_a_force_between_argon_atoms_is_not_negligible():
    depth, size, r = 1.65e-21, 3.4e-10, 4e-10

    def energy(r):
        return 4 * depth * ((size / r) ** 12 - (size / r) ** 6)

    def slope(r):
        return 24 * depth / r * ((size / r) ** 6 - 2 * (size / r) ** 12)

    assert gradcheck(energy, r, gradient=slope)
    assert measured(energy, r, gradient=lambda r: 0) == close(slope(r), rel=1e-6)


@pytest.mark.parametrize("backward", [lambda x, u: u * x / abs(x), lambda x: x / abs(x)])
@pytest.mark.parametrize("zero", [0.0, np.float64(0)])
def test_nan_is_no_gradient_even_at_a_kink(backward, zero):
    with pytest.raises(GradientError, match=r"nan|ZeroDivisionError"):
        gradcheck(abs, zero, gradient=backward)


@pytest.mark.parametrize("slope", [0.0, 0.5, 1.0])
def test_any_finite_slope_at_a_kink_is_inconclusive(slope):
    assert "kink" in gradcheck(relu, 0.0, gradient=lambda x: slope).reason
    assert (
        "kink" in gradcheck(lambda x: relu(x - 2) + x * x, 2.0, gradient=lambda x: 4 + slope).reason
    )


def test_an_infinite_slope_is_wrong_only_where_the_true_one_is_finite():
    assert not gradcheck(np.cbrt, 0.0, gradient=lambda x: math.inf)
    assert measured(math.sin, 0.0, gradient=lambda x: math.inf) == close(1, rel=1e-6)


@pytest.mark.parametrize(
    ("f", "x", "slope"),
    [
        (lambda x: max(x, 0) + 5, -1.0, 1.0),
        (lambda x: x * (abs(x) > 0.5), 0.2, 1.0),
        (lambda x: math.copysign(1, x), 0.3, 1.0),
        (lambda x: x + 1e30, 1.0, 0.0),
        (lambda x: x**3, 0.0, 1e-9),
        (lambda x: x + 1e-9 * math.tanh(x / 1e-9), 0.0, 1.0),
        (math.cos, 1e-6, -1.001e-6),
    ],
)
def test_catches_a_wrong_slope_where_the_function_is_flat_or_nearly_so(f, x, slope):
    with pytest.raises(GradientError):
        gradcheck(f, x, gradient=lambda x: slope)


def test_catches_a_forgotten_dropout_mask():
    mask = np.array([1.0, 0.0, 1.0])
    assert gradcheck(
        lambda x: np.tanh(x) * mask, X, gradient=lambda x, u: u * mask / np.cosh(x) ** 2
    )
    with pytest.raises(GradientError, match="4 of 12 in x"):
        gradcheck(lambda x: np.tanh(x) * mask, X, gradient=lambda x, u: u / np.cosh(x) ** 2)


@pytest.mark.parametrize(("f", "slope"), [(math.floor, 1.0), (lambda x: x % 0.001, 0.0)])
def test_the_average_slope_of_a_staircase_does_not_pass(f, slope):
    assert "staircase" in gradcheck(f, 2.3456, gradient=lambda x: slope).reason


@pytest.mark.parametrize(
    ("f", "slope"),
    [
        (lambda x: math.log(1 + math.exp(-abs(x))), lambda x: -math.copysign(sigmoid(-abs(x)), x)),
        (lambda x: 1 - math.cos(x), math.sin),
        (lambda x: math.sin(x * x), lambda x: 2 * x * math.cos(x * x)),
        (lambda x: math.cos(x**4), lambda x: -4 * x**3 * math.sin(x**4)),
        (lambda x: math.sqrt(1 + x * x) - x, lambda x: x / math.sqrt(1 + x * x) - 1),
        (lambda x: math.sin(x) + 1e9, math.cos),
        (lambda x: (x + 1e8) - 1e8 + x, lambda x: 2.0),
    ],
)
def test_a_function_that_loses_digits_raises_no_false_alarm(f, slope):
    rng = random.Random(0)
    points = [0, *(rng.choice((-1, 1)) * 10 ** rng.uniform(-6, 6) for _ in range(80))]
    assert sum([bool(gradcheck(f, x, gradient=slope)) for x in points]) > 15


def test_a_wave_below_the_last_digit_of_the_result_raises_no_alarm():
    for x in np.linspace(-3, 3, 40):
        assert not gradcheck(lambda x: 1.6e16 + math.sin(x), x, gradient=math.cos)


def test_a_wide_step_does_not_overrule_a_narrow_one():
    def f(x):
        return 9e12 + x + math.sin(x) + math.erf(x)

    assert not gradcheck(f, 0.0, gradient=lambda x: 1 + math.cos(x) + 1.128379 * math.exp(-x * x))
    with suppress(GradientError):
        assert not gradcheck(f, 0.0, gradient=lambda x: 1.0)


def test_a_tail_that_is_rounded_away_raises_no_alarm():
    def f(x):
        return math.exp(2 / x) + (1 + math.expm1(1 / x))

    def slope(x):
        return -(2 * math.exp(2 / x) + math.exp(1 / x)) / x**2

    assert not gradcheck(f, -0.00265, gradient=slope)


def test_a_gradient_that_scatters_because_the_function_does_is_no_zero():
    assert not gradcheck(math.sin, 1e80, gradient=lambda x: 1.001 * math.cos(x))


def test_a_gradient_that_is_only_rounding_stands_for_zero():
    def loss(x, shift):
        return np.log(np.exp(x + shift).sum()) - (x + shift)[0]

    def backward(x, shift):
        dx = np.exp(x + shift) / np.exp(x + shift).sum() - [1, 0, 0]
        return dx, dx.sum()

    for x in X:
        assert gradcheck(loss, x, 0.3, gradient=backward)
        assert gradcheck(loss, x, 0.0, gradient=backward)
        assert gradcheck(
            loss, x, 0.0, wrt=1, gradient=lambda x, b, u: (u * backward(x, b)[0]).sum()
        )


@pytest.mark.parametrize(
    "backward",
    [
        lambda x, u: (u * np.cos(3 * x) * 3).astype(np.float32),
        lambda x, u: u * np.cos(3 * x.astype(np.float32)) * 3,
        lambda x, u: u * np.cos(3 * x).astype(np.float32) * 3,
    ],
)
def test_a_right_gradient_in_float32_is_never_wrong(backward):
    report = gradcheck(lambda x: np.sin(3 * x), np.linspace(-9, 9, 60), gradient=backward)
    assert all("own rounding" in p.doubt for p in report.inconclusive)
    with pytest.raises(GradientError):
        gradcheck(lambda x: np.sin(3 * x) * 1.001, X, gradient=backward)


def test_checks_a_function_in_float32_as_far_as_that_allows():
    x, w = X.astype(np.float32), W.astype(np.float32)

    def f(x):
        assert x.dtype == np.float32
        return np.tanh(x @ w)

    assert gradcheck(f, x, gradient=lambda x, u: (u * (1 - f(x) ** 2)) @ w.T)
    with pytest.raises(GradientError):
        gradcheck(f, x, gradient=lambda x, u: (u * (1.02 - f(x) ** 2)) @ w.T)


@pytest.mark.parametrize(("k", "end"), [(0.7, 2), (1.3, 5)])
def test_a_solver_is_inconclusive_until_its_accuracy_is_given(k, end):
    def f(k):
        return solve_ivp(lambda t, y: -k * y, (0, end), [1.0], rtol=1e-6).y[0, -1]

    def exact(k):
        return -end * math.exp(-k * end)

    assert "rtol=" in gradcheck(f, k, gradient=exact).reason
    assert gradcheck(f, k, gradient=exact, rtol=1e-6)
    with pytest.raises(GradientError):
        gradcheck(f, k, gradient=lambda k: 1.05 * exact(k), rtol=1e-6)


def test_a_large_output_does_not_hide_a_small_one():
    with pytest.raises(GradientError):
        gradcheck(lambda x: [1e15 * x, x**3], 2.0, gradient=lambda x, u: 1e15 * u[0] + 11 * u[1])


def cross_entropy(logits, labels):
    return (np.log(np.exp(logits).sum(1)) - logits[np.arange(len(labels)), labels]).sum()


def cross_entropy_slopes(logits, labels):
    return np.exp(logits) / np.exp(logits).sum(1, keepdims=True) - np.eye(3)[labels]


LABELS = np.array([0, 2, 1, 1])


@pytest.mark.parametrize("gradient", [None, cross_entropy_slopes])
def test_integer_labels_lead_to_wrt(gradient):
    with pytest.raises(TypeError, match=r"integers in labels.*wrt=\[0\]"):
        gradcheck(cross_entropy, X, LABELS, gradient=gradient)
    assert len(gradcheck(cross_entropy, X, LABELS, gradient=gradient, wrt=0).partials) == 12


def test_none_skips_an_argument_and_the_report_says_so():
    report = gradcheck(
        cross_entropy, X, LABELS, gradient=lambda *a: (cross_entropy_slopes(*a), None)
    )
    assert str(report).startswith("passed: 12 of 12 partials confirmed; skipped labels")
    report = gradcheck(lambda a, b: a * b, 2.0, 3.0, gradient=lambda a, b: (None, a))
    assert report and report.skipped == ("a",) and [p.input for p in report.partials] == ["b"]
    with pytest.raises(ValueError, match="only None"):
        gradcheck(math.sin, 1.0, gradient=lambda x: None)


@pytest.mark.parametrize(
    "backward", [lambda a, mode, b: (a, b), lambda a, mode, b: (b, None, a)], ids=["chosen", "all"]
)
def test_wrt_leaves_the_other_arguments_untouched(backward):
    mode = {"scale": object()}

    def f(a, given, b):
        assert given is mode
        return a * b

    assert gradcheck(f, 2.0, mode, 3.0, wrt=[-1, 0], gradient=backward)


@pytest.mark.parametrize(
    ("backward", "message"),
    [
        (lambda w, b, up: (up.T, 0.0), r"shape \(3, 2\), but w has shape \(2, 3\)"),
        (lambda w, b, up: (up, up), r"b has shape \(\)"),
        (lambda w, b, up: ([[1, 1, 1], [1]], 1.0), "same rows"),
        (lambda w, b, up: None, "must return 2 gradients"),
        (lambda w, b, up: up @ w, r"raised ValueError.*\n.*w \(2, 3\)"),
    ],
)
def test_catches_a_result_of_the_wrong_shape(backward, message):
    with pytest.raises(GradientError, match=message):
        gradcheck(lambda w, b: w + b, np.ones((2, 3)), 0.5, gradient=backward)


def test_says_when_the_upstream_argument_is_missing():
    with pytest.raises(TypeError, match=r"must take \(x, upstream gradient\)"):
        gradcheck(lambda x: [x, x], 1.0, gradient=lambda x: 2.0)


@pytest.mark.parametrize(
    "backward", [lambda x: [2 * x[0]], lambda x: ([2 * x[0]],), lambda x, up: [2 * x[0] * up]]
)
def test_takes_one_gradient_bare_or_in_a_tuple_and_with_or_without_an_upstream(backward):
    assert gradcheck(lambda x: x[0] ** 2, [3.0], gradient=backward)


def test_takes_a_function_that_returns_values():
    layer = nn.Linear(3, 2, rng=random.Random(0))
    weight = np.array(layer.state_dict()["weight"])
    assert gradcheck(layer, list(X[0]), gradient=lambda x, up: up @ weight)


def test_takes_generators():
    def backward(x, up):
        return (2 * a * u for a, u in zip(x, up))

    assert gradcheck(lambda x: (a * a for a in x), iter([1.0, 2.0]), gradient=backward)


def test_passes_that_work_in_place_spoil_nothing():
    def forward(x):
        x *= x
        return x

    def backward(x, up):
        x *= 2
        up *= x
        return up

    x = np.array([1.0, 2.0])
    assert gradcheck(forward, x, gradient=backward)
    assert list(x) == [1, 2]
