"""Where compiled code is kept between calls."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Cache:
    """The newest few compiled variants of one function. A copy or a pickle of it starts empty."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._entries: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def get(self, key: Hashable, build: Callable[[], T]) -> T:
        """Return the entry for `key`, built anew if it is missing or its `watch` has changed."""
        with self._lock:
            entry = self._entries.get(key)
            if entry is None or entry.watch.changed():
                self._entries[key] = entry = build()
                if len(self._entries) > self._size:
                    del self._entries[next(iter(self._entries))]
            return cast(T, entry)

    def __reduce__(self) -> tuple[Any, ...]:
        return Cache, (self._size,)
