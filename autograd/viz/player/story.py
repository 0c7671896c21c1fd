"""The story that the player and the slides tell: its phases, and the frames of each."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from autograd.core.edges import Step, replay
from autograd.core.value import Value
from autograd.viz.cards import cards
from autograd.viz.folding import Folding
from autograd.viz.formulas import with_rules
from autograd.viz.passes import Descent, forward_steps
from autograd.viz.player.gauges import Gauges, Reading, Subject
from autograd.viz.player.naming import Naming
from autograd.viz.player.narration import Narrator, Pass, Speech, Tally
from autograd.viz.player.order import box_by_box


class Frame(NamedTuple):
    """One moment: what is said, what changes in the picture, and where to look."""

    speech: Speech
    changes: dict[Subject, Reading]
    node: Value
    works: bool = False
    """Whether `node` is at work, or only the place to look while a phase opens or closes."""
    step: Step | None = None


@dataclass
class Phase:
    """A stretch of the story that has a button of its own."""

    name: str
    slopes: Pass
    """The pass whose slopes the picture shows during this phase, or is about to."""
    frames: list[Frame] = field(default_factory=list)


class Story:
    """The values; then the backward pass and any `descent`, or a pass `along` each input."""

    def __init__(
        self, folding: Folding, along: Sequence[Value] = (), descent: Descent | None = None
    ) -> None:
        self.folding, self.graph, self.cards = folding, folding.graph, cards(folding)
        self.naming = Naming(folding, self.cards)
        self._order, self._gauges = box_by_box(folding), Gauges(folding)
        self._narrator = Narrator(self.graph, self.naming)

        passes = [Pass(x, forward=True) for x in along] or [Pass(self.graph.root, forward=False)]
        self.phases = [Phase("Values" if along else "Forward", passes[0], list(self._values()))]
        for each in passes:
            name = f"Along {self.naming.names[each.seed]}" if each.forward else "Backward"
            self.phases.append(Phase(name, each, list(self._slopes(each))))
        if descent:
            self.phases.append(Phase("Update", passes[0], list(self._update(descent))))
        self.frames = [frame for phase in self.phases for frame in phase.frames]

    def _frame(
        self, speech: Speech, node: Value, works: bool = False, step: Step | None = None
    ) -> Frame:
        return Frame(speech, self._gauges.changes(), node, works, step)

    def _values(self) -> Iterator[Frame]:
        values, operations = self.graph.values, [node for node in self._order if node.op]
        for node in self._order:
            if not node.op:
                self._gauges.set_value(node, values[node])
        yield self._frame(self._narrator.opening(), (operations or self._order)[0])
        for i, node in enumerate(operations, 1):
            self._gauges.set_value(node, values[node])
            yield self._frame(self._narrator.operation(node, i, len(operations)), node, True)

    def _slopes(self, current: Pass) -> Iterator[Frame]:
        steps, slopes = self._run(current)
        expected, arrived = Counter(map(current.target, steps)), Counter[Value]()
        self._gauges.start_pass(slopes)
        for node in self._order:
            if node not in expected:
                self._gauges.set_slope(node, slopes[node], final=True)
        yield self._frame(self._narrator.seed(current), current.seed, True)

        totals: dict[Value, float] = {}
        for i, (step, rule) in enumerate(with_rules(steps, self.naming.names), 1):
            target = current.target(step)
            arrived[target] += 1
            final = arrived[target] == expected[target]
            if final:  # a sum taken box by box may round otherwise than the engine's
                step = step._replace(total=slopes[target])
            tally = Tally(arrived[target], expected[target], totals.get(target, 0.0))
            totals[target] = step.total
            self._gauges.set_slope(target, step.total, final)
            speech = self._narrator.step(current, step, rule, tally, i, len(steps))
            yield self._frame(speech, step.node, True, step)
        end = current.target(steps[-1]) if steps else current.seed
        yield self._frame(self._narrator.end_of_pass(current, slopes), end)

    def _run(self, current: Pass) -> tuple[list[Step], Mapping[Value, float]]:
        """Give the steps of a pass in the story's order, and the slopes that it ends with."""
        if not current.forward:
            grads = {node: float(self.graph.grads[node]) for node in self._order}
            return list(replay(grads)), grads
        steps = list(forward_steps(self._order, current.seed))
        found = {current.seed: 1.0} | {step.node: step.total for step in steps}
        return steps, dict.fromkeys(self._order, 0.0) | found

    def _update(self, descent: Descent) -> Iterator[Frame]:
        box_of = self.folding.box_of
        boxes = dict.fromkeys(box_of[update.weight] for update in descent.updates)
        rank = {box: i for i, box in enumerate(boxes)}
        updates = sorted(descent.updates, key=lambda update: rank[box_of[update.weight]])
        again = [node for node in self._order if node.op and node in descent.values]

        self._gauges.outdate(descent.values)
        yield self._frame(self._narrator.descent(descent), updates[0].weight)
        for i, update in enumerate(updates, 1):
            self._gauges.set_value(update.weight, update.new)
            yield self._frame(self._narrator.update(descent, update, i), update.weight, True)
        for i, node in enumerate(again, 1):
            self._gauges.set_value(node, descent.values[node])
            yield self._frame(self._narrator.again(descent, node, i, len(again)), node, True)
        yield self._frame(self._narrator.outcome(descent), self.graph.root)
