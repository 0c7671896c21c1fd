"""Gradients as Values. They are graphs themselves, so they can be differentiated again."""

from math import isfinite
from typing import Any

from autograd.core.backward import gradients, topological_order
from autograd.core.edges import slopes
from autograd.core.faults import not_finite
from autograd.core.observing import recorder
from autograd.core.op import Scalar
from autograd.core.table import dot
from autograd.core.value import Value
from autograd.nested import flatten, map_nested, unflatten


def grad(y: Scalar, xs: Any) -> Any:
    """Return the slope of `y` along each of `xs`, in the shape of `xs`. No `.grad` changes.

    >>> x = Value(2.0)
    >>> slope = grad(x**4, x)
    >>> slope.data, grad(slope, x).data
    (32.0, 48.0)
    """
    if hasattr(y, "__len__"):
        raise TypeError("grad differentiates one Value; for several, use jacobian")
    root = y if isinstance(y, Value) else Value(y)
    xs = map_nested(_require_value, xs)
    wanted = flatten(xs)
    if watcher := recorder():
        return unflatten(xs, watcher.grad(root, wanted))
    found = adjoints(root, wanted)
    if not all(isfinite(v.data) for v in (root, *found)):
        raise not_finite(root, gradients(root), wanted)
    return unflatten(xs, found)


def jacobian(ys: Any, xs: Any) -> Any:
    """Return `grad(y, xs)` for each of `ys`: one row per output.

    >>> a, b = Value(2.0), Value(5.0)
    >>> [[v.data for v in row] for row in jacobian([a * b, a + b], [a, b])]
    [[5.0, 2.0], [1.0, 1.0]]
    """
    xs = map_nested(_require_value, xs)
    return map_nested(lambda y: grad(y, xs), ys.tolist() if hasattr(ys, "tolist") else ys)


def hessian(y: Scalar, xs: Any) -> Any:
    """Return the second derivatives of `y`, a row for each of `xs`."""
    xs = map_nested(_require_value, xs)
    return jacobian(grad(y, xs), xs)


def adjoints(root: Value, wanted: list[Value]) -> list[Value]:
    """Run the backward pass on Values, so that it builds more graph."""
    # Only what depends on a wanted node needs a gradient. Each collects upstreams and slopes.
    terms: dict[Scalar, list[Any]] = {x: [] for x in wanted}
    order = []
    for node in topological_order(root):
        if node in terms or not terms.keys().isdisjoint(node.operands):
            terms[node] = []
            order.append(node)

    found: dict[Value, Scalar] = {}
    for node in reversed(order):
        parts = terms[node]
        if node is root:
            upstream = 1.0
        else:
            upstream = parts[0] * parts[1] if len(parts) == 2 else dot(parts[::2], parts[1::2])
        found[node] = upstream
        if node.op is not None:
            operands = node.operands
            arguments = (node, *map(_as_it_was, operands, node.numbers, strict=False))
            for operand, local in zip(operands, slopes(node, arguments), strict=True):
                if operand in terms:
                    terms[operand] += (upstream, local)
    results = (found.get(x, 0.0) for x in wanted)
    return [g if isinstance(g, Value) else Value(g) for g in results]


def _as_it_was(operand: Scalar, number: float) -> Scalar:
    """Stand in for a leaf whose data has been set since a node used it."""
    if not isinstance(operand, Value) or operand._number is number or operand._number == number:
        return operand
    then = operand + 0.0
    then._number = then._a = number
    return then


def _require_value(x: Any) -> Value:
    if not isinstance(x, Value):
        raise TypeError(f"can only differentiate along a Value, got {type(x).__name__}: {x!r:.40}")
    return x
