"""Hypothesis strategies for inputs and for random programs, to property-test derivatives.

>>> from autograd import Op
>>> cube = Op("cube", lambda x: x**3, lambda y, x: (3 * x * x,))
>>> for_all(Case.gradcheck, cases(cube), examples=20)
"""

import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

try:
    from hypothesis import given, settings
    from hypothesis import strategies as st
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'autograd.strategies needs Hypothesis: pip install ".[notebooks]" in a clone of stepgrad'
    ) from error

from autograd.check import Report, gradcheck
from autograd.check.random_programs import PICKS, Assignment, RandomProgram, arities
from autograd.core.op import OPS, Op

__all__ = [
    "Assignment",
    "Case",
    "RandomProgram",
    "arrays",
    "cases",
    "for_all",
    "numbers",
    "programs",
]


LONGEST_DRAW = 256
"""Hypothesis has room for few choices, so a larger array is filled from a seed."""
_CHOICES = 100_000


def numbers(
    smallest: float = 1e-6, largest: float = 1e6, *, zero: bool = True
) -> st.SearchStrategy[float]:
    """Floats of either sign and any size in a range, and 0. Half are near 1, if the range is."""
    if not 0 < smallest <= largest < math.inf:
        raise ValueError(f"need sizes with 0 < smallest <= largest, got {smallest} and {largest}")
    return st.integers(0, _CHOICES).map(partial(_number, smallest, largest, zero))


def _number(smallest: float, largest: float, zero: bool, choice: int) -> float:
    """Hypothesis favours small and round choices. All but the first few are random seeds."""
    rng = random.Random(choice)
    if zero and (choice == 2 or (choice > 2 and rng.random() < 0.08)):
        return 0.0
    low, high = math.log10(smallest), math.log10(largest)
    if low < 0.5 and high > -1 and rng.random() < 0.5:
        low, high = max(low, -1), min(high, 0.5)
    size = (
        1.0 if choice < 2 else float(f"{10 ** rng.uniform(low, high):.4g}")
    )  # short, to read well
    return (-1 if choice % 2 else 1) * min(max(size, smallest), largest)


def arrays(*shape: int, elements: st.SearchStrategy[Any] | None = None) -> st.SearchStrategy[Any]:
    """Nested lists of that shape. By default they hold 0 and numbers of order 1."""
    if not all(isinstance(size, int) and size >= 0 for size in shape):
        raise ValueError(f"need whole numbers for a shape, as in arrays(2, 3); got {shape}")
    count = math.prod(shape)
    drawn = min(count, LONGEST_DRAW)

    def nested(items: Iterator[Any], shape: tuple[int, ...]) -> Any:
        return [nested(items, shape[1:]) for _ in range(shape[0])] if shape else next(items)

    def scattered(seed: int, pool: Sequence[Any]) -> list[Any]:
        return random.Random(seed).choices(pool, k=count)

    def fresh(seed: int) -> list[Any]:
        return [_number(0.1, 3, True, k) for k in scattered(seed, range(_CHOICES))]

    seeds = st.integers(0, _CHOICES)
    flat = st.lists(
        numbers(0.1, 3) if elements is None else elements, min_size=drawn, max_size=drawn
    )
    if count > drawn:
        flat = seeds.map(fresh) if elements is None else st.builds(scattered, seeds, flat)
    return flat.map(lambda items: nested(iter(items), shape))


def programs(
    *ops: Op, built_in: Iterable[str] | None = None, max_inputs: int = 3, max_lines: int = 8
) -> st.SearchStrategy[RandomProgram]:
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
        lambda inputs, before, one, after: RandomProgram.wire(inputs, [*before, one, *after]),
        st.integers(1, max_inputs),
        st.lists(any_step, max_size=max_lines // 2),
        step(list(ops)) if ops else any_step,
        st.lists(any_step, max_size=(max_lines - 1) // 2),
    )


@dataclass(frozen=True, repr=False)
class Case:
    """A program and a point. It prints as a formula for the `stepgrad` command, or for Python."""

    program: RandomProgram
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
    saying nothing, it also fails if the share of partials that were confirmed is below
    `conclusive`, or if the function is defined at under a tenth of the examples.
    """
    if not 0 <= conclusive <= 1:
        raise ValueError(f"conclusive is a share, from 0 to 1; got {conclusive!r}")
    reports = []

    @settings(max_examples=examples, deadline=None, database=None)
    @given(st.tuples(*strategies))
    def holds(example: tuple[Any, ...]) -> None:
        if not isinstance(report := check(*example), Report):
            raise TypeError(f"check must return the report of gradcheck, got {report!r:.40}")
        bool(report)  # read, so that it does not warn if a later example fails
        reports.append(report)

    holds()
    partials = [p for report in reports for p in report.partials]
    confirmed = sum(not p.doubt for p in partials)
    defined = sum(not report.obstacle for report in reports)
    if defined < len(reports) / 10:
        problem = f"only {defined} of {len(reports)} examples had a gradient to check"
    elif confirmed < conclusive * len(partials):
        problem = f"only {confirmed} of {len(partials)} partials were conclusive"
    else:
        return
    last = next(report for report in reversed(reports) if not report)
    raise AssertionError(f"{problem}. The last example that did not pass:\n{last}")
