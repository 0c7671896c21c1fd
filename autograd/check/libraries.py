"""The arrays of NumPy, PyTorch and JAX, and the gradients of the last two.

Each import is lazy, so a library is touched only once the user has passed one of its arrays.
"""

import sys
from collections.abc import Callable, Sequence
from typing import Any

lazy import jax
lazy import numpy as np
lazy import torch

from autograd.check.curve import Precision

type Tensors = Sequence[Any]


class NumPy:
    """How to read and make arrays."""

    name = "NumPy"

    def is_float(self, x: Any) -> bool:
        return bool(x.dtype.kind == "f")

    def precision(self, x: Any) -> Precision:
        info = np.finfo(x.dtype)
        return Precision(float(info.eps), float(info.tiny))

    def read(self, x: Any) -> list[float]:
        return list(np.asarray(x, float).ravel().tolist())

    def write(self, like: Any, numbers: list[float]) -> Any:
        array = np.array(numbers, like.dtype if self.is_float(like) else float).reshape(like.shape)
        return array[()] if isinstance(like, np.generic) else array


class Jax(NumPy):
    """Also how to take JAX's gradient."""

    name = "JAX"

    def is_float(self, x: Any) -> bool:
        return bool(jax.numpy.issubdtype(x.dtype, jax.numpy.floating))

    def precision(self, x: Any) -> Precision:
        info = jax.numpy.finfo(x.dtype)
        return Precision(float(info.eps), float(info.tiny))

    def write(self, like: Any, numbers: list[float]) -> Any:
        return jax.numpy.asarray(super().write(like, numbers))

    def prepare(self, x: Any) -> Any:
        """Give `x` as an array to differentiate along, or None if it cannot be one."""
        _refuse_complex(x)
        is_number = isinstance(x, float) or (is_tensor(x) and self.is_float(x))
        return jax.numpy.asarray(x) if is_number else None

    def call(self, f: Callable[..., Tensors], xs: Tensors) -> Tensors:
        return f(*xs)

    def pull_back(self, f: Callable[..., Tensors], xs: Tensors, upstream: Tensors) -> Tensors:
        """Give the gradient of each of `xs`, from one for each result of `f`."""
        return list(jax.vjp(f, *xs)[1](list(upstream)))


class Torch(Jax):
    """The same for PyTorch."""

    name = "PyTorch"

    def is_float(self, x: Any) -> bool:
        return bool(x.is_floating_point())

    def precision(self, x: Any) -> Precision:
        info = torch.finfo(x.dtype)
        return Precision(info.eps, info.tiny)

    def read(self, x: Any) -> list[float]:
        return list(x.detach().reshape(-1).tolist())

    def write(self, like: Any, numbers: list[float]) -> Any:
        dtype = like.dtype if self.is_float(like) else torch.float64
        return torch.tensor(numbers, dtype=dtype, device=like.device).reshape(like.shape)

    def prepare(self, x: Any) -> Any:
        _refuse_complex(x)
        return x if isinstance(x, torch.Tensor) and self.is_float(x) else None

    def call(self, f: Callable[..., Tensors], xs: Tensors) -> Tensors:
        with torch.enable_grad():  # f may take gradients itself, and may change a copy in place
            return f(*[x.requires_grad_().clone() for x in xs])

    def pull_back(self, f: Callable[..., Tensors], xs: Tensors, upstream: Tensors) -> Tensors:
        is_nested = any(x.requires_grad for x in xs)  # for second derivatives
        pairs = [(y, u) for y, u in zip(self.call(f, xs), upstream) if y.requires_grad]
        if not pairs:
            return [torch.zeros_like(x) for x in xs]
        ys, us = zip(*pairs)
        return list(torch.autograd.grad(ys, xs, us, True, is_nested, materialize_grads=True))


def _refuse_complex(x: Any) -> None:
    if is_tensor(x) and "complex" in str(x.dtype):
        raise TypeError("gradcheck takes real numbers: split a complex array into its two parts")


NUMPY, JAX, TORCH = NumPy(), Jax(), Torch()


def is_tensor(x: Any) -> bool:
    """Tell an array of any of the three."""
    return hasattr(x, "dtype") and hasattr(x, "shape")


def library_of(x: Any) -> NumPy:
    """Tell whose array this is."""
    if sys.modules.get("torch") and isinstance(x, torch.Tensor):
        return TORCH
    return JAX if sys.modules.get("jax") and isinstance(x, jax.Array) else NUMPY
