"""The chain rule in both directions, on slopes that may be Values, so that it builds more graph."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce, singledispatch
from typing import Any

from autograd.core.backward import topological_order
from autograd.core.choosing import Undecided, where_op
from autograd.core.edges import downstream
from autograd.core.op import Op
from autograd.core.table import dot_op
from autograd.core.value import Scalar, Value

type Edges = dict[Value, Sequence[Any]]
"""Nodes in topological order, each with its slope along each operand."""

_as_it_was = Op("earlier", lambda x, then: then, lambda y, x, then: (1.0, 0.0))


@singledispatch
def slope_graphs(node: Value) -> Sequence[Scalar]:
    """Run a node's rule on Values. A leaf that was set since counts with the number it had."""
    assert node.op is not None
    operands = [
        _as_it_was(x, then) if isinstance(x, Value) and x.data != then and then == then else x
        for x, then in zip(node.operands, node.numbers)
    ]
    return node.op.slopes(node, operands)


def edges_between(
    xs: Iterable[Value],
    ys: Iterable[Value],
    slopes: Callable[[Value], Sequence[Any]] = slope_graphs,
) -> Edges:
    """Find the nodes that lie between `xs` and `ys`, and run each one's rule once."""
    nodes = downstream(topological_order(*ys), xs)
    return {node: slopes(node) if node.op else () for node in nodes}


def _total(terms: list[Any]) -> Scalar:
    """Add up products, given as a, b, a, b, ..."""
    return terms[0] * terms[1] if len(terms) == 2 else dot_op(*terms[::2], *terms[1::2])  # type: ignore[no-any-return]


def push_forward(edges: Edges, seeds: Mapping[Value, Scalar]) -> dict[Value, Any]:
    """Forward mode: find how fast each node moves, as the `seeds` move at their given rates.

    >>> from autograd.core.edges import slopes
    >>> x = Value(3.0)
    >>> y = x * x + x
    >>> push_forward(edges_between([x], [y], slopes), {x: 1.0})[y]
    7.0
    """
    rates: dict[Any, Any] = {}
    for node, slopes in edges.items():
        terms: list[Any] = [seeds[node], 1.0] if node in seeds else []
        if _is_open_choice(node):
            choice, p, q = node.operands
            terms += (where_op(choice, rates.get(p, 0.0), rates.get(q, 0.0)), 1.0)
        else:
            for operand, slope in zip(node.operands, slopes):
                if operand in rates:
                    terms += (rates[operand], slope)
        if terms:
            rates[node] = _total(terms)
    return rates


def pull_back(edges: Edges, root: Value, wanted: Iterable[Value]) -> list[Scalar]:
    """Reverse mode: find the slope of `root` along each of `wanted`.

    In compiled code both branches of a `where` are in the graph. So each node has a *gate*, which
    holds where the node counts (None for always), and its share passes on only through that gate.
    """
    arriving: dict[Any, list[Any]] = {root: [1.0, 1.0, None]}  # upstream, slope, gate, ...
    found: dict[Value, tuple[Scalar, Any]] = {}
    for node, slopes in reversed(edges.items()):
        if (parts := arriving.pop(node, None)) is None:
            continue
        upstream, gate = found[node] = _gather(parts)
        is_choice = _is_open_choice(node)
        for i, (operand, slope) in enumerate(zip(node.operands, slopes)):
            if operand not in edges:
                continue
            if is_choice and i:  # the slope is 1 where this branch is taken
                share = upstream, 1.0, slope if gate is None else gate * slope
            else:
                share = upstream, slope, gate
            arriving.setdefault(operand, []).extend(share)
    return [_through(*found[x]) if x in found else 0.0 for x in wanted]


def _is_open_choice(node: Value) -> bool:
    return node.op is where_op and isinstance(node.operands[0] != 0, Undecided)


def _through(share: Scalar, gate: Any) -> Any:
    # Not a product: where the gate is shut, the share may well be NaN.
    return share if gate is None else where_op(gate, share, 0.0)


def _gather(parts: list[Any]) -> tuple[Scalar, Any]:
    """Add up the shares that arrive at a node, and find its gate."""
    gates = dict.fromkeys(parts[2::3])
    if len(gates) == 1:
        del parts[2::3]
        return _total(parts), next(iter(gates))
    terms: list[Any] = []
    for upstream, slope, gate in zip(parts[::3], parts[1::3], parts[2::3]):
        terms += (upstream, slope) if gate is None else (_through(upstream * slope, gate), 1.0)
    return _total(terms), None if None in gates else reduce(lambda a, b: a + b != 0, gates)
