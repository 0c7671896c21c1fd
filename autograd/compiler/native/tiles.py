"""Plan how each example's gradients are summed into one gradient per parameter.

A weight's gradient is a dot of upstream rows with input rows. In a layer, the same few lists of
rows meet in every combination, so a tile of such dots loads each row once and uses it many times.
Each parameter is then stored wherever its tile puts its gradient.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from autograd.compiler.native.kernel import tile_shape
from autograd.compiler.native.tape import Instruction, interleave
from autograd.compiler.program import Program

Rows = tuple[int, ...]


class Plan(NamedTuple):
    """The tiles, which write to the offsets below `size`, and each parameter's offset."""

    tiles: list[Instruction]
    slots: list[int]
    size: int


def plan_tiles(program: Program, gradients: Sequence[int]) -> Plan:
    """Cover the `gradients`, one line for each parameter, with tiles."""
    one = program.constant(1.0)
    uses, as_gradient = program.uses(program.outputs), Counter(gradients)
    by_upstream: dict[Rows, list[tuple[Rows, int]]] = {}
    shared: dict[Rows, Rows] = {}
    for parameter, line in enumerate(gradients):
        op, operands = program.lines[line]
        if op not in ("*", "dot") or uses[line] > as_gradient[line]:
            operands = (line, one)
        upstream, inputs = operands[: len(operands) // 2], operands[len(operands) // 2 :]
        by_upstream.setdefault(upstream, []).append((shared.setdefault(inputs, inputs), parameter))

    grids: dict[tuple[Rows, ...], list[tuple[Rows, tuple[int, ...]]]] = {}
    for upstream, entries in by_upstream.items():
        columns, parameters = zip(*entries, strict=True)
        grids.setdefault(columns, []).append((upstream, parameters))

    tiles, slots, size = [], [0] * len(gradients), 0
    # Full tiles go first, to keep their totals aligned.
    for columns, rows in sorted(grids.items(), key=lambda g: min(len(g[0]), len(g[1])) < 2):
        full = min(len(columns), len(rows)) >= 2
        down, across = tile_shape() if full else (1, 1)
        for left, top in product(range(0, len(columns), across), range(0, len(rows), down)):
            # A tile that overhangs the grid repeats the last row or column.
            ys = [min(top + i, len(rows) - 1) for i in range(down)]
            xs = [min(left + j, len(columns) - 1) for j in range(across)]
            lists = [rows[y][0] for y in ys] + [columns[x] for x in xs]
            op = "tile full" if full else "tile one"
            tiles.append(Instruction(op, [size], interleave(lists), len(lists[0])))
            for y, x in product(ys, xs):
                slots[rows[y][1][x]] = size
                size += 1
    return Plan(tiles, slots, size)
