"""Vector forms of the commonest functions of `math`, within a few roundings of the C library's.

They are an extra: any function that is not here calls the C library, once for each lane.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

from autograd.compiler.native.emit import DOUBLE, INT, Expr, choose

# ln 2 and π/2 in parts. All but the last end in zero bits, so their whole multiples are exact.
_LN2 = 0.6931471803691238, 1.9082149292705877e-10
_HALF_PI = 1.5707963267341256, 6.077100506303966e-11, 2.0222662487111665e-21, 8.4784276603689e-32
_ERF_SLOPE = 2 / math.sqrt(math.pi)  # at 0
_FLAT = 354.0  # beyond it, the slope of tanh is below 2e-307
_BIAS = 1023  # of a float's exponent
_ROUNDER = 1.5 * 2**52  # adding it rounds to a whole number, and leaves that in the low bits


def _bits(x: Expr) -> Expr:
    return x.cast("bitcast", INT)


def _divide(x: Expr, unit: Sequence[float], offset: int) -> tuple[Expr, Expr]:
    """Write x as k·unit + r. Return an integer whose low bits are k + offset, and the small r."""
    rounded = x.multiply_add(1 / sum(unit), _ROUNDER + offset)
    k = rounded - (_ROUNDER + offset)
    for part in unit:
        x = k.multiply_add(-part, x)
    return _bits(rounded), x


def _polynomial(x: Expr, coefficients: Sequence[float]) -> Expr:
    """Add up c·x**i. The even and the odd terms go apart, so that neither waits for the other."""
    square, halves = x * x, []
    for half in coefficients[::2], coefficients[1::2]:
        total = x.like(half[-1])
        for c in reversed(half[:-1]):
            total = total.multiply_add(square, c)
        halves.append(total)
    return halves[1].multiply_add(x, halves[0])


def _series(x: Expr, orders: range) -> Expr:
    """Add up x**i / n! over the i-th n of `orders`, which end where terms fall below rounding."""
    return _polynomial(x, [1 / math.factorial(n) for n in orders])


def _sine(quarter_turns: int, x: Expr) -> Expr:
    """Compute sin(x + quarter_turns·π/2)."""
    k, r = _divide(x, _HALF_PI, quarter_turns)
    z = -(r * r)
    sin = _series(z, range(3, 19, 2)).multiply_add(z * r, r).call("llvm.copysign", r)
    y = (k & 1).equals(0).pick(sin, _series(z, range(2, 18, 2)).multiply_add(z, 1.0))
    y = (k & 2).equals(0).pick(y, -y)
    return y if quarter_turns else x.equals(0.0).pick(x, y)


def _two_to(biased: Expr) -> Expr:
    return (biased << 52).cast("bitcast", DOUBLE)


def _small_expm1(r: Expr) -> Expr:
    return _series(r, range(2, 14)).multiply_add(r * r, r)


def _exp(x: Expr) -> Expr:
    k, r = _divide(x.at_least(-750.0).at_most(750.0), _LN2, 2 * _BIAS)
    half = k.unsigned_shift(1)  # 2**k itself may not fit a float
    scale = _two_to(half)
    return scale.multiply_add(_small_expm1(r), scale) * _two_to(k - half)


def _tanh_parts(x: Expr) -> list[Expr]:
    """Give e − 1, e and e + 1, where e = exp(−2|x|). In one formula, LLVM computes them once."""
    k, r = _divide(-2.0 * abs(x).at_most(_FLAT), _LN2, _BIAS)
    scale, p = _two_to(k), _small_expm1(r)
    return [scale.multiply_add(p, term) for term in (scale - 1.0, scale, scale + 1.0)]


def _tanh(x: Expr) -> Expr:
    below, _, above = _tanh_parts(x)
    return (below / above).call("llvm.copysign", x)


def _sech2(x: Expr) -> Expr:
    _, small, above = _tanh_parts(x)
    return (abs(x) > _FLAT).pick(x.like(0.0), 4.0 * small / (above * above))


def _log(x: Expr) -> Expr:
    """Write x as 2**k · (1 + f), near 1. Then log(1 + f) is 2·atanh(s), where s = f / (2 + f)."""
    one, lowest = _bits(x.like(1.0)), _bits(x.like(math.sqrt(0.5)))
    exponent = (_bits(x) + (one - lowest)).unsigned_shift(52)
    f = (_bits(x) + one - (exponent << 52)).cast("bitcast", DOUBLE) - 1.0
    k = (exponent + _bits(x.like(_ROUNDER))).cast("bitcast", DOUBLE) - (_ROUNDER + _BIAS)
    s = f / (2.0 + f)
    rest = s * s * _polynomial(s * s, [2 / n for n in range(3, 23, 2)])
    return k.multiply_add(_LN2[0], k.multiply_add(_LN2[1], s.multiply_add(rest - f, f)))


def _log1p(x: Expr) -> Expr:
    rounded = 1.0 + x
    return (_log(rounded) + (x - (rounded - 1.0)) / rounded).call("llvm.copysign", x)


# The Chebyshev fit of erfc(x)·exp(x²)·(1 + 2x) for x from 0 to 28, in powers of (x − 4) / (x + 4).
# fmt: off
_SCALED_ERFC = (
    1.2329951186255526, -0.13962111684056255, 0.015379652102606133,
    0.06809705425470212, -0.10103906603558063, 0.09373283499798463,
    -0.06633036582729279, 0.03716751554242076, -0.016197733895959854,
    0.005031969952329153, -0.0007577743061693371, -0.00019925669640425623,
    0.00015062567141369432, -2.4398609353512906e-05, -1.1232086023404734e-05,
    5.706827475068264e-06, 3.0994402010831546e-07, -8.187662562915786e-07,
    5.883230632914435e-08, 1.0181247475149971e-07, -9.456271524915692e-09,
    -8.906208663934622e-09,
)
# fmt: on


def _erfc(x: Expr) -> Expr:
    a = abs(x).at_most(28.0)
    high = (_bits(a) & -(2**27)).cast("bitcast", DOUBLE)  # so few digits that its square is exact
    rest = _series((high - a) * (high + a), range(4))
    y = _polynomial((a - 4.0) / (a + 4.0), _SCALED_ERFC) / a.multiply_add(2.0, 1.0)
    y = y * rest * _exp(-high * high)
    return (a < 1e-8).pick(1.0 - _ERF_SLOPE * x, (x < 0.0).pick(2.0 - y, y))  # exact at 0


def _erf(x: Expr) -> Expr:
    taylor = [_ERF_SLOPE / math.factorial(n) / (2 * n + 1) for n in range(14)]
    far = (1.0 - _erfc(abs(x))).call("llvm.copysign", x)
    return (abs(x) < 0.6).pick(x * _polynomial(-x * x, taylor), far)


def _power(a: Expr, b: Expr) -> Expr:
    """Multiply out a small power, by the bits of twice its exponent."""
    halves, y = _bits(abs(b).multiply_add(2.0, _ROUNDER)), a.like(1.0)
    for bit, factor in (2, a), (4, square := a * a), (8, square * square):
        y *= (halves & bit).equals(0).pick(a.like(1.0), factor)
    has_root = (halves & 1).differs(0)
    y = choose(has_root.any(), lambda: has_root.pick(y * a.call("llvm.sqrt"), y), lambda: y)
    return choose((b < 0.0).any(), lambda: (b < 0.0).pick(1.0 / y, y), lambda: y)


def _is_other_power(a: Expr, b: Expr) -> Expr:
    is_small = (abs(b) < 8.0) & (b.multiply_add(2.0, _ROUNDER) - _ROUNDER).equals(b + b)
    return ~(is_small & (abs(a) < 1e30) & ((abs(a) > 1e-30) | _bits(a).equals(0)))


type Form = Callable[..., Expr]

VECTOR_FORMS: dict[str, tuple[Form, Form | None]] = {
    "exp": (_exp, None),
    "**": (_power, _is_other_power),
    "tanh": (_tanh, None),
    "sech2": (_sech2, None),
    "erf": (_erf, None),
    "erfc": (_erfc, None),
    "sin": (partial(_sine, 0), lambda x: abs(x) > 1e5),
    "cos": (partial(_sine, 1), lambda x: abs(x) > 1e5),
    "log": (_log, lambda x: ~((x > 1e-300) & (x < 1e300))),
    "log1p": (_log1p, lambda x: ~((x > -1.0) & (x < 1e300))),
}
"""Each function's form, and a test for the numbers that it leaves to the C library."""
