"""How many threads a piece of work deserves, and how they share it."""

import multiprocessing
import os
import threading
from collections.abc import Callable
from contextlib import suppress


def usable_cores() -> int:
    """Count the cores that this call may use, so that a sweep does not oversubscribe them.

    Work that is already one thread or process among several keeps to one core. `OMP_NUM_THREADS`,
    which joblib and Dask set in their workers, gives the number for a process outright.
    """
    if threading.current_thread() is not threading.main_thread():
        return 1
    cores = os.process_cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal():
        return max(min(int(asked), cores), 1)
    return 1 if multiprocessing.parent_process() else cores


def threads_for(shares: int) -> int:
    """Choose the threads for work that is worth splitting this many ways."""
    return min(shares, usable_cores()) if shares > 1 else 1


def run_together(mine: Callable[[], object], *others: Callable[[], object]) -> None:
    """Run each on a thread that lasts only for this call, so that there is none to upset a fork.

    Any one of them must be able to do all the work, and return only when no more is under way.
    """
    helpers = [threading.Thread(target=other) for other in others]
    try:
        with suppress(RuntimeError):  # the system has no thread to spare
            for helper in helpers:
                helper.start()
    finally:
        mine()  # even after a Ctrl-C, so that nothing is left running
    for helper in filter(threading.Thread.is_alive, helpers):
        helper.join()
