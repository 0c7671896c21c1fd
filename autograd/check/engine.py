"""Check the engine's own gradients, and name the rule behind a wrong one."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from autograd.check.arguments import UNREPEATABLE, as_value
from autograd.check.curve import DOUBLE, Curve
from autograd.check.differences import judge
from autograd.check.recording import record
from autograd.check.report import GradientError, Partial, Report
from autograd.check.rules import Chain, Edge, Rules
from autograd.check.verdicts import TIGHT, Claim, Verdict, tolerance
from autograd.core.backward import gradients
from autograd.core.faults import not_finite
from autograd.core.notation import describe
from autograd.core.value import Value
from autograd.nested import flatten

OUTSIDE = (
    "the numbers differ, yet every rule is right: f works outside the graph "
    "(detach, .data, .item), or branches right at this point"
)


class EngineCheck:
    """A function of some leaves. `outputs` names each element of what `run` returned."""

    def __init__(
        self, run: Callable[[], Any], inputs: dict[str, Value], outputs: dict[str, Any], rtol: float
    ) -> None:
        self._run, self._inputs, self._rtol = run, inputs, rtol
        self._outputs = {name: as_value(y, name) for name, y in outputs.items()}
        if not self._outputs:
            raise ValueError("f returned no numbers, so there is nothing to check")
        self._numbers = _numbers(list(self._outputs.values()))
        again, self._is_whole = record(lambda: flatten(run()), inputs.values())
        if repr(_numbers(again)) != repr(self._numbers):  # as text, so that NaN equals NaN
            raise ValueError(UNREPEATABLE)
        self.rules = Rules(self._outputs.values(), rtol)
        self._tolerance = tolerance(DOUBLE, rtol)

    def report(self) -> Report:
        """Check each output along each input. Of many outputs, skip those that it leaves alone."""
        for y in self._outputs.values():
            if not math.isfinite(y.data):
                return Report(obstacle=str(not_finite(y, gradients(y), [])))
        try:
            return Report(self._partials())
        finally:
            self._run()  # leave whatever f keeps as an ordinary call would

    def _partials(self) -> Iterator[Partial]:
        every_grads = [gradients(y) for y in self._outputs.values()]
        for name, x in self._inputs.items():
            rates, along = self.rules.rates(x), self._along(x)
            for j, ((output, y), grads) in enumerate(zip(self._outputs.items(), every_grads)):
                if y not in rates and self._is_whole and len(every_grads) > 1:
                    continue
                chain = self.rules.chain(rates, grads, y)
                slope = float(grads.get(x, 0.0))
                partial = Partial(output, name, x.data, slope, chain.slope, chain.error)
                _blame(partial, chain)
                if not math.isfinite(slope):
                    yield partial._replace(doubt=str(not_finite(y, grads, [x])))
                    continue
                partial = self._settle(partial, chain, lambda at, f=along, j=j: f(at)[j])  # type: ignore[misc]
                if y in rates or partial.doubt or len(every_grads) == 1:
                    yield partial

    def _settle(self, partial: Partial, chain: Chain, f: Callable[[float], float]) -> Partial:
        """Confirm a partial from its chain of rules or, failing that, by running `f` itself."""
        claim = Claim(partial.gradient, chain.slack, self._tolerance)
        doubts = {
            e: found for e, found in chain.findings.items() if found.verdict is not Verdict.RIGHT
        }
        is_smooth = all(found.verdict is Verdict.ROUNDING for found in doubts.values())
        # A rule that could not be measured must be too small to matter.
        allowed = (5 * TIGHT if doubts else self._tolerance) * abs(claim.slope)
        # Terms that cancel leave only rounding, which is as good as 0 if f itself is far larger.
        cancels = abs(claim.slope) <= claim.slack
        is_nothing = cancels and claim.slack * abs(partial.at) <= TIGHT * abs(f(partial.at))
        is_sharp = chain.error <= allowed or (is_nothing and not doubts)
        is_proof = self._is_whole and is_smooth and is_sharp
        if is_proof and abs(chain.slope - claim.slope) <= 2 * chain.error:
            return partial

        size = 0.0 if cancels and claim.slack and not is_nothing else chain.size
        found = judge(claim, Curve(f, partial.at, size, rtol=self._rtol))
        partial = partial._replace(numeric=found.slope, error=found.error)
        if found.verdict is Verdict.RIGHT:
            return partial
        if found.verdict is not Verdict.WRONG:
            return partial._replace(doubt=found.verdict.value)
        if is_proof and found.admits(chain.slope, chain.error):
            raise GradientError(
                f"{partial.mismatch('backward')}\n"
                "Every rule is right, so the fault is in how the backward pass combines them"
            )
        if not doubts:
            return partial._replace(doubt=Verdict.ROUNDING.value if self._is_whole else OUTSIDE)
        edge = min(doubts, key=lambda edge: doubts[edge].verdict is Verdict.ROUNDING)
        return partial._replace(
            doubt=f"the numbers differ, but at {_call(edge)} {doubts[edge].verdict.value}"
        )

    def _along(self, x: Value) -> Callable[[float], list[float]]:
        """Return the outputs as a function of `x` alone. They are NaN where `f` fails."""
        start = x.data

        @cache
        def moved(number: float) -> list[float]:
            if number == start:
                return self._numbers
            try:
                x.data = number
                found = _numbers(flatten(self._run()))
            except Exception:  # the user did not ask for this point, so it is no fault of theirs
                found = []
            finally:
                x.data = start
            return found if len(found) == len(self._numbers) else [math.nan] * len(self._numbers)

        return moved


def _numbers(results: list[Any]) -> list[float]:
    return [as_value(y, "f").data for y in results]


def _blame(partial: Partial, chain: Chain) -> None:
    """Raise if a rule on the way is wrong on its own."""
    for edge, found in chain.findings.items():
        if found.verdict is Verdict.WRONG:
            op: Any = edge.node.op
            along = f" along operand {edge.position + 1}" if len(edge.node.numbers) > 1 else ""
            truth = f", and finite differences give {found.slope:.9g}"
            fault = (
                f"The rule of {op.name!r} is at fault: for {_call(edge)} it gives a slope of "
                f"{edge.slope:.9g}{along}{truth if found.error < math.inf else ''}"
            )
            shows = abs(partial.numeric - partial.gradient) > partial.error
            raise GradientError(f"{partial.mismatch('backward')}\n{fault}" if shows else fault, op)


def _call(edge: Edge) -> str:
    node: Any = edge.node
    return describe(node.op, node.operands, node.numbers)
