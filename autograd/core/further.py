"""The rest of the usual functions: more rows for the table.

A slope is written so that it keeps its digits across the whole domain, and so do its own slopes.
Where the textbook's form would not, a small operation outside the table takes its place.
"""

import builtins
import math
from collections.abc import Iterable
from typing import Any

from autograd.core import gamma
from autograd.core.choosing import first_match, maximum, minimum
from autograd.core.op import Op, row
from autograd.core.table import exp, sigmoid, sqrt, sum
from autograd.core.value import Scalar

# 1 - x*x loses its digits near 1, and the slope of (1 - x)*(1 + x) loses them near 0.
_one_minus_square = Op("one_minus_square", lambda x: (1 - x) * (1 + x), lambda y, x: (-2 * x,))
# The quotient rule would square 1 + x*x, which overflows long before the slope underflows.
_lorentzian = Op("lorentzian", lambda x: 1 / (1 + x * x), lambda y, x: (-2 * (x * y) * y,))


def _cosine_slopes(y: Any, a: Any, b: Any) -> tuple[Any, Any]:
    # The quotient rule would give 1 - y*y for sine*sine, which is 0 once y rounds to 1.
    sine, length = _cosine(b, a), hypot(a, b)
    return sine * sine / length, -y * sine / length


_cosine: Op = Op("direction_cosine", lambda a, b: a / hypot(a, b), _cosine_slopes)


def _clip_slopes(y: Any, x: Any, low: Any, high: Any) -> tuple[Any, ...]:
    # Unless low < high, the result is high, whatever else holds the same number.
    a, b, c = first_match(y, x, low, high)
    return a * (low < high), b * (low < high), c * (low < high) + (low >= high)


_UP_TO_ONE = "it needs a number from -1 to 1"
_POSITIVE = "a logarithm needs a positive number"
_TWO_BY_ROOT_PI = 2 / math.sqrt(math.pi)

# fmt: off
tan = row("tan", math.tan, lambda y, x: (1 + y * y,), "1 + {y}²")
asin = row("asin", math.asin, lambda y, x: (1 / sqrt(_one_minus_square(x)),),
           "1/sqrt(1 − {x}²)", aliases="arcsin", domain=_UP_TO_ONE)
acos = row("acos", math.acos, lambda y, x: (-1 / sqrt(_one_minus_square(x)),),
           "−1/sqrt(1 − {x}²)", aliases="arccos", domain=_UP_TO_ONE)
atan = row("atan", math.atan, lambda y, x: (_lorentzian(x),), "1/(1 + {x}²)", aliases="arctan")
hypot: Op = row("hypot", math.hypot, lambda y, a, b: (_cosine(a, b), _cosine(b, a)), "{x}/{y}")
atan2 = row("atan2", math.atan2,
            lambda y, a, b: (_cosine(b, a) / hypot(a, b), -_cosine(a, b) / hypot(a, b)),
            "{b}/({a}² + {b}²)", "−{a}/({a}² + {b}²)", aliases="arctan2")

sinh: Op = row("sinh", math.sinh, lambda y, x: (cosh(x),), "cosh({x})")
cosh: Op = row("cosh", math.cosh, lambda y, x: (sinh(x),), "sinh({x})")
asinh = row("asinh", math.asinh, lambda y, x: (1 / hypot(x, 1.0),),
            "1/sqrt({x}² + 1)", aliases="arcsinh")
acosh = row("acosh", math.acosh, lambda y, x: (1 / (sqrt(x - 1) * sqrt(x + 1)),),
            "1/sqrt({x}² − 1)", aliases="arccosh", domain="it needs a number >= 1")
atanh = row("atanh", math.atanh, lambda y, x: (1 / _one_minus_square(x),),
            "1/(1 − {x}²)", aliases="arctanh", domain="it needs a number between -1 and 1")

log1p = row("log1p", math.log1p, lambda y, x: (1 / (1 + x),), "1/(1 + {x})",
            domain="it needs a number above -1")
expm1 = row("expm1", math.expm1, lambda y, x: (exp(x),), "exp({x})")
log2 = row("log2", math.log2, lambda y, x: (math.log2(math.e) / x,), "1/({x}·ln(2))",
           domain=_POSITIVE)
log10 = row("log10", math.log10, lambda y, x: (math.log10(math.e) / x,), "1/({x}·ln(10))",
            domain=_POSITIVE)

erf = row("erf", math.erf, lambda y, x: (_TWO_BY_ROOT_PI * exp(-x * x),), "2·exp(−{x}²)/sqrt(π)")
erfc = row("erfc", math.erfc, lambda y, x: (-_TWO_BY_ROOT_PI * exp(-x * x),),
           "−2·exp(−{x}²)/sqrt(π)")
lgamma = row("lgamma", gamma.lgamma, lambda y, x: (gamma.polygamma(0)(x),), "digamma({x})",
             aliases="gammaln", domain="gamma has a pole at 0 and at each negative whole number")

clip = row("clip", lambda x, low, high: minimum(maximum(x, low), high),
           _clip_slopes,
           "[{b} ≤ {a} ≤ {c} and {b} < {c}]", "[{a} < {b} < {c}]", "[{a} > {c} or {b} ≥ {c}]")
logaddexp = row("logaddexp", lambda a, b: logsumexp([a, b]),
                lambda y, a, b: (sigmoid(a - b), sigmoid(b - a)), "exp({x} − {y})")
# fmt: on


def _softplus(x: float) -> float:
    return max(x, 0.0) + math.log1p(math.exp(-abs(x)))


def _logsumexp(*xs: float) -> float:
    top = maximum.forward(*xs)
    if not math.isfinite(top):
        return float(top)
    return float(top + math.log1p(builtins.sum(math.exp(x - top) for x in sorted(xs)[:-1])))


def _softmax(y: Any, *xs: Any) -> list[Any]:
    # The shares add up to 1 on paper. Dividing takes out the rounding of a large y.
    shares = [exp(x - y) for x in xs]
    whole = sum(shares)
    return [share / whole for share in shares]


softplus = row("softplus", _softplus, lambda y, x: (sigmoid(x),), "sigmoid({x})")
logsumexp_op = row("logsumexp", _logsumexp, _softmax, "exp({x} − {y})", lists=1)


def logsumexp(xs: Iterable[Scalar]) -> Any:
    """Compute log(sum(exp(x))) without overflow.

    >>> logsumexp([1000, 0])
    1000.0
    """
    xs = tuple(xs)
    if not xs:
        raise ValueError("logsumexp needs at least one number")
    return logsumexp_op(*xs)
