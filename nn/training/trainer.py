"""The training loop, on the eager engine."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, starmap
from math import hypot, isfinite
from typing import Any

import autograd
from autograd import Value
from autograd.core.backward import gradients
from autograd.core.faults import not_finite
from nn.optimizers import Optimizer
from nn.training.data import example, holds_nan
from nn.training.history import History
from nn.training.objective import Objective
from nn.training.unlisted import Unlisted

_PER_GRAPH = 32  # examples; a larger batch is several graphs, so memory does not grow with it


class BadExample(FloatingPointError):
    """The fault is in the data, and not in the learning rate."""


@dataclass
class Trainer:
    """Runs epochs of mini-batches, and notes their figures in `history`."""

    objective: Objective
    data: tuple[Sequence[Any], Sequence[Any]]
    """The examples and their targets."""
    optimizer: Optimizer
    batch_size: int
    clip_norm: float | None
    shuffler: random.Random | None
    next_key: int
    """Each example that runs gets the next number, as the key of its random draws."""
    progress: Callable[[int], object]
    """Told how many more examples are done."""
    unlisted: Unlisted
    history: History

    @property
    def size(self) -> int:
        """Count the examples."""
        return len(self.data[0])

    def train(self, epochs: int) -> None:
        """Run this many epochs."""
        for _ in range(epochs):
            # Sorting by lot is a shuffle that NumPy can repeat for compiled code.
            lots = [self.shuffler.getrandbits(32) if self.shuffler else 0 for _ in range(self.size)]
            order = sorted(range(self.size), key=lots.__getitem__)
            rows = []
            for start in range(0, len(order), self.batch_size):
                rows += self.step(order[start : start + self.batch_size])
            self.history.record([[mean] for mean in means(rows)])

    def step(self, batch: Sequence[int], done: Sequence[list[Any]] = ()) -> list[list[float]]:
        """Take one step on the mean loss of these examples, and return each one's figures.

        Those of the first few may be `done` already.
        """
        params, numbers = self.optimizer.params, list[list[float]]()
        totals, keyed = [0.0] * len(params), list(self.keys(batch).items())
        with self.explaining(batch):
            for start in range(0, len(batch), _PER_GRAPH):
                rows = [*done, *starmap(self.run, keyed[start + len(done) : start + _PER_GRAPH])]
                self.unlisted.look_in(losses := [row[0] for row in rows])
                root, done = autograd.dot(losses, [1 / len(batch)] * len(losses)), ()
                # Not `backward`, which would also leave gradients on weights that do not train.
                grads = gradients(root)
                totals = [total + grads.get(p, 0.0) for total, p in zip(totals, params)]
                if not (isfinite(root.data) and all(map(isfinite, totals))):
                    raise not_finite(root, grads, params)
                numbers += map(numbers_of, rows)
            self.set_gradients(self.clipped(totals))
            self.optimizer.step()
        self.advance(len(batch))
        return numbers

    def advance(self, examples: int) -> None:
        """Count some more examples as done."""
        self.next_key += examples
        self.progress(examples)

    def clipped(self, slopes: list[float]) -> list[float]:
        """Shorten the gradient to `clip_norm`, by PyTorch's formula."""
        if self.clip_norm is None:
            return slopes
        scale = min(1.0, self.clip_norm / (hypot(*slopes) + 1e-6))
        return [slope * scale for slope in slopes]

    def set_gradients(self, slopes: Sequence[float]) -> None:
        """Give each of the optimizer's parameters its `grad`."""
        for param, slope in zip(self.optimizer.params, slopes, strict=True):
            param.grad = slope

    def keys(self, batch: Sequence[int]) -> dict[int, int]:
        """Give each example of the next batch its key."""
        return dict(zip(batch, count(self.next_key)))

    def example(self, i: int) -> tuple[Any, Any]:
        """Pick an example and its target."""
        return example(self.data[0], i), example(self.data[1], i)

    def run(self, i: int, key: int) -> list[Any]:
        """Compute the loss and the metrics of one example."""
        try:
            return self.objective(*self.example(i), key)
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


def numbers_of(figures: list[Any]) -> list[float]:
    """Read one example's loss and metrics out of the graph."""
    return [x.data if isinstance(x, Value) else x for x in figures]


def means(rows: Sequence[Sequence[float]]) -> list[float]:
    """Average each column, though its sum might overflow."""
    return [sum(x / len(rows) for x in column) for column in zip(*rows)]
