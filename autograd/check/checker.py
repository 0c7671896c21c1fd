"""`gradcheck` itself: gather the inputs, choose whose gradient to check, and put all back."""

import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from autograd.check.arguments import (
    Arguments,
    as_input,
    blocks,
    elements,
    holds_only_integers,
    read,
    write,
)
from autograd.check.backward_pass import HandWritten, OfLibrary
from autograd.check.black_box import check_black_box, random_upstream
from autograd.check.engine import EngineCheck
from autograd.check.libraries import JAX, Jax, is_tensor, library_of
from autograd.check.report import Report
from autograd.core import table
from autograd.core.derivatives import grad
from autograd.core.errors import MATH_ERRORS
from autograd.core.value import Value
from autograd.nested import flatten, unflatten


def gradcheck(
    f: Callable[..., Any],
    *args: Any,
    gradient: Callable[..., Any] | None = None,
    wrt: Any = None,
    order: int = 1,
    parameters: Any = (),
    rtol: float = 0.0,
) -> Report:
    """Check the gradient of `f` at `args`, numbers or arrays, against finite differences.

    A wrong gradient raises a `GradientError`. Otherwise the report is true for a pass, and
    false where finite differences cannot tell.

    >>> bool(gradcheck(lambda x, ws: (ws[0] * x + ws[1]).tanh(), 2.0, [-3.0, 6.5], order=2))
    True
    >>> gradcheck(lambda x: abs(x), 0.0).reason
    '∂f/∂x: the function has a kink or a jump here, or bends too sharply to follow'

    The gradient is the engine's, or PyTorch's or JAX's if `args` hold their arrays. `gradient` is
    a hand-written one to check instead: it takes `args`, then an upstream gradient if `f` has
    many outputs, and returns one gradient for each of `args`, or None to skip one.

    `wrt` lists the positions of the arguments to check; the others reach `f` untouched.
    `order=2` checks second derivatives too. `parameters` is a Module, or some leaves, that `f`
    closes over. `rtol` is the relative accuracy of an `f` with noise of its own, such as a solver.
    """
    if not callable(f):
        raise TypeError(f"gradcheck takes a function and then its arguments, got {f!r:.40}")
    if gradient is not None and not callable(gradient):
        raise TypeError(f"gradient= takes a function that computes it, got {gradient!r:.40}")
    if order not in (1, 2):
        raise ValueError(f"order must be 1 or 2, got {order!r}")
    if not 0 <= rtol <= 0.01:
        raise ValueError(f"rtol is the relative accuracy of f, from 0 to 0.01; got {rtol!r}")
    arguments, held = Arguments(f, args, wrt), _parameters(parameters)
    if not (held or blocks(arguments.chosen)):
        raise ValueError("nothing to check: give f's arguments, or parameters=model")
    if gradient is not None and (held or order != 1):
        raise ValueError("gradient= checks first derivatives along f's arguments only")

    # NumPy warns at the points of our choosing, which are none of the user's business.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        if gradient is not None:
            report = _check_by_hand(f, arguments, gradient, rtol)
        elif library := _library(arguments):
            if held:
                raise ValueError(f"parameters= is for Values: pass {library.name}'s as arguments")
            report = _check_library(f, arguments, library, order, rtol)
        else:
            report = _check_engine(f, arguments, held, order, rtol)
    caller = sys._getframe(1)
    report.must_be_read(caller.f_code.co_filename, caller.f_lineno)
    return report


def _library(arguments: Arguments) -> Jax | None:
    found = map(library_of, filter(is_tensor, blocks(arguments.chosen)))
    return next((library for library in found if isinstance(library, Jax)), None)


def _integers(arguments: Arguments) -> list[str]:
    return [name for name, tree in arguments.chosen.items() if holds_only_integers(tree)]


def _hint_at_wrt(error: Exception, arguments: Arguments) -> Exception:
    """Restate the error of an `f` that may have wanted its integers as they were."""
    if not (names := _integers(arguments)):
        return error
    rest = [i for i, name in enumerate(arguments.given) if name in arguments.chosen.keys() - names]
    restated = TypeError(
        f"f raised {type(error).__name__}: {error}\nThe integers in {', '.join(names)} were made "
        f"real numbers, to be differentiated along. To pass them on untouched, give wrt={rest}"
    )
    restated.__cause__ = error
    return restated if rest else error


