"""A function of one number near one point, and the ladder of steps to sample it at."""

import math
import sys
from collections.abc import Callable
from typing import NamedTuple

SAFETY = 10.0
"""Every estimate of an error is multiplied by this."""


class Precision(NamedTuple):
    """A kind of float: the gap between 1 and the next one, and the smallest normal one."""

    epsilon: float = sys.float_info.epsilon
    tiny: float = sys.float_info.min


DOUBLE = Precision()


class Rung(NamedTuple):
    """How far the function moves for a step to each side, and how much of that may be rounding."""

    step: float
    left: float
    right: float
    noise: float

    @property
    def move(self) -> float:
        return max(abs(self.left), abs(self.right))

    def misses(self, slope: float) -> float:
        """Measure how far the two sides lie from a line with that slope. NaN if one is missing."""
        rise = slope * self.step
        return (abs(self.right - rise) + abs(self.left + rise)) / 2


class Curve:
    """`f` near `x`. Where it is undefined, `f` returns NaN.

    The ladder starts at the smallest step that floats allow, so no unit of `x` is special.
    `size` is that of any numbers that were rounded on the way to a result, besides the result.
    `rtol` is the relative accuracy of an `f` that has noise of its own.
    """

    def __init__(
        self,
        f: Callable[[float], float],
        x: float,
        size: float = 0.0,
        precision: Precision = DOUBLE,
        rtol: float = 0.0,
    ) -> None:
        self._f, self.x, self.precision = f, x, precision
        self._known: dict[float, float] = {}
        self.here = f(x)
        self.size = size + abs(self.here)
        self.noise = max(precision.epsilon, rtol / SAFETY) * self.size + precision.tiny
        """How far rounding moves a result. It is raised if the curve proves to be rougher."""
        # Beside 0 there is always a smaller float. Stop where a square would underflow.
        last_place = math.ulp(x) * (precision.epsilon / DOUBLE.epsilon)
        self.spacing = max(last_place, precision.tiny) if x else precision.tiny**0.4
        self.widest = min(abs(x) * 1e40, 1e-8 / precision.tiny) if x else 1 / self.spacing

    def rise(self, offset: float) -> float:
        """Give f(x + offset) - f(x), or NaN."""
        if (found := self._known.get(offset)) is None:
            found = self._f(self.x + offset) - self.here
            found = self._known[offset] = found if math.isfinite(found) else math.nan
        return found

    def rung(self, level: int) -> Rung:
        """Sample both sides at a step that is e times wider for each level.

        With doubling, a sine whose period divides one step would look flat at all that follow.
        """
        step = self.spacing * round(2 * math.exp(level))
        step = (abs(self.x) + step) - abs(self.x)  # one that can be added without rounding
        left, right = self.rise(-step), self.rise(step)
        noise = self.noise + self.precision.epsilon * (abs(left) + abs(right)) / 2
        return Rung(step, left, right, SAFETY * noise)

    @property
    def levels(self) -> int:
        """How many rungs the ladder has."""
        return int(math.log(max(self.widest, 1e3 * self.spacing) / self.spacing))
