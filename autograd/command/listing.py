"""What the command prints."""

from math import isfinite, isnan
from textwrap import indent
from typing import Any

from autograd.command.formula import Formula
from autograd.core.backward import topological_order
from autograd.core.edges import Step, replay
from autograd.core.notation import TYPED, Term, atom, describe
from autograd.core.value import Scalar, Value
from autograd.viz.text import names, number, shorten, table


def section(title: str, body: object) -> str:
    return f"{title}\n{indent(str(body), '  ')}\n"


def forward(formula: Formula) -> str:
    """List the inputs, then each operation, under the names that the steps use."""
    named = names(topological_order(formula.result))
    given = {name: x.data for name, x in formula.inputs.items()}
    rows = [[name, f"= {number(x)}", ""] for name, x in given.items()]
    rows += [[name, f"= {number(x)}", "(a constant)"] for name, x in formula.constants.items()]
    for node, name in named.items():
        if node.op is not None:
            rows.append(
                [name, f"= {shorten(_operation(node, named), 80)}", f"= {number(node.data)}"]
            )
        elif node.label not in given:
            rows.append([name, f"= {number(node.data)}", ""])
    return section("Forward", table(rows, "<<<"))


def gradients(formula: Formula, grads: dict[Value, float]) -> str:
    """List the gradient of everything that has a name, inputs first, or why there is none."""
    named, causes = names(grads), _causes(grads)
    y = named[formula.result]

    def line(x: Value) -> str:
        if x not in grads:
            return f"∂{y}/∂{x.label} = 0 ({y} does not depend on {x.label})"
        if x in causes:
            return f"∂{y}/∂{named[x]} has no value: {_reason(causes[x], named)}"
        return f"∂{y}/∂{named[x]} = {number(grads[x])}"

    listed = [x for x in [*formula.inputs.values(), *formula.computed] if x is not formula.result]
    return section("Gradients", "\n".join(map(line, listed)))


def _causes(grads: dict[Value, float]) -> dict[Value, Step]:
    """Map each node whose gradient is not finite to the step where that began."""
    causes: dict[Value, Step] = {}
    for step in replay(grads):
        if not isfinite(step.total):
            causes.setdefault(step.operand, causes.get(step.node, step))
    return causes


def _reason(step: Step, named: dict[Value, str]) -> str:
    node: Any = step.node
    call = describe(node.op, node.operands, node.numbers)
    if isfinite(step.local):
        return f"it grows too large for a float at {call}"
    edge = f", since {node.op.domain}" if isnan(step.local) and node.op.domain else ""
    return f"{call} has no finite slope along {named[step.operand]}{edge}"


def _operation(node: Any, named: dict[Value, str]) -> str:
    def spell(x: Scalar) -> Term:
        return Term(named[x]) if isinstance(x, Value) else atom(number(x))

    return TYPED.write(node.op, node.operands, spell).text
