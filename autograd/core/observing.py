"""The hook through which other code, such as `jit`, follows a computation as it runs."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from autograd.core.op import Op
    from autograd.core.value import Scalar, Value


class Observer(Protocol):
    """What the engine calls at its three hooks."""

    def make(self, op: Op, operands: tuple[Scalar, ...], numbers: tuple[float, ...]) -> Value:
        """Compute a new node, in the engine's place."""

    def expose(self, value: Value) -> None:
        """Hear that Python reads or sets the `data` or `grad` of `value`."""

    def compare(self, test: Callable[[float, float], bool], a: Value, b: Scalar) -> Any:
        """Answer a comparison, in the engine's place."""


OBSERVER: ContextVar[Observer | None] = ContextVar("observer", default=None)
observing = OBSERVER.get

_last_write = object()


def note_write() -> None:
    """Record that some leaf's `data` has been set."""
    global _last_write
    _last_write = object()


def last_write() -> object:
    """Return a token that stays the same object for as long as no leaf's `data` is set.

    Take it before reading the leaves, so that a write from another thread is never missed.
    """
    return _last_write
