"""Find weights that a model's code can reach, but that the model does not hold."""

import dis
import gc
from collections.abc import Iterator, Set
from types import CodeType, FunctionType
from typing import Any

from nn.module import Module
from nn.search import Contents, Trail, inside_helpers, is_installed, search


def borrowed(model: Module) -> list[str]:
    """Name the tensors in closures, globals, class attributes and sets that are no parameters.

    Code may mention a weight and never use it, so this is cause for a warning and no more.
    """
    own = set(model.parameters())
    members = search(_Code(model), _inside_code)
    found = [m for m in members if m.leaves and not own.issuperset(m.leaves)]
    return [m.key.partition(".")[2] for m in found]


class _Code:
    """A model, and beside it the code of each module in it."""

    def __init__(self, model: Module) -> None:
        self.model = model

    def _contents(self) -> Iterator[tuple[str, Any]]:
        yield "model", self.model
        for kind in dict.fromkeys(type(module) for _, module in self.model.named_modules()):
            for base in kind.__mro__:
                if not (is_installed(base) or base.__module__.startswith("nn.")):
                    for name, item in vars(base).items():
                        if name == "__call__" or not name.startswith("__"):
                            yield f"class.{base.__name__}.{name}", item


def _inside_code(item: Any, trail: Trail) -> Contents:
    if isinstance(item, Set):
        return enumerate(item)
    if not isinstance(item, FunctionType):
        return inside_helpers(item, trail)
    cells = zip(item.__code__.co_freevars, item.__closure__ or ())
    found = [(name, x) for name, cell in cells for x in gc.get_referents(cell)]
    found += [("defaults", item.__defaults__), ("defaults", item.__kwdefaults__)]
    if not (is_installed(item) or str(item.__module__).startswith(("nn.", "autograd."))):
        found += [(name, item.__globals__.get(name)) for name in _globals(item.__code__)]
    return found


def _globals(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals(constant)
