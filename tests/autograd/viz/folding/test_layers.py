"""Pictures of real models: what each box is called, and where each cell sits."""

import copy
import json
import math
import pickle
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import autograd
import nn
from autograd import Value, dot, draw, group, named, sigmoid, tanh
from autograd.nested import flatten
from autograd.viz.folding.cards import cards
from autograd.viz.folding.levels import LEVELS, fold
from autograd.viz.graph import Graph
from autograd.viz.palette import LIGHT
from tests.autograd.viz.graphs import SVG, all_text, boxes, groups, texts
from tests.helpers import close


def leaves(*shape):
    return [leaves(*shape[1:]) for _ in range(shape[0])] if shape else Value(random.gauss(0, 1))


@pytest.fixture(autouse=True)
def _seed():
    random.seed(0)


def faces(y, level="layer"):
    return list(cards(fold(Graph(y), level)).values())


def face(y, title, level="layer"):
    (found,) = (card for card in faces(y, level) if card.title == title)
    return found


def headings(y, level="layer"):
    return [(card.title, card.detail) for card in faces(y, level)]


def wiring(y, level="layer"):
    folding = fold(Graph(y), level)
    titles = {box: card.title for box, card in cards(folding).items()}
    return {(titles[a], titles[b]) for a, b, _ in folding.links}


def ids(grid):
    return [list(map(id, row)) for row in grid]


class Residual(nn.Module):
    def __init__(self):
        self.first, self.second = nn.Layer(3, 3, "tanh"), nn.Linear(3, 3)

    def forward(self, x):
        return [a + b for a, b in zip(x, self.second(self.first(x)))]


class Block(nn.Module):
    def __init__(self):
        self.token, self.norm = nn.Embedding(10, 16), nn.LayerNorm(16)
        self.q, self.k, self.v, self.head = (nn.Linear(16, 16) for _ in range(4))

    def forward(self, digits):
        h = self.norm(self.token(digits))
        return self.head(nn.attention(self.q(h), self.k(h), self.v(h), heads=4, causal=True))


def test_logits_are_in_class_order_with_their_indices():
    x = leaves(4)
    logits = nn.MLP(4, [6, 4], "tanh")(x)
    loss = nn.cross_entropy(logits, 3)
    assert ids(face(loss, "layers.1").grid) == ids([z] for z in logits)
    assert face(loss, "layers.1").rows == ["0", "1", "2", "3"]
    assert ids(face(loss, "input").grid) == ids([a] for a in x)
    assert Graph(loss).names[logits[3]] == "layers.1[3]"


def test_a_recurrent_cell_is_named_with_its_steps_and_the_head_stands_alone():
    cell, states = nn.RNNCell(2, 3), [None]
    for _ in range(20):
        states.append(cell([0.5, 1.0], states[-1]))
    out = nn.Linear(3, 2)(states[-1])
    steps = [card for card in faces(out) if card.title == "RNNCell"]
    assert [card.detail.split(",")[0] for card in steps] == [
        *["step 1", "step 2", "steps 3–19", "step 20"]
    ]
    assert ids(steps[2].grid) == ids(states[3:20])
    assert steps[2].rows == [str(t) for t in range(3, 20)]
    assert ids(face(out, "Linear").grid) == ids([y] for y in out)


def test_the_examples_of_a_batch_share_their_boxes_a_row_each():
    model = nn.MLP(2, [3, 2])
    outputs = [model(leaves(2)) for _ in range(5)]
    loss = autograd.sum(reversed(flatten(outputs)))
    assert ids(face(loss, "layers.1").grid) == ids(outputs)


