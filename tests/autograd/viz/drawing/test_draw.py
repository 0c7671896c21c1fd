import math

import graphviz
import pytest

import nn
from autograd import Value, dot, draw, group, named
from autograd.viz.palette import LIGHT
from tests.autograd.viz import graphs
from tests.autograd.viz.graphs import AWKWARD_LABELS, all_text, boxes, groups, texts
from tests.helpers import two_two_two


def test_each_box_shows_label_operation_value_and_gradient():
    v = two_two_two()
    v["E"].backward()
    picture = draw(v["E"])
    found = boxes(picture)
    assert isinstance(picture, graphviz.Digraph)
    assert found["o1"] == ["sigmoid(net_o1)", "value", "0.7514", "grad", "0.7414"]
    assert found["w7"] == ["value", "0.5", "grad", "−0.02260"]
    assert len(found) == 41


def test_labels_show_exactly_as_typed():
    y = dot([Value(1.0, label) for label in AWKWARD_LABELS], [2.0] * len(AWKWARD_LABELS))
    assert set(boxes(draw(y.named("y"), level="value"))) == {*AWKWARD_LABELS, "y"}


@pytest.mark.parametrize(
    "label", ["a\x00\n\ud800", "w" * 50_000, " ", 7, "x[", "x[²]"], ids=range(6)
)
def test_any_label_draws_at_any_level(label):
    y = (Value(1.0, label) * Value(2.0, label)).named(label).tanh()
    assert [len(groups(draw(y, level), "node")) for level in ("value", "layer")] == [4, 3]


def test_a_square_has_two_arrows_apart_from_each_other():
    first, second = groups(draw(graphs.square()), "edge")
    tips = [edge.find(f"{graphs.SVG}polygon").get("points").split()[1] for edge in (first, second)]
    assert math.dist(*[[float(x) for x in tip.split(",")] for tip in tips]) > 5


def test_no_gradient_shows_before_backward():
    assert "grad" not in all_text(draw(graphs.square()))


def test_a_gradient_of_zero_shows_as_zero():
    y = graphs.square(at=0.0)
    y.backward()
    assert boxes(draw(y))["x"] == ["value", "0", "grad", "0"]


def test_a_leaf_shows_the_number_that_the_graph_used():
    y = graphs.square()
    y.operands[0].data = 100.0
    assert boxes(draw(y))["x"] == ["value", "3"]


def test_a_lone_leaf_draws():
    assert boxes(draw(Value(2.0, "x"), level="layer")) == {"x": ["value", "2"]}


def marked(picture):
    nodes = groups(picture, "node")
    return [texts(g)[0] for g in nodes if any(part.get("stroke") == LIGHT["fault"] for part in g)]


def test_a_missing_slope_is_marked():
    picture = draw(graphs.cone())
    assert marked(picture) == ["r"]
    assert "Not finite: r = sqrt(0) has no finite slope" in all_text(picture)


def test_the_first_infinite_value_is_marked():
    assert marked(draw(((Value(1e200) * 1e200).named("big") + 1).named("y"))) == ["big"]
    assert marked(draw(graphs.square())) == []


def test_a_fault_inside_a_folded_box_marks_the_box():
    y = dot([Value(math.nan if i == 7 else 1.0, f"w[{i}]") for i in range(99)], [1.0] * 99)
    picture = draw(y, level="layer")
    assert marked(picture) == ["w"]
    assert "the input w[7] is nan" in all_text(picture)


def test_too_large_a_graph_is_refused_with_the_way_out():
    for y in (graphs.chain(200_000)[0], dot([Value(1.0)] * 250_001, [1.0] * 250_001)):
        with pytest.raises(ValueError, match=r"200,000 values with 500,000 .* Draw one example"):
            draw(y)


def test_a_picture_says_that_a_leaf_has_changed_since():
    v = two_two_two()
    assert "changed" not in all_text(draw(v["E"]))
    v["E"].backward()
    nn.SGD([v["w1"], v["w5"]], lr=0.5).step()
    assert "w1 and 1 other have changed since this was computed" in all_text(draw(v["E"]))


def test_several_results_share_one_picture():
    x = Value(2.0, "x")
    found = boxes(draw([(x * x).named("a"), 1.0, {"k": (x - 2).sqrt().named("b")}]))
    assert {"x", "a", "b"} <= set(found)
    assert marked(draw([x * x, (x - 2).sqrt().named("b")])) == ["b"]


@pytest.mark.parametrize("y", [[], [1.0], "y", [Value(1.0), "y"]], ids=str)
def test_what_holds_no_values_is_refused(y):
    with pytest.raises(TypeError, match="needs a Value"):
        draw(y)


def test_each_arrow_can_carry_its_slope_through_what_is_folded():
    a, b = Value(2.0, "a"), Value(5.0, "b")

    def slopes(y, level):
        return sorted(texts(g)[0].strip() for g in groups(draw(y, level, slopes=True), "edge"))

    assert slopes(a / b, "value") == ["0.2", "−0.08"]
    assert slopes(a * a, "value") == ["2", "2"]
    assert slopes((a * a * b + a).named("y"), "label") == ["21", "4"]


def test_boxes_can_be_shaded_by_value():
    y = Value(-4.0, "a") * Value(0.25, "b")
    y.backward()
    fills = [
        [part.get("fill") for part in box.iter(f"{graphs.SVG}polygon")]
        for box in groups(draw(y, color="value"), "node")
    ]
    assert sorted(fills) == sorted([[LIGHT["below8"]], [LIGHT["above1"]], [LIGHT["below2"]]])
    with pytest.raises(ValueError, match="'gradient' or 'value'; got 'red'"):
        draw(y, color="red")


def test_a_long_chain_wraps_to_fit_a_window_in_reading_order():
    y = Value(0.5, "h0")
    for i in range(1, 18):
        y = y.sin().named(f"h{i}")
    nodes = {texts(g)[0]: g.find(f"{graphs.SVG}text") for g in groups(draw(y), "node")}
    places = [(float(nodes[f"h{i}"].get("y")), float(nodes[f"h{i}"].get("x"))) for i in range(18)]
    assert max(x for _, x in places) < 1150
    assert places[-1][0] > places[0][0] + 50


@pytest.mark.parametrize("name", [" ".join(AWKWARD_LABELS[k::4]) for k in range(4)])
def test_the_names_of_arrays_and_groups_show_as_typed(name):
    with group(name):
        inner = named([x * 2 for x in named([Value(1.0), Value(2.0)], "x")], name)
        y = inner[0] * inner[1]
    picture = draw(y)
    assert name in boxes(picture) and texts(groups(picture, "cluster")[0]) == [name]
