"""Whose code is whose, and what names a piece of code uses."""

import dis
import enum
import site
import sys
import sysconfig
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from autograd.compiler.errors import is_ours, package_of


class Origin(enum.Enum):
    """Where a function, a class or a module comes from."""

    USER = enum.auto()
    OURS = enum.auto()
    TRUSTED = enum.auto()
    """A library that keeps no settings: its results follow from what it is given."""
    OTHER = enum.auto()


_TRUSTED = frozenset(
    """abc argparse array bisect builtins cmath collections collections_abc contextlib
    contextvars copy dataclasses decimal enum fractions functools heapq itertools json math
    numbers numpy operator random re sre statistics string struct types typing warnings weakref
    """.split()  # noqa: SIM905
)
OUTSIDE = frozenset(
    """open input eval exec globals __import__ load loadtxt genfromtxt fromfile fromregex memmap
    open_memmap vectorize datetime64""".split()  # noqa: SIM905
)
"""The exceptions among trusted libraries' functions and classes: these can reach anything."""

_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def origin_of(module: object) -> Origin:
    """Classify a module by its name."""
    package = package_of(module)
    if is_ours(package):
        return Origin.OURS
    found = getattr(sys.modules.get(package), "__dict__", {})
    file = found.get("__file__") or next(iter(found.get("__path__") or ()), None)
    is_installed = str(file).startswith(_INSTALLED) if file else package in sys.stdlib_module_names
    if package == "__main__" or not is_installed:
        return Origin.USER
    return Origin.TRUSTED if package.lstrip("_") in _TRUSTED else Origin.OTHER


class Names(NamedTuple):
    """What a piece of code really loads or stores."""

    globals: frozenset[str]
    attributes: frozenset[str]
    imports: frozenset[str]


@lru_cache(maxsize=4096)
def names_in(code: CodeType) -> Names:
    """Sort the names in `code` by use. A `match` on classes counts as reading `__dict__`."""
    names: dict[str, set[str]] = {"globals": set(), "attributes": set(), "imports": set()}
    for instruction in dis.get_instructions(code):
        if instruction.opname == "MATCH_CLASS":
            names["attributes"].add("__dict__")
        elif instruction.opcode in dis.hasname:
            is_attribute = instruction.opname.endswith(("_ATTR", "IMPORT_FROM"))
            use = "imports" if instruction.opname == "IMPORT_NAME" else "globals"
            names["attributes" if is_attribute else use].add(instruction.argval)
    return Names(**{use: frozenset(found) for use, found in names.items()})
