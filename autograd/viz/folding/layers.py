"""The coarse levels of a picture, whose boxes show an array each: by layer and by group.

A box is an array that the user named, the result of a call, or a module's weights. Only the
nodes that are none of these are sorted by the shape of the graph.
"""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable
from typing import NamedTuple

from autograd.core.marks import Array, Call
from autograd.core.value import Value
from autograd.viz.folding.boxes import Box
from autograd.viz.folding.neurons import closed_calls, gather, neuron_ends
from autograd.viz.folding.placement import Placement, is_model
from autograd.viz.folding.stages import Stage, common, depths, runs
from autograd.viz.folding.weights import add_parameters, add_unnamed_leaves
from autograd.viz.graph import Graph
from autograd.viz.records import Element, part_name

MOST_BOXES = 100
# More layers than this, if nothing names them, are shown as a few stretches of layers.
MOST_LAYERS, STRETCHES = 12, 6


def by_layer(graph: Graph) -> list[Box]:
    """Give each array a box, or each group if the arrays are too many."""
    boxes = _boxes(graph, closed_calls(graph))
    return boxes if len(boxes) <= MOST_BOXES else by_group(graph)


def by_group(graph: Graph) -> list[Box]:
    """Close each outermost group, and each module that is directly inside a model."""
    calls = graph.records.calls
    models = {outer for outer in calls.values() if outer and is_model(outer)}
    boxes = _boxes(graph, set(calls) - models)
    return boxes if len(boxes) <= MOST_BOXES else _in_stretches(graph, boxes)


def _boxes(graph: Graph, closed: Container[Call]) -> list[Box]:
    placed = Placement(graph, closed)
    _add_named(placed, (x for x in graph.nodes if x.label and x.op and not placed.is_sealed(x)))
    _add_results(placed)
    _add_others(placed)
    # Each other operation, and each constant that a call made, folds into its first user.
    for node in reversed(graph.nodes):
        if node not in placed.box_of and (node.op or (node in placed.home and not node.label)):
            placed.hide(node, placed.box_of[graph.users[node][0]])
    add_parameters(placed)
    leaves = [x for x in graph.nodes if x not in placed.box_of]
    _add_named(placed, (x for x in leaves if x.label))
    add_unnamed_leaves(placed, [x for x in leaves if not x.label])
    placed.add_frames()
    return list(placed.boxes.values())


class _Copy(NamedTuple):
    """One of the arrays, or of the single values, that share a name."""

    name: str
    is_array: bool
    key: Hashable


def _add_named(placed: Placement, nodes: Iterable[Value]) -> None:
    """Give a box to each array, and to each family of single values such as h1 and h2."""
    elements, users = placed.records.elements, placed.graph.users
    copies: dict[_Copy, list[Value]] = defaultdict(list)
    for node in nodes:
        name, index, copy = elements.get(node) or Element(_family(str(node.label)), (), node)
        copies[_Copy(name, bool(index), copy)].append(node)

    def depth(node: Value) -> int:  # a leaf is as deep as the first node that uses it
        return min(map(placed.depth.__getitem__, [node] if node.op else users[node]), default=0)

    alike: dict[tuple[str, bool, Stage | None], dict[_Copy, int]] = {}
    for one in sorted(copies, key=lambda one: one.key.time if isinstance(one.key, Array) else 0):
        stage = common(set(map(placed.stage, copies[one])))
        step = 0 if stage and stage.is_closed else max(map(depth, copies[one]))
        alike.setdefault((one.name, one.is_array, stage), {})[one] = step
    for (name, is_array, stage), found in alike.items():
        for run in runs(found):
            key = object()
            rows = (stage.run if stage and run.steps == 1 else run).rows(len(run.members))
            for one, row in zip(run.members, rows):
                for x in copies[one]:
                    place = row + elements[x].index if is_array else None
                    box = placed.show(key, stage, x, place)
            if is_array:
                box.title, box.maker = name, run.when("step")


