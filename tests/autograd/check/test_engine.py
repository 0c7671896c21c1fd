"""gradcheck on the engine's gradients: no false alarm, and every wrong rule named."""

import math
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import wraps

import numpy as np
import pytest

import nn
from autograd import (
    OPS,
    GradientError,
    Op,
    Value,
    exp,
    gradcheck,
    log,
    relu,
    sigmoid,
    sin,
    sqrt,
    tanh,
    where,
)
from autograd.check import InconclusiveWarning
from autograd.check.random_programs import arities
from autograd.core.backward import gradients
from tests.helpers import close

cube = Op("cube", lambda x: x**3, lambda y, x: (3 * x * x,))
bad_cube = Op("cube", lambda x: x**3, lambda y, x: (3.003 * x * x,))


@pytest.mark.parametrize(
    ("f", "x", "slope"),
    [
        (relu, 4e-7, 1),
        (lambda x: 3 * x, 1e12, 3),
        (log, 5e-7, 2e6),
        (log, 1e-200, 1e200),
        (lambda x: x + 1e30, 1, 1),
        (lambda x: log(x - 1), 1 + 2**-20, 2**20),
        (sin, 1e6, math.cos(1e6)),
        (lambda x: sin(2 * math.pi * 4096 * x), 1, 2 * math.pi * 4096),
        (lambda x: tanh(1e6 * x), 0, 1e6),
        (lambda x: x**3, 0, 0),
        (lambda x: x - x, 2, 0),
        (lambda x: x / x, 3, 0),
        (lambda x: 3.0, 2, 0),
        (lambda x: x * x if x > 1 else 5 * x, 1.000001, 2.000002),
        (lambda x: where(x > 0, x, exp(x)), -1e-6, math.exp(-1e-6)),
        (lambda x: exp(x - x.detach()) * exp(x.data), 1, math.e),
    ],
)
def test_confirms_a_correct_gradient_where_a_fixed_step_fails(f, x, slope):
    report = gradcheck(f, x)
    assert report, report
    assert report.partials[0].numeric == close(slope, rel=1e-4, abs=1e-9)


@pytest.mark.parametrize(
    ("f", "x", "reason"),
    [
        (relu, 0, "kink"),
        (abs, 0, "kink"),
        (lambda x: x if x > 0 else x + 1, 0, "jump"),
        (lambda x: relu(x) - relu(-x), 0, "at relu"),
        (tanh, 100, "rounding"),
        (lambda x: (x - x) + 1e-30 * x, 2, "rounding"),
        (sin, 1e40, "staircase"),
        (lambda x: x * x.detach(), 2, "outside the graph"),
        (lambda x: math.sin(x.data), 2, "outside the graph"),
        (lambda x: x**1.5, 0, "undefined"),
        (sqrt, 0, "sqrt(x = 0) has no finite slope"),
        (log, -1, "log needs a positive number"),
        (lambda x: x * 1e200 * 1e200, 1, "is inf"),
    ],
)
def test_says_why_it_cannot_tell(f, x, reason):
    report = gradcheck(f, x)
    assert not report
    assert reason in report.reason and "inconclusive" in str(report)


def gelu_slope(y, x):
    return (0.5 * math.erfc(-x / 2**0.5) + x * math.exp(-x * x / 2) / (2 * math.pi) ** 0.5,)


@pytest.mark.parametrize(
    "op",
    [
        Op("gelu", lambda x: 0.5 * x * (1 + math.erf(x / 2**0.5)), gelu_slope),
        Op("softplus", lambda x: math.log(1 + math.exp(x)), lambda y, x: (sigmoid(x),)),
        Op("clip", lambda x: min(max(x, -1), 1), lambda y, x: (1.0 * (abs(x) < 1),)),
        Op("shrink", lambda x: x * (abs(x) > 1e-3), lambda y, x: (1.0 * (abs(x) > 1e-3),)),
        Op("floor", math.floor, lambda y, x: (0.0,)),
        Op("round6", lambda x: round(x, 6), lambda y, x: (0.0,)),
        Op("saw", lambda x: x % 0.001, lambda y, x: (1.0,)),
        Op("single", lambda x: float(np.float32(math.sin(x))), lambda y, x: (math.cos(x),)),
        Op("shifted", lambda x: (x + 1e8) - 1e8, lambda y, x: (1.0,)),
        Op("versine", lambda x: 1 - math.cos(x), lambda y, x: (math.sin(x),)),
    ],
    ids=lambda op: op.name,
)
def test_a_users_op_with_kinks_or_rounding_of_its_own_raises_no_alarm(op):
    rng = random.Random(0)
    points = [rng.choice((-1, 1)) * 10 ** rng.uniform(-6, 6) for _ in range(60)]
    points += [0, 1, -1, 1 + 1e-9, 1e-3, *range(-45, -3, 3)]
    assert sum(bool(gradcheck(op, x)) for x in points) > len(points) / 5


