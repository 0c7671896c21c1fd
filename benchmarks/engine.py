"""The engine beside micrograd: the same source, forward plus backward."""

import random
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from micrograd.engine import Value as MicroValue
from timing import header, peak_bytes, row, seconds

from autograd import Value


def ode(value: Any, steps: int = 1000) -> float:
    """Euler steps of the Van der Pol oscillator."""
    x, v, mu = value(1.0), value(0.0), value(0.5)
    dt = 10 / steps
    for _ in range(steps):
        x, v = x + dt * v, v + dt * (mu * (1 - x * x) * v - x)
    x.backward()
    return mu.grad


def network(value: Any) -> float:
    """A 16-16-16-16 ReLU network on ten examples, written with `*` and `sum`."""
    rng = random.Random(0)
    layers = [[[value(rng.gauss(0, 0.4)) for _ in range(16)] for _ in range(16)] for _ in range(3)]
    loss = 0.0
    for _ in range(10):
        xs = [rng.random() for _ in range(16)]
        for layer in layers:
            xs = [sum(w * x for w, x in zip(ws, xs, strict=True)).relu() for ws in layer]
        loss = loss + sum(xs)
    loss.backward()
    return layers[0][0][0].grad


def ten_nodes(value: Any) -> float:
    """Three leaves and seven operations."""
    a, b, c = value(1.5), value(-2.0), value(0.3)
    d = a * b + c
    (((d * d - a) * b + d) * c).backward()
    return a.grad


def ten_mixed(value: Any) -> float:
    """Three leaves and seven operations, with a power, a quotient and a ReLU."""
    a, b, c = value(1.5), value(2.0), value(0.3)
    d = (a * b + c).relu()
    ((d - a) ** 2 / b + 1).backward()
    return a.grad


def compare(name: str, work: Callable[[Any], float]) -> None:
    ours, theirs = partial(work, Value), partial(work, MicroValue)
    assert abs(ours() - theirs()) <= 1e-9 * abs(theirs())
    # Long turns, because micrograd pays for one pass's garbage during the next.
    fast, slow = seconds(ours, theirs, rounds=3, least=2)
    row(name, f"{slow / fast:.1f}×", f"{peak_bytes(ours) / peak_bytes(theirs):.2f}")


if __name__ == "__main__":
    sys.setrecursionlimit(100_000)  # micrograd's sort recurses
    header("Work", "Speed against micrograd", "Share of its memory")
    compare("1,000 steps of an ODE", ode)
    compare("a network written with `*` and `sum`", network)
    compare("ten nodes: `+ - *`", ten_nodes)
    compare("ten nodes, with `**`, `/` and `relu`", ten_mixed)

    header("Nodes", "Time per node, against the first row", "Bytes per node")
    first = None
    for nodes in (10_000, 100_000, 1_000_000):
        run = partial(ode, Value, nodes // 9)
        each = seconds(run, rounds=3)[0] / nodes
        first = first or each
        row(f"{nodes:,}", f"{each / first:.2f}", f"{peak_bytes(run) / nodes:.0f}")
