"""Save and load weights as JSON: `{"format": "stepgrad", "version": 1, "state": {...}}`."""

import json
import os
import warnings
from pathlib import Path
from typing import Any

from autograd.files import write_whole
from nn.borrowed import borrowed
from nn.migration import migrate
from nn.module import Module

VERSION = 1


def save(model: Module, path: str | os.PathLike[str]) -> None:
    """Write the model's `state_dict`. A file already there is replaced whole or not at all."""
    _check_order(model, "save")
    document = {"format": "stepgrad", "version": VERSION, "state": model.state_dict()}
    try:
        text = json.dumps(document, allow_nan=False)
    except ValueError:
        raise ValueError(f"{path} was not written: a weight is not finite") from None
    write_whole(path, text.encode() + b"\n")
    if isinstance(model, Module) and (names := borrowed(model)):
        warnings.warn(
            f"{path} lacks {_some(names)}, which the model's code mentions but the model does not "
            "hold. To save them, keep them in an attribute of a module, or in a list there",
            stacklevel=2,
        )


def load(model: Module, path: str | os.PathLike[str]) -> None:
    """Restore every weight, to the bit, into a model of the same shape; or change nothing."""
    _check_order(model, "load")
    state, lacking = migrate(model, _read(path)) if isinstance(model, Module) else (_read(path), [])
    if lacking:
        warnings.warn(
            f"{path} lacks {_some(lacking)}, as files of stepgrad 0.1.0 do: they stay as they are",
            stacklevel=2,
        )
    try:
        model.load_state_dict(state)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from None


def _read(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is cut off or is not JSON: {error}") from None
    match document:
        case {"format": "stepgrad", "version": version} if version != VERSION:
            raise ValueError(f"{path} has version {version!r}; this stepgrad reads {VERSION}")
        case {"format": "stepgrad", "version": _, "state": dict(state)}:
            return state
        case _:
            raise ValueError(
                f'{path} was not written by nn.save: it needs "format": "stepgrad", '
                'a "version" and a "state"'
            )


def _some(names: list[str]) -> str:
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if names[4:] else "")


def _check_order(model: object, name: str) -> None:
    if not hasattr(model, "state_dict"):
        raise TypeError(f"{name}(model, path) takes the model first, got {type(model).__name__}")
