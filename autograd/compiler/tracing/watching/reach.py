"""Copy all that can be reached from some objects, as far as it is of a kind that can be watched."""

import logging
import threading
import types
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np

from autograd.compiler.announcing import AnnouncingList, announces
from autograd.compiler.checksum import checksum, is_output
from autograd.compiler.errors import package_of
from autograd.compiler.tracing.recording.rules import is_built_in
from autograd.compiler.tracing.watching import chance, kinds, snapshot
from autograd.compiler.tracing.watching.names import Names
from autograd.compiler.tracing.watching.origins import Origin, Origins
from autograd.core.op import Op
from autograd.core.value import Value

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
        self._follow_each([item], name)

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
        self._queue += [(item, name) for item in items if type(item) not in kinds.ATOMS]

    def _copy(self, read: snapshot.Reader, item: Any, name: str) -> None:
        self._follow_each(self.snapshot.add(read, item, name), name)

    def _visit(self, item: Any, kind: type, name: str) -> None:
        if issubclass(kind, kinds.INERT) or (kind is Op and is_built_in(item)) or is_output(item):
            return
        if issubclass(kind, type):
            self._visit_class(item, name)
        elif issubclass(kind, types.ModuleType):
            self.names.offer_module(item)
        elif kind is types.FunctionType:
            self._visit_function(item, name)
        elif kind is types.BuiltinFunctionType or "cython_function" in kind.__name__:
            self._visit_built_in(item, name)
        elif kind is property:
            self._follow_each([item.fget, item.fset, item.fdel], name)
        elif kind is staticmethod or kind is classmethod:
            self.follow(item.__func__, name)
        elif chance.is_generator(kind):
            self.generators.append((item, chance.state_of(item)))
        elif kind is ContextVar:
            self._copy(snapshot.answers, partial(item.get, snapshot.ABSENT), name)
        elif issubclass(kind, logging.Logger):  # what it writes is no part of a result
            self._copy(snapshot.answers, item.getEffectiveLevel, name)
        elif issubclass(kind, weakref.ref):
            self._copy(snapshot.answers, item, name)
        elif kind is np.ufunc or kind in weakref.ProxyTypes:
            if kind is not np.ufunc or item.__name__.endswith("(vectorized)"):
                self.suspect(f"`{name}`")
        elif self._cannot_copy(item, kind):
            self.suspect(f"`{name}`")
            self._sum_up(item, name)
        elif not self._can_afford(item, kind):
            self._too_large.append((item, name))
            self._sum_up(item, name)
        else:
            self._visit_data(item, kind, name)

    def _cannot_copy(self, item: Any, kind: type) -> bool:
        if issubclass(kind, Iterator):
            return kinds.has_hidden_parts(kind) or self.origins.is_foreign(kind)
        return issubclass(kind, np.ndarray) and item.dtype.kind == "T"  # its text lies elsewhere

    def _can_afford(self, item: Any, kind: type) -> bool:
        if issubclass(kind, kinds.BUFFERS):
            cost = np.asarray(item).nbytes // 256
        elif issubclass(kind, kinds.CONTAINERS) and kind is not AnnouncingList:
            cost = len(item) // (20 if kind is list and item and type(item[0]) is Value else 1)
        else:
            return True
        if cost > self._allowance + (5 * _ALLOWANCE if cost <= _SMALL else 0):
            return False
        self._allowance -= cost
        return True

    # Data.

    def _visit_data(self, item: Any, kind: type, name: str) -> None:
        if kind in (list, AnnouncingList) and _are_distinct(item):  # such as weights or layers
            self.snapshot.add(snapshot.themselves, item, name)
            self._follow_each(item, name)
            return
        if id(kind) not in self.seen:  # at once, since that may adopt its package
            self.seen[id(kind)] = kind
            self._visit_class(kind, name)
        if self.origins.is_foreign(kind):
            self._sum_up(item, name)
        self._visit_contents(item, kind, name)
        if not kinds.is_written_in_c(kind) or kind in kinds.ONLY_ATTRIBUTES:
            self._visit_attributes(item, kind, name)

    def _visit_contents(self, item: Any, kind: type, name: str) -> None:
        """Copy what an object holds beside its attributes."""
        if issubclass(kind, (list, dict, set, deque)):
            self.snapshot.add(snapshot.lengths, item, name)
        if issubclass(kind, kinds.BUFFERS):
            self.snapshot.add(snapshot.contents, item, name)
            if np.asarray(item).dtype.hasobject:
                cells = np.asarray(item).ravel().tolist()
                self.seen[id(cells)] = cells  # alive, so that no address in the copy is used again
                self._follow_each(cells, name)
        elif issubclass(kind, dict):
            self._copy(snapshot.entries, item, name)
            if kind is not dict:  # such as the factory of a defaultdict
                self._copy(snapshot.references, item, name)
        elif kind is frozendict:
            self._follow_each((*item, *item.values()), name)
        elif kinds.has_hidden_parts(kind) and not self.origins.is_foreign(kind):
            self._copy(snapshot.references, item, name)

    def _visit_attributes(self, item: Any, kind: type, name: str) -> None:
        """Copy which things an object's attributes are. What is in them waits for their names."""
        held: dict[str, Any] = {}
        self.snapshot.add(snapshot.classes, item, name)
        if kind.__dictoffset__ or issubclass(kind, threading.local):
            held |= vars(item)
            if announces(item) and not held:  # a new `__dict__` would be announced
                self.snapshot.add(snapshot.still_empty, vars(item), name)
            elif _are_distinct(held.values()):
                self.snapshot.add(snapshot.spaces, item, name)
            else:
                self.snapshot.add(snapshot.attributes, item, name)
        if slotted := [base for base in kind.__mro__ if vars(base).get("__slots__")]:
            self.snapshot.add(snapshot.references, item, name)
            for key, slot in (entry for base in slotted for entry in vars(base).items()):
                if type(slot) is types.MemberDescriptorType:
                    with suppress(AttributeError):
                        held[key] = slot.__get__(item)
        if self.origins.is_foreign(kind):  # only the user's functions in it can be understood
            self._follow_each([x for x in held.values() if type(x) is types.FunctionType], name)
        elif kinds.is_engine_s(kind):
            self._follow_each(held.values(), name)
        else:
            self.names.offer(item, held)
        if issubclass(kind, types.SimpleNamespace):  # whose `==` and `repr` use no names
            small = [x for x in held.values() if type(x) in kinds.CONTAINERS and len(x) <= _SMALL]
            self._follow_each(small + [x for x in held.values() if type(x) is kind], name)

    # Code.

    def _visit_class(self, kind: type, name: str) -> None:
        if Origin.OURS in map(self.origins.of_class, kind.__mro__):
            self.origins.adopt(kind.__module__)  # an installed model is watched like any other
        origin = self.origins.of_class(kind)
        if origin is Origin.FOREIGN:
            self.suspect(f"`{name}`, a {package_of(kind.__module__)}.{kind.__name__},")
        elif kind in kinds.READ_ANY_ATTRIBUTE:
            self.names.use_all()
        elif origin is Origin.USER or package_of(kind.__module__) == "nn":
            space = kinds.space_of(kind)
            read = snapshot.entries if origin is Origin.USER else snapshot.themselves
            self.snapshot.add(read, space, kind.__name__, owner=kind)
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
        if not self.origins.is_known(module, f.__name__):
            self.suspect(f"`{name}`")
        if is_users := self.origins.of(module) is Origin.USER:
            self.snapshot.add(snapshot.entries if vars(f) else snapshot.still_empty, vars(f), name)
            self.snapshot.add(snapshot.references, f, name)
            self.names.offer(f, dict(vars(f)))
        self._follow_each([*(f.__defaults__ or ()), *(f.__kwdefaults__ or {}).values()], name)
        if is_users:
            self.follow(f.__kwdefaults__, name)
        for variable, cell in zip(f.__code__.co_freevars, f.__closure__ or ()):
            if variable == "__class__":  # put there for `super()`, once and for all
                self.follow(cell.cell_contents, name)
                continue
            for item in self.snapshot.add(snapshot.references, cell, variable):
                (self.names.load if is_users else self.follow)(item, variable)

    def _visit_built_in(self, f: Any, name: str) -> None:
        if not isinstance(owner := getattr(f, "__self__", None), types.ModuleType):
            self.follow(owner, name)
        if f.__module__ and not self.origins.is_known(f.__module__, f.__name__):
            self.suspect(f"`{name}`")


def _are_distinct(items: Iterable[Any]) -> bool:
    return all(map(kinds.equals_only_itself, {*map(type, items)}))
