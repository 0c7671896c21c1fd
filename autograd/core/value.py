"""A number that remembers how it was computed."""

import math
import operator
from collections.abc import Callable
from typing import Any, NoReturn

from autograd.core import table
from autograd.core.backward import backward
from autograd.core.observing import RECORDERS, recorder, untraceable
from autograd.core.op import MATH_ERRORS, Op, Scalar, to_float

_blank = object.__new__


def _operator(op: Op, reflected: bool = False) -> Callable[[Value, Scalar], Value]:
    """Make the method for `self op other`: `Value._apply`, cut down to two operands for speed."""
    forward = op.forward

    def method(self: Value, other: Any) -> Value:
        if isinstance(other, Value):
            number = other._number
        elif type(other) is float or type(other) is int:
            number, other = other * 1.0, None
        else:
            try:
                number, other = to_float(other), None
            except TypeError:
                return NotImplemented  # type: ignore[no-any-return]  # a NumPy array takes over
        node = _blank(Value)
        if reflected:
            node._left, node._right = other, self
            node._a, node._b = number, self._number
        else:
            node._left, node._right = self, other
            node._a, node._b = self._number, number
        node.op, node.label, node._grad = op, "", None
        try:
            node._number = forward(node._a, node._b)
        except MATH_ERRORS:
            return self._apply(op, node.operands)  # fails again, with a clear message
        if RECORDERS and (watcher := recorder()):
            watcher.add(node)
        return node

    return method


def _method(op: Op) -> Callable[[Value], Value]:
    return lambda self: self._apply(op, (self,))


def _comparison(test: Callable[[float, float], bool]) -> Callable[[Value, object], bool]:
    def method(self: Value, other: object) -> Any:
        try:
            number = other._number if isinstance(other, Value) else to_float(other)
        except TypeError:
            return NotImplemented
        if RECORDERS and (watcher := recorder()):
            return watcher.compare(test.__name__, self, other)
        return test(self._number, number)

    return method


class Value:
    """A number, its gradient, and the operation that made it (None for a leaf).

    >>> x, w = Value(2.0, label="x"), Value(-3.0, label="w")
    >>> y = w * x + x
    >>> y.backward()
    >>> y.data, x.grad, w.grad
    (-4.0, -2.0, 2.0)
    """

    __slots__ = ("_a", "_b", "_grad", "_left", "_number", "_right", "label", "op")

    # Up to two operands lie flat: `_left` and `_right` are their nodes (None for a plain number),
    # `_a` and `_b` the numbers they held. With more, `_a` is all the numbers and `_b` all the
    # operands, as tuples. A node points only at its operands, so the graph has no cycle.
    _left: Value | None
    _right: Value | None
    _a: Any
    _b: Any

    def __init__(self, data: float, label: str = "") -> None:
        self._number: float = data if type(data) is float else to_float(data)
        self._grad: float | None = None
        self.op: Op | None = None
        self.label = label
        self._left = self._right = self._a = self._b = None

    @staticmethod
    def _apply(op: Op, operands: tuple[Any, ...], numbers: tuple[float, ...] = ()) -> Value:
        """Compute `op` and record it as a new node. `numbers` saves reading the operands."""
        node = _blank(Value)
        node.op, node.label = op, ""
        node._grad = node._left = node._right = node._b = None
        if len(operands) == 1:
            node._left, node._a = operands[0], operands[0]._number
            numbers = (node._a,)
        else:
            try:
                numbers = numbers or tuple([x if type(x) is float else x._number for x in operands])
            except AttributeError:  # an int, a NumPy scalar, or no number at all
                clean = [x if isinstance(x, Value) else to_float(x) for x in operands]
                return Value._apply(op, tuple(clean))
            if len(operands) == 2:
                node._a, node._b = numbers
                node._left, node._right = [None if type(x) is float else x for x in operands]
            else:
                node._a, node._b = numbers, operands
        if RECORDERS and (watcher := recorder()):
            node._number = math.nan  # a trace stands for every input at once
            watcher.add(node)
        else:
            node._number = op.evaluate(numbers, operands)
        return node

    @property
    def data(self) -> float:
        """The number. Only a leaf's can be set; nodes already made from it keep the old one."""
        if RECORDERS:
            untraceable("reads a Value's number")
        return self._number

    @data.setter
    def data(self, number: float) -> None:
        if RECORDERS:
            untraceable("changes a Value")
        if self.op is not None:
            raise AttributeError(f"only a leaf's data can be set; this is a {self.op.name} node")
        self._number = number if type(number) is float else to_float(number)

    @property
    def grad(self) -> float:
        """The gradient left by `backward`, or 0. Set it to 0 or None to start afresh."""
        if RECORDERS:
            untraceable("reads a Value's grad")
        return self._grad or 0.0

    @grad.setter
    def grad(self, number: float | None) -> None:
        if RECORDERS:
            untraceable("changes a Value")
        self._grad = number if number is None or type(number) is float else to_float(number)

    @property
    def has_grad(self) -> bool:
        """Whether `grad` holds a result, which tells a gradient of 0 from none yet."""
        return self._grad is not None

    @property
    def numbers(self) -> tuple[float, ...]:
        """The numbers that the operands held when this node was made."""
        if type(self._a) is tuple:
            return self._a
        return () if self._a is None else (self._a,) if self._b is None else (self._a, self._b)

    @property
    def operands(self) -> tuple[Scalar, ...]:
        """The operands in order: Values, and floats where a plain number was used."""
        if type(self._b) is tuple:
            return self._b
        left = self._a if self._left is None else self._left
        right = self._b if self._right is None else self._right
        return () if left is None else (left,) if right is None else (left, right)

    def named(self, label: str) -> Value:
        """Set the label and return the same node."""
        self.label = label
        return self

    def item(self) -> float:
        """Return the number, outside the graph."""
        return self.data

    def detach(self) -> Value:
        """Return a leaf with the same number, so that no gradient flows back through it."""
        watcher = recorder()
        return watcher.detach(self) if watcher else Value(self._number, self.label)

    backward = backward

    __add__, __radd__ = _operator(table.add), _operator(table.add, reflected=True)
    __sub__, __rsub__ = _operator(table.subtract), _operator(table.subtract, reflected=True)
    __mul__, __rmul__ = _operator(table.multiply), _operator(table.multiply, reflected=True)
    __truediv__, __rtruediv__ = _operator(table.divide), _operator(table.divide, reflected=True)
    __pow__, __rpow__ = _operator(table.power), _operator(table.power, reflected=True)
    __neg__, __abs__ = _method(table.negate), _method(table.absolute)
    exp, log, sqrt = _method(table.exp), _method(table.log), _method(table.sqrt)
    sin, cos, tanh = _method(table.sin), _method(table.cos), _method(table.tanh)
    sigmoid, relu, softplus = _method(table.sigmoid), _method(table.relu), _method(table.softplus)

    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __hash__ = object.__hash__

    def __pos__(self) -> Value:
        return self

    def __bool__(self) -> bool:
        untraceable("branches on a Value")
        return bool(self._number)

    def __float__(self) -> NoReturn:
        raise TypeError(
            "float(value) would cut the graph: use value.item() for the number, or the engine's "
            "functions (autograd.sin, value.exp(), ...) in place of math's"
        )

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self._number}, grad={self._grad or 0.0}{label})"

    def __reduce__(self) -> tuple[Any, ...]:
        if self.op is not None:
            raise TypeError(f"only a leaf can be copied or pickled: detach() this {self.op} node")
        return Value, (self._number, self.label), (None, {"_grad": self._grad})
