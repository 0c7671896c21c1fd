"""Judge one claimed slope by finite differences.

A slope is a limit, so the search starts at the smallest step and widens it only until the estimate
rises out of the rounding. Starting wide, it could stride over a narrow feature and never know.
"""

import math
from copy import copy
from enum import Enum
from typing import NamedTuple

from autograd.check.curve import SAFETY, Curve, Precision, Rung
from autograd.check.noise import find_rounding, is_approximate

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


class Climb(NamedTuple):
    """A finding and, if the curve left the claimed line, the widest step that stayed on it."""

    found: Finding
    straight: float | None


def tolerance(precision: Precision, rtol: float) -> float:
    """Give the widest relative error that counts as a pass. Differences cost half of the digits."""
    return max(TOLERANCE, min(0.1, 30 * math.sqrt(max(precision.epsilon, rtol / SAFETY))))


def judge(claim: Claim, curve: Curve) -> Finding:
    """Decide whether `claim` is the slope of `curve`.

    >>> [judge(Claim(slope), Curve(math.sin, 0.0)).verdict.name for slope in (1.0, 1.001)]
    ['RIGHT', 'WRONG']
    >>> judge(Claim(0.0), Curve(abs, 0.0)).verdict.name
    'ROUGH'
    """
    if not math.isfinite(claim.slope):
        found = _judge(Claim(0.0), curve)
        return found._replace(verdict=Verdict.WRONG) if found.verdict is Verdict.RIGHT else found
    # A claim that is all rounding may stand for 0. Any other must be right to the tolerance.
    if claim.slope and abs(claim.slope) <= claim.slack:
        found = _judge(Claim(0.0), copy(curve))
        if found.verdict is Verdict.RIGHT:
            return found
    slack = min(claim.slack, claim.tolerance * abs(claim.slope))
    found = _judge(claim._replace(slack=slack), curve)
    is_excused = found.verdict is Verdict.WRONG and found.admits(claim.slope, claim.slack)
    return found._replace(verdict=Verdict.ROUNDING) if is_excused else found


def _judge(claim: Claim, curve: Curve) -> Finding:
    expected = curve.noise
    first = climb = _climb(claim, curve)
    for _ in range(10):
        found, straight = climb
        if found.verdict in (Verdict.RIGHT, Verdict.UNDEFINED) or straight is None:
            break
        # The curve left the claimed line. Rounding that we did not know of would do that too.
        gap = abs(found.slope - claim.slope) if found.verdict is Verdict.WRONG else 0.0
        if not (rounding := find_rounding(curve, straight, found.slope, gap)):
            break
        curve.noise += rounding
        climb = _climb(claim, curve)

    found = climb.found
    if curve.noise > expected and not _is_mere_rounding(claim, curve, expected, first, found):
        return found._replace(verdict=Verdict.STAIRS)
    if found.verdict is Verdict.WRONG and is_approximate(curve, found.slope, claim.slope):
        return found._replace(verdict=Verdict.APPROXIMATE)
    return found


def _is_mere_rounding(
    claim: Claim, curve: Curve, expected: float, first: Climb, found: Finding
) -> bool:
    """Tell whether to trust what wide steps `found` across stairs. They give floor a slope of 1."""
    straight = first.straight or 0.0
    is_level = not claim.slope and first.found.verdict is not Verdict.WRONG
    if is_level and found.verdict is Verdict.RIGHT and straight > abs(curve.x) / 200:
        return True  # only the rounding of a very wide step disturbed it
    usual = 10 * SAFETY * (expected + abs(found.slope) * curve.spacing)
    on_a_stair = abs(found.slope - claim.slope) * straight if claim.slope else curve.noise
    if found.verdict is Verdict.WRONG and on_a_stair > usual:
        return False  # the claim is true of each stair
    return curve.noise <= max(1e-6, 1000 * curve.precision.epsilon) * _size(curve, found)


def glance(claim: Claim, curve: Curve) -> Finding:
    """Do as `judge`, far more quickly, trusting that the curve has no more noise than it says."""
    return _climb(claim if math.isfinite(claim.slope) else Claim(0.0), curve).found


def _climb(claim: Claim, curve: Curve) -> Climb:
    """Go up the ladder once."""
    stride = max(1, round(-math.log(curve.precision.epsilon) / 7))
    level, last, has_left = _follow_line(claim, curve, stride)
    best = Finding(Verdict.ROUNDING)
    if last:
        slope = (last.right - last.left) / (2 * last.step)
        best = Finding(Verdict.ROUNDING, slope, last.noise / last.step, last.step)
    if not has_left:
        is_right = not claim.slope or best.error <= claim.tolerance * abs(claim.slope)
        return Climb(best._replace(verdict=Verdict.RIGHT) if is_right else best, None)

    straight = best.step
    best = _follow_bend(curve, level, best)
    if math.isnan(best.slope):
        verdict = Verdict.UNDEFINED
    elif not best.admits(claim.slope, claim.slack):
        is_clear = best.error <= 0.05 * abs(best.slope - claim.slope) or (
            best.error <= TOLERANCE * abs(best.slope)
        )
        is_sure = is_clear and not _outruns_floats(claim, curve, bool(last))
        verdict = Verdict.WRONG if is_sure else Verdict.ROUGH
    elif best.error <= claim.tolerance * abs(claim.slope):
        verdict = Verdict.RIGHT
    elif not claim.slope:
        verdict = _judge_flat(curve, level, stride)
    elif last and best.error > 1e4 * abs(claim.slope):
        verdict = Verdict.ROUNDING
    else:
        verdict = best.verdict
    return Climb(best._replace(verdict=verdict), straight)


