"""A tape computes what its program says, bit for bit where it is plain arithmetic."""

import ctypes
import math
import random

import numpy as np
import pytest

from autograd import OPS, Op
from autograd.compiler.native import runner
from autograd.compiler.native.kernel import lanes_for
from autograd.compiler.native.libm import c_function
from autograd.compiler.native.runner import Runner
from autograd.compiler.native.simplify import needed_checks
from autograd.compiler.program import Program
from tests.autograd.compiler.native.programs import evaluate, inputs, leaves, never


def assert_same_bits(program, xs):
    expected = [evaluate(program, x) for x in xs]
    assert Runner(program, lanes_for(len(xs))).map([xs], never).tolist() == expected
    assert Runner(program, 0).run([xs[0]]).tolist() == expected[0]


def random_network(rng):
    """Layers of every odd kind: with skips at either end, shuffled weights, and plain sums."""
    p = Program()
    xs, one = inputs(p, width := rng.choice([2, 5, 13, 300])), p.constant(1.0)
    for _ in range(3):
        size = rng.choice([1, 3, 7, 14])
        weights = leaves(p, [rng.uniform(-1, 1) for _ in range(size * len(xs))])
        if rng.random() < 0.3:
            rng.shuffle(weights)
        if rng.random() < 0.3:
            weights = [p.emit("*", w, w) for w in weights]
        before, after, style = rng.choice([0, 0, 1, 9]), rng.choice([0, 0, 2]), rng.randrange(4)
        ys = []
        for j in range(size):
            terms = list(zip(weights[j * len(xs) :], xs))
            others = [(rng.choice(xs + ys), rng.choice([one, xs[0]])) for _ in range(9)]
            terms = others[:before] + terms + others[9 - after :]
            if style == 0:
                ys.append(p.emit("*", *terms[0]))
                for term in terms[1:]:
                    ys[-1] = p.emit("+", ys[-1], p.emit("*", *term))
            else:
                terms = [t[:: -1 if rng.random() < (style - 1) / 2 else 1] for t in terms]
                ys.append(p.emit("dot", *[a for a, _ in terms], *[b for _, b in terms]))
        xs = [p.emit("max", y, p.emit("neg", xs[0])) for y in ys]
    p.outputs = [*xs, p.emit("sum", *xs), one, p.inputs[0], weights[0]]
    return p, width


@pytest.mark.parametrize("seed", range(25))
def test_dots_of_every_shape_round_as_python_does(seed):
    program, width = random_network(random.Random(seed))
    assert_same_bits(program, np.random.default_rng(seed).normal(size=(11, width)))


def test_a_wide_layer_rounds_as_python_does(vector_width):
    p, rng = Program(), np.random.default_rng(0)
    xs = inputs(p, 21)
    p.outputs = [p.emit("dot", *row, *xs) for row in leaves(p, rng.normal(size=(75, 21)))]
    assert_same_bits(p, rng.normal(size=(19, 21)))


def test_a_long_loop_is_cut_into_few_formulas_with_the_same_bits():
    p = Program()
    a, b = inputs(p, 2)
    for step in range(400):
        c = p.emit("/", p.emit("*", a, b), p.emit("+", p.emit("abs", b), p.constant(step + 2.0)))
        a, b = p.emit("-", b, c), p.emit("where", p.emit("lt", a, b), p.emit("+", a, c), a)
    p.outputs = [a, b]
    assert_same_bits(p, np.random.default_rng(0).normal(size=(3, 2)))
    assert Runner(p, 0).tape.body.size < 2 * len(p.lines)  # one by one, they would take 4 or more


def lookups(strict=True):
    p = Program(strict)
    i, x = inputs(p, 2)
    table = leaves(p, np.arange(15.0).reshape(5, 3))
    columns = [
        *zip(*table),
        [x, table[0][1], x, i, table[2][2]],
        [row[-k % 3] for k, row in enumerate(table)],
    ]
    p.outputs = [p.apply(OPS["take"], [i, *column]) for column in columns]
    return p


def test_take_reads_weights_and_computed_numbers():
    assert_same_bits(lookups(), np.array([[k % 5, k / 7] for k in range(21)]))


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize("index", [-1, 0.5, 5, 2**31, 1e300, -math.inf, math.nan])
def test_a_bad_index_fails_the_run(index, strict):
    assert Runner(lookups(strict), 0).run([[index, 1.0]]) is None
    xs, failed = np.array([[1.0, 1]] * 9 + [[index, 1]]), []
    Runner(lookups(strict), lanes_for(10)).map([xs], lambda i: failed.append(i) or 0)
    assert failed == [9]


def test_shares_of_a_bag_add_up_by_index():
    p = Program()
    bag = p.emit("bag", *inputs(p, 6))
    p.outputs = [p.emit("share", p.constant(float(k)), bag) for k in range(3)]
    assert_same_bits(p, np.array([[0, 0.1, 2, 0.2, 0, 0.7], [1, 1, 1, 2, 1, 4]]))


