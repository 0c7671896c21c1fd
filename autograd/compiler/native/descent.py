"""Whole training steps in native code: forward, backward and the optimizer's update."""

import threading
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from autograd.compiler.native import examples, lookups
from autograd.compiler.native.cores import threads_for
from autograd.compiler.native.driver import MOMENT, Job, Sweep
from autograd.compiler.native.kernel import Step, lanes_for
from autograd.compiler.native.memory import Code, Floats, address, new_memory, padded
from autograd.compiler.native.tape import Tape, join
from autograd.compiler.native.totals import Totals
from autograd.compiler.native.update import SCALE, STEPS, Update
from autograd.compiler.program import Program
from autograd.core.value import Value

_WORTH_A_THREAD = 100_000  # cycles, in each pass


class Descent:
    """Gradient descent on a program, with the weights held in native memory.

    That memory is in columns, with a slot in each for every parameter: the gradients, the weights,
    room for the loss's other scalars, and then what the optimizer needs. `load` brings the weights
    in, `advance` trains, and `store` reads them out.
    """

    def __init__(self, program: Program, params: Sequence[Value], lanes: int) -> None:
        """`program` takes an example's numbers, perhaps its key, and then its share of the batch.

        It returns the loss, any other results, and then the slope of share * loss along each of
        `params`, which are among its leaves.
        """
        self.params, self.lock = list(params), threading.Lock()
        self._lines = self._lines_in(program)
        program, inputs = program.copy(), program.inputs
        results = program.outputs[: -len(params)]
        self._inputs, self._results = len(inputs) - 1, len(results)
        self._totals = totals = Totals(program, program.outputs[len(results) :], lanes_for(2))
        self._span = span = len(totals.owners)
        clear = Step((lookups.clear,), [-(-totals.cleared // lanes)], (), (), 0)
        store = Step((examples.store, True), [len(results)], (), results, 0)
        self.tape = tape = Tape(
            program,
            lanes,
            {line: n for n, line in enumerate(inputs)},
            opening=[Step((examples.load, True), (), (), (), 8 * len(inputs))],
            ending=[clear, store, *totals.tiles, *totals.scatters],
            watched=results,
            scalars=dict(zip(self._lines, (span + totals.slots).tolist(), strict=True)),
            first_scalar=2 * span,
        )
        self._clear, self._body = join(tape.endings[:1]), join([*tape.body, tape.endings[1]])
        self._tiles = tape.endings[2 : 2 + len(totals.tiles)]
        self._scatter = join(tape.endings[2 + len(totals.tiles) :])
        self._memory = self._rows = new_memory(0)
        self._recipe: object = None
        self.loaded = False
        """Whether the memory holds whole weights, which an interrupted `load` does not leave."""

    def _lines_in(self, program: Program) -> list[int]:
        line_of = {leaf: line for line, leaf in program.leaves.items()}
        return [line_of[param] for param in self.params]

    def adopt(self, program: Program) -> None:
        """Go on, from the next `load`, with a program that is the `same_as` this one's."""
        if self._lines_in(program) == self._lines:
            self.tape.adopt(program)
        else:
            rebuilt = Descent(program, self.params, self.tape.lanes)
            vars(self).update(vars(rebuilt), lock=self.lock)

    def load(
        self,
        rule: Program,
        steps: int,
        columns: Sequence[Sequence[float]],
        clip_norm: float | None = None,
    ) -> None:
        """Take over the weights and memory (`columns`) of an optimizer with this `rule`.

        It maps (steps so far, gradient, weight, *memory) to (steps + 1, weight, *memory).
        """
        self.loaded = False
        span, free = self._span, -(-self.tape.scalar_size // self._span)
        *self._changing, counts = [1, *range(free, free + len(columns))]
        recipe = rule.lines, rule.outputs, rule.checks, repr(rule.constants), clip_norm
        if recipe != self._recipe or rule.leaves:  # most epochs bring the rule of the last
            self._recipe = None
            self._update = Update(rule, span, [0, *self._changing, counts], clip_norm)
            self._recipe = recipe
        self._update.tape.write_scalars(self._update.scalars)
        if len(self._memory) != self._update.tape.rows_size:
            self._memory = new_memory(self._update.tape.rows_size)
        self._columns = self._memory.reshape(-1, span)
        self._columns[0] = self._columns[counts] = 0.0
        self._columns[counts, self._totals.slots] = 1.0
        for n, column in zip(self._changing, columns, strict=True):
            self._columns[n] = np.fromiter(column, np.float64, len(column))[self._totals.owners]
        self.tape.write_scalars(self._memory)
        self._steps = steps
        self._before: Floats | None = None
        self._plans: dict[tuple[int, int], tuple[NDArray[np.int64], object]] = {}
        self.loaded = True

    def sweep(
        self,
        sources: Sequence[Floats],
        order: NDArray[np.int64],
        batch: int,
        first_key: int | None = None,
    ) -> Sweep:
        """Get examples ready for `advance`."""
        results = np.empty((len(order), self._results))
        sweep = Sweep(sources, results, min(batch, len(sources[0])), order, first_key)
        if sweep.inputs != self._inputs:
            raise ValueError(f"the program takes {self._inputs} inputs, got {sweep.inputs}")
        return sweep

    def advance(self, sweep: Sweep, start: int) -> tuple[int, bool]:
        """Train for a moment. On a failure, stand just before the batch that failed, and say so."""
        blocks = -(-sweep.batch // self.tape.lanes)
        passes = -(-blocks // self.tape.blocks_at_once())
        threads = threads_for(self.tape.work * (blocks // passes) // _WORTH_A_THREAD)
        if (sweep.batch, threads) not in self._plans:
            self._plans = {(sweep.batch, threads): self._plan(blocks, passes, threads)}
        jobs, _ = self._plans[sweep.batch, threads]
        work = self.tape.work * blocks + self._span + 100
        tickets = threads * MOMENT * len(jobs) // work + 1

        def run(stop: int) -> int | None:
            self._rewind()
            self._before = self._columns[self._changing]
            self._update.scalars[STEPS] = self._steps
            for ticket in range(first * len(jobs), end := stop * len(jobs), tickets):
                failed = sweep.run(jobs, ticket, min(ticket + tickets, end), [None] * threads)
                if failed is not None:
                    return failed // len(jobs)
            self._steps, self._before = self._steps + stop - first, None
            return None

        first = sweep.batch_at(start)
        stop = min(first + max(tickets // len(jobs), 1), sweep.batch_at(len(sweep.results)))
        failed = run(stop)
        if failed is not None:  # perhaps half-way through an update, so replay the steps before it
            run(stop := failed)
        return sweep.position_of(stop), failed is not None

    def _rewind(self) -> None:
        """Undo a run that failed or was interrupted."""
        if self._before is not None:
            self._columns[self._changing] = self._before

    def _plan(self, blocks: int, passes: int, threads: int) -> tuple[NDArray[np.int64], object]:
        """List a step's jobs, with the code and memory that they point to.

        A batch goes through in passes. In each, the threads share out first the examples, and
        then the totals. The passes are the same for any number of threads, and so are the sums.
        """
        tape, update, lanes = self.tape, self._update, self.tape.lanes
        stride, memory = padded(tape.rows_size), address(self._memory)
        if len(self._rows) < (size := stride * -(-blocks // passes)):
            self._rows = new_memory(size)
        costs = list(accumulate(step.work for step in self._totals.tiles))
        parts = groupby(zip(costs, self._tiles), lambda x: (x[0] - 1) * threads // costs[-1])
        tiles = [join(code for _, code in part) for _, part in parts]
        jobs: list[Job[int]] = []

        def stage(*parts: tuple[Code, int, int, int, int, int, int]) -> None:
            after = len(jobs)
            jobs.extend(Job(address(code), *rest, after) for code, *rest in parts if len(code) > 2)

        stage((tape.prologue, memory, memory, 0, 1, 0, 0), (self._clear, memory, 0, 0, 1, 0, 0))
        rows = address(self._rows)
        for start, count in _split(blocks, passes):
            stage(
                *(
                    (
                        self._body,
                        memory,
                        rows + 8 * stride * i,
                        stride,
                        n,
                        lanes,
                        (start + i) * lanes,
                    )
                    for i, n in _split(count, threads)
                )
            )
            whole = memory, rows, stride, count, lanes, start * lanes
            stage(*((code, *whole) for code in tiles))
            stage((self._scatter, *whole))
        scalars, width = address(update.scalars), update.tape.lanes
        stage((update.measure, scalars, memory, width, self._span // width, 0, 0))
        stage((update.tape.prologue, scalars, scalars, 0, 1, 0, 0))
        stage(
            *(
                (update.body, scalars, memory + 8 * width * i, width, n, 0, 0)
                for i, n in _split(self._span // width, threads)
            )
        )
        return np.array(jobs, np.int64), tiles

    def store(self) -> tuple[int, list[list[float]]]:
        """Read out the count of steps, the weights and the optimizer's memory."""
        self._rewind()
        return self._steps, [self._columns[n, self._totals.slots].tolist() for n in self._changing]

    def gradients(self) -> list[float]:
        """Read out the last step's gradients, as they were after any clipping."""
        scaled = self._columns[0, self._totals.slots] * self._update.scalars[SCALE]
        return list(scaled.tolist())


def _split(total: int, parts: int) -> Iterator[tuple[int, int]]:
    """Give the start and size of each of some nearly equal parts."""
    for start, stop in pairwise(total * k // parts for k in range(parts + 1)):
        if stop > start:
            yield start, stop - start
