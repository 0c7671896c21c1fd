"""Attention: each position takes a weighted mean of the others, and chooses the weights itself."""

import math
from typing import Any

from autograd import Scalar, dot
from autograd.core.marks import named, unit
from nn.choices import either
from nn.classes import softmax
from nn.shapes import as_lists, as_vector, show, whole

type Rows = list[list[Scalar]]

_HIDDEN = -1e300  # a score whose share is 0; with -inf, a query that sees no key would get 0/0


@unit("attention")
def attention(
    q: Any, k: Any, v: Any, heads: int = 1, causal: bool = False, *, mask: Any = None
) -> list[list[Any]]:
    """softmax(q·kᵀ / √width) · v, on lists of rows. Each head takes its own share of the columns.

    If `causal`, query i sees only the keys up to i. `mask` has a flag for each key, which is false
    for those to leave out, such as padding.

    >>> attention([[0], [0]], [[1], [2]], [[10, 0], [20, 1]], causal=True)
    [[10.0, 0.0], [15.0, 0.5]]
    """
    q, k, v = _checked(q, k, v, whole(heads, "heads"))
    if mask is not None:
        mask = [flag != 0 for flag in as_vector(mask, len(k), "attention", "flags in its mask")]
    weights = [
        [_weights(x, keys[: i + 1] if causal else keys, mask) for i, x in enumerate(queries)]
        for queries, keys in zip(_split(q, heads), _split(k, heads))
    ]
    named(weights if heads > 1 else weights[0], "weights")
    outputs: Rows = [[] for _ in q]
    for head, values in zip(weights, _split(v, heads)):
        for output, row in zip(outputs, head):
            output += [dot(row, column) for column in zip(*values[: len(row)])]
    return outputs


def _weights(query: list[Scalar], keys: Rows, mask: list[Any] | None) -> list[Scalar]:
    scale = 1 / math.sqrt(len(query))
    scores = [dot(query, key) * scale for key in keys]
    if mask is None:
        return softmax(scores)
    weights = softmax([either(flag, score, _HIDDEN) for flag, score in zip(mask, scores)])
    return [either(flag, weight, 0.0) for flag, weight in zip(mask, weights)]


def _split(rows: Rows, heads: int) -> list[Rows]:
    width = len(rows[0]) // heads
    return [[row[h * width : (h + 1) * width] for row in rows] for h in range(heads)]


def _checked(q: Any, k: Any, v: Any, heads: int) -> tuple[Rows, ...]:
    matrices, shapes = zip(*[as_lists(x, "attention") for x in (q, k, v)])
    got = "got q of {}, k of {} and v of {}".format(*map(show, shapes))
    if any(len(shape) != 2 or 0 in shape for shape in shapes):
        raise ValueError(f"attention takes a row for each position of one example; {got}")
    (_, q_width), (k_count, k_width), (v_count, v_width) = shapes
    if q_width != k_width or k_count != v_count:
        raise ValueError(f"attention needs k as wide as q, and as long as v; {got}")
    if q_width % heads or v_width % heads:
        raise ValueError(f"attention cannot share the columns among {heads} heads; {got}")
    return tuple(matrices)
