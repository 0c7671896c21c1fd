"""A number that remembers how it was computed."""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from autograd.core.interop import PythonNumber, check_label, to_float
from autograd.core.observing import note_write, observing

if TYPE_CHECKING:
    from autograd.core.op import Op

type Scalar = Value | float


def _comparison(test: Callable[[float, float], bool]) -> Callable[[Value, object], bool]:
    def method(self: Value, other: object) -> Any:
        try:
            other = other if isinstance(other, Value) else to_float(other)
        except TypeError:
            return NotImplemented
        if observer := observing():
            return observer.compare(test, self, other)
        return test(self._data, other._data if isinstance(other, Value) else other)

    return method


class Value(PythonNumber):
    """A node of the graph: a number, its gradient, and the operation that made it.

    >>> x, w = Value(2.0, label="x"), Value(-3.0, label="w")
    >>> y = w * x + 1
    >>> y.data, y.op, y.numbers
    (-5.0, Op('+'), (-6.0, 1.0))

    `operands` are what `op` was applied to, Values or plain floats, and `numbers` are what they
    held at the time. A leaf has no `op`. Nodes point only at their operands, so there is no cycle.
    """

    __slots__ = ("_data", "_grad", "_mark", "label", "numbers", "op", "operands")

    def __init__(
        self,
        data: float,
        label: str = "",
        op: Op | None = None,
        operands: tuple[Scalar, ...] = (),
        numbers: tuple[float, ...] = (),
    ) -> None:
        self._data: float = data if type(data) is float else to_float(data)
        self._grad: float | None = None
        self.label = label if type(label) is str else check_label(label)
        self.op = op
        self.operands = operands
        self.numbers = numbers

    def _expose(self) -> None:
        """Python is about to see or change this node's numbers, which `jit` must know."""
        if observer := observing():
            observer.expose(self)

    @property
    def data(self) -> float:
        """The number. Only a leaf's can be set; nodes already made from it keep the old one."""
        self._expose()
        return self._data

    @data.setter
    def data(self, number: float) -> None:
        self._expose()
        if self.op is not None:
            raise AttributeError(f"only a leaf's data can be set; this is a {self.op.name} node")
        self._data = to_float(number)
        note_write()

    @property
    def grad(self) -> float:
        """The gradient left by `backward`, or 0. Set it to 0 or None to start afresh."""
        self._expose()
        return self._grad or 0.0

    @grad.setter
    def grad(self, number: float | None) -> None:
        self._expose()
        self._grad = None if number is None else to_float(number)

    @property
    def has_grad(self) -> bool:
        """Whether `grad` holds a result, which tells a gradient of 0 from none yet."""
        self._expose()
        return self._grad is not None

    def named(self, label: str) -> Value:
        """Set the label and return the same node."""
        self.label = label
        return self

    def detach(self) -> Value:
        """Return a leaf with the same number, so that no gradient flows back through it."""
        copy = (self * 1.0).named(self.label)
        copy.op, copy.operands, copy.numbers = None, (), ()
        return copy

    # Comparisons go by the number, and hashing by identity.
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __hash__ = object.__hash__

    if TYPE_CHECKING:  # each row of the table adds its method, and `backward.py` adds its own

        def __add__(self, other: Scalar) -> Value: ...
        def __neg__(self) -> Value: ...
        def __getattr__(self, name: str) -> Callable[..., Value]: ...

        __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __add__
        __truediv__ = __rtruediv__ = __pow__ = __rpow__ = __add__
        __abs__ = __neg__
        backward: Callable[[], None]