def _check_by_hand(
    f: Callable[..., Any], arguments: Arguments, gradient: Callable[..., Any], rtol: float
) -> Report:
    backward = HandWritten(f, arguments, gradient)
    try:
        backward.start()
    except (IndexError, KeyError, TypeError, RuntimeError) as error:
        # If the gradient gives None for the integers, it has said what wrt= would.
        names = _integers(arguments)
        with suppress(Exception):
            backward = HandWritten(f, arguments.without(names), gradient).start()
            backward.pull_back(backward.xs, random_upstream(len(read(backward.result))))
        if not names or not set(names) <= set(backward.skipped):
            raise _hint_at_wrt(error, arguments)  # noqa: B904
    report = check_black_box(backward, rtol)
    report.skipped = tuple(name for name in backward.skipped if name in arguments.chosen)
    return report


def _check_library(
    f: Callable[..., Any], arguments: Arguments, library: Jax, order: int, rtol: float
) -> Report:
    backward = OfLibrary(f, arguments, library).start()
    report = check_black_box(backward, rtol)
    if order == 2 and not report.obstacle:
        slopes = backward.gradient_function(random_upstream(len(read(backward.result))))
        second = check_black_box(OfLibrary(slopes, arguments, library).start(), rtol, "∇f")
        report = Report(report.partials + second.partials, second.obstacle)
    report.skipped = tuple(backward.skipped)
    return report


def _check_engine(
    f: Callable[..., Any], arguments: Arguments, held: dict[str, Value], order: int, rtol: float
) -> Report:
    chosen = arguments.chosen
    inputs = {key: _leaf(x, key) for name in chosen for key, x in elements(chosen[name], name)}
    leaves = list(inputs.values())
    # A parameter that shares its name with an argument must not take its place.
    inputs |= {f"parameter {key}" if key in inputs else key: x for key, x in held.items()}
    before = [(x, x.data, x.grad if x.has_grad else None) for x in inputs.values()]

    def run() -> Any:
        return f(*arguments.replaced(unflatten(chosen, leaves)))

    try:
        try:
            result = run()
        except (IndexError, KeyError, TypeError, ValueError, ArithmeticError) as error:
            if not held and _returns_jax(f, arguments):
                return _check_library(f, arguments.as_floats(), JAX, order, rtol)
            if isinstance(error, MATH_ERRORS):
                return Report(obstacle=f"f raised {type(error).__name__}: {error}")
            raise _hint_at_wrt(error, arguments)  # noqa: B904
        first = EngineCheck(run, inputs, dict(elements(result, "f")), rtol)
        if held and first.rules.place.keys().isdisjoint(held.values()):
            raise ValueError("f uses none of the parameters given: are they another model's?")
        report = first.report()
        if order == 1 or report.obstacle:
            return report
        second = _second_order(run, inputs, len(flatten(result)), rtol)
        return Report(report.partials + second.partials, second.obstacle)
    finally:  # f itself may call backward
        for x, data, slope in before:
            x.data, x.grad = data, slope


def _second_order(
    run: Callable[[], Any], inputs: dict[str, Value], outputs: int, rtol: float
) -> Report:
    """Second derivatives are the first derivatives of the gradient."""
    weights, total = ([1.0], "f") if outputs == 1 else (random_upstream(outputs), "(upstream·f)")

    def slopes() -> Any:
        return grad(table.dot(weights, flatten(run())), list(inputs.values()))

    try:
        named = {f"(∂{total}/∂{name})": g for name, g in zip(inputs, slopes(), strict=True)}
    except FloatingPointError as error:
        return Report(obstacle=str(error))
    return EngineCheck(slopes, inputs, named, rtol).report()


def _returns_jax(f: Callable[..., Any], arguments: Arguments) -> bool:
    """Tell an `f` that refused Values because it is written in JAX, and takes plain numbers."""
    if sys.modules.get("jax"):
        with suppress(Exception):
            result = f(*arguments.replaced(write(arguments.chosen, read(arguments.chosen))))
            return any(library_of(y) is JAX for y in blocks(result))
    return False


def _leaf(x: Any, name: str) -> Value:
    """A leaf of the user's is moved in place, since `f` may also reach it by another way."""
    leaf = as_input(x, name)
    return leaf if leaf.op is None else Value(leaf.data, label=name)


def _parameters(owner: Any) -> dict[str, Value]:
    """Name the leaves of a Module, or those given singly or in nested lists."""
    if hasattr(owner, "named_parameters"):
        named = dict(owner.named_parameters())
    else:
        named = dict(elements(owner, "parameters"))
    for name, x in named.items():
        if not isinstance(x, Value) or x.op is not None:
            raise TypeError(
                f"a parameter must be a leaf Value, but {name} is {x!r:.40}. "
                "Pass any other numbers to f as arguments"
            )
    return {name: _leaf(x, name) for name, x in named.items()}
