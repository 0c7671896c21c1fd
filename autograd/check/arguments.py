"""The arguments of a function under check: their names, their numbers, and copies with others."""

import inspect
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import copy
from itertools import islice
from typing import Any

from autograd.check.curve import DOUBLE, Precision
from autograd.check.libraries import is_tensor, library_of
from autograd.core.value import Value
from autograd.nested import branches, is_element, paths, plain, rebuild, shape

UNREPEATABLE = (
    "f gave two different results for the same input: "
    "seed any random numbers inside f, and keep no state between calls"
)


def elements(tree: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Name each element, in the order of `nested.flatten`.

    >>> list(elements([1, {"w": [2]}], "x"))
    [('x[0]', 1), ("x[1]['w'][0]", 2)]
    """
    for path, element in paths(listed(tree)):
        yield name + "".join(f"[{key!r}]" for key in path), element


def shape_of(tree: Any) -> tuple[int, ...]:
    """Do as `nested.shape`, for the arrays of any library."""
    return shape(listed(tree))


def listed(tree: Any) -> Any:
    """Turn each array in `tree` into nested lists."""
    return map_blocks(lambda block: block.tolist() if is_tensor(block) else block, tree)


def map_blocks(f: Callable[[Any], Any], tree: Any) -> Any:
    """Apply `f` to each block: a single element, or a whole array of any library."""
    if is_element(tree) or is_tensor(tree := plain(tree)):
        return f(tree)
    return rebuild(tree, [map_blocks(f, item) for _, item in branches(tree)])


def settled(tree: Any) -> Any:
    """Read any iterator in `tree`, once and for all."""
    return map_blocks(lambda block: block, tree)


def blocks(tree: Any) -> list[Any]:
    """List the blocks in the order that `map_blocks` visits them."""
    found: list[Any] = []
    map_blocks(found.append, tree)
    return found


def read(tree: Any) -> list[float]:
    """List the numbers in `tree`."""
    found: list[float] = []
    for block in blocks(tree):
        if type(block) is float:
            found.append(block)
        elif is_tensor(block) and library_of(block).is_float(block):
            found += library_of(block).read(block)
        else:
            found += [as_value(x, name).data for name, x in elements(block, "f")]
    return found


def write(like: Any, numbers: Iterable[float]) -> Any:
    """Put `numbers` in new containers and arrays, of the same kinds as those of `like`."""
    source = iter(numbers)

    def fill(block: Any) -> Any:
        if not is_tensor(block):
            return next(source)
        return library_of(block).write(block, list(islice(source, math.prod(block.shape))))

    return map_blocks(fill, like)


def precision_of(tree: Any) -> Precision:
    """Give the coarsest kind of float in `tree`."""
    tensors = [x for x in blocks(tree) if is_tensor(x) and library_of(x).is_float(x)]
    return max([DOUBLE, *(library_of(x).precision(x) for x in tensors)])


def holds_only_integers(tree: Any) -> bool:
    """Tell an argument that may be labels, sizes or a mask."""
    found = [x for _, x in elements(tree, "")]
    return bool(found) and all(isinstance(x, int) for x in found)


def as_value(x: Any, name: str) -> Value:
    """Return `x` if it is a Value, else a new leaf that holds it."""
    try:
        return x if isinstance(x, Value) else Value(x, label=name)
    except TypeError as error:
        raise TypeError(f"{name}: {error}") from None


def as_input(x: Any, name: str) -> Value:
    """Do as `as_value`, for a number to differentiate along."""
    try:
        value = as_value(x, name)
    except TypeError as error:
        raise TypeError(f"{error}. To pass it on unchecked, leave it out of wrt=") from None
    if not math.isfinite(value.data):
        raise ValueError(f"gradcheck needs finite inputs, but {name} is {value.data}")
    return value


class Arguments:
    """All the arguments of `f` by name, and those of them that are `chosen` to be checked."""

    def __init__(self, f: Callable[..., Any], args: Sequence[Any], wrt: Any = None) -> None:
        self.given = dict(zip(_names(f, len(args)), args, strict=True))
        names = list(self.given)
        names = [names[i] for i in _positions(wrt, len(names))]
        self.chosen = {name: settled(self.given[name]) for name in names}

    def replaced(self, chosen: dict[str, Any]) -> list[Any]:
        """List all the arguments, with these in place of the chosen."""
        return list((self.given | chosen).values())

    def without(self, names: Collection[str]) -> Arguments:
        """Give the same arguments, with these no longer chosen."""
        return self._choosing({k: tree for k, tree in self.chosen.items() if k not in names})

    def as_floats(self) -> Arguments:
        """Give the same arguments, with floats for any integers or Values among the chosen."""
        return self._choosing(write(self.chosen, read(self.chosen)))

    def _choosing(self, chosen: dict[str, Any]) -> Arguments:
        other = copy(self)
        other.chosen = chosen
        return other


def _positions(wrt: Any, count: int) -> list[int]:
    if wrt is None:
        return list(range(count))
    wanted = [wrt] if is_element(wrt) else list(wrt)
    for i in wanted:
        if isinstance(i, bool) or not hasattr(i, "__index__"):
            raise TypeError(f"wrt takes the positions of arguments, as in wrt=[0, 2]; got {i!r}")
        if not -count <= i < count:
            raise ValueError(f"wrt={wrt!r} is out of range: f was given {count} arguments")
    return list(dict.fromkeys(i % count for i in wanted))


def _names(f: Callable[..., Any], count: int) -> list[str]:
    """What `f` calls its first `count` arguments; else x, or x1, x2 and so on."""
    try:
        found = inspect.signature(f).parameters.values()
        names = [p.name for p in found if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    except ValueError:  # some built-in functions have no signature
        names = []
    if len(names) >= count:
        return names[:count]
    return ["x"] if count == 1 else [f"x{i + 1}" for i in range(count)]
