"""Measure a slope, from the smallest step upwards.

A slope is a limit, so the step widens only until the estimate rises out of the rounding. Starting
wide, it could stride over a narrow feature and never know.
"""

import math
from typing import NamedTuple

from autograd.check.curve import SAFETY, Curve, Rung
from autograd.check.verdicts import TIGHT, TOLERANCE, Claim, Finding, Verdict


class Climb(NamedTuple):
    """A finding and, if the curve left the claimed line, the widest step that stayed on it."""

    found: Finding
    straight: float | None


def climb(claim: Claim, curve: Curve) -> Climb:
    """Go up the ladder once, trusting that the curve has no more noise than it says."""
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
    elif not last and curve.rung(6).move < 100 * curve.rung(0).move:
        verdict = Verdict.ROUGH  # the smallest step moves it nearly as far as any other
    elif not best.admits(claim.slope, claim.slack):
        is_clear = best.error <= 0.05 * abs(best.slope - claim.slope) or (
            best.error <= TOLERANCE * abs(best.slope)
        )
        is_sure = is_clear and not outruns_floats(claim, curve)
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


def outruns_floats(claim: Claim, curve: Curve) -> bool:
    """Tell whether the claim has the function cross its whole range from one float to the next.

    Near 1e20 sin does, and its values may then happen to trace a slow wave that is not there.
    """
    rise = abs(claim.slope) * curve.spacing
    return bool(curve.x) and rise > curve.noise and 0 < curve.rung(30).move < 100 * rise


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
        if abs(slope - best.slope) > wider.error + best.error:
            break  # a slope is a limit, so where two steps disagree the smaller one wins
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
