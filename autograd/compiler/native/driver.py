"""The native loop over batches, which any number of threads can run together.

Each batch has the same list of jobs. A thread takes the next *ticket*, which stands for one job of
one batch, waits until the jobs that it needs are done, and runs it. What a job computes does not
depend on which thread takes it, so neither does any bit of the results.
"""

import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograd.compiler.native.cores import run_together
from autograd.compiler.native.emit import (
    INDEX,
    INT,
    Expr,
    Library,
    either,
    loop,
    read_fields,
    vector,
)
from autograd.compiler.native.examples import Examples
from autograd.compiler.native.kernel import Frame, run_tape
from autograd.compiler.native.libm import c_address
from autograd.compiler.native.memory import Floats, address

MOMENT = 100_000_000
"""The work for one native call: so little that Python soon hears a Ctrl-C."""

_NEVER = 2**62


class Job(NamedTuple):
    """One run of some code, for each batch."""

    scalars: int
    rows: int
    """Their address, or 0 for the thread's own memory."""
    stride: int = 0
    blocks: int = 1
    lanes: int = 0
    """The examples to a block, or 0 if it does not run on examples."""
    first: int = 0
    """Where its examples start in the batch."""
    code: int = 0
    after: int = -1
    """How many of the batch's jobs must be done before it, or -1 if batches are independent."""


class _Progress[T](NamedTuple):
    """What the threads share."""

    next: T
    done: T
    failed: T
    busy: T
    stop: T
    job_count: T


class Sweep:
    """Examples for a tape to run over, and the `results` for each position in their order.

    `sources` are matrices with a row for each example, taken in `order` or as they stand. An order
    covers whole epochs. With a `first_key`, each example also gets that plus its position.
    """

    def __init__(
        self,
        sources: Sequence[Floats],
        results: Floats,
        batch: int,
        order: NDArray[np.int64] | None = None,
        first_key: int | None = None,
    ) -> None:
        self.sources = [np.ascontiguousarray(x, np.float64) for x in sources]
        self.batch, self.epoch, self._order = batch, len(sources[0]), order
        self.results = results
        self._table = np.array([(address(x), x.shape[1]) for x in self.sources], np.int64)
        data = address(self._table), len(sources), address(order), address(self.results)
        key = -1 if first_key is None else first_key
        self._examples = np.array(Examples(*data, key, self.epoch, batch), np.int64)

    def batch_at(self, position: int) -> int:
        """Count the batches before this position."""
        epochs, rest = divmod(position, self.epoch)
        return epochs * -(-self.epoch // self.batch) - (-rest // self.batch)

    def position_of(self, batch: int) -> int:
        """Count the examples before this batch."""
        epochs, rest = divmod(batch, -(-self.epoch // self.batch))
        return epochs * self.epoch + rest * self.batch

    def frames(self, lanes: int, stride: int) -> NDArray[np.int64]:
        """Describe each batch, for the bare interpreter."""
        counts = {i: min(self.batch, self.epoch - i) for i in range(0, self.epoch, self.batch)}
        data = address(self._examples)
        frames = [Frame(-(-n // lanes), stride, i, n, n, 0, data, 0) for i, n in counts.items()]
        return np.array(frames, np.int64)

    def run(
        self, jobs: NDArray[np.int64], start: int, stop: int, owns: Sequence[Floats]
    ) -> int | None:
        """Run these tickets, on a thread for each memory in `owns`. Return the first failure."""
        progress = np.array(_Progress(start, start, _NEVER, 0, stop, len(jobs)), np.int64)
        shared = address(jobs), address(self._examples), address(progress)
        mine, *others = [partial(entry_points()[0], *shared, address(own)) for own in owns]
        if others:
            alive = self, jobs, progress, owns  # a helper may start after this call has ended
            run_together(mine, *(partial(_holding, other, alive) for other in others))
        else:
            mine()
        failed: int = _Progress(*progress.tolist()).failed
        return None if failed == _NEVER else failed


def check_inputs(sources: Sequence[Floats], first_key: int | None, expected: int) -> None:
    """Refuse examples that a tape's rows have no room for, or would not fill."""
    given = sum(x.shape[1] for x in sources) + (first_key is not None)
    if given != expected or len({len(x) for x in sources}) != 1:
        shapes = [x.shape for x in sources]
        raise ValueError(f"the program takes {expected} numbers for each example, got {shapes}")


def _holding(run: Callable[[], object], _: object) -> None:
    run()


@cache
def entry_points() -> tuple[Callable[..., int | None], Callable[..., int | None], Library]:
    """Build the loop over tickets, and the bare interpreter."""
    library = Library(4, [_write_driver, run_tape])
    return library.function(0), library.function(1), library


def _write_driver(jobs: Expr, data: Expr, shared: Expr, own: Expr) -> Expr:
    b = jobs.builder
    frame = jobs.constant(0, vector(len(Frame._fields), INT)).on_stack()
    examples: Examples[Expr] = read_fields(Examples, data)
    counters = _Progress(*(shared.at(i, INT) for i, _ in enumerate(_Progress._fields)))
    stop, job_count = counters.stop.load(INT), counters.job_count.load(INT)
    batches = (examples.epoch + examples.batch - 1) / examples.batch

    def change(how: str, counter: Expr, by: Expr | int) -> Expr:
        return stop.wrap(b.atomic_rmw(how, counter.ir, stop.like(by).ir, "seq_cst"))

    def read(counter: Expr) -> Expr:
        return stop.wrap(b.load_atomic(counter.ir, "seq_cst", 8, typ=INT))

    def wait_while(test: Callable[[], Expr]) -> None:
        give_way = c_address("SwitchToThread" if os.name == "nt" else "sched_yield", "kernel32")
        loop(
            lambda _: test(),
            lambda _: [stop.like(give_way or 0).invoke(INDEX)],
            jobs.constant(0, INDEX),
        )

    def is_due(ticket: Expr) -> Expr:
        return (ticket < stop) & (ticket < read(counters.failed))

    def run_ticket(ticket: Expr) -> list[Expr]:
        step, number = ticket / job_count, ticket % job_count
        job = read_fields(Job, jobs.at(number * len(Job._fields), INT))
        needed = (job.after < 0).pick(job.after, ticket - number + job.after)
        wait_while(lambda: (read(counters.done) < needed) & is_due(ticket))
        in_epoch = step % batches * examples.batch
        size = examples.batch.at_most(examples.epoch - in_epoch)
        count = (size - job.first).at_most(job.blocks * job.lanes)
        lanes = job.lanes.at_least(1)
        blocks = job.lanes.equals(0).pick(job.blocks, (count + lanes - 1) / lanes)
        position = step / batches * examples.epoch + in_epoch + job.first
        addresses = data.cast("ptrtoint", INT), own.cast("ptrtoint", INT)
        fields = Frame(blocks, job.stride, position, count, size, job.first, *addresses)
        for i, field in enumerate(fields):
            frame.at(i, INT).store(field)

        def run() -> None:
            rows = job.rows.equals(0).pick(own, job.rows.pointer())
            end = run_tape(job.code.pointer(), job.scalars.pointer(), rows, frame)
            either(end.is_null(), lambda: change("min", counters.failed, ticket))

        either((blocks > 0) & is_due(ticket), run)
        change("add", counters.done, 1)
        return [change("add", counters.next, 1)]

    change("add", counters.busy, 1)
    loop(is_due, run_ticket, change("add", counters.next, 1))
    change("sub", counters.busy, 1)
    wait_while(lambda: read(counters.busy) > 0)
    return jobs
