"""Dropout: noise in training, so that no unit can be relied on."""

from typing import Any

from autograd import Scalar
from nn.activations import Elementwise
from nn.context import uniform


class Dropout(Elementwise):
    """In training, make each element 0 with the chance `p`, and scale the rest to keep the mean.

    >>> sorted(set(Dropout(0.75)([1] * 1000))), Dropout(0.75).eval()([1, 2])
    ([0.0, 4.0], [1.0, 2.0])
    """

    def __init__(self, p: float = 0.5) -> None:
        if not 0 <= p <= 1:
            raise ValueError(f"the chance of dropping must be from 0 to 1, got {p}")
        self.p = p

    def each(self, x: Scalar) -> Any:
        if not self.training or self.p == 0:
            return x
        p = float(self.p)
        return x * ((uniform() >= p) * (1 / (1 - p) if p < 1 else 0.0))

    def __repr__(self) -> str:
        return f"Dropout({self.p})"
