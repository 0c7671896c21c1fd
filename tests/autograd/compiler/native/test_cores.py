"""Large jobs use the cores, unless they are already one worker among several."""

import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from autograd import jit
from autograd.compiler.native.cores import usable_cores


@pytest.fixture(autouse=True)
def eight_cores(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.mark.parametrize(("asked", "cores"), [("", 8), ("3", 3), ("2,1", 2), ("99", 8), ("0", 1)])
def test_the_environment_can_ask_for_fewer(monkeypatch, asked, cores):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert usable_cores() == cores


def test_a_worker_thread_keeps_to_one_core():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(usable_cores).result() == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")  # by other tests
def test_a_large_map_leaves_no_thread_and_a_forked_worker_repeats_it_on_one_core(monkeypatch):
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda t: (started.append(t), start(t)))
    fast, xs = jit(lambda x: x.tanh() * x.sin()), np.linspace(-3, 3, 1_000_000)
    expected = fast.map(xs)
    assert started
    assert not any(thread.is_alive() for thread in started)

    def work():
        started.clear()
        assert np.array_equal(fast.map(xs), expected)
        assert not started

    worker = multiprocessing.get_context("fork").Process(target=work)
    worker.start()
    worker.join(60)
    assert worker.exitcode == 0
