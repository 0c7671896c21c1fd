"""Large jobs use the cores, unless they are already one worker among several."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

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


FORKING = """
import multiprocessing, os, threading
import numpy as np
from autograd import jit

os.process_cpu_count = lambda: 8
started, start = [], threading.Thread.start
threading.Thread.start = lambda thread: (started.append(thread), start(thread))
fast, xs = jit(lambda x: x.tanh() * x.sin()), np.linspace(-3, 3, 1_000_000)
expected = fast.map(xs)
assert started and threading.active_count() == 1

def work():
    started.clear()
    assert np.array_equal(fast.map(xs), expected) and not started

worker = multiprocessing.get_context("fork").Process(target=work)
worker.start()
worker.join()
assert worker.exitcode == 0
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_large_map_leaves_no_thread_and_a_forked_worker_repeats_it_on_one_core():
    subprocess.run([sys.executable, "-c", FORKING], check=True, timeout=120)
