"""A function compiled for one layout of its arguments."""

from collections.abc import Callable, Sequence
from typing import Any

from autograd.compiler.errors import TraceError
from autograd.compiler.layout import Floats, Layout, numbers_in, reader
from autograd.compiler.native.descent import Descent
from autograd.compiler.native.runner import Runner
from autograd.compiler.program import Program
from autograd.compiler.tracing.trace import Recorder, recording, trace
from autograd.compiler.tracing.watch import Watch
from autograd.core.value import Value


class Variant:
    """A tape with its memory: for single calls if `lanes` is 0, else for `map`."""

    def __init__(
        self,
        f: Callable[..., Any],
        layout: Layout,
        gradient: bool,
        lanes: int,
        example: Callable[[], Any],
    ) -> None:
        def gradients(recorder: Recorder, inputs: list[Value], result: Any) -> list[Value]:
            return recorder.adjoints(single(result), inputs)

        program, result = trace(f, layout, example, gradients if gradient else None)
        self.watch = Watch(f)
        self.results = numbers_in(result)[0]
        if gradient:
            self.results = Layout(tuple, (), (self.results, layout))
        self.read = reader(self.results)
        self.program, self._runner = program, Runner(program, lanes)
        self.run = self._runner.run

    def map(self, sources: Sequence[Floats], eagerly: Callable[[int], Any]) -> Floats:
        """Compute a row of outputs for each example, `eagerly` where a number is not finite."""

        def row(i: int) -> Floats:
            try:
                return numbers_in(eagerly(i))[1]
            except Exception as error:
                error.add_note(f"at example {i}")
                raise

        return self._runner.map(sources, row)


class Training:
    """Gradient descent on `loss(*example)`."""

    def __init__(
        self,
        loss: Callable[..., Any],
        layout: Layout,
        params: Sequence[Value],
        lanes: int,
        example: Callable[[], Any],
    ) -> None:
        def gradients(recorder: Recorder, _: list[Value], result: Any) -> list[Value]:
            for param in params:
                recorder.line(param)
            return recorder.adjoints(result * recorder.input(), list(params))

        program, _ = trace(loss, layout, example, gradients)
        self.watch, self.descent = Watch(loss), Descent(program, params, lanes)


def trace_rule(rule: Callable[..., Any], count: int) -> Program:
    """Trace an optimizer's rule for one weight."""
    with recording() as recorder:
        steps, gradient, weight, *memory = [recorder.input() for _ in range(2 + count)]
        step = steps + 1
        results = list(rule(step)(weight, gradient, *memory))
        if len(results) != count:
            raise TraceError(f"the optimizer's rule must return {count} numbers")
        recorder.program.outputs = list(map(recorder.line, [step, *results]))
    return recorder.program


class NotOneNumber(TraceError, TypeError):
    """Only a function with a single result has a gradient."""


def single(result: Any) -> Value:
    """Check that a result can be differentiated."""
    if hasattr(result, "__len__"):
        raise NotOneNumber("value_and_grad needs a function that returns one number")
    return result if isinstance(result, Value) else Value(result)
