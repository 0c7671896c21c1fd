import math

import graphviz
import pytest

from autograd import Value, dot, draw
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
