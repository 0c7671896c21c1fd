"""The row for `a ** b`, whose slopes need care where the base is 0 or negative."""

import math
from typing import Any

from autograd.core.choosing import where
from autograd.core.errors import MATH_ERRORS
from autograd.core.notation import POWER
from autograd.core.op import Op, row
from autograd.core.table import log

# Often only one slope exists and only that one is wanted, as in (-3)**2 or 0**x.
# So a missing slope is NaN, which is an error only if it reaches a gradient.


def _power_slopes(y: Any, a: Any, b: Any) -> tuple[Any, Any]:
    try:
        # a**0 is flat even at a = 0, where b * a**(b - 1) would be 0 * infinity.
        by_base = b * a ** (b - 1 + (b == 0) * (a * a == 0))
    except MATH_ERRORS:
        by_base = math.nan
    return by_base, power_log(a, b, 1.0)


def _power_log(a: Any, b: Any, n: Any) -> Any:
    # At a = 0 the power outruns the logarithm if b > 0, and the limit is 0.
    base = where(a > 0, a, where((a == 0) * (b > 0) != 0, 1.0, math.nan))
    return (a != 0) * base**b * log(base) ** n


def _power_log_slopes(y: Any, a: Any, b: Any, n: Any) -> tuple[Any, ...]:
    try:
        by_base = b * power_log(a, b - 1, n) + n * power_log(a, b - 1, abs(n - 1))
    except MATH_ERRORS:
        by_base = math.nan
    return by_base, power_log(a, b, n + 1), 0.0


power_log: Op = Op("power_log", _power_log, _power_log_slopes)
"""a**b * log(a)**n, the n-th derivative of a power along its exponent.

It is one operation so that its own derivatives have the right limits at a = 0, where those of the
product would be 0 times infinity.
"""

power = row(
    "**",
    math.pow,
    _power_slopes,
    *("{b}·{a}^({b} − 1)", "{y}·ln({a})"),
    aliases="__pow__",
    infix=POWER,
    domain="a negative base needs a whole exponent, and a base of 0 one that is not negative",
)
