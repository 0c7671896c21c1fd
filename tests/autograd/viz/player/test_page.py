"""The saved player, in real browsers."""

import pytest
from selenium.webdriver import ActionChains, Keys

from autograd import Value, dot, steps
from tests.autograd.viz import graphs
from tests.autograd.viz.player.browsing import IN_SIGHT, SMALLEST_TEXT, box, number
from tests.autograd.viz.player.stories import cnn, descent, neuron
from tests.helpers import close, reference, two_two_two

PHONE, PROJECTOR = (390, 720), (1920, 1080)
FREEZE = "window.setTimeout = () => 0"


def test_values_fill_in_and_then_gradients_add_up(play):
    page, seen, arrows = play(steps(graphs.square())), [], []
    for _ in range(5):
        seen.append((page.gauge("x"), page.gauge("y")))
        arrows.append(len(page.texts("#lit path")))
        page.press(Keys.RIGHT)
    assert seen == [
        (("3", "", "waiting"), ("", "", "waiting")),
        (("3", "", "waiting"), ("9", "", "waiting")),
        (("3", "", "waiting"), ("9", "1", "final")),
        (("3", "3", "partial"), ("9", "1", "final")),
        (("3", "6", "final"), ("9", "1", "final")),
    ]
    assert arrows == [0, 2, 0, 1, 1]
    page.press(Keys.LEFT, Keys.LEFT)
    assert page.gauge("x") == ("3", "3", "partial")


@pytest.mark.parametrize(("size", "smallest"), [(PROJECTOR, 18), (PHONE, 11)])
def test_the_network_plays_to_its_lower_error_by_keyboard_alone(play, size, smallest):
    page = play(descent(), size)
    if size == PROJECTOR:
        page.press("f")
        page.wait("return document.fullscreenElement")
        page.settle()
        assert page.smallest_text("#equation") >= 36
    page.press(Keys.PAGE_DOWN * 48)
    assert page.text("#equation") == "∂E/∂net_o1 += ∂E/∂o1 × o1·(1 − o1) = 0.7414 × 0.1868 = 0.1385"
    assert set(page.texts(".box.active .title")) == {"o1", "net_o1"}
    page.press(Keys.PAGE_DOWN * 33)
    assert page.text("#equation") == "w5 ← w5 − 0.5 × ∂E/∂w5 = 0.4 − 0.5 × 0.0821670 = 0.358916"
    page.settle()
    assert page.in_sight(box("w5"))
    assert [page.gauge(name)[0] for name in ("w1", "w5", "w6")] == ["0.149781", "0.358916", "0.45"]
    page.press(Keys.PAGE_DOWN * 31)
    assert page.text("#equation") == "E falls from 0.298371 to 0.291028"
    page.settle()
    assert page.in_sight(box("E")) and page.in_sight("nav button, nav input")
    assert page.smallest_text() >= smallest


def test_forward_mode_fills_in_the_slopes_along_one_input_at_a_time(play):
    v, expected = two_two_two(), reference("two_two_two")["gradients"]
    page = play(steps(v["E"], forward=[v["w1"], v["w5"]]))
    assert page.texts("#phases button") == ["Values", "Along w1", "Along w5"]
    page.go(2, -1)
    assert number(page.gauge("E")[1]) == close(expected["w1"], rel=5e-4)
    page.press(Keys.RIGHT)
    assert [page.gauge(x)[1] for x in ("w1", "w5", "h1", "E")] == ["0", "1", "0", ""]
    page.press(Keys.END)
    page.click(f"{box('E')} .title")
    assert page.text("#slope") == page.text("#equation") == "∂E/∂w5 = 0.08217"
    assert page.texts("#arrivals [id^=from]") == ["E1"]


def test_keys_move_one_frame_even_on_the_slider_and_stop_at_the_ends(play):
    page = play(steps(graphs.square()))
    page.run("document.getElementById('slider').focus()")
    moves = [(Keys.LEFT, 0), (Keys.RIGHT, 1), (Keys.END, 5), (Keys.RIGHT, 5), (Keys.PAGE_UP, 4)]
    for key, frame in [*moves, (Keys.HOME, 0)]:
        page.press(key)
        assert page.frame == frame


