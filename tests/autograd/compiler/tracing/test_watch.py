"""Whatever changes between two calls, the second gives what eager code gives."""

import functools
import gc
import pickle
import random
import secrets
import tracemalloc
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

import numpy as np
import pandas as pd
import pytest
import scipy.stats

import autograd as ag
import nn
from autograd import TraceError, Value, jit
from tests.autograd.compiler.changes import UNWATCHABLE, WATCHED, cell


def number(x):
    return x.data if isinstance(x, Value) else x


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STEPGRAD_GAIN", "2")  # so that it is taken out again


def named(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.__name__)


def stands(cache, *roots):
    return [compiled.stands(*roots) for compiled in cache._entries.values()]


@named(WATCHED)
def test_jit_keeps_its_code_until_something_changes(case):
    read, change = case()
    fast = jit(lambda x: x * read())
    assert fast(5) == fast(5) == 5 * (before := number(read()))
    assert stands(fast._cache, fast.f) == [True]
    change()
    assert fast(5) == 5 * number(read()) != 5 * before


@named(UNWATCHABLE)
def test_jit_traces_again_what_it_cannot_watch_and_says_so_once(case):
    read, change = case()
    fast = jit(lambda x: x * read())
    with pytest.warns(UserWarning, match="traced again") as caught:
        assert fast(5) == fast(5) == 5 * (before := read())
        change()
        assert fast(5) == 5 * read() != 5 * before
    assert [warning.filename for warning in caught] == [__file__]


class Scaled(nn.Module):
    def __init__(self, read):
        self.w, self.read = Value(1.0), read

    def forward(self, x):
        return self.w * x * self.read()


@named(WATCHED + UNWATCHABLE)
def test_predict_follows_a_change_without_a_word(case):
    read, change = case()
    model = Scaled(read)
    batches = [[1], list(range(10))]  # one takes the short way, and ten are worth a new trace
    for xs in 2 * batches:
        assert nn.predict(model, xs) == nn.predict(model, xs, jit=False)
    change()
    for xs in batches:
        assert nn.predict(model, xs) == nn.predict(model, xs, jit=False)


def test_labels_are_watched_where_they_are_read():
    weights = [Value(2, "w"), Value(3, "b")]
    fast = jit(lambda x: x * sum(w for w in weights if w.label == "w"))
    assert fast(1) == 2
    weights[1].label = "w"
    assert fast(1) == 5


def test_a_method_that_is_replaced_on_value_is_followed(monkeypatch):
    fast = jit(lambda x: x.relu())
    assert fast(-2) == 0
    monkeypatch.setattr(Value, "relu", Value.__abs__)
    assert fast(-2) == 2


def test_a_function_that_is_replaced_in_nn_is_followed(monkeypatch):
    model = nn.ReLU()
    assert nn.predict(model, [-2]) == [0]
    monkeypatch.setattr(nn.activations, "relu", abs)
    assert nn.predict(model, [-2]) == [2]


def test_frozen_takes_all_but_values_as_they_are():
    table, w = pd.Series([2.0]), Value(1)
    fast = jit(lambda x: x * table[0] * w, frozen=True)
    assert fast(1) == 2
    table[0], w.data = 3, 5
    assert fast(1) == pickle.loads(pickle.dumps(jit(abs, frozen=True)))(-10)


def test_data_that_is_never_read_is_never_copied():
    source = """
features = np.zeros(10**6)
settings = {"scale": 2, "features": features}
class Model:
    features, data = 3, features
    def __call__(self, x): return x * self.features * settings["scale"]
"""
    model = cell(source)["Model"]()
    model.rows = [[0.0]] * 10**6
    fast = jit(model)
    fast(1)
    tracemalloc.start()
    assert fast(1) == 6
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000


def test_large_data_that_is_read_is_watched():
    points = list(np.linspace(0, 1, 30_000).tolist())
    fast = jit(lambda x: ag.sum([x * point for point in points]))
    assert fast(1) == pytest.approx(15_000)
    points[0] = 1
    assert fast(1) == pytest.approx(15_001)


def stateful():
    calls, total = [], [Value(0)]

    def f(x):
        calls.append(1)
        total[0] = total[0] + x
        return total[0] * len(calls)

    return f


def test_a_function_with_state_runs_once_for_each_call_and_example():
    def eagerly(xs):
        return [f(Value(x)).data for x in xs]

    f, fast = stateful(), jit(stateful())
    with pytest.warns(UserWarning, match="it changes") as caught:
        assert [fast(x) for x in (1, 2, 3)] == eagerly([1, 2, 3])
        assert fast.map([4, 5, 6, 7]).tolist() == eagerly([4, 5, 6, 7])
        assert fast.map([8]).tolist() == eagerly([8])
        assert fast.value_and_grad(9) == (*eagerly([9]), (9,))
    assert len(caught) == 1


def test_state_in_a_context_variable_lasts():
    calls = ContextVar("calls", default=0)
    fast = jit(lambda x: calls.set(calls.get() + 1) and x * calls.get())
    with pytest.warns(UserWarning, match="changes `calls`"):
        assert [fast(1), fast(1), fast(1)] == [1, 2, 3]


def test_what_the_garbage_collector_calls_is_no_part_of_a_run():
    phases = []
    fast = jit(lambda x: x * len([[] for _ in range(50_000)]))
    gc.callbacks.append(note := lambda phase, _: phases.append(phase))
    try:
        assert [fast(1), fast(2), gc.isenabled()] == [50_000, 100_000, True]
    finally:
        gc.callbacks.remove(note)


def test_a_cache_that_the_first_call_fills_is_no_state():
    def fresh():
        scale = functools.cache(lambda: 2)
        return jit(lambda x: x * scale())

    fast = fresh()
    assert [fast(1), fast(2), fast(3), *fresh().map([1, 2, 3])] == [2, 4, 6] * 2
    assert stands(fast._cache, fast.f) == [True]


@pytest.mark.parametrize(
    "draw",
    [
        random.random,
        np.random.rand,
        np.random.default_rng(0).random,
        lambda: np.random.default_rng().random(),
        lambda: secrets.randbits(64),
        lambda: uuid.uuid4().int,
        lambda: scipy.stats.uniform.rvs(),
    ],
)
def test_random_numbers_are_refused_even_where_two_draws_agree(draw):
    with pytest.raises(TraceError, match="draws random numbers"):
        jit(lambda x: x * (draw() > 1e-9))(1)


def test_a_generator_that_is_only_in_reach_is_no_obstacle():
    rng, noisy = np.random.default_rng(0), False
    fast = jit(lambda x: x + (rng.normal() + np.random.default_rng().normal() if noisy else 1))
    assert fast(1) == fast(rng.random() * 0 + 1) == 2


def test_a_lazy_result_is_traced_and_work_in_another_thread_is_refused():
    fast = jit(lambda xs: (2 * x for x in xs))
    assert [fast([1]).tolist(), fast([2]).tolist()] == [[2], [4]]
    with ThreadPoolExecutor(1) as pool, pytest.raises(TraceError, match="another thread"):
        jit(lambda x: pool.submit(abs, x).result())(1)
