"""Merge lines whose only use is the next one, so that the kernel has fewer to interpret.

The arithmetic and its order stay as they were, so no result changes.
"""

from autograd.compiler.program import Line, Program

_PAIRS = {("+", "*"), ("-", "*"), ("*", "lt"), ("*", "eq")}


def fuse(program: Program, uses: list[int]) -> list[Line]:
    """Return the program's lines with some merged. Those that were taken in are left unused."""
    one = program.constant(1.0)
    lines = program.lines.copy()

    def private(i: int) -> str:
        return lines[i][0] if uses[i] == 1 else ""

    def factors(i: int) -> tuple[int, ...]:
        if private(i) == "*":
            return lines[i][1]
        return (one, i) if lines[i][1] else (i, one)  # a bias is a weight on an input of 1

    taken: set[int] = set()
    for i in reversed(range(len(uses))):
        op, operands = lines[i]
        if not uses[i] or i in taken:
            continue
        if op == "+" and private(operands[0]) == "+":
            # What Python's sum() makes of a neuron, ((a*b + c*d) + e*f) + ..., is a dot.
            chain = [i]
            while private(below := lines[chain[-1]][1][0]) == "+":
                chain.append(below)
            terms = [below, *(lines[link][1][1] for link in reversed(chain))]
            if len(terms) > 3:
                lefts, rights = zip(*map(factors, terms), strict=True)
                lines[i] = "dot", lefts + rights
                taken.update(chain)
                continue
        if op == "dot" and len(operands) == 4 and one in operands:
            # The gradient of a value that is used twice, once of them in a sum.
            k = operands.index(one)
            rest, a, b = (operands[(k + shift) % 4] for shift in (2, 1, 3))
            lines[i] = "+*", (rest, a, b)
        elif op in ("+", "-", "*"):
            a, b = operands
            if op != "-" and (op, private(b)) not in _PAIRS:
                a, b = b, a
            if (op, private(b)) in _PAIRS:
                lines[i] = op + private(b), (a, *lines[b][1])
                taken.add(b)
    return lines
