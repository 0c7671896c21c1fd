"""The same training loop and prediction, in native code. It loads only if the compiler can."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np

from autograd import TraceError, Value
from autograd.compiler.jobs import Cache, Indices, Mapping, Program, Training, compile_rule
from autograd.core.leaves import read_data
from nn.module import Module
from nn.optimizers import Checkpoint, Optimizer
from nn.training.data import example
from nn.training.trainer import ExampleLoss, Trainer

type Warn = Callable[[str], None]
"""Tells the user, once, what runs eagerly and why."""

_PER_SWEEP = 1 << 16  # examples; short epochs run many to a sweep, to keep Python out of the loop
_NOT_FINITE = "runs eagerly, which is slow, on examples where it meets a number that is not finite"


class CompiledTrainer:
    """Does what a `Trainer` does, and hands it each step that native code cannot take."""

    def __init__(self, trainer: Trainer, warn: Warn) -> None:
        self.trainer, self.optimizer, self.warn = trainer, trainer.optimizer, warn
        f = trainer.objective
        self.job = Training(
            *(f, (f.model, f.loss), (trainer.xs, trainer.ys), _cache(f.model), _key(f.loss)),
            *(self.optimizer.params, trainer.batch_size),
        )
        self.rule: Program | None = None
        self.rule_obstacle = ""
        if getattr(self.optimizer.step, "__func__", None) is not Optimizer.step:
            self.rule_obstacle = "it has a step() of its own; give it a rule() instead"

    def train(self, epochs: int) -> None:
        """Run this many epochs."""
        with self.job.lock:
            self.job.check()
            self.rule = None  # a callback may have changed any setting
            group = max(_PER_SWEEP // len(self.trainer.xs), 1)
            for done in range(0, epochs, group):
                self._run(self._order(min(group, epochs - done)))

    def _order(self, epochs: int) -> Indices:
        """Sort each epoch's examples by key. With the index in the low bits, ties keep order."""
        keys = np.asarray(self.trainer.shuffle_keys(epochs), np.int64).reshape(epochs, -1) << 31
        keys |= np.arange(keys.shape[1])
        keys.sort()
        return (keys & (1 << 31) - 1).ravel()

    def _run(self, order: Indices) -> None:
        trainer, job, size = self.trainer, self.job, len(self.trainer.xs)
        self.losses, self.position = np.empty(len(order)), 0

        def next_batch() -> Indices:
            left = size - self.position % size
            return order[self.position : self.position + min(trainer.batch_size, left)]

        while self.position < len(order):
            batch, done = next_batch(), list[Value]()
            if not (job.ready or job.obstacle):
                done = self._start(batch.tolist())
            if job.obstacle:
                self.warn(f"runs eagerly, which is slow: {job.obstacle}")
            if not job.ready:
                self._advance(trainer.step(batch.tolist(), done))
            elif not (self._sweep(order) if self._has_rule() else self._step_by_hand(batch)):
                # The eager engine says what went wrong, or takes the step if nothing did.
                self._advance(trainer.step(next_batch().tolist()))
                self.warn(_NOT_FINITE)

    def _advance(self, losses: Any) -> None:
        """Note the losses of some more examples, and the mean of each epoch that they finish."""
        size, start, end = len(self.trainer.xs), self.position, self.position + len(losses)
        self.losses[start:end], self.position = losses, end
        finished = self.losses[start - start % size : end - end % size].reshape(-1, size)
        self.trainer.history.loss += (finished / size).sum(axis=1).tolist()

    def _start(self, batch: list[int]) -> list[Value]:
        trainer, job = self.trainer, self.job
        with trainer.explaining(batch):
            done = job.start(batch, trainer.example, trainer.loss_of)
        if job.ready:
            trainer.unlisted.look_in(done, job.other_leaves)
        return done

    def _has_rule(self) -> bool:
        """Tell whether the update is compiled. A user's rule must first take a step by hand."""
        optimizer = self.optimizer
        if self.rule is None and not self.rule_obstacle:
            for name in "steps", "memory":  # which stand still in Python during a sweep
                if self.job.reads(optimizer, name):
                    self.rule_obstacle = f"the model or the loss reads its `{name}`"
                    return False
            homes = type(optimizer).__module__, getattr(optimizer.rule, "__module__", None)
            if set(homes) == {Optimizer.__module__}:
                self._compile_rule()
        return self.rule is not None

    def _compile_rule(self, rehearse: Callable[..., object] | None = None) -> None:
        try:
            self.rule = compile_rule(self.optimizer.rule, 1 + len(self.optimizer.memory), rehearse)
        except TraceError as error:
            self.rule_obstacle = str(error)

    def _step_by_hand(self, batch: Indices) -> bool:
        """Take a step whose gradients are compiled, and whose update is not. Tell if it went."""
        trainer, optimizer = self.trainer, self.optimizer
        if (found := self.job.gradients(batch, read_data(optimizer.params))) is None:
            return False
        trainer.set_gradients(found[1])
        with trainer.explaining(batch.tolist()):
            if self.rule_obstacle:
                optimizer.step()
                self.job.check()
            else:
                after: list[Checkpoint] = []
                self._compile_rule(lambda rule: after.append(optimizer.after_step(rule)))
                optimizer.restore(*after)
        if self.rule_obstacle:
            self.warn(f"runs the optimizer eagerly, which is slow: {self.rule_obstacle}")
        trainer.progress(len(batch))
        self._advance(found[0][:, 0])
        return True

    def _sweep(self, order: Indices) -> bool:
        """Train natively to the end of `order`, or to a batch that fails. Tell which."""
        assert self.rule is not None
        descent, sweep, failed = self.job.descent, self.job.sweep(order), False
        descent.load(self.rule, *self.optimizer.checkpoint())
        try:
            while self.position < len(order) and not failed:
                start = self.position
                end, failed = descent.advance(sweep, start)
                self._advance(sweep.results[start:end, 0])
                self.trainer.progress(end - start)
            self.optimizer.restore(Checkpoint(*descent.store()))
        except BaseException:  # not `finally`, since a Ctrl-C may land in the line above too
            self.optimizer.restore(Checkpoint(*descent.store()))
            raise
        return not failed


