"""Every layer and loss against finite differences, over many shapes and settings."""

import random
from functools import partial

import pytest
from hypothesis import strategies as st

import nn
from autograd import gradcheck
from autograd.strategies import arrays, for_all, numbers
from nn.context import run_example

SIZES = st.integers(1, 3)
PAIRS = st.tuples(SIZES, SIZES)
ACTIVATIONS = st.sampled_from(["relu", "tanh", "sigmoid", None])


def scattered(draw, *shape):
    """Numbers in general position: Hypothesis favours ties and zeros, where pooling has a kink."""
    rng = random.Random(draw(st.integers(0, 1000)))

    def fill(shape):
        return [fill(shape[1:]) for _ in range(shape[0])] if shape else rng.gauss(0, 1)

    return fill(shape)


def dense(make, draw):
    size = draw(SIZES)
    return make(size, draw), scattered(draw, size)


def convolution(draw):
    channels, kernel, stride = draw(st.integers(1, 2)), draw(PAIRS), draw(st.just((1, 1)) | PAIRS)
    named = st.sampled_from(["valid", "same"] if stride == (1, 1) else ["valid"])
    padding = draw(st.tuples(st.integers(0, 2), st.integers(0, 2)) | st.integers(0, 1) | named)
    size = [k + draw(st.integers(0, 1)) for k in kernel]
    layer = nn.Conv2d(channels, draw(st.integers(1, 2)), kernel, stride, padding)
    return layer, scattered(draw, channels, *size)


def pooling(kind, draw):
    kernel = draw(PAIRS)
    padding = tuple(draw(st.integers(0, k // 2)) for k in kernel)
    size = [k + draw(st.integers(0, 2)) for k in kernel]
    return kind(kernel, draw(st.none() | PAIRS), padding), scattered(draw, draw(SIZES), *size)


def recurrence(draw):
    inputs, hidden = draw(SIZES), draw(SIZES)
    cell = nn.RNNCell(inputs, hidden, draw(st.booleans()), draw(st.sampled_from(["tanh", "relu"])))
    return cell, scattered(draw, inputs), scattered(draw, hidden)


def memory(draw):
    inputs, hidden = draw(SIZES), draw(st.integers(1, 2))
    cell = nn.LSTMCell(inputs, hidden, draw(st.booleans()))
    return cell, scattered(draw, inputs), scattered(draw, 2, hidden)


class Closed(nn.Module):
    """A layer as a function of its numbers alone: with fixed tokens, and a fixed mask."""

    def __init__(self, layer, *tokens):
        self.layer, self.tokens = layer, tokens

    def forward(self, *xs):
        return run_example(self.layer, *self.tokens, *xs, training=True, key=0)


def lookup(draw):
    count = draw(SIZES)
    tokens = draw(st.lists(st.integers(0, count - 1), min_size=1, max_size=4))
    return (Closed(nn.Embedding(count, draw(SIZES)), tokens),)


def dropout(draw):
    return Closed(nn.Dropout(draw(st.floats(0, 0.9)))), scattered(draw, *draw(PAIRS))


def norm(kind, draw):
    shape = draw(st.lists(SIZES, min_size=1, max_size=2))
    layer = kind(shape[draw(st.integers(0, len(shape) - 1)) :], 0.01, draw(st.booleans()))
    return layer, scattered(draw, *shape)


def elementwise(kind, draw):
    return kind(), scattered(draw, *draw(st.lists(st.integers(1, 2), min_size=1, max_size=3)))


def network(draw):
    layers = nn.Conv2d(1, 2, 2), nn.Tanh(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(2, draw(SIZES))
    return nn.Sequential(*layers), scattered(draw, 1, 3, 3)


LAYERS = {
    "Neuron": partial(dense, lambda n, draw: nn.Neuron(n, draw(ACTIVATIONS), draw(st.booleans()))),
    "Layer": partial(dense, lambda n, draw: nn.Layer(n, draw(SIZES), draw(ACTIVATIONS))),
    "Linear": partial(dense, lambda n, draw: nn.Linear(n, draw(SIZES), draw(st.booleans()))),
    "MLP": partial(dense, lambda n, draw: nn.MLP(n, draw(PAIRS), draw(ACTIVATIONS))),
    "Conv2d": convolution,
    "MaxPool2d": partial(pooling, nn.MaxPool2d),
    "AvgPool2d": partial(pooling, nn.AvgPool2d),
    "RNNCell": recurrence,
    "LSTMCell": memory,
    "Embedding": lookup,
    "Dropout": dropout,
    "LayerNorm": partial(norm, nn.LayerNorm),
    "RMSNorm": partial(norm, nn.RMSNorm),
    "Sequential": network,
} | {
    name: partial(elementwise, getattr(nn, name))
    for name in ["ReLU", "Tanh", "Sigmoid", "GELU", "Flatten"]
}


def test_no_layer_is_left_out():
    exported = {name: getattr(nn, name) for name in nn.__all__}
    kinds = {
        name for name, x in exported.items() if isinstance(x, type) and issubclass(x, nn.Module)
    }
    assert kinds - {"Module"} == set(LAYERS)


@pytest.mark.parametrize(("order", "examples"), [(1, 20), (2, 4)])
@pytest.mark.parametrize("name", LAYERS)
def test_layers_have_the_right_derivatives_along_inputs_and_parameters(name, order, examples):
    def check(data):
        layer, *inputs = LAYERS[name](data.draw)
        parameters = layer.parameters()
        for p, number in zip(parameters, scattered(data.draw, len(parameters)), strict=True):
            p.data = number / 2
        return gradcheck(layer, *inputs, parameters=layer, order=order)

    for_all(check, st.data(), examples=examples, conclusive=0.75)


def test_attention_has_the_right_derivatives():
    def check(data):
        heads, width, queries, keys = (data.draw(st.integers(1, n)) for n in (2, 2, 3, 3))
        mask = data.draw(st.none() | st.lists(st.booleans(), min_size=keys, max_size=keys))
        attend = partial(nn.attention, heads=heads, causal=data.draw(st.booleans()), mask=mask)
        q, k, v = (scattered(data.draw, n, heads * width) for n in (queries, keys, keys))
        return gradcheck(attend, q, k, v)

    for_all(check, st.data(), examples=20, conclusive=0.75)


TARGETS = {
    nn.mse: lambda n: arrays(n),
    nn.hinge: lambda n: arrays(n, elements=st.sampled_from([-1, 1])),
    nn.binary_cross_entropy: lambda n: arrays(n, elements=st.sampled_from([0, 1, 0.3])),
    nn.cross_entropy: lambda n: st.integers(0, n - 1) | arrays(n).map(nn.softmax),
}


@pytest.mark.parametrize("loss", TARGETS)
def test_losses_have_the_right_first_and_second_derivatives(loss):
    def check(data):
        size = data.draw(st.integers(2, 4))
        outputs = data.draw(arrays(size, elements=numbers(1e-3, 1e3)))
        return gradcheck(partial(loss, target=data.draw(TARGETS[loss](size))), outputs, order=2)

    for_all(check, st.data(), examples=40, conclusive=0.3 if loss is nn.hinge else 0.7)


def test_softmax_has_the_right_first_and_second_derivatives():
    logits = st.lists(numbers(1e-3, 1e3), min_size=1, max_size=4)
    for_all(lambda z: gradcheck(nn.softmax, z, order=2), logits, examples=40, conclusive=0.8)
