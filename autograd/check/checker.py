"""`gradcheck` itself: gather the inputs, run the checks, and put everything back."""

from collections.abc import Callable
from math import isfinite
from typing import Any

from autograd.check.by_hand import check_by_hand
from autograd.check.engine import check_engine
from autograd.check.probe import Probe, as_value, upstream
from autograd.check.report import Report
from autograd.check.shapes import argument_names, elements
from autograd.core import table
from autograd.core.derivatives import grad
from autograd.core.errors import MATH_ERRORS
from autograd.core.value import Value
from autograd.nested import flatten, map_nested, unflatten


def gradcheck(
    f: Callable[..., Any],
    *args: Any,
    gradient: Callable[..., Any] | None = None,
    order: int = 1,
    parameters: Any = (),
) -> Report:
    """Check the gradient of `f` at `args`, numbers or nested lists, against finite differences.

    A wrong gradient raises an `AssertionError`. Otherwise the report is true for a pass, and
    false where finite differences cannot tell.

    >>> bool(gradcheck(lambda x, ws: (ws[0] * x + ws[1]).tanh(), 2.0, [-3.0, 6.5], order=2))
    True
    >>> gradcheck(lambda x: abs(x), 0.0).reason
    '∂f/∂x: the function has a kink or a jump here, or bends too sharply to follow'

    `order=2` checks second derivatives too. `parameters` is a Module, or some leaves, that `f`
    closes over. `gradient` is a hand-written backward pass to check in the engine's place: it
    takes `args`, then an upstream gradient if `f` has many outputs, and returns one gradient
    for each of `args`.
    """
    if not callable(f):
        raise TypeError(f"gradcheck takes a function and then its arguments, got {f!r:.40}")
    if order not in (1, 2):
        raise ValueError(f"order must be 1 or 2, got {order!r}")
    # Mapping reads any iterator now, once and for all.
    arguments = dict(zip(argument_names(f, len(args)), map_nested(lambda x: x, args), strict=True))
    inputs = {
        key: _leaf(x, key, fresh=gradient is not None)
        for name, tree in arguments.items()
        for key, x in elements(tree, name)
    }
    held = _parameters(parameters)
    if not inputs and not held:
        raise ValueError("nothing to check: give f's arguments, or parameters=model")
    if gradient is not None:
        if held or order != 1:
            raise ValueError("gradient= checks first derivatives along f's arguments only")
        return check_by_hand(f, arguments, inputs, gradient)

    leaves = list(inputs.values())
    # A parameter that shares its name with an argument must not take its place.
    inputs |= {f"parameter {key}" if key in inputs else key: x for key, x in held.items()}
    before = [(x, x.data, x.grad if x.has_grad else None) for x in inputs.values()]
    try:
        return _check(lambda: f(*unflatten(arguments, leaves).values()), inputs, held, order)
    finally:  # f itself may call backward
        for x, data, slope in before:
            x.data, x.grad = data, slope


def _check(
    run: Callable[[], Any], inputs: dict[str, Value], held: dict[str, Value], order: int
) -> Report:
    try:
        outputs = dict(elements(run(), "f"))
    except MATH_ERRORS as error:
        return Report(obstacle=f"f raised {type(error).__name__}: {error}")
    probe = Probe(run, inputs, outputs)
    if held and probe.graph.nodes.isdisjoint(held.values()):
        raise ValueError("f uses none of the parameters given: are they another model's?")
    first = check_engine(probe)
    if order == 1 or first.obstacle:
        return first

    # Second derivatives are the first derivatives of the gradient.
    weights, total = ([1.0], "f") if len(outputs) == 1 else (upstream(len(outputs)), "(upstream·f)")

    def slopes() -> Any:
        return grad(table.dot(weights, flatten(run())), list(inputs.values()))

    try:
        outputs = {f"(∂{total}/∂{name})": g for name, g in zip(inputs, slopes(), strict=True)}
    except FloatingPointError as error:
        return Report(first.partials, str(error))
    return Report(first.partials + check_engine(Probe(slopes, inputs, outputs)).partials)


def _leaf(x: Any, name: str, fresh: bool) -> Value:
    """A leaf of the user's is moved in place, since `f` may also reach it by another way."""
    leaf = as_value(x, name)
    if not isfinite(leaf.data):
        raise ValueError(f"gradcheck needs finite inputs, but {name} is {leaf.data}")
    return Value(leaf.data, label=name) if fresh or leaf.op is not None else leaf


def _parameters(owner: Any) -> dict[str, Value]:
    """Name the leaves of a Module, or those given singly or in nested lists."""
    if hasattr(owner, "named_parameters"):
        named = dict(owner.named_parameters())
    else:
        named = dict(elements(owner, "parameters"))
    for name, x in named.items():
        if not isinstance(x, Value) or x.op is not None:
            raise TypeError(f"a parameter must be a leaf Value, but {name} is {x!r:.40}")
    return {name: _leaf(x, name, fresh=False) for name, x in named.items()}