def test_a_convolutional_network_has_its_layers_shapes_and_only_levels_that_work():
    layers = [nn.Conv2d(1, 8, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()]
    image = leaves(1, 8, 8)
    loss = nn.cross_entropy(nn.Sequential(*layers, nn.Linear(128, 10))(image), 3)
    assert {
        *[("Conv2d", "layer 0, 8×8×8"), ("ReLU", "layer 1, 8×8×8"), ("0.weight", "8×1×3×3")],
        *[("MaxPool2d", "layer 2, 8×4×4"), ("Linear", "layer 4, 10 values")],
    } <= set(headings(loss))
    assert ids(face(loss, "input").grid) == ids(image[0])
    caption = all_text(draw(loss))
    for level in LEVELS[:3]:
        if f"'{level}'" in caption:
            fold(Graph(loss), level)
        else:
            with pytest.raises(ValueError, match="too fine"):
                draw(loss, level)


def test_arrays_that_were_named_apart_stay_apart():
    by_hand = [
        [[Value(1.0, f"{name}[{i},{j}]") for j in range(2)] for i in range(3)] for name in "QKV"
    ]
    for q, k, v in by_hand, [named(leaves(3, 2), name) for name in "QKV"]:
        y = sum(dot(a, b) * c[0] * c[1] for a, b, c in zip(q, k, v))
        assert [ids(face(y, name).grid) for name in "QKV"] == [ids(q), ids(k), ids(v)]


@pytest.mark.parametrize("level", ["neuron", "layer"])
def test_what_the_user_named_stays_in_sight(level):
    x, c_prev, w = Value(0.5, "x"), Value(0.1, "c_prev"), Value(0.3)
    c = (sigmoid(w * x) * c_prev + sigmoid(x) * tanh(x)).named("c")
    assert {"x", "c", "c_prev"} <= set(boxes(draw(sigmoid(x) * tanh(c), level)))


def test_an_lstm_shows_its_gates_and_its_memory_running_through():
    state = named(leaves(2), "h_prev"), named(leaves(2), "c_prev")
    h, _ = nn.LSTMCell(2, 2)(named(leaves(2), "x"), state)
    assert {("c_prev", "c"), ("f", "c"), ("c", "h"), ("o", "h"), ("h_prev", "i")} <= wiring(h)
    assert face(h, "c").detail == "f·c_prev + i·g, 2 values"
    picture = draw(h)
    assert [texts(frame) for frame in groups(picture, "cluster")] == [["LSTMCell"]]
    # x, h_prev and the weights each send one arrow to the frame, in place of four.
    assert len(groups(picture, "edge")) == len(wiring(h)) - 3 * 3


def test_a_long_lstm_keeps_few_boxes():
    cell, state = nn.LSTMCell(1, 2), None
    for _ in range(50):
        state = cell([1.0], state)
    folding = fold(Graph(state[0]), None)
    assert [frame.title[10:] for frame in folding.frames] == [
        *["step 1", "step 2", "steps 3–49", "step 50"]
    ]
    assert len(folding.boxes) == 1 + 3 * 6 + 2


def silu(z):
    return z * sigmoid(z)


@pytest.mark.parametrize("level", ["neuron", "layer"])
def test_an_activation_of_several_operations_has_the_same_neurons(level):
    def by_hand(f):
        x = leaves(2)
        for width in 3, 3, 1:
            x = [f(dot(leaves(len(x)), x)) for _ in range(width)]
        return x[0]

    for build in by_hand, lambda f: nn.MLP(2, [3, 3, 1], f)(leaves(2)):
        assert len(faces(build(silu), level)) == len(faces(build(tanh), level))


@pytest.mark.parametrize("level", [None, "label", "neuron", "layer"])
def test_cross_entropy_is_one_box_with_p_and_p_minus_y(level):
    loss = nn.cross_entropy([Value(0.0, "a"), Value(math.log(3), "b")], 1)
    tables = face(loss, "cross_entropy", level).tables
    assert tables == {"p": [close([0.25, 0.75])], "y": [[0, 1]], "p − y": [close([0.25, -0.25])]}
    shown = boxes(draw(loss, level))
    assert set(shown) == {"a", "b", "cross_entropy"}
    assert shown["cross_entropy"][-6:-2] == ["1", "0.75", "1", "−0.25"]


def test_softmax_is_one_box_with_no_stray_leaf():
    p = nn.softmax([Value(0.0, "a"), Value(math.log(3), "b")])
    shown = boxes(draw(p))
    assert set(shown) == {"a", "b", "softmax"}
    assert shown["softmax"] == ["2 values", "0", "0.25", "1", "0.75"]


def test_a_transformer_names_its_parts_and_shows_each_heads_weights():
    loss = nn.cross_entropy(Block()([3, 1, 4, 5, 9, 2]), [1] * 6)
    assert {("norm", "q"), ("k", "weights"), ("v", "result"), ("result", "head")} <= wiring(loss)
    assert ("q", "Linear, 6×16") in headings(loss)
    weights = face(loss, "weights")
    assert (weights.detail, weights.is_heat_map) == ("softmax, 4×6×6", True)
    assert [x.label for x in weights.grid[1] if x is not None] == [
        f"weights[{head},1,{key}]" for head in (0, 1) for key in (0, 1)
    ]
    assert "weights" not in dict(headings(loss, "group"))


def test_attention_weights_are_shaded_by_size_even_after_backward():
    q, k = [[Value(1.0)]], [[Value(0.0)], [Value(math.log(3))]]
    ((y,),) = nn.attention(q, k, leaves(2, 1))
    y.backward()
    (box,) = (g for g in groups(draw(y), "node") if texts(g)[0] == "weights")
    assert [cell.get("fill") for cell in box.iter(f"{SVG}polygon")] == [
        *[LIGHT["above3"], LIGHT["above8"]]
    ]


@pytest.mark.parametrize("level", [None, "label", "neuron", "layer"])
def test_a_group_is_one_box_and_groups_nest(level):
    x = Value(2.0, "x")
    with group("outer"):
        with group("inner"):
            a = tanh(x * x + 1) * x
        b = a * a
    picture = draw((b + x).named("y"), level)
    assert [texts(frame) for frame in groups(picture, "cluster")] == [["outer"]]
    assert len(boxes(picture)) == 4 and {"x", "inner", "y"} <= set(boxes(picture))
    assert set(boxes(draw((b + x).named("y"), "group"))) == {"x", "outer", "y"}


def test_a_model_with_an_example_has_its_true_wiring():
    found = boxes(draw(Residual(), example=[1, 2, 3]))
    assert found["Residual"][0] == "x + second, 3 values"
    assert found["x"] == ["3 values", "0", "1", "1", "2", "2", "3"]
    recurrent = boxes(draw(nn.RNNCell(1, 2), example=([0.5], [1.0, 2.0])))
    assert {"x1[0]", "x2", "RNNCell.weight_hh", "RNNCell"} <= set(recurrent)


def test_an_example_of_indices_stays_whole_numbers():
    table = named(leaves(3, 2), "table")
    assert "table" in boxes(draw(lambda ks: dot(*(table[k] for k in ks)), example=[0, 2]))


def test_a_model_too_deep_to_list_is_drawn_in_stretches():
    titles = [title for title, _ in headings(nn.MLP(1, [1] * 300, "tanh")([0.5]))]
    assert len(titles) == 7 and {"layers.0 … layers.49", "layers.299"} <= set(titles)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(1, 3), st.booleans()), max_size=8))
