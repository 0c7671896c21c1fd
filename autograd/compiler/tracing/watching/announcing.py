"""Lists and objects that announce each change to themselves.

While none has, a snapshot need not compare them. So the proof that no weight of a model has been
replaced takes the same short time however many weights there are.
"""

from functools import wraps
from typing import Any

_last_change = object()


def last_change() -> object:
    """Return a token that stays the same object for as long as no change is announced."""
    return _last_change


def _announced(method: Any) -> Any:
    @wraps(method)
    def change(*args: Any, **options: Any) -> Any:
        global _last_change
        try:
            return method(*args, **options)
        finally:
            _last_change = object()

    return change


class AnnouncingList[T](list[T]):
    """A list in every other way."""

    __slots__ = ()

    __setitem__, __delitem__ = map(_announced, (list.__setitem__, list.__delitem__))
    __iadd__, __imul__ = map(_announced, (list.__iadd__, list.__imul__))
    append, extend, insert = map(_announced, (list.append, list.extend, list.insert))
    pop, remove, clear = map(_announced, (list.pop, list.remove, list.clear))
    sort, reverse = map(_announced, (list.sort, list.reverse))


class Announcing:
    """An object that announces a change to its slots. Its `__dict__` must still be compared."""

    __slots__ = ()

    __setattr__, __delattr__ = map(_announced, (object.__setattr__, object.__delattr__))


def announces(item: Any) -> bool:
    """Tell whether `item` does."""
    kind: Any = type(item)
    return kind is AnnouncingList or kind.__setattr__ is Announcing.__setattr__
