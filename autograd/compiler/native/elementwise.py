"""The kernel's forward operations, lane by lane. It knows no derivative."""

import math
import operator
from collections.abc import Callable, Sequence

from autograd.compiler.native.emit import DOUBLE, INT, Expr
from autograd.compiler.native.libm import c_function
from autograd.core.notation import arity
from autograd.core.op import OPS

# ln 2 and π/2 in parts. All but the last end in zero bits, so their whole multiples are exact.
_LN2 = 0.6931471803691238, 1.9082149292705877e-10
_HALF_PI = 1.5707963267341256, 6.077100506303966e-11, 2.0222662487111665e-21, 8.4784276603689e-32
_ROUNDER = 1.5 * 2**52  # adding it rounds to a whole number, and leaves that in the low bits

SINE_LIMIT = 1e5
QUARTER_TURNS = {"sin": 0, "cos": 1}


def _divide(x: Expr, unit: Sequence[float]) -> tuple[Expr, Expr]:
    """Write x as k·unit + r, and return the integer k and the small r."""
    rounded = x * (1 / sum(unit)) + _ROUNDER
    k = rounded - _ROUNDER
    for part in unit:
        x = k.multiply_add(-part, x)
    return rounded.cast("bitcast", INT) - x.like(_ROUNDER).cast("bitcast", INT), x


def _series(x: Expr, orders: range) -> Expr:
    """Add up x**i / n! over the i-th n of `orders`, which end where terms fall below rounding."""
    total = x.like(1 / math.factorial(orders[-1]))
    for n in reversed(orders[:-1]):
        total = total.multiply_add(x, 1 / math.factorial(n))
    return total


def sine(x: Expr, quarter_turns: int) -> Expr:
    """Compute sin(x + quarter_turns·π/2)."""
    k, r = _divide(x, _HALF_PI)
    k, z = k + quarter_turns, -(r * r)
    sin = _series(z, range(3, 19, 2)).multiply_add(z * r, r)
    y = (k & 1).equals(0).pick(sin, _series(z, range(0, 18, 2)))
    return (k & 2).equals(0).pick(y, -y)


def _reduce(x: Expr) -> tuple[Expr, Expr]:
    """Write exp(x) as 2**k · (1 + p), and return the integer k and p."""
    k, r = _divide(x, _LN2)
    return k, _series(r, range(2, 14)).multiply_add(r * r, r)


def _two_to(k: Expr) -> Expr:
    return ((k + 1023) << 52).cast("bitcast", DOUBLE)


def _exp(x: Expr) -> Expr:
    if x.lanes == 1:
        return x.call("exp")
    k, p = _reduce(abs(x).at_most(750.0).call("llvm.copysign", x))
    half = k >> 1  # 2**k itself may not fit a float
    return (1.0 + p) * _two_to(half) * _two_to(k - half)


def _tanh(x: Expr) -> Expr:
    if x.lanes == 1:
        return x.call("tanh")
    k, p = _reduce(-2.0 * abs(x).at_most(40.0))
    scale = _two_to(k)
    less_one = scale.multiply_add(p, scale - 1.0)  # exp(-2|x|) - 1, with its digits near 0
    return (less_one / (2.0 + less_one)).call("llvm.copysign", x)


def _sigmoid(x: Expr) -> Expr:
    small = _exp(-abs(x))
    return (x < 0.0).pick(small, 1.0) / (1.0 + small)


def _sech2(x: Expr) -> Expr:
    small = _exp(-2.0 * abs(x))
    return 4.0 * small / ((1.0 + small) * (1.0 + small))


def _one_if(condition: Expr, like: Expr) -> Expr:
    return condition.pick(like.like(1.0), 0.0)


ELEMENTWISE: dict[str, tuple[int, Callable[..., Expr]]] = {
    "+": (2, operator.add),
    "-": (2, operator.sub),
    "*": (2, operator.mul),
    "/": (2, operator.truediv),
    "neg": (1, operator.neg),
    "abs": (1, abs),
    "sqrt": (1, lambda x: x.call("llvm.sqrt")),
    "exp": (1, _exp),
    "tanh": (1, _tanh),
    "sigmoid": (1, _sigmoid),
    "sech2": (1, _sech2),
    "relu": (1, lambda x: (x <= 0.0).pick(x.like(0.0), x)),
    "max": (2, lambda a, b: ((b > a) | b.differs(b)).pick(b, a)),
    "min": (2, lambda a, b: ((b < a) | b.differs(b)).pick(b, a)),
    "lt": (2, lambda a, b: _one_if(a < b, a)),
    "le": (2, lambda a, b: _one_if(a <= b, a)),
    "eq": (2, lambda a, b: _one_if(a.equals(b), a)),
    "ne": (2, lambda a, b: _one_if(a.differs(b), a)),
    "where": (3, lambda c, p, q: c.differs(0.0).pick(p, q)),
    "finite": (1, lambda x: x),
    "copy": (1, lambda x: x),
    # Pairs of the above, from `fusion`.
    "+*": (3, lambda c, a, b: c + a * b),
    "-*": (3, lambda c, a, b: c - a * b),
    "*lt": (3, lambda c, a, b: c * _one_if(a < b, a)),
    "*eq": (3, lambda c, a, b: c * _one_if(a.equals(b), a)),
}
"""Each operation's number of operands and its code."""

FROM_LIBM = {
    name: (arity(op)[0], address)
    for name, op in OPS.items()
    if name not in ELEMENTWISE and (address := c_function(op))
}
CAN_FAIL = {"finite"}
