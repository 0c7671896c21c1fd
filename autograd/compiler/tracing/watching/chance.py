"""Recognize the sources of numbers that differ from run to run: generators and clocks."""

import os
import pickle
import random
import sys
from typing import Any


def is_generator(kind: type) -> bool:
    """Tell whether `kind` is Python's, NumPy's or PyTorch's class of random generators."""
    module = str(kind.__module__)
    if module.startswith(("numpy.random", "torch")):
        return module.startswith("numpy") or kind.__name__ == "Generator"
    return issubclass(kind, random.Random)


def is_draw(callee: Any, owner: Any) -> bool:
    """Tell whether calling `callee`, a method of `owner`, draws or makes a seed from nothing."""
    return callee is os.urandom or is_generator(type(owner))


def is_clock(callee: Any) -> bool:
    """Tell whether a built-in function reads the time."""
    name = getattr(callee, "__qualname__", "")
    if getattr(callee, "__module__", None) == "time":
        return any(word in name for word in ("time", "counter", "monotonic"))
    return name in ("datetime.now", "datetime.utcnow", "datetime.today", "date.today")


def hidden_generators() -> list[Any]:
    """List the generators that are drawn from with no call that could be recognized."""
    found = getattr(sys.modules.get("torch"), "default_generator", None)
    return [] if found is None else [found]


def state_of(generator: Any) -> object:
    """Give something that stays equal for as long as nothing is drawn."""
    if type(generator).__module__.startswith("torch"):
        return generator.get_state().numpy().tobytes()
    if isinstance(generator, random.Random):
        return random.Random.getstate(generator)
    return pickle.dumps(generator)
