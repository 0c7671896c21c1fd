"""A traced function as a flat list of lines, in the few operations that the kernel runs."""

import math
from collections.abc import Callable, Iterable
from functools import partial, reduce
from itertools import compress

from autograd.core.op import OPS
from autograd.core.value import Value

Line = tuple[str, tuple[int, ...]]
"""An operation, and the lines whose results it takes."""

CAN_FAIL = frozenset({"/", "**", "exp", "log", "sqrt", "sin", "cos", "finite"})
"""The kernel stops where one of these gives a number that is not finite: eager code may raise."""

COMPARISONS = frozenset({"lt", "le", "eq", "ne"})


class Program:
    """Lines in the order that they run. A line is known by its index, and is never repeated."""

    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.inputs: list[int] = []
        self.outputs: list[int] = []
        self.constants: dict[int, float] = {}
        self.leaves: dict[int, Value] = {}
        """The Values that the function closes over, to be read on each call."""
        self.checks: list[int] = []
        """Lines that must run even if no output needs them, because they can fail."""
        self._known: dict[object, int] = {}

    def source(self, kind: str) -> int:
        """Add a line that is filled in from outside: an input, a leaf or a constant."""
        self.lines.append((kind, ()))
        return len(self.lines) - 1

    def constant(self, x: float) -> int:
        """Return the line that holds `x`."""
        key = x if x and x == x else repr(x)  # 0.0 equals -0.0, and NaN equals nothing
        if key not in self._known:
            self._known[key] = line = self.source("constant")
            self.constants[line] = x
        return self._known[key]

    def emit(self, op: str, *args: int) -> int:
        """Return the line that computes `op`, adding it if it is new."""
        if op in _REWRITES and (simpler := _REWRITES[op](self, *args)) is not None:
            return simpler
        line = op, args
        index = self._known.setdefault(line, len(self.lines))
        if index == len(self.lines):
            self.lines.append(line)
        return index

    def uses(self, wanted: Iterable[int], lines: list[Line] | None = None) -> list[int]:
        """Count each line's uses on the way to the `wanted` lines and the checks. 0 means dead."""
        lines = lines or self.lines
        counts = [0] * len(lines)
        for i in (*wanted, *self.checks):
            counts[i] += 1
        for i in reversed(range(len(lines))):
            if counts[i]:
                for operand in lines[i][1]:
                    counts[operand] += 1
        return counts

    def __str__(self) -> str:
        names, text = {i: f"{x:g}" for i, x in self.constants.items()}, list[str]()
        name = names.__getitem__
        for i, (op, args) in compress(enumerate(self.lines), self.uses(self.inputs + self.outputs)):
            if i in self.constants:
                continue
            names[i] = f"v{len(text)}"
            if op[0].isalpha():
                details = [self.leaves[i].label] if i in self.leaves else map(name, args)
                text.append(f"{name(i)} = {op}({', '.join(details)})")
            else:
                text.append(f"{name(i)} = {name(args[0])} {op} {name(args[1])}")
        return "\n".join([*text, f"return {', '.join(map(name, self.outputs))}"])

    __repr__ = __str__


# Shortcuts that change no bit of the result. The rules in the table leave many such lines.


def _add(p: Program, a: int, b: int) -> int | None:
    if a in p.constants and b in p.constants:
        return p.constant(OPS["+"](p.constants[a], p.constants[b]))
    return None


def _multiply(p: Program, a: int, b: int) -> int | None:
    for factor, other in (a, b), (b, a):
        if (x := p.constants.get(factor)) == 1:
            return other
        if x == 0 and p.lines[other][0] in COMPARISONS:
            return factor
    return None


def _power(p: Program, a: int, b: int) -> int | None:
    if p.constants.get(b) == 2:
        return p.emit("finite", p.emit("*", a, a))
    return a if p.constants.get(b) == 1 else None


# Operations that the kernel lacks, in terms of those that it has.


def _fold(op: str, p: Program, *xs: int) -> int:
    return reduce(partial(p.emit, op), xs)


def _take(p: Program, i: int, *xs: int) -> int:
    chosen = p.constant(math.nan)
    for k, x in enumerate(xs):
        chosen = p.emit("where", p.emit("eq", i, p.constant(float(k))), x, chosen)
    return chosen


def _softplus(p: Program, x: int) -> int:
    return p.emit(
        "+", p.emit("relu", x), p.emit("log1p", p.emit("exp", p.emit("neg", p.emit("abs", x))))
    )


def _logsumexp(p: Program, *xs: int) -> int:
    top = p.emit("maximum", *xs)
    shares = [p.emit("exp", p.emit("-", x, top)) for x in xs]
    # The largest share is 1. Leaving it to log1p keeps the digits of the small ones.
    is_top = [p.emit("eq", x, top) for x in xs]
    small = [p.emit("-", share, one) for share, one in zip(shares, is_top, strict=True)]
    ties = p.emit("sum", *is_top, p.constant(-1.0))
    return p.emit("+", top, p.emit("log1p", p.emit("sum", *small, ties)))


_REWRITES: dict[str, Callable[..., int | None]] = {
    "+": _add,
    "*": _multiply,
    "**": _power,
    "gt": lambda p, a, b: p.emit("lt", b, a),
    "ge": lambda p, a, b: p.emit("le", b, a),
    "sum": lambda p, *xs: p.emit("dot", *[p.constant(1.0)] * len(xs), *xs),
    "maximum": partial(_fold, "max"),
    "minimum": partial(_fold, "min"),
    "take": _take,
    "softplus": _softplus,
    "logsumexp": _logsumexp,
}
