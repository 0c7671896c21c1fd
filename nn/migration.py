"""Open the files of stepgrad 0.1.0, which left some weights out and renumbered slices."""

from collections import deque
from collections.abc import Mapping
from dataclasses import is_dataclass
from types import SimpleNamespace
from typing import Any

from nn.containers import Sequential
from nn.dense import Layer, Neuron
from nn.module import Module
from nn.search import Member


def migrate(model: Module, state: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """If `state` has just the keys that 0.1.0 saved for this model, give it today's.

    Return it with the keys that it lacked, which hold the model's present numbers.
    """
    tensors = model._tensors()
    if state.keys() != tensors.keys():
        old_keys = {key: _old_key(tensor) for key, tensor in tensors.items() if key == tensor.key}
        saved = {key: old for key, old in old_keys.items() if old is not None}
        if state.keys() == set(saved.values()):
            complete = model.state_dict() | {key: state[old] for key, old in saved.items()}
            return complete, [key for key in tensors if key not in saved]
    return state, []


def _old_key(tensor: Member) -> str | None:
    steps = []
    for holder, key in tensor.trail:
        if not _was_searched(holder, key):
            return None
        renumbered = isinstance(holder, Sequential) and isinstance(key, int)
        steps.append(holder._numbers().index(key) if renumbered else key)
    return ".".join(map(str, steps))


def _was_searched(holder: Any, key: Any) -> bool:
    if isinstance(holder, (Neuron, Layer)) and key in ("activation", "neurons"):
        return False
    if isinstance(holder, Mapping):
        return isinstance(holder, dict)
    is_container = isinstance(holder, (Module, list, tuple, deque, SimpleNamespace))
    return is_container or is_dataclass(holder) or hasattr(holder, "dtype") or key == "parameters"
