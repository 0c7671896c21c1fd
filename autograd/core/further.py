"""Further functions: more rows for the table."""

import builtins
import math
from collections.abc import Iterable
from typing import Any

from autograd.core.choosing import maximum
from autograd.core.op import row
from autograd.core.table import exp, sigmoid, sum
from autograd.core.value import Scalar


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
