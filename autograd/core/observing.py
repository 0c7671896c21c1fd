"""The hook through which `jit` watches a function run. Eager code pays one test of a dict."""

from threading import get_ident
from typing import Any

RECORDERS: dict[int, Any] = {}
"""The `jit.trace.Recorder` of each thread that is tracing; empty otherwise."""


def recorder() -> Any:
    """Return this thread's recorder, or None."""
    return RECORDERS.get(get_ident())


def untraceable(action: str) -> None:
    """Raise `TraceError` if this thread is tracing: compiled code could not repeat `action`."""
    if watcher := recorder():
        watcher.refuse(action)
