"""Prove that nothing a function reads has changed, or else say that it cannot be proved.

As each piece of code starts to run, and so before it can change anything, the watch copies what
the names in that code lead to. Later it compares. That one comparison answers two questions: did
the run change state, and does its recording still stand?
"""

import array
import datetime
import decimal
import gc
import io
import logging
import operator
import os
import re
import sys
import threading
import traceback
import types
import typing
import weakref
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np

from autograd.compiler.errors import package_of, user_line
from autograd.compiler.tracing import chance, monitor, snapshot
from autograd.compiler.tracing.origins import OUTSIDE, Origin, names_in, origin_of
from autograd.compiler.tracing.recorder import is_built_in
from autograd.compiler.tracing.snapshot import ABSENT, Snapshot
from autograd.core.op import OPS, Op
from autograd.core.value import Value


class Unwatched:
    """A base for the compiler's own bookkeeping, which no result depends on."""

    __slots__ = ()


_ATOMS = frozenset({Value, float, int, bool, str, bytes, complex, range, type(None), object})
# A Value's number is read on each call. The rest never change, or never change a result.
_INERT = (
    *(Value, Unwatched, np.number, np.bool_, np.character, np.dtype, decimal.Decimal, re.Pattern),
    *(datetime.date, datetime.timedelta, types.CodeType, types.LazyImportType, logging.Logger),
    *(type(threading.Lock()), type(threading.RLock()), type(np.sum)),
)
_BUFFERS = (np.ndarray, np.void, array.array, bytearray, memoryview)
_CONTAINERS = (list, tuple, dict, frozendict, set, frozenset, deque)
_NAMESPACES = (object, types.SimpleNamespace, threading.local, typing.Generic)
_READS_BY_NAME = ("getattr", "vars", "__getattribute__", "__getstate__", "__reduce_ex__")
_WRITTEN_IN_C = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE

# Comparing must cost less than tracing again would. Both are counted in references compared.
_ALLOWANCE, _ALLOWANCE_PER_STEP, _SMALL = 10_000, 100, 32


