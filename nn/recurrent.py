"""Recurrence: the same layer, applied at every step of a sequence."""

from typing import Any

from autograd import Value, matvec, sigmoid, tanh
from autograd.core.marks import named
from nn import initial
from nn.activations import Activation, resolve
from nn.module import Module
from nn.shapes import as_rows, as_vector, is_sequence, whole


class _Cell(Module):
    """The weights of a recurrent layer, with `gates` rows for each hidden unit."""

    def __init__(self, input_size: int, hidden_size: int, gates: int, bias: bool, rng: Any) -> None:
        self.input_size = n = whole(input_size, "input_size")
        self.hidden_size = m = whole(hidden_size, "hidden_size")
        rng = initial.generator(rng)
        self.weight_ih = initial.weights((gates * m, n), initial.glorot(n, m), rng)
        self.weight_hh = initial.weights((gates * m, m), initial.glorot(m, m), rng)
        self.bias_ih = initial.zeros(gates * m) if bias else []
        self.bias_hh = initial.zeros(gates * m) if bias else []

    def preactivation(self, x: Any, h: Any) -> list[Value]:
        """Compute W_ih x + b_ih + W_hh h + b_hh, one node for each row."""
        inputs = as_vector(x, self.input_size, self)
        inputs += as_vector(h, self.hidden_size, self, "hidden values")
        rows = [a + b for a, b in zip(self.weight_ih, self.weight_hh, strict=True)]
        if self.bias_ih:
            inputs += [1.0, 1.0]
            for row, *biases in zip(rows, self.bias_ih, self.bias_hh, strict=True):
                row += biases
        return matvec(rows, inputs)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.input_size}, {self.hidden_size})"


class RNNCell(_Cell):
    """One step of h = tanh(W_ih x + b_ih + W_hh h + b_hh). With no `h`, it starts from zeros.

    >>> cell, h = RNNCell(2, 3), None
    >>> for x in [[0.5, 1.0], [-1.0, 0.0]]:
    ...     h = cell(x, h)
    >>> len(h)
    3
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str | Activation = "tanh",
        rng: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, 1, bias, rng)
        self.activation = resolve(nonlinearity)

    def forward(self, x: Any, hx: Any = None) -> list[Value]:
        z = self.preactivation(x, [0.0] * self.hidden_size if hx is None else hx)
        return z if self.activation is None else list(map(self.activation, z))


class LSTMCell(_Cell):
    """One step of a memory `c`. Gates choose what to keep (f), to add of g (i) and to show (o).

    >>> cell, state = LSTMCell(2, 3), None
    >>> for x in [[0.5, 1.0], [-1.0, 0.0]]:
    ...     h, c = state = cell(x, state)
    >>> len(h), len(c)
    (3, 3)
    """

    def __init__(
        self, input_size: int, hidden_size: int, bias: bool = True, rng: Any = None
    ) -> None:
        super().__init__(input_size, hidden_size, 4, bias, rng)

    def forward(self, x: Any, hx: Any = None) -> tuple[list[Any], list[Any]]:
        size = self.hidden_size
        state = ([0.0] * size, [0.0] * size) if hx is None else hx
        if not is_sequence(state) or len(state) != 2 or not all(map(is_sequence, state)):
            raise TypeError(f"{self} takes its state as the pair (h, c) that it returns, or None")
        h, c = state[0], as_vector(state[1], size, self, "memory values")
        z = as_rows(self.preactivation(x, h), size, self)
        i = named(list(map(sigmoid, z[0])), "i")
        f = named(list(map(sigmoid, z[1])), "f")
        g = named(list(map(tanh, z[2])), "g")
        o = named(list(map(sigmoid, z[3])), "o")
        c = named([f[k] * c[k] + i[k] * g[k] for k in range(size)], "c")
        return named([o[k] * tanh(c[k]) for k in range(size)], "h"), c
