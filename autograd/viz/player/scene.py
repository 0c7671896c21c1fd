"""The picture, as SVG: Graphviz places the boxes, and each has gauges for the story to fill."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from typing import Any, NamedTuple

from autograd.core.value import Value
from autograd.viz.drawing.diagram import diagram
from autograd.viz.drawing.markup import cell, table, words
from autograd.viz.folding.boxes import Box
from autograd.viz.folding.cards import LONGEST_TITLE
from autograd.viz.player.gauges import Reading, Subject
from autograd.viz.player.story import Story
from autograd.viz.text import printable, shorten

POINTS_PER_INCH = 72
CELL, TILE = (66, 32), (12, 12)
TITLE_HEIGHT, DETAIL_HEIGHT, ROWS_HEIGHT, PADDING = 24, 16, 38, 6
HEADING_HEIGHT, LETTER_WIDTH = 14, 7
ONE_NUMBER_WIDTH, RANGE_WIDTH = 122, 172

MARKERS = (
    '<marker id="tip" viewBox="0 0 8 6" refX="8" refY="3" markerWidth="8" markerHeight="6" '
    'markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0 8 3 0 6z"/></marker>'
    '<marker id="lit-tip" viewBox="0 0 8 8" refX="6" refY="4" markerWidth="11" markerHeight="11" '
    'markerUnits="userSpaceOnUse" orient="auto-start-reverse"><path d="M0 0 8 4 0 8z"/></marker>'
)


class Rect(NamedTuple):
    """A part of the picture, with y pointing down."""

    x: float
    y: float
    width: float
    height: float

    def overlaps(self, other: Rect) -> bool:
        """Tell whether the two have any point in common."""
        return all(-other[i + 2] < other[i] - self[i] < self[i + 2] for i in (0, 1))


class Scene:
    """The layout of a story's picture, which stays the same from the first frame to the last."""

    def __init__(self, story: Story) -> None:
        self._cards, self._names = story.cards, story.naming.names
        self._slope_key = "slope" if story.forward else "grad"
        subjects: list[Subject] = [*story.graph.nodes, *story.folding.boxes]
        self.ids = {subject: i for i, subject in enumerate(subjects)}

        found = self._lay_out(story)
        _, _, self.width, self.height = map(float, found["bb"].split(","))
        objects = {item["name"]: item for item in found["objects"]}
        self.places = {
            box: self._place(objects[str(i)]) for i, box in enumerate(story.folding.boxes)
        }
        self._frames = "".join(
            self._frame(objects[f"cluster{i}"], frame.title)
            for i, frame in enumerate(story.folding.frames)
        )
        edges = {edge["id"]: edge for edge in found.get("edges", [])}
        self.paths = {
            link: self._path(edges[f"link{i}"]) for i, link in enumerate(story.folding.links)
        }

    def svg(
        self,
        readings: Mapping[Subject, Reading] = frozendict(),
        marks: Mapping[Subject, str] = frozendict(),
        lit: str = "",
        view: Rect | None = None,
    ) -> str:
        """Draw the picture with these `readings`, classes as in `marks`, and `lit` on top."""
        readings, marks = defaultdict(Reading, readings), defaultdict(str, marks)
        links = "".join(f'<path d="{path}"/>' for path in self.paths.values())
        boxes = "".join(
            self._box(box, readings, marks)
            for box, place in self.places.items()
            if view is None or view.overlaps(place)
        )
        layers = f'<g id="links">{links}</g><g id="boxes">{boxes}</g><g id="lit">{lit}</g>'
        return MARKERS + self._frames + layers

    def _lay_out(self, story: Story) -> Any:
        """Take the arrangement that `draw` would, with room in each box for its gauges."""
        picture = diagram(story.folding, {}, captioned=False)
        for i, box in enumerate(story.folding.boxes):
            card, (grid_width, grid_height) = self._cards[box], self._grid_size(box)
            rows_width = ONE_NUMBER_WIDTH if len(box.shown) == 1 else RANGE_WIDTH
            width = max(grid_width + 2 * PADDING, 0 if card.numbered else rows_width)
            height = self._top(box) + grid_height + PADDING + ROWS_HEIGHT * (not card.numbered)
            label = table([[cell(words(card.title, 14, bold=True))], [cell(words(card.detail))]])
            inches = [f"{side / POINTS_PER_INCH:.3f}" for side in (width, height)]
            picture.node(str(i), f"<{label}>", width=inches[0], height=inches[1], margin="0.08,0")
        return json.loads(picture.pipe("json0"))

    def _top(self, box: Box) -> int:
        card = self._cards[box]
        headings = HEADING_HEIGHT * bool(card.numbered and card.columns)
        return TITLE_HEIGHT + DETAIL_HEIGHT * bool(card.detail) + headings

    def _indent(self, box: Box) -> int:
        """Give the room that the headings of a grid's rows need."""
        card = self._cards[box]
        return LETTER_WIDTH * max(map(len, card.rows), default=0) * card.numbered

    def _grid_size(self, box: Box) -> tuple[int, int]:
        card = self._cards[box]
        width, height = CELL if card.numbered else TILE
        columns = max(map(len, card.grid), default=0)
        return self._indent(box) + width * columns, height * len(card.grid)

    def _point(self, text: str) -> tuple[float, float]:
        x, y = map(float, text.split(","))
        return round(x, 1), round(self.height - y, 1)

    def _place(self, node: Mapping[str, str]) -> Rect:
        x, y = self._point(node["pos"])
        width, height = (round(float(node[side]) * POINTS_PER_INCH) for side in Rect._fields[2:])
        return Rect(round(x - width / 2), round(y - height / 2), width, height)

    def _frame(self, cluster: Mapping[str, str], title: str) -> str:
        left, bottom, right, top = map(float, cluster["bb"].split(","))
        outline = _rect("cluster", left, self.height - top, right - left, top - bottom, 9)
        x, y = self._point(cluster["lp"])
        return outline + _text("cluster-title", x, y + 5, shorten(printable(title), LONGEST_TITLE))

    def _path(self, edge: Mapping[str, str]) -> str:
        # Graphviz gives the arrow's tip after "e,", and then the points of a Bézier spline.
        tip, start, *curve = ["{:g} {:g}".format(*self._point(p)) for p in edge["pos"][2:].split()]
        return f"M{start}C{' '.join(curve)}L{tip}"

    def _box(
        self, box: Box, readings: Mapping[Subject, Reading], marks: Mapping[Subject, str]
    ) -> str:
        card, (x, y, width, height) = self._cards[box], self.places[box]

        def gauge(kind: str, subject: Subject, parts: Iterable[str]) -> str:
            reading, mark = readings[subject], marks[subject] if kind == "cell" else ""
            classes = f"{kind} {reading.age} {reading.stage} {mark}"
            return f'<g class="{classes}" data-gauge="{self.ids[subject]}">{"".join(parts)}</g>'

        parts = [
            _rect("frame", x, y, width, height, 9),
            _text("title", x + width / 2, y + 18, card.title),
            _text("detail", x + width / 2, y + 34, card.detail) if card.detail else "",
        ]
        if card.numbered:
            parts += self._headings(box)
        for node, place in self._cells(box):
            name = f"<title>{escape(self._names[node])}</title>"
            parts.append(gauge("cell", node, [name, *_cell(place, readings[node], card.numbered)]))
        if not card.numbered:
            subject = box.shown[0] if len(box.shown) == 1 else box
            parts.append(gauge("row", subject, self._rows(self.places[box], readings[subject])))
        classes = f"box {'' if box.shown[0].op else 'leaf'} {marks[box]}"
        access = f'tabindex="0" role="button" aria-label="{escape(card.title)}"'
        return f'<g class="{classes}" {access}>{"".join(parts)}</g>'

    def _corner(self, box: Box) -> tuple[float, float]:
        """Find where the first cell of a box's grid goes."""
        x, y, width, _ = self.places[box]
        return x + (width - self._grid_size(box)[0]) / 2 + self._indent(box), y + self._top(box)

    def _headings(self, box: Box) -> Iterator[str]:
        card, (left, top), (width, height) = self._cards[box], self._corner(box), CELL
        for i, heading in enumerate(card.rows):
            yield _text("row-heading", left - 2, top + (i + 0.5) * height + 4, heading)
        for j, heading in enumerate(card.columns):
            yield _text("column-heading", left + (j + 0.5) * width, top - 3, heading)

    def _cells(self, box: Box) -> Iterator[tuple[Value, Rect]]:
        card, (left, top) = self._cards[box], self._corner(box)
        width, height = CELL if card.numbered else TILE
        for i, row in enumerate(card.grid):
            for j, node in enumerate(row):
                if node is not None:
                    yield node, Rect(left + j * width, top + i * height, width, height)

    def _rows(self, box: Rect, reading: Reading) -> Iterator[str]:
        left, right, bottom = box.x + 9, box.x + box.width - 9, box.y + box.height - PADDING
        yield _rect("swatch", box.x + 5, bottom - 18, box.width - 10, 19, 5)
        yield _text("key", left, bottom - 23, "value")
        yield _text("value", right, bottom - 23, reading.value.text)
        yield _text("key on-swatch", left, bottom - 5, self._slope_key)
        yield _text("slope", right, bottom - 4, reading.slope.text)


def _cell(place: Rect, reading: Reading, numbered: bool) -> Iterator[str]:
    x, y, width, height = place
    yield _rect("swatch", x + 1, y + 1, width - 2, height - 2, 2)
    if numbered:
        yield _text("value", x + width / 2, y + 14, reading.value.text)
        yield _text("slope", x + width / 2, y + 27, reading.slope.text)


def _rect(kind: str, x: float, y: float, width: float, height: float, radius: int) -> str:
    size = f'width="{width:g}" height="{height:g}"'
    return f'<rect class="{kind}" x="{x:g}" y="{y:g}" {size} rx="{radius}"/>'


def _text(kind: str, x: float, y: float, text: str) -> str:
    return f'<text class="{kind}" x="{x:g}" y="{y:g}">{escape(text)}</text>'
