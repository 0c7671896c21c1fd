"""What the command prints."""

from textwrap import indent
from typing import Any

from autograd.command.formula import Formula
from autograd.core.backward import topological_order
from autograd.core.notation import TYPED, Term, atom
from autograd.core.value import Scalar, Value
from autograd.viz import steps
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


def backward(formula: Formula) -> str:
    """List each use of the chain rule."""
    return section("Backward", steps(formula.result))


def gradients(formula: Formula) -> str:
    """List the gradient of everything that has a name, inputs first."""
    named = names(topological_order(formula.result))
    y = named[formula.result]
    lines = [
        f"∂{y}/∂{named[x]} = {number(x.grad)}"
        if x in named
        else f"∂{y}/∂{x.label} = 0 ({y} does not depend on {x.label})"
        for x in [*formula.inputs.values(), *formula.computed]
        if x is not formula.result
    ]
    return section("Gradients", "\n".join(lines))


def _operation(node: Any, named: dict[Value, str]) -> str:
    def spell(x: Scalar) -> Term:
        return Term(named[x]) if isinstance(x, Value) else atom(number(x))

    return TYPED.write(node.op, node.operands, spell).text
