"""Ask a backward pass for its gradients, and measure how far to trust their last digits."""

import math
import random
from typing import NamedTuple

from autograd.check.backward_pass import BackwardPass, Numbers

BACK = 0.618
"""The shift down, as a share of the shift up. Equal ones would often be rounded alike."""


class Scatter(NamedTuple):
    """How far a claim moves: in all, and beyond a true change, which follows the shift."""

    total: float = 0.0
    uneven: float = 0.0


class Claims:
    """Calls a backward pass in pairs of opposite upstream, which cancel in a layer's `dW +=`."""

    def __init__(self, backward: BackwardPass, upstream: Numbers) -> None:
        self._backward = backward
        first, self._totals = [backward.pull_back(backward.xs, upstream) for _ in range(2)]
        self._adds_up: list[bool] = []
        """Which gradients come back with those of earlier calls added in."""
        for keys in backward.names.values():
            span = slice(len(self._adds_up), len(self._adds_up) + len(keys))
            a, b = first[span], self._totals[span]
            # Threads may add in any order, which moves only the last digits.
            self._adds_up += [math.dist(a, b) > 1e-4 * math.hypot(*a)] * len(keys)
        for _ in range(2 * backward.takes_upstream):
            self._once(backward.xs, [-u for u in upstream])

    def _once(self, xs: Numbers, upstream: Numbers) -> list[float]:
        before, self._totals = self._totals, self._backward.pull_back(xs, upstream)
        return [b - a if adds else b for a, b, adds in zip(before, self._totals, self._adds_up)]

    def both_ways(self, xs: Numbers, upstream: Numbers) -> tuple[list[float], list[float]]:
        """Pull back `upstream`, and then its opposite."""
        found = self._once(xs, upstream)
        if not self._backward.takes_upstream:
            return found, [-g for g in found]
        return found, self._once(xs, [-u for u in upstream])

    def elsewhere(self, xs: Numbers, upstream: Numbers) -> list[float]:
        """Pull back at a point of our own choosing. A failure there is no fault, and gives NaN."""
        try:
            return self.both_ways(xs, upstream)[0]
        except Exception:
            return [math.nan] * len(xs)

    def scatter(self, upstream: Numbers, claims: Numbers, share: float) -> list[Scatter]:
        """Measure how the claims move as inputs and upstream shift by that share of themselves."""
        rng, xs, found = random.Random(0), self._backward.xs, [Scatter()] * len(claims)
        for _ in range(4):
            shifts = [share * rng.choice((-1, 1)) * rng.uniform(1, 4) for _ in (*xs, *upstream)]
            sides = [
                [x + side * shift * x for x, shift in zip((*xs, *upstream), shifts)]
                for side in (1, -BACK)
            ]
            up, down = [self.elsewhere(side[: len(xs)], side[len(xs) :]) for side in sides]
            found = [
                Scatter(
                    max(worst.total, abs(a - g), abs(b - g)),
                    max(worst.uneven, abs(a - g + (b - g) / BACK)),
                )
                for worst, a, b, g in zip(found, up, down, claims)
            ]
        return found
