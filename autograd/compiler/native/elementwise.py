"""The operations that work lane by lane, and the instruction that runs a formula of them."""

import operator
from collections.abc import Callable
from functools import cache, partial, reduce
from itertools import count

from autograd.compiler.native.emit import DOUBLE, INT, Expr, choose, pack, repeat, vector_width
from autograd.compiler.native.functions import VECTOR_FORMS
from autograd.compiler.native.kernel import Machine, Numbers, not_finite
from autograd.compiler.native.libm import c_function
from autograd.core.op import OPS


def _from_math(name: str, *xs: Expr) -> Expr:
    """Call the C library, as Python's `math` does, unless a vector form takes these numbers."""
    x, function = xs[0], xs[0].constant(c_function(OPS[name]) or 0, INT)

    def each_lane() -> Expr:
        slots = [x.on_stack() for x in xs]

        def call(i: Expr) -> None:
            slots[0].at(i).store(function.invoke(DOUBLE, *(slot.at(i).load() for slot in slots)))

        repeat(function.like(x.lanes), call)
        return slots[0].load(x.ir.type)

    if x.lanes == 1:
        return function.invoke(DOUBLE, *xs)
    if name not in VECTOR_FORMS:
        return each_lane()
    form, declines = VECTOR_FORMS[name]
    y = form(*xs)
    if declines is None:
        return y
    # Lane by lane, so that an example's result never depends on its neighbours.
    declined = declines(*xs)
    return choose(declined.any(), lambda: declined.pick(each_lane(), y), lambda: y)


def _sech2(x: Expr) -> Expr:
    if x.lanes > 1:
        return VECTOR_FORMS["sech2"][0](x)
    small = _from_math("exp", -2.0 * abs(x))
    return 4.0 * small / ((1.0 + small) * (1.0 + small))


def _noise(key: Expr, n: Expr) -> Expr:
    """Repeat `autograd.core.noise`, bit for bit."""
    z = key.cast("fptosi", INT) * 0x9E3779B97F4A7C15 + n.cast("fptosi", INT) * 0xD1B54A32D192ED03
    z = (z ^ z.unsigned_shift(30)) * 0xBF58476D1CE4E5B9
    z = (z ^ z.unsigned_shift(27)) * 0x94D049BB133111EB
    z ^= z.unsigned_shift(31)
    return (z.unsigned_shift(12) | key.like(1.0).cast("bitcast", INT)).cast("bitcast", DOUBLE) - 1.0


def _dot(*xs: Expr) -> Expr:
    return reduce(operator.add, map(operator.mul, xs, xs[len(xs) // 2 :]), xs[0].like(0.0))


def _share(k: Expr, *pairs: Expr) -> Expr:
    amounts = [i.equals(k).pick(u, 0.0) for i, u in zip(pairs[::2], pairs[1::2], strict=True)]
    return reduce(operator.add, amounts, k.like(0.0))


def _one_if(test: Callable[[Expr, Expr], Expr], a: Expr, b: Expr) -> Expr:
    return test(a, b).pick(a.like(1.0), 0.0)


_OPERATIONS: dict[str, Callable[..., Expr]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "neg": operator.neg,
    "abs": abs,
    "sqrt": lambda x: x.call("llvm.sqrt"),
    "share": _share,
    "sech2": _sech2,
    "noise": _noise,
    "dot": _dot,
    "relu": lambda x: (x <= 0.0).pick(x.like(0.0), x),
    "max": lambda a, b: ((b > a) | b.differs(b)).pick(b, a),
    "min": lambda a, b: ((b < a) | b.differs(b)).pick(b, a),
    "lt": partial(_one_if, operator.lt),
    "le": partial(_one_if, operator.le),
    "eq": partial(_one_if, Expr.equals),
    "ne": partial(_one_if, Expr.differs),
    "where": lambda c, p, q: c.differs(0.0).pick(p, q),
    "copy": lambda x: x,
}


@cache
def size_of(op: str) -> int:
    """Estimate how much code an operation is, and so how long it takes to build and to run."""
    return 1 if op in ("check", *_OPERATIONS) and op not in ("sech2", "noise") else 10


type Formula = tuple[tuple[str, tuple[int | str, ...], bool], ...]
"""A few lines with their places left out, so that it stands for every repeat of them.

Each has its operation, its arguments, and whether its result is stored. Values are numbered as
they are first met. An argument is such a number, or else brings in a new value: a "row" or a
"scalar" from the next place on the tape, or a float as text.
"""


def run_formula(m: Machine, formula: Formula) -> None:
    """Tape: the places of the results, then of the operands."""
    results, operands = places_of(m, formula)

    def run(rows: Expr, doubt: Expr) -> list[Expr]:
        def write(n: int, y: Expr) -> None:
            rows.at(results[n]).store(y)

        return [doubt | evaluate(m, formula, operands, lambda n: rows.at(operands[n]), write)]

    doubt = m.each_block(run, m.no_doubt)
    if any(op == "check" for op, _, _ in formula):
        m.fail_on(*doubt)


def run_each(m: Machine, op: str) -> None:
    """Run a function on plain numbers, a vector at a time. Tape: n; n results; n operands."""
    count, side = m.number(), vector_width()
    results, operands = m.numbers(count), m.numbers(count)

    def run(n: Expr) -> None:
        first = n * side
        y = _from_math(op, pack([m.rows.at(operands[first + i]).load() for i in range(side)], side))
        for i in range(side):
            m.rows.at(results[first + i]).store(y.lane(i))

    repeat(count / side, run)


def places_of(m: Machine, formula: Formula) -> tuple[Numbers, Numbers]:
    """Read the places of a formula's results and operands from the tape."""
    results = m.numbers(sum(stored for _, _, stored in formula))
    return results, m.numbers(len(operands_of(formula)))


def operands_of(formula: Formula) -> list[int | str]:
    """List what a formula takes from memory: each a "row" or a "scalar"."""
    return [x for _, args, _ in formula for x in args if x in ("row", "scalar")]


def evaluate(
    m: Machine,
    formula: Formula,
    operands: Numbers,
    find_row: Callable[[int], Expr],
    write: Callable[[int, Expr], None],
) -> Expr:
    """Emit a formula for one block, and give the doubt that its checks raise."""
    values: list[Expr] = []
    read, written, doubt = count(), count(), m.no_doubt

    def value(x: int | str) -> Expr:
        if isinstance(x, int):
            return values[x]
        if x == "row":
            values.append(find_row(next(read)).load(m.row))
        elif x == "scalar":
            values.append(m.scalars.at(operands[next(read)]).load().spread(m.lanes))
        else:
            values.append(m.zeros.like(float(x)))
        return values[-1]

    for op, args, stored in formula:
        xs = list(map(value, args))
        if op == "check":
            y = doubt = doubt | not_finite(xs[0])
        else:
            y = _OPERATIONS.get(op, partial(_from_math, op))(*xs)
        values.append(y)
        if stored:
            write(next(written), y)
    return doubt
