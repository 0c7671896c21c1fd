"""The functions that a formula can call: each row of the table, under each of its names."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import Any

from autograd.core.choosing import take, where
from autograd.core.notation import arity
from autograd.core.op import OPS, Op
from autograd.viz.text import counted

SPELLINGS = {
    **{"ln": "log", "max": "maximum", "min": "minimum", "pow": "**"},
    **{"σ": "sigmoid", "sigma": "sigmoid", "expit": "sigmoid"},
    **{"power": "**", "if": "where", "sumproduct": "dot"},  # a spreadsheet's
}


def function_names() -> list[str]:
    return sorted(name for name in OPS if name.isidentifier() and name != "neg")


def find_function(name: str) -> Op | None:
    """Look `name` up. ReLU is relu and log₂ is log2, but Σ is not σ."""
    wanted = _plain(name)
    wanted = SPELLINGS.get(wanted, wanted)
    for op in OPS.values():
        if wanted in map(_plain, (op.name, *op.aliases.split())):
            return op
    return None


@lru_cache(1000)
def _plain(name: str) -> str:
    name = unicodedata.normalize("NFKC", name)
    name = name if name.startswith("_") else name.replace("_", "")
    return name.lower() if name.isascii() else name


def takes_many(name: str) -> bool:
    """Tell whether a function takes any number of operands."""
    op = find_function(name)
    return op is not None and len(arity(op)) > 1


def bind(name: str, arguments: list[Any], is_spreadsheet: bool) -> tuple[Callable[..., Any], Any]:
    """Check a call, and give the function to apply and its operands in one flat list."""
    op = find_function(name)
    if op is None:
        product = f" (to multiply, write {name}*(...))" if len(name) < 3 else ""
        raise ValueError(
            f"unknown function {name}{product}; there are {', '.join(function_names())}"
        )
    if op.name == "take":
        if len(arguments) != 2 or not isinstance(arguments[0], list):
            raise ValueError("take needs a list and an index, as in take([a, b], 1)")
        return (lambda i, *xs: take(xs, i)), [scalar(arguments[1]), *arguments[0]]
    if op.lists > 1:
        sizes = {len(x) if isinstance(x, list) else 0 for x in arguments}
        if len(arguments) != op.lists or len(sizes) > 1 or 0 in sizes:
            example = ", ".join(["[a, b]"] * op.lists)
            raise ValueError(
                f"{name} takes {op.lists} lists of one length, as in {name}({example})"
            )
        return op, list(chain(*arguments))
    if takes_many(name):
        operands = list(chain(*[x if isinstance(x, list) else [x] for x in arguments]))
    else:
        operands = list(map(scalar, arguments))
    if name.lower() == "log" and len(operands) == 2:
        return (lambda x, base: OPS["/"](op(x), op(base))), operands
    if len(operands) not in arity(op):
        count = "at least " * takes_many(name) + counted(arity(op).start, "argument")
        raise ValueError(f"{name} takes {count}, not {len(operands)}")
    if is_spreadsheet and name.lower() == "log":
        return OPS["log10"], operands
    if is_spreadsheet and name.lower() == "atan2":  # which takes x, then y
        return op, operands[::-1]
    return where if op.name == "where" else op, operands


def scalar(x: Any) -> Any:
    """Square brackets around one value only group it."""
    if not isinstance(x, list):
        return x
    if len(x) != 1:
        raise ValueError("only functions such as sum, dot and max take lists; name each number")
    return x[0]
