"""`draw`: the picture of a graph or of a model."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any

from autograd.core.marks import named
from autograd.core.value import Value
from autograd.nested import flatten, map_nested
from autograd.viz.drawing.diagram import diagram
from autograd.viz.drawing.network import network
from autograd.viz.folding.levels import check_level, fold
from autograd.viz.graph import Graph
from autograd.viz.picture import Picture

MOST_NODES, MOST_OPERANDS = 200_000, 500_000
COLORS = ("gradient", "value")


def draw(
    y: Any,
    level: str | None = None,
    *,
    slopes: bool = False,
    color: str = "gradient",
    example: Any = None,
) -> Picture:
    """Draw the graph that computed `y`, which is a Value or nested lists of them, or draw a model.

    `level` is "value", "label", "neuron", "layer" or "group"; by default, the finest that is
    legible. `slopes` writes the local derivative on each arrow, and `color` says what the shades
    show. A model that is given an `example` is run on it, and drawn as it is really wired.

    >>> x = Value(3.0, label="x")
    >>> draw(x * x).source.count("->")
    2
    """
    check_level(level)
    if color not in COLORS:
        raise ValueError(f"color must be 'gradient' or 'value'; got {color!r}")
    if example is not None:
        y, level = _run(y, example), level or "layer"
    elif hasattr(y, "named_modules"):
        if slopes:
            raise ValueError("a model has slopes only at some input: pass one as example=")
        return network(y, level)
    graph = Graph(_checked(y))
    nodes = graph.nodes
    if len(nodes) > MOST_NODES or sum(len(node.numbers) for node in nodes) > MOST_OPERANDS:
        raise ValueError(
            f"this graph is too large: draw takes {MOST_NODES:,} values with {MOST_OPERANDS:,} "
            "operands. Draw one example, a part cut off with detach(), or the model itself"
        )
    grads = {x: x.grad for x in nodes if x.has_grad}
    if example is not None:
        grads = {}  # those left on the weights belong to some other graph
    return diagram(fold(graph, level), grads, color=color, with_slopes=slopes)


def _checked(y: Any) -> Any:
    """Let Values through, and beside them the plain numbers and Nones that a model may return."""
    y = list(y) if isinstance(y, Iterator) else y
    found = flatten(y)
    strays = [x for x in found if x is not None and not isinstance(x, (Value, Real))]
    if strays or not any(isinstance(x, Value) for x in found):
        got = type((strays or found or [y])[0]).__name__
        raise TypeError(f"draw(y) needs a Value, got {got}; lists of Values or a model will do too")
    return y


def _run(model: Any, example: Any) -> Any:
    """Call `model` on `example`, or on a tuple of arguments, with leaves for their numbers."""
    if not callable(model):
        raise TypeError(f"example= needs a model or a function to run, got {type(model).__name__}")
    arguments = example if isinstance(example, tuple) else (example,)

    def run(spared: tuple[type, ...]) -> Any:
        def leaf(x: Any) -> Any:
            return Value(x) if isinstance(x, Real) and not isinstance(x, spared) else x  # type: ignore[arg-type]

        names = ["x"] if len(arguments) == 1 else [f"x{k + 1}" for k in range(len(arguments))]
        return model(*(_leaves(x, name, leaf) for x, name in zip(arguments, names)))

    try:
        return run(spared=(bool,))
    except TypeError, KeyError:
        if not any(isinstance(x, Integral) for x in flatten(arguments)):
            raise
    return run(spared=(Integral,))  # the model uses them as indices


def _leaves(argument: Any, name: str, leaf: Any) -> Any:
    """Make leaves of an argument's numbers. One that holds Values keeps its own labels."""
    made = map_nested(leaf, argument)
    return made if any(isinstance(x, Value) for x in flatten(argument)) else named(made, name)