def _family(label: str) -> str:
    """Name the set of single values that a label belongs to.

    >>> _family("w5"), _family("w_1_2"), _family("c_prev")
    ('w', 'w', 'c_prev')
    """
    return label.rstrip("0123456789_") or label


def _add_results(placed: Placement) -> None:
    """Give a box to what each stage returns."""
    records = placed.records
    for stage in dict.fromkeys(placed.stages.values()):
        for call, row in stage.rows.items():
            for node, place in records.results[call].items():
                if node in placed.box_of or placed.home[node] is not call:
                    continue
                # A group returns nothing, but what takes its values may know their places.
                given = records.arguments.get(node)
                index = given[1] if given else placed.graph.places.get(node)
                if place or len(records.results[call]) == 1:
                    index = place.index if place else ()
                slot = place.name if place else ""
                index = None if index is None else row + index
                placed.show((stage, slot), stage, node, index).title = part_name(stage.part) + slot


def _add_others(placed: Placement) -> None:
    """Give boxes to what lies between the calls: by the call that takes it, or by its depth."""
    graph, shown = placed.graph, _worth_showing(placed)
    if not shown:
        return
    borders = {*shown, *placed.box_of}
    depth = depths(graph, borders.__contains__)
    taken = {x: place for x in shown if (place := placed.argument(x))}
    layers = {d: i for i, d in enumerate(sorted({depth[x] for x in shown if x not in taken}))}
    if len(layers) > MOST_LAYERS:  # the last keeps a box to itself
        layers = {d: i * STRETCHES // (len(layers) - 1) for d, i in layers.items()}
    for node in reversed(shown):
        taker, index = taken.get(node) or (layers[depth[node]], graph.places.get(node))
        placed.show((placed.stage(node), "taken by", taker), placed.stage(node), node, index)


def _worth_showing(placed: Placement) -> list[Value]:
    """Choose, last first, the unnamed nodes that enter a call or seem to be a layer's outputs."""
    graph = placed.graph
    free = [x for x in graph.nodes if x.op and x not in placed.box_of and not placed.is_sealed(x)]
    if not free:
        return []
    ends = neuron_ends(graph)
    heads = gather(graph, lambda node: node in ends or node in placed.box_of)
    serves = dict(placed.box_of)  # the array that a node only helps to compute
    shown: list[Value] = []
    for node in reversed(free):
        home, users = placed.home.get(node), graph.users[node]
        crosses = any(placed.home.get(user) is not home for user in users)
        if home:
            if crosses and home.part.role in ("module", "group"):
                shown.append(node)
            continue
        boxes = set(map(serves.get, users))
        if crosses or (node in ends and not (len(users) == 1 and users[0] in placed.box_of)):
            shown.append(node)
        elif len(boxes) == 1 and (box := boxes.pop()) and len(box.shown) > 1:
            serves[node] = box
        elif heads[node] is node:
            shown.append(node)
    return shown


def _in_stretches(graph: Graph, boxes: list[Box]) -> list[Box]:
    """Join boxes that are too many even by group into a few stretches, each with its leaves."""
    shown = {x for box in boxes for x in box.shown}
    depth = depths(graph, shown.__contains__)
    deepest = max(depth.values())
    joined: dict[Hashable, list[Box]] = defaultdict(list)
    for box in boxes:
        node = box.shown[0]
        first = node if node.op else next(iter(graph.users[node]), node)
        joined[node.op is None, (depth[first] - 1) * STRETCHES // max(deepest - 1, 1)].append(box)

    def join(some: list[Box]) -> Box:
        some.sort(key=lambda box: depth[box.shown[0]])
        ends = [box.title or graph.names[box.shown[0]] for box in (some[0], some[-1])]
        return Box(
            [x for box in some for x in box.shown],
            [x for box in some for x in box.hidden],
            " … ".join(dict.fromkeys(ends)),
        )

    return list(map(join, joined.values()))
