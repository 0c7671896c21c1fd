"""Normalization: bring each example, or each row of it, to a standard size."""

import sys
from abc import abstractmethod
from collections.abc import Sequence
from math import inf
from typing import Any

from autograd import Scalar, dot, sqrt, sum
from nn import initial
from nn.module import Module
from nn.shapes import as_flat, in_shape, is_sequence, over_last_axes, whole


class _Norm(Module):
    def __init__(self, shape: int | Sequence[int], eps: float, weight: bool, bias: bool) -> None:
        sizes: Any = shape if is_sequence(shape) else [shape]
        if len(sizes) == 0:
            raise ValueError("normalized_shape needs at least one size")
        if not 0 <= eps < inf:
            raise ValueError(f"eps must be at least 0, got {eps}")
        self.normalized_shape = tuple(whole(size, "normalized_shape") for size in sizes)
        self.eps = eps
        self.weight = initial.filled(self.normalized_shape, 1.0) if weight else None
        self.bias = initial.filled(self.normalized_shape, 0.0) if bias else None

    @abstractmethod
    def centred(self, xs: list[Scalar]) -> list[Scalar]:
        """Give the numbers whose size is measured."""

    def forward(self, x: Any) -> Any:
        return over_last_axes(self._normalize, x, self.normalized_shape, self)

    def _normalize(self, part: Any) -> Any:
        xs = self.centred(as_flat(part, self))
        scale = 1 / sqrt(dot(xs, xs) / len(xs) + self.eps)
        ys = [x * scale for x in xs]
        if self.weight is not None:
            ys = [y * w for y, w in zip(ys, as_flat(self.weight, self), strict=True)]
        if self.bias is not None:
            ys = [y + b for y, b in zip(ys, as_flat(self.bias, self), strict=True)]
        return in_shape(ys, self.normalized_shape)

    def __repr__(self) -> str:
        size, *more = self.normalized_shape
        return f"{type(self).__name__}({self.normalized_shape if more else size})"


class LayerNorm(_Norm):
    """(x - mean) / sqrt(variance + eps) · weight + bias, over the last axes.

    >>> [y.data for y in LayerNorm(2, eps=0)([3, 7])]
    [-1.0, 1.0]
    """

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
    ) -> None:
        super().__init__(normalized_shape, eps, elementwise_affine, elementwise_affine and bias)

    def centred(self, xs: list[Scalar]) -> list[Scalar]:
        mean = sum(xs) / len(xs)
        return [x - mean for x in xs]


class RMSNorm(_Norm):
    """x / sqrt(mean(x²) + eps) · weight, over the last axes. `eps` is by default 2⁻⁵².

    >>> [y.data for y in RMSNorm(4, eps=0)([0, 0, 0, 8])]
    [0.0, 0.0, 0.0, 2.0]
    """

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float | None = None,
        elementwise_affine: bool = True,
    ) -> None:
        eps = sys.float_info.epsilon if eps is None else eps
        super().__init__(normalized_shape, eps, elementwise_affine, bias=False)

    def centred(self, xs: list[Scalar]) -> list[Scalar]:
        return xs
