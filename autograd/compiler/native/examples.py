"""The instructions that bring examples into lanes, and take their results out."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from autograd.compiler.native.elementwise import Formula, evaluate, operands_of, places_of
from autograd.compiler.native.emit import (
    DOUBLE,
    INT,
    Expr,
    choose,
    either,
    pack,
    read_fields,
    repeat,
    transpose,
    vector,
    vector_width,
)
from autograd.compiler.native.kernel import Machine, not_finite


class Examples[T](NamedTuple):
    """Where the data is, for native code."""

    sources: T
    """The address of a list: each matrix's address, and its columns."""
    source_count: T
    order: T
    """The address of the examples' indices, or 0 to take them as they stand."""
    results: T
    first_key: T
    """-1 if the tape takes no key."""
    epoch: T
    """The examples in an epoch, which the last batch of each may leave short."""
    batch: T


def load(m: Machine, with_shares: bool) -> None:
    """Fill the first rows: the sources' columns, then each example's key and share of its batch."""
    examples: Examples[Expr] = read_fields(Examples, m.frame.examples.pointer())
    position, count, stride = m.frame.position, m.frame.size, m.frame.stride
    lane_numbers = pack([count.like(i) for i in range(m.lanes)], m.lanes)

    def example(i: Expr) -> Expr:
        place = position + i.at_most(count - 1)  # spare lanes repeat the last, to fail only with it
        order = examples.order
        return choose(order.equals(0), lambda: place, lambda: order.pointer().at(place).load(INT))

    def load_source(s: Expr, first: Expr) -> list[Expr]:
        entry = examples.sources.pointer().at(2 * s)
        matrix, columns = entry.load(INT).pointer(), entry.at(1).load(INT)
        # A lone column, taken as it stands, is in rows already.
        ready = (examples.order.equals(0) & columns.equals(1)).pick(count / m.lanes, 0)
        run, rows = matrix.at(position), m.rows.at(first)
        repeat(ready, lambda n: rows.at(n * stride).store(run.at(n * m.lanes).load(m.row)))

        def gather(n: Expr) -> None:
            def start_of(lane: Expr) -> Expr:
                return matrix.at(example((ready + n) * m.lanes + lane) * columns)

            _transpose(m, start_of, columns, rows.at((ready + n) * stride))

        repeat(m.frame.blocks - ready, gather)
        return [first + columns * m.lanes]

    (after,) = repeat(examples.source_count, load_source, count.like(0))

    def fill(place: Expr, row_of: Callable[[Expr], Expr]) -> None:
        def fill_block(rows: Expr, numbers: Expr) -> list[Expr]:
            rows.at(place).store(row_of(numbers))
            return [numbers + m.lanes]

        m.each_block(fill_block, lane_numbers)

    def keys(numbers: Expr) -> Expr:
        first, last = (x.spread(m.lanes) for x in (examples.first_key + position, count - 1))
        return (first + numbers.at_most(last)).cast("sitofp", DOUBLE)

    has_key = examples.first_key >= 0
    either(has_key, lambda: fill(after, keys))
    if with_shares:
        share = (1.0 / m.frame.batch.cast("sitofp", DOUBLE)).spread(m.lanes)
        place = has_key.pick(after + m.lanes, after)
        fill(place, lambda numbers: (numbers < count.spread(m.lanes)).pick(share, 0.0))


def _transpose(m: Machine, start_of: Callable[[Expr], Expr], columns: Expr, rows: Expr) -> None:
    """Copy the numbers of each lane's example, which lie side by side, into a row each."""
    starts = [start_of(columns.like(i)) for i in range(m.lanes)]
    side = vector_width()
    squares = columns / side if m.lanes > 1 else columns.like(0)

    def copy_square(lane: int, n: Expr) -> None:
        square = [x.at(n * side).load(vector(side)) for x in starts[lane : lane + side]]
        for j, column in enumerate(transpose(square)):
            rows.at((n * side + j) * m.lanes + lane).store(column)

    def copy_one(n: Expr) -> None:
        j = squares * side + n
        rows.at(j * m.lanes).store(pack([x.at(j).load() for x in starts], m.lanes))

    for lane in range(0, m.lanes - 1, side):
        repeat(squares, partial(copy_square, lane))
    repeat(columns - squares * side, copy_one)


def store(m: Machine, strict: bool) -> None:
    """Write each example's results. Tape: n, and n rows, which must be finite if `strict`."""
    examples: Examples[Expr] = read_fields(Examples, m.frame.examples.pointer())
    width = m.number()
    outputs = m.numbers(width)

    results, stride = examples.results.pointer().at(m.frame.position * width), m.frame.stride
    whole, row = m.frame.size / m.lanes, m.rows.at(outputs[0])

    def store_lanes(block: Expr, lanes: Sequence[Expr | int]) -> None:
        rows, target = m.rows.at(block * stride), results.at(block * m.lanes * width)

        def store_output(j: Expr) -> None:
            row = rows.at(outputs[j])
            for lane in lanes:
                target.at(lane * width + j).store(row.at(lane).load())

        repeat(width, store_output)

    either(
        width.equals(1),
        lambda: repeat(
            whole, lambda n: results.at(n * m.lanes).store(row.at(n * stride).load(m.row))
        ),
        lambda: repeat(whole, lambda n: store_lanes(n, range(m.lanes))),
    )
    repeat(m.frame.size % m.lanes, lambda lane: store_lanes(whole, [lane]))

    def check(j: Expr, doubt: Expr) -> list[Expr]:
        place = outputs[j]
        return m.each_block(
            lambda rows, doubt: [doubt | not_finite(rows.at(place).load(m.row))], doubt
        )

    if strict:
        m.fail_on(*repeat(width, check, m.no_doubt))


def stream(m: Machine, formula: Formula, strict: bool) -> None:
    """Do `load`, a formula and `store` in one loop, which computes while it waits for memory.

    The sources must be lone columns in whole blocks, and the formula's one result the output.
    """
    examples: Examples[Expr] = read_fields(Examples, m.frame.examples.pointer())
    _, operands = places_of(m, formula)
    columns = {
        n: examples.sources.pointer().at(2 * (operands[n] / m.lanes)).load(INT).pointer()
        for n, kind in enumerate(operands_of(formula))
        if kind == "row"
    }

    def run(block: Expr, doubt: Expr) -> list[Expr]:
        i, found = m.frame.position + block * m.lanes, dict[int, Expr]()
        doubt |= evaluate(m, formula, operands, lambda n: columns[n].at(i), found.__setitem__)
        examples.results.pointer().at(i).store(found[0])
        return [doubt | not_finite(found[0]) if strict else doubt]

    m.fail_on(*repeat(m.frame.blocks, run, m.no_doubt))
