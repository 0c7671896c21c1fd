"""What a compiled function can be asked: its value, or one of its derivatives.

Each question says how its answer is laid out, what it adds to a recording, and how eager code
answers it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.compiler.errors import TraceError
from autograd.compiler.layout import NUMBER, Floats, Layout
from autograd.compiler.tracing.recording.slopes import Slopes
from autograd.compiler.tracing.recording.steps import ONE, Recording
from autograd.core.derivatives import grad, hessian, jacobian
from autograd.nested import flatten, is_element, map_nested


class NotOneNumber(TraceError, TypeError):
    """Only a function with a single result has a gradient."""


class Question:
    """The value itself."""

    values: int | None = None
    """If the answer has slopes, how many of the function's own results come before them."""

    def layout(self, arguments: Layout, results: Layout) -> Layout:
        """Lay out the answer."""
        return results

    def derive(self, arguments: Layout, results: Layout, slopes: Slopes) -> None:
        """Make the answer the outputs of the recording."""

    def arrange(self, arguments: Layout, numbers: Floats) -> Floats:
        """Put what native code gave, which has a row for each seed if there are any, in order."""
        return numbers

    def eagerly(self, f: Callable[..., Any], args: Any) -> Any:
        """Answer in Values."""
        return f(*args)


class _ValueAndGrad(Question):
    values = 1

    def layout(self, arguments: Layout, results: Layout) -> Layout:
        _require_one(results == NUMBER, "value_and_grad")
        return Layout(tuple, (), (results, arguments))

    def derive(self, arguments: Layout, results: Layout, slopes: Slopes) -> None:
        recording = slopes.recording
        recording.outputs += slopes.gradient(recording.outputs[0], recording.inputs)

    def eagerly(self, f: Callable[..., Any], args: Any) -> Any:
        result = f(*(args := _fresh(args)))
        _require_one(is_element(result), "value_and_grad")
        return result, grad(result, args)


class _Jacobian(Question):
    values = 0

    def layout(self, arguments: Layout, results: Layout) -> Layout:
        return _array(_axes(results) + _axes(_first(arguments)))

    def derive(self, arguments: Layout, results: Layout, slopes: Slopes) -> None:
        ys, xs = _variables(arguments, slopes.recording)
        slopes.recording.outputs = slopes.jacobian(ys, xs)

    def arrange(self, arguments: Layout, numbers: Floats) -> Floats:
        return (numbers if numbers.shape[-1] == _first(arguments).size else numbers.T).ravel()

    def eagerly(self, f: Callable[..., Any], args: Any) -> Any:
        x = _fresh(args[0])
        return jacobian(f(x, *args[1:]), x)


class _Hessian(Question):
    values = 0

    def layout(self, arguments: Layout, results: Layout) -> Layout:
        _require_one(results.size == 1, "hessian")
        return _array(2 * _axes(_first(arguments)))

    def derive(self, arguments: Layout, results: Layout, slopes: Slopes) -> None:
        (y,), xs = _variables(arguments, slopes.recording)
        slopes.recording.outputs = slopes.hessian(y, xs)

    def arrange(self, arguments: Layout, numbers: Floats) -> Floats:
        # The two halves differ only by rounding, and solvers expect them to be the same.
        return np.maximum(numbers, numbers.T).ravel() if numbers.ndim == 2 else numbers

    def eagerly(self, f: Callable[..., Any], args: Any) -> Any:
        x = _fresh(args[0])
        results = flatten(f(x, *args[1:]))
        _require_one(len(results) == 1, "hessian")
        return hessian(results[0], x)


VALUE, VALUE_AND_GRAD, JACOBIAN, HESSIAN = Question(), _ValueAndGrad(), _Jacobian(), _Hessian()


def _variables(arguments: Layout, recording: Recording) -> tuple[list[int], list[int]]:
    """List the results, which must be finite to have slopes, and the first argument's numbers."""
    for y in recording.outputs:
        recording.add("finite", (y,), ONE)
    return recording.outputs, recording.inputs[: _first(arguments).size]


def _fresh(values: Any) -> Any:
    """Make new nodes, so that a Value passed twice, or also closed over, counts once for each."""
    return map_nested(lambda x: x * 1.0, values)


def _first(arguments: Layout) -> Layout:
    if not arguments.parts:
        raise TypeError("a derivative is taken along the first argument, and there is none")
    return arguments.parts[0]


def _axes(layout: Layout) -> tuple[int, ...]:
    return layout.shape if layout.parts is None else (layout.size,)


def _array(shape: tuple[int, ...]) -> Layout:
    return Layout(np.ndarray, shape) if shape else NUMBER


def _require_one(is_one: bool, who: str) -> None:
    if not is_one:
        raise NotOneNumber(f"{who} needs a function that returns one number; see jacobian")
