"""What the player and the slides say and show, frame by frame."""

import math
import re
from itertools import groupby

import pytest

import nn
from autograd import OPS, Value, dot, steps
from autograd.core.notation import arity
from autograd.viz.player.figures import text_of
from tests.autograd.viz import graphs
from tests.autograd.viz.player.browsing import number
from tests.autograd.viz.player.stories import cnn, descent, neuron
from tests.helpers import close, reference, two_two_two


def frames_of(found, phase=None):
    told = [(name, list(frames)) for (name, _), frames in found._story().tell()]
    return [frame for name, frames in told if phase in (None, name) for frame in frames]


def text(line):
    return "".join(part if isinstance(part, str) else text_of(part.value) for part in line)


def said(frame):
    return tuple(map(text, frame.speech[:3]))


def test_the_update_moves_each_weight_and_then_computes_the_reference_error():
    frames, expected = frames_of(descent(), "Update"), reference("two_two_two")
    moved = {frame.node.label: number(said(frame)[1].split()[-1]) for frame in frames[1:9]}
    assert moved == close(expected["weights_after_1_step"], rel=5e-6)
    assert said(frames[7])[2] == "A larger w7 lowers E, so w7 goes up: 0.5 → 0.511301."
    assert said(frames[-1])[1] == "E falls from 0.298371 to 0.291028"


@pytest.mark.parametrize(
    ("lr", "outcome"),
    [
        (2, "y rises from 9 to 81"),
        (1, "y stays at 9"),
        (1e-9, "y falls from 9 to 8.99999996"),
    ],
)
def test_the_outcome_of_an_update_is_told_as_it_is(lr, outcome):
    y = graphs.square()
    assert said(frames_of(steps(y, update=y.operands[0], lr=lr))[-1])[1] == outcome


def test_an_unfolded_story_takes_the_steps_of_the_table():
    found = steps(two_two_two()["E"], "value")
    assert [frame.step for frame in frames_of(found) if frame.step] == list(found)


def test_a_folded_story_finishes_each_box_before_the_next_and_ends_in_the_engines_gradients():
    loss, model = cnn()
    found = steps(loss)
    story, frames = found._story(), frames_of(found, "Backward")
    visits = [box for box, _ in groupby(story.folding.box_of[f.node] for f in frames if f.step)]
    assert len(visits) == len(set(visits)) > 3
    totals = {frame.step.operand: frame.step.total for frame in frames if frame.step}
    loss.backward()
    assert [totals[w] for w in model.parameters()] == [w.grad for w in model.parameters()]


def test_boxes_that_feed_each_other_still_compute_operands_first():
    cell, state = nn.LSTMCell(1, 2), None
    for t in range(30):
        state = cell([Value(t / 30)], state)
    done = set()
    for frame in frames_of(steps(state[0][0], "layer"), "Forward")[1:]:
        assert all(x in done for x in frame.node.operands if isinstance(x, Value) and x.op)
        done.add(frame.node)


@pytest.mark.parametrize("level", ["label", "neuron", "layer"])
@pytest.mark.parametrize("build", [lambda: two_two_two()["E"], lambda: graphs.mlp_loss([2, 8, 2])])
def test_the_narration_uses_no_made_up_name_that_the_picture_lacks(build, level):
    found = steps(build(), level)
    titles = {card.title for card in found._story().cards.values()}
    spoken = " ".join(line for frame in frames_of(found) for line in said(frame))
    assert set(re.findall(r"\bv\d+\b", spoken)) <= titles


def test_a_folded_node_goes_by_its_formula():
    lines = [said(frame)[:2] for frame in frames_of(descent("label"))]
    assert lines[1] == (
        "Forward pass, operation 1 of 27, inside net_h1",
        "w1·i1 = 0.15 × 0.05 = 0.0075",
    )
    assert "∂E/∂w1 += ∂E/∂(w1·i1) × i1 = 0.008771 × 0.05 = 0.0004386" in dict(lines).values()


def test_a_question_gives_what_is_needed_and_neither_the_rule_nor_the_slope():
    questions = [frame.speech.question for frame in frames_of(steps(neuron()), "Backward")[1:3]]
    assert [(text(q.equation), text(q.remark)) for q in questions] == [
        (
            "∂y/∂net += ∂y/∂y × local slope = 1 × ",
            "What is the slope of y along net? Here net = 0.88, y = 0.706419.",
        ),
        (
            "∂y/∂wx += ∂y/∂net × local slope = 0.5010 × ",
            "What is the slope of net along wx? Here wx = −6, b = 6.88, net = 0.88.",
        ),
    ]
    assert [q.answer for q in questions] == close([1 / math.cosh(0.88) ** 2, 1])


