"""Recognise the usual slips in a hand-written backward pass, from the numbers that they give."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from autograd.check.differences import first_step
from autograd.check.probe import Probe
from autograd.check.report import Partial
from autograd.core import table
from autograd.core.edges import replay
from autograd.core.errors import MATH_ERRORS
from autograd.core.op import Op
from autograd.core.value import Value

PADDING = (
    "Check the indices: the backward pass must read the very elements that the forward pass "
    "read. If f pads its input, pad it the same way here, and crop by the same amount."
)
SUSPECTS = 24  # how many wrong partials to look into


class Squash(NamedTuple):
    """A function whose slope is a `rule` of its output, which people apply to its input."""

    says: str
    op: Op
    rule: Callable[[float], float]
    inverse: Callable[[float], float]


SQUASHES = [
    Squash("out·(1 − out)", table.sigmoid, lambda y: y * (1 - y), lambda y: math.log(y / (1 - y))),
    Squash("1 − out²", table.tanh, lambda y: 1 - y * y, math.atanh),
]


def diagnose(
    wrong: list[Partial], probe: Probe, weights: list[float], grads: dict[Value, float]
) -> str:
    """Give the advice that best fits the `wrong` partials."""
    if any(not math.isfinite(p.gradient) for p in wrong):
        return "Look for a division by 0 or an overflow in the backward pass."
    for partial in wrong[:: math.ceil(len(wrong) / SUSPECTS)]:
        for result, advice in _slips(partial, probe, weights, grads):
            if result and _same(result, partial.gradient):
                return advice

    claims, truths = [p.gradient for p in wrong], [p.numeric for p in wrong]
    if not any(claims):
        return "These are 0, though f depends on them: the backward pass never reaches them."
    if all(_same(-claim, truth) for claim, truth in zip(claims, truths, strict=True)):
        return "The size is right and the sign is wrong."
    if len(wrong) > 1 and all(truths):
        ratio = claims[0] / truths[0]
        if all(_same(c, ratio * t) for c, t in zip(claims, truths, strict=True)):
            return f"Each is {ratio:.6g} times the right number: look for a constant factor."
        if all(map(_same, sorted(claims), sorted(truths))):
            return "The numbers are right but out of place: look for a transpose or a flip."
    if any("][" in p.input for p in wrong):
        return PADDING
    return "Compare your steps, one by one, with those of steps(y)."


def _slips(
    partial: Partial, probe: Probe, weights: list[float], grads: dict[Value, float]
) -> Iterator[tuple[float, str]]:
    """List what each slip would have made of this partial, with the advice for it."""
    x = probe.inputs[partial.input]
    moves = probe.graph.follow(x)
    overwritten = (
        "Yours for {} counts only one of several uses of {}. The gradients of all uses add up: "
        "write += where you have =."
    ).format

    for step in replay(grads):
        if step.operand in moves:
            lost = (grads[step.operand] - step.contribution) * moves[step.operand]
            reused = step.operand.label or "a value"
            yield partial.numeric - lost, overwritten(partial.input, reused)

    # Where f records no graph, its outputs are the only uses in sight.
    line, h = probe.along(x), first_step(x.data) / 1000
    sides = zip(line(x.data - h), line(x.data + h), strict=True)
    slopes = [(right - left) / (2 * h) for left, right in sides]
    for weight, slope in zip(weights, slopes, strict=True):
        yield weight * slope, overwritten(partial.input, "it")
    yield sum(slopes), "Yours ignores the upstream gradient: multiply each local slope by it."

    for says, op, rule, inverse in SQUASHES:
        inputs = [node.data for node in moves]
        for y in probe.numbers:  # with no graph, an output may still be the squash itself
            with suppress(*MATH_ERRORS):
                inputs.append(inverse(y))
        for z in inputs:
            if right := rule(op(z)):
                advice = f"The slope of {op.name} is {says}, from its output. Yours uses its input."
                yield partial.numeric / right * rule(z), advice


def _same(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-6)
