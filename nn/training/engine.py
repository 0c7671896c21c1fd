"""The choice between compiled and eager code, for one call of `fit` or `predict`."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from math import isfinite
from typing import Any

from autograd import Value
from autograd.compiler import require_extra
from autograd.core.observing import observing
from autograd.nested import map_nested
from nn.training.data import example, holds_nan
from nn.training.objective import Luck, Objective, Prediction
from nn.training.trainer import BadExample, means, numbers_of
from nn.training.unlisted import OUR_FILES
lazy from nn.training import compiled


class Engine:
    """Runs a function on many examples, compiled if it can be, and gives the one warning."""

    def __init__(self, name: str, jit: bool) -> None:
        if observer := observing():
            observer.expose(Value(0.0))  # it works on plain numbers, which a trace cannot follow
        self.name, self.jit, self._warned = name, jit, False
        if jit:
            try:
                require_extra()
            except ImportError as error:
                self.jit = False
                self.warn(f"runs eagerly, which is slow: {error}")

    def warn(self, problem: str) -> None:
        """Tell the user of the first problem only."""
        if not self._warned:
            self._warned = True
            warnings.warn(f"{self.name} {problem}", skip_file_prefixes=OUR_FILES, stacklevel=2)

    def outputs(self, f: Prediction, xs: Sequence[Any], luck: Luck) -> Any:
        """Give each example's output as plain numbers, in an array or a list."""

        def eagerly(i: int) -> Any:
            try:
                result = f(example(xs, i), partial(luck, i))
            except Exception as error:
                error.add_note(f"at example {i}")
                raise
            return map_nested(lambda y: y.data if isinstance(y, Value) else y, result)

        return self._apply(f, [xs], luck, eagerly)

    def score(self, f: Objective, xs: Sequence[Any], ys: Sequence[Any], key: int) -> list[float]:
        """Give the mean of the loss, and of each metric, over the validation set."""

        def eagerly(i: int) -> list[float]:
            try:
                figures = numbers_of(f(example(xs, i), example(ys, i), key + i))
            except Exception as error:
                error.add_note(f"at example {i} of the validation set")
                raise
            if not isfinite(figures[0]) and holds_nan(xs[i], ys[i]):
                raise BadExample(f"Example {i} of the validation set holds NaN or infinity.")
            return figures

        rows = self._apply(f, [xs, ys], Luck(key), eagerly)
        return means(rows) if type(rows) is list else (rows / len(rows)).sum(axis=0).tolist()

    def _apply(
        self,
        f: Objective | Prediction,
        data: list[Sequence[Any]],
        luck: Luck,
        eagerly: Callable[[int], Any],
    ) -> Any:
        if self.jit:
            return compiled.apply(f, data, luck, eagerly, self.warn)
        return list(map(eagerly, range(len(data[0]))))
