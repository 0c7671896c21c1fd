"""Put a program's lines in the order that they run, with similar dots and lookups side by side."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograd.compiler.native import lookups, sums
from autograd.compiler.native.emit import vector_width
from autograd.compiler.native.kernel import Kind, Step
from autograd.compiler.program import Program

_SHORT = 8  # terms: a sum of so few is part of a formula, as any other line is
_STRETCH = 128  # terms: so many rows stay in the nearest cache
_VECTORS = 8  # of sums at once, for one example

type Lines = Sequence[int]
type Places = NDArray[np.int64]


class _Dot(NamedTuple):
    """A dot whose middle terms weigh rows. Those before and after are as (factors, factors)."""

    line: int
    weights: Lines
    before: tuple[Lines, Lines]
    after: tuple[Lines, Lines]


class Schedule:
    """`order` holds a step for each sum or lookup, and the bare line for any other operation.

    Lines that have a place in `scalars` are shared by all examples; all others are rows. It adds
    lines of its own to `program`.
    """

    def __init__(
        self, program: Program, lines: Lines, scalars: dict[int, int], checks: set[int], lanes: int
    ) -> None:
        self.order: list[int | Step] = []
        self._program, self._scalars, self._lanes = program, scalars, lanes
        self._one, self._zero = program.constant(1.0), program.constant(0.0)
        self._copies: dict[int, int] = {}
        layers, tables = self._find_layers(lines), self._find_tables(lines)
        weighed = {dot.line: dot for _, dots in layers.values() for dot in dots}
        self._middles: dict[int, int] = {}
        for i in lines:
            op, operands = program.lines[i]
            if i in weighed:
                if i in layers:
                    self._weigh(*layers[i])
                if weighed[i].after[0]:
                    left, right = weighed[i].after
                    self._dot(i, [self._one, *left], [self._middles[i], *right])
            elif op == "dot":
                self._dot(i, *_halves(operands))
            elif op == "take":
                self._take(tables.get(i, []))
            elif op == "share":
                self._share(i, (operands[0], *program.lines[operands[1]][1]))
            elif operands and op != "bag":
                self.order.append(i)
            if i in checks:
                self.order.append(self._program.append("check", i))

    def as_rows(self, lines: Lines) -> Lines:
        """Replace each scalar among `lines` with a row that repeats it."""
        if self._scalars.keys().isdisjoint(lines):
            return lines
        for i in lines:
            if i in self._scalars and i not in self._copies:
                self._copies[i] = self._program.append("copy", i)
                self.order.append(self._copies[i])
        return list(map(self._copies.get, lines, lines))

    def _are_scalars(self, lines: Iterable[int]) -> bool:
        return all(map(self._scalars.__contains__, lines))

    def _dot(self, result: int, left: Lines, right: Lines) -> None:
        if len(left) <= _SHORT:
            self._program.lines[result] = "dot", (*left, *right)
            self.order.append(result)
        elif self._are_scalars(left) or self._are_scalars(right):
            weights, xs = (left, right) if self._are_scalars(left) else (right, left)
            self._weigh(xs, [_Dot(result, weights, ((), ()), ((), ()))])
        else:
            operands = self.as_rows([*left, *right])
            self.order.append(Step((sums.dot,), [len(left)], [result], operands, len(operands)))

    def _share(self, result: int, operands: tuple[int, ...]) -> None:
        if (terms := len(operands) // 2) <= _SHORT:
            self._program.lines[result] = "share", operands
            self.order.append(result)
        else:
            rows = self.as_rows(operands)
            self.order.append(Step((lookups.share,), [terms], [result], rows, len(rows)))

    def _find_layers(self, lines: Lines) -> dict[int, tuple[Lines, list[_Dot]]]:
        """Find the dots that weigh the same rows. Each set runs where its first line stands."""
        layers: dict[int, tuple[Lines, list[_Dot]]] = {}
        latest: dict[Lines, list[_Dot]] = {}
        for i in lines:
            op, operands = self._program.lines[i]
            if op == "dot" and len(operands) > 4 and (found := self._split(i, *_halves(operands))):
                xs, dot = found
                needs = [k for side in dot.before for k in side if k not in self._scalars]
                if xs not in latest or max(needs, default=0) >= latest[xs][0].line:
                    latest[xs] = []
                    layers[i] = xs, latest[xs]
                latest[xs].append(dot)
        return {i: layer for i, layer in layers.items() if len(layer[1]) > 2}

    def _split(self, line: int, left: Lines, right: Lines) -> tuple[Lines, _Dot] | None:
        """Find a dot's weighted terms, between any that only add a row (a skip connection)."""
        if not self._are_scalars(left):
            if self._are_scalars(right):
                left, right = right, left
            else:
                pairs = zip(left, right, strict=True)
                turned = [(a, b) if a in self._scalars else (b, a) for a, b in pairs]
                left, right = zip(*turned, strict=True)
        places = range(len(left))

        def is_weighted(k: int) -> bool:
            return left[k] in self._scalars and left[k] != self._one

        start = next(filter(is_weighted, places), None)
        if start is None:
            return None
        stop = next(filter(is_weighted, reversed(places))) + 1
        if not self._are_scalars(weights := left[start:stop]):
            return None
        ends = (left[:start], right[:start]), (left[stop:], right[stop:])
        return right[start:stop], _Dot(line, weights, *ends)

    def _weigh(self, xs: Lines, dots: list[_Dot]) -> None:
        xs, totals = self.as_rows(xs), []
        for dot in dots:
            totals.append(self._program.append("part") if dot.before[0] else self._zero)
            if dot.before[0]:
                self._dot(totals[-1], *dot.before)
            self._middles[dot.line] = self._program.append("part") if dot.after[0] else dot.line
        starts = self.as_rows(totals)
        places = self._places([dot.weights for dot in dots])
        for first, last in _stretches(places, _STRETCH if self._lanes > 1 else len(xs)):
            if last == len(xs):
                results = [self._middles[dot.line] for dot in dots]
            else:
                results = [self._program.append("part") for _ in dots]
            for kind, numbers, part in self._groups(places[:, first], last - first):
                weights = dots[part.start].weights[first:last]
                operands = [*starts[part], *xs[first:last], *weights]
                work = (part.stop - part.start) * (last - first)
                self.order.append(Step(kind, numbers, results[part], operands, work))
            starts = results

    def _groups(self, places: Places, terms: int) -> Iterator[tuple[Kind, list[int], slice]]:
        """Share out dots, whose first weights have these places, among instructions."""
        if self._lanes == 1 and len(places) > 2 and (np.diff(places) == 1).all():
            for start, stop in _even_runs(0, len(places), _VECTORS * vector_width()):
                vectors = -((start - stop) // vector_width())
                yield (sums.weigh_one, vectors), [stop - start, terms], slice(start, stop)
        else:
            for size, part in _even_groups(len(places)):
                shifts = (places[part] - places[part.start]).tolist()
                yield (sums.weigh, size), [len(shifts) // size, terms, *shifts], part

    def _places(self, table: list[Lines]) -> Places:
        return np.array([list(map(self._scalars.__getitem__, row)) for row in table])

    def _find_tables(self, lines: Lines) -> dict[int, list[int]]:
        """Find the lookups of one index in columns that lie alike. They run with the first."""
        tables: dict[object, list[int]] = {}
        patterns: dict[Lines, object] = {}
        for i in lines:
            op, operands = self._program.lines[i]
            if op == "take":
                if (column := operands[1:]) not in patterns:
                    patterns[column] = None
                    if self._are_scalars(column):
                        (places,) = self._places([column])
                        patterns[column] = (places - places[0]).tobytes()
                tables.setdefault((operands[0], patterns[column] or i), []).append(i)
        return {members[0]: members for members in tables.values()}

    def _take(self, members: list[int]) -> None:
        if not members:
            return
        lines = self._program.lines
        index, *items = lines[members[0]][1]
        if from_rows := not self._are_scalars(items):
            shifts, operands = [0], self.as_rows([index, *items])
        else:
            firsts = [self._scalars[lines[i][1][1]] for i in members]
            shifts, operands = [x - firsts[0] for x in firsts], [*self.as_rows([index]), *items]
        numbers = [len(members), len(items), *shifts]
        kind = lookups.take, from_rows
        self.order.append(Step(kind, numbers, members, operands, 10 * len(members)))


def _halves(operands: Lines) -> tuple[Lines, Lines]:
    return operands[: len(operands) // 2], operands[len(operands) // 2 :]


def _stretches(places: Places, longest: int) -> Iterator[tuple[int, int]]:
    """Cut the terms into runs in which each dot's weights keep one distance from the first's."""
    distances = places - places[0]
    changes = np.flatnonzero((distances[:, 1:] != distances[:, :-1]).any(axis=0)) + 1
    for start, stop in pairwise([0, *changes.tolist(), places.shape[1]]):
        yield from _even_runs(start, stop, longest)


def _even_runs(start: int, stop: int, longest: int) -> Iterator[tuple[int, int]]:
    count = -((start - stop) // longest)
    return pairwise(start + (stop - start) * k // count for k in range(count + 1))


def _even_groups(dots: int) -> list[tuple[int, slice]]:
    """Share the dots among as few groups as can be, whose sizes differ by one at most."""
    size, larger = divmod(dots, -(-dots // sums.GROUP))
    cut = larger * (size + 1)
    return [(size + 1, slice(0, cut))] * (cut > 0) + [(size, slice(cut, dots))]
