"""Hypothesis strategies for inputs and for random programs, to property-test derivatives.

>>> from autograd import Op
>>> cube = Op("cube", lambda x: x**3, lambda y, x: (3 * x * x,))
>>> for_all(Case.gradcheck, cases(cube), examples=20)
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

try:
    from hypothesis import given, settings
    from hypothesis import strategies as st
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'autograd.strategies needs Hypothesis: pip install ".[notebooks]" in a clone of stepgrad'
    ) from error

from autograd.check import Report, gradcheck
from autograd.check.program import PICKS, Line, Program, arities
from autograd.core.op import OPS, Op

__all__ = ["Case", "Line", "Program", "arrays", "cases", "for_all", "numbers", "programs"]


def numbers(
    smallest: float = 1e-6, largest: float = 1e6, *, zero: bool = True
) -> st.SearchStrategy[float]:
    """Floats of either sign and any size in a range, and 0. Half are near 1, if the range is."""
    if not 0 < smallest <= largest < math.inf:
        raise ValueError(f"need sizes with 0 < smallest <= largest, got {smallest} and {largest}")

    def number(negative: bool, exponent: float) -> float:
        size = min(max(float(f"{10**exponent:.4g}"), smallest), largest)  # short, to read well
        return -size if negative else size

    low, high = math.log10(smallest), math.log10(largest)
    exponents = st.floats(low, high)
    if low < 0.5 and high > -1:
        exponents |= st.floats(max(low, -1), min(high, 0.5))
    nonzero = st.builds(number, st.booleans(), exponents)
    return st.builds(lambda k, x: 0.0 if zero and k == 9 else x, st.integers(0, 9), nonzero)


def arrays(*shape: int, elements: st.SearchStrategy[Any] | None = None) -> st.SearchStrategy[Any]:
    """Nested lists of that shape. By default they hold 0 and numbers of order 1."""
    strategy = numbers(0.1, 3) if elements is None else elements
    for size in reversed(shape):
        strategy = st.lists(strategy, min_size=size, max_size=size)
    return strategy


def programs(
    *ops: Op, built_in: Iterable[str] | None = None, max_inputs: int = 3, max_lines: int = 8
) -> st.SearchStrategy[Program]:
    """Random programs with shared nodes, over the operations named in `built_in` (all by default).

    Each program uses at least one of your own `ops`, if you give any.
    """
    names = list(OPS if built_in is None else built_in)
    if unknown := [name for name in names if name not in OPS]:
        raise ValueError(f"{unknown[0]!r} is not a built-in operation; those are {', '.join(OPS)}")
    if strangers := [op for op in ops if not isinstance(op, Op)]:
        raise TypeError(f"programs are made of Ops, got {strangers[0]!r:.40}")
    if min(max_inputs, max_lines, len(names) + len(ops)) < 1:
        raise ValueError("a program needs at least one input, one line and one operation")
    pick = st.sampled_from(PICKS)

    def picks(op: Op) -> st.SearchStrategy[Any]:
        return st.one_of([arrays(count, elements=pick) for count in arities(op)])

    def step(choices: list[Op]) -> st.SearchStrategy[tuple[Op, Any]]:
        return st.one_of([st.tuples(st.just(op), picks(op)) for op in choices])

    any_step = step([*ops, *(OPS[name] for name in names)])
    return st.builds(
        lambda inputs, before, one, after: Program.wire(inputs, [*before, one, *after]),
        st.integers(1, max_inputs),
        st.lists(any_step, max_size=max_lines // 2),
        step(list(ops)) if ops else any_step,
        st.lists(any_step, max_size=(max_lines - 1) // 2),
    )


@dataclass(frozen=True, repr=False)
class Case:
    """A program and a point. It prints as a formula for the `stepgrad` command, or for Python."""

    program: Program
    inputs: tuple[float, ...]

    def gradcheck(self, order: int = 1) -> Report:
        """Check the program's gradient at the point."""
        return gradcheck(self.program, *self.inputs, order=order)

    def __repr__(self) -> str:
        given = zip(self.program.names, self.inputs, strict=True)
        return "".join(f"{name} = {x!r}; " for name, x in given) + repr(self.program)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))  # else Hypothesis prints the fields


def cases(
    *ops: Op, elements: st.SearchStrategy[float] | None = None, **options: Any
) -> st.SearchStrategy[Case]:
    """A program from `programs(*ops, **options)`, with inputs from `elements` or `numbers()`."""
    number = numbers() if elements is None else elements
    return programs(*ops, **options).flatmap(
        lambda program: st.builds(Case, st.just(program), st.tuples(*[number] * program.inputs))
    )


def for_all(
    check: Callable[..., Any],
    *strategies: st.SearchStrategy[Any],
    examples: int = 100,
    conclusive: float = 0.5,
) -> None:
    """Run `check`, which returns a report of `gradcheck`, on examples from `strategies`.

    A wrong gradient shrinks to a small example and raises. So that the test cannot pass by
    saying nothing, it also fails if the share of true reports is below `conclusive` where the
    function is defined, or below a tenth of all.
    """
    reports = []

    @settings(max_examples=examples, deadline=None, database=None)
    @given(st.tuples(*strategies))
    def holds(example: tuple[Any, ...]) -> None:
        if not isinstance(report := check(*example), Report):
            raise TypeError(f"check must return the report of gradcheck, got {report!r:.40}")
        reports.append(report)

    holds()
    passed, defined = sum(map(bool, reports)), sum(bool(report.partials) for report in reports)
    if passed < max(conclusive * defined, len(reports) / 10):
        last = next(report for report in reversed(reports) if not report)
        raise AssertionError(
            f"only {passed} of {len(reports)} examples were conclusive. The last other one:\n{last}"
        )
