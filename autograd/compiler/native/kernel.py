"""The tape interpreter, built with LLVM for this processor.

Memory is one array of doubles. A *row* is `lanes` of them side by side: one scalar of the program
for that many examples. A *scalar* is a single double that all examples share, such as a weight.
The tape is an array of 32-bit ints: an opcode, then the offsets of its operands in memory.

    elementwise   result, operand rows
    spread        result, scalar
    dot           result, n, n × (row, row)
    weigh j       j results, n, n × (row, j scalars): j dots of the same rows with other weights
    tile i j      totals, n, n × (i rows, j rows): i × j dots, summed over lanes into scalars
"""

from collections.abc import Callable
from functools import cache, partial, reduce
from operator import add

from llvmlite import ir

from autograd.compiler.native.elementwise import (
    CAN_FAIL,
    ELEMENTWISE,
    FROM_LIBM,
    QUARTER_TURNS,
    SINE_LIMIT,
    sine,
)
from autograd.compiler.native.emit import (
    INDEX,
    INT,
    POINTER,
    Expr,
    Native,
    either,
    repeat,
    unzip,
    vector,
    vector_width,
)


def group_size() -> int:
    """Count the dots that can run at once, with four registers each, and none spilled."""
    return 4 if vector_width() == 8 else 2


def tile_shape() -> tuple[int, int]:
    """Give the rows and columns of a full tile, which keeps a register for each of its sums."""
    return 4, group_size()


def lanes_for(examples: int) -> int:
    """Choose the length of a row. Four registers to a row hide the cost of interpreting."""
    width = vector_width()
    return 1 if examples == 1 else width if examples <= 2 * width else 4 * width


OPCODES = {
    name: code
    for code, name in enumerate(
        [
            "end",
            *ELEMENTWISE,
            *FROM_LIBM,
            "spread",
            "dot",
            "weigh one",
            "weigh group",
            "tile one",
            "tile full",
        ]
    )
}


@cache
def kernel(lanes: int) -> Native:
    """Build `run(tape, memory)`. It returns 0, or 1 if a number was not finite."""
    return Native([POINTER, POINTER], partial(_write_interpreter, lanes))


def _write_interpreter(lanes: int, tape: Expr, memory: Expr) -> None:
    b = tape.builder
    entry, fetch, failed, ended = b.block, *(b.append_basic_block() for _ in range(3))
    for block, status in (failed, 1), (ended, 0):
        with b.goto_block(block):
            b.ret(ir.Constant(INT, status))
    b.branch(fetch)
    b.position_at_end(fetch)
    here = b.phi(POINTER)
    here.add_incoming(tape.ir, entry)
    switch = b.switch(tape.wrap(here).load(INDEX).ir, ended)

    op = _Instructions(lanes, memory, failed)
    handlers: dict[str, Callable[[Expr], Expr]] = {
        **{name: partial(op.elementwise, name) for name in ELEMENTWISE},
        **{name: partial(op.from_libm, name) for name in FROM_LIBM},
        "spread": op.spread,
        "dot": op.dot,
        "weigh one": partial(op.weigh, 1),
        "weigh group": partial(op.weigh, group_size()),
        "tile one": partial(op.tile, 1, 1),
        "tile full": partial(op.tile, *tile_shape()),
    }
    for name, handler in handlers.items():
        b.position_at_end(block := b.append_basic_block())
        switch.add_case(OPCODES[name], block)
        following = handler(tape.wrap(here).at(1, INDEX))
        here.add_incoming(following.ir, b.block)
        b.branch(fetch)


