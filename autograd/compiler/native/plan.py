"""The jobs of one training step, for a batch of some size and some number of threads."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np

from autograd.compiler.native.driver import Job
from autograd.compiler.native.memory import Code, Floats, address, new_memory, padded
from autograd.compiler.native.products import ROOM
from autograd.compiler.native.tape import Tape, join
from autograd.compiler.native.update import Update


class Loss(NamedTuple):
    """The tape of a loss and its gradients, in the parts that run at different times."""

    tape: Tape
    clear: Code
    body: Code
    tiles: Sequence[tuple[Code, int]]
    """Each with its work."""
    scatter: Code


class Plan:
    """The `jobs`, in stages that each wait for the last. It keeps all that they point to.

    A batch goes through in passes, each as large as stays in the cache. The threads share out a
    pass's examples, and then its totals. So the sums are the same for any number of threads.
    """

    def __init__(
        self, loss: Loss, update: Update, memory: Floats, blocks: int, threads: int
    ) -> None:
        self.update, self.memory, self.blocks, self.threads = update, memory, blocks, threads
        self.owns = [new_memory(ROOM) for _ in range(threads)]
        self._jobs: list[Job] = []
        self._codes: list[Code] = []
        self._stage = 0
        self._add_gradients(loss)
        self._add_update()
        self.jobs = np.array(self._jobs, np.int64)

    def _add(self, code: Code, job: Job) -> None:
        if len(code):
            self._codes.append(ended := join([code]))
            self._jobs.append(job._replace(code=address(ended), after=self._stage))

    def _wait(self) -> None:
        self._stage = len(self._jobs)

    def _add_gradients(self, loss: Loss) -> None:
        tape, scalars = loss.tape, address(self.memory)
        lanes, stride = tape.lanes, padded(tape.rows_size)
        passes = list(_split(self.blocks, -(-self.blocks // tape.blocks_at_once())))
        self._rows = new_memory(stride * max(size for _, size in passes))
        for code in tape.prologue, loss.clear:
            self._add(code, Job(scalars, rows=scalars))
        tiles = _share_out(loss.tiles, self.threads)
        for start, size in passes:
            whole = Job(scalars, address(self._rows), stride, size, lanes, first=start * lanes)
            self._wait()
            for i, count in _split(size, self.threads):
                rows, first = address(self._rows[i * stride :]), (start + i) * lanes
                self._add(loss.body, whole._replace(rows=rows, blocks=count, first=first))
            self._wait()
            for code in tiles:
                self._add(code, whole)
            self._wait()
            self._add(loss.scatter, whole)

    def _add_update(self) -> None:
        update, scalars = self.update, address(self.update.scalars)
        lanes = update.tape.lanes
        whole = Job(scalars, address(self.memory), lanes, blocks=update.span // lanes)
        self._wait()
        self._add(update.measure, whole)
        self._wait()
        self._add(update.tape.prologue, Job(scalars, rows=scalars))
        self._wait()
        for i, count in _split(whole.blocks, self.threads):
            rows = address(self.memory[i * lanes :])
            self._add(update.tape.body, whole._replace(rows=rows, blocks=count))


def _split(total: int, parts: int) -> Iterator[tuple[int, int]]:
    """Give the start and size of each of some nearly equal parts."""
    for start, stop in pairwise(total * k // parts for k in range(parts + 1)):
        if stop > start:
            yield start, stop - start


def _share_out(tiles: Sequence[tuple[Code, int]], parts: int) -> list[Code]:
    """Join the tiles into runs of nearly equal work."""
    ends = list(accumulate(work for _, work in tiles))
    middles = [end - work // 2 - 1 for end, (_, work) in zip(ends, tiles, strict=True)]
    runs = groupby(range(len(tiles)), lambda n: middles[n] * parts // ends[-1])
    return [np.concatenate([tiles[n][0] for n in run]) for _, run in runs]