def apply(f: Callable[..., Any], data: Sequence[Sequence[Any]], eagerly: Any, warn: Warn) -> Any:
    """Return `eagerly(i)`, which is `f` on example `i`, for each: in an array or a list."""
    model, *loss = (f.model, f.loss) if isinstance(f, ExampleLoss) else (f,)
    job = Mapping(f, (model, *loss), data, _cache(model), tuple(map(_key, loss)))
    indices, done = range(len(data[0])), []
    with job.lock:
        job.check()
        if not (job.ready or job.obstacle):
            done = job.start(indices, lambda i: [example(xs, i) for xs in data], eagerly)
        if job.ready:
            return job.results(partial(_in_place_of_compiled, eagerly, warn))
    if job.obstacle:
        warn(f"runs eagerly, which is slow: {job.obstacle}")
    return [*done, *map(eagerly, indices[len(done) :])]


def _in_place_of_compiled(eagerly: Callable[[int], Any], warn: Warn, i: int) -> Any:
    result = eagerly(i)
    warn(_NOT_FINITE)
    return result


def _key(loss: object) -> Hashable:
    """Let a lambda that is written anew for each call find the tape of the last."""
    return id(getattr(loss, "__code__", None) or type(loss))


def _cache(model: object) -> Cache:
    """Keep compiled code on the model, to last between calls and go when the model goes."""
    cache = vars(model).get("_compiled") if isinstance(model, Module) else None
    if cache is None or cache.owner != id(model):
        cache = Cache(8, id(model))
        if isinstance(model, Module):
            vars(model)["_compiled"] = cache
    return cache
