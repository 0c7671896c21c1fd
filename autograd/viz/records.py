"""What the marks on a graph say: the call that made each node, and the node's place in an array."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from autograd.core.marks import Call, ParameterName, Part, Tables, Weights, array_of, made_in
from autograd.core.value import Value
from autograd.nested import paths

type Index = tuple[int, ...]

MOST_NESTED = 20  # calls that lie deeper count as part of the one around them

_INDEXED = re.compile(r"(.+?)((?:\[\d{1,9}(?:, ?\d{1,9})*\])+)", re.DOTALL)


class Element(NamedTuple):
    """A node's place in an array."""

    name: str
    index: Index  # type: ignore[assignment]
    copy: Hashable = None
    """Tells apart the arrays that have one name."""


class Records:
    """The marks of `nodes`, read once."""

    def __init__(self, users: Mapping[Value, Sequence[Value]], roots: Sequence[Value]) -> None:
        self._users = users
        self.notes: dict[Call, list[Call]] = defaultdict(list)
        self.call: dict[Value, Call] = {}
        """For each node that was made inside a call, the innermost."""
        self.calls: dict[Call, Call | None] = {}
        """Each call that made a node, and the one around it. Outer calls come first."""
        self._merged: dict[Call, Call] = {}
        for node in users:
            if found := made_in(node):
                self.call[node] = self._merged.get(found) or self._meet(found)
        self.results: dict[Call, dict[Value, Element | None]] = {call: {} for call in self.calls}
        """What each call hands on, and where it stands in the result if that is known."""
        self.arguments: dict[Value, tuple[Call, Index]] = {}
        """For a node that was given to a call, the first such call and the node's index there."""
        if self.calls:
            self._follow_edges(users, set(roots))

    @cached_property
    def elements(self) -> dict[Value, Element]:
        """The place of each node whose label has an index."""
        return _elements(self._users)

    def _meet(self, call: Call) -> Call:
        """Enter `call` and those around it, and return the call that stands for it."""
        new = [call]
        while (above := new[-1].outer) and above not in self._merged:
            new.append(above)
        for call in reversed(new):
            outer = call.outer and self._merged[call.outer]
            # A function that calls itself for each row is still one unit.
            repeats = outer and outer.part is call.part and call.part.role in ("unit", "shares")
            is_lost = repeats or len(list(self.around(outer))) >= MOST_NESTED
            merged = self._merged[call] = outer if outer and is_lost else call
            self.calls.setdefault(merged, outer)
            if call.notes:
                self.notes[merged].append(call)
        return merged

    def around(self, call: Call | None) -> Iterator[Call]:
        """Yield `call` and those around it, from the inside out."""
        while call:
            yield call
            call = self.calls[call]

    def tables(self, call: Call) -> list[Tables]:
        """Work out each note that a unit left, in order."""
        noted = sorted(self.notes.get(call, ()), key=lambda inner: inner.time)
        return [tabulate(*numbers) for inner in noted for tabulate, numbers in inner.notes]

    def _follow_edges(self, users: Mapping[Value, Sequence[Value]], roots: set[Value]) -> None:
        """Find where nodes cross the border of a call, and look up their places there."""
        chains = {call: list(self.around(call)) for call in [None, *self.calls]}
        returned = {call: _places(call.returned) for call in self.calls}
        given = {call: _places(call.given) for call in self.calls}
        for node, used_by in users.items():
            home = self.call.get(node)
            others = dict.fromkeys(map(self.call.get, used_by))
            if node in roots:
                others[None] = None
            others.pop(home, None)
            for other in others:
                for call in chains[home]:
                    if call not in chains[other]:
                        self.results[call][node] = returned[call].get(id(node))
                for call in chains[other]:  # the innermost that knows
                    place = given[call].get(id(node)) if call not in chains[home] else None
                    if place and not place.name:
                        if call.time < self.arguments.setdefault(node, (call, place.index))[0].time:
                            self.arguments[node] = call, place.index
                        break

    def labels(self, nodes: Sequence[Value]) -> dict[Value, str]:
        """Name the nodes that the marks know: by their labels, or after what returned them."""
        numbers: dict[str, dict[Hashable, int]] = defaultdict(dict)

        def numbered(name: str, copy: Hashable) -> str:
            k = numbers[name].setdefault(copy, len(numbers[name]) + 1)
            return f"#{k}" if k > 1 else ""

        found = {x: str(x.label) for x in nodes if x.label}
        in_arrays = [(array, x) for x in found if not is_parameter(x) and (array := array_of(x))]
        for array, node in sorted(in_arrays, key=lambda pair: pair[0].time):
            found[node] += numbered(array.name, array)
        for call in sorted(self.calls, key=lambda call: call.time):
            results = self.results[call]
            for node, place in results.items():
                if not node.label and self.call[node] is call:
                    name = part_name(call.part)
                    if place:
                        found[node] = name + place.name + subscript(place.index)
                    elif len(results) == 1:
                        found[node] = name
                    elif node in self.arguments:
                        found[node] = name + subscript(self.arguments[node][1])
                    else:
                        continue
                    found[node] += numbered(name, call)
        for node, (call, index) in self.arguments.items():
            if node.op is None and node not in found:
                found[node] = f"input{subscript(index)}{numbered('input', call)}"
        return found


