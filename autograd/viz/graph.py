"""What the pictures, the steps and the paths all need to know about a graph."""

from functools import cached_property

from autograd.core.backward import gradients
from autograd.core.faults import find_fault
from autograd.core.value import Value
from autograd.viz import text


def require_value(x: object, call: str) -> None:
    """Raise a `TypeError` unless `x` is a single Value."""
    if not isinstance(x, Value):
        hint = "; pick one output, or add them up with sum" if hasattr(x, "__len__") else ""
        raise TypeError(f"{call} needs a Value, got {type(x).__name__}{hint}")


class Graph:
    """All that `root` was computed from, with the gradients of one pass. Changes no `.grad`."""

    def __init__(self, root: Value) -> None:
        self.root = root
        self.grads = gradients(root)
        self.nodes = list(self.grads)
        self.names = text.names(self.nodes)

    @cached_property
    def inputs(self) -> dict[Value, list[Value]]:
        """The operands of each node, without the plain numbers."""
        return {
            node: [x for x in node.operands if isinstance(x, Value)] if node.op else []
            for node in self.nodes
        }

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
        held = {self.root: self.root.data}
        for node in self.nodes:
            if node.op:
                pairs = zip(node.operands, node.numbers, strict=True)
                held.update(pair for pair in pairs if isinstance(pair[0], Value))  # type: ignore[misc]
        return held

    @cached_property
    def fault(self) -> tuple[Value, str] | None:
        """The node that would make `backward` fail, and what it did."""
        # Zero times a finite number is 0, so this finds any other in one quick sweep.
        if self.root.data * 0 + sum(g * 0 for g in self.grads.values()) == 0:
            return None
        found = find_fault(self.root, self.grads, [x for x in self.nodes if x.op is None])
        return found and (found[0], text.printable(found[1]))