def test_space_plays_and_pauses_whichever_control_has_the_focus(play):
    page = play(steps(graphs.square()))
    page.run(FREEZE)
    for control in ("#digits", "#fit"):
        page.click(control)
        page.press(" ")
        assert page.find("#play").get_attribute("aria-pressed") == "true"
        page.press(" ")
    assert page.frame == 2 and page.find("#digits").is_selected()
    assert page.find("#fit").get_attribute("aria-pressed") == "true"
    page.run("window.setTimeout = (f) => requestAnimationFrame(f)")
    page.press(" ")
    page.wait("return document.querySelector('#play').ariaPressed === 'false'")
    assert page.frame == 5


def test_signs_sizes_zero_and_stages_all_look_different(play):
    a, b, c, d, e = (Value(1.0, name) for name in "abcde")
    page = play(steps(dot([a, b, c, d, e, e], [5, -5, 0.01, 0, 2.5, 2.5])))

    def look(name):
        swatch = page.find(f"{box(name)} .swatch")
        return tuple(map(swatch.value_of_css_property, ["fill", "fill-opacity"]))

    before = look("a")
    page.go(1, 5)
    assert len({before, *map(look, "abcde")}) == 6


def test_the_quiz_hides_each_answer_and_marks_what_is_typed(play):
    page = play(steps(neuron()))
    page.run(FREEZE)
    page.click(f"{box('net')} .title")
    page.click("#quiz")
    page.go(1, 1)
    page.press(" ")  # playing waits at a question
    assert page.find("#quiz").is_selected() and "0.501" not in page.text("header")
    assert "0.501" not in page.text("main")
    for typed, verdict in [
        ("-.5", "Check the sign."),
        ("0.52", "Close. Work to more digits."),
        ("3", "Not right. Try again."),
        ("1,000", "Type a number, such as −0.25, 1/4 or 2e-3."),
        ("0,501", "Right. 0 of 1 at the first try."),
    ]:
        page.press(typed, Keys.ENTER)
        assert page.text("#verdict") == verdict
    assert page.gauge("net")[1] == "0.5010"
    assert page.focused() == "Next step"
    page.press(Keys.ENTER)
    assert page.text("#equation") == "∂y/∂wx += ∂y/∂net × local slope = 0.5010 × "
    page.press("2/2", Keys.ENTER)
    assert page.text("#verdict") == "Right. 1 of 2 at the first try."
    page.press(Keys.RIGHT)
    page.click("#reveal")
    assert page.text("#equation").endswith("= 0.5010") and page.focused() == "Next step"


def test_names_lead_along_both_paths_by_keyboard_and_give_all_their_digits(play):
    page = play(steps(two_two_two()["E"], "label"), (800, 500))
    page.press(Keys.END, "/", "w1", Keys.ENTER)
    trail = []
    for _ in range(5):
        page.press(Keys.TAB, Keys.ENTER)
        trail.append(page.text("#subject"))
    assert trail == ["w1·i1", "w1·i1 + w2·i2", "net_h1", "h1", "w7·h1"]
    page.press("/", "h1", Keys.ENTER, "d")
    assert page.texts("#arrivals [id^=from]") == ["w7·h1", "w5·h1"]
    exact = number(page.text("#slope .result"))
    assert exact == close(reference("two_two_two")["gradients"]["h1"], rel=1e-15)
    page.press(Keys.TAB, Keys.TAB, Keys.ENTER)  # the row's step
    assert page.text("#remark").startswith("Contribution 1 of 2: ∂E/∂h1")
    assert "not yet" in page.texts("#arrivals tr")[2]
    page.press(Keys.ESCAPE)
    assert page.focused() == "h1" and not page.find("#panel").is_displayed()
    for _ in range(12):
        page.press(Keys.TAB)
        assert page.in_sight(".box:focus")
    title = page.focused()
    page.press(Keys.ENTER)
    assert page.text("#subject") == title


