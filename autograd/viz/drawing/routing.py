"""Hints for Graphviz: how to space the boxes, and which way each arrow goes."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection

from autograd.viz.folding.boxes import Box, Frame
from autograd.viz.folding.levels import Folding, Link
from autograd.viz.records import is_parameter

LONGEST_CURVED = 600
FEWEST_JOINED = 3
WIDEST_BAND = 9  # columns; a picture that is much longer, and thin, is wrapped

type Style = dict[str, str]


def is_long(folding: Folding) -> bool:
    """Tell whether the picture has more columns than a page has room for."""
    return max(folding.columns.values()) + 1 > WIDEST_BAND


def spacing(folding: Folding, with_slopes: bool) -> Style:
    """Choose the attributes of the whole graph."""
    # Numbers on the arrows take a column of their own.
    gap = min((0.2 if with_slopes else 0.35) + 0.02 * folding.extra_links, 1.0)
    style = {"rankdir": "LR", "nodesep": "0.18", "ranksep": f"{gap:.2f}"}
    if folding.frames:
        style |= {"compound": "true", "newrank": "true", "ranksep": "0.45"}
    if is_long(folding) and folding.level in ("layer", "group"):
        style |= {"ranksep": "0.2", "nodesep": "0.12"}
    if folding.length > LONGEST_CURVED:
        # Routing curves and untangling a dense graph would take most of the time, and gain little.
        style |= {"splines": "line", "outputorder": "edgesfirst", "mclimit": "0.1", "nslimit": "2"}
    elif _is_layered(folding):
        style |= {"splines": "line", "ordering": "in"}
    return style


def arrows(folding: Folding, with_slopes: bool) -> dict[Link, Style]:
    """Give each link the attributes of its arrow."""
    parallel = Counter(link[:2] for link in folding.links)
    common = {"headport": "w", "arrowsize": "0.4"} if _is_layered(folding) else {}
    found = {link: dict(common) for link in folding.links}
    for (source, target, _), style in found.items():
        # Arrows leave from the right, except that twins, as in x * x, must not hide each other.
        # Arrows with numbers on them must not run together either.
        if parallel[source, target] == 1 and not (parallel[target, source] or with_slopes):
            style["tailport"] = "e"
        if folding.graph.records.calls and not is_parameter(source.shown[0]):
            style["weight"] = "20" if source.shown[0].op else "4"  # keep the data's way straight
    return found


def join_at_frames(folding: Folding, found: dict[Link, Style]) -> None:
    """Tidy the arrows into frames. A box that feeds several there sends one, to the frame."""
    entering: dict[tuple[Box, Frame], list[Link]] = defaultdict(list)
    for link in found:
        source, target, _ = link
        if target.frame and target.frame not in source.frames():
            entering[source, target.frame].append(link)
    starts: dict[Frame | None, int] = {}  # the column of each frame's first box
    for box, column in folding.columns.items():
        starts[box.frame] = max(column, starts.get(box.frame, 0))
    aimed: Counter[Box] = Counter()
    for (source, frame), links in entering.items():
        late = starts[frame] - folding.columns[links[0][1]]
        if len(links) == 1 and late and not is_parameter(source.shown[0]):
            # It starts before the frame and runs straight in, as an LSTM's memory does.
            found[links[0]] |= {"minlen": str(late + 1), "weight": "60"}
        if len({target for _, target, _ in links}) >= FEWEST_JOINED:
            # Each aims at a different one of the first boxes, so that they do not bunch up.
            first, *others = sorted(links, key=lambda x: (-folding.columns[x[1]], aimed[x[1]]))
            aimed[first[1]] += 1
            found[first] |= {"lhead": f"cluster{folding.frames.index(frame)}", "weight": "1"}
            for link in others:
                del found[link]


def cuts(folding: Folding, links: Collection[Link]) -> list[Box]:
    """Choose where to wrap a long, thin picture: after boxes that all the arrows pass through."""
    columns = folding.columns
    width = max(columns.values()) + 1
    if not 1.4 * WIDEST_BAND < width <= 4 * WIDEST_BAND or len(folding.boxes) > 2 * width:
        return []
    crossing: dict[int, set[Box | None]] = defaultdict(set)  # by the column to the left of a cut
    for source, target, _ in links:
        is_inside = not set(source.frames()).isdisjoint(target.frames())
        for column in range(columns[target] + 1, columns[source] + 1):
            crossing[column].add(None if is_inside else source)
    necks = {
        box: column
        for column, (box, *others) in crossing.items()
        if box and not others and columns[box] == column
    }
    bands, found = math.ceil(width / WIDEST_BAND), []
    for k in range(bands - 1, 0, -1):
        misses = {box: abs(column - width * k / bands) for box, column in necks.items()}
        if not misses or min(misses.values()) > 2:
            return []
        found.append(min(misses, key=misses.__getitem__))
    return found


def _is_layered(folding: Folding) -> bool:
    """Tell whether many links cross but none is doubled or skips a column, as between layers."""
    neighbours = len({link[:2] for link in folding.links}) == folding.length
    return neighbours and folding.extra_links > len(folding.boxes) / 3 and not folding.frames
