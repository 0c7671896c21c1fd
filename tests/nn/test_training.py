import _thread
import copy
import math
import pickle
import random
import signal
import threading

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_digits, make_moons
from sklearn.model_selection import train_test_split

import autograd as ag
import nn
from autograd import Value
from nn.training.trainer import Trainer
from tests.helpers import close, data, reference

both = pytest.mark.parametrize("jit", [False, True], ids=["eager", "compiled"])
RNG = np.random.default_rng(0)
XS, CLASSES = RNG.normal(size=(75, 4, 4)), RNG.integers(3, size=75)


class Recurrent(nn.Module):
    def __init__(self):
        self.cell, self.head = nn.RNNCell(4, 3, rng=0), nn.Linear(3, 3, rng=1)

    def forward(self, xs):
        h = None
        for x in xs:
            h = self.cell(x, h)
        return self.head(h)


class HandWritten(nn.Module):
    def __init__(self):
        self.w = np.vectorize(Value)(np.linspace(-1, 1, 12).reshape(3, 4))
        self.log_scale, self.unused = Value(0.1), Value(1)

    def forward(self, x):
        return np.tanh(self.w @ x.mean(axis=0)) * self.log_scale.exp() + self.w[0, 0] ** 2


MODELS = {
    "mlp": lambda: nn.Sequential(nn.Flatten(), nn.MLP(16, [5, 1, 3], "sigmoid", rng=0)),
    "cnn": lambda: nn.Sequential(
        *(nn.Conv2d(1, 5, 3, padding=1, rng=0), nn.ReLU(), nn.MaxPool2d(2, 1, 1)),
        *(nn.Conv2d(5, 2, 2, rng=1), nn.AvgPool2d(2), nn.Flatten(), nn.Linear(8, 3, rng=2)),
    ),
    "rnn": Recurrent,
    "hand-written": HandWritten,
}
LOSSES = [
    (nn.cross_entropy, CLASSES),
    (nn.cross_entropy, np.eye(3)[CLASSES]),
    (nn.mse, XS[:, 0, :3]),
    (nn.binary_cross_entropy, np.eye(3, dtype=bool)[CLASSES]),
    (nn.hinge, 2 * np.eye(3)[CLASSES] - 1),
]
OPTIMIZERS = [
    lambda ps: nn.SGD(ps, lr=0.05),
    lambda ps: nn.SGD(ps[1::2], lr=0.05, momentum=0.9, weight_decay=0.1, nesterov=True),
    lambda ps: nn.Adam(ps, lr=0.01, eps=1e-4, weight_decay=0.01),
]


def weights(model):
    return data(model.parameters())


@settings(max_examples=40)
@given(
    st.sampled_from(list(MODELS)),
    st.sampled_from(range(len(LOSSES))),
    st.sampled_from(OPTIMIZERS),
    st.integers(1, 75),
    st.integers(1, 80),
    st.booleans(),
)
def test_compiled_fit_equals_eager_fit(name, which, optimizer, count, batch_size, shuffle):
    loss, ys = LOSSES[which]
    found = []
    for jit in False, True:
        model = MODELS[name]()
        options = {"loss": loss, "batch_size": batch_size, "shuffle": shuffle, "jit": jit}
        options |= {"optimizer": (used := optimizer(model.parameters())), "seed": 1}
        with pytest.MonkeyPatch.context() as patch:
            if jit:
                patch.delattr(Trainer, "step")  # so that no step can fall back unnoticed
            first = nn.fit(model, XS[:count], ys[:count], epochs=2, **options)
            second = nn.fit(
                model, XS[:count], ys[:count], epochs=1, validation=(XS[:5], ys[:5]), **options
            )
        outputs = nn.predict(model, XS[:3], jit=jit).ravel()
        history = [*first.loss, *second.loss, *second.val_loss]
        found.append([*history, *weights(model), *outputs, used.steps, *np.ravel(used.memory)])
    assert found[1] == close(found[0], rel=1e-8, abs=1e-11)


@both
def test_fit_takes_the_reference_s_ten_thousand_steps(jit):
    ref = reference("two_two_two")
    model = nn.MLP(2, [2, 2], activation="sigmoid", output="sigmoid")
    moving = [w for layer in model.layers for neuron in layer.neurons for w in neuron.w]
    for w, number in zip(moving, ref["weights"].values(), strict=True):
        w.data = number
    for layer, name in zip(model.layers, ["b1", "b2"], strict=True):
        for b in layer.bias:
            b.data = ref["given"][name]
    optimizer = nn.SGD(moving, lr=0.5)
    history = nn.fit(
        model, [[0.05, 0.1]], [[0.01, 0.99]], optimizer=optimizer, epochs=10_001, jit=jit
    )
    assert history.loss[:2] == close([ref["values"]["E"], ref["E_after_1_step"]])
    assert history.loss[-1] == close(ref["E_after_10000_steps"], 1e-9)