def test_at_every_level_each_node_is_in_one_box_and_each_result_in_sight(program):
    linear, cell = nn.Linear(2, 2), nn.LSTMCell(2, 2)
    moves = [
        lambda a, b: linear(a),
        lambda a, b: nn.softmax(a),
        lambda a, b: [p + q for p, q in zip(a, b)],
        lambda a, b: named([a[0], b[1]], "h"),
        lambda a, b: cell(a, (b, a))[0],
        lambda a, b: nn.attention([a, b], [a, b], [b, a], causal=True)[1],
        lambda a, b: [nn.cross_entropy(a, 1), (b[0].detach() * a[1]).named("s")],
        lambda a, b: nn.Flatten()(a),
    ]
    made = [leaves(2), named(leaves(2), "x"), leaves(2)]
    for move, back, is_grouped in program:
        run = group("g")(moves[move]) if is_grouped else moves[move]
        made.append(run(made[-1], made[-back]))
    graph = Graph(made[-2:])
    for level in LEVELS:
        folding = fold(graph, level)
        held = [node for box in folding.boxes for node in box.shown + box.hidden]
        assert sorted(map(id, held)) == sorted(map(id, graph.nodes))
        assert all(root in set(folding.box_of[root].shown) for root in graph.roots)
        for box, card in cards(folding).items():
            assert set(flatten(card.grid)) - {None} in (set(), set(box.shown))


