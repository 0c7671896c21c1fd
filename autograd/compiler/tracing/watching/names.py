"""Hold back each attribute and variable until some code that runs has its name.

So a model may keep its training data beside its weights, and a notebook may hold gigabytes, at no
cost to a function that never mentions them.
"""

import dis
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from autograd.compiler.tracing.watching import snapshot
from autograd.compiler.tracing.watching.origins import Origin, Origins


class Uses(NamedTuple):
    """What a piece of code really loads or stores."""

    variables: set[str]
    attributes: set[str]
    imports: set[str]
    entries: set[tuple[str, str]]
    """Each `name["key"]`."""
    wholes: set[str]
    """The names that it uses in any other way."""


@lru_cache(maxsize=4096)
def uses_of(code: CodeType) -> Uses:
    """Read the names in `code` from its instructions."""
    uses, steps = Uses(set(), set(), set(), set(), set()), list(dis.get_instructions(code))
    for n, step in enumerate(steps):
        name, action = step.argval, step.opname
        if action == "MATCH_CLASS":
            uses.attributes.add("__dict__")
        elif action == "IMPORT_NAME":
            uses.imports.add(name)
        elif step.opcode in dis.hasname or action.endswith("_DEREF"):
            if step.opcode in dis.hasname:
                is_attribute = action.endswith(("_ATTR", "IMPORT_FROM"))
                (uses.attributes if is_attribute else uses.variables).add(name)
            match steps[n + 1 : n + 3]:
                case [
                    dis.Instruction(opname="LOAD_CONST", argval=str(key)),
                    dis.Instruction(opname="BINARY_OP", argrepr="[]"),
                ] if action in ("LOAD_GLOBAL", "LOAD_ATTR", "LOAD_DEREF"):
                    uses.entries.add((name, key))
                case _:
                    uses.wholes.add(name)
    return uses


class Names:
    """Calls `follow(item, name)` for each thing as soon as code may reach it by name."""

    def __init__(
        self, follow: Callable[[Any, str], None], copies: snapshot.Snapshot, origins: Origins
    ) -> None:
        self._follow, self._copies, self._origins = follow, copies, origins
        self.of_user: set[str] = set()
        """The attributes that the user's own code has named."""
        self._used: set[object] = set()
        self._waiting: dict[object, list[tuple[Any, str]]] = defaultdict(list)
        self._held: dict[int, dict[str, Any]] = {}  # the attributes of each object, by its id
        self._all_used = False
        self._modules: list[ModuleType] = []
        self._looked_up: set[tuple[int, str]] = set()
        self._pinned: set[tuple[int, str]] = set()
        # A dict that is only ever read as name["key"] is watched at those keys alone.
        self._wholes: set[str] = set()
        self._keys: dict[str, set[str]] = defaultdict(set)
        self._dicts: dict[str, list[dict[str, Any]]] = defaultdict(list)

    # What is there to be reached.

    def offer(self, owner: Any, attributes: dict[str, Any]) -> None:
        """Hold back the attributes of an object."""
        self._held[id(owner)] = attributes
        for name, item in attributes.items():
            self.offer_for(name, item, name)

    def offer_for(self, key: object, item: Any, name: str) -> None:
        """Hold back `item` until `key` is used: a name, or the `id` of some code."""
        if self._all_used and not name.startswith("__"):
            self._follow(item, name)
        elif key in self._used:
            self.load(item, name)
        else:
            self._waiting[key].append((item, name))

    def offer_module(self, module: ModuleType) -> None:
        """Hold back the variables of a module."""
        self._modules.append(module)
        self._look_into(module, self.of_user)
        if self._all_used:
            self.use_whole(module)

    def load(self, item: Any, name: str) -> None:
        """Follow what a variable or an attribute holds."""
        if type(item) is not dict or name in self._wholes:
            self._follow(item, name)
            return
        self._dicts[name].append(item)
        for key in self._keys[name]:
            self.look_up(item, key, is_name=False)

    def look_up(self, space: dict[str, Any], key: str, is_name: bool = True) -> None:
        """Watch one entry of a dict, which may be absent."""
        if (id(space), key) not in self._looked_up:
            self._looked_up.add((id(space), key))
            (item,) = self._copies.add(snapshot.lookups, (space, key, snapshot.ABSENT), key)
            (self.load if is_name else self._follow)(item, key)
        elif not is_name:
            self._follow(space.get(key), key)

    def pin(self, space: dict[str, Any], key: str) -> None:
        """Watch for one of our own functions to be replaced. What it reads is no user's."""
        if (id(space), key) not in self._pinned:
            self._pinned.add((id(space), key))
            self._copies.add(snapshot.lookups, (space, key, snapshot.ABSENT), key)

    # What the code that runs has used.

    def use(self, keys: Iterable[object], wholes: Iterable[str]) -> None:
        """Let through the attributes with these names, and all of the dicts named `wholes`."""
        for name in wholes:
            self._wholes.add(name)
            for item in self._dicts.pop(name, ()):
                self._follow(item, name)
        for key in keys:
            self._used.add(key)
            for item, name in self._waiting.pop(key, ()):
                self.load(item, name)

    def use_as_user(self, uses: Uses, variables: dict[str, Any]) -> None:
        """Do as `use` does, for code whose variables and modules may change too."""
        self.use(uses.attributes, uses.wholes)
        for name, key in uses.entries:
            self._keys[name].add(key)
            for item in self._dicts.get(name, ()):
                self.look_up(item, key, is_name=False)
        for name in uses.variables:
            self.look_up(variables, name)
        self.of_user |= uses.attributes
        for module in self._modules:
            self._look_into(module, uses.attributes)

    def use_whole(self, item: Any) -> None:
        """Let through every attribute of one object, as `getattr` may read any."""
        kind = type(item)
        if not issubclass(kind, ModuleType):
            for owner in item, *(item if issubclass(kind, type) else kind).__mro__:
                self._follow_public(self._held.pop(id(owner), {}).items())
        elif self._origins.of(vars(item).get("__name__")) is Origin.USER:
            self._copies.add(snapshot.lengths, vars(item), item.__name__)
            for name in [name for name in vars(item) if not name.startswith("__")]:
                self.look_up(vars(item), name, is_name=False)

    def use_all(self) -> None:
        """Let through every attribute of every object, as `attrgetter` may read any."""
        self._all_used = True
        while self._held:
            self._follow_public(self._held.popitem()[1].items())
        for module in self._modules:
            self.use_whole(module)

    def _follow_public(self, attributes: Iterable[tuple[str, Any]]) -> None:
        for name, item in attributes:
            if not name.startswith("__"):
                self._follow(item, name)

    def _look_into(self, module: ModuleType, names: Iterable[str]) -> None:
        space = vars(module)
        is_users = self._origins.of(space.get("__name__")) is Origin.USER
        for name in names:
            if is_users or name in space:
                self.look_up(space, name)
