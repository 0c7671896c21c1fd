"""`fit` and `predict`: compiled where they can be, eager where they cannot."""

import random
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

from autograd import TraceError, Value
from autograd.compiler import require_extra
from autograd.core.observing import observing
from autograd.nested import map_nested
from nn.losses import mse
from nn.module import Module
from nn.optimizers import Adam, Optimizer
from nn.shapes import in_order, is_sequence, whole
from nn.training.history import History
from nn.training.trainer import ExampleLoss, Trainer

T = TypeVar("T")


def fit(
    model: Any,
    xs: Any,
    ys: Any,
    *,
    loss: Callable[[Any, Any], Any] = mse,
    optimizer: Optimizer | None = None,
    epochs: int = 10,
    batch_size: int = 32,
    shuffle: bool = True,
    seed: int | None = None,
    progress: bool | None = None,
    validation: tuple[Any, Any] | None = None,
    callback: Callable[[History], object] | None = None,
    jit: bool = True,
) -> History:
    """Train `model` on the mean of `loss(model(x), y)` over each batch.

    `callback(history)` runs after each epoch, and stops the training by returning True.
    The optimizer is by default `Adam(lr=0.01)`, and the bar shows in a terminal or a notebook.

    >>> from nn import SGD, Linear
    >>> line = Linear(1, 1)
    >>> fit(line, [0, 1, 2], [1, 3, 5], optimizer=SGD(line.parameters(), lr=0.2), epochs=200)
    History(epochs=200, loss=...)
    >>> f"{predict(line, [10])[0][0]:.4f}"
    '21.0000'
    """
    xs, ys = _dataset(xs, ys, "fit")
    if validation is not None:
        if not is_sequence(validation) or len(validation) != 2:
            raise TypeError(f"validation must be a pair (xs, ys), got {validation!r:.40}")
        validation = _dataset(*validation, "the validation set")
    if not callable(loss):
        raise TypeError(f"loss must be a function such as nn.mse, got {loss!r}")
    if not (callback is None or callable(callback)):
        raise TypeError(f"callback must be one function of the history, got {callback!r}")
    epochs, batch_size = whole(epochs, "epochs", 0), min(whole(batch_size, "batch_size"), len(xs))
    optimizer = optimizer or Adam(model.parameters(), lr=0.01)
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"optimizer must be like nn.Adam(model.parameters()), got {optimizer!r}")
    own = model.parameters() if isinstance(model, Module) else []
    if own and set(own).isdisjoint(optimizer.params):
        raise ValueError("the optimizer holds none of this model's parameters")
    shuffler = None
    if shuffle:
        shuffler = random.Random(random.getrandbits(64) if seed is None else whole(seed, "seed", 0))

    objective, history, engine = ExampleLoss(model, loss), History(), _Engine("fit", jit)
    with _progress_bar(progress, epochs, len(xs), history) as advance:
        trainer = Trainer(objective, xs, ys, optimizer, batch_size, shuffler, advance, history)
        count = 1 if callback or validation else epochs
        while history.epochs < epochs:
            with _undone_by_bad_input(optimizer, history.val_loss if validation else history.loss):
                engine.run(lambda fast: fast.train(trainer, count), lambda: trainer.train(count))
                if validation:
                    score = engine.run(
                        lambda fast: fast.evaluate(objective, *validation),
                        lambda: trainer.evaluate(*validation),
                    )
                    history.val_loss.append(score)
            if callback and callback(history) in (True,):
                break
    return history


def predict(model: Any, xs: Any, *, jit: bool = True) -> Any:
    """Return the model's output for each example as plain numbers: an array if `xs` is one."""
    xs = _examples(xs, "predict")

    def eagerly() -> list[Any]:
        return [map_nested(lambda y: y.data if isinstance(y, Value) else y, model(x)) for x in xs]

    engine = _Engine("predict", jit and len(xs) > 0)
    outputs = engine.run(lambda fast: fast.predict(model, xs), eagerly)
    if hasattr(xs, "__array_namespace__"):
        with suppress(TypeError, ValueError):  # outputs of mixed shapes stay in their list
            return xs.__array_namespace__().asarray(outputs, dtype=float)
    return outputs


class _Engine:
    """Runs each job compiled until one cannot be, and from then on eagerly, with one warning."""

    def __init__(self, name: str, jit: bool) -> None:
        if observer := observing():
            observer.expose(Value(0.0))  # it works on plain numbers, which a trace cannot follow
        self.name, self.jit = name, jit

    def run(self, compiled: Callable[[Any], T], eager: Callable[[], T]) -> T:
        if self.jit:
            try:
                require_extra()
                from nn.training import compiled as module

                return compiled(module)
            except (ImportError, TraceError) as error:
                self.jit, obstacle = False, error
            warnings.warn(f"{self.name} runs eagerly, which is slow: {obstacle}", stacklevel=3)
        return eager()


def _examples(xs: Any, who: str, widen: bool = True) -> Sequence[Any]:
    """Read a list, an array, a tensor or a data frame as examples along the first axis."""
    xs = in_order(xs, who)
    if not hasattr(xs, "__array__"):
        return list(xs)
    array = xs.__array__()
    # In its own type, a row of bytes or of float32 would overflow or round inside a model.
    if array.dtype.kind in ("biuf" if widen else "f"):
        array = array.astype(float, copy=False)
    return cast("Sequence[Any]", array)


def _dataset(xs: Any, ys: Any, who: str) -> tuple[Sequence[Any], Sequence[Any]]:
    xs, ys = _examples(xs, who), _examples(ys, who, widen=False)
    if len(xs) != len(ys) or len(xs) == 0:
        raise ValueError(f"{who} got {len(xs)} examples and {len(ys)} targets")
    return xs, ys


@contextmanager
def _undone_by_bad_input(optimizer: Optimizer, finished: list[float]) -> Iterator[None]:
    """Bad data shows itself in the first epoch. Do not leave the model trained on part of it."""
    start = None if finished else optimizer.checkpoint()
    try:
        yield
    except TypeError, ValueError:
        if start and not finished:
            optimizer.restore(start)
        raise
    finally:
        optimizer.zero_grad()


@contextmanager
def _progress_bar(
    wanted: bool | None, epochs: int, size: int, history: History
) -> Iterator[Callable[[int], None]]:
    notebook = type(sys.stdout).__module__.startswith("ipykernel")
    if not (notebook or sys.stderr.isatty() if wanted is None else wanted):
        yield lambda _: None
        return
    from tqdm import tqdm

    # Jupyter shows standard error as a red box.
    stream = sys.stdout if notebook else sys.stderr
    layout = "{percentage:3.0f}%|{bar:20}| {elapsed}<{remaining}{postfix}"
    bar = None

    def advance(examples: int) -> None:
        nonlocal bar
        if bar is None:  # not sooner, or a warning about compiling would land inside the bar
            bar = tqdm(total=epochs * size, file=stream, bar_format=layout)
        losses = f", loss {history.loss[-1]:.4g}" if history.loss else ""
        bar.set_postfix_str(f"epoch {history.epochs}/{epochs}{losses}", refresh=False)
        bar.update(examples)

    try:
        yield advance
    finally:
        if bar is not None:
            advance(0)
            bar.close()
