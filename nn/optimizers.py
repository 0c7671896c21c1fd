"""Optimizers. Each is one rule for one weight, which runs on floats here and is traced by `fit`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from itertools import chain
from math import inf, isfinite
from typing import Any, NamedTuple

from autograd import Value, sqrt
from autograd.core.leaves import clear_grads, read_data, read_grads, write_data

Rule = Callable[..., tuple[Any, ...]]


class Checkpoint(NamedTuple):
    """All that a step changes."""

    steps: int
    columns: list[list[float]]
    """The weights, then each thing that the optimizer remembers about them."""


class Optimizer(ABC):
    """Moves `params` against their gradients. Set `lr` at any time for a schedule."""

    def __init__(self, params: Iterable[Value], lr: float, remembers: int = 0) -> None:
        self.params = list(dict.fromkeys(params))
        if not self.params:
            raise ValueError("the optimizer got no parameters")
        if not all(isinstance(p, Value) and p.op is None for p in self.params):
            raise TypeError("an optimizer takes leaf Values, such as model.parameters()")
        self.lr = _within(lr, "lr")
        self.steps = 0
        self.memory = [[0.0] * len(self.params) for _ in range(remembers)]

    @abstractmethod
    def rule(self, step: Any) -> Rule:
        """Return `(weight, gradient, *memory) -> (weight, *memory)` for this step, from 1 up."""

    def zero_grad(self) -> None:
        """Reset the gradient of every parameter."""
        clear_grads(self.params)

    def step(self) -> None:
        """Update every parameter. If one would not be finite, raise and update none."""
        self.restore(self.after_step(self.rule))

    def after_step(self, rule: Callable[[int], Rule]) -> Checkpoint:
        """Work out where one step by `rule` leads, and change nothing yet."""
        weights, grads = read_data(self.params), read_grads(self.params)
        width, update = 1 + len(self.memory), rule(self.steps + 1)
        try:
            results = list(chain.from_iterable(map(update, weights, grads, *self.memory)))
        except ZeroDivisionError as error:
            raise FloatingPointError("the optimizer's rule divides by zero") from error
        if len(results) != width * len(weights):
            raise TypeError(f"the rule must return {width} numbers: the weight, then its memory")
        if not all(map(isfinite, results)):
            name = self.params[list(map(isfinite, results)).index(False) // width].label
            raise FloatingPointError(f"the update of {name or 'a parameter'} is not finite")
        return Checkpoint(self.steps + 1, [[*map(float, results[i::width])] for i in range(width)])

    def checkpoint(self) -> Checkpoint:
        """Note the weights and the optimizer's memory."""
        return Checkpoint(self.steps, [read_data(self.params), *self.memory])

    def restore(self, checkpoint: Checkpoint) -> None:
        """Set the weights and the optimizer's memory: all of them, even through a Ctrl-C."""
        try:
            self.steps, (weights, *self.memory) = checkpoint
            write_data(self.params, weights)
        except KeyboardInterrupt:
            self.restore(checkpoint)
            raise


class SGD(Optimizer):
    """Gradient descent, with momentum and weight decay as in PyTorch.

    >>> w = Value(3.0)
    >>> (w * w).backward()
    >>> SGD([w], lr=0.25).step()
    >>> w.data
    1.5
    """

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 0.001,
        momentum: float = 0.0,
        *,
        weight_decay: float = 0.0,
        nesterov: bool = False,
    ) -> None:
        super().__init__(params, lr)
        self.momentum, self.nesterov = _within(momentum, "momentum"), nesterov
        self.weight_decay = _within(weight_decay, "weight_decay")
        if nesterov and not momentum:
            raise ValueError("nesterov looks ahead along the momentum, so it needs momentum > 0")

    @property
    def momentum(self) -> float:
        """The share of the last step's velocity that carries over."""
        return self._momentum

    @momentum.setter
    def momentum(self, share: float) -> None:
        self._momentum = share
        if share and not self.memory:  # plain descent has no velocity to remember
            self.memory = [[0.0] * len(self.params)]

    def rule(self, step: Any) -> Rule:
        lr, momentum, decay = float(self.lr), float(self.momentum), float(self.weight_decay)

        def update(w: Any, g: Any, velocity: Any = None) -> tuple[Any, ...]:
            if decay:
                g = g + decay * w
            if velocity is None:
                return (w - lr * g,)
            velocity = momentum * velocity + g
            return w - lr * (g + momentum * velocity if self.nesterov else velocity), velocity

        return update


class Adam(Optimizer):
    """Steps of about `lr` for every weight, from running means of the gradient and its square."""

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 0.001,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(params, lr, remembers=2)
        self.betas = _within(betas[0], "betas[0]", 1), _within(betas[1], "betas[1]", 1)
        self.eps, self.weight_decay = _within(eps, "eps"), _within(weight_decay, "weight_decay")

    def rule(self, step: Any) -> Rule:
        lr, beta1, beta2, eps, decay = map(
            float, (self.lr, *self.betas, self.eps, self.weight_decay)
        )
        # Both means start at 0, so early on they are too small by a known factor.
        rate, boost = lr / (1 - beta1**step), 1 / (1 - beta2**step)

        def update(w: Any, g: Any, mean: Any, square: Any) -> tuple[Any, ...]:
            if decay:
                g = g + decay * w
            mean = beta1 * mean + (1 - beta1) * g
            square = beta2 * square + (1 - beta2) * g * g
            return w - rate * mean / (sqrt(boost * square) + eps), mean, square

        return update


def _within(number: float, name: str, limit: float = inf) -> float:
    if not 0 <= number < limit:
        raise ValueError(f"{name} must be at least 0 and below {limit}, got {number}")
    return number
