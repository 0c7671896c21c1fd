"""Follow the nodes in whose place eager code may have integers, or NumPy's booleans.

NumPy's do two things that a float does not: they wrap around, and an array of them cuts off the
fraction of what is put in it.
"""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from autograd.compiler.tracing.recording.stand_ins import Condition
from autograd.core.arrays import ValueArray
from autograd.core.observing import observing
from autograd.core.op import Op
from autograd.core.value import Scalar, Value
from autograd.nested import flatten

CUTS_FRACTIONS = "may put fractions in an array of integers", "Pass the data as floats."
LIMIT = 2.0**63

_MAY_GROW = frozenset({"+", "-", "*", "**"})
_STAY_WHOLE = _MAY_GROW | {"neg", "abs", "maximum", "minimum", "where", "take"}


class Integers(set[int]):
    """The `id` of each such node. A whole constant counts too: the engine takes 2 for 2.0."""

    def are_whole(self, xs: Iterable[Any]) -> bool:
        """Tell whether eager code may have integers for all of these."""
        return all(map(self._is_whole, xs))

    def _is_whole(self, x: Any) -> bool:
        if isinstance(x, Value):
            return id(x) in self or type(x) is Condition
        return isinstance(x, (Real, np.bool_)) and abs(y := float(x)) < LIMIT and y.is_integer()

    def fill(self, array: Any) -> bool:
        """Tell whether eager code may have an array of integers in this one's place."""
        return self.are_whole(array.flat) and not self.isdisjoint(map(id, array.flat))

    def follow(self, node: Value, op: Op, operands: Sequence[Scalar]) -> bool:
        """Note a new node if it is one. Tell whether it may wrap around."""
        if op.name not in _STAY_WHOLE or self.isdisjoint(map(id, operands)):
            return False
        if not self.are_whole(operands):
            return False
        self.add(id(node))
        return op.name in _MAY_GROW and Condition not in map(type, operands)


def _store(array: Any, index: Any, item: Any) -> None:
    recorder: Any = observing()
    integers = getattr(recorder, "integers", None)
    if integers and integers.fill(array) and not integers.are_whole(flatten(item)):
        recorder.refuse(*CUTS_FRACTIONS)
    np.ndarray.__setitem__(array, index, item)


ValueArray.__setitem__ = _store  # type: ignore[method-assign]
