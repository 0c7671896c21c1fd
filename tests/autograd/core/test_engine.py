import copy
import gc
import math
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import autograd as ag
from autograd import Op, Value, grad, hessian, jacobian
from autograd.core.backward import gradients
from autograd.core.edges import replay
from tests.helpers import close, data, reference, two_two_two


def slopes(f, *numbers):
    """The gradient of `f`, on which `backward` and `grad` must agree."""
    xs = [Value(x) for x in numbers]
    y = f(*xs)
    y.backward()
    assert data(grad(y, xs)) == close([x.grad for x in xs])
    return [x.grad for x in xs]


def test_a_chain_of_a_million_nodes_needs_no_recursion():
    y = x = Value(1.0)
    for _ in range(1_000_000):
        y = y + x
    y.backward()
    del y
    assert x.grad == 1_000_001


def test_a_long_chain_of_wide_nodes_needs_no_recursion():
    y = x = Value(1.0)
    for _ in range(50_000):
        y = ag.sum([y, x, 0])
    assert grad(y, x).data == 50_001


def test_shared_nodes_are_visited_once():
    def doubled(x):
        for _ in range(60):
            x = x + x
        return x

    def tripled(x):
        for _ in range(30):
            x = ag.sum([x, x, x])
        return x

    assert slopes(doubled, 1) == [2.0**60]
    assert slopes(tripled, 1) == [3.0**30]


def test_a_reused_interior_node_adds_up():
    x = Value(1.5)
    h = x * x
    y = h * h + h
    y.backward()
    assert (y.data, x.grad, h.grad) == (7.3125, 16.5, 5.5)


def test_leaves_accumulate_and_interior_nodes_do_not():
    x = Value(2)
    h = x * 5
    y = h * x
    assert not x.has_grad
    y.backward()
    assert x.grad == 20
    y.backward()
    assert (x.grad, h.grad) == (40, 2)
    x.grad = 0
    y.backward()
    assert x.grad == 20


def test_two_losses_backward_in_turn_give_the_gradient_of_their_sum():
    ref, nodes = reference("two_two_two"), two_two_two()
    assert {k: nodes[k].data for k in ref["values"]} == close(ref["values"])
    nodes["E1"].backward()
    nodes["E2"].backward()
    for name in ref["weights"]:
        assert nodes[name].grad == close(ref["gradients"][name])


@pytest.mark.parametrize("times", [lambda a, b: a * b, lambda a, b: ag.dot([a, 1], [b, 1])])
def test_a_node_keeps_the_numbers_that_it_was_made_from(times):
    a, b = Value(2), Value(5)
    y = times(a, b)
    b.data = 9
    y.backward()
    assert a.grad == 5
    assert data([grad(y, a), grad(grad(y, a), b)]) == [5, 1]
    with pytest.raises(AttributeError, match="leaf"):
        y.data = 1


@pytest.mark.parametrize(
    ("f", "at", "expected"),
    [
        (lambda x: 4 * x**0 + 3 * x**1 + x**2, [0], [3]),
        (lambda x: x**0, [1e-320], [0]),
        (pow, [1.5, 2.5], [4.592793267718459, 1.1173304512883486]),
        (pow, [0, 3], [0, 0]),
        (lambda x: x**2, [-3], [-6]),
        (lambda x: 3**x, [2], [9.887510598012987]),
        (lambda x: 0**x, [0.5], [0]),
        (lambda x: 1e-300**x, [-0.5], [1e150 * math.log(1e-300)]),
        (lambda x: 10 / x, [4], [-0.625]),
        (lambda a, b: a / b, [3e200, 2e200], [5e-201, -7.5e-201]),
        (lambda a, b: a / b, [3e-200, 2e-200], [5e199, -7.5e199]),
        (lambda x: 1e-320 / x, [1e-310], [-1e-320 / 1e-310 / 1e-310]),
        (ag.tanh, [20], [1.6993417021166355e-17]),
        (ag.sigmoid, [40], [4.248354255291589e-18]),
        (ag.tanh, [400], [0]),
        (ag.sigmoid, [-800], [0]),
        (ag.softplus, [800], [1]),
        (ag.relu, [0], [0]),
        (abs, [0], [0]),
        (ag.maximum, [1, 2, 2], [0, 1, 0]),
        (ag.minimum, [1, 1], [1, 0]),
        (lambda *xs: ag.logsumexp(xs), [1e17, 1e17], [0.5, 0.5]),
        (lambda x: ag.logsumexp([x, -math.inf]), [3], [1]),
        (lambda x: ag.where(x > 0, x.sqrt(), 0), [0], [0]),
        (lambda x: x * x.detach(), [3], [3]),
    ],
)
def test_gradients_at_hard_points(f, at, expected):
    assert slopes(f, *at) == close(expected)


def test_one_slope_of_a_power_is_there_when_the_other_is_not():
    a, b = Value(-3), Value(2)
    assert grad(a**b, a).data == -6
    with pytest.raises(FloatingPointError, match=r"\(-3\) \*\* 2"):
        (a**b).backward()
    a, b = Value(2), Value(0)
    assert grad(grad(a**b, a), b).data == 0.5


