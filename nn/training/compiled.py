"""The same training loop and prediction, run by `autograd.jit`. Loads only if that is installed."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd import TraceError
from autograd.compiler.cache import Cache
from autograd.compiler.layout import Floats, Layout, as_arguments, stack
from autograd.compiler.native.descent import Descent
from autograd.compiler.native.kernel import lanes_for
from autograd.compiler.variant import Training, Variant, trace_rule
from nn.module import Module
from nn.optimizers import Checkpoint, Optimizer
from nn.training.trainer import ExampleLoss, Trainer

_PER_SWEEP = 1 << 16  # examples; short epochs run many to a sweep, to keep Python out of the loop


def train(trainer: Trainer, epochs: int) -> None:
    """Do what `trainer.train` does. If that cannot be, raise `TraceError` before any change."""
    optimizer, size = trainer.optimizer, len(trainer.xs)
    if getattr(optimizer.step, "__func__", None) is not Optimizer.step:
        raise TraceError("the optimizer has a step() of its own; give it a rule() instead")
    layouts, sources = zip(*map(_stack, (trainer.xs, trainer.ys)), strict=True)
    layout, lanes = Layout(tuple, (), layouts), lanes_for(trainer.batch_size)
    objective = trainer.objective
    key = layout, lanes, id(objective.loss), tuple(map(id, optimizer.params))
    descent = (
        _cache(objective.model)
        .get(
            key,
            lambda: Training(
                objective, layout, optimizer.params, lanes, lambda: (trainer.xs[0], trainer.ys[0])
            ),
        )
        .descent
    )
    with descent.lock:
        descent.load(trace_rule(optimizer.rule, 1 + len(optimizer.memory)), *optimizer.checkpoint())
        try:
            for done in range(0, epochs, group := max(_PER_SWEEP // size, 1)):
                order = _order(trainer, min(group, epochs - done))
                _run(trainer, descent, sources, order)
        finally:
            if descent.loaded:
                optimizer.restore(Checkpoint(*descent.store()))


def _order(trainer: Trainer, epochs: int) -> NDArray[np.int64]:
    """Sort each epoch's examples by key. With the index in the low bits, ties keep their order."""
    keys = np.asarray(trainer.shuffle_keys(epochs), dtype=np.int64).reshape(epochs, -1) << 31
    keys |= np.arange(keys.shape[1])
    keys.sort()
    return (keys & (1 << 31) - 1).ravel()


def _run(
    trainer: Trainer, descent: Descent, sources: Sequence[Floats], order: NDArray[np.int64]
) -> None:
    sweep = descent.sweep(sources, order, trainer.batch_size)
    optimizer, size, position = trainer.optimizer, len(trainer.xs), 0
    losses = sweep.results[:, 0]

    def reach(end: int) -> int:
        finished = losses[position - position % size : end - end % size].reshape(-1, size)
        trainer.history.loss += (finished / size).sum(axis=1).tolist()
        return end

    while position < len(losses):
        reached, failed = descent.advance(sweep, position)
        trainer.progress(reached - position)
        position = reach(reached)
        if failed:  # the eager engine says what went wrong, or takes the step if nothing did
            end = position + min(sweep.batch, size - position % size)
            optimizer.restore(Checkpoint(*descent.store()))
            losses[position:end] = trainer.step(order[position:end].tolist())
            descent.load(
                trace_rule(optimizer.rule, 1 + len(optimizer.memory)), *optimizer.checkpoint()
            )
            position = reach(end)


def evaluate(objective: ExampleLoss, xs: Sequence[Any], ys: Sequence[Any]) -> float:
    """Do what `Trainer.evaluate` does."""
    _, losses = _map(objective, objective.model, id(objective.loss), xs, ys)
    return float((losses / len(losses)).sum())


def predict(model: Callable[[Any], Any], xs: Sequence[Any]) -> Any:
    """Return each example's output: as one array if `xs` is one and they fit, else in a list."""
    layout, outputs = _map(model, model, None, xs)
    if layout.parts is not None:
        return [as_arguments(layout, row) for row in outputs.tolist()]
    array = outputs.reshape(len(xs), *layout.shape)
    return array if isinstance(xs, np.ndarray) else array.tolist()


def _map(f: Callable[..., Any], model: object, key: Hashable, *data: Any) -> tuple[Layout, Floats]:
    layouts, sources = zip(*map(_stack, data), strict=True)
    layout, lanes = Layout(tuple, (), layouts), lanes_for(len(data[0]))

    def example(i: int = 0) -> list[Any]:
        return [column[i] for column in data]

    variant = _cache(model).get(
        (layout, lanes, key), lambda: Variant(f, layout, False, lanes, example)
    )
    return variant.results, variant.map(sources, lambda i: f(*example(i)))


def _cache(model: object) -> Cache:
    """Keep compiled code on the model, to last between calls and go when the model goes."""
    fresh = Cache(size=6)
    return vars(model).setdefault("_compiled", fresh) if isinstance(model, Module) else fresh


def _stack(examples: Sequence[Any]) -> tuple[Layout, Floats]:
    try:
        return stack(examples)
    except (TypeError, ValueError) as error:
        raise TraceError(f"the examples are not numbers of one shape: {error}") from None
