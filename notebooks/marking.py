"""Marks an answer. Whatever it is given, it prints a verdict and never stops the notebook."""

import inspect
import traceback
from collections.abc import Iterator
from decimal import Decimal
from numbers import Real

import numpy as np

from autograd import Value

CHECKS = {}


class NotQuite(Exception):
    """What is off about an answer."""


def exercise(number):
    """Register a check. Its parameters name the answers, and it sees nothing else."""
    return lambda check: CHECKS.setdefault(number, check)


def mark(number, names):
    """Print the verdict on one exercise, whose answers are among `names`."""
    check = CHECKS[number]
    try:
        check(*[_look_up(name, names) for name in inspect.signature(check).parameters])
    except NotImplementedError:
        print("Not yet answered. Fill in the cell above, run it, and then run this one again.")
    except NotQuite as advice:
        print(f"Not quite. {advice}")
    except Exception as error:
        print(f"Not quite. It stopped with {type(error).__name__}: {error}{_place(error, names)}")
    else:
        print("Correct!")


def _look_up(name, names):
    if isinstance(names.get(name), Iterator):  # reading it would leave it empty for next time
        names[name] = list(names[name])
    if names.get(name, ...) is ...:
        raise NotImplementedError
    return names[name]


def _place(error, names):
    """Quote the last line of the notebook's own code that `error` came through."""
    frames = [pair for pair in traceback.walk_tb(error.__traceback__) if pair[0].f_globals is names]
    lines = [frame.line for frame in traceback.StackSummary.extract(frames[-1:]) if frame.line]
    return "".join(f"\n  at: {line}" for line in lines)


def require(condition, advice):
    if not condition:
        raise NotQuite(advice)


def call(name, function, *arguments):
    """Run an answer that is a function, on copies of any arrays."""
    require(callable(function), f"{name} should be a function: keep the line that starts with def.")
    result = function(*[x.copy() if isinstance(x, np.ndarray) else x for x in arguments])
    if result is ...:
        raise NotImplementedError
    require(result is not None, f"{name} gives back None. Is a `return` missing?")
    return result


def expect(name, answer, right, mistakes=None, otherwise=""):
    """Require `answer` to be `right`. `mistakes` maps advice to the wrong answer that it fits."""
    got, right = numbers(name, answer), np.asarray(right, dtype=float)
    if _agrees(got, right):
        return
    for advice, mistake in (mistakes or {}).items():
        require(not _agrees(got, np.asarray(mistake, dtype=float)), f"{name}: {advice}")
    wanted = f"have the shape {right.shape}" if right.shape else "be one number"
    found = f"has the shape {got.shape}" if got.shape else "is one number"
    require(got.shape == right.shape, f"{name} should {wanted}, but it {found}.")
    require(not np.isnan(got).any(), f"{name} is not a number (NaN).")
    require(not _agrees(-got, right), f"{name} has the right size and the wrong sign.")
    require(not _agrees(got, right, digits=1), f"{name} is close. Give three significant digits.")
    worst = np.unravel_index(np.argmax(abs(got - right)), got.shape)
    place = f"[{', '.join(map(str, worst))}]" if worst else ""
    side = "high" if got[worst] > right[worst] else "low"
    raise NotQuite(f"{name}{place} is {got[worst]:.6g}, which is too {side}. {otherwise}".strip())


def numbers(name, answer):
    """Make an array of floats from numbers or Values, nested or not."""
    if isinstance(answer, np.ndarray | np.generic):
        answer = answer.tolist()
    if isinstance(answer, list | tuple | Iterator):
        rows = [numbers(name, part) for part in answer]
        require(len({row.shape for row in rows}) <= 1, f"{name} has parts of different shapes.")
        return np.array(rows)
    if answer is ...:
        raise NotImplementedError
    require(answer is not None, f"{name} is None. Is a `return` missing?")
    require(not isinstance(answer, str), f"{name} is text. Leave out the quotes.")
    is_number = isinstance(answer, Real | Decimal | Value) and not isinstance(answer, bool)
    require(is_number, f"{name} should be made of numbers, not of a {type(answer).__name__}.")
    return np.array(answer.data if isinstance(answer, Value) else answer, dtype=float)


def _agrees(got, right, digits=3):
    """Within 0.1%, or else rounded from the right number to at least so many digits."""
    if got.shape != right.shape:
        return False
    rounded = [[float(f"{x:.{n}g}") for x in right.flat] for n in range(digits, 4)]
    near = np.isclose(got, right, rtol=1e-3, atol=1e-12).ravel()
    return bool(np.all(near | np.any(np.equal(rounded, got.ravel()), axis=0)))
