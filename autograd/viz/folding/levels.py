"""Fold a graph into few enough boxes to read, and choose how far."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property

from autograd.core.marks import Array
from autograd.core.value import Value
from autograd.viz.folding.boxes import Box, Frame
from autograd.viz.folding.layers import by_group, by_layer
from autograd.viz.folding.neurons import by_label, by_neuron, by_value
from autograd.viz.graph import Graph

_FOLDERS: dict[str, Callable[[Graph], list[Box]]] = {
    "value": by_value,
    "label": by_label,
    "neuron": by_neuron,
    "layer": by_layer,
    "group": by_group,
}
LEVELS = tuple(_FOLDERS)
MOST_BOXES, MOST_LENGTH = 1_000, 10_000
# What still reads at a glance, for choosing a level.
LEGIBLE_BOXES, LEGIBLE_EXTRA_LINKS, LEGIBLE_COLUMNS, LEGIBLE_ROWS = 64, 22, 24, 12

type Link = tuple[Box, Box, int]


class Folding:
    """A graph at one level: its `boxes`, and the `links` that stand for the edges between them."""

    def __init__(self, graph: Graph, level: str, boxes: list[Box]) -> None:
        self.graph, self.level = graph, level
        self.box_of = {node: box for box in boxes for node in box.shown + box.hidden}
        self.boxes = list(dict.fromkeys(map(self.box_of.__getitem__, graph.nodes)))

    def link(self, node: Value, operand: Value, position: int) -> Link:
        """Find the link that draws an edge. Between two plain nodes, each edge has its own."""
        source, target = self.box_of[operand], self.box_of[node]
        plain = not target.hidden and len(source.shown) == len(target.shown) == 1
        return source, target, position if plain else 0

    @cached_property
    def links(self) -> list[Link]:
        """The links, each once. They form a cycle where a box holds several steps of a loop."""
        found: dict[Link, None] = {}
        for node, operands in self.graph.inputs.items():
            target = self.box_of[node]
            if not operands:
                continue
            if target.hidden or len(target.shown) > 1:
                for source in dict.fromkeys(map(self.box_of.__getitem__, operands)):
                    found[source, target, 0] = None
            else:
                for position, x in enumerate(node.operands):
                    if isinstance(x, Value):
                        found[self.link(node, x, position)] = None
        return [link for link in found if link[0] is not link[1]]

    @cached_property
    def frames(self) -> list[Frame]:
        """The frames, each after the one around it."""
        return list({frame: None for box in self.boxes for frame in box.frames()})

    @property
    def extra_links(self) -> int:
        """How many more links there are than in a tree, which can be drawn without a crossing."""
        return len(self.links) - len(self.boxes) + 1

    @cached_property
    def columns(self) -> dict[Box, int]:
        """Roughly where each box will stand, counted back from the result."""
        order = self.graph.order
        last = {box: max(map(order.__getitem__, box.shown)) for box in self.boxes}
        columns = dict.fromkeys(self.boxes, 0)
        # Taken from the result backwards, and leaves last. That leaves out one link of each cycle.
        for source, target, _ in sorted(self.links, key=lambda link: -last[link[1]]):
            if last[source] < last[target] or source.shown[0].op is None:
                columns[source] = max(columns[source], columns[target] + 1)
        return columns

    @cached_property
    def length(self) -> int:
        """How many columns the links span in all, which is what a layout spends its time on."""
        return sum(abs(self.columns[a] - self.columns[b]) for a, b, _ in self.links)

    def fits(self) -> bool:
        """Tell whether Graphviz can lay the picture out in good time."""
        return len(self.boxes) <= MOST_BOXES and self.length <= MOST_LENGTH

    def is_legible(self) -> bool:
        """Tell whether the picture would be neither crowded, nor very long, nor very tall."""
        if len(self.boxes) > LEGIBLE_BOXES or self.extra_links > LEGIBLE_EXTRA_LINKS:
            return False
        heights = Counter(self.columns.values())
        return len(heights) <= LEGIBLE_COLUMNS and max(heights.values()) <= LEGIBLE_ROWS

    def finer_levels(self) -> list[str]:
        """List the levels that show more than this one, and that can be drawn."""
        finer = (_at(self.graph, level) for level in LEVELS[: LEVELS.index(self.level)])
        return [f.level for f in finer if f and len(f.boxes) > len(self.boxes) and f.fits()]


def check_level(level: str | None) -> None:
    """Raise a `ValueError` for a level that does not exist."""
    if level is not None and level not in LEVELS:
        raise ValueError(f"level must be one of {', '.join(map(repr, LEVELS))}; got {level!r}")


def fold(graph: Graph, level: str | None) -> Folding:
    """Fold `graph` to `level`, or by default to the finest level that is legible."""
    for tried in [level] if level else _worth_trying(graph):
        folding = _at(graph, tried)
        if folding and folding.fits() and (level or tried in LEVELS[3:] or folding.is_legible()):
            return folding
    raise ValueError(
        f"level={level!r} is too fine for this graph: a picture holds {MOST_BOXES:,} boxes, with "
        f"arrows that span {MOST_LENGTH:,} columns in all; use level='layer', or leave level out"
    )


def _at(graph: Graph, level: str) -> Folding | None:
    """Fold `graph`, unless there are too many boxes. Each level is worked out only once."""
    if level not in graph.boxes:
        # At the two finest levels, each leaf is a box.
        leaves = sum(x.op is None and x not in graph.records.call for x in graph.nodes)
        least = {"value": len(graph.nodes), "label": leaves}.get(level, 0)
        graph.boxes[level] = _FOLDERS[level](graph) if least <= MOST_BOXES else []
    boxes = graph.boxes[level]
    return Folding(graph, level, boxes) if 0 < len(boxes) <= MOST_BOXES else None


def _worth_trying(graph: Graph) -> Iterator[str]:
    """Pass over the levels that would take apart what the user, or a loss, made one thing."""
    records = graph.records
    if not any(isinstance(place.copy, Array) for place in records.elements.values()):
        if not (records.notes or any(c.part.role in ("group", "shares") for c in records.calls)):
            yield "value"
        yield from ("label", "neuron")
    yield from ("layer", "group")
