"""Lay a program out in memory, and write it as instructions for the kernel."""

from collections.abc import Iterable, Sequence
from itertools import chain, compress, count, filterfalse

import numpy as np

from autograd.compiler.native.emit import Library
from autograd.compiler.native.fusion import fuse
from autograd.compiler.native.kernel import Kind, Step, compile_kinds
from autograd.compiler.native.memory import Code, Floats
from autograd.compiler.native.schedule import Schedule
from autograd.compiler.native.simplify import find_dots, needed_checks
from autograd.compiler.program import LITERALS, Program
from autograd.core.leaves import read_data

_CACHE = 400_000  # doubles


class Tape:
    """A program as code: a `prologue` that computes the scalars, and a `body` for the rows.

    `rows` gives the inputs that vary their row numbers, and any results that must have one. All
    that depends on them is a row too. `scalars` fixes the places of some scalars, and the others
    go from `first_scalar` on. Rows lie `row_size` doubles apart: by default, side by side.

    The body begins with the `opening` steps. The `ending` steps read what it leaves, and each has
    its own code in `endings`. Name as `watched` the lines that they check to be finite.

    The tape adds lines to `program`, so give it a copy.
    """

    def __init__(
        self,
        program: Program,
        lanes: int,
        rows: dict[int, int],
        *,
        opening: Sequence[Step] = (),
        ending: Sequence[Step] = (),
        watched: Sequence[int] = (),
        scalars: dict[int, int] | None = None,
        first_scalar: int = 0,
        row_size: int = 0,
    ) -> None:
        self.lanes, self.places = lanes, dict(scalars or {})
        self._libraries: set[Library] = set()
        wanted = {*map(program.constant, LITERALS), *self.places, *rows}
        wanted.update(*(step.operands for step in ending))
        shared, varying = _sort_lines(program, rows, wanted)
        checks = needed_checks(program, watched)

        others = list(filterfalse(self.places.__contains__, shared))
        self.places.update(zip(others, count(first_scalar)))
        computed = [i for i in shared if program.lines[i][1] or i in checks]
        if computed:
            wanted.update(*(program.lines[i][1] for i in varying))
        constants = {i: self.places[i] for i in others if i in program.constants}
        prologue = Schedule(program, computed, constants, checks)
        steps = fuse(program, prologue.order, constants, wanted, often=False)
        codes, self.scalar_size = self._encode(
            steps, 1, dict(self.places), first_scalar + len(others), 1
        )
        self.prologue = join(codes)

        body = Schedule(program, varying, self.places, checks)
        ending = [step._replace(operands=body.as_rows(step.operands)) for step in ending]
        often = lanes > 1 or bool(opening)
        steps = fuse(program, [*opening, *body.order, *ending], self.places, rows, often)
        row_size = row_size or lanes
        places = self.places | {line: n * row_size for line, n in rows.items()}
        free = (max(rows.values(), default=-1) + 1) * row_size
        codes, self.rows_size = self._encode(steps, lanes, places, free, row_size)
        self.body = codes[: len(codes) - len(ending)]
        self.endings = codes[len(self.body) :]
        self.steps = steps
        self.work = sum(step.work for step in steps)
        """Roughly, the cycles that one block of examples takes."""
        self._leaf_lines = [i for i in others if i in program.leaves]
        self._constants = {i: program.constants[i] for i in constants}
        self._leaf_places = np.array([self.places[i] for i in self._leaf_lines], np.intp)
        self.adopt(program)

    def _encode(
        self, steps: list[Step], lanes: int, places: dict[int, int], end: int, size: int
    ) -> tuple[list[list[int]], int]:
        """Give each new result a place from `end` on, handing on those that are done with."""
        words = self.words_for((step.kind for step in steps), lanes)
        last_use = {i: n for n, step in enumerate(steps) for i in step.operands}
        expiring: dict[int, list[int]] = {}
        free: list[int] = []  # last in, first out: the most likely to be in the cache
        codes, place = [], places.__getitem__
        for n, (kind, numbers, results, operands, _) in enumerate(steps):
            for i in results:
                if i not in places:
                    places[i] = free.pop() if free else (end := end + size) - size
                    expiring.setdefault(last_use.get(i, n), []).append(places[i])
            codes.append([*words[kind], *numbers, *map(place, results), *map(place, operands)])
            free += reversed(expiring.pop(n, ()))
        return codes, end

    def words_for(self, kinds: Iterable[Kind], lanes: int) -> dict[Kind, list[int]]:
        """Give the two integers that start an instruction of each kind."""
        functions = compile_kinds(kinds, lanes)
        self._libraries.update(library for _, library in functions.values())
        return {
            k: np.array([f], np.int64).view(np.int32).tolist() for k, (f, _) in functions.items()
        }

    def blocks_at_once(self) -> int:
        """Choose how many blocks each instruction runs on: as many as stay in the cache."""
        if self.lanes == 1:
            return 1
        return max(min(_CACHE // (self.rows_size + 1), 16), 1)

    def adopt(self, program: Program) -> None:
        """Take the constants and leaves of a program that is the `same_as` this tape's."""
        self._leaves = [program.leaves[i] for i in self._leaf_lines]
        self._constants = {i: program.constants.get(i, x) for i, x in self._constants.items()}

    def write_scalars(self, memory: Floats) -> None:
        """Fill in the constants, and the current numbers of the leaves."""
        memory[[self.places[i] for i in self._constants]] = list(self._constants.values())
        numbers = read_data(self._leaves)
        memory[self._leaf_places] = np.fromiter(numbers, np.float64, len(numbers))


def join(codes: Iterable[Sequence[int]]) -> Code:
    """Make one run of code of some instructions, and end it."""
    return np.fromiter(chain(*codes, (0, 0)), np.int32)


def _sort_lines(
    program: Program, rows: Iterable[int], wanted: set[int]
) -> tuple[list[int], list[int]]:
    """List the lines that are in use: the scalars, and the rows."""
    uses, lines = program.uses(wanted), program.lines
    if find_dots(program, uses):
        uses = program.uses(wanted)
    scalars, varying, is_row = list[int](), list[int](), set(rows)
    for i in compress(count(), uses):
        if i in is_row or not is_row.isdisjoint(lines[i][1]):
            is_row.add(i)
            varying.append(i)
        else:
            scalars.append(i)
    return scalars, varying
