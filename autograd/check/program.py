"""Small random programs: graphs that run on Values or floats, and print as formulas."""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from autograd.core import table
from autograd.core.op import OPS, Op, Scalar

INPUTS = "xyzuvw"
WIDEST = 4  # operands of an operation that takes any number
# What to draw operands from, for `Program.wire`: a recent node three times in four, or a constant.
PICKS = (*[0, 1, 2, 3, 4, 5] * 4, 2.0, 1.0, -1.0, 0.5, 3.0, -2.5, 0.1, 0.0)
_INFIX = {"+": 1, "-": 1, "*": 2, "/": 2, "**": 4}  # how tightly each binds
_PREFIX, _ATOM = 3, 5


class Line(NamedTuple):
    """One operation. An int operand is the index of an input or a line; a float is a constant."""

    op: Op
    operands: tuple[int | float, ...]


@dataclass(frozen=True, repr=False)
class Program:
    """A function of `inputs` numbers, whose result is that of its last line.

    >>> square, plus = Line(OPS["*"], (0, 0)), Line(OPS["+"], (1, 1))
    >>> program = Program(1, (square, plus))
    >>> program, program(3.0)
    (h1 = x * x; f = h1 + h1, 18.0)
    """

    inputs: int
    lines: tuple[Line, ...]

    @classmethod
    def wire(cls, inputs: int, steps: Iterable[tuple[Op, Sequence[int | float]]]) -> Program:
        """Make a program from any operations and any picks, so that random ones will do.

        A float pick is a constant, and an int counts back from the newest node. Lines that
        nothing else uses are added up, so that every line reaches the result.
        """
        lines: list[Line] = []
        for op, picks in steps:
            count = inputs + len(lines)
            operands = [p if isinstance(p, float) else count - 1 - p % count for p in picks]
            if all(isinstance(p, float) for p in operands):
                operands[0] = count - 1
            lines.append(Line(op, tuple(operands)))
        used = {x for line in lines for x in line.operands if isinstance(x, int)}
        for end in range(inputs, inputs + len(lines) - 1):
            if end not in used:
                lines.append(Line(table.add, (end, inputs + len(lines) - 1)))
        return cls(inputs, tuple(lines))

    def __call__(self, *xs: Scalar) -> Any:
        if len(xs) != self.inputs:
            raise TypeError(f"this program takes {self.inputs} inputs, got {len(xs)}")
        nodes = list(xs)
        for op, picks in self.lines:
            operands = [x if isinstance(x, float) else nodes[x] for x in picks]
            if op is OPS["where"]:
                nodes.append(table.where(operands[0] > 0, *operands[1:]))
            else:
                nodes.append(op(*operands))
        return nodes[-1]

    @property
    def names(self) -> list[str]:
        """What the formula calls the inputs."""
        return [INPUTS[i] if i < len(INPUTS) else f"x{i + 1}" for i in range(self.inputs)]

    @property
    def __signature__(self) -> inspect.Signature:
        kind = inspect.Parameter.POSITIONAL_ONLY
        return inspect.Signature([inspect.Parameter(name, kind) for name in self.names])

    def __repr__(self) -> str:
        uses = [x for line in self.lines for x in line.operands if isinstance(x, int)]
        terms = [(name, _ATOM) for name in self.names]
        statements: list[str] = []
        for op, picks in self.lines:
            term = _write(op, [_constant(x) if isinstance(x, float) else terms[x] for x in picks])
            if uses.count(len(terms)) > 1:  # written out twice, it would be two nodes
                name = f"h{len(statements) + 1}"
                statements.append(f"{name} = {term[0]}")
                term = name, _ATOM
            terms.append(term)
        return "; ".join([*statements, f"f = {terms[-1][0]}"])


def arities(op: Op) -> range:
    """The numbers of operands to try `op` with, going by the signature of its partials.

    >>> [list(arities(OPS[name])) for name in ("sin", "*", "dot")]
    [[1], [2], [2, 4]]
    """
    if op is OPS["where"]:
        return range(3, 4)
    if op is OPS["dot"]:
        return range(2, WIDEST + 1, 2)
    _, *found = inspect.signature(op.partials).parameters.values()
    positional = (p for p in found if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD))
    least = max(1, sum(p.default is p.empty for p in positional))
    any_number = not found or any(p.kind is p.VAR_POSITIONAL for p in found)
    return range(least, (max(least, WIDEST) if any_number else least) + 1)


def _constant(x: float) -> tuple[str, int]:
    return repr(x), _PREFIX if repr(x).startswith("-") else _ATOM


def _write(op: Op, terms: list[tuple[str, int]]) -> tuple[str, int]:
    """Write one operation as Python, and say how tightly the text binds."""

    def operand(i: int, least: int) -> str:
        text, binding = terms[i]
        return text if binding >= least else f"({text})"

    name, texts = op.name, [text for text, _ in terms]
    if OPS.get(name) is op:
        if level := _INFIX.get(name):
            left = operand(0, _ATOM if name == "**" else level)
            return f"{left} {name} {operand(1, level + 1)}", level
        if name == "neg":
            return f"-{operand(0, _ATOM)}", _PREFIX
        if name == "where":
            texts[0] += " > 0"
        elif name in ("sum", "logsumexp", "dot"):
            size = len(texts) // 2 if name == "dot" else len(texts)
            texts = [f"[{', '.join(texts[i : i + size])}]" for i in range(0, len(texts), size)]
    return f"{name}({', '.join(texts)})", _ATOM
