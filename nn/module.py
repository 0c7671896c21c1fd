"""The base of every model: finds its parameters, names them, and moves their numbers in and out."""

from abc import ABCMeta
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain, product
from math import isfinite
from reprlib import recursive_repr
from typing import Any, Self

from autograd import Value
from autograd.compiler.announcing import Announcing, AnnouncingType
from autograd.core.leaves import clear_grads, read_data, write_data
from autograd.core.marks import Part, call, name_parameters
from nn.context import current_run
from nn.search import Contents, Member, attributes, inside_helpers, search
from nn.shapes import as_flat, as_lists, in_shape, show


class _Labelling(AnnouncingType, ABCMeta):
    """Names what a module holds once `__init__` is over, so that no subclass has to remember to."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        module = super().__call__(*args, **kwargs)
        name_parameters(module.named_parameters())
        for path, inner in reversed(module.named_modules()):
            inner._part.path = path
        return module


class Module(Announcing, metaclass=_Labelling):
    """A function with parameters: the leaf Values in its attributes, and in whatever they hold.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope, self.offset = Value(2.0), Value(1.0)
    ...     def forward(self, x):
    ...         return self.slope * x + self.offset
    >>> Line()(3.0).data, Line().state_dict()
    (7.0, {'slope': 2.0, 'offset': 1.0})
    """

    _training = True
    _part: Part
    """What pictures call the nodes that this module makes."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        if (args or kwargs) and cls.__init__ is object.__init__:
            raise TypeError(f"{cls.__name__}() takes no arguments")
        module = super().__new__(cls)
        object.__setattr__(module, "_part", Part(cls.__name__))
        return module

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return call(self._part, self.forward, args, kwargs)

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

    def _contents(self) -> Contents:
        """Name the things that may be, or hold, weights and modules."""
        return attributes(self)

    def _members(self) -> Iterable[Member]:
        return search(self, inside_helpers)

    def children(self) -> list[Module]:
        """List the modules directly inside this one."""
        return [
            member.item
            for member in self._members()
            if not member.leaves and not any(isinstance(x, Module) for x, _ in member.trail[1:])
        ]

    def named_modules(self) -> list[tuple[str, Module]]:
        """List this module and all within it, each with its path."""
        return [("", self), *((m.key, m.item) for m in self._members() if not m.leaves)]

    def _tensors(self) -> dict[str, Member]:
        """Give each tensor a key of its own, though a dict may have both the keys 1 and "1"."""
        tensors = [(member.key, member) for member in self._members() if member.leaves]
        left, found = Counter(key for key, _ in tensors), {}
        for key, member in tensors:
            found[key if left[key] == 1 else f"{key}#{left[key]}"] = member
            left[key] -= 1
        return found

    def parameters(self) -> list[Value]:
        """List every parameter once."""
        return list(dict.fromkeys(chain.from_iterable(m.leaves for m in self._members())))

    def named_parameters(self) -> list[tuple[str, Value]]:
        """List every parameter once, named by its key in `state_dict` and its index there."""
        names: dict[Value, str] = {}
        for key, tensor in self._tensors().items():
            indices = product(*[list(map(str, range(size))) for size in tensor.shape])
            for index, leaf in zip(indices, tensor.leaves):
                names.setdefault(leaf, f"{key}[{','.join(index)}]" if index else key)
        return [(name, parameter) for parameter, name in names.items()]

    def zero_grad(self) -> None:
        """Reset the gradient of every parameter."""
        clear_grads(self.parameters())

    def state_dict(self) -> dict[str, Any]:
        """Copy out the weights as nested lists of floats, with PyTorch's keys and layouts."""
        for _, module in self.named_modules():
            if type(module).parameters is not Module.parameters and (
                lost := set(module.parameters()).difference(Module.parameters(self))
            ):
                raise ValueError(
                    f"{type(module).__name__}.parameters() lists {len(lost)} that are not in its "
                    "attributes, and would not be saved: keep them in a list there"
                )
        return {key: in_shape(read_data(t.leaves), t.shape) for key, t in self._tensors().items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Write lists, arrays or tensors into the existing parameters: all of them, or none."""
        if not isinstance(state, Mapping):
            raise TypeError(f"load_state_dict takes a dict, got {state!r:.40}. For a file: nn.load")
        tensors = self._tensors()
        missing = [key for key in tensors if key not in state]
        extra = [key for key in state if key not in tensors]
        if missing or extra:
            raise ValueError(f"the weights do not fit: missing {missing}, unexpected {extra}")
        write_data(
            [leaf for tensor in tensors.values() for leaf in tensor.leaves],
            [x for key, tensor in tensors.items() for x in _numbers(state[key], tensor.shape, key)],
        )

    @recursive_repr()
    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.children()))})"


def _numbers(given: Any, wanted: tuple[int, ...], key: str) -> list[float]:
    """Check what is to be loaded into one tensor, and lay it out flat."""
    try:
        given, shape = as_lists(given, key)
    except (TypeError, OverflowError) as error:
        raise ValueError(f"{key} must hold floats: {error}") from None
    if shape != wanted:
        raise ValueError(f"{key} must be {show(wanted)}, got {show(shape)}")
    numbers = [x.data if isinstance(x, Value) else x for x in as_flat(given, key)]
    if not all(map(isfinite, numbers)):
        raise ValueError(f"{key} holds a number that is not finite")
    return numbers
