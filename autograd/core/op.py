"""What an operation is. The built-in ones are in `table.py`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any, overload

from autograd.nested import plain

if TYPE_CHECKING:
    from autograd.core.value import Value

type Scalar = "Value | float"
MATH_ERRORS = (ValueError, ZeroDivisionError, OverflowError)

OPS: dict[str, Op] = {}
"""The built-in operations by name."""


@dataclass(eq=False, repr=False, slots=True)
class Op:
    """An operation: how to compute it, and its slope along each operand.

    `forward` takes floats. `partials` takes the result, then the operands, and returns one slope
    per operand. Written in the engine's own operations, it runs on floats and on Values alike.

    >>> cube = Op("cube", lambda x: x**3, lambda y, x: (3 * x * x,))
    >>> x = Value(2.0)
    >>> cube(x).backward()
    >>> cube(2.0), x.grad
    (8.0, 12.0)

    `formula` is each slope as a student writes it, with `{y}` for the result, `{a}` and `{b}` for
    the first two operands, `{x}` for the operand at hand and `{partner}` for what `dot` multiplies
    it by. The last formula serves all further operands. `domain` says what `forward` needs.
    """

    name: str
    forward: Callable[..., Any]
    partials: Callable[..., Sequence[Any]]
    formula: Sequence[str] = ()
    domain: str = ""

    @overload
    def __call__(self, *operands: float) -> float: ...
    @overload
    def __call__(self, a: Value, /, *operands: Scalar) -> Value: ...
    @overload
    def __call__(self, a: Scalar, b: Value, /, *operands: Scalar) -> Value: ...
    @overload
    def __call__(self, *operands: Scalar) -> Scalar: ...
    def __call__(self, *operands: Any) -> Any:
        """Return a new node if any operand is a Value, else a float."""
        for x in operands:
            if type(x) is not float:
                if hasattr(x, "_apply"):
                    return x._apply(self, operands)
                return self(*[x if hasattr(x, "_apply") else to_float(x) for x in operands])
        return self.evaluate(operands, operands)

    def evaluate(self, numbers: Sequence[float], operands: Sequence[Scalar]) -> float:
        """Run `forward` on `numbers`. If it fails, the error names the `operands`."""
        try:
            y = self.forward(*numbers)
            if type(y) is float:
                return y
            if isinstance(y, complex):
                raise ValueError("the result is not a real number")
            return to_float(y)
        except MATH_ERRORS as error:
            call = self.describe(numbers, operands)
            if isinstance(error, OverflowError):
                raise OverflowError(f"{call} is too large for a float") from None
            kind = ZeroDivisionError if isinstance(error, ZeroDivisionError) else ValueError
            raise kind(f"{call} is undefined: {self.domain or error}") from None

    def describe(self, numbers: Sequence[float], operands: Sequence[Scalar]) -> str:
        """Write out one use of the operation, such as `log(p = -0.25)`."""
        labels = [getattr(x, "label", "") for x in operands[:6]]
        terms = [f"{s} = {x:g}" if s else f"{x:g}" for s, x in zip(labels, numbers, strict=False)]
        if len(terms) == 2 and not any(map(str.isalnum, self.name)):
            return f" {self.name} ".join(f"({t})" if " " in t or "-" in t else t for t in terms)
        return f"{self.name}({', '.join(terms)}{', ...' if len(operands) > 6 else ''})"

    def __repr__(self) -> str:
        return f"Op({self.name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        if OPS.get(self.name) is self:
            return _built_in, (self.name,)
        return Op, (self.name, self.forward, self.partials, self.formula, self.domain)


def _built_in(name: str) -> Op:
    return OPS[name]


def to_float(x: Any) -> float:
    """Convert any real number, NumPy's too. Unlike `float`, refuse text."""
    if not isinstance(x, (float, int)):
        number = plain(x).item() if getattr(x, "ndim", None) == 0 else x
        if not isinstance(number, (Real, Decimal)):
            raise TypeError(f"expected a real number, got {type(x).__name__}: {x!r:.40}")
        x = number
    return float(x)
