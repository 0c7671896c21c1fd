"""Numbers, names and tables as plain text."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import count

from wcwidth import width

from autograd.core.value import Value

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def number(x: float, digits: int = 6) -> str:
    """Round to significant digits. Trailing zeros stay only where more digits would follow.

    >>> number(0.08216704), number(0.5), number(0.1 + 0.2), number(-0.0)
    ('0.0821670', '0.5', '0.3', '0')
    """
    short = f"{x + 0.0:.{digits}g}"  # adding 0 turns -0 into 0
    if math.isclose(float(short), x, rel_tol=1e-15):
        return short
    return f"{x:#.{digits}g}".removesuffix(".")


def brief(x: float, digits: int = 4) -> str:
    """Write a number for a picture, where room is short.

    >>> brief(-0.000012345678), brief(12345.0)
    ('−1.235e−5', '12345')
    """
    if 10**digits <= abs(x) < 1e6:
        digits = len(str(round(abs(x))))
    written, _, exponent = number(x, digits).partition("e")
    return (f"{written}e{int(exponent)}" if exponent else written).replace("-", "−")


def printable(label: object) -> str:
    """Spell out the control characters, which would break a line of text or an SVG file."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(label))


def shorten(text: str, most: int) -> str:
    """Cut `text` down to `most` characters."""
    return text if len(text) <= most else text[: most - 1] + "…"


def counted(n: int, noun: str) -> str:
    """Write `1 step` or `1,200 steps`."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def listed(*words: str) -> str:
    """Join with commas those `words` that are not empty."""
    return ", ".join(filter(None, words))


def layer_name(path: str) -> str:
    """Name a layer by its path in a model. In a `Sequential`, that is a bare number."""
    return f"layer {path}" if path.isdigit() else path


def names(nodes: Iterable[Value], given: Mapping[Value, str] = frozendict()) -> dict[Value, str]:
    """Name each node apart: a `given` one or its label, numbered if it repeats, or v1, v2, ...

    >>> list(names([Value(0, "h"), Value(0), Value(0, "h"), Value(0, "v1")]).values())
    ['h', 'v2', 'h#2', 'v1']
    """
    labels = {node: printable(given.get(node) or node.label or "") for node in nodes}
    taken = set(labels.values())
    spare = (name for i in count(1) if (name := f"v{i}") not in taken)
    uses: Counter[str] = Counter()

    def unique(label: str) -> str:
        uses[label] += 1
        if uses[label] == 1:
            return label
        while f"{label}#{uses[label]}" in taken:
            uses[label] += 1
        return f"{label}#{uses[label]}"

    return {node: unique(label) if label else next(spare) for node, label in labels.items()}


def table(rows: Sequence[Sequence[str]], alignment: str) -> str:
    """Line up `rows` in columns, each to the left (`<`) or to the right (`>`)."""
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]

    def pad(cell: str, room: int, side: str) -> str:
        space = " " * (room - width(cell))
        return cell + space if side == "<" else space + cell

    return "\n".join("  ".join(map(pad, row, widths, alignment)).rstrip() for row in rows)
