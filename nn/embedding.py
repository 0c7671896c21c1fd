"""Embedding: a row of weights for each token."""

from typing import Any

from autograd import Scalar, Value, take
from nn import initial
from nn.choices import either
from nn.module import Module
from nn.shapes import over_last_axes, whole


class Embedding(Module):
    """Look up a token's row, or those of a list of tokens. Tokens count from 0.

    The row `padding_idx` starts as zeros, and gets no gradient.

    >>> table = Embedding(3, 2)
    >>> table.load_state_dict({"weight": [[0, 1], [2, 3], [4, 5]]})
    >>> [[v.data for v in row] for row in table([2, 0])]
    [[4.0, 5.0], [0.0, 1.0]]
    """

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        *,
        rng: Any = None,
    ) -> None:
        self.num_embeddings = count = whole(num_embeddings, "num_embeddings")
        self.embedding_dim = width = whole(embedding_dim, "embedding_dim")
        self.weight = initial.weights((count, width), 1.0, initial.generator(rng))
        if padding_idx is not None:
            if whole(padding_idx, "padding_idx", least=-count) >= count:
                raise ValueError(f"padding_idx must be below {count}, got {padding_idx}")
            padding_idx = int(padding_idx) % count
            self.weight[padding_idx] = initial.zeros(width)
        self.padding_idx = padding_idx

    def forward(self, tokens: Any) -> Any:
        try:
            return over_last_axes(self._row, tokens, (), self)
        except TypeError as error:
            error.add_note(f"{self} takes tokens as whole numbers: give each word or letter one")
            raise

    def _row(self, token: Scalar) -> list[Value]:
        try:
            row = take(self.weight, token)
        except ValueError:
            raise ValueError(
                f"{self} takes a token from 0 to {len(self.weight) - 1}, got {token:.15g}"
            ) from None
        if self.padding_idx is not None:
            is_padding = token == self.padding_idx
            row = [either(is_padding, w.detach(), w) for w in row]
        # New nodes, so that naming or keeping an output does not name or keep the weights.
        return [w * 1.0 for w in row]

    def __repr__(self) -> str:
        padding = "" if self.padding_idx is None else f", padding_idx={self.padding_idx}"
        return f"Embedding({self.num_embeddings}, {self.embedding_dim}{padding})"
