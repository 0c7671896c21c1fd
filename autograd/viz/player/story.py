"""The story that the player and the slides tell: its phases, and the frames of each."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import isfinite
from typing import NamedTuple

from autograd.core.edges import Step, replay
from autograd.core.value import Value
from autograd.viz.folding.cards import cards
from autograd.viz.folding.levels import Folding
from autograd.viz.formulas import with_rules
from autograd.viz.player.gauges import Gauges, Reading, Subject
from autograd.viz.player.naming import Naming
from autograd.viz.player.narration import Narrator, Pass, Speech, Tally
from autograd.viz.player.order import box_by_box
from autograd.viz.stepping.passes import Descent, forward_steps


class Phase(NamedTuple):
    """A stretch of the story that has a button of its own."""

    name: str
    slopes: Pass
    """The pass whose slopes the picture shows during this phase, or is about to."""


class Frame(NamedTuple):
    """One moment: what is said, what changes in the picture, and where to look."""

    speech: Speech
    changes: dict[Subject, Reading]
    node: Value
    works: bool
    """Whether `node` is at work, or only the place to look while a phase opens or closes."""
    step: Step | None


class Story:
    """The values; then the backward pass and any `descent`, or a pass `along` each input."""

    def __init__(
        self, folding: Folding, along: Sequence[Value] = (), descent: Descent | None = None
    ) -> None:
        self.folding, self.graph, self.cards = folding, folding.graph, cards(folding)
        self.naming, self.forward = Naming(folding, self.cards), bool(along)
        self._passes = [Pass(seed, self.forward) for seed in along or [self.graph.root]]
        self._descent = descent

    def tell(self) -> Iterator[tuple[Phase, Iterator[Frame]]]:
        """Give each phase with its frames, which are made as they are read, and so in order."""
        teller, first = _Teller(self), self._passes[0]
        yield Phase("Values" if self.forward else "Forward", first), teller.values()
        for each in self._passes:
            name = f"Along {self.naming.names[each.seed]}" if self.forward else "Backward"
            yield Phase(name, each), teller.slopes(each)
        if self._descent:
            yield Phase("Update", first), teller.update(self._descent)


class _Teller:
    """Makes the frames of one telling."""

    def __init__(self, story: Story) -> None:
        self._folding, self._graph, self._naming = story.folding, story.graph, story.naming
        self._order, self._gauges = box_by_box(story.folding), Gauges(story.folding)
        self._narrator = Narrator(story.graph, story.naming)

    def _frame(
        self, speech: Speech, node: Value, works: bool = False, step: Step | None = None
    ) -> Frame:
        return Frame(speech, self._gauges.changes(), node, works, step)

    def values(self) -> Iterator[Frame]:
        """Compute each value."""
        values, operations = self._graph.values, [node for node in self._order if node.op]
        for node in self._order:
            if not node.op:
                self._gauges.set_value(node, values[node])
        broken = [x for x in self._order if not x.op and not isfinite(values[x])]
        first = (broken or operations or self._order)[0]
        yield self._frame(self._narrator.opening(broken), first)
        for i, node in enumerate(operations, 1):
            self._gauges.set_value(node, values[node])
            yield self._frame(self._narrator.operation(node, i, len(operations)), node, True)

    def slopes(self, current: Pass) -> Iterator[Frame]:
        """Take each step of a pass."""
        steps, slopes = self._run(current)
        expected, arrived = Counter(map(current.target, steps)), Counter[Value]()
        self._gauges.start_pass(slopes)
        for node in self._order:
            if node not in expected:
                self._gauges.set_slope(node, slopes[node], final=True)
        yield self._frame(self._narrator.seed(current), current.seed)

        totals: dict[Value, float] = {}
        for i, (step, rule) in enumerate(with_rules(steps, self._naming.names), 1):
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
            grads = {node: float(self._graph.grads[node]) for node in self._order}
            return list(replay(grads)), grads
        steps = list(forward_steps(self._order, current.seed))
        found = {current.seed: 1.0} | {step.node: step.total for step in steps}
        return steps, dict.fromkeys(self._order, 0.0) | found

    def update(self, descent: Descent) -> Iterator[Frame]:
        """Move each weight, and compute again what depends on them."""
        box_of = self._folding.box_of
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
        yield self._frame(self._narrator.outcome(descent), self._graph.root)
