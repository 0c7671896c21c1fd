"""Small random programs: graphs that run on Values or floats, and print as formulas."""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from autograd.core import table
from autograd.core.choosing import take, where
from autograd.core.notation import PYTHON, Term, arity, atom
from autograd.core.op import OPS, Op
from autograd.core.value import Scalar

INPUTS = "xyzuvw"
WIDEST = 4  # operands of an operation that takes any number
# What to draw operands from, for `wire`: a recent node three times in four, or a constant.
PICKS = (*[0, 1, 2, 3, 4, 5] * 4, 2.0, 1.0, -1.0, 0.5, 3.0, -2.5, 0.1, 0.0)
_CHOICES = OPS["where"], OPS["take"]  # a program passes them `x > 0` as their first operand


class Assignment(NamedTuple):
    """One operation. An int operand is the index of an input or a line; a float is a constant."""

    op: Op
    operands: tuple[int | float, ...]


@dataclass(frozen=True, repr=False)
class RandomProgram:
    """A function of `inputs` numbers, whose result is that of its last line.

    >>> square, plus = Assignment(OPS["*"], (0, 0)), Assignment(OPS["+"], (1, 1))
    >>> program = RandomProgram(1, (square, plus))
    >>> program, program(3.0)
    (h1 = x * x; f = h1 + h1, 18.0)
    """

    inputs: int
    lines: tuple[Assignment, ...]

    @classmethod
    def wire(cls, inputs: int, steps: Iterable[tuple[Op, Sequence[int | float]]]) -> RandomProgram:
        """Make a program from any operations and any picks, so that random ones will do.

        A float pick is a constant, and an int counts back from the newest node. Lines that
        nothing else uses are added up, so that every line reaches the result.
        """
        lines: list[Assignment] = []
        for op, picks in steps:
            count = inputs + len(lines)
            operands = [p if isinstance(p, float) else count - 1 - p % count for p in picks]
            if all(isinstance(p, float) for p in operands):
                operands[0] = count - 1
            lines.append(Assignment(op, tuple(operands)))
        used = {x for line in lines for x in line.operands if isinstance(x, int)}
        for end in range(inputs, inputs + len(lines) - 1):
            if end not in used:
                lines.append(Assignment(table.add, (end, inputs + len(lines) - 1)))
        return cls(inputs, tuple(lines))

    def __call__(self, *xs: Scalar) -> Any:
        if len(xs) != self.inputs:
            raise TypeError(f"this program takes {self.inputs} inputs, got {len(xs)}")
        nodes = list(xs)
        for op, picks in self.lines:
            operands = [x if isinstance(x, float) else nodes[x] for x in picks]
            if op is OPS["where"]:
                nodes.append(where(operands[0] > 0, *operands[1:]))
            elif op is OPS["take"]:
                nodes.append(take(operands[1:], operands[0] > 0))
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
        terms = list(map(Term, self.names))
        statements: list[str] = []
        for op, picks in self.lines:
            operands = [atom(repr(x)) if isinstance(x, float) else terms[x] for x in picks]
            if op in _CHOICES:
                operands[0] = Term(f"{operands[0].text} > 0")
            term = PYTHON.write(op, operands, lambda term: term)
            if uses.count(len(terms)) > 1:  # written out twice, it would be two nodes
                name = f"h{len(statements) + 1}"
                statements.append(f"{name} = {term.text}")
                term = Term(name)
            terms.append(term)
        return "; ".join([*statements, f"f = {terms[-1].text}"])


def arities(op: Op) -> range:
    """The numbers of operands to try `op` with.

    >>> [list(arities(OPS[name])) for name in ("sin", "*", "dot")]
    [[1], [2], [2, 4]]
    """
    possible = range(3, 4) if op in _CHOICES else arity(op)
    return range(possible.start, min(max(possible.start, WIDEST) + 1, possible.stop), possible.step)
