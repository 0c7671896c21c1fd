"""How long pictures and paths take, and what their marks cost a training step.

`python benchmarks/pictures.py [WORD]` times the rows whose names hold the word, or all of them.
"""

import random
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any
from unittest.mock import patch

from timing import header, row, seconds

import nn
from autograd import Value, draw, explain, topological_order

type Problem = tuple[nn.Module, Callable[[], Value]]


def numbers(*shape: int) -> Any:
    return [numbers(*shape[1:]) for _ in range(shape[0])] if shape else random.gauss(0, 1)


def mlp(*sizes: int) -> Problem:
    model, x = nn.MLP(sizes[0], sizes[1:], "tanh"), numbers(sizes[0])
    return model, lambda: nn.mse(model(x), [1.0] * sizes[-1])


def convolutional(side: int) -> Problem:
    layers = [nn.Conv2d(1, 8, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()]
    model, x = nn.Sequential(*layers, nn.Linear(2 * side * side, 10)), numbers(1, side, side)
    return model, lambda: nn.cross_entropy(model(x), 3)


def lstm(size: int, length: int) -> Problem:
    cell, xs = nn.LSTMCell(size, size), numbers(length, size)

    def loss() -> Any:
        state: Any = None
        for x in xs:
            state = cell(x, state)
        return nn.cross_entropy(state[0], 1)

    return cell, loss


def attention(length: int) -> Problem:
    model, x = nn.Sequential(*(nn.Linear(16, 16) for _ in range(3))), numbers(length, 16)

    def loss() -> Any:
        return nn.cross_entropy(nn.attention(*(f(x) for f in model.layers), heads=4), [1] * length)

    return model, loss


def pendulum(length: int) -> Value:
    angle, speed, k = Value(1.0, "angle"), Value(0.0, "speed"), Value(9.8, "k")
    for _ in range(length):
        angle, speed = angle + 0.001 * speed, speed - 0.001 * k * angle.sin()
    return angle


MODELS: dict[str, Callable[[], Problem]] = {
    "MLP 2-2-1": partial(mlp, 2, 2, 1),
    "MLP 2-16-16-1": partial(mlp, 2, 16, 16, 1),
    "MLP 64-32-10": partial(mlp, 64, 32, 10),
    "MLP 784-50-10": partial(mlp, 784, 50, 10),
    "convolutional, 8×8": partial(convolutional, 8),
    "convolutional, 28×28": partial(convolutional, 28),
    "LSTM of 8, 20 steps": partial(lstm, 8, 20),
    "LSTM of 8, 200 steps": partial(lstm, 8, 200),
    "attention, 6 positions": partial(attention, 6),
}


def marking(model: nn.Module, loss: Callable[[], Value]) -> str:
    """Compare the best times of an eager step as it is, and with every mark left out."""
    optimizer = nn.SGD(model.parameters(), lr=1e-6)
    repeats = 1 + 1000 // len(topological_order(loss()))

    def step(is_marked: bool) -> float:
        with ExitStack() as patches:
            for target, plain in {} if is_marked else UNMARKED.items():
                patches.enter_context(patch(target, plain))
            start = time.process_time()
            for _ in range(repeats):
                optimizer.zero_grad()
                loss().backward()
                optimizer.step()
            return time.process_time() - start

    marked, plain = map(min, zip(*((step(True), step(False)) for _ in range(25))))
    return f"{marked / plain - 1:+.0%}"


UNMARKED = {
    "nn.Module.__call__": lambda self, *args, **kwargs: self.forward(*args, **kwargs),
    "nn.recurrent.named": lambda xs, name: xs,
    "nn.attending.named": lambda xs, name: xs,
    "nn.classes.note": lambda *_: None,
    "nn.attending.softmax": nn.softmax.__wrapped__,  # type: ignore[attr-defined]
    **{f"nn.{f}": getattr(nn, f).__wrapped__ for f in ("mse", "cross_entropy", "attention")},
}


def time_pictures(name: str, y: Value, marks: str) -> None:
    y.backward()
    nodes = topological_order(y)
    runs = [lambda: draw(y).pipe("svg"), lambda: str(explain(y, nodes[0]))]
    row(name, f"{len(nodes):,}", *(f"{t:.3f}" for t in seconds(*runs, rounds=3, least=0)), marks)


if __name__ == "__main__":
    random.seed(0)
    word = "".join(sys.argv[1:])
    header("Graph", "Nodes", "`draw` to SVG, s", "`explain`, s", "Marks, on an eager step")
    for name, build in MODELS.items():
        if word in name:
            model, loss = build()
            time_pictures(name, loss(), marking(model, loss))
    for length in 1_000, 10_000:
        if word in (name := f"pendulum, {length:,} steps"):
            time_pictures(name, pendulum(length), "")
