import copy
import math
import pickle
import random

import numpy as np
import pytest

import autograd as ag
import nn
from autograd import Value
from autograd.nested import flatten
from tests.helpers import close, data, grads, reference, values


def near(expected):
    """Sums that cancel to 0 on paper keep a rounding error."""
    return close(expected, abs=1e-15)


def test_the_two_two_two_network_trains_as_in_the_reference():
    ref = reference("two_two_two")
    given, w = ref["given"], list(ref["weights"].values())
    model = nn.MLP(2, [2, 2], activation="sigmoid", output="sigmoid")
    model.load_state_dict(
        {
            "layers.0.weight": [w[0:2], w[2:4]],
            "layers.0.bias": [given["b1"]] * 2,
            "layers.1.weight": [w[4:6], w[6:8]],
            "layers.1.bias": [given["b2"]] * 2,
        }
    )
    weights = flatten([layer.weight for layer in model.layers])
    x, target = [given["i1"], given["i2"]], [given["t1"], given["t2"]]
    (net_h, h), (net_o, o) = model.activations(x)
    assert data(net_h + h + net_o + o) == close(list(ref["values"].values())[:8])
    nn.mse(o, target).backward()
    assert grads(weights + net_h + h + net_o + o) == close(list(ref["gradients"].values())[:16])

    optimizer = nn.SGD(weights, lr=given["learning_rate"])
    optimizer.step()
    assert data(weights) == close(list(ref["weights_after_1_step"].values()))
    assert nn.mse(model(x), target).data == close(ref["E_after_1_step"])
    for _ in range(9_999):
        optimizer.zero_grad()
        nn.mse(model(x), target).backward()
        optimizer.step()
    assert nn.mse(model(x), target).data == close(ref["E_after_10000_steps"], 1e-9)


@pytest.mark.parametrize("case", reference("four_layers")["cases"], ids=lambda c: c["f"])
@pytest.mark.parametrize("form", ["modules", "matrices"])
def test_four_layers_match_pytorch(case, form):
    v = {name: values(case[name]) for name in case["gradients"]}
    if form == "matrices":
        m, f = {k: np.array(x) for k, x in v.items()}, np.vectorize(getattr(ag, case["f"]))
        s = m["W3"] @ f(m["W2"] @ f(m["W1"] @ m["x"] + m["b1"]) + m["b2"])
    else:
        f = {"tanh": nn.Tanh, "relu": nn.ReLU, "sigmoid": nn.Sigmoid}[case["f"]]
        model = nn.Sequential(nn.Linear(4, 2), f(), nn.Linear(2, 2), f(), nn.Linear(2, 3, False))
        keys = {"W1": "0.weight", "b1": "0.bias", "W2": "2.weight", "b2": "2.bias"}
        model.load_state_dict({key: case[k] for k, key in (keys | {"W3": "4.weight"}).items()})
        for i, layer in enumerate(model[::2], 1):
            v[f"W{i}"], v[f"b{i}"] = layer.weight, layer.bias
        s = model(v["x"])
    cost = nn.cross_entropy(s, case["target"])
    cost.backward()
    assert data([*s, cost]) == close([*case["s"], case["C"]])
    for name, expected in case["gradients"].items():
        assert grads(v[name]) == close(expected)


@pytest.mark.parametrize("case", reference("conv2d")["cases"])
@pytest.mark.parametrize("form", ["function", "module"])
def test_convolution_matches_pytorch(case, form):
    x, w, b = values([case["x"], case["w"], case["b"]])
    if form == "function":
        out = [nn.conv2d(image, w, b, case["stride"], case["padding"]) for image in x]
    else:
        filters, channels, *size = np.shape(case["w"])
        conv = nn.Conv2d(channels, filters, size, case["stride"], case["padding"])
        conv.load_state_dict({"weight": np.array(case["w"]), "bias": case["b"]})
        out, w, b = list(map(conv, x)), conv.weight, conv.bias
    ag.dot(flatten(out), flatten(case["dout"])).backward()
    assert data(out) == near(case["out"])
    for name, tensor in {"dx": x, "dw": w, "db": b}.items():
        assert grads(tensor) == near(case[name])


