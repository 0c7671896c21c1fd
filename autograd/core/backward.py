"""The backward pass: sort the graph, then apply the chain rule from the result to the leaves."""

import threading
from itertools import filterfalse
from typing import TYPE_CHECKING, Any

from autograd.core.edges import slopes
from autograd.core.faults import not_finite
from autograd.core.observing import RECORDERS, untraceable
from autograd.core.op import to_float

if TYPE_CHECKING:
    from autograd.core.value import Value

_leaf_lock = threading.Lock()


def topological_order(root: Value) -> list[Value]:
    """List `root` and all that it was computed from, each node after its operands.

    >>> x = Value(3.0, label="x")
    >>> [v.label for v in topological_order(((x * x).named("h") + x).named("y"))]
    ['x', 'h', 'y']
    """
    return list(_sort(root))[1:]


def _sort(root: Value) -> dict[Any, float]:
    """Map each node to a gradient of 0, in topological order. None stands for plain numbers."""
    done: dict[Any, float] = {None: 0.0}
    stack: list[Any] = [None]  # in place of recursion, which a long chain would exhaust
    node: Any = root
    while node is not None:
        if node._left not in done:
            stack.append(node)
            node = node._left
        elif node._right not in done:
            stack.append(node)
            node = node._right
        else:
            if type(node._b) is tuple and (waiting := _visit_operands(node, done)):
                stack += (node, *reversed(waiting))
            else:
                done[node] = 0.0
            node = stack.pop()
    return done


def _visit_operands(node: Value, done: dict[Any, float]) -> list[Value]:
    """Mark a wide node's leaves as done, and return its operands that still need a visit."""
    waiting = []
    for x in () if node in done else filterfalse(done.__contains__, node._b):
        if type(x) is not float:
            if x.op is None:
                done[x] = 0.0
            else:
                waiting.append(x)
    return waiting


def gradients(root: Value) -> dict[Value, float]:
    """Map each node, in topological order, to the slope of `root` along it. Changes nothing."""
    grads = _sort(root)
    _propagate(root, grads, keep=False)
    return grads


def _propagate(root: Value, grads: dict[Any, float], keep: bool) -> list[Value]:
    """Fill in `grads` and return the leaves. With `keep`, interior nodes store their gradient."""
    grads[root] = 1.0
    leaves = []
    # In reverse order, each user of a node has added its share before the node passes it on.
    for node in reversed(grads):
        if node is None:
            break
        if node.op is None:
            leaves.append(node)
            continue
        upstream = grads[node]
        if keep:
            node._grad = upstream
        if type(node._b) is tuple:
            local = slopes(node, (node._number, *node._a))
            if upstream or sum(local) * 0.0:  # adding zeros is idle, but 0 × infinity is NaN
                for operand, slope in zip(node._b, local, strict=False):
                    if type(operand) is not float:
                        grads[operand] += upstream * slope
            continue
        try:  # the same for one or two operands, spelled out for speed
            if node._b is None:
                (left,), right = node.op.partials(node._number, node._a), 0.0
            else:
                left, right = node.op.partials(node._number, node._a, node._b)
        except Exception:
            left, right, *_ = *slopes(node), 0.0  # which knows what a failure means
        grads[node._left] += upstream * left
        grads[node._right] += upstream * right
    del grads[None]
    return leaves


def backward(root: Value) -> None:
    """Add to each leaf's `grad` the slope of this Value along it.

    If the Value or a gradient is not finite, raise `FloatingPointError` and change no leaf.
    """
    if RECORDERS:
        untraceable("calls backward(); use grad(y, xs)")
    grads = _sort(root)
    leaves = _propagate(root, grads, True)
    with _leaf_lock:
        check = root._number * 0.0  # 0 for a finite number, else NaN
        for leaf in leaves:
            if leaf._grad:
                grads[leaf] += leaf._grad
            check += grads[leaf] * 0.0
        if type(check) is not float:  # a user's rule gave NumPy's numbers, or no real one
            grads = {leaf: to_float(grads[leaf]) for leaf in leaves}
        if check != 0.0:
            raise not_finite(root, gradients(root), leaves)
        for leaf in leaves:
            leaf._grad = grads[leaf]
