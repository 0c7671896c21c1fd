"""The arrays that native code works on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Code = NDArray[np.int32]

NO_CODE = np.empty(0, np.int32)
CACHE_LINE = 8  # doubles


def new_memory(size: int) -> Floats:
    """Allocate zeros that start on a cache line, so that no vector straddles two.

    A vector may be read from the last of them.
    """
    spare = np.zeros(size + 2 * CACHE_LINE)
    return spare[-address(spare) // 8 % CACHE_LINE :][:size]


def padded(size: int) -> int:
    """Round up to an odd number of cache lines, so that stretches this far apart share no set."""
    return (-(-size // CACHE_LINE) | 1) * CACHE_LINE


def address(array: NDArray[Any] | None) -> int:
    """Tell where an array starts. Keep the array for as long as native code may look there."""
    return 0 if array is None else array.ctypes.data
