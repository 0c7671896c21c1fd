"""Prove that nothing a function reads has changed, or else say that it cannot be proved.

As each piece of code starts to run, and so before it can change anything, the watch copies what
the names in that code lead to. Later it compares. That one comparison answers two questions: did
the run change state, and does its recording still stand?
"""

import builtins
import re
import sys
import traceback
from collections.abc import Callable
from types import BuiltinFunctionType, FrameType, MethodType, ModuleType
from typing import Any

from autograd.compiler.checksum import checksum
from autograd.compiler.errors import package_of, user_line
from autograd.compiler.tracing.recording import giveaways
from autograd.compiler.tracing.recording.rules import is_built_in
from autograd.compiler.tracing.watching import chance, monitor
from autograd.compiler.tracing.watching.kinds import space_of
from autograd.compiler.tracing.watching.names import uses_of
from autograd.compiler.tracing.watching.origins import REACH_OUTSIDE, Origin
from autograd.compiler.tracing.watching.reach import Reach
from autograd.core.op import OPS
from autograd.core.value import Value

_READ_BY_NAME = ("getattr", "vars", "__getattribute__", "__getstate__", "__reduce_ex__")
_ATTRIBUTE_IN_FORMAT = re.compile(r"\{[^}:]*\.")  # as in "{0.rate}"


