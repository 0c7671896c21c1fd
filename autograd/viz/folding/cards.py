"""What each box of a picture says: its title, its operation, and how its numbers are arranged."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from autograd.core.op import OPS
from autograd.core.value import Value
from autograd.viz.folding import grids
from autograd.viz.folding.boxes import Box
from autograd.viz.folding.levels import Folding
from autograd.viz.folding.neurons import ACTIVATIONS
from autograd.viz.formulas import MOST_EXPANDED, in_symbols
from autograd.viz.graph import Graph
from autograd.viz.records import is_parameter, model_of, owner, split_label
from autograd.viz.text import brief, counted, layer_name, listed, printable, shorten

LONGEST_TITLE, LONGEST_FORMULA = 60, 28
MOST_NUMBERED = 6  # cells with numbers, along one side of a matrix
ALWAYS_NUMBERED = 4


class Card(NamedTuple):
    """The face of a box. Several values lie in a `grid`, unless there are too many."""

    title: str
    detail: str
    grid: list[list[Value | None]]
    numbered: bool
    """Whether the cells of the grid have room for their numbers, or only for a colour."""
    rows: Sequence[str]
    columns: Sequence[str]
    """The headings of the grid, if it has any."""
    tables: dict[str, list[Sequence[float]]]
    """Numbers that a unit noted, such as a loss's probabilities: a row for each note."""
    is_heat_map: bool
    """Whether the values are shares of a whole, and are always shaded by their size."""


def cards(folding: Folding) -> dict[Box, Card]:
    """Describe each box. If any grid is large, only the last few show their numbers."""
    graph = folding.graph
    layouts = {box: _layout(box, graph) for box in folding.boxes}
    small = {box for box, layout in layouts.items() if _is_small(layout.grid)}
    is_overview = any(len(box.shown) > 1 and box not in small for box in folding.boxes)
    last = {folding.box_of[root] for root in graph.roots}
    last |= {a for a, b, _ in folding.links if b in last and len(b.shown) == 1 and a.shown[0].op}

    titles = _titles(folding)

    def card(box: Box) -> Card:
        grid, rows, columns = layouts[box]
        texts = titles[box], _detail(box, folding, titles)
        title, detail = (shorten(printable(text), LONGEST_TITLE) for text in texts)
        is_heat_map = any(call.part.role == "shares" for call in box.calls[:1])
        matters = box in last or is_heat_map or len(box.shown) <= ALWAYS_NUMBERED
        numbered = box in small and (matters or not is_overview)
        if not numbered and grid and len(grid[0]) == 1:  # tiles take less room in a row
            grid, rows, columns = [[x for (x,) in grid]], (), ()
        return Card(title, detail, grid, numbered, rows, columns, _tables(box, graph), is_heat_map)

    return {box: card(box) for box in folding.boxes}


def note(folding: Folding, faces: Iterable[Card], with_grads: bool = True) -> str:
    """Say what was folded, and how to see more. Empty if nothing was."""
    nodes, boxes = len(folding.graph.nodes), len(folding.boxes)
    if boxes == nodes:
        return ""
    into = "one box" if boxes == 1 else f"{boxes:,} boxes"
    said = [f"{nodes:,} values folded by {folding.level} into {into}."]
    if finer := folding.finer_levels():
        said.append(f"Finer levels: {', '.join(map(repr, finer))}.")
    if with_grads and any(face.numbered for face in faces):
        said.append("A cell holds a value over its gradient.")
    return " ".join(said)


def span(numbers: Sequence[float]) -> str:
    """Write the only number, or the range of several.

    >>> span([0.5]), span([2.0, -1.0, 0.0])
    ('0.5', '−1 … 2')
    """
    if any(map(math.isnan, numbers)):
        return brief(math.nan)
    low, high = min(numbers), max(numbers)
    return brief(low) if low == high else f"{brief(low, 3)} … {brief(high, 3)}"


def _is_indexed(box: Box) -> bool:
    return len(set(box.index.values())) == len(box.shown)


def _layout(box: Box, graph: Graph) -> grids.Layout[Value]:
    if len(box.shown) == 1:
        return grids.Layout([])
    if _is_indexed(box):
        return grids.by_index(box.index)
    nodes = _in_order(box.shown)
    is_named = len(nodes) <= grids.LONGEST_COLUMN and all(x.label for x in nodes)
    return grids.in_order(nodes, [shorten(graph.names[x], 16) for x in nodes] if is_named else ())


def _is_small(grid: list[list[Value | None]]) -> bool:
    columns = sum(any(x is not None for x in column) for column in zip(*grid))
    return (
        0 < columns <= MOST_NUMBERED
        and len(grid) <= (MOST_NUMBERED, grids.LONGEST_COLUMN)[columns == 1]
    )


def _in_order(nodes: list[Value]) -> list[Value]:
    """Sort labelled nodes so that x2 comes before x10. Others stay in the order of the graph."""

    def natural(node: Value) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(node.label))

    return sorted(nodes, key=natural) if all(x.label for x in nodes) else nodes


def _tables(box: Box, graph: Graph) -> dict[str, list[Sequence[float]]]:
    notes = [noted for call in box.calls for noted in graph.records.tables(call)]
    names = dict.fromkeys(name for noted in notes for name in noted)
    return {name: [noted.get(name, ()) for noted in notes] for name in names}


