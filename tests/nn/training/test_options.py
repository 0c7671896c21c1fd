"""Modes, random numbers, metrics, clipping and the bar: eager and compiled alike."""

import io
import math
import random
import sys
from functools import partial

import numpy as np
import pytest

import nn
from autograd import Value
from tests.helpers import close, data, grads

both = pytest.mark.parametrize("jit", [False, True])
RNG = np.random.default_rng(0)
TOKENS, LABELS = RNG.integers(5, size=(21, 3)), RNG.choice([0, 1, 2, 3, 4, -100], size=(21, 3))


class Everything(nn.Module):
    def __init__(self):
        random.seed(0)
        self.table, self.cell = nn.Embedding(5, 2, padding_idx=0), nn.LSTMCell(2, 4)
        self.norm, self.drop = nn.LayerNorm(4, eps=0.1), nn.Dropout(0.3)
        self.head = nn.Sequential(nn.RMSNorm(4, 0.1), nn.GELU(), nn.Dropout(0.1), nn.Linear(4, 5))

    def forward(self, tokens):
        rows, state = [], None
        for x in self.table(tokens):
            state = self.cell(x, state)
            rows.append(state[0])
        h = self.drop(self.norm(rows))
        return self.head(nn.attention(h, h, rows, 2, causal=True, mask=[t != 0 for t in tokens]))


class ByHand(nn.SGD):
    def step(self):
        super().step()


def train(jit, kind=nn.SGD, **options):
    model, seen = Everything(), []
    history = nn.fit(
        *(model, TOKENS, LABELS),
        loss=nn.cross_entropy,
        optimizer=kind(model.parameters(), lr=0.3),
        epochs=2,
        batch_size=8,
        metrics={"accuracy": nn.accuracy, "first": lambda out, _: out[0][0]},
        validation=(TOKENS[:5], LABELS[:5]),
        clip_norm=0.4,
        callback=lambda _: seen.extend(grads(model.parameters())),
        jit=jit,
        **options,
    )
    series = [history.loss, history.val_loss, *history.metrics.values()]
    outputs = nn.predict(model, TOKENS[:3], jit=jit).ravel()
    return np.concatenate([*series, *history.val_metrics.values(), seen, outputs]).tolist()


@pytest.mark.parametrize("options", [{"seed": 1}, {"shuffle": False}])
def test_every_layer_and_option_compiles_to_eager_s_numbers(options):
    assert train(True, **options) == close(train(False, **options), 1e-9, 1e-13)


def test_so_they_do_when_only_the_gradients_compile():
    with pytest.warns(UserWarning, match="runs the optimizer eagerly"):
        found = train(True, ByHand, seed=1)
    assert found == close(train(False, seed=1), 1e-9, 1e-13)


class Noisy(nn.Module):
    def __init__(self):
        self.w = Value(1.0)

    def forward(self, x):
        return self.w * nn.uniform()


def mean_draws(size=1, **options):
    model = Noisy()
    still = nn.SGD(model.parameters(), lr=0)
    return nn.fit(
        model, [0] * size, [0] * size, loss=lambda y, _: y, optimizer=still, **options
    ).loss


@both
def test_each_step_draws_anew_and_the_seed_repeats_them(jit):
    draws = mean_draws(epochs=20, seed=0, jit=jit)
    assert len(set(draws)) == 20
    assert draws == mean_draws(epochs=20, seed=0, callback=lambda _: None)
    assert set(draws).isdisjoint(mean_draws(epochs=20, seed=1, jit=jit))


def test_each_example_draws_its_own():
    # The mean of n draws has a variance of 1/12n.
    assert np.std(mean_draws(100, epochs=400, seed=0)) == close(math.sqrt(1 / 1200), 0.15)


@pytest.mark.parametrize("count", [1, 70])
def test_predict_draws_by_random_seed(count):
    model, runs = Noisy(), []
    for jit in False, True, True:
        random.seed(0)
        runs.append(nn.predict(model, [0] * count, jit=jit))
    assert runs[0] == runs[1] == runs[2]
    assert len({*runs[0], *nn.predict(model, [0] * count)}) == 2 * count


@both
@pytest.mark.parametrize("mode", [True, False])
def test_dropout_is_on_only_while_training_and_the_mode_is_left_as_it_was(jit, mode):
    line = nn.Linear(1, 1, bias=False)
    line.load_state_dict({"weight": [[2]]})
    model = nn.Sequential(line, nn.Dropout(1)).train(mode)
    history = nn.fit(model, [1, 1], [0, 0], epochs=1, validation=([3], [0]), jit=jit)
    assert (history.loss, history.val_loss) == ([0], [36])
    assert nn.predict(lambda x: model(x), [5, 6], jit=jit) == [[10], [12]]
    assert model[1].training is mode


