"""Judge one claimed slope by finite differences, allowing for noise that comes to light."""

import math
from collections.abc import Callable
from copy import copy

from autograd.check.curve import SAFETY, Curve
from autograd.check.ladder import Climb, climb, outruns_floats
from autograd.check.noise import find_rounding, is_approximate
from autograd.check.verdicts import Claim, Finding, Verdict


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
    if claim.slope and abs(claim.slope) <= claim.slack and not outruns_floats(claim, curve):
        found = _judge(Claim(0.0), copy(curve))
        if found.verdict is Verdict.RIGHT:
            return found
    slack = min(claim.slack, claim.tolerance * abs(claim.slope))
    found = _judge(claim._replace(slack=slack), curve)
    is_excused = found.verdict is Verdict.WRONG and found.admits(claim.slope, claim.slack)
    return found._replace(verdict=Verdict.ROUNDING) if is_excused else found


def is_steady(claim_at: Callable[[float], float], curve: Curve, found: Finding) -> bool:
    """Tell whether the claimed slope holds across the step that it took to contradict it.

    Detail that is too fine to show in the results of a function would still show in its gradient.
    """
    x = curve.x
    gap = abs((claim := claim_at(x)) - found.slope)
    shows_at = max(min(found.step, 5 * SAFETY * curve.noise / gap), 4 * curve.spacing)
    is_level = abs(found.slope) < gap / 1000  # as in a tail that was rounded away
    return all(
        abs((claim_at(x - step) + claim_at(x + step)) / 2 - claim) <= gap / 4
        for step in (*(shows_at * 0.6**k for k in range(5)), is_level * abs(x) / 16)
    )


def _judge(claim: Claim, curve: Curve) -> Finding:
    expected = curve.noise
    first = latest = climb(claim, curve)
    for _ in range(10):
        found, straight = latest
        if found.verdict in (Verdict.RIGHT, Verdict.UNDEFINED) or straight is None:
            break
        # The curve left the claimed line. Rounding that we did not know of would do that too.
        gap = abs(found.slope - claim.slope) if found.verdict is Verdict.WRONG else 0.0
        if not (rounding := find_rounding(curve, straight, found.slope, gap)):
            break
        curve.noise += rounding
        latest = climb(claim, curve)

    found = latest.found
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


def _size(curve: Curve, found: Finding) -> float:
    """Say how large the function is here: by its value, its input, or the height of its bend."""
    size = max(curve.size, abs(found.slope * curve.x))
    step = 100 * found.step
    bend = abs(curve.rise(step) + curve.rise(-step))
    rise = found.slope * step
    return max(size, rise * (rise / bend)) if bend > 100 * curve.noise else size
