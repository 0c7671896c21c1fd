import math
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nn
from autograd import Value, explain, named
from autograd.viz.explaining import factors
from tests.autograd.viz.graphs import chain, cone, square
from tests.helpers import close, reference, two_two_two


def test_w5_has_one_path_with_the_textbooks_factors():
    v = two_two_two()
    found = explain(v["E"], v["w5"])
    (path,) = found.paths
    assert [node.label for node in path.nodes] == ["E", "E1", "o1", "net_o1", "w5"]
    assert list(path.factors) == close([1, 0.7414, 0.1868, 0.5933], rel=1e-4)
    assert found.count == 1
    assert path.product == found.total == close(reference("two_two_two")["gradients"]["w5"])
    assert "= 1 × 0.741365 × 0.186816 × 0.593270 = 0.0821670" in str(found)


def test_w1_has_two_paths_that_add_up():
    v = two_two_two()
    found = explain(v["E"], v["w1"])
    products = {path.nodes[1].label: path.product for path in found.paths}
    assert products == close(reference("two_two_two")["paths_to_w1"])
    assert str(found).endswith("∂E/∂w1 = 0.000668396 + (-0.000229828) = 0.000438568")
    assert r"\frac{\partial\,\text{net}\_\text{h1}}{\partial\,\text{w1}}" in found._repr_latex_()


def test_paths_between_the_same_named_nodes_make_one_factor():
    w = Value(3.0, "w")
    y = (2 * w).named("y")
    found = explain((y * y).named("L"), w)
    (term,) = found.paths
    assert (term.factors, term.count, found.count, found.terms) == ((12, 2), 2, 2, 1)
    assert [(step.local, step.position) for step in term.edges] == [(6, 0), (6, 1), (2, 1)]
    assert "∂L/∂y × ∂y/∂w\n         = 12 × 2 = 24" in str(found)


def test_a_factor_that_is_not_the_whole_derivative_says_what_it_holds_fixed():
    x = Value(3.0, "x")
    found = explain(((2 * x).named("h") * x.sin()).named("y"), x)
    (direct,) = (path for path in found.paths if len(path.nodes) == 2)
    assert direct.factors == (close(6 * math.cos(3)),)
    assert [step.node.op.name for step in direct.edges] == ["*", "sin"]
    assert "∂y/∂x|h   (with h held fixed)" in str(found)
    assert r"\right|_{\text{h}}" in found.latex()


def test_exponentially_many_paths_are_counted_exactly():
    doubled = explain(*chain(60, lambda y, x: y + y))
    assert (doubled.count, doubled.terms, doubled.total) == (2**60, 1, 2.0**60)
    found = explain(*chain(60, lambda y, x: y * 1 + y), paths=3)
    assert (found.count, found.total, len(found.paths)) == (2**60, 2.0**60, 3)
    assert f"the sum over {2**60 - 3:,} paths" in str(found)


def test_cross_entropy_is_one_factor_which_is_p_minus_y():
    z = named([Value(0.0), Value(math.log(3))], "z")
    found = explain(nn.cross_entropy(z, 1).named("L"), z[1])
    assert [(path.nodes[1:], path.factors) for path in found.paths] == [((z[1],), (close(-0.25),))]
    assert "p = 0.75, y = 1, p − y = -0.25" in str(found)


def test_each_row_of_a_cross_entropy_quotes_its_own_numbers():
    z = named([[Value(0.0), Value(math.log(k))] for k in (1, 3, 4)], "z")
    assert "p = 0.8, y = 0" in str(explain(nn.cross_entropy(z, [-100, 1, 0]), z[2][1]))


def test_softmax_is_one_factor_and_a_layer_another():
    layer, x = nn.Linear(1, 2), Value(1.0, "x")
    layer.load_state_dict({"weight": [[0], [math.log(3)]], "bias": [0, 0]})
    found = explain(nn.softmax(layer([x]))[1], x)
    assert found.paths[0].factors == close((0.75 * 0.25, math.log(3)))
    assert "∂softmax[1]/∂Linear[1] × ∂Linear[1]/∂x" in str(found)


@pytest.mark.parametrize("named_part", ["states", "terms"])
def test_many_named_nodes_beside_a_long_chain_take_work_in_proportion(named_part, monkeypatch):
    monkeypatch.setattr(factors, "MOST_WORK", 10_000)
    x = state = total = Value(1.0)
    for _ in range(1000):
        state = state + 1
        term = (state if named_part == "states" else x) * 2
        total = total + term.named("t")
    assert explain(total, x).total == 2001


