"""Functions that run side by side in a single call give the same slopes, and touch no value."""

import math

import numpy as np
import pytest

import autograd as ag
from autograd.compiler.native.elementwise import run_each
from autograd.compiler.native.gathering import gather, gatherable

TIMES = np.linspace(0.1, 3, 67)


def curve(p):
    return [ag.sin(p[0] * t) * ag.log(p[1] + ag.exp(-p[0] * t)) for t in TIMES.tolist()]


def test_slopes_agree_with_calculus(vector_width):
    a, b = 1.3, 0.7
    inner, wave = b + np.exp(-a * TIMES), np.sin(a * TIMES)
    along_a = TIMES * (np.cos(a * TIMES) * np.log(inner) - wave * (inner - b) / inner)
    expected = np.c_[along_a, wave / inner]
    np.testing.assert_allclose(ag.jit(curve).jacobian([a, b]), expected, rtol=1e-12)


def test_a_chaotic_value_keeps_eager_code_s_bits_while_its_slopes_are_gathered():
    def chaos(x):
        for _ in range(200):
            x = 3.0 * ag.sin(x)
        return x

    value, (slope,) = (fast := ag.jit(chaos)).value_and_grad(0.4)
    (y := chaos(x := ag.Value(0.4))).backward()
    assert value == y.data
    assert slope == pytest.approx(x.grad, rel=1e-12)

    program = fast.tape(0.4, gradient=True)
    lines = [i for i, (_, operands) in enumerate(program.lines) if operands]
    order = gather(program.lines, lines, gatherable(program, program.outputs[:1]))
    assert [x.kind for x in order if not isinstance(x, int)] == [(run_each, "cos")]


def test_a_kink_is_met_where_eager_code_meets_it():
    def misses(p):
        return [abs(ag.exp(p[0] * t) - math.exp(1.3 * t)) for t in TIMES.tolist()]

    assert ag.jit(misses).jacobian([1.3]).tolist() == [[0.0]] * len(TIMES)


def test_a_failure_among_them_is_eager_code_s_error():
    with pytest.raises(ValueError, match="log needs a positive number"):
        ag.jit(curve).jacobian([1.3, -0.5])
