"""How an operation is written: the one printer behind messages, listings and pictures."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple
lazy import inspect

if TYPE_CHECKING:
    from autograd.core.op import Op

# How tightly a term holds together, which decides where it needs parentheses.
SUM, PRODUCT, POWER, ATOM = range(1, 5)


class Term(NamedTuple):
    """Part of a formula."""

    text: str
    binding: int = ATOM

    def wrapped(self, needs: int) -> str:
        """Give the text, in parentheses unless it binds as tightly as `needs`."""
        return self.text if self.binding >= needs else f"({self.text})"


def atom(text: str) -> Term:
    """Make a term of a name or a number. A negative one does not hold together by itself."""
    return Term(text, SUM if text.startswith(("-", "−")) else ATOM)


@dataclass(frozen=True)
class Notation:
    """A way to write operations. The default is Python's."""

    signs: dict[str, str] = field(default_factory=dict)
    """By the operation's name, where they differ from Python's."""
    writes_out_sums: bool = False
    """Whether `sum` and `dot` appear as a + b and a·b + c·d, and other lists without brackets."""
    most_terms: int = sys.maxsize

    def write[T](self, op: Op, operands: Sequence[T], spell: Callable[[T], Term]) -> Term:
        """Write `op` applied to `operands`. Only those that appear are passed to `spell`.

        >>> from autograd import OPS
        >>> Notation().write(OPS["*"], ["x", "-2"], atom).text
        'x * (-2)'
        """

        def term(x: T, needs: int = SUM) -> str:
            return spell(x).wrapped(needs)

        def product(pair: tuple[T, T]) -> str:
            a, b = pair
            is_bias = type(b) is float and b == 1
            return term(a, PRODUCT) + ("" if is_bias else self._sign("*") + term(b, POWER))

        if op.infix:
            a, b = operands
            left = term(a, ATOM if op.infix == POWER else op.infix)
            return Term(left + self._sign(op.name) + term(b, op.infix + 1), op.infix)
        if op.name == "neg":
            return Term(self.signs.get("neg", "-") + term(operands[0], POWER), SUM)
        if op.name == "take":
            return Term(f"take([{self._join(', ', operands[1:], term)}], {term(operands[0])})")
        if not op.lists:
            return Term(f"{op.name}({self._join(', ', operands, term)})")
        size = len(operands) // op.lists
        lists = [operands[k * size : (k + 1) * size] for k in range(op.lists)]
        if not self.writes_out_sums:
            written = [f"[{self._join(', ', xs, term)}]" for xs in lists]
            return Term(f"{op.name}({', '.join(written)})")
        if op.name == "dot":
            return Term(self._join(self._sign("+"), list(zip(*lists)), product), SUM)
        if op.name == "sum":
            return Term(self._join(self._sign("+"), operands, lambda x: term(x, PRODUCT)), SUM)
        return Term(f"{op.name}({self._join(', ', operands, term)})")

    def _sign(self, name: str) -> str:
        return self.signs.get(name, f" {name} ")

    def _join[T](self, separator: str, items: Sequence[T], spell: Callable[[T], str]) -> str:
        if len(items) <= self.most_terms:
            return separator.join(map(spell, items))
        return separator.join([*map(spell, items[:3]), "…"])


PYTHON = Notation()
TYPED = Notation({"**": " ^ "}, writes_out_sums=True)
BLACKBOARD = Notation({"-": " − ", "*": "·", "**": "^", "neg": "−"}, True, most_terms=6)
_MESSAGE = Notation(most_terms=6)


def describe(op: Op, operands: Sequence[Any], numbers: Sequence[float]) -> str:
    """Write out one use of an operation for a message, such as `log(p = -0.25)`."""

    def spell(i: int) -> Term:
        label, number = getattr(operands[i], "label", ""), f"{numbers[i]:g}"
        return Term(f"{label} = {number}", 0 if op.infix else SUM) if label else atom(number)

    return _MESSAGE.write(op, range(len(operands)), spell).text


@lru_cache(256)
def arity(op: Op) -> range:
    """Count the operands that `op` can take, which the signature of its partials declares.

    >>> from autograd import OPS
    >>> [list(arity(OPS[name])[:3]) for name in ("sin", "*", "dot")]
    [[1], [2], [2, 4, 6]]
    """
    _, *found = inspect.signature(op.partials).parameters.values()
    positional = (p for p in found if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD))
    named, step = sum(p.default is p.empty for p in positional), max(op.lists, 1)
    if found and all(p.kind is not p.VAR_POSITIONAL for p in found):
        return range(max(named, 1), max(named, 1) + 1)
    return range(named + step, sys.maxsize, step)