@both
def test_metrics_are_means_over_the_examples(jit):
    model = nn.Linear(1, 2, bias=False)
    model.load_state_dict({"weight": [[-1], [1]]})
    history = nn.fit(
        *(model, [-1, 2, 3], [0, 1, 0]),
        loss=nn.cross_entropy,
        optimizer=nn.SGD(model.parameters(), lr=0),
        epochs=2,
        batch_size=2,
        metrics=frozendict(accuracy=nn.accuracy, high=lambda y, _: y[1] > 2.5, one=lambda *_: 1),
        validation=([1], [0]),
        jit=jit,
    )
    assert list(history.metrics.values()) == close([[2 / 3] * 2, [1 / 3] * 2, [1, 1]])
    assert history.val_metrics == {"accuracy": [0, 0], "high": [0, 0], "one": [1, 1]}


def test_a_metric_s_setting_is_read_anew():
    model, limit = nn.Linear(1, 1), [1]
    metrics = {"above": lambda _, y: y > limit[0]}
    assert nn.fit(model, [0, 0], [2, 4], epochs=1, metrics=metrics).metrics == {"above": [1]}
    limit[0] = 3
    assert nn.fit(model, [0, 0], [2, 4], epochs=1, metrics=metrics).metrics == {"above": [0.5]}


@pytest.mark.filterwarnings("ignore:fit runs eagerly")  # the square of 1e200 overflows
@both
@pytest.mark.parametrize(("size", "scale"), [(1, 2 / (5 + 1e-6)), (0.1, 1), (1e200, 0.4e-200)])
def test_clipping_shortens_the_gradient_that_a_callback_sees(jit, size, scale):
    model, seen = nn.Linear(2, 1, bias=False), []
    model.load_state_dict({"weight": [[0, 0]]})
    nn.fit(
        *(model, [[3 * size, 4 * size]], [0]),
        loss=lambda y, _: y[0],
        optimizer=nn.SGD(model.parameters(), lr=1),
        epochs=1,
        clip_norm=2,
        callback=lambda _: seen.extend(grads(model.parameters())),
        jit=jit,
    )
    assert seen == close([3 * size * scale, 4 * size * scale])
    assert data(model.parameters()) == close([-g for g in seen])
    assert not any(p.has_grad for p in model.parameters())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": [nn.accuracy]}, "metrics must be like"),
        ({"metrics": {"accuracy": "accuracy"}}, "metrics must be like"),
        ({"metrics": {"loss": nn.mse}}, "another name"),
        ({"metrics": {"all": lambda y, _: y}}, "'all' must give one number"),
        ({"clip_norm": 0}, "above 0"),
        ({"clip_norm": math.nan}, "above 0"),
        ({"clip_norm": "1"}, "above 0"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        nn.fit(nn.Linear(1, 1), [1], [1], **options)


@both
@pytest.mark.parametrize("token", [-1, 2.5, 5, 2**40, math.nan])
def test_a_bad_token_late_in_the_data_is_named_and_changes_nothing(jit, token):
    model = nn.Sequential(nn.Embedding(5, 2), nn.Flatten(), nn.Linear(4, 1))
    before, xs = model.state_dict(), [[0, 4]] * 40 + [[1, token]]
    fit = partial(nn.fit, ys=[0] * 41, batch_size=4, shuffle=False)
    for run in fit, nn.predict:
        with pytest.raises(ValueError, match=f"(?s)token from 0 to 4, got {token}.*at example 40"):
            run(model, xs, jit=jit)
    assert model.state_dict() == before


def test_examples_of_different_lengths_get_advice_on_padding():
    model, xs = nn.Embedding(5, 5), [[1, 2], [3, 4], [0]]
    with pytest.warns(UserWarning, match=r"examples 0 and 2 differ in length.*Pad.*-100"):
        assert nn.fit(model, xs, xs, loss=nn.cross_entropy, epochs=1).epochs == 1
    with pytest.warns(UserWarning, match="Pad"):
        assert list(map(len, nn.predict(model, xs))) == [2, 2, 1]


def on_screen(text):
    """What a terminal shows, where a carriage return goes back to write over the line."""
    lines = []
    for line in text.split("\n"):
        shown = ""
        for part in line.split("\r"):
            shown = part + shown[len(part) :]
        lines.append(shown.rstrip())
    return lines


@pytest.mark.parametrize("end", ["\n", ""])
def test_printing_in_a_callback_leaves_whole_lines_and_one_bar(monkeypatch, end):
    terminal = io.StringIO()
    monkeypatch.setattr(sys, "stdout", terminal)
    monkeypatch.setattr(sys, "stderr", terminal)
    nn.fit(
        *(nn.Linear(1, 1), [1], [1]),
        epochs=3,
        progress=True,
        metrics={"one": lambda *_: 1},
        callback=lambda history: print("epoch", history.epochs, end=end),
    )
    *printed, bar, _ = on_screen(terminal.getvalue())
    assert printed == ["epoch 1", "epoch 2", "epoch 3"]
    assert bar.startswith("100%|") and bar.endswith(", one 1")
    assert sys.stdout is sys.stderr is terminal
