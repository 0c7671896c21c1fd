"""Whole training steps through `nn.fit`, beside PyTorch, `jax.jit` and `lax.scan`.

All run in float64 on one core (see peers.py), from the same weights, and must end on the same
loss. Ours shuffles and gathers its batches as it goes; the peers get theirs cut beforehand. An
argument picks the rows whose names hold it.
"""

import sys
from dataclasses import dataclass
from functools import partial

import numpy as np
from peers import jax, jnp, torch
from timing import first_result, header, row, seconds

import nn


@dataclass
class Case:
    kind: str  # "relu", "tanh", "conv" or "rnn"
    shape: tuple[int, ...]  # of one example
    sizes: tuple[int, ...]  # of the layers; for "conv", the filters and then the classes
    batch: int
    optimizer: str = "SGD"

    def __str__(self) -> str:
        shape, sizes = "×".join(map(str, self.shape)), "-".join(map(str, self.sizes))
        name = {"conv": f"CNN {shape}, {sizes}", "rnn": f"RNN {shape}, {sizes}"}.get(self.kind)
        return f"{name or f'MLP {shape}-{sizes} {self.kind}'}, {self.optimizer}, batch {self.batch}"

    def data(self):
        rng, count = np.random.default_rng(0), self.batch * max(1024 // self.batch, 2)
        xs = rng.normal(size=(count, *self.shape))
        if self.sizes[-1] == 1:
            return xs, rng.normal(size=count)
        return xs, rng.integers(self.sizes[-1], size=count)


SMALL = [((2,), (16, 16, 1), 100), ((64,), (32, 10), 32)]
CASES = [
    *(Case(f, *mlp, o) for mlp in SMALL for f, o in (("relu", "SGD"), ("tanh", "Adam"))),
    Case("relu", (784,), (128, 10), 128),
    Case("relu", (256,), (256, 256, 10), 64, "Adam"),
    Case("relu", (784,), (50, 10), 32),
    Case("relu", (784,), (50, 10), 1),
    Case("relu", (64,), (32, 10), 1000),
    Case("conv", (1, 8, 8), (8, 10), 32),
    Case("conv", (1, 28, 28), (8, 10), 32),
    Case("conv", (3, 16, 16), (8, 16, 10), 32),
    Case("rnn", (20, 4), (16, 1), 32),
]
LR = 0.001
F = torch.nn.functional


class Recurrent(nn.Module):
    def __init__(self, inputs, hidden, outputs):
        self.cell, self.head = nn.RNNCell(inputs, hidden, rng=0), nn.Linear(hidden, outputs, rng=1)

    def forward(self, xs):
        h = None
        for x in xs:
            h = self.cell(x, h)
        return self.head(h)


def build(case):
    if case.kind == "rnn":
        return Recurrent(case.shape[1], *case.sizes)
    if case.kind != "conv":
        return nn.MLP(case.shape[0], case.sizes, case.kind, rng=0)
    (channels, side, _), layers = case.shape, []
    for filters in case.sizes[:-1]:
        layers += [nn.Conv2d(channels, filters, 3, padding=1, rng=0), nn.ReLU(), nn.MaxPool2d(2)]
        channels, side = filters, side // 2
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(channels * side**2, 10, rng=1))


def ours(case):
    model, (xs, ys) = build(case), case.data()
    optimizer = getattr(nn, case.optimizer)(model.parameters(), lr=LR)
    loss = nn.mse if case.sizes[-1] == 1 else nn.cross_entropy

    def run(epochs, shuffle=True):
        options = {"epochs": epochs, "batch_size": case.batch, "shuffle": shuffle}
        return nn.fit(
            model, xs, ys, loss=loss, optimizer=optimizer, progress=False, **options
        ).loss[-1]

    return run


def torch_forward(case, params, x):
    if case.kind == "rnn":
        start = torch.zeros(1, len(x), case.sizes[0])
        x = torch.rnn_tanh(x, start, params[:4], True, 1, 0.0, True, False, True)[1][0]
    else:
        for w, b in zip(params[:-2:2], params[1:-2:2], strict=True):
            if case.kind == "conv":
                x = F.max_pool2d(F.conv2d(x, w, b, padding=1).relu(), 2)
            else:
                x = getattr(torch, case.kind)(F.linear(x, w, b))
    return F.linear(x.flatten(1), *params[-2:])


