"""What `fit` and `predict` tell a model as it runs on one example: its mode, and its luck.

Nothing is written on the model. So there is nothing to restore after an error, a thread that
predicts cannot disturb one that trains, and a module that only a closure holds is told too.
"""

import random
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from autograd import Scalar
from autograd.core.noise import noise

type Key = Scalar | Callable[[], Scalar]
"""Names a stream of random numbers: a whole number that no other example has, or a way to it."""


@dataclass(slots=True)
class Run:
    """One example's way through a model."""

    training: bool
    key: Key
    draws: count[int] = field(default_factory=count)
    switched: dict[int, bool] = field(default_factory=dict)
    """The modes that `forward` itself has set, by the `id` of the module."""


_RUN: ContextVar[Run | None] = ContextVar("run", default=None)
current_run = _RUN.get


def run_example[T](f: Callable[..., T], *args: Any, training: bool, key: Key) -> T:
    """Call `f` with every module in one mode, and with `uniform` drawing from the stream `key`."""
    context = copy_context()
    context.run(_RUN.set, Run(training, key))
    return context.run(f, *args)


def uniform() -> Any:
    """Draw a number from 0 up to 1, in a way that `fit` and `predict` can compile.

    It follows the `seed` of `fit`, and otherwise `random.seed`.

    >>> 0 <= uniform() < 1
    True
    """
    if (run := current_run()) is None:
        return random.random()
    return noise(run.key() if callable(run.key) else run.key, next(run.draws))
