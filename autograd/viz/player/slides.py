"""The story as a PDF, with a page for each frame."""

import json
import re
from collections.abc import Iterable, Iterator
from importlib.resources import files
from importlib.util import find_spec
from itertools import islice
from string.templatelib import Template

lazy import typst

from autograd.core.value import Value
from autograd.viz.palette import FONT, LIGHT
from autograd.viz.player.figures import text_of
from autograd.viz.player.gauges import Reading, Subject
from autograd.viz.player.narration import partner
from autograd.viz.player.page import scene_style
from autograd.viz.player.scene import Rect, Scene
from autograd.viz.player.story import Frame, Phase, Story

MOST_PAGES = 1_000
# The room for the picture on a page, in points, and how far the picture may be scaled to fit it.
STAGE_WIDTH, STAGE_HEIGHT, MARGIN = 912, 380, 8
SMALLEST_SCALE, CLOSE_UP, LARGEST_SCALE = 0.75, 1.0, 1.8


def slides(story: Story, title: str) -> bytes:
    """Typeset the story. Its text reaches Typst as data, so a label is never read as markup."""
    told = ((phase, frame) for phase, frames in story.tell() for frame in frames)
    frames = list(islice(told, MOST_PAGES + 1))
    if len(frames) > MOST_PAGES:
        raise ValueError(
            f"these slides would have more than {MOST_PAGES:,} pages: step through a smaller "
            "graph, or save the player as .html"
        )
    if not find_spec("typst"):
        raise ImportError(
            'slides need Typst: in your clone of stepgrad, run pip install ".[slides]"'
        )
    pages = [
        {"phase": phase.name, "svg": svg, "fault": frame.speech.fault}
        | {"lines": list(map(_runs, frame.speech[:3]))}
        for (phase, frame), svg in zip(frames, _pictures(story, frames))
    ]
    data = {"title": title, "colours": LIGHT, "stage": [STAGE_WIDTH, STAGE_HEIGHT], "pages": pages}
    template = files(__package__).joinpath("slides.typ").read_bytes()
    return typst.compile(template, format="pdf", sys_inputs={"story": json.dumps(data)})


def _pictures(story: Story, frames: Iterable[tuple[Phase, Frame]]) -> Iterator[str]:
    """Draw each frame, leaving out the boxes that are off its page."""
    scene, view = Scene(story), None
    style = re.sub(r"var\(--(\w+)\)", lambda name: LIGHT.get(name[1], FONT), scene_style())
    readings: dict[Subject, Reading] = {}
    for (_, ends), frame in frames:
        readings |= frame.changes
        step = frame.step
        wanted = [partner(step), ends.source(step), ends.target(step)] if step else [frame.node]
        boxes = [story.folding.box_of[x] for x in wanted if isinstance(x, Value)]
        view = _view(scene, [scene.places[box] for box in boxes], view)
        drawing = scene.svg(readings, _marks(story, frame), _lit(story, scene, frame), view)
        root = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="{} {} {} {}">'.format(*view)
        yield f"{root}<style>{style}</style>{drawing}</svg>"


def _runs(line: Template) -> list[tuple[str, str]]:
    """Split a line into runs of text, each with its part in the line."""
    return [
        (part, "") if isinstance(part, str) else (text_of(part.value), part.format_spec)
        for part in line
    ]


def _marks(story: Story, frame: Frame) -> dict[Subject, str]:
    """Light the operands, the factor, and the two ends of the step, as `web/scene.js` does."""
    if not frame.works:
        return {}
    faces, step = story.naming.faces, frame.step
    used = story.graph.inputs[frame.node]
    marks: dict[Subject, str] = {faces[x]: "used" for x in used}
    lit = [(step and partner(step), "factor"), (frame.node, "active")]
    for node, mark in [*lit, (step and step.operand, "active")]:
        if isinstance(node, Value):
            marks[faces[node]] = marks[story.folding.box_of[node]] = mark
    if frame.speech.fault:
        marks[story.folding.box_of[frame.node]] = "fault"
    return marks


def _lit(story: Story, scene: Scene, frame: Frame) -> str:
    """Draw over the arrow of a step, or over all those that lead to an operation."""
    node, step = frame.node, frame.step
    links = [
        story.folding.link(node, x, i)
        for i, x in enumerate(node.operands)
        if frame.works and isinstance(x, Value) and (step is None or step.position == i)
    ]
    paths = dict.fromkeys(scene.paths[link] for link in links if link in scene.paths)
    way = "back" if step and not story.forward else "ahead"
    return "".join(f'<path class="{way}" d="{path}"/>' for path in paths)


def _view(scene: Scene, boxes: list[Rect], before: Rect | None) -> Rect:
    """Show the whole picture if that is legible. Else keep in sight the last `boxes` that fit."""
    whole = scene.width + 2 * MARGIN, scene.height + 2 * MARGIN
    scale = min(STAGE_WIDTH / whole[0], STAGE_HEIGHT / whole[1], LARGEST_SCALE)
    scale = scale if scale >= SMALLEST_SCALE else CLOSE_UP
    room = STAGE_WIDTH / scale, STAGE_HEIGHT / scale

    def start(axis: int) -> float:
        spare = whole[axis] - room[axis]
        if spare <= 0:
            return spare / 2 - MARGIN
        spans = [(box[axis] - MARGIN, box[axis] + box[axis + 2] + MARGIN) for box in boxes]
        while True:
            low, high = min(spans)[0], max(end for _, end in spans)
            if high - low <= room[axis] or len(spans) == 1:
                break
            del spans[0]
        if before and before[axis] <= low and high <= before[axis] + room[axis]:
            return before[axis]
        return min(max((low + high - room[axis]) / 2, -MARGIN), spare - MARGIN)

    return Rect(start(0), start(1), *room)