def test_a_loop_written_for_micrograd_separates_two_moons():
    random.seed(0)
    xs, ys = make_moons(100, noise=0.1, random_state=0)
    model, ys = nn.MLP(2, [16, 16, 1]), 2 * ys - 1
    for k in range(100):
        scores = [model(list(map(Value, row))) for row in xs]
        margins = [(1 + -y * score).relu() for y, score in zip(ys, scores, strict=True)]
        loss = sum(margins) * (1.0 / 100) + 1e-4 * sum(p * p for p in model.parameters())
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= 0.5 * (1 - 0.009 * k) * p.grad
    assert np.mean(np.sign(nn.predict(model, xs, jit=False)) == ys) >= 0.98


def test_the_convolutional_network_learns_the_digits():
    random.seed(0)
    digits = load_digits()
    xs, test_xs, ys, test_ys = train_test_split(digits.images / 16, digits.target, random_state=0)
    model = nn.Sequential(
        nn.Conv2d(1, 8, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(128, 10)
    )
    nn.fit(model, xs, ys, loss=nn.cross_entropy, epochs=20, seed=0)
    assert np.mean(nn.predict(model, test_xs).argmax(axis=1) == test_ys) >= 0.965


def line():
    model = nn.Linear(1, 1, bias=False)
    model.weight[0][0].data = 1
    return model


@both
def test_the_seed_decides_the_order(jit):
    def trained(seed):
        model = line()
        nn.fit(model, XS[:, 0, 0], XS[:, 0, 1], batch_size=4, epochs=1, seed=seed, jit=jit)
        return weights(model)

    assert trained(1) == trained(1) != trained(2)


@both
def test_a_callback_sets_the_rate_changes_the_model_and_stops(jit):
    model = line()
    optimizer = nn.SGD(model.parameters(), lr=0.25)

    def callback(history):
        optimizer.lr /= 2
        model.weight[0][0].data *= 4
        return np.bool_(history.epochs == 2)

    history = nn.fit(model, [1], [0], optimizer=optimizer, callback=callback, jit=jit)
    assert history.loss == [1, 4]
    assert weights(model) == [1 * 0.5 * 4 * 0.75 * 4]


@both
@pytest.mark.parametrize(("lr", "steps"), [(2.0**49, 11), (1e308, 0)])
def test_divergence_names_the_epoch_and_keeps_the_last_whole_step(jit, lr, steps):
    model = line()
    optimizer = nn.SGD(model.parameters(), lr=lr)
    with pytest.raises(FloatingPointError, match=rf"epoch {steps // 3 + 1}:.*learning rate"):
        nn.fit(model, [1] * 120, [0] * 120, optimizer=optimizer, batch_size=40, jit=jit)
    assert (optimizer.steps, weights(model)) == (steps, close([(1 - 2 * lr) ** steps]))


@both
def test_nan_in_the_data_is_named(jit):
    with pytest.raises(FloatingPointError, match="Example 2 holds NaN"):
        nn.fit(line(), [0, 1, math.nan], [0, 1, 2], jit=jit)


@both
def test_a_bad_label_is_named_and_changes_nothing(jit):
    model, labels = Recurrent(), [*CLASSES[:-1], 3]
    with pytest.raises(ValueError, match=r"(?s)class from 0 to 2, got 3.*example 74"):
        nn.fit(model, XS, labels, loss=nn.cross_entropy, shuffle=False, jit=jit)
    assert weights(model) == weights(Recurrent())


@both
@pytest.mark.parametrize(
    ("xs", "ys", "options", "message"),
    [
        ([1, 2], [1], {}, "2 examples and 1 targets"),
        ([], [], {}, "0 examples"),
        (np.ma.masked_equal([1, -999], -999), [1, 2], {}, "masked entries"),
        ([[1, 2]], [1], {}, "takes 1 inputs, got 2"),
        ([1], [1], {"batch_size": 0}, "batch_size"),
        ([1], [1], {"optimizer": nn.SGD([Value(1)])}, "none of this model's"),
    ],
)
def test_bad_arguments_are_named_without_a_warning(jit, xs, ys, options, message):
    with pytest.raises(ValueError, match=message):
        nn.fit(line(), xs, ys, jit=jit, **options)


@pytest.mark.parametrize(
    ("option", "given"),
    [("loss", "mse"), ("optimizer", "adam"), ("validation", 0.2), ("callback", [print])],
)
def test_an_option_in_the_manner_of_keras_is_named_before_training(option, given):
    model = line()
    with pytest.raises(TypeError, match=f"{option} must be"):
        nn.fit(model, [1], [0], **{option: given})
    assert weights(model) == [1]


@both
def test_ctrl_c_keeps_the_weights_of_a_whole_step(jit):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts deaf to it

    class Counting(nn.Optimizer):
        def rule(self, step):
            return lambda w, g: (w + 1,)

    model = nn.Linear(50, 20)
    model.load_state_dict({"weight": np.zeros((20, 50)), "bias": np.zeros(20)})
    optimizer = Counting(model.parameters(), lr=0)
    options = {"optimizer": optimizer, "batch_size": 1, "jit": jit}
    nn.fit(model, np.ones((9, 50)), np.ones((9, 20)), epochs=1, **options)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.5, _thread.interrupt_main).start()
        nn.fit(model, np.ones((9, 50)), np.ones((9, 20)), epochs=10**9, **options)
    assert optimizer.steps > 9
    assert set(weights(model)) == {optimizer.steps}