def part_name(part: Part) -> str:
    """Name a part by its path. In a `Sequential` that is a bare number, and its kind says more."""
    return part.kind if not part.path or part.path.isdigit() else part.path


def subscript(index: Index) -> str:
    """Write an index as a label has it.

    >>> subscript((1, 2)), subscript(())
    ('[1,2]', '')
    """
    return f"[{','.join(map(str, index))}]" if index else ""


def is_parameter(node: Value) -> bool:
    """Tell a weight that a module named from a Value that the user did."""
    return isinstance(node.label, ParameterName)


def model_of(node: Value) -> Weights | None:
    """Find the weights among which a module named `node`, if one did."""
    return node.label.among if isinstance(node.label, ParameterName) else None


def owner(parameter: Value) -> str:
    """Give the path of the module that holds a parameter, such as `layers.0`."""
    return split_label(parameter.label)[0].rpartition(".")[0]


def split_label(label: str) -> tuple[str, Index]:
    """Split a label into the name of its array and its index, if it has one.

    >>> split_label("0.weight[1,2]"), split_label("x[3][4]"), split_label("w5")
    (('0.weight', (1, 2)), ('x', (3, 4)), ('w5', ()))
    """
    if label.endswith("]") and (match := _INDEXED.fullmatch(label)):
        return match[1], tuple(map(int, match[2][1:-1].replace("][", ",").split(",")))
    return label, ()


def _elements(nodes: Iterable[Value]) -> dict[Value, Element]:
    """Read the labels that have an index, whether `named`, a module or the user wrote them."""
    found: dict[Value, Element] = {}
    seen: Counter[str] = Counter()
    for node in nodes:
        if not node.label:
            continue
        label = str(node.label)
        if not is_parameter(node) and (array := array_of(node)):
            name, index = array.name, split_label("_" + label[len(array.name) :])[1]
            copy: Hashable = array
        else:
            name, index = split_label(label)
            seen[label] += 1
            copy = model_of(node) or seen[label]
        if index:
            found[node] = Element(name, index, copy)
    return found


def _places(identities: object) -> dict[int, Element]:
    """Index a call's argument or result. Each array in a tuple or a dict has a name of its own."""
    if identities is None:
        return {}
    is_several = isinstance(identities, tuple) and any(type(x) is not int for x in identities)
    found: dict[int, Element] = {}
    for path, identity in paths(identities):
        cut = max((i + 1 for i, key in enumerate(path) if isinstance(key, str)), default=is_several)
        found.setdefault(identity, Element("".join(f".{key}" for key in path[:cut]), path[cut:]))
    return found
