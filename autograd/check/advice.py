"""Name the mistake in a backward pass, where making that mistake gives the very same numbers."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import combinations
from operator import mul
from typing import NamedTuple

from autograd.check.arguments import listed
from autograd.check.backward_pass import BackwardPass, Numbers
from autograd.check.verdicts import Finding, Verdict
from autograd.core import table
from autograd.core.backward import gradients
from autograd.core.edges import replay
from autograd.core.errors import MATH_ERRORS
from autograd.core.value import Value
from autograd.nested import flatten, paths

ADD_UP = "The gradients of all uses add up: write += where you have =."

type Mistake = tuple[Callable[[int], float], str]
"""What a mistake would make of each input's gradient, and the advice for it."""


class Evidence(NamedTuple):
    """All that is known of a wrong backward pass. Inputs go by their index."""

    backward: BackwardPass
    upstream: Numbers
    outputs: Numbers
    claims: Numbers
    findings: Mapping[int, Finding]
    column: Callable[[int], Numbers]
    """The slope of each output along an input."""
    pull_back: Callable[[Numbers], Numbers]

    def is_wrong(self, i: int) -> bool:
        return math.isnan(self.claims[i]) or self.findings[i].verdict is Verdict.WRONG


def advise(evidence: Evidence) -> Iterator[str]:
    """Say which elements are wrong, and then what explains each argument's, if anything does."""
    backward = evidence.backward
    index = {key: i for i, key in enumerate(backward.keys) if i in evidence.findings}
    arguments = {
        name: [index[k] for k in keys if k in index] for name, keys in backward.names.items()
    }
    tallies, advice = [], []
    for name, inputs in arguments.items():
        wrong = [backward.keys[i] for i in inputs if evidence.is_wrong(i)]
        some = ", ".join(wrong[:4]) + (", ..." if len(wrong) > 4 else "")
        where = f" ({some})" if 0 < len(wrong) < len(inputs) else ""
        tallies += [f"{len(wrong)} of {len(inputs)} in {name}{where}"] * bool(inputs)
        if wrong:
            advice.append(_explain(evidence, name, inputs))
    yield f"Wrong: {'; '.join(tallies)}."
    yield from dict.fromkeys(filter(None, advice))


def _explain(evidence: Evidence, name: str, inputs: list[int]) -> str:
    claims, findings = evidence.claims, evidence.findings
    if not all(math.isfinite(claims[i]) for i in inputs):
        return f"The gradient of {name} is not finite, though f is."
    wrong = list(filter(evidence.is_wrong, inputs))
    right = [i for i in inputs if findings[i].verdict is Verdict.RIGHT]

    def fits(predict: Callable[[int], float], i: int) -> bool:
        # A small error takes a close match, or any formula of nearly the right size would fit.
        scale = abs(claims[i] - findings[i].slope) if i in wrong_set else abs(claims[i])
        return abs(predict(i) - claims[i]) <= 1e-4 * scale + 10 * findings[i].error

    wrong_set = set(wrong)
    for predict, advice in _mistakes(evidence, name, wrong, inputs):
        with suppress(*MATH_ERRORS):
            if all(fits(predict, i) for i in wrong + right):
                return advice
    if not any(claims[i] for i in wrong):
        return f"In {name}, each wrong one is 0, though f depends on it."
    opposite = evidence.pull_back([-u for u in evidence.upstream])
    again = evidence.pull_back(evidence.upstream)
    if evidence.backward.takes_upstream and any(
        abs(again[i] + opposite[i]) > abs(claims[i] - findings[i].slope) / 2 for i in wrong
    ):
        return "Negating the upstream gradient does not negate the result, as it must."
    return ""


