"""Whole training steps in native code: forward, backward and the optimizer's update."""

import copy
import threading
from collections.abc import Sequence

import numpy as np

from autograd.compiler.native.driver import Sweep, update_lanes
from autograd.compiler.native.kernel import OPCODES
from autograd.compiler.native.tape import Tape, new_memory
from autograd.compiler.native.tiles import plan_tiles
from autograd.compiler.program import Program
from autograd.core.value import Value


class Descent:
    """Gradient descent on a program, with the weights held in native memory.

    That memory has the gradients, the weights, the loss's tape, and then what the optimizer
    needs. `load` brings the weights in, `advance` trains, and `store` reads them out.
    """

    def __init__(self, program: Program, params: Sequence[Value], lanes: int) -> None:
        """`program` takes an example's numbers and then its share of the batch. It returns the
        loss, and then the slope of share * loss along each of `params`, which are among its leaves.
        """
        line_of = {leaf: line for line, leaf in program.leaves.items()}
        lines = [line_of[param] for param in params]
        program = copy.copy(program)
        for name, part in vars(program).items():
            setattr(program, name, copy.copy(part))
        self.params, self.lock = list(params), threading.Lock()
        plan = plan_tiles(program, program.outputs[1:])
        del program.outputs[1:]
        self._slots = np.array(plan.slots)
        self._span = span = plan.size + -plan.size % update_lanes()
        for line in lines:
            del program.leaves[line]
        places = {line: span + slot for line, slot in zip(lines, plan.slots, strict=True)}
        self.tape = Tape(program, lanes, program.inputs, places, 2 * span, tiles=plan.tiles)
        self._memory = new_memory(0)
        self.loaded = False
        """Whether the memory holds whole weights, which an interrupted `load` does not leave."""

    def load(self, rule: Program, steps: int, columns: Sequence[Sequence[float]]) -> None:
        """Take over the weights and memory (`columns`) of an optimizer with this `rule`.

        It maps (steps so far, gradient, weight, *memory) to (steps + 1, weight, *memory).
        """
        self.loaded = False
        span, tail = self._span, self.tape.size + -self.tape.size % 8
        self._starts = [span, *range(tail, tail + (len(columns) - 1) * span, span)]
        self._counter = tail + (len(columns) - 1) * span
        update = self._compile_update(rule)
        if len(self._memory) != update.size:
            self._memory = new_memory(update.size)
            self.tape.write_constants(self._memory)
        memory = self._memory
        memory[: 2 * span] = memory[tail:] = 0.0
        update.write_constants(memory)
        update.write_leaves(memory)
        self.tape.write_leaves(memory)
        memory[self._counter] = steps
        for start, column in zip(self._starts, columns, strict=True):
            memory[start + self._slots] = column
        self._changing = slice(0, 2 * span), slice(tail, self._counter + 1)
        self.loaded = True

    def _compile_update(self, rule: Program) -> Tape:
        """Repeat the code of the rule, which is for one weight, for each row of weights."""
        lanes, program = update_lanes(), copy.copy(rule)
        for name, part in vars(program).items():
            setattr(program, name, copy.copy(part))
        counted, *lines = *program.outputs, program.constant(0.0)  # the 0 clears the gradient
        # An input that is returned as it is needs a copy, as it may be overwritten first.
        program.outputs = [program.emit("finite", i) if i in program.inputs else i for i in lines]
        program.checks.append(counted)

        # Negative offsets stand for the rows that move along with the block of weights.
        counter, *varying = program.inputs
        marks = [-1 - i for i in range(len(varying))]
        places = dict(zip(varying, marks, strict=True))
        places |= {counter: self._counter, counted: self._counter + lanes}
        tape = Tape(program, lanes, varying, places, places[counted] + 1, [*marks[1:], marks[0]])
        one = tape.body[:-1]
        starts = np.array([0, *self._starts])[np.maximum(-1 - one, 0)]
        blocks = np.where(one < 0, starts + np.arange(0, self._span, lanes)[:, None], one)
        count_step = [OPCODES["spread"], self._counter, places[counted]]
        self._update = np.concatenate([blocks.ravel(), count_step, tape.body[-1:]], dtype=np.int32)
        self._prologue = np.concatenate([self.tape.prologue[:-1], tape.prologue])
        return tape

    def advance(self, sweep: Sweep, start: int) -> tuple[int, bool]:
        """Train for a moment. On a failure, stand just before the batch that failed, and say so."""
        memory = self._memory
        saved = [memory[part].copy() for part in self._changing]

        def rewind() -> None:
            for part, numbers in zip(self._changing, saved, strict=True):
                memory[part] = numbers

        try:
            reached, failed = sweep.advance(memory, start, self._prologue, self._update)
            if failed:  # perhaps half-way through an update, so replay the steps before it
                reached -= reached % len(sweep.sources[0]) % sweep.batch
                rewind()
                sweep.advance(memory, start, self._prologue, self._update, stop=reached)
        except KeyboardInterrupt:
            rewind()
            raise
        return reached, failed

    def store(self) -> tuple[int, list[list[float]]]:
        """Read out the count of steps, the weights and the optimizer's memory."""
        columns = [self._memory[start + self._slots].tolist() for start in self._starts]
        return int(self._memory[self._counter]), columns
