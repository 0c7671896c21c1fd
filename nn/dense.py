"""Neurons, layers of them, and stacks of layers."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from autograd import Scalar, Value, matvec, relu
from autograd.core.marks import wiring
from nn import initial
from nn.activations import Activation, resolve
from nn.module import Module
from nn.search import Contents, attributes
from nn.shapes import as_vector, is_sequence, over_last_axes, whole


def affine(
    w: Sequence[Sequence[Scalar]], x: Sequence[Scalar], b: Sequence[Scalar] | None
) -> list[Any]:
    """Compute W x + b, one node for each row: a bias is a weight whose input is always 1."""
    if not b:
        return matvec(w, x)
    return matvec([(*row, bias) for row, bias in zip(w, b, strict=True)], (*x, 1.0))


class Neuron(Module):
    """activation(w·x + b): one `dot` node and its activation.

    >>> neuron = Neuron(2)
    >>> neuron.load_state_dict({"weight": [[1, -2]], "bias": [0.5]})
    >>> neuron.preactivation([1, 1]).data, neuron([1, 1]).data
    (-0.5, 0.0)
    """

    __slots__ = ("_part", "activation", "b", "w")  # so that `predict` need not look at each neuron

    def __init__(
        self,
        nin: int,
        activation: str | Activation = "relu",
        bias: bool = True,
        rng: Any = None,
        *,
        variance: float | None = None,
    ) -> None:
        nin = whole(nin, "the number of inputs")
        self.activation = resolve(activation)
        variance = variance or _variance(self.activation, nin, 1)
        self.w: list[Value] = initial.weights((nin,), variance, initial.generator(rng))
        self.b = Value(0.0) if bias else None

    def preactivation(self, x: Any) -> Any:
        """Compute z = w·x + b."""
        bias = None if self.b is None else [self.b]
        return affine([self.w], as_vector(x, len(self.w), self), bias)[0]

    def activate(self, z: Value) -> Any:
        """Compute a = activation(z)."""
        return z if self.activation is None else self.activation(z)

    @wiring("dense")
    def forward(self, x: Any) -> Any:
        return self.activate(self.preactivation(x))

    def _contents(self) -> Contents:
        return _as_matrix(self, [self])

    def __getstate__(self) -> object:
        return super().__getstate__()  # pickle's oldest protocols refuse slots without this

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)}{_options(self)})"


class Layer(Module):
    """`nout` neurons that read the same `nin` inputs."""

    def __init__(
        self,
        nin: int,
        nout: int,
        activation: str | Activation = "relu",
        bias: bool = True,
        rng: Any = None,
        *,
        variance: float | None = None,
    ) -> None:
        nin, nout = whole(nin, "the number of inputs"), whole(nout, "the number of outputs")
        rng, variance = initial.generator(rng), variance or _variance(activation, nin, nout)
        self.neurons = [Neuron(nin, activation, bias, rng, variance=variance) for _ in range(nout)]

    @property
    def weight(self) -> list[list[Value]]:
        """The matrix W, a row for each neuron."""
        return [neuron.w for neuron in self.neurons]

    @property
    def bias(self) -> list[Value] | None:
        """The vector b."""
        return [neuron.b for neuron in self.neurons if neuron.b is not None] or None

    @property
    def activation(self) -> Activation:
        """The function that the neurons apply to z."""
        return self.neurons[0].activation

    def preactivation(self, x: Any) -> list[Value]:
        """Compute z = W x + b."""
        return affine(self.weight, as_vector(x, len(self.neurons[0].w), self), self.bias)

    def activate(self, z: Sequence[Value]) -> list[Value]:
        """Compute a = activation(z)."""
        return list(map(Neuron.activate, self.neurons, z))

    @wiring("dense")
    def forward(self, x: Any) -> list[Value]:
        return self.activate(self.preactivation(x))

    def _contents(self) -> Contents:
        return _as_matrix(self, self.neurons)

    def __repr__(self) -> str:
        return f"Layer({len(self.weight[0])}, {len(self.weight)}{_options(self.neurons[0])})"


class Linear(Layer):
    """W x + b, of a vector or of each row of a sequence.

    It cannot see what follows it, so its weights start at the scale for a ReLU.
    """

    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, rng: Any = None
    ) -> None:
        variance = initial.he(whole(in_features, "in_features"))
        super().__init__(in_features, out_features, None, bias, rng, variance=variance)

    @wiring("dense")
    def forward(self, x: Any) -> Any:
        return over_last_axes(super().forward, x, (len(self.neurons[0].w),), self)

    def __repr__(self) -> str:
        bias = "" if self.bias else ", bias=False"
        return f"Linear({len(self.weight[0])}, {len(self.weight)}{bias})"


class MLP(Module):
    """Layers of `nouts` neurons. The last has the activation `output`, by default none.

    >>> model = MLP(2, [16, 16, 1])
    >>> len(model.parameters()), type(model([0.5, -1.0])).__name__
    (337, 'Value')
    """

    def __init__(
        self,
        nin: int,
        nouts: Sequence[int],
        activation: str | Activation = "relu",
        bias: bool = True,
        rng: Any = None,
        output: str | Activation = None,
    ) -> None:
        if not is_sequence(nouts):
            raise TypeError(f"MLP takes a list of layer sizes, as in [16, 1]; got {nouts!r}")
        if len(nouts) == 0:
            raise ValueError("an MLP needs at least one layer")
        rng = initial.generator(rng)
        activations = [resolve(activation)] * (len(nouts) - 1) + [output]
        self.layers = [
            Layer(n, m, f, bias, rng)
            for (n, m), f in zip(pairwise([nin, *nouts]), activations, strict=True)
        ]

    def activations(self, x: Any) -> list[tuple[list[Value], list[Value]]]:
        """Run forward, and return each layer's pre-activation z and output a, in one graph."""
        found = []
        for layer in self.layers:
            z = layer.preactivation(x)
            x = layer.activate(z)
            found.append((z, x))
        return found

    @wiring("series")
    def forward(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x[0] if len(x) == 1 else x


def _variance(activation: str | Activation, nin: int, nout: int) -> float:
    return initial.he(nin) if resolve(activation) is relu else initial.glorot(nin, nout)


def _as_matrix(module: Module, neurons: list[Neuron]) -> Contents:
    """Lay out neurons as PyTorch's Linear does, followed by whatever else they hold."""
    weight, bias = [n.w for n in neurons], [n.b for n in neurons if n.b is not None]
    for row in (*weight, bias):
        if not {float, int}.isdisjoint(map(type, row)):
            number = next(x for x in row if not isinstance(x, Value))
            raise TypeError(f"a weight was replaced by {number!r}: set its .data instead")
    yield from {"weight": weight, "bias": bias, "activation": neurons[0].activation}.items()
    yield from _extras(module, neurons[0].activation).items()
    if module is not neurons[0]:
        extras = [_extras(neuron, neurons[0].activation) for neuron in neurons]
        yield "neurons", {i: held for i, held in enumerate(extras) if held}


def _extras(module: Module, activation: Activation) -> dict[str, Any]:
    """Find what a subclass, or a later assignment, has added."""
    usual = ("neurons", "w", "b", "_part")
    return {k: x for k, x in attributes(module) if k not in usual and x is not activation}


def _options(neuron: Neuron) -> str:
    f = neuron.activation
    shown = "" if f is relu else f", activation={getattr(f, 'name', getattr(f, '__name__', f))!r}"
    return shown + (", bias=False" if neuron.b is None else "")
