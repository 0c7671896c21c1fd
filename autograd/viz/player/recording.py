"""A story as plain data for `web/timeline.js`, whose types describe each table.

Rows refer to each other by index, with -1 for none. All text is kept once, in the list of words.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from operator import sub
from string.templatelib import Template
from typing import Any

from autograd.core.edges import Step
from autograd.core.value import Value
from autograd.viz.folding.cards import note
from autograd.viz.player.figures import Field, Figure, factor, figure, text_of
from autograd.viz.player.narration import partner
from autograd.viz.player.scene import Scene
from autograd.viz.player.story import Frame, Story

type Row = tuple[int, ...]


class Numbering[T: Hashable](dict[T, int]):
    """Numbers each thing as it is first looked up."""

    def __missing__(self, key: T) -> int:
        self[key] = number = len(self)
        return number


class Recorder:
    """Fills the tables, frame by frame."""

    def __init__(self, story: Story, scene: Scene) -> None:
        self._story, self._ids = story, scene.ids
        self._links = {link: i for i, link in enumerate(story.folding.links)}
        self._words = Numbering[Field]()
        self._wordings = Numbering[tuple[tuple[str, ...], tuple[str, ...]]]()
        self._fields: dict[int, list[Row]] = defaultdict(list)
        names = "nodes", "edges", "frames", "lines", "steps", "readings"
        self._tables: dict[str, list[Row]] = {name: [] for name in names}

    @property
    def length(self) -> int:
        """How many frames there are so far."""
        return len(self._tables["frames"])

    def add_graph(self) -> None:
        """Record the nodes and the edges."""
        folding, naming, ids = self._story.folding, self._story.naming, self._ids
        boxes = {box: i for i, box in enumerate(folding.boxes)}
        for node in folding.graph.nodes:
            texts = self._spell(
                naming.names[node], naming.term(node), naming.formulas.get(node, "")
            )
            place = boxes[folding.box_of[node]], ids[naming.faces[node]]
            self._tables["nodes"].append((*texts, *place))
            self._tables["edges"] += [
                (ids[node], ids[x], self._link(node, x, position))
                for position, x in enumerate(node.operands)
                if isinstance(x, Value)
            ]

    def add_frame(self, frame: Frame) -> None:
        """Record the next frame."""
        tables, speech, i = self._tables, frame.speech, self.length
        asked = t"", t""
        marking: Row = -1, -1
        if question := speech.question:
            asked = question.equation, question.remark
            marking = self._spell(figure(question.answer), f"{question.slack:.1e}")
        tables["frames"].append((self._ids[frame.node], frame.works, speech.fault, *marking))
        tables["lines"].append(tuple(map(self._add_line, (*speech[:3], *asked))))
        if frame.step:
            tables["steps"].append((i, *self._step(frame.step)))
        for subject, (value, age, slope, stage) in frame.changes.items():
            reading = self._spell(value, slope, f"{age} {stage}")
            tables["readings"].append((i, self._ids[subject], *reading))

    def tables(self) -> dict[str, Any]:
        """Give all that has been recorded."""
        digits = Numbering[str]()  # a number that is written in several ways has them once
        exact = [
            (i, digits[x.exact])
            for i, x in enumerate(self._words)
            if type(x) is Figure and x.exact not in ("", x.text)
        ]
        return {name: _columns(rows) for name, rows in self._tables.items()} | {
            "wordings": [
                {"strings": strings, "roles": roles, "fields": _columns(self._fields[i])}
                for (strings, roles), i in self._wordings.items()
            ],
            "words": list(map(text_of, self._words)),
            "digits": list(digits),
            "exact": _columns(exact),
        }

    def _spell(self, *fields: Field) -> Row:
        return tuple(map(self._words.__getitem__, fields))

    def _link(self, node: Value, operand: Value, position: int) -> int:
        return self._links.get(self._story.folding.link(node, operand, position), -1)

    def _step(self, step: Step) -> Row:
        other = partner(step)
        return (
            self._ids[step.operand],
            self._ids[other] if isinstance(other, Value) else -1,
            self._link(step.node, step.operand, step.position),
            *self._spell(factor(step.upstream), factor(step.local), figure(step.contribution)),
        )

    def _add_line(self, line: Template) -> int:
        """File a line's fields under its wording, which many lines share."""
        wording = self._wordings[line.strings, tuple([x.format_spec for x in line.interpolations])]
        self._fields[wording].append(self._spell(*line.values))
        return wording


def record(story: Story, scene: Scene) -> dict[str, Any]:
    """Gather all that the player shows."""
    recorder, phases = Recorder(story, scene), []
    recorder.add_graph()
    for (name, (seed, forward)), frames in story.tell():
        start = recorder.length
        phases.append({"name": name, "start": start, "seed": scene.ids[seed], "forward": forward})
        for frame in frames:
            recorder.add_frame(frame)
    notes = story.graph.changed, note(story.folding, story.cards.values())
    return recorder.tables() | {
        "svg": scene.svg(),
        "width": scene.width,
        "height": scene.height,
        "note": " ".join(filter(None, notes)),
        "phases": phases,
    }


def _columns(rows: Iterable[Sequence[int]]) -> list[list[int]]:
    """Give a table column by column, and as differences, which pack far smaller.

    >>> _columns([(10, 7), (11, 7), (12, 7)])
    [[10, 1, 1], [7, 0, 0]]
    """
    return [list(map(sub, column, (0, *column))) for column in zip(*rows)]
