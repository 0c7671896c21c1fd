"""How a Value meets the rest of Python: conversions, printing, copying and NumPy."""

from numbers import Real
from typing import Any, NoReturn, Self
lazy from decimal import Decimal

from autograd.nested import is_element, plain
lazy from autograd.core import arrays


class NotReal(TypeError, ValueError):
    """A complex number: the wrong type as an input, and as a result the sign of a wrong value."""


def to_float(x: Any) -> float:
    """Convert any real number, NumPy's too. Unlike `float`, refuse text."""
    if not isinstance(x, (float, int)):
        number = plain(x).item() if getattr(x, "ndim", None) == 0 else x
        if isinstance(number, complex):
            raise NotReal(f"{number} is complex, and not a real number")
        if not (isinstance(number, Real) or isinstance(number, Decimal)):  # noqa: SIM101
            shown = f": {x!r:.40}" if is_element(x) else ""
            raise TypeError(f"expected a real number, got {type(x).__name__}{shown}")
        x = number
    return float(x)


def check_label(label: Any) -> Any:
    """Refuse the children that micrograd takes where a Value takes its label."""
    if isinstance(label, (tuple, list, set)):
        raise TypeError(
            "Value takes a number and a label, not children. To make an operation of your own, "
            'use Op, as in Op("square", lambda x: x * x, lambda y, x: (2 * x,))'
        )
    return label


class PythonNumber:
    """The part of `Value` that has nothing to do with derivatives."""

    __slots__ = ()

    def item(self: Any) -> float:
        """Return the number, outside the graph."""
        return float(self.data)

    def __pos__(self) -> Self:
        return self

    def __bool__(self) -> bool:
        return bool(self.item())

    def __round__(self, digits: int | None = None) -> float:
        return round(self.item(), digits)

    def __float__(self) -> NoReturn:
        raise TypeError(
            "float(value) would cut the graph: use value.item() for the number, or the engine's "
            "functions (autograd.sin, value.exp(), ...) in place of math's"
        )

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else repr(self)

    def __repr__(self: Any) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self.data}, grad={self.grad}{label})"

    def __reduce__(self: Any) -> tuple[Any, ...]:
        if self.op is not None:
            raise TypeError(f"only a leaf can be copied or pickled: detach() this {self.op} node")
        return type(self), (self.data, self.label), (None, {"_grad": self._grad})

    def conjugate(self) -> Self:
        """Return the Value itself, as for any real number. `np.var` and `np.std` call this."""
        return self

    def __array_ufunc__(self, *args: Any, **options: Any) -> Any:
        return arrays.apply_ufunc(*args, **options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return arrays.apply_function(function, args, options)

    real = property(conjugate)
    imag = 0.0
