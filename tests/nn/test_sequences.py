"""The layers that sequence models are made of."""

import math
import random

import numpy as np
import pytest
from scipy import stats

import autograd as ag
import nn
from autograd import Value
from autograd.nested import flatten
from nn.context import run_example
from tests.helpers import close, data, grads, reference, values


def near(expected):
    """Sums that cancel to 0 on paper keep a rounding error."""
    return close(expected, abs=1e-14)


def agrees(case, out, xs):
    ag.dot(flatten(out), flatten(case["dout"])).backward()
    assert np.array(data(out)) == near(case["out"])
    for x, expected in zip(xs, case["dxs"], strict=True):
        assert grads(x) == near(expected)


@pytest.mark.parametrize("case", reference("layers")["cases"], ids=lambda case: case["layer"])
def test_layers_match_pytorch_and_take_its_weights(case):
    layer = getattr(nn, case["layer"])(*case["args"], **case["options"])
    layer.load_state_dict(case["state"])
    assert list(layer.state_dict().items()) == list(case["state"].items())
    x, out = values(case["x"]) if case["dxs"] else case["x"], None
    if isinstance(layer, nn.LSTMCell):
        for row in x:
            out = layer(row, out)
    else:
        out = layer(x)
    agrees(case, out, [x] if case["dxs"] else [])
    for key, expected in case["gradients"].items():
        assert grads(getattr(layer, key)) == near(expected)


@pytest.mark.parametrize("case", reference("attention")["cases"])
def test_attention_matches_pytorch(case):
    xs = values(case["xs"])
    agrees(case, nn.attention(*xs, **case["options"]), xs)


@pytest.mark.parametrize("case", reference("cross_entropy")["cases"])
def test_cross_entropy_of_rows_matches_pytorch(case):
    xs = values(case["xs"])
    agrees(case, nn.cross_entropy(*xs, case["target"], **case["options"]), xs)


def test_gelu_keeps_its_left_tail():
    assert nn.GELU()(-20.0) == close(-20 * stats.norm.cdf(-20), 1e-12)


@pytest.mark.parametrize("padding_idx", [None, 1])
def test_keeping_or_naming_a_lookup_leaves_the_weights_alone(padding_idx):
    table = nn.Embedding(3, 2, padding_idx)
    table.last = ag.named(table([np.int64(1), 2]), "x")
    assert list(table.state_dict()) == ["weight"]
    assert table.weight[2][0].label == "weight[2,0]"


def test_the_padding_row_starts_as_zeros():
    assert data(nn.Embedding(3, 2, padding_idx=0)(0)) == [0, 0]


@pytest.mark.parametrize("token", [-1, 1.5, 3, 10**12, math.nan, math.inf])
def test_a_token_that_does_not_exist_is_named(token):
    with pytest.raises(
        ValueError, match=rf"Embedding\(3, 2\) takes a token from 0 to 2, got {token}"
    ):
        nn.Embedding(3, 2)([0, token])


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: nn.Embedding(3, 2)("abc"), "tokens as whole numbers"),
        (lambda: nn.Embedding(3, 2, padding_idx=3), "below 3"),
        (lambda: nn.LayerNorm(3)([[1, 2], [3, 4]]), r"LayerNorm\(3\) takes 3 inputs, got 2×2"),
        (lambda: nn.RMSNorm((2, 2))([1, 2]), "takes 2×2 inputs, got 2"),
        (lambda: nn.Linear(4, 1)([[1, 2], [3, 4]]), "takes 4 inputs, got 2×2: see Flatten"),
        (lambda: nn.LSTMCell(1, 2)([1], [0, 0]), r"the pair \(h, c\)"),
        (lambda: nn.LSTMCell(1, 2)([1], ([0, 0], [0])), "2 memory values, got 1"),
        (lambda: nn.Dropout(20), "from 0 to 1"),
        (lambda: nn.GELU("erf"), "'none' or 'tanh'"),
        (lambda: nn.attention([1], [1], [1]), "a row for each position"),
        (lambda: nn.attention([[1]], [[1, 2]], [[1]]), "q of 1×1, k of 1×2 and v of 1×1"),
        (lambda: nn.attention(*[[[1, 2, 3]]] * 3, heads=2), "among 2 heads"),
        (lambda: nn.attention(*[[[1]]] * 3, mask=[1, 1]), "1 flags in its mask, got 2"),
        (lambda: nn.Module().train([[1, 2]]), "call nn.fit"),
    ],
)
def test_misuse_is_named(use, message):
    with pytest.raises((TypeError, ValueError), match=message):
        use()


def test_dropout_keeps_the_mean_and_passes_the_gradient_through_its_mask():
    random.seed(0)
    xs = values([1.0] * 4000)
    ys = nn.Dropout(0.2)(xs)
    ag.sum(ys).backward()
    assert set(data(ys)) == {0, 1.25}
    assert stats.binomtest(data(ys).count(0), 4000, 0.2).pvalue > 0.01
    assert grads(xs) == data(ys)
    assert nn.Dropout(1)([1, 2]) == [0, 0]


def test_the_mode_reaches_every_module_within():
    model = nn.Sequential(nn.Sequential(nn.Dropout(1)))
    assert model.training
    assert model.eval()(3) == 3
    assert not model[0][0].training
    assert model.train()(3) == 0


def test_forward_may_keep_dropout_on_in_a_run():
    dropout = nn.Dropout(1).eval()
    assert run_example(lambda x: dropout.train()(x), 3, training=False, key=0) == 0
    assert not dropout.training


def test_draws_are_uniform_and_independent_within_a_stream_and_between_them():
    def stream(key):
        return run_example(lambda: [nn.uniform() for _ in range(40)], training=True, key=key)

    draws = np.array([stream(key) for key in range(500)])
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.01
    for a, b in (draws[1:], draws[:-1]), (draws[:, 1:], draws[:, :-1]):
        assert stats.pearsonr(a.ravel(), b.ravel()).pvalue > 0.01
    assert stream(7) == draws[7].tolist()


def test_norms_start_as_pytorch_s_do():
    assert nn.LayerNorm(2).state_dict() == {"weight": [1, 1], "bias": [0, 0]}
    assert isinstance(nn.RMSNorm(1)(3)[0], Value)
