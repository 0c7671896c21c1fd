"""The training loop, on the eager engine."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

import autograd
from autograd import Value
from autograd.core.backward import gradients
from autograd.core.faults import not_finite
from nn.optimizers import Optimizer
from nn.training.data import example, holds_nan
from nn.training.history import History
from nn.training.unlisted import Unlisted

_PER_GRAPH = 32  # examples; a larger batch is several graphs, so memory does not grow with it


class BadExample(FloatingPointError):
    """The fault is in the data, and not in the learning rate."""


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
    unlisted: Unlisted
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
            self.history.loss.append(mean(losses))

    def step(self, batch: Sequence[int], done: Sequence[Value] = ()) -> list[float]:
        """Take one step on the mean loss of these examples, and return each one's loss.

        The first few losses may be `done` already.
        """
        params, numbers = self.optimizer.params, list[float]()
        totals = [0.0] * len(params)
        with self.explaining(batch):
            for start in range(0, len(batch), _PER_GRAPH):
                losses = [*done, *map(self.loss_of, batch[start + len(done) : start + _PER_GRAPH])]
                self.unlisted.look_in(losses)
                root, done = autograd.dot(losses, [1 / len(batch)] * len(losses)), ()
                # Not `backward`, which would also leave gradients on weights that do not train.
                grads = gradients(root)
                totals = [total + grads.get(p, 0.0) for total, p in zip(totals, params)]
                if not (isfinite(root.data) and all(map(isfinite, totals))):
                    raise not_finite(root, grads, params)
                numbers += [loss.data for loss in losses]
            self.set_gradients(totals)
            self.optimizer.step()
        self.progress(len(batch))
        return numbers

    def set_gradients(self, slopes: Sequence[float]) -> None:
        """Give each of the optimizer's parameters its `grad`."""
        for param, slope in zip(self.optimizer.params, slopes, strict=True):
            param.grad = slope

    def example(self, i: int) -> tuple[Any, Any]:
        """Pick an example and its target."""
        return example(self.xs, i), example(self.ys, i)

    def loss_of(self, i: int) -> Value:
        """Run the model and the loss on one example."""
        try:
            return self.objective(*self.example(i))
        except Exception as error:
            error.add_note(f"in epoch {self.history.epochs + 1}, at example {i}")
            raise

    @contextmanager
    def explaining(self, batch: Sequence[int]) -> Iterator[None]:
        """Say what a number that is not finite, in a step on this batch, is likely due to."""
        try:
            yield
        except (FloatingPointError, OverflowError) as error:
            epoch = self.history.epochs + 1
            for i in batch:
                if holds_nan(*self.example(i)):
                    raise BadExample(
                        f"training stopped in epoch {epoch}: {error}. "
                        f"Example {i} holds NaN or infinity."
                    ) from error
            raise FloatingPointError(
                f"training diverged in epoch {epoch}: {error}. Try a learning rate below "
                f"{self.optimizer.lr:g}, or inputs scaled to about 1. "
                "The model is at its last whole step."
            ) from error


def mean(losses: Sequence[float]) -> float:
    """Average numbers whose sum might overflow."""
    return sum(loss / len(losses) for loss in losses)
