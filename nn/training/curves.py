"""Draw figures against the epoch, as SVG: one panel for each, one above another."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from html import escape

from autograd.viz.palette import COLOURS, FONT

type Panel = tuple[str, Mapping[str, Sequence[float]]]
"""A title, and the numbers of each curve by its name."""

_PAINTS = {name: COLOURS[name] for name in ("page", "ink", "muted", "zero")} | {
    "training": ("#0072b2", "#6cb8f0"),
    "validation": ("#c25400", "#f9a552"),
}
# No font can be measured here, so text gets room for the widest: DejaVu's digits, and its W.
_DIGIT, _LETTER = 8, 13
_PLOT_WIDTH, _TITLE_HEIGHT, _MARGIN = 440, 40, 12


def draw_curves(panels: Sequence[Panel], epochs: int) -> str:
    """Make the picture. It is as wide as its labels need, and dark on a dark page."""
    axes = [_Axis([y for ys in curves.values() for y in ys]) for _, curves in panels]
    left = _MARGIN + 6 + _DIGIT * max(len(label) for axis in axes for label in axis.ticks.values())
    overhang = _MARGIN + _DIGIT * len(f"{epochs:,}") // 2
    headings = [
        2 * _MARGIN + _LETTER * len(title) + _DIGIT * sum(len(name) + 11 for name in curves) + 90
        for title, curves in panels
    ]
    width = max(left + _PLOT_WIDTH + overhang, *headings)

    def x(epoch: int) -> float:
        return left + (width - overhang - left) * (epoch - 1) / max(epochs - 1, 1)

    parts, bottom = list[str](), 0
    for (title, curves), axis in zip(panels, axes):
        top = bottom + _TITLE_HEIGHT
        bottom = top + (120 if parts else 180)
        parts += _heading(f"{title} (log scale)" if axis.is_log else title, curves, top, width)
        parts += _panel(curves, axis, x, (left, width - overhang), (top, bottom))
    for epoch in sorted({1, *map(int, _round_numbers(1, max(epochs, 1)))}):
        parts.append(_text(x(epoch), bottom + 20, f"{epoch:,}"))
    parts.append(_text((left + width - overhang) / 2, bottom + 38, "epoch"))

    height = bottom + 38 + _MARGIN
    dark = "".join(
        f"[{paint}='{by_day}']{{{paint}:{by_night}}}"
        for by_day, by_night in _PAINTS.values()
        for paint in ("fill", "stroke")
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-size="12" font-family="{FONT}">'
        f"<style>@media(prefers-color-scheme:dark){{{dark}}}</style>"
        f'<rect width="{width}" height="{height}" rx="6" fill="{_paint("page")}"/>'
        f"{''.join(parts)}</svg>"
    )


class _Axis:
    """A vertical scale, which is logarithmic if the numbers span more than a factor of 10."""

    def __init__(self, numbers: list[float]) -> None:
        finite = list(filter(math.isfinite, numbers)) or [0.0]
        self.low, self.high = low, high = min(finite), max(finite)
        self.is_log = high > 10 * low > 0
        ticks = (_round_powers if self.is_log else _round_numbers)(low, high) or [low]
        digits = 6
        while len({f"{tick:.{digits}g}" for tick in ticks}) < len(set(ticks)):
            digits += 1
        self.ticks = {tick: f"{tick:.{digits}g}" for tick in ticks}

    def share(self, number: float) -> float:
        """Tell how far up the scale a number is, from 0 to 1."""
        ends = number, self.low, self.high
        y, low, high = map(math.log, ends) if self.is_log else (end / 2 for end in ends)
        return (y - low) / (high - low) if high > low else 0.5


def _heading(
    title: str, curves: Mapping[str, Sequence[float]], top: int, width: int
) -> Iterator[str]:
    yield _text(_MARGIN, top - 16, title, "start", "ink")
    end = width - _MARGIN
    for name, ys in reversed(list(curves.items())):
        yield _text(end, top - 16, legend := f"{name} {ys[-1]:.3g}", "end", name)
        end -= _DIGIT * len(legend)


def _panel(
    curves: Mapping[str, Sequence[float]],
    axis: _Axis,
    x: Callable[[int], float],
    sides: tuple[int, int],
    ends: tuple[int, int],
) -> Iterator[str]:
    (left, right), (top, bottom) = sides, ends

    def y(number: float) -> float:
        return bottom - (bottom - top) * axis.share(number)

    for tick, label in axis.ticks.items():
        yield f'<path d="M{left} {y(tick):.1f}H{right}" stroke="{_paint("zero")}"/>'
        yield _text(left - 6, y(tick) + 4, label, "end")
    for name, ys in curves.items():
        shown = _outline(ys)
        points = " ".join(f"{x(n + 1):.1f},{y(ys[n]):.1f}" for n in shown[:1] + shown)
        yield (
            f'<polyline points="{points}" fill="none" stroke="{_paint(name)}" '
            f'stroke-width="{2 if shown[1:] else 7}" '
            'stroke-linecap="round" stroke-linejoin="round"/>'
        )


def _round_numbers(low: float, high: float) -> list[float]:
    """Choose a few ticks in a range, from the multiples of 1, 2 or 5 times a power of 10."""
    if (least := high / 6 - low / 6) < max(1e-300, 1e-14 * abs(high)):
        return [low]
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(d * unit for d in (1, 2, 5, 10) if d * unit >= least)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _round_powers(low: float, high: float) -> list[float]:
    """Choose a few ticks for a logarithmic scale."""
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    digits = (1, 2, 5) if len(powers) < 4 else (1,)
    ticks = [d * 10.0**p for p in powers[:: len(powers) // 8 + 1] for d in digits]
    return [tick for tick in ticks if low <= tick <= high]


def _outline(ys: Sequence[float]) -> list[int]:
    """Choose a few hundred epochs to draw: the ends, and each stretch's best and worst."""
    epochs = [n for n, y in enumerate(ys) if math.isfinite(y)]
    size = len(epochs) // 200 + 1
    stretches = [epochs[i : i + size] for i in range(0, len(epochs), size)]
    extremes = {pick(s, key=ys.__getitem__) for s in stretches for pick in (min, max)}
    return sorted(extremes.union(epochs[:1], epochs[-1:]))


def _paint(name: str) -> str:
    return _PAINTS[name][0]


def _text(x: float, y: float, words: str, anchor: str = "middle", paint: str = "muted") -> str:
    words = escape("".join(letter if letter.isprintable() else " " for letter in words))
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{_paint(paint)}">{words}</text>'
