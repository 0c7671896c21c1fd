"""The backward pass: sort the graph, then apply the chain rule from the result to the leaves."""

import threading
from math import isfinite
from typing import Any

from autograd.core.faults import not_finite
from autograd.core.interop import to_float
from autograd.core.value import Value

_leaf_lock = threading.Lock()


def topological_order(*roots: Value) -> list[Value]:
    """List the roots and all that they were computed from, each node after its operands.

    >>> x = Value(3.0, label="x")
    >>> [v.label for v in topological_order(((x * x).named("h") + x).named("y"))]
    ['x', 'h', 'y']
    """
    return list(_sort(roots))


def _sort(roots: tuple[Value, ...]) -> dict[Value, float]:
    """Map each node to a gradient of 0, in topological order."""
    done: dict[Value, float] = {}
    stack: list[Any] = []  # in place of recursion, which a long chain would exhaust
    node: Any = None
    waiting: Any = iter(roots)  # the operands of `node` that are yet to be visited
    while True:
        for operand in waiting:
            if type(operand) is not float and operand not in done:
                if operand.operands:  # go down to it, and come back here afterwards
                    stack.append((node, waiting))
                    node, waiting = operand, iter(operand.operands)
                    break
                done[operand] = 0.0
        else:
            if not stack:
                return done
            done[node] = 0.0
            node, waiting = stack.pop()


def gradients(root: Value) -> dict[Value, float]:
    """Map each node, in topological order, to the slope of `root` along it. Changes nothing."""
    grads = _sort((root,))
    grads[root] = 1.0
    # In reverse order, every user of a node has added its share before the node passes it on.
    for node, upstream in reversed(grads.items()):
        if node.op is not None:
            slopes = node.op.slopes(node._data, node.numbers)
            for i, operand in enumerate(node.operands):
                if isinstance(operand, Value):
                    grads[operand] += upstream * slopes[i]
    return grads


def backward(root: Value) -> None:
    """Add to each leaf's `grad` the slope of this Value along it, and set each other node's.

    >>> x, w = Value(2.0), Value(-3.0)
    >>> (w * x + x).backward()
    >>> x.grad, w.grad
    (-2.0, 2.0)

    If the Value or a gradient is not finite, raise `FloatingPointError` and change no leaf.
    """
    finite, grads, totals = isfinite(root.data), gradients(root), {}
    with _leaf_lock:
        for node, slope in grads.items():
            if type(slope) is not float:
                slope = to_float(slope)  # a user's rule gave one of NumPy's numbers
            if node.op is None:
                totals[node] = slope + (node._grad or 0.0)
            else:
                node._grad = slope
        if not (finite and all(map(isfinite, totals.values()))):
            raise not_finite(root, grads, totals)
        for leaf, total in totals.items():
            leaf._grad = total


Value.backward = backward  # type: ignore[assignment]
