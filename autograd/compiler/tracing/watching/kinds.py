"""Sort classes by what it takes to know that one of their objects has not changed."""

import array
import datetime
import gc
import operator
import re
import threading
import types
import typing
from collections import deque
from typing import Any

import numpy as np

from autograd.compiler.announcing import Announcing, AnnouncingType
from autograd.compiler.errors import package_of
from autograd.core.marks import Part
from autograd.core.value import Value


class Unwatched:
    """A base for the compiler's own bookkeeping, which no result depends on."""

    __slots__ = ()


# A Value's number is read on each call. The rest never change, or never change a result.
ATOMS = frozenset({Value, Part, float, int, bool, str, bytes, complex, range, type(None), object})
INERT = (
    *(Value, Unwatched, np.number, np.bool_, np.character, np.dtype, re.Pattern),
    *(datetime.date, datetime.timedelta, type(threading.Lock()), type(threading.RLock())),
    *(types.CodeType, types.LazyImportType, types.MemberDescriptorType, type(np.sum)),
)
BUFFERS = (np.ndarray, np.void, array.array, bytearray, memoryview)
CONTAINERS = (list, tuple, dict, frozendict, set, frozenset, deque)
ONLY_ATTRIBUTES = (object, types.SimpleNamespace, threading.local, typing.Generic)
"""Classes that are written in C, and yet keep nothing else."""
READ_ANY_ATTRIBUTE = (operator.attrgetter, operator.methodcaller)


def is_written_in_c(kind: type) -> bool:
    """Tell a class that may keep more than attributes, as `list` and `partial` do."""
    return bool(kind.__flags__ & 1 << 8)  # Py_TPFLAGS_IMMUTABLETYPE


def has_hidden_parts(kind: type) -> bool:
    """Tell a class that keeps more than attributes, or inherits from one that does."""
    return any(is_written_in_c(base) for base in kind.__mro__ if base not in ONLY_ATTRIBUTES)


def is_engine_s(kind: type) -> bool:
    """Tell a class, such as `Op`, whose attributes the engine reads unheard by the monitor."""
    bases = [base for base in kind.__mro__ if base not in (Announcing, AnnouncingType)]
    return any(package_of(base.__module__) == "autograd" for base in bases)


def space_of(kind: type) -> dict[str, Any]:
    """Find the dict of which `vars(kind)` is a view."""
    return gc.get_referents(vars(kind))[0]  # type: ignore[no-any-return]


def equals_only_itself(kind: Any) -> bool:
    """Tell whether `==` is as good as `is`. A snapshot sees to it that Values compare so."""
    return kind in (Value, type(None)) or kind.__eq__ is object.__eq__
