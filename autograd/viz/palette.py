"""The colours of the pictures and the player, for a light page and for a dark one."""

import math
from bisect import bisect
from collections.abc import Iterable, Sequence

# Blue and orange stay apart under the common kinds of colour blindness.
COLOURS = {
    "page": ("#ffffff", "#111111"),
    "card": ("#fefefe", "#23272e"),
    "leaf": ("#f3f4f6", "#1a1d22"),
    "ink": ("#1b1f24", "#eef0f3"),
    "muted": ("#59626e", "#a9b1bc"),
    "line": ("#939ca8", "#6d7684"),
    "active": ("#6b2fd6", "#c4a3ff"),
    "fault": ("#c2114f", "#ff7aa8"),
    "broken": ("#f9c6d8", "#7a1f40"),
    "mixed": ("#e9e3f3", "#3b3450"),
    "zero": ("#d5d8dd", "#4a4f58"),
    "plus1": ("#dcecfa", "#1f3750"),
    "plus2": ("#bbdaf4", "#1f486f"),
    "plus3": ("#92c3ec", "#1e5b95"),
    "plus4": ("#64a8e2", "#1f6fbb"),
    "minus1": ("#fdebd3", "#47341d"),
    "minus2": ("#fcd6a6", "#644217"),
    "minus3": ("#f9ba71", "#875111"),
    "minus4": ("#f39b3d", "#a9600a"),
}
HEAT_STEPS = 8


def _blend(start: str, end: str, share: float) -> str:
    channels = zip(bytes.fromhex(start[1:]), bytes.fromhex(end[1:]))
    return "#" + bytes(round(a + share * (b - a)) for a, b in channels).hex()


# Values have hues of their own, so that nobody takes one for a gradient.
COLOURS |= {
    f"{side}{k}": (
        _blend("#f4f6f5", light, k / HEAT_STEPS),
        _blend("#272b31", dark, k / HEAT_STEPS),
    )
    for side, light, dark in [("above", "#2fae8f", "#0f8068"), ("below", "#c58adf", "#8b45ad")]
    for k in range(1, HEAT_STEPS + 1)
}
COLOURS["nothing"] = "#eceeee", "#2b2f35"
LIGHT = {name: light for name, (light, _) in COLOURS.items()}
SHADES = [name for name in COLOURS if name.startswith(("broken", "mixed", "zero", "plus", "minus"))]
FONT = "Helvetica,Arial,sans-serif"


def largest(numbers: Iterable[float]) -> float:
    """Find the size that gets the strongest shade."""
    return max((abs(x) for x in numbers if math.isfinite(x)), default=0.0)


def shade(x: float, largest: float) -> str:
    """Name the colour for `x`: the hue tells its sign, and the strength its share of `largest`.

    >>> shade(2.0, 2.0), shade(-0.01, 2.0), shade(0.0, 2.0)
    ('plus4', 'minus1', 'zero')
    """
    if not math.isfinite(x):
        return "broken"
    if x == 0:
        return "zero"
    strength = 1 + bisect([0.01 * largest, 0.1 * largest, 0.5 * largest], abs(x))
    return f"{'plus' if x > 0 else 'minus'}{strength}"


def heat(x: float, largest: float) -> str:
    """Name the colour for a value, in even steps up to `largest`.

    >>> heat(1.0, 1.0), heat(-0.3, 1.0), heat(0.0, 1.0)
    ('above8', 'below3', 'nothing')
    """
    if not math.isfinite(x):
        return "broken"
    if x == 0:
        return "nothing"
    strength = max(1, math.ceil(HEAT_STEPS * min(abs(x) / largest, 1)))
    return f"{'above' if x > 0 else 'below'}{strength}"


def common_shade(numbers: Sequence[float], largest: float) -> str:
    """Name one colour for several numbers: that of the largest, unless their signs differ."""
    if not all(map(math.isfinite, numbers)):
        return "broken"
    return "mixed" if min(numbers) < 0 < max(numbers) else shade(max(numbers, key=abs), largest)
