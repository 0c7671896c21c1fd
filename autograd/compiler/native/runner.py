"""Run a program natively: for one call, or for many examples."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import count
from typing import Any

import numpy as np

from autograd.compiler.native import examples
from autograd.compiler.native.cores import threads_for
from autograd.compiler.native.driver import MOMENT, Job, Sweep, check_inputs, entry_points
from autograd.compiler.native.elementwise import run_formula
from autograd.compiler.native.emit import vector_width
from autograd.compiler.native.kernel import Step, lanes_for
from autograd.compiler.native.memory import Code, Floats, address, new_memory, padded
from autograd.compiler.native.tape import Tape, join
from autograd.compiler.program import Program
from autograd.core.observing import last_write

_WORTH_A_THREAD = 1_000_000  # cycles
_TICKET = 500  # cycles that a thread may keep the others waiting, as it takes a batch
_STREAM = 4096  # examples to a batch, where they need no memory


class Runner:
    """A tape with its memory: for single calls if `lanes` is 0, else for `map`.

    If the program has seeds, they take the place of examples, and the inputs are scalars. If some
    outputs are slopes, say how many `values` come before them.
    """

    def __init__(self, program: Program, lanes: int, values: int | None = None) -> None:
        seeds, outputs = program.seeds, program.outputs
        varying, fixed = (seeds, program.inputs) if seeds else (program.inputs, [])
        load = Step((examples.load, False), (), (), (), 8 * len(varying))
        self._store = Step(
            (examples.store, program.strict), [len(outputs)], (), outputs, 8 * len(outputs)
        )
        self.tape = tape = Tape(
            program.copy(),
            lanes or _lanes_for_seeds(len(seeds)),
            dict(zip(varying, count())),
            opening=[load] if lanes or seeds else [],
            ending=[self._store],
            watched=outputs if program.strict else (),
            exact=None if values is None else outputs[:values],
            scalars=dict(zip(fixed, count())),
            first_scalar=len(fixed),
        )
        self._inputs, self._outputs = len(program.inputs), len(outputs)
        self._blocks, self._stride = tape.blocks_at_once(), padded(tape.rows_size)
        self._scalars = new_memory(tape.scalar_size)
        self._rows = [new_memory(self._stride * self._blocks)]
        """For each thread."""
        self._code = join([tape.body, *tape.endings])
        self._prologue_code = join([tape.prologue])
        self._lock = threading.Lock()
        self._read_at: object = None
        self._scalars_failed = False

        # A single call has all its addresses ready, and puts its numbers in place itself.
        self._given = self._scalars if seeds else self._rows[0]
        batch, directions = self._blocks * tape.lanes, np.eye(len(seeds) or 1)
        self._single = Sweep([directions], np.zeros((len(directions), len(outputs))), batch)
        self._results = self._single.results if seeds else self._single.results[0]
        self._frames = self._single.frames(tape.lanes, self._stride)
        run, scalars, rows = entry_points()[1], address(self._scalars), address(self._rows[0])
        frames = list(map(address, self._frames))
        self._prologue = partial(run, address(self._prologue_code), scalars, scalars, frames[0])
        self._stages = [self._prologue] if seeds else []
        self._stages += [partial(run, address(self._code), scalars, rows, x) for x in frames]

    def adopt(self, program: Program) -> None:
        """Go on with a program that is the `same_as` this one's."""
        with self._lock:
            self._read_at = None
            self.tape.adopt(program)

    def _refresh(self) -> None:
        """Read the leaves, and compute the scalars that depend on nothing else."""
        now, self._read_at = last_write(), None
        self.tape.write_scalars(self._scalars)
        self._scalars_failed = self._prologue not in self._stages and not self._prologue()
        self._read_at = now

    def run(self, chunks: list[Any]) -> Floats | None:
        """Compute the outputs for one call, or None if the run failed."""
        with self._lock:
            if self._read_at is not last_write():
                self._refresh()
            start = 0
            for chunk in chunks:
                self._given[start : (start := start + len(chunk))] = chunk
            for stage in self._stages:
                if not stage():
                    return None
            return None if self._scalars_failed else self._results.copy()

    def map(
        self, sources: Sequence[Floats], eagerly: Callable[[int], Any], first_key: int | None = None
    ) -> Floats:
        """Compute a row of outputs for each example, `eagerly` where the run failed."""
        results, lanes = np.empty((len(sources[0]), self._outputs)), self.tape.lanes
        check_inputs(sources, first_key, self._inputs)

        def sweep(start: int, stop: int, batch: int) -> Sweep:
            key = None if first_key is None else first_key + start
            return Sweep([x[start:stop] for x in sources], results[start:stop], batch, None, key)

        def run(code: Code, start: int, stop: int, batch: int) -> None:
            for failed in self._failures(code, sweep(start, stop, batch)):
                # Run them again one at a time, so that only those at fault are left to eager code.
                first = start + failed
                for i in self._failures(self._code, sweep(first, min(first + batch, stop), 1)):
                    results[first + i] = eagerly(first + i)

        are_columns = len(sources) == self._inputs and all(x.shape[1] == 1 for x in sources)
        streamed = len(results) - len(results) % _STREAM if are_columns else 0
        if streamed and self._stream is not None:
            run(self._stream, 0, streamed, _STREAM)
        else:
            streamed = 0
        if streamed < len(results):
            run(self._code, streamed, len(results), self._blocks * lanes)
        return results

    @cached_property
    def _stream(self) -> Code | None:
        """Make the code that runs a short function straight on the sources, if this is one."""
        if self.tape.only_step is None:
            return None
        step, code = self.tape.only_step
        if (
            step.kind[0] is not run_formula
            or self._outputs != 1
            or step.results != self._store.operands
        ):
            return None
        kind = examples.stream, step.kind[1], self._store.kind[1]
        return join([self.tape.words_for([kind], self.tape.lanes)[kind], code[2:]])

    def _failures(self, code: Code, sweep: Sweep) -> Iterator[int]:
        """Run every batch, and give the position of each that fails."""
        batch, stop = 0, sweep.batch_at(sweep.epoch)
        blocks = -(-sweep.batch // self.tape.lanes)
        work = self.tape.work * blocks + 1
        threads = threads_for(min(stop, stop * work // _WORTH_A_THREAD, work // _TICKET))
        job = Job(address(self._scalars), 0, self._stride, blocks, self.tape.lanes)
        jobs = np.array([job._replace(code=address(code))], np.int64)
        while batch < stop:
            end = min(batch + threads * (MOMENT // work + 1), stop)
            with self._lock:
                if self._read_at is not last_write():
                    self._refresh()
                while len(self._rows) < threads:
                    self._rows.append(new_memory(len(self._rows[0])))
                rows = self._rows[:threads]
                failed = batch if self._scalars_failed else sweep.run(jobs, batch, end, rows)
            if failed is not None:
                yield sweep.position_of(failed)
            batch = end if failed is None else failed + 1


def _lanes_for_seeds(seeds: int) -> int:
    return vector_width() if 1 < seeds <= vector_width() else lanes_for(seeds or 1)
