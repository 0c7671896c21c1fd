"""Find out whether the graph that a function builds is the whole function, near this point."""

import random
from collections.abc import Callable, Collection
from typing import Any

from autograd.core.backward import topological_order
from autograd.core.edges import downstream
from autograd.core.leaves import peek, read_data, write_data
from autograd.core.observing import OBSERVER
from autograd.core.op import Op
from autograd.core.value import Scalar, Value


class _Recorder:
    """An observer that notes each way for a number to reach the result outside the graph."""

    def __init__(self) -> None:
        self.made: set[Value] = set()
        self.escaped: set[Value] = set()

    def make(self, op: Op, operands: tuple[Scalar, ...], numbers: tuple[float, ...]) -> Value:
        self.made.add(node := Value(op.evaluate(operands, numbers), "", op, operands, numbers))
        return node

    def expose(self, value: Value) -> None:
        self.escaped.add(value)

    def compare(self, test: Callable[[float, float], bool], a: Value, b: Scalar) -> bool:
        left, right = peek(a), peek(b) if isinstance(b, Value) else b
        if left == right:  # any other comparison has the same answer nearby
            self.escaped.update(x for x in (a, b) if isinstance(x, Value))
        return test(left, right)


def record(run: Callable[[], list[Any]], inputs: Collection[Value]) -> tuple[list[Any], bool]:
    """Call `run`. Give its results, and whether they depend on `inputs` through the graph alone.

    >>> x = Value(2.0)
    >>> record(lambda: [x * x], [x])[1], record(lambda: [x * x.data], [x])[1]
    (True, False)
    """
    token = OBSERVER.set(recorder := _Recorder())
    try:
        results = run()
    finally:
        OBSERVER.reset(token)
    roots = [y for y in results if isinstance(y, Value)]
    moving = downstream(topological_order(*roots, *recorder.escaped), inputs)
    is_detached = any(node.op is None for node in recorder.made)
    is_whole = recorder.escaped.isdisjoint(moving) and not is_detached
    return results, is_whole and _replays(run, results, moving, inputs)


def _replays(
    run: Callable[[], list[Any]], results: list[Any], moving: list[Value], inputs: Collection[Value]
) -> bool:
    """Confirm at a point nearby that the graph gives what `run` does, to the last bit.

    The observer does not see into another thread, or into nodes that were made before the call.
    """
    rng, leaves = random.Random(0), list(inputs)
    start = read_data(leaves)
    moved: dict[Any, float] = {
        x: x.data + (x.data or 1e-3) * rng.uniform(1e-7, 1e-6) for x in leaves
    }
    try:
        for node in moving:
            if node.op is not None:
                moved[node] = node.op(*map(moved.get, node.operands, node.numbers))
        expected = [moved.get(y, y.data) if isinstance(y, Value) else y for y in results]
        write_data(leaves, [moved[x] for x in leaves])
        return [y.data if isinstance(y, Value) else y for y in run()] == expected
    except Exception:  # the user did not ask for this point, so it is no fault of theirs
        return False
    finally:
        write_data(leaves, start)
