"""Activations: by name for a neuron, and as modules for `Sequential`."""

import math
from collections.abc import Callable
from typing import Any

from autograd import Scalar, erfc, relu, sigmoid, softplus, tanh
from autograd.core.marks import wiring
from nn.module import Module
from nn.shapes import over_last_axes

type Activation = Callable[[Any], Any] | None


def gelu(x: Scalar) -> Any:
    """x·Φ(x), where Φ is the normal distribution. With 1 + erf, its left tail would round to 0."""
    return 0.5 * x * erfc(x * -math.sqrt(0.5))


_BY_NAME: dict[str, Activation] = {op.name: op for op in (relu, tanh, sigmoid, softplus)}
_BY_NAME["gelu"] = gelu


def resolve(activation: str | Activation) -> Activation:
    """Accept a name, an `Op`, a module or any function of one Value, or None for no activation."""
    if isinstance(activation, type):
        raise TypeError(f"the activation is a class: write {activation.__name__}()")
    if activation is None or callable(activation):
        return activation
    if str(activation).lower() not in _BY_NAME:
        raise ValueError(
            f"unknown activation {activation!r}: use {', '.join(_BY_NAME)}, a function or None"
        )
    return _BY_NAME[activation.lower()]


class Elementwise(Module):
    """A module that does the same to every element, whatever the shape."""

    def each(self, x: Scalar) -> Any:
        """Compute one element's output."""
        raise NotImplementedError

    @wiring("elementwise")
    def forward(self, x: Any) -> Any:
        return over_last_axes(self.each, x, (), self)


class ReLU(Elementwise):
    """max(0, x) of every element.

    >>> ReLU()([[-1, 2], [3, -4]])
    [[0.0, 2.0], [3.0, 0.0]]
    """

    def each(self, x: Scalar) -> Any:
        return relu(x)


class Tanh(Elementwise):
    """tanh(x) of every element."""

    def each(self, x: Scalar) -> Any:
        return tanh(x)


class Sigmoid(Elementwise):
    """1 / (1 + exp(-x)) of every element."""

    def each(self, x: Scalar) -> Any:
        return sigmoid(x)


class GELU(Elementwise):
    """A smooth ReLU: each element, times the chance that a standard normal number is below it.

    >>> [round(y, 4) for y in GELU()([-1, 0, 1])]
    [-0.1587, 0.0, 0.8413]
    """

    def __init__(self, approximate: str = "none") -> None:
        if approximate not in ("none", "tanh"):
            raise ValueError(f"approximate must be 'none' or 'tanh', got {approximate!r}")
        self.approximate = approximate

    def each(self, x: Scalar) -> Any:
        if self.approximate == "none":
            return gelu(x)
        # GPT-2 writes (1 + tanh(u)) / 2, which is sigmoid(2u).
        return x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x * x * x))

    def __repr__(self) -> str:
        return "GELU()" if self.approximate == "none" else "GELU(approximate='tanh')"
