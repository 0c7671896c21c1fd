"""Fold a graph into few enough boxes to read, going by its structure and its labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import TopologicalSorter

from autograd.core.op import OPS
from autograd.core.value import Value
from autograd.viz.graph import Graph

LEVELS = ("value", "label", "neuron", "layer")
MOST_BOXES, MOST_LENGTH = 1_000, 10_000
# What still reads at a glance, for choosing a level.
LEGIBLE_BOXES, LEGIBLE_TANGLE, LEGIBLE_COLUMNS, LEGIBLE_ROWS = 64, 22, 24, 12
DEEPEST_BOX, MOST_INPUTS_TO_A_LAYER = 6, 6
# More layers than this are shown as a few stretches of layers.
MOST_LAYERS, STRETCHES = 12, 6

_ACTIVATIONS = {OPS[name] for name in ("tanh", "sigmoid", "relu", "softplus")}
_UNITS = {OPS["dot"], OPS["maximum"]}
_FLAT = {None, OPS["+"], OPS["-"], OPS["sum"]}
_INDEXED = re.compile(r"(.+?)((?:\[\d{1,9}(?:, ?\d{1,9})*\])+)")


@dataclass(eq=False)
class Box:
    """One box of a picture: the nodes whose numbers it shows, and those folded out of sight."""

    shown: list[Value] = field(default_factory=list)
    hidden: list[Value] = field(default_factory=list)


Link = tuple[Box, Box, int]
Placement = dict[Value, tuple[Hashable, bool]]
"""For each node, a key that it shares with the rest of its box, and whether it is shown."""


class Folding:
    """A graph at one level: its `boxes`, and the `links` that stand for the edges between them."""

    def __init__(self, graph: Graph, level: str, placement: Placement) -> None:
        self.graph, self.level = graph, level
        boxes: dict[Hashable, Box] = defaultdict(Box)
        self.box_of: dict[Value, Box] = {}
        for node in graph.nodes:
            key, shown = placement[node]
            box = self.box_of[node] = boxes[key]
            (box.shown if shown else box.hidden).append(node)
        self.boxes = list(boxes.values())

    def link(self, node: Value, operand: Value, position: int) -> Link:
        """Find the link that draws an edge. Between two plain nodes, each edge has its own."""
        source, target = self.box_of[operand], self.box_of[node]
        plain = not target.hidden and len(source.shown) == len(target.shown) == 1
        return source, target, position if plain else 0

    @cached_property
    def links(self) -> list[Link]:
        """The links, each once."""
        found = dict.fromkeys(
            self.link(node, x, position)
            for node in self.graph.nodes
            if node.op
            for position, x in enumerate(node.operands)
            if isinstance(x, Value)
        )
        return [link for link in found if link[0] is not link[1]]

    @property
    def tangle(self) -> int:
        """How many more links there are than in a tree, which can be drawn without a crossing."""
        return len(self.links) - len(self.boxes) + 1

    @cached_property
    def columns(self) -> dict[Box, int]:
        """Roughly where each box will stand, counted back from the result."""
        targets: dict[Box, list[Box]] = {box: [] for box in self.boxes}
        for source, target, _ in self.links:
            targets[source].append(target)
        columns: dict[Box, int] = {}
        for box in TopologicalSorter(targets).static_order():
            columns[box] = max((columns[target] + 1 for target in targets[box]), default=0)
        return columns

    @cached_property
    def length(self) -> int:
        """How many columns the links span in all, which is what a layout spends its time on."""
        return sum(self.columns[source] - self.columns[target] for source, target, _ in self.links)

    def is_legible(self) -> bool:
        """Tell whether the picture would be neither crowded, nor very long, nor very tall."""
        if len(self.boxes) > LEGIBLE_BOXES or self.tangle > LEGIBLE_TANGLE:
            return False
        heights = Counter(self.columns.values())
        return len(heights) <= LEGIBLE_COLUMNS and max(heights.values()) <= LEGIBLE_ROWS


def check_level(level: str | None) -> None:
    """Raise a `ValueError` for a level that does not exist."""
    if level is not None and level not in LEVELS:
        raise ValueError(f"level must be one of {', '.join(map(repr, LEVELS))}; got {level!r}")


def fold(graph: Graph, level: str | None) -> Folding:
    """Fold `graph` to `level`, or by default to the finest level that is legible."""
    placers = dict(zip(LEVELS, (_by_value, _by_label, _by_neuron, _by_layer), strict=True))
    for tried in [level] if level else LEVELS:
        placement = placers[tried](graph)
        boxes = len({key for key, _ in placement.values()})
        if boxes > MOST_BOXES:
            continue
        folding = Folding(graph, tried, placement)
        wanted = level or tried == LEVELS[-1] or folding.is_legible()
        if wanted and folding.length <= MOST_LENGTH:
            return folding
    raise ValueError(
        f"level={level!r} is too fine for this graph ({boxes:,} boxes): a picture holds "
        f"{MOST_BOXES:,} boxes, with arrows that span {MOST_LENGTH:,} columns in all; "
        "use level='layer', or leave level out"
    )


def split_label(label: str) -> tuple[str, tuple[int, ...]]:
    """Split a label into the name of its array and its index, if it has one.

    >>> split_label("0.weight[1,2]"), split_label("x[3][4]"), split_label("w5")
    (('0.weight', (1, 2)), ('x', (3, 4)), ('w5', ()))
    """
    if match := _INDEXED.fullmatch(label):
        return match[1], tuple(map(int, re.findall(r"\d+", match[2])))
    return label, ()


def family(node: Value) -> str:
    """Name the set of values that a label belongs to: `w` for `w[1,2]`, `w5` and `w_1_2`."""
    label = str(node.label)
    if label.endswith("]"):
        return label.partition("[")[0] or label
    return label.rstrip("0123456789_") or label


def _by_value(graph: Graph) -> Placement:
    return {node: (node, True) for node in graph.nodes}


def _by_label(graph: Graph) -> Placement:
    return _gather(graph, lambda node, user: bool(node.label) or node.op is None)


def _gather(graph: Graph, stays: Callable[[Value, Value], bool]) -> Placement:
    """Fold each node that has a single user into that user's box, unless it `stays`."""
    nesting: dict[Value, int] = {}  # for each node that folds, how deep the operations in it go
    for node, users in graph.users.items():
        if len(users) == 1 and not stays(node, users[0]):
            inside = max((nesting.get(x, 0) for x in graph.inputs[node]), default=0)
            # A sum counts as flat however it was added up; any other long chain is cut.
            if (depth := inside + (node.op not in _FLAT)) < DEEPEST_BOX:
                nesting[node] = depth
    placement: Placement = {}
    for node in reversed(graph.nodes):
        folds = node in nesting
        placement[node] = placement[graph.users[node][0]][0] if folds else node, not folds
    return placement


