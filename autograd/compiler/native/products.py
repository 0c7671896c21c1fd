"""The instructions that sum gradients over a batch, in whatever order is fastest.

In a layer, each weight's gradient is a sum, over terms and examples, of one row times another. The
sums form a grid. A tile of them stays in the registers, so that one load serves several.
"""

from functools import partial, reduce
from operator import add

from autograd.compiler.native.emit import (
    INT,
    Expr,
    either,
    pack,
    repeat,
    transpose,
    vector,
    vector_width,
)
from autograd.compiler.native.kernel import MOST_BLOCKS, Machine, Numbers

WIDEST = 32
"""The most columns in a strip of a grid: so many stay in the nearest cache."""

ROOM = WIDEST * MOST_BLOCKS * 16
"""The doubles that a thread needs of its own, for a strip of the longest rows."""


def add_products(m: Machine, down: int, across: int) -> None:
    """Sum, over terms and examples, every product of one list of rows with another.

    A tile of `down` × `across` such sums loads each row once and uses it several times. Tape: where
    the totals start, how far apart their rows lie, the tiles down and across, and n; for each tile
    down, n × `down` rows; for each tile across, n × `across` rows.
    """
    first, pitch, high, wide, terms = (m.number() for _ in range(5))
    lefts, rights = m.numbers(high * terms * down), m.numbers(wide * terms * across)

    def run_tile(i: Expr, j: Expr) -> None:
        pair = lefts.after(i * terms * down), rights.after(j * terms * across)
        sums = _tile(m, terms, *pair, down, across)
        totals = [m.scalars.at(first + (i * down + n) * pitch + j * across) for n in range(down)]
        _add_to(totals, sums, m.frame.adding)

    repeat(high, lambda i: repeat(wide, lambda j: run_tile(i, j)))


def _tile(
    m: Machine, terms: Expr, lefts: Numbers, rights: Numbers, down: int, across: int
) -> list[Expr]:
    register = vector(min(vector_width(), m.lanes))

    def add_term(k: Expr, *before: Expr) -> list[Expr]:
        places = [lefts[k * down + i] for i in range(down)]
        places += [rights[k * across + j] for j in range(across)]

        def add_block(rows: Expr, *before: Expr) -> list[Expr]:
            sums = list(before)
            for lane in range(0, m.lanes, vector_width()):
                xs = [rows.at(lane).at(place).load(register) for place in places]
                for j, b in enumerate(xs[down:]):
                    for i, a in enumerate(xs[:down]):
                        sums[i * across + j] = a.multiply_add(b, sums[i * across + j])
            return sums

        return m.each_block(add_block, *before)

    sums = repeat(terms, add_term, *[terms.constant(0.0, register)] * (down * across))
    return [_add_up_lanes(sums[i : i + across]) for i in range(0, len(sums), across)]


def _add_up_lanes(vectors: list[Expr]) -> Expr:
    """Sum the lanes of each vector, and return the sums as the lanes of one."""
    if vectors[0].lanes == 1:
        return pack(vectors, len(vectors))
    if len(vectors) == 1:
        return reduce(add, map(vectors[0].lane, range(vectors[0].lanes)))
    a, b, c, d = vectors
    ac, bd = _add_pairs(a, c), _add_pairs(b, d)
    return ac.shuffle(bd, [0, 4, 2, 6]) + ac.shuffle(bd, [1, 5, 3, 7])


def _add_pairs(a: Expr, b: Expr) -> Expr:
    """Give the sums of the even lanes and of the odd lanes of `a`, and then those of `b`."""
    n = a.lanes
    return reduce(add, [a.shuffle(b, [i, i + 1, n + i, n + i + 1]) for i in range(0, n, 2)])


