"""Copy all that can be reached from some objects, as far as it is of a kind that can be watched."""

import array
import datetime
import decimal
import gc
import logging
import operator
import os
import re
import threading
import types
import typing
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np

from autograd.compiler.errors import package_of
from autograd.compiler.tracing.recording.rules import is_built_in
from autograd.compiler.tracing.watching import chance, snapshot
from autograd.compiler.tracing.watching.announcing import Announcing, AnnouncingList, announces
from autograd.compiler.tracing.watching.checksum import checksum, is_output
from autograd.compiler.tracing.watching.names import Names
from autograd.compiler.tracing.watching.origins import (
    REACH_OUTSIDE,
    Origin,
    Origins,
    is_written_in_c,
)
from autograd.core.marks import Part
from autograd.core.op import Op
from autograd.core.value import Value


class Unwatched:
    """A base for the compiler's own bookkeeping, which no result depends on."""

    __slots__ = ()


# A Value's number is read on each call. The rest never change, or never change a result.
_ATOMS = frozenset({Value, Part, float, int, bool, str, bytes, complex, range, type(None), object})
_INERT = (
    *(Value, Unwatched, np.number, np.bool_, np.character, np.dtype, decimal.Decimal, re.Pattern),
    *(datetime.date, datetime.timedelta, types.CodeType, types.LazyImportType, logging.Logger),
    *(type(threading.Lock()), type(threading.RLock()), type(np.sum)),
)
_BUFFERS = (np.ndarray, np.void, array.array, bytearray, memoryview)
_CONTAINERS = (list, tuple, dict, frozendict, set, frozenset, deque)
_ONLY_ATTRIBUTES = (object, types.SimpleNamespace, threading.local, typing.Generic)
_READ_ANY_ATTRIBUTE = (operator.attrgetter, operator.methodcaller)

# Comparing must cost less than tracing again would. Both are counted in references compared.
_ALLOWANCE, _ALLOWANCE_PER_STEP, _SMALL = 10_000, 100, 32


