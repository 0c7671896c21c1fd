"""Sequence models: whole training steps through `nn.fit`, beside PyTorch and `jax.jit`.

All run Adam in float64 on one core, from the same weights, and must end on the same loss. Ours
shuffles and gathers its batches as it goes; the peers get theirs cut beforehand. An argument picks
the rows whose names hold it, and BATCH in the environment sets another batch size than 32.
"""

import os
import random
import sys
import time
from functools import partial

import numpy as np
from peers import jax, jnp, torch
from timing import first_result, header, row, seconds

import nn

BATCH, STEPS, LR = int(os.environ.get("BATCH", "32")), 64, 0.001
F = torch.nn.functional


# Each model is written three times. The peers' take our weights `w` by key, and a whole batch.


class Makemore(nn.Module):
    """The next letter, from the last few."""

    def __init__(self, tokens, context, width, hidden, classes):
        self.tokens, self.context, self.classes = tokens, context, classes
        self.table = nn.Embedding(tokens, width)
        self.hidden, self.head = nn.Linear(context * width, hidden), nn.Linear(hidden, classes)
        self.flatten, self.tanh = nn.Flatten(), nn.Tanh()

    def data(self, rng, count):
        xs = rng.integers(self.tokens, size=(count, self.context))
        return xs, rng.integers(self.classes, size=count)

    def forward(self, x):
        return self.head(self.tanh(self.hidden(self.flatten(self.table(x)))))

    def in_torch(self, w, x):
        rows = F.embedding(x, w["table.weight"]).flatten(1)
        return torch_linear(w, "head", torch_linear(w, "hidden", rows).tanh())

    def in_jax(self, w, x):
        rows = w["table.weight"][x].reshape(len(x), -1)
        return jax_linear(w, "head", jnp.tanh(jax_linear(w, "hidden", rows)))


