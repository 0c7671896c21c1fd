"""Build the graph that some statements describe."""

import math
import operator
import unicodedata
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any, NamedTuple

from autograd.command.functions import bind, scalar
from autograd.command.grammar import Part, postfix
from autograd.command.source import FormulaError
from autograd.command.statements import Statement
from autograd.command.tokens import Token
from autograd.core import table
from autograd.core.backward import topological_order
from autograd.core.choosing import where
from autograd.core.errors import MATH_ERRORS
from autograd.core.op import OPS
from autograd.core.value import Value

NAME_IT = "write name = formula, or start a comment with #"
CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    **{"<": operator.lt, "<=": operator.le, "==": operator.eq},
    **{">": operator.gt, ">=": operator.ge, "!=": operator.ne},
}


class Formula:
    """The graph of some statements. Those that mention no variable give the `inputs`, wherever
    they stand. The others run in order, and the last of them is the `result`.

    >>> from autograd.command.statements import Source, parse
    >>> Formula(parse(Source("h = x^2; y = h + x; x = 3"))).result
    Value(data=12.0, grad=0.0, label='y')
    """

    def __init__(self, statements: list[Statement]) -> None:
        self.inputs: dict[str, Value] = {}
        self.computed: list[Value] = []
        self.names: dict[str, Value] = {}
        """What each name means at the end."""
        self.constants: dict[str, float] = {}
        """The constants that were used."""
        self._targets = {s.target.text for s in statements if s.target}
        self._given: dict[str, Token] = {}
        self._read: set[str] = set()

        steps = []
        for statement in statements:
            parts = postfix(statement, self._targets)
            names = {part.token.text for part in parts if part.kind == "name"}
            if names & self._targets or names - CONSTANTS.keys():
                steps.append((statement, parts))
            else:
                self._give(statement, parts)
        if not steps:
            raise NoFormula('there is no formula, such as "y = w*x + b", to differentiate')
        for statement, parts in steps:
            if statement.target is None and statement is not steps[-1][0]:
                raise statement.tokens[0].error(f"this stands alone: {NAME_IT}")
            self.result = self._compute(statement, parts)

    def _give(self, statement: Statement, parts: list[Part]) -> None:
        target = statement.target
        if target is None:
            raise statement.tokens[0].error("this number needs a name, as in x=2")
        earlier = self._given.get(target.text)
        # The command line may override a file.
        if earlier and (target.source.name or not earlier.source.name):
            raise target.error(f"{target.text} already has a value")
        self._given[target.text] = target
        leaf = Value(self._evaluate(statement, parts), label=target.text)
        self.inputs[target.text] = self.names[target.text] = leaf

    def _compute(self, statement: Statement, parts: list[Part]) -> Value:
        result, target = self._evaluate(statement, parts), statement.target
        node = result if isinstance(result, Value) else Value(result)
        if target is None:
            # Else it is more likely a stray word, or the far half of a statement cut in two.
            if node.op is None or not set(self.computed[-1:]) <= set(topological_order(node)):
                raise statement.tokens[0].error(f"this stands alone: {NAME_IT}")
            spare = (name for name in ("y", "f") if name not in self.names)
            return node.named(node.label or next(spare, "result"))
        if target.text in self.inputs and target.text not in self._read:
            raise target.error(f"{target.text} has both a value and a formula")
        if node.label:  # `y = x` must not rename x
            node = table.sum([node])
        self.names[target.text] = node.named(target.text)
        self.computed.append(node)
        return node

    def _evaluate(self, statement: Statement, parts: list[Part]) -> Any:
        """Work out each part from the results just before it."""
        results: list[Any] = []
        try:
            for part in parts:
                start = len(results) - part.size
                results[start:] = [self._apply(part, results[start:], statement.is_spreadsheet)]
            result = scalar(results.pop())
        except ValueError as error:
            raise part.token.error(str(error)) from None
        if isinstance(result, Undefined):
            raise result.place.error(result.reason)
        return result

    def _apply(self, part: Part, arguments: list[Any], is_spreadsheet: bool) -> Any:
        text = part.token.text
        function: Callable[..., Any]
        match part.kind:
            case "number":
                return float(text)
            case "name":
                return self._look_up(part.token)
            case "list":
                return list(map(scalar, arguments))
            case "operator":
                function, operands = COMPARISONS.get(text) or OPS[text], [*map(scalar, arguments)]
            case "if":
                function, operands = where, [scalar(arguments[i]) for i in (1, 0, 2)]
            case "call":
                if text in self._targets or text in CONSTANTS:
                    raise ValueError(f"{text} is a number, not a function; to multiply, write *")
                function, operands = bind(text, arguments, is_spreadsheet)
        return _attempt(function, operands, part.token)

    def _look_up(self, token: Token) -> Value | float:
        name = token.text
        self._read.add(name)
        if name in self.names:
            return self.names[name]
        if name in self._targets:
            raise ValueError(f"{name} is used before it has a value; define it first")
        if name in CONSTANTS:
            return self.constants.setdefault(name, CONSTANTS[name])
        raise ValueError(f"{name} has no value; give it one, as in {name}=2{self._guess(name)}")

    def _guess(self, name: str) -> str:
        def plain(text: str) -> str:
            return unicodedata.normalize("NFKC", text).casefold()

        known = {plain(other): other for other in self.names}
        if close := get_close_matches(plain(name), known, n=1, cutoff=0.8):
            return f" (or did you mean {known[close[0]]}?)"
        if all(letter in self.names or letter in CONSTANTS for letter in name):
            return f" (or did you mean {'*'.join(name)}?)"
        return ""


class NoFormula(FormulaError):
    """There were only values, or nothing at all."""


class Undefined(NamedTuple):
    """Stands for a result that does not exist. It is an error unless `where` passes it over."""

    place: Token
    reason: str


def _attempt(function: Callable[..., Any], operands: list[Any], place: Token) -> Any:
    if function is where and not isinstance(operands[0], Undefined):
        passed_over = 2 if operands[0] != 0 else 1
        if isinstance(operands[passed_over], Undefined):
            operands[passed_over] = 0.0
    for x in operands:
        if isinstance(x, Undefined):
            return x
    try:
        result = function(*operands)
    except MATH_ERRORS as error:
        return Undefined(place, str(error))
    if isinstance(result, Value):
        return result
    return (
        float(result)
        if math.isfinite(result)
        else Undefined(place, "this is too large for a float")
    )
