"""One function on many examples: with `training`, all that `nn` needs of the compiler.

Nothing here is an error of the user's. What cannot be compiled sets `obstacle`, and the caller
goes on eagerly from where it stands.
"""

import traceback
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, repeat
from operator import is_not
from typing import Any

import numpy as np

from autograd.compiler.cache import Cache, Compilation
from autograd.compiler.errors import TraceError, user_line
from autograd.compiler.layout import (
    NUMBER,
    Floats,
    Layout,
    as_arguments,
    join,
    numbers_in,
    split,
    stack,
)
from autograd.compiler.native.kernel import lanes_for
from autograd.compiler.native.runner import Runner
from autograd.compiler.tracing.recording import Trace, trace
from autograd.compiler.tracing.watching.watch import Watch
from autograd.core.noise import noise
from autograd.core.value import Value
from autograd.nested import branches, flatten, is_element


class Job:
    """`f` on the examples in `columns`, one from each. Its `roots` are the user's part of it.

    `f` takes one more number, for its `noise`: a first key, plus the example's place in the run.

    With `lock` held, `check` it. If it is not `ready` then, `start` makes it so.
    """

    _TOO_FEW = 0

    def __init__(
        self,
        f: Callable[..., Any],
        roots: tuple[object, ...],
        columns: Sequence[Sequence[Any]],
        cache: Cache,
        key: Hashable,
        batch_size: int | None = None,
    ) -> None:
        count = len(columns[0])
        lanes = lanes_for(batch_size or count) if batch_size or count > 1 else 0
        self.f, self.roots, self.columns, self.lanes = f, roots, columns, lanes
        self.ready, self.obstacle = False, ""
        self.params: Sequence[Value] = ()
        try:
            layouts, self.sources = zip(*map(stack, columns), strict=True)
        except (TypeError, ValueError, OverflowError) as error:
            self.obstacle = f"the examples are not numbers of one shape: {error}"
            self.compiled = Compilation()
        else:
            self.layout = Layout(tuple, (), (*layouts, NUMBER))
            self.compiled = cache.get((layouts, lanes, key, *map(_kind, columns)), Compilation)
        self.lock = self.compiled.lock

    def check(self) -> None:
        """Find out whether the code that was kept still stands."""
        self.ready = not self.obstacle and self.compiled.stands(*self.roots)
        if self.ready and self.compiled.kinds:
            self.ready = self.compiled.kinds == _all_kinds(self.columns)

    def start(
        self, indices: Sequence[int], example: Callable[[int], Any], run: Callable[[int], Any]
    ) -> list[Any]:
        """Compile, unless there is an `obstacle`. Return the results of the first few `indices`.

        `run(i)` is `f(*example(i))`, eagerly. So a function that has state never meets a trace:
        its runs here are those that eager code would have made, and their results count.
        """
        compiled, done = self.compiled, list[Any]()
        if len(self.sources[0]) <= self._TOO_FEW and compiled.is_only_in_doubt(*self.roots):
            return []  # to trace them again would save nothing
        for i in indices[:2]:
            watch = compiled.next_watch(*self.roots)
            done.append(watch.run(run, i))
            change, changed_before = watch.changed_state(), compiled.changed_state
            compiled.changed_state = bool(change)
            try:
                refuse_chance(watch)
                if change and changed_before:
                    raise TraceError(f"it {change}, and compiled code would not")
                if not change:
                    self._compile(watch, indices[0], example, run, done[0])
            except TraceError as error:
                self.obstacle = str(error)
            if self.ready or self.obstacle:
                break
        return done

    def _compile(
        self,
        watch: Watch,
        i: int,
        example: Callable[[int], Any],
        run: Callable[[int], Any],
        expected: Any,
    ) -> None:
        args, caught = example(i), watch.caught
        numbers = join([*(matrix[i] for matrix in self.sources), args[len(self.sources) :]])
        try:
            found = trace_again(
                watch, self._leaving_input_alone, self.layout, numbers, _kinds(args), self.params
            )
        finally:
            if change := watch.changed_state():
                run(i)  # it stored what was there already, and now has a traced number in its place
        refuse_chance(watch)
        if change or not found.agrees(expected):
            raise TraceError("it does not do the same each time that it gets the same example")
        if caught != watch.caught:
            raise TraceError("it tells numbers from Values by catching an error. Treat them alike")
        self.compiled.kinds = kinds = _all_kinds(self.columns) if found.asks_kinds else []
        if any(len(column) > 1 for column in kinds):
            raise TraceError("it tells integers from floats, and the examples mix them")
        self._build(found, watch)
        self.compiled.draws = any(step[0] is noise for step in found.recording.steps)
        watch.finish(found.recording.size)
        self.compiled.results, self.compiled.watch, self.ready = found.results, watch, True

    def _leaving_input_alone(self, *args: Any) -> Any:
        before = flatten(args)
        result = self.f(*args)
        if len(after := flatten(args)) != len(before) or any(map(is_not, before, after)):
            raise TraceError("it changes the example that it is given. Work on a copy")
        return result

    def _build(self, found: Trace, watch: Watch) -> None:
        self.compiled.update(found.recording, None, lambda p: Runner(p, self.lanes), watch)


