"""Run a function again and again, with one input moved at a time."""

import math
import random
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

from autograd.check.graph import Graph
from autograd.core.interop import to_float
from autograd.core.value import Value
from autograd.nested import flatten


class Probe:
    """A function of some leaves, with its outputs and its graph at the point under check."""

    def __init__(
        self, run: Callable[[], Any], inputs: dict[str, Value], outputs: dict[str, Any]
    ) -> None:
        """`outputs` names each element of what one call of `run` returned."""
        self._run = run
        self.inputs = inputs
        self.outputs = {name: as_value(y, name) for name, y in outputs.items()}
        if not self.outputs:
            raise ValueError("f returned no numbers, so there is nothing to check")
        self.numbers = [y.data for y in self.outputs.values()]
        # Compared as text, so that NaN equals NaN.
        if repr(self._evaluate()) != repr(self.numbers):
            raise ValueError(
                "f gave two different results for the same input: "
                "seed any random numbers inside f, and keep no state between calls"
            )
        self.graph = Graph(self.outputs.values())

    def along(self, x: Value) -> Callable[[float], list[float]]:
        """Return the outputs as a function of `x` alone. They are NaN where `f` fails."""
        start = x.data

        @cache
        def moved(number: float) -> list[float]:
            if number == start:
                return self.numbers
            try:
                x.data = number
                with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                    found = self._evaluate()
            except Exception:  # the user did not ask for this point, so it is no fault of theirs
                found = []
            finally:
                x.data = start
            return found if len(found) == len(self.numbers) else [math.nan] * len(self.numbers)

        return moved

    def _evaluate(self) -> list[float]:
        return [y.data if isinstance(y, Value) else to_float(y) for y in flatten(self._run())]


def as_value(x: Any, name: str) -> Value:
    """Return `x` if it is a Value, else a new leaf that holds it."""
    try:
        return x if isinstance(x, Value) else Value(x, label=name)
    except TypeError as error:
        raise TypeError(f"{name}: {error}") from None


def upstream(count: int) -> list[float]:
    """Weights for `count` outputs. All ones would hide a backward pass that ignores them."""
    rng = random.Random(0)
    return [rng.choice((-1, 1)) * round(rng.uniform(1.1, 1.9), 3) for _ in range(count)]
