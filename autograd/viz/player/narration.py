"""All that the player and the slides say.

A line is a template string, so that its numbers stay apart from its words. A field's format names
its part in the line: `local` for a local slope, `result`, or `blank` for what the quiz asks.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from math import isfinite
from string.templatelib import Template
from typing import NamedTuple

from autograd.core.edges import Step
from autograd.core.notation import BLACKBOARD
from autograd.core.table import dot_op, multiply
from autograd.core.value import Scalar, Value
from autograd.viz.formulas import as_factor
from autograd.viz.graph import Graph
from autograd.viz.player.figures import PRECISE, factor, figure, told_apart
from autograd.viz.player.naming import Naming, in_numbers
from autograd.viz.stepping.passes import Descent, Update
from autograd.viz.text import counted


class Pass(NamedTuple):
    """A pass of the chain rule, which starts at `seed` with a slope of 1."""

    seed: Value
    forward: bool

    def source(self, step: Step) -> Value:
        """Give the node whose slope is passed on."""
        return step.operand if self.forward else step.node

    def target(self, step: Step) -> Value:
        """Give the node whose slope gains."""
        return step.node if self.forward else step.operand


class Tally(NamedTuple):
    """A step brings the `nth` of the `expected` contributions to a total that held `before`."""

    nth: int
    expected: int
    before: float


class Question(NamedTuple):
    """What the quiz shows in place of an equation and its remark."""

    equation: Template
    remark: Template
    answer: float
    slack: float
    """How far off a right answer may be."""


class Speech(NamedTuple):
    """The words of one frame. If something is not finite, `fault` says why in place of a remark."""

    heading: Template
    equation: Template
    remark: Template = t""
    question: Question | None = None
    fault: bool = False


def partner(step: Step) -> Scalar | None:
    """Find what the step's operand is multiplied by, if the node is a product or a sum of them."""
    operands = step.node.operands
    return operands[step.position - len(operands) // 2] if step.node.op in _PRODUCTS else None


_PRODUCTS = (multiply, dot_op)


class Narrator:
    """Finds the words for each kind of frame, in the order of the story."""

    def __init__(self, graph: Graph, naming: Naming) -> None:
        self._graph, self._naming, self._names = graph, naming, naming.names
        self._root, self._inputs = naming.names[graph.root], sum(not x.op for x in graph.nodes)
        self._first_fault: Template | None = None
        self._value_fault: Template | None = None
        self._slope = cache(self._write_slope)

    def opening(self, broken: Sequence[Value]) -> Speech:
        """Introduce the values, or name the first of the inputs that are `broken`."""
        heading, equation = t"Forward pass", t"Only the inputs have values so far."
        if broken:
            self._value_fault = t"The input {self._names[broken[0]]} is not finite."
            return self._fault(heading, equation, self._value_fault)
        remark = t"Each step computes one more, up to {self._root}."
        return Speech(
            heading, equation, t"{changed}" if (changed := self._graph.changed) else remark
        )

    def operation(self, node: Value, i: int, count: int) -> Speech:
        """Compute one value."""
        definition, y = self._naming.definition(node), self._graph.values[node]
        heading = t"Forward pass, operation {i} of {count}{self._naming.place(node)}"
        equation = t"{definition} = {in_numbers(node, node.numbers)} = {figure(y):result}"
        if not isfinite(y):
            why = self._bad_value(node, node.numbers)
            self._value_fault = self._value_fault or why
            return self._fault(heading, equation, why)
        if _is_long(node):  # not every term is shown, so nobody could work it out
            return Speech(heading, equation)
        asked = t"{definition} = {in_numbers(node, node.numbers, PRECISE)} = {'':blank}"
        question = Question(asked, t"What does it come to?", y, _slack(y, node.numbers))
        return Speech(heading, equation, question=question)

    def seed(self, current: Pass) -> Speech:
        """Start a pass."""
        name = self._names[current.seed]
        equation = t"{self._slope(current, current.seed)} = {figure(1.0):result}"
        remark = t"{name} changes one for one with itself. "
        if current.forward:
            # A bad value spoils every pass, but a bad slope only those that meet it.
            self._first_fault = self._value_fault
            remark += t"Whatever does not depend on it has a slope of 0."
            return Speech(t"Forward mode along {name}", equation, remark)
        return Speech(t"Backward pass", equation, remark + t"Every other gradient starts at 0.")

    def step(self, current: Pass, step: Step, rule: str, tally: Tally, i: int, n: int) -> Speech:
        """Use the chain rule once."""
        source = self._slope(current, current.source(step))
        target = self._slope(current, current.target(step))
        title = "Forward mode" if current.forward else "Backward pass"
        heading = t"{title}, step {i} of {n}, through " + self._through(step)
        upstream = factor(step.upstream)
        equation = (
            t"{target} += {source} × {as_factor(rule):local} = {upstream} × "
            t"{factor(step.local):local} = {figure(step.contribution):result}"
        )
        if not isfinite(step.total):
            return self._fault(heading, equation, self._bad_slope(step, tally, source, target))
        asked = t"{target} += {source} × {'local slope':local} = {upstream} × {'':blank}"
        slack = _slack(step.local, [self._graph.values[step.node], 1.0])
        question = Question(asked, self._ask(step), step.local, slack)
        return Speech(heading, equation, _sum_so_far(step, tally, target), question)

    def end_of_pass(self, current: Pass, slopes: Mapping[Value, float]) -> Speech:
        """Say what a pass has found, and what it would cost to find the rest."""
        root, inputs = self._graph.root, self._inputs
        if current.forward:
            name, others = self._names[current.seed], inputs - (current.seed.op is None)
            heading = t"End of forward mode along {name}"
            equation = t"{self._slope(current, root)} = {figure(slopes[root]):result}"
            remark = t"One pass gave the slope of every value along {name}."
            if others:
                remark += t" Any other input needs a pass of its own, and there "
                remark += t"{'is 1' if others == 1 else f'are {others:,}'}. "
                remark += t"One backward pass serves every input, but only one result."
        else:
            heading, equation = t"End of the backward pass", t"Every gradient is final."
            remark = t"One pass gave the slope of {self._root} along {counted(inputs, 'input')}. "
            remark += t"Another result would need a pass of its own."
            if spoilt := sum(not isfinite(x) for x in slopes.values()):
                equation = t"{counted(spoilt, 'gradient')} could not be found."
            elif self._first_fault:
                equation = t"These gradients rest on a value that is not finite."
        if self._first_fault:
            return Speech(heading, equation, self._first_fault, fault=True)
        return Speech(heading, equation, remark)

    def descent(self, descent: Descent) -> Speech:
        """Introduce the update."""
        count, lr = counted(len(descent.updates), "weight"), figure(descent.lr, PRECISE)
        equation = t"new weight = weight − {lr} × gradient"
        remark = t"A small step against the gradient lowers {self._root}. "
        return Speech(t"Update of {count}", equation, remark + t"The faded values will change.")

    def update(self, descent: Descent, update: Update, i: int) -> Speech:
        """Move one weight."""
        weight, value, grad, moved = update
        name, slope = self._names[weight], self._slope(Pass(self._graph.root, False), weight)
        (old, new), lr = told_apart(value, moved), figure(descent.lr, PRECISE)
        heading = t"Update, weight {i} of {len(descent.updates)}{self._naming.place(weight)}"
        work = t"{name} ← {name} − {lr} × {slope} = {old} − {lr} × {factor(grad, PRECISE)} = "
        equation = work + t"{new:result}"
        if not isfinite(moved):
            why = "is too large for a float" if isfinite(grad) else "needs a finite gradient"
            return self._fault(heading, equation, t"The step of {name} {why}.")
        if moved == value:
            return Speech(heading, equation, t"{name} stays where it is.")
        effect, way = ("raises", "down") if grad > 0 else ("lowers", "up")
        remark = t"A larger {name} {effect} {self._root}, so {name} goes {way}: {old} → {new}."
        slack = max(min(abs(moved) / 100, abs(moved - value) / 4), abs(moved - value) / 100)
        question = Question(work + t"{'':blank}", t"What is the new weight?", moved, slack)
        return Speech(heading, equation, remark, question)

    def again(self, descent: Descent, node: Value, i: int, count: int) -> Speech:
        """Compute one value from the new weights."""
        numbers, y = descent.numbers(node), descent.values[node]
        old, new = told_apart(self._graph.values[node], y)
        heading = t"With the new weights, operation {i} of {count}{self._naming.place(node)}"
        worked = in_numbers(node, numbers, PRECISE)
        equation = t"{self._naming.definition(node)} = {worked} = {new:result}"
        if node in descent.failures:
            return self._fault(heading, equation, t"{descent.failures[node]}.")
        if not isfinite(y):
            return self._fault(heading, equation, self._bad_value(node, numbers))
        return Speech(heading, equation, t"Before the update it was {old}.")

    def outcome(self, descent: Descent) -> Speech:
        """Compare the result before and after the update."""
        heading, (old, new) = t"After the update", told_apart(descent.before, descent.after)
        if self._first_fault and not isfinite(descent.after):
            equation = t"{self._root} was {old}, and is now {new:result}"
            return Speech(heading, equation, self._first_fault, fault=True)
        if descent.after < descent.before:
            equation = t"{self._root} falls from {old} to {new:result}"
            remark = "Training repeats these three phases."
        elif descent.after > descent.before:
            equation = t"{self._root} rises from {old} to {new:result}"
            remark = "The step was too long: try a smaller lr."
        else:
            equation, remark = t"{self._root} stays at {new:result}", "The step made no difference."
        return Speech(heading, equation, t"{remark} {descent.caveat}")

    def _write_slope(self, current: Pass, node: Value) -> str:
        over, under = (node, current.seed) if current.forward else (current.seed, node)
        return f"∂{self._naming.term(over)}/∂{self._naming.term(under)}"

    def _through(self, step: Step) -> Template:
        """Write the node's operation. Of a long sum of products, show the one that matters."""
        node, place = step.node, self._naming.place(step.node)
        if not (_is_long(node) and node.op is dot_op):
            return t"{self._naming.definition(node)}{place}"
        half = len(node.operands) // 2
        a, b = (
            self._naming.term(x) if isinstance(x, Value) else factor(x, PRECISE)
            for x in node.operands[step.position % half :: half]
        )
        return t"{self._names[node]} = … + {a}·{b} + …{place}"

    def _ask(self, step: Step) -> Template:
        """Ask for a local slope, and give every number that it can depend on."""
        node, operand = step.node, step.operand
        asked = t"What is the slope of {self._names[node]} along {self._names[operand]}"
        if _is_long(node):
            given = [operand, partner(step), node]
        else:
            given = [*node.operands, node]
            uses = [i for i, x in enumerate(node.operands) if x is operand]
            if len(uses) > 1:
                asked += t", counting only use {uses.index(step.position) + 1} of its {len(uses)}"
            # In y = w·x + w, the slope along the edge from w leaves out the way through w·x.
            for x in dict.fromkeys(self._graph.inputs[node]):
                if x is not operand and x.op:
                    asked += t", with {self._names[x]} held fixed"
        for i, x in enumerate(dict.fromkeys(x for x in given if isinstance(x, Value))):
            name, value = self._names[x], figure(self._graph.values[x], PRECISE)
            asked += t", {name} = {value}" if i else t"? Here {name} = {value}"
        return asked + t"."

    def _fault(self, heading: Template, equation: Template, why: Template) -> Speech:
        self._first_fault = self._first_fault or why
        return Speech(heading, equation, why, fault=True)

    def _bad_value(self, node: Value, numbers: Iterable[float]) -> Template:
        if all(map(isfinite, numbers)):
            return t"{self._naming.definition(node)} does not fit in a float."
        return t"{self._names[node]} is made from a number that is not finite."

    def _bad_slope(self, step: Step, tally: Tally, source: str, target: str) -> Template:
        if not isfinite(step.upstream):
            return t"{source} is not finite, so {target} cannot be found either."
        if not isfinite(step.local):
            name, worked = self._names[step.node], in_numbers(step.node, step.node.numbers)
            return t"{name} = {worked} has no finite slope, so {target} cannot be found."
        if not isfinite(tally.before):
            return t"An earlier contribution was not finite, so {target} cannot be found."
        return t"{target} is too large for a float."


def _sum_so_far(step: Step, tally: Tally, target: str) -> Template:
    (nth, expected, before), total = tally, figure(step.total)
    if expected == 1:
        return t"That is its only contribution, so {target} = {total} is final."
    line = t"Contribution {nth} of {expected}: {target} = "
    if nth > 1:
        line += t"{figure(before)} + {factor(step.contribution)} = "
    if nth == expected:
        return line + t"{total} is final."
    return line + t"{total} so far, with {expected - nth} still to come."


def _is_long(node: Value) -> bool:
    """Tell whether the node's formula leaves out some of its operands."""
    assert node.op is not None
    return len(node.operands) > BLACKBOARD.most_terms * max(node.op.lists, 1)


def _slack(answer: float, given: Iterable[float]) -> float:
    """Allow 1%, or if the numbers given nearly cancel, what their last shown digit is worth."""
    smallest = min((abs(x) for x in given if x and isfinite(x)), default=0.0)
    return max(abs(answer) / 100, smallest * 10.0 ** (1 - PRECISE))
