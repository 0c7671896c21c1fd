"""Shallow copies of many objects, which a few calls into C compare with the objects themselves."""

import gc
from collections.abc import Callable
from contextvars import Context
from dataclasses import dataclass, field
from itertools import chain, starmap
from operator import call, eq, is_
from typing import Any

import numpy as np

from autograd.core.observing import OBSERVER
from autograd.core.value import Value

type Reader = Callable[[list[Any]], list[Any]]
"""Lists what several objects of one kind hold, one after another."""

ABSENT = object()
_NUMBERS_AND_TEXT = (int, float, complex, str, bytes, np.number)


def references(holders: list[Any]) -> list[Any]:
    """Read all that lists, sets, cells, functions or objects with slots point at."""
    return gc.get_referents(*holders)


def entries(mappings: list[Any]) -> list[Any]:
    """Read the keys and values of dicts."""
    return list(chain.from_iterable(chain.from_iterable(zip(mappings, map(dict.values, mappings)))))


def attributes(objects: list[Any]) -> list[Any]:
    """Read the attributes of objects that have a `__dict__`."""
    return entries(list(map(vars, objects)))


def spaces(objects: list[Any]) -> list[Any]:
    """Copy the `__dict__` of objects whose attributes each equal nothing but itself."""
    return list(map(dict.copy, map(vars, objects)))


def classes(objects: list[Any]) -> list[Any]:
    """Read what class each object is of."""
    return list(map(type, objects))


def labels(values: list[Any]) -> list[Any]:
    """Read the labels of Values."""
    return [value.label for value in values]


def lookups(triples: list[Any]) -> list[Any]:
    """Read single entries, each given as (dict, key, `ABSENT`)."""
    return list(starmap(dict.get, triples))


def answers(getters: list[Any]) -> list[Any]:
    """Call functions that take no arguments."""
    return list(map(call, getters))


def lengths(containers: list[Any]) -> list[Any]:
    """Read where each container's items end."""
    return list(map(len, containers))


def contents(buffers: list[Any]) -> list[Any]:
    """Read the shapes and the bytes of arrays."""
    return [(x.shape, x.dtype, x.tobytes()) for x in map(np.asarray, buffers)]


def weights(rows: list[Any]) -> list[Any]:
    """Copy lists of Values."""
    return list(map(list, rows))


class _Distinct:
    """An observer by which no two Values are equal, so that `==` on lists goes by identity."""

    def compare(self, *_: Any) -> bool:
        return False


@dataclass(slots=True)
class _Group:
    items: list[Any] = field(default_factory=list)
    then: list[Any] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    names: list[str] = field(default_factory=list)


class Snapshot:
    """What each object held when it was added."""

    def __init__(self) -> None:
        self._groups: dict[Reader, _Group] = {}

    def add(self, read: Reader, item: Any, name: str) -> list[Any]:
        """Copy what `read` finds in `item`, and return it."""
        group = self._groups.get(read) or self._groups.setdefault(read, _Group())
        found = read([item])
        group.items.append(item)
        group.then += found
        group.ends.append(len(group.then))
        group.names.append(name)
        return found

    def add_labels(self) -> None:
        """Copy the label of each Value that was found."""
        rows = [group.then for group in self._groups.values()]
        for found in list(chain(*rows)):
            items = (
                found.values() if type(found) is dict else found if type(found) is list else [found]
            )
            for item in items:
                if type(item) is Value:
                    self.add(labels, item, "label")

    def holds(self) -> bool:
        """Tell whether nothing has changed."""
        for read, group in self._groups.items():
            if not _unchanged(read, group.items, group.then):
                return False
        return True

    def first_change(self) -> str | None:
        """Name an object that has changed, if one has."""
        for read, group in self._groups.items():
            if not _unchanged(read, group.items, group.then):
                parts = zip(group.items, [0, *group.ends], group.ends, group.names)
                for item, start, end, name in parts:
                    if not _unchanged(read, [item], group.then[start:end]):
                        return name
        return None


_BY_IDENTITY = Context()
_BY_IDENTITY.run(OBSERVER.set, _Distinct())  # type: ignore[arg-type]


def _unchanged(read: Reader, items: list[Any], then: list[Any]) -> bool:
    if read is weights or read is spaces:  # `==` is many times faster than asking `is` of each
        try:
            items = items if read is weights else list(map(vars, items))
            return _BY_IDENTITY.copy().run(eq, items, then)  # type: ignore[no-any-return]
        except ValueError:  # an array has taken a weight's place
            return False
    now = read(items)
    if read in (lengths, contents, classes):
        return now == then
    return len(now) == len(then) and (all(map(is_, now, then)) or all(map(_same, now, then)))


def _same(a: Any, b: Any) -> bool:
    if a is b or type(a) is not type(b):
        return a is b
    if type(a) is tuple:
        return len(a) == len(b) and all(map(_same, a, b))
    is_plain = isinstance(a, _NUMBERS_AND_TEXT) and not hasattr(a, "__dict__")
    return is_plain and (a == b != 0 or repr(a) == repr(b))  # by `repr`, 0.0 is not -0.0
