"""The job of gradient descent, and the compiled form of an optimizer's rule."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd.compiler.cache import Cache
from autograd.compiler.errors import TraceError
from autograd.compiler.jobs import Job, refuse_chance, trace_again
from autograd.compiler.layout import NUMBER, Floats, Layout
from autograd.compiler.native.descent import Descent
from autograd.compiler.native.driver import Sweep
from autograd.compiler.program import Program
from autograd.compiler.tracing.recording import Trace, trace
from autograd.compiler.tracing.recording.lowering import lower
from autograd.compiler.tracing.recording.rules import Rules
from autograd.compiler.tracing.recording.slopes import Slopes
from autograd.compiler.tracing.watching.watch import Watch
from autograd.core.backward import topological_order
from autograd.core.value import Value

type Indices = NDArray[np.int64]
type CompiledRule = Program


class Training(Job):
    """Gradient descent on the mean of `f`, or of the first of its results, over batches."""

    def __init__(
        self,
        f: Callable[..., Any],
        roots: tuple[object, ...],
        columns: Sequence[Sequence[Any]],
        cache: Cache,
        key: Hashable,
        params: Sequence[Value],
        batch_size: int,
    ) -> None:
        key = key, tuple(map(id, params))
        super().__init__(f, roots, columns, cache, key, batch_size)
        self.params, self.batch_size = list(params), batch_size

    @property
    def descent(self) -> Descent:
        """The weights and the tape, in native memory."""
        return self.compiled.native  # type: ignore[no-any-return]

    @property
    def other_leaves(self) -> list[Value]:
        """The Values that the loss reads beside `params`, and all that they were computed from."""
        return topological_order(*list(self.compiled.program.leaves.values())[len(self.params) :])

    def reads(self, item: object, name: str) -> bool:
        """Tell whether the model or the loss may read this attribute."""
        return self.compiled.watch is not None and self.compiled.watch.reads(item, name)

    def _build(self, found: Trace, watch: Watch) -> None:
        leaves = found.recording.leaves
        earlier = topological_order(*[leaf for leaf in leaves.values() if leaf.op])
        if earlier and not set(earlier).isdisjoint(self.params):
            raise TraceError(
                "it uses a Value that was computed outside it from a weight, and the gradient "
                "must flow on through that. Compute it in forward, or detach() it"
            )

        def derive(slopes: Slopes) -> None:
            recording, params = slopes.recording, list(leaves)[: len(self.params)]
            recording.outputs += slopes.gradient(recording.outputs[0], params, recording.input())

        def build(program: Program) -> Descent:
            return Descent(program, self.params, self.lanes)

        self.compiled.update(found.recording, derive, build, watch)

    def sweep(self, order: Indices, first_key: int | None = None) -> Sweep:
        """Plan to train on the examples in this order, which is of whole epochs."""
        return self.descent.sweep(self.sources, order, self.batch_size, first_key)

    def gradients(
        self, batch: Indices, weights: list[float], first_key: int | None = None
    ) -> tuple[Floats, list[float]] | None:
        """Find each example's results, and the slopes of the mean loss, if all are finite."""
        stay = Program()  # a rule that moves no weight
        stay.inputs = steps, _, weight = [stay.source("input") for _ in range(3)]
        stay.outputs = [stay.emit("+", steps, stay.constant(1.0)), weight]
        self.descent.load(stay, 0, [weights])
        rows = [matrix[batch] for matrix in self.sources]
        sweep = self.descent.sweep(rows, np.arange(len(batch)), len(batch), first_key)
        _, failed = self.descent.advance(sweep, 0)
        return None if failed else (sweep.results, self.descent.gradients())


def compile_rule(
    rule: Callable[..., Any],
    width: int,
    rehearse: Callable[[Callable[..., Any]], object] | None = None,
) -> CompiledRule:
    """Compile an optimizer's rule for a weight and its memory, `width` numbers in all.

    `rehearse(rule)` first works out a real step with it. Raise `TraceError` if that changes state.
    Only a rule that is known to have none can do without.
    """
    watch = Watch(rule) if rehearse else Watch()

    def watched(step: Any) -> Any:
        watch.add(update := rule(step))
        return update

    def one_step(steps: Any, slope: Any, weight: Any, *memory: Any) -> Any:
        return steps + 1, *watched(steps + 1)(weight, slope, *memory)

    def refuse_state() -> None:
        refuse_chance(watch)
        if change := watch.changed_state():
            raise TraceError(f"its rule {change}")
        for name in "steps", "memory":
            if watch.reads(getattr(rule, "__self__", None), name):
                raise TraceError(f"its rule reads `{name}`; use the rule's arguments instead")

    if rehearse:
        watch.run(rehearse, watched)
        refuse_state()
    layout = Layout(tuple, (), (NUMBER,) * (2 + width))
    arguments = one_step, layout, np.ones(2 + width), [int] + [float] * (1 + width)
    found = trace_again(watch, *arguments) if rehearse else trace(*arguments)
    program = lower(found.recording, Rules(watch.run))
    refuse_state()
    if len(program.outputs) != 1 + width:
        raise TraceError(f"its rule must return {width} numbers")
    return program
