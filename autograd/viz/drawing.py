"""`draw`: the picture of a graph or of a model."""

from typing import Any

from autograd.core.backward import topological_order
from autograd.viz.diagram import diagram
from autograd.viz.folding import check_level, fold
from autograd.viz.graph import Graph, require_value
from autograd.viz.network import network
from autograd.viz.picture import Picture

MOST_NODES, MOST_OPERANDS = 200_000, 500_000


def draw(y: Any, level: str | None = None) -> Picture:
    """Draw the graph that computed the Value `y`, or the neurons and weights of a model.

    `level` is "value", "label", "neuron" or "layer"; by default, the finest that is legible.

    >>> x = Value(3.0, label="x")
    >>> draw(x * x).source.count("->")
    2
    """
    if hasattr(y, "named_modules"):
        return network(y, level)
    require_value(y, "draw(y)")
    check_level(level)
    nodes = topological_order(y)
    if len(nodes) > MOST_NODES or sum(len(node.numbers) for node in nodes) > MOST_OPERANDS:
        raise ValueError(
            f"this graph is too large: draw takes {MOST_NODES:,} values with {MOST_OPERANDS:,} "
            "operands. Draw one example, a part cut off with detach(), or the model itself"
        )
    graph = Graph(y)
    return diagram(fold(graph, level), {x: x.grad for x in nodes if x.has_grad})
