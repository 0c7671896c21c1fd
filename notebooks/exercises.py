"""The key to the exercises: no peeking!

Each check works out the right answer afresh from the lesson's numbers. So a verdict does not
depend on which cells were run, how often, or what became of their variables.
"""

import numpy as np
from marking import NotQuite, call, exercise, expect, mark, numbers, require

import nn
from autograd import TraceError, Value, grad, gradcheck, jit
from autograd.check import GradientError

__all__ = ["mark"]

AS_PRINTED = "(If you changed the lesson's numbers, put them back first.)"


@exercise("1.1")
def two_paths(df_da, df_dc):
    one_path = "that is only one of two paths. Add the other."
    a, c = 2, -3
    expect("df_da", df_da, c * c + c, {one_path: c * c, f"{one_path} ": c})
    expect("df_dc", df_dc, 2 * a * c + a, {one_path: a * c + a, f"{one_path} ": a * c})


@exercise("1.2")
def a_safe_order(order):
    require(not isinstance(order, set | frozenset), "A set has no order. Use [square brackets].")
    require(isinstance(order, list | tuple | np.ndarray), "order should be a list of the nodes.")
    labels = [str(getattr(node, "label", node)) for node in order]
    require(sorted(labels) == sorted("kmrst"), "List each node once: k, m, r, s and t.")
    require(labels != list("mktrs"), "That is backwards. Start with the result.")
    for user, operand in ["sr", "st", "rt", "rk", "tk", "tm", "km"]:
        is_safe = labels.index(user) < labels.index(operand)
        require(is_safe, f"{operand} must wait for {user}, which uses it.")


class TwoTwoTwo:
    """The network of lesson 2."""

    i = np.array([0.05, 0.10])
    outgoing = np.array([[0.40, 0.45], [0.50, 0.55]])
    net_h = np.array([[0.15, 0.20], [0.25, 0.30]]) @ i + 0.35
    h = 1 / (1 + np.exp(-net_h))
    net_o = outgoing @ h + 0.60
    o = 1 / (1 + np.exp(-net_o))
    miss = o - [0.01, 0.99]
    delta = miss * o * (1 - o)


@exercise("2.1")
def an_output_weight(dE_dw8):
    n = TwoTwoTwo
    from_net = n.net_o[1] * (1 - n.net_o[1])
    mistakes = {
        "the sigmoid's slope comes from out, not net.": n.miss[1] * from_net * n.h[1],
        "w8 carries h2, not h1.": n.delta[1] * n.h[0],
        "that is δ. Multiply it by the value that w8 carries.": n.delta[1],
    }
    expect("dE_dw8", dE_dw8, n.delta[1] * n.h[1], mistakes, AS_PRINTED)


@exercise("2.2")
def a_hidden_weight(dE_dw4):
    n = TwoTwoTwo
    tail = n.h[1] * (1 - n.h[1]) * n.i[1]
    paths = n.delta * n.outgoing[:, 1]
    from_net = n.net_h[1] * (1 - n.net_h[1])
    mistakes = {
        "that is the path through o1 alone. Add the one through o2.": paths[0] * tail,
        "that is the path through o2 alone. Add the one through o1.": paths[1] * tail,
        "w5 and w7 leave h1, not h2.": n.delta @ n.outgoing[:, 0] * tail,
        "the sigmoid's slope comes from out, not net.": paths.sum() * from_net * n.i[1],
        "w4 carries i2, not i1.": paths.sum() * tail / 2,
    }
    expect("dE_dw4", dE_dw4, paths.sum() * tail, mistakes, AS_PRINTED)


class FourLayers:
    """The network of lesson 3."""

    x = np.array([0.5, -1.0, 2.0, 0.25])
    W1, b1 = np.array([[0.1, -0.2, 0.3, 0.4], [0.5, 0.6, 0.7, -0.8]]), np.array([0.1, -0.1])
    W2, b2 = np.array([[0.3, -0.4], [0.2, 0.9]]), np.array([0.05, 0.2])
    W3 = np.array([[0.7, -0.3], [-0.6, 0.4], [0.1, 0.8]])
    z2 = W1 @ x + b1
    a3 = np.tanh(W2 @ np.tanh(z2) + b2)
    p = np.exp(W3 @ a3) / np.exp(W3 @ a3).sum()
    delta3 = W3.T @ (p - [1, 0, 0]) * (1 - a3**2)


