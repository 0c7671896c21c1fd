"""Straight-line machine code for a scalar tape that is called very often.

It runs about twice as fast as the interpreter, to the same bits, but takes as long to build as
tens of thousands of calls.
"""

from functools import partial, reduce
from operator import add

from autograd.compiler.native.elementwise import CAN_FAIL, ELEMENTWISE, FROM_LIBM
from autograd.compiler.native.emit import DOUBLE, INT, POINTER, Expr, Native
from autograd.compiler.native.tape import Tape

AFTER_CALLS = 10_000
LENGTHS = range(1_000, 60_000)
"""Of the tapes that are worth it: a shorter one gains nothing, and a longer one stalls too long."""


def unroll(tape: Tape) -> Native:
    """Build `run(memory)`, which does what the kernel does with the tape's prologue."""
    return Native([POINTER], partial(_write, tape))


def _write(tape: Tape, memory: Expr) -> None:
    computed: dict[int, Expr] = {}
    check = memory.constant(0.0, DOUBLE)

    def read(line: int) -> Expr:
        if tape.program.constants.get(line) == 1:
            return check.like(1.0)  # which LLVM drops from a product
        return computed.get(line) or memory.at(tape.places[line]).load()

    for op, (result,), operands, _ in tape.scalar_steps:
        xs = list(map(read, operands))
        if op == "dot":
            y = reduce(add, map(Expr.__mul__, xs[::2], xs[1::2]), check.like(0.0))
        elif op in FROM_LIBM:
            y = xs[0].call(FROM_LIBM[op][1], *xs[1:])
        else:
            y = ELEMENTWISE[op][1](*xs)
        if op in CAN_FAIL:
            check += y - y
        if tape.places[result] in tape.outputs:
            memory.at(tape.places[result]).store(y)
        computed[result] = y
    memory.builder.ret(check.differs(0.0).cast("zext", INT).ir)
