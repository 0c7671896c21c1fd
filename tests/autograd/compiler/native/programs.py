"""Programs written by hand, and a reading of them in plain Python to hold the kernel to."""

import operator

import numpy as np

from autograd import OPS, Value
from autograd.compiler.program import Program
from autograd.core.noise import noise

MEANINGS = {name: op.forward for name, op in OPS.items()} | {
    **{name: getattr(operator, name) for name in ("lt", "le", "eq", "ne")},
    "max": max,
    "min": min,
    "noise": noise.forward,
    "bag": lambda *pairs: pairs,
    "share": lambda k, pairs: OPS["sum"].forward(
        *[u for i, u in zip(pairs[::2], pairs[1::2]) if i == k]
    ),
}


def evaluate(program, inputs):
    numbers = dict(zip(program.inputs, map(float, inputs), strict=True)) | program.constants
    numbers |= {line: leaf.data for line, leaf in program.leaves.items()}
    for i, (op, args) in enumerate(program.lines):
        if args:
            numbers[i] = MEANINGS[op](*map(numbers.get, args))
    return [float(numbers[i]) for i in program.outputs]


def inputs(program, count):
    lines = [program.source("input") for _ in range(count)]
    program.inputs += lines
    return lines


def leaves(program, numbers):
    lines = np.array([program.source("leaf") for _ in np.ravel(numbers)])
    program.leaves |= dict(zip(lines.tolist(), map(Value, np.ravel(numbers).tolist())))
    return lines.reshape(np.shape(numbers)).tolist()


def never(i):
    raise AssertionError(f"example {i} was left to eager code")


def descent_rule(lr):
    rule = Program()
    steps, gradient, weight = inputs(rule, 3)
    moved = rule.emit("-", weight, rule.emit("*", rule.constant(lr), gradient))
    rule.outputs = [rule.emit("+", steps, rule.constant(1.0)), moved]
    return rule
