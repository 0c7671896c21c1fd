"""What each box of a picture says: its title, its operation, and how its numbers are arranged."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from autograd.core.op import OPS
from autograd.core.value import Value
from autograd.viz.folding import LEVELS, Box, Folding, family, split_label
from autograd.viz.formulas import MOST_EXPANDED, in_symbols
from autograd.viz.graph import Graph
from autograd.viz.text import brief, counted, layer_name, printable, shorten

LONGEST_TITLE, LONGEST_FORMULA = 60, 28
# Along one side of a grid: cells with numbers, and tiles of colour.
MOST_NUMBERED, MOST_TILES = 6, 16
MOST_UNINDEXED = 64

Grid = list[list[Value | None]]


class Card(NamedTuple):
    """The face of a box. Several values lie in a `grid`, unless there are too many."""

    title: str
    detail: str
    grid: Grid
    numbered: bool
    """Whether the cells of the grid have room for their numbers, or only for a colour."""


def cards(folding: Folding) -> dict[Box, Card]:
    """Describe each box. Grids show their numbers only if all are small, else it is an overview."""
    graph = folding.graph
    groups = {box: _in_order(box.shown) for box in folding.boxes if len(box.shown) > 1}
    grids = {box: _arrange(nodes) for box, nodes in groups.items()}
    numbered = all(
        0 < len(g) <= MOST_NUMBERED and len(g[0]) <= MOST_NUMBERED for g in grids.values()
    )

    def card(box: Box) -> Card:
        if box in groups:
            texts = _title(groups[box], box, graph), _contents(box)
        else:
            texts = graph.names[box.shown[0]], _operation(box, graph)
        title, detail = (shorten(printable(text), LONGEST_TITLE) for text in texts)
        return Card(title, detail, grids.get(box, []), numbered and box in grids)

    return {box: card(box) for box in folding.boxes}


def note(folding: Folding, faces: Iterable[Card], with_grads: bool = True) -> str:
    """Say what was folded, and how to see more. Empty if nothing was."""
    nodes, boxes = len(folding.graph.nodes), len(folding.boxes)
    if boxes == nodes:
        return ""
    finer = ", ".join(map(repr, LEVELS[: LEVELS.index(folding.level)]))
    into = "one box" if boxes == 1 else f"{boxes:,} boxes"
    stacked = with_grads and any(face.numbered for face in faces)
    cells = " A cell holds a value over its gradient." if stacked else ""
    return f"{nodes:,} values folded by {folding.level} into {into}. Finer levels: {finer}.{cells}"


def span(numbers: Sequence[float]) -> str:
    """Write the only number, or the range of several.

    >>> span([0.5]), span([2.0, -1.0, 0.0])
    ('0.5', '−1 … 2')
    """
    if any(map(math.isnan, numbers)):
        return brief(math.nan)
    low, high = min(numbers), max(numbers)
    return brief(low) if low == high else f"{brief(low, 3)} … {brief(high, 3)}"


def _operation(box: Box, graph: Graph) -> str:
    (node,) = box.shown
    if node.op is None:
        return ""
    inner = {x for x in box.hidden if x.op}
    if len(inner) <= MOST_EXPANDED:
        written = in_symbols(node, graph.names, inner)
        if len(written) <= LONGEST_FORMULA or (not box.hidden and len(node.numbers) <= 2):
            return written
    weights = [split_label(str(x.label)) for x in box.hidden if x.op is None]
    neurons = {f"{_owner(name)}[{index[0]}]" for name, index in weights if index and _owner(name)}
    if len(neurons) == 1:
        return f"{node.op.name}, {neurons.pop()}"
    if box.hidden:
        inside = f"{counted(len(box.hidden), 'value')} inside"
        return f"{node.op.name}, {inside}" if node.op.name.isalpha() else inside
    if node.op is OPS["dot"]:
        return f"sum of {counted(len(node.numbers) // 2, 'product')}"
    return f"{node.op.name} of {counted(len(node.numbers), 'number')}"


def _owner(array: str) -> str:
    """Name the layer that a parameter such as `layers.0.weight` belongs to, if it says."""
    return layer_name(array.rpartition(".")[0])


def _in_order(nodes: list[Value]) -> list[Value]:
    """Sort labelled nodes so that x2 comes before x10. Others stay in the order of the graph."""

    def natural(node: Value) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(node.label))

    return sorted(nodes, key=natural) if all(x.label for x in nodes) else nodes


def _title(nodes: list[Value], box: Box, graph: Graph) -> str:
    arrays = {split_label(str(x.label))[0] for x in nodes}
    if len(arrays) == 1 and (arrays != {""} or nodes[0].op is None):
        return arrays.pop() or "leaves"
    operands = {x for node in box.shown + box.hidden for x in graph.inputs[node] if x.op is None}
    owners = set(map(_owner, set(map(family, operands)))) - {""}
    if len(owners) == 1 and not nodes[0].label:
        return owners.pop()
    return f"{graph.names[nodes[0]]} … {graph.names[nodes[-1]]}"


def _contents(box: Box) -> str:
    operations = Counter(x.op.name for x in box.shown if x.op)
    if not operations:
        return counted(len(box.shown), "value")
    if len(operations) == 1 and (name := next(iter(operations))).isalpha():
        return f"{len(box.shown):,} × {name}"
    return counted(len(box.shown) + len(box.hidden), "operation")


def _arrange(nodes: list[Value]) -> Grid:
    """Lay values out by the indices in their labels, or else row by row. Empty if too many."""
    if len(nodes) > MOST_TILES**2:
        return []
    places = {split_label(str(x.label))[1]: x for x in nodes}
    if len(places) == len(nodes) and all(len(index) > 1 for index in places):
        for split in (-1, 1):  # matrices stacked on each other, or failing that one to a row
            rows, columns = sorted({i[:split] for i in places}), sorted({i[split:] for i in places})
            if max(len(rows), len(columns)) <= MOST_TILES:
                return [[places.get(row + column) for column in columns] for row in rows]
    if len(nodes) > MOST_UNINDEXED:
        return []
    is_vector = len(places) == len(nodes) <= MOST_NUMBERED
    width = 1 if is_vector or len(nodes) < 4 else math.ceil(math.sqrt(len(nodes)))
    cells: list[Value | None] = [*nodes, *[None] * (-len(nodes) % width)]
    return [cells[i : i + width] for i in range(0, len(cells), width)]
