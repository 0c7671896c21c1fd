"""What a graph remembers for its pictures: where each node was made, and its place in an array.

A mark holds names and numbers, never a Value, so it keeps no graph alive. While `jit` traces,
no call is recorded.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, wraps
from itertools import count
from typing import Any, Literal

from autograd.core.errors import MATH_ERRORS, undefined
from autograd.core.observing import OBSERVER, observing
from autograd.core.op import Op
from autograd.core.value import Scalar, Value
from autograd.nested import branches, is_array, is_element

MOST_AXES = 5

type Wiring = Literal["dense", "elementwise", "series"]
type Tables = Mapping[str, Sequence[float]]

_clock = count()


@dataclass(eq=False)
class Part:
    """Something that is called: a module, a function such as `softmax`, or a group."""

    kind: str
    path: str = ""
    """Where a module sits in its model."""
    role: str = "module"
    """One of "module", "group", "unit", and "shares" for a unit that returns probabilities."""


@dataclass(eq=False)
class Weights:
    """All the parameters of one model. Another model, even a copy, has its own."""

    sizes: Counter[str]
    """How many there are in each array, by its name."""


class ParameterName(str):
    """A label that a module chose, and that an enclosing module may lengthen. A user's stays."""

    __slots__ = ("among",)
    among: Weights

    def __getstate__(self) -> tuple[None, dict[str, Weights]]:
        return None, {"among": self.among}  # pickle's oldest protocols do not look in slots


def name_parameters(parameters: Sequence[tuple[str, Value]]) -> None:
    """Label a model's parameters with these names, except those that the user has labelled."""
    weights = Weights(Counter(name.rpartition("[")[0] for name, _ in parameters))
    for name, parameter in parameters:
        if not parameter.label or isinstance(parameter.label, ParameterName):
            parameter.label = label = ParameterName(name)
            label.among = weights


class Call:
    """One run of a part. While it lasts it is the engine's observer, and marks each new node."""

    # The first argument and the result, with the `id` of each Value in its place.
    given: Any = None
    returned: Any = None
    notes: tuple[tuple[Callable[..., Tables], list[list[float]]], ...] = ()

    def __init__(self, part: Part, outer: Call | None) -> None:
        self.part = part
        self.outer = outer
        self.time = next(_clock)

    def make(self, op: Op, operands: tuple[Scalar, ...], numbers: tuple[float, ...]) -> Value:
        try:
            node = Value(op.forward(*numbers), "", op, operands, numbers)
        except MATH_ERRORS as error:
            raise undefined(op, operands, numbers, error) from None
        node._mark = self  # type: ignore[attr-defined]
        return node

    def expose(self, value: Value) -> None:
        pass

    def compare(self, test: Callable[[float, float], bool], a: Value, b: Scalar) -> bool:
        return test(a._data, b._data if isinstance(b, Value) else b)


