"""What `jit` accepts, what it refuses, and when it traces again."""

import math
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType, SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import autograd as ag
import nn
from autograd import TraceError, Value, grad, jit
from autograd.compiler.tracing.recording import recorder as trace
from tests.helpers import close

SCALE = 2.0


def scaled(x):
    return SCALE * x


@jit
def decorated(x):
    return x * x


def test_containers_go_in_and_come_back_in_their_shape():
    def f(w, p, ragged):
        return (w @ p["x"]).sum() * p["k"][1] + ragged[1][1]

    w, x = np.arange(6).reshape(2, 3), np.float32([1, 2, 3])
    value, (dw, dp, dragged) = jit(f).value_and_grad(w, {"x": x, "k": (0, 2)}, [[1], [2, 3]])
    assert value == 2 * (w @ x).sum() + 3
    assert dw.tolist() == [[2, 4, 6]] * 2
    assert (dp["x"].tolist(), dp["k"]) == ([6, 10, 14], (0, 34))
    assert [row.tolist() for row in dragged] == [[0], [0, 1]]


def test_map_stacks_each_part_of_the_result():
    total, parts = jit(lambda x, ys: (x + ys[0], [x, ys[1], 7])).map([1, 2], np.eye(2).T[::-1])
    assert (total.tolist(), parts.tolist()) == ([1, 3], [[1, 1, 7], [2, 0, 7]])


def test_it_traces_once_for_each_shape(capsys):
    fast = jit(lambda xs: print(len(xs)) or ag.sum(xs))
    assert [fast([1, 2]), fast([3, 4]), fast([5.0, 6]), fast([1, 2, 3])] == [3, 7, 11, 6]
    assert capsys.readouterr().out.split() == ["2", "3"]


def test_results_are_not_overwritten_by_later_calls():
    fast = jit(lambda x: [x, x])
    first = fast(1)
    fast(2)
    assert first.tolist() == [1, 1]


def test_values_that_it_closes_over_are_read_on_each_call():
    w = Value(2)
    fast = jit(lambda x: w.exp() * x)
    for w.data in (0, 1):
        assert fast(1) == fast.map([1, 1])[0] == math.exp(w.data)
    w = Value(1)
    fast(1)
    w.data = 2
    assert fast(1) == math.exp(2)


def test_a_changed_number_is_noticed_wherever_it_lives(monkeypatch):
    class Settings:
        __slots__ = ("slot",)
        shared = 1

    cell, items, array, table = 1, [[1]], np.ones(1), {"k": 1}
    thing, settings, module = SimpleNamespace(k=1), Settings(), ModuleType("config")
    settings.slot = module.k = 1
    inner = jit(lambda x: x * cell)

    def f(x, default=[1]):  # noqa: B006
        factors = [items[0][0], array[0], table["k"], thing.k, settings.slot, settings.shared]
        return scaled(inner(x)) * math.prod([*factors, module.k, default[0]])

    fast = jit(f)
    expected = fast(1)
    for change in [
        lambda: monkeypatch.setitem(globals(), "SCALE", 4.0),
        lambda: items[0].__setitem__(0, 2),
        lambda: array.fill(2),
        lambda: table.update(k=2),
        lambda: setattr(thing, "k", 2),
        lambda: setattr(settings, "slot", 2),
        lambda: setattr(Settings, "shared", 2),
        lambda: setattr(module, "k", 2),
        lambda: setattr(f, "__defaults__", ([2],)),
    ]:
        change()
        assert fast(1) == (expected := 2 * expected)
    cell = 2
    assert fast(1) == 2 * expected


OUTSIDE = Value(1)
SQUARED = OUTSIDE * OUTSIDE


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x if x > 0 else -x,
        lambda x: x or 1,
        lambda x: max(x, 0),
        lambda x: x * x.data,
        lambda x: x * x.item(),
        lambda x: x * OUTSIDE.data,
        lambda x: x * OUTSIDE.grad,
        lambda x: x if OUTSIDE > 0 else -x,
        lambda x: np.maximum(np.array([x]), 0),
        lambda x: x.backward(),
        lambda x: nn.predict(lambda y: y * OUTSIDE, [1]),
        lambda x: setattr(OUTSIDE, "data", 2),
    ],
)
def test_a_branch_or_a_read_is_refused_at_the_user_s_line(f):
    with pytest.raises(TraceError, match=rf"line {f.__code__.co_firstlineno} .*where\(a < b"):
        jit(f)(1)
    assert OUTSIDE.data == 1


def test_a_refusal_cannot_be_swallowed():
    def f(x):
        try:
            return x if x > 0 else -x
        except Exception:
            return x

    with pytest.raises(TraceError, match="branches"):
        jit(f)(-1)


def test_a_value_that_was_computed_outside_is_a_constant():
    with pytest.raises(TraceError, match="reads, changes or branches"):
        jit(lambda x: grad(SQUARED * x, OUTSIDE))(1)
    assert jit(lambda x: SQUARED * x).value_and_grad(3) == (3, (1,))


def test_a_function_that_fails_eagerly_too_raises_its_own_error():
    with pytest.raises(IndexError):
        jit(lambda xs: xs[2])([1, 2])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda f: f("1", 2), TypeError, "real number"),
        (lambda f: f(None, 2), TypeError, "real number"),
        (lambda f: f(np.array([1j]), 2), TypeError, "real number"),
        (lambda f: f(np.array(["1"]), 2), TypeError, "real number"),
        (lambda f: f(1), TypeError, "argument"),
        (lambda f: f.map(1, 2), TypeError, "list or array"),
        (lambda f: f.map([1, 2], [1]), ValueError, r"\[2, 1\]"),
        (lambda f: f.map([], []), ValueError, "at least 1"),
        (lambda f: f.map([[1], [1, 2]], [1, 2]), ValueError, "example 1"),
        (lambda f: f.value_and_grad(np.ones(2), 1), TypeError, "one number"),
    ],
)
def test_wrong_arguments_are_refused_before_native_code_runs(call, error, message):
    with pytest.raises(error, match=message):
        call(jit(lambda a, b: a * b))


