import random

import pytest

import nn
from autograd import Value, draw
from autograd.nested import flatten
from autograd.viz.folding.levels import LEVELS, fold
from autograd.viz.graph import Graph
from tests.autograd.viz import graphs
from tests.autograd.viz.graphs import all_text, boxes
from tests.helpers import two_two_two


def by_hand():
    x = [Value(0.5), Value(-1.0)]
    for width in [16, 16, 1]:
        x = [sum((Value(0.1) * a for a in x), Value(0.0)).tanh() for _ in range(width)]
    return x[0]


def convolutional():
    layers = [nn.Conv2d(1, 8, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()]
    return nn.cross_entropy(nn.Sequential(*layers, nn.Linear(128, 10))(graphs.image(8)), 3)


def recurrent(length):
    cell, h = nn.RNNCell(1, 3, rng=random.Random(0)), None
    for t in range(length):
        h = cell([Value(0.5, f"x{t}")], h)
    return sum(h)


LARGE = {
    "2-16-16-1": lambda: graphs.mlp_loss([2, 16, 16, 1]),
    "64-32-10": lambda: graphs.mlp_loss([64, 32, 10]),
    "batch": lambda: graphs.mlp_loss([2, 8, 8, 1], batch=50),
    "by hand": by_hand,
    "convolutional": convolutional,
    "recurrent": lambda: recurrent(300),
    "sum": lambda: graphs.chain(5000)[0],
    "sines": lambda: graphs.chain(5000, lambda y, x: y.sin())[0],
    "doubling": lambda: graphs.chain(500, lambda y, x: y + y)[0],
    "odd names": lambda: sum(Value(1.0, f"{i}th") for i in range(2000)),
}


@pytest.mark.parametrize("name", LARGE)
def test_a_large_graph_folds_to_few_boxes_that_hold_each_node_once(name):
    graph = Graph(LARGE[name]())
    folding = fold(graph, None)
    held = [node for box in folding.boxes for node in box.shown + box.hidden]
    assert len(folding.boxes) <= 30
    assert len(held) == len(graph.nodes) and set(held) == set(graph.nodes)
    assert f"{len(held):,} values folded by {folding.level}" in all_text(draw(graph.root))


def test_the_finest_legible_level_is_chosen():
    candidates = [
        two_two_two()["E"],
        graphs.mlp_loss([3, 4, 4, 1]),
        graphs.mlp_loss([2, 16, 16, 1]),
    ]
    assert [fold(Graph(y), None).level for y in candidates] == ["value", "neuron", "layer"]


def test_by_label_the_unlabelled_nodes_become_formulas():
    found = boxes(draw(two_two_two()["E"], level="label"))
    assert set(found) == set(two_two_two()) - {"learning_rate"}
    assert (found["net_h1"][0], found["E1"][0]) == ("w1·i1 + w2·i2 + b1", "(t1 − o1)^2 / 2")


def test_by_neuron_each_neuron_is_a_box():
    found = boxes(draw(graphs.mlp_loss([2, 3, 1]), "neuron"))
    assert [found[f"layers.0[{i}]"][0] for i in range(3)] == ["tanh, 4 values inside"] * 3
    assert len(fold(Graph(by_hand()), "neuron").boxes) == 2 + 16 + 16 + 1


@pytest.mark.parametrize(("batch", "size"), [(1, "16 values"), (5, "5×16")])
def test_layers_are_named_by_their_paths(batch, size):
    found = boxes(draw(graphs.mlp_loss([2, 16, 16, 1], batch), level="layer"))
    assert found["layers.0"][0] == found["layers.1"][0] == f"Layer, tanh, {size}"
    assert found["layers.1.weight"][0] == "16×16"


def test_an_image_is_laid_out_by_its_indices():
    _, _, *cells = boxes(draw(graphs.convolution()))["x"]
    rows = [[i, *(i - j / 2 for j in range(5))] for i in range(5)]
    assert [float(cell.replace("−", "-")) for cell in cells] == flatten([range(5), rows])


def test_a_long_chain_is_cut_into_stretches():
    assert len(fold(Graph(LARGE["sines"]()), None).boxes) == 1 + 6 + 1  # x, the stretches, y


@pytest.mark.parametrize("level", LEVELS)
def test_every_level_draws_a_recurrent_network(level):
    assert "L" in boxes(draw(recurrent(3).named("L"), level))


@pytest.mark.parametrize("length", [200, 2000])
def test_a_level_that_cannot_be_laid_out_is_refused(length):
    with pytest.raises(ValueError, match="use level='layer', or leave level out"):
        draw(graphs.chain(length)[0], level="value")
