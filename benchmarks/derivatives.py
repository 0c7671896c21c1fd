"""Compiled Jacobians and Hessians, as SciPy calls them, beside CasADi SX and `jax.jit`."""

import sys
import time

import casadi
import numpy as np
from peers import jax, jnp
from timing import header, row, seconds

import autograd

rng = np.random.default_rng(0)


def rk4_step(p, state, dt=0.05):
    """One step of the Lotka-Volterra equations."""

    def rates(s, k=(0, 0), h=0.0):
        x, y = (s[0] + h * k[0], s[1] + h * k[1]) if h else s
        return x * (p[0] - p[1] * y), y * (p[3] * x - p[2])

    a = rates(state)
    b = rates(state, a, dt / 2)
    c = rates(state, b, dt / 2)
    d = rates(state, c, dt)
    return tuple(s + dt / 6 * (a[i] + 2 * (b[i] + c[i]) + d[i]) for i, s in enumerate(state))


def five_steps(p, state):
    for _ in range(5):
        state = rk4_step(p, state)
    return state


def tall_jacobian(samples):
    """Both populations at every fifth step, along the four rates."""

    def path(p):
        p, state, found = [p[i] for i in range(4)], (10.0, 5.0), []
        for _ in range(samples):
            found += (state := five_steps(p, state))
        return found

    def scanned(p):
        def sample(state, _):
            return (state := five_steps(p, state)), jnp.stack(state)

        return jax.lax.scan(sample, (10.0, 5.0), length=samples)[1].ravel()

    def with_casadi():
        p = casadi.SX.sym("p", 4)
        return casadi.Function("f", [p], [casadi.jacobian(casadi.vertcat(*path(p)), p)])

    at = np.array([1.1, 0.4, 0.4, 0.1])
    return at, lambda: autograd.jit(path).jacobian, with_casadi, jax.jit(jax.jacfwd(scanned))


def hessian(points):
    """The negative log-likelihood of a logistic regression."""
    xs, ys = rng.normal(size=(points, 10)), 1.0 * rng.integers(2, size=points)

    def likelihood(w, numpy=np):
        z = xs @ w
        return numpy.sum(numpy.logaddexp(0.0, z) - ys * z)

    def with_casadi():
        w = casadi.SX.sym("w", 10)
        z = casadi.mtimes(xs, w)
        total = casadi.sum1(casadi.log1p(casadi.exp(z)) - ys * z)
        return casadi.Function("f", [w], [casadi.hessian(total, w)[0]])

    with_jax = jax.jit(jax.hessian(lambda w: likelihood(w, jnp)))
    return rng.normal(size=10) / 3, lambda: autograd.jit(likelihood).hessian, with_casadi, with_jax


def first_call(build, at):
    start = time.perf_counter()
    f = build()
    result = np.array(f(at))
    return f, result, time.perf_counter() - start


def compare(name, at, with_stepgrad, with_casadi, with_jax):
    ours, result, our_first = first_call(with_stepgrad, at)
    sx, sx_result, sx_first = first_call(with_casadi, at)
    xla, xla_result, xla_first = first_call(lambda: with_jax, at)
    for theirs in sx_result, xla_result:
        np.testing.assert_allclose(result, theirs, rtol=1e-8, atol=1e-10)

    buffer, run_buffer = sx.buffer()
    out = np.empty(sx.nnz_out(0))
    buffer.set_arg(0, memoryview(at))
    buffer.set_res(0, memoryview(out))
    times = seconds(
        lambda: ours(at), lambda: sx(at).full(), run_buffer, lambda: np.asarray(xla(at))
    )
    ratios = [f"{theirs / times[0]:.1f}×" for theirs in times[1:]]
    first = f"{our_first:.2f} ({sx_first:.2f}, {xla_first:.2f})"
    row(name, f"{times[0] * 1e6:,.0f}", *ratios, first)


WORK = {
    "80×4 Jacobian through 200 RK4 steps": lambda: tall_jacobian(40),
    "800×4 Jacobian through 2,000 steps": lambda: tall_jacobian(400),
    "Hessian of a likelihood, 10 parameters, 1,000 points": lambda: hessian(1000),
    "the same Hessian, 100 points": lambda: hessian(100),
}

if __name__ == "__main__":
    autograd.jit(lambda x: x[0] * x[0]).jacobian([1.0])  # load each compiler before any clock
    jax.jit(jnp.sin)(1.0)
    columns = "against CasADi SX", "its buffer", "`jax.jit`", "First call, s (CasADi, JAX)"
    header("Work", "µs per call", *columns)
    for name, build in WORK.items():
        if all(word in name for word in sys.argv[1:]):
            compare(name, *build())
