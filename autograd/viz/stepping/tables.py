"""The steps of a pass as plain text, cut off after `most` rows unless that is None."""

import math
from collections.abc import Sequence

from autograd.core.edges import Step
from autograd.core.notation import describe
from autograd.core.value import Value
from autograd.viz.formulas import with_rules
from autograd.viz.graph import Graph
from autograd.viz.stepping.passes import Descent
from autograd.viz.text import counted, number, printable, shorten, table


def backward_table(graph: Graph, steps: Sequence[Step], most: int | None) -> str:
    """Give each step of the backward pass a row."""
    lines = _steps(graph, steps, most, forward=False)
    if graph.fault:
        lines.append(f"not finite: {graph.fault[1]}")
    return "\n".join(lines)


def forward_table(graph: Graph, x: Value, steps: Sequence[Step], most: int | None) -> str:
    """Give each step of forward mode along `x` a row, and end with the result's slope."""
    slope = number(steps[-1].total if steps else 1.0)
    lines = _steps(graph, steps, most, forward=True)
    lines.append(f"∂{graph.names[graph.root]}/∂{graph.names[x]} = {slope}")
    failed = next((step.node for step in steps if not math.isfinite(step.total)), None)
    if failed is not None and failed.op:
        call = printable(describe(failed.op, failed.operands, failed.numbers))
        lines.append(f"not finite: {graph.names[failed]} = {call} has no finite slope")
    return "\n".join(lines)


def update_table(graph: Graph, descent: Descent, most: int | None) -> str:
    """Give each weight's step a row, and end with the result before and after."""
    rows = [["weight", "value", "−", "lr", "×", "grad", "=", "new"]]
    for weight, value, grad, new in descent.updates[:most]:
        step = ["−", number(descent.lr), "×", number(grad), "="]
        rows.append([graph.names[weight], number(value), *step, number(new)])
    lines = [table(rows, "<>>>>>>>"), *_rest(len(descent.updates), most, "more weight")]
    lines.append(f"{graph.names[graph.root]}: {number(descent.before)} → {number(descent.after)}")
    lines += [f"after the step, {failure}" for failure in list(descent.failures.values())[:1]]
    return "\n".join([*lines, descent.caveat])


def _steps(graph: Graph, steps: Sequence[Step], most: int | None, forward: bool) -> list[str]:
    arriving = "slope" if forward else "upstream"
    rows = [["step", "from", "to", "rule", arriving, "×", "local", "=", "contribution", "total"]]
    for i, (step, rule) in enumerate(with_rules(steps[:most], graph.names), 1):
        ends = (step.operand, step.node) if forward else (step.node, step.operand)
        edge = [str(i), *(graph.names[end] for end in ends), shorten(rule, 60)]
        product = [number(step.upstream), "×", number(step.local), "="]
        rows.append([*edge, *product, number(step.contribution), number(step.total)])
    return [table(rows, "><<<>>>>>>"), *_rest(len(steps), most, "more step")]


def _rest(count: int, most: int | None, noun: str) -> list[str]:
    if most is None or count <= most:
        return []
    return [f"… and {counted(count - most, noun)}; print shows them all"]
