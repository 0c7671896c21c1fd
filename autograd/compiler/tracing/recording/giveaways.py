"""Refuse the code that could tell a trace from an eager run.

A trace hands a function nodes where eager code has floats, booleans and arrays of numbers. Code
that asks what kind of thing it has would be recorded taking the wrong turn.
"""

import dis
import numbers
from collections.abc import Collection
from functools import lru_cache
from inspect import getattr_static
from itertools import pairwise
from types import CodeType, FrameType, UnionType
from typing import Any, NamedTuple, get_args

import numpy as np

from autograd.compiler.tracing.recording.integers import CUTS_FRACTIONS
from autograd.compiler.tracing.recording.recorder import Recorder
from autograd.compiler.tracing.recording.stand_ins import Condition, Plain, Traced
from autograd.core.arrays import ValueArray
from autograd.core.observing import observing
from autograd.nested import flatten

_ASKS = "asks what kind of thing a number is", "Under trace it is a Value: treat all numbers alike."
_BOOLEANS = bool, np.bool_
_NUMBERS = float, int, np.float64, np.int64, *_BOOLEANS
_OF_STORAGE = {"dtype", "itemsize", "nbytes", "tobytes"}
_FILL = {"full_like", "reciprocal"}
_COPY = {"copy", "array", "zeros_like", "ones_like", "empty_like"}


class _Habits(NamedTuple):
    is_true: bool
    """Whether it has `is True` or `is False`."""
    matches_class: bool
    stores_items: bool


@lru_cache(maxsize=4096)
def _habits(code: CodeType) -> _Habits:
    steps = list(dis.get_instructions(code))
    actions = {step.opname for step in steps}
    return _Habits(
        any(type(a.argval) is bool and b.opname == "IS_OP" for a, b in pairwise(steps)),
        "MATCH_CLASS" in actions or "__class__" in code.co_names,
        not actions.isdisjoint({"STORE_SUBSCR", "STORE_SLICE"}),
    )


def check_start(frame: FrameType) -> None:
    """Look over a user's function that is about to run, for what no call would show."""
    if not isinstance(recorder := observing(), Recorder):
        return
    code = frame.f_code
    habits, names = _habits(code), set(code.co_names)
    if habits.is_true:
        recorder.tests_identity = code.co_qualname
    if habits.matches_class and recorder.on_numbers:
        _check_classes(recorder, Plain(0.0), _named(frame, names))
    if recorder.on_numbers and names & _OF_STORAGE:
        recorder.refuse("may ask how an array is stored", "Under trace it holds Values.")


def check_call(frame: FrameType, callee: Any, first: Any) -> None:
    """Look at a call that a user's code is about to make, with its first argument."""
    if not isinstance(recorder := observing(), Recorder):
        return
    kind = type(first)
    if callee is type or (callee is map and first is type):
        if callee is map or issubclass(kind, (Traced, ValueArray)):
            recorder.refuse(*_ASKS)
    elif kind is ValueArray or (kind is list and callee is np.array):
        _check_integers(recorder, frame.f_code, getattr(callee, "__name__", None), first)
    elif not _is_plain(first):
        return
    elif callee is isinstance:
        _check_classes(recorder, first, _named(frame, _words(frame.f_code, frame.f_lasti)))
    elif callee is np.isscalar:
        if not isinstance(first, numbers.Number):
            recorder.refuse(*_ASKS)
    elif callee is hasattr or callee is getattr:
        for name in _words(frame.f_code, frame.f_lasti):
            if any(hasattr(k, name) != hasattr(kind, name) for k in _eager_kinds(recorder, first)):
                recorder.refuse(*_ASKS)


def _check_integers(recorder: Recorder, code: CodeType, function: object, array: Any) -> None:
    """An array of integers cuts off the fraction of what is put in it. One of Values does not."""
    if function in _FILL or (function in _COPY and _habits(code).stores_items):
        items = flatten(array)
        if any(map(_is_plain, items)) and recorder.integers.are_whole(items):
            recorder.refuse(*CUTS_FRACTIONS)


def _is_plain(x: Any) -> bool:
    return issubclass(type(x), Plain)


def _eager_kinds(recorder: Recorder, node: Plain) -> tuple[type, ...]:
    if known := recorder.kind_of_input.get(id(node)):
        return (known,)
    return _BOOLEANS if type(node) is Condition else _NUMBERS


def _check_classes(recorder: Recorder, node: Plain, named: list[Any]) -> None:
    """Python does not tell which class is asked about, so try each that the code names."""
    for asked in named:
        if issubclass(type(asked), type):
            answer = isinstance(node, asked)
            if any(issubclass(kind, asked) != answer for kind in _eager_kinds(recorder, node)):
                recorder.refuse(*_ASKS)
            recorder.asks_kinds |= len({issubclass(kind, asked) for kind in _NUMBERS}) > 1


@lru_cache(maxsize=4096)
def _words(code: CodeType, call: int) -> set[str]:
    """Find the names and the texts that are written inside the call at this offset."""
    spans = [(step, step.positions or dis.Positions()) for step in dis.get_instructions(code)]
    outer = next(span for step, span in spans if step.offset == call)
    inside = [
        step.argval
        for step, span in spans
        if None not in span and outer[::2] <= span[::2] and span[1::2] <= outer[1::2]
    ]
    return {word for word in flatten(inside) if type(word) is str}


def _named(frame: FrameType, words: Collection[str]) -> list[Any]:
    """List what these words may stand for: variables, their attributes, and what tuples hold."""
    spaces = frame.f_locals, frame.f_globals, frame.f_builtins
    found = [space[word] for word in words for space in spaces if word in space]
    for _ in range(2):  # as far as `autograd.core.Value`
        holders = [x for x in found if type(x).__dictoffset__]
        found += [getattr_static(x, word, None) for x in holders for word in words]
    for item in found:
        if type(item) is tuple or type(item) is UnionType:
            found += item if type(item) is tuple else get_args(item)
    return found
