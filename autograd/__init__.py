"""stepgrad: a scalar autograd engine that shows its work."""

from autograd.compiler import TraceError, jit
from autograd.core.backward import topological_order
from autograd.core.choosing import maximum, minimum, take, where
from autograd.core.derivatives import grad, hessian, jacobian, jvp
from autograd.core.further import logsumexp, softplus
from autograd.core.linear import matvec
from autograd.core.op import OPS, Op
from autograd.core.table import cos, dot, exp, log, relu, sech2, sigmoid, sin, sqrt, sum, tanh
from autograd.core.value import Scalar, Value
lazy from autograd.check import gradcheck
lazy from autograd.viz import draw, explain, steps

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
    "jvp",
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
    "take",
    "tanh",
    "topological_order",
    "where",
]
