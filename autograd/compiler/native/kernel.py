"""What an instruction is, and the cache of their machine code.

On a tape, an instruction is the address of its function and then 32-bit integers, most of them
places in memory. The function returns where the next instruction starts, or null if a check failed.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from autograd.compiler.native.emit import (
    BOOL,
    INDEX,
    INT,
    POINTER,
    Expr,
    Library,
    choose,
    loop,
    read_fields,
    repeat,
    vector,
    vector_width,
)

type Kind = tuple[Any, ...]
"""A function that writes an instruction's code on a `Machine`, and then its other arguments."""

MOST_BLOCKS = 16
"""That one instruction runs on."""

_KEPT = 1000  # kinds; a tape holds on to its own, so forgetting one is safe


class Step(NamedTuple):
    """An instruction before its lines have places. Its parts go on the tape in this order."""

    kind: Kind
    numbers: Sequence[int]
    results: Sequence[int]
    operands: Sequence[int]
    work: int
    """Roughly, the arithmetic operations for one example."""


class Frame[T](NamedTuple):
    """What one run of a tape is to do."""

    blocks: T
    stride: T
    """The doubles from one block's rows to the next's."""
    position: T
    """Of the first example, in the order that they are taken."""
    size: T
    """How many examples. Any further lanes of the last block are spare."""
    batch: T
    """The size of the batch that they are part of."""
    adding: T
    """Whether the totals already hold some of this batch's gradients."""
    examples: T
    """The address of an `Examples`."""
    own: T
    """The address of the thread's own memory."""


def lanes_for(examples: int) -> int:
    """Choose the length of a row: a plain number for one example, else two vector registers."""
    return 1 if examples == 1 else 2 * vector_width()


class Numbers:
    """A list of integers on the tape."""

    def __init__(self, start: Expr) -> None:
        self.start = start

    def __getitem__(self, i: Expr | int) -> Expr:
        return self.start.at(i, INDEX).load(INDEX).cast("sext", INT)

    def after(self, count: Expr | int) -> Numbers:
        """Leave out the first `count`."""
        return Numbers(self.start.at(count, INDEX))


class Machine:
    """What the code of one instruction has to work with."""

    def __init__(self, lanes: int, code: Expr, scalars: Expr, rows: Expr, frame: Expr) -> None:
        self.lanes, self.row = lanes, vector(lanes)
        self.unread, self.scalars, self.rows = Numbers(code), scalars, rows
        self.frame: Frame[Expr] = read_fields(Frame, frame)
        self.zeros = code.constant(0.0, self.row)
        self.no_doubt = code.constant(0, vector(lanes, INT))
        self.failed: Expr | None = None

    def numbers(self, count: Expr | int) -> Numbers:
        """Read a list from the tape."""
        found, self.unread = self.unread, self.unread.after(count)
        return found

    def number(self) -> Expr:
        """Read one integer from the tape."""
        return self.numbers(1)[0]

    def each_block(self, body: Callable[..., Sequence[Expr] | None], *state: Expr) -> list[Expr]:
        """Emit `state = body(rows, *state)` for the rows of each block."""
        if self.lanes == 1:
            return list(body(self.rows, *state) or ())

        def step(_: Expr, rows: Expr, *now: Expr) -> list[Expr]:
            then = body(rows, *now) or ()
            return [rows.at(self.frame.stride), *then]

        return repeat(self.frame.blocks, step, self.rows, *state)[1:]

    def fail_on(self, doubt: Expr) -> None:
        """Stop the tape after this instruction if any lane of `doubt` is not 0."""
        self.failed = doubt.differs(0).any()


def not_finite(x: Expr) -> Expr:
    """Give bits that are 0 in each lane where `x` is finite. They are cheap to gather with `|`."""
    return (x - x).cast("bitcast", INT)


def _write(kind: Kind, lanes: int, *arguments: Expr) -> Expr:
    write, *details = kind
    write(machine := Machine(lanes, *arguments), *details)
    following = machine.unread.start
    if machine.failed is None:
        return following
    return machine.failed.pick(following.wrap(POINTER(None)), following)


_compiled: dict[tuple[Kind, int], tuple[int, Library]] = {}


def compile_kinds(kinds: Iterable[Kind], lanes: int) -> dict[Kind, tuple[int, Library]]:
    """Give the address of each kind's function, with the library that owns it."""
    known = {kind: _compiled.get((kind, lanes)) for kind in kinds}
    found = {kind: entry for kind, entry in known.items() if entry}
    if new := [kind for kind in known if kind not in found]:
        if len(_compiled) > _KEPT:
            _compiled.clear()
        library = Library(4, [partial(_write, kind, lanes) for kind in new])
        for kind, address in zip(new, library.addresses, strict=True):
            _compiled[kind, lanes] = found[kind] = address, library
    return found


def run_tape(code: Expr, scalars: Expr, rows: Expr, frame: Expr) -> Expr:
    """Emit the interpreter. It stops at an address of 0, and gives null if a check failed."""

    def goes_on(here: Expr) -> Expr:
        return choose(
            here.is_null(), lambda: here.constant(0, BOOL), lambda: here.load(INT).differs(0)
        )

    def step(here: Expr) -> list[Expr]:
        return [here.load(INT).invoke(POINTER, here.at(1, INT), scalars, rows, frame)]

    return loop(goes_on, step, code)[0]
