"""The strategies give what they promise, shrink, and print as formulas."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import find, given, settings

import autograd
from autograd import OPS, Op, Value, grad, gradcheck, relu
from autograd.check import GradientError
from autograd.command.formula import Formula
from autograd.command.source import Source
from autograd.command.statements import parse
from autograd.core import table
from autograd.core.errors import MATH_ERRORS
from autograd.strategies import Case, arrays, cases, for_all, numbers, programs
from tests.helpers import close

cube = Op("cube", lambda x: x**3, lambda y, x: (3 * x * x,))
hypot = Op("hypot", np.hypot, lambda y, a, b: (a / y, b / y))


@given(numbers(0.5, 20, zero=False), arrays(2, 3))
def test_inputs_keep_to_their_range_and_shape(x, matrix):
    assert 0.5 <= abs(x) <= 20
    assert np.shape(matrix) == (2, 3)


@pytest.mark.parametrize("wanted", [lambda x: x == 0, lambda x: x < -1e5, lambda x: 0 < x < 1e-5])
def test_numbers_reach_zero_and_both_ends(wanted):
    assert wanted(find(numbers(), wanted))


def test_numbers_are_well_spread():
    seen = []
    given(numbers())(lambda x: seen.append(x))()
    assert len(set(seen)) > 0.8 * len(seen)
    assert sum(abs(x) == 1 for x in seen) < 0.05 * len(seen)
    assert {int(np.log10(abs(x)) // 2) for x in seen if x} >= set(range(-3, 3))


@pytest.mark.parametrize("elements", [None, numbers(1, 3)])
def test_draws_a_whole_image(elements):
    @settings(max_examples=10)
    @given(arrays(3, 28, 28, elements=elements))
    def holds(image):
        assert np.shape(image) == (3, 28, 28) and np.abs(image).max() <= 3

    holds()


def test_a_kink_voids_one_partial_and_not_the_example():
    def check(x):
        return gradcheck(lambda x: np.maximum(x, 0), np.array(x), gradient=lambda x, u: u * (x > 0))

    for_all(check, arrays(4, 4), examples=20, conclusive=0.7)


def test_programs_use_every_operation_and_share_nodes():
    seen = []

    @settings(max_examples=300)
    @given(programs())
    def collect(program):
        seen.append(program)

    collect()
    assert {line.op for program in seen for line in program.lines} == set(OPS.values())
    assert sum("h1" in repr(program) for program in seen) > len(seen) / 5


@given(programs(cube, built_in=["+"]))
def test_programs_use_the_users_op_and_only_the_operations_asked_for(program):
    assert {line.op for line in program.lines} - {OPS["+"]} == {cube}


@settings(max_examples=200)
@given(cases())
def test_a_printed_case_is_the_same_graph_in_python_and_in_the_command(case):
    xs = [Value(x) for x in case.inputs]
    try:
        y = case.program(*xs)
        expected = [g.data for g in grad(y, xs)]
    except (*MATH_ERRORS, FloatingPointError):
        return
    names = {name: getattr(autograd, name) for name in autograd.__all__ if name != "OPS"} | dict(
        zip(case.program.names, xs, strict=True)
    )
    exec(repr(case.program), names)
    formula = Formula(parse(Source(repr(case))))
    for result, inputs in [(names["f"], xs), (formula.result, list(formula.inputs.values()))]:
        assert result == y == case.program(*case.inputs)
        assert [g.data for g in grad(result, inputs)] == close(expected, rel=1e-9, abs=1e-9)


def test_correct_ops_pass_to_second_order():
    for_all(lambda case: case.gradcheck(order=2), cases(cube, hypot), examples=50)


def test_a_wrong_op_shrinks_to_one_line():
    wrong = Op("cube", lambda x: x**3, lambda y, x: (3.003 * x * x,))
    with pytest.raises(GradientError, match="'cube' is at fault") as caught:
        for_all(Case.gradcheck, cases(wrong))
    assert "x = 1.0; f = cube(x)" in "".join(caught.value.__notes__)


@pytest.mark.parametrize("f", [relu, table.log])
def test_a_property_cannot_pass_by_saying_nothing(f):
    with pytest.raises(AssertionError, match=r"only 0 of \d+ (partials|examples)"):
        for_all(lambda x: gradcheck(lambda z: f(z - x), x), numbers(), examples=10)


@pytest.mark.parametrize(
    "call",
    [
        lambda: numbers(0, 1),
        lambda: numbers(2, 1),
        lambda: programs(built_in=["cotan"]),
        lambda: programs(built_in=[]),
        lambda: programs(abs),
        lambda: arrays((2, 3)),
    ],
)
def test_refuses_bad_options(call):
    with pytest.raises((ValueError, TypeError), match=r"need|built-in|Ops"):
        call()


def test_says_how_to_install_hypothesis():
    code = "import sys; sys.modules['hypothesis'] = None; import autograd.strategies"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[notebooks]"' in done.stderr
