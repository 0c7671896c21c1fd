"""Notice when anything that a function can reach has changed, so that its trace is out of date."""

import array
import gc
import operator
import pickle
import random
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import partial
from itertools import chain
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from autograd.compiler.cache import Cache
from autograd.compiler.errors import is_ours
from autograd.core.value import Value

_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
# The parts of the standard library whose objects hold a program's own data. A logger does not.
_HOLDERS = {"builtins", "collections", "functools", "types", "argparse", "os"}
_OPAQUE = (sys.stdlib_module_names - _HOLDERS) | {"numpy"}
_BUFFERS = (np.ndarray, array.array, bytearray)
_PLAIN = (int, float, str)


class Watch:
    """A shallow copy of every object in reach of `root`: its closure, globals and attributes.

    Values are left alone, since compiled code reads their numbers on each call.
    """

    def __init__(self, root: object) -> None:
        self._home = getattr(root, "__globals__", None)
        self._holders: list[Any] = []
        self._spaces: list[dict[str, Any]] = []
        self._names: list[str] = []
        self._buffers: list[tuple[Any, object]] = []
        self._getters: list[Callable[[], Any]] = []
        self._generators: list[Any] = [random, np.random]
        seen, stack = {}, [root]
        while stack:
            if id(item := stack.pop()) not in seen:
                seen[id(item)] = item
                stack += [x for x in self._visit(item) if type(x) not in (Value, *_PLAIN)]
        self._dicts = [x for x in self._holders if type(x) is dict]
        self._sized = [x for x in self._holders if type(x) in (list, dict, set)]
        self._contents = self._read()
        self._reached = list(seen.values())
        self._copies = [(x, _copy(x)) for x in self._holders if type(x) in (list, dict, CellType)]
        self._draws = list(map(_random_state, self._generators))

    def _visit(self, item: Any) -> list[Any]:
        """Start watching `item`, and return what it leads to."""
        if isinstance(item, (Value, Cache, ModuleType)):
            return []
        if isinstance(item, _BUFFERS) or _is_tensor(item):
            self._buffers.append((item, _snapshot(item)))
            return list(item.flat) if isinstance(item, np.ndarray) and item.dtype == object else []
        if isinstance(item, (ContextVar, threading.local)):  # what they hold depends on the caller
            get = partial(item.get, None) if isinstance(item, ContextVar) else partial(vars, item)
            self._getters.append(get)
            return [get()]
        if isinstance(item, (random.Random, np.random.RandomState, np.random.Generator)):
            self._generators += [] if isinstance(item, random.SystemRandom) else [item]
            return []
        if isinstance(item, FunctionType):
            self._holders.append(item)
            own = [item.__closure__, item.__defaults__, item.__kwdefaults__, vars(item)]
            return own + list(self._named_by(item))
        if isinstance(item, type):
            file = getattr(sys.modules.get(item.__module__), "__file__", None) or ""
            if _is_library(item.__module__, file):
                return []
            return [*item.__bases__, *gc.get_referents(vars(item))]
        if str(type(item).__module__).partition(".")[0] in _OPAQUE:
            return []
        attributes = getattr(item, "__dict__", None)  # which Python makes on first use
        self._holders.append(item)
        return [attributes, *gc.get_referents(item)]

    def _named_by(self, f: FunctionType) -> Iterator[Any]:
        """Watch the globals that `f` names, and those names in the modules among them."""
        if f.__globals__ is not self._home and _is_library(f.__module__, f.__code__.co_filename):
            return
        names = _names(f.__code__)
        cells = gc.get_referents(*f.__closure__ or ())
        spaces = [f.__globals__, *(vars(x) for x in cells if isinstance(x, ModuleType))]
        for space in spaces:
            for name in names & space.keys():
                self._spaces.append(space)
                self._names.append(name)
                yield (found := space[name])
                if isinstance(found, ModuleType) and all(vars(found) is not s for s in spaces):
                    spaces.append(vars(found))

    def _read(self) -> list[Any]:
        found = gc.get_referents(*self._holders)
        # The collector leaves out keys that are text, and where one holder's items end.
        found += chain(*self._dicts, map(len, self._sized), map(operator.call, self._getters))
        found += map(dict.get, self._spaces, self._names)
        return found

    def changed(self) -> bool:
        """Tell whether a name, an attribute or an element is no longer what it was."""
        now, then = self._read(), self._contents
        if len(now) != len(then):
            return True
        if any(map(operator.is_not, now, then)) and not all(map(_same, now, then)):
            return True
        return bool(self._buffers) and any(_snapshot(x) != old for x, old in self._buffers)

    def drew_random_numbers(self) -> bool:
        """Tell whether a random generator has moved on."""
        return pickle.dumps(list(map(_random_state, self._generators))) != pickle.dumps(self._draws)

    def put_back(self) -> None:
        """Undo changes to attributes, lists, dicts, closures and random generators."""
        for holder, old in self._copies:
            if type(holder) is list:
                holder[:] = old
            elif type(holder) is dict:
                holder.update(old)
                for key in holder.keys() - old.keys():
                    del holder[key]
            elif old:
                holder.cell_contents = old[0]
        for generator, state in zip(self._generators, self._draws, strict=True):
            if isinstance(generator, np.random.Generator):
                generator.bit_generator.state = state
            else:
                (getattr(generator, "setstate", None) or generator.set_state)(state)


def _is_library(module: str, file: str) -> bool:
    return is_ours(module) or module in sys.builtin_module_names or file.startswith(_LIBRARIES)


def _names(code: CodeType) -> set[str]:
    inner = [_names(c) for c in code.co_consts if isinstance(c, CodeType)]
    return set(code.co_names).union(*inner)


def _same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and type(a) in _PLAIN and repr(a) == repr(b))


def _copy(holder: Any) -> Any:
    return gc.get_referents(holder) if type(holder) is CellType else holder.copy()


def _is_tensor(item: Any) -> bool:
    return hasattr(type(item), "__dlpack__") and hasattr(type(item), "tolist")


def _snapshot(buffer: Any) -> object:
    if not isinstance(buffer, _BUFFERS):
        return pickle.dumps(buffer.tolist())  # as bytes, so that NaN equals NaN
    numbers = np.asanyarray(buffer)
    return numbers.shape, numbers.tobytes()


def _random_state(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return (getattr(generator, "getstate", None) or generator.get_state)()
