"""What `steps` can show besides the backward pass: forward mode, and a step of gradient descent."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from autograd.core.choosing import where_op
from autograd.core.edges import Step, downstream, slopes
from autograd.core.errors import MATH_ERRORS
from autograd.core.modes import Edges, push_forward
from autograd.core.value import Value
from autograd.viz.graph import Graph
from autograd.viz.text import printable

# A comparison gives a bool and `data` a float, so no graph can tell whether they would now differ.
KEEPS_THE_REST = "Any if, where or detach keeps its old outcome."
KEEPS_BRANCHES = "Each where keeps its old branch, as does any if: a fresh run may differ."


def forward_steps(order: Iterable[Value], x: Value) -> Iterator[Step]:
    """Spell out forward mode along `x`. Here `upstream` is the operand's slope, `total` the node's.

    >>> x = Value(3.0)
    >>> [step.total for step in forward_steps([x, x * x], x)]
    [3.0, 6.0]
    """
    edges: Edges = {node: slopes(node) for node in downstream(order, [x])}
    rates = push_forward(edges, {x: 1.0})
    for node, local_slopes in edges.items():
        total = 0.0
        for i, (operand, local) in enumerate(zip(node.operands, map(float, local_slopes))):
            if isinstance(operand, Value) and operand in rates:
                upstream = float(rates[operand])
                total += upstream * local
                yield Step(node, operand, upstream, local, upstream * local, total, i)


class Update(NamedTuple):
    """One weight's step: `new` is `value - lr * grad`."""

    weight: Value
    value: float
    grad: float
    new: float


class Descent:
    """A step of gradient descent, and the same graph computed again after it. No Value changes."""

    def __init__(self, graph: Graph, weights: Iterable[Value], lr: float) -> None:
        self.lr = lr
        old = [(w, graph.values[w], float(graph.grads[w])) for w in weights]
        self.updates = tuple(Update(w, x, grad, x - lr * grad) for w, x, grad in old)
        self.values = {update.weight: update.new for update in self.updates}
        """The new number of each node that depends on a weight."""
        self.failures: dict[Value, str] = {}
        """What went wrong at each node that cannot be computed again."""
        for node in downstream(graph.nodes, self.values):
            if node.op:
                try:
                    self.values[node] = _compute(node, self.numbers(node))
                except MATH_ERRORS as error:
                    self.values[node], self.failures[node] = math.nan, printable(error)
        self.before, self.after = graph.values[graph.root], self.values[graph.root]
        chooses = any(node.op is where_op for node in graph.nodes)
        self.caveat = KEEPS_BRANCHES if chooses else KEEPS_THE_REST

    def numbers(self, node: Value) -> list[float]:
        """List what the operands of `node` hold after the step."""
        pairs = zip(node.operands, node.numbers)
        return [self.values.get(x, then) if isinstance(x, Value) else then for x, then in pairs]


def _compute(node: Value, numbers: list[float]) -> float:
    assert node.op is not None
    if node.op is where_op and bool(numbers[0]) != bool(node.numbers[0]):
        raise ValueError("a where now takes its other branch, which is not in the graph")
    return node.op.evaluate(node.operands, numbers)
