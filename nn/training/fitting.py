"""`fit` and `predict`: compiled where they can be, eager where they cannot."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from math import inf
from numbers import Real
from typing import Any

from nn.losses import mse
from nn.module import Module
from nn.optimizers import Adam, Optimizer
from nn.shapes import is_sequence, whole
from nn.training.bar import progress_bar
from nn.training.data import Source, examples
from nn.training.engine import Engine
from nn.training.history import History
from nn.training.objective import KEY_BITS, Luck, Objective, Prediction
from nn.training.trainer import Trainer
from nn.training.unlisted import Unlisted
lazy from nn.training import compiled

type Measure = Callable[[Any, Any], Any]
"""A loss or a metric: one number, from an example's output and its target."""


def fit(
    model: Any,
    xs: Any,
    ys: Any,
    *,
    loss: Measure = mse,
    optimizer: Optimizer | None = None,
    epochs: int = 10,
    batch_size: int = 32,
    shuffle: bool = True,
    seed: int | None = None,
    progress: bool | None = None,
    validation: tuple[Any, Any] | None = None,
    metrics: Mapping[str, Measure] | None = None,
    clip_norm: float | None = None,
    callback: Callable[[History], object] | None = None,
    jit: bool = True,
) -> History:
    """Train `model` on the mean of `loss(model(x), y)` over each batch.

    `metrics` are more functions like the loss, whose means go into the history. `callback(history)`
    runs after each epoch. It sees the last step's gradients, may change the model, the optimizer or
    the data, and stops training by returning True.

    The optimizer is by default `Adam(lr=0.01)`, and the bar shows in a terminal or a notebook.

    >>> from nn import SGD, Linear
    >>> line = Linear(1, 1)
    >>> fit(line, [0, 1, 2], [1, 3, 5], optimizer=SGD(line.parameters(), lr=0.2), epochs=200)
    History(epochs=200, loss=...)
    >>> f"{predict(line, [10])[0][0]:.4f}"
    '21.0000'
    """
    source, held_out = Source(xs, ys, "fit", callback is not None), None
    size = len(source.data[0])
    if validation is not None:
        if not is_sequence(validation) or len(validation) != 2:
            raise TypeError(f"validation must be a pair (xs, ys), got {validation!r:.40}")
        held_out = Source(*validation, "the validation set", callback is not None)
    _check_functions(loss, metrics := {} if metrics is None else metrics, callback)
    epochs, batch_size = whole(epochs, "epochs", 0), whole(batch_size, "batch_size")
    clip_norm = _checked_norm(clip_norm)
    optimizer = optimizer or Adam(model.parameters(), lr=0.01)
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"optimizer must be like nn.Adam(model.parameters()), got {optimizer!r}")
    own = set(model.parameters() if isinstance(model, Module) else [])
    if own and own.isdisjoint(optimizer.params):
        raise ValueError("the optimizer holds none of this model's parameters")
    seed = random.getrandbits(64) if seed is None else whole(seed, "seed", 0)
    luck = random.Random(f"keys {seed}")
    key, validation_key = luck.getrandbits(KEY_BITS), luck.getrandbits(KEY_BITS)

    objective = Objective(model, loss, dict(metrics), training=True)
    history, engine = History(metrics={name: [] for name in metrics}), Engine("fit", jit)
    try:
        with progress_bar(progress, epochs, size, history) as advance:
            trainer = Trainer(
                *(objective, source.data, optimizer, min(batch_size, size), clip_norm),
                shuffler=random.Random(seed) if shuffle else None,
                next_key=key,
                progress=advance,
                unlisted=Unlisted(own.union(optimizer.params)),
                history=history,
            )
            loop: Trainer | compiled.CompiledTrainer = trainer
            if engine.jit:
                loop = compiled.CompiledTrainer(trainer, engine.warn, callback is not None)
            finished = history.val_loss if held_out else history.loss
            while history.epochs < epochs:
                with _undone_by_bad_input(optimizer, finished):
                    loop.train(epochs if callback is None and held_out is None else 1)
                    if held_out:
                        at_rest = replace(objective, training=False)
                        score = engine.score(at_rest, *held_out.data, key=validation_key)
                        history.record([[mean] for mean in score], validation=True)
                if callback is not None:
                    if callback(history) in (True,):
                        break
                    trainer.data = source.refresh()
                    trainer.batch_size = min(batch_size, trainer.size)
                    if held_out:
                        held_out.refresh()
        optimizer.zero_grad()
    except KeyboardInterrupt as interrupt:
        optimizer.zero_grad()
        interrupt.history = history  # type: ignore[attr-defined]
        interrupt.add_note(
            f"fit stopped in epoch {history.epochs + 1}, and kept the weights of its last whole "
            "step. The history so far is on this exception: sys.last_value.history"
        )
        raise
    except Exception:
        optimizer.zero_grad()
        raise
    return history


def predict(model: Any, xs: Any, *, jit: bool = True) -> Any:
    """Return the model's output for each example as plain numbers: an array if `xs` is one."""
    luck = Luck()
    is_compiled = jit and "_compiled" in getattr(model, "__dict__", ())
    if is_compiled and (outputs := compiled.again(model, xs, luck)) is not None:
        return outputs
    xs = examples(xs, "predict")
    engine = Engine("predict", jit and len(xs) > 0)
    outputs = engine.outputs(Prediction(model), xs, luck)
    if type(xs) is list:
        return outputs if type(outputs) is list else outputs.tolist()
    if type(outputs) is list:
        with suppress(TypeError, ValueError):  # outputs of mixed shapes stay in their list
            return xs.__array_namespace__().asarray(outputs, dtype=float)
    return outputs


def _check_functions(loss: object, metrics: object, callback: object) -> None:
    if not callable(loss):
        raise TypeError(f"loss must be a function such as nn.mse, got {loss!r}")
    if not isinstance(metrics, Mapping) or not all(
        isinstance(name, str) and callable(f) for name, f in metrics.items()
    ):
        raise TypeError(f'metrics must be like {{"accuracy": nn.accuracy}}, got {metrics!r:.60}')
    if "loss" in metrics:
        raise ValueError('the history has a "loss" already: give the metric another name')
    if not (callback is None or callable(callback)):
        raise TypeError(f"callback must be one function of the history, got {callback!r}")


def _checked_norm(clip_norm: Any) -> float | None:
    if clip_norm is None or clip_norm == inf:
        return None
    if not isinstance(clip_norm, Real) or not float(clip_norm) > 0:
        raise ValueError(f"clip_norm must be a number above 0, or None; got {clip_norm!r}")
    return float(clip_norm)


@contextmanager
def _undone_by_bad_input(optimizer: Optimizer, finished: list[float]) -> Iterator[None]:
    """Bad data shows itself in the first epoch. Do not leave the model trained on part of it."""
    start = None if finished else optimizer.checkpoint()
    try:
        yield
    except Exception as error:
        if start and not finished and type(error) is not FloatingPointError:
            optimizer.restore(start)
            error.add_note("The model is as it was before this fit.")
        raise