@pytest.mark.parametrize("case", reference("pool2d")["cases"])
def test_pooling_matches_pytorch(case):
    x = values(case["x"])
    out = {"max": nn.MaxPool2d, "avg": nn.AvgPool2d}[case["kind"]](case["size"], case["stride"])(x)
    ag.dot(flatten(out), flatten(case["dout"])).backward()
    assert data(out) == near(case["out"])
    assert grads(x) == near(case["dx"])


def test_dilation_and_padded_pooling():
    assert nn.conv2d([[1, 2, 4, 8]], [[[[1, 10]]]], dilation=2) == [[[41, 82]]]
    assert nn.conv2d([[1, 2, 4]], [[[[1, 10]]]], padding="same", dilation=2) == [[[20, 41, 2]]]
    assert nn.MaxPool2d(2, padding=1)([[-1, -2], [-3, -4]]) == [[-1, -2], [-3, -4]]
    assert nn.AvgPool2d(2, padding=1)([[4, 8], [12, 16]]) == [[1, 2], [3, 4]]


def test_the_rnn_matches_pytorch():
    ref = reference("rnn")
    cell, xs, h = nn.RNNCell(2, 3), values(ref["xs"]), None
    cell.load_state_dict(ref["state"])
    for x in xs:
        h = cell(x, h)
    ag.sum(h).backward()
    assert data(h) == close(ref["last_h"])
    assert grads(xs) == close(ref["dxs"])
    for key, expected in ref["gradients"].items():
        assert grads(getattr(cell, key)) == close(expected)


def test_gradients_go_back_through_a_thousand_steps():
    cell = nn.RNNCell(1, 1, bias=False, nonlinearity="relu")
    cell.load_state_dict({"weight_ih": [[1]], "weight_hh": [[0.999]]})
    h = start = [Value(1)]
    for _ in range(1000):
        h = cell([1], h)
    h[0].backward()
    assert start[0].grad == close(0.999**1000)


def test_a_28_by_28_image_goes_forward_and_backward():
    model = nn.Sequential(
        nn.Conv2d(1, 2, 3, padding=1, rng=0),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(392, 1, rng=0),
    )
    image = values(np.random.default_rng(0).random((1, 28, 28)))
    (y,) = model(image)
    y.backward()
    # With zero biases, scaling the image scales y, so y is the image times its gradient.
    assert np.sum(data(image) * grads(image)) == close(y.data)


def test_a_neuron_is_one_dot_and_its_activation():
    a = nn.Neuron(30, activation="tanh")(np.ones(30))
    assert [v.op.name for v in ag.topological_order(a) if v.op] == ["dot", "tanh"]


