"""How often gradcheck cries wolf, gives up, or misses a planted error, beside PyTorch's check.

Exits with status 1 on a false alarm. PyTorch's columns are left out where it is not installed.
"""

import argparse
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

from timing import header, row, seconds

import nn
from autograd import OPS, Op, Value, gradcheck
from autograd.check import GradientError, Report
from autograd.check.program import PICKS, Program, arities
from autograd.core.errors import MATH_ERRORS

KINKED = {"abs", "relu", "maximum", "minimum", "where"}
POWERS = {"exp", "**"}  # a few in a row make numbers so large that an input no longer shows
ERRORS = {"a sign flip": -1.0, "a factor 2": 2.0, "0.1%": 1.001}
Case = tuple[Program, list[float]]


def any_size(rng: random.Random) -> float:
    return 0.0 if rng.random() < 0.1 else rng.choice((-1, 1)) * 10 ** rng.uniform(-6, 6)


def order_one(rng: random.Random) -> float:
    return rng.choice((-1, 1)) * rng.uniform(0.1, 3)


def sample(
    count: int, names: list[str], number: Callable[..., float], using: str = ""
) -> list[Case]:
    """Draw programs of 1 to 12 operations until `count` have a finite value and gradient."""
    rng, cases = random.Random(f"{names} {using}"), []
    while len(cases) < count:
        ops = [OPS[name] for name in rng.choices(names, k=rng.randint(1, 12))]
        if using:
            ops[rng.randrange(len(ops))] = OPS[using]
        steps = [(op, rng.choices(PICKS, k=rng.choice(arities(op)))) for op in ops]
        program = Program.wire(rng.randint(1, 3), steps)
        xs = [number(rng) for _ in range(program.inputs)]
        try:
            slopes(program, xs)
        except (*MATH_ERRORS, FloatingPointError):
            continue
        cases.append((program, xs))
    return cases


def slopes(program: Program, xs: list[float]) -> list[float]:
    leaves = [Value(x) for x in xs]
    (program(*leaves) + Value(0.0)).backward()
    return [x.grad for x in leaves]


def torch_rejects(program: Program, xs: list[float]) -> bool:
    """Run PyTorch's check, at its defaults, on this engine's values and gradients."""
    import torch

    class Wrapped(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, x: Any) -> Any:
            try:
                return x.new_tensor(program(*x.tolist()))
            except MATH_ERRORS:
                return x.new_tensor(float("nan"))

        @staticmethod
        def backward(context: Any, upstream: Any) -> Any:
            return upstream * upstream.new_tensor(slopes(program, xs))

    x = torch.tensor(xs, dtype=torch.float64, requires_grad=True)
    return not torch.autograd.gradcheck(Wrapped.apply, x, raise_exception=False)


def share(part: int, whole: int) -> str:
    return f"{part:,} ({part / max(whole, 1):.2%})"


def second_order(program: Program, *xs: float) -> Report:
    return gradcheck(program, *xs, order=2)


def by_hand(program: Program, *xs: float, f: Any = None) -> Report:
    return gradcheck(f or program, *xs, gradient=lambda *xs: slopes(program, list(xs)))


def without_graph(program: Program, *xs: float) -> Report:
    return by_hand(program, *xs, f=lambda *xs: program(*map(float, xs)))


def correct_programs(title: str, cases: list[Case], check: Any, with_torch: bool) -> int:
    """Print one row about correct gradients, and return the number of false alarms."""
    alarms, partials = 0, []
    for program, xs in cases:
        try:
            partials += check(program, *xs).partials
        except GradientError as error:
            alarms += 1
            print(f"false alarm: {program} at {xs}: {error}", file=sys.stderr)
    unsure = sum(bool(p.doubt) for p in partials)
    cells = [title, f"{len(cases):,}", str(alarms), f"{len(partials):,}"]
    peer = share(sum(torch_rejects(*case) for case in cases), len(cases)) if with_torch else ""
    row(*cells, share(unsure, len(partials)), peer)
    return alarms


@contextmanager
def planted(op: Op, factor: float) -> Iterator[None]:
    rule = op.partials
    op.partials = lambda *numbers: [factor * slope for slope in rule(*numbers)]
    try:
        yield
    finally:
        op.partials = rule


def planted_errors(title: str, factor: float, count: int, with_torch: bool) -> None:
    """Print one row about programs whose gradient a planted error changes by 1e-6 or more."""
    found: Counter[str] = Counter()
    named = set()
    for name, op in OPS.items():
        for program, xs in sample(count, list(OPS), any_size, using=name):
            right = slopes(program, xs)
            with planted(op, factor):
                pairs = zip(right, slopes(program, xs), strict=True)
                if all(abs(a - b) <= 1e-6 * abs(a) for a, b in pairs):
                    continue
                found["all"] += 1
                found["torch"] += with_torch and torch_rejects(program, xs)
                try:
                    found["passed" if gradcheck(program, *xs) else "inconclusive"] += 1
                except GradientError as error:
                    found["named" if error.op is op else "misnamed"] += 1
                    named.add(op if error.op is op else None)
    cells = [share(found[key], found["all"]) for key in ("named", "misnamed", "inconclusive")]
    peer = share(found["torch"], found["all"]) if with_torch else ""
    passed = share(found["passed"], found["all"])
    row(title, f"{len(named - {None})} of {len(OPS)}", f"{found['all']:,}", *cells, passed, peer)


def speed() -> None:
    header("MLP, one example", "Parameters", "Seconds")
    for sizes in ([2, 4, 1], [2, 16, 16, 1], [2, 56, 56, 1]):
        model = nn.MLP(sizes[0], sizes[1:], rng=random.Random(0))
        check = partial(gradcheck, lambda m=model: (m([0.5, -1.2]) - 1) ** 2, parameters=model)
        (time,) = seconds(check, rounds=1 if sizes[1] > 16 else 5)
        row("-".join(map(str, sizes)), f"{len(model.parameters()):,}", f"{time:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=int, nargs="?", default=50_000)
    parser.add_argument("--no-torch", action="store_true")
    options = parser.parse_args()
    count, with_torch = options.programs, not options.no_torch and bool(find_spec("torch"))

    smooth = [name for name in OPS if name not in KINKED]
    tame = [name for name in smooth if name not in POWERS]
    header("Correct gradients", "Programs", "False alarms", "Partials", "Inconclusive", "PyTorch")
    everything = sample(count, list(OPS), any_size)
    some = everything[: count // 10]
    alarms = sum(
        correct_programs(title, cases, check, with_torch and check is gradcheck)
        for title, cases, check in [
            ("any operation, any size", everything, gradcheck),
            ("no kinks, order 1", sample(count // 10, smooth, order_one), gradcheck),
            ("no kinks or powers, order 1", sample(count // 10, tame, order_one), gradcheck),
            ("any, `order=2`", some, second_order),
            ("any, `gradient=`", some, by_hand),
        ]
    )
    # With no graph there is no second opinion, so this row is allowed its few alarms.
    correct_programs("any, `gradient=`, `f` on floats", some, without_graph, False)
    outcomes = ["Caught and named", "Misnamed", "Inconclusive", "Passed", "PyTorch rejects"]
    header("Planted error", "Operations caught", "Programs", *outcomes)
    for title, factor in ERRORS.items():
        planted_errors(title, factor, max(10, count // 500), with_torch)
    speed()
    sys.exit(alarms > 0)


if __name__ == "__main__":
    main()
