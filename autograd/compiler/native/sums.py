"""The instructions for long sums, where a network spends its time.

They multiply and add in order and unfused, as Python does. So weights that cancel give exactly 0
here too, which matters at a kink.
"""

from functools import partial

from autograd.compiler.native.emit import Expr, repeat, vector, vector_width
from autograd.compiler.native.kernel import Machine

# Twelve sums at once keep the multipliers busy, and with their operands fit sixteen registers.
GROUP = 6


def dot(m: Machine) -> None:
    """Tape: n; the result; n rows, and the n that they are multiplied by."""
    terms, result = m.number(), m.number()
    left, right = m.numbers(terms), m.numbers(terms)

    def run(rows: Expr) -> None:
        def add_term(k: Expr, total: Expr) -> list[Expr]:
            return [total + rows.at(left[k]).load(m.row) * rows.at(right[k]).load(m.row)]

        rows.at(result).store(*repeat(terms, add_term, m.zeros))

    m.each_block(run)


def weigh(m: Machine, size: int) -> None:
    """Run dots of the same rows with other weights, in groups of `size` side by side.

    Tape: the groups, n, and how far each dot's weights lie from the first's; the results; the rows
    that they start from, the n rows to weigh, and the first dot's n weights.
    """
    groups, terms = m.number(), m.number()
    shifts, results, starts = (m.numbers(groups * size) for _ in range(3))
    xs, weights = m.numbers(terms), m.numbers(terms)

    def run_group(rows: Expr, g: Expr) -> None:
        members = [g * size + j for j in range(size)]
        bases = [m.scalars.at(shifts[j]) for j in members]

        def add_term(k: Expr, *totals: Expr) -> list[Expr]:
            x, place = rows.at(xs[k]).load(m.row), weights[k]
            return [
                total + base.at(place).load().spread(m.lanes) * x
                for total, base in zip(totals, bases, strict=True)
            ]

        totals = repeat(terms, add_term, *(rows.at(starts[j]).load(m.row) for j in members))
        for j, total in zip(members, totals, strict=True):
            rows.at(results[j]).store(total)

    m.each_block(lambda rows: repeat(groups, partial(run_group, rows)))


def weigh_one(m: Machine, vectors: int) -> None:
    """Do what `weigh` does for one example, with a lane for each dot in place of each example.

    The dots' weights on each row must lie side by side. Tape: the dots, and n; then as for `weigh`.
    """
    dots, terms = m.number(), m.number()
    results, starts, xs, weights = map(m.numbers, (dots, dots, terms, terms))
    side = vector_width()
    lanes = dots.constant(0.0, vector(vectors * side)).on_stack()
    offsets, register = range(0, vectors * side, side), vector(side)

    def add_term(k: Expr, *totals: Expr) -> list[Expr]:
        x, first = m.rows.at(xs[k]).load().spread(side), m.scalars.at(weights[k])
        return [total + first.at(j).load(register) * x for j, total in zip(offsets, totals)]

    repeat(dots, lambda j: lanes.at(j).store(m.rows.at(starts[j]).load()))
    totals = repeat(terms, add_term, *(lanes.at(j).load(register) for j in offsets))
    for j, total in zip(offsets, totals, strict=True):
        lanes.at(j).store(total)
    repeat(dots, lambda j: m.rows.at(results[j]).store(lanes.at(j).load()))
