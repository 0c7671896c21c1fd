"""Join runs of lines into formulas, each of which is one instruction that keeps to the registers.

LLVM takes far longer to build an operation than the kernel takes to run it. But long programs
repeat themselves, step after step and unit after unit, so a few formulas cover most of their lines.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import Any
from zlib import crc32

import numpy as np

from autograd.compiler.native.elementwise import Formula, run_formula, size_of
from autograd.compiler.native.kernel import Step
from autograd.compiler.program import LITERALS, Line, Program

_SMALLEST, _LARGEST = 12, 40  # the size of a formula
_BUDGET = 500  # the size of all of them
_NEGLIGIBLE = 2000  # so much work hides one instruction more
_MOST_WAITING = 8  # lines that move down together to their user


def fuse(
    program: Program,
    order: Sequence[int | Step],
    scalars: Collection[int],
    kept: Collection[int],
    often: bool,
) -> list[Step]:
    """Turn the bare lines of `order` into steps. The `kept` lines are stored, even if unused.

    Say if the code will run `often`, on many examples or weights.
    """
    lines = program.lines
    literals = {program.constant(x): repr(x) for x in LITERALS}
    order = _bring_together(lines, order, kept)
    last_use = {
        operand: n
        for n, x in enumerate(order)
        for operand in (x.operands if isinstance(x, Step) else lines[x][1])
    } | dict.fromkeys(kept, len(order))

    def step_of(run: Sequence[int], end: int) -> Step:
        """Describe the lines that come just before position `end` of the order."""
        formula, results, operands, work = [], [], [], 0
        numbered: dict[int, int] = {}
        for i in run:
            op, given = lines[i]
            args: list[int | str] = []
            for x in given:
                if x in numbered:
                    args.append(numbered[x])
                    continue
                numbered[x] = len(numbered)
                if x in literals:
                    args.append(literals[x])
                else:
                    args.append("scalar" if x in scalars else "row")
                    operands.append(x)
            numbered[i] = len(numbered)
            if stored := last_use.get(i, 0) >= end:
                results.append(i)
            formula.append((op, tuple(args), stored))
            work += size_of(op)
        return Step((run_formula, tuple(formula)), (), results, operands, 2 * work)

    pieces: list[tuple[Step, Sequence[int], int]] = []
    end = 0
    for kind, group in groupby(order, type):
        items: list[Any] = list(group)
        if kind is Step:
            pieces += [(step, (), 0) for step in items]
            end += len(items)
            continue
        for part in _cut(program, items):
            end += len(part)
            pieces.append((step_of(part, end), part, end))

    # In a single call, only much of the same is worth the time that LLVM takes.
    least = max(sum(step.work for step, _, _ in pieces) // _NEGLIGIBLE, 1 if often else 60)
    chosen = _choose(Counter(step.kind[1] for step, run, _ in pieces if run), least)
    steps = []
    for step, run, end in pieces:
        if len(run) < 2 or step.kind[1] in chosen:
            steps.append(step)
        else:
            steps += [step_of([i], n) for n, i in enumerate(run, end - len(run) + 1)]
    return steps


def _bring_together(
    lines: Sequence[Line], order: Sequence[int | Step], kept: Collection[int]
) -> list[int | Step]:
    """Move lines that gain by sharing a formula.

    Costly functions of one operand, such as tanh and its slope, join the first of them. Any other
    line moves down to its only user.
    """
    bare = [x for x in order if not isinstance(x, Step)]
    users = Counter(i for x in bare for i in set(lines[x][1]))
    stays = set(kept).union(*(x.operands for x in order if isinstance(x, Step)))
    alike: dict[tuple[int, ...], list[int]] = {}
    for i in bare:
        if size_of(lines[i][0]) > 1:
            alike.setdefault(lines[i][1], []).append(i)
    waiting: dict[int, list[int]] = {}
    found: list[int | Step] = []
    for x in order:
        if isinstance(x, Step):
            found.append(x)
            continue
        op, operands = lines[x]
        tree = [i for operand in operands for i in waiting.pop(operand, ())] + [x]
        if size_of(op) > 1 and len(alike[operands]) > 1:
            first, *others = alike[operands]
            found += tree + others if x == first else ()
        # A copy is made in good time, before its source is overwritten.
        elif users[x] == 1 and x not in stays and op != "copy" and len(tree) < _MOST_WAITING:
            waiting[x] = tree
        else:
            found += tree
    return found


def _size(op: str, args: Sequence[object]) -> int:
    return len(args) // 2 if op in ("dot", "share") else size_of(op)


def _cut(program: Program, run: list[int]) -> Iterator[list[int]]:
    """Cut where the nearby operations have the lowest hash, so that every repeat is cut alike."""
    lines = [program.lines[i] for i in run]
    ends = list(accumulate([_size(*line) for line in lines], initial=0))
    start, marks = 0, list[int]()
    if ends[-1] > _LARGEST:
        codes = np.array([crc32(op.encode()) + len(args) for op, args in lines], np.int64)
        hashes = np.convolve(codes, [1, 1009, 31, 70001, 257], "same")[: len(run)] % 65521
        joined = [False, *(a[1] == b[1] for a, b in pairwise(lines))]
        marks = np.where(joined, 65521, hashes).tolist()
    while ends[-1] - ends[start] > _LARGEST and start + 1 < len(run):
        low = min(max(bisect_right(ends, ends[start] + _SMALLEST) - 1, start + 1), len(run) - 1)
        window = marks[low : max(bisect_right(ends, ends[start] + _LARGEST), low + 1)]
        yield run[start : (start := low + window.index(min(window)))]
    yield run[start:]


def _choose(counts: Counter[Formula], least: int) -> set[Formula]:
    """Spend the budget where it saves the most instructions. Other lines run one by one."""
    sizes = {formula: sum(_size(op, args) for op, args, _ in formula) for formula in counts}
    saved = {formula: count * (len(formula) - 1) for formula, count in counts.items()}
    chosen, spent = set(), 0
    for formula in sorted(counts, key=lambda f: -saved[f] / sizes[f]):
        if saved[formula] >= least and spent + sizes[formula] <= _BUDGET:
            chosen.add(formula)
            spent += sizes[formula]
    return chosen
