"""Write a recording as a `Program`, in the few operations that native code has."""

import math
from collections.abc import Sequence

from autograd.compiler.program import Program, compiles
from autograd.compiler.tracing.recording.rules import Rules
from autograd.compiler.tracing.recording.steps import ONE, ZERO, Recording
from autograd.core.op import Op


def lower(recording: Recording, rules: Rules, strict: bool = True) -> Program:
    """Make the program. An `Op` that native code lacks is replaced by what its `forward` does."""
    program = Program(strict)
    program.inputs = [program.source("input") for _ in recording.inputs]
    program.outputs = _write(program, recording, rules, program.inputs, program.constant(1.0))
    return program


def _write(
    program: Program, recording: Recording, rules: Rules, inputs: Sequence[int], outer: int
) -> list[int]:
    """Add the steps that matter, checked where the line `outer` holds. Return the outputs."""
    steps, emit = recording.steps, program.emit
    lines = [-1] * len(steps)
    for step, line in zip(recording.inputs, inputs, strict=True):
        lines[step] = line
    for step in recording.seeds:
        lines[step] = line = program.source("seed")
        program.seeds.append(line)
    for step, leaf in recording.leaves.items():
        lines[step] = line = program.source("leaf")
        program.leaves[line] = leaf
    never, always = lines[ZERO], lines[ONE] = program.constant(0.0), program.constant(1.0)
    native: set[Op] = set()
    required: list[int] = []
    for step in _needed(recording):
        op, operands, guard = steps[step]
        args = [lines[i] for i in operands]
        if guard == ZERO and op in native:  # most steps are this, so it comes first
            lines[step] = emit(op.name, *args)
            continue
        when = never if guard == ZERO or outer == never else outer
        if guard > ONE and when != never:
            when = emit("*", outer, lines[guard])
        if isinstance(op, Op):
            if op not in native and compiles(op):
                native.add(op)
            if op not in native:
                body = rules.get(op, "forward", len(args))
                (lines[step],) = _write(program, body, rules, args, when)
            elif when == never:
                lines[step] = emit(op.name, *args)
            else:
                lines[step] = program.apply(op, args, None if when == always else when)
        elif op == "constant":
            lines[step] = program.constant(recording.constants[step])
        elif op == "detach":
            lines[step] = args[0]
        elif op == "finite":
            program.checks += args if program.strict else ()
        elif op == "require":
            met = args[0] if when == always else emit("where", when, args[0], always)
            if program.strict:
                program.require(met)
            else:
                required.append(met)
        elif args:
            lines[step] = emit(op, *args)
    outputs = [lines[i] for i in recording.outputs]
    if required:  # what is not strict does not stop, and gives NaN
        met, nan = emit("minimum", *required), program.constant(math.nan)
        return [emit("where", met, line, nan) for line in outputs]
    return outputs


def _needed(recording: Recording) -> list[int]:
    """List the steps that lead to an output or may fail. Rules leave many that do neither."""
    needed, found = set(recording.outputs), []
    for step in reversed(range(len(recording.steps))):
        op, args, guard = recording.steps[step]
        if guard != ZERO:
            needed.add(guard)
        elif step not in needed or op == "leaf":
            continue
        needed.update(args)
        found.append(step)
    return found[::-1]
