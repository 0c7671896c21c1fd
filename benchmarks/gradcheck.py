"""How often gradcheck cries wolf, gives up, or misses a planted error, beside PyTorch's check.

Exits with status 1 on a false alarm, or on a planted error that passes. PyTorch's columns are left
out where it is not installed.
"""

import argparse
import math
import random
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from importlib.util import find_spec
from typing import Any, NamedTuple

from timing import header, row
lazy import torch

import nn
from autograd import OPS, GradientError, Op, Value, gradcheck, jvp
from autograd.check import Report
from autograd.check.random_programs import PICKS, RandomProgram, arities
from autograd.core.errors import MATH_ERRORS

ERRORS = {"a sign flip": -1.0, "a factor 2": 2.0, "0.1%": 1.001}
bump = Op(
    "bump",
    lambda u: u * math.exp(-u * u),
    lambda y, u: ((1 - 2 * u * u) * math.exp(-u * u),),
)


class Case(NamedTuple):
    """A function of Values or floats, a point, and the operation to plant an error in."""

    f: Callable[..., Any]
    xs: list[float]
    text: str
    op: Op

    def slopes(self, *xs: float) -> list[float]:
        leaves = [Value(x) for x in xs]
        if isinstance(y := self.f(*leaves), Value):
            y.backward()
        return [x.grad for x in leaves]


def any_size(rng: random.Random) -> float:
    return 0.0 if rng.random() < 0.1 else rng.choice((-1, 1)) * 10 ** rng.uniform(-6, 6)


def order_one(rng: random.Random) -> float:
    return rng.choice((-1, 1)) * rng.uniform(0.1, 3)


def program(rng: random.Random, op: Op, number: Callable[..., float] = any_size) -> Case:
    """Draw `op` and up to 11 more operations, evenly from the table."""
    ops = rng.choices(list(OPS.values()), k=rng.randint(1, 12))
    ops[rng.randrange(len(ops))] = op
    steps = [(op, rng.choices(PICKS, k=rng.choice(arities(op)))) for op in ops]
    f = RandomProgram.wire(rng.randint(1, 3), steps)
    return Case(f, [number(rng) for _ in range(f.inputs)], repr(f), op)


def extreme_units(rng: random.Random, op: Op) -> Case:
    """Give each input of a program, and its result, a unit from 1e-30 to 1e30."""
    f, xs, text, _ = program(rng, op, order_one)
    *units, unit = [10 ** rng.uniform(-30, 30) for _ in range(len(xs) + 1)]

    def scaled(*xs: Any) -> Any:
        return unit * f(*[x / u for x, u in zip(xs, units)])

    return Case(scaled, [x * u for x, u in zip(xs, units)], f"{text} in {units}, {unit}", op)


def narrow_feature(rng: random.Random, _: Op) -> Case:
    """Put a bump on a line, 1e-2 to 1e-9 as wide as its distance from 0, and stand on it."""
    centre = any_size(rng)
    width = (abs(centre) or 1.0) * 10 ** rng.uniform(-9, -2)
    height = width * 10 ** rng.uniform(0.5, 4)

    def f(x: Any) -> Any:
        return x + height * bump((x - centre) / width)

    text = f"x + {height} * bump((x - {centre}) / {width})"
    return Case(f, [centre + width * rng.uniform(-0.5, 0.5)], text, bump)


def sample(family: Callable[..., Case], count: int, seed: str) -> Iterator[Case]:
    """Take each operation in turn, and draw until the value and the gradient are finite."""
    rng, ops = random.Random(seed), list(OPS.values())
    for i in range(count):
        while True:
            case = family(rng, ops[i % len(ops)])
            try:
                case.slopes(*case.xs)
            except (*MATH_ERRORS, FloatingPointError):
                continue
            yield case
            break


def engine(case: Case, order: int = 1) -> Report:
    return gradcheck(case.f, *case.xs, order=order)


def on_floats(case: Case) -> Report:
    """The checker sees no graph: only a function of floats, and another for its gradient."""
    return gradcheck(lambda *xs: case.f(*map(float, xs)), *case.xs, gradient=case.slopes)


def torch_rejects(case: Case) -> bool:
    """Run PyTorch's check, at its defaults, on this engine's values and gradients."""
    slopes = case.slopes(*case.xs)

    class Wrapped(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, x: Any) -> Any:
            try:
                return x.new_tensor(case.f(*x.tolist()))
            except MATH_ERRORS:
                return x.new_tensor(math.nan)

        @staticmethod
        def backward(context: Any, upstream: Any) -> Any:
            return upstream * upstream.new_tensor(slopes)

    x = torch.tensor(case.xs, dtype=torch.float64, requires_grad=True)
    return not torch.autograd.gradcheck(Wrapped.apply, x, raise_exception=False)


def loses_digits(case: Case) -> bool:
    """Tell whether forward mode disagrees with `backward`, as where that adds 1 + 1e-20 - 1."""
    xs = [Value(x) for x in case.xs]
    forward = [jvp(case.f(*xs), x, 1.0).data for x in xs]
    return not all(map(partial(math.isclose, rel_tol=1e-3), forward, case.slopes(*case.xs)))


def share(part: int, whole: int) -> str:
    return f"{part:,} ({part / max(whole, 1):.2%})"


def correct(title: str, cases: Iterable[Case], check: Any, with_torch: bool) -> int:
    """Print one row about correct rules, and return the number of false alarms."""
    found: Counter[str] = Counter()
    for case in cases:
        found["all"] += 1
        found["torch"] += with_torch and torch_rejects(case)
        try:
            partials = check(case).partials
        except GradientError as error:
            kind = "true" if check is on_floats and loses_digits(case) else "false"
            found[kind] += 1
            print(f"{kind} alarm: {case.text} at {case.xs}: {error}", file=sys.stderr)
        else:
            found["partials"] += len(partials)
            found["unsure"] += sum(bool(p.doubt) for p in partials)
    counts = [f"{found[key]:,}" for key in ("all", "false", "true", "partials")]
    peer = share(found["torch"], found["all"]) if with_torch else ""
    row(title, *counts, share(found["unsure"], found["partials"]), peer)
    return found["false"]