def with_torch(case):
    params = [torch.tensor(x, requires_grad=True) for x in build(case).state_dict().values()]
    optimizer = getattr(torch.optim, case.optimizer)(params, lr=LR, fused=True)
    batches = list(zip(*(torch.tensor(a).split(case.batch) for a in case.data()), strict=True))

    def loss(x, y):
        out = torch_forward(case, params, x)
        return F.mse_loss(out[:, 0], y) if case.sizes[-1] == 1 else F.cross_entropy(out, y)

    def run(epochs):
        for _ in range(epochs):
            losses = []
            for x, y in batches:
                optimizer.zero_grad()
                losses.append(loss(x, y))
                losses[-1].backward()
                optimizer.step()
        return torch.stack(losses).mean().item()

    return run


def jax_forward(case, params, x):
    if case.kind == "rnn":
        ih, hh, b1, b2 = params[:4]
        start = jnp.zeros((len(x), case.sizes[0]))
        x, _ = jax.lax.scan(
            lambda h, t: (jnp.tanh(t @ ih.T + b1 + h @ hh.T + b2), None), start, x.swapaxes(0, 1)
        )
    else:
        for w, b in zip(params[:-2:2], params[1:-2:2], strict=True):
            if case.kind == "conv":
                x = jax.nn.relu(jax.lax.conv(x, w, (1, 1), "SAME") + b[:, None, None])
                n, c, side, _ = x.shape
                x = x.reshape(n, c, side // 2, 2, side // 2, 2).max(axis=(3, 5))
            else:
                x = getattr(jax.nn, case.kind)(x @ w.T + b)
    return x.reshape(len(x), -1) @ params[-2].T + params[-1]


def jax_loss(case, params, x, y):
    out = jax_forward(case, params, x)
    if case.sizes[-1] == 1:
        return jnp.mean((out[:, 0] - y) ** 2)
    return -jnp.take_along_axis(jax.nn.log_softmax(out), y[:, None], axis=1).mean()


def jax_step(case, state, batch):
    loss, grads = jax.value_and_grad(partial(jax_loss, case))(state[0], *batch)
    if case.optimizer == "SGD":
        return (jax.tree.map(lambda w, g: w - LR * g, state[0], grads),), loss
    params, mean, square, t = state
    t = t + 1
    mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, grads)
    square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, grads)
    rate, boost = LR / (1 - 0.9**t), 1 / (1 - 0.999**t)
    params = jax.tree.map(
        lambda w, m, s: w - rate * m / (jnp.sqrt(boost * s) + 1e-8), params, mean, square
    )
    return (params, mean, square, t), loss


def with_jax(case, scan=False):
    params = [jnp.array(x) for x in build(case).state_dict().values()]
    state = (params,)
    if case.optimizer == "Adam":
        state = (params, *([jnp.zeros_like(p) for p in params] for _ in range(2)), jnp.zeros(()))
    stacked = tuple(jnp.array(a.reshape(-1, case.batch, *a.shape[1:])) for a in case.data())
    batches = [stacked] if scan else list(zip(*stacked, strict=True))
    step = partial(jax_step, case)
    step = jax.jit(partial(jax.lax.scan, step) if scan else step, donate_argnums=0)

    def run(epochs):
        nonlocal state
        for _ in range(epochs):
            losses = []
            for batch in batches:
                state, loss = step(state, batch)
                losses.append(loss)
        return np.mean(jax.device_get(losses))

    return run


def compare(index):
    case = CASES[index]
    runs = [ours(case), with_torch(case), with_jax(case), with_jax(case, scan=True)]
    losses = [runs[0](1, shuffle=False), *(run(1) for run in runs[1:])]
    assert np.allclose(losses, losses[0], rtol=1e-9), losses
    # Our calls train for a second, to measure steps and not a call's set-up. The peers have none.
    three, once = (seconds(*(partial(run, n) for run in runs), rounds=1, least=0) for n in (3, 1))
    each = [max(a - b, b / 10) / 2 for a, b in zip(three, once, strict=True)]
    epochs = [int(span / t) + 1 for span, t in zip((1, 0.2, 0.2, 0.2), each, strict=True)]
    spent = seconds(*map(partial, runs, epochs), rounds=3, least=0.1)
    steps = len(case.data()[0]) // case.batch
    us, *peers = [t / n / steps * 1e6 for t, n in zip(spent, epochs, strict=True)]
    row(
        str(case), f"{us:.1f}", *(f"{t / us:.1f}×" for t in peers), *first_result("training", index)
    )


def cold_start(index, peer):
    return partial((with_jax if peer else ours)(CASES[index]), 1)


if __name__ == "__main__":
    header(
        *("Work", "µs per step", "against PyTorch", "`jax.jit`", "`lax.scan`"),
        *("First epoch, s (`jax.jit`)", "Peak MB (`jax.jit`)"),
    )
    for index, case in enumerate(CASES):
        if all(word in str(case) for word in sys.argv[1:]):
            compare(index)