class Watch:
    """All that some functions, its `roots`, can read in the code that they were seen to run."""

    def __init__(self, *roots: object) -> None:
        self.roots = roots
        self.doubt: str | None = None
        """The name of something in reach that cannot be watched."""
        self.doubt_will_pass = False
        """Whether that is only a module which the function has yet to import."""
        self._draw: str | None = None
        self._moving: str | None = None  # something whose every use may change it
        self._snapshot = Snapshot()
        self._generators = [(x, chance.state_of(x)) for x in chance.hidden_generators()]
        self._seen: dict[int, Any] = {}
        self._started: set[tuple[int, int]] = set()
        self._reached_code: set[int] = set()
        self._origins: dict[object, Origin] = {}
        self._own_packages = {package_of(getattr(root, "__module__", None)) for root in roots}
        # An attribute is followed only once some code that runs has its name.
        self._names: set[Any] = set()
        self._user_names: set[str] = set()
        self._waiting: dict[Any, list[tuple[Any, str]]] = defaultdict(list)
        self._attributes: dict[int, dict[str, Any]] = {}
        self._follows_all = False
        self._modules: list[types.ModuleType] = []
        self._imports: list[str] = []
        self._looked_up: set[tuple[int, str]] = set()
        self._queue: deque[tuple[Any, str]] = deque()
        self._allowance = _ALLOWANCE
        self._too_large: list[tuple[Any, str]] = []
        if roots:  # a row that the user has added is reached as a method, with no name of its own
            self.add(*roots, *[op for op in OPS.values() if not is_built_in(op)])

    def add(self, *roots: object) -> None:
        """Watch these too."""
        self._queue += [(root, type(root).__name__) for root in roots]
        self._explore()

    def run[T](self, f: Callable[..., T], *args: Any) -> T:
        """Call `f`, and watch what the code that runs can read."""
        return monitor.listen(self, f, *args)

    def random_draw(self) -> str | None:
        """Say where the runs so far drew a random number, if they did."""
        if any(chance.state_of(generator) != then for generator, then in self._generators):
            return self._draw or "the function"
        return self._draw

    def changed_state(self) -> str | None:
        """Say what the runs so far changed, or may have."""
        name = self._snapshot.first_change()
        return f"changes `{name}`" if name else self._moving

    def reads(self, item: object, name: str) -> bool:
        """Tell whether the user's code may have read this attribute of `item`."""
        return name in self._user_names and id(item) in self._seen

    def finish(self, steps: int) -> None:
        """Take in the large data that is worth comparing, for a recording of this many steps."""
        self._allowance += _ALLOWANCE_PER_STEP * steps
        for item, _ in (waiting := self._too_large):
            del self._seen[id(item)]
        self._queue, self._too_large = deque(waiting), []
        self._explore()
        for _, name in self._too_large[:1]:
            self._cannot_watch(name, "it is large, and little of it is used")
        self.doubt_will_pass = any(map(sys.modules.__contains__, self._imports))
        self._waiting.clear()
        self._attributes.clear()

    def holds(self) -> bool:
        """Tell whether it is certain that nothing has changed."""
        return self.doubt is None and self._snapshot.holds()

    # What the monitor reports.

    def starts(self, frame: types.FrameType) -> None:
        """Follow the names in code that is about to run."""
        code, space = frame.f_code, frame.f_globals
        if (id(code), id(space)) in self._started or _is_importing(frame):
            return
        self._started.add((id(code), id(space)))
        self._seen[id(code)], origin = code, self._origin(space.get("__name__"))
        names: Iterable[str] = code.co_names
        if origin is Origin.USER:
            variables, names, imports = names_in(code)
            for name in variables:
                self._look_up(space, name)
                if name not in space and name in OUTSIDE:
                    self._cannot_watch(name)
            for name in imports:
                self._look_up(sys.modules, name)
                self._look_up(sys.modules, package_of(name))
                if name not in sys.modules:  # it will be there next time, unless it is relative
                    self._cannot_watch(name, "it is imported inside the function")
                    self._imports.append(name)
            if "label" in names:
                self._cannot_watch("label", "a Value's label can change")
            self._user_names.update(names)
            for module in self._modules:
                self._look_into(module, names)
        if "__dict__" in names and origin in (Origin.USER, Origin.OURS):
            self._follow_all()
        for key in (*names, id(code)):
            self._names.add(key)
            self._queue += self._waiting.pop(key, ())
        self._explore()
        if origin is Origin.USER and id(code) not in self._reached_code:
            self._cannot_watch(code.co_name, "it was called by a way that cannot be followed")
        self._reached_code.update(map(id, code.co_consts))  # the functions defined inside it

    def calls(self, frame: types.FrameType, callee: Any, first: Any) -> None:
        """Notice the calls that read more than the names in the code tell."""
        kind = type(callee)
        if kind is types.BuiltinFunctionType or kind is types.MethodType:
            owner = callee.__self__
        elif kind.__name__.endswith(("_descriptor", "cython_function_or_method")):
            owner = first
        else:
            return
        name = getattr(callee, "__name__", None)
        if name in _READS_BY_NAME or (name == "hasattr" and type(first) is types.ModuleType):
            self._read_whole(first if owner is sys.modules["builtins"] else owner)
        elif name in ("format", "format_map") and type(owner) is str:
            if re.search(r"\{[^}:]*\.", owner):  # as in "{0.rate}"
                self._follow_all()
                self._explore()
        elif chance.is_draw(callee, owner):
            if self._draw is None and not _is_importing(frame):
                self._draw = user_line(traceback.walk_stack(frame))
        elif self._origin(frame.f_globals.get("__name__")) is Origin.USER and (
            chance.is_clock(callee) and not _is_importing(frame)
        ):
            self._moving = "reads the clock"

    # From an object to what it holds.

    def _explore(self) -> None:
        while self._queue:
            item, name = self._queue.popleft()
            if type(item) not in _ATOMS and id(item) not in self._seen:
                self._seen[id(item)] = item
                self._visit(item, type(item), name)

    def _follow(self, items: Iterable[Any], name: str) -> None:
        self._queue += [(item, name) for item in items if type(item) not in _ATOMS]

    def _copy(self, read: snapshot.Reader, item: Any, name: str) -> None:
        self._follow(self._snapshot.add(read, item, name), name)

    def _cannot_watch(self, name: str, why: str = "") -> None:
        self.doubt = self.doubt or f"`{name}`" + (f" ({why})" if why else "")

    def _origin(self, module: object) -> Origin:
        if (origin := self._origins.get(module)) is None:
            origin = self._origins[module] = origin_of(module)
        if origin is Origin.OTHER and package_of(module) in self._own_packages:
            return Origin.USER  # an installed model is watched like any other
        return origin

    def _visit(self, item: Any, kind: type, name: str) -> None:
        if issubclass(kind, _INERT) or (kind is Op and is_built_in(item)):
            return
        if issubclass(kind, type):
            self._visit_class(item, name)
        elif issubclass(kind, types.ModuleType):
            self._modules.append(item)
            self._look_into(item, self._user_names)
        elif chance.is_generator(kind):
            self._generators.append((item, chance.state_of(item)))
        elif kind is np.ufunc:
            if item.__name__.endswith("(vectorized)"):
                self._cannot_watch(name, "it is made by np.frompyfunc")
        elif kind in (types.FunctionType, types.BuiltinFunctionType):
            self._visit_function(item, name)
        elif issubclass(kind, ContextVar):  # what these two hold depends on who asks
            self._copy(snapshot.answers, partial(item.get, ABSENT), name)
        elif item is os.environ:
            self._copy(snapshot.entries, vars(item)["_data"], name)
        elif kind in weakref.ProxyTypes:
            self._cannot_watch(name)
        elif issubclass(kind, weakref.ref):
            self._copy(snapshot.answers, item, name)
        elif issubclass(kind, io.IOBase) and not item.closed and not item.readable():
            return  # what is written there never comes back
        elif issubclass(kind, Iterator):
            self._moving = f"uses `{name}`, which moves on as it is read"
        elif self._affords(item, kind, name):
            self._visit_object(item, kind, name)

    def _affords(self, item: Any, kind: type, name: str) -> bool:
        """Charge for comparing an array or a container, or else put it off."""
        if issubclass(kind, _BUFFERS):
            cost = np.asarray(item).nbytes // 256
        elif issubclass(kind, _CONTAINERS):
            cost = len(item) // (20 if kind is list and item and type(item[0]) is Value else 1)
        else:
            return True
        if issubclass(kind, (list, dict, set, deque)):
            self._snapshot.add(snapshot.lengths, item, name)
        if cost > self._allowance + (5 * _ALLOWANCE if cost <= _SMALL else 0):
            self._too_large.append((item, name))
            return False
        self._allowance -= cost
        return True

    def _visit_object(self, item: Any, kind: type, name: str) -> None:
        if kind is list and {*map(type, item)} == {Value}:
            self._snapshot.add(snapshot.weights, item, name)
            return
        self._queue.append((kind, name))
        if issubclass(kind, _BUFFERS):
            self._snapshot.add(snapshot.contents, item, name)
            if np.asarray(item).dtype.hasobject:
                cells = np.asarray(item).ravel().tolist()
                self._seen[id(cells)] = cells  # alive, so that no address in the copy is used again
                self._follow(cells, name)
        elif issubclass(kind, dict):
            self._copy(snapshot.entries, item, name)
        elif kind is frozendict:
            self._follow([*item, *item.values()], name)
        elif kind in (operator.attrgetter, operator.methodcaller):
            self._follow_all()
        is_foreign = any(self._is_foreign(base) for base in kind.__mro__)
        if _has_hidden_parts(kind) and kind is not dict and not is_foreign:
            self._copy(snapshot.references, item, name)
        if kind.__flags__ & _WRITTEN_IN_C and kind not in _NAMESPACES:
            return
        held = self._attributes_of(item, kind, name)
        if is_foreign or kind.__name__ in OUTSIDE:  # only the user's functions in it are known
            self._follow([x for x in held.values() if type(x) is types.FunctionType], name)
        elif any(package_of(base.__module__) == "autograd" for base in kind.__mro__):
            # The engine reads it, and the monitor is deaf to the engine.
            self._follow(held.values(), name)
        else:
            self._offer(item, held)
        if issubclass(kind, types.SimpleNamespace):  # whose `==` and `repr` read it with no names
            parts = [x for x in held.values() if type(x) in _CONTAINERS and len(x) <= _SMALL]
            self._follow(parts + [x for x in held.values() if type(x) is kind], name)

    def _attributes_of(self, item: Any, kind: type, name: str) -> dict[str, Any]:
        held = {}
        self._snapshot.add(snapshot.classes, item, name)
        if kind.__dictoffset__ or issubclass(kind, threading.local):
            self._snapshot.add(snapshot.attributes, item, name)
            held |= vars(item)
        if slotted := [base for base in kind.__mro__ if vars(base).get("__slots__")]:
            self._snapshot.add(snapshot.references, item, name)
            for key, slot in (entry for base in slotted for entry in vars(base).items()):
                if type(slot) is types.MemberDescriptorType:
                    held[key] = _slot_value(slot, item)
        return held

    def _is_foreign(self, kind: type) -> bool:
        return kind is not threading.local and self._origin(kind.__module__) is Origin.OTHER

    def _visit_class(self, kind: type, name: str) -> None:
        if any(self._origin(base.__module__) is Origin.OURS for base in kind.__mro__):
            self._own_packages.add(package_of(kind.__module__))
        origin = self._origin(kind.__module__)
        if self._is_foreign(kind) or (origin is Origin.TRUSTED and kind.__name__ in OUTSIDE):
            self._cannot_watch(name, f"a {package_of(kind.__module__)}.{kind.__name__}")
        elif kind in (operator.attrgetter, operator.methodcaller):
            self._follow_all()
        elif origin is Origin.USER or package_of(kind.__module__) == "nn":
            (space,) = gc.get_referents(vars(kind))
            self._snapshot.add(snapshot.entries, space, kind.__name__)
            self._follow([*kind.__bases__, type(kind)], name)
            self._offer(kind, dict(space))
            for key, member in space.items():  # Python calls these with no mention of their names
                if key.startswith("__") and type(member) is types.FunctionType:
                    self._when_named(id(member.__code__), member, key)
                elif key.startswith("__") and callable(member):
                    self._queue.append((member, key))

    def _visit_function(self, f: Any, name: str) -> None:
        if type(f) is types.BuiltinFunctionType and type(f.__self__) is not types.ModuleType:
            self._queue.append((f.__self__, name))  # a method
            return
        is_python = type(f) is types.FunctionType
        origin = self._origin(f.__globals__.get("__name__") if is_python else f.__module__)
        if origin is Origin.OTHER or (origin is Origin.TRUSTED and f.__name__ in OUTSIDE):
            self._cannot_watch(name)
        if is_python and origin is Origin.USER:
            self._snapshot.add(snapshot.attributes, f, name)  # first, since it makes the dict
            self._snapshot.add(snapshot.references, f, name)
            self._offer(f, dict(vars(f)))
        if is_python:
            self._reached_code.add(id(f.__code__))
            self._follow([*(f.__defaults__ or ()), f.__kwdefaults__], name)
            for variable, cell in zip(f.__code__.co_freevars, f.__closure__ or ()):
                self._copy(snapshot.references, cell, variable)

    # Attributes, and the variables of modules.

    def _offer(self, owner: Any, held: dict[str, Any]) -> None:
        self._attributes[id(owner)] = held
        for key, item in held.items():
            if type(item) not in _ATOMS:
                self._when_named(key, item, key)

    def _when_named(self, key: object, item: Any, name: str) -> None:
        is_named = key in self._names or (self._follows_all and not name.startswith("__"))
        (self._queue if is_named else self._waiting[key]).append((item, name))

    def _follow_all(self) -> None:
        self._follows_all = True
        for key in [key for key in self._waiting if type(key) is str and key[:2] != "__"]:
            self._queue += self._waiting.pop(key)
        for module in self._modules:
            self._read_whole(module)

    def _read_whole(self, item: Any) -> None:
        if type(item) is types.ModuleType:
            if self._origin(item.__name__) is Origin.USER:
                self._snapshot.add(snapshot.lengths, vars(item), item.__name__)
                self._look_into(item, [key for key in vars(item) if not key.startswith("__")])
        elif id(item) in self._seen:
            for owner in item, *(item if issubclass(type(item), type) else type(item)).__mro__:
                held = self._attributes.pop(id(owner), {})
                self._queue += [(x, key) for key, x in held.items() if not key.startswith("__")]
        self._explore()

    def _look_into(self, module: types.ModuleType, names: Iterable[str]) -> None:
        space = vars(module)
        is_users = self._origin(space.get("__name__")) is Origin.USER
        for name in names:
            if name in space or is_users:
                self._look_up(space, name)
        if is_users and "__dict__" in names:
            self._read_whole(module)

    def _look_up(self, space: dict[str, Any], name: str) -> None:
        if (id(space), name) not in self._looked_up:
            self._looked_up.add((id(space), name))
            self._copy(snapshot.lookups, (space, name, ABSENT), name)


def _has_hidden_parts(kind: type) -> bool:
    """Tell whether an object holds more than attributes, as a list or a `partial` does."""
    return any(base.__flags__ & _WRITTEN_IN_C for base in kind.__mro__ if base not in _NAMESPACES)


def _slot_value(slot: Any, item: Any) -> Any:
    try:
        return slot.__get__(item)
    except AttributeError:
        return None


def _is_importing(frame: types.FrameType | None) -> bool:
    """Tell whether the watched run is only loading a module here, which it does but once."""
    while frame and frame.f_code is not monitor.listen.__code__:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False
