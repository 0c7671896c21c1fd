"""What a function did, as a list of steps. A step is known by its index."""

import math
from collections.abc import Sequence
from operator import is_

from autograd.core.errors import MATH_ERRORS
from autograd.core.op import Op
from autograd.core.value import Value

type Step = tuple[Op | str, tuple[int, ...], int]
"""An operation, the steps whose results it takes, and its *guard*: the step that tells whether a
failure here counts. In place of an `Op` stands a name for what has no rule: a source ("input",
"seed", "leaf", "constant"), a comparison ("lt", "eq", ...), "detach", "require", "finite",
"bag" or "share"."""

ZERO, ONE = 0, 1
"""The steps that hold these constants. As guards, they mean never and always."""


class Recording:
    """Unlike a `Program`, it keeps each `Op` whole, so that it can be differentiated."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.inputs: list[int] = []
        self.seeds: list[int] = []
        self.outputs: list[int] = []
        self.constants: dict[int, float] = {}
        self.leaves: dict[int, Value] = {}
        """The Values that were made outside the function."""
        self._known: dict[object, int] = {}
        self.constant(0.0)
        self.constant(1.0)

    @property
    def size(self) -> int:
        """Count the steps."""
        return len(self.steps)

    def add(self, op: Op | str, args: tuple[int, ...] = (), guard: int = ZERO) -> int:
        """Add a step."""
        self.steps.append((op, args, guard))
        return len(self.steps) - 1

    def input(self) -> int:
        """Add a number that each call supplies."""
        self.inputs.append(self.add("input"))
        return self.inputs[-1]

    def add_seeds(self, count: int) -> list[int]:
        """Add numbers that are each 1 in turn, with the others 0: see `Program.seeds`."""
        if count == 1:
            return [ONE]
        self.seeds = [self.add("seed") for _ in range(count)]
        return self.seeds

    def add_leaves(self, values: Sequence[Value]) -> range:
        """Add Values whose numbers are to be read on each call."""
        added = range(self.size, self.size + len(values))
        self.steps += [("leaf", (), ZERO)] * len(values)
        self.leaves.update(zip(added, values))
        return added

    def constant(self, x: float) -> int:
        """Return the step that holds `x`."""
        key = x if x and x == x else repr(x)  # 0.0 equals -0.0, and NaN equals nothing
        if (step := self._known.get(key)) is None:
            step = self._known[key] = self.add("constant")
            self.constants[step] = x
        return step

    def include(self, other: Recording, inputs: Sequence[int]) -> list[int]:
        """Add the steps of `other`, unguarded, with these for its inputs. Return its outputs."""
        constants, found = self.constants, [ZERO, ONE, *inputs]
        for step, (op, args, _) in enumerate(other.steps[len(found) :], len(found)):
            args = tuple([found[i] for i in args])
            if op == "constant":
                found.append(self.constant(other.constants[step]))
            elif isinstance(op, Op) and all(i in constants for i in args):
                found.append(self.constant(number_or_nan(op, [constants[i] for i in args])))
            elif op == "eq" and all(i in constants for i in args):
                found.append(ONE if constants[args[0]] == constants[args[1]] else ZERO)
            else:
                found.append(self.add(op, args))
        return [found[i] for i in other.outputs]

    def copy(self) -> Recording:
        """Return a recording that can be added to without changing this one."""
        twin = Recording()
        vars(twin).update({name: part.copy() for name, part in vars(self).items()})
        return twin

    def same_as(self, other: Recording) -> bool:
        """Tell whether both took the same steps from the same numbers and Values."""
        return (
            (self.steps, self.outputs, self._known) == (other.steps, other.outputs, other._known)
        ) and all(map(is_, self.leaves.values(), other.leaves.values()))


def number_or_nan(op: Op, numbers: Sequence[float]) -> float:
    """Compute `op` as compiled code does, which goes on where eager code would raise."""
    try:
        return op.forward(*numbers)  # type: ignore[no-any-return]
    except MATH_ERRORS:
        return math.nan