class _Instructions:
    """Each method emits an instruction whose operands start at `args`, and returns their end."""

    def __init__(self, lanes: int, memory: Expr, failed: object) -> None:
        self.lanes, self.memory, self.failed = lanes, memory, failed
        self.row = vector(lanes)

    def number(self, args: Expr, i: int) -> Expr:
        return args.at(i, INDEX).load(INDEX).cast("zext", INT)

    def address(self, args: Expr, i: int) -> Expr:
        return self.memory.at(self.number(args, i))

    def check(self, name: str, y: Expr) -> None:
        if name in CAN_FAIL:
            b, fine = y.builder, y.builder.append_basic_block()
            b.cbranch((y - y).differs(0.0).any().ir, self.failed, fine)
            b.position_at_end(fine)

    def elementwise(self, name: str, args: Expr) -> Expr:
        count, compute = ELEMENTWISE[name]
        y = compute(*(self.address(args, 1 + i).load(self.row) for i in range(count)))
        self.address(args, 0).store(y)
        self.check(name, y)
        return args.at(1 + count, INDEX)

    def from_libm(self, name: str, args: Expr) -> Expr:
        count, function = FROM_LIBM[name]
        result, *operands = [self.address(args, i) for i in range(1 + count)]

        def one_lane(lane: Expr | int) -> None:
            first, *others = [x.at(lane).load() for x in operands]
            y = first.call(function, *others)
            result.at(lane).store(y)
            self.check(name, y)

        each_lane = partial(repeat, args.constant(self.lanes, INT), one_lane)
        if self.lanes == 1:
            one_lane(0)
        elif name in QUARTER_TURNS:
            x = operands[0].load(self.row)

            def all_lanes() -> None:
                result.store(y := sine(x, QUARTER_TURNS[name]))
                self.check(name, y)

            either((abs(x) > SINE_LIMIT).any(), each_lane, all_lanes)
        else:
            each_lane()
        return args.at(1 + count, INDEX)

    def spread(self, args: Expr) -> Expr:
        self.address(args, 0).store(self.address(args, 1).load().spread(self.lanes))
        return args.at(2, INDEX)

    def sum_terms(
        self, args: Expr, size: int, zeros: list[Expr], add_term: Callable[..., list[Expr]]
    ) -> tuple[Expr, list[Expr]]:
        """Read a count, then loop over that many terms of `size` operands each."""

        def step(_: Expr, term: Expr, *sums: Expr) -> list[Expr]:
            return [term.at(size, INDEX), *add_term(term, *sums)]

        end, *sums = repeat(self.number(args, 0), step, args.at(1, INDEX), *zeros)
        return end, sums

    # A dot multiplies and adds in order and unfused, as Python does. So weights that cancel give
    # exactly 0 here too, which matters at a kink.

    def dot(self, args: Expr) -> Expr:
        def add_term(term: Expr, total: Expr) -> list[Expr]:
            a, b = (self.address(term, i).load(self.row) for i in range(2))
            return [total + a * b]

        zero = args.constant(0.0, self.row)
        end, (total,) = self.sum_terms(args.at(1, INDEX), 2, [zero], add_term)
        self.address(args, 0).store(total)
        return end

    def weigh(self, count: int, args: Expr) -> Expr:
        def add_term(term: Expr, *totals: Expr) -> list[Expr]:
            x = self.address(term, 0).load(self.row)
            weights = [self.address(term, 1 + j).load().spread(self.lanes) for j in range(count)]
            return [total + w * x for total, w in zip(totals, weights, strict=True)]

        zeros = [args.constant(0.0, self.row)] * count
        end, totals = self.sum_terms(args.at(count, INDEX), 1 + count, zeros, add_term)
        for j, total in enumerate(totals):
            self.address(args, j).store(total)
        return end

    def tile(self, down: int, across: int, args: Expr) -> Expr:
        width = min(self.lanes, vector_width())
        register = vector(width)

        def add_term(term: Expr, *before: Expr) -> list[Expr]:
            rows, sums = [self.address(term, i) for i in range(down + across)], list(before)
            for lane in range(0, self.lanes, width):
                xs = [row.at(lane).load(register) for row in rows]
                pairs = [(a, b) for a in xs[:down] for b in xs[down:]]
                sums = [a.multiply_add(b, s) for (a, b), s in zip(pairs, sums, strict=True)]
            return sums

        zeros = [args.constant(0.0, register)] * (down * across)
        end, sums = self.sum_terms(args.at(1, INDEX), down + across, zeros, add_term)
        totals = self.address(args, 0)
        for i, total in enumerate(_add_up_lanes(sums)):
            place = totals.at(i * total.lanes)
            place.store(place.load(total.ir.type) + total)
        return end


def _add_up_lanes(vectors: list[Expr]) -> list[Expr]:
    """Sum the lanes of each vector, and return the sums in order, packed into vectors again."""
    width = vectors[0].lanes
    if width > len(vectors):
        return [reduce(add, map(x.lane, range(width))) for x in vectors]
    for _ in range(width.bit_length() - 1):
        vectors = list(map(add, *unzip(vectors)))
    return vectors
