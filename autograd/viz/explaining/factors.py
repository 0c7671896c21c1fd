"""Shrink a graph to its named nodes, with the derivative from each to the next."""

import heapq
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from autograd.core.edges import slopes
from autograd.core.value import Value

MOST_WORK = 5_000_000


class Factor(NamedTuple):
    """The derivative of one node along another, summed over `count` paths."""

    slope: float
    count: int  # type: ignore[assignment]


type Factors = dict[Value, dict[Value, Factor]]
"""For each node, the next ones on the way down. The nodes are in topological order."""


def contract(nodes: Sequence[Value], stops: Container[Value]) -> Factors:
    """Take out each of `nodes` that is no stop, and join its users to its operands.

    >>> w = Value(3.0)
    >>> y = 2 * w
    >>> L = y * y
    >>> contract([w, y, L], stops={w, L})[L][w]
    Factor(slope=24.0, count=2)
    """
    below: Factors = {node: {} for node in nodes}
    above: dict[Value, dict[Value, None]] = {node: {} for node in nodes}

    def join(node: Value, operand: Value, slope: float, count: int) -> None:
        if known := below[node].get(operand):
            slope, count = known.slope + slope, known.count + count
        below[node][operand], above[operand][node] = Factor(slope, count), None

    for node in nodes[1:]:
        for operand, slope in zip(node.operands, slopes(node)):
            if isinstance(operand, Value) and operand in below:
                join(node, operand, float(slope), 1)

    def cost(i: int) -> int:
        return len(above[nodes[i]]) * len(below[nodes[i]])

    # Taking the cheapest node first keeps the work in proportion to the graph, whatever its shape.
    waiting = [(cost(i), i) for i, node in enumerate(nodes) if node not in stops]
    heapq.heapify(waiting)
    places, work = {node: i for i, node in enumerate(nodes)}, 0
    while waiting:
        expected, i = heapq.heappop(waiting)
        if (node := nodes[i]) not in below:
            continue
        if cost(i) > expected:
            heapq.heappush(waiting, (cost(i), i))
            continue
        if (work := work + cost(i)) > MOST_WORK:
            raise ValueError(
                f"the named nodes between these two are joined in more than {MOST_WORK:,} ways: "
                "label fewer of them, or explain a part cut off with detach()"
            )
        users, operands = above.pop(node), below.pop(node)
        for operand in operands:
            del above[operand][node]
        for user in users:
            first = below[user].pop(node)
            for operand, second in operands.items():
                join(user, operand, first.slope * second.slope, first.count * second.count)
        for other in (*users, *operands):
            if other not in stops:
                heapq.heappush(waiting, (cost(places[other]), places[other]))
    return below


def held_fixed(
    factors: Factors, order: Mapping[Value, int], node: Value, operand: Value
) -> list[Value]:
    """List the other stops through which `operand` reaches `node`. Its factor omits them."""
    between, waiting = set[Value](), [node]
    while waiting:
        later = {x for x in factors[waiting.pop()] if order[x] > order[operand]} - between
        between |= later
        waiting += later
    reached = {operand}
    for stop in sorted(between, key=order.__getitem__):
        if not reached.isdisjoint(factors[stop]):
            reached.add(stop)
    return [other for other in factors[node] if other is not operand and other in reached]