def inside_the_domain(op):
    for first in 0.7, 1.7, 0.0, -0.7:
        xs = [first, 1.3, 0.4, 0.9][: arities(op)[-1]]
        with suppress(ValueError):
            op(*xs)
            return xs
    raise AssertionError(f"found no point at which {op} is defined")


@pytest.mark.parametrize("factor", [-1, 1.001])
@pytest.mark.parametrize("name", OPS)
def test_names_the_operation_whose_rule_is_wrong(monkeypatch, name, factor):
    op, rule = OPS[name], OPS[name].partials
    xs = inside_the_domain(op)
    live = [i for i, slope in enumerate(rule(op(*xs), *xs)) if slope]
    assert live
    for position in live:

        @wraps(rule)
        def planted(*numbers, position=position):
            return [s * factor if i == position else s for i, s in enumerate(rule(*numbers))]

        monkeypatch.setattr(op, "partials", planted)
        with pytest.raises(GradientError) as caught:
            gradcheck(lambda xs: cube(op(*xs)), xs)
        assert caught.value.op is op
        assert f"{name!r} is at fault" in str(caught.value)


def test_a_long_simulation_is_still_conclusive(monkeypatch):
    def spring(k):
        x, v = 1.0, 0.0
        for _ in range(1000):
            v = v - 0.05 * k * x
            x = x + 0.05 * v
        return x

    assert gradcheck(spring, 1.0)
    monkeypatch.setattr(OPS["-"], "partials", lambda y, a, b: (1.0, -1.001))
    with pytest.raises(GradientError, match="'-' is at fault"):
        gradcheck(spring, 1.0)


def test_a_failure_names_the_element_and_both_numbers():
    with pytest.raises(AssertionError) as caught:
        gradcheck(lambda x, w: x * bad_cube(w[1][0]), 2, [[5], [1]])
    assert str(caught.value).startswith(
        "∂f/∂w[1][0] is wrong at w[1][0] = 1.0: backward gives 6.006, finite differences give 6 ±"
    )


@pytest.mark.parametrize("slope", [0.0, math.nan])
def test_catches_a_rule_that_gives_nothing(slope):
    with pytest.raises(GradientError, match="'double' is at fault"):
        gradcheck(Op("double", lambda x: 2 * x, lambda y, x: (slope,)), 1.0)


def test_catches_a_narrow_bump_with_a_slope_of_zero():
    bump = Op("bump", lambda x: x * math.exp(-x * x), lambda y, x: (0.0,))
    with pytest.raises(GradientError, match="backward gives 0, finite differences give 10000 ±"):
        gradcheck(lambda t: bump(t / 1e-4), 0)


def test_catches_a_rule_that_is_wrong_only_at_zero():
    with pytest.raises(GradientError, match="'double' is at fault"):
        gradcheck(Op("double", lambda x: 2 * x, lambda y, x: (2.0 * (x != 0),)), 0)


def test_detail_too_fine_to_show_in_the_result_raises_no_alarm():
    assert not gradcheck(lambda x: 5e-317 / x, -1.18)
    assert not gradcheck(lambda x: OPS["clip"](x, 1e7, math.nextafter(1e7, 2e7)), 1e7)


def test_nan_is_no_slope_at_a_kink_but_may_stand_for_an_infinite_one():
    with pytest.raises(GradientError, match="'size' is at fault"):
        gradcheck(Op("size", abs, lambda y, x: (x / y,)), 0)
    assert not gradcheck(Op("cbrt", math.cbrt, lambda y, x: (1 / (3 * y * y),)), 0)


def test_names_a_wrong_rule_whose_effect_is_lost_in_the_result():
    with pytest.raises(GradientError, match=r"^The rule of 'cube' is at fault"):
        gradcheck(lambda x: 1e20 * x + bad_cube(x), 1.0)


def test_catches_a_backward_pass_that_combines_right_rules_wrongly(monkeypatch):
    def doubled(y):
        return {node: 2 * slope for node, slope in gradients(y).items()}

    monkeypatch.setattr("autograd.check.engine.gradients", doubled)
    with pytest.raises(GradientError, match="Every rule is right"):
        gradcheck(sin, 1.0)


def test_sees_a_number_that_leaves_the_graph_in_another_thread():
    with ThreadPoolExecutor() as pool:
        assert not gradcheck(lambda x: pool.submit(lambda: x * x.data).result(), 2.0)
        assert not gradcheck(lambda x: pool.submit(lambda: x.data).result(), 2.0)


def test_an_inconclusive_report_warns_unless_it_is_read():
    with pytest.warns(InconclusiveWarning, match="kink") as caught:
        gradcheck(abs, 0.0)
    assert caught[0].filename == __file__
    gradcheck(abs, 1.0)
    assert not gradcheck(abs, 0.0)


def test_a_large_output_does_not_hide_a_small_one():
    with pytest.raises(GradientError, match=r"∂f\[1\]/∂x"):
        gradcheck(lambda x: [1e15 * x, bad_cube(x)], 1.0)


