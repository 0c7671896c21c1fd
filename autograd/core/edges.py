"""The edges of a graph: the slope on each, and the step that the backward pass takes along it."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from autograd.core.op import MATH_ERRORS

if TYPE_CHECKING:
    from autograd.core.value import Value


def slopes(node: Any, arguments: Sequence[Any] | None = None) -> Sequence[Any]:
    """Run a node's rule, on its own numbers by default. A slope that does not exist is NaN."""
    if arguments is None:
        arguments = (node._number, *node.numbers)
    count = len(arguments) - 1
    try:
        found = node.op.partials(*arguments)
    except MATH_ERRORS:
        return (math.nan,) * count
    if not isinstance(found, (tuple, list)) or len(found) != count:
        raise TypeError(
            f"the partials of {node.op} must return a tuple of {count}, one slope per operand, "
            f"such as (slope,); got {found!r:.60}"
        )
    return found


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


def replay(grads: dict[Value, float]) -> Iterator[Step]:
    """Spell out the pass that gave `grads` (see `backward.gradients`), in the order it ran."""
    totals = dict.fromkeys(grads, 0.0)
    for node, upstream in reversed(grads.items()):
        if node.op is None:
            continue
        for i, (operand, local) in enumerate(zip(node.operands, slopes(node), strict=True)):
            if not isinstance(operand, (float, int)):
                share = upstream * local
                totals[operand] += share
                yield Step(node, operand, upstream, float(local), share, totals[operand], i)