def add_outer_products(m: Machine, down: int, across: int) -> None:
    """Sum a strip of a grid an example at a time, with vectors along the rows of the grid.

    That leaves no lanes to add up at the end. But first the strip's rows must be copied, so that
    each example's numbers lie together. The tape is that of `add_products`, with one tile across.
    """
    first, pitch, high, _, terms = (m.number() for _ in range(5))
    lefts, rights = m.numbers(high * terms * down), m.numbers(terms * across)
    side = vector_width()
    offsets, register = range(0, across, side), vector(side)
    copies, per_term = m.frame.own.pointer(), m.frame.blocks * m.lanes * across
    at_once = (ROOM // 2 / per_term).at_least(1)

    def add_example(xs: list[Expr], copy: Expr, n: Expr, *sums: Expr) -> list[Expr]:
        bs, before = [copy.at(n * across + j).load(register) for j in offsets], iter(sums)
        spread = (x.at(n).load().spread(side) for x in xs)
        return [a.multiply_add(b, next(before)) for a in spread for b in bs]

    def add_term(places: Numbers, k: Expr, *sums: Expr) -> list[Expr]:
        def add_block(rows: Expr, done: Expr, *sums: Expr) -> list[Expr]:
            xs = [rows.at(places[k * down + i]) for i in range(down)]
            add = partial(add_example, xs, copies.at(k * per_term + done * across))
            return [done + m.lanes, *repeat((m.frame.size - done).at_most(m.lanes), add, *sums)]

        return m.each_block(add_block, k.like(0), *sums)[1:]

    def add_terms(n: Expr) -> None:
        start = n * at_once
        count = at_once.at_most(terms - start)

        def copy_term(k: Expr) -> None:
            _by_example(m, rights.after((start + k) * across), across, copies.at(k * per_term))

        def run_tile(i: Expr) -> None:
            zeros = [i.constant(0.0, register)] * (down * len(offsets))
            sums = repeat(count, partial(add_term, lefts.after((i * terms + start) * down)), *zeros)
            rows = [m.scalars.at(first + (i * down + row) * pitch) for row in range(down)]
            _add_to([row.at(j) for row in rows for j in offsets], sums, m.frame.adding | n)

        repeat(count, copy_term)
        repeat(high, run_tile)

    repeat((terms + at_once - 1) / at_once, add_terms)


def _by_example(m: Machine, places: Numbers, count: int, target: Expr) -> None:
    """Copy `count` rows, so that the first example's numbers come first, and so on."""
    side = min(vector_width(), m.lanes)

    def copy_block(rows: Expr, target: Expr) -> list[Expr]:
        def copy_square(j: Expr, n: Expr) -> None:
            starts = [rows.at(n * side).at(places[j * side + i]) for i in range(side)]
            for i, example in enumerate(transpose([x.load(vector(side)) for x in starts])):
                target.at((n * side + i) * count + j * side).store(example)

        squares, deep = (rows.constant(n // side, INT) for n in (count, m.lanes))
        repeat(squares, lambda j: repeat(deep, partial(copy_square, j)))
        return [target.at(m.lanes * count)]

    m.each_block(copy_block, target)


def _add_to(totals: list[Expr], sums: list[Expr], adding: Expr) -> None:
    """Add `sums` to what `totals` point at or, if `adding` is 0, replace that."""

    def add_up() -> None:
        for total, x in zip(totals, sums, strict=True):
            total.store(total.load(x.ir.type) + x)

    either(adding.differs(0), add_up, lambda: list(map(Expr.store, totals, sums)))


def add_squares(m: Machine) -> None:
    """Tape: the scalar for the sum over all lanes; the row to square, and a row of 1s and 0s."""
    total, xs, counts = (m.number() for _ in range(3))

    def add_block(rows: Expr, before: Expr) -> list[Expr]:
        x = rows.at(xs).load(m.row)
        return [(x * rows.at(counts).load(m.row)).multiply_add(x, before)]

    m.scalars.at(total).store(_add_up_lanes(m.each_block(add_block, m.zeros)))
