"""Find the node that made a result or a gradient infinite or NaN. Runs only after a failure."""

from collections.abc import Iterable
from math import isfinite
from typing import TYPE_CHECKING, Any

from autograd.core.edges import replay

if TYPE_CHECKING:
    from autograd.core.value import Value


def find_fault(
    root: Value, grads: dict[Value, float], wanted: Iterable[Value]
) -> tuple[Value, str] | None:
    """Return the first node that spoils `root` or a `wanted` gradient, and what it did."""
    if not isfinite(root._number):
        node: Any = root
        while causes := [
            x
            for x, number in zip(node.operands, node.numbers, strict=True)
            if not isfinite(number) and not isinstance(x, float)
        ]:
            node = causes[0]
        return node, f"{_describe(node)} is {node._number}"

    matters = set(wanted)
    for node in grads:
        if any(x in matters for x in node.operands):
            matters.add(node)
    for step in replay(grads):
        if step.operand in matters and not isfinite(step.total):
            problem = "overflows the gradient" if isfinite(step.local) else "has no finite slope"
            return step.node, f"{_describe(step.node)} {problem}"
    return None


def not_finite(
    root: Value, grads: dict[Value, float], wanted: Iterable[Value]
) -> FloatingPointError:
    """Make the error for a pass that went wrong."""
    fault = find_fault(root, grads, wanted)
    cause = fault[1] if fault else "a sum of gradients overflows"
    return FloatingPointError(f"cannot differentiate: {cause}")


def _describe(node: Value) -> str:
    if node.op is None:
        return f"the input {node.label}" if node.label else "an input"
    call = node.op.describe(node.numbers, node.operands)
    return f"{node.label} = {call}" if node.label else call
