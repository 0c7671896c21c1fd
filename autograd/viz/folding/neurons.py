"""The fine levels of a picture, whose boxes show a value each: by value, by label and by neuron."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable

from autograd.core.marks import Call
from autograd.core.op import OPS
from autograd.core.value import Value
from autograd.viz.folding.boxes import Box, Frame
from autograd.viz.graph import Graph
from autograd.viz.records import is_parameter, part_name

DEEPEST_BOX = 6

ACTIVATIONS = {OPS[name] for name in ("tanh", "sigmoid", "relu", "softplus")}
_UNITS = {OPS["dot"], OPS["maximum"]}
_FLAT = {None, OPS["+"], OPS["-"], OPS["sum"]}


def by_value(graph: Graph) -> list[Box]:
    """Give each node a box."""
    return _boxes(graph, {node: node for node in graph.nodes}, {})


def by_label(graph: Graph) -> list[Box]:
    """Give a box to each leaf, each labelled node and each that several boxes use."""
    sealed = sealed_nodes(graph)
    heads = gather(graph, lambda node: bool(node.label) or node.op is None, sealed)
    return _boxes(graph, heads, sealed)


def by_neuron(graph: Graph) -> list[Box]:
    """Give each neuron a box with its own weights, and each array of leaves another."""
    sealed, ends, elements = sealed_nodes(graph), neuron_ends(graph), graph.records.elements
    heads = gather(graph, lambda x: x in ends or bool(x.label and not is_parameter(x)), sealed)
    leaves = {x: place for x, place in elements.items() if x.op is None}
    apart = {(name, copy) for x, (name, _, copy) in leaves.items() if heads[x] is x}
    arrays: dict[Hashable, Box] = {}
    for leaf, (name, index, copy) in leaves.items():
        if (name, copy) in apart:
            box = arrays.setdefault((name, copy), Box(title=name))
            box.shown.append(leaf)
            box.index[leaf] = index
            del heads[leaf]
    return [*arrays.values(), *_boxes(graph, heads, sealed)]


def gather(
    graph: Graph, stays: Callable[[Value], bool], sealed: Container[Value] = ()
) -> dict[Value, Value]:
    """Map each node to the head of its box. It folds if its users are in one box and group."""
    calls, roots = graph.records.call, set(graph.roots)
    groups = {
        call: next((c for c in graph.records.around(call) if c.part.role != "module"), None)
        for call in graph.records.calls
    }
    heads: dict[Value, Value] = {}
    nesting: dict[Value, int] = {}  # how deep in its box's formula each node stands
    for node, users in reversed(graph.users.items()):
        heads[node], nesting[node] = node, 0
        if node in roots or node in sealed or stays(node) or users[0] in sealed:
            continue
        user = users[0]
        if groups and node.op and groups.get(calls.get(node)) is not groups.get(calls.get(user)):  # type: ignore[arg-type]
            continue
        if len(users) == 1:
            # A sum counts as flat however it was added up; any other long chain is cut.
            depth = nesting[user] + (node.op not in _FLAT)
        elif node.op and all(heads[other] is heads[user] for other in users):
            depth = 1 + max(map(nesting.__getitem__, users))
        else:
            continue
        if depth < DEEPEST_BOX or (node in calls and calls[node] is calls.get(user)):
            heads[node], nesting[node] = heads[user], depth
    return heads


def neuron_ends(graph: Graph) -> set[Value]:
    """Find the neurons' outputs: what a module returned, or else what the graph's shape hints."""
    records, ends = graph.records, set()
    activations = _activations(graph)
    for node, users in graph.users.items():
        if node.op is None:
            continue
        if (call := records.call.get(node)) and call.part.role == "module":
            is_output = node in records.results[call]
        else:
            is_output = activations.get(node, node.op in _UNITS)
        if is_output and (activations.get(node) or not all(x in activations for x in users)):
            ends.add(node)
    return ends


def _activations(graph: Graph) -> dict[Value, bool]:
    """Find the nodes of each activation, and tell the last: in z·sigmoid(z), the product."""
    found: dict[Value, bool] = {}
    source: dict[Value, Value] = {}  # the node of which each is a function alone
    after: dict[Value, Value] = {}  # the latest activation on the way from there
    for node, operands in graph.inputs.items():
        if not operands or len(operands) > 2:
            continue
        a, b = operands[0], operands[-1]
        if source.get(a, a) is not source.get(b, b):
            continue
        source[node] = source.get(a, a)
        if node.op in ACTIVATIONS:
            found[node], after[node] = True, node
        elif (a in after) != (b in after):  # one way leads through an activation, and one round it
            found[after[a if a in after else b]] = False
            found[node], after[node] = True, node
        elif a in after:
            after[node] = after[a]
    return found


def closed_calls(graph: Graph) -> set[Call]:
    """Find the groups and units that are one box: no group, and nothing named, lies within."""
    records = graph.records
    opened: set[Call] = set()
    for node, call in records.call.items():
        if node.label and node.op:
            opened.update(c for c in records.around(call) if node not in records.results[c])
    for call, outer in records.calls.items():
        if call.part.role == "group":
            opened.update(records.around(outer))
    return {call for call in records.calls if call.part.role != "module"} - opened


def sealed_nodes(graph: Graph) -> dict[Value, Call]:
    """Map each node that is inside a closed call to the outermost such call."""
    records, closed = graph.records, closed_calls(graph)
    outermost = {c: call for c in records.calls for call in records.around(c) if call in closed}
    return {node: outermost[call] for node, call in records.call.items() if call in outermost}


def _boxes(graph: Graph, heads: dict[Value, Value], sealed: dict[Value, Call]) -> list[Box]:
    records = graph.records
    frames: dict[Call | None, Frame | None] = {None: None}
    for call, outer in records.calls.items():
        is_module = call.part.role == "module"
        frames[call] = frames[outer] if is_module else Frame(call.part.kind, frames[outer])

    boxes: dict[Hashable, Box] = defaultdict(Box)
    for node in filter(heads.__contains__, graph.nodes):
        if node not in sealed:
            box = boxes[heads[node]]
            (box.shown if heads[node] is node else box.hidden).append(node)
            box.frame = frames[records.call.get(heads[node])]
            continue
        box = boxes[call := sealed[node]]
        box.title, box.calls, box.frame = part_name(call.part), [call], frames[records.calls[call]]
        (box.shown if node in records.results[call] else box.hidden).append(node)
        if place := records.results[call].get(node):
            box.index[node] = place.index
    for box in boxes.values():
        if box.calls and len(box.shown) == 1 and box.shown[0].label:
            box.title, box.maker = "", box.title
    return list(boxes.values())
