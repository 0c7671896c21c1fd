"""What it costs to trace a function, and to prove on each call that the trace still stands."""

import sys
import time
import warnings
from itertools import pairwise

import numpy as np
import pandas as pd
import torch
from timing import header, row, seconds

import autograd
import nn

GAIN = 2.0


def small(x, y):
    return GAIN * x * autograd.sin(y) + x


def watched_against_frozen():
    watched, frozen = autograd.jit(small), autograd.jit(small, frozen=True)
    return lambda: watched(1.0, 2.0), lambda: frozen(1.0, 2.0), "`frozen=True`"


def beside_unread_data():
    def compiled(size):
        settings = {"gain": 2.0, "data": np.zeros(size)}
        fast = autograd.jit(lambda x: settings["gain"] * x)
        return lambda: fast(1.0)

    return compiled(40_000_000), compiled(1), "8 bytes unread"


def traced_on_each_call():
    table, layers = pd.Series([2.0]), nn.MLP(64, [64, 10], rng=0)
    model = nn.Sequential(layers, lambda ys: [table[0] * y for y in ys])
    xs = np.ones((32, 64))
    return lambda: nn.predict(model, xs), lambda: model(xs[0]), "one eager run"


def one_prediction(*sizes):
    model, x = nn.MLP(sizes[0], sizes[1:], rng=0), np.ones((1, sizes[0]))
    linear = [torch.nn.Linear(*pair, dtype=torch.float64) for pair in pairwise(sizes)]
    peer = torch.nn.Sequential(*[f for layer in linear for f in (layer, torch.nn.ReLU())][:-1])

    def with_torch():
        with torch.inference_mode():
            return peer(torch.from_numpy(x)).numpy()

    return lambda: nn.predict(model, x), with_torch, "PyTorch"


def epochs_with_a_callback():
    xs, model = np.random.default_rng(0).normal(size=(256, 8)), nn.MLP(8, [32, 8], rng=0)

    def fit(callback):
        return lambda: nn.fit(model, xs, xs, epochs=20, callback=callback)

    changing = fit(lambda history: setattr(model, "note", [history.epochs]))
    return changing, fit(lambda history: None), "a callback that does not"


def first_epoch(model, xs):
    """Time the first `fit`, and a later one."""
    labels, times = np.arange(len(xs)) % 10, []
    for _ in range(2):
        start = time.perf_counter()
        nn.fit(model, xs, labels, loss=nn.cross_entropy, epochs=1)
        times.append(time.perf_counter() - start)
    return times


def lookups(count):
    model = nn.Sequential(nn.Embedding(2000, 32), nn.Flatten(), nn.Linear(32 * count, 10))
    return model, np.random.default_rng(0).integers(2000, size=(64, count))


CALLS = {
    "a small function, nothing changed": watched_against_frozen,
    "a function beside 320 MB that it never reads": beside_unread_data,
    "predict, reading a Series, so traced on each call": traced_on_each_call,
    "predict on one example, 2-16-16-1": lambda: one_prediction(2, 16, 16, 1),
    "predict on one example, 30-200-27": lambda: one_prediction(30, 200, 27),
    "predict on one example, 784-128-10": lambda: one_prediction(784, 128, 10),
    "20 epochs whose callback changes the model": epochs_with_a_callback,
}
FIRST = {
    "first fit, 64-64-10": lambda: (nn.MLP(64, [64, 10]), np.ones((64, 64))),
    "first fit, 784-128-10": lambda: (nn.MLP(784, [128, 10]), np.ones((64, 784))),
    "first fit, 3 lookups in 2,000×32": lambda: lookups(3),
    "first fit, 30 lookups in 2,000×32": lambda: lookups(30),
}


def chosen(work):
    return [(name, build) for name, build in work.items() if all(w in name for w in sys.argv[1:])]


if __name__ == "__main__":
    warnings.simplefilter("error")  # so that nothing runs eagerly unnoticed
    torch.set_num_threads(1)
    header("Work", "µs", "Its time, as a multiple of", "that of")
    for name, build in chosen(CALLS):
        ours, other, other_name = build()
        ours(), other()
        our_time, other_time = seconds(ours, other)
        row(name, f"{our_time * 1e6:,.1f}", f"{our_time / other_time:.2f}×", other_name)

    first_epoch(nn.MLP(20, [20, 10]), np.ones((64, 20)))  # load the compiler before any clock
    header("Work", "First call, s", "Later calls, s")
    for name, build in chosen(FIRST):
        row(name, *(f"{t:.2f}" for t in first_epoch(*build())))
