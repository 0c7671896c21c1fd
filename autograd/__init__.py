"""stepgrad: a scalar autograd engine that shows its work."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from autograd.compiler import TraceError, jit
from autograd.core.backward import topological_order
from autograd.core.derivatives import grad, hessian, jacobian
from autograd.core.linear import matvec
from autograd.core.op import OPS, Op, Scalar
from autograd.core.table import (
    cos,
    dot,
    exp,
    log,
    logsumexp,
    maximum,
    minimum,
    relu,
    sech2,
    sigmoid,
    sin,
    softplus,
    sqrt,
    sum,
    tanh,
    where,
)
from autograd.core.value import Value

if TYPE_CHECKING:
    from autograd.check import gradcheck
    from autograd.viz import draw, explain, steps
else:

    def __getattr__(name: str) -> Any:
        """Load the pictures and the checker on first use, so that importing the engine is quick."""
        homes = {"draw": "viz", "explain": "viz", "steps": "viz", "gradcheck": "check"}
        if name not in homes:
            raise AttributeError(f"module 'autograd' has no attribute {name!r}")
        return getattr(import_module(f"autograd.{homes[name]}"), name)


__all__ = [
    "OPS",
    "Op",
    "Scalar",
    "TraceError",
    "Value",
    "cos",
    "dot",
    "draw",
    "exp",
    "explain",
    "grad",
    "gradcheck",
    "hessian",
    "jacobian",
    "jit",
    "log",
    "logsumexp",
    "matvec",
    "maximum",
    "minimum",
    "relu",
    "sech2",
    "sigmoid",
    "sin",
    "softplus",
    "sqrt",
    "steps",
    "sum",
    "tanh",
    "topological_order",
    "where",
]
