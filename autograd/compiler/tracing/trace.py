"""Run a function on stand-in Values, and record what it does as a `Program`."""

import math
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NoReturn

from autograd.compiler.errors import TraceError, user_line
from autograd.compiler.layout import Layout, as_arguments
from autograd.compiler.program import Program, compiles
from autograd.compiler.tracing.watch import Watch
from autograd.core.choosing import Undecided
from autograd.core.derivatives import slope_matrix
from autograd.core.interop import to_float
from autograd.core.leaves import peek
from autograd.core.modes import slope_graphs
from autograd.core.notation import arity
from autograd.core.observing import OBSERVER, observing
from autograd.core.op import Op
from autograd.core.value import Value
from autograd.nested import flatten

MAX_NODES = 2_000_000
MAX_EDGES = 20_000_000
_arity = cache(arity)


class Traced(Value):
    """A node that was made under trace."""

    __slots__ = ()


@slope_graphs.register
def _(node: Traced) -> Sequence[Any]:
    recorder: Any = observing()
    before, recorder._in_rule = recorder._in_rule, True
    found = node.op.slopes(node, node.operands)  # type: ignore[union-attr]
    recorder._in_rule = before
    return found


class Condition(Undecided):
    """A comparison under trace: 1 or 0 when the program runs. Like a bool, it has no gradient."""

    __slots__ = ()

    def __and__(self, other: Any) -> Any:
        return self * other != 0

    def __or__(self, other: Any) -> Any:
        return self + other != 0

    __rand__, __ror__ = __and__, __or__

    def guard(self, branch: Callable[[], Any]) -> Any:
        return branch()

    def require(self) -> bool:
        _ = 1 / self
        return True


class Recorder:
    """Hears of every node that this thread makes, through `autograd.core.observing`."""

    def __init__(self) -> None:
        self.program = Program()
        self.refusal: TraceError | None = None
        self._lines: dict[Value, int] = {}
        self._edges = 0
        self._in_rule = False

    def input(self) -> Value:
        """Make a stand-in for one number that each call supplies."""
        self.program.inputs.append(self.program.source("input"))
        return self._stand_in(self.program.inputs[-1])

    def _stand_in(self, line: int, kind: type[Value] = Value) -> Value:
        leaf = kind(math.nan)
        self._lines[leaf] = line
        return leaf

    def line(self, x: Any) -> int:
        """Find the line of a Value or a plain number."""
        if not isinstance(x, Value):
            return self.program.constant(x if type(x) is float else to_float(x))
        if x not in self._lines:
            self._lines[x] = line = self.program.source("leaf")
            self.program.leaves[line] = x
        return self._lines[x]

    def expose(self, value: Value) -> None:
        """Refuse to let a number out of the graph."""
        self.refuse("reads, changes or branches on a Value")

    def make(self, op: Op, operands: tuple[Any, ...], numbers: tuple[float, ...]) -> Value:
        """Record a new node."""
        node, program = Traced(math.nan, "", op, operands, numbers), self.program
        self._edges += len(operands)
        if len(self._lines) > MAX_NODES or self._edges > MAX_EDGES:
            self.refuse(
                f"takes the graph past {MAX_NODES:,} nodes or {MAX_EDGES:,} edges, its backward "
                "pass included",
                "Compile a smaller part, such as one example or a stretch of the loop.",
            )
        if compiles(op):
            if len(operands) not in _arity(op):
                raise TypeError(f"{op.name} cannot take {len(operands)} operands")
            lines = list(map(self.line, operands))
            # A rule also computes slopes that nobody wants, and those may fail harmlessly.
            line = program.emit(op.name, *lines) if self._in_rule else program.apply(op, lines)
        else:
            try:
                line = self.line(op.forward(*operands))
            except (TypeError, AttributeError, TraceError) as error:
                self.refusal = None
                self.refuse(
                    f"uses {op}, whose forward function does not run on Values",
                    f"Write it in the engine's operations. It failed with: {error}",
                )
        self._lines[node] = line
        return node

    def compare(self, test: Callable[..., bool], a: Value, b: Any) -> Value:
        """Record a comparison."""
        return self._stand_in(
            self.program.emit(test.__name__, self.line(a), self.line(b)), Condition
        )

    def adjoints(self, root: Value, wanted: list[Value]) -> list[Value]:
        """Record a backward pass."""
        before, self._in_rule = self._in_rule, True
        (found,) = slope_matrix([root], wanted)
        self._in_rule = before
        return [g if isinstance(g, Value) else Value(g) for g in found]

    def refuse(self, action: str, advice: str = "") -> NoReturn:
        """Raise `TraceError`, and remember it in case the function swallows it."""
        advice = advice or (
            "Compiled code repeats one fixed graph: stay with Value operations, and choose "
            "between results with where(a < b, p, q)."
        )
        place = user_line(traceback.walk_stack(None))
        self.refusal = self.refusal or TraceError(f"{place} {action}. {advice}")
        raise self.refusal


@contextmanager
def recording() -> Iterator[Recorder]:
    """Record this thread's Value operations. Any failure comes out as a `TraceError`."""
    token = OBSERVER.set(recorder := Recorder())
    try:
        yield recorder
    except TraceError:
        raise
    except Exception as error:
        place = user_line(reversed(list(traceback.walk_tb(error.__traceback__))))
        raise TraceError(
            f"{place} fails when every argument is a Value: {error!r}. A count or an index "
            "cannot be an argument; close over it instead."
        ) from error
    finally:
        OBSERVER.reset(token)
    if recorder.refusal:
        raise recorder.refusal


Extend = Callable[[Recorder, list[Value], Any], Sequence[Any]]


def trace(
    f: Callable[..., Any], layout: Layout, example: Callable[[], Any], extend: Extend | None = None
) -> tuple[Program, Any]:
    """Record `f` on arguments like `example()`, and return the program and the result.

    It runs twice, to show that it repeats. `extend(recorder, inputs, result)` may record more
    outputs, such as gradients. If tracing fails, what `f` changed is put back, so that it can run
    eagerly instead.
    """

    def forward(recorder: Recorder) -> tuple[list[Value], Any]:
        xs = [recorder.input() for _ in range(layout.size)]
        result = f(*as_arguments(layout, xs))
        recorder.program.outputs = list(map(recorder.line, flatten(result)))
        return xs, result

    if layout.size > MAX_NODES:
        raise TraceError(
            f"the arguments hold over {MAX_NODES:,} numbers: use map for many examples"
        )
    before = Watch(f)
    try:
        with recording() as recorder:
            forward(recorder)
        first = _summary(recorder.program)
        with recording() as recorder:
            xs, result = forward(recorder)
            if _summary(recorder.program) != first or before.drew_random_numbers():
                raise TraceError(
                    "the function builds a different graph from call to call: it draws random "
                    "numbers, as dropout does, or keeps state. Pass those in as arguments."
                )
            if extend:
                recorder.program.outputs += map(recorder.line, extend(recorder, xs, result))
    except BaseException as error:
        before.put_back()
        if isinstance(error, TraceError) and error.__cause__:
            _rehearse(f, example(), before)
        raise
    return recorder.program, result


def _rehearse(f: Callable[..., Any], arguments: Any, before: Watch) -> None:
    """Run `f` eagerly. If it fails that way too, its own error says more than a `TraceError`."""
    try:
        f(*arguments)
    except Exception as error:
        error.__suppress_context__ = True
        raise
    finally:
        before.put_back()


def _summary(program: Program) -> object:
    numbers = [*program.constants.values(), *(peek(leaf) for leaf in program.leaves.values())]
    return program.lines, program.outputs, list(map(float.hex, numbers))
