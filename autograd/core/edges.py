"""The edges of a graph: the slope on each, and the step that a pass takes along it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from autograd.core.value import Value


def slopes(node: Value) -> Sequence[float]:
    """Give the slope of `node` along each of its operands, as they were when it was made."""
    return node.op.slopes(node._data, node.numbers) if node.op else ()


class Step(NamedTuple):
    """One use of the chain rule: `operand` gains `upstream * local` and then holds `total`."""

    node: Value
    operand: Value
    upstream: float
    local: float
    contribution: float
    total: float
    position: int
    """Where `operand` stands among `node.operands`."""


def replay(grads: Mapping[Value, float]) -> Iterator[Step]:
    """Spell out the pass that gave `grads` (see `backward.gradients`), in the order it ran."""
    totals = dict.fromkeys(grads, 0.0)
    for node, upstream in reversed(list(grads.items())):
        for i, (operand, local) in enumerate(zip(node.operands, slopes(node))):
            if isinstance(operand, Value):
                share = upstream * local
                totals[operand] += share
                yield Step(node, operand, upstream, float(local), share, totals[operand], i)


def downstream(order: Iterable[Value], sources: Iterable[Value]) -> list[Value]:
    """Keep, from nodes in topological order, the `sources` and all that depends on them."""
    reached, found = set(sources), []
    for node in order:
        if node in reached or not reached.isdisjoint(node.operands):
            reached.add(node)
            found.append(node)
    return found
