"""The training loop, on the eager engine."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

import autograd
from autograd import Value
from autograd.nested import flatten
from nn.optimizers import Optimizer
from nn.training.history import History

_PER_GRAPH = 32  # examples; a larger batch is several graphs, so memory does not grow with it


@dataclass
class ExampleLoss:
    """The loss of a model, as one function of an example and its target."""

    model: Callable[[Any], Any]
    loss: Callable[[Any, Any], Any]

    def __call__(self, x: Any, target: Any) -> Value:
        result = self.loss(self.model(x), target)
        if not isinstance(result, Value):
            raise TypeError(f"the loss must be one Value made by the model, got {result!r:.60}")
        return result


@dataclass
class Trainer:
    """Runs epochs of mini-batches, and notes their losses in `history`."""

    objective: ExampleLoss
    xs: Sequence[Any]
    ys: Sequence[Any]
    optimizer: Optimizer
    batch_size: int
    shuffler: random.Random | None
    progress: Callable[[int], object]
    """Told how many more examples are done."""
    history: History = field(default_factory=History)

    def shuffle_keys(self, epochs: int) -> memoryview:
        """Draw a 32-bit key per example and epoch. Sorting by them shuffles, here and in NumPy."""
        size = 4 * len(self.xs) * epochs
        return memoryview(self.shuffler.randbytes(size) if self.shuffler else bytes(size)).cast("I")

    def train(self, epochs: int) -> None:
        """Run this many epochs."""
        for _ in range(epochs):
            order = sorted(range(len(self.xs)), key=self.shuffle_keys(1).__getitem__)
            losses = []
            for start in range(0, len(order), self.batch_size):
                losses += self.step(order[start : start + self.batch_size])
            self.history.loss.append(_mean(losses))

    def step(self, batch: Sequence[int]) -> list[float]:
        """Take one step on the mean loss of these examples, and return each one's loss."""
        self.optimizer.zero_grad()
        numbers = []
        try:
            for start in range(0, len(batch), _PER_GRAPH):
                losses = list(map(self._loss_of, batch[start : start + _PER_GRAPH]))
                autograd.dot(losses, [1 / len(batch)] * len(losses)).backward()
                numbers += [loss.data for loss in losses]
            self.optimizer.step()
        except (FloatingPointError, OverflowError) as error:
            raise FloatingPointError(
                f"training diverged in epoch {self.history.epochs + 1}: {error}. "
                f"{self._likely_cause(batch)} The model is at its last whole step."
            ) from error
        self.progress(len(batch))
        return numbers

    def _loss_of(self, i: int) -> Value:
        try:
            return self.objective(self.xs[i], self.ys[i])
        except Exception as error:
            error.add_note(f"in epoch {self.history.epochs + 1}, at example {i}")
            raise

    def _likely_cause(self, batch: Sequence[int]) -> str:
        for i in batch:
            numbers = flatten([self.xs[i], self.ys[i]])
            if any(isinstance(x, float) and not isfinite(x) for x in numbers):
                return f"Example {i} holds NaN or infinity."
        return f"Try a learning rate below {self.optimizer.lr:g}, or inputs scaled to about 1."

    def evaluate(self, xs: Sequence[Any], ys: Sequence[Any]) -> float:
        """Return the mean loss on other data."""
        return _mean([self.objective(x, y).data for x, y in zip(xs, ys, strict=True)])


def _mean(losses: list[float]) -> float:
    return sum(loss / len(losses) for loss in losses)