def test_a_question_about_one_of_several_ways_says_which():
    w, x = Value(2.0, "w"), Value(3.0, "x")
    folded = frames_of(steps((w * x + w).named("y"), "label"), "Backward")[2]
    assert "along w, with w·x held fixed?" in text(folded.speech.question.remark)
    twice = frames_of(steps(graphs.square()), "Backward")[2]
    assert "along x, counting only use 2 of its 2?" in text(twice.speech.question.remark)


def test_a_long_sum_is_not_asked_for_but_its_slopes_are_with_the_term_that_matters():
    xs, ws = ([Value(i + k, f"{name}{i}") for i in range(9)] for k, name in enumerate("xw"))
    frames = frames_of(steps(dot(ws, xs).named("y"), "value"))
    assert frames[1].speech.question is None
    assert said(frames[10])[0].endswith("through y = … + w7·x7 + …")
    assert text(frames[10].speech.question.remark).endswith("Here w7 = 8, x7 = 7, y = 240.")


def test_what_follows_from_the_numbers_shown_is_right_and_the_old_weight_is_not():
    nearly_nothing = frames_of(steps(Value(0.1) + 0.2 - 0.3))[2].speech.question
    assert 0 < nearly_nothing.answer < nearly_nothing.slack < 1e-5
    flat = frames_of(steps(Value(7.0).tanh()))[3].speech.question
    assert abs(1 - 0.999998**2 - flat.answer) < flat.slack < 1e-4
    w1 = frames_of(descent(), "Update")[1].speech.question
    assert abs(0.1498 - w1.answer) < w1.slack < abs(0.15 - w1.answer)


@pytest.mark.parametrize(
    ("build", "why", "end"),
    [
        (
            lambda: Value(0.0, "x").sqrt(),
            "y = sqrt(0) has no finite slope, so ∂y/∂x cannot be found.",
            "1 gradient could not be found.",
        ),
        (
            lambda: Value(1e308, "x") + 1e308,
            "y = x + 1e308 does not fit in a float.",
            "These gradients rest on a value that is not finite.",
        ),
        (
            lambda: Value(1e-300, "x") * 1e200 * 1e200,
            "∂y/∂x is too large for a float.",
            "1 gradient could not be found.",
        ),
        (
            lambda: Value(math.nan, "x") + 1,
            "The input x is not finite.",
            "These gradients rest on a value that is not finite.",
        ),
    ],
)
def test_the_step_that_fails_says_why_and_the_end_claims_no_success(build, why, end):
    frames = frames_of(steps(build().named("y")))
    failed = [frame for frame in frames if frame.speech.fault]
    assert said(failed[0])[2] == why and said(frames[-1])[1:] == (end, why)
    assert not any(frame.speech.question or "is final" in said(frame)[2] for frame in failed)
    assert not re.search(r"\b(nan|inf)\b", " ".join(" ".join(said(frame)) for frame in frames))


def test_a_fault_spoils_only_the_forward_passes_that_meet_it():
    a, b = Value(0.0, "a"), Value(2.0, "b")
    found = steps((a.sqrt() + b).named("y"), forward=[a, b])
    assert [frames_of(found, f"Along {x}")[-1].speech.fault for x in "ab"] == [True, False]
    c = Value(math.inf, "c")
    assert frames_of(steps(c + b, forward=b))[-1].speech.fault


def test_an_update_that_leaves_a_domain_says_so():
    x = Value(1.0, "x")
    _, equation, why = said(frames_of(steps(x.log().named("y"), update=x, lr=3))[-1])
    assert equation == "y was 0, and is now undefined"
    assert why == "log(x = -2) is undefined: log needs a positive number."


@pytest.mark.parametrize("op", OPS.values(), ids=OPS)
def test_every_operation_can_be_told_in_both_directions(op):
    numbers = {"acosh": [1.5], "take": [0.0, 0.5]}.get(op.name, [0.5, 0.3, 0.7][: arity(op)[0]])
    xs = [Value(x) for x in numbers]
    y = op(*xs)
    ends = [frames_of(steps(y, forward=xs[-1]))[-2], frames_of(steps(y))[-2]]
    y.backward()
    assert [frame.step.total for frame in ends] == [xs[-1].grad] * 2


def test_a_question_holds_fixed_a_named_operand_that_may_depend_on_the_other():
    w = Value(3.0, "w")
    asked = frames_of(steps(((2 * w).named("h") * w).named("y")), "Backward")[2].speech.question
    assert "slope of y along w, with h held fixed" in text(asked.remark) and asked.answer == 6


def test_no_two_cells_have_one_name():
    x, layer = [Value(1.0), Value(2.0)], nn.Linear(2, 2)
    for _ in range(3):
        x = [a + b for a, b in zip(x, layer(x))]
    story = steps(nn.mse(x, [0, 0]), "layer")._story()
    names = [story.naming.names[x] for box in story.folding.boxes for x in box.shown]
    assert len(set(names)) == len(names)