@exercise("3.1")
def one_layer_further_back(delta2, dW1):
    n = FourLayers
    arriving, slope = n.W2.T @ n.delta3, 1 - np.tanh(n.z2) ** 2
    mistakes = {
        "gradients come back through the transpose.": n.W2 @ n.delta3 * slope,
        "that is the gradient at a2. Take it through the tanh.": arriving,
        "the slope of tanh comes from its output, not from z2.": arriving * (1 - n.z2**2),
    }
    expect("delta2", delta2, arriving * slope, mistakes, AS_PRINTED)
    right = np.outer(arriving * slope, n.x)
    expect("dW1", dW1, right, {"it needs a row for each neuron, as W1 has.": right.T}, AS_PRINTED)


@exercise("3.2")
def two_layers_in_one(W, b):
    n = FourLayers
    expect("W", W, n.W2 @ n.W1, otherwise=AS_PRINTED)
    mistakes = {"b1 goes through W2 too.": n.b1 + n.b2, "b2 is missing.": n.W2 @ n.b1}
    expect("b", b, n.W2 @ n.b1 + n.b2, mistakes, AS_PRINTED)


def _convolution():
    """An image, filters and biases for lesson 4."""
    rng = np.random.default_rng(0)
    return rng.normal(size=(2, 5, 5)), rng.normal(size=(3, 2, 3, 3)), rng.normal(size=3)


def _conv2d(x, w, b):
    return np.array(nn.conv2d(x, w, b, stride=2, padding=1))


def _confirm(f, *inputs, gradient):
    try:
        report = gradcheck(f, *inputs, gradient=gradient)
    except GradientError as error:
        raise NotQuite(error) from None
    require(report, report.reason)


@exercise("4.1")
def the_filters(filter_gradients):
    x, w, b = _convolution()

    def gradient(w, b, dy):
        both = call("filter_gradients", filter_gradients, x, w, b, dy)
        require(isinstance(both, tuple | list) and len(both) == 2, "Return both: dw, db.")
        return numbers("dw", both[0]), numbers("db", both[1])

    gradient(w, b, np.ones((3, 3, 3)))
    _confirm(lambda w, b: _conv2d(x, w, b), w, b, gradient=gradient)


@exercise("4.2")
def the_image(image_gradient):
    x, w, b = _convolution()

    def gradient(x, dy):
        dx = numbers("dx", call("image_gradient", image_gradient, x, w, dy))
        require(dx.shape != (2, 7, 7), "dx still has its padding: crop it to the shape of x.")
        return dx

    gradient(x, np.ones((3, 3, 3)))
    _confirm(lambda x: _conv2d(x, w, b), x, gradient=gradient)


@exercise("5.1")
def three_steps_back(dh3_dh0):
    w, h, slopes = 0.6, 0.4, []
    for x in (1.0, -0.5, 0.8):
        h = np.tanh(w * h + 0.5 * x)
        slopes.append(1 - h * h)
    mistakes = {
        "every step brings its own factor of w.": w * np.prod(slopes),
        "each step has a factor of w as well as the slope of tanh.": np.prod(slopes),
        "each step has the slope of tanh as well as a factor of w.": w**3,
        "that reaches h1. Go one more step.": w**2 * np.prod(slopes[1:]),
    }
    expect("dh3_dh0", dh3_dh0, w**3 * np.prod(slopes), mistakes, AS_PRINTED)


@exercise("5.2")
def a_road_for_the_gradient(step):
    for h, x, w, u in [(1.0, 0.0, 0.6, 0.5), (0.0, 1.0, 0.6, 0.5), (-0.4, 2.0, -1.5, 0.3)]:
        new = np.tanh(w * h + u * x)
        mistakes = {
            "that is the plain RNN, whose gradient vanishes. Keep most of h.": new,
            "the shares are the wrong way round.": 0.01 * h + 0.99 * new,
        }
        found = call("step", step, Value(h), x, Value(w), Value(u))
        expect(f"step({h:g}, {x:g}, {w:g}, {u:g})", found, 0.99 * h + 0.01 * new, mistakes)
        require(isinstance(found, Value), "The number is right, but `.data` cuts the graph.")


@exercise("6.1")
def drag(drag_slope):
    for v in (3.0, 0.5, -0.5, -40.0, 0.0):
        mistakes = {"that is the bug again. Drag rises at a negative speed too.": 2 * v}
        expect(f"drag_slope({v:g})", call("drag_slope", drag_slope, v), 2 * abs(v), mistakes)


@exercise("6.2")
def newton(newton_step):
    # One jump reaches the bottom of a true bowl, here at 4.
    landed = call("newton_step", newton_step, lambda x: 3 * (x - 4) ** 2, Value(1.0))
    mistakes = {"that is the jump. Add it to x.": 3, "it went uphill. Check the sign.": -2}
    expect("the new x for 3(x − 4)² at 1", landed, 4, mistakes)
    landed = call("newton_step", newton_step, lambda x: x**4, Value(3.0))
    expect("the new x for x⁴ at 3", landed, 2)


