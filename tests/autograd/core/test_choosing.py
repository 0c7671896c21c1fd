import math

import numpy as np
import pytest

import autograd as ag
from autograd import Value, grad, jvp, take, where
from tests.helpers import close, data, values


def entropy(x):
    return where(x > 0, lambda: x * ag.log(x), 0)


def sinc(x):
    return where(x != 0, lambda: ag.sin(x) / x, lambda: 1 - x * x / 6)


GUARDED = [
    (entropy, 2.0, [2 * math.log(2), math.log(2) + 1, 0.5]),
    (entropy, 0.0, [0, 0, 0]),
    (entropy, -1.0, [0, 0, 0]),
    (sinc, 0.0, [1, 0, -1 / 3]),
]


def derivatives(f, x):
    y = f(x)
    return [y, jvp(y, x, 1), grad(grad(y, x), x)]


@pytest.mark.parametrize(("f", "at", "expected"), GUARDED)
def test_a_guarded_branch_counts_only_where_it_is_taken(f, at, expected):
    x = Value(at)
    assert data(derivatives(f, x)) == close(expected)
    f(x).backward()
    assert [f(at), x.grad] == close(expected[:2])


@pytest.mark.parametrize("first", [2.0, 0.0, -1.0])
@pytest.mark.parametrize(("f", "at", "expected"), GUARDED)
def test_a_guarded_branch_compiles_whichever_is_taken_first(f, at, expected, first):
    fast = ag.jit(lambda x: derivatives(f, x))
    fast(first)
    assert list(fast(at)) == close(expected)


def test_a_guarded_branch_that_is_taken_still_raises():
    x = Value(-1)
    with pytest.raises(ValueError, match="log"):
        where(x < 0, lambda: x.log(), 0)


def test_where_goes_element_by_element():
    xs = values([-2, 3])
    assert data(where([x > 0 for x in xs], xs, 0.5 * xs[0])) == [-1, 3]
    array = np.array(xs)
    assert data(grad(where(array > 0, array * array, -array).sum(), xs)) == [-1, 6]
    assert where([[1, 0], [0, 1]], [1, 2], 9) == [[1, 9], [9, 2]]
    with pytest.raises(ValueError, match=r"\(2,\) and \(3,\)"):
        where([1, 0], [1, 2, 3], 9)


def test_take_gives_the_node_or_the_row_itself():
    table = values([[1, 2], [3, 4]])
    assert take(table, 1.0) is table[1]
    assert take(table[0], Value(1)) is table[0][1]
    assert data(take(table[1], [1, 1, 0])) == [4, 4, 3]


@pytest.mark.parametrize("index", [-1, 2, 0.5, math.nan, math.inf])
def test_take_refuses_an_index_that_is_not_there(index):
    with pytest.raises(ValueError, match="whole number from 0 to 1"):
        take([5, 7], index)


@pytest.mark.parametrize("add_up", [ag.sum, lambda w: ag.dot(w, [1] * 4)])
def test_a_sum_lands_on_the_same_side_of_a_kink_eagerly_and_compiled(add_up):
    numbers = [0.1, 0.2, -0.1, -0.2]
    total = 0.1 + 0.2 - 0.1 - 0.2
    w = values(numbers)
    assert data(grad(y := ag.relu(add_up(w)), w)) == [1, 1, 1, 1]
    value, (slopes,) = ag.jit(lambda w: ag.relu(add_up(w))).value_and_grad(numbers)
    assert (y.data, value, list(slopes)) == (total, total, [1, 1, 1, 1])