def call(part: Part, f: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Return `f(*args, **kwargs)`, and record it as one run of `part`."""
    outer: Any = observing()
    if outer is not None and type(outer) is not Call:
        return f(*args, **kwargs)
    this = Call(part, outer)
    try:
        OBSERVER.set(this)
        result = f(*args, **kwargs) if kwargs else f(*args)
    finally:
        OBSERVER.set(outer)
    # Every node that this call made or used and that outlives it is alive now: no ids can clash.
    this.returned = _identities(result)
    if args and not (type(x := args[0]) is list and x and type(x[0]) is type(x[-1]) is float):
        this.given = _identities(x)
    return result


def _identities(tree: Any, axes: int = MOST_AXES) -> Any:
    if type(tree) is Value or not axes:
        return id(tree)
    if type(tree) is list and tree and (type(tree[0]) is Value or type(tree[0]) is float):
        return [id(x) for x in tree]
    if isinstance(tree, dict):
        return {str(key): _identities(item, axes - 1) for key, item in tree.items()}
    if isinstance(tree, (list, tuple)):
        found = [_identities(item, axes - 1) for item in tree]
        return found if isinstance(tree, list) else tuple(found)
    if is_array(tree) and tree.dtype == object:
        return _identities(tree.tolist(), axes)
    return id(tree)


def unit[F: Callable[..., Any]](name: str, *, shares: bool = False) -> Callable[[F], F]:
    """Make each call of a function one box. With `shares`, its results show as a heat map."""
    part = Part(name, role="shares" if shares else "unit")

    def decorate(f: F) -> Any:
        @wraps(f)
        def recorded(*args: Any, **kwargs: Any) -> Any:
            return call(part, f, args, kwargs)

        return recorded

    return decorate


def wiring[F: Callable[..., Any]](kind: Wiring) -> Callable[[F], F]:
    """Declare what a `forward` does: one dense layer, an activation, or its children in turn."""

    def decorate(forward: F) -> F:
        forward.wiring = kind  # type: ignore[attr-defined]
        return forward

    return decorate


@contextmanager
def group(name: str) -> Iterator[None]:
    """Make what is computed inside one box of a picture. Groups nest.

    >>> with group("square"):
    ...     y = Value(3.0) ** 2
    >>> made_in(y).part.kind
    'square'
    """
    _require_text(name, 'group takes a name, as in `with group("attention"):`')
    outer: Any = observing()
    try:
        if outer is None or type(outer) is Call:
            OBSERVER.set(Call(Part(name, role="group"), outer))
        yield
    finally:
        OBSERVER.set(outer)


def note(tabulate: Callable[..., Tables], *rows: Sequence[Scalar]) -> None:
    """Have the box of the running unit show `tabulate(*rows)`: numbers that no node holds.

    It is called on floats, and only when the box is drawn.
    """
    if type(this := observing()) is Call:
        numbers = [[x._data if isinstance(x, Value) else x for x in row] for row in rows]
        this.notes += ((tabulate, numbers),)


@dataclass(eq=False, slots=True)
class Array:
    """One use of `named`, which tells apart two arrays with one name."""

    name: str
    time: int


def named[T](xs: T, name: str) -> T:
    """Label the Values in nested lists or an array by their indices, and return `xs`.

    >>> Q = named([[Value(1.0), Value(2.0)], [Value(3.0), 4.0]], "Q")
    >>> Q[1]
    [Value(data=3.0, grad=0.0, label='Q[1,0]'), 4.0]
    """
    _require_text(name, 'named takes the values and then a name, as in named(xs, "Q")')
    if isinstance(xs, Value):
        xs.label = name
    elif isinstance(xs, Iterator):
        return named(list(xs), name)  # type: ignore[return-value]
    elif isinstance(xs, Mapping):
        for key, item in xs.items():
            named(item, f"{name}.{key}")
    elif not is_element(xs):
        _label(xs, f"{name}[", Array(name, next(_clock)))
    return xs


def _label(xs: Any, start: str, array: Array) -> None:
    if isinstance(xs, Iterator):
        raise TypeError(f"named would use up the iterator inside {array.name}: make it a list")
    row = xs if type(xs) is list else [x for _, x in branches(xs)]
    for x, label in zip(row, _labels(start, len(row))):
        if isinstance(x, Value):
            mark = getattr(x, "_mark", None)
            made = mark[0] if type(mark) is tuple else mark
            x.label, x._mark = label, (made, array)  # type: ignore[attr-defined]
        elif not is_element(x):
            _label(x, f"{label[:-1]},", array)


@lru_cache(maxsize=256)
def _labels(start: str, length: int) -> tuple[str, ...]:
    return tuple(f"{start}{i}]" for i in range(length))


def _require_text(name: object, usage: str) -> None:
    if not isinstance(name, str):
        raise TypeError(f"{usage}; got {type(name).__name__} for the name")
    if not name:
        raise ValueError(f"{usage}; the name is empty")


def made_in(node: Value) -> Call | None:
    """Find the innermost call or group that was running when `node` was made."""
    mark = getattr(node, "_mark", None)
    return mark[0] if type(mark) is tuple else mark


def array_of(node: Value) -> Array | None:
    """Find the use of `named` that gave `node` the label that it has now."""
    mark = getattr(node, "_mark", None)
    is_current = type(mark) is tuple and str(node.label).startswith(f"{mark[1].name}[")
    return mark[1] if is_current else None  # type: ignore[index]
