"""The native loop over examples: load a row of them, run the tape, and update after each batch."""

import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from autograd.compiler.native import Floats
from autograd.compiler.native.emit import (
    DOUBLE,
    INT,
    POINTER,
    Expr,
    Native,
    either,
    pack,
    repeat,
    unzip,
    vector,
    vector_width,
)
from autograd.compiler.native.kernel import kernel
from autograd.compiler.native.tape import Code, Tape


class Sweep:
    """Runs a tape over `sources`, matrices with a row per example, in `order` or as they stand.

    The tape's inputs are the sources' columns, then each example's share of its batch: 1/size, or
    0 in a lane that only pads. `results` gets the outputs for each position in the order.
    """

    def __init__(
        self, tape: Tape, sources: Sequence[Floats], order: NDArray[np.int64] | None, batch: int
    ) -> None:
        self.tape, self.sources, self.order, self.batch = tape, sources, order, batch
        self.results = np.empty((len(sources[0] if order is None else order), len(tape.outputs)))
        self._table = np.array([(x.ctypes.data, x.shape[1]) for x in sources], dtype=np.int64)
        self._stride = 8 * tape.lanes

    def advance(
        self, memory: Floats, start: int, prologue: Code, update: Code | None = None, stop: int = -1
    ) -> tuple[int, bool]:
        """Go on from `start`; return the position reached, and whether the tape failed there.

        Without a `stop`, it returns within about 50 ms, so that Python can hear a Ctrl-C.
        """
        tape, driver = self.tape, _driver(self.tape.lanes)
        stop = min(start + self._stride, len(self.results)) if stop < 0 else stop
        kernels = kernel(1), kernel(tape.lanes), kernel(1 if update is None else update_lanes())
        began = time.perf_counter()
        reached = driver.call(
            _address(memory),
            *(native.address for native in kernels),
            *map(_address, (prologue, tape.body, update)),
            *(_address(self._table), len(self.sources), tape.inputs.start),
            *(_address(self.results), len(tape.outputs), tape.outputs.start),
            *(_address(self.order), len(self.sources[0]), self.batch, start, stop),
        )
        if reached < 0:
            return -1 - reached, True
        pace = (reached - start) / max(time.perf_counter() - began, 1e-6)
        self._stride = max(int(0.05 * pace), 1)
        return reached, False


def _address(array: NDArray[Any] | None) -> int:
    return 0 if array is None else array.ctypes.data


def update_lanes() -> int:
    """Count the weights that an optimizer's tape updates at once."""
    return 4 * vector_width()


@cache
def _driver(lanes: int) -> Native:
    run = ir.FunctionType(INT, [POINTER, POINTER]).as_pointer()
    arguments = [POINTER, *[run] * 3, *[POINTER] * 3, *[POINTER, INT, INT] * 3, INT, INT]
    return Native(arguments, partial(_write_driver, lanes))


def _write_driver(lanes: int, memory: Expr, *arguments: Expr) -> None:
    prologue, body, update = zip(arguments[0:3], arguments[3:6], strict=True)  # kernel and tape
    table, sources, inputs, results, width, outputs = arguments[6:12]
    order, examples, batch, start, stop = arguments[12:]
    b = memory.builder

    entry, test, inside, done = b.block, *(b.append_basic_block() for _ in range(3))
    b.branch(test)
    b.position_at_end(test)
    position = memory.wrap(b.phi(INT))
    position.ir.add_incoming(start.ir, entry)
    b.cbranch((position < stop).ir, inside, done)
    with b.goto_block(done):
        b.ret(position.ir)
    b.position_at_end(inside)

    def run(stage: Sequence[Expr]) -> None:
        status = b.call(stage[0].ir, [stage[1].ir, memory.ir])
        with b.if_then(memory.wrap(status).differs(0).ir):
            b.ret((-1 - position).ir)

    # `order` may span several epochs, each of which can end on a short batch.
    in_epoch = position % examples
    in_batch = in_epoch % batch
    size = batch.at_most(examples - (in_epoch - in_batch))
    count = (size - in_batch).at_most(lanes)
    with b.if_then((in_batch.equals(0) | position.equals(start)).ir):
        run(prologue)
    shuffled, full = _is_given(order), count.equals(lanes)

    def example(i: Expr) -> Expr:
        # Spare lanes repeat the last example, so they fail only if it does.
        place = position + i.at_most(count - 1)
        # With no order, read anywhere harmless and ignore it.
        return shuffled.pick(shuffled.pick(order.at(place, INT), memory).load(INT), place)

    shares = _gather(lanes, memory.at(inputs), table, sources, example, full & shuffled.equals(0))
    lane = memory.wrap(ir.Constant(vector(lanes, INT), list(range(lanes)) if lanes > 1 else 0))
    share = 1.0 / size.cast("sitofp", DOUBLE)
    shares.store((lane < count.spread(lanes)).pick(share.spread(lanes), 0.0))
    run(body)

    def scatter(j: Expr) -> None:
        column, row = results.at(position * width + j), memory.at(outputs + j * lanes)
        repeat(count, lambda i: column.at(i * width).store(row.at(i).load()))

    either(
        full & width.equals(1),
        lambda: results.at(position).store(memory.at(outputs).load(vector(lanes))),
        lambda: repeat(width, scatter),
    )
    with b.if_then(((in_batch + count).equals(size) & _is_given(update[1])).ir):
        run(update)
    position.ir.add_incoming((position + count).ir, b.block)
    b.branch(test)


def _is_given(pointer: Expr) -> Expr:
    return pointer.cast("ptrtoint", INT).differs(0)


def _gather(
    lanes: int,
    rows: Expr,
    table: Expr,
    sources: Expr,
    example: Callable[[Expr], Expr],
    in_line: Expr,
) -> Expr:
    """Transpose the examples of each lane into `rows`, and return the row after them.

    If the examples are `in_line`, one after another, a lone column is a row already.
    """
    width = min(lanes, vector_width())

    def copy_source(s: Expr, rows: Expr) -> list[Expr]:
        matrix, columns = table.at(2 * s, INT).load(POINTER), table.at(2 * s + 1, INT).load(INT)

        def copy_register(r: Expr) -> None:
            starts = [matrix.at(example(r * width + i) * columns) for i in range(width)]
            target, squares = rows.at(r * width), columns / width

            def copy_square(n: Expr) -> None:
                square = [x.at(n * width).load(vector(width)) for x in starts]
                for _ in range(width.bit_length() - 1):
                    even, odd = unzip(square)
                    square = even + odd
                for j, column in enumerate(square):
                    target.at((n * width + j) * lanes).store(column)

            def copy_column(n: Expr) -> None:
                j = squares * width + n
                target.at(j * lanes).store(pack([x.at(j).load() for x in starts], width))

            repeat(squares, copy_square)
            repeat(columns % width, copy_column)

        either(
            in_line & columns.equals(1),
            lambda: rows.store(matrix.at(example(s.like(0))).load(vector(lanes))),
            lambda: repeat(s.like(lanes // width), copy_register),
        )
        return [rows.at(columns * lanes)]

    return repeat(sources, copy_source, rows)[0]
