"""Check the engine's own gradients, and find the rule behind a wrong one."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from autograd.check.differences import Verdict, first_step, judge
from autograd.check.graph import Graph
from autograd.check.probe import Probe
from autograd.check.report import GradientError, Partial, Report
from autograd.core.backward import gradients
from autograd.core.faults import not_finite
from autograd.core.notation import describe
from autograd.core.value import Value

OUTSIDE = (
    "the numbers differ, yet every rule is right: f works outside the graph "
    "(detach, .data, .item), or branches right at this point"
)


def check_engine(probe: Probe) -> Report:
    """Check each output along each input. Of many outputs, skip those that it leaves alone."""
    for y in probe.outputs.values():
        if not math.isfinite(y.data):
            return Report(obstacle=str(not_finite(y, gradients(y), [])))
    return Report(tuple(_partials(probe)))


def _partials(probe: Probe) -> Iterator[Partial]:
    claims = [gradients(y) for y in probe.outputs.values()]
    for name, x in probe.inputs.items():
        line, moves = probe.along(x), probe.graph.follow(x)
        left, right = (line(x.data + side * first_step(x.data)) for side in (-1, 1))
        for j, (output, y) in enumerate(probe.outputs.items()):
            if y not in moves and left[j] == y.data == right[j]:  # no path, and no change
                if len(claims) == 1:
                    yield Partial(output, name, x.data, 0.0, 0.0, 0.0)
                continue
            claim = float(claims[j].get(x, 0.0))
            verdict, found = judge(
                claim, _pick(line, j), x.data, probe.graph.noise(moves, claims[j])
            )
            partial = Partial(output, name, x.data, claim, found.slope, found.error)
            if verdict.suspect:
                partial = partial._replace(doubt=_accuse(partial, probe.graph, y, moves))
            elif verdict is not Verdict.RIGHT:
                partial = partial._replace(doubt=verdict.value)
            if not math.isfinite(claim):
                partial = partial._replace(doubt=str(not_finite(y, claims[j], [x])))
            yield partial


def _pick(line: Callable[[float], list[float]], j: int) -> Callable[[float], float]:
    return lambda number: line(number)[j]


def _accuse(partial: Partial, graph: Graph, y: Value, moves: dict[Value, float]) -> str:
    """Raise if a rule is wrong on its own too. Else the mismatch proves nothing: say why."""
    doubt = OUTSIDE
    for edge, verdict, found in graph.audit(y, moves):
        if verdict is Verdict.RIGHT:
            continue
        node: Any = edge.node
        call = describe(node.op, node.operands, node.numbers)
        if verdict is Verdict.WRONG:
            along = f" along operand {edge.position + 1}" if len(node.numbers) > 1 else ""
            raise GradientError(
                f"{partial.mismatch('backward')}\n"
                f"The rule of {node.op.name!r} is at fault: for {call} it gives a slope of "
                f"{edge.slope:.9g}{along}, and finite differences give {found.slope:.9g}",
                node.op,
            )
        if verdict is not Verdict.ROUNDING or doubt is OUTSIDE:
            doubt = f"the numbers differ, but at {call} {verdict.value}"
    return doubt
