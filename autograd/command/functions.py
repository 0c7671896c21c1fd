"""The functions that a formula can call: those in the table of operations, and other names."""

from typing import Any

from autograd.core.choosing import take, where
from autograd.core.notation import arity
from autograd.core.op import OPS, Op
from autograd.core.table import dot
from autograd.viz.text import counted

FUNCTIONS = {name: op for name, op in OPS.items() if name.isidentifier() and name != "neg"}
ALIASES = {"ln": "log", "max": "maximum", "min": "minimum", "pow": "**", "σ": "sigmoid"}


def find_function(name: str) -> Op | None:
    """Look `name` up. ReLU is relu, but Σ is not σ."""
    name = name.lower() if name.isascii() else name
    return OPS[ALIASES[name]] if name in ALIASES else FUNCTIONS.get(name)


def unknown_function(name: str) -> str:
    """Say what to write instead of `name`."""
    product = f" (to multiply, write {name}*(...))" if len(name) < 3 else ""
    return f"unknown function {name}{product}; there are {', '.join(sorted(FUNCTIONS))}"


def call(op: Op, arguments: list[Any]) -> Any:
    """Apply `op`. One that takes any number of operands also takes them as a list."""
    lists = [x for x in arguments if isinstance(x, list)]
    if op is OPS["dot"]:
        if len(lists) != 2 or len(arguments) != 2:
            raise ValueError("dot takes two lists, as in dot([a, b], [x, y])")
        return dot(*lists)
    if op is OPS["take"]:
        if len(arguments) != 2 or not isinstance(arguments[0], list):
            raise ValueError("take needs a list and an index, as in take([a, b], 1)")
        return take(arguments[0], scalar(arguments[1]))
    count = arity(op).start
    if len(arity(op)) > 1:
        return op(*map(scalar, lists[0] if len(lists) == len(arguments) == 1 else arguments))
    if len(arguments) != count:
        raise ValueError(f"this function takes {counted(count, 'argument')}, not {len(arguments)}")
    return (where if op is OPS["where"] else op)(*map(scalar, arguments))


def scalar(x: Any) -> Any:
    """Square brackets around one value only group it."""
    if not isinstance(x, list):
        return x
    if len(x) > 1:
        raise ValueError("only sum, dot, logsumexp, max and min take lists; name each number")
    return x[0]
