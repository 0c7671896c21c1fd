"""Derivatives as Values. They are graphs themselves, so they can be differentiated again."""

from math import inf
from typing import Any

from autograd.core.backward import gradients
from autograd.core.choosing import require
from autograd.core.faults import not_finite
from autograd.core.interop import to_float
from autograd.core.modes import edges_between, pull_back, push_forward
from autograd.core.value import Scalar, Value
from autograd.nested import flatten, is_element, map_nested, paths, shape, unflatten


def grad(y: Scalar, xs: Any) -> Any:
    """Return the slope of `y` along each of `xs`, in the shape of `xs`. No `.grad` changes.

    >>> x = Value(2.0)
    >>> slope = grad(x**4, x)
    >>> slope.data, grad(slope, x).data
    (32.0, 48.0)
    """
    if not is_element(y):
        raise TypeError("grad differentiates one Value; for several, use jacobian")
    return jacobian(y, xs)


def jvp(ys: Any, xs: Any, direction: Any) -> Any:
    """Return the slope of each of `ys` as `xs` move along `direction`, in one forward pass.

    >>> a, b = Value(2.0), Value(5.0)
    >>> [v.data for v in jvp([a * b, a + b], [a, b], [1, 10])]
    [25.0, 11.0]
    """
    ys, xs = map_nested(_as_value, ys), map_nested(_require_value, xs)
    given = dict(paths(direction))
    if given.keys() != dict(paths(xs)).keys():
        raise ValueError(
            f"the direction must have the shape and keys of xs, {shape(xs)}; got {shape(direction)}"
        )
    seeds: dict[Value, Scalar] = {}
    for path, x in paths(xs):
        if isinstance(rate := given[path], Value) or to_float(rate):  # else x stands still
            seeds[x] = seeds[x] + rate if x in seeds else rate
    outputs = flatten(ys)
    rates = push_forward(edges_between(seeds, outputs), seeds)
    found = [seeds.get(y, 0.0) if y not in rates else rates[y] for y in outputs]
    return unflatten(ys, [_checked(y, [rate], list(seeds))[0] for y, rate in zip(outputs, found)])


def jacobian(ys: Any, xs: Any) -> Any:
    """Return `grad(y, xs)` for each of `ys`. It costs a pass per input or per output, the fewer.

    >>> a, b = Value(2.0), Value(5.0)
    >>> [[v.data for v in row] for row in jacobian([a * b, a + b], [a, b])]
    [[5.0, 2.0], [1.0, 1.0]]
    """
    ys = map_nested(_as_value, ys.tolist() if hasattr(ys, "tolist") else ys)
    xs = map_nested(_require_value, xs)
    outputs, inputs = flatten(ys), flatten(xs)
    rows = slope_matrix(outputs, inputs)
    return unflatten(ys, [unflatten(xs, _checked(y, row, inputs)) for y, row in zip(outputs, rows)])


def hessian(y: Scalar, xs: Any) -> Any:
    """Return the second derivatives of `y`, a row for each of `xs`. It is symmetric to the bit."""
    xs = map_nested(_require_value, xs)
    inputs = flatten(xs)
    first = grad(y, inputs)
    rows = [_checked(*pair, inputs) for pair in zip(first, slope_matrix(first, inputs))]
    mirrored = [[rows[max(i, j)][min(i, j)] for j in range(len(rows))] for i in range(len(rows))]
    outer = xs.tolist() if hasattr(xs, "tolist") else xs
    return unflatten(outer, [unflatten(xs, row) for row in mirrored])


def slope_matrix(ys: list[Value], xs: list[Value]) -> list[list[Scalar]]:
    """Give the slope of each of `ys` along each of `xs`, finite or not."""
    edges = edges_between(xs, ys)
    if len(ys) <= len(xs):
        return [pull_back(edges, y, xs) for y in ys]
    rows: list[list[Scalar]] = [[] for _ in ys]
    for x in xs:
        rates = push_forward(edges, {x: 1.0})
        for y, row in zip(ys, rows):
            row.append(rates.get(y, 0.0))
    return rows


def _checked(y: Value, slopes: list[Scalar], xs: list[Value]) -> list[Value]:
    found = list(map(_as_value, slopes))
    for v in y, *found:
        require((v > -inf) * (v < inf), lambda: not_finite(y, gradients(y), xs))
    return found


def _as_value(x: Scalar) -> Value:
    return x if isinstance(x, Value) else Value(x)


def _require_value(x: Any) -> Value:
    if not isinstance(x, Value):
        raise TypeError(f"can only differentiate along a Value, got {type(x).__name__}: {x!r:.40}")
    return x
