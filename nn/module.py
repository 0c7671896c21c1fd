"""The base of every model: finds its parameters, names them, and moves their numbers in and out."""

from abc import ABCMeta
from collections.abc import Iterable, Iterator, Mapping
from math import isfinite
from reprlib import recursive_repr
from typing import Any, Self

from autograd import Value
from autograd.core.leaves import clear_grads, read_data, write_data
from nn.context import current_run
from nn.search import attributes, search
from nn.shapes import as_flat, as_lists, show


class _Path(str):
    """A label that a module chose, and that an enclosing module may lengthen. A user's stays."""

    __slots__ = ()


class _Labelling(ABCMeta):
    """Labels the parameters once `__init__` is over, so that no subclass has to remember to."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        module = super().__call__(*args, **kwargs)
        for name, parameter in module.named_parameters():
            if not parameter.label or isinstance(parameter.label, _Path):
                parameter.label = _Path(name)
        return module


class Module(metaclass=_Labelling):
    """A function with parameters: the leaf Values in its attributes, and in the modules there.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope, self.offset = Value(2.0), Value(1.0)
    ...     def forward(self, x):
    ...         return self.slope * x + self.offset
    >>> Line()(3.0).data, Line().state_dict()
    (7.0, {'slope': 2.0, 'offset': 1.0})
    """

    _training = True

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Compute the output for one example."""
        raise NotImplementedError(f"{type(self).__name__} must define forward()")

    @property
    def training(self) -> bool:
        """Whether to behave as in training. While `fit` or `predict` runs the model, it decides."""
        run = current_run()
        return self._training if run is None else run.switched.get(id(self), run.training)

    @training.setter
    def training(self, mode: bool) -> None:
        if run := current_run():
            run.switched[id(self)] = mode
        else:
            self._training = mode

    def train(self, mode: bool = True) -> Self:
        """Set `training`, here and in every module within."""
        if not isinstance(mode, bool):
            raise TypeError(f"train takes True or False, got {mode!r:.40}. To learn, call nn.fit")
        for _, module in self.named_modules():
            module.training = mode
        return self

    def eval(self) -> Self:
        """Turn `training` off, and dropout with it."""
        return self.train(False)

    def _members(self) -> Iterable[tuple[str, Any]]:
        """Name each submodule, and each tensor: a leaf, or nested lists of leaves."""
        return self._attributes()

    def _attributes(self, skip: tuple[str, ...] = ()) -> Iterable[tuple[str, Any]]:
        return search([item for item in attributes(self) if item[0] not in skip], Module)

    def children(self) -> list[Module]:
        """List the modules directly inside this one."""
        return [member for _, member in self._members() if isinstance(member, Module)]

    def _walk(self, prefix: str = "", above: tuple[int, ...] = ()) -> Iterator[tuple[str, Any]]:
        above = (*above, id(self))
        for name, member in self._members():
            if id(member) not in above:  # a module may point back at its owner
                yield prefix + name, member
                if isinstance(member, Module):
                    yield from member._walk(f"{prefix}{name}.", above)

    def _tensors(self) -> dict[str, Any]:
        return {key: member for key, member in self._walk() if not isinstance(member, Module)}

    def named_modules(self) -> list[tuple[str, Module]]:
        """List this module and all within it, each with its path."""
        return [("", self), *((key, m) for key, m in self._walk() if isinstance(m, Module))]

    def parameters(self) -> list[Value]:
        """List every parameter once."""
        rows = [row for tensor in self._tensors().values() for _, row in _rows(tensor)]
        return list({parameter: None for row in rows for parameter in row})

    def named_parameters(self) -> list[tuple[str, Value]]:
        """List every parameter once, named by its key in `state_dict` and its index there."""
        names: dict[Value, str] = {}
        for key, tensor in self._tensors().items():
            for index, row in _rows(tensor):
                for i, parameter in enumerate(row):
                    names.setdefault(
                        parameter, key if parameter is tensor else f"{key}[{index}{i}]"
                    )
        return [(name, parameter) for parameter, name in names.items()]

    def zero_grad(self) -> None:
        """Reset the gradient of every parameter."""
        clear_grads(self.parameters())

    def state_dict(self) -> dict[str, Any]:
        """Copy out the weights as nested lists of floats, with PyTorch's keys and layouts."""
        for _, module in self.named_modules():
            if type(module).parameters is not Module.parameters and (
                lost := set(module.parameters()).difference(Module.parameters(module))
            ):
                raise ValueError(
                    f"{type(module).__name__}.parameters() lists {len(lost)} that are not in its "
                    "attributes, and would not be saved: keep them in a list there"
                )
        return {key: _numbers(tensor) for key, tensor in self._tensors().items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Write lists, arrays or tensors into the existing parameters: all of them, or none."""
        tensors = self._tensors()
        missing = [key for key in tensors if key not in state]
        extra = [key for key in state if key not in tensors]
        if missing or extra:
            raise ValueError(f"the weights do not fit: missing {missing}, unexpected {extra}")
        parameters: list[Any] = []
        numbers: list[float] = []
        for key, tensor in tensors.items():
            try:
                given, shape = as_lists(state[key], key)
            except (TypeError, OverflowError) as error:
                raise ValueError(f"{key} must hold floats: {error}") from None
            if shape != (wanted := as_lists(tensor, key)[1]):
                raise ValueError(f"{key} must be {show(wanted)}, got {show(shape)}")
            found = [x.data if isinstance(x, Value) else x for x in as_flat(given, key)]
            if not all(map(isfinite, found)):
                raise ValueError(f"{key} holds a number that is not finite")
            parameters += as_flat(tensor, key)
            numbers += found
        write_data(parameters, numbers)

    @recursive_repr()
    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.children()))})"


def _rows(tensor: Any, index: str = "") -> Iterator[tuple[str, Iterable[Value]]]:
    """Yield a tensor's innermost lists, each with the start of its index, such as `"2,0,"`."""
    if isinstance(tensor, Value):
        yield index, [tensor]
    elif not isinstance(tensor, (list, tuple)):
        raise TypeError(f"a weight was replaced by {tensor!r}: set its .data instead")
    elif isinstance(tensor[0], Value) and {float, int}.isdisjoint(map(type, tensor)):
        yield index, tensor
    else:
        for i, part in enumerate(tensor):
            yield from _rows(part, f"{index}{i},")


def _numbers(tensor: Any) -> Any:
    if isinstance(tensor, Value):
        return tensor.data
    return read_data(tensor) if isinstance(tensor[0], Value) else list(map(_numbers, tensor))