@exercise("7.1")
def huber_loss(huber):
    misses, losses = [-3.0, -0.5, 0.0, 0.8, 2.0], [2.5, 0.125, 0, 0.32, 1.5]
    for e, loss in zip(misses, losses):
        expect(f"huber({e:g})", call("huber", huber, Value(e)), loss)
    try:
        jit(huber).map(misses)
    except TraceError:
        raise NotQuite("jit cannot trace it. Is there an `if` or a `.data` in it?") from None


@exercise("7.2")
def no_engine(scores):
    rng = np.random.default_rng(0)
    W, b, V, c = (rng.normal(size=size) for size in [(16, 2), 16, (2, 16), 2])
    for p in rng.normal(size=(3, 2)):
        state = {"0.weight": W, "0.bias": b, "2.weight": V, "2.bias": c}
        found = call("scores", scores, {key: x.tolist() for key, x in state.items()}, p)
        mistakes = {"the tanh between the layers is missing.": V @ (W @ p + b) + c}
        expect("scores(state, p)", found, V @ np.tanh(W @ p + b) + c, mistakes)


@exercise("8.1")
def a_row_for_division(division_slopes):
    for a, b in [(3.0, 2.0), (-1.0, 5.0), (0.0, -4.0)]:
        mistakes = {
            "the slope along a comes first.": [-a / b**2, 1 / b],
            "a larger b makes a / b smaller. Check the sign.": [1 / b, a / b**2],
        }
        found = call("division_slopes", division_slopes, a / b, a, b)
        expect(f"division_slopes at {a:g} / {b:g}", found, [1 / b, -a / b**2], mistakes)


@exercise("8.2")
def paths(count_paths):
    x, w = Value(0.5), Value(0.25)
    h = x * w
    chain = x
    for _ in range(10):
        chain = chain * chain
    for name, root, leaf, right in [
        ("x*w to x", h, x, 1),
        ("h*h + x to x, where h = x*w", h * h + x, x, 3),
        ("h*h + x to w, where h = x*w", h * h + x, w, 2),
        ("x, squared ten times, to x", chain, x, 1024),
    ]:
        mistakes = {"that is the gradient. Count each slope as 1.": grad(root, leaf).data}
        expect(
            f"the count from {name}", call("count_paths", count_paths, root, leaf), right, mistakes
        )


@exercise("9.1")
def a_dual_quotient(divide):
    for a, da, b, db in [(3.0, 1.0, 2.0, 0.0), (3.0, 0.0, 2.0, 1.0), (-1.0, 0.7, 5.0, -2.0)]:
        mistakes = {
            "a larger b makes a / b smaller. Check the sign.": [a / b, da / b + a * db / b**2],
            "b moves too. Add its share.": [a / b, da / b],
        }
        found = call("divide", divide, (a, da), (b, db))
        expect(f"divide({a, da}, {b, db})", found, [a / b, da / b - a * db / b**2], mistakes)


@exercise("9.2")
def gauss_newton(gauss_newton_step):
    # The line through (0, 1), (1, 2) and (2, 6) with the least squared miss is 0.5 + 2.5t.
    J, p = np.array([[1.0, 0], [1, 1], [1, 2]]), np.array([2.0, -1.0])
    found = call("gauss_newton_step", gauss_newton_step, p, J @ p - [1, 2, 6], J)
    best = np.array([0.5, 2.5])
    mistakes = {"that is the move. Add it to p.": best - p, "check the sign.": 2 * p - best}
    expect("the new p", found, best, mistakes)


@exercise("10.1")
def the_gradient_of_a_table(table_gradient):
    tokens, upstream = np.array([3, 1, 3]), np.array([[1.0, 2], [10, 20], [100, 200]])
    found = call("table_gradient", table_gradient, np.zeros((4, 2)), tokens, upstream)
    mistakes = {"a token can come twice, so write +=.": [[0, 0], [10, 20], [0, 0], [100, 200]]}
    expect("table_gradient", found, [[0, 0], [10, 20], [0, 0], [101, 202]], mistakes)


@exercise("10.2")
def one_head(attend):
    rng = np.random.default_rng(0)
    Q, K, V = rng.normal(size=(3, 3, 4))

    def blend(scores, axis=1):
        return np.exp(scores) / np.exp(scores).sum(axis, keepdims=True) @ V

    mistakes = {
        "divide the scores by the root of the width.": blend(Q @ K.T),
        "the weights of each row should add up to 1.": blend(Q @ K.T / 2, axis=0),
        "a row of scores belongs to one query: swap Q and K.": blend(K @ Q.T / 2),
    }
    expect("attend(Q, K, V)", call("attend", attend, Q, K, V), blend(Q @ K.T / 2), mistakes)
