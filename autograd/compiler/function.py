"""What `jit(f)` returns."""

import functools
import inspect
import math
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from autograd.compiler import questions
from autograd.compiler.cache import Cache, Compilation
from autograd.compiler.errors import OpaqueOp, TraceError
from autograd.compiler.layout import (
    Floats,
    HoldsValues,
    Layout,
    as_arguments,
    join,
    numbers_in,
    reader,
    split,
    stack,
)
from autograd.compiler.native.kernel import lanes_for
from autograd.compiler.native.runner import Runner
from autograd.compiler.program import Program
from autograd.compiler.questions import Question
from autograd.compiler.tracing.recording import is_tracing, trace
from autograd.compiler.tracing.watching.monitor import is_listening
from autograd.core.value import Value
from autograd.nested import map_nested

_OURS = (str(Path(__file__).parent),)


class Compiled:
    """A function of Values, run natively on numbers and arrays. It traces once for each shape.

    Given Values, or inside another trace, it runs `f` itself, so that no graph is cut.
    """

    def __init__(self, f: Callable[..., Any], frozen: bool = False, strict: bool = True) -> None:
        if not callable(f):
            raise TypeError(f"jit takes a function, got {type(f).__name__}")
        if inspect.isfunction(f) and f.__code__.co_varnames[:1] == ("self",):
            raise TypeError("jit cannot decorate a method; compile it bound, as jit(thing.method)")
        functools.update_wrapper(self, f, updated=())
        self.f, self._frozen, self._strict, self._cache = f, frozen, strict, Cache(size=64)

    def __call__(self, /, *args: Any, **named: Any) -> Any:
        return self._answer(questions.VALUE, args, named)

    def value_and_grad(self, /, *args: Any, **named: Any) -> Any:
        """Return `f(*args)`, and a tuple with its gradient along each argument."""
        return self._answer(questions.VALUE_AND_GRAD, args, named)

    def jacobian(self, /, *args: Any, **named: Any) -> Any:
        """Return the slope of each result along each number of the first argument.

        >>> Compiled(lambda x, k: [k * x[0], x[0] * x[1]]).jacobian([2, 3], 10)
        array([[10.,  0.],
               [ 3.,  2.]])
        """
        return self._answer(questions.JACOBIAN, args, named)

    def hessian(self, /, *args: Any, **named: Any) -> Any:
        """Return the second derivatives of the one result along the first argument."""
        return self._answer(questions.HESSIAN, args, named)

    def _answer(self, question: Question, args: tuple[Any, ...], named: dict[str, Any]) -> Any:
        if named:
            args = self._by_position(args, named)
        chunks: list[Any] = []
        try:
            layout = split(args, chunks)
        except HoldsValues:
            return question.eagerly(self.f, _as_values(args))
        if is_tracing():
            return question.eagerly(self.f, _as_values(args))
        if is_listening():  # an eager run that is being watched must show what `f` reads too
            layout, numbers = numbers_in(question.eagerly(self.f, _as_values(args)))
            return reader(layout)(numbers)
        compiled = self._cache.get((layout, question, 0), Compilation)
        with compiled.lock:
            if not compiled.stands(self.f):
                self._trace(compiled, question, layout, join(chunks), 0)
            found = compiled.native and compiled.native.run(chunks)
            if found is None:
                return compiled.read(self._eagerly(compiled, question, layout, join(chunks)))
            return compiled.read(question.arrange(layout, found))

    def map(self, /, *args: Any, **named: Any) -> Any:
        """Call `f` for each example along the arguments' first axis, and stack the results."""
        args = self._by_position(args, named) if named else args
        if not args:
            raise TypeError("map needs at least one argument")
        if is_tracing():
            return [self(*example) for example in zip(*args, strict=True)]
        labels = [x.index for x in args if hasattr(x, "axes")]
        if not all(labels[0].equals(other) for other in labels[1:]):
            raise TypeError("these pandas objects have different labels: align them first")
        layouts, sources = zip(*map(stack, args), strict=True)
        count, *others = counts = [len(source) for source in sources]
        if count == 0 or set(others) - {count}:
            raise ValueError(f"map needs the same number of examples, at least 1; got {counts}")
        layout, lanes = Layout(tuple, (), layouts), lanes_for(count)

        def row(i: int) -> Floats:
            return join([matrix[i] for matrix in sources])

        def eagerly(i: int) -> Floats:
            try:
                return self._eagerly(compiled, questions.VALUE, layout, row(i))
            except Exception as error:
                error.add_note(f"at example {i}")
                raise

        if is_listening():
            found = [numbers_in(self.f(*_arguments(layout, row(i)))) for i in range(count)]
            return reader(found[0][0])(np.array([numbers for _, numbers in found]))
        compiled = self._cache.get((layout, questions.VALUE, lanes), Compilation)
        with compiled.lock:
            done: list[Floats] = []  # a trace that changes state is that example's one run
            while not compiled.stands(self.f) and len(done) < min(count, 2):
                result = self._trace(compiled, questions.VALUE, layout, row(len(done)), lanes)
                if not compiled.changed_state:
                    break
                done.append(eagerly(len(done)) if result is None else result)
            if compiled.native is None or compiled.changed_state:
                return compiled.read(np.array([*done, *map(eagerly, range(len(done), count))]))
            rest = [matrix[len(done) :] for matrix in sources]
            rows = compiled.native.map(rest, lambda i: eagerly(len(done) + i))
            return compiled.read(np.vstack([*done, rows]) if done else rows)

    def tape(self, *args: Any, gradient: bool = False) -> Program:
        """Return the program for arguments of this shape, to print.

        >>> print(Compiled(lambda x: 3 * x.sin()).tape(1.0, gradient=True))
        v0 = input()
        v1 = sin(v0)
        v2 = 3 * v1
        v3 = cos(v0)
        v4 = 3 * v3
        return v2, v4
        """
        question, chunks = questions.VALUE_AND_GRAD if gradient else questions.VALUE, list[Any]()
        layout = split(args, chunks)
        compiled = self._cache.get((layout, question, 0), Compilation)
        with compiled.lock:
            if not compiled.stands(self.f):
                self._trace(compiled, question, layout, join(chunks), 0)
            if compiled.native is None:
                raise TraceError("the function uses an Op that only Python can run")
            return compiled.program

    def _trace(
        self, compiled: Compilation, question: Question, layout: Layout, x: Floats, lanes: int
    ) -> Floats | None:
        """Trace `f` on the numbers `x`. Return those of its result, if eager code would too."""
        roots = () if self._frozen else (self.f,)
        # A single call that is traced again is right whatever it changes.
        watch = compiled.next_watch(*roots, thorough=lanes > 0)
        changed_before = compiled.changed_state
        first = watch.run(trace, self.f, layout, x)
        compiled.results = question.layout(layout, first.results)
        compiled.read = reader(compiled.results)
        derive = functools.partial(question.derive, layout, first.results)
        build = functools.partial(Runner, lanes=lanes, values=question.values)
        try:
            compiled.update(first.recording, derive, build, watch, self._strict)
        except OpaqueOp as error:
            self._warn(f"runs eagerly, which is slow: {error}")
        if place := watch.random_draw():
            raise TraceError(
                f"{place} draws random numbers, so it builds a different graph from call to call. "
                "Pass them in as arguments."
            )
        change = watch.changed_state()
        watch.finish(first.recording.size)
        if lanes and watch.doubt() and not change and not first.agrees(trace(self.f, layout, x)):
            raise TraceError("the function builds a different graph from call to call")
        if change and changed_before:
            self._warn(f"is traced again on each call, which is slow: it {change}")
        elif doubt := watch.doubt():
            self._warn(
                f"is traced again on each call, which is slow: it cannot tell whether "
                f"{doubt} has changed. To take that as it is now, use jit(f, frozen=True)"
            )
        compiled.changed_state, compiled.watch = bool(change), None if change else watch
        return None if first.failed else first.numbers

    def _eagerly(
        self, compiled: Compilation, question: Question, layout: Layout, x: Floats
    ) -> Floats:
        """Let eager code raise its error, or give its answer."""
        try:
            found = numbers_in(question.eagerly(self.f, _arguments(layout, x)))[1]
        except ValueError, ArithmeticError:
            if self._strict or compiled.native:
                raise
            return np.full(compiled.results.size, math.nan)
        self._warn("runs eagerly where it meets a number that is not finite, which is slow")
        return found

    def _warn(self, problem: str) -> None:
        if self._cache.first_warning():
            name = getattr(self.f, "__name__", type(self.f).__name__)
            warnings.warn(f"jit({name}) {problem}", skip_file_prefixes=_OURS, stacklevel=2)

    def _by_position(self, args: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        """Put the arguments that were given by name in their positions."""
        bound = inspect.signature(self.f, follow_wrapped=False).bind(*args, **named)
        if bound.kwargs:
            raise TypeError(
                f"jit passes arguments by position, and cannot place {', '.join(bound.kwargs)}: "
                "give the arguments before it too, or fix it with functools.partial"
            )
        return bound.args

    def __reduce__(self) -> tuple[Any, ...]:
        # After `@jit`, the function's name leads here. Pickle must look one step further.
        name = getattr(self.f, "__qualname__", "")
        if getattr(sys.modules.get(self.__module__), name, None) is self:
            self.f.__qualname__ = f"{name}.f"
        return Compiled, (self.f, self._frozen, self._strict)


def _as_values(args: Any) -> Any:
    return map_nested(lambda x: x if isinstance(x, Value) else Value(x), args)


def _arguments(layout: Layout, x: Floats) -> Any:
    return as_arguments(layout, list(map(Value, x.tolist())))
