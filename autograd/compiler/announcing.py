"""Lists, objects and classes that announce each change to themselves.

While none has, a snapshot need not compare them. So the proof that no weight of a model has been
replaced takes the same short time however many weights there are.
"""

from functools import wraps
from typing import Any, cast

_last_change = object()


def last_change() -> object:
    """Return a token that stays the same object for as long as no change is announced."""
    return _last_change


def _announced[F](method: F) -> F:
    call: Any = method

    @wraps(call)
    def change(*args: Any, **options: Any) -> Any:
        global _last_change
        try:
            return call(*args, **options)
        finally:
            _last_change = object()

    return cast("F", change)


class AnnouncingList[T](list[T]):
    """A list in every other way."""

    __slots__ = ()


for _name in (
    *("append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort"),
    *("__setitem__", "__delitem__", "__iadd__", "__imul__"),
):
    setattr(AnnouncingList, _name, _announced(getattr(list, _name)))


class Announcing:
    """An object that announces what is assigned to it. A write to its `__dict__` goes unheard."""

    __slots__ = ()

    @_announced
    def __setattr__(self, name: str, item: Any) -> None:
        super().__setattr__(name, item)

    @_announced
    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)


class AnnouncingType(type):
    """The class of classes that announce a change to their own attributes."""

    __setattr__ = _announced(type.__setattr__)
    __delattr__ = _announced(type.__delattr__)


_SETTERS = Announcing.__setattr__, AnnouncingType.__setattr__


def announces(item: Any) -> bool:
    """Tell whether `item` does."""
    kind: Any = type(item)
    return kind is AnnouncingList or kind.__setattr__ in _SETTERS