def test_values_at_hard_points():
    assert (Value(49) / 49).data == 1
    assert (Value(1.5) ** Value(2.5)).data == close(2.7556759606310752)
    assert data([Value(400).tanh(), Value(-400).tanh()]) == [1, -1]
    assert data([Value(800).sigmoid(), Value(-800).sigmoid(), Value(800).softplus()]) == [1, 0, 800]


@pytest.mark.parametrize(
    "f",
    [
        ag.relu,
        ag.softplus,
        ag.sigmoid,
        lambda x: ag.maximum(0, x),
        lambda x: ag.maximum(x, 0),
        lambda x: ag.minimum(0, x, 1),
        lambda x: ag.logsumexp([0, x]),
    ],
)
def test_nan_is_never_swallowed(f):
    assert math.isnan(f(Value(math.nan)).data)
    assert math.isnan(f(math.nan))


@pytest.mark.parametrize(
    ("f", "at", "error", "message"),
    [
        (lambda x: x**0.5, -9, ValueError, r"\(p = -9\) \*\* 0.5 is undefined"),
        (ag.log, 0, ValueError, r"log\(p = 0\) is undefined: log needs a positive"),
        (lambda x: x.sqrt(), -1, ValueError, r"sqrt\(p = -1\)"),
        (lambda x: 1 / x, 0, ZeroDivisionError, r"1 / \(p = 0\)"),
        (ag.exp, 710, OverflowError, r"exp\(p = 710\) is too large"),
        (lambda x: 10**x, 400, OverflowError, "too large"),
        (Op("root", lambda x: x**0.5, lambda y, x: (0.5 / y,)), -1, ValueError, "not a real"),
    ],
)
def test_forward_errors_name_the_operation_and_its_operands(f, at, error, message):
    with pytest.raises(error, match=message):
        f(Value(at, label="p"))


@pytest.mark.parametrize(
    ("f", "at", "message"),
    [
        (lambda x, y: (x * x + y * y).sqrt(), 0, r"sqrt\(0\) has no finite slope"),
        (lambda x, y: x**0.5 + y, 0, r"\*\* 0.5 has no finite slope"),
        (lambda x, y: (x * y).named("big") + 1, 1e200, r"big = 1e\+200 \* 1e\+200 is inf"),
        (lambda x, y: x + y, math.nan, "an input is nan"),
        (lambda x, y: x * 1e200 * 1e200 + y, 1e-300, "overflows the gradient"),
    ],
)
def test_a_non_finite_pass_names_the_fault_and_changes_no_leaf(f, at, message):
    x, y = Value(at), Value(at)
    x.grad = 7
    for run in (f(x, y).backward, lambda: grad(f(x, y), [x, y])):
        with pytest.raises(FloatingPointError, match=message):
            run()
    assert (x.grad, y.has_grad) == (7, False)


def test_an_unwanted_infinite_gradient_is_no_error():
    x, y = Value(0), Value(2)
    assert grad(x.sqrt() + y * y, y).data == 4


@pytest.mark.parametrize("case", reference("unary")["cases"], ids=lambda c: f"{c['op']}({c['x']})")
def test_unary_operations_match_mpmath(case):
    x = Value(case["x"])
    y = getattr(x, case["op"])()
    y.backward()
    assert [y.data, x.grad] == close([case["value"], case["slope"]], 1e-13)
    assert getattr(ag, case["op"])(case["x"]) == y.data
    assert grad(grad(y, x), x).data == pytest.approx(case["second"], rel=1e-9, abs=1e-15)


def test_numpy_scalars_and_arrays_work_on_either_side():
    x = Value(0.1)
    for y in (x * np.float32(1.5), np.float32(1.5) * x):
        assert type(y.data) is float
        assert y.data == 0.15000000000000002
    for ys in (x * np.array([1.0, 2.0]), np.array([1.0, 2.0]) * x):
        assert isinstance(ys, np.ndarray)
        assert data(ys.tolist()) == [0.1, 0.2]


def test_the_matrix_form_works_on_object_arrays():
    numbers, x = np.array([[0.1, -0.2], [0.3, 0.4]]), np.array([1.0, 2.0])
    w = np.vectorize(Value)(numbers)
    slope = grad(np.tanh(w @ x + 0.5).sum(), w)
    assert slope.shape == (2, 2)
    assert data(slope) == close(np.outer(np.cosh(numbers @ x + 0.5) ** -2, x))


@pytest.mark.parametrize(
    "one", [1, True, Fraction(1), Decimal(1), np.int8(1), np.True_, np.float64(1), np.array(1.0)]
)
def test_any_real_number_converts(one):
    x = Value(one)
    y = ag.sum([x, one, x * one])
    y.backward()
    assert (type(x.data), y.data, x.grad, ag.exp(one)) == (float, 3, 2, math.e)


