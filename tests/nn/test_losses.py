import math

import numpy as np
import pytest

import nn
from autograd import Value, jit
from tests.helpers import close, data, grads, values


@pytest.mark.parametrize(
    ("loss", "output", "target", "expected", "slopes"),
    [
        (nn.cross_entropy, [900, 0], 1, 900, [1, -1]),
        (nn.cross_entropy, [900, 0], [0, 1], 900, [1, -1]),
        (nn.cross_entropy, [1e300, 1e300], np.int64(0), math.log(2), [-0.5, 0.5]),
        (nn.cross_entropy, [40, 0], 0.0, math.exp(-40), [-math.exp(-40), math.exp(-40)]),
        (nn.cross_entropy, [1, 1, -math.inf], [1], math.log(2), [0.5, -0.5, 0]),
        (nn.cross_entropy, [0, 0, -math.inf], 0, math.log(2), [-0.5, 0.5, 0]),
        (nn.cross_entropy, [0, 0, -math.inf], [1, 0, 0], math.log(2), [-0.5, 0.5, 0]),
        (nn.cross_entropy, [45, 0], 0, math.exp(-45), [-math.exp(-45), math.exp(-45)]),
        (nn.cross_entropy, [45, 0], [1, 0], math.exp(-45), [-math.exp(-45), math.exp(-45)]),
        (nn.cross_entropy, [-math.inf, 1], -100, 0, [0, 0]),
        (nn.cross_entropy, [[1, 2], [3, 4]], [-100, -100], 0, [[0, 0], [0, 0]]),
        (nn.binary_cross_entropy, [900], 0, 900, [1]),
        (nn.binary_cross_entropy, [40], True, math.exp(-40), [-math.exp(-40)]),
        (nn.binary_cross_entropy, [0, 0], [0.25, 1], math.log(2), [0.125, -0.25]),
        (nn.hinge, [0.25], -1, 1.25, [1]),
        (nn.hinge, [2], 1, 0, [0]),
        (nn.mse, [1, 2], np.array([0, 5]), 5, [1, -3]),
    ],
)
def test_values_and_gradients(loss, output, target, expected, slopes):
    y, (found, _) = jit(loss).value_and_grad(output, target)
    assert y == close(expected)
    assert np.array(found) == close(slopes)

    output = values(output)
    y = loss(output, target)
    y.backward()
    assert y.data == close(expected)
    assert grads(output) == close(slopes)


@pytest.mark.parametrize(
    ("output", "target", "expected"),
    [
        ([1, 3, 2], 1, 1),
        ([1, 3, 2], 2, 0),
        ([3, 3], 1, 0),
        ([1, 3, 2], [0.1, 0.6, 0.3], 1),
        ([[1, 0], [1, 0], [0, 1], [0, 1]], [0, 1, -100, 1], 2 / 3),
        (0.1, 1, 1),
        ([-0.1], -1, 1),
        ([0.1], 0, 0),
    ],
)
def test_accuracy(output, target, expected):
    assert nn.accuracy(values(output), target) == expected
    assert jit(nn.accuracy)(output, target) == expected


def test_softmax_is_stable():
    assert data(nn.softmax(values([1e300, 1e300, -1e300]))) == [0.5, 0.5, 0]
    assert nn.softmax([0, math.log(3)]) == close([0.25, 0.75])


@pytest.mark.parametrize("label", [-1, 1.5, 2, math.nan, Value(2)])
def test_a_class_that_does_not_exist_is_refused(label):
    with pytest.raises(ValueError, match="class from 0 to 1"):
        nn.cross_entropy(values([1, 2]), label)


@pytest.mark.parametrize(
    ("loss", "output", "target", "message"),
    [
        (nn.hinge, 1, 0, "-1 or 1"),
        (nn.binary_cross_entropy, 1, -1, "from 0 to 1"),
        (nn.mse, [1, 2], 1, "output of 2 and a target of a single number"),
        (nn.mse, np.ones((2, 3)), np.ones((3, 2)), "2×3 and a target of 3×2"),
        (nn.cross_entropy, [1], 0, "binary_cross_entropy"),
        (nn.cross_entropy, np.ones((2, 2, 2)), [0, 1], "one example"),
        (nn.cross_entropy, np.ones((3, 2)), [0, 1], "3×2 and a target of 2"),
        (nn.cross_entropy, [1, 2, 3], [0, 0, 0], "add up to 1, got 0"),
        (nn.cross_entropy, [1, 2, 3], [0, 1, 1], "add up to 1, got 2"),
        (nn.accuracy, [1, 2, 3], 3, "class from 0 to 2"),
        (nn.accuracy, 0.5, 2, "single logit"),
        (nn.cross_entropy, [1, 2, 3], [0, 1, 2], "probabilities"),
    ],
)
def test_targets_that_do_not_fit_are_refused(loss, output, target, message):
    with pytest.raises(ValueError, match=message):
        loss(values(output), target)