def test_a_cnn_is_crossed_a_layer_at_a_time_and_searched_by_name(play):
    loss, model = cnn()
    page, boxes = play(steps(loss), PHONE), 0
    while page.text("#heading") != "Backward pass":
        page.press(Keys.RIGHT, shift=True)
        boxes += 1
        assert boxes <= len(page.texts(".box:not(.leaf)")) + 1
    page.press(Keys.END, "/", " 4.Weight[1][ 20]", Keys.ENTER)
    loss.backward()
    assert page.text("#subject") == "4.weight[1,20]"
    assert number(page.text("#slope .result")) == close(model[4].weight[1][20].grad, rel=5e-4)
    assert page.in_sight("#slope")
    first = page.texts("#members button")
    page.click("#members-next")
    assert page.focused() == "Next" and set(first).isdisjoint(page.texts("#members button"))
    page.press("/", "nothing")
    assert page.text("#details") == "No value has such a name."
    page.press(Keys.ESCAPE)
    assert page.focused() == "Next step" and page.text("#subject") == "4.weight[1,20]"


def test_a_step_of_a_convolution_lights_the_window_and_the_weight_that_multiplies(play):
    page = play(steps(graphs.convolution(), "layer"))
    page.press(Keys.END, "/", "x[0,1]", Keys.ENTER)
    page.click("#arrivals tr:last-child [id^=step]")
    window = page.texts(f"{box('x')} .cell.used title")
    assert window == [f"x[{i},{j}]" for i in range(3) for j in range(3)]
    assert page.texts(".cell.factor title") == ["weight[0,0,0,1]"]
    assert page.texts(f"{box('x')} .cell.active title") == ["x[0,1]"]


def test_on_a_phone_every_frame_is_legible_and_two_fingers_zoom(play):
    page = play(steps(graphs.mlp_loss([2, 8, 1]), "layer"), PHONE)
    lines = IN_SIGHT.replace("arguments[0]", "'#heading, #equation, #remark, nav button'")
    assert set(page.at_every_frame(lines)) == {True}
    page.go(0)
    assert min(page.at_every_frame(SMALLEST_TEXT.replace("arguments[0]", "'body *'"))) >= 9
    before, y = page.place(box("L"))["width"], round(page.place("#stage")["y"]) + 100
    page.touch([(150, y), (100, y)], [(250, y), (300, y)])
    assert page.place(box("L"))["width"] == close(2 * before, rel=0.02)
    assert not page.find("#panel").is_displayed()


def test_zoom_pan_and_fit(play):
    page = play(steps(graphs.square()))
    start = page.place(box("x"))
    page.click("#in")
    zoomed = page.place(box("x"))
    assert zoomed["width"] == close(1.25 * start["width"], rel=0.01)
    ActionChains(page.driver, 0).drag_and_drop_by_offset(page.find(box("x")), 100, 0).perform()
    assert page.place(box("x"))["x"] == close(zoomed["x"] + 100, abs=3)
    assert not page.find("#panel").is_displayed()  # a drag is not a click
    page.click("#fit")
    assert page.place(box("x")) == close(start, abs=0.5)


def test_the_theme_switches(play):
    page, seen = play(steps(graphs.square())), set()
    for _ in range(2):
        page.click("#theme")
        seen.add(page.run("return getComputedStyle(document.body).backgroundColor"))
    assert seen == {"rgb(17, 17, 17)", "rgb(255, 255, 255)"}


def test_labels_show_exactly_as_typed(play):
    labels = graphs.AWKWARD_LABELS
    y = dot([Value(1.0, label) for label in labels], [2.0] * len(labels)).named("</title>")
    page = play(steps(y, "value"))
    assert set(page.texts(".title")) == {*labels, "</title>"}
    assert page.driver.title.endswith("</title>")
    page.go(1, 1)
    equations = page.at_every_frame("return document.getElementById('equation').textContent")
    assert all(label in equation for label, equation in zip(labels, equations[:-1], strict=True))


def test_the_node_at_fault_is_marked_from_the_step_that_fails(play):
    page = play(steps(graphs.cone()))
    page.go(1, 1)
    assert page.texts(".box.fault .title") == []
    page.press(Keys.RIGHT)
    assert page.texts(".box.fault .title") == ["r"]
    assert page.text("#remark.fault").startswith("r = sqrt(0) has no finite slope")


def test_a_lone_leaf_plays(play):
    x = Value(2.0, "x")
    page = play(steps(x, update=x, lr=0.5))
    page.press(Keys.RIGHT * 9)
    assert page.gauge("x") == ("1.5", "1", "final")
