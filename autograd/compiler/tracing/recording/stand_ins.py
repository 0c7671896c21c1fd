"""The nodes that a function meets under trace. They refuse to let their numbers out."""

import gc
import math
import sys
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from autograd.compiler.errors import is_ours
from autograd.core.choosing import Undecided
from autograd.core.errors import MATH_ERRORS
from autograd.core.modes import slope_graphs
from autograd.core.observing import observing
from autograd.core.value import Value

_LOOK_UP = "Look things up with take(xs, i) in place of xs[i]. A count cannot be an argument."
_STAY = (
    "Use the engine's functions in place of math's, and use an input as it comes, without "
    "float(x), Value(x) or dtype=float."
)


def _recorder() -> Any:
    return observing()


def _refuse(action: str, advice: str) -> None:
    if refuse := getattr(observing(), "refuse", None):  # a node may outlive its trace
        refuse(action, advice)


def _hidden(name: str) -> Any:
    """Keep one of a node's slots for the engine's eyes."""
    slot = vars(Value)[name]

    def read(node: Value) -> Any:
        if not is_ours(sys._getframe(1).f_globals.get("__name__")):
            _refuse(f"reads the `{name}` of a Value", "Stay with Value operations.")
        return slot.__get__(node)

    return property(read, slot.__set__)


class Traced(Value):
    """A node that was made under trace. The engine sees to `data` and `bool`; this, to the rest."""

    __slots__ = ()
    numbers = _hidden("numbers")

    def __index__(self) -> NoReturn:
        _refuse("uses a number that is data as an index or a count", _LOOK_UP)
        raise TypeError("a Value cannot be an index")

    def __float__(self) -> NoReturn:
        _refuse("turns a Value into a float", _STAY)
        super().__float__()

    def __hash__(self) -> int:
        # The engine keys its own tables by node. Anyone else may mean the number.
        if not is_ours(sys._getframe(1).f_globals.get("__name__")):
            _refuse("looks up a number that is data in a dict or a set", _LOOK_UP)
        return object.__hash__(self)


@slope_graphs.register
def _(node: Traced) -> Sequence[Any]:
    # A rule also computes slopes that nobody wants, and those may fail harmlessly.
    return _recorder().guarded(0.0, lambda: node.op.slopes(node, node.operands))  # type: ignore[union-attr,no-any-return]


class Argument(Traced):
    """An input that eager code gets as a leaf, which has no `op`."""

    __slots__ = ()
    op = _hidden("op")


class Plain(Traced):
    """A node in whose place eager code may have a plain number, such as a model's input."""

    __slots__ = ()


class _Float(Plain):
    __slots__ = ()
    __class__ = property(lambda _: float)  # which `isinstance` asks too


class _Int(Plain):
    __slots__ = ()
    __class__ = property(lambda _: int)


def stand_in_for(kind: type) -> type[Traced]:
    """Choose the class of an input that eager code gets as a `kind`."""
    if kind is Value:
        return Argument
    return _Float if issubclass(kind, float) else _Int if issubclass(kind, int) else Plain


class Condition(Plain, Undecided):
    """A comparison under trace: 1 or 0 when the program runs. Like a bool, it has no gradient."""

    __slots__ = ()

    def __and__(self, other: Any) -> Any:
        return self * _boolean(other) != 0

    def __or__(self, other: Any) -> Any:
        return self + _boolean(other) != 0

    def __xor__(self, other: Any) -> Any:
        return self != _boolean(other)

    def __abs__(self) -> Any:
        return self

    def __mul__(self, other: Any) -> Any:
        product = super().__mul__(other)
        return product != 0 if _is_boolean(other) and _may_be_numpy_s() else product

    def __add__(self, other: Any) -> Any:
        if _is_boolean(other) and _may_be_numpy_s():
            _refuse("adds two comparisons", "Write a | b for either, or 1.0 * a + b to count.")
        return super().__add__(other)

    __rand__, __ror__, __rxor__, __rmul__, __radd__ = __and__, __or__, __xor__, __mul__, __add__

    def guard(self, branch: Callable[[], Any]) -> Any:
        def attempt() -> Any:
            try:
                return branch()
            except (*MATH_ERRORS, LookupError):  # on plain numbers, so wherever it is taken
                _recorder().require(self * 0.0)
                return math.nan

        before = _variables(branch)
        result = _recorder().guarded(self, attempt)
        if list(map(id, before)) != list(map(id, _variables(branch))):
            _refuse("changes a variable in a branch of where", "Let the branch only give a result.")
        return result

    def require(self) -> bool:
        _recorder().require(self)
        return True


def _is_boolean(x: Any) -> bool:
    return type(x) in (Condition, bool) or getattr(type(x), "__name__", "") == "bool"


def _boolean(x: Any) -> Any:
    if isinstance(x, (Value, int)) and not _is_boolean(x):
        _refuse("mixes a comparison with a number, bit by bit", "Compare that too: n != 0.")
    return x


def _may_be_numpy_s() -> bool:
    """Tell whether eager code may do this arithmetic on NumPy's booleans: True + True is True."""
    caller = sys._getframe(2)
    module = caller.f_globals.get("__name__")
    if module == "autograd.core.arrays":  # `np.sum` counts, though
        is_numpy_s = caller.f_locals.get("method") not in ("reduce", "accumulate")
    else:
        is_numpy_s = not is_ours(module)
    return is_numpy_s and getattr(observing(), "on_numbers", False)


def _variables(branch: Any) -> list[Any]:
    """List what a closure's variables hold, and the first and last few things in each of those."""
    found = gc.get_referents(*getattr(branch, "__closure__", None) or ())
    for x in found.copy():
        if type(x) in (list, dict, set, deque):
            found += (*x[:50], *x[-50:]) if type(x) is list else gc.get_referents(x)
    return found
