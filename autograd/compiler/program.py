"""A traced function as a flat list of lines, in the few operations that the kernel runs."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial, reduce
from itertools import compress

from autograd.compiler.native.libm import c_function, math_name
from autograd.core.op import OPS, Op
from autograd.core.value import Value

Line = tuple[str, tuple[int, ...]]
"""An operation, and the lines whose results it takes.

Two are no row of the table. `bag(i1, u1, i2, u2, ...)` collects the gradients `u` that lookups send
back to their indices `i`, and `share(k, bag)` adds up those that go to the constant index `k`.
"""

LITERALS = 0.0, 1.0, -1.0
"""The constants that may be built into machine code."""

COMPARISONS = frozenset({"lt", "le", "eq", "ne"})
_OWN_CODE = {"+", "-", "*", "/", "neg", "abs", "relu", "sech2", "where", "dot"}


@cache
def _is_native(op: Op) -> bool:
    return op.name in _OWN_CODE or op.name in _REWRITES or c_function(op) is not None


def compiles(op: Op) -> bool:
    """Tell whether a program takes `op` as it is. If not, its `forward` must be traced through."""
    if OPS.get(op.name) is op:
        return _is_native(op)
    return op.name == "noise" and op.forward.__module__ == "autograd.core.noise"


@cache
def _can_fail(op: Op) -> bool:
    """Tell whether eager code may raise where compiled code gets a number that is not finite."""
    return bool(op.domain or math_name(op)) and op.forward is not math.tanh


class Program:
    """Lines in the order that they run. A line is known by its index.

    A run *fails* if a check is not finite or, in a `strict` program, an output. Eager code then
    takes over, to raise its own error or to give its own answer.
    """

    def __init__(self, strict: bool = True) -> None:
        self.strict = strict
        self.lines: list[Line] = []
        self.inputs: list[int] = []
        self.seeds: list[int] = []
        """If there are any, a call gives a row of outputs for each: with it 1, and the rest 0."""
        self.outputs: list[int] = []
        self.constants: dict[int, float] = {}
        self.leaves: dict[int, Value] = {}
        """The Values that the function closes over, to be read on each call."""
        self.checks: list[int] = []
        self._known: dict[object, int] = {}

    def source(self, kind: str) -> int:
        """Add a line that is filled in from outside: an input, seed, leaf or constant."""
        return self.append(kind)

    def append(self, op: str, *args: int) -> int:
        """Add a line as it is, even if there is one like it."""
        self.lines.append((op, args))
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

    def apply(self, op: Op, args: Sequence[int], guard: int | None = None) -> int:
        """Emit an operation that `compiles`, and check it where `guard` is not 0."""
        line = self.emit(op.name, *args)
        if op.name == "take":
            self.require(_is_index(self, args[0], len(args) - 1), guard)
        elif self.strict and _can_fail(op):
            self._check(line, guard)
        return line

    def require(self, condition: int, guard: int | None = None) -> None:
        """Make a run fail where `condition` is 0 and `guard` is not, strict or no."""
        self._check(self.emit("where", condition, *map(self.constant, (0.0, math.nan))), guard)

    def _check(self, line: int, guard: int | None) -> None:
        self.checks.append(
            line if guard is None else self.emit("where", guard, line, self.constant(0.0))
        )

    def same_as(self, other: Program) -> bool:
        """Tell whether one tape serves both: they differ at most in their leaves and constants."""

        def parts(p: Program) -> tuple[object, ...]:
            return p.strict, p.inputs, p.seeds, p.outputs, p.checks, p.lines

        def built_in(p: Program) -> dict[int, str]:
            indices = {args[0] for op, args in p.lines if op == "share"}
            return {i: x.hex() for i, x in p.constants.items() if x in LITERALS or i in indices}

        return parts(self) == parts(other) and built_in(self) == built_in(other)

    def copy(self) -> Program:
        """Return a program with the same lines, which can be added to without changing this one."""
        twin = Program()
        vars(twin).update({name: copy.copy(part) for name, part in vars(self).items()})
        return twin

    def include(self, other: Program, inputs: Sequence[int]) -> list[int]:
        """Add the lines and checks of `other`, run on these `inputs`. Return its outputs."""
        new = dict(zip(other.inputs, inputs, strict=True))
        for i, (op, args) in enumerate(other.lines):
            if i in other.constants:
                new[i] = self.constant(other.constants[i])
            elif i not in new:
                new[i] = self.append(op, *map(new.__getitem__, args))
        self.leaves |= {new[i]: leaf for i, leaf in other.leaves.items()}
        self.checks += map(new.__getitem__, other.checks)
        return [new[i] for i in other.outputs]

    def uses(self, wanted: Iterable[int]) -> list[int]:
        """Count each line's uses on the way to the `wanted` lines and the checks. 0 means dead."""
        lines = self.lines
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


