"""Run a program natively: for one call, or for many examples."""

import copy
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from autograd.compiler.native import Floats, unrolled
from autograd.compiler.native.driver import Sweep
from autograd.compiler.native.kernel import kernel
from autograd.compiler.native.tape import Tape, new_memory
from autograd.compiler.program import Program


class Runner:
    """A tape with its memory: for single calls if `lanes` is 0, else for `map`."""

    def __init__(self, program: Program, lanes: int) -> None:
        if lanes:  # one more input, for the sweep's shares, which are unused here
            program = copy.copy(program)
            program.lines = list(program.lines)
            program.inputs = [*program.inputs, program.source("input")]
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
                    sweep.results[i] = eagerly(i)
        return sweep.results
