"""Compiled code gives what eager code gives.

Warnings are errors here, and a call that falls back to eager code warns. So none goes unnoticed.
"""

import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings

import autograd as ag
from autograd import OPS, Op, Value, grad, jit, strategies
from autograd.compiler.function import Compiled
from autograd.core.notation import arity
from tests.helpers import close, data, reference

FAILURES = (ValueError, ArithmeticError)
cube = Op("cube", lambda x: x**3, lambda y, x: (3 * x * x,))


def outcome(run):
    try:
        return np.array(run(), dtype=float)
    except FAILURES as error:
        return type(error)


def assert_same(found, expected, **tolerance):
    if isinstance(expected, type):
        assert found is expected
    else:
        np.testing.assert_allclose(found, expected, **tolerance)


def eager(f, *numbers):
    y = f(*map(Value, numbers))
    return y.data if isinstance(y, Value) else y


@settings(max_examples=120)
@given(strategies.cases(cube))
def test_single_calls_and_gradients_on_random_programs(case):
    def eager_gradient():
        xs = list(map(Value, case.inputs))
        return data(grad(case.program(*xs), xs))

    fast = jit(case.program)
    expected = outcome(lambda: eager(case.program, *case.inputs))
    assert_same(outcome(lambda: fast(*case.inputs)), expected, rtol=1e-9, atol=1e-12)
    found = outcome(lambda: fast.value_and_grad(*case.inputs)[1])
    assert_same(found, outcome(eager_gradient), rtol=1e-9, atol=1e-12)


@settings(max_examples=60)
@given(strategies.programs(cube), strategies.arrays(3, 19))
def test_map_with_grad_inside_on_random_programs(program, columns):
    def f(*xs):
        y = program(*xs)
        return [y + Value(0.0), *grad(y + Value(0.0), xs)]

    columns = columns[: program.inputs]
    expected = outcome(lambda: [data(f(*map(Value, row))) for row in zip(*columns, strict=True)])
    assert_same(outcome(lambda: jit(f).map(*columns)), expected, rtol=1e-8, atol=1e-10)


EDGES = [0.0, -0.0, 1e-320, 1e-200, 0.5, 1, 2, 19.5, 709.7, 745, 1e200, math.inf, math.nan]
EDGES += [-x for x in EDGES[2:-1]]


@pytest.mark.parametrize("name", OPS)
def test_every_operation_at_the_edges_of_the_floats(name, monkeypatch):
    fallbacks = []
    monkeypatch.setattr(Compiled, "_warn", lambda *_: fallbacks.append([*point, expected]))
    count = max(arity(OPS[name])[:2], key=lambda n: n == 2)
    points = [(a, b, 7.0)[:count] for a in EDGES for b in (EDGES if count > 1 else [0])]
    fast = jit(lambda *xs: OPS[name](*xs))
    for point in points:
        expected = outcome(lambda p=point: OPS[name](*p))
        assert_same(outcome(lambda p=point: fast(*p)), expected, rtol=1e-15, atol=2e-323)
        mapped = outcome(lambda p=point: fast.map(*[[x, x] for x in p])[0])
        assert_same(mapped, expected, rtol=1e-15, atol=2e-323)
    assert [numbers for numbers in fallbacks if np.isfinite(numbers).all()] == []


@pytest.mark.parametrize("name", ["exp", "tanh", "sigmoid", "sech2", "softplus", "sin", "cos"])
def test_vector_functions_are_within_a_few_roundings_of_the_c_library(name):
    rng = np.random.default_rng(0)
    xs = rng.choice([-1, 1], 20_000) * 10 ** rng.uniform(-12, 2.5, 20_000)
    assert jit(OPS[name]).map(xs) == close([OPS[name](x) for x in xs], 2e-15)


def test_vector_sines_keep_their_digits_near_their_zeros():
    xs = np.arange(1, 70_000) * (np.pi / 2)
    for op in ag.sin, ag.cos:
        assert jit(op).map(xs) == close(list(map(op, xs)), 2e-15)


def test_unary_operations_match_mpmath_without_falling_back():
    for case in reference("unary")["cases"]:
        value, (slope,) = jit(OPS[case["op"]]).value_and_grad(case["x"])
        assert [value, slope] == close([case["value"], case["slope"]], 1e-13)
    assert jit(lambda x: x**2 + x**3).value_and_grad(-3) == (-18, (21,))
    assert jit(lambda x: grad(grad(cube(x), x), x)).value_and_grad(2) == (12, (6,))
    assert jit(lambda x: x * x.detach()).value_and_grad(3) == (9, (3,))


@pytest.mark.parametrize(
    ("f", "error"),
    [
        (lambda x: ag.where(x > 0, x.log(), 0), r"log\(-1\)"),
        (lambda x: (x.sqrt(), x)[1], r"sqrt\(-1\)"),
        (lambda x: (1 / (x + 1)).tanh(), "division by zero"),
        (lambda x: ((x * 1e200) ** 2).tanh(), "too large"),
        (lambda x: grad((x + 1).sqrt(), x).tanh(), "no finite slope"),
    ],
)
def test_an_error_is_raised_even_if_the_result_would_hide_it(f, error):
    fast = jit(lambda x: f(x * x * x))
    with pytest.raises(FAILURES, match=error):
        fast(-1)
    with pytest.raises(FAILURES, match=error):
        fast.map([-1.0] * 40)


def test_where_only_the_compiled_code_meets_a_nan_the_eager_answer_stands():
    def forgiving(x):
        try:
            return x.log()
        except ValueError:
            return x * 0

    with pytest.warns(UserWarning, match="runs eagerly where") as caught:
        assert jit(forgiving).map([-1, math.e] * 30) == close([0, 1] * 30)
    assert [warning.filename for warning in caught] == [__file__]
    assert jit(lambda x: ag.where(x > 0, x.sqrt(), 0)).value_and_grad(0) == (0, (0,))


def test_weights_that_cancel_give_exactly_zero():
    w = [Value(0.1), Value(-0.1)]
    assert not jit(lambda x: ag.dot(w, [x, x])).map(np.linspace(0, 9, 50)).any()


def test_conditions_combine():
    fast = jit(lambda x: ag.where((x > 0) & (x <= 2) | (x == 5), x, -1))
    assert fast.map(range(6)).tolist() == [-1, 1, 2, -1, -1, 5]


@pytest.mark.parametrize("width", [2, 4, 8])
def test_other_vector_widths_train_to_the_same_weights(width):
    code = f"""
import numpy as np
from autograd.compiler.native import emit
emit.vector_width = lambda: {width}
import nn, nn.training.trainer
xs, found = np.random.default_rng(0).normal(size=(45, 11)), []
for jit in False, True:
    model = nn.MLP(11, [7, 3, 1], "tanh", rng=0)
    for size in 3, 37:
        nn.fit(model, xs, xs[:, 0], epochs=2, batch_size=size, seed=0, jit=jit)
    found.append([p.data for p in model.parameters()])
    nn.training.trainer.Trainer.step = None
np.testing.assert_allclose(*found, rtol=1e-9)
"""
    subprocess.run([sys.executable, "-W", "error", "-c", code], check=True)
