import math
import random
import subprocess
import sys

import pytest

import nn
from autograd import Value, draw, explain, steps, topological_order, where
from tests.autograd.viz.graphs import chain, cone, square
from tests.helpers import close, reference, two_two_two


def test_the_last_total_of_each_node_is_its_gradient():
    expected = reference("two_two_two")["gradients"]
    del expected["E"]
    totals = {step.operand.label: step.total for step in steps(two_two_two()["E"])}
    assert {name: totals[name] for name in expected} == close(expected)


def test_a_square_has_two_steps_that_add_up():
    found = [(s.upstream, s.local, s.contribution, s.total) for s in steps(square())]
    assert found == [(1, 3, 3, 3), (1, 3, 3, 6)]


def test_the_table_gives_each_step_in_symbols_and_numbers():
    rows = [" ".join(line.split()[1:]) for line in str(steps(two_two_two()["E"])).splitlines()]
    assert "o1 net_o1 o1·(1 − o1) 0.741365 × 0.186816 = 0.138499 0.138499" in rows
    assert "v4 w5 h1 0.138499 × 0.593270 = 0.0821670 0.0821670" in rows
    assert "v1 w1 i1 0.00877135 × 0.05 = 0.000438568 0.000438568" in rows


def test_steps_are_a_sequence():
    y, x = chain(50)
    found = steps(y)
    assert (len(found), len(found[10:20]), found[-1].total) == (100, 10, 51)
    assert found[0].node is y and found[-1].operand is x


def test_print_shows_every_step_and_repr_the_first():
    found = steps(chain(50)[0])
    assert len(str(found).splitlines()) == 101
    assert repr(found).endswith("… and 40 more steps; print shows them all")


def test_the_table_names_the_node_at_fault():
    assert str(steps(cone())).endswith("not finite: r = sqrt(0) has no finite slope")


def test_looking_changes_no_gradient(tmp_path):
    v = two_two_two()
    steps(v["E"]).save(tmp_path / "player.html")
    draw(v["E"])
    explain(v["E"], v["w1"])
    assert not any(node.has_grad for node in topological_order(v["E"]))


def test_too_many_steps_are_refused_and_nothing_is_written(tmp_path):
    found = steps(chain(25_001)[0])
    with pytest.raises(ValueError, match=r"50,002 steps .* holds 50,000.*draw"):
        found.save(tmp_path / "player.html")
    assert not list(tmp_path.iterdir())
    assert found._repr_mimebundle_()[0]["text/plain"].startswith("No player: this pass has")


def test_a_players_output_is_small_and_the_same_each_time():
    first, second = (steps(two_two_two()["E"])._repr_mimebundle_() for _ in range(2))
    assert first == second
    assert len(first[0]["text/javascript"]) < 100_000


@pytest.mark.parametrize("look", [steps, draw, lambda y: explain(y, Value(1.0))])
def test_only_a_value_can_be_looked_at(look):
    with pytest.raises(TypeError, match="needs a Value, got float"):
        look(2.0)
    if look is not draw:
        with pytest.raises(TypeError, match="got list; pick one output"):
            look([Value(2.0)])


@pytest.mark.parametrize("look", [steps, draw])
def test_an_unknown_level_lists_the_known_ones(look):
    with pytest.raises(
        ValueError, match="'value', 'label', 'neuron', 'layer', 'group'; got 'neurons'"
    ):
        look(square(), level="neurons")


def test_importing_the_pictures_loads_nothing_heavy():
    script = "import sys, autograd.viz; print({'numpy', 'pygraphviz', 'nn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def weights_of(v):
    return [v[f"w{i}"] for i in range(1, 9)]


def test_an_update_gives_the_reference_weights_and_error_and_changes_no_value():
    v, expected = two_two_two(), reference("two_two_two")
    found = steps(v["E"], update=weights_of(v), lr=0.5)
    assert {u.weight.label: u.new for u in found.updates} == close(expected["weights_after_1_step"])
    assert found.after == close(expected["E_after_1_step"])
    rows = [" ".join(line.split()) for line in str(found).splitlines()]
    assert "w5 0.4 − 0.5 × 0.0821670 = 0.358916" in rows
    assert rows[-2] == "E: 0.298371 → 0.291028"
    assert {w.label: w.data for w in weights_of(v)} == expected["weights"]
    assert not any(node.has_grad for node in v.values())


@pytest.mark.parametrize("given", [lambda m: m, lambda m: iter(m.parameters()), lambda m: [m, m]])
def test_an_update_foretells_the_loss_after_a_real_step(given):
    model = nn.Sequential(nn.MLP(3, [4, 3], rng=random.Random(0)))
    loss = nn.cross_entropy(model([1.0, -2.0, 0.5]), 1)
    foretold = steps(loss, update=given(model), lr=0.1).after
    loss.backward()
    nn.SGD(model.parameters(), lr=0.1).step()
    assert foretold == close(nn.cross_entropy(model([1.0, -2.0, 0.5]), 1).data)
    assert steps(loss, update=model, lr=0.1).after == foretold  # from the numbers it was made of