def _mistakes(
    evidence: Evidence, name: str, wrong: list[int], inputs: list[int]
) -> Iterator[Mistake]:
    truth = {i: evidence.findings[i].slope for i in inputs}
    claims = evidence.claims
    if not any(claims[i] for i in inputs):
        return  # many mistakes give 0
    yield lambda i: -truth[i], f"In {name}, the size is right and the sign is wrong."
    if evidence.backward.takes_upstream:
        advice = "The upstream gradient is ignored: multiply each local slope by it."
        yield lambda i: sum(evidence.column(i)), advice
    yield from _slope_of_the_input(evidence)
    yield from _overwritten_inside(evidence)
    if len({f"{abs(truth[i]):.3g}" for i in wrong}) > 1:  # one number fits any factor
        largest = max(wrong, key=lambda i: abs(truth[i]))
        factor = claims[largest] / truth[largest]
        if abs(factor - 1) > 5e-4:
            yield (
                lambda i: factor * truth[i],
                f"In {name}, each is {factor:.6g} times the right number.",
            )
        order = zip(sorted(inputs, key=claims.__getitem__), sorted(truth.values()))
        advice = (
            f"In {name}, the numbers are right but out of place, as after a transpose or a flip."
        )
        yield dict(order).__getitem__, advice
    yield from _overwritten_by_outputs(evidence, name, inputs)


def _slope_of_the_input(evidence: Evidence) -> Iterator[Mistake]:
    """The slope of a final sigmoid or tanh is a formula of its output, not of its input."""
    cases: list[tuple[str, str, Callable[[float], float], Callable[[float], float]]] = [
        ("sigmoid", "out·(1 − out)", lambda y: y * (1 - y), lambda y: math.log(y / (1 - y))),
        ("tanh", "1 − out²", lambda y: 1 - y * y, math.atanh),
    ]
    for name, formula, rule, inverse in cases:
        try:
            pairs = zip(evidence.upstream, evidence.outputs)
            weights = [u * rule(inverse(y)) / rule(y) for u, y in pairs]
        except MATH_ERRORS:
            continue
        advice = f"The slope of {name} is {formula}, from its output. Yours uses its input."
        yield lambda i, weights=weights: math.sumprod(weights, evidence.column(i)), advice  # type: ignore[misc]


def _overwritten_inside(evidence: Evidence) -> Iterator[Mistake]:
    """Where f builds a graph, let each use of each node in turn overwrite the others."""
    if not (leaves := evidence.backward.leaves):
        return
    grads = gradients(
        table.dot(evidence.upstream, flatten(evidence.backward.result)) + 0 * leaves[0]
    )
    rates = cache(gradients)
    for step in replay(grads):
        if lost := step.contribution and grads[step.operand] - step.contribution:

            def predict(i: int, node: Value = step.operand, lost: float = lost) -> float:
                return evidence.findings[i].slope - lost * rates(node).get(leaves[i], 0.0)

            reused = step.operand.label or "a value"
            yield predict, f"Yours counts only one of several uses of {reused}. {ADD_UP}"


def _overwritten_by_outputs(evidence: Evidence, name: str, inputs: list[int]) -> Iterator[Mistake]:
    """In a loop over some axes of the result, `=` keeps only what the last turn wrote.

    Which turn that was shows when one output at a time is given an upstream gradient.
    """
    places = [path for path, _ in paths(listed(evidence.backward.result))]
    depth = len(places[0])
    if not 0 < depth <= 5 or any(len(place) != depth for place in places):
        return
    rank = {key: k for k, key in enumerate(dict.fromkeys(k for place in places for k in place))}
    counted: dict[int, set[int]] = {i: set() for i in inputs}
    for j in range(len(places)):
        found = evidence.pull_back([float(j == k) for k in range(len(places))])
        for i in inputs:
            if found[i]:
                counted[i].add(j)

    def is_last_turn(axes: tuple[int, ...], last: Callable[..., list[int]]) -> bool:
        turns = [[rank[place[axis]] for axis in axes] for place in places]
        overwrites = False
        for i, kept in counted.items():
            if kept:
                uses = {j for j, slope in enumerate(evidence.column(i)) if slope} | kept
                final = last(turns[j] for j in uses)
                if kept != {j for j in uses if turns[j] == final}:
                    return False
                overwrites |= kept != uses
        return overwrites

    def predict(i: int) -> float:
        terms = list(map(mul, evidence.upstream, evidence.column(i)))
        return sum(terms[j] for j in counted[i])

    loops = (axes for size in range(depth) for axes in combinations(range(depth), size + 1))
    if any(is_last_turn(axes, last) for axes in loops for last in (max, min)):
        yield predict, f"Yours counts only one of several uses of each element of {name}. {ADD_UP}"
