"""Find the node that made a result or a gradient infinite or NaN. Runs only after a failure."""

from collections.abc import Iterable, Mapping
from math import isfinite

from autograd.core.edges import downstream, replay
from autograd.core.notation import describe
from autograd.core.value import Value


def find_fault(
    root: Value, grads: Mapping[Value, float], wanted: Iterable[Value]
) -> tuple[Value, str] | None:
    """Return the first node that spoils `root` or a `wanted` gradient, and what it did."""
    if not isfinite(root._data):
        node = root
        while causes := [
            x
            for x, number in zip(node.operands, node.numbers)
            if not isfinite(number) and isinstance(x, Value)
        ]:
            node = causes[0]
        return node, f"{_describe(node)} is {node._data}"

    matters = set(downstream(grads, wanted))
    for step in replay(grads):
        if step.operand in matters and not isfinite(step.total):
            problem = "overflows the gradient" if isfinite(step.local) else "has no finite slope"
            return step.node, f"{_describe(step.node)} {problem}"
    return None


def not_finite(
    root: Value, grads: Mapping[Value, float], wanted: Iterable[Value]
) -> FloatingPointError:
    """Make the error for a pass that went wrong."""
    fault = find_fault(root, grads, wanted)
    cause = fault[1] if fault else "a sum of gradients overflows"
    return FloatingPointError(f"cannot differentiate: {cause}")


def _describe(node: Value) -> str:
    if node.op is None:
        return f"the input {node.label}" if node.label else "an input"
    call = describe(node.op, node.operands, node.numbers)
    return f"{node.label} = {call}" if node.label else call
