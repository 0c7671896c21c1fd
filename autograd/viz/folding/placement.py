"""The boxes of a coarse picture while they are being filled, and then the frames around them."""

from collections import Counter
from collections.abc import Container, Hashable

from autograd.core.marks import Call
from autograd.core.value import Value
from autograd.viz.folding.boxes import Box, Frame
from autograd.viz.folding.stages import Stage, depths, stages
from autograd.viz.graph import Graph
from autograd.viz.records import Index, part_name
from autograd.viz.text import listed


class Placement:
    """Which box each node is in so far. The insides of the `closed` calls are out of sight."""

    def __init__(self, graph: Graph, closed: Container[Call]) -> None:
        records = graph.records
        self.graph, self.records = graph, records
        crossing = set(records.arguments).union(*records.results.values())
        self.depth = depths(graph, lambda node: node.label or node in crossing)
        self.stages = stages(graph, self.depth, closed)
        self._drawn = {
            call: next(filter(self.stages.__contains__, records.around(call)))
            for call in records.calls
        }
        self.home = {node: self._drawn[call] for node, call in records.call.items()}
        """For each node that a call made, the innermost call that has a stage."""
        self.boxes: dict[Hashable, Box] = {}
        self.box_of: dict[Value, Box] = {}
        self.stage_of: dict[Box, Stage | None] = {}

    def stage(self, node: Value) -> Stage | None:
        """Find the stage that made `node`."""
        return self.stages[self.home[node]] if node in self.home else None

    def is_sealed(self, node: Value) -> bool:
        """Tell whether `node` lies inside a closed stage, and is none of its results."""
        stage = self.stage(node)
        return bool(stage and stage.is_closed and node not in self.records.results[self.home[node]])

    def argument(self, node: Value) -> tuple[Stage, Index] | None:
        """Find the stage that was given `node`, and the node's place in all that it was given."""
        if node not in self.records.arguments:
            return None
        taker, index = self.records.arguments[node]
        stage = self.stages[call := self._drawn[taker]]
        return stage, stage.rows[call] + index

    def show(self, key: Hashable, stage: Stage | None, node: Value, index: Index | None) -> Box:
        """Show `node` in the box that goes by `key`, at `index` if its place is known."""
        if key not in self.boxes:
            self.boxes[key] = Box()
            self.stage_of[self.boxes[key]] = stage
        box = self.box_of[node] = self.boxes[key]
        box.shown.append(node)
        if index is not None:
            box.index[node] = index
        return box

    def hide(self, node: Value, box: Box) -> None:
        """Fold `node` into `box`."""
        self.box_of[node] = box
        box.hidden.append(node)

    def add_frames(self) -> None:
        """Put a frame round each stage of several boxes. A single box names its stage itself."""
        counts = Counter(s for stage in self.stage_of.values() if stage for s in stage.outwards())
        holders = {stage.outer for stage in self.stages.values()}
        direct = {stage: box for box, stage in self.stage_of.items()}
        frames: dict[Stage | None, Frame | None] = {None: None}
        for stage in dict.fromkeys(self.stages.values()):
            part, frames[stage] = stage.part, frames[stage.outer]
            name = part_name(part)
            kind = f"layer {part.path}" if part.path.isdigit() else part.kind
            is_whole_model = stage in holders and is_model(stage.run.members[0]) and not stage.when
            if counts[stage] == 1 and stage in direct:
                box = direct[stage]
                maker = kind if box.title == name else name
                box.maker = listed(maker * (maker != box.title), stage.when or box.maker)
                box.calls = stage.run.members
            elif not is_whole_model:
                frames[stage] = Frame(
                    listed(name, kind * (kind != name), stage.when), frames[stage]
                )
        for box, within in self.stage_of.items():
            box.frame = frames[within]
            is_result = within and box is self.boxes.get((within, ""))
            if is_result and box.frame and not box.calls and len(box.shown) > 1:
                box.title = "result"  # the frame has the name


def is_model(call: Call) -> bool:
    """Tell a call of a whole model from that of a part of one."""
    return call.outer is None and call.part.role == "module" and not call.part.path
