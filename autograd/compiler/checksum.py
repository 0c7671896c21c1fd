"""Tell whether a run has changed an object that is too large or too foreign to copy."""

import io
import logging
import pickle
import threading
import zlib
from types import FunctionType, ModuleType
from typing import Any

from autograd.core.value import Value

_BY_ADDRESS = (
    *(Value, FunctionType, ModuleType, logging.Logger),
    *(type(threading.Lock()), type(threading.RLock())),
)


def checksum(item: Any) -> int | None:
    """Sum up the bytes that `item` would be pickled as. Give None if it cannot be."""
    summer = _Summer()
    try:
        _Pickler(summer, 5, buffer_callback=lambda buffer: summer.write(buffer.raw())).dump(item)
    except Exception:  # each class refuses in its own way
        return None
    return summer.total


def is_output(item: Any) -> bool:
    """Tell a stream from which nothing that is written comes back."""
    return issubclass(type(item), io.IOBase) and not item.closed and not item.readable()


class _Summer:
    total = 0

    def write(self, data: Any) -> None:
        self.total = zlib.crc32(data, self.total)


class _Pickler(pickle.Pickler):
    def reducer_override(self, item: Any) -> Any:
        is_code = issubclass(type(item), (type, *_BY_ADDRESS)) or type(item).__name__ == "ufunc"
        return (
            (int, (id(item),))
            if item is not int and (is_code or is_output(item))
            else NotImplemented
        )
