import pytest

import nn
from autograd import Value, draw
from autograd.viz.palette import LIGHT
from tests.autograd.viz.graphs import SVG, all_text, boxes, groups, texts


def neurons(picture):
    return [g for g in groups(picture, "node") if g.find(f"{SVG}ellipse") is not None]


def test_an_mlp_has_a_circle_for_each_neuron_and_a_line_for_each_weight():
    picture = draw(nn.MLP(2, [16, 16, 1]))
    assert len(neurons(picture)) == 2 + 16 + 16 + 1
    assert len(groups(picture, "edge")) == 2 * 16 + 16 * 16 + 16
    assert boxes(picture)["layers.1"] == ["16 × relu"]
    assert "MLP with 337 parameters" in all_text(picture)


def test_a_small_model_shows_each_weight_and_its_sign():
    model = nn.Neuron(2)
    model.load_state_dict({"weight": [[1.5, -2]], "bias": [0.25]})
    picture = draw(model)
    assert {"1.5", "−2", "0.25"} <= set(boxes(picture))
    lines = {g[0].text: g[1].get("stroke") for g in groups(picture, "edge")}
    first, second, output = (g[0].text for g in neurons(picture))
    assert lines == {f"{first}->{output}": LIGHT["plus4"], f"{second}->{output}": LIGHT["minus4"]}


def test_a_wide_layer_is_abridged_and_says_so():
    picture = draw(nn.MLP(784, [50, 10]))
    assert len(neurons(picture)) == 15 + 15 + 10
    assert boxes(picture)["input"] == ["784"]
    assert "Wide layers show their first and last neurons" in all_text(picture)


def test_other_layers_are_boxes_and_an_activation_joins_its_layer():
    model = nn.Sequential(nn.Conv2d(1, 2, 3), nn.Flatten(), nn.Linear(8, 4), nn.Tanh())
    found = boxes(draw(model))
    assert found["Conv2d"] == ["layer 0", "weight 2×1×3×3", "bias 2"]
    assert found["layer 2"] == ["4 × Tanh"]
    assert list(boxes(draw(model, level="layer"))) == ["Conv2d", "Flatten", "Linear", "Tanh"]


def test_a_recurrent_layer_lists_all_its_weights():
    listed = boxes(draw(nn.RNNCell(2, 3)))["RNNCell"]
    assert listed == ["weight_ih 3×2", "weight_hh 3×3", "bias_ih 3", "bias_hh 3"]


def test_a_model_of_ones_own_is_drawn_without_guessing_its_wiring():
    class Gate(nn.Module):
        def __init__(self):
            self.weight, self.activation = [Value(1.0), Value(2.0)], None

    class Net(nn.Module):
        def __init__(self):
            self.encode, self.gate = nn.Linear(5, 2), Gate()

    picture = draw(Net())
    assert {"encode", "Gate"} <= set(boxes(picture))
    assert "pass example=" in all_text(picture)
    assert len(groups(picture, "edge")) == 5 * 2

    class Heads(nn.Module):
        def __init__(self):
            self.left, self.right = nn.MLP(2, [2, 2]), nn.Linear(2, 2)

    # Columns of two: an input and its layer, three for the MLP, and two each for the rest.
    model = nn.Sequential(nn.Linear(2, 2), Heads(), nn.Linear(2, 2))
    assert len(neurons(draw(model))) == 2 * (2 + 3 + 2 + 2)


def test_what_cannot_be_drawn_is_refused():
    with pytest.raises(ValueError, match="'neuron' or 'layer'; got 'value'"):
        draw(nn.Neuron(2), level="value")
    with pytest.raises(ValueError, match=r"201 layers.* draw one of its children"):
        draw(nn.MLP(1, [1] * 201))
    with pytest.raises(ValueError, match=r"31 layers.*30 at level='neuron'"):
        draw(nn.MLP(1, [1] * 31), level="neuron")


def test_plain_functions_in_a_sequential_are_drawn_in_their_turn():
    def double(xs):
        return [2 * x for x in xs]

    inner = nn.Sequential(nn.Linear(2, 2), double)
    model = nn.Sequential(abs, inner, nn.softmax, nn.Linear(2, 1), max)
    picture = draw(model, "layer")
    titles = [texts(box)[0] for box in groups(picture, "node")]
    assert titles == ["abs", "Linear", "double", "softmax", "Linear", "max"]
    assert len(groups(picture, "edge")) == 5
