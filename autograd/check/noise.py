"""Measure the noise of code that we cannot see into, so that it is not taken for a wrong slope.

`1 + erf(x)` is exactly 0 around -10, though its slope is not. What tells it from a function that
is truly flat there, such as `relu`, is that it goes on in stairs.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from autograd.check.curve import Curve

ZOOMS = 16
"""How many times a jump must survive the halving of its interval."""
POINTS = 32


class Jump(NamedTuple):
    """A break in a curve: the offset just past it, and its height."""

    offset: float
    height: float


def find_rounding(curve: Curve, start: float, slope: float, gap: float) -> float:
    """Find stairs that explain why the curve left a line, and give their height, or else 0.

    It was on the line up to the step `start`. Beyond that it had `slope`, which is `gap` from the
    line's, if it had a slope at all. To make up for a gap, a distant stair must be a high one.
    """
    for near, far in _intervals(curve, start, slope):
        if not gap and abs(near) > 1e7 * max(start, curve.spacing):
            break
        least = max(1.5 * curve.noise, gap * abs(near) / 16)
        if abs(curve.rise(far) - slope * far) < least and gap:
            continue  # stairs would have carried it off its own line
        if (jump := _find_jump(curve, near, far, least)) and _repeats(curve, *jump):
            return jump.height
    return 0.0


def _intervals(curve: Curve, start: float, slope: float) -> Iterator[tuple[float, float]]:
    """Go outwards on both sides, to well past the end of the curve's straight part."""
    near = curve.spacing * 2 ** math.floor(math.log2(max(start / curve.spacing / 8, 1)))
    reach = 1000 * near
    while near < min(32 * reach, curve.widest):
        for side in near, -near:
            yield side, 5 * side
            if abs(curve.rise(5 * side) - slope * 5 * side) <= abs(slope * side) + curve.noise:
                reach = max(reach, near)
        near *= 4
    if curve.x:  # far out in a tail, the nearest stairs are on the way back to 0
        yield -curve.x / 5, -curve.x


def _samples(curve: Curve, a: float, b: float) -> list[float]:
    return [curve.rise(a + (b - a) * k / 4) for k in range(5)]


def _roughness(curve: Curve, a: float, b: float) -> float:
    """Take third differences, which all but cancel on a smooth curve and keep any jump."""
    v, w, x, y, z = _samples(curve, a, b)
    found = max(abs(v - 3 * w + 3 * x - y), abs(w - 3 * x + 3 * y - z))
    return found if found > 16 * curve.precision.epsilon * (abs(v) + abs(z)) else 0.0


def _find_jump(curve: Curve, a: float, b: float, least: float) -> Jump | None:
    """Look for a jump between two offsets: where the curve is first rough, or else roughest."""
    return _close_in(curve, a, b, least, least) or _close_in(curve, a, b, least, math.inf)


def _close_in(curve: Curve, a: float, b: float, least: float, enough: float) -> Jump | None:
    """Halve the interval again and again. Keep the near half if it is rough `enough`."""
    heights = []
    for _ in range(ZOOMS):
        heights.append(height := _roughness(curve, a, b))
        if height < least:
            return None
        if abs(b - a) < 8 * max(curve.spacing, curve.precision.epsilon * abs(b)):
            return Jump(b, height)
        middle = (a + b) / 2
        near = _roughness(curve, a, middle)
        a, b = (
            (a, middle) if near >= enough or near >= _roughness(curve, middle, b) else (middle, b)
        )
    # Beside a jump the curve is now straight. Beside a kink or a pole it is not.
    rises = sorted(after - before for before, after in pairwise(_samples(curve, a, b)))
    *_, second, height = sorted(abs(rise - rises[1]) for rise in rises)
    is_jump = max(least, 20 * second, heights[-3] / 6) <= height <= 2 * heights[-3]
    return Jump(b, height) if is_jump else None


def _repeats(curve: Curve, offset: float, height: float) -> bool:
    """Tell whether a like jump follows. One alone is the function's own, as in `sign`."""
    width = math.copysign(max(abs(offset) / 64, 4 * curve.spacing), offset)
    for _ in range(12):
        jump = _find_jump(curve, offset, offset + width, height / 16)
        if jump and jump.height <= 16 * height:
            return True
        offset, width = offset + width, 4 * width
    return False


def is_approximate(curve: Curve, slope: float, claim: float) -> bool:
    """Tell whether the curve could be a solver's approximation of one with the claimed slope.

    Up close a solver is smooth. Further out it changes its number of steps, and leaves seams far
    smaller than any real kink. They show as Chebyshev coefficients that stop falling.
    """
    gap = abs(slope - claim)
    if not gap <= 0.02 * abs(slope):
        return False
    angles = [math.pi * (k + 0.5) / POINTS for k in range(POINTS)]
    seams = []
    for share in 0.1, 0.5, 0.9:
        width = share * (abs(curve.x) or curve.size / abs(slope))
        rises = [curve.rise(width * math.cos(angle)) for angle in angles]
        terms = [
            abs(math.sumprod(rises, [math.cos(n * angle) for angle in angles])) * 2 / POINTS
            for n in range(POINTS // 2, POINTS)
        ]
        middle, tail = max(terms[: POINTS // 4]), max(terms[POINTS // 4 :])
        span = max(map(abs, rises))
        noise = curve.noise + curve.precision.epsilon * span
        if tail > max(middle / 8, 100 * noise):
            if tail > max(3e-5 * span, min(gap * width / 20, 1e-3 * span)):
                return False  # a real kink
            seams.append(tail / width)
    return gap < 3000 * max(seams, default=0.0)
