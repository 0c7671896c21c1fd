"""gradcheck on PyTorch's and JAX's own gradients."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

from autograd import GradientError, gradcheck, strategies

RNG = np.random.default_rng(0)
X, W = RNG.normal(size=(2, 3)), RNG.normal(size=(3, 2))


class Torch:
    def __init__(self):
        self.xp = pytest.importorskip("torch")

    def array(self, x, dtype="float64"):
        return self.xp.tensor(x, dtype=getattr(self.xp, dtype))

    def custom(self, f, gradient):
        class Custom(self.xp.autograd.Function):
            @staticmethod
            def forward(context, x):
                context.save_for_backward(x)
                return f(x)

            @staticmethod
            def backward(context, up):
                return gradient(*context.saved_tensors, up)

        return Custom.apply

    def detach(self, x):
        return x.detach()


class Jax:
    def __init__(self):
        self.jax = pytest.importorskip("jax")
        self.xp, self.detach = self.jax.numpy, self.jax.lax.stop_gradient

    def array(self, x, dtype="float64"):
        return self.xp.asarray(x, dtype)

    def custom(self, f, gradient):
        custom = self.jax.custom_vjp(lambda x: f(x))
        custom.defvjp(lambda x: (f(x), x), lambda x, up: (gradient(x, up),))
        return custom


@pytest.fixture(params=[Torch, Jax])
def lib(request):
    if isinstance(library := request.param(), Torch):
        yield library
    else:
        with library.jax.enable_x64(True):
            yield library


@pytest.mark.parametrize(("dtype", "error"), [("float64", 1.001), ("float32", 1.02)])
def test_checks_a_custom_backward_pass(lib, dtype, error):
    x = lib.array(X, dtype)
    report = gradcheck(lib.custom(lib.xp.sin, lambda x, up: up * lib.xp.cos(x)), x)
    assert report and report.partials[-1].name == "∂(upstream·f)/∂x[1][2]"
    with pytest.raises(GradientError, match=r"(PyTorch|JAX) gives(.*\n)*.*each is 1\.0\d+ times"):
        gradcheck(lib.custom(lib.xp.sin, lambda x, up: error * up * lib.xp.cos(x)), x)


def test_catches_a_backward_pass_that_is_wrong_for_one_sign(lib):
    guided = lib.custom(lambda x: x * (x > 0), lambda x, up: (up > 0) * up * (x > 0))
    with pytest.raises(GradientError):
        gradcheck(guided, lib.array(1.5))


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_takes_nested_arguments_and_passes_on_what_is_not_float(lib, dtype):
    def loss(params, x, labels, mode):
        assert mode == "sum"
        out = lib.xp.tanh(x @ params["w"] * params["gain"][0])
        return {"picked": out[:, labels].sum(), "all": out}

    params = {"w": lib.array(W, dtype), "gain": (lib.array(0.5, dtype), 7)}
    report = gradcheck(loss, params, lib.array(X, dtype), lib.array([1, 0], "int32"), "sum")
    assert str(report).startswith("passed: 13 of 13 partials confirmed; skipped labels, mode")


def test_says_where_float32_has_too_few_digits(lib):
    assert "try float64" in gradcheck(lib.xp.tanh, lib.array(7.0, "float32")).reason


def test_catches_a_cut_in_the_graph(lib):
    for f in (lambda x: x * lib.detach(x), lambda x: lib.detach(x) ** 2):
        with pytest.raises(GradientError):
            gradcheck(f, lib.array(X))


def test_second_order_finds_what_only_the_gradient_uses(lib):
    x = lib.array(X[0])
    assert len(gradcheck(lib.xp.sin, x, order=2).partials) == 6
    cut = lib.custom(lambda x: x**3, lambda x, up: 3 * up * x * lib.detach(x))
    assert gradcheck(cut, x)
    with pytest.raises(GradientError, match="∇f"):
        gradcheck(cut, x, order=2)


def test_takes_a_hand_written_gradient_of_its_arrays(lib):
    x = lib.array(X)
    assert gradcheck(lib.xp.exp, x, gradient=lambda x, up: up * lib.xp.exp(x))
    with pytest.raises(GradientError, match="your gradient gives"):
        gradcheck(lib.xp.exp, x, gradient=lambda x, up: up * x)


def test_refuses_what_the_library_cannot_differentiate(lib):
    with pytest.raises(ValueError, match="arrays of floats"):
        gradcheck(lib.xp.sin, lib.array([1, 2], "int32"))
    with pytest.raises(TypeError, match="complex"):
        gradcheck(lambda x: (x, x * 1j), lib.array(X))
    with pytest.raises(TypeError, match="gradient="):
        gradcheck(lambda x: 1.0, lib.array(X))


def test_leaves_tensors_as_they_were():
    torch = pytest.importorskip("torch")
    layer, x = torch.nn.Linear(3, 2).double(), torch.tensor(X, requires_grad=True)
    with torch.no_grad():
        assert gradcheck(lambda x: layer(x.mul_(2)), x)
    assert x.tolist() == X.tolist() and x.grad is None and layer.weight.grad is None


def test_checks_a_function_that_takes_numpy_arrays_and_returns_jaxs():
    jnp = pytest.importorskip("jax").numpy
    assert gradcheck(lambda x: jnp.sin(x).sum(), X)
    assert gradcheck(lambda x: jnp.sin(x), 2)
    assert gradcheck(lambda x: jnp.sin(x), X, gradient=lambda x, up: up * np.cos(x))
    with pytest.raises(GradientError):
        gradcheck(lambda x: jnp.sin(x), X, gradient=lambda x, up: up * np.sin(x))


@pytest.mark.parametrize("library", ["torch", "jax"])
def test_the_manuals_property_test_passes_and_catches_a_wrong_rule(library, monkeypatch):
    pytest.importorskip(library)
    # One example, since shrinking a failure takes hundreds.
    one = partial(strategies.for_all, examples=1)
    monkeypatch.setattr(strategies, "for_all", lambda check, _: one(check, st.just(X.tolist())))
    manual = (Path(__file__).parents[3] / "docs" / "checking.md").read_text("utf-8")
    code = re.search(rf"```py\n(import {library}\n.*?)```", manual, re.DOTALL)[1]
    exec(f"{code}test_cube()", {})
    with pytest.raises(GradientError):
        exec(f"{code.replace('3 * up', '3.003 * up')}test_cube()", {})
