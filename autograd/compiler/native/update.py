"""An optimizer's rule as a tape whose lanes are weights."""

from collections.abc import Sequence

import numpy as np

from autograd.compiler.native import products
from autograd.compiler.native.kernel import Step, lanes_for
from autograd.compiler.native.memory import NO_CODE, new_memory
from autograd.compiler.native.tape import Tape
from autograd.compiler.program import Program

STEPS, SQUARES, SCALE = range(3)
"""Places among the scalars: the steps so far, the gradient's squared norm, and how it is scaled."""


class Update:
    """`rule` maps (steps so far, gradient, weight, *memory) to (steps + 1, weight, *memory).

    Each row is `span` long, and holds one number for every slot. `rows` numbers those of the
    gradient, the weight, the memory, and last one with a 1 for each slot that counts in the norm.
    """

    def __init__(
        self, rule: Program, span: int, rows: Sequence[int], clip_norm: float | None
    ) -> None:
        p = Program()
        before, squares, *inputs, counts = [p.source("input") for _ in range(len(rows) + 2)]
        gradient, scale = inputs[0], p.constant(1.0)
        if clip_norm is not None:  # as PyTorch does it
            norm = p.emit("+", p.emit("sqrt", squares), p.constant(1e-6))
            scale = p.emit("min", p.emit("/", p.constant(float(clip_norm)), norm), scale)
            p.checks.append(squares)
        # Results overwrite the inputs, so the rule gets copies.
        given = [p.emit("copy", x) for x in (before, p.emit("*", gradient, scale), *inputs[1:])]
        after, *results = [p.append("copy", x) for x in p.include(rule, given)]
        p.checks += gradient, *results
        measure = Step((products.add_squares,), [SQUARES], (), [gradient, counts], 1)
        self.tape = Tape(
            p,
            lanes_for(span),
            dict(zip([*inputs, counts, *results], [*rows, *rows[1:-1]], strict=True)),
            ending=[] if clip_norm is None else [measure],
            scalars={before: STEPS, after: STEPS, squares: SQUARES, p.append("copy", scale): SCALE},
            first_scalar=3,
            row_size=span,
        )
        self.span, self.measure = span, np.concatenate([NO_CODE, *self.tape.endings])
        self.scalars = new_memory(self.tape.scalar_size)
