"""Sort a graph's calls into stages: the calls of one part that are drawn as one.

Calls that lie equally deep, as for the examples of a batch, share a stage. Calls that follow one
another are steps, and the middle of a long run of steps is one stage too.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from autograd.core.marks import Call, Part
from autograd.core.value import Value
from autograd.viz.graph import Graph
from autograd.viz.records import Index

MOST_STEPS = 6


class Run[T](NamedTuple):
    """Some of the uses of one thing, from step `first` to `last` of `steps`."""

    members: list[T]
    first: int
    last: int
    steps: int

    def when(self, noun: str) -> str:
        """Write `step 2` or `steps 3–19`, or nothing if there is but one."""
        if self.first < self.last:
            return f"{noun}s {self.first:,}–{self.last:,}"
        return f"{noun} {self.first:,}" if self.steps > 1 else ""

    def rows(self, count: int) -> list[Index]:
        """Start the indices of `count` stacked arrays: with their steps, if each has its own."""
        start = self.first if count == self.last - self.first + 1 else 0
        return [(start + i,) for i in range(count)] if count > 1 else [()]


def runs[T](depths: Mapping[T, int]) -> Iterator[Run[T]]:
    """Split things into steps by their depth, and join the middle steps if there are many.

    >>> [run.when("step") for run in runs({t: t for t in range(20)})]
    ['step 1', 'step 2', 'steps 3–19', 'step 20']
    """
    at: dict[int, list[T]] = {depth: [] for depth in sorted(set(depths.values()))}
    for member, depth in depths.items():
        at[depth].append(member)
    steps, n = list(at.values()), len(at)
    spans = [(k, k) for k in range(1, n + 1)]
    for first, last in spans if n <= MOST_STEPS else [(1, 1), (2, 2), (3, n - 1), (n, n)]:
        yield Run([x for step in steps[first - 1 : last] for x in step], first, last, n)


def depths(graph: Graph, is_border: Callable[[Value], object]) -> dict[Value, int]:
    """Count the borders on the longest way from the leaves to each node, itself too."""
    depth: dict[Value, int] = {}
    for node, operands in graph.inputs.items():
        depth[node] = (
            max(map(depth.__getitem__, operands)) + bool(is_border(node)) if operands else 0
        )
    return depth


@dataclass(eq=False)
class Stage:
    """The calls of one part that are drawn as one."""

    part: Part
    outer: Stage | None
    run: Run[Call]
    when: str
    is_closed: bool
    """Whether only its results are in sight."""

    def outwards(self) -> list[Stage]:
        """List this stage and those around it."""
        return [self, *(self.outer.outwards() if self.outer else [])]

    @cached_property
    def rows(self) -> dict[Call, Index]:
        """Where each call's values go, when they are stacked in one box."""
        return dict(zip(self.run.members, self.run.rows(len(self.run.members))))


def common(found: Iterable[Stage | None]) -> Stage | None:
    """Find the innermost stage that holds all of these."""
    first, *others = (stage.outwards() if stage else [] for stage in found)
    return next((stage for stage in first if all(stage in chain for chain in others)), None)


def stages(graph: Graph, depth: Mapping[Value, int], closed: Container[Call]) -> dict[Call, Stage]:
    """Give a stage to each call that is not inside a closed one."""
    records = graph.records
    deepest = dict.fromkeys(records.calls, 0)
    for call, results in records.results.items():
        deepest[call] = max(map(depth.__getitem__, results), default=0)
    inner: dict[Call | None, list[Call]] = defaultdict(list)
    for call, outer in records.calls.items():
        inner[outer].append(call)
    # A part that takes its own result runs through time. Any other is merely called again.
    recurrent = {
        _identity(call)
        for call, results in records.results.items()
        for node in results
        for user in graph.users[node]
        for other in records.around(records.call.get(user))
        if other is not call and _identity(other) == _identity(call)
    }

    found: dict[Call, Stage] = {}
    waiting: list[tuple[Stage | None, list[Call]]] = [(None, inner[None])]
    for outer_stage, calls in waiting:
        by_part: dict[Hashable, dict[Call, int]] = defaultdict(dict)
        for call in sorted(calls, key=lambda call: call.time):
            by_part[_identity(call)][call] = deepest[call]
        for identity, same in by_part.items():
            for run in runs(same):
                is_closed = run.first < run.last or all(call in closed for call in run.members)
                when = run.when("step" if identity in recurrent else "call")
                stage = Stage(run.members[0].part, outer_stage, run, when, is_closed)
                found |= dict.fromkeys(run.members, stage)
                if not is_closed:
                    waiting.append((stage, [c for call in run.members for c in inner[call]]))
    return found


def _identity(call: Call) -> Hashable:
    return call.part.kind if call.part.role == "group" else call.part
