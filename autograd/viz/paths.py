"""The chain rule as a textbook writes it: a sum over paths of products of slopes."""

import math
import operator
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from autograd.core.edges import Step, replay
from autograd.core.value import Value
from autograd.viz.derivation import as_latex, as_text
from autograd.viz.graph import Graph, require_value
from autograd.viz.text import names

MOST_LISTED = 100


class Path(NamedTuple):
    """One way down from the result to an input."""

    nodes: tuple[Value, ...]
    """The two ends, and the labelled nodes between them."""
    factors: tuple[float, ...]
    """The slope from each of `nodes` to the next."""
    product: float
    edges: tuple[Step, ...]
    """Every edge on the way, whose `local` slopes multiply to the factors."""


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """The derivative `total`, as a sum over `count` paths: the largest `paths`, and the `rest`."""

    y: Value
    x: Value
    total: float
    count: int
    paths: tuple[Path, ...]
    rest: float
    names: dict[Value, str]

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_latex_(self) -> str:
        return as_latex(self)


def explain(y: Value, x: Value, paths: int = 5) -> Explanation:
    """Write ∂y/∂x as a sum over the paths from `y` to `x`, and list the largest `paths`.

    >>> x = Value(3.0, label="x")
    >>> h = (2 * x).named("h")
    >>> explain((h * x).named("y"), x)
    ∂y/∂x = 12, the sum over 2 paths
    <BLANKLINE>
    path 1:  ∂y/∂x
             = 6
    path 2:  ∂y/∂h × ∂h/∂x
             = 3 × 2 = 6
    <BLANKLINE>
    ∂y/∂x = 6 + 6 = 12
    """
    require_value(y, "explain(y, x)")
    require_value(x, "explain(y, x)")
    if not 0 <= operator.index(paths) <= MOST_LISTED:
        raise ValueError(f"paths is how many to list, from 0 to {MOST_LISTED}; got {paths}")
    graph = Graph(y)
    found = _search(graph, x, paths)
    listed = tuple(_unwind(trail, y) for trail in found.largest)
    named = graph.names if x in graph.grads else names([*graph.nodes, x])
    return Explanation(y, x, graph.grads.get(x, 0.0), found.count, listed, found.rest, named)


class _Trail(NamedTuple):
    """A path so far. Trails share their beginnings, so making one longer takes constant time."""

    product: float
    last: Step | None = None
    before: _Trail | None = None


@dataclass(slots=True)
class _Arrivals:
    """All the paths that reach one node."""

    count: int = 0
    largest: list[_Trail] = field(default_factory=list)
    rest: float = 0.0

    def trim(self, keep: int) -> None:
        # What follows scales all these trails alike, so one that is dropped cannot catch up.
        self.largest.sort(key=_size, reverse=True)
        self.rest += sum(trail.product for trail in self.largest[keep:])
        del self.largest[keep:]


def _size(trail: _Trail) -> float:
    return math.inf if math.isnan(trail.product) else abs(trail.product)


def _search(graph: Graph, x: Value, keep: int) -> _Arrivals:
    """Follow the backward pass once, carrying only the largest trails to each node."""
    leads_to_x = {x}
    for node, operands in graph.inputs.items():
        if not leads_to_x.isdisjoint(operands):
            leads_to_x.add(node)

    arrivals = defaultdict(_Arrivals, {graph.root: _Arrivals(1, [_Trail(1.0)])})
    node, here = x, _Arrivals()
    for step in replay(graph.grads):
        if step.operand not in leads_to_x:
            continue
        if step.node is not node:
            node, here = step.node, arrivals.pop(step.node)
        there = arrivals[step.operand]
        there.count += here.count
        there.largest += [_Trail(t.product * step.local, step, t) for t in here.largest]
        if here.count > len(here.largest):
            there.rest += here.rest * step.local
        if len(there.largest) > keep:
            there.trim(keep)
    arrivals[x].trim(keep)
    return arrivals[x]


def _unwind(trail: _Trail, y: Value) -> Path:
    product, edges = trail.product, []
    while trail.last and trail.before:
        edges.append(trail.last)
        trail = trail.before
    edges.reverse()

    nodes, factors, factor = [y], [], 1.0
    for edge in edges:
        factor *= edge.local
        if edge.operand.label or edge is edges[-1]:
            nodes.append(edge.operand)
            factors.append(factor)
            factor = 1.0
    return Path(tuple(nodes), tuple(factors), product, tuple(edges))