@contextmanager
def planting(op: Op, factor: float) -> Iterator[None]:
    rule = op.partials
    op.partials = wraps(rule)(lambda *numbers: [factor * slope for slope in rule(*numbers)])
    try:
        yield
    finally:
        op.partials = rule


def planted(title: str, cases: Iterable[Case], check: Any, factor: float, with_torch: bool) -> int:
    """Print one row about a rule that is off by `factor`, and return how often that passed."""
    # With no graph there is no rule to see, so the gradient itself must be off by 0.1%.
    least = 1e-6 if check is engine else 0.99e-3
    found: Counter[str] = Counter()
    for case in cases:
        right = case.slopes(*case.xs)
        with planting(case.op, factor):
            try:
                pairs = list(zip(right, case.slopes(*case.xs)))
            except FloatingPointError:
                continue
            if all(abs(a - b) <= least * abs(a) for a, b in pairs):
                continue
            found["all"] += 1
            found["torch"] += with_torch and torch_rejects(case)
            try:
                outcome = "passed" if check(case) else "inconclusive"
            except GradientError as error:
                outcome = "caught" if error.op is case.op or check is not engine else "misnamed"
        found[outcome] += 1
        if outcome in ("passed", "misnamed"):
            print(f"{outcome}: {case.op} in {case.text} at {case.xs}: {pairs}", file=sys.stderr)
    outcomes = ("caught", "misnamed", "inconclusive", "passed")
    peer = share(found["all"] - found["torch"], found["all"]) if with_torch else ""
    row(title, f"{found['all']:,}", *[share(found[key], found["all"]) for key in outcomes], peer)
    return found["passed"]


def cpu_seconds(run: Callable[[], object]) -> str:
    """Give the best of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        assert run()
        times.append(time.process_time() - start)
    return f"{min(times):.2f}"


def speed(width: int, activation: str, with_torch: bool) -> None:
    """Time every partial of an MLP's loss on one example: ours, and then PyTorch's in PyTorch."""
    model = nn.MLP(2, [width, width, 1], activation=activation, rng=random.Random(0))
    cells = [
        cpu_seconds(lambda: gradcheck(lambda: (model([0.5, -1.2]) - 1) ** 2, parameters=model))
    ]
    if with_torch:
        torch.set_num_threads(1)
        weights = [
            torch.tensor(x, dtype=torch.float64, requires_grad=True)
            for x in model.state_dict().values()
        ]
        x, act = weights[0].new_tensor([0.5, -1.2]), getattr(torch, activation)

        def loss(w1: Any, b1: Any, w2: Any, b2: Any, w3: Any, b3: Any) -> Any:
            return ((w3 @ act(w2 @ act(w1 @ x + b1) + b2) + b3 - 1) ** 2).sum()

        cells.append(cpu_seconds(lambda: torch.autograd.gradcheck(loss, weights)))
    row(f"2-{width}-{width}-1, {activation}", f"{len(model.parameters()):,}", *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=int, nargs="?", default=50_000)
    parser.add_argument("--only", default="", help="the rows whose table or title has this text")
    parser.add_argument("--seed", default="")
    parser.add_argument("--no-torch", action="store_true")
    options = parser.parse_args()
    count, with_torch = options.programs, not options.no_torch and bool(find_spec("torch"))
    faults = 0

    columns = ["False alarms", "True alarms", "Partials", "Inconclusive", "PyTorch rejects"]
    header("Correct rules", "Programs", *columns)
    for title, family, size, check in [
        ("any size", program, count, engine),
        ("order 1", partial(program, number=order_one), count // 25, engine),
        ("narrow features", narrow_feature, count // 50, engine),
        ("extreme units", extreme_units, count // 50, engine),
        ("any size, `order=2`", program, count // 25, partial(engine, order=2)),
        ("any size, `gradient=`", program, count // 10, on_floats),
        ("narrow features, `gradient=`", narrow_feature, count // 50, on_floats),
        ("extreme units, `gradient=`", extreme_units, count // 50, on_floats),
    ]:
        if options.only in f"correct: {title}.":
            cases = sample(family, size, title + options.seed)
            faults += correct(title, cases, check, with_torch and "order=" not in title)

    outcomes = ["Caught", "Misnamed", "Inconclusive", "Passed", "PyTorch passes"]
    header("Planted error", "Programs", *outcomes)
    for title, family, size, check, factor in [
        *[(f"{name}, any size", program, count // 25, engine, k) for name, k in ERRORS.items()],
        ("a slope of 0, narrow features", narrow_feature, count // 50, engine, 0.0),
        ("0.1%, extreme units", extreme_units, count // 50, engine, 1.001),
        ("0.1%, any size, `gradient=`", program, count // 25, on_floats, 1.001),
        ("a slope of 0, narrow features, `gradient=`", narrow_feature, count // 50, on_floats, 0.0),
        ("0.1%, extreme units, `gradient=`", extreme_units, count // 50, on_floats, 1.001),
    ]:
        if options.only in f"planted: {title}.":
            cases = sample(family, size, title + options.seed)
            faults += planted(title, cases, check, factor, with_torch)

    if options.only in "speed":
        header("MLP, one example", "Parameters", "Seconds", *["PyTorch"] * with_torch)
        for width, activation in [(16, "relu"), (56, "relu"), (56, "tanh")]:
            speed(width, activation, with_torch)
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
