import json
import logging
import math
import operator
import os
import sys
from collections import UserDict, UserList, deque
from dataclasses import dataclass
from functools import partial, reduce
from itertools import count
from pathlib import Path
from types import MappingProxyType, SimpleNamespace

import numpy as np
import pytest

import nn
from autograd import Value, where
from tests.helpers import close, data

SAVED = Path(__file__).parent / "saved_version_1.json"


def build(seed):
    return nn.Sequential(
        nn.Conv2d(1, 2, (1, 2), rng=seed), nn.ReLU(), nn.Flatten(), nn.MLP(2, [2, 1], rng=seed)
    )


def test_keys_and_layouts_are_pytorch_s():
    assert {key: np.shape(x) for key, x in build(0).state_dict().items()} == {
        "0.weight": (2, 1, 1, 2),
        "0.bias": (2,),
        "3.layers.0.weight": (2, 2),
        "3.layers.0.bias": (2,),
        "3.layers.1.weight": (1, 2),
        "3.layers.1.bias": (1,),
    }


def test_a_file_of_version_1_opens():
    model = build(1)
    nn.load(model, SAVED)
    assert model[0].weight[1][0][0][0].data == 0.1
    assert data(model([[3, 5]])) == 2 * (3 - 5 + 4) - 3 * 1 + 0.5


def test_every_bit_comes_back_into_the_same_parameters(tmp_path):
    source, target = build(0), build(1)
    for p, x in zip(source.parameters(), [-0.0, 5e-324, 1.7976931348623157e308], strict=False):
        p.data = x
    parameters = target.parameters()
    nn.save(source, tmp_path / "m.json")
    nn.load(target, tmp_path / "m.json")
    assert [p.data.hex() for p in parameters] == [p.data.hex() for p in source.parameters()]


