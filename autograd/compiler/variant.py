"""A function compiled for one layout of its arguments."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from autograd.compiler.errors import TraceError
from autograd.compiler.layout import Floats, Layout, numbers_in, reader
from autograd.compiler.native import unrolled
from autograd.compiler.native.driver import Sweep
from autograd.compiler.native.kernel import kernel
from autograd.compiler.native.tape import Tape, new_memory
from autograd.compiler.tracing.trace import Recorder, trace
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
        if lanes:
            program.inputs.append(program.source("input"))  # the sweep's shares, unused here
        self.tape = tape = Tape(program, lanes or 1, program.inputs if lanes else ())
        self._memory = new_memory(tape.size)
        tape.write_constants(self._memory)
        self._outputs = self._memory[tape.outputs.start : tape.outputs.stop]
        self._native = kernel(1)
        self._run = partial(self._native.call, tape.prologue.ctypes.data, self._memory.ctypes.data)
        self._lock, self._calls = threading.Lock(), 0

    def run(self, chunks: list[Any]) -> Floats | None:
        """Compute the outputs for one call, or None if a number was not finite."""
        with self._lock:
            self._calls += 1
            if self._calls == unrolled.AFTER_CALLS and len(self.tape.prologue) in unrolled.LENGTHS:
                self._native = unrolled.unroll(self.tape)
                self._run = partial(self._native.call, self._memory.ctypes.data)
            start = self.tape.inputs.start
            for chunk in chunks:
                self._memory[start : (start := start + len(chunk))] = chunk
            self.tape.write_leaves(self._memory)
            return None if self._run() else self._outputs.copy()

    def map(self, sources: Sequence[Floats], eagerly: Callable[[int], Any]) -> Floats:
        """Compute a row of outputs for each example, `eagerly` where a number is not finite."""
        count, position = len(sources[0]), 0
        sweep = Sweep(self.tape, sources, None, count)
        while position < count:
            with self._lock:
                self.tape.write_leaves(self._memory)
                position, failed = sweep.advance(self._memory, position, self.tape.prologue)
            if failed:
                for i in range(position, position := min(position + self.tape.lanes, count)):
                    try:
                        sweep.results[i] = numbers_in(eagerly(i))[1]
                    except Exception as error:
                        error.add_note(f"at example {i}")
                        raise
        return sweep.results


class NotOneNumber(TraceError, TypeError):
    """Only a function with a single result has a gradient."""


def single(result: Any) -> Value:
    """Check that a result can be differentiated."""
    if hasattr(result, "__len__"):
        raise NotOneNumber("value_and_grad needs a function that returns one number")
    return result if isinstance(result, Value) else Value(result)