def test_only_the_last_layer_of_an_mlp_is_unwrapped():
    assert len(nn.MLP(3, [1, 2])([1, 2, 3])) == 2
    assert isinstance(nn.MLP(1, [2, 1])(0.5), Value)
    assert len(nn.Layer(3, 1)([1, 2, 3])) == 1


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: nn.Neuron(3)([1, 2]), r"Neuron\(3\) takes 3 inputs, got 2"),
        (lambda: nn.MLP(4, [2, 1])([1, 2, 3]), r"Layer\(4, 2\) takes 4 inputs, got 3"),
        (lambda: nn.Layer(2, 1)(np.ones((2, 2))), "takes 2 inputs, got 2×2"),
        (lambda: nn.RNNCell(2, 3)([1, 2], [0, 0]), "takes 3 hidden values, got 2"),
        (lambda: nn.Conv2d(1, 1, 1)([[[1, 2], [3]]]), "size 2, but item 1 has size 1"),
        (lambda: nn.MaxPool2d(1)([[[1, 2]], [[3]]]), "size 1×2, but item 1 has size 1×1"),
        (lambda: nn.Conv2d(1, 1, 5, padding=1)(np.ones((1, 2, 2))), "5×5 kernel.*4×4 image"),
        (lambda: nn.AvgPool2d(3)(np.ones((1, 2, 4))), "3×3 kernel.*2×4 image"),
        (lambda: nn.Conv2d(3, 1, 1)(np.ones((8, 8, 3))), "3 channels, but the image has 8"),
        (lambda: nn.Conv2d(1, 1, 1)(np.ones((2, 1, 3, 3))), "one image.*2×1×3×3"),
        (lambda: nn.conv2d([[1]], [[[[1]]]], [1, 2]), "takes 1 biases, got 2"),
        (lambda: nn.Conv2d(1, 1, 3, stride=2, padding="same"), "stride of 1"),
        (lambda: nn.Conv2d(1, 1, 3, padding="full"), "'same' or 'valid'"),
        (lambda: nn.Conv2d(1, 1, 3, stride=0), "stride must be at least 1"),
        (lambda: nn.MLP(2, [0, 1]), "at least 1"),
        (lambda: nn.MLP(2, [1], activation="swish"), "unknown activation 'swish'"),
    ],
)
def test_wrong_sizes_are_named(use, message):
    with pytest.raises(ValueError, match=message):
        use()


@pytest.mark.parametrize(
    "build",
    [
        lambda: nn.MLP(64, [64] * 6, output="relu"),
        lambda: nn.Sequential(*[m for _ in range(6) for m in (nn.Linear(64, 64), nn.ReLU())]),
    ],
)
def test_six_relu_layers_keep_the_signal_s_size(build):
    random.seed(0)
    model = build()
    outputs = [data(model(x)) for x in np.random.default_rng(0).normal(size=(10, 64))]
    assert 0.5 < math.sqrt(np.mean(np.square(outputs))) < 2


def test_weights_follow_the_seed_or_the_generator():
    def weights(rng=None):
        return data(nn.MLP(2, [3, 3], rng=rng).parameters())

    random.seed(1)
    first = weights()
    assert first == weights(1) == weights(random.Random(1)) != weights()
    assert weights(np.random.default_rng(1)) == weights(np.random.default_rng(1))
    assert len(set(first) - {0}) == 15


class Custom(nn.Module):
    def __init__(self):
        self.gain = Value(1, label="γ")
        self.body = nn.MLP(1, [1])
        self.heads = {"a": nn.Linear(1, 1, bias=False), "same": self.body}
        self.matrix = np.array([[Value(1), Value(2)]])
        self.cached, self.sizes, self.body.owner = self.gain * 2, [1, 2], self


def test_parameters_are_found_once_and_labelled_apart():
    model = Custom()
    labels = ["γ", "body.layers.0.weight[0,0]", "body.layers.0.bias[0]", "heads.a.weight[0,0]"]
    assert [p.label for p in model.parameters()] == [*labels, "matrix[0,0]", "matrix[0,1]"]
    assert model.named_parameters()[0][0] == "gain"


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_models_and_optimizers_copy_together(clone):
    model = nn.MLP(2, [3, 1], activation="tanh")
    twin, optimizer = clone((model, nn.Adam(model.parameters())))
    assert twin([1, 2]).data == model([1, 2]).data
    assert set(optimizer.params) == set(twin.parameters())
    assert set(twin.parameters()).isdisjoint(model.parameters())


def test_an_mlp_asks_for_its_sizes_as_a_list():
    with pytest.raises(TypeError, match="list of layer sizes"):
        nn.MLP(2, 16, 1)


def test_a_weight_replaced_by_a_number_is_named():
    layer = nn.Layer(2, 2)
    layer.neurons[0].w[1] = 0.0
    with pytest.raises(TypeError, match=r"replaced by 0.0: set its .data"):
        layer.parameters()
