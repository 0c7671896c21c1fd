"""What the pictures, the steps and the paths all need to know about a graph."""

from functools import cached_property
from math import isnan
from typing import Any

from autograd.core.backward import gradients, topological_order
from autograd.core.faults import find_fault
from autograd.core.table import sum_op
from autograd.core.value import Value
from autograd.nested import paths
from autograd.viz import text
from autograd.viz.folding.boxes import Box
from autograd.viz.records import Records


def require_value(x: object, call: str) -> None:
    """Raise a `TypeError` unless `x` is a single Value."""
    if not isinstance(x, Value):
        hint = "; pick one output, or add them up with sum" if hasattr(x, "__len__") else ""
        raise TypeError(f"{call} needs a Value, got {type(x).__name__}{hint}")


class Graph:
    """All that a Value, or nested lists of them, were computed from. Changes no `.grad`."""

    def __init__(self, results: Any) -> None:
        found = [(x, path) for path, x in paths(results) if isinstance(x, Value)]
        self.roots = tuple({x: None for x, _ in found})
        self.root = self.roots[0]
        self.places = {x: path for x, path in found if all(type(i) is int for i in path)}
        """Where each root stands among the `results`."""
        self.nodes = topological_order(*self.roots)
        self.boxes: dict[str, list[Box]] = {}
        """By level, for those that `fold` has tried."""

    @cached_property
    def grads(self) -> dict[Value, float]:
        """The gradients of one pass back from `root`."""
        return gradients(self.root)

    @cached_property
    def order(self) -> dict[Value, int]:
        """Where each node stands among `nodes`."""
        return {node: i for i, node in enumerate(self.nodes)}

    @cached_property
    def records(self) -> Records:
        """What the nodes' marks say."""
        return Records(self.users, self.roots)

    @cached_property
    def names(self) -> dict[Value, str]:
        """A different name for each node."""
        return text.names(self.nodes, self.records.labels(self.nodes))

    @cached_property
    def inputs(self) -> dict[Value, list[Value]]:
        """The operands of each node, without the plain numbers."""
        return {node: [x for x in node.operands if isinstance(x, Value)] for node in self.nodes}

    @cached_property
    def users(self) -> dict[Value, list[Value]]:
        """The nodes made from each node, each once, in topological order."""
        users: dict[Value, list[Value]] = {node: [] for node in self.nodes}
        for node, operands in self.inputs.items():
            for x in dict.fromkeys(operands):
                users[x].append(node)
        return users

    @cached_property
    def values(self) -> dict[Value, float]:
        """The number that each node held when it was used: a leaf may have been updated since."""
        held: dict[object, float] = {root: root.data for root in self.roots}
        for node in self.nodes:
            held.update(zip(node.operands, node.numbers))
        return {node: held[node] for node in self.nodes}

    @cached_property
    def changed(self) -> str:
        """A warning, if some leaf's `data` is no longer a number that the graph used."""
        now: dict[object, float] = {x: x.data for x in self.nodes if x.op is None}
        found: dict[Any, None] = {
            x: None
            for node in self.nodes
            for x, then in zip(node.operands, node.numbers)
            if now.get(x, then) != then and not (isnan(then) and isnan(now.get(x, then)))
        }
        if not found:
            return ""
        first, others = text.shorten(self.names[next(iter(found))], 60), len(found) - 1
        which = f"{first} and {text.counted(others, 'other')} have" if others else f"{first} has"
        return f"{which} changed since this was computed. These are the old numbers."

    @cached_property
    def fault(self) -> tuple[Value, str] | None:
        """The node that would make `backward` fail, and what it did."""
        if len(self.roots) == 1:
            root, grads = self.root, self.grads
        else:  # one pass back from their mean serves them all
            root = sum_op(*(x * (1 / len(self.roots)) for x in self.roots))
            grads = gradients(root)
        # Zero times a finite number is 0, so this finds any other in one quick sweep.
        if root.data * 0 + sum(g * 0 for g in grads.values()) == 0:
            return None
        found = find_fault(root, grads, [x for x in self.nodes if x.op is None])
        return (found[0], text.printable(found[1])) if found and found[0] in self.users else None
