"""Record the two functions of an `Op` once, to be repeated wherever it is used."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from autograd.compiler.errors import OpaqueOp, package_of
from autograd.compiler.tracing.recording.recorder import Recorder
from autograd.compiler.tracing.recording.steps import Recording
from autograd.core.op import Op

_ENGINE = ("autograd", "math", "_operator", "builtins", "functools")


def is_built_in(op: Op) -> bool:
    """Tell the engine's own operations, which read no settings, from a user's."""
    modules = (getattr(f, "__module__", None) for f in (op.partials, op.forward))
    return all(package_of(module) in _ENGINE for module in modules)


class Rules:
    """The recordings that one compilation needs. It calls a user's functions through `run`."""

    def __init__(self, run: Callable[..., Any]) -> None:
        self._run = run
        self.of_user: dict[tuple[Op, str, int], Recording] = {}
        """These may read settings, so they serve for one trace. The engine's serve for good."""

    def get(self, op: Op, part: str, count: int) -> Recording:
        """Record the "forward" or the "partials" of `op`, as a function of `count` numbers."""
        if is_built_in(op):
            return _built_in_rule(op, part, count)
        if (key := (op, part, count)) not in self.of_user:
            self.of_user[key] = self._run(_record_rule, *key)
        return self.of_user[key]


def _record_rule(op: Op, part: str, count: int) -> Recording:
    recorder = Recorder()
    xs = [recorder.input(math.nan) for _ in range(count)]  # a rule may not look at its numbers
    try:
        if part == "forward":
            recorder.run(op.forward, *xs)
        else:
            recorder.run(op.slopes, xs[0], xs[1:])
        if recorder.recording.leaves:
            raise TypeError("it uses a Value that is not among its operands")
    except Exception as error:
        raise OpaqueOp(
            f"the {part} function of {op} does not run on Values; write it in the engine's "
            f"operations. It failed with: {error}"
        ) from error
    return recorder.recording


_built_in_rule = lru_cache(maxsize=512)(_record_rule)
