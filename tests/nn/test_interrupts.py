"""A Ctrl-C at any moment leaves whole weights, a working engine, and a next call that is right."""

import inspect
import sys
from pathlib import Path

import numpy as np
import pytest

import autograd as ag
import nn
from autograd import Value
from autograd.compiler.tracing.watching.monitor import is_listening
from tests.helpers import close

XS = np.array([[1.0], [2.0]])


def interrupted_at_each_entry(prepare, but=()):
    """Raise `KeyboardInterrupt` at each function entry in turn, and yield it with what it hit.

    `prepare()` returns the call to make and a subject. Of a loop's rounds, only two are tried.
    Files in the folders named by `but` are left to another test.
    """

    def attempt(hits):
        call, subject = prepare()
        visits = {}

        def hook(frame, event, _):
            if event == "call":
                place = frame.f_code, frame.f_back.f_code, frame.f_back.f_lasti
                visits[place] = count = visits.get(place, 0) + 1
                if (place, count) == hits:
                    raise KeyboardInterrupt

        try:
            sys.setprofile(hook)
            call()
        except KeyboardInterrupt as interrupt:
            return visits, interrupt, subject
        finally:
            sys.setprofile(None)
        return visits, None, subject

    attempt(None)  # so that the compiler is loaded
    places = [
        (place, count)
        for place, total in attempt(None)[0].items()
        # Python drops what is raised while a generator is being closed, or in a finalizer.
        if not place[0].co_flags & inspect.CO_GENERATOR and is_ours(place[0])
        if Path(place[0].co_filename).parent.name not in but
        for count in {1, total}
    ]
    assert len(places) > 20
    for place in places:
        _, interrupt, subject = attempt(place)
        assert (Value(1.0).data, is_listening()) == (1, False)
        if interrupt:
            yield interrupt, subject


def is_ours(code):
    return code.co_filename.startswith((*ag.__path__, *nn.__path__, __file__))


class Line(nn.Module):
    def __init__(self):
        self.w, self.b = Value(0.5), Value(0.25)

    def forward(self, x):
        return self.w * x[0] + self.b


class Custom(nn.SGD):
    pass


def train(model, optimizer, epochs=2, jit=True):
    options = {"batch_size": 2, "shuffle": False, "callback": lambda _: None}
    return nn.fit(model, XS, XS, optimizer=optimizer, epochs=epochs, jit=jit, **options)


@pytest.mark.parametrize(("kind", "jit"), [(nn.SGD, True), (Custom, True), (nn.SGD, False)])
def test_fit(kind, jit):
    def prepare():
        optimizer = kind((model := Line()).parameters(), lr=0.1, momentum=0.5)
        return lambda: train(model, optimizer, jit=jit), (model, optimizer)

    _, (model, optimizer) = prepare()
    trail, losses = [optimizer.checkpoint().columns], []
    for _ in range(3):
        losses += train(model, optimizer, 1, jit=False).loss
        trail.append(optimizer.checkpoint().columns)

    but = ("native", "tracing", "core") if kind is Custom else ("tracing",)
    for interrupt, (model, optimizer) in interrupted_at_each_entry(prepare, but):
        steps = optimizer.steps
        assert optimizer.checkpoint().columns == close(trail[steps])
        assert not any(p.has_grad for p in model.parameters())
        if steps:
            assert "kept the weights" in interrupt.__notes__[-1]
            assert interrupt.history.loss == close(losses[: interrupt.history.epochs])
            assert steps - 1 <= interrupt.history.epochs <= steps
        train(model, optimizer, 1, jit)
        assert optimizer.checkpoint().columns == close(trail[steps + 1])


@pytest.mark.parametrize("compiled_before", [False, True])
def test_predict(compiled_before):
    def prepare():
        model = Line()
        if compiled_before:
            nn.predict(model, XS)
        model.b = Value(1)
        return lambda: nn.predict(model, XS), model

    but = ("tracing",) if compiled_before else ("native",)
    for _, model in interrupted_at_each_entry(prepare, but):
        assert nn.predict(model, XS).tolist() == [1.5, 2]


@pytest.mark.parametrize("compiled_before", [False, True])
def test_jit(compiled_before):
    def prepare():
        k = 5
        fast = ag.jit(lambda x: k * x * x)
        if compiled_before:
            fast.value_and_grad(1)
        k = 3
        return lambda: fast.value_and_grad(2), fast

    for _, fast in interrupted_at_each_entry(prepare):
        assert fast.value_and_grad(1) == (3, (6,))
