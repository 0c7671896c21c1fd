"""What the player calls each node: always something that can be found in the picture."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from autograd.core.notation import ATOM, Term, atom
from autograd.core.value import Scalar, Value
from autograd.viz.folding.boxes import Box
from autograd.viz.folding.cards import LONGEST_FORMULA, LONGEST_TITLE, Card
from autograd.viz.folding.levels import Folding
from autograd.viz.formulas import as_term, formula
from autograd.viz.player.figures import EXACT, SHORT, Figure, digits_of
from autograd.viz.records import subscript
from autograd.viz.text import names, shorten


class Naming:
    """A node that is folded away, and has no name of its own, goes by its formula or its place."""

    def __init__(self, folding: Folding, cards: Mapping[Box, Card]) -> None:
        self._folding = folding
        self._terms = {
            x: as_term(shorten(name, LONGEST_TITLE)) for x, name in self._name_cells(cards).items()
        }
        self._by_place: set[Value] = set()
        self.faces = _faces(folding)
        """The node whose box or cell stands for each node: itself, unless it is folded away."""
        self.formulas: dict[Value, str] = {}
        """Each operation in terms of its operands' names."""

        graph, places = folding.graph, Counter[str]()
        for node in graph.nodes:
            if node.op:
                written = formula(node, node.operands, self._spell)
                self.formulas[node] = written.text
            if node in self._terms:
                continue
            if node.op and len(written.text) <= LONGEST_FORMULA:
                self._terms[node] = written
            else:
                place = f"{_kind(node)} in {self._terms[self.faces[node]].text}"
                places[place] += 1
                self._by_place.add(node)
                self._terms[node] = Term(place + f" #{places[place]}" * (places[place] > 1), 0)
        self.names = {node: self._terms[node].text for node in graph.nodes}

    def term(self, node: Value) -> str:
        """Give the name, in parentheses if it could be misread after a ∂."""
        return self._terms[node].wrapped(ATOM)

    def definition(self, node: Value) -> str:
        """Write `y = tanh(x)`, or only the formula if that is the node's name."""
        name, written = self.names[node], self.formulas[node]
        return name if name == written else f"{name} = {written}"

    def place(self, node: Value) -> str:
        """Say where to look for a node that is folded away."""
        face = self.faces[node]
        return "" if face is node or node in self._by_place else f", inside {self.names[face]}"

    def _spell(self, x: Scalar) -> Term:
        return self._terms[x] if isinstance(x, Value) else atom(digits_of(x, SHORT))

    def _is_anonymous(self, node: Value) -> bool:
        return not node.label and bool(re.fullmatch(r"v\d+", self._folding.graph.names[node]))

    def _name_cells(self, cards: Mapping[Box, Card]) -> dict[Value, str]:
        """Keep each true name, and call each other node that is in sight after its box."""
        found = {
            x: name for x, name in self._folding.graph.names.items() if not self._is_anonymous(x)
        }
        for box, card in cards.items():
            cells = [x for row in card.grid for x in row if x is not None] or box.shown
            for i, node in enumerate(cells):
                index = subscript(box.index.get(node, (i,))) if len(cells) > 1 else ""
                found.setdefault(node, card.title + index)
        return names(found, found)


def in_numbers(node: Value, numbers: Sequence[float], digits: int = SHORT) -> Figure:
    """Write the operation of `node` on these numbers.

    >>> in_numbers(Value(2.0) * -1.23456, [2.0, -1.23456])
    Figure(text='2 × (−1.235)', exact='2 × (−1.23456)')
    """

    def write(digits: int) -> str:
        written = formula(node, numbers, lambda x: atom(digits_of(x, digits)))
        return written.text.replace("·", " × ")

    return Figure(write(digits), write(EXACT))


def _faces(folding: Folding) -> dict[Value, Value]:
    faces = {node: node for box in folding.boxes for node in box.shown}
    for node in reversed(folding.graph.nodes):
        if node not in faces:
            box = folding.box_of[node]
            inside = (faces[x] for x in folding.graph.users[node] if folding.box_of[x] is box)
            faces[node] = next(inside, box.shown[0])
    return faces


def _kind(node: Value) -> str:
    if node.op is None:
        return "input"
    nouns = {"+": "sum", "dot": "sum", "-": "difference", "*": "product", "/": "quotient"}
    return "power" if node.op.name == "**" else nouns.get(node.op.name, node.op.name)