class Dropout(nn.Module):
    def forward(self, xs):
        return [x * (random.random() > 0.3) for x in xs]


class Clipping(nn.SGD):
    def step(self):
        for p in self.params:
            p.grad = max(-0.1, min(p.grad, 0.1))
        super().step()


@pytest.mark.parametrize(
    ("layer", "options", "xs", "cause"),
    [
        (Dropout(), {}, XS, "random numbers"),
        (lambda ys: [y if y > 0 else 0.1 * y for y in ys], {}, XS, "branches on a Value"),
        (copy.copy, {"loss": lambda out, k: -ag.log(nn.softmax(out)[k])}, XS, "index"),
        (copy.copy, {"optimizer": Clipping}, XS, r"step\(\) of its own"),
        (copy.copy, {}, [x[: 1 + i % 4] for i, x in enumerate(XS)], "differ in length"),
    ],
)
def test_what_cannot_compile_runs_eagerly_with_one_warning(layer, options, xs, cause):
    def trained(jit):
        random.seed(0)
        model = nn.Sequential(Recurrent(), layer)
        given = {"loss": nn.cross_entropy} | options
        given["optimizer"] = options.get("optimizer", nn.SGD)(model.parameters())
        nn.fit(model, xs, CLASSES, epochs=2, validation=(xs[:2], CLASSES[:2]), jit=jit, **given)
        return weights(model)

    with pytest.warns(UserWarning, match=cause) as caught:
        assert trained(True) == close(trained(False), 1e-9)
    assert [warning.filename for warning in caught] == [__file__]


@both
def test_predict_answers_in_the_kind_that_it_was_given(jit):
    model = line()
    assert nn.predict(model, [[2], [3]], jit=jit) == [[2], [3]]
    assert nn.predict(model, np.uint8([[2], [3]]), jit=jit).tolist() == [[2], [3]]
    assert nn.predict(lambda x: (x[0], model(x)), [[2]], jit=jit) == [(2, [2])]
    assert nn.predict(model, [], jit=jit) == []
    model.weight[0][0].data = 2
    assert nn.predict(model, [[2], [3]], jit=jit) == [[4], [6]]
    model.neurons[0].activation = ag.tanh
    assert nn.predict(model, [[2], [3]], jit=jit) == [close([math.tanh(x)]) for x in (4, 6)]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_copy_of_a_compiled_model_trains_apart(clone):
    model = line()
    nn.fit(model, [1], [0])
    twin, before = clone(model), weights(model)
    nn.fit(twin, [1], [0])
    assert weights(model) == before != weights(twin)


def test_a_sweep_runs_in_joblib_s_processes():
    def trial(model, lr):
        optimizer = nn.SGD(model.parameters(), lr=lr)
        nn.fit(model, [1], [0], optimizer=optimizer, epochs=3)
        return model

    rates = [0.1, 0.2, 0.3]
    models = joblib.Parallel(n_jobs=2)(joblib.delayed(trial)(line(), lr) for lr in rates)
    assert [weights(m)[0] for m in models] == close([(1 - 2 * lr) ** 3 for lr in rates])


@both
def test_the_progress_bar_reaches_the_end(jit, capsys):
    nn.fit(line(), [1, 2, 3], [0, 0, 0], epochs=4, batch_size=2, progress=True, jit=jit)
    last = capsys.readouterr().err.split("\r")[-1]
    assert last.startswith("100%")
    assert "epoch 4/4, loss" in last


def test_a_script_that_only_imports_jupyter_prints_no_bar(capsys):
    pytest.importorskip("ipykernel")
    nn.fit(line(), [1, 2, 3], [0, 0, 0], epochs=1)
    assert tuple(capsys.readouterr()) == ("", "")
