"""Turn what users pass as an example or a size into plain lists and ints, or say what is wrong."""

import operator
from collections.abc import Callable, Mapping, Set
from math import prod
from typing import Any

from autograd import Scalar, Value
from autograd.core.interop import to_float
from autograd.nested import plain

Pair = int | tuple[int, int] | list[int]


def is_sequence(x: Any) -> bool:
    """Tell a list, tuple, array or tensor from a single number."""
    return hasattr(x, "__len__") and not isinstance(x, (str, bytes)) and getattr(x, "ndim", 1) > 0


def in_order(x: Any, who: object) -> Any:
    """Refuse a container that would give its keys, or its items in any order."""
    if isinstance(x, (Mapping, Set)):
        raise TypeError(f"{who} takes a list or an array, got a {type(x).__name__}")
    return plain(x)


def as_lists(x: Any, who: object) -> tuple[Any, tuple[int, ...]]:
    """Return `x` as nested lists of Values and floats, and its shape."""
    if type(x) not in (list, float, int, Value):
        x = in_order(x, who)
        x = x.tolist() if hasattr(x, "tolist") else x
    if not is_sequence(x):
        return (x if isinstance(x, Value) else to_float(x)), ()
    if all(kind is float or issubclass(kind, Value) for kind in {*map(type, x)}):
        return list(x), (len(x),)
    items, shapes = zip(*[as_lists(item, who) for item in x], strict=True)
    for i, shape in enumerate(shapes):
        if shape != shapes[0]:
            raise ValueError(
                f"{who} got ragged input: item 0 has size {show(shapes[0])}, "
                f"but item {i} has size {show(shape)}"
            )
    return list(items), (len(items), *shapes[0])


def as_vector(x: Any, size: int, who: object, what: str = "inputs") -> list[Scalar]:
    """Return one example as a flat list of `size` numbers."""
    items, shape = as_lists(x, who)
    if not shape and size == 1:
        return [items]
    if shape != (size,):
        hint = ": a module takes one flat example; see Flatten and predict" if shape[1:] else ""
        raise ValueError(f"{who} takes {size} {what}, got {show(shape)}{hint}")
    return items  # type: ignore[no-any-return]


def as_flat(x: Any, who: object) -> list[Scalar]:
    """Return the elements of `x` in row-major order."""
    items, shape = as_lists(x, who)
    for _ in shape[1:]:
        items = [item for row in items for item in row]
    return items if shape else [items]


def as_rows(x: Any, size: int, who: object) -> list[list[Scalar]]:
    """Cut the elements of `x`, in row-major order, into rows of `size`."""
    items = as_flat(x, who)
    return in_shape(items, (len(items) // size, size))  # type: ignore[no-any-return]


def in_shape(items: list[Any], shape: tuple[int, ...]) -> Any:
    """Undo `as_flat`."""
    for size in reversed(shape):
        items = [items[i : i + size] for i in range(0, len(items), size)]
    return items[0]


def over_last_axes(f: Callable[[Any], Any], x: Any, last: tuple[int, ...], who: object) -> Any:
    """Apply `f` to each part of `x` that has the shape `last`, such as each row of a sequence."""
    items, shape = as_lists(x, who)
    if not shape and last == (1,):
        return f([items])
    depth = len(shape) - len(last)
    if depth < 0 or shape[depth:] != last:
        hint = ": see Flatten" if prod(shape) == prod(last) else ""
        raise ValueError(f"{who} takes {show(last)} inputs, got {show(shape)}{hint}")

    def descend(part: Any, depth: int) -> Any:
        return [descend(item, depth - 1) for item in part] if depth else f(part)

    return descend(items, depth)


def show(shape: tuple[int, ...]) -> str:
    """Write a shape as `3×28×28`."""
    return "×".join(map(str, shape)) or "a single number"


def whole(number: Any, name: str, least: int = 1) -> int:
    """Check a size or a count."""
    if not hasattr(number, "__index__"):
        raise TypeError(f"{name} must be a whole number, got {number!r}")
    if number < least:
        raise ValueError(f"{name} must be at least {least}, got {number}")
    return operator.index(number)


def pair(size: Any, name: str, least: int = 1) -> tuple[int, int]:
    """Read one number or two as (down, across)."""
    sizes = size if is_sequence(size) else (size, size)
    if len(sizes) != 2:
        raise ValueError(f"{name} must be one number or two, got {size!r}")
    return whole(sizes[0], name, least), whole(sizes[1], name, least)
