"""Graphs that the player's tests share."""

import random

import nn
from autograd import Value, steps
from tests.helpers import two_two_two


def neuron():
    x, w, b = Value(2.0, "x"), Value(-3.0, "w"), Value(6.88, "b")
    return ((w * x).named("wx") + b).named("net").tanh().named("y")


def descent(level=None):
    v = two_two_two()
    return steps(v["E"], level, update=[v[f"w{i}"] for i in range(1, 9)], lr=0.5)


def cnn():
    """The course's network, with fewer filters and classes."""
    rng = random.Random(0)
    layers = [nn.Conv2d(1, 2, 3, padding=1, rng=rng), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()]
    model = nn.Sequential(*layers, nn.Linear(32, 3, rng=rng))
    image = [[Value(rng.random(), f"x[{i},{j}]") for j in range(8)] for i in range(8)]
    return nn.cross_entropy(model([image]), 1).named("L"), model