def _subtract(p: Program, a: int, b: int) -> int | None:
    return a if repr(p.constants.get(b)) == "0.0" else None  # and not -0.0


def _absolute(p: Program, x: int) -> int | None:
    op, args = p.lines[x]
    is_negation = op == "neg" or (op == "-" and p.constants.get(args[0]) == 0)
    return p.emit("abs", args[-1]) if is_negation else None


def _multiply(p: Program, a: int, b: int) -> int | None:
    for factor, other in (a, b), (b, a):
        if (x := p.constants.get(factor)) == 1:
            return other
        if x == 0 and p.lines[other][0] in COMPARISONS:
            return factor
    return None


def _power(p: Program, a: int, b: int) -> int | None:
    if p.constants.get(b) == 2:
        return p.emit("*", a, a)
    return a if p.constants.get(b) == 1 else None


# Operations that the kernel lacks, in terms of those that it has.


def _fold(op: str, p: Program, *xs: int) -> int:
    return reduce(partial(p.emit, op), xs)


def _is_index(p: Program, i: int, count: int) -> int:
    if count >= 2 and p.lines[i][0] in COMPARISONS:
        return p.constant(1.0)
    whole = p.emit("-", p.emit("+", i, big := p.constant(2.0**52)), big)
    within = p.emit("*", p.emit("le", p.constant(0.0), i), p.emit("lt", i, p.constant(count + 0.0)))
    return p.emit("*", within, p.emit("eq", whole, i))


def _where(p: Program, condition: int, a: int, b: int) -> int | None:
    if condition in p.constants:
        return a if p.constants[condition] else b
    return None


def _take(p: Program, i: int, *xs: int) -> int | None:
    is_choice = len(xs) >= 2 and p.lines[i][0] in COMPARISONS
    return p.emit("where", i, xs[1], xs[0]) if is_choice else None


def _small_exp(p: Program, x: int) -> int:
    """Emit exp(-|x|), which sigmoid(x), sigmoid(-x) and softplus(x) then compute only once."""
    return p.emit("exp", p.emit("neg", p.emit("abs", x)))


def _sigmoid(p: Program, x: int) -> int:
    small, one = _small_exp(p, x), p.constant(1.0)
    above = p.emit("where", p.emit("lt", x, p.constant(0.0)), small, one)
    return p.emit("/", above, p.emit("+", one, small))


def _softplus(p: Program, x: int) -> int:
    return p.emit("+", p.emit("relu", x), p.emit("log1p", _small_exp(p, x)))


def _logsumexp(p: Program, *xs: int) -> int:
    top = p.emit("maximum", *xs)
    rest = _small_exp(p, p.emit("-", *xs)) if len(xs) == 2 else _other_shares(p, top, xs)
    is_number = p.emit("eq", rest, rest)  # it is not if the top is infinite
    return p.emit("where", is_number, p.emit("+", top, p.emit("log1p", rest)), top)


def _other_shares(p: Program, top: int, xs: Sequence[int]) -> int:
    shares = [p.emit("exp", p.emit("-", x, top)) for x in xs]
    # The largest share is 1. Leaving it to log1p keeps the digits of the small ones.
    is_top = [p.emit("eq", x, top) for x in xs]
    small = [p.emit("-", share, one) for share, one in zip(shares, is_top, strict=True)]
    ties = p.emit("sum", *is_top, p.constant(-1.0))
    return p.emit("sum", *small, ties)


_REWRITES: dict[str, Callable[..., int | None]] = {
    "+": _add,
    "-": _subtract,
    "*": _multiply,
    "**": _power,
    "gt": lambda p, a, b: p.emit("lt", b, a),
    "ge": lambda p, a, b: p.emit("le", b, a),
    "sum": lambda p, *xs: p.emit("dot", *[p.constant(1.0)] * len(xs), *xs),
    "maximum": partial(_fold, "max"),
    "minimum": partial(_fold, "min"),
    "where": _where,
    "take": _take,
    "abs": _absolute,
    "sigmoid": _sigmoid,
    "softplus": _softplus,
    "logsumexp": _logsumexp,
}