def test_a_wrong_number_of_operands_never_reaches_the_kernel():
    with pytest.raises(TypeError, match="exp takes 1"):
        jit(lambda x: ag.exp(x, x))(1)
    with pytest.raises(TypeError, match="dot"):
        jit(lambda x: ag.OPS["dot"](x, x, x))(1)


def test_empty_and_constant_functions():
    assert jit(lambda: 3)() == 3
    assert jit(lambda xs: ag.sum(xs) + 1).map(np.empty((3, 0))).tolist() == [1, 1, 1]
    assert jit(lambda x: []).map([1, 2]).shape == (2, 0)
    assert jit(lambda x: 5).value_and_grad(1) == (5, (0,))


def test_given_values_it_keeps_the_graph():
    x = Value(3)
    decorated(x).backward()
    assert x.grad == 6
    assert jit(lambda x: decorated.value_and_grad(x)[1][0] * decorated(2))(3) == 24
    assert jit(lambda xs: ag.sum(decorated.map(xs)))([1, 2]) == 5


def test_a_graph_past_the_limit_is_refused(monkeypatch):
    def endless(x):
        while True:
            x = x + 1

    monkeypatch.setattr(trace, "MAX_NODES", 1000)
    with pytest.raises(TraceError, match="past 1,000 nodes"):
        jit(endless)(0)
    with pytest.raises(TraceError, match="over 1,000 numbers"):
        jit(ag.sum)(np.zeros(1001))


def test_threads_share_a_function_and_leave_eager_code_alone():
    fast = jit(lambda xs: ag.sum([x.sin() for x in xs]))

    def work(i):
        xs = np.full(200 + i % 3, float(i))
        assert fast.value_and_grad(xs)[1][0] == close(np.cos(xs))
        assert fast.map([xs] * 3) == close([np.sin(xs).sum()] * 3)
        return (Value(i) * 2).data

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(300))) == list(range(0, 600, 2))


@pytest.mark.parametrize("fast", [decorated, jit(scaled)])
def test_compiled_functions_pickle(fast):
    expected = fast(5)
    for _ in range(2):
        fast = pickle.loads(pickle.dumps(fast))
        assert fast(5) == expected


def test_without_the_extra_jit_says_what_to_install_and_fit_runs_eagerly():
    code = """
import sys
sys.modules["llvmlite"] = sys.modules["numpy"] = None
import autograd, nn
print(nn.fit(nn.Linear(1, 1), [0, 1], [0, 1], epochs=2))
autograd.jit(abs)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.startswith("History(epochs=2")
    assert done.stderr.count("fit runs eagerly") == 1
    assert "ImportError: jit needs llvmlite" in done.stderr
    assert 'pip install ".[jit]"' in done.stderr


def test_arguments_by_name_take_their_places():
    fast = jit(lambda x, y=1, z=1: x / y * z)
    assert fast(y=2, x=6) == 3
    assert fast.value_and_grad(y=2, x=6) == (3, (0.5, -1.5))
    assert fast.map([6, 8], y=[2, 4]).tolist() == [3, 2]
    with pytest.raises(TypeError, match="cannot place z"):
        fast(6, z=2)


def test_a_method_compiles_only_when_bound():
    class Scale:
        factor = 3

        def times(self, x):
            return self.factor * x

    assert jit(Scale().times)(2) == 6
    with pytest.raises(TypeError, match="cannot decorate a method"):
        jit(Scale.times)


def test_masked_numbers_are_never_used():
    xs = np.ma.masked_greater([1.0, 2.0, 99.0], 10)
    for use in jit(ag.sum), jit(abs).map, ag.sum, lambda xs: Value(xs[2]):
        with pytest.raises(ValueError, match="masked entries"):
            use(xs)
    assert jit(ag.sum)(xs[:2]) == 3


def test_arrays_that_have_rules_of_their_own_are_not_read_as_plain_ones():
    a, b = pd.Series([1, 2], ["x", "y"]), pd.Series([10, 20], ["y", "x"])
    fast = jit(lambda a, b: a * b)
    with pytest.raises(TypeError, match="to_numpy"):
        fast(a, b)
    with pytest.raises(TypeError, match="different labels"):
        fast.map(a, b)
    assert fast.map(a, b.loc[a.index]).tolist() == [20, 20]
    with pytest.raises(TypeError, match="asarray"):
        fast(*[np.eye(2).view(np.matrix)] * 2)


def test_any_mapping_is_an_argument():
    value, (slopes,) = jit(lambda p: p["a"] * p["b"]).value_and_grad(frozendict(a=2, b=3))
    assert (value, slopes) == (6, frozendict(a=3, b=2))


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize(
    "f",
    [
        lambda x: x * (type(x) is Value),
        lambda x: x * ((x > 0) is True),
        lambda x: x * isinstance(1.0 * (x > 0), float),
        lambda x: x * (x.op is None),
        lambda x: x * (2 * x).numbers[1],
    ],
)
def test_a_function_that_can_tell_a_trace_from_eager_code_is_refused(f, frozen):
    with pytest.raises(TraceError):
        jit(f, frozen=frozen)(0)
