"""Run a function on real numbers, record what it does, and refuse every way out of the graph."""

import math
import sys
import traceback
from collections.abc import Callable, Sequence
from contextvars import copy_context
from functools import lru_cache
from typing import Any, NoReturn

import numpy as np

from autograd.compiler.errors import TraceError, is_ours, user_line
from autograd.compiler.tracing.recording.integers import LIMIT, Integers
from autograd.compiler.tracing.recording.stand_ins import (
    Argument,
    Condition,
    Plain,
    Traced,
    stand_in_for,
)
from autograd.compiler.tracing.recording.steps import ONE, ZERO, Recording
from autograd.core.backward import topological_order
from autograd.core.choosing import take_op, where_op
from autograd.core.errors import MATH_ERRORS
from autograd.core.interop import to_float
from autograd.core.leaves import peek
from autograd.core.noise import noise
from autograd.core.notation import arity
from autograd.core.observing import OBSERVER
from autograd.core.op import Op
from autograd.core.table import absolute
from autograd.core.value import Scalar, Value
from autograd.nested import flatten, map_nested

MAX_NODES = 2_000_000
MAX_EDGES = 20_000_000

_CHOOSE = (
    "Compiled code repeats one fixed graph: stay with Value operations, and choose "
    "between results with where(a < b, p, q)."
)
_given = Op("given", float, lambda y: ())  # so that an input that a model keeps is no parameter
_arity = lru_cache(maxsize=512)(arity)
_VALUES = frozenset({Value, Traced, Argument})  # in eager code too


