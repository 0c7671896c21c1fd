"""Read and write many leaves at once, several times faster than through their properties."""

from collections.abc import Iterable

from autograd.core.observing import untraceable
from autograd.core.value import Value


def read_data(leaves: Iterable[Value]) -> list[float]:
    """List each leaf's `data`."""
    untraceable("reads a Value's number")
    return [leaf._number for leaf in leaves]


def read_grads(leaves: Iterable[Value]) -> list[float]:
    """List each leaf's `grad`."""
    untraceable("reads a Value's grad")
    return [leaf._grad or 0.0 for leaf in leaves]


def write_data(leaves: Iterable[Value], numbers: Iterable[float]) -> None:
    """Set each leaf's `data`. The numbers must be Python floats."""
    untraceable("changes a Value")
    for leaf, number in zip(leaves, numbers, strict=True):
        leaf._number = number


def clear_grads(leaves: Iterable[Value]) -> None:
    """Forget each leaf's `grad`, which then reads as 0."""
    untraceable("changes a Value")
    for leaf in leaves:
        leaf._grad = None