def test_latex_has_no_letter_that_pdflatex_lacks():
    x = Value(1.0, "λ−Δ")
    written = explain(x * x, x).latex()
    assert written.isascii() and r"{\lambda}{-}{\Delta}" in written
    assert written.startswith("\\[\n\\begin{aligned}") and written.endswith("\\end{aligned}\n\\]")


def test_a_count_with_thousands_of_digits_still_prints_briefly():
    found = explain(*chain(20_000, lambda y, x: (y + y) / 2), paths=1)
    assert (found.count, found.total) == (2**20_000, 1)
    assert "about 10^6021 paths" in str(found)
    assert len(str(found)) < 1000


def test_small_paths_are_not_lost_beside_a_large_one():
    x = Value(1.0)
    assert explain(x * 1e20 + x * 2 + x * 3, x, paths=1).rest == 5


def every_path(node, x):
    """The slow way, for graphs of + and * alone: each path's nodes and its product."""
    if node is x:
        return [((x,), 1.0)]
    if node.op is None:
        return []
    slopes = (1, 1) if node.op.name == "+" else node.numbers[::-1]
    below = zip(slopes, node.operands, strict=True)
    return [((node, *way), s * p) for s, v in below for way, p in every_path(v, x)]


@given(
    st.lists(
        st.tuples(st.booleans(), st.integers(0, 3), st.integers(0, 3), st.booleans()), max_size=8
    ),
    st.integers(0, 4),
)
def test_the_largest_terms_are_those_that_listing_every_path_would_find(program, keep):
    nodes = [Value(0.5), Value(-1.25), x := Value(-0.75)]
    for adds, i, j, is_named in program:
        a, b = (nodes[max(0, len(nodes) - 1 - k)] for k in (i, j))
        nodes.append((a + b if adds else a * b).named("h" * is_named))
    paths = every_path(y := nodes[-1], x)
    has_names = any(v.label for way, _ in paths for v in way[1:-1])
    terms = defaultdict(float)
    for way, product in paths:
        terms[tuple(id(v) for v in way if v is y or v is x or v.label or not has_names)] += product
    expected = sorted(map(abs, terms.values()), reverse=True)
    noise = 1e-12 * sum(abs(product) for _, product in paths)

    found = explain(y, x, paths=keep)
    products = [path.product for path in found.paths]
    assert (found.count, found.terms) == (len(paths), len(terms))
    assert list(map(abs, products)) == close(expected[:keep], abs=noise)
    assert products == close([terms[tuple(map(id, p.nodes))] for p in found.paths], abs=noise)
    assert [math.prod(path.factors) for path in found.paths] == close(products)
    assert [sum(products) + found.rest, found.total] == close([sum(terms.values())] * 2, abs=noise)


def test_no_path_and_the_empty_path():
    y = square()
    assert str(explain(y, Value(1.0, "z"))) == "∂y/∂z = 0, since y does not depend on z"
    assert (explain(y, y).total, explain(y, y).count) == (1, 1)


def test_an_interior_node_can_be_explained():
    v = two_two_two()
    assert explain(v["E"], v["h1"]).total == close(reference("two_two_two")["gradients"]["h1"])


def test_a_slope_that_does_not_exist_shows_on_its_path():
    y = cone()
    assert "∂L/∂r × ∂r/∂v3" in str(explain(y, y.operands[0].operands[0]))
    assert "1 × nan" in str(explain(y, y.operands[0].operands[0]))


def test_latex_writes_powers_of_ten():
    x = Value(1.0, "x")
    assert r"2.5 \cdot 10^{-7}" in explain(x * 2.5e-7, x)._repr_latex_()


@pytest.mark.parametrize("paths", [-1, 101])
def test_an_impossible_number_of_paths_is_refused(paths):
    with pytest.raises(ValueError, match=f"from 0 to 100; got {paths}"):
        explain(*chain(2), paths=paths)


def test_a_losss_note_is_quoted_only_for_a_logit_that_has_one_place():
    z = named([Value(1.0), Value(2.0)], "z")
    assert "p − y" not in str(explain(nn.cross_entropy([z, z], [1, 0]), z[0]))
    assert "p − y" not in str(explain(nn.cross_entropy([z[0], *z], 1), z[0]))
    assert "in one of 2 rows, p = 0.268941" in str(
        explain(nn.cross_entropy([z, [0, 0]], [1, 0]), z[0])
    )


def test_latex_sets_small_digits_primes_and_hats_as_maths():
    w = Value(2.0, "w₁₂")
    written = explain((w * w).named("x̂′²"), w).latex()
    assert written.isascii() and r"\text{w}{}_{1}{}_{2}" in written
    assert r"\hat{\text{x}}{}'{}^{2}" in written
