"""Whose code is whose, and so how far it can be watched."""

import builtins
import enum
import site
import sys
import sysconfig
import threading
import types
from importlib.machinery import EXTENSION_SUFFIXES

from autograd.compiler.errors import is_ours, package_of
from autograd.compiler.tracing.watching.kinds import is_written_in_c


class Origin(enum.Enum):
    """Where a function, a class or a module comes from."""

    USER = enum.auto()
    OURS = enum.auto()
    TRUSTED = enum.auto()
    """A library that keeps no settings: its results follow from what it is given."""
    FOREIGN = enum.auto()


_TRUSTED = frozenset(
    """abc argparse array bisect builtins cmath collections collections_abc contextlib contextvars
    copy dataclasses enum fractions functools heapq itertools json logging math numbers
    numpy operator py_warnings random re sre statistics string struct types typing warnings
    weakref""".split()  # noqa: SIM905
)
REACH_OUTSIDE = frozenset(
    """open input eval exec globals __import__ load loadtxt genfromtxt fromfile fromregex
    open_memmap memmap vectorize get_printoptions geterr""".split()  # noqa: SIM905
)
"""The exceptions among the trusted libraries' functions and classes."""

_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_VIEWS = map(type, ({}.keys(), {}.values(), {}.items()))
_PYTHON_S_OWN = {*map(id, (*vars(builtins).values(), *vars(types).values(), *_VIEWS))}


class Origins:
    """Classifies modules by name. An installed package counts as the user's once it is adopted."""

    def __init__(self) -> None:
        self._known: dict[object, Origin] = {}
        self._adopted: set[str] = set()

    def adopt(self, module: object) -> None:
        """Watch this module's package like the user's own code."""
        if (package := package_of(module)) not in self._adopted:
            self._adopted.add(package)
            self._known.clear()

    def of(self, module: object) -> Origin:
        """Classify a module."""
        return self._known.get(module) or self._known.setdefault(module, self._find(module))

    def of_class(self, kind: type) -> Origin:
        """Classify a class. One from an extension may claim to be built in."""
        if kind.__module__ == "builtins" and id(kind) not in _PYTHON_S_OWN:
            return Origin.FOREIGN if is_written_in_c(kind) else Origin.USER
        if kind.__module__ in ("abc", "types") and not hasattr(
            sys.modules[kind.__module__], kind.__name__
        ):
            return Origin.USER  # made by a call, as `type(name, bases, {})` makes a model's class
        origin = Origin.TRUSTED if kind is threading.local else self.of(kind.__module__)
        is_exception = origin is Origin.TRUSTED and kind.__name__ in REACH_OUTSIDE
        return Origin.FOREIGN if is_exception else origin

    def is_foreign(self, kind: type) -> bool:
        """Tell a class that comes, or inherits, from a library that cannot be watched."""
        return Origin.FOREIGN in map(self.of_class, kind.__mro__)

    def is_known(self, module: object, function: str) -> bool:
        """Tell whether all that a function reads can be watched."""
        if (origin := self.of(module)) is Origin.TRUSTED:
            return function not in REACH_OUTSIDE
        return origin is not Origin.FOREIGN

    def _find(self, module: object) -> Origin:
        package, file = package_of(module), _file_of(module) or _file_of(package_of(module))
        if is_ours(package):
            return Origin.OURS
        is_installed = file.startswith(_INSTALLED) if file else package in sys.stdlib_module_names
        if is_installed and package.lstrip("_") in _TRUSTED:
            return Origin.TRUSTED
        if file.endswith(tuple(EXTENSION_SUFFIXES)):
            return Origin.FOREIGN
        is_users = not is_installed or package == "__main__" or (file and package in self._adopted)
        return Origin.USER if is_users else Origin.FOREIGN


def _file_of(module: object) -> str:
    found = getattr(sys.modules.get(str(module)), "__dict__", {})
    return str(found.get("__file__") or next(iter(found.get("__path__") or ()), ""))
