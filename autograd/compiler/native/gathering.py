"""In a single call, run many independent calls of one costly function side by side.

A vector form may round otherwise than the C library. So this is only for lines that lead to slopes
alone: the function's own value, and each comparison, keep the bits of eager code.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from autograd.compiler.native.elementwise import run_each
from autograd.compiler.native.emit import vector_width
from autograd.compiler.native.functions import VECTOR_FORMS
from autograd.compiler.native.kernel import Step
from autograd.compiler.program import COMPARISONS, Line, Program

_ENOUGH = 32  # calls

type Order = Sequence[int | Step]


def gatherable(program: Program, exact: Iterable[int]) -> set[int]:
    """Find the calls that have a vector form, and that nothing `exact` depends on."""
    lines, needed, found = program.lines, set(exact), set()
    for i in reversed(range(len(lines))):
        op, operands = lines[i]
        if i in needed or (op in COMPARISONS and operands[0] != operands[1]):
            needed.update(operands)
        elif op in VECTOR_FORMS and len(operands) == 1:
            found.add(i)
    return found


def gather(lines: Sequence[Line], order: Order, calls: Collection[int]) -> Order:
    """Reorder by how many of `calls` must come first, and make one step of those that are alike."""
    if len(calls) < _ENOUGH:
        return order
    depths = _depths(lines, order, calls)
    kinds = {i: (lines[i][0], depths[i]) for i in calls if i in depths}
    counts = Counter(kinds.values())
    calls = {i for i, kind in kinds.items() if counts[kind] >= _ENOUGH}
    depths = _depths(lines, order, calls)
    alike: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    others: dict[int, list[int | Step]] = defaultdict(list)
    for x in order:
        if isinstance(x, int) and x in calls:
            alike[depths[x]][lines[x][0]].append(x)
        else:
            others[depths[x.results[0] if isinstance(x, Step) else x]].append(x)
    found: list[int | Step] = []
    for depth in range(max(depths.values(), default=0) + 1):
        for op, results in alike[depth].items():
            results += results[-1:] * (-len(results) % vector_width())
            operands = [lines[i][1][0] for i in results]
            found.append(Step((run_each, op), [len(results)], results, operands, 10 * len(results)))
        found += others[depth]
    return found


def _depths(lines: Sequence[Line], order: Order, calls: Collection[int]) -> dict[int, int]:
    """For each result, count the `calls` on the longest way to it."""
    depths: dict[int, int] = {}
    for x in order:
        results, operands = (x.results, x.operands) if isinstance(x, Step) else ([x], lines[x][1])
        depth = max([depths.get(i, 0) for i in operands], default=0) + (results[0] in calls)
        depths.update(dict.fromkeys(results, depth))
    return depths