class Reach:
    """A `snapshot` that grows as more `names` are used, with notes on what it had to leave out."""

    def __init__(self, with_checksums: bool) -> None:
        self.snapshot, self.origins = snapshot.Snapshot(), Origins()
        self.names = Names(self.follow, self.snapshot, self.origins)
        self.seen: dict[int, Any] = {}
        self.code: set[int] = set()
        """The `id` of the code of each function that was seen."""
        self.generators: list[tuple[Any, object]] = []
        """Random generators, each with its state."""
        self.doubt: str | None = None
        """The first thing that could not be copied."""
        self.checksums: list[tuple[Any, str, int | None]] = []
        """Of each such object, with its name. They take time in proportion to its size."""
        self._with_checksums = with_checksums
        self._queue: deque[tuple[Any, str]] = deque()
        self._allowance, self._steps = _ALLOWANCE, 0
        self._too_large: list[tuple[Any, str]] = []

    def follow(self, item: Any, name: str) -> None:
        """Have `explore` visit `item`, which the user knows by this `name`."""
        if type(item) not in _ATOMS:
            self._queue.append((item, name))

    def explore(self) -> None:
        """Visit all that is waiting, and all that it leads to."""
        while self._queue:
            item, name = self._queue.popleft()
            if id(item) not in self.seen:
                self.seen[id(item)] = item
                self._visit(item, type(item), name)

    def finish(self, steps: int) -> None:
        """Take in the large data that is worth comparing, for a recording of this many steps."""
        self._with_checksums, self.checksums = False, []  # the runs are over
        self._allowance += _ALLOWANCE_PER_STEP * max(steps - self._steps, 0)
        self._steps = max(steps, self._steps)
        self._queue, self._too_large = deque(self._too_large), []
        for item, _ in self._queue:
            del self.seen[id(item)]
        self.explore()
        for _, name in self._too_large:
            self.suspect(f"`{name}`, which is large,")

    def suspect(self, what: str) -> None:
        """Note something that could not be copied."""
        self.doubt = self.doubt or what

    def _sum_up(self, item: Any, name: str) -> None:
        if self._with_checksums:
            self.checksums.append((item, name, checksum(item)))

    def _follow_each(self, items: Iterable[Any], name: str) -> None:
        self._queue += [(item, name) for item in items if type(item) not in _ATOMS]

    def _copy(self, read: snapshot.Reader, item: Any, name: str) -> None:
        self._follow_each(self.snapshot.add(read, item, name), name)

    def _visit(self, item: Any, kind: type, name: str) -> None:
        if issubclass(kind, _INERT) or (kind is Op and is_built_in(item)):
            return
        if issubclass(kind, type):
            self._visit_class(item, name)
        elif issubclass(kind, types.ModuleType):
            self.names.offer_module(item)
        elif kind is types.FunctionType:
            self._visit_function(item, name)
        elif kind is types.BuiltinFunctionType or "cython_function" in kind.__name__:
            if not isinstance(owner := getattr(item, "__self__", None), types.ModuleType):
                self.follow(owner, name)
            if item.__module__ and not self._is_known(item.__module__, item.__name__):
                self.suspect(f"`{name}`")
        elif chance.is_generator(kind):
            self.generators.append((item, chance.state_of(item)))
        elif kind is np.ufunc or kind in weakref.ProxyTypes:
            if kind is not np.ufunc or item.__name__.endswith("(vectorized)"):
                self.suspect(f"`{name}`")
        elif kind is ContextVar:
            self._copy(snapshot.answers, partial(item.get, snapshot.ABSENT), name)
        elif issubclass(kind, weakref.ref):
            self._copy(snapshot.answers, item, name)
        elif item is os.environ:
            self._copy(snapshot.entries, vars(item)["_data"], name)
        elif is_output(item):
            return
        elif issubclass(kind, Iterator) and not self._is_users_own(kind):
            self.suspect(f"`{name}`")
            self._sum_up(item, name)
        elif not self._can_afford(item, kind):
            self._too_large.append((item, name))
            self._sum_up(item, name)
        elif kind in (list, AnnouncingList) and all(
            map(_has_no_equals, kinds := {*map(type, item)})
        ):
            self.snapshot.add(snapshot.themselves, item, name)
            self._follow_each(item if kinds != {Value} else (), name)
        else:
            self._visit_class_once(kind, name)
            if self._is_foreign(kind):
                self._sum_up(item, name)
            self._visit_contents(item, kind, name)
            if not is_written_in_c(kind) or kind in _ONLY_ATTRIBUTES:
                self._visit_attributes(item, kind, name)

    def _is_known(self, module: object, function: str) -> bool:
        origin = self.origins.of(module)
        return (
            function not in REACH_OUTSIDE
            if origin is Origin.TRUSTED
            else origin is not Origin.FOREIGN
        )

    def _is_users_own(self, kind: type) -> bool:
        return not _has_hidden_parts(kind) and not self._is_foreign(kind)

    def _is_foreign(self, kind: type) -> bool:
        return Origin.FOREIGN in map(self.origins.of_class, kind.__mro__)

    def _can_afford(self, item: Any, kind: type) -> bool:
        if kind is AnnouncingList:
            return True
        if issubclass(kind, _BUFFERS):
            cost = np.asarray(item).nbytes // 256
        elif issubclass(kind, _CONTAINERS):
            cost = len(item) // (20 if kind is list and item and type(item[0]) is Value else 1)
        else:
            return True
        if cost > self._allowance + (5 * _ALLOWANCE if cost <= _SMALL else 0):
            return False
        self._allowance -= cost
        return True

    def _visit_class_once(self, kind: type, name: str) -> None:
        if id(kind) not in self.seen:  # at once, since that may adopt its package
            self.seen[id(kind)] = kind
            self._visit_class(kind, name)

    def _visit_contents(self, item: Any, kind: type, name: str) -> None:
        """Copy what an object holds beside its attributes."""
        if issubclass(kind, (list, dict, set, deque)):
            self.snapshot.add(snapshot.lengths, item, name)
        if issubclass(kind, _BUFFERS):
            self.snapshot.add(snapshot.contents, item, name)
            if np.asarray(item).dtype.hasobject:
                cells = np.asarray(item).ravel().tolist()
                self.seen[id(cells)] = cells  # alive, so that no address in the copy is used again
                self._follow_each(cells, name)
        elif issubclass(kind, dict):
            self._copy(snapshot.entries, item, name)
        elif kind is frozendict:
            self._copy(snapshot.references, (*item, *item.values()), name)
        elif _has_hidden_parts(kind) and not self._is_foreign(kind):
            self._copy(snapshot.references, item, name)
        if kind is not dict and issubclass(kind, dict):  # such as the factory of a defaultdict
            self._copy(snapshot.references, item, name)

    def _visit_attributes(self, item: Any, kind: type, name: str) -> None:
        held: dict[str, Any] = {}
        self.snapshot.add(snapshot.classes, item, name)
        if kind.__dictoffset__ or issubclass(kind, threading.local):
            held |= vars(item)
            if not all(map(_equals_only_itself, held.values())):
                self.snapshot.add(snapshot.attributes, item, name)
            elif announces(item) and not held:  # a new `__dict__` would be announced
                self.snapshot.add(snapshot.still_empty, vars(item), name)
            else:
                self.snapshot.add(snapshot.spaces, item, name)
        if slotted := [base for base in kind.__mro__ if vars(base).get("__slots__")]:
            self.snapshot.add(snapshot.references, item, name)
            for key, slot in (entry for base in slotted for entry in vars(base).items()):
                if type(slot) is types.MemberDescriptorType:
                    held[key] = _slot_value(slot, item)
        if self._is_foreign(kind):  # only the user's functions in it can be understood
            self._follow_each([x for x in held.values() if type(x) is types.FunctionType], name)
        elif any(_is_engine_s(base) for base in kind.__mro__):
            self._follow_each(held.values(), name)  # the monitor is deaf to the engine's reading
        else:
            self.names.offer(item, held)
        if issubclass(kind, types.SimpleNamespace):  # whose `==` and `repr` use no names
            small = [x for x in held.values() if type(x) in _CONTAINERS and len(x) <= _SMALL]
            self._follow_each(small + [x for x in held.values() if type(x) is kind], name)

    def _visit_class(self, kind: type, name: str) -> None:
        if Origin.OURS in map(self.origins.of_class, kind.__mro__):
            self.origins.adopt(kind.__module__)  # an installed model is watched like any other
        origin = self.origins.of_class(kind)
        if origin is Origin.FOREIGN:
            self.suspect(f"`{name}`, a {package_of(kind.__module__)}.{kind.__name__},")
        elif kind in _READ_ANY_ATTRIBUTE:
            self.names.use_all()
        elif origin is Origin.USER or package_of(kind.__module__) == "nn":
            (space,) = gc.get_referents(vars(kind))
            read = snapshot.entries if origin is Origin.USER else snapshot.themselves
            self.snapshot.add(read, space, kind.__name__)
            self._follow_each([*kind.__bases__, type(kind)], name)
            self.names.offer(kind, dict(space))
            for key, member in space.items():  # Python calls these with no mention of their names
                if key.startswith("__") and type(member) is types.FunctionType:
                    self.names.offer_for(id(member.__code__), member, key)
                elif key.startswith("__") and callable(member):
                    self.follow(member, key)

    def _visit_function(self, f: types.FunctionType, name: str) -> None:
        """Copy what `f` carries with it. Its global variables wait until it runs."""
        module = f.__globals__.get("__name__")
        self.code.add(id(f.__code__))
        if not self._is_known(module, f.__name__):
            self.suspect(f"`{name}`")
        if is_users := self.origins.of(module) is Origin.USER:
            self.snapshot.add(snapshot.entries if vars(f) else snapshot.still_empty, vars(f), name)
            self.snapshot.add(snapshot.references, f, name)
            self.names.offer(f, dict(vars(f)))
        self._follow_each([*(f.__defaults__ or ()), f.__kwdefaults__], name)
        for variable, cell in zip(f.__code__.co_freevars, f.__closure__ or ()):
            for item in self.snapshot.add(snapshot.references, cell, variable):
                (self.names.load if is_users else self.follow)(item, variable)


def _equals_only_itself(item: Any) -> bool:
    """Tell whether `==` is as good as `is`, as it is for all that a neuron holds."""
    if type(item) is list:  # a copy of it would do as well as the list itself
        return 0 < len(item) < _ALLOWANCE and all(map(_has_no_equals, {*map(type, item)}))
    return _has_no_equals(type(item))


def _is_engine_s(kind: type) -> bool:
    return package_of(kind.__module__) == "autograd" and kind is not Announcing


def _has_no_equals(kind: Any) -> bool:
    return kind in (Value, type(None)) or kind.__eq__ is object.__eq__


def _has_hidden_parts(kind: type) -> bool:
    return any(is_written_in_c(base) for base in kind.__mro__ if base not in _ONLY_ATTRIBUTES)


def _slot_value(slot: Any, item: Any) -> Any:
    try:
        return slot.__get__(item)
    except AttributeError:
        return None
