"""The one walker of nested data: lists, tuples, mappings and arrays, to any depth."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any

lazy import numpy as np

type Path = tuple[Any, ...]


def is_element(x: Any) -> bool:
    """Tell a single thing, such as a number, a Value or some text, from a container."""
    return not hasattr(x, "__iter__") or isinstance(x, (str, bytes)) or getattr(x, "ndim", 1) == 0


def is_array(x: Any) -> bool:
    """Tell a NumPy array, without loading NumPy."""
    return hasattr(x, "__array_interface__") and hasattr(x, "flat")


def plain(x: Any) -> Any:
    """Guard against the kinds of array that are misread if taken as they come."""
    if hasattr(x, "to_numpy"):  # a data frame iterates over the names of its columns
        return x.to_numpy()
    if hasattr(x, "toarray"):
        raise TypeError("the array is sparse: pass its .toarray()")
    if hasattr(x, "filled") and hasattr(x, "mask") and x.mask.any():
        raise ValueError("the array has masked entries: drop them, or pass its .filled(value)")
    return x


def branches(tree: Any) -> Iterable[tuple[Any, Any]]:
    """Pair each thing directly inside a container with its key or position."""
    if type(tree) is list:
        return enumerate(tree)
    if isinstance(tree, Mapping):
        return tree.items()
    tree = plain(tree)
    return enumerate(tree.tolist() if is_array(tree) else tree)


def rebuild(like: Any, items: list[Any]) -> Any:
    """Put `items` in a container of the same kind as `like`, which is no array."""
    if isinstance(like, Mapping):
        return (frozendict if isinstance(like, frozendict) else dict)(zip(like, items))
    return getattr(like, "_make", tuple)(items) if isinstance(like, tuple) else items


def map_nested(f: Callable[[Any], Any], tree: Any) -> Any:
    """Apply `f` to each element, and return the results in the same shape.

    >>> map_nested(abs, [-1, (2, {"k": -3})])
    [1, (2, {'k': 3})]
    """
    if is_element(tree):
        return f(tree)
    if type(tree) is not list and is_array(tree := plain(tree)):
        array = tree.astype(object)
        cells = array.flat
        for i, item in enumerate(list(cells)):
            cells[i] = map_nested(f, item)
        return array
    return rebuild(tree, [map_nested(f, item) for _, item in branches(tree)])


def paths(tree: Any, above: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yield each element with the keys that lead to it, in the order of `map_nested`.

    >>> list(paths([1, {"w": [2]}]))
    [((0,), 1), ((1, 'w', 0), 2)]
    """
    if is_element(tree):
        yield above, tree
    else:
        for key, item in branches(tree):
            yield from paths(item, (*above, key))


def flatten(tree: Any) -> list[Any]:
    """List the elements in the order that `map_nested` visits them."""
    found: list[Any] = []
    map_nested(found.append, tree)
    return found


def unflatten(like: Any, elements: Iterable[Any]) -> Any:
    """Arrange `elements` in the shape of `like`."""
    source = iter(elements)
    return map_nested(lambda _: next(source), like)


def shape(tree: Any) -> tuple[int, ...]:
    """Give the length along each axis, going by the first element."""
    if is_element(tree):
        return ()
    items = [item for _, item in branches(tree)]
    return (len(items), *(shape(items[0]) if items else ()))


def elementwise(f: Callable[..., Any], *trees: Any) -> Any:
    """Apply `f` to matching elements, broadcasting as NumPy does. Any array makes the result one.

    >>> elementwise(max, [[1, 5], [7, 2]], [3, 4])
    [[3, 5], [7, 4]]
    """
    if all(map(is_element, trees)):
        return f(*trees)
    if any(hasattr(tree, "__array__") and not is_element(tree) for tree in trees):
        return _on_arrays(f, trees)
    trees = tuple([list(tree) if isinstance(tree, Iterator) else tree for tree in trees])
    depths = [len(shape(tree)) for tree in trees]
    deepest = [tree for tree, depth in zip(trees, depths) if depth == max(depths)]
    like = min(deepest, key=lambda tree: len(tree) == 1)

    def column(tree: Any, depth: int) -> Iterable[Any]:
        if depth < max(depths):
            return repeat(tree)
        items = dict(branches(tree))
        if items.keys() == keys.keys():
            return map(items.get, keys)
        if items.keys() == {0}:
            return repeat(items[0])
        raise ValueError(f"the shapes {' and '.join(str(shape(x)) for x in trees)} do not match")

    keys = dict(branches(like))
    return rebuild(like, [elementwise(f, *xs) for xs in zip(*map(column, trees, depths))])


def _on_arrays(f: Callable[..., Any], trees: tuple[Any, ...]) -> Any:
    labelled = [tree.axes for tree in trees if hasattr(tree, "axes")]
    if any(not all(map(lambda a, b: a.equals(b), labelled[0], axes)) for axes in labelled[1:]):
        raise ValueError("these pandas objects have different labels: align them first")
    arrays = np.broadcast_arrays(*(np.asarray(plain(tree), dtype=object) for tree in trees))
    results = list(map(f, *(array.flat for array in arrays)))
    kind = float if all(type(y) is float for y in results) else object
    return np.fromiter(results, kind, len(results)).reshape(arrays[0].shape)
