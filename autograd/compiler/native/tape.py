"""Lay a program out in memory, and write it as instructions for the kernel."""

from collections.abc import Iterable, Sequence
from itertools import chain, compress, count, filterfalse

import numpy as np

from autograd.compiler.native.emit import Library
from autograd.compiler.native.fusion import fuse
from autograd.compiler.native.gathering import gather, gatherable
from autograd.compiler.native.kernel import MOST_BLOCKS, Kind, Step, compile_kinds
from autograd.compiler.native.memory import Code, Floats
from autograd.compiler.native.schedule import Schedule
from autograd.compiler.native.simplify import find_dots, needed_checks
from autograd.compiler.program import LITERALS, Program
from autograd.core.leaves import read_data

_CACHE = 400_000  # doubles: a share of the last cache that any processor can spare


class Tape:
    """A program as code: a `prologue` that computes the scalars, and a `body` for the rows.

    `rows` gives the inputs that vary their row numbers, and any results that must have one. All
    that depends on them is a row too. `scalars` fixes the places of some scalars, and the others
    go from `first_scalar` on. Rows lie `row_size` doubles apart: by default, side by side.

    The body begins with the `opening` steps. The `ending` steps read what it leaves, and each has
    its own code in `endings`. Name as `watched` the lines that they check to be finite. If only
    some results must be `exact`, as eager code has them, name those.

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
        exact: Sequence[int] | None = None,
        scalars: dict[int, int] | None = None,
        first_scalar: int = 0,
        row_size: int = 0,
    ) -> None:
        self.lanes = lanes
        self._libraries: set[Library] = set()
        places = dict(scalars or {})
        wanted = {*map(program.constant, LITERALS), *places, *rows}
        wanted.update(*(step.operands for step in ending))
        shared, varying = _sort_lines(program, rows, wanted)
        checks = needed_checks(program, watched)
        calls = set() if exact is None else gatherable(program, exact)

        others = list(filterfalse(places.__contains__, shared))
        others = _by_input(program, shared + varying if lanes == 1 else shared, others)
        places.update(zip(others, count(first_scalar)))
        constants = {i: places[i] for i in others if i in program.constants}
        self._constants = {i: (place, program.constants[i]) for i, place in constants.items()}
        self._leaf_lines = [i for i in others if i in program.leaves]
        self._leaf_places = np.array([places[i] for i in self._leaf_lines], np.intp)
        self.adopt(program)

        computed = [i for i in shared if program.lines[i][1] or i in checks]
        if computed:
            wanted.update(*(program.lines[i][1] for i in varying))
        order = gather(
            program.lines, Schedule(program, computed, constants, checks, 1).order, calls
        )
        steps = fuse(program, order, constants, wanted, often=False)
        free = first_scalar + len(others)
        codes, self.scalar_size = self._encode(steps, 1, dict(places), free, 1)
        self.prologue = _packed(codes)

        body = Schedule(program, varying, places, checks, lanes)
        ending = [step._replace(operands=body.as_rows(step.operands)) for step in ending]
        often = lanes > 1 or bool(opening)
        order = gather(program.lines, body.order, calls if lanes == 1 else ())
        steps = fuse(program, [*opening, *order, *ending], places, rows, often)
        row_size = row_size or lanes
        places |= {line: n * row_size for line, n in rows.items()}
        free = (max(rows.values(), default=-1) + 1) * row_size
        codes, self.rows_size = self._encode(steps, lanes, places, free, row_size)
        end = len(steps) - len(ending)
        self.body, self.endings = _packed(codes[:end]), [_packed([code]) for code in codes[end:]]
        self.work = sum(step.work for step in steps)
        """Roughly, the cycles that one block of examples takes."""
        self.only_step = (steps[end - 1], codes[end - 1]) if end == len(opening) + 1 else None
        """If all the lines of the body make one instruction: its step, and its code."""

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
        return max(min(_CACHE // (self.rows_size + 1), MOST_BLOCKS), 1)

    def adopt(self, program: Program) -> None:
        """Take the constants and leaves of a program that is the `same_as` this tape's."""
        self._leaves = [program.leaves[i] for i in self._leaf_lines]
        self._constants = {
            i: (place, program.constants.get(i, x)) for i, (place, x) in self._constants.items()
        }

    def write_scalars(self, memory: Floats) -> None:
        """Fill in the constants, and the current numbers of the leaves."""
        places, constants = zip(*self._constants.values(), strict=True)
        memory[list(places)] = constants
        numbers = read_data(self._leaves)
        memory[self._leaf_places] = np.fromiter(numbers, np.float64, len(numbers))


def _packed(codes: Iterable[Sequence[int]]) -> Code:
    return np.fromiter(chain.from_iterable(codes), np.int32)


def join(codes: Iterable[Code | Sequence[int]]) -> Code:
    """Make code that can be run: these parts, and an end."""
    return np.concatenate([*codes, (0, 0)], dtype=np.int32)


def _by_input(program: Program, lines: list[int], scalars: list[int]) -> list[int]:
    """Reorder `scalars` so that in a layer of `lines` the weights on one input lie together."""
    layers: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
    for op, operands in map(program.lines.__getitem__, lines):
        if op == "dot":
            half = len(operands) // 2
            layers.setdefault(operands[half:], []).append(operands[:half])
    weights = chain.from_iterable(column for rows in layers.values() for column in zip(*rows))
    return list(dict.fromkeys(chain(filter(set(scalars).__contains__, weights), scalars)))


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
