"""What a recorded graph tells the checker: how much it rounds, and whose rule is wrong."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from autograd.check.differences import EPSILON, Estimate, Noise, Verdict, judge
from autograd.core import table
from autograd.core.backward import topological_order
from autograd.core.edges import slopes
from autograd.core.op import OPS
from autograd.core.value import Value


class Edge(NamedTuple):
    """One operand of one node, and the slope that the node's rule gives along it."""

    node: Value
    position: int
    operand: Value
    slope: float


class Graph:
    """All that some outputs were computed from."""

    def __init__(self, outputs: Iterable[Value]) -> None:
        self._edges: dict[Value, list[Edge]] = {}
        self._rounding: dict[Value, float] = {}
        self._findings: dict[tuple[Value, int], tuple[Verdict, Estimate]] = {}
        order = topological_order(table.sum(outputs))[:-1]
        self.nodes = set(order)
        for node in order:
            if node.op is not None:
                local = slopes(node)
                self._edges[node] = [
                    Edge(node, i, x, float(local[i]))
                    for i, x in enumerate(node.operands)
                    if isinstance(x, Value)
                ]
                # A sum whose terms cancel rounds by the size of the terms, not of the result.
                terms = (abs(_finite(s * x)) for s, x in zip(local, node.numbers, strict=True))
                self._rounding[node] = EPSILON * (abs(_finite(node.data)) + sum(terms))

    def follow(self, x: Value) -> dict[Value, float]:
        """Map each node that depends on `x` to its slope along `x`."""
        moves = {x: 1.0}
        for node, edges in self._edges.items():
            if shares := [e.slope * moves[e.operand] for e in edges if e.operand in moves]:
                moves[node] = sum(shares)
        return moves

    def noise(self, moves: dict[Value, float], grads: dict[Value, float]) -> Noise:
        """Bound the rounding in an output with these `grads`, as the input of `moves` varies.

        A node's rounding reaches the output times the node's gradient. The nodes that do not move
        round the same way every time, so they add no noise.
        """
        bound = gain = 0.0
        for node in min(moves, grads, key=len):
            if node in moves and node in grads:
                bound += abs(_finite(grads[node])) * self._rounding.get(node, 0.0)
                gain += abs(_finite(grads[node] * moves[node]))
        return Noise(bound, gain)

    def audit(
        self, y: Value, moves: dict[Value, float]
    ) -> Iterator[tuple[Edge, Verdict, Estimate]]:
        """Judge on its own each rule between `y` and the input of `moves`."""
        for node in topological_order(y):
            for edge in self._edges.get(node, ()):
                if edge.operand in moves:
                    key = node, edge.position
                    if key not in self._findings:
                        self._findings[key] = self._judge(edge)
                    yield edge, *self._findings[key]

    def _judge(self, edge: Edge) -> tuple[Verdict, Estimate]:
        node: Any = edge.node
        numbers = list(node.numbers)

        def moved(number: float) -> float:
            numbers[edge.position] = number
            try:
                return float(node.op(*numbers))
            except Exception:  # however it fails, it is undefined there
                return math.nan

        built_in = OPS.get(node.op.name) is node.op
        bound = self._rounding[node] + (0.0 if built_in else hidden_rounding(numbers))
        return judge(edge.slope, moved, numbers[edge.position], Noise(bound))


def hidden_rounding(numbers: Sequence[float]) -> float:
    """Allow for rounding inside code that records no graph.

    `1 + erf(x)` is exactly 0 at -10, though its slope is not. So assume that such code handles
    numbers as large as 1 and as its inputs.
    """
    return EPSILON * (1.0 + sum(map(abs, numbers)))


def _finite(x: float) -> float:
    return x if math.isfinite(x) else 0.0
