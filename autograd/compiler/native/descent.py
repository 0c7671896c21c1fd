"""Whole training steps in native code: forward, backward and the optimizer's update."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from autograd.compiler.native import examples, lookups
from autograd.compiler.native.cores import threads_for
from autograd.compiler.native.driver import MOMENT, Sweep, check_inputs
from autograd.compiler.native.kernel import Step
from autograd.compiler.native.memory import NO_CODE, Floats, new_memory
from autograd.compiler.native.plan import Loss, Plan
from autograd.compiler.native.tape import Tape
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
        self.params = list(params)
        self._lines = self._lines_in(program)
        program, inputs = program.copy(), program.inputs
        results = program.outputs[: -len(params)]
        self._inputs, self._results = len(inputs) - 1, len(results)
        self._totals = totals = Totals(program, program.outputs[len(results) :], lanes)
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
        clearing, storing, *summing = tape.endings
        tiles = list(zip(summing, [step.work for step in totals.tiles], strict=False))
        scatter = np.concatenate([NO_CODE, *summing[len(tiles) :]])
        self._loss = Loss(tape, clearing, np.concatenate([tape.body, storing]), tiles, scatter)
        self._memory = new_memory(0)
        self._plan: Plan | None = None
        self._recipe: object = None

    def _lines_in(self, program: Program) -> list[int]:
        line_of = {leaf: line for line, leaf in program.leaves.items()}
        return [line_of[param] for param in self.params]

    def adopt(self, program: Program) -> None:
        """Go on, from the next `load`, with a program that is the `same_as` this one's."""
        if self._lines_in(program) == self._lines:
            self.tape.adopt(program)
        else:
            vars(self).update(vars(Descent(program, self.params, self.tape.lanes)))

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
        span, free = self._span, -(-self.tape.scalar_size // self._span)
        *self._changing, counts = [1, *range(free, free + len(columns))]
        recipe = rule.lines, rule.outputs, rule.checks, repr(rule.constants), clip_norm
        if recipe != self._recipe or rule.leaves:  # most epochs bring the rule of the last
            self._recipe = None
            self._update = Update(rule, span, [0, *self._changing, counts], clip_norm)
            if len(self._memory) != self._update.tape.rows_size:
                self._memory = new_memory(self._update.tape.rows_size)
            self._recipe = recipe
        self._update.tape.write_scalars(self._update.scalars)
        self._columns = self._memory.reshape(-1, span)
        self._columns[0] = self._columns[counts] = 0.0
        self._columns[counts, self._totals.slots] = 1.0
        for n, column in zip(self._changing, columns, strict=True):
            self._columns[n] = np.fromiter(column, np.float64, len(column))[self._totals.owners]
        self.tape.write_scalars(self._memory)
        self._steps = steps
        self._before: Floats | None = None

    def sweep(
        self,
        sources: Sequence[Floats],
        order: NDArray[np.int64],
        batch: int,
        first_key: int | None = None,
    ) -> Sweep:
        """Get examples ready for `advance`."""
        check_inputs(sources, first_key, self._inputs)
        results = np.empty((len(order), self._results))
        return Sweep(sources, results, min(batch, len(sources[0])), order, first_key)

    def advance(self, sweep: Sweep, start: int) -> tuple[int, bool]:
        """Train for a moment. On a failure, stand just before the batch that failed, and say so."""
        plan = self._plan_for(sweep.batch)
        jobs, threads = plan.jobs, plan.threads
        work = self.tape.work * plan.blocks + self._span + 100
        tickets = threads * MOMENT * len(jobs) // work + 1

        def run(stop: int) -> int | None:
            self._rewind()
            self._before = self._columns[self._changing]
            self._update.scalars[STEPS] = self._steps
            for ticket in range(first * len(jobs), end := stop * len(jobs), tickets):
                failed = sweep.run(jobs, ticket, min(ticket + tickets, end), plan.owns)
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

    def _plan_for(self, batch: int) -> Plan:
        blocks, plan = -(-batch // self.tape.lanes), self._plan
        at_once = min(blocks, self.tape.blocks_at_once())
        threads = threads_for(min(at_once, self.tape.work * at_once // _WORTH_A_THREAD))
        wanted = self._update, blocks, threads
        if not plan or (plan.update, plan.blocks, plan.threads) != wanted:
            plan = self._plan = Plan(self._loss, self._update, self._memory, blocks, threads)
        return plan

    def store(self) -> tuple[int, list[list[float]]]:
        """Read out the count of steps, the weights and the optimizer's memory."""
        self._rewind()
        return self._steps, [self._columns[n, self._totals.slots].tolist() for n in self._changing]

    def gradients(self) -> list[float]:
        """Read out the last step's gradients, as they were after any clipping."""
        scaled = self._columns[0, self._totals.slots] * self._update.scalars[SCALE]
        return list(scaled.tolist())
