"""Check a backward pass that we cannot see into: one written by hand, PyTorch's or JAX's."""

import math
import random
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import compress
from operator import mul, or_, sub

from autograd.check.advice import Evidence, advise
from autograd.check.arguments import UNREPEATABLE, read, write
from autograd.check.backward_pass import BackwardPass, Numbers
from autograd.check.claims import Claims, Scatter
from autograd.check.curve import SAFETY, Curve
from autograd.check.differences import is_steady, judge
from autograd.check.ladder import climb
from autograd.check.report import GradientError, Partial, Report
from autograd.check.verdicts import TOLERANCE, Claim, Finding, Verdict, tolerance

SINGLE = 2.0**-23
"""The precision of float32, which a backward pass may use inside without showing it."""
IMPRECISE = "the numbers differ, but by no more than the gradient's own rounding might explain"
FEW_DIGITS = "there are too few digits to tell, or else a kink: try float64"
_BLURRED = Verdict.ROUGH, Verdict.ROUNDING, Verdict.STAIRS


def random_upstream(count: int) -> list[float]:
    """Weights for `count` outputs. All ones would hide a backward pass that ignores them."""
    rng = random.Random(0)
    return [rng.choice((-1, 1)) * rng.uniform(1.1, 1.9) for _ in range(count)]


def check_black_box(backward: BackwardPass, rtol: float, output: str = "f") -> Report:
    """Check every input. The last calls are ordinary ones, at the point that was given."""
    ys = read(backward.result)
    if not ys:
        raise ValueError("f returned no numbers, so there is nothing to check")
    if repr(read(backward.call(backward.xs))) != repr(ys):  # as text, so that NaN equals NaN
        raise ValueError(UNREPEATABLE)
    if spoilt := [y for y in ys if not math.isfinite(y)]:
        return Report(obstacle=f"cannot differentiate: f gives {spoilt[0]}")

    upstreams = list(_upstreams(backward, ys))
    claims, samples = Claims(backward, upstreams[0]), _Samples(backward, ys)
    skipped = {key for name in backward.skipped for key in backward.names.get(name, ())}
    checked = [i for i, key in enumerate(backward.keys) if key not in skipped]
    if not checked:
        raise ValueError("nothing to check: your gradient returned only None")
    output = f"(upstream·{output})" if backward.takes_upstream else output
    try:
        trials = [_Trial(backward, claims, samples, u, output, rtol) for u in upstreams]
        found = [[trial.check(i, checked) for trial in trials] for i in checked]
    finally:
        backward.pull_back(backward.xs, upstreams[0])
    return Report(first for first, *_ in found)  # evened weights add noise, so they only accuse


def _upstreams(backward: BackwardPass, ys: Numbers) -> Iterator[Numbers]:
    """Give random weights and, where some outputs dwarf others, more that even them out."""
    if not backward.takes_upstream:
        yield [1.0]
        return
    weights = random_upstream(len(ys))
    yield read(write(backward.result, weights))  # as the result's own type of float holds them
    sizes = [abs(y) for y in ys if y]
    if sizes and (largest := max(sizes)) > 1e3 * min(sizes):
        most = backward.precision.tiny**-0.4
        evened = [w * min(largest / abs(y), most) if y else w for w, y in zip(weights, ys)]
        yield read(write(backward.result, evened))


class _Samples:
    """How far each output moves, as one input does. It remembers those of the latest input."""

    def __init__(self, backward: BackwardPass, ys: list[float]) -> None:
        self._backward, self.ys = backward, ys
        self._input, self._known = -1, dict[float, list[float]]()

    def changes(self, i: int, x: float) -> list[float]:
        if i != self._input:
            self._input, self._known = i, {self._backward.xs[i]: [0.0] * len(self.ys)}
        if x not in self._known:
            try:
                ys = read(self._backward.call(_with(self._backward.xs, i, x)))
            except Exception:  # the user did not ask for this point, so it is no fault of theirs
                ys = []
            ys = ys if len(ys) == len(self.ys) else [math.nan] * len(self.ys)
            self._known[x] = list(map(sub, ys, self.ys))
        return self._known[x]

    def column(self, i: int, step: float) -> list[float]:
        """Estimate the slope of each output along input `i`."""
        x = self._backward.xs[i]
        sides = zip(self.changes(i, x - step), self.changes(i, x + step))
        return [(right - left) / (2 * step) for left, right in sides]

    def reached(self, i: int) -> list[bool]:
        """Tell which outputs input `i` moves. The others round the same way every time."""
        if len(self.ys) > 1:
            x = self._backward.xs[i]
            sides = [self.changes(i, x + side * (x or 1.0) / 64) for side in (-1, 1)]
            if any(found := list(map(or_, *[map(bool, side) for side in sides]))):
                return found
        return [True] * len(self.ys)


