"""`fit` and `predict` give eager code's numbers, whatever a model, a loss or a rule does.

Warnings are errors here, and every fallback warns. So a test with no `warns` ran compiled.
"""

import collections
import copy
import functools
import itertools
import math
import queue
import random
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import autograd as ag
import nn
from autograd import Value, strategies
from autograd.compiler.native.descent import Descent
from tests.helpers import close, data

both = pytest.mark.parametrize("jit", [False, True], ids=["eager", "compiled"])
XS = np.random.default_rng(0).normal(size=(21, 2))
YS = (XS[:, 0] > 0).astype(int)


class Net(nn.Module):
    """Two logits, each passed through `twist(self, logit, x)`."""

    def __init__(self, twist=lambda self, y, x: y, **attributes):
        self.layer, self.twist = nn.Linear(2, 2, rng=0), twist
        vars(self).update(attributes)

    def forward(self, x):
        return [self.twist(self, y, x) for y in self.layer(x)]


def outcome(make, jit, optimizer=nn.SGD, xs=XS, ys=YS, **options):
    """Train and predict twice, and list every number that comes of it."""
    random.seed(0)
    np.random.seed(0)
    model, found, xs = make(), [], copy.deepcopy(xs)
    options = {"loss": nn.cross_entropy, "batch_size": 8, "epochs": 2, "seed": 0} | options
    optimizer = optimizer(model.parameters(), lr=0.1)
    for _ in range(2):
        found += nn.fit(model, xs, ys, optimizer=optimizer, jit=jit, **options).loss
        found += np.ravel(nn.predict(model, xs[:5], jit=jit)).tolist()
    return [*found, *data(model.parameters()), random.random(), np.random.rand()]


