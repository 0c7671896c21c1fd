"""The face of a box in Graphviz's markup: its title, grid and numbers, with their shades."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from autograd.core.value import Value
from autograd.viz.drawing.markup import cell, table, words
from autograd.viz.folding import grids
from autograd.viz.folding.boxes import Box
from autograd.viz.folding.cards import Card, span
from autograd.viz.palette import common_shade, heat, largest, shade
from autograd.viz.text import brief

# In points. A grid with many columns gets smaller tiles.
CELL_WIDTH, LINE, LARGEST_TILE, WIDEST_TILES, WIDEST_IN_LONG_PICTURE = 60, 10, 11, 140, 80


class Painter:
    """Makes the faces of one picture, and remembers which scales of colour it has used."""

    def __init__(
        self, values: Mapping[Value, float], grads: Mapping[Value, float], color: str, is_long: bool
    ) -> None:
        self.values, self.grads, self.color, self.is_long = values, grads, color, is_long
        self.steepest = largest(grads.values())
        self.largest = largest(values.values())
        self.used: set[str] = set()

    def face(self, box: Box, card: Card) -> str:
        """Write the label of a box."""
        values = [self.values[x] for x in box.shown]
        grads = [self.grads[x] for x in box.shown if x in self.grads]
        by_value = self.color == "value" or card.is_heat_map or not grads
        scale = largest(values) if card.grid else self.largest

        def fill(node: Value) -> str:
            if by_value:
                return self._heat(self.values[node], scale)
            return self._shade([self.grads[node]]) if node in self.grads else "page"

        def numbers(node: Value) -> str:
            lines = [words(brief(self.values[node]), 10)]
            lines += [words(brief(self.grads[node]), 10, bold=True)] if node in self.grads else []
            return "<BR/>".join(lines)

        parts = [words(card.title, 13, bold=True)]
        parts += [words(card.detail, 11, "muted")] if card.detail else []
        if card.numbered:
            size = CELL_WIDTH, (3 if grads else 2) * LINE
            parts.append(
                _cells(grids.Layout(card.grid, card.rows, card.columns), fill, numbers, size)
            )
        elif card.grid:
            parts.append(self._tiles(card.grid, fill))
        rows = [[cell(part, colspan=2)] for part in [*parts, *self._tables(card.tables)]]
        if not card.numbered:
            alone = self.color == "value" and len(values) == 1
            rows.append(self._row("value", values, fill(box.shown[0]) if alone else ""))
            if grads:
                rows.append(
                    self._row("grad", grads, "" if self.color == "value" else self._shade(grads))
                )
        return table(rows, padding=2)

    def _heat(self, x: float, scale: float) -> str:
        self.used.add("value")
        return heat(x, scale)

    def _shade(self, grads: Sequence[float]) -> str:
        self.used.add("gradient")
        return common_shade(grads, self.steepest)

    def _tables(self, tables: Mapping[str, list[Sequence[float]]]) -> list[str]:
        """Show what a unit noted: one row's numbers by class, or several rows as heat maps."""
        if not tables:
            return []
        *_, last = tables  # a gradient, and shaded as one
        width = max(map(len, tables[last]))

        def fill(name: str, x: float) -> str:
            return shade(x, 1.0) if name == last else self._heat(x, 1.0)

        def heat_map(name: str) -> str:
            grid = [[*row, *[None] * (width - len(row))] for row in tables[name]]
            return self._tiles(grid, partial(fill, name))

        if len(tables[last]) > 1:
            if not grids.fits(len(tables[last]), width):
                return []
            names = dict.fromkeys([next(iter(tables)), last])
            headings = [cell(words(name, 10, "muted")) for name in names]
            return [table([headings, [cell(heat_map(name)) for name in names]], spacing=3)]
        # Of many classes, show those where the last table is largest.
        ranked = sorted(range(width), key=lambda j: -abs(tables[last][0][j]))
        classes = sorted(ranked[: grids.LONGEST_COLUMN])
        layout = grids.Layout[tuple[str, float]](
            [[(name, rows[0][j]) for name, rows in tables.items()] for j in classes],
            list(map(str, classes)),
            list(tables),
        )
        return [
            _cells(
                layout, lambda x: fill(*x), lambda x: words(brief(x[1]), 10), (CELL_WIDTH, 2 * LINE)
            )
        ]

    def _row(self, name: str, numbers: Sequence[float], fill: str) -> list[str]:
        size = 10 if self.is_long and len(numbers) > 1 else 12
        figure = cell(words(span(numbers), size), fill, align="right", width=52)
        return [cell(words(name, 9, "muted"), align="left", width=26 if size < 12 else 30), figure]

    def _tiles[T](self, grid: list[list[T | None]], fill: Callable[[T], str]) -> str:
        """Draw a grid with a colour for each cell."""
        widest, smallest = (WIDEST_IN_LONG_PICTURE, 2) if self.is_long else (WIDEST_TILES, 3)
        side = max(smallest, min(LARGEST_TILE, widest // max(len(grid), len(grid[0]))))
        gap = int(side > 6)
        size = side - gap
        rows = [
            [cell("", "" if x is None else fill(x), width=size, height=size) for x in row]
            for row in grid
        ]
        return table(rows, gap, 0, (len(grid[0]) * side + gap, len(grid) * side + gap))


def _cells[T](
    layout: grids.Layout[T],
    fill: Callable[[T], str],
    text: Callable[[T], str],
    size: tuple[int, int],
) -> str:
    """Draw a grid with numbers in its cells, under and beside its headings."""
    width, height = size
    rows = [
        [
            cell(width=4) if x is None else cell(text(x), fill(x), width=width, height=height)
            for x in row
        ]
        for row in layout.grid
    ]
    if layout.columns:
        rows.insert(0, [cell(words(heading, 10, "muted")) for heading in layout.columns])
    if layout.rows:
        for row, heading in zip(rows, [""] * bool(layout.columns) + list(layout.rows)):
            row.insert(0, cell(words(heading, 10, "muted"), align="right", cellpadding=2))
    return _centred(table(rows, spacing=1, padding=0))


def _centred(inner: str) -> str:
    """Keep a table from stretching to the width of a long title."""
    return table([[cell(), cell(inner), cell()]], padding=0)