class _Trial:
    """One upstream, pulled back with each sign, beside finite differences of `upstream · f`."""

    def __init__(
        self,
        backward: BackwardPass,
        claims: Claims,
        samples: _Samples,
        upstream: Numbers,
        output: str,
        rtol: float,
    ) -> None:
        self._backward, self._claims, self._samples = backward, claims, samples
        self._upstream, self._output, self._rtol = upstream, output, rtol
        self._ahead, self._reversed = claims.both_ways(backward.xs, upstream)
        self._terms = list(map(mul, upstream, samples.ys))
        # Rounding every input moves the result by this much, in units of the precision.
        self._sway = math.hypot(*filter(math.isfinite, map(mul, self._ahead, backward.xs)))

    @cached_property
    def _scatter(self) -> list[float]:
        """How far each claim depends on the last digits of the inputs."""
        found = self._claims.scatter(self._upstream, self._ahead, self._backward.precision.epsilon)
        return [SAFETY * scatter.total for scatter in found]

    @cached_property
    def _single_scatter(self) -> list[Scatter]:
        return self._claims.scatter(self._upstream, self._ahead, 2 * SINGLE)

    def check(self, i: int, checked: list[int]) -> Partial:
        """Check input `i`. If it is wrong, raise with what all the `checked` inputs show."""
        partials = []
        for sign, slope in (1, self._ahead[i]), (-1, -self._reversed[i]):
            if sign > 0 or slope != self._ahead[i]:
                found = judge(self._claim(i, slope), curve := self._curve(i, slope))
                partial = self._partial(i, sign, slope, found)
                if math.isnan(slope) or found.verdict is Verdict.WRONG:
                    if not (doubt := self._excuse(i, slope, found, curve)):
                        raise self._conviction(i, partial, sign, found, checked)
                    partial = partial._replace(doubt=doubt)
                partials.append(partial)
        return max(partials, key=lambda partial: bool(partial.doubt))

    def _claim(self, i: int, slope: float) -> Claim:
        backward = self._backward
        slack = SAFETY * backward.gradient_precision.epsilon * abs(slope) + self._scatter[i]
        allowed = tolerance(backward.precision, self._rtol)
        return Claim(slope, slack if math.isfinite(slack) else 0.0, allowed)

    def _curve(self, i: int, slope: float, coarser: float = 1.0) -> Curve:
        def f(x: float) -> float:
            return math.sumprod(self._upstream, self._samples.changes(i, x))

        x = self._backward.xs[i]
        own = abs(slope * x) if self._scatter[i] < abs(slope) < math.inf else 0.0
        size = math.hypot(own, *compress(self._terms, self._samples.reached(i)))
        if self._backward.precision.epsilon < SINGLE and not self._rtol:
            # With digits to spare, allow for a little more rounding, which saves measuring it.
            size += min(max(self._sway - own, 0), 30 * size)
        return Curve(f, x, size * coarser, self._backward.precision, self._rtol)

    def _partial(self, i: int, sign: int, slope: float, found: Finding) -> Partial:
        doubt = "" if found.verdict is Verdict.RIGHT else found.verdict.value
        if self._backward.precision.epsilon >= SINGLE and found.verdict in _BLURRED:
            doubt = FEW_DIGITS
        output = self._output if sign > 0 else self._output.replace("(", "(−", 1)
        at = self._backward.xs[i]
        key = self._backward.keys[i]
        return Partial(output, key, at, sign * slope, sign * found.slope, found.error, doubt)

    def _excuse(self, i: int, slope: float, found: Finding, curve: Curve) -> str:
        """Say why a mismatch might not be the gradient's fault, if it might not."""
        if not math.isfinite(slope):
            return ""
        backward, x, gap = self._backward, self._backward.xs[i], abs(slope - found.slope)
        if gap <= self._own_rounding(i, slope, found.step):
            return IMPRECISE
        if gap * found.step <= SAFETY * backward.precision.epsilon * self._sway:
            return Verdict.ROUNDING.value

        def claim_at(at: float) -> float:
            if at == x:
                return slope
            return self._claims.elsewhere(_with(backward.xs, i, at), self._upstream)[i]

        is_one_sided = abs(slope - self._ahead[i]) > gap / 4  # wrong for one sign of the upstream
        return "" if is_one_sided or is_steady(claim_at, curve, found) else Verdict.UNSTEADY.value

    def _own_rounding(self, i: int, slope: float, step: float) -> float:
        """Bound the error of a claim, allowing for parts that were computed in float32."""
        backward, x = self._backward, self._backward.xs[i]
        terms = sum(map(abs, map(mul, self._upstream, self._samples.column(i, step))))
        epsilon, single = backward.gradient_precision.epsilon, self._single_scatter[i]
        hidden = 2 * single.total + SAFETY * single.uneven
        if epsilon < SINGLE:
            # In float64 throughout, it would have moved evenly. Far more than this is no rounding.
            typical = self._sway / math.sqrt(len(backward.xs)) / abs(x) if x else 0.0
            hidden = min(hidden, 100 * single.uneven, TOLERANCE * max(abs(slope), typical))
        return self._scatter[i] + hidden + 4 * max(SINGLE, epsilon) * terms

    def _conviction(
        self, first: int, partial: Partial, sign: int, found: Finding, checked: list[int]
    ) -> GradientError:
        """One wrong partial is proved, so a quick look at the others will do for the advice."""
        backward = self._backward
        slopes = self._ahead if sign > 0 else [-g for g in self._reversed]
        coarser = backward.precision.epsilon**-0.2
        findings = {}
        for i in checked:
            slope = slopes[i] if math.isfinite(slopes[i]) else 0.0
            findings[i] = climb(self._claim(i, slope), self._curve(i, slope, coarser)).found
        if findings[first].verdict is not Verdict.WRONG:
            findings[first] = found._replace(verdict=Verdict.WRONG)

        def pull_back(upstream: Numbers) -> list[float]:
            return self._claims.elsewhere(backward.xs, upstream)

        column: Callable[[int], list[float]] = cache(
            lambda i: self._samples.column(i, findings[i].step / 8 or math.nan)
        )
        evidence = Evidence(
            backward, self._upstream, self._samples.ys, slopes, findings, column, pull_back
        )
        return GradientError("\n".join([partial.mismatch(backward.source), *advise(evidence)]))


def _with(xs: Numbers, i: int, x: float) -> list[float]:
    moved = list(xs)
    moved[i] = x
    return moved