class LSTM(nn.Module):
    """The next letter, from a memory of those before."""

    def __init__(self, width, hidden, length):
        self.table, self.cell = nn.Embedding(27, width), nn.LSTMCell(width, hidden)
        self.head, self.length = nn.Linear(hidden, 27), length

    def data(self, rng, count):
        return rng.integers(27, size=(count, self.length)), rng.integers(27, size=count)

    def forward(self, x):
        state = None
        for letter in self.table(x):
            state = self.cell(letter, state)
        return self.head(state[0])

    def in_torch(self, w, x):
        start = torch.zeros(1, len(x), self.cell.hidden_size)
        cell = [w[f"cell.{key}"] for key in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")]
        rows = F.embedding(x, w["table.weight"])
        _, h, _ = torch.lstm(rows, (start, start), cell, True, 1, 0.0, True, False, True)
        return torch_linear(w, "head", h[0])

    def in_jax(self, w, x):
        def step(state, given):
            i, f, g, o = jnp.split(given + state[0] @ w["cell.weight_hh"].T, 4, axis=1)
            c = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
            return (jax.nn.sigmoid(o) * jnp.tanh(c), c), None

        given = w["table.weight"][x.T] @ w["cell.weight_ih"].T
        start = jnp.zeros((len(x), self.cell.hidden_size))
        (h, _), _ = jax.lax.scan(
            step, (start, start), given + w["cell.bias_ih"] + w["cell.bias_hh"]
        )
        return jax_linear(w, "head", h)


class Sorter(nn.Module):
    """The transformer of docs/nn.md."""

    def __init__(self, n=16, length=6):
        self.token, self.place = nn.Embedding(10, n), nn.Embedding(length, n)
        self.q, self.k, self.v, self.mix = (nn.Linear(n, n) for _ in range(4))
        self.norm, self.length = nn.LayerNorm(n), length
        self.mlp = nn.Sequential(
            nn.LayerNorm(n), nn.Linear(n, 4 * n), nn.ReLU(), nn.Linear(4 * n, n)
        )
        self.head = nn.Sequential(nn.LayerNorm(n), nn.Linear(n, 10))

    def data(self, rng, count):
        numbers = rng.choice(10**self.length, size=(count, 1), replace=False)
        digits = numbers // 10 ** np.arange(self.length) % 10
        return digits, np.sort(digits)

    def forward(self, digits):
        x = add(self.token(digits), self.place(range(self.length)))
        h = self.norm(x)
        x = add(x, self.mix(nn.attention(self.q(h), self.k(h), self.v(h), heads=4)))
        return self.head(add(x, self.mlp(x)))

    def in_torch(self, w, digits):
        def norm(name, x):
            return F.layer_norm(x, x.shape[-1:], w[f"{name}.weight"], w[f"{name}.bias"])

        x = F.embedding(digits, w["token.weight"]) + w["place.weight"]
        h = norm("norm", x)
        qkv = (torch_linear(w, name, h).unflatten(2, (4, -1)).transpose(1, 2) for name in "qkv")
        heard = F.scaled_dot_product_attention(*qkv).transpose(1, 2).flatten(2)
        x = x + torch_linear(w, "mix", heard)
        x = x + torch_linear(w, "mlp.3", torch_linear(w, "mlp.1", norm("mlp.0", x)).relu())
        return torch_linear(w, "head.1", norm("head.0", x))

    def in_jax(self, w, digits):
        def norm(name, x):
            x = x - x.mean(-1, keepdims=True)
            x = x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-5)
            return x * w[f"{name}.weight"] + w[f"{name}.bias"]

        x = w["token.weight"][digits] + w["place.weight"]
        h = norm("norm", x)
        q, k, v = (jax_linear(w, name, h).reshape(*digits.shape, 4, -1) for name in "qkv")
        # jax.nn.dot_product_attention would take its softmax in float32.
        weights = jax.nn.softmax(jnp.einsum("bihd,bjhd->bhij", q, k) / q.shape[-1] ** 0.5)
        x = x + jax_linear(w, "mix", jnp.einsum("bhij,bjhd->bihd", weights, v).reshape(x.shape))
        x = x + jax_linear(w, "mlp.3", jax.nn.relu(jax_linear(w, "mlp.1", norm("mlp.0", x))))
        return jax_linear(w, "head.1", norm("head.0", x))


def add(xs, ys):
    return [[a + b for a, b in zip(x, y)] for x, y in zip(xs, ys)]


def torch_linear(w, name, x):
    return F.linear(x, w[f"{name}.weight"], w[f"{name}.bias"])


def jax_linear(w, name, x):
    return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]


CASES = {
    "makemore's MLP: 27 tokens, context 3, 200 hidden": partial(Makemore, 27, 3, 10, 200, 27),
    "LSTM: 32 units, 20 steps": partial(LSTM, 8, 32, 20),
    "transformer: 16 wide, 4 heads, 6 digits": Sorter,
    "embedding: 2,000 tokens, 16 wide, context 8, 4 classes": partial(Makemore, 2000, 8, 16, 32, 4),
    "next word: 2,000 tokens, 16 wide, context 3": partial(Makemore, 2000, 3, 16, 32, 2000),
}


def prepare(build, steps=STEPS):
    random.seed(0)
    model = build()
    return model, *model.data(np.random.default_rng(0), steps * BATCH)


def ours(model, xs, ys):
    fit = partial(nn.fit, loss=nn.cross_entropy, batch_size=BATCH, progress=False)
    adam = nn.Adam(model.parameters(), lr=LR)

    def run(epochs, shuffle=True):
        return fit(model, xs, ys, optimizer=adam, epochs=epochs, shuffle=shuffle).loss[-1]

    return run


