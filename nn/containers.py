"""Modules with no weights of their own, which join the others together."""

from collections.abc import Callable
from typing import Any

from autograd import Scalar
from autograd.core.marks import wiring
from nn.module import Module
from nn.search import Contents
from nn.shapes import as_flat


class Sequential(Module):
    """Modules, or plain functions, applied one after another. Index it to reach them."""

    _first, _step = 0, 1

    def __init__(self, *layers: Callable[[Any], Any]) -> None:
        for layer in layers:
            if isinstance(layer, type):
                raise TypeError(f"Sequential got a class: write {layer.__name__}()")
            if not callable(layer):
                raise TypeError(f"Sequential takes modules as separate arguments, got {layer!r}")
        self.layers = list(layers)

    @wiring("series")
    def forward(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x

    def _numbers(self) -> range:
        """Number the layers. As in PyTorch, those of a slice keep the numbers that they had."""
        return range(self._first, self._first + self._step * len(self), self._step)

    def _contents(self) -> Contents:
        # PyTorch's keys are "0.weight", not "layers.0.weight".
        for name, item in super()._contents():
            yield from zip(self._numbers(), item) if name == "layers" else [(name, item)]

    def __getitem__(self, index: int | slice) -> Any:
        if not isinstance(index, slice):
            return self.layers[index]
        part = Sequential()
        part.layers = self.layers[index]  # set afterwards, so that the labels stay as they are
        numbers = self._numbers()[index]
        part._first, part._step = numbers.start, numbers.step
        return part

    def __len__(self) -> int:
        return len(self.layers)


class Flatten(Module):
    """Lay one example out flat: channel by channel, row by row.

    >>> Flatten()([[[1, 2], [3, 4]]])
    [1.0, 2.0, 3.0, 4.0]
    """

    def forward(self, x: Any) -> list[Scalar]:
        return as_flat(x, self)