class Recorder:
    """Hears of every node that this thread makes, through `autograd.core.observing`."""

    def __init__(self, leaves: Sequence[Value] = ()) -> None:
        self.recording = Recording()
        self.failed = False
        """Whether eager code would have raised on these numbers. The trace goes on with NaN."""
        self.on_numbers = False
        """Whether eager code gets plain numbers for inputs, and not Values."""
        self.kind_of_input: dict[int, type] = {}
        """What eager code gets for each, by `id`. This and the next two are for `giveaways`."""
        self.asks_kinds = False
        """Whether the function may tell an input that is an integer from one that is a float."""
        self.tests_identity = ""
        """The name of a function that has `is True` or `is False`."""
        self.integers = Integers()
        self._user_compares = False
        self._refusal: TraceError | None = None
        self._steps: dict[int, int] = {}  # by id, which is sooner had than a Traced's hash
        self._nodes: list[Value] = []
        self._edges = 0
        self._guard, self._counts = ONE, True  # the guard, and whether it holds on these numbers
        self._add_leaves(leaves)

    def run(self, f: Callable[..., Any], *args: Any) -> Any:
        """Record `f(*args)`. The observer is set in a context of its own, so none is left set."""
        context = copy_context()
        context.run(OBSERVER.set, self)
        try:
            result = context.run(lambda: map_nested(lambda y: y, f(*args)))  # a generator too
        except Exception:
            if self._refusal is None:
                raise
        if self._refusal:  # even if `f` caught it
            raise self._refusal
        if self.tests_identity and self._user_compares:
            raise TraceError(
                f"{self.tests_identity} has `is True` or `is False`, and under trace a comparison "
                "is neither. Write `if flag:`, or choose with where(a < b, p, q)."
            )
        for variable, now in context.items():  # what `f` itself has set there must last
            if variable is not OBSERVER and variable.get(self) is not now:
                variable.set(now)
        steps = self.recording.steps
        for node in self._nodes:
            if node.op is None:
                step = self._steps[id(node)]
                steps[step] = "detach", steps[step][1][:1], ZERO
        self.recording.outputs = list(map(self.step_of, flatten(result)))
        earlier = [leaf for leaf in self.recording.leaves.values() if leaf.op]
        if earlier and not {*map(id, self._nodes)}.isdisjoint(map(id, topological_order(*earlier))):
            raise TraceError("the function computes in another thread, where it cannot be followed")
        return result

    def input(self, number: float, kind: type = Value) -> Value:
        """Make the node for a number that each call supplies, and eager code gets as a `kind`."""
        node = stand_in_for(kind)(number, "", _given)
        self.on_numbers, self.kind_of_input[id(node)] = kind is not Value, kind
        if kind in (int, np.int64):
            self.integers.add(id(node))
        return self._note(node, self.recording.input())

    def _note(self, node: Value, step: int) -> Value:
        self._steps[id(node)] = step
        self._nodes.append(node)
        return node

    def _add_leaves(self, values: Sequence[Value]) -> None:
        self._steps.update(zip(map(id, values), self.recording.add_leaves(values)))

    def step_of(self, x: Any) -> int:
        """Find the step of a Value or a plain number."""
        if not isinstance(x, Value):
            return self.recording.constant(x if type(x) is float else to_float(x))
        if id(x) not in self._steps:
            self._add_leaves([x])
        return self._steps[id(x)]

    def _steps_of(self, xs: tuple[Scalar, ...]) -> tuple[int, ...]:
        """Do what `step_of` does for each, but soon enough for a row of a thousand weights."""
        known = self._steps.get
        found: Any = tuple(map(known, map(id, xs)))
        if None not in found:
            return found  # type: ignore[no-any-return]
        if len(xs) > 3:
            new = [x for x, step in zip(xs, found) if step is None and type(x) is Value]
            self._add_leaves(list(dict.fromkeys(new)))
            found = map(known, map(id, xs))
        return tuple([step or self.step_of(x) for step, x in zip(found, xs)])

    def make(self, op: Op, operands: tuple[Scalar, ...], numbers: tuple[float, ...]) -> Value:
        """Compute a new node, and record it."""
        if len(operands) not in _arity(op):
            raise TypeError(f"{op.name} cannot take {len(operands)} operands")
        try:
            number = op.forward(*numbers)
        except MATH_ERRORS:
            number, self.failed = math.nan, self.failed or self._counts
        args = self._steps_of(operands)
        if op is take_op and len(args) == 3 and type(operands[0]) is Condition:
            step = self.recording.add(where_op, (args[0], args[2], args[1]))  # which is leaner
        else:
            step = self.recording.add(op, args, self._guard)
        self._edges += len(args)
        if step > MAX_NODES or self._edges > MAX_EDGES:
            self.refuse(
                f"takes the graph past {MAX_NODES:,} nodes or {MAX_EDGES:,} edges",
                "Compile a smaller part, such as one example or a stretch of the loop.",
            )
        if op is noise and self._guard != ONE:  # eager code would not count a draw that it skips
            self.refuse("draws a random number in a branch of where", "Draw it beforehand.")
        if self.on_numbers and type(operands[0]) is Condition and len(_arity(op)) == len(args) == 1:
            self.refuse(f"takes {op.name} of a comparison", "Make it a number: 1.0 * (a < b).")
        if op is take_op:  # eager code has the very item that is taken
            is_value = _VALUES.issuperset(map(type, operands[1:]))
        else:
            is_value = not _VALUES.isdisjoint(map(type, operands))
        node = self._note((Traced if is_value else Plain)(number, "", op, operands, numbers), step)
        if self.integers and self.integers.follow(node, op, operands):
            add, limit = self.recording.add, self.step_of(LIMIT)
            add("require", (add("lt", (add(absolute, (step,)), limit)),), self._guard)
        return node

    def compare(self, test: Callable[[float, float], bool], a: Value, b: Scalar) -> Value:
        """Record a comparison."""
        caller = sys._getframe(2).f_globals.get("__name__")
        is_numpy_s = caller == "autograd.core.arrays"
        self._user_compares = self._user_compares or is_numpy_s or not is_ours(caller)
        holds = test(peek(a), peek(b) if isinstance(b, Value) else b)
        step = self.recording.add(test.__name__, (self.step_of(a), self.step_of(b)))
        node = self._note(Condition(1.0 if holds else 0.0, "", _given), step)
        if is_numpy_s and self.on_numbers:
            self.integers.add(id(node))
        return node

    def guarded(self, condition: Scalar, branch: Callable[[], Any]) -> Any:
        """Record `branch`, whose failures count only where `condition` is not 0."""
        outer = guard, counts = self._guard, self._counts
        self._guard = inner = self.step_of(condition)
        if guard != ONE and inner != ZERO:
            self._guard = ZERO if guard == ZERO else self.recording.add("*", (guard, inner))
        self._counts = counts and isinstance(condition, Value) and peek(condition) != 0
        try:
            return branch()
        finally:
            self._guard, self._counts = outer

    def require(self, condition: Value) -> None:
        """Record that a run must fail where `condition` is 0."""
        self.recording.add("require", (self.step_of(condition),), self._guard)
        self.failed = self.failed or (self._counts and not peek(condition))

    def expose(self, value: Value) -> None:
        """Refuse to let a number out of the graph."""
        self.refuse("reads, changes or branches on a Value", _CHOOSE)

    def refuse(self, action: str, advice: str) -> NoReturn:
        """Raise `TraceError`, and remember it in case the function swallows it."""
        if self._refusal is None:
            place = user_line(traceback.walk_stack(sys._getframe()))
            self._refusal = TraceError(f"{place} {action}. {advice}")
        raise self._refusal