def test_an_update_that_leaves_a_domain_says_so():
    x = Value(1.0, "x")
    found = steps(x.log(), update=x, lr=3)
    assert math.isnan(found.after)
    assert "after the step, log(x = -2) is undefined" in str(found)


def test_an_update_says_that_it_cannot_choose_a_branch_again():
    x = Value(1.0, "x")
    assert "where keeps its old branch" in str(steps(where(x > 0, x, 0.1 * x), update=x, lr=3))
    assert "old branch" not in str(steps(x.relu(), update=x, lr=3))


def test_forward_mode_ends_in_the_reference_gradient_along_any_node():
    v, expected = two_two_two(), reference("two_two_two")["gradients"]
    del expected["E"]
    assert {name: steps(v["E"], forward=v[name])[-1].total for name in expected} == close(expected)


def test_forward_mode_takes_a_pass_for_each_input():
    a, b = Value(2.0, "a"), Value(5.0, "b")
    found = steps((a * b * a).named("y"), forward=[a, b])
    assert [step.total for step in found] == [5, 10, 20, 2, 4]
    lines = [" ".join(line.split()) for line in str(found).splitlines()]
    assert lines[1] == "1 a v1 b 1 × 5 = 5 5"
    assert [line for line in lines if line.startswith("∂")] == ["∂y/∂a = 20", "∂y/∂b = 4"]


def test_forward_mode_blames_only_what_lies_on_its_way():
    a, b = Value(0.0, "a"), Value(5.0, "b")
    y = (a.sqrt().named("r") + b).named("y")
    assert str(steps(y, forward=a)).endswith("not finite: r = sqrt(a = 0) has no finite slope")
    assert str(steps(y, forward=b)).endswith("∂y/∂b = 1")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        (lambda x, y: {"update": x}, TypeError, "update and lr go together"),
        (lambda x, y: {"lr": 0.1}, TypeError, "update and lr go together"),
        (lambda x, y: {"update": x, "lr": "0.1"}, TypeError, "lr must be a number"),
        (lambda x, y: {"update": x, "lr": -1}, ValueError, "at least 0, got -1"),
        (lambda x, y: {"update": x, "lr": math.nan}, ValueError, "must be finite"),
        (lambda x, y: {"update": [x, 2.0], "lr": 1}, TypeError, "needs Values .* got float"),
        (lambda x, y: {"update": y, "lr": 1}, ValueError, r"only a leaf .* y is made by \*"),
        (lambda x, y: {"update": [], "lr": 1}, ValueError, "names no Value that y"),
        (lambda x, y: {"forward": Value(3.0)}, ValueError, "names no Value that y"),
        (lambda x, y: {"forward": "x"}, TypeError, "forward needs Values .* got str"),
        (lambda x, y: {"forward": x, "update": x, "lr": 1}, ValueError, "not both"),
    ],
)
def test_bad_options_are_named(options, error, message):
    y = square()
    with pytest.raises(error, match=message):
        steps(y, **options(y.operands[0], y))


def test_too_many_forward_passes_are_refused():
    xs = [Value(1.0) for _ in range(33)]
    with pytest.raises(ValueError, match="33 Values, each of which needs a pass"):
        steps(sum(xs), forward=xs)


@pytest.mark.parametrize("name", ["y.png", "y", "y.html.txt"])
def test_an_unknown_ending_is_refused(name, tmp_path):
    with pytest.raises(ValueError, match=r"end its name with \.html"):
        steps(square()).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_an_update_warns_of_an_if_though_the_graph_cannot_show_one():
    x = Value(1.0, "x")
    for y in x * 2 if x > 0 else x * 0, x * x.detach():
        assert str(steps(y, update=x, lr=3)).endswith("if, where or detach keeps its old outcome.")


def test_an_update_gives_no_number_for_a_branch_that_was_never_computed():
    x = Value(1.0, "x")
    found = steps(where(x.relu(), lambda: 2 * x, lambda: x - 5), update=x, lr=1)
    assert math.isnan(found.after) and "takes its other branch" in str(found)


def test_tables_and_derivations_say_that_a_leaf_has_changed_since():
    x = Value(3.0, "x")
    old = x * x
    x.data = 5.0
    for y in old, old * x:  # the second has used both numbers
        for written in steps(y), steps(y, forward=x), explain(y, x), explain(y, x).latex():
            assert "x has changed since" in str(written)
    assert "changed" not in str(steps(x * x))
