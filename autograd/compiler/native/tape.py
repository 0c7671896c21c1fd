"""Lay a program out in memory, and write it as instructions for the kernel."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograd.compiler.native import Floats
from autograd.compiler.native.fusion import fuse
from autograd.compiler.native.kernel import OPCODES, group_size
from autograd.compiler.program import Program
from autograd.core.leaves import read_data

Code = NDArray[np.int32]
_ALIGNMENT = 8  # doubles to a cache line


class Instruction(NamedTuple):
    """An instruction before its rows have places. Line i is `i`; a row of scalar i is `~i`."""

    op: str
    results: Sequence[int]
    operands: Sequence[int]
    terms: int = 0
    """The length of a sum; 0 for any other instruction."""


class Tape:
    """A program as two runs of code over one memory.

    The `prologue` computes, once, the scalars that all examples share. The `body` computes what
    depends on the `varying` lines, `lanes` examples at a time. `places` fixes the offset of some
    lines; all else is placed from `start` on.
    """

    def __init__(
        self,
        program: Program,
        lanes: int = 1,
        varying: Iterable[int] = (),
        places: dict[int, int] | None = None,
        start: int = 0,
        destinations: Sequence[int] | None = None,
        tiles: Sequence[Instruction] = (),
    ) -> None:
        program = program.copy()
        program.checks = [program.emit("finite", i) for i in program.checks]
        self.program, self.lanes, self.size = program, lanes, start
        self.places, self._varying = dict(places or {}), set(varying)
        self._constants: list[tuple[int, int, float]] = []
        wanted = [*program.outputs, *(i for tile in tiles for i in tile.operands)]
        self._lines = fuse(program, program.uses(wanted))

        inputs = [i for i in program.inputs if i not in self.places]
        self.inputs = self._reserve_rows(len(inputs))
        self.places.update(zip(inputs, self.inputs, strict=True))
        self.outputs = self._reserve_rows(len(program.outputs))
        # An output is copied to its destination, which checks it on the way.
        copies = range(len(program.lines), len(program.lines) + len(program.outputs))
        self.places.update(zip(copies, destinations or self.outputs, strict=True))
        ending = [
            *(
                Instruction("finite" if program.strict else "copy", [c], [i])
                for c, i in zip(copies, program.outputs, strict=True)
            ),
            *tiles,
        ]

        batched = bool(self._varying)
        scalars, rows = self._sort_lines(program.uses(wanted, self._lines))
        prologue = [self._plain(i) for i in scalars] + ([] if batched else ending)
        body = self._group(rows) + [self._on_rows(step) for step in ending if batched]
        self.scalar_steps = prologue
        self.prologue = self._assemble(prologue, reuse=False)
        self._reserve(-self.size % _ALIGNMENT)
        self.body = self._assemble(body, reuse=True)
        self._leaves = {self.places[i]: v for i, v in program.leaves.items() if i in self.places}
        self._leaf_places = np.array(list(self._leaves), dtype=np.intp)

    def _reserve(self, doubles: int) -> int:
        self.size += doubles
        return self.size - doubles

    def _reserve_rows(self, count: int) -> range:
        self._reserve(-self.size % _ALIGNMENT)
        return range(self._reserve(count * self.lanes), self.size, self.lanes)

    def _sort_lines(self, uses: list[int]) -> tuple[list[int], list[int]]:
        """Place the scalars that are in use, and list those to compute, and then the rows."""
        scalars, rows = [], []
        for i, (_, operands) in compress(enumerate(self._lines), uses):
            if not self._varying.isdisjoint(operands):
                self._varying.add(i)
                rows.append(i)
                continue
            if i not in self.places:
                self.places[i] = self._reserve(1)
            if operands:
                scalars.append(i)
            elif i in self.program.constants:
                self._constants.append((self.places[i], 1, self.program.constants[i]))
        return scalars, rows

    def _plain(self, line: int) -> Instruction:
        op, operands = self._lines[line]
        if op != "dot":
            return Instruction(op, (line,), operands)
        half = len(operands) // 2
        return Instruction(op, (line,), interleave([operands[:half], operands[half:]]), half)

    def _on_rows(self, step: Instruction) -> Instruction:
        """Take scalar operands from rows that repeat them."""
        if self._varying.issuperset(step.operands):
            return step
        return step._replace(operands=[i if i in self._varying else ~i for i in step.operands])

    def _group(self, rows: list[int]) -> list[Instruction]:
        """Write the body, running dots that weigh the same rows side by side."""
        groups: dict[tuple[int, ...], list[tuple[int, Sequence[int]]]] = {}
        steps: dict[int, Instruction] = {}
        for line in rows:
            op, operands = self._lines[line]
            if op == "dot" and (sides := self._weights_and_rows(operands)):
                groups.setdefault(sides[1], []).append((line, sides[0]))
            else:
                steps[line] = self._on_rows(self._plain(line))
        for shared, dots in groups.items():
            xs = [i if i in self._varying else ~i for i in shared]
            full = len(dots) - len(dots) % (size := group_size())
            sets = [dots[i : i + size] for i in range(0, full, size)] + [[d] for d in dots[full:]]
            for members in sets:
                results, weights = zip(*members, strict=True)
                op = "weigh one" if len(results) == 1 else "weigh group"
                steps[results[0]] = Instruction(op, results, interleave([xs, *weights]), len(xs))
        return [steps[line] for line in sorted(steps)]

    def _weights_and_rows(
        self, operands: tuple[int, ...]
    ) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
        """Split a dot into scalars and the rows that they weigh, if every term has a scalar."""
        a, b = operands[: len(operands) // 2], operands[len(operands) // 2 :]
        for weights, rows in (a, b), (b, a):
            if self._varying.isdisjoint(weights):
                return weights, rows
        return None

    def _assemble(self, steps: list[Instruction], reuse: bool) -> Code:
        """Give each row a place, handing on those that are no longer needed, and encode."""
        places = self.places
        code: list[int] = []
        last_use = {i: n for n, step in enumerate(steps) for i in step.operands} if reuse else {}
        expiring: dict[int, list[int]] = {}
        free: list[int] = []  # last in, first out: the most likely to be in the cache

        def place(row: int, now: int) -> int:
            if row not in places:
                places[row] = free.pop() if free else self._reserve(self.lanes)
                expiring.setdefault(last_use.get(row, now + 1), []).append(places[row])
            return places[row]

        for n, (op, results, operands, terms) in enumerate(steps):
            if min(operands) < 0:
                for row in dict.fromkeys(i for i in operands if i not in places):
                    if ~row in self.program.constants:
                        places[row] = self._reserve(self.lanes)
                        self._constants.append(
                            (places[row], self.lanes, self.program.constants[~row])
                        )
                    else:
                        code += OPCODES["spread"], place(row, n), places[~row]
            free += expiring.pop(n, ())
            code.append(OPCODES[op])
            # A tile names its place outright, since its totals are no line of the program.
            code += results if op.startswith("tile") else [place(row, n) for row in results]
            if terms:
                code.append(terms)
            code += map(places.__getitem__, operands)
        return np.array([*code, OPCODES["end"]], dtype=np.int32)

    def write_constants(self, memory: Floats) -> None:
        """Fill in what never changes."""
        for offset, length, x in self._constants:
            memory[offset : offset + length] = x

    def write_leaves(self, memory: Floats) -> None:
        """Fill in the current numbers of the Values that the program closes over."""
        if self._leaves:
            numbers = read_data(self._leaves.values())
            memory[self._leaf_places] = np.fromiter(numbers, np.float64, len(numbers))


def interleave(columns: Sequence[Sequence[int]]) -> list[int]:
    """List the first of each column, then the second of each, and so on."""
    return [i for term in zip(*columns, strict=True) for i in term]


def new_memory(size: int) -> Floats:
    """Allocate zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(size + _ALIGNMENT)
    return spare[-spare.ctypes.data // 8 % _ALIGNMENT :][:size]
