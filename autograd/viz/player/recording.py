"""A story as plain data for `web/timeline.js`, whose types describe each table.

Rows refer to each other by index, with -1 for none. All text is kept once, in the list of words.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from string.templatelib import Template
from typing import Any

from autograd.core.value import Value
from autograd.viz.cards import note
from autograd.viz.diagram import changed_message
from autograd.viz.player.figures import Figure, factor, figure
from autograd.viz.player.narration import Question, partner
from autograd.viz.player.scene import Scene
from autograd.viz.player.story import Frame, Story

NO_QUESTION = Question(t"", t"", 0.0, 0.0)


class Index[T: Hashable](dict[T, int]):
    """Numbers each thing as it is first looked up."""

    def __missing__(self, key: T) -> int:
        self[key] = len(self)
        return self[key]


def record(story: Story, scene: Scene) -> dict[str, Any]:
    """Gather all that the player shows."""
    folding, graph, naming, ids = story.folding, story.graph, story.naming, scene.ids
    words, links = Index[Figure | str | int](), {link: i for i, link in enumerate(folding.links)}
    boxes = {box: i for i, box in enumerate(folding.boxes)}

    def link(node: Value, operand: Value, position: int) -> int:
        return links.get(folding.link(node, operand, position), -1)

    def node_row(x: Value) -> list[int]:
        texts = naming.names[x], naming.term(x), naming.formulas.get(x, "")
        return [*(words[text] for text in texts), boxes[folding.box_of[x]], ids[naming.faces[x]]]

    def frame_row(frame: Frame) -> list[int]:
        row = [ids[frame.node], frame.works, frame.speech.fault, -1, -1]
        if question := frame.speech.question:
            row[-2:] = words[figure(question.answer)], words[f"{question.slack:.1e}"]
        return row

    def step_rows() -> Iterator[list[int]]:
        for i, frame in enumerate(story.frames):
            if step := frame.step:
                other = partner(step)
                numbers = factor(step.upstream), factor(step.local), figure(step.contribution)
                ends = ids[step.operand], ids[other] if isinstance(other, Value) else -1
                edge = link(step.node, step.operand, step.position)
                yield [i, *ends, edge, *(words[x] for x in numbers)]

    edges = (
        (ids[node], ids[x], link(node, x, position))
        for node in graph.nodes
        for position, x in enumerate(node.operands)
        if isinstance(x, Value)
    )
    readings = (
        (i, ids[subject], words[now.value], words[now.slope], words[f"{now.age} {now.stage}"])
        for i, frame in enumerate(story.frames)
        for subject, now in frame.changes.items()
    )
    return {
        "svg": scene.svg(),
        "width": scene.width,
        "height": scene.height,
        "note": f"{changed_message(graph)} {note(folding, story.cards.values())}".strip(),
        "phases": [
            {"name": phase.name, "length": len(phase.frames)}
            | {"seed": ids[phase.slopes.seed], "forward": phase.slopes.forward}
            for phase in story.phases
        ],
        "nodes": _columns(map(node_row, graph.nodes)),
        "edges": _columns(edges),
        "frames": _columns(map(frame_row, story.frames)),
        "steps": _columns(step_rows()),
        "readings": _columns(readings),
        **_lines(story.frames, words),
        "words": [word.text if isinstance(word, Figure) else text_of(word) for word in words],
        "exact": [x.exact if isinstance(x, Figure) and x.exact != x.text else "" for x in words],
    }


def text_of(word: str | int) -> str:
    """Write a field of a line that is not a `Figure`."""
    return word if isinstance(word, str) else f"{word:,}"


def _lines(frames: Iterable[Frame], words: Index[Figure | str | int]) -> dict[str, Any]:
    """Sort the lines by their wording, which leaves a table of fields for each wording."""
    wordings = Index[tuple[tuple[str, ...], tuple[str, ...]]]()
    fields: dict[int, list[list[int]]] = {}

    def add(line: Template) -> int:
        wording = wordings[line.strings, tuple([x.format_spec for x in line.interpolations])]
        fields.setdefault(wording, []).append([words[x] for x in line.values])
        return wording

    lines = [
        list(map(add, (*frame.speech[:3], *(frame.speech.question or NO_QUESTION)[:2])))
        for frame in frames
    ]
    return {
        "lines": _columns(lines),
        "wordings": [
            {"strings": strings, "roles": roles, "fields": _columns(fields[i])}
            for (strings, roles), i in wordings.items()
        ],
    }


def _columns(rows: Iterable[Sequence[int]]) -> list[list[int]]:
    """Give a table column by column, and as differences, which pack far smaller.

    >>> _columns([(10, 7), (11, 7), (12, 7)])
    [[10, 1, 1], [7, 0, 0]]
    """
    return [[b - a for a, b in pairwise((0, *column))] for column in zip(*rows)]
