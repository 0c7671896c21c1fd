"""What is claimed of a slope, and what can be found of it."""

import math
from enum import Enum
from typing import NamedTuple

from autograd.check.curve import SAFETY, Precision

TIGHT = 1e-7
"""The relative error to aim for."""
TOLERANCE = 1e-4
"""The widest relative error that still counts as a pass, in float64."""


class Verdict(Enum):
    """What finite differences make of a claim. All but the first two leave it open."""

    RIGHT = "right"
    WRONG = "wrong"
    UNDEFINED = "the function is undefined or overflows right beside this point"
    ROUGH = "the function has a kink or a jump here, or bends too sharply to follow"
    ROUNDING = "rounding error hides the change that this input makes"
    STAIRS = "up close the function is a staircase, as when it rounds or loses digits"
    UNSTEADY = "the gradient changes too fast here for finite differences to follow"
    APPROXIMATE = (
        "the numbers differ a little, but the function has noise of its own, as a solver has: "
        "give its accuracy as rtol="
    )


class Finding(NamedTuple):
    """A verdict, with the slope that was measured, its error, and the step that it took."""

    verdict: Verdict
    slope: float = math.nan
    error: float = math.inf
    step: float = 0.0

    def admits(self, slope: float, slack: float = 0.0) -> bool:
        """Whether the true slope could be `slope`, give or take `slack`."""
        return abs(slope - self.slope) <= self.error + slack + TIGHT * abs(self.slope)


class Claim(NamedTuple):
    """A slope that someone computed, and how far their own rounding may have moved it."""

    slope: float
    slack: float = 0.0
    tolerance: float = TOLERANCE


def tolerance(precision: Precision, rtol: float) -> float:
    """Give the widest relative error that counts as a pass. Differences cost half of the digits."""
    return max(TOLERANCE, min(0.1, 30 * math.sqrt(max(precision.epsilon, rtol / SAFETY))))