def assert_as_eager(make, cause=None, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        found = outcome(make, True, **options)
    assert found == close(outcome(make, False, **options), 1e-9, 1e-12)
    assert [str(w.message) for w in caught if cause is None] == []
    assert {warning.filename for warning in caught} == (set() if cause is None else {__file__})
    assert len(caught) <= 4  # one for each call
    assert not cause or cause in str(caught[0].message)


def cooling():
    class Cooling(Net):
        temperature = 1.0

        def forward(self, x):
            Cooling.temperature *= 0.999
            return [y / Cooling.temperature for y in self.layer(x)]

    return Cooling()


def counted(self, y, x):
    self.calls += 1
    return y * (0.1 if self.calls < 50 else 1)


def kept(self, y, x):
    self.last_input = x
    return y


def averaged(self, y, x):
    self.recent.append(x[0])
    return y * sum(self.recent) / len(self.recent)


def running(self, y, x):
    self.mean *= 0.9
    self.mean += 0.1 * x
    return y - self.mean[0]


def in_a_value(self, y, x):
    self.scale.data *= 0.99
    return y * self.scale


def in_a_box(self, y, x):
    self.box[0] += 1
    return y * (1 + (self.box[0] > 30))


def queued():
    numbers = queue.SimpleQueue()
    for k in range(999):
        numbers.put(1 + (k > 30))
    return Net(lambda self, y, x: y * numbers.get())


def in_place(self, y, x):
    x[0] *= 0.9
    return y


def in_a_closure():
    calls = 0

    def twist(self, y, x):
        nonlocal calls
        calls += 1
        return y * (1 + (calls > 30))

    return Net(twist)


def partly(draw):
    return lambda: Net(lambda self, y, x: y * (self.draw() > 0.001), draw=draw())


STATEFUL = {
    "class attribute": (cooling, "changes `Cooling`"),
    "count": (lambda: Net(counted, calls=0), "changes `Net.calls`"),
    "last input": (lambda: Net(kept), "changes `Net.last_input`"),
    "deque": (lambda: Net(averaged, recent=collections.deque(maxlen=3)), "`recent`"),
    "array": (lambda: Net(running, mean=np.zeros(2)), "`mean`"),
    "Value": (lambda: Net(in_a_value, scale=Value(1)), "changes or branches"),
    "series": (lambda: Net(in_a_box, box=pd.Series([0])), "changes `box`"),
    "large array": (lambda: Net(in_a_box, box=np.zeros(10**6)), "changes `box`"),
    "queue": (queued, "may change `numbers`"),
    "example": (lambda: Net(in_place), "changes the example"),
    "sum of booleans": (lambda: Net(lambda s, y, x: y * ((x > 1) + (x > 0.5))[0]), "comparisons"),
    "closure": (in_a_closure, "`calls`"),
    "iterator": (
        lambda: Net(lambda self, y, x: y * (1 + (next(self.n) > 30)), n=itertools.count()),
        "`n`",
    ),
    "generator": (
        lambda: Net(lambda self, y, x: y * next(self.n), n=(1 + k // 30 for k in range(9999))),
        "`n`",
    ),
    "random": (partly(lambda: random.random), "random numbers"),
    "gauss": (lambda: Net(lambda self, y, x: y + random.gauss()), "random numbers"),
    "numpy's random": (lambda: Net(lambda self, y, x: y + np.random.rand()), "random numbers"),
    "own generator": (partly(lambda: np.random.default_rng(0).random), "random numbers"),
    "partial": (partly(lambda: functools.partial(random.Random(0).random)), "random numbers"),
    "print": (lambda: Net(lambda self, y, x: y * len(f"{x[0]:.0f}")), "reads"),
    "branch": (lambda: Net(lambda self, y, x: y if x[0] > 0 else 2 * y), "branches"),
    "remainder": (lambda: Net(lambda self, y, x: y * (x[0] % 1)), "fails on Values"),
    "math": (lambda: Net(lambda self, y, x: y * math.cos(x[0])), "into a float"),
    "own Op": (
        lambda: Net(lambda s, y, x: ag.Op("leaky", lambda z: max(z, z / 9), lambda y, z: (1,))(y)),
        "Op('leaky')",
    ),
}


@pytest.mark.parametrize("name", STATEFUL)
def test_a_model_that_cannot_compile_gives_eager_numbers_with_a_warning(name):
    assert_as_eager(*STATEFUL[name])


@pytest.mark.parametrize(
    "draw",
    [
        lambda: np.random.default_rng().random(),
        lambda: random.Random().random(),
        lambda: random.SystemRandom().random(),
        lambda: time.perf_counter_ns() % 999 / 999,
    ],
)
def test_fresh_randomness_is_never_frozen_even_where_two_draws_agree(draw):
    model = Net(lambda self, y, x: y * (draw() > 0.05))
    with pytest.warns(UserWarning, match="random numbers|clock"):
        dropped = nn.predict(model, np.ones((400, 2))) == 0
    assert 0 < dropped.mean() < 0.2


def test_an_input_that_a_model_keeps_is_a_number_and_no_parameter():
    model, xs = Net(kept), [[1.0, 2.0]]
    with warnings.catch_warnings(action="ignore"):
        for _ in range(3):
            nn.predict(model, xs)
    assert (len(model.parameters()), list(map(type, model.last_input))) == (6, [float, float])


def filled_once(self, y, x):
    if not hasattr(self, "scale"):
        self.scale = 2.0
    return y * self.scale


@pytest.mark.parametrize("batch_size", [1, 8])
def test_a_cache_that_the_first_run_fills_does_not_stop_compiling(batch_size):
    assert_as_eager(lambda: Net(filled_once), batch_size=batch_size)


def test_a_first_run_that_differs_from_the_rest_counts():
    def twist(self, y, x):
        return y * vars(self).pop("once", 1)

    assert_as_eager(lambda: Net(twist, once=5), "")


WEIGHTS = [1.0, 10.0]


@pytest.mark.parametrize(
    ("weight", "cause"),
    [
        (lambda t: {1: 10.0}.get(t, 1.0), "take"),
        (lambda t: 10 if t in {1, 5} else 1, "take"),
        (lambda t: 10 if t in (1, 5) else 1, "branches"),
        (lambda t: WEIGHTS[t], "take"),
        (lambda t: np.array(WEIGHTS)[t], "take"),
        (functools.cache(lambda t: 1 + 9 * t), ""),
        (lambda t: 1 + 9 * t if isinstance(t, int) else 1, None),
        (lambda t: ag.take(WEIGHTS, t), None),
        (lambda t: ag.where(t == 1, 10, 1), None),
    ],
)
def test_class_weights_count_however_they_are_looked_up(weight, cause):
    def loss(output, t):
        return weight(t) * nn.cross_entropy(output, t)

    order = np.argsort(YS)  # so that the example that is traced has the weight 1
    assert_as_eager(Net, cause, loss=loss, xs=XS[order], ys=YS[order], shuffle=False)


def counting_rule(self, step):
    self.calls += 1
    return lambda w, g: (w - g / self.calls,)


def rate_for_each_weight(self, step):
    rates = itertools.cycle([0.1, 0.01])
    return lambda w, g: (w - next(rates) * g,)


def custom(rule):
    return type("Custom", (nn.Optimizer,), {"rule": rule, "calls": 0})


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (lambda self, step: lambda w, g: (w - self.lr * g / step,), None),
        (lambda self, step: lambda w, g: (w - g / (1 + self.steps),), "`steps`"),
        (lambda self, step: lambda w, g: (w - g + random.gauss(0, 0.1),), "random numbers"),
        (lambda self, step: lambda w, g: (w - g * (0.1 if step < 3 else 1),), "branches"),
        (counting_rule, "changes"),
        (rate_for_each_weight, "`rates`"),
    ],
)
def test_an_optimizer_s_rule_gives_eager_numbers(rule, cause):
    assert_as_eager(Net, cause, optimizer=custom(rule))


def test_a_loss_may_read_the_optimizer_s_steps():
    def optimizer(params, lr):
        made.append(nn.SGD(params, lr))
        return made[-1]

    def loss(output, t):
        return (1 + made[-1].steps) * nn.cross_entropy(output, t)

    made = []
    assert_as_eager(Net, "`steps`", loss=loss, optimizer=optimizer)


@settings(max_examples=40)
@given(
    *[strategies.programs()] * 3,
    st.sets(st.sampled_from(["model", "loss", "rule"])),
    st.integers(1, 9),
)
def test_random_models_losses_and_rules(in_model, in_loss, in_rule, stateful, batch_size):
    def run(jit):
        calls = collections.Counter()

        def bent(who, program, *xs):
            if who in stateful:
                calls[who] += 1
            y = program(*[xs[k % len(xs)] + zero for k in range(program.inputs)])
            return ag.tanh(y) * (1 + (calls[who] > 20))

        def rule(self, step):
            return lambda w, g: (w - 0.1 * g * (2 + ag.tanh(g) * stir(w)),)

        def stir(w):
            calls["rule"] += "rule" in stateful
            return ag.sin(w + calls["rule"] // 20)

        zero = 0.0
        calls.update(model=0, loss=0, rule=0)
        return outcome(
            lambda: Net(lambda self, y, x: y + bent("model", in_model, y, y * x[0])),
            jit,
            custom(rule),
            loss=lambda ys, t: ys[0] ** 2 + bent("loss", in_loss, ys[1] - t, *ys),
            batch_size=batch_size,
            epochs=1,
        )

    def attempt(jit):
        try:
            return run(jit)
        except (ValueError, ArithmeticError) as error:
            return type(error)

    with warnings.catch_warnings(record=True, action="always") as caught:
        found, expected = attempt(True), attempt(False)
    if isinstance(expected, type):
        assert found is expected
    else:
        assert found == close(expected, 1e-6, 1e-9)
        assert bool(caught) == bool(stateful)


def halved(x):
    x = x.copy()
    x[0] = x[0] / 2
    return x[0]


def stored_in(array, number):
    array[0] = number
    return array[0]


def squashed(x):
    try:
        return x.tanh()
    except AttributeError:
        return x


def matched(x):
    match x:
        case float():
            return x
    return -x


def with_a_side_effect(x):
    terms = [1.0]
    ag.where(x <= 0, lambda: terms.append(2.0) or 1.0, 0.0)
    return sum(terms)


# The first example is all zeros, and there each of these agrees with eager code.
GIVEAWAYS = {
    "type": lambda x: x[0] * (type(x[0]) is np.int64),
    "type of an array": lambda x: x[0] * (type(x) is np.ndarray),
    "map of type": lambda x: x[0] * (np.int64 in map(type, x)),
    "dtype": lambda x: x[0] * (x.dtype == int),
    "is True": lambda x: (x.tolist()[0] > 0) is True,
    "computed": lambda x: x[0] * isinstance(x[0] / 2, float),
    "Value": lambda x: x[0] * isinstance(x[0], (list, ag.Value)),
    "NumPy's integer": lambda x: x[0] * isinstance(x[0], np.integer),
    "boolean": lambda x: x[0] * isinstance(x[0] > 0, bool | np.bool_),
    "isscalar": lambda x: x[0] * np.isscalar(2 * x[0]),
    "hasattr": lambda x: x[0] * hasattr(x[0], "ndim"),
    "match": lambda x: matched(x[0] / 2),
    "except": lambda x: squashed(x[0]),
    "array of integers": halved,
    "computed integers": lambda x: stored_in(2 * x + 1, x[1] / 3),
    "chosen integers": lambda x: stored_in(np.where(x / 2 > 1, 1, 0), x[1] / 3),
    "array of booleans": lambda x: stored_in(x / 2 > 1, x[1] / 3),
    "integers that wrap around": lambda x: (x**40)[0] / 4.0**40,
    "full_like": lambda x: x[0] * np.full_like(x, 0.5)[0],
    "reciprocal": lambda x: np.reciprocal(x + 1)[0],
    "bits": lambda x: (x[0] > 0) & x[1],
    "inverted bits": lambda x: (~x)[0] * x[0],
    "product of booleans": lambda x: (x[0] > 0) * (x[1] > 0) + (x[0] > 1),
    "dot of booleans": lambda x: np.dot(x > 0, x > 1),
    "boolean and True": lambda x: (x[0] > 0) + True,
    "half precision": lambda x: np.exp(x[0] > 0),
    "side effect": lambda x: with_a_side_effect(x[0]),
    "draw in a branch": lambda x: 0 * ag.where(x[0] <= 0, nn.uniform, 0) + nn.uniform(),
}


@pytest.mark.parametrize("name", GIVEAWAYS)
def test_a_model_that_can_tell_a_trace_from_eager_code_runs_eagerly(name):
    term, xs = GIVEAWAYS[name], np.arange(42).reshape(21, 2) // 2 % 5
    assert_as_eager(lambda: Net(lambda self, y, x: y + y * term(x)), "", xs=xs, shuffle=False)


@pytest.mark.parametrize(
    "twist",
    [
        lambda self, y, x: y.tanh() if isinstance(y, Value) else math.tanh(y),
        lambda self, y, x: y + (Value(1) if isinstance(x[0], (list, tuple)) else x[0]),
        lambda self, y, x: y * isinstance(x[0], (int, float)) * isinstance(x, np.ndarray),
        lambda self, y, x: y + hasattr(x[0], "__len__") + np.isscalar(x[0]),
        lambda self, y, x: y.tanh() if self.training is True else y,
        lambda self, y, x: y * (type(self.layer) is nn.Linear) + len(self.__class__.__name__),
        lambda self, y, x: y + sum(x > 0) + (x > 0).sum() + (~(x > 0)).mean(),
        lambda self, y, x: ag.sigmoid([y, x[0]])[0],
    ],
)
def test_questions_that_a_trace_answers_as_eager_code_does_compile(twist):
    assert_as_eager(lambda: Net(twist))


@pytest.mark.parametrize(
    "term",
    [
        lambda x: stored_in(x / 2, x[1] / 3),
        lambda x: stored_in(2 * x, x[1] + 1),
        lambda x: (x**20)[0] / 4.0**20,
    ],
)
def test_integers_compile_where_they_compute_as_floats_do(term):
    xs = np.arange(42).reshape(21, 2) // 2 % 5
    assert_as_eager(lambda: Net(lambda self, y, x: y + y * term(x)), xs=xs)


def test_examples_that_mix_integers_and_floats_are_each_asked():
    model = Net(lambda self, y, x: 0 * y + isinstance(x[1], int))
    assert [nn.predict(model, [[1, x]]) for x in (1, 1.0, 1)] == [[[k, k]] for k in (1, 0, 1)]
    nn.predict(model, [[1, 1], [2, 2]])
    with pytest.warns(UserWarning, match="mix"):
        assert nn.predict(model, [[1, 1], [2, 2.0]]) == [[1, 1], [0, 0]]


def double_first(xs, ys, optimizer):
    xs[0][0] *= 2


@pytest.mark.parametrize(
    ("convert", "change"),
    [
        *[(f, double_first) for f in (np.copy, np.float32, np.asfortranarray, np.ndarray.tolist)],
        (np.copy, lambda xs, ys, optimizer: np.random.default_rng(0).shuffle(ys)),
        (np.ndarray.tolist, lambda xs, ys, optimizer: (xs.append([1, 2]), ys.append(0))),
        (np.copy, lambda xs, ys, optimizer: optimizer.params.pop(0)),
    ],
)
def test_a_callback_may_change_the_data_or_what_is_trained(convert, change):
    def losses(jit, calls):
        model, xs, ys = Net(), convert(XS), YS.tolist()
        optimizer, found = nn.SGD(model.parameters(), lr=0.1), []
        for _ in range(calls):
            found += nn.fit(
                *(model, xs, ys),
                **{"loss": nn.cross_entropy, "epochs": 3 // calls, "shuffle": False, "jit": jit},
                optimizer=optimizer,
                callback=lambda history: change(xs, ys, optimizer),
            ).loss
        return found

    assert losses(True, calls=1) == close(losses(False, calls=3), 1e-9)


@pytest.mark.parametrize(
    "change",
    [
        *["n.w[0] = v", "n.w[:1] = [v]", "n.w.reverse()", "n.w.sort(key=lambda w: -abs(w))"],
        *["n.w.insert(0, n.w.pop())", "del n.w[0]; n.w += [v]", "n.w.clear(); n.w.extend([v, v])"],
        *["n.w = [v, v]", "n.b = v", "n.activation = abs", "vars(n)['activate'] = lambda z: z * v"],
        "n.__class__ = type('Other', (type(n),), {'preactivation': lambda self, x: v})",
        "type(n).activate = lambda self, z: v",
        "n.w = row = list(n.w); predict(n, [[1, 2]]); row[0] = v",
    ],
)
def test_one_example_follows_each_way_to_change_a_neuron(change):
    neuron, xs = type("Own", (nn.Neuron,), {})(2, None, rng=0), [[1, 2]]
    neuron.load_state_dict({"weight": [[1, -2]], "bias": [0]})
    assert [nn.predict(neuron, xs) for _ in range(3)] == [[-3]] * 3
    exec(change, {"n": neuron, "v": Value(7), "predict": nn.predict})
    assert nn.predict(neuron, xs) == nn.predict(neuron, xs, jit=False) != [-3]


@both
@pytest.mark.parametrize("count", [1, 5])
def test_predict_takes_a_random_number_only_for_a_model_that_draws(jit, count):
    def after_three_calls(model, jit):
        random.seed(0)
        return [nn.predict(model, XS[:count], jit=jit) for _ in range(3)], random.random()

    assert after_three_calls(Net(), jit)[1] == random.Random(0).random()
    noisy = Net(lambda self, y, x: y + nn.uniform())
    found, expected = after_three_calls(noisy, jit), after_three_calls(noisy, False)
    assert (np.ravel(found[0]), found[1]) == (close(np.ravel(expected[0])), expected[1])
    assert (found[0][0] != found[0][1]).all()


def test_a_model_may_tell_integers_from_floats():
    model = Net(lambda self, y, x: 0 * y + isinstance(x[0], int))
    assert [nn.predict(model, [[x, x]]) for x in (1, 1.0)] == [[[1, 1]], [[0, 0]]]


def test_data_that_a_model_only_keeps_is_not_watched():
    model = Net(data=np.zeros(10**6), xs=pd.DataFrame(XS), history=iter([]))
    nn.fit(model, XS, XS, epochs=1)
    nn.predict(model, XS)
    assert [job.watch.holds() for job in model._compiled._entries.values()] == [True, True]


def test_a_shallow_copy_predicts_for_itself():
    model = Net(lambda self, y, x: self.scale + 0 * y, scale=1)
    nn.predict(model, XS)
    twin = copy.copy(model)
    twin.scale = 2
    assert [nn.predict(m, XS)[0, 0] for m in (twin, model)] == [2, 1]


def test_a_weight_that_is_replaced_by_an_equal_one_is_followed():
    model = Net()
    nn.predict(model, XS)
    row = model.layer.weight[0]
    row[0] = Value(row[0].data)
    nn.predict(model, XS)
    row[0].data = 7
    assert nn.predict(model, XS) == close(nn.predict(model, XS, jit=False))


def test_a_callback_that_changes_the_model_but_not_its_graph_builds_one_tape(monkeypatch):
    def losses(jit):
        model = Net(lambda self, y, x: y / self.heat + Value(0.5), heat=0.7)

        def cool(history):
            model.heat, model.note = 0.9 * model.heat, [history.epochs]

        return nn.fit(model, XS, YS, loss=nn.cross_entropy, callback=cool, seed=0, jit=jit).loss

    built, build = [], Descent.__init__
    expected = losses(False)
    monkeypatch.setattr(Descent, "__init__", lambda *args: built.append(1) or build(*args))
    assert (losses(True), len(built)) == (close(expected, 1e-9), 1)


def test_a_gradient_flows_through_a_value_that_was_computed_beforehand():
    def make():
        model = Net(lambda self, y, x: y * self.doubled, w=Value(1))
        model.doubled = 2 * model.w
        return model

    assert_as_eager(make, "computed outside")


@both
def test_a_weight_that_was_scaled_as_it_was_made_is_named(jit):
    model = Net(lambda self, y, x: y * self.gain, gain=0.1 * Value(3, "gain"))
    with pytest.warns(UserWarning, match=r"does not list \(gain\)"):
        nn.fit(model, XS, XS, jit=jit)


@both
def test_a_rule_that_ignores_the_size_of_a_gradient_still_stops_at_infinity(jit):
    model = nn.Linear(1, 1, rng=0)
    optimizer = custom(lambda self, step: lambda w, g: (w - 0.1 * (g > 0),))(model.parameters(), 0)
    with pytest.raises(FloatingPointError, match="Example 2 holds NaN or infinity"):
        nn.fit(
            *(model, [1, 2, math.inf], [0, 0, 0]),
            **{"loss": lambda y, t: y[0].tanh(), "batch_size": 1, "shuffle": False},
            **{"optimizer": optimizer, "jit": jit},
        )


@both
@pytest.mark.parametrize("where", ["training", "validation"])
def test_a_late_nan_is_named_and_changes_nothing(jit, where):
    model, spoiled = Net(), XS.copy()
    spoiled[19, 1], optimizer = math.nan, nn.Adam(model.parameters())
    before = copy.deepcopy(optimizer.checkpoint())
    xs, held_out = (spoiled, XS) if where == "training" else (XS, spoiled)
    with pytest.raises(FloatingPointError, match=r"Example 19 .*holds NaN"):
        nn.fit(
            *(model, xs, XS),
            **{"batch_size": 2, "shuffle": False, "validation": (held_out, XS)},
            **{"optimizer": optimizer, "jit": jit},
        )
    assert optimizer.checkpoint() == before


def test_adam_without_eps_compiles():
    assert_as_eager(Net, optimizer=functools.partial(nn.Adam, eps=0))


@both
def test_adam_without_eps_says_so_where_a_gradient_is_0(jit):
    model = Net(unused=Value(1))
    with pytest.raises(FloatingPointError, match="rule divides by zero"):
        nn.fit(model, XS, XS, optimizer=nn.Adam(model.parameters(), eps=0), jit=jit)


@both
def test_no_gradient_is_left_on_layers_that_do_not_train(jit):
    model = nn.MLP(2, [3, 2], rng=0)
    nn.fit(model, XS, XS, optimizer=nn.SGD(model.layers[-1].parameters()), jit=jit)
    assert not any(p.has_grad for p in model.parameters())


class Rows(nn.Module):
    def __init__(self, look_up):
        self.W, self.look_up = [[Value(0.1), Value(-0.1 * k)] for k in range(3)], look_up

    def forward(self, i):
        return self.look_up(self.W, i if np.ndim(i) == 0 else i[0])


@pytest.mark.parametrize(
    "convert",
    [list, np.uint8, lambda x: np.c_[x], pd.Series, pd.DataFrame, lambda x: list(np.int8(x))],
)
def test_integers_stay_integers(convert):
    tokens = convert([k % 3 for k in range(21)])
    assert_as_eager(lambda: Rows(lambda rows, i: rows[i]), "take", xs=tokens)
    assert_as_eager(lambda: Rows(ag.take), xs=tokens)


@pytest.mark.parametrize(
    "xs",
    [
        pd.DataFrame({"a": XS[:, 0], "b": XS[:, 1] > 0}),
        pd.DataFrame({"a": YS, "b": XS[:, 1] > 0}).convert_dtypes(),
        list(np.float32(XS)),
        list(np.uint8(XS > 0) * 200),
    ],
)
def test_narrow_and_mixed_types_compute_in_double_precision_on_both_paths(xs):
    def make():
        return Net(lambda self, y, x: (y * x[0] * (x[1] * x[1] + x[0] / 3)).tanh())

    assert_as_eager(make, xs=xs)
    assert outcome(make, True, xs=xs) == outcome(make, True, xs=np.array(xs, dtype=float))


@both
def test_a_weight_that_nobody_lists_is_named(jit):
    gain = Value(1.5, "gain")
    with pytest.warns(
        UserWarning, match=r"1 Value that the model does not list \(gain\)"
    ) as caught:
        nn.fit(Net(), XS, XS, loss=lambda y, t: gain * nn.mse(y, t), jit=jit)
    assert [warning.filename for warning in caught] == [__file__]


@both
def test_values_that_are_made_in_a_run_or_detached_or_trained_are_not_named(jit):
    model, fixed, gain = Net(lambda self, y, x: y + Value(1)), Value(2), Value(1)
    optimizer = nn.SGD([*model.parameters(), gain])

    def loss(y, t):
        return gain * fixed.detach() * nn.mse(y, t)

    nn.fit(model, XS, XS, loss=loss, optimizer=optimizer, jit=jit)
    assert gain.data < 1


def test_threads_predict_with_one_model_while_others_train():
    shared = Net()
    expected = nn.predict(shared, XS, jit=False)

    def work(i):
        assert nn.predict(shared, XS[: 1 + i % 3]) == close(expected[: 1 + i % 3])
        return outcome(Net, True)[:-2] if i % 8 == 0 else None

    with ThreadPoolExecutor(4) as pool:
        found = [numbers for numbers in pool.map(work, range(48)) if numbers]
    assert found == [outcome(Net, True)[:-2]] * 6
