"""Names and shapes for the elements of nested arguments."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

from autograd.nested import branches, is_element, paths, rebuild


def elements(tree: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Name each element, in the order of `nested.flatten`.

    >>> list(elements([1, {"w": [2]}], "x"))
    [('x[0]', 1), ("x[1]['w'][0]", 2)]
    """
    for path, element in paths(tree):
        yield name + "".join(f"[{key!r}]" for key in path), element


def with_float_arrays(tree: Any) -> Any:
    """Turn the arrays of objects that `nested.unflatten` makes into arrays of floats."""
    if is_element(tree):
        return tree
    if hasattr(tree, "astype"):
        return tree.astype(float)
    return rebuild(tree, [with_float_arrays(item) for _, item in branches(tree)])


def argument_names(f: Callable[..., Any], count: int) -> list[str]:
    """What `f` calls its first `count` arguments; else x, or x1, x2 and so on."""
    try:
        found = inspect.signature(f).parameters.values()
        names = [p.name for p in found if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    except ValueError:  # some built-in functions have no signature
        names = []
    if len(names) >= count:
        return names[:count]
    return ["x"] if count == 1 else [f"x{i + 1}" for i in range(count)]
