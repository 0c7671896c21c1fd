"""Find the weights and the modules that a module holds, however it holds them."""

import sys
import sysconfig
from collections import UserList, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from types import FunctionType, MemberDescriptorType, MethodType, SimpleNamespace
from typing import Any, NamedTuple

from autograd import Value
from autograd.nested import branches
from nn.optimizers import Optimizer

type Contents = Iterable[tuple[Any, Any]]
type Trail = tuple[tuple[Any, Any], ...]
"""The way to a thing: each holder in turn, with the key that leads on from it."""

_ATOMS = {float, int, bool, str, type(None)}
_CONTAINERS = Mapping, list, tuple, deque, UserList
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


class Member(NamedTuple):
    """A module, or a tensor: a leaf, or rectangular lists of nothing but leaves."""

    trail: Trail
    item: Any
    shape: tuple[int, ...] = ()
    leaves: Sequence[Value] = ()
    """A tensor's, in row-major order. A module has none."""

    @property
    def key(self) -> str:
        """Its name in a `state_dict`."""
        return ".".join(str(key) for _, key in self.trail)


def search(root: Any, inside: Callable[[Any, Trail], Contents]) -> Iterator[Member]:
    """Yield what `root` holds in modules and containers, and then what lies `inside` other things.

    As in PyTorch, a tensor that modules hold twice comes twice. Other objects often only point at
    the model, as a bound method does, so what they hold comes only if it is new.
    """
    seen: dict[int, Any] = {id(root): root}
    tensors: list[Sequence[Value]] = []
    known: set[Value] = set()
    others: deque[tuple[Any, Trail]] = deque()

    def is_new(leaves: list[Value]) -> bool:
        while tensors:  # not sooner: few models have a weight in a helper
            known.update(tensors.pop())
        return not known.issuperset(leaves)

    def descend(holder: Any, trail: Trail, contents: Contents, only_new: bool) -> Iterator[Member]:
        for key, item in contents:
            if type(item) in _ATOMS or (only_new and id(item) in seen):
                continue
            way = (*trail, (holder, key))
            if any(item is above for above, _ in way):  # a module may point back at its owner
                continue
            seen[id(item)] = item
            if tensor := _measure(item):
                if not only_new or is_new(tensor[1]):
                    tensors.append(tensor[1])
                    yield Member(way, item, *tensor)
            elif (within := _contents(item)) is None:
                others.append((item, way))
            else:
                if is_module(item):
                    yield Member(way, item)
                yield from descend(item, way, within, only_new)

    yield from descend(root, (), root._contents(), only_new=False)
    while others:
        item, trail = others.popleft()
        yield from descend(item, trail, inside(item, trail), only_new=True)


def is_module(item: object) -> bool:
    """Tell an instance of `Module`, whose file imports this one."""
    return hasattr(type(item), "_contents") and hasattr(type(item), "named_modules")


def _contents(item: Any) -> Contents | None:
    """Look into a module or a container. Anything else gives None."""
    if is_module(item):
        return item._contents()  # type: ignore[no-any-return]
    if isinstance(item, (list, tuple)) and _ATOMS.issuperset(map(type, item)):
        return ()
    if isinstance(item, _CONTAINERS) or (_holds_objects(item) and item.ndim):
        return branches(item)
    if _is_own(type(item)):
        return ()
    if isinstance(item, SimpleNamespace) or hasattr(type(item), "__dataclass_fields__"):
        return attributes(item)
    if isinstance(getattr(type(item), "parameters", None), FunctionType):  # as in micrograd
        return [("parameters", list(item.parameters()))]
    return None


def inside_helpers(item: Any, trail: Trail) -> Contents:
    """Look into an object that may be part of a model.

    Those of other libraries stay shut: a logger or a widget leads to everything in a notebook.
    """
    if isinstance(item, MethodType):
        return [("self", item.__self__)]
    if isinstance(item, partial):
        return [("func", item.func), *enumerate(item.args), *item.keywords.items()]
    kind = type(item)
    packages = {_package(type(holder)) for holder, _ in trail if is_module(holder)}
    is_part = callable(item) or _package(kind) in packages or not is_installed(kind)
    return attributes(item) if is_part and not isinstance(item, type) else ()


def attributes(item: object) -> list[tuple[str, Any]]:
    """List an object's attributes, those in slots too."""
    slots = [name for kind in type(item).__mro__ for name in _slots(kind) if hasattr(item, name)]
    return [*getattr(item, "__dict__", {}).items(), *((k, getattr(item, k)) for k in slots)]


@cache
def _slots(kind: type) -> list[str]:
    if "__slots__" not in vars(kind):
        return []
    return [name for name, x in vars(kind).items() if isinstance(x, MemberDescriptorType)]


def _package(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


def _is_own(kind: type) -> bool:
    """Tell the engine's own objects, such as nodes, `Op`s, optimizers and compiled code."""
    return _package(kind) == "autograd" or issubclass(kind, Optimizer)


def is_installed(thing: Any) -> bool:
    """Tell a class or a function of Python's, or of a library, from one of the user's."""
    name = thing.__module__
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return name != "__main__" and (name in sys.builtin_module_names or file.startswith(_INSTALLED))


def _holds_objects(item: Any) -> bool:
    return hasattr(type(item), "tolist") and getattr(item, "dtype", None) == "object"


def _measure(item: Any) -> tuple[tuple[int, ...], list[Value]] | None:
    """Give a tensor's shape and leaves. Anything else gives None."""
    if isinstance(item, Value):
        return None if item.op else ((), [item])
    if _holds_objects(item):
        return _measure(item.tolist())
    if not isinstance(item, (list, tuple)) or not item:
        return None
    if isinstance(item[0], Value):
        is_row = all([isinstance(x, Value) and x.op is None for x in item])  # noqa: C419
        return ((len(item),), list(item)) if is_row else None
    parts: list[tuple[tuple[int, ...], list[Value]]] = []
    for part in item:
        if not (found := _measure(part)) or (parts and found[0] != parts[0][0]):
            return None
        parts.append(found)
    return (len(item), *parts[0][0]), [*chain.from_iterable(leaves for _, leaves in parts)]
