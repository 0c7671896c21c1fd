"""Shallow copies of many objects, which a few calls into C compare with the objects themselves.

A *reader* lists what several objects of one kind hold, one after another.
"""

import gc
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass, field
from itertools import starmap
from operator import call, is_
from typing import Any

import numpy as np

from autograd.compiler.announcing import announces, last_change
from autograd.core.observing import OBSERVER
from autograd.core.value import Value

type Reader = Callable[[list[Any]], list[Any]]

ABSENT = object()
_NUMBERS_AND_TEXT = (int, float, complex, str, bytes, np.number)


# What these readers find is compared by `is`.


def references(holders: list[Any]) -> list[Any]:
    """Read all that lists, sets, cells, functions or objects with slots point at."""
    return gc.get_referents(*holders)


def entries(mappings: list[Any]) -> list[Any]:
    """Read the keys and values of dicts."""
    found: list[Any] = []
    for mapping in mappings:
        found += mapping
        found += dict.values(mapping)
    return found


def attributes(objects: list[Any]) -> list[Any]:
    """Read the attributes of objects that have a `__dict__`."""
    return entries(list(map(vars, objects)))


def lookups(triples: list[Any]) -> list[Any]:
    """Read single entries, each given as (dict, key, `ABSENT`)."""
    return list(starmap(dict.get, triples))


def answers(getters: list[Any]) -> list[Any]:
    """Call functions that take no arguments."""
    return list(map(call, getters))


# What these find is compared by `==`, which is many times faster, but takes 1 for 1.0 and a copy
# of a list for the list. So they are only for things that equal nothing but themselves.


def themselves(containers: list[Any]) -> list[Any]:
    """Read lists and dicts whole."""
    return containers


def still_empty(containers: list[Any]) -> list[Any]:
    """Read those that hold anything, of containers that held nothing."""
    return list(filter(None, containers))


def spaces(objects: list[Any]) -> list[Any]:
    """Read the `__dict__` of each object whole."""
    return list(map(vars, objects))


def classes(objects: list[Any]) -> list[Any]:
    """Read what class each object is of."""
    return list(map(type, objects))


def lengths(containers: list[Any]) -> list[Any]:
    """Read where each container's items end."""
    return list(map(len, containers))


def contents(buffers: list[Any]) -> list[Any]:
    """Read the shapes and the bytes of arrays."""
    return [(x.shape, x.dtype, x.tobytes()) for x in map(np.asarray, buffers)]


def labels(values: list[Any]) -> list[Any]:
    """Read the labels of Values."""
    return [value.label for value in values]


_BY_EQUALITY = frozenset({themselves, still_empty, spaces, classes, lengths, contents, labels})


class _Distinct:
    """An observer by which no two Values are equal, whatever their numbers."""

    def compare(self, *_: Any) -> bool:
        return False


_DISTINCT: Any = _Distinct()


@dataclass(slots=True)
class _Group:
    """The objects that one reader reads, and what it found in them."""

    read: Reader
    items: list[Any] = field(default_factory=list)
    then: list[Any] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    names: list[str] = field(default_factory=list)


class Snapshot:
    """What each object held when it was added."""

    def __init__(self) -> None:
        self._groups: dict[tuple[Reader, bool], _Group] = {}
        self._silent: list[_Group] = []
        """The groups that may change without announcing it."""
        self._held_at: object = None

    def add(self, read: Reader, item: Any, name: str, owner: Any = None) -> list[Any]:
        """Copy what `read` finds in `item`, and return it. An `owner` may announce its changes."""
        holder = item if owner is None else owner
        is_announced = read not in (attributes, spaces) and announces(holder)
        if (group := self._groups.get((read, is_announced))) is None:
            group = self._groups[read, is_announced] = _Group(read)
            self._silent += [] if is_announced else [group]
        found = read([item])
        group.items.append(item)
        group.then += [found[0].copy()] if read is themselves or read is spaces else found
        group.ends.append(len(group.then))
        group.names.append(name)
        return found

    def add_labels(self) -> None:
        """Copy the label of each Value that was found."""
        found = [x for group in self._groups.values() for x in group.then]
        for x in (*found, *gc.get_referents(*[x for x in found if type(x) in (list, dict)])):
            if type(x) is Value:
                self.add(labels, x, "label")

    def holds(self) -> bool:
        """Tell whether nothing has changed."""
        now = last_change()
        groups = self._silent if now is self._held_at else self._groups.values()
        if unchanged := copy_context().run(_unchanged, groups):
            self._held_at = now
        return unchanged

    def first_change(self) -> str | None:
        """Name an object that has changed, if one has."""
        for group in () if self.holds() else self._groups.values():
            for item, start, end, name in zip(
                group.items, [0, *group.ends], group.ends, group.names
            ):
                alone = _Group(group.read, [item], group.then[start:end])
                if not copy_context().run(_unchanged, [alone]):
                    is_attribute = group.read in (attributes, spaces)
                    return _changed_attribute(item, alone.then) if is_attribute else name
        return None


def _changed_attribute(item: Any, then: list[Any]) -> str:
    old = then[0] if len(then) == 1 else dict(zip(then, then[len(then) // 2 :]))
    new = vars(item)
    keys = [k for k in old | new if not _same([old.get(k, ABSENT)], [new.get(k, ABSENT)])]
    return ".".join([type(item).__name__, *map(str, keys[:1])])


def _unchanged(groups: Any) -> bool:
    OBSERVER.set(_DISTINCT)  # in a copy of the caller's context, which is then dropped
    try:
        for group in groups:
            now, then = group.read(group.items), group.then
            if group.read in _BY_EQUALITY:
                if now != then:
                    return False
            elif len(now) != len(then) or not (all(map(is_, now, then)) or _same(now, then)):
                return False
    except ValueError, RuntimeError:  # an array is in a weight's place, or a dict has just grown
        return False
    return True


def _same(xs: Any, ys: Any) -> bool:
    """Allow for a number, a text or a tuple of them that was made again as it was."""
    for a, b in zip(xs, ys):
        if a is b:
            continue
        if type(a) is not type(b) or hasattr(a, "__dict__"):
            return False
        if type(a) is tuple and len(a) == len(b) and _same(a, b):
            continue
        if not (isinstance(a, _NUMBERS_AND_TEXT) and (a == b != 0 or repr(a) == repr(b))):
            return False  # `repr` tells 0.0 from -0.0, and finds NaN the same as NaN
    return True
