"""The vector forms stay within a few roundings of the C library, wherever they are used."""

import math

import numpy as np
import pytest

from autograd import OPS
from autograd.compiler.native.functions import VECTOR_FORMS
from autograd.compiler.native.kernel import lanes_for
from autograd.compiler.native.runner import Runner
from autograd.compiler.program import Program
from tests.autograd.compiler.native.programs import inputs, never


def mapped(name, *columns, eagerly=never):
    p = Program()
    p.outputs = [p.apply(OPS[name], inputs(p, len(columns)))]
    return Runner(p, lanes_for(2)).map([np.c_[x] for x in columns], eagerly)[:, 0]


def numbers(count=9_000):
    rng = np.random.default_rng(0)
    sizes = np.r_[10 ** rng.uniform(-12, 2.8, count), rng.uniform(0, 7, count), 1e-310, 0]
    return rng.choice([-1, 1], len(sizes)) * sizes


@pytest.mark.parametrize("name", sorted(VECTOR_FORMS.keys() - {"**"}))
def test_functions_of_one_number(name):
    xs = numbers()
    xs = {"log": abs(xs[:-1]), "log1p": xs[xs > -1]}.get(name, xs)
    expected = [OPS[name](x) for x in xs.tolist()]
    np.testing.assert_allclose(mapped(name, xs), expected, rtol=1.5e-15, atol=2e-307)


def test_powers_whole_half_and_other():
    rng, xs = np.random.default_rng(1), numbers()[:-2]
    bs = rng.choice([*np.arange(-9, 9, 0.5), 0.3, 1e-20], len(xs))
    xs = np.where(bs % 1, abs(xs), xs)
    np.testing.assert_allclose(mapped("**", xs, bs), list(map(math.pow, xs, bs)), rtol=1e-15)
    assert mapped("**", [2, -3, 9, 0], [7, 3, -0.5, 0]).tolist() == [128, -27, 1 / 3, 1]


def test_a_result_does_not_depend_on_its_neighbours():
    xs = numbers(40)
    assert mapped("sin", np.c_[xs, xs * 1e9].ravel())[::2].tolist() == mapped("sin", xs).tolist()


def test_failures_in_a_long_column_are_found_one_by_one():
    xs = np.ones(10_000)
    xs[[0, 4_100, 9_999]] = -1
    assert np.flatnonzero(mapped("log", xs, eagerly=lambda i: 7)).tolist() == [0, 4_100, 9_999]


@pytest.mark.parametrize("name", sorted(VECTOR_FORMS.keys() - {"**"}))
def test_the_point_that_everyone_knows_is_exact(name):
    x = float(name == "log")
    assert mapped(name, [x, x]).tolist() == [OPS[name](x)] * 2
