"""The ways to call a row of the table: `x.sin()`, `x * y`, `2 * x` and `sin([x, y])`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from autograd.core.interop import to_float
from autograd.core.notation import arity
from autograd.core.value import Value
from autograd.nested import elementwise, is_element

if TYPE_CHECKING:
    from autograd.core.op import Op


def add_methods(op: Op) -> None:
    """Make `op` a method under its name and its aliases, unless it takes lists."""
    if op.infix:
        setattr(Value, op.aliases, _operator(op))
        setattr(Value, op.aliases.replace("__", "__r", 1), _reflected(op))
    elif not op.lists:
        for name in op.name, *op.aliases.split():
            setattr(Value, name, _function(op))


def _function(op: Op) -> Callable[..., Any]:
    def method(self: Value, *others: Any) -> Any:
        return op(self, *others) if others else op.apply((self,), (self._data,))

    return method


def _operator(op: Op) -> Callable[[Value, Any], Any]:
    def method(self: Value, other: Any) -> Any:
        if isinstance(other, Value):
            return op.apply((self, other), (self._data, other._data))
        try:
            number = other if type(other) is float else to_float(other)
        except TypeError:
            return NotImplemented  # so that a NumPy array can take over
        return op.apply((self, number), (self._data, number))

    return method


def _reflected(op: Op) -> Callable[[Value, Any], Any]:
    def method(self: Value, other: Any) -> Any:
        try:
            number = other if type(other) is float else to_float(other)
        except TypeError:
            return NotImplemented
        return op.apply((number, self), (number, self._data))

    return method


def each_element(op: Op, operands: tuple[Any, ...], error: TypeError) -> Any:
    """Apply `op` across lists and arrays, or else raise the `error` that an operand caused."""
    if op.lists or all(map(is_element, operands)):
        raise error
    if len(operands) == 1 and len(arity(op)) > 1:
        raise TypeError(f"{op.name} takes separate numbers: write {op.name}(*xs)") from None
    return elementwise(op, *operands)
