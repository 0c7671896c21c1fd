"""The chain rule as a textbook writes it: a sum over paths of products of slopes."""

import math
import operator
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from autograd.core.edges import Step, downstream, replay
from autograd.core.value import Value
from autograd.viz.explaining.derivation import as_latex, as_text
from autograd.viz.explaining.factors import Factor, Factors, contract
from autograd.viz.folding.neurons import sealed_nodes
from autograd.viz.graph import Graph, require_value
from autograd.viz.text import names

MOST_LISTED = 100


@dataclass(frozen=True, eq=False)
class Path:
    """One term of the chain rule: all the ways down that pass the same named nodes."""

    nodes: tuple[Value, ...]
    """The two ends, and the named nodes between them."""
    factors: tuple[float, ...]
    """The derivative of each of `nodes` along the next, with the other named nodes held fixed."""
    product: float
    count: int
    """How many paths along single edges it gathers."""
    _graph: Graph = field(repr=False)
    _stops: Factors = field(repr=False)

    @cached_property
    def edges(self) -> tuple[Step, ...]:
        """Every edge on the way, as a step of the backward pass."""
        after = dict(pairwise(self.nodes))
        # For each node, the one of `nodes` that it can reach without passing another stop.
        leads: dict[Value, set[Value]] = {}
        for node, operands in self._graph.inputs.items():
            if node in self._stops:
                leads[node] = {node} if node in after or node is self.nodes[-1] else set()
            else:
                leads[node] = set().union(*map(leads.__getitem__, operands))
        wanted, found = defaultdict(set, {node: {x} for node, x in after.items()}), []
        for step in replay(self._graph.grads):
            if goals := wanted[step.node] & leads[step.operand]:
                found.append(step)
                if step.operand not in self._stops:
                    wanted[step.operand] |= goals
        return tuple(found)


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """The derivative `total`, as a sum over `count` paths that gather into `terms` products.

    `paths` are the largest of those products, and `rest` is the sum of the others.
    """

    y: Value
    x: Value
    total: float
    count: int
    terms: int
    paths: tuple[Path, ...]
    rest: float
    names: dict[Value, str]
    _graph: Graph
    _stops: Factors

    def latex(self) -> str:
        """Write the derivation for a LaTeX document that uses amsmath, as displayed maths."""
        return f"\\[\n{as_latex(self)}\n\\]"

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {as_latex(self)}$".replace("\n", " ")


def explain(y: Value, x: Value, paths: int = 5) -> Explanation:
    """Write ∂y/∂x as a sum over the paths from `y` to `x`, and list the largest `paths`.

    >>> x = Value(3.0, label="x")
    >>> h = (2 * x).named("h")
    >>> explain((h * x).named("y"), x)
    ∂y/∂x = 12, the sum over 2 paths
    <BLANKLINE>
    path 1:  ∂y/∂x|h   (with h held fixed)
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
    if not (between := downstream(graph.nodes, [x])):
        return Explanation(
            y, x, 0.0, 0, 0, (), 0.0, names([*graph.nodes, x], graph.names), graph, {}
        )
    stops = contract(between, _stops(graph, between))
    found = _search(stops, paths)
    listed = tuple(_unwind(trail, graph, stops) for trail in found.largest)
    total, named = graph.grads[x], graph.names
    return Explanation(
        y, x, total, found.count, found.terms, listed, found.rest, named, graph, stops
    )


def _stops(graph: Graph, between: list[Value]) -> set[Value]:
    """Choose the nodes to write: the named ones, or else all but those inside a unit."""
    x, inner, y, records = between[0], between[1:-1], between[-1], graph.records
    results = set().union(*records.results.values())
    sealed = sealed_nodes(graph)
    visible = [v for v in inner if v not in sealed or v in records.results[sealed[v]]]
    named = [v for v in visible if v.label or v in results]
    return {x, y, *(named or visible)}


class _Trail(NamedTuple):
    """A term so far. Trails share their beginnings, so making one longer takes constant time."""

    product: float
    node: Value
    factor: Factor | None = None
    before: _Trail | None = None


@dataclass(slots=True)
class _Arrivals:
    """All the paths that reach one node."""

    count: int = 0
    terms: int = 0
    largest: list[_Trail] = field(default_factory=list)
    rest: float = 0.0

    def trim(self, keep: int) -> None:
        # What follows scales all these trails alike, so one that is dropped cannot catch up.
        self.largest.sort(key=_size, reverse=True)
        self.rest += sum(trail.product for trail in self.largest[keep:])
        del self.largest[keep:]


def _size(trail: _Trail) -> float:
    return math.inf if math.isnan(trail.product) else abs(trail.product)


def _search(stops: Factors, keep: int) -> _Arrivals:
    """Go down from the result once, carrying only the largest trails to each stop."""
    y = next(reversed(stops))
    arrivals = defaultdict(_Arrivals, {y: _Arrivals(1, 1, [_Trail(1.0, y)])})
    for node, below in reversed(stops.items()):
        here = arrivals.pop(node)
        for operand, factor in below.items():
            there = arrivals[operand]
            there.count += here.count * factor.count
            there.terms += here.terms
            there.largest += [
                _Trail(t.product * factor.slope, operand, factor, t) for t in here.largest
            ]
            if here.terms > len(here.largest):
                there.rest += here.rest * factor.slope
            if len(there.largest) > keep:
                there.trim(keep)
    here.trim(keep)
    return here


def _unwind(trail: _Trail, graph: Graph, stops: Factors) -> Path:
    product, nodes, factors = trail.product, [trail.node], []
    while trail.factor and trail.before:
        factors.append(trail.factor)
        nodes.append((trail := trail.before).node)
    slopes, count = [f.slope for f in factors], math.prod(f.count for f in factors)
    return Path(tuple(nodes[::-1]), tuple(slopes[::-1]), product, count, graph, stops)
