"""An order for the operations that takes a folded graph one box at a time."""

from collections import Counter, defaultdict
from heapq import heappop, heappush

from autograd.core.value import Value
from autograd.viz.folding.boxes import Box
from autograd.viz.folding.levels import Folding


def box_by_box(folding: Folding) -> list[Value]:
    """List the nodes, each after its operands. Only boxes that feed each other are interleaved."""
    graph, box_of = folding.graph, folding.box_of
    index = {node: i for i, node in enumerate(graph.nodes)}
    last = {box_of[node]: i for node, i in index.items()}
    uses = [(node, user) for node, users in graph.users.items() for user in users]
    missing = Counter(user for _, user in uses)
    missing_outside = Counter(box_of[user] for x, user in uses if box_of[x] is not box_of[user])

    ready: dict[Box, list[int]] = defaultdict(list)
    for node in graph.nodes:
        if not missing[node]:
            ready[box_of[node]].append(index[node])
    order = []
    while ready:
        box = min(ready, key=lambda box: (missing_outside[box] > 0, last[box]))
        while ready[box]:
            order.append(node := graph.nodes[heappop(ready[box])])
            for user in graph.users[node]:
                missing[user] -= 1
                missing_outside[box_of[user]] -= box_of[user] is not box
                if not missing[user]:
                    heappush(ready[box_of[user]], index[user])
        del ready[box]
    return order
