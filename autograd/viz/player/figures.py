"""Numbers as the player writes them: short, and with every digit for those who ask."""

from functools import lru_cache
from typing import NamedTuple

from autograd.viz.text import brief

SHORT, PRECISE, EXACT = 4, 6, 17


class Figure(NamedTuple):
    """A number, or a formula in numbers."""

    text: str
    exact: str = ""


type Field = Figure | str | int
"""What may stand in a line of narration. An `int` is a count."""


def text_of(field: Field) -> str:
    """Write a field in its short form."""
    if isinstance(field, Figure):
        return field.text
    return field if isinstance(field, str) else f"{field:,}"


def digits_of(x: float, digits: int) -> str:
    """Write `x` to so many digits, or for `EXACT`, to as many as tell it from its neighbours.

    >>> digits_of(-2 / 3, SHORT), digits_of(0.15, EXACT), digits_of(float("nan"), SHORT)
    ('−0.6667', '0.15', 'undefined')
    """
    if digits == EXACT:
        return in_words(repr(float(x) + 0.0).removesuffix(".0").replace("-", "−"))
    return in_words(brief(x, digits))


def in_words(number: str) -> str:
    """Replace Python's names for the numbers that are not finite."""
    return number.replace("nan", "undefined").replace("inf", "∞")


@lru_cache(maxsize=4096)
def figure(x: float, digits: int = SHORT) -> Figure:
    """Write a number that stands by itself."""
    return Figure(digits_of(x, digits), digits_of(x, EXACT))


@lru_cache(maxsize=4096)
def factor(x: float, digits: int = SHORT) -> Figure:
    """Write a number that follows a sign such as × or +."""
    text, exact = found = figure(x, digits)
    return Figure(f"({text})", f"({exact})") if x < 0 else found


def told_apart(a: float, b: float) -> tuple[Figure, Figure]:
    """Write two numbers with enough digits to show that they differ, if they do.

    >>> [x.text for x in told_apart(1.0, 0.99999999)]
    ['1', '0.99999999']
    """
    differ = (n for n in range(PRECISE, EXACT + 1) if float(f"{a:.{n}g}") != float(f"{b:.{n}g}"))
    digits = next(differ, PRECISE)
    return figure(a, digits), figure(b, digits)