@pytest.mark.parametrize(
    "bad", [[1, 2], 1, [[1]], ["1"], [None], [math.nan], [10**400], np.ones((1, 1))]
)
def test_one_bad_tensor_changes_no_weight(bad):
    model = build(0)
    with pytest.raises(ValueError, match=r"3\.layers\.1\.bias"):
        model.load_state_dict(build(1).state_dict() | {"3.layers.1.bias": bad})
    assert model.state_dict() == build(0).state_dict()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-20], "cut off"),
        (lambda text: "", "cut off"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: "[1]", "not written by nn.save"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2"),
        (lambda text: text.replace("0.bias", "1.bias", 1), r"missing \['0.bias'\], unexpected"),
    ],
)
def test_a_damaged_file_is_named_and_changes_no_weight(tmp_path, damage, message):
    model, path = build(0), tmp_path / "m.json"
    path.write_text(damage(SAVED.read_text()))
    with pytest.raises(ValueError, match=rf"m\.json.*{message}"):
        nn.load(model, path)
    assert model.state_dict() == build(0).state_dict()


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path, model = tmp_path / "m.json", build(0)
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*m\.json"):
        nn.save(model, path)
    model.parameters()[0].data = math.inf
    with pytest.raises(ValueError, match="not finite"):
        nn.save(model, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("call", [nn.save, nn.load])
def test_swapped_arguments_are_named(call, tmp_path):
    with pytest.raises(TypeError, match="the model first"):
        call(tmp_path / "model.json", nn.Linear(1, 1))


class LikeMicrograd:
    def __init__(self, w):
        self.w = w

    def parameters(self):
        return [self.w]


@dataclass(slots=True)
class Gain:
    w: Value


class Helper:
    def __init__(self, w):
        self.w = w

    def scale(self, x):
        return self.w * x


@pytest.mark.parametrize(
    "hold",
    [
        *(LikeMicrograd, Gain, Helper),
        lambda w: SimpleNamespace(w=w),
        lambda w: deque([w]),
        lambda w: frozendict(w=w),
        lambda w: MappingProxyType({"w": w}),
        lambda w: UserDict(w=w),
        lambda w: UserList([w]),
        lambda w: np.array([None, w]),
        lambda w: np.array(w),
        lambda w: Helper(w).scale,
        lambda w: partial(operator.mul, w),
    ],
)
def test_a_weight_in_a_helper_object_is_saved(hold, tmp_path):
    model, w = nn.Module(), Value(3)
    model.helper = hold(w)
    nn.save(model, tmp_path / "model.json")
    w.data = 0
    nn.load(model, tmp_path / "model.json")
    assert w.data == 3


def test_a_helper_may_point_at_itself():
    model = nn.Module()
    model.helper = SimpleNamespace(w=Value(3))
    model.helper.root = model.helper
    assert model.state_dict() == {"helper.w": 3}


def test_a_model_is_never_saved_in_part():
    outside = Value(1)

    class Borrowing(nn.Module):
        def parameters(self):
            return [outside]

    with pytest.raises(ValueError, match=r"Borrowing.parameters\(\) lists 1 .* not be saved"):
        nn.Sequential(Borrowing()).state_dict()


class PReLU(nn.Module):
    def __init__(self):
        self.slope = Value(0.25)

    def forward(self, x):
        return where(x > 0, x, self.slope * x)


def test_a_module_as_an_activation_is_trained_and_saved():
    model = nn.MLP(1, [4, 1], activation=PReLU(), rng=0)
    nn.fit(model, [-1, 1], [1, 1], epochs=1, jit=False)
    assert abs(model.state_dict()["layers.0.activation.slope"] - 0.25) == close(0.01, 1e-6)
    assert len(model.parameters()) == 14
    model.layers[0].neurons[2].activation = PReLU()
    assert model.state_dict()["layers.0.neurons.2.activation.slope"] == 0.25


def test_what_only_points_at_the_model_adds_no_key():
    model, other = nn.Linear(1, 1), nn.Linear(1, 1)
    model.optimizer, model.hook = nn.Adam(model.parameters() + other.parameters()), model.forward
    model.frozen, model.helper = set(model.bias), Helper(model)
    model.log = logging.Logger("a library's object")
    model.log.leads_to = other
    assert list(model.state_dict()) == ["weight", "bias"]


def test_a_long_chain_of_helpers_is_followed():
    model = nn.Module()
    model.chain = reduce(lambda inner, _: Helper(inner), range(1200), Value(3))
    assert data(model.parameters()) == [3]


def test_keys_that_print_alike_are_kept_apart():
    model = nn.Module()
    model.w = {1: Value(1), "1": Value(2)}
    assert model.state_dict() == {"w.1#2": 1, "w.1": 2}
    model.load_state_dict({"w.1#2": 3, "w.1": 4})
    assert data(model.w) == {1: 3, "1": 4}


def test_a_slice_keeps_its_numbers():
    model = nn.Sequential(*[nn.Linear(1, 1, bias=False) for _ in range(5)])
    assert list(model[3:].state_dict()) == ["3.weight", "4.weight"]
    assert list(model[1:][::-2].state_dict()) == ["4.weight", "2.weight"]


SHARED = nn.Linear(1, 1)


class UsesAGlobal(nn.Module):
    def forward(self, x):
        return SHARED(x)


class HasAClassAttribute(nn.Module):
    gain = Value(2)


def residual(layer):
    return lambda x: x + layer(x)


@pytest.mark.parametrize(
    ("part", "name"),
    [
        (UsesAGlobal(), "UsesAGlobal.forward.SHARED.weight"),
        (HasAClassAttribute(), "HasAClassAttribute.gain"),
        (residual(nn.Neuron(1)), "0.layer.weight"),
        (lambda x: SHARED(x), "0.SHARED.bias"),
    ],
)
def test_a_weight_that_only_the_code_reaches_is_named(part, name, tmp_path):
    with pytest.warns(UserWarning, match=f"lacks .*{name}"):
        nn.save(nn.Sequential(part), tmp_path / "m.json")


def test_a_weight_that_the_code_reaches_and_the_model_holds_needs_no_warning(tmp_path):
    nn.save(nn.Sequential(SHARED, UsesAGlobal(), residual(SHARED), nn.softmax), tmp_path / "m.json")
    assert "0.weight" in (tmp_path / "m.json").read_text()


def written_by_0_1_0(path, state):
    path.write_text(json.dumps({"format": "stepgrad", "version": 1, "state": state}))
    return path


def test_a_file_from_before_helpers_and_activations_were_saved_opens(tmp_path):
    model = nn.Layer(1, 1, activation=PReLU())
    model.helper, model.table = Helper(Value(5)), frozendict(w=Value(6))
    with pytest.warns(UserWarning, match="lacks activation.slope, table.w, helper.w"):
        nn.load(model, written_by_0_1_0(tmp_path / "m.json", {"weight": [[2]], "bias": [3]}))
    assert data(model.parameters()) == [2, 3, 0.25, 6, 5]


def test_a_file_from_before_slices_kept_their_numbers_opens(tmp_path):
    model = nn.Sequential(*[nn.Linear(1, 1, bias=False) for _ in range(3)])[1:]
    nn.load(model, written_by_0_1_0(tmp_path / "m.json", {"0.weight": [[7]], "1.weight": [[8]]}))
    assert model.state_dict() == {"1.weight": [[7]], "2.weight": [[8]]}


def interrupted_at(entry, f):
    """Run `f` with a Ctrl-C as it enters its nth function, and tell whether it got that far."""
    entries = count()

    def interrupt(frame, event, _):
        if next(entries) == entry:
            raise KeyboardInterrupt

    # Python reports, and drops, an error in a generator that is being cleared away.
    tracer, hook, sys.unraisablehook = sys.gettrace(), sys.unraisablehook, lambda _: None
    sys.settrace(interrupt)
    try:
        f()
    except KeyboardInterrupt:
        pass
    finally:
        sys.settrace(tracer)
        sys.unraisablehook = hook
    return next(entries) > entry


@pytest.mark.parametrize("way", ["load", "load_state_dict", "save"])
def test_a_ctrl_c_at_any_moment_leaves_the_old_weights_or_the_new(way, tmp_path):
    source, model, path = nn.Linear(2, 1, rng=0), nn.Linear(2, 1, rng=1), tmp_path / "m.json"
    source.bias[0].data = 1
    new, old = source.state_dict(), model.state_dict()
    act = {
        "load": lambda: nn.load(model, path),
        "load_state_dict": lambda: model.load_state_dict(new),
        "save": lambda: nn.save(source, path),
    }[way]
    for entry in count():
        model.load_state_dict(old)
        written_by_0_1_0(path, old if way == "save" else new)
        was_hit = interrupted_at(entry, act)
        found = json.loads(path.read_text())["state"] if way == "save" else model.state_dict()
        assert found in ([old, new] if was_hit else [new])
        if not was_hit:
            break
    assert entry > 50


def test_a_read_only_file_is_not_replaced(tmp_path):
    path = tmp_path / "m.json"
    path.write_text("old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match=r"read-only.*m\.json"):
        nn.save(build(0), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_new_file_gets_the_usual_permissions_and_an_old_one_keeps_its_own(tmp_path):
    usual, path = tmp_path / "usual", tmp_path / "m.json"
    usual.touch()
    nn.save(build(0), path)
    assert path.stat().st_mode == usual.stat().st_mode
    path.chmod(0o600)
    before = path.stat().st_mode
    nn.save(build(1), path)
    assert path.stat().st_mode == before
