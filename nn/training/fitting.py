"""`fit` and `predict`: compiled where they can be, eager where they cannot."""

import random
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from math import isfinite
from typing import Any

from autograd import Value
from autograd.compiler import require_extra
from autograd.core.observing import observing
from autograd.nested import map_nested
from nn.losses import mse
from nn.module import Module
from nn.optimizers import Adam, Optimizer
from nn.shapes import is_sequence, whole
from nn.training.data import dataset, example, examples, holds_nan
from nn.training.history import History
from nn.training.trainer import BadExample, ExampleLoss, Trainer, mean
from nn.training.unlisted import OUR_FILES, Unlisted
lazy from nn.training import compiled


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
    xs, ys = dataset(xs, ys, "fit")
    if validation is not None:
        if not is_sequence(validation) or len(validation) != 2:
            raise TypeError(f"validation must be a pair (xs, ys), got {validation!r:.40}")
        validation = dataset(*validation, "the validation set")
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
    unlisted = Unlisted({*own, *optimizer.params})
    try:
        with _progress_bar(progress, epochs, len(xs), history) as advance:
            trainer = Trainer(
                objective, xs, ys, optimizer, batch_size, shuffler, advance, unlisted, history
            )
            loop = compiled.CompiledTrainer(trainer, engine.warn) if engine.jit else trainer
            finished = history.val_loss if validation else history.loss
            while history.epochs < epochs:
                with _undone_by_bad_input(optimizer, finished):
                    loop.train(1 if callback or validation else epochs)
                    if validation:
                        history.val_loss.append(engine.mean_loss(objective, *validation))
                if callback and callback(history) in (True,):
                    break
    except KeyboardInterrupt as interrupt:
        optimizer.zero_grad()
        interrupt.history = history  # type: ignore[attr-defined]
        interrupt.add_note(
            f"fit stopped in epoch {history.epochs + 1}, and kept the weights of its last whole "
            "step. The history so far is on this exception: sys.last_value.history"
        )
        raise
    return history


def predict(model: Any, xs: Any, *, jit: bool = True) -> Any:
    """Return the model's output for each example as plain numbers: an array if `xs` is one."""
    xs = examples(xs, "predict")
    outputs = _Engine("predict", jit and len(xs) > 0).outputs(model, xs)
    if type(xs) is list:
        return outputs if type(outputs) is list else outputs.tolist()
    if type(outputs) is list:
        with suppress(TypeError, ValueError):  # outputs of mixed shapes stay in their list
            return xs.__array_namespace__().asarray(outputs, dtype=float)  # type: ignore[attr-defined]
    return outputs


class _Engine:
    """Chooses between compiled and eager code, and gives the one warning."""

    def __init__(self, name: str, jit: bool) -> None:
        if observer := observing():
            observer.expose(Value(0.0))  # it works on plain numbers, which a trace cannot follow
        self.name, self.jit, self._warned = name, jit, False
        if jit:
            try:
                require_extra()
            except ImportError as error:
                self.jit = False
                self.warn(f"runs eagerly, which is slow: {error}")

    def warn(self, problem: str) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(f"{self.name} {problem}", skip_file_prefixes=OUR_FILES, stacklevel=2)

    def apply(
        self, f: Callable[..., Any], data: list[Sequence[Any]], eagerly: Callable[[int], Any]
    ) -> Any:
        """Return `eagerly(i)`, the numbers that `f` gives for example `i`, for each example."""
        if self.jit:
            return compiled.apply(f, data, eagerly, self.warn)
        return list(map(eagerly, range(len(data[0]))))

    def outputs(self, model: Callable[[Any], Any], xs: Sequence[Any]) -> Any:
        def eagerly(i: int) -> Any:
            result = model(example(xs, i))
            return map_nested(lambda y: y.data if isinstance(y, Value) else y, result)

        return self.apply(model, [xs], eagerly)

    def mean_loss(self, objective: ExampleLoss, xs: Sequence[Any], ys: Sequence[Any]) -> float:
        def eagerly(i: int) -> float:
            loss = objective(example(xs, i), example(ys, i)).data
            if not isfinite(loss) and holds_nan(xs[i], ys[i]):
                raise BadExample(f"Example {i} of the validation set holds NaN or infinity.")
            return loss

        losses = self.apply(objective, [xs, ys], eagerly)
        return mean(losses) if type(losses) is list else float((losses / len(losses)).sum())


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