@pytest.mark.parametrize("bad", ["7", b"7", None, 1j, np.complex128(1), [None], np.array("7")])
def test_anything_else_is_a_type_error(bad):
    x = Value(1)
    for use in (Value, ag.exp, lambda b: setattr(x, "data", b), lambda b: ag.dot([x], [b])):
        with pytest.raises(TypeError):
            use(bad)


def test_a_value_never_turns_into_a_float_unnoticed():
    for use in (float, math.sin):
        with pytest.raises(TypeError, match=r"item\(\)"):
            use(Value(1))
    with pytest.raises(TypeError):
        Value(Value(7))
    assert (Value(1.5).item(), f"{Value(1 / 3):.3f}") == (1.5, "0.333")


def test_comparisons_go_by_data_and_hashing_by_identity():
    a, b = Value(1), Value(1)
    assert [a == b, a != b, a < 2, a <= 0, a > 0, a >= b] == [True, False, True, False, True, True]
    assert [bool(a), bool(Value(0)), a == "1", len({a, b})] == [True, False, False, 2]


def test_operands_keep_their_order_and_plain_numbers_get_no_node():
    x = Value(2)
    assert [v is x for v in (x * x).operands] == [True, True]
    assert [type(v) for v in (3 - x).operands] == [float, Value]
    assert len(ag.topological_order(ag.dot([x] * 50, range(50)))) == 2


def test_fresh_processes_give_the_same_bits():
    code = "from autograd import Value; x = Value(1); ((x*1e17 + x*-1e17) + x).backward(); print(x)"

    def run(_):
        return subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout

    with ThreadPoolExecutor(2) as pool:
        assert len(set(pool.map(run, range(30)))) == 1


def test_importing_loads_nothing_heavy():
    code = "import sys, autograd, nn; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "autograd.core.value" in loaded.split()
    assert not {"numpy", "llvmlite", "pygraphviz", "hypothesis"} & set(loaded.split())


def test_grad_goes_to_any_order():
    y = (x := Value(2)) ** 4
    assert [(y := grad(y, x)).data for _ in range(6)] == [32, 48, 48, 24, 0, 0]
    assert not x.has_grad


def test_grad_answers_in_the_shape_asked_for():
    a, b, unused = Value(2), Value(3), Value(4)
    h = a * b
    assert data(grad(h * h, [[a, h], [unused], b])) == [[36, 12], [0], 24]
    assert data(jacobian([h, 5.0], [a, b])) == [[3, 2], [0, 0]]
    assert data(hessian(h * a, [a, b])) == [[6, 4], [4, 0]]
    with pytest.raises(TypeError, match="along a Value"):
        grad(h, [a, 3.0])
    with pytest.raises(TypeError, match="jacobian"):
        grad([h], a)


def test_the_graph_holds_no_reference_cycle():
    gc.collect()
    x = Value(0.5)
    y = ag.dot([x, x], [x.exp(), x**2]).tanh()
    y.backward()
    grad(y, x)
    del y
    assert gc.collect() == 0


def test_threads_add_up_their_gradients():
    x = Value(3)
    shared = x * x
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: (shared * 2 + x).backward(), range(4000)))
    finally:
        sys.setswitchinterval(interval)
    assert x.grad == 13 * 4000


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda v: pickle.loads(pickle.dumps(v))])
def test_leaves_copy_and_interior_nodes_refuse(clone):
    x = Value(2, label="x")
    (x * x).backward()
    twin = clone(x)
    assert (twin is x, twin.data, twin.grad, twin.label) == (False, 2, 4, "x")
    assert clone(ag.tanh) is ag.tanh
    with pytest.raises(TypeError, match="detach"):
        clone(x * x)


@pytest.mark.parametrize("partials", [lambda y, x: 2 * x, lambda y, x: (x, x)])
def test_a_rule_with_the_wrong_number_of_slopes_is_named(partials):
    with pytest.raises(TypeError, match=r"square.*one slope per operand"):
        Op("square", lambda x: x * x, partials)(Value(1)).backward()


def test_a_gradient_is_a_float_whatever_a_rule_returns():
    x = Value(-4)
    with pytest.raises(TypeError, match="complex"):
        Op("odd", abs, lambda y, x: (x**0.5,))(x).backward()
    Op("sine", np.sin, lambda y, x: (np.cos(x),))(x).backward()
    assert (type(x.grad), x.grad) == (float, close(math.cos(-4)))


def test_replayed_steps_end_on_the_engine_s_own_bits():
    root = two_two_two()["E"]
    grads = gradients(root)
    assert {root: 1.0} | {step.operand: step.total for step in replay(grads)} == grads


def test_a_function_refuses_operands_that_its_rule_does_not_know():
    with pytest.raises(TypeError, match="log takes 1 number, got 2"):
        Value(8).log(2)
    with pytest.raises(TypeError, match="hypot takes 2 numbers, got 3"):
        ag.hypot(1, 2, Value(2))
