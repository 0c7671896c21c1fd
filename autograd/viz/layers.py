"""The coarse levels of a picture, whose boxes show an array each: by layer and by group.

A box is an array that the user named, the result of a call, or a module's weights. Only the
nodes that are none of these are sorted by the shape of the graph.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from autograd.core.marks import Array, Call
from autograd.core.op import OPS
from autograd.core.value import Value
from autograd.viz.boxes import Box, Frame
from autograd.viz.graph import Graph
from autograd.viz.neurons import closed_calls, gather, neuron_ends
from autograd.viz.records import Element, Index, is_parameter, owner, part_name
from autograd.viz.stages import Stage, depths, runs, stages

MOST_BOXES, MOST_ARRAYS_OF_WEIGHTS = 100, 8
# More layers than this, if nothing names them, are shown as a few stretches of layers.
MOST_LAYERS, STRETCHES = 12, 6


def by_layer(graph: Graph) -> list[Box]:
    """Give each array a box, or each group if the arrays are too many."""
    boxes = _Layers(graph, closed_calls(graph)).boxes
    return boxes if len(boxes) <= MOST_BOXES else by_group(graph)


def by_group(graph: Graph) -> list[Box]:
    """Close each outermost group, and each module that is directly inside a model."""
    calls = graph.records.calls
    models = {outer for outer in calls.values() if outer and _is_model(outer, calls[outer])}
    boxes = _Layers(graph, set(calls) - models).boxes
    return boxes if len(boxes) <= MOST_BOXES else _in_stretches(graph, boxes)


def _is_model(call: Call, outer: object) -> bool:
    return outer is None and call.part.role == "module" and not call.part.path


def family(label: str) -> str:
    """Name the set of single values that a label belongs to.

    >>> family("w5"), family("w_1_2"), family("c_prev")
    ('w', 'w', 'c_prev')
    """
    return label.rstrip("0123456789_") or label


class _Layers:
    """Sorts the nodes into `boxes`: first those that are shown, and then the rest."""

    def __init__(self, graph: Graph, closed: set[Call]) -> None:
        records = graph.records
        self.graph, self.records = graph, records
        crossing = set(records.arguments).union(*records.results.values())
        self.depth = depths(graph, lambda node: node.label or node in crossing)
        self.stages = stages(graph, self.depth, closed)
        drawn = {
            call: next(filter(self.stages.__contains__, records.around(call)))
            for call in records.calls
        }
        self.home = {node: drawn[call] for node, call in records.call.items()}
        self.box_of: dict[Value, Box] = {}
        self.stage_of: dict[Box, Stage | None] = {}
        self.made: dict[Hashable, Box] = {}

        self.add_named(x for x in graph.nodes if x.label and x.op and not self.is_sealed(x))
        self.add_results()
        self.add_others()
        self.hide_the_rest()
        self.add_parameters()
        leaves = [x for x in graph.nodes if x not in self.box_of]
        self.add_named(x for x in leaves if x.label)
        self.add_unnamed_leaves([x for x in leaves if not x.label])
        self.add_frames()
        self.boxes = list(self.made.values())

    def stage(self, node: Value) -> Stage | None:
        return self.stages[self.home[node]] if node in self.home else None

    def is_sealed(self, node: Value) -> bool:
        stage = self.stage(node)
        return bool(stage and stage.is_closed and node not in self.records.results[self.home[node]])

    def show(self, key: Hashable, stage: Stage | None, node: Value, index: Index | None) -> Box:
        if key not in self.made:
            self.made[key] = Box()
            self.stage_of[self.made[key]] = stage
        box = self.box_of[node] = self.made[key]
        box.shown.append(node)
        if index is not None:
            box.index[node] = index
        return box

    def hide(self, node: Value, box: Box) -> None:
        self.box_of[node] = box
        box.hidden.append(node)

    def add_named(self, nodes: Iterable[Value]) -> None:
        """Give a box to each array, and to each family of single values such as h1 and h2."""
        elements = self.records.elements
        copies: dict[tuple[str, bool, Hashable], list[Value]] = defaultdict(list)
        for node in nodes:
            place = elements.get(node) or Element(family(str(node.label)), (), node)
            copies[place.name, bool(place.index), place.copy].append(node)
        alike: dict[tuple[str, bool, Stage | None], dict[tuple[Value, ...], int]] = defaultdict(
            dict
        )
        for (name, is_array, _), copy in sorted(copies.items(), key=lambda item: _time(item[0][2])):
            stage = _common(set(map(self.stage, copy)))
            is_one_box = stage and stage.is_closed
            alike[name, is_array, stage][tuple(copy)] = (
                0 if is_one_box else max(map(self.moment, copy))
            )
        for (name, is_array, stage), found in alike.items():
            for run in runs(found):
                key = object()
                rows = (stage.run if stage and run.steps == 1 else run).rows(len(run.members))
                for members, row in zip(run.members, rows):
                    for x in members:
                        index = row + elements[x].index if is_array else None
                        box = self.show(key, stage, x, index)
                if is_array:
                    box.title, box.maker = name, run.when("step")

    def moment(self, node: Value) -> int:
        """Give a node's depth. A leaf counts as deep as the first node that uses it."""
        users = self.graph.users[node]
        return self.depth[node] if node.op or not users else min(map(self.depth.__getitem__, users))

    def add_results(self) -> None:
        """Give a box to what each stage returns."""
        for stage in dict.fromkeys(self.stages.values()):
            for call, row in stage.rows.items():
                results = self.records.results[call]
                for node, place in results.items():
                    if node in self.box_of or self.home[node] is not call:
                        continue
                    given = self.records.arguments.get(node)
                    index = given[1] if given else self.graph.places.get(node)
                    index = place.index if place else () if len(results) == 1 else index
                    slot = place.name if place else ""
                    box = self.show(
                        (stage, slot), stage, node, None if index is None else row + index
                    )
                    box.title = part_name(stage.part) + slot

    def add_others(self) -> None:
        """Give boxes to what lies between the calls: by the call that takes it, or by its depth."""
        graph = self.graph
        free = [x for x in graph.nodes if x.op and x not in self.box_of and not self.is_sealed(x)]
        if not free:
            return
        ends = neuron_ends(graph)
        heads = gather(graph, lambda node: node in ends or node in self.box_of)
        shown: list[Value] = []
        reaches = dict(self.box_of)  # the array that a node only serves to compute
        for node in reversed(free):
            home, users = self.home.get(node), graph.users[node]
            boxes = {reaches.get(user) for user in users}
            if home and home.part.role not in ("module", "group"):
                continue
            if any(self.home.get(user) is not home for user in users):
                shown.append(node)
            elif home:
                continue
            elif node in ends and not (len(users) == 1 and users[0] in self.box_of):
                shown.append(node)
            elif len(boxes) == 1 and (box := boxes.pop()) and len(box.shown) > 1:
                reaches[node] = box
            elif heads[node] is node:
                shown.append(node)

        borders = {*shown, *self.box_of}
        depth = depths(graph, borders.__contains__)
        placed = {x: place for x in shown if (place := self.argument(x))}
        layers = {d: i for i, d in enumerate(sorted({depth[x] for x in shown if x not in placed}))}
        if len(layers) > MOST_LAYERS:  # the last keeps a box to itself
            layers = {d: i * STRETCHES // (len(layers) - 1) for d, i in layers.items()}
        for node in reversed(shown):
            taker, index = placed.get(node) or (layers[depth[node]], graph.places.get(node))
            self.show((self.stage(node), "taken by", taker), self.stage(node), node, index)

    def argument(self, node: Value) -> tuple[Stage, Index] | None:
        """Find the stage that was given `node`, and the node's place in all that it was given."""
        call, index = self.records.arguments.get(node, (None, ()))
        if call not in self.stages:
            return None
        stage = self.stages[call]
        return stage, stage.rows[call] + index

    def hide_the_rest(self) -> None:
        """Fold each other operation, and each constant that a call made, into its first user."""
        for node in reversed(self.graph.nodes):
            if node not in self.box_of and (node.op or (node in self.home and not node.label)):
                self.hide(node, self.box_of[self.graph.users[node][0]])

    def add_parameters(self) -> None:
        """Show each array of weights. If they are many, fold them into the boxes that they feed."""
        graph, elements = self.graph, self.records.elements
        modules: dict[Hashable, dict[str, list[Value]]] = defaultdict(lambda: defaultdict(list))
        for leaf in graph.nodes:
            if leaf not in self.box_of and is_parameter(leaf):
                name, _, copy = elements.get(leaf) or Element(leaf.label, ())
                modules[name.rpartition(".")[0], copy][name].append(leaf)
        crowded = sum(map(len, modules.values())) > MOST_ARRAYS_OF_WEIGHTS
        for module, arrays in modules.items():
            leaves = [leaf for array in arrays.values() for leaf in array]
            users = {user for leaf in leaves for user in graph.users[leaf]}
            boxes, path = set(map(self.box_of.__getitem__, users)), owner(leaves[0])
            call = self.records.call.get(next(iter(users), leaves[0]))
            is_own = bool(call and call.part.role == "module" and call.part.path == path)
            if crowded and len(boxes) == 1 and (is_own or any(map(self.is_sealed, users))):
                for leaf in leaves:
                    self.hide(leaf, *boxes)
            elif len(boxes) > 1 and len(arrays) > 1 and call and is_own:
                # One arrow to each step or gate says as much as one from each array would.
                for k, array in enumerate(arrays.values()):
                    for leaf in array:
                        row, *rest = elements[leaf].index if leaf in elements else (0,)
                        box = self.show(module, None, leaf, (k, row, *(rest or [0])))
                box.title = f"{part_name(call.part)} weights"
                box.maker = ", ".join(name.rpartition(".")[2] for name in arrays)
            else:
                prefix = f"{call.part.kind}." if call and is_own and not path else ""
                for name, array in arrays.items():
                    for leaf in array:
                        index = elements[leaf].index if leaf in elements else ()
                        self.show((module, name), None, leaf, index).title = prefix + name

    def add_unnamed_leaves(self, leaves: list[Value]) -> None:
        """Tell weights, inputs and biases apart by the side of the operation that they are on."""
        sides: dict[object, int] = {}
        for user in {self.graph.users[x][0]: None for x in leaves if self.graph.users[x]}:
            if user.op in (OPS["*"], OPS["dot"]):
                count = len(user.operands)
                for i, x in enumerate(user.operands):
                    sides.setdefault(x, 2 * i // count)
        for leaf in leaves:
            if place := self.argument(leaf):
                self.show((place[0], "input"), None, leaf, place[1]).title = "input"
            else:
                first = [self.box_of[user] for user in self.graph.users[leaf][:1]]
                self.show((*first, sides.get(leaf), "leaves"), None, leaf, None)

    def add_frames(self) -> None:
        """Put a frame round each stage of several boxes. A single box names its stage itself."""
        counts: Counter[Stage] = Counter()
        for stage in self.stage_of.values():
            while stage:
                counts[stage] += 1
                stage = stage.outer
        holders = {stage.outer for stage in self.stages.values()}
        direct = {stage: box for box, stage in self.stage_of.items() if stage}
        frames: dict[Stage | None, Frame | None] = {None: None}
        for stage in dict.fromkeys(self.stages.values()):
            part, frames[stage] = stage.part, frames[stage.outer]
            name = part_name(part)
            kind = f"layer {part.path}" if part.path.isdigit() else part.kind
            if counts[stage] == 1 and stage in direct:
                box = direct[stage]
                maker = kind if box.title == name or not part.path else name
                words = [maker * (maker != box.title), stage.when or box.maker]
                box.maker, box.calls = ", ".join(filter(None, words)), stage.run.members
            elif stage.when or not (
                stage in holders and _is_model(stage.run.members[0], stage.outer)
            ):
                title = ", ".join(filter(None, [name, kind * (kind != name), stage.when]))
                frames[stage] = Frame(title, frames[stage])
        for box, stage in self.stage_of.items():
            box.frame = frames[stage]
            is_result = stage and box is self.made.get((stage, ""))
            if is_result and not box.calls and len(box.shown) > 1:
                box.title = "result"  # the frame has the name, or else it is the model's


def _time(copy: Hashable) -> int:
    return copy.time if isinstance(copy, Array) else 0


def _common(found: set[Stage | None]) -> Stage | None:
    """Find the innermost stage that holds all of these."""
    chains = []
    for stage in found:
        chain = []
        while stage:
            chain.append(stage)
            stage = stage.outer
        chains.append(chain)
    return (
        next((s for s in chains[0] if all(s in chain for chain in chains)), None)
        if chains
        else None
    )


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
