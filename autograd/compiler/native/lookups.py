"""The instructions that use a number as an index. None of them can leave its table."""

from collections.abc import Callable

from autograd.compiler.native.emit import DOUBLE, INT, Expr, either, repeat
from autograd.compiler.native.kernel import Machine


def _position(x: Expr, count: Expr) -> tuple[Expr, Expr]:
    """Give `x` as an index below `count`, or 0, and whether it was one."""
    within = (x >= 0.0) & (x < count.cast("sitofp", DOUBLE))
    i = within.pick(x, 0.0).cast("fptosi", INT)
    return i, i.cast("sitofp", DOUBLE).equals(x)


def take(m: Machine, from_rows: bool) -> None:
    """Look one index up in several columns. A check elsewhere fails a bad index.

    Tape: the columns, n, and how far each column lies from the first; the results; the index, and
    the first column's n items.
    """
    columns, count = m.number(), m.number()
    shifts, results, index, items = (
        m.numbers(columns),
        m.numbers(columns),
        m.number(),
        m.numbers(count),
    )

    def run(lane: Expr) -> None:
        i, _ = _position(lane.at(index).load(), count)
        item = (lane if from_rows else m.scalars).at(items[i])
        repeat(columns, lambda j: lane.at(results[j]).store(item.at(shifts[j]).load()))

    _each_lane(m, run)


def share(m: Machine) -> None:
    """Sum the amounts whose index is k. Tape: n; the result; k, and n × (index, amount)."""
    terms, result, k = m.number(), m.number(), m.number()
    pairs = m.numbers(2 * terms)

    def run(rows: Expr) -> None:
        def add_term(n: Expr, total: Expr) -> list[Expr]:
            index, amount = (rows.at(pairs[2 * n + i]).load(m.row) for i in range(2))
            return [total + index.equals(rows.at(k).load(m.row)).pick(amount, 0.0)]

        rows.at(result).store(*repeat(terms, add_term, m.zeros))

    m.each_block(run)


def scatter(m: Machine) -> None:
    """Add each example's amounts to the totals that its indices point to, in several columns.

    Tape: the lookups, the columns, n, how far each column lies from the first, and the first
    column's n totals (-1 for none); for each lookup, its index and each column's amount.
    """
    lookups, columns, count = (m.number() for _ in range(3))
    shifts, totals = m.numbers(columns), m.numbers(count)
    operands = m.numbers(lookups * (columns + 1))

    def run(lane: Expr) -> None:
        def add_lookup(n: Expr) -> None:
            rows = operands.after(n * (columns + 1))
            i, is_index = _position(lane.at(rows[0]).load(), count)
            first = totals[i]

            def add_column(j: Expr) -> None:
                total = m.scalars.at(first + shifts[j])
                total.store(total.load() + lane.at(rows[j + 1]).load())

            either(is_index & (first >= 0), lambda: repeat(columns, add_column))

        repeat(lookups, add_lookup)

    _each_lane(m, run)


def clear(m: Machine) -> None:
    """Zero the first totals. Tape: how many rows' worth."""
    repeat(m.number(), lambda i: m.scalars.at(i * m.lanes).store(m.zeros))


def _each_lane(m: Machine, run: Callable[[Expr], None]) -> None:
    m.each_block(lambda rows: repeat(rows.constant(m.lanes, INT), lambda i: run(rows.at(i))))
