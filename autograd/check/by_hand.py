"""Check a backward pass that someone wrote by hand."""

import inspect
from collections.abc import Callable
from typing import Any

from autograd.check.differences import EPSILON, Noise, Verdict, judge
from autograd.check.graph import hidden_rounding
from autograd.check.probe import Probe, as_value, upstream
from autograd.check.report import GradientError, Partial, Report
from autograd.check.shapes import elements, with_float_arrays
from autograd.check.slips import PADDING, diagnose
from autograd.core import table
from autograd.core.backward import gradients
from autograd.core.value import Value
from autograd.nested import shape, unflatten

NO_WITNESS = "the numbers differ, but here finite differences miss the engine's gradient too"


def check_by_hand(
    f: Callable[..., Any],
    arguments: dict[str, Any],
    inputs: dict[str, Value],
    gradient: Callable[..., Any],
) -> Report:
    """Compare what `gradient` returns with finite differences of `f`."""

    def plain() -> Any:
        return with_float_arrays(unflatten(arguments, (x.data for x in inputs.values())))

    def run() -> Any:
        return f(*(unflatten(arguments, inputs.values()) if recorded else plain()).values())

    recorded = True
    try:
        result = run()
    except Exception:  # f is written for floats, with math or NumPy
        recorded = False
    if not recorded:
        result = run()
    probe = Probe(run, inputs, dict(elements(result, "f")))

    given = plain()
    weights = [1.0]
    if shape(result) or not _accepts(gradient, len(given)):
        weights = upstream(len(probe.outputs))
        given["upstream gradient"] = with_float_arrays(unflatten(result, weights))
    claims = _claims(_call(gradient, given), arguments)

    grads = gradients(table.dot(weights, probe.outputs.values()))
    output = "f" if weights == [1.0] else "(upstream·f)"
    partials = []
    for name, x in inputs.items():
        partial = Partial(output, name, x.data, claims[name], 0.0, 0.0)
        partials.append(_measure(partial, probe, weights, grads, recorded))
    if wrong := [p for p in partials if p.doubt == Verdict.WRONG.value]:
        lines = [wrong[0].mismatch("your gradient"), _score(arguments, wrong)]
        raise GradientError("\n".join([*lines, diagnose(wrong, probe, weights, grads)]))
    return Report(tuple(partials))


def _measure(
    partial: Partial, probe: Probe, weights: list[float], grads: dict[Value, float], recorded: bool
) -> Partial:
    """Fill in the finite differences. It takes a second opinion to call the claim wrong."""
    x = probe.inputs[partial.input]
    line = probe.along(x)
    bound, gain = probe.graph.noise(probe.graph.follow(x), grads)
    bound += EPSILON * sum(abs(w * y) for w, y in zip(weights, probe.numbers, strict=True))

    def f(number: float) -> Any:
        return table.dot(weights, line(number))

    verdict, found = judge(partial.gradient, f, x.data, Noise(bound, gain))
    doubt = "" if verdict is Verdict.RIGHT else verdict.value
    if verdict.suspect and recorded:
        doubt = Verdict.WRONG.value if found.admits(grads.get(x, 0.0)) else NO_WITNESS
    elif verdict.suspect:
        bound += hidden_rounding([v.data for v in probe.inputs.values()])
        verdict, found = judge(partial.gradient, f, x.data, Noise(bound, gain))
        doubt = (Verdict.ROUNDING if verdict is Verdict.RIGHT else verdict).value
    return partial._replace(numeric=found.slope, error=found.error, doubt=doubt)


def _accepts(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # some built-in functions have no signature
        pass
    return True


def _call(gradient: Callable[..., Any], given: dict[str, Any]) -> Any:
    if not _accepts(gradient, len(given)):
        raise TypeError(
            f"gradient must take ({', '.join(given)}): the arguments of f and then, "
            "where f has many outputs, a gradient for each in the shape of the result"
        )
    try:
        return gradient(*given.values())
    except (IndexError, ValueError) as error:
        shapes = ", ".join(f"{name} {shape(tree)}" for name, tree in given.items())
        raise GradientError(
            f"your gradient raised {type(error).__name__}: {error}\n"
            f"It was given these shapes: {shapes}.\n{PADDING}"
        ) from error


def _claims(result: Any, arguments: dict[str, Any]) -> dict[str, float]:
    """Match what the gradient returned with the inputs, element by element."""
    if len(arguments) == 1:
        (only,) = arguments.values()
        wrapped = isinstance(result, (tuple, list)) and shape(result) == (1, *shape(only))
        result = result if wrapped else [result]
    if shape(result)[:1] != (len(arguments),):
        raise GradientError(
            f"your gradient must return {len(arguments)} gradients, one for each of "
            f"{', '.join(arguments)}; it returned {result!r:.60}"
        )
    claims: dict[str, float] = {}
    for (name, argument), tree in zip(arguments.items(), result, strict=True):
        found = dict(elements(tree, name))
        if found.keys() != dict(elements(argument, name)).keys():
            raise GradientError(_wrong_shape(name, argument, tree))
        claims |= {key: as_value(x, f"your gradient of {key}").data for key, x in found.items()}
    return claims


def _wrong_shape(name: str, argument: Any, tree: Any) -> str:
    want, got = shape(argument), shape(tree)
    if want == got:
        return f"your gradient for {name} must have the same rows and keys as {name} itself"
    if got == want[::-1]:
        hint = "It looks transposed."
    elif len(got) == len(want):
        hint = f"If f pads {name}, crop its gradient by that same padding, not by a fixed amount."
    elif len(got) > len(want):
        hint = f"If f uses {name} many times, add up the gradients of all those uses."
    else:
        hint = f"Each element of {name} needs a gradient of its own."
    return f"your gradient for {name} has shape {got}, but {name} has shape {want}.\n{hint}"


def _score(arguments: dict[str, Any], wrong: list[Partial]) -> str:
    """Say which elements of each argument are wrong."""
    missed = {p.input for p in wrong}
    parts = []
    for name, argument in arguments.items():
        keys = [key for key, _ in elements(argument, name)]
        bad = [key for key in keys if key in missed]
        some = ", ".join(bad[:4]) + (", ..." if len(bad) > 4 else "")
        where = f" ({some})" if 0 < len(bad) < len(keys) else ""
        parts.append(f"{len(bad)} of {len(keys)} in {name}{where}")
    return f"Wrong: {'; '.join(parts)}."
