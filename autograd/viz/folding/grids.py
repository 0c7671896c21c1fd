"""Lay the values of a box out in rows and columns."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import batched, zip_longest
from typing import NamedTuple

from autograd.viz.records import Index

MOST_CELLS, MOST_UNINDEXED = 1_024, 64
LONGEST_SIDE, LONGEST_COLUMN = 64, 12


class Layout[T](NamedTuple):
    """A grid, with None for a gap, and the headings of its rows and columns if it has any."""

    grid: list[list[T | None]]
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()


def shape(indices: Sequence[Index]) -> Index:
    """Count the positions along each axis that are in use. Empty if the axes are not alike."""
    is_alike = len(set(map(len, indices))) == 1
    return tuple(len(set(axis)) for axis in zip(*indices)) if is_alike else ()


def fits(rows: int, columns: int) -> bool:
    """Tell whether a grid of this size is small enough to draw."""
    return rows * columns <= MOST_CELLS and max(rows, columns) <= LONGEST_SIDE


def by_index[T](places: Mapping[T, Index]) -> Layout[T]:
    """Put each thing at its index. Further axes become planes that lie side by side.

    >>> by_index({"a": (0, 0), "b": (1, 0), "c": (1, 1)})
    Layout(grid=[['a', None], ['b', 'c']], rows=['0', '1'], columns=['0', '1'])
    """
    sizes = shape(list(places.values()))
    if len(places) > MOST_CELLS or not sizes:
        return Layout([])
    # An axis with a single position takes no room, unless it keeps a matrix from looking upright.
    axes = [k for k, size in enumerate(sizes) if size > 1 or k >= len(sizes) - 2]
    at = {tuple(index[k] for k in axes): x for x, index in places.items()}
    if len(axes) == 1:
        order = sorted(at)
        headings = [str(i) for (i,) in order] if len(order) <= LONGEST_COLUMN else ()
        return Layout(_wrapped([at[i] for i in order]), headings)
    planes: dict[Index, dict[Index, T]] = defaultdict(dict)
    for index in sorted(at):
        planes[index[:-2]][index[-2:]] = at[index]
    layout = _side_by_side([_matrix(plane) for plane in planes.values()])
    return layout if max(len(layout.grid), len(layout.grid[0])) <= LONGEST_SIDE else Layout([])


def in_order[T](things: Sequence[T], headings: Sequence[str] = ()) -> Layout[T]:
    """Fill a grid row by row with things whose places are not known."""
    if len(things) > MOST_UNINDEXED:
        return Layout([])
    return Layout(_wrapped(things), headings if len(things) <= LONGEST_COLUMN else ())


def _wrapped[T](things: Sequence[T]) -> list[list[T | None]]:
    width = 1 if len(things) <= LONGEST_COLUMN else 2 ** math.ceil(math.log2(len(things)) / 2)
    return [[*row, *[None] * (width - len(row))] for row in batched(things, width, strict=False)]


def _matrix[T](at: Mapping[Index, T]) -> Layout[T]:
    rows, columns = sorted({i for i, _ in at}), sorted({j for _, j in at})
    if max(len(rows), len(columns)) > LONGEST_SIDE:
        return Layout([[None] * (LONGEST_SIDE + 1)])
    grid = [[at.get((i, j)) for j in columns] for i in rows]
    return Layout(grid, list(map(str, rows)), list(map(str, columns)))


def _side_by_side[T](planes: list[Layout[T]]) -> Layout[T]:
    if len(planes) == 1:
        return planes[0]
    height, width = (max(len(p.grid) for p in planes), max(len(p.grid[0]) for p in planes))
    across = math.ceil(math.sqrt(len(planes) * (height + 1) / (width + 1)))
    if len({len(p.grid[0]) for p in planes}) > 1 or len(planes) * width <= LONGEST_COLUMN:
        across = len(planes)
    grid: list[list[T | None]] = []
    for band in batched(planes, across, strict=False):
        for lines in zip_longest(*(plane.grid for plane in band), fillvalue=[]):
            padded = (
                [*line, *[None] * (len(p.grid[0]) + 1 - len(line))] for line, p in zip(lines, band)
            )
            grid.append([x for line in padded for x in line][:-1])
        grid.append([])
    longest = max(map(len, grid))
    return Layout([row + [None] * (longest - len(row)) for row in grid[:-1]])
