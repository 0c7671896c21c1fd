"""Check a graph one rule at a time, and chain the measured slopes together.

One operation is far easier to measure than a whole function, since no later rounding buries its
change. And each edge is measured once, however many inputs lie behind it.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, islice
from typing import Any, NamedTuple

from autograd.check.curve import DOUBLE, SAFETY, Curve
from autograd.check.differences import is_steady, judge
from autograd.check.verdicts import Claim, Finding, Verdict, tolerance
from autograd.core.backward import topological_order
from autograd.core.edges import slopes
from autograd.core.modes import Edges, push_forward
from autograd.core.op import OPS
from autograd.core.value import Value


class Edge(NamedTuple):
    """One operand of one node, and the slope that the node's rule gives along it."""

    node: Value
    position: int
    operand: Value
    slope: float


class Chain(NamedTuple):
    """What the edges between one input and one output add up to."""

    findings: dict[Edge, Finding]
    slope: float
    """The partial derivative, from the measured slopes."""
    error: float
    slack: float
    """How far rounding may move the backward pass's own result, where its terms cancel."""
    size: float
    """The sizes of the nodes on the way, in the output's units. Each of them is rounded."""


class Rules:
    """The edges of all that some outputs were computed from."""

    def __init__(self, outputs: Iterable[Value], rtol: float) -> None:
        order = topological_order(*outputs)
        self.place = {node: i for i, node in enumerate(order)}
        self._rtol = rtol
        self._slopes = {node: [*map(float, slopes(node))] for node in order}
        self._felt_by: dict[Value, set[Value]] = {}
        self._findings: dict[Edge, Finding] = {}
        self._uses: dict[Value, list[Edge]] = {node: [] for node in order}
        self._sizes: dict[Value, float] = {}
        for node, local in self._slopes.items():
            for i, x in enumerate(node.operands):
                if isinstance(x, Value):
                    self._uses[x].append(Edge(node, i, x, local[i]))
            # A sum whose terms cancel rounds by the size of the terms, not of the result.
            is_sum = node.op and node.op.lists
            self._sizes[node] = _total(map(float.__mul__, local, node.numbers)) if is_sum else 0.0

    def rates(self, x: Value) -> dict[Value, float]:
        """Map each node that depends on `x` to its slope along `x`, in topological order."""
        reached, waiting = {x}, [x] if x in self.place else []
        while waiting:
            new = {edge.node for edge in self._uses[waiting.pop()]} - reached
            reached |= new
            waiting += new
        order = sorted(reached & self.place.keys(), key=self.place.__getitem__)
        edges: Edges = {node: self._slopes[node] for node in order}
        return push_forward(edges, {x: 1.0})

    def chain(self, rates: Mapping[Value, float], grads: Mapping[Value, float], y: Value) -> Chain:
        """Judge the edges from the input of `rates` to `y`, whose gradients are `grads`."""
        findings = {edge: self._judge(edge) for edge in self._edges(rates, grads, y)}
        # To first order, a change in one edge's slope reaches the result times these.
        weights = [rates[edge.operand] * grads[edge.node] for edge in findings]
        shift = error = 0.0
        for weight, (edge, found) in zip(weights, findings.items()):
            if weight:
                shift += weight * (found.slope - edge.slope)
                error += abs(weight) * found.error
        terms = _total(weight * edge.slope for weight, edge in zip(weights, findings))
        size = _total(
            grads[node] * (abs(node.data) + self._sizes[node])
            for node in rates
            if node.op and node in grads
        )
        slack = SAFETY * DOUBLE.epsilon * terms
        return Chain(findings, rates.get(y, 0.0) + shift, error + slack, slack, size)

    def _edges(
        self, rates: Mapping[Value, float], grads: Mapping[Value, float], y: Value
    ) -> Iterator[Edge]:
        """Leave out the edges before and after a slope of 0, which no longer matter if it holds."""
        if y not in self._felt_by:
            felt = self._felt_by[y] = {y}
            for node in reversed(list(grads)):
                if node in felt:
                    felt.update(compress(node.operands, self._slopes[node]))  # type: ignore[arg-type]
        felt, moving = self._felt_by[y], set(islice(rates, 1))
        for operand in filter(moving.__contains__, rates):
            for edge in self._uses[operand]:
                if edge.slope:
                    moving.add(edge.node)
                if edge.node in (felt if edge.slope else grads):
                    yield edge

    def _judge(self, edge: Edge) -> Finding:
        if edge not in self._findings:
            self._findings[edge] = self._measure(edge)
        return self._findings[edge]

    def _measure(self, edge: Edge) -> Finding:
        node: Any = edge.node
        op, numbers = node.op, list(node.numbers)

        def moved(number: float) -> float:
            numbers[edge.position] = number
            try:
                return float(op.forward(*numbers))
            except Exception:  # however it fails, it is undefined there
                return math.nan

        def claim_at(number: float) -> float:
            y = moved(number)
            return float(op.slopes(y, numbers)[edge.position]) if math.isfinite(y) else math.nan

        x, is_users = numbers[edge.position], OPS.get(op.name) is not op
        if not (is_users or math.isfinite(edge.slope)):
            return Finding(Verdict.UNDEFINED)  # the backward pass raises an error that says so
        rtol = self._rtol * is_users
        size = self._sizes[node] + is_users * _total([edge.slope * x])
        curve = Curve(moved, x, size, rtol=rtol)
        found = judge(Claim(edge.slope, 0.0, tolerance(DOUBLE, rtol)), curve)
        if is_users and math.isnan(edge.slope) and _is_plain_kink(curve):
            return found._replace(verdict=Verdict.WRONG)
        # A rule that is wrong at exactly 0 has mishandled a special case, however it runs nearby.
        needs_proof = found.verdict is Verdict.WRONG and x and math.isfinite(edge.slope)
        if needs_proof and not is_steady(claim_at, curve, found):
            return found._replace(verdict=Verdict.UNSTEADY)
        return found


def _is_plain_kink(curve: Curve) -> bool:
    """Tell whether each side has a finite slope, so that a rule could have given one of them."""
    near, far = curve.rung(10), curve.rung(15)
    sides: Sequence[tuple[float, float]] = (near.left, far.left), (near.right, far.right)
    return all(abs(a) / near.step <= 1.1 * abs(b) / far.step for a, b in sides)


def _total(terms: Iterable[float]) -> float:
    """Add up the sizes of those terms that are finite."""
    return sum(filter(math.isfinite, map(abs, terms)))
