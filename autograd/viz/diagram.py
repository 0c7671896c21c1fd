"""The picture of a graph: a box for each value or group of values, an arrow for each use."""

from collections import Counter
from collections.abc import Mapping

from autograd.core.value import Value
from autograd.viz.cards import Card, cards, note, span
from autograd.viz.folding import Box, Folding
from autograd.viz.graph import Graph
from autograd.viz.markup import blank_picture, caption, cell, legend, table, words
from autograd.viz.palette import LIGHT, common_shade, largest, shade
from autograd.viz.picture import Picture
from autograd.viz.text import brief, counted, shorten

LONGEST_CURVED = 600
CELL, TILE = (60, 30), (10, 10)


def diagram(folding: Folding, grads: Mapping[Value, float], captioned: bool = True) -> Picture:
    """Draw `folding` with the gradients that are known. Boxes and links are numbered in order."""
    graph = folding.graph
    description = f"graph of {counted(len(graph.nodes), 'value')}"
    picture = blank_picture(description, **_routing(folding))
    picture.node_attr.update(margin="0.07,0.05", fillcolor=LIGHT["card"])

    scale = largest(grads.values())
    faulty = folding.box_of[graph.fault[0]] if graph.fault else None
    ids = {box: str(i) for i, box in enumerate(folding.boxes)}
    faces = cards(folding)
    for box, card in faces.items():
        style = {} if box.shown[0].op else {"fillcolor": LIGHT["leaf"]}
        if box is faulty:
            style |= {"color": LIGHT["fault"], "penwidth": "3"}
        face = _face(box, card, graph.values, grads, scale)
        picture.node(ids[box], f"<{face}>", **style)
    if _is_layered(folding):
        picture.edge_attr.update(headport="w", arrowsize="0.4")
    parallel = Counter(link[:2] for link in folding.links)
    for i, (source, target, _) in enumerate(folding.links):
        # Arrows leave from the right, except that twins, as in x * x, must not hide each other.
        port = "e" if parallel[source, target] == 1 else None
        picture.edge(ids[source], ids[target], id=f"link{i}", tailport=port)
    if captioned:
        fault = graph.fault and words(fault_message(graph), 12, "fault", bold=True)
        folded = note(folding, faces.values(), with_grads=bool(grads))
        caption(
            picture,
            [fault, folded and words(folded, 11, "muted"), legend("gradient") if grads else None],
        )
    return picture


def _routing(folding: Folding) -> dict[str, str]:
    """Choose how Graphviz spaces the boxes and routes the links."""
    gap = min(0.35 + 0.02 * folding.tangle, 1.0)
    style = {"rankdir": "LR", "nodesep": "0.18", "ranksep": f"{gap:.2f}"}
    if folding.length > LONGEST_CURVED:
        # Routing curves and untangling a dense graph would take most of the time, and gain little.
        style |= {"splines": "line", "outputorder": "edgesfirst", "mclimit": "0.1", "nslimit": "2"}
    elif _is_layered(folding):
        style |= {"splines": "line", "ordering": "in"}
    return style


def _is_layered(folding: Folding) -> bool:
    """Tell whether many links cross but none is doubled or skips a column, as between layers."""
    neighbours = len({link[:2] for link in folding.links}) == folding.length
    return neighbours and folding.tangle > len(folding.boxes) / 3


def fault_message(graph: Graph) -> str:
    """Say which node is at fault."""
    assert graph.fault is not None
    return f"Not finite: {shorten(graph.fault[1], 120)}"


def _face(
    box: Box, face: Card, values: Mapping[Value, float], grads: Mapping[Value, float], scale: float
) -> str:
    width, height = CELL if face.numbered else TILE

    def tile(node: Value | None) -> str:
        if node is None:
            return cell(width=width, height=height)
        fill = shade(grads[node], scale) if node in grads else "page"
        if not face.numbered:
            return cell(fill=fill, width=width, height=height)
        lines = [words(brief(values[node]), 10)]
        lines += [words(brief(grads[node]), 10, bold=True)] if node in grads else []
        return cell("<BR/>".join(lines), fill, width=width, height=height)

    def row(name: str, numbers: list[float], fill: str = "") -> list[str]:
        figure = cell(words(span(numbers)), fill, align="right", width=52)
        return [cell(words(name, 9, "muted"), align="left", width=30), figure]

    rows = [[cell(words(face.title, 13, bold=True), colspan=2)]]
    if face.detail:
        rows.append([cell(words(face.detail, 11, "muted"), colspan=2)])
    known = [grads[x] for x in box.shown if x in grads]
    if face.numbered or (face.grid and known):
        size = len(face.grid[0]) * (width + 1) + 1, len(face.grid) * (height + 1) + 1
        tiles = table([map(tile, line) for line in face.grid], spacing=1, padding=0, size=size)
        rows.append([cell(tiles, colspan=2)])
    if not face.numbered:
        rows.append(row("value", [values[x] for x in box.shown]))
        if known:
            rows.append(row("grad", known, common_shade(known, scale)))
    return table(rows, padding=2)
