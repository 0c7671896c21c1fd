"""From logits to classes: softmax, its loss, and the share of right answers."""

from math import inf, prod
from typing import Any

from autograd import Scalar, Value, dot, exp, logsumexp, maximum, sum, take
from autograd.core.marks import note, unit
from nn.choices import argmax, either
from nn.losses import check
from nn.shapes import as_flat, as_lists, as_rows, show

type Target = Scalar | list[Scalar]
"""A class, or a probability for each class."""

_ROUNDING = 0.05  # how far from 1 probabilities may add up, as those typed to two digits do


@unit("softmax", shares=True)
def softmax(logits: Any) -> list[Any]:
    """Turn logits, or each row of them, into probabilities, without overflow.

    >>> softmax([1000, 1000])
    [0.5, 0.5]
    """
    zs, shape = as_lists(logits, "softmax")
    if 0 in shape:
        raise ValueError(f"softmax needs at least one logit, got {show(shape)}")
    if len(shape) > 1:
        return list(map(softmax, zs))
    # Make the largest logit 0. No probability changes, so no gradient need flow through that.
    top = maximum(*(zs := zs if shape else [zs]))
    top = top.detach() if isinstance(top, Value) else top
    shares = [exp(z - top) for z in zs]
    whole = sum(shares)
    return [share / whole for share in shares]


@unit("cross_entropy")
def cross_entropy(output: Any, target: Any, ignore_index: int = -100) -> Any:
    """-log(softmax(output)[target]), from logits. The target is a class, or their probabilities.

    Given a row of logits and a target for each position, it takes the mean over those whose class
    is not `ignore_index`. With none left, it is 0.

    >>> cross_entropy([900, 0], 1), cross_entropy([[900, 0], [5, 7]], [1, -100])
    (900.0, 900.0)
    """
    rows, targets = _positions(output, target, "cross_entropy")
    if len(rows[0]) == 1:
        raise ValueError("cross_entropy needs a logit per class; for one, use binary_cross_entropy")
    counted = [_counts(t, len(rows[0]), ignore_index, "cross_entropy") for t in targets]
    return _mean(list(map(_surprise, rows, targets, counted)), counted)


def _surprise(logits: list[Scalar], target: Target, counts: Any) -> Any:
    if not isinstance(target, list):
        note(_table, logits, [label := either(counts, target, -1)])
        return logsumexp(_measured_from(label, logits))
    note(_table, logits, target)
    whole = logsumexp(zs := _measured_from(argmax(logits), logits))
    # A class that is ruled out, and not wanted, adds 0 rather than 0 times infinity.
    terms = [either((p == 0) * (z == -inf), 0.0, whole - z) for p, z in zip(target, zs)]
    return dot(target, terms)


def _table(logits: list[float], target: list[float]) -> dict[str, list[float]]:
    """What a picture shows in the loss's box: the gradient along the logits is p − y."""
    if target == [-1]:
        return {}
    p = softmax(logits)
    y = target if len(target) > 1 else [float(k == target[0]) for k in range(len(p))]
    return {"p": p, "y": y, "p − y": [a - b for a, b in zip(p, y)]}


def _measured_from(label: Any, logits: list[Scalar]) -> list[Scalar]:
    """Subtract the logit of the class `label` from them all; for a label of -1, subtract 0.

    This keeps the digits that logsumexp(logits) - logits[label] would round away. That logit
    itself becomes a plain 0, so its gradient is minus the others' sum, and not a rounded p - 1.
    """
    origin = take([0.0, *logits], label + 1)
    return [either(label == k, 0.0, z - origin) for k, z in enumerate(logits)]


def accuracy(output: Any, target: Any, ignore_index: int = -100) -> Any:
    """1 if the largest logit is the target's, else 0. It takes what `cross_entropy` takes.

    A single logit says yes if it is above 0, and its target is 1 for yes, and 0 or -1 for no.

    >>> accuracy([0.5, 2.0], 1), accuracy([[0, 1], [0, 1]], [1, 0]), accuracy(-3.0, 0)
    (1.0, 0.5, 1.0)
    """
    rows, targets = _positions(output, target, "accuracy")
    counted = [_counts(t, len(rows[0]), ignore_index, "accuracy") for t in targets]
    return _mean([1.0 * _is_right(*position) for position in zip(rows, targets)], counted)


def _is_right(logits: list[Scalar], target: Target) -> Any:
    if isinstance(target, list):
        return argmax(logits) == argmax(target)
    return argmax(logits) == target if len(logits) > 1 else (logits[0] > 0) == (target > 0.5)


def _positions(output: Any, target: Any, who: str) -> tuple[list[list[Scalar]], list[Any]]:
    """List the rows of logits, and the target of each."""
    (logits, shape), (targets, given) = as_lists(output, who), as_lists(target, who)
    if len(shape) > 2 or 0 in shape:
        raise ValueError(f"{who} takes one example's logits, or rows of them; got {show(shape)}")
    *positions, classes = shape or (1,)
    sizes = [n for n in given if n != 1]
    if sizes == [n for n in positions if n != 1]:
        return as_rows(logits, classes, who), as_flat(targets, who)
    if sizes == [n for n in shape if n != 1]:
        return as_rows(logits, classes, who), as_rows(targets, classes, who)
    raise ValueError(
        f"{who} got an output of {show(shape)} and a target of {show(given)}: it needs one class, "
        f"or {classes} probabilities, for each of {prod(positions)} rows"
    )


def _counts(target: Any, classes: int, ignore_index: int, who: str) -> Any:
    """Check one position's target, and tell whether it counts."""
    if isinstance(target, list):
        for p in target:
            check((p >= 0) * (p <= 1), f"{who} needs probabilities from 0 to 1", p)
        total = sum(target)
        check(abs(total - 1) <= _ROUNDING, f"{who} needs probabilities that add up to 1", total)
        return True
    if classes == 1:
        known, need = abs(target) <= 1, "a target from -1 to 1 for a single logit"
    else:
        known, need = sum([target == k for k in range(classes)]), f"a class from 0 to {classes - 1}"
    check(known + (target == ignore_index), f"{who} needs {need}", target)
    return target != ignore_index


def _mean(terms: list[Any], counted: list[Any]) -> Any:
    if len(terms) == 1:
        return either(counted[0], terms[0], 0.0 * terms[0])
    share = 1 / maximum(sum(counted), 1.0)
    return dot([share * counts for counts in counted], terms)
