"""Compiled functions and `predict`, beside CasADi, JAX and PyTorch: float64, on one core.

An argument picks the rows whose names hold it.
"""

import sys
from functools import partial

import casadi
import numpy as np
import training
from peers import jax, jnp, torch
from timing import first_result, header, row, seconds

import autograd
import nn

STEPS, DT = 1000, 0.01
START = (1.0, 0.0, 9.81)


def swing(sin, theta, omega, g):
    return theta + DT * omega, omega - DT * g * sin(theta)


def pendulum(sin, theta, omega, g):
    for _ in range(STEPS):
        theta, omega = swing(sin, theta, omega, g)
    return theta


def scanned(start):
    step = lambda state, _: (swing(jnp.sin, *state, start[2]), None)  # noqa: E731
    return jax.lax.scan(step, (start[0], start[1]), length=STEPS)[0][0]


def with_casadi():
    """Both ways in from Python: a plain call, and a buffer that is bound to the arrays once."""
    x = casadi.SX.sym("x", 3)
    y = pendulum(casadi.sin, x[0], x[1], x[2])
    f = casadi.Function("f", [x], [y, casadi.gradient(y, x)], {"cse": True})
    buffer, evaluate = f.buffer()
    arrays = np.array(START), np.zeros(1), np.zeros(3)
    buffer.set_arg(0, memoryview(arrays[0]))
    buffer.set_res(0, memoryview(arrays[1]))
    buffer.set_res(1, memoryview(arrays[2]))
    return {
        "CasADi SX": lambda: f(arrays[0])[1],
        "its buffer": lambda keep=buffer: (evaluate(), arrays[2])[1],
    }


def ode_gradient(peer):
    if peer:
        compiled, start = jax.jit(jax.value_and_grad(scanned)), jnp.array(START)
        return lambda: compiled(start)[1].block_until_ready()
    fast = autograd.jit(partial(pendulum, autograd.sin))
    return lambda: fast.value_and_grad(*START)[1]


def cold_start(_, peer):
    return ode_gradient(True) if peer else lambda: ode_gradient(False)()


def compare(name, ours, **peers):
    for peer in peers.values():
        assert np.allclose(np.ravel(ours()), np.ravel(np.asarray(peer())), rtol=1e-8)
    us, *others = seconds(ours, *peers.values())
    ratios = [f"{t / us:.1f}× {who}" for who, t in zip(peers, others, strict=True)]
    row(name, f"{us * 1e6:,.1f}", ", ".join(ratios))


def compare_gradient(name):
    compare(name, ode_gradient(False), **with_casadi(), **{"JAX's scan": ode_gradient(True)})
    first, peak = first_result("functions", 0)
    row("its first call", "", f"{first} s, {peak} MB, with JAX's in brackets")


def compare_map(f, peer, shape, name):
    columns = np.random.default_rng(0).normal(size=shape)
    fast, mapped, arrays = autograd.jit(f), jax.jit(jax.vmap(peer)), [jnp.array(c) for c in columns]
    compare(name, lambda: fast.map(*columns), JAX=lambda: mapped(*arrays).block_until_ready())


def on_a_million_points(f):
    """`f` takes its functions from the module that it is given."""
    return partial(compare_map, partial(f, autograd), partial(f, jnp), (2, 1_000_000))


def compare_predict(case, count, name):
    model, xs = training.build(case), np.random.default_rng(0).normal(size=(count, *case.shape))
    state = model.state_dict().values()
    on_torch = partial(
        training.torch_forward, case, list(map(torch.tensor, state)), torch.tensor(xs)
    )
    on_jax = partial(
        jax.jit(partial(training.jax_forward, case)), list(map(jnp.array, state)), jnp.array(xs)
    )
    compare(
        name,
        lambda: nn.predict(model, xs),
        PyTorch=on_torch,
        JAX=lambda: on_jax().block_until_ready(),
    )


SMALL = training.Case("relu", (64,), (32, 10), 1)
WIDE = training.Case("relu", (784,), (50, 10), 1)
CNN = training.Case("conv", (1, 28, 28), (8, 10), 1)
ROWS = {
    "gradient of a 1,000-step pendulum": compare_gradient,
    "`map` of the pendulum, 1,000 starts": partial(
        compare_map, lambda s: pendulum(autograd.sin, *s), scanned, (1, 1000, 3)
    ),
    "`map` of tanh(x)·exp(−y²), a million points": on_a_million_points(
        lambda m, x, y: m.tanh(x) * m.exp(-y * y)
    ),
    "`map` of sin(x)·log(1 + y²), a million points": on_a_million_points(
        lambda m, x, y: m.sin(x) * m.log(1 + y * y)
    ),
    "`map` of Rosenbrock's function, a million points": on_a_million_points(
        lambda m, x, y: (1 - x) ** 2 + 100 * (y - x * x) ** 2
    ),
    "`predict`, MLP 64-32-10, one example": partial(compare_predict, SMALL, 1),
    "`predict`, MLP 784-50-10, one example": partial(compare_predict, WIDE, 1),
    "`predict`, MLP 64-32-10, 10,000 at once": partial(compare_predict, SMALL, 10_000),
    "`predict`, MLP 784-50-10, 10,000 at once": partial(compare_predict, WIDE, 10_000),
    "`predict`, CNN 1×28×28, 1,000 at once": partial(compare_predict, CNN, 1000),
}

if __name__ == "__main__":
    header("Work", "µs per call", "Speed against peers")
    for name, measure in ROWS.items():
        if all(word in name for word in sys.argv[1:]):
            measure(name)