class Mapping(Job):
    """Finds the result for each example."""

    _TOO_FEW = 8  # a trace costs about as much as this many eager runs

    def results(self, eagerly: Callable[[int], Any], key: Callable[[], int]) -> Any:
        """Return the results as one array if they fit in one, else in a list.

        Where a number is not finite, an example is run `eagerly`.
        """
        runner, layout = self.compiled.native, self.compiled.results
        first_key = key() if self.compiled.draws else 0
        if self.lanes:
            rows = runner.map(self.sources, lambda i: numbers_in(eagerly(i))[1], first_key)
        else:
            rows = runner.run([matrix[0] for matrix in self.sources] + [[first_key]])
            rows = numbers_in(eagerly(0))[1] if rows is None else rows
        count = len(self.sources[0])
        if layout.parts is None:
            return rows.reshape(count, *layout.shape)
        return [as_arguments(layout, row) for row in rows.reshape(count, -1).tolist()]


def repeat_one(model: object, xs: Any, cache: Cache, key: Callable[[], int]) -> Floats | None:
    """Give what a `Mapping` of `model` would for one example, if all is in place for that.

    This is the short way, for a loop that samples from a model. None means: take the long one.
    """
    chunks: list[Any] = []
    try:
        compiled = cache.find(((split(xs[0], chunks),), 0, (), _kind(xs)))
    except TypeError, ValueError, OverflowError:
        return None
    if compiled is None:
        return None
    with compiled.lock:
        if not compiled.stands(model) or compiled.kinds or compiled.results.parts is not None:
            return None
        found = compiled.native.run([*chunks, (key(),)] if compiled.draws else chunks)
        return None if found is None else found.reshape((1, *compiled.results.shape))


def trace_again(watch: Watch, *arguments: Any) -> Trace:
    """Trace what ran well on plain numbers, so that any error is the tracing's."""
    try:
        return watch.run(trace, *arguments)
    except TraceError:
        raise
    except Exception as error:
        place = user_line(reversed(list(traceback.walk_tb(error.__traceback__))))
        raise TraceError(f"{place} fails on Values in place of numbers: {error!r}") from error


def refuse_chance(watch: Watch) -> None:
    """Raise `TraceError` if a run has drawn a random number."""
    if place := watch.random_draw():
        raise TraceError(
            f"{place} draws random numbers. In a model, nn.uniform() and nn.Dropout compile"
        )


def _kind(examples: Any) -> object:
    """Tell integers from floats, as `isinstance` in a model can."""
    while type(examples) in (list, tuple) and examples:
        examples = examples[0]
    return examples.dtype.kind if type(examples) is np.ndarray else type(examples)


def _kinds(example: Any) -> Iterator[type]:
    """List what eager code gets for each number of an example."""
    if type(example) is np.ndarray and example.dtype != object:
        return repeat(example.dtype.type, example.size)
    if is_element(example):
        return iter([type(example)])
    return chain.from_iterable(_kinds(item) for _, item in branches(example))


def _all_kinds(columns: Sequence[Sequence[Any]]) -> list[set[tuple[type, ...]]]:
    return [{tuple(_kinds(x)) for x in (xs if type(xs) is list else xs[:1])} for xs in columns]
