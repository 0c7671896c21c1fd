"""The picture of a graph: a box for each value or group of values, an arrow for each use."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise

from autograd.core.edges import slopes
from autograd.core.value import Value
from autograd.viz.drawing import routing
from autograd.viz.drawing.faces import Painter
from autograd.viz.drawing.markup import blank_picture, caption, legend, words
from autograd.viz.folding.boxes import Box, Frame
from autograd.viz.folding.cards import LONGEST_TITLE, cards, note
from autograd.viz.folding.levels import Folding, Link
from autograd.viz.palette import LIGHT
from autograd.viz.picture import Picture
from autograd.viz.text import brief, counted, printable, shorten


def diagram(
    folding: Folding,
    grads: Mapping[Value, float],
    captioned: bool = True,
    *,
    color: str = "gradient",
    with_slopes: bool = False,
) -> Picture:
    """Draw `folding` with the gradients that are known. Boxes, links and frames go by number.

    A picture that is not `captioned` is a bare layout, with one arrow for every link.
    """
    graph = folding.graph
    description = f"graph of {counted(len(graph.nodes), 'value')}"
    picture = blank_picture(description, **routing.spacing(folding, with_slopes))
    picture.node_attr.update(margin="0.07,0.05", fillcolor=LIGHT["card"])

    painter, faces = Painter(graph.values, grads, color, routing.is_long(folding)), cards(folding)
    faulty = folding.box_of[graph.fault[0]] if graph.fault else None
    ids = {box: str(i) for i, box in enumerate(folding.boxes)}
    for box, card in faces.items():
        style = {} if box.shown[0].op else {"fillcolor": LIGHT["leaf"]}
        if box is faulty:
            style |= {"color": LIGHT["fault"], "penwidth": "3"}
        picture.node(ids[box], f"<{painter.face(box, card)}>", **style)
    _add_frames(picture, folding, ids)

    arrows = routing.arrows(folding, with_slopes)
    if captioned and not with_slopes:
        routing.join_at_frames(folding, arrows)
        cuts = routing.cuts(folding, arrows)
    else:
        cuts = []
    tails = ids | _add_connectors(picture, folding, ids, cuts)
    local = _local_slopes(folding) if with_slopes else {}
    for i, link in enumerate(folding.links):
        if link in arrows:
            label = f"<{words(f' {brief(local[link])} ', 11, 'active')}>" if link in local else None
            picture.edge(tails[link[0]], ids[link[1]], label, id=f"link{i}", **arrows[link])

    if captioned:
        warnings = [graph.fault and f"Not finite: {shorten(graph.fault[1], 120)}", graph.changed]
        remarks = [note(folding, faces.values(), with_grads=bool(grads))]
        if len(arrows) < len(folding.links):
            remarks.append("An arrow that ends at a frame feeds several boxes in it.")
        if with_slopes:
            some = "" if len(local) == len(folding.links) else " between two single values"
            remarks.append(f"An arrow{some} carries the slope of its head along its tail.")
        lines = [words(text, 12, "fault", bold=True) for text in warnings if text]
        lines += [words(text, 11, "muted") for text in remarks if text]
        caption(picture, [*lines, *map(legend, sorted(painter.used))])
    return picture


def _add_frames(picture: Picture, folding: Folding, ids: Mapping[Box, str]) -> None:
    clusters: dict[Frame | None, Picture] = {None: picture}
    for i, frame in enumerate(folding.frames):
        title = words(shorten(printable(frame.title), LONGEST_TITLE), 13, "muted", bold=True)
        style = {"style": "rounded,dashed", "color": LIGHT["line"], "labeljust": "r"}
        clusters[frame] = Picture(f"cluster{i}", graph_attr={"label": f"<{title}>", **style})
    for box in folding.boxes:
        if box.frame:
            clusters[box.frame].node(ids[box])
    for frame in reversed(folding.frames):
        clusters[frame.outer].subgraph(clusters[frame])


def _add_connectors(
    picture: Picture, folding: Folding, ids: Mapping[Box, str], cuts: list[Box]
) -> dict[Box, str]:
    """Wrap the picture after each cut: a band ends at a letter, and the next starts from it."""
    if not cuts:
        return {}
    starts = {box: f"from{ids[box]}" for box in cuts}
    circle = {"shape": "circle", "fixedsize": "true", "width": "0.3", "fillcolor": LIGHT["leaf"]}
    for letter, box in zip("ABCDEFGH", cuts):
        for name in f"to{ids[box]}", starts[box]:
            picture.node(name, f"<{words(letter, 11, 'muted')}>", **circle)
        picture.edge(ids[box], f"to{ids[box]}", weight="20")
    # An unseen column at the left keeps the bands in order.
    margin = Picture(graph_attr={"rank": "same"}, edge_attr={"style": "invis"})
    margin.node("margin", shape="point", style="invis")
    margin.edges(pairwise(["margin", *starts.values()]))
    picture.subgraph(margin)
    picture.edge("margin", ids[max(folding.boxes, key=folding.columns.__getitem__)], style="invis")
    return starts


def _local_slopes(folding: Folding) -> dict[Link, float]:
    """Find the slope along each link between two single values, through what is folded away."""
    found: dict[Link, float] = {}
    inner: dict[Value, float] = defaultdict(float)  # the slope of a box's value along a node in it
    for node in reversed(folding.graph.nodes):
        box = folding.box_of[node]
        if len(box.shown) > 1:
            continue
        upstream = 1.0 if node is box.shown[0] else inner[node]
        for position, (x, slope) in enumerate(zip(node.operands, slopes(node))):
            if not isinstance(x, Value):
                continue
            source = folding.box_of[x]
            if source is box:
                inner[x] += upstream * slope
            elif len(source.shown) == 1 and source.shown[0] is x:
                link = folding.link(node, x, position)
                found[link] = found.get(link, 0.0) + upstream * slope
    return found
