"""Where compiled code is kept between calls."""

import gc
import threading
from collections.abc import Callable, Hashable, Sequence
from operator import is_
from typing import Any

from autograd.compiler.layout import Floats, Layout
from autograd.compiler.program import Program
from autograd.compiler.tracing.recording.lowering import lower
from autograd.compiler.tracing.recording.rules import Rules
from autograd.compiler.tracing.recording.slopes import Slopes
from autograd.compiler.tracing.recording.steps import Recording
from autograd.compiler.tracing.watching.kinds import Unwatched
from autograd.compiler.tracing.watching.watch import Watch

type Derive = Callable[[Slopes], None]
"""Adds derivatives to `slopes.recording`, and sets its outputs."""


class Compilation:
    """One function compiled for one layout of its arguments. Hold `lock` to check and to use it.

    A new trace repeats only as much of the work as it has changed: the same recording keeps its
    program, and a program of the same shape keeps its tape.
    """

    program: Program
    results: Layout
    read: Callable[[Floats], Any]
    """Arranges the outputs as `results`."""
    kinds: Sequence[object] = ()
    """The classes of the numbers in the examples, if the function asks about them."""
    draws = False
    """Whether it has `noise`, and so needs a key."""
    native: Any = None
    """The tape with its memory: a `Runner` or a `Descent`."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.watch: Watch | None = None
        """The proof that the tape stands. It is set last, so a Ctrl-C leaves nothing half made."""
        self.changed_state = False
        """Whether the last run did. Once is no harm: it may only have filled a cache."""
        self._recording: Recording | None = None

    def stands(self, *roots: object) -> bool:
        """Tell whether it is certain that these functions would be traced as they last were."""
        watch = self.watch
        return watch is not None and all(map(is_, roots, watch.roots)) and watch.holds()

    def is_only_in_doubt(self, *roots: object) -> bool:
        """Tell whether nothing has changed but, perhaps, what cannot be watched."""
        watch = self.watch
        if watch is None or not watch.doubt():
            return False
        return all(map(is_, roots, watch.roots)) and watch.sees_no_change()

    def next_watch(self, *roots: object, thorough: bool = True) -> Watch:
        """Give the watch for a new trace. The last will do, if it was only in doubt."""
        watch = self.watch if self.is_only_in_doubt(*roots) else None
        self.watch = None
        if watch is None:
            return Watch(*roots, thorough=thorough)
        watch.resume()
        return watch

    def update(
        self,
        recording: Recording,
        derive: Derive | None,
        build: Callable[[Program], Any],
        watch: Watch,
        strict: bool = True,
    ) -> None:
        """Bring `native` in line with `recording`. The rules of users' Ops run under `watch`."""
        self.watch = None
        if self._recording is not None and recording.same_as(self._recording):
            return
        self._recording, rules, whole = None, Rules(watch.run), recording
        native, self.native = self.native, None
        collecting = gc.isenabled()
        try:
            gc.disable()  # it would go through each new tuple many times, and find no cycle
            if derive:
                derive(Slopes(whole := recording.copy(), rules))
            program = lower(whole, rules, strict)
            if native is None or not program.same_as(self.program):
                native = build(program)
            else:
                native.adopt(program)
        finally:
            if collecting:
                gc.enable()
        self.program, self.native = program, native
        self._recording = None if rules.of_user else recording


class Cache(Unwatched):
    """The newest few compilations of one function or model. A copy or a pickle starts empty."""

    def __init__(self, size: int, owner: int = 0) -> None:
        self.owner = owner
        """The `id` of the model that keeps it, by which a shallow copy knows to start its own."""
        self._size, self._warned = size, False
        self._entries: dict[Hashable, Any] = {}
        self._lock = threading.Lock()

    def get[T](self, key: Hashable, new: Callable[[], T]) -> T:
        """Return the entry for `key`, which may be a `new` one."""
        if (entry := self._entries.get(key)) is None:
            with self._lock:
                entry = self._entries.setdefault(key, new())
                if len(self._entries) > self._size:
                    del self._entries[next(iter(self._entries))]
        return entry  # type: ignore[no-any-return]

    def find(self, key: Hashable) -> Any:
        """Return the entry for `key`, or None."""
        return self._entries.get(key)

    def first_warning(self) -> bool:
        """Tell whether this is the first time of asking."""
        first, self._warned = not self._warned, True
        return first

    def __reduce__(self) -> tuple[Any, ...]:
        return Cache, (self._size,)
