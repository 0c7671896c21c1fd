"""What the picture shows as the story goes on: a value and a slope for each node and each box."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from autograd.core.value import Value
from autograd.viz.folding.boxes import Box
from autograd.viz.folding.cards import span
from autograd.viz.folding.levels import Folding
from autograd.viz.palette import common_shade, largest, shade
from autograd.viz.player.figures import PRECISE, SHORT, Figure, figure, in_words

type Subject = Value | Box
"""A box of several values has a gauge of its own, which shows their range."""

BLANK = Figure("")
MOST_CHARACTERS = 10


class Reading(NamedTuple):
    """What one gauge shows. `age` and `stage` are classes in `scene.css`."""

    value: Figure = BLANK
    age: str = "unborn"
    slope: Figure = BLANK
    stage: str = "waiting"


class Gauges:
    """Takes the numbers as the passes find them, and collects the readings that change."""

    def __init__(self, folding: Folding) -> None:
        self._box_of = {x: box for box in folding.boxes if len(box.shown) > 1 for x in box.shown}
        self._readings: dict[Subject, Reading] = {}
        self._changes: dict[Subject, Reading] = {}
        self._values: dict[Value, float] = {}
        self._slopes: Mapping[Value, float] = {}
        self._scale = 0.0
        self._awaited = {box: set(box.shown) for box in self._box_of.values()}

    def changes(self) -> dict[Subject, Reading]:
        """Hand over what has changed since the last call."""
        changes, self._changes = self._changes, {}
        return changes

    def set_value(self, node: Value, x: float) -> None:
        """Show a node's value, and its box's range once all the values in it are known."""
        box, is_new = self._box_of.get(node), node in self._values
        age = "fresh" if is_new else "born"
        self._values[node] = x
        # A small step shows only in the later digits, for which a box of one value may have room.
        has_room = is_new and not box and len(figure(x, PRECISE).text) <= MOST_CHARACTERS
        self._show(node, value=figure(x, PRECISE if has_room else SHORT), age=age)
        if box and self._completes(box, node):
            self._show(box, value=_range([self._values[x] for x in box.shown]), age=age)

    def outdate(self, nodes: Iterable[Value]) -> None:
        """Mark the values that are about to be set again."""
        for node in nodes:
            self._show(node, age="stale")
            if box := self._box_of.get(node):
                self._awaited[box].add(node)
                self._show(box, age="stale")

    def start_pass(self, slopes: Mapping[Value, float]) -> None:
        """Clear the slopes, for a pass that will end with these, one for every node."""
        self._slopes, self._scale = slopes, largest(slopes.values())
        self._awaited = {box: set(box.shown) for box in self._awaited}
        for subject, reading in self._readings.items():
            if reading.slope is not BLANK:
                self._show(subject, slope=BLANK, stage="waiting")

    def set_slope(self, node: Value, x: float, final: bool) -> None:
        """Show a node's slope so far, and in its box how many of them are final."""
        stage = f"{'final' if final else 'partial'} {shade(x, self._scale)}"
        self._show(node, slope=figure(x), stage=stage)
        if not (box := self._box_of.get(node)):
            return
        if final and self._completes(box, node):
            slopes = [self._slopes[x] for x in box.shown]
            stage = f"final {common_shade(slopes, self._scale)}"
            self._show(box, slope=_range(slopes), stage=stage)
        else:
            count = f"{len(box.shown) - len(self._awaited[box]):,} of {len(box.shown):,}"
            if self._readings[box].slope.text != count:
                self._show(box, slope=Figure(count), stage="partial mixed")

    def _completes(self, box: Box, node: Value) -> bool:
        self._awaited[box].discard(node)
        return not self._awaited[box]

    def _show(self, subject: Subject, **fields: Figure | str) -> None:
        reading = self._readings.get(subject, Reading())._replace(**fields)  # type: ignore[arg-type]
        self._readings[subject] = self._changes[subject] = reading


def _range(numbers: list[float]) -> Figure:
    return Figure(in_words(span(numbers)))
