"""Take nested arguments apart into flat numbers, and put results back together."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograd.core.arrays import ValueArray
from autograd.core.interop import to_float
from autograd.core.leaves import peek
from autograd.core.value import Value
from autograd.nested import map_nested, plain

Floats = NDArray[np.float64]


class Layout(NamedTuple):
    """All that a trace knows of an argument: its containers and their sizes."""

    kind: type
    shape: tuple[int, ...] = ()
    """Of an array, or of lists that are nested as regularly as one."""
    parts: tuple[Layout, ...] | None = None
    """What any other container holds."""
    keys: tuple[Any, ...] = ()

    @property
    def size(self) -> int:
        """Count the numbers."""
        return math.prod(self.shape) if self.parts is None else sum(p.size for p in self.parts)


NUMBER = Layout(float)
_PLAIN = frozenset({float, int})


class HoldsValues(TypeError):
    """An argument is part of a graph, which compiled code would cut."""


@lru_cache(maxsize=256)
def _flat(is_list: bool, length: int) -> Layout:
    return Layout(list, (length,)) if is_list else Layout(tuple, (), (NUMBER,) * length)


@lru_cache(maxsize=256)
def _array(shape: tuple[int, ...]) -> Layout:
    return Layout(np.ndarray, shape)


def split(tree: Any, chunks: list[Any]) -> Layout:
    """Append the numbers in `tree` to `chunks`, in flat runs, and return its layout."""
    if type(tree) is float:
        chunks.append((tree,))
        return NUMBER
    if type(tree) is np.ndarray and tree.ndim and tree.dtype.kind in "biuf":
        chunks.append(tree.ravel())
        return _array(tree.shape)
    if type(tree) in (list, tuple) and _PLAIN.issuperset(map(type, tree)):
        chunks.append(tree)
        return _flat(type(tree) is list, len(tree))
    if isinstance(tree, tuple):
        kind = type(tree) if hasattr(tree, "_fields") else tuple
        return Layout(kind, (), tuple([split(item, chunks) for item in tree]))
    if isinstance(tree, Mapping):
        parts = tuple([split(x, chunks) for x in tree.values()])
        return Layout(frozendict if isinstance(tree, frozendict) else dict, (), parts, tuple(tree))
    if isinstance(tree, (list, range)):
        parts = tuple([split(item, chunks) for item in tree])
        if len(set(parts)) == 1 and parts[0].kind in (list, float) and parts[0].parts is None:
            return Layout(list, (len(parts), *parts[0].shape))
        return Layout(list, (), parts)
    if isinstance(tree, Value):
        raise HoldsValues("expected numbers, got a Value")
    if hasattr(tree, "__array__") and np.ndim(tree):
        if hasattr(tree, "to_numpy") or _has_rules_of_its_own(tree):
            remedy = "its .to_numpy()" if hasattr(tree, "to_numpy") else "np.asarray() of it"
            raise TypeError(
                f"a {type(tree).__name__} does not compute as a plain array does: pass {remedy}"
            )
        array = np.asarray(plain(tree))
        if array.dtype.kind in "biuf":
            chunks.append(array.ravel())
        elif split(array.ravel().tolist(), chunks) != Layout(list, (array.size,)):
            raise TypeError("an array must hold single numbers")
        return Layout(np.ndarray, array.shape)
    chunks.append((to_float(tree),))
    return NUMBER


def _has_rules_of_its_own(x: Any) -> bool:
    plain_kinds = np.ndarray, np.memmap, ValueArray
    return isinstance(x, np.ndarray) and type(x) not in plain_kinds and not hasattr(x, "mask")


def join(chunks: Sequence[Any]) -> Floats:
    """Make one contiguous array of what `split` found. A lone float64 array is not copied."""
    arrays = [np.ascontiguousarray(chunk, dtype=np.float64) for chunk in chunks]
    return arrays[0] if len(arrays) == 1 else np.concatenate([np.empty(0), *arrays])


def numbers_in(result: Any) -> tuple[Layout, Floats]:
    """Return the layout and the numbers of what a function of Values returned."""
    chunks: list[Any] = []
    layout = split(map_nested(lambda x: peek(x) if isinstance(x, Value) else x, result), chunks)
    return layout, join(chunks)


def stack(examples: Any) -> tuple[Layout, Floats]:
    """Return the layout that all `examples` share, and a matrix with a row for each."""
    if type(examples) is np.ndarray and examples.ndim and examples.dtype.kind in "biuf":
        one = _array(examples.shape[1:]) if examples.ndim > 1 else NUMBER
        return one, np.ascontiguousarray(examples, np.float64).reshape(len(examples), one.size)
    chunks: list[Any] = []
    whole = split(list(examples) if isinstance(examples, tuple) else plain(examples), chunks)
    if whole.kind in (dict, frozendict) or whole == NUMBER:
        raise TypeError(f"expected a list or array of examples, got {type(examples).__name__}")
    if whole.parts is None:
        one = Layout(whole.kind, whole.shape[1:]) if whole.shape[1:] else NUMBER
    elif len(set(whole.parts)) == 1:
        one = whole.parts[0]
    else:
        odd = next(i for i, part in enumerate(whole.parts) if part != whole.parts[0])
        raise ValueError(f"example {odd} does not have the shape of example 0")
    return one, join(chunks).reshape(len(examples), one.size)


def as_arguments(layout: Layout, values: Sequence[Any]) -> Any:
    """Arrange `values` in the very containers that `layout` came from."""
    source = iter(values)

    def fill(part: Layout) -> Any:
        if part.parts is not None:
            return _container(part, [fill(p) for p in part.parts])
        array = np.fromiter(source, object, part.size).reshape(part.shape)
        return array.view(ValueArray) if part.kind is np.ndarray else array.tolist()

    return fill(layout)


def reader(layout: Layout, start: int = 0) -> Callable[[Floats], Any]:
    """Make the function that arranges a vector, or each row of a matrix, as floats and arrays."""
    run = slice(start, start + layout.size)
    if layout == NUMBER:
        return lambda x: x.item(start) if x.ndim == 1 else x[:, start]
    if layout.parts is None:
        return lambda x: x[..., run].reshape(x.shape[:-1] + layout.shape)
    if layout.kind is tuple and set(layout.parts) == {NUMBER}:
        return lambda x: tuple(x[run].tolist() if x.ndim == 1 else x[:, run].T)
    starts = accumulate([part.size for part in layout.parts], initial=start)
    readers = list(map(reader, layout.parts, starts))
    return lambda x: _container(layout, [read(x) for read in readers])


def _container(layout: Layout, items: list[Any]) -> Any:
    if layout.kind in (dict, frozendict):
        return layout.kind(zip(layout.keys, items, strict=True))
    return layout.kind(items) if layout.kind in (list, tuple) else layout.kind(*items)
