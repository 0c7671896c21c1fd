"""Where a formula came from, and errors that point into it."""

import json
from typing import BinaryIO, NamedTuple

from wcwidth import width

from autograd.viz.text import printable

MOST_CHARACTERS = 200_000
CONTEXT = 60  # characters to show on each side of an error


class FormulaError(ValueError):
    """Something that the user can put right."""


class Source(NamedTuple):
    """Some text, and the name of its file. Text from the command line has no name."""

    text: str
    name: str = ""

    def error(self, position: int, message: str) -> FormulaError:
        """Make an error that shows the line, with a mark under the character at `position`."""
        lines = (self.text[:position] + "^").splitlines()
        before = lines[-1][:-1]
        after = "".join(self.text[position:].splitlines()[:1])
        before = before if len(before) <= CONTEXT else "..." + before[-CONTEXT:]
        after = after if len(after) <= CONTEXT else after[:CONTEXT] + "..."
        before, after = (printable(part.replace("\t", " ")) for part in (before, after))
        place = f"{self.name}, line {len(lines)}: " if self.name else ""
        return FormulaError(f"{place}{message}\n  {before}{after}\n  {' ' * width(before)}^")


def read(file: BinaryIO, name: str) -> Source:
    """Read UTF-8, or the UTF-16 that PowerShell writes. A stray byte is harmless in a comment."""
    content = file.read(4 * MOST_CHARACTERS + 8)  # enough to pass the limit in any encoding
    return Source(content.decode(json.detect_encoding(content), errors="replace"), name)
