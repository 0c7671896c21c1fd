"""Boxes for the leaves that the user did not name: a model's weights, and plain inputs."""

from collections import defaultdict
from collections.abc import Hashable

from autograd.core.op import OPS
from autograd.core.value import Value
from autograd.viz.folding.placement import Placement
from autograd.viz.records import is_parameter, model_of, owner, part_name, split_label

MOST_ARRAYS_OF_WEIGHTS = 8


def add_parameters(placed: Placement) -> None:
    """Show each array of weights. If they are many, fold them into the boxes that they feed."""
    graph, elements = placed.graph, placed.records.elements
    modules: dict[Hashable, dict[str, list[Value]]] = defaultdict(lambda: defaultdict(list))
    for leaf in graph.nodes:
        if leaf not in placed.box_of and is_parameter(leaf):
            modules[owner(leaf), model_of(leaf)][split_label(leaf.label)[0]].append(leaf)
    crowded = sum(map(len, modules.values())) > MOST_ARRAYS_OF_WEIGHTS
    for module, arrays in modules.items():
        leaves = [leaf for array in arrays.values() for leaf in array]
        users = {user for leaf in leaves for user in graph.users[leaf]}
        boxes, path = set(map(placed.box_of.__getitem__, users)), owner(leaves[0])
        call = placed.records.call.get([*graph.users[leaves[0]], leaves[0]][0])
        is_own = bool(call and call.part.role == "module" and call.part.path == path)
        if crowded and len(boxes) == 1 and (is_own or any(map(placed.is_sealed, users))):
            for leaf in leaves:
                placed.hide(leaf, *boxes)
        elif len(boxes) > 1 and len(arrays) > 1 and call and is_own:
            # One arrow to each step or gate says as much as one from each array would.
            for k, array in enumerate(arrays.values()):
                for leaf in array:
                    row, *rest = elements[leaf].index if leaf in elements else (0,)
                    box = placed.show(module, None, leaf, (k, row, *(rest or [0])))
            box.title = f"{part_name(call.part)} weights"
            box.maker = ", ".join(name.rpartition(".")[2] for name in arrays)
        else:
            prefix = f"{call.part.kind}." if call and is_own and not path else ""
            for name, array in arrays.items():
                for leaf in array:
                    index = elements[leaf].index if leaf in elements else ()
                    placed.show((module, name), None, leaf, index).title = prefix + name


def add_unnamed_leaves(placed: Placement, leaves: list[Value]) -> None:
    """Tell weights, inputs and biases apart by the side of the operation that they are on."""
    sides: dict[object, int] = {}
    for user in {placed.graph.users[x][0]: None for x in leaves if placed.graph.users[x]}:
        if user.op in (OPS["*"], OPS["dot"]):
            count = len(user.operands)
            for i, x in enumerate(user.operands):
                sides.setdefault(x, 2 * i // count)
    for leaf in leaves:
        if place := placed.argument(leaf):
            placed.show((place[0], "input"), None, leaf, place[1]).title = "input"
        else:
            first = [placed.box_of[user] for user in placed.graph.users[leaf][:1]]
            placed.show((*first, sides.get(leaf), "leaves"), None, leaf, None)