def _titles(folding: Folding) -> dict[Box, str]:
    """Name the boxes. Those that go by one operation are numbered: add, add#2, add#3."""
    titles, uses = dict[Box, str](), Counter[str]()
    for box in folding.boxes:
        title = titles[box] = _title(box, folding.graph)
        if not box.title and title == _made_by(box):
            uses[title] += 1
            titles[box] += f"#{uses[title]}" * (uses[title] > 1)
    return titles


def _size(box: Box) -> str:
    """Give the shape of an array. Of a table of weights, a graph may hold only some rows."""
    count, weights = len(box.shown), model_of(box.shown[0])
    if weights and count < (whole := weights.sizes[split_label(box.shown[0].label)[0]]):
        return f"{count:,} of {counted(whole, 'value')}"
    sizes = grids.shape(list(box.index.values())) if _is_indexed(box) else ()
    return "×".join(map(str, sizes)) if len(sizes) > 1 else counted(count, "value")


def _detail(box: Box, folding: Folding, titles: Mapping[Box, str]) -> str:
    """Give the line under the title."""
    if len(box.shown) == 1:
        return box.maker or ("" if box.calls else _operation(box, folding.graph))
    if is_parameter(box.shown[0]) and box.maker:  # several arrays side by side
        return box.maker
    title, made, size = titles[box].partition("#")[0], _made_by(box), _size(box)
    if box.calls:  # a layer's kind says all but its activation
        is_news = box.shown[0].op in ACTIVATIONS and made not in f"{title} {box.maker}".lower()
        return listed(box.maker, made * is_news, size)
    return listed(_elementwise(box, folding, titles) or made * (made != title), box.maker, size)


def _elementwise(box: Box, folding: Folding, titles: Mapping[Box, str]) -> str:
    """Write the formula that gives each shown value from the same place in other boxes, if any."""
    graph, inner = folding.graph, set(box.hidden)
    if not (box.shown[0].op and _is_indexed(box)) or len(inner) > MOST_EXPANDED * len(box.shown):
        return ""
    found, sources = set(), dict[str, Box]()
    for node in box.shown:
        names, waiting = {}, [node]
        for part in waiting:
            for x in graph.inputs[part]:
                source = folding.box_of[x]
                if x in inner and x.op:
                    waiting.append(x)
                elif source is not box and (
                    source.shown[-1] is x is source.shown[0]
                    or source.index.get(x) == box.index[node]
                ):
                    name = names[x] = "old " * (titles[source] == titles[box]) + titles[source]
                    if sources.setdefault(name, source) is not source:
                        return ""  # Linear − Linear would read as 0
                else:
                    return ""
            if len(waiting) > MOST_EXPANDED:
                return ""
        found.add(in_symbols(node, names, inner))
    return written if len(found) == 1 and len(written := found.pop()) <= LONGEST_FORMULA else ""


def _title(box: Box, graph: Graph) -> str:
    """Name a box. If it has no title, go by its labels, its weights or its operation."""
    if len(box.shown) == 1 and (box.shown[0].label or not box.title):
        return graph.names[box.shown[0]]
    if box.title:
        return printable(box.title)
    nodes = _in_order(box.shown)
    if all(x.label for x in nodes):
        first, last = graph.names[nodes[0]], graph.names[nodes[-1]]
        return f"{first}, {last}" if len(nodes) == 2 else f"{first} … {last}"
    if nodes[0].op is None:
        return "leaves"
    if len(owners := _owners(box, graph)) == 1:
        return owners.pop()
    return _made_by(box) or counted(len(box.shown) + len(box.hidden), "operation")


def _owners(box: Box, graph: Graph) -> set[str]:
    """Name the modules whose weights a box uses, where it calls none."""
    if any(node in graph.records.call for node in box.shown):
        return set()
    used = {x for node in box.shown + box.hidden for x in graph.inputs[node] if is_parameter(x)}
    return {layer_name(owner(x)) for x in used} - {""}


def _made_by(box: Box) -> str:
    """Name the operation that made each shown value, if it is the same for all."""
    operations = Counter(x.op.name for x in box.shown if x.op)
    is_shallow = len(box.hidden) <= 200 * len(box.shown)
    name = next(iter(operations)) if len(operations) == 1 and is_shallow else ""
    return {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "**": "power"}.get(
        name, name
    )


def _operation(box: Box, graph: Graph) -> str:
    (node,) = box.shown
    if node.op is None:
        return ""
    inner = {x for x in box.hidden if x.op}
    # A node that is used twice is written twice, so a few nodes can make a long formula.
    if sum(len(graph.users[x]) for x in inner) <= MOST_EXPANDED:
        written = in_symbols(node, graph.names, inner)
        if len(written) <= LONGEST_FORMULA or (not box.hidden and len(node.numbers) <= 2):
            return written
    if box.hidden:
        inside = f"{counted(len(box.hidden), 'value')} inside"
        return f"{node.op.name}, {inside}" if node.op.name.isalpha() else inside
    if node.op is OPS["dot"]:
        return f"sum of {counted(len(node.numbers) // 2, 'product')}"
    return f"{node.op.name} of {counted(len(node.numbers), 'number')}"