def test_noise_is_that_of_eager_code_for_each_key():
    p = Program()
    _, key = inputs(p, 2)
    p.outputs = [p.emit("noise", key, p.constant(float(n))) for n in (0, 1, 2**40)]
    found = Runner(p, lanes_for(600)).map([np.zeros((600, 1))], never, first_key=2**52)
    assert found.tolist() == [evaluate(p, [0, 2**52 + i]) for i in range(600)]


@pytest.mark.parametrize(("strict", "expected"), [(True, None), (False, [1.0])])
def test_a_check_counts_only_under_its_guard_and_in_a_strict_program(strict, expected):
    p = Program(strict)
    x, guard = inputs(p, 2)
    quotient = p.apply(OPS["/"], [p.constant(1.0), x], guard)
    p.outputs = [p.emit("tanh", quotient)]
    run = Runner(p, 0).run
    assert run([[0.0, 0.0]]).tolist() == [1.0]
    found = run([[0.0, 1.0]])
    assert expected == (None if found is None else found.tolist())


def test_a_tape_adopts_other_constants_and_leaves():
    def line(slope, offset):
        p = Program()
        (x,), (w,) = inputs(p, 1), leaves(p, [slope])
        p.outputs = [p.emit("+", p.emit("*", p.emit("exp", w), x), p.constant(offset))]
        return p

    kept = Runner(first := line(0.0, 2.0), 0)
    assert kept.run([[3.0]]) == 5
    second = line(1.0, 7.0)
    assert first.same_as(second)
    assert not first.same_as(line(0.0, 1.0))
    kept.adopt(second)
    assert kept.run([[3.0]]) == math.e * 3 + 7
    (leaf,) = second.leaves.values()
    leaf.data = 0.0
    assert kept.run([[3.0]]) == 10


def test_a_failure_among_the_weights_fails_every_example():
    p = Program()
    (x,), (w,) = inputs(p, 1), leaves(p, [-1.0])
    p.outputs = [p.emit("max", p.emit("lt", p.apply(OPS["log"], [w]), x), x)]
    assert Runner(p, lanes_for(3)).map([np.ones((3, 1))], float).tolist() == [[0], [1], [2]]


def test_threads_give_the_same_bits_and_find_each_failure_in_order(monkeypatch):
    p = Program()
    p.outputs = [p.apply(OPS["log"], inputs(p, 1))]
    xs = np.linspace(1, 2, 20_000)[:, None]
    xs[bad := [3, 4, 9_000, 19_999]] = -1
    found = []
    for threads in 1, 3:
        monkeypatch.setattr(runner, "threads_for", lambda _, n=threads: n)
        failed = []
        found.append(Runner(p, lanes_for(2)).map([xs], lambda i, f=failed: f.append(i) or 0))
        assert failed == bad
    assert found[0].tolist() == found[1].tolist()


@pytest.mark.parametrize("count", [2, 5, 300])
def test_each_seed_gives_a_row_of_outputs(count):
    p = Program()
    xs, p.seeds = inputs(p, count), [p.source("seed") for _ in range(count)]
    (w,) = leaves(p, [3.0])
    inverses = [p.apply(OPS["/"], [w, x]) for x in xs]
    p.outputs = [p.emit("dot", *inverses, *p.seeds), p.seeds[-1], w]
    run, at = Runner(p, 0).run, np.arange(1.0, count + 1)
    assert run([at - 1]) is None
    assert run([at]).tolist() == [[3 / x, x == count, 3] for x in at]


def test_a_check_is_kept_if_the_outputs_would_hide_its_failure():
    p = Program()
    x, y = inputs(p, 2)
    root, quotient = p.apply(OPS["sqrt"], [x]), p.apply(OPS["/"], [x, y])
    p.outputs = [p.emit("/", root, quotient)]  # which passes the root's failure on, but not 1/0's
    assert needed_checks(p, p.outputs) == {quotient}
    run = Runner(p, 0).run
    assert [run([at]) for at in ([-1.0, 1.0], [1.0, 0.0], [4.0, 2.0])] == [None, None, 1]


@pytest.mark.parametrize("function", [math.cbrt, math.gamma, math.copysign])
def test_any_function_of_math_is_found_in_the_c_library(function):
    at = [2.5, -1.0][: 1 + (function is math.copysign)]
    signature = ctypes.CFUNCTYPE(*[ctypes.c_double] * (1 + len(at)))
    found = signature(c_function(Op("new", function, lambda y, *xs: xs)))
    assert found(*at) == pytest.approx(function(*at), rel=1e-15)
    assert c_function(Op("new", math.degrees, lambda y, x: (1,))) is None
