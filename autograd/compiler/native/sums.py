"""The instructions for long sums, where a network spends its time.

Within an example, they multiply and add in order and unfused, as Python does. So weights that
cancel give exactly 0 here too, which matters at a kink. Only `add_products`, which sums over the
examples of a batch, is free to round otherwise.
"""

from functools import reduce
from operator import add

from autograd.compiler.native.emit import DOUBLE, INT, Expr, pack, repeat, vector, vector_width
from autograd.compiler.native.kernel import Machine, Numbers

# Twelve sums at once keep the multipliers busy, and with their operands fit sixteen registers.
GROUP = 6
TILE = 3, 4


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

    def run_group(g: Expr) -> None:
        members = [g * size + j for j in range(size)]
        bases = [m.scalars.at(shifts[j]) for j in members]

        def run(rows: Expr) -> None:
            def add_term(k: Expr, *totals: Expr) -> list[Expr]:
                x, place = rows.at(xs[k]).load(m.row), weights[k]
                return [
                    total + base.at(place).load().spread(m.lanes) * x
                    for total, base in zip(totals, bases, strict=True)
                ]

            totals = repeat(terms, add_term, *(rows.at(starts[j]).load(m.row) for j in members))
            for j, total in zip(members, totals, strict=True):
                rows.at(results[j]).store(total)

        m.each_block(run)

    repeat(groups, run_group)


def add_products(m: Machine, down: int, across: int) -> None:
    """Sum, over terms and examples, every product of one list of rows with another.

    A tile of `down` × `across` such sums loads each row once and uses it several times. Tape: where
    the totals start, how far apart their rows lie, the tiles down and across, and n; for each tile
    down, n × `down` rows; for each tile across, n × `across` rows.
    """
    first, pitch, high, wide, terms = (m.number() for _ in range(5))
    lefts, rights = m.numbers(high * terms * down), m.numbers(wide * terms * across)

    kept = m.frame.adding.differs(0).cast("sext", INT).spread(across)

    def run_tile(i: Expr, j: Expr) -> None:
        pair = lefts.after(i * terms * down), rights.after(j * terms * across)
        tile = _tile_of_one if m.lanes == 1 else _tile
        for row, total in enumerate(tile(m, terms, *pair, down, across)):
            totals = m.scalars.at(first + (i * down + row) * pitch + j * across)
            before = totals.load(vector(across, INT)) & kept
            totals.store(before.cast("bitcast", DOUBLE) + total)

    repeat(high, lambda i: repeat(wide, lambda j: run_tile(i, j)))


def _tile(
    m: Machine, terms: Expr, lefts: Numbers, rights: Numbers, down: int, across: int
) -> list[Expr]:
    register = vector(vector_width())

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


def _tile_of_one(
    m: Machine, terms: Expr, lefts: Numbers, rights: Numbers, down: int, across: int
) -> list[Expr]:
    """With one example there are no lanes to sum, so a vector holds a row of the tile."""

    def add_term(k: Expr, *sums: Expr) -> list[Expr]:
        b = pack([m.rows.at(rights[k * across + j]).load() for j in range(across)], across)
        return [
            m.rows.at(lefts[k * down + i]).load().spread(across).multiply_add(b, total)
            for i, total in enumerate(sums)
        ]

    return repeat(terms, add_term, *[terms.constant(0.0, vector(across))] * down)


def _add_up_lanes(vectors: list[Expr]) -> Expr:
    """Sum the lanes of each vector, and return the sums as the lanes of one."""
    if len(vectors) == 1:
        return reduce(add, map(vectors[0].lane, range(vectors[0].lanes)))
    a, b, c, d = vectors
    ac, bd = _add_pairs(a, c), _add_pairs(b, d)
    return ac.shuffle(bd, [0, 4, 2, 6]) + ac.shuffle(bd, [1, 5, 3, 7])


def _add_pairs(a: Expr, b: Expr) -> Expr:
    """Give the sums of the even lanes and of the odd lanes of `a`, and then those of `b`."""
    n = a.lanes
    return reduce(add, [a.shuffle(b, [i, i + 1, n + i, n + i + 1]) for i in range(0, n, 2)])


def add_squares(m: Machine) -> None:
    """Tape: the scalar for the sum over all lanes; the row to square, and a row of 1s and 0s."""
    total, xs, counts = (m.number() for _ in range(3))

    def add_block(rows: Expr, before: Expr) -> list[Expr]:
        x = rows.at(xs).load(m.row)
        return [(x * rows.at(counts).load(m.row)).multiply_add(x, before)]

    m.scalars.at(total).store(_add_up_lanes(m.each_block(add_block, m.zeros)))
