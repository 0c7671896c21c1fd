"""What a check found, as text and as a table for Jupyter."""

import warnings
from collections.abc import Iterable
from html import escape
from math import isfinite
from typing import NamedTuple

from autograd.core.op import Op

ROWS = 20  # a longer table is cut short, open questions first


class Partial(NamedTuple):
    """One partial derivative, both ways. `doubt` says why it is not confirmed, if it is not."""

    output: str
    input: str
    at: float
    gradient: float
    numeric: float
    error: float
    doubt: str = ""

    @property
    def name(self) -> str:
        return f"∂{self.output}/∂{self.input}"

    def mismatch(self, source: str) -> str:
        """Say that the gradient from `source` is wrong."""
        measured = f", finite differences give {self.numeric:.9g} ± {self.error:.1g}"
        return (
            f"{self.name} is wrong at {self.input} = {self.at!r}: {source} gives "
            f"{self.gradient:.9g}{measured if isfinite(self.error) else ''}"
        )


class GradientError(AssertionError):
    """A gradient is wrong. `op` is the operation at fault, unless the gradient was hand-written."""

    def __init__(self, message: str, op: Op | None = None) -> None:
        super().__init__(message)
        self.op = op


class InconclusiveWarning(UserWarning):
    """A check could not tell, and its report was thrown away unread."""


class Report:
    """True if every partial was confirmed; else false, and `reason` says why."""

    _unread_at: tuple[str, int] | None = None

    def __init__(self, partials: Iterable[Partial] = (), obstacle: str = "") -> None:
        self._partials = tuple(partials)
        self.obstacle = obstacle
        """What stopped the check before it had seen every partial."""
        self.skipped: tuple[str, ...] = ()
        """The arguments that were not checked."""

    def must_be_read(self, file: str, line: int) -> None:
        """Warn, pointing at that line, if this report is inconclusive and is dropped unread."""
        self._unread_at = None if self else (file, line)

    def __del__(self) -> None:
        if place := self._unread_at:
            message = f"gradcheck did not pass: {self.reason}. Write assert gradcheck(...)"
            warnings.warn_explicit(message, InconclusiveWarning, *place)

    @property
    def partials(self) -> tuple[Partial, ...]:
        self._unread_at = None
        return self._partials

    @property
    def inconclusive(self) -> list[Partial]:
        return [p for p in self.partials if p.doubt]

    @property
    def reason(self) -> str:
        doubts = (f"{p.name}: {p.doubt}" for p in self.inconclusive)
        return self.obstacle or next(doubts, "")

    def __bool__(self) -> bool:
        return not self.reason

    def __repr__(self) -> str:
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), verdict])
            for name, *numbers, verdict in rows
        ]
        return "\n".join([self._headline(), *map(str.rstrip, lines)])

    def _repr_html_(self) -> str:
        lines = []
        for i, row in enumerate(self._rows()):
            tag = "td" if i else "th"
            sides = ["left", *["right"] * (len(row) - 2), "left"]
            cells = (
                f'<{tag} style="text-align: {side}">{escape(cell)}</{tag}>'
                for side, cell in zip(sides, row, strict=True)
            )
            lines.append(f"<tr>{''.join(cells)}</tr>")
        head, body = "".join(lines[:1]), "".join(lines[1:])
        return (
            f"<p><strong>{escape(self._headline())}</strong></p>"
            f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
        )

    def _headline(self) -> str:
        total = len(self.partials)
        count = f"{total - len(self.inconclusive)} of {total} partials confirmed"
        verdict = f"passed: {count}" if self else f"inconclusive: {self.obstacle or count}"
        return f"{verdict}; skipped {', '.join(self.skipped)}" if self.skipped else verdict

    def _rows(self) -> list[list[str]]:
        if not self.partials:
            return []
        rows = [["partial", "at", "gradient", "finite differences", "±", "verdict"]]
        for p in sorted(self.partials, key=lambda p: not p.doubt)[:ROWS]:
            numbers = [f"{p.at:.6g}", f"{p.gradient:.9g}", f"{p.numeric:.9g}", f"{p.error:.0e}"]
            rows.append([p.name, *numbers, p.doubt or "ok"])
        if len(self.partials) > ROWS:
            rows.append([f"and {len(self.partials) - ROWS} more", *[""] * 5])
        return rows
