"""Differentiate a recording, by adding steps to it.

This is the chain rule of `core/modes.py` on step numbers in place of Values, which is several
times faster. It knows no derivative: each `Op`'s own rule is recorded once, and repeated.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce

from autograd.compiler.tracing.recording.rules import Rules
from autograd.compiler.tracing.recording.steps import ONE, ZERO, Recording
from autograd.core.choosing import take_op, where_op
from autograd.core.op import Op
from autograd.core.table import add, dot_op, multiply

type Edges = dict[int, Sequence[int]]
"""Steps in order, each with the step that holds its slope along each operand."""

type Terms = list[int]
"""Products to add up, given as a, b, a, b, ..."""


class Slopes:
    """Adds derivatives to a recording. Its methods take and return steps."""

    def __init__(self, recording: Recording, rules: Rules) -> None:
        self.recording, self._rules = recording, rules

    def gradient(self, y: int, xs: Sequence[int], scale: int = ONE) -> list[int]:
        """Give the slope of `scale * y` along each of `xs`."""
        return self._pull_back(self._edges(xs, [y]), [(y, scale)], xs, training=scale != ONE)

    def jacobian(self, ys: Sequence[int], xs: Sequence[int]) -> list[int]:
        """Give a row, or a column if there are fewer of those: whichever the seeds pick out."""
        edges, seeds = self._edges(xs, ys), self.recording.add_seeds(min(len(xs), len(ys)))
        if len(ys) <= len(xs):
            return self._pull_back(edges, zip(ys, seeds), xs)
        return self._push_forward(edges, dict(zip(xs, seeds)), ys)

    def hessian(self, y: int, xs: Sequence[int]) -> list[int]:
        """Give the seeds' column of second derivatives, by forward mode on the gradient."""
        first, seeds = self.gradient(y, xs), self.recording.add_seeds(len(xs))
        return self._push_forward(self._edges(xs, first), dict(zip(xs, seeds)), first)

    def _edges(self, xs: Iterable[int], ys: Iterable[int]) -> Edges:
        """Find the steps that lie between `xs` and `ys`, and run each one's rule once."""
        steps, moving, between = self.recording.steps, set(xs), []
        for step, (op, args, _) in enumerate(steps):
            if args and not moving.isdisjoint(args) and (type(op) is not str or op in _LINEAR):
                moving.add(step)
                between.append(step)
        needed = set(ys)
        for step in reversed(between):
            if step in needed:
                needed.update(steps[step][1])
        self._moving = moving
        return {step: self._local(step) for step in between if step in needed}

    def _local(self, step: int) -> Sequence[int]:
        op, args, _ = self.recording.steps[step]
        if not isinstance(op, Op) or op is take_op:
            return ()
        rule = self._rules.get(op, "partials", 1 + len(args))
        return self.recording.include(rule, (step, *args))

    def _total(self, terms: Terms) -> int:
        if len(terms) == 2:
            a, b = terms
            return b if a == ONE else a if b == ONE else self.recording.add(multiply, (a, b))
        if len(terms) == 4:
            return self.recording.add(add, (self._total(terms[:2]), self._total(terms[2:])))
        return self.recording.add(dot_op, (*terms[::2], *terms[1::2]))

    def _push_forward(self, edges: Edges, rates: dict[int, int], ys: Sequence[int]) -> list[int]:
        """Forward mode: find how fast each of `ys` moves, given the `rates` of some steps."""
        steps, new = self.recording.steps, self.recording.add
        for step, slopes in edges.items():
            op, args, _ = steps[step]
            if op is where_op or not slopes:  # it only passes numbers on, so also their rates
                moved = [rates.get(i, ZERO) for i in args]
                picking = slice(0, None, 2) if op == "bag" else slice(0, 1)
                moved[picking] = [ZERO] * len(args[picking])
                if any(moved):
                    moved[picking] = args[picking]
                    rates[step] = new(op, tuple(moved))
                continue
            terms: Terms = []
            for operand, slope in zip(args, slopes):
                if operand in rates and slope != ZERO:
                    terms += rates[operand], slope
            if terms:
                rates[step] = self._total(terms)
        return [rates.get(y, ZERO) for y in ys]

    def _pull_back(
        self, edges: Edges, ys: Iterable[tuple[int, int]], xs: Sequence[int], training: bool = False
    ) -> list[int]:
        """Reverse mode: find the slope along each of `xs` of the sum of some (y, scale) products.

        Both branches of a `where` are in the recording, and the one not taken may hold NaN. So a
        share of the gradient travels with a *gate*: the step that tells whether it counts.
        """
        steps, moving, new = self.recording.steps, self._moving, self.recording.add
        arriving: dict[int, dict[int, Terms]] = defaultdict(lambda: defaultdict(list))
        always = arriving[ONE]  # by gate, then by step
        for y, scale in ys:
            always[y] += scale, ONE
        gates_of: dict[int, dict[int, None]] = defaultdict(dict)  # those other than ONE

        def send(step: int, gate: int, *term: int) -> None:
            arriving[gate][step] += term
            if gate != ONE:
                gates_of[step][gate] = None

        def gather(step: int) -> tuple[int, int]:
            terms, gates = always.pop(step, []), gates_of.pop(step, None)
            if not gates:
                return (self._total(terms), ONE) if terms else (ZERO, ZERO)
            totals = {gate: self._total(arriving[gate].pop(step)) for gate in gates}
            if len(totals) == 1 and not terms:
                return totals.popitem()[::-1]
            open_ = ONE if terms else reduce(lambda a, b: new("max", (a, b)), gates)
            for gate, total in totals.items():
                terms += self._through(total, gate), ONE
            return self._total(terms), open_

        # The lookups in one column wait for the earliest of them, and then hand back together.
        takes = [step for step in edges if steps[step][0] is take_op]
        earliest = {steps[step][1][1:]: step for step in reversed(takes)}
        bags: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for step, slopes in reversed(edges.items()):
            op, args, _ = steps[step]
            upstream, gate = gather(step)
            if op is take_op:
                bag = bags[column := args[1:]]
                bag += (args[0], self._through(upstream, gate)) if gate != ZERO else ()
                if earliest[column] == step and bag:
                    for element, *share in self._shares(column, bag):
                        send(element, *share, ONE)
            elif gate == ZERO:
                continue
            elif op is where_op:  # the slope is 1 where a branch is taken
                for branch, taken in zip(args[1:], slopes[1:]):
                    if branch in moving:
                        send(branch, self._total([gate, taken]), upstream, ONE)
            else:
                # In training a gate ends at the first weight, or each weight would need its own.
                # A NaN that it would have hidden only fails the step.
                is_plain = training and steps[step][2] <= ONE
                if gate != ONE and is_plain and not self.recording.leaves.keys().isdisjoint(args):
                    upstream, gate = self._through(upstream, gate), ONE
                for operand, slope in zip(args, slopes):
                    if operand not in moving:
                        continue
                    if gate == ONE:
                        always[operand] += upstream, slope
                    else:
                        send(operand, gate, upstream, slope)
        total, plain = self._total, always.get  # most weights have no gate
        return [
            total(terms) if (terms := plain(x)) and x not in gates_of else self._through(*gather(x))
            for x in xs
        ]

    def _shares(self, column: Sequence[int], bag: list[int]) -> Iterable[tuple[int, int, int]]:
        """Give each element of a column its gate, and the sum of the gradients that picked it."""
        recording, new = self.recording, self.recording.add
        contents, picks = new("bag", tuple(bag)), None
        for k, element in enumerate(column):
            if element in self._moving:
                position, gate = recording.constant(float(k)), ONE
                if element not in recording.leaves:  # it has a past, which may hold NaN
                    picks = picks or new("bag", tuple([j for i in bag[::2] for j in (i, ONE)]))
                    gate = new("ne", (new("share", (position, picks)), ZERO))
                yield element, gate, new("share", (position, contents))

    def _through(self, share: int, gate: int) -> int:
        # Not a product: where the gate is shut, the share may well be NaN.
        return share if gate in (ONE, ZERO) else self.recording.add(where_op, (gate, share, ZERO))


_LINEAR = ("bag", "share")