@pytest.mark.parametrize(
    "another", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m)), lambda _: nn.MLP(2, [3, 2])]
)
@pytest.mark.parametrize("level", ["neuron", "layer"])
def test_two_models_whose_weights_have_the_same_names_share_no_box(another, level):
    first = nn.MLP(2, [3, 2])
    second, own = another(first), set(first.parameters())
    batch = [[1.0, 2.0], [3.0, 4.0]]
    loss = autograd.sum(nn.mse(first(x), second(x)) for x in batch)
    for box in fold(Graph(loss), level).boxes:
        assert len({x in own for x in box.shown if x.op is None}) <= 1


def test_a_table_of_which_some_rows_are_used_is_not_given_their_shape():
    rows = nn.Embedding(5, 2)([0, 1, 0])
    assert ("Embedding.weight", "4 of 10 values") in headings(rows)


def test_an_ignored_position_keeps_its_row_in_the_losss_table():
    loss = nn.cross_entropy(leaves(3, 2), [1, -100, 0])
    assert face(loss, "cross_entropy").tables["y"] == [[0, 1], (), [1, 0]]
    assert "p − y" in all_text(draw(loss))


def test_a_formula_never_uses_one_name_for_two_boxes():
    cell = nn.LSTMCell(2, 2)
    state = cell(leaves(2), cell(leaves(2)))
    assert ("c", "f·(old c) + i·g, 2 values") in headings(state[0])
    x = leaves(2)
    apart = named([a - b for a, b in zip(nn.Linear(2, 2)(x), nn.Linear(2, 2)(x))], "d")
    assert face(apart, "d").detail == "subtract, 2 values"


class Transformer(Block):
    def __init__(self):
        super().__init__()
        self.place = nn.Embedding(6, 16)
        self.mlp = nn.Sequential(nn.LayerNorm(16), nn.Linear(16, 64), nn.ReLU(), nn.Linear(64, 16))
        self.out = nn.Sequential(nn.LayerNorm(16), nn.Linear(16, 10))

    def forward(self, digits):
        def add(xs, ys):
            return [[a + b for a, b in zip(x, y)] for x, y in zip(xs, ys)]

        h = self.norm(x := add(self.token(digits), self.place(range(6))))
        x = add(x, self.head(nn.attention(self.q(h), self.k(h), self.v(h), heads=4)))
        return self.out(add(x, self.mlp(x)))


def test_a_transformer_fits_a_slide_and_its_sums_have_names_and_shapes(renderer):
    loss = nn.cross_entropy(Transformer()([3, 1, 4, 1, 5, 9]), [1, 1, 3, 4, 5, 9])
    loss.backward()
    _, _, width, height = json.loads(draw(loss).pipe("json0"))["bb"].split(",")
    assert float(width) < 1366 and float(height) < 768
    assert ("add#3", "add#2 + mlp, 6×16") in headings(loss, "group")


def test_a_models_result_goes_by_the_name_that_its_values_have():
    y = Residual()(leaves(3))
    assert Graph(y).names[y[1]] == "Residual[1]" and face(y, "Residual").grid
