"""An operation: how it makes a node, and its slope along each operand."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from operator import is_not
from typing import Any, overload

from autograd.core.errors import MATH_ERRORS, checked_slopes, undefined, wrong_count
from autograd.core.interop import to_float
from autograd.core.methods import add_methods, each_element
from autograd.core.notation import arity
from autograd.core.observing import observing
from autograd.core.value import Scalar, Value

type Rule = Callable[..., Sequence[Any]]

OPS: dict[str, Op] = {}
"""The table: every built-in operation, by name."""


@dataclass(eq=False, repr=False, slots=True)
class Op:
    """`forward` takes floats. `partials` takes the result, then the operands, and returns a slope
    for each operand. Written in the engine's own operations, it runs on floats and Values alike.

    >>> cube = Op("cube", lambda x: x**3, lambda y, x: (3 * x * x,))
    >>> cube(2.0), cube(Value(2.0)).data, cube.slopes(8.0, (2.0,))
    (8.0, 8.0, (12.0,))
    """

    name: str
    forward: Callable[..., Any]
    partials: Rule
    formula: Sequence[str] = ()
    """Each slope as a student writes it: `{y}` is the result, `{a}` to `{c}` the first operands,
    `{x}` the one at hand and `{partner}` what `dot` multiplies it by. The last serves the rest."""
    domain: str = ""
    """What to say if `forward` fails."""
    _: KW_ONLY
    aliases: str = ""
    """Further names for its method on `Value`, such as Python's `__add__` or NumPy's `arctan`."""
    infix: int = 0
    """For a sign that stands between its operands, how tightly it binds."""
    lists: int = 0
    """For a function such as `dot(xs, ys)`, how many lists its operands come in."""

    @overload
    def __call__(self, *operands: float) -> float: ...
    @overload
    def __call__(self, *operands: Any) -> Any: ...
    def __call__(self, *operands: Any) -> Any:
        """Return a node if any operand is a Value, else a float. Lists go element by element."""
        for x in operands:
            if type(x) is not float:
                if len(operands) == 1 and isinstance(x, Value):
                    return self.apply(operands, (x._data,))
                break
        else:
            return self.evaluate(operands, operands)
        try:
            operands = tuple([x if isinstance(x, Value) else to_float(x) for x in operands])
        except TypeError as error:
            return each_element(self, operands, error)
        if OPS.get(self.name) is self and len(operands) not in arity(self):
            raise wrong_count(self, len(operands))  # math.log, for one, would take a base
        numbers = tuple([x._data if isinstance(x, Value) else x for x in operands])
        is_node = any(map(is_not, operands, numbers))
        return self.apply(operands, numbers) if is_node else self.evaluate(operands, numbers)

    def apply(self, operands: tuple[Scalar, ...], numbers: tuple[float, ...]) -> Value:
        """Make the node for these operands, which hold these numbers."""
        if observer := observing():
            return observer.make(self, operands, numbers)
        try:
            return Value(self.forward(*numbers), "", self, operands, numbers)
        except MATH_ERRORS as error:
            raise undefined(self, operands, numbers, error) from None

    def evaluate(self, operands: Sequence[Scalar], numbers: Sequence[float]) -> float:
        """Compute the number alone."""
        try:
            return y if type(y := self.forward(*numbers)) is float else to_float(y)
        except MATH_ERRORS as error:
            raise undefined(self, operands, numbers, error) from None

    def slopes(self, y: Scalar, operands: Sequence[Scalar]) -> Sequence[Any]:
        """Run `partials`. A slope that does not exist is NaN."""
        try:
            found = self.partials(y, *operands)
        except MATH_ERRORS:
            return (math.nan,) * len(operands)
        if type(found) is tuple and len(found) == len(operands):
            return found
        return checked_slopes(self, len(operands), found)

    def __repr__(self) -> str:
        return f"Op({self.name!r})"

    def __reduce_ex__(self, protocol: Any) -> Any:
        is_built_in = OPS.get(self.name) is self
        return (_look_up, (self.name,)) if is_built_in else object.__reduce_ex__(self, protocol)


def _look_up(name: str) -> Op:
    return OPS[name]


def row(
    name: str, forward: Callable[..., Any], partials: Rule, *formula: str, **details: Any
) -> Op:
    """Add an operation to the table, and its method to `Value`."""
    OPS[name] = op = Op(name, forward, partials, formula, **details)
    add_methods(op)
    return op