class Watch:
    """All that some functions, its `roots`, can read in the code that they were seen to run.

    With no roots it is blind, and always `holds`. Unless it is `thorough`, it may miss that a
    run changes something that it has a `doubt` about.
    """

    def __init__(self, *roots: object, thorough: bool = True) -> None:
        self.roots = roots
        self._reach = reach = Reach(with_checksums=thorough)
        self._started: set[tuple[int, int]] = set()
        self._imports: set[str] = set()  # those that the run was the first to load
        self._draw: str | None = None
        self._reads_clock = False
        self.caught: list[str] = []
        """Where, in the last run, the user's code caught an error that is about a thing's kind."""
        for root in roots:
            reach.origins.adopt(getattr(root, "__module__", None))
        if roots:  # a row that the user has added is reached as a method, with no name of its own
            rows = [op for op in OPS.values() if not is_built_in(op)]
            self.add(*roots, *rows, *chance.hidden_generators())

    def add(self, *items: object) -> None:
        """Watch these too."""
        for item in items if self.roots else ():
            self._reach.follow(item, getattr(type(item), "__name__", ""))
        self._reach.explore()

    def run[T](self, f: Callable[..., T], *args: Any) -> T:
        """Call `f`, and watch what the code that runs can read."""
        self.caught = []
        return monitor.listen(self, f, *args)

    def finish(self, steps: int) -> None:
        """Complete the watch, for a recording of this many steps."""
        self._reach.finish(steps)
        if "label" in self._reach.names.of_user:
            self._reach.snapshot.add_labels()
        for name in self._imports - sys.modules.keys():
            self._reach.suspect(f"`{name}`")

    def resume(self) -> None:
        """Serve for another trace, with the copies that were made for the last."""
        self._reach.generators = [(g, chance.state_of(g)) for g, _ in self._reach.generators]

    def holds(self) -> bool:
        """Tell whether it is certain that nothing has changed."""
        reach = self._reach
        return not (reach.doubt or self._imports) and reach.snapshot.holds()

    def sees_no_change(self) -> bool:
        """Tell whether all that could be watched is as it was."""
        return self._reach.snapshot.holds()

    def doubt(self) -> str | None:
        """Name something in reach that cannot be watched."""
        return self._reach.doubt

    def random_draw(self) -> str | None:
        """Say where the runs so far drew a random number, if they did."""
        if any(chance.state_of(generator) != then for generator, then in self._reach.generators):
            return self._draw or "the function"
        return self._draw

    def changed_state(self) -> str | None:
        """Say why the next run may differ from those so far."""
        if name := self._reach.snapshot.first_change():
            return f"changes `{name}`"
        for item, name, then in self._reach.checksums:
            if then is None or checksum(item) != then:
                return f"{'may change' if then is None else 'changes'} `{name}`"
        return "reads the clock" if self._reads_clock else None

    def reads(self, item: object, name: str) -> bool:
        """Tell whether the user's code may have read this attribute of `item`."""
        return name in self._reach.names.of_user and id(item) in self._reach.seen

    # What the monitor reports.

    def starts(self, frame: FrameType) -> None:
        """Follow the names in code that is about to run."""
        code, space, reach = frame.f_code, frame.f_globals, self._reach
        if self._is_users(frame):
            giveaways.check_start(frame)
        if not self.roots or (id(code), id(space)) in self._started or _is_importing(frame):
            return
        self._started.add((id(code), id(space)))
        reach.seen[id(code)], origin = code, reach.origins.of(space.get("__name__"))
        attributes = uses_of(code).attributes if origin is Origin.USER else code.co_names
        if "__dict__" in attributes and origin in (Origin.USER, Origin.OURS):
            reach.names.use_all()
        if origin is Origin.USER:
            self._start_user_code(frame)
        else:  # a library's own variables are its own affair
            reach.names.use([*attributes, id(code)], attributes)
            reach.explore()
        if origin is Origin.OURS:  # but a student may well replace a function of `nn`
            for name in space.keys() & code.co_names:
                reach.names.pin(space, name)
        if origin is Origin.FOREIGN and code.co_qualname == "__getattr__":  # as in scipy.io
            reach.suspect(f"`{space['__name__']}`")

    def _start_user_code(self, frame: FrameType) -> None:
        code, space, reach = frame.f_code, frame.f_globals, self._reach
        uses = uses_of(code)
        reach.names.use([id(code)], ())
        reach.names.use_as_user(uses, space)
        for name in uses.imports:
            for module in name, package_of(name):
                reach.names.look_up(sys.modules, module, is_name=False)
            self._imports |= {name} - sys.modules.keys()
        for name in uses.attributes & vars(Value).keys():  # a method that the user may replace
            reach.names.pin(space_of(Value), name)
        for name in uses.variables - space.keys():
            if name in REACH_OUTSIDE:
                reach.suspect(f"`{name}`")
            elif not callable(frame.f_builtins.get(name)):  # a setting that was put there
                reach.names.look_up(frame.f_builtins, name)
        reach.explore()
        if "__globals__" in uses.attributes:
            reach.suspect("`__globals__`")
        if id(code) not in reach.code:  # it was called by way of something that was not followed
            reach.suspect(f"`{code.co_name}`")
        reach.code.update(map(id, code.co_consts))  # the functions that it defines

    def calls(self, frame: FrameType, callee: Any, first: Any) -> bool:
        """Notice the calls that read more than the names in the code tell."""
        kind, reach = type(callee), self._reach
        if self._is_users(frame):
            giveaways.check_call(frame, callee, first)
        if kind is BuiltinFunctionType or kind is MethodType:
            owner = callee.__self__
        elif kind.__name__.endswith(("_descriptor", "cython_function_or_method")):
            owner = first
        else:
            return False
        name = getattr(callee, "__name__", None)
        if name in _READ_BY_NAME or (name == "hasattr" and type(first) is ModuleType):
            reach.names.use_whole(first if owner is builtins else owner)
            reach.explore()
        elif name in ("format", "format_map") and type(owner) is str:
            if _ATTRIBUTE_IN_FORMAT.search(owner):
                reach.names.use_all()
                reach.explore()
        elif chance.is_draw(callee, owner):
            if self.roots and self._draw is None and not _is_importing(frame):
                self._draw = user_line(traceback.walk_stack(frame))
        elif chance.is_clock(callee):  # a library that reads it only writes a log
            if self.roots and self._is_users(frame) and not _is_importing(frame):
                self._reads_clock = True
        else:
            return False
        return True

    def catches(self, frame: FrameType, error: BaseException) -> None:
        """Note a `try` by which the user's code may tell a plain number from a Value."""
        if isinstance(error, (AttributeError, TypeError)) and self._is_users(frame):
            self.caught.append(frame.f_code.co_qualname)

    def _is_users(self, frame: FrameType) -> bool:
        return self._reach.origins.of(frame.f_globals.get("__name__")) is Origin.USER


def _is_importing(frame: FrameType | None) -> bool:
    """Tell whether the watched run is only loading a module here, which it does but once."""
    while frame and frame.f_code is not monitor.listen.__code__:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False