def with_torch(model, xs, ys):
    w = {key: torch.tensor(x, requires_grad=True) for key, x in model.state_dict().items()}
    adam = torch.optim.Adam(w.values(), lr=LR, fused=True)
    batches = list(zip(torch.tensor(xs).split(BATCH), torch.tensor(ys).split(BATCH)))

    def run(epochs):
        for _ in range(epochs):
            losses = []
            for x, y in batches:
                adam.zero_grad()
                losses.append(F.cross_entropy(model.in_torch(w, x).flatten(0, -2), y.flatten()))
                losses[-1].backward()
                adam.step()
        return torch.stack(losses).mean().item()

    return run


def with_jax(model, xs, ys):
    def loss(w, x, y):
        return -jnp.take_along_axis(jax.nn.log_softmax(model.in_jax(w, x)), y[..., None], -1).mean()

    @partial(jax.jit, donate_argnums=0)
    def step(state, x, y):
        w, mean, square, t = state
        value, grads = jax.value_and_grad(loss)(w, x, y)
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, grads)
        square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, grads)
        rate, boost = LR / (1 - 0.9**t), 1 / (1 - 0.999**t)
        w = jax.tree.map(
            lambda w, m, s: w - rate * m / (jnp.sqrt(boost * s) + 1e-8), w, mean, square
        )
        return (w, mean, square, t + 1), value

    w = {key: jnp.array(x) for key, x in model.state_dict().items()}
    state = w, jax.tree.map(jnp.zeros_like, w), jax.tree.map(jnp.zeros_like, w), jnp.ones(())
    batches = list(zip(*(map(jnp.array, np.split(a, len(a) // BATCH)) for a in (xs, ys))))

    def run(epochs):
        nonlocal state
        for _ in range(epochs):
            losses = []
            for x, y in batches:
                state, value = step(state, x, y)
                losses.append(value)
        return np.mean(jax.device_get(losses))

    return run


def compare(index):
    name, build = list(CASES.items())[index]
    runs = [side(*prepare(build)) for side in (ours, with_torch, with_jax)]
    losses = [runs[0](1, shuffle=False), *(run(1) for run in runs[1:])]
    assert np.allclose(losses, losses[0], rtol=1e-8), losses
    # Each call trains for about a second, so that it measures steps and not the call's set-up.
    three, once = (seconds(*(partial(run, n) for run in runs), rounds=1, least=0) for n in (3, 1))
    epochs = [int(2 / max(a - b, b / 4)) + 1 for a, b in zip(three, once)]
    spent = seconds(*map(partial, runs, epochs), rounds=3, least=0.1)
    us, *peers = [t / n / STEPS * 1e6 for t, n in zip(spent, epochs)]
    row(name, f"{us:.0f}", *(f"{t / us:.1f}×" for t in peers), *first_result("sequences", index))


def cold_start(index, peer):
    return partial((with_jax if peer else ours)(*prepare(list(CASES.values())[index])), 1)


def learn_to_sort():
    """Train from nothing for 2,000 steps, compiling included, and mark 2,048 unseen lists."""
    model, xs, ys = prepare(Sorter, steps=2064)
    fast, slow, unseen = zip(*(np.split(a, [1500 * BATCH, 2000 * BATCH]) for a in (xs, ys)))
    start, adam = time.perf_counter(), nn.Adam(model.parameters())
    for adam.lr, data in (0.01, fast), (0.001, slow):
        nn.fit(model, *data, loss=nn.cross_entropy, optimizer=adam, epochs=1, progress=False)
    spent = time.perf_counter() - start
    right = (nn.predict(model, unseen[0]).argmax(axis=2) == unseen[1]).all(axis=1).mean()
    print(
        f"Learning to sort takes {spent:.1f} s, and {right:.1%} of unseen lists are wholly right."
    )


if __name__ == "__main__":
    if all(word in "sort" for word in sys.argv[1:]):
        learn_to_sort()  # first, while nothing is compiled yet
    header(
        *("Work", "µs per step", "against PyTorch", "`jax.jit`"),
        *("First epoch, s (`jax.jit`)", "Peak MB (`jax.jit`)"),
    )
    for index, name in enumerate(CASES):
        if all(word in name for word in sys.argv[1:]):
            compare(index)
