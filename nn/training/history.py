"""The record of a `fit`, which a notebook shows as a loss curve."""

import base64
import math
from dataclasses import dataclass, field

_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 500, 30, 220


@dataclass
class History:
    """The mean loss of each epoch: on the batches as they trained, and on validation data."""

    loss: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)

    @property
    def epochs(self) -> int:
        """The number of epochs finished."""
        return len(self.loss)

    def __repr__(self) -> str:
        last = [f", {name}={losses[-1]:.4g}" for name, losses in vars(self).items() if losses]
        return f"History(epochs={self.epochs}{''.join(last)})"

    def _repr_html_(self) -> str | None:
        if not self.loss:
            return None
        # An image, because a notebook that is not trusted drops inline SVG.
        encoded = base64.b64encode(self.svg().encode()).decode()
        return f'<img alt="{self!r}" src="data:image/svg+xml;base64,{encoded}">'

    def svg(self) -> str:
        """Draw the loss curves, on a log scale if they span more than a factor of 10."""
        finite = list(filter(math.isfinite, self.loss + self.val_loss)) or [0.0]
        low, high = min(finite), max(finite)
        is_log = high > 10 * low > 0
        scale = math.log if is_log else float
        span = scale(high) - scale(low) or 1.0

        def x(epoch: int) -> float:
            return _LEFT + (_RIGHT - _LEFT) * (epoch - 1) / max(self.epochs - 1, 1)

        def y(loss: float) -> float:
            return _BOTTOM - (_BOTTOM - _TOP) * (scale(loss) - scale(low)) / span

        parts = []
        for tick in _round_numbers(low, high, is_log):
            parts.append(f'<path d="M{_LEFT} {y(tick):.1f}H{_RIGHT}" stroke="#ddd"/>')
            parts.append(_text(_LEFT - 6, y(tick) + 4, f"{tick:.6g}", "end"))
        for epoch in {1, *map(int, _round_numbers(1, self.epochs, False))}:
            parts.append(_text(x(epoch), _BOTTOM + 18, f"{epoch:,}"))
        parts.append(_text((_LEFT + _RIGHT) / 2, _BOTTOM + 36, "epoch"))
        parts.append(_text(_LEFT, 18, "loss (log scale)" if is_log else "loss", "start"))
        curves = [("training", self.loss, "#0072b2"), ("validation", self.val_loss, "#d55e00")]
        for i, (name, losses, colour) in enumerate(curve for curve in curves if curve[1]):
            shown = _outline(losses)
            points = " ".join(f"{x(n + 1):.1f},{y(losses[n]):.1f}" for n in shown[:1] + shown)
            parts.append(
                f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-linecap="round" '
                f'stroke-linejoin="round" stroke-width="{2 if len(shown) > 1 else 7}"/>'
            )
            parts.append(_text(240 + 130 * i, 18, f"{name} {losses[-1]:.3g}", "start", colour))
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" width="530" height="264" font-size="12" '
            'font-family="sans-serif"><rect width="530" height="264" rx="6" fill="#fff"/>'
            f"{''.join(parts)}</svg>"
        )


def _round_numbers(low: float, high: float, is_log: bool) -> list[float]:
    """Choose a few ticks in a range, from the multiples of 1, 2 or 5 times a power of 10."""
    if is_log:
        powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
        digits = (1, 2, 5) if len(powers) < 4 else (1,)
        ticks = [d * 10.0**p for p in powers[:: len(powers) // 8 + 1] for d in digits]
        return [tick for tick in ticks if low <= tick <= high]
    if (least := high / 6 - low / 6) < 1e-300:
        return [low]
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(d * unit for d in (1, 2, 5, 10) if d * unit >= least)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _outline(losses: list[float]) -> list[int]:
    """Choose a few hundred epochs to draw: the ends, and each stretch's best and worst."""
    epochs = [n for n, loss in enumerate(losses) if math.isfinite(loss)]
    size = len(epochs) // 200 + 1
    stretches = [epochs[i : i + size] for i in range(0, len(epochs), size)]
    extremes = {pick(s, key=losses.__getitem__) for s in stretches for pick in (min, max)}
    return sorted(extremes.union(epochs[:1], epochs[-1:]))


def _text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#444") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'
