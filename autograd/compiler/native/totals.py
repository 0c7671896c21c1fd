"""Plan how each example's gradients are summed into one total for each parameter.

A weight's gradient is a dot of upstream rows with input rows. In a layer, the same few lists of
rows meet in every combination, so the dots form a grid, which is summed in tiles. The parameters
have their *slots* in memory row by row, as in their grid. What a lookup sends back is scattered.
"""

from collections.abc import Sequence
from itertools import batched, chain, product

import numpy as np

from autograd.compiler.native import lookups, products
from autograd.compiler.native.emit import vector_width
from autograd.compiler.native.kernel import Step, lanes_for
from autograd.compiler.native.memory import CACHE_LINE
from autograd.compiler.program import Program

type Lines = tuple[int, ...]
type _Grid = list[tuple[Lines, Sequence[int]]]
"""For each row of a grid, its upstream lines and its parameters."""

_PIECE = 10_000  # products to a step, so that threads can share a grid
_LARGE = 8  # rows and columns of a grid


class Totals:
    """The steps that sum `gradients`, a line for each parameter, into whole rows of slots.

    The first slots are `cleared` for each batch. Then the `tiles` run, in any order, and then the
    `scatters`. A spare slot mirrors some parameter, so it fails an update only if that one does.
    """

    def __init__(self, program: Program, gradients: Sequence[int], lanes: int) -> None:
        self._program, self._lanes = program, lanes
        self._one, self._zero = program.constant(1.0), program.constant(0.0)
        self._bags: dict[int, dict[int, int]] = {}
        self.tiles: list[Step] = []
        grids, untiled = self._find_grids(gradients)
        self.cleared = len(untiled)
        self._owners = untiled
        for columns, rows in grids.items():
            while len(rows) * len(columns) >= _LARGE**2 and len(self._owners) % CACHE_LINE:
                self._cover(columns[:1], [(rows[0][0], rows[0][1][:1])])
            self._cover(columns, rows)
        while len(self._owners) % lanes_for(2):
            if grids:
                self._cover(columns[:1], [(rows[0][0], rows[0][1][:1])])
            else:
                self._owners.append(0)
        self.owners = np.array(self._owners)
        """The parameter in each slot."""
        self.slots = np.empty(len(gradients), np.intp)
        self.slots[self.owners[::-1]] = np.arange(len(self.owners))[::-1]
        self.scatters = self._scatters()

    def _find_grids(
        self, gradients: Sequence[int]
    ) -> tuple[dict[tuple[Lines, ...], _Grid], list[int]]:
        """Sort the parameters into grids, by their columns, and those with nothing to multiply."""
        lines = self._program.lines
        self._factors = set(chain.from_iterable([lines[i][1] for i in gradients]))
        by_upstream: dict[Lines, tuple[list[Lines], list[int]]] = {}
        for parameter, line in enumerate(gradients):
            op, operands = lines[line]
            if op not in ("*", "dot") or line in self._factors or self._one in operands:
                operands = tuple(chain(*zip(*self._terms(line, parameter), strict=True)))
            half = len(operands) // 2
            if (row := by_upstream.get(operands[:half])) is None:
                row = by_upstream[operands[:half]] = [], []
            row[0].append(operands[half:])
            row[1].append(parameter)
        _, untiled = by_upstream.pop((), ((), []))
        grids: dict[tuple[Lines, ...], _Grid] = {}
        for upstream, (columns, parameters) in by_upstream.items():
            grids.setdefault(tuple(columns), []).append((upstream, parameters))
        return grids, untiled

    def _terms(self, line: int, parameter: int) -> list[tuple[int, int]]:
        """Write a gradient as a sum of products, less its shares of bags, which are noted."""
        program, terms = self._program, []
        op, operands = program.lines[line]
        pairs = [(line, self._one)]
        if op in ("*", "dot") and line not in self._factors:  # a bias's gradient is a factor
            pairs = list(zip(operands, operands[len(operands) // 2 :]))
        for a, b in pairs:
            op, operands = program.lines[a]
            if b != self._one:
                terms.append((a, b))
            elif op == "share" and self._claim(parameter, *operands):
                continue
            elif a != self._zero:
                terms.append((a, b))
        return terms

    def _claim(self, parameter: int, k: int, bag: int) -> bool:
        """Let a parameter have a share of a bag scattered to it, unless that is spoken for."""
        takers, index = self._bags.setdefault(bag, {}), int(self._program.constants[k])
        if is_free := index not in takers:
            takers[index] = parameter
        return is_free

    def _cover(self, columns: Sequence[Lines], rows: _Grid) -> None:
        """Add the tiles for a grid. Those that overhang it repeat its last row or column."""
        upstream: Sequence[Lines] = [row[0] for row in rows]
        owners, terms = np.array([row[1] for row in rows]), len(columns[0])
        if self._lanes == 1:  # so that the weights on one input lie side by side
            upstream, columns, owners = columns, upstream, owners.T
        # Outer products save adding up lanes, which counts with many lanes and few terms.
        is_short = vector_width() == 8 and terms <= 2
        is_outer = min(owners.shape) >= _LARGE and (is_short or self._lanes == 1)
        if is_outer:
            down, across = 4, vector_width()
            widest = products.WIDEST if across == 8 else 3 * across  # as registers allow
        else:
            down, across = 3 if len(upstream) > 1 else 1, 4 if len(columns) > 1 else 1
            widest = products.WIDEST
        ys, xs = _padded(len(upstream), down), _padded(len(columns), across)
        first = len(self._owners)
        self._owners += owners[np.ix_(ys, xs)].ravel().tolist()
        height = down * max(_PIECE // (down * min(len(xs), widest) * terms), 1)
        for top, left in product(range(0, len(ys), height), range(0, len(xs), widest)):
            some, strip = ys[top : top + height], xs[left : left + widest]
            write = products.add_outer_products if is_outer else products.add_products
            tile = len(strip) if is_outer else across
            operands = _interleaved([upstream[y] for y in some], down)
            operands += _interleaved([columns[x] for x in strip], tile)
            shape = len(some) // down, len(strip) // tile
            numbers = first + top * len(xs) + left, len(xs), *shape, terms
            work = len(some) * len(strip) * terms
            self.tiles.append(Step((write, down, tile), numbers, (), operands, work))

    def _scatters(self) -> list[Step]:
        """Make one step for all the bags that have the same indices, and totals that lie alike."""
        tables: dict[tuple[Lines, bytes], list[tuple[int, Lines]]] = {}
        for bag, takers in self._bags.items():
            slots = np.full(max(takers) + 1, -1, np.int64)
            mine = self.slots[list(takers.values())]
            slots[list(takers)] = mine - mine.min()
            pairs = self._program.lines[bag][1]
            tables.setdefault((pairs[::2], slots.tobytes()), []).append(
                (int(mine.min()), pairs[1::2])
            )
        steps = []
        for (indices, pattern), columns in tables.items():
            shifts, amounts = zip(*columns, strict=True)
            totals = np.frombuffer(pattern, np.int64).tolist()
            numbers = [len(indices), len(columns), len(totals), *shifts, *totals]
            operands = _interleaved([indices, *amounts], len(columns) + 1)
            steps.append(Step((lookups.scatter,), numbers, (), operands, 10 * len(operands)))
        return steps


def _padded(count: int, unit: int) -> list[int]:
    """Count up from 0, and repeat the last number to fill whole units."""
    return [*range(count), *[count - 1] * (-count % unit)]


def _interleaved(lists: Sequence[Lines], size: int) -> list[int]:
    """For each `size` of the lists, give the first of each, then the second of each, and so on."""
    return [
        i
        for some in batched(lists, size, strict=True)
        for term in zip(*some, strict=True)
        for i in term
    ]
