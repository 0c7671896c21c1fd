"""Initial weights that keep the signal at about the same size from layer to layer."""

import math
import random
from typing import Any

from autograd import Value
from autograd.compiler.announcing import AnnouncingList


def generator(rng: Any) -> Any:
    """Accept a seed, a `random.Random` or a NumPy generator. None follows `random.seed`."""
    if hasattr(rng, "__index__"):
        return random.Random(int(rng))
    return random if rng is None else rng


def he(fan_in: int) -> float:
    """The variance for weights before a ReLU, which silences half of the signal."""
    return 2 / fan_in


def glorot(fan_in: int, fan_out: int) -> float:
    """The variance that balances the forward signal against the backward one."""
    return 2 / (fan_in + fan_out)


def weights(shape: tuple[int, ...], variance: float, rng: Any) -> list[Any]:
    """Make nested lists of leaves, drawn uniformly with this variance."""
    if len(shape) > 1:
        return AnnouncingList([weights(shape[1:], variance, rng) for _ in range(shape[0])])
    limit = math.sqrt(3 * variance)
    return AnnouncingList([Value(rng.uniform(-limit, limit)) for _ in range(shape[0])])


def filled(shape: tuple[int, ...], number: float) -> list[Any]:
    """Make nested lists of leaves that all start at `number`."""
    return [filled(shape[1:], number) if shape[1:] else Value(number) for _ in range(shape[0])]


def zeros(count: int) -> list[Value]:
    """Make biases."""
    return filled((count,), 0.0)
