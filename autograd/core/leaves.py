"""Read and write many leaves at once, several times faster than through their properties."""

from collections.abc import Iterable, Sequence

from autograd.core.observing import note_write, observing
from autograd.core.value import Value


def _exposed(leaves: Iterable[Value]) -> Iterable[Value]:
    if observing():
        leaves = list(leaves)
        for leaf in leaves:
            leaf._expose()
    return leaves


def peek(value: Value) -> float:
    """Read a Value's number without telling the observer. For observers themselves."""
    return value._data


def read_data(leaves: Iterable[Value]) -> list[float]:
    """List each leaf's `data`."""
    return [leaf._data for leaf in _exposed(leaves)]


def read_grads(leaves: Iterable[Value]) -> list[float]:
    """List each leaf's `grad`."""
    return [leaf._grad or 0.0 for leaf in _exposed(leaves)]


def write_data(leaves: Sequence[Value], numbers: Sequence[float]) -> None:
    """Set each leaf's `data` to a Python float: all of them, even through a Ctrl-C."""
    if len(leaves) != len(numbers):
        raise ValueError(f"got {len(numbers)} numbers for {len(leaves)} leaves")
    _exposed(leaves)
    try:
        for leaf, number in zip(leaves, numbers):
            leaf._data = number
        note_write()
    except KeyboardInterrupt:
        write_data(leaves, numbers)
        raise


def clear_grads(leaves: Iterable[Value]) -> None:
    """Forget each leaf's `grad`, which then reads as 0."""
    for leaf in _exposed(leaves):
        leaf._grad = None