def _outruns_floats(claim: Claim, curve: Curve, starts_straight: bool) -> bool:
    """Near 1e20, sin does many turns from one float to the next. Its values scatter at any step,
    or else happen to trace a slow wave that is not there."""
    scatters = not starts_straight and curve.rung(6).move < 100 * curve.rung(0).move
    return scatters or bool(
        curve.x and 0 < curve.rung(30).move < 100 * abs(claim.slope) * curve.spacing
    )


def _follow_line(claim: Claim, curve: Curve, stride: int) -> tuple[int, Rung | None, bool]:
    """Widen the step while the curve stays on the claimed line, until that proves the claim.

    Return the level and the rung of the last step on the line, and whether the next left it.
    """
    level, last, top = 0, None, curve.levels
    trying, may_leap = 0, True
    while trying < top:
        rung = curve.rung(trying)
        on_line = rung.misses(claim.slope) <= rung.noise + claim.slack * rung.step
        is_still = on_line and not rung.move
        if trying - level > stride and not is_still:  # the leap may have passed something
            trying, may_leap = level + stride, False
            continue
        if not on_line:
            return level, last, True
        level, last = trying, rung
        if rung.noise <= TIGHT * abs(claim.slope) * rung.step:
            break
        # From 0 there are hundreds of powers of e to cross before anything moves.
        trying += 2 * stride if may_leap and is_still and rung.step > abs(curve.x) else stride
    return level, last, False


def _follow_bend(curve: Curve, start: int, best: Finding) -> Finding:
    """Go on up the ladder, allowing for curvature, for as long as the estimate improves."""
    rungs = [curve.rung(start), curve.rung(start + 1)]
    for level in range(start + 2, curve.levels):
        rungs = [*rungs[-2:], curve.rung(level)]
        slope, truncation = _extrapolate(rungs)
        rounding = rungs[1].noise / rungs[0].step
        if not math.isfinite(slope + truncation):
            return best._replace(verdict=Verdict.UNDEFINED) if level < 20 else best
        wider = Finding(Verdict.ROUNDING, slope, truncation + rounding, rungs[-1].step)
        if truncation > 10 * rounding + TIGHT * abs(slope):
            # Curvature grows slowly from rung to rung. A kink is there as soon as it can be seen.
            is_kink = level - start < 8 or truncation > 1000 * rounding
            best = wider if math.isnan(best.slope) else best
            return best._replace(verdict=Verdict.ROUGH if is_kink else Verdict.ROUNDING)
        if wider.error < best.error:
            best = wider
        if best.error <= TIGHT * abs(best.slope):
            break
    return best


def _extrapolate(rungs: list[Rung]) -> tuple[float, float]:
    """Follow three rungs on to a step of 0 (Richardson's method). Give a slope and its error."""
    a, b, c = rungs
    low, high = b.step / a.step, c.step / b.step
    first, second, third = [(r.right - r.left) / (2 * r.step) for r in rungs]
    fine, coarse = _cancel(first, second, low**2), _cancel(second, third, high**2)
    slope = _cancel(fine, coarse, (low * high) ** 2)

    # Central differences are blind to the kink of |x|. The slopes on its two sides still differ.
    first, second, third = [(r.right + r.left) / (2 * r.step) for r in rungs]
    kink = _cancel(_cancel(first, second, low), _cancel(second, third, high), low**3)
    return slope, SAFETY * (abs(slope - fine) + abs(kink))


def _cancel(fine: float, coarse: float, growth: float) -> float:
    """Take out the error that is `growth` times as large in `coarse` as in `fine`."""
    return fine + (fine - coarse) / (growth - 1)


def _judge_flat(curve: Curve, start: int, stride: int) -> Verdict:
    """No error is small beside a claim of 0. So see how the curve leaves the level, on each side.

    With a slope, it leaves in proportion to the step. With none, it leaves faster, or never.
    """
    for level in range(start, curve.levels, stride):
        rung = curve.rung(level)
        if math.isnan(rung.left + rung.right):
            return Verdict.RIGHT if level > 2 * stride else Verdict.UNDEFINED
        if rung.move > 10 * math.exp(stride) * rung.noise:
            break
    else:
        return Verdict.RIGHT
    a, b, c = [curve.rung(max(level - stride, 0) + k) for k in (0, 1, 2)]
    for side in [a.left, b.left, c.left], [a.right, b.right, c.right]:
        if all(side) and abs(side[0]) > a.noise:
            first = math.log(abs(side[1] / side[0])) / math.log(b.step / a.step)
            second = math.log(abs(side[2] / side[1])) / math.log(c.step / b.step)
            if first < 1.2 and (level == 0 or abs(first - second) < 0.1):
                return Verdict.ROUGH
    return Verdict.RIGHT


def _size(curve: Curve, found: Finding) -> float:
    """Say how large the function is here: by its value, its input, or the height of its bend."""
    size = max(curve.size, abs(found.slope * curve.x))
    step = 100 * found.step
    bend = abs(curve.rise(step) + curve.rise(-step))
    rise = found.slope * step
    return max(size, rise * (rise / bend)) if bend > 100 * curve.noise else size