def _ends_a_neuron(node: Value, user: Value) -> bool:
    if node.op is None:
        return False
    if node.op in _ACTIVATIONS:
        return True
    return user.op not in _ACTIVATIONS and (node.op in _UNITS or bool(node.label))


def _by_neuron(graph: Graph) -> Placement:
    """Give each neuron a box with its own weights, and each array that neurons share another."""
    placement = _gather(graph, _ends_a_neuron)
    elements = [x for x in graph.nodes if x.op is None and str(x.label).endswith("]")]
    shared = {family(x) for x in elements if placement[x][1]}
    return placement | {x: (family(x), True) for x in elements if family(x) in shared}


def _by_layer(graph: Graph) -> Placement:
    """Put neurons of one depth in a box, and beside it the leaves that it is the first to use."""
    neurons = _gather(graph, _ends_a_neuron)
    depth: dict[Value, int] = {}  # how many neurons lie between a node and the leaves, itself too
    layer: dict[Hashable, int] = {}
    for node, operands in graph.inputs.items():
        depth[node] = max(map(depth.__getitem__, operands), default=0)
        if node.op and neurons[node][1]:
            layer[node] = depth[node]
            depth[node] += 1
    if (layers := depth[graph.root]) > MOST_LAYERS:  # the result keeps a box to itself
        layer = {head: i * STRETCHES // (layers - 1) for head, i in layer.items()}

    placement: Placement = {
        node: (layer[head], shown) for node, (head, shown) in neurons.items() if node.op
    }
    kinds: dict[Value, tuple[int, Hashable]] = {}
    roles = _roles(graph)
    for leaf in graph.nodes:
        if leaf.op is None:
            first = min((layer[neurons[user][0]] for user in graph.users[leaf]), default=0)
            kinds[leaf] = first, family(leaf) or roles.get(leaf)
    crowding = Counter(first for first, _ in set(kinds.values()))
    for leaf, (first, kind) in kinds.items():
        placement[leaf] = (first, kind if crowding[first] <= MOST_INPUTS_TO_A_LAYER else ""), True
    return placement


def _roles(graph: Graph) -> dict[Value, Hashable]:
    """Tell unlabelled weights, inputs and biases apart by the side of the operation they are on."""
    roles: dict[Value, Hashable] = {}
    users = {graph.users[x][0] for x in graph.nodes[:-1] if x.op is None and not x.label}
    for user in filter(users.__contains__, graph.nodes):
        operands = user.operands
        for position, x in enumerate(operands):
            if isinstance(x, Value):
                multiplies = user.op in (OPS["*"], OPS["dot"])
                roles.setdefault(x, 2 * position // len(operands) if multiplies else None)
    return roles
