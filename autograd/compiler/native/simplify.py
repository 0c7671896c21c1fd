"""Two rewrites of a whole program that change no result, and leave the kernel less to do."""

from collections.abc import Sequence
from itertools import compress, count

from autograd.compiler.program import Program

_LONG = 6  # additions
_PASS_ON = {"+", "-", "*", "neg", "abs", "dot", "sqrt", "log", "sin", "cos", "copy"}
"""Operations whose result is never finite unless all their operands are."""


def needed_checks(program: Program, watched: Sequence[int]) -> set[int]:
    """Leave out each check whose failure would spread to another, or to a `watched` line."""
    checks, covered = set(program.checks), set(watched)
    for i in range(max([*checks, *covered]) if checks else -1, min(checks, default=0), -1):
        if i in covered or i in checks:
            op, operands = program.lines[i]
            if op in _PASS_ON:
                covered.update(operands)
            elif op == "/":
                covered.add(operands[0])
    return checks - covered


def find_dots(program: Program, uses: list[int]) -> bool:
    """Rewrite what Python's sum() makes of a neuron, ((a*b + c*d) + e*f) + ..., as a dot.

    Tell whether there was one. Only long sums with weights or constants for factors gain by it.
    """
    lines, one, found = program.lines, program.constant(1.0), False

    def is_private(i: int, op: str) -> bool:
        return uses[i] == 1 and lines[i][0] == op

    def is_weight(i: int) -> bool:
        return i in program.leaves or i in program.constants

    def factors(i: int) -> tuple[int, ...]:
        if is_private(i, "*"):
            return lines[i][1][:: 1 if is_weight(lines[i][1][0]) else -1]
        return (i, one) if is_weight(i) else (one, i)  # a bias is a weight on an input of 1

    inner: set[int] = set()
    for i in reversed([i for i in compress(count(), uses) if lines[i][0] == "+"]):
        if i in inner:
            continue
        chain = [i]
        while is_private(below := lines[chain[-1]][1][0], "+"):
            chain.append(below)
        inner.update(chain)
        if len(chain) < _LONG:
            continue
        terms = [below, *(lines[link][1][1] for link in reversed(chain))]
        weights, xs = zip(*map(factors, terms), strict=True)
        if sum(is_weight(w) and w != one for w in weights) > len(terms) / 2:
            lines[i], found = ("dot", weights + xs), True
    return found
