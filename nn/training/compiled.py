"""The same training loop and prediction, in native code. It loads only if the compiler can."""

import random
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from operator import is_not
from typing import Any

import numpy as np

from autograd import TraceError
from autograd.compiler.cache import Cache
from autograd.compiler.jobs import Job, Mapping, repeat_one
from autograd.compiler.training import CompiledRule, Indices, Training, compile_rule
from autograd.core.leaves import read_data
from autograd.core.observing import observing
from nn.module import Module
from nn.optimizers import Checkpoint, Optimizer
from nn.training.data import example, padding_advice
from nn.training.objective import Luck, Objective, Prediction
from nn.training.trainer import Trainer

type Warn = Callable[[str], None]
"""Tells the user, once, what runs eagerly and why."""

_PER_SWEEP = 1 << 16  # examples; short epochs run many to a sweep, to keep Python out of the loop
_NOT_FINITE = "runs eagerly, which is slow, where a number is not finite or an integer overflows"


class CompiledTrainer:
    """Does what a `Trainer` does, and hands it each step that native code cannot take."""

    def __init__(self, trainer: Trainer, warn: Warn, shows_gradients: bool) -> None:
        """If it `shows_gradients`, it leaves those of the last step in each `grad`."""
        self.trainer, self.optimizer, self.warn = trainer, trainer.optimizer, warn
        self.shows_gradients = shows_gradients
        self.shuffler = _going_on_from(trainer.shuffler) if trainer.shuffler else None
        self.job = self._new_job()
        self.rule: CompiledRule | None = None
        self.rule_obstacle = ""

    def _new_job(self) -> Training:
        trainer = self.trainer
        f, self.data = trainer.objective, trainer.data
        job = Training(
            *(f, f.parts, self.data, _cache(f.model), _tape_name(f)),
            *(self.optimizer.params, trainer.batch_size),
        )
        _advise(job, self.data)
        return job

    def train(self, epochs: int) -> None:
        """Run this many epochs. Since the last, a callback may have changed anything."""
        old, new = self.job.params, self.optimizer.params
        if self.data is not self.trainer.data or len(old) != len(new) or any(map(is_not, old, new)):
            self.job = self._new_job()
        if getattr(self.optimizer.step, "__func__", None) is not Optimizer.step:
            self.rule_obstacle = "it has a step() of its own; give it a rule() instead"
        with self.job.lock:
            self.job.check()
            self.rule = None
            group = max(_PER_SWEEP // self.trainer.size, 1)
            for done in range(0, epochs, group):
                self._run(self._order(min(group, epochs - done)))

    def _order(self, epochs: int) -> Indices:
        """Sort each epoch's examples by lot. With the index in the low bits, ties keep order."""
        size = self.trainer.size
        if self.shuffler is None:
            return np.tile(np.arange(size, dtype=np.int64), epochs)
        lots = self.shuffler.random_raw((epochs, size)).view(np.int64)
        lots <<= 31
        lots |= np.arange(size)
        lots.sort()
        lots &= (1 << 31) - 1
        return lots.ravel()

    def _run(self, order: Indices) -> None:
        trainer, job, size = self.trainer, self.job, self.trainer.size
        self.figures, self.position = np.empty((1 + len(trainer.objective.metrics), len(order))), 0

        def next_batch() -> Indices:
            left = size - self.position % size
            return order[self.position : self.position + min(trainer.batch_size, left)]

        while self.position < len(order):
            batch, done = next_batch(), list[Any]()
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

    def _advance(self, rows: Any) -> None:
        """Note the figures of some more examples, and the means of each epoch that they finish."""
        size, start, end = self.trainer.size, self.position, self.position + len(rows)
        np.divide(np.transpose(rows), size, out=self.figures[:, start:end])
        self.position, finished = end, self.figures[:, start - start % size : end - end % size]
        self.trainer.history.record(finished.reshape(len(finished), -1, size).sum(axis=2).tolist())

    def _start(self, batch: list[int]) -> list[list[Any]]:
        trainer, job, keys = self.trainer, self.job, self.trainer.keys(batch)
        with trainer.explaining(batch):
            done = job.start(
                batch, lambda i: (*trainer.example(i), keys[i]), lambda i: trainer.run(i, keys[i])
            )
        if job.ready:
            trainer.unlisted.look_in([row[0] for row in done], job.other_leaves)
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
        found = self.job.gradients(batch, read_data(optimizer.params), trainer.next_key)
        if found is None:
            return False
        trainer.set_gradients(trainer.clipped(found[1]))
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
        trainer.advance(len(batch))
        self._advance(found[0])
        return True

    def _sweep(self, order: Indices) -> bool:
        """Train natively to the end of `order`, or to a batch that fails. Tell which."""
        assert self.rule is not None
        trainer, descent, failed = self.trainer, self.job.descent, False
        sweep = self.job.sweep(order, first_key=trainer.next_key - self.position)
        descent.load(self.rule, *self.optimizer.checkpoint(), trainer.clip_norm)
        try:
            while self.position < len(order) and not failed:
                start = self.position
                end, failed = descent.advance(sweep, start)
                self._advance(sweep.results[start:end])
                trainer.advance(end - start)
            self.optimizer.restore(Checkpoint(*descent.store()))
        except BaseException:  # not `finally`, since a Ctrl-C may land in the line above too
            self.optimizer.restore(Checkpoint(*descent.store()))
            raise
        if self.shows_gradients and not failed:
            trainer.set_gradients(descent.gradients())
        return not failed


def _going_on_from(source: random.Random) -> np.random.MT19937:
    """Give NumPy's form of Python's generator, which draws the same numbers sooner."""
    twin, (*key, position) = np.random.MT19937(0), source.getstate()[1]
    state: Any = {"key": key, "pos": position}
    twin.state = {"bit_generator": "MT19937", "state": state}
    return twin


def apply(
    f: Objective | Prediction,
    data: Sequence[Sequence[Any]],
    luck: Luck,
    eagerly: Callable[[int], Any],
    warn: Warn,
) -> Any:
    """Return `eagerly(i)`, which is `f` on example `i`, for each: in an array or a list."""
    job = Mapping(f, f.parts, data, _cache(f.model), _tape_name(f))
    _advise(job, data)
    indices, done = range(len(data[0])), []

    def with_key(i: int) -> list[Any]:
        return [*(example(x, i) for x in data), (luck.key or 0) + i]

    with job.lock:
        job.check()
        if not (job.ready or job.obstacle):
            done = job.start(indices, with_key, eagerly)
        if job.ready:
            return job.results(partial(_in_place_of_compiled, eagerly, warn), luck)
    if job.obstacle:
        warn(f"runs eagerly, which is slow: {job.obstacle}")
    return [*done, *map(eagerly, indices[len(done) :])]


def again(model: Module, xs: Any, luck: Luck) -> Any:
    """Do what `predict` does, if `xs` is one example and its code is ready. Else give None."""
    is_one = xs.shape[:1] == (1,) if type(xs) is np.ndarray else type(xs) is list and len(xs) == 1
    if not is_one or observing():
        return None
    outputs = repeat_one(model, xs, vars(model)["_compiled"], luck)
    return outputs.tolist() if type(xs) is list and outputs is not None else outputs


def _in_place_of_compiled(eagerly: Callable[[int], Any], warn: Warn, i: int) -> Any:
    result = eagerly(i)
    warn(_NOT_FINITE)
    return result


def _advise(job: Job, data: Sequence[Sequence[Any]]) -> None:
    if job.obstacle:  # so soon, it can only lie in the data
        job.obstacle = padding_advice(*data) or job.obstacle


def _tape_name(f: Objective | Prediction) -> Hashable:
    """Let a lambda that is written anew for each call find the tape of the last."""
    return tuple([id(getattr(part, "__code__", None) or type(part)) for part in f.parts[1:]])


def _cache(model: object) -> Cache:
    """Keep compiled code on the model, to last between calls and go when the model goes."""
    cache = vars(model).get("_compiled") if isinstance(model, Module) else None
    if cache is None or cache.owner != id(model):
        cache = Cache(8, id(model))
        if isinstance(model, Module):
            vars(model)["_compiled"] = cache
    return cache