def test_second_order_finds_a_rule_that_only_the_gradient_uses():
    quartic = Op("quartic", lambda x: x**4, lambda y, x: (4 * bad_cube(x),))
    assert gradcheck(quartic, 1.5)
    for f in (quartic, lambda x: [x, quartic(x)]):
        with pytest.raises(GradientError, match="'cube' is at fault"):
            gradcheck(f, 1.5, order=2)


def test_second_order_reports_the_hessian():
    report = gradcheck(lambda x, y: x * x * y, 3, 5, order=2)
    assert [p.numeric for p in report.partials] == close([30, 9, 10, 6, 6], rel=1e-7)


def test_takes_arrays_tuples_and_dicts():
    def f(w, x, more):
        return {"out": np.tanh(w @ x) * more["scale"][0]}

    report = gradcheck(f, np.array([[0.1, 0.2], [0.3, -0.4]]), np.arange(2), {"scale": (2,)})
    assert report
    assert report.partials[-1].name == "∂f['out'][1]/∂more['scale'][0]"


def test_checks_every_parameter_of_a_module():
    model = nn.MLP(2, [16, 16, 1], rng=random.Random(0))
    report = gradcheck(lambda: (model([0.5, -1.2]) - 1) ** 2, parameters=model)
    assert report
    assert [p.input for p in report.partials] == [name for name, _ in model.named_parameters()]
    assert sum(p.numeric != 0 for p in report.partials) > 50


def test_a_leaf_passed_as_an_argument_is_moved_wherever_f_reaches_it():
    w = Value(3.0)
    assert gradcheck(lambda x: x * w, w).partials[0].numeric == close(6, rel=1e-9)


@pytest.mark.parametrize("op", [tanh, bad_cube])
def test_leaves_every_data_and_grad_as_it_was(op):
    w, fresh, other = Value(0.5), Value(0.25), Value(2.0)
    w.grad, other.grad = 7.0, 9.0
    hidden = other * 2

    def f(x):
        (w * fresh).backward()
        return op(x * w * fresh * hidden)

    try:
        gradcheck(f, 1.0, parameters=[w, fresh], order=2)
    except GradientError:
        assert op is bad_cube
    assert (w.data, w.grad, fresh.data, other.grad) == (0.5, 7.0, 0.25, 9.0)
    assert not fresh.has_grad and not hidden.has_grad


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: gradcheck(Value(1.0), 1), TypeError, "takes a function"),
        (lambda: gradcheck(tanh), ValueError, "nothing to check"),
        (lambda: gradcheck(lambda w: w, [1, "2"]), TypeError, r"w\[1\]: expected a real number"),
        (lambda: gradcheck(tanh, math.inf), ValueError, "finite"),
        (lambda: gradcheck(tanh, 1, order=3), ValueError, "1 or 2"),
        (lambda: gradcheck(lambda x: None, 1), TypeError, "f: expected a real number"),
        (lambda: gradcheck(lambda x: [], 1), ValueError, "no numbers"),
        (lambda: gradcheck(lambda x: x * random.random(), 1), ValueError, "different results"),
        (lambda: gradcheck(tanh, 1, parameters=[2.0]), TypeError, "leaf Value"),
        (lambda: gradcheck(tanh, 1, parameters=[Value(2.0)]), ValueError, "none of the param"),
        (lambda: gradcheck(tanh, 1, gradient=tanh, order=2), ValueError, "first derivatives"),
        (lambda: gradcheck(tanh, 1, wrt=1), ValueError, "out of range"),
        (lambda: gradcheck(tanh, 1, wrt="x"), TypeError, "positions"),
        (lambda: gradcheck(tanh, 1, wrt=[]), ValueError, "nothing to check"),
        (lambda: gradcheck(tanh, 1, rtol=-1), ValueError, "relative accuracy"),
        (lambda: gradcheck(tanh, 1, gradient=0.42), TypeError, "takes a function"),
        (lambda: gradcheck(max, 1, None), TypeError, "leave it out of wrt="),
        (lambda: gradcheck(math.sin, 1), TypeError, "cut the graph"),
    ],
)
def test_refuses_bad_input(call, kind, message):
    with pytest.raises(kind, match=message):
        call()


def test_a_long_report_puts_open_questions_first_and_keeps_text_as_text():
    report = gradcheck(lambda p: sum(map(abs, p.values())), {f"<b>{i}": 30 - i for i in range(31)})
    lines = str(report).splitlines()
    assert lines[0] == "inconclusive: 30 of 31 partials confirmed"
    assert lines[2].startswith("∂f/∂p['<b>30']") and lines[-1] == "and 11 more"
    assert "<b>" not in report._repr_html_() and "&lt;b&gt;30" in report._repr_html_()


def test_needs_only_the_core():
    code = (
        "import sys, math; from autograd import gradcheck; assert gradcheck(abs, 1);"
        "assert gradcheck(math.sin, 1, gradient=math.cos); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"nn", "autograd.viz", "numpy", "hypothesis", "torch", "jax"} & set(loaded)
