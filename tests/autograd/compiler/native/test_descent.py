"""A native training step is the mean of the program's gradients, and then the rule."""

import contextlib
import itertools
import sys

import numpy as np
import pytest

from autograd.compiler.native import descent as descent_module
from autograd.compiler.native.descent import Descent
from autograd.compiler.native.kernel import lanes_for
from autograd.compiler.program import Program
from tests.autograd.compiler.native.programs import descent_rule, evaluate, inputs, leaves

RNG = np.random.default_rng(0)
XS = np.c_[RNG.integers(7, size=(150, 2)), RNG.normal(size=(150, 37))]


def model():
    """Slopes of every form: scattered, tiled, both, lone, and zero. They need not be true."""
    p, rng = Program(), np.random.default_rng(1)
    i, j, *xs, share = inputs(p, 40)
    table, tied, dense, (lone, _) = (
        leaves(p, rng.normal(size=s)) for s in [(7, 3), (7, 2), (5, 37), 2]
    )
    one, ks = p.constant(1.0), [p.constant(float(k)) for k in range(7)]
    looked = [p.emit("take", i, *column) for column in [*zip(*table), *zip(*tied)]]
    ys = [p.emit("tanh", p.emit("dot", *row, *xs)) for row in dense]
    loss = p.emit("dot", *looked, *ys)
    ups = [p.emit("*", share, y) for y in ys]
    bags = [p.emit("bag", i, ups[d], j, p.emit("*", ups[d], loss)) for d in range(5)]
    slopes = [p.emit("share", k, bag) for k in ks for bag in bags[:3]]
    slopes += [
        p.emit("dot", p.emit("share", k, bags[3 + d]), p.emit("*", share, x), one, ys[d])
        for k, x in zip(ks, xs)
        for d in range(2)
    ]
    slopes += [p.emit("*", up, x) for up in ups for x in xs]
    slopes += [p.emit("where", p.emit("lt", lone, loss), ups[0], share), p.constant(0.0)]
    p.outputs = [loss, ys[0], *slopes]
    return p


def start(batch, clip_norm=None, xs=XS):
    program = model()
    params = list(program.leaves.values())
    descent = Descent(program, params, lanes_for(batch))
    descent.load(descent_rule(0.1), 0, [[w.data for w in params]], clip_norm)
    return program, descent, descent.sweep([xs], np.arange(len(xs))[::-1].copy(), batch)


def finish(descent, sweep, position=0):
    while position < len(sweep.results):
        position, failed = descent.advance(sweep, position)
        assert not failed
    return descent.store()


@pytest.mark.parametrize(("batch", "clip_norm"), [(1, None), (4, 0.5), (140, None), (999, 1e9)])
def test_steps_match_plain_python(batch, clip_norm):
    xs = XS[: 9 if batch < 9 else None]
    program, descent, sweep = start(batch, clip_norm, xs)
    steps, (weights,) = finish(descent, sweep)
    results = []
    for examples in itertools.batched(xs[::-1], batch, strict=False):
        found = np.array([evaluate(program, [*x, 1 / len(examples)]) for x in examples])
        results += found[:, :2].tolist()
        gradients = found[:, 2:].sum(axis=0)
        if clip_norm:
            gradients *= min(1, clip_norm / (np.linalg.norm(gradients) + 1e-6))
        for w, g in zip(descent.params, gradients, strict=True):
            w.data -= 0.1 * g
    assert steps == -(-len(xs) // batch)
    np.testing.assert_allclose(weights, [w.data for w in descent.params], rtol=1e-11)
    np.testing.assert_allclose(descent.gradients(), gradients, rtol=1e-9, atol=1e-15)
    np.testing.assert_allclose(sweep.results, results, rtol=1e-11)


def test_the_bits_are_the_same_for_any_number_of_threads(monkeypatch):
    found = []
    for threads in 1, 2, 5:
        monkeypatch.setattr(descent_module, "threads_for", lambda _, n=threads: n)
        found.append(finish(*start(140, 0.5)[1:]))
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_failure_leaves_the_steps_before_it(monkeypatch, threads):
    monkeypatch.setattr(descent_module, "threads_for", lambda _: threads)
    xs = XS.copy()
    xs[-95, 5] = np.inf  # which tanh hides from the loss, but not from a gradient
    _, descent, sweep = start(30, xs=xs)
    assert descent.advance(sweep, 0) == (90, True)
    assert descent.store() == finish(*start(30, xs=XS[-90:])[1:])


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_at_each_call_leaves_whole_steps(monkeypatch, threads):
    monkeypatch.setattr(descent_module, "threads_for", lambda _: threads)
    monkeypatch.setattr(descent_module, "MOMENT", 5_000)  # so that a step takes several calls
    _, descent, sweep = start(75)
    columns, rule = descent.store()[1], descent_rule(0.1)
    expected = finish(descent, sweep)
    for calls in itertools.count():
        descent.load(rule, 0, columns)
        left = iter(range(calls, -1, -1))

        def interrupt(frame, event, _, left=left):
            if "autograd" in frame.f_code.co_filename and event == "call" and next(left, 1) == 0:
                raise KeyboardInterrupt

        with contextlib.suppress(KeyboardInterrupt):
            sys.setprofile(interrupt)
            descent.advance(sweep, 0)
        sys.setprofile(None)
        assert finish(descent, sweep, 75 * descent.store()[0]) == expected
        if next(left, None) is not None:
            break
    assert calls > 10


def test_a_rule_may_swap_what_it_is_given_and_sees_the_count_of_steps():
    _, descent, sweep = start(50)
    rule = Program()
    steps, _, weight, memory = inputs(rule, 4)
    rule.outputs = [
        rule.emit("+", steps, rule.constant(1.0)),
        rule.emit("+", memory, steps),
        weight,
    ]
    size = len(descent.params)
    descent.load(rule, 10, [[0.25] * size, [0.5] * size])
    # (w, m) goes to (0.5 + 10, 0.25), (0.25 + 11, 10.5) and (10.5 + 12, 11.25).
    assert finish(descent, sweep) == (13, [[22.5] * size, [11.25] * size])


@pytest.mark.parametrize(
    ("rows", "columns", "terms", "batch"),
    [(9, 45, 1, 1), (70, 8, 150, 1), (3, 5, 2, 1), (10, 33, 2, 19), (8, 9, 2, 300), (9, 9, 3, 20)],
)
def test_a_grid_of_gradients_is_a_product_of_matrices(vector_width, rows, columns, terms, batch):
    p = Program()
    *given, share = inputs(p, (rows + columns) * terms + 1)
    ups, xs = np.split(np.reshape(given, (-1, terms)), [rows])
    params = leaves(p, np.zeros(rows * columns))
    ups = [[p.emit("*", share, u) for u in up] for up in ups.tolist()]
    p.outputs = [given[0], *(p.emit("dot", *up, *x) for up in ups for x in xs.tolist())]
    descent = Descent(p, list(p.leaves.values()), lanes_for(batch))
    descent.load(descent_rule(0.1), 0, [[0.0] * len(params)])
    data = RNG.normal(size=(2 * batch, len(given)))
    finish(descent, descent.sweep([data], np.arange(2 * batch), batch))
    ups, xs = np.split(data[batch:].reshape(batch, -1, terms), [rows], axis=1)
    expected = np.einsum("eik,ejk->ij", ups, xs).ravel() / batch
    np.testing.assert_allclose(descent.gradients(), expected, atol=1e-12)
