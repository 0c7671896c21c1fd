"""Hear which code runs in this thread, and what it calls, through `sys.monitoring`."""

import gc
import sys
import threading
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, Protocol

from autograd.compiler.errors import is_ours

_monitoring, _EVENTS = sys.monitoring, sys.monitoring.events
_HEARD = _EVENTS.PY_START | _EVENTS.CALL | _EVENTS.EXCEPTION_HANDLED


class Listener(Protocol):
    """What is told."""

    def starts(self, frame: FrameType) -> None:
        """Hear that a function is about to run."""

    def calls(self, frame: FrameType, callee: Any, first: Any) -> bool:
        """Hear of a call that is about to be made, with its first argument. Tell if it matters."""

    def catches(self, frame: FrameType, error: BaseException) -> None:
        """Hear that an error has come to a handler."""


_listeners: dict[int, Listener] = {}  # by thread
_lock = threading.RLock()


def listen[T](listener: Listener, f: Callable[..., T], *args: Any) -> T:
    """Run `f(*args)`, and tell `listener` of all but the engine's own part in it."""
    thread = threading.get_ident()
    outer, collecting = _listeners.get(thread), gc.isenabled()
    try:
        gc.disable()  # or its callbacks and finalizers would be heard as part of the run
        with _lock:
            _listeners[thread] = listener
            _monitoring.set_events(_TOOL, _HEARD)
        return f(*args)
    finally:
        with _lock:
            _listeners.pop(thread, None)
            if outer:
                _listeners[thread] = outer
            if collecting:
                gc.enable()
            if not _listeners:
                _monitoring.set_events(_TOOL, _EVENTS.NO_EVENTS)


def is_listening() -> bool:
    """Tell whether this thread is inside `listen`."""
    return bool(_listeners) and threading.get_ident() in _listeners


def _is_engine(frame: FrameType) -> bool:
    """Tell code that reads nothing of the user's by name. That of `nn`'s layers does."""
    module = f"{frame.f_globals.get('__name__')}."
    return module.startswith(("autograd.", "nn.training.", "namedtuple_"))


def _on_start(code: CodeType, offset: int) -> object:
    if _is_engine(frame := sys._getframe(1)):
        return _monitoring.DISABLE  # for good, so that the engine runs at full speed
    if listener := _listeners.get(threading.get_ident()):
        listener.starts(frame)
    return None


def _on_call(code: CodeType, offset: int, callee: Any, first: Any) -> object:
    if _is_engine(frame := sys._getframe(1)):
        return _monitoring.DISABLE
    listener = _listeners.get(threading.get_ident())
    if listener and not listener.calls(frame, callee, first):
        # A line of `nn` that calls nothing of note once never does. A user's line may.
        return _monitoring.DISABLE if is_ours(frame.f_globals.get("__name__")) else None
    return None


def _on_catch(code: CodeType, offset: int, error: BaseException) -> None:
    if listener := _listeners.get(threading.get_ident()):
        listener.catches(sys._getframe(1), error)


# Python has room for six tools, and means 0, 1, 2 and 5 for debuggers, profilers and the like.
_TOOL = next(i for i in (4, 3, 5, 2, 1, 0) if _monitoring.get_tool(i) in (None, "stepgrad"))
if _monitoring.get_tool(_TOOL) is None:
    _monitoring.use_tool_id(_TOOL, "stepgrad")
_monitoring.register_callback(_TOOL, _EVENTS.PY_START, _on_start)
_monitoring.register_callback(_TOOL, _EVENTS.CALL, _on_call)
_monitoring.register_callback(_TOOL, _EVENTS.EXCEPTION_HANDLED, _on_catch)
