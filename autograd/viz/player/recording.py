"""Everything that the player shows, as plain data: the layout, and each number as text."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from autograd.core.edges import Step
from autograd.core.value import Value
from autograd.viz.cards import Card, cards, note, span
from autograd.viz.diagram import CELL, TILE, diagram, fault_message
from autograd.viz.folding import Box, Folding
from autograd.viz.formulas import as_factor, in_numbers, in_symbols, with_rules
from autograd.viz.graph import Graph
from autograd.viz.palette import common_shade, largest, shade
from autograd.viz.text import brief

POINTS_PER_INCH = 72


def record(folding: Folding, steps: Sequence[Step]) -> dict[str, Any]:
    """Gather the data for `timeline.js`. Nodes, boxes and links refer to each other by index."""
    graph = folding.graph
    nodes, boxes, links = _indices(graph.nodes), _indices(folding.boxes), _indices(folding.links)
    scale = largest(graph.grads.values())
    layout, faces = _layout(folding), cards(folding)
    return {
        **layout,
        "boxes": [
            place | _describe(box, face, graph, nodes, scale)
            for (box, face), place in zip(faces.items(), layout["boxes"], strict=True)
        ],
        "nodes": {
            "name": [graph.names[x] for x in nodes],
            "value": [brief(graph.values[x]) for x in nodes],
            "symbols": [in_symbols(x, graph.names) if x.op else "" for x in nodes],
            "numbers": [in_numbers(x, graph.values) if x.op else "" for x in nodes],
            "box": [boxes[folding.box_of[x]] for x in nodes],
        },
        "steps": {
            "node": [nodes[step.node] for step in steps],
            "operand": [nodes[step.operand] for step in steps],
            "link": [links.get(folding.link(s.node, s.operand, s.position)) for s in steps],
            "rule": [as_factor(rule) for _, rule in with_rules(steps, graph.names)],
            "local": [brief(step.local) for step in steps],
            "contribution": [brief(step.contribution) for step in steps],
            "tint": [shade(step.contribution, scale) for step in steps],
            "total": [brief(step.total) for step in steps],
            "shade": [shade(step.total, scale) for step in steps],
        },
        "seed": {"total": brief(graph.grads[graph.root]), "shade": shade(1.0, scale)},
        "fault": graph.fault and {"node": nodes[graph.fault[0]], "message": fault_message(graph)},
        "note": note(folding, faces.values()),
        "cell": [side + 1 for side in CELL],  # with the gap between two cells
        "tile": [side + 1 for side in TILE],
    }


def _indices(items: Iterable[Any]) -> dict[Any, int]:
    return {item: i for i, item in enumerate(items)}


def _describe(
    box: Box, face: Card, graph: Graph, nodes: dict[Value, int], scale: float
) -> dict[str, Any]:
    grads = [graph.grads[x] for x in box.shown]
    return face._asdict() | {
        "grid": [[None if x is None else nodes[x] for x in row] for row in face.grid],
        "shown": [nodes[x] for x in box.shown],
        "values": span([graph.values[x] for x in box.shown]),
        "grads": span(grads),
        "shade": common_shade(grads, scale),
    }


def _layout(folding: Folding) -> dict[str, Any]:
    """Ask Graphviz where the boxes and links go, and turn its y axis to point down."""
    found = json.loads(diagram(folding, folding.graph.grads, captioned=False).pipe("json0"))
    _, _, width, height = map(float, found["bb"].split(","))

    def point(text: str) -> tuple[float, float]:
        x, y = map(float, text.split(","))
        return round(x, 1), round(height - y, 1)

    def place(box: dict[str, str]) -> dict[str, float]:
        x, y = point(box["pos"])
        w, h = (round(float(box[side]) * POINTS_PER_INCH) for side in ("width", "height"))
        return {"x": round(x - w / 2, 1), "y": round(y - h / 2, 1), "width": w, "height": h}

    def path(link: dict[str, str]) -> str:
        # Graphviz gives the arrow's tip after "e,", and then the points of a Bézier spline.
        tip, start, *curve = ["{:g} {:g}".format(*point(p)) for p in link["pos"][2:].split()]
        return f"M{start}C{' '.join(curve)}L{tip}"

    boxes = sorted(found["objects"], key=lambda box: int(box["name"]))
    links = sorted(found.get("edges", []), key=lambda link: int(link["id"].removeprefix("link")))
    return {
        "width": width,
        "height": height,
        "boxes": list(map(place, boxes)),
        "links": list(map(path, links)),
    }
