"""What `fit` and `predict` compute for one example. Its `key` names its random numbers."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from autograd import Value
from nn.context import Key, run_example

KEY_BITS = 51  # of a first key, so that those counted on from it stay exact in a float


@dataclass(slots=True)
class Luck:
    """The first key of a call. It takes a number from `random` only if the model draws one."""

    key: int | None = None

    def __call__(self, place: int = 0) -> int:
        if self.key is None:
            self.key = random.getrandbits(KEY_BITS)
        return self.key + place


@dataclass(slots=True)
class Prediction:
    """The output of a model that is not training."""

    model: Callable[[Any], Any]

    @property
    def parts(self) -> tuple[Any, ...]:
        """The user's functions, the model first."""
        return (self.model,)

    def __call__(self, x: Any, key: Key) -> Any:
        return run_example(self.model, x, training=False, key=key)


@dataclass(slots=True)
class Objective:
    """The loss of a model on an example, followed by each metric."""

    model: Callable[[Any], Any]
    loss: Callable[[Any, Any], Any]
    metrics: Mapping[str, Callable[[Any, Any], Any]]
    training: bool

    @property
    def parts(self) -> tuple[Any, ...]:
        """The user's functions, the model first."""
        return self.model, self.loss, *self.metrics.values()

    def __call__(self, x: Any, target: Any, key: Key) -> list[Any]:
        return run_example(self._figures, x, target, training=self.training, key=key)

    def _figures(self, x: Any, target: Any) -> list[Any]:
        output = self.model(x)
        loss = self.loss(output, target)
        if not isinstance(loss, Value):
            raise TypeError(f"the loss must be one Value made by the model, got {loss!r:.60}")
        return [loss, *(_number(name, f(output, target)) for name, f in self.metrics.items())]


def _number(name: str, figure: Any) -> Any:
    if isinstance(figure, Value):
        return figure
    if isinstance(figure, Real) or getattr(figure, "ndim", None) == 0:
        return float(figure)
    raise TypeError(f"the metric {name!r} must give one number for an example, got {figure!r:.60}")
