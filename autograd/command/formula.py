"""Build the graph that some statements describe."""

import ast
import math
import operator
import unicodedata
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from typing import Any

from autograd.command.functions import call, find_function, scalar, unknown_function
from autograd.command.source import FormulaError
from autograd.command.statements import Statement
from autograd.command.tokens import Token
from autograd.core import table
from autograd.core.backward import topological_order
from autograd.core.errors import MATH_ERRORS
from autograd.core.op import OPS
from autograd.core.value import Value

NAME_IT = "write name = formula, or start a comment with #"
CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: table.add,
    ast.Sub: table.subtract,
    ast.Mult: table.multiply,
    ast.Div: table.divide,
    ast.Pow: OPS["**"],
    ast.USub: table.negate,
    ast.UAdd: operator.pos,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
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
            names = {token.text for token in statement.variables()}
            if names & self._targets or names - CONSTANTS.keys():
                steps.append(statement)
            else:
                self._give(statement)
        if not steps:
            raise NoFormula('there is no formula, such as "y = w*x + b", to differentiate')
        for statement in steps:
            if statement.target is None and statement is not steps[-1]:
                raise statement.tokens[0].error(f"this stands alone: {NAME_IT}")
            self.result = self._compute(statement)

    def _give(self, statement: Statement) -> None:
        target = statement.target
        if target is None:
            raise statement.tokens[0].error("this number needs a name, as in x=2")
        earlier = self._given.get(target.text)
        # The command line may override a file.
        if earlier and (target.source.name or not earlier.source.name):
            raise target.error(f"{target.text} already has a value")
        self._given[target.text] = target
        leaf = Value(self._evaluate(statement), label=target.text)
        self.inputs[target.text] = self.names[target.text] = leaf

    def _compute(self, statement: Statement) -> Value:
        result, target = self._evaluate(statement), statement.target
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

    def _evaluate(self, statement: Statement) -> Any:
        """Work out each part of the tree after the parts below it."""
        found: dict[ast.expr, Any] = {}
        for node in _bottom_up(statement.tree):
            try:
                found[node] = self._apply(statement, node, [found[x] for x in _children(node)])
                if node is statement.tree:
                    found[node] = scalar(found[node])
            except FormulaError:
                raise
            except MATH_ERRORS as error:
                raise _place(statement, node).error(str(error)) from None
        return found[statement.tree]

    def _apply(self, statement: Statement, node: ast.expr, parts: list[Any]) -> Any:
        """These are the only kinds of node allowed."""
        token = statement.at(node)
        match node:
            case ast.Constant():
                return float(token.text)
            case ast.Name():
                return self._look_up(token)
            case ast.List():
                return list(map(scalar, parts))
            case ast.BinOp(op=sign) | ast.UnaryOp(op=sign):
                result = OPERATORS[type(sign)](*map(scalar, parts))
            case ast.Compare(ops=[test]):
                result = float(OPERATORS[type(test)](*map(scalar, parts)))
            case ast.Call():
                op = find_function(token.text)
                if token.text in self._targets or token.text in CONSTANTS:
                    raise ValueError(
                        f"{token.text} is a number, not a function; to multiply, write *"
                    )
                if op is None:
                    raise ValueError(unknown_function(token.text))
                result = call(op, parts)
            case _:
                raise ValueError("compare two values at a time")
        if isinstance(result, float) and not math.isfinite(result):
            raise OverflowError("this is too large for a float")
        return result

    def _look_up(self, token: Token) -> Value | float:
        name = token.text
        self._read.add(name)
        if name in self.names:
            return self.names[name]
        if name in self._targets:
            raise ValueError(f"{name} is used before it has a value; define it first")
        if name in CONSTANTS:
            return self.constants.setdefault(name, CONSTANTS[name])
        if find_function(name) and name != "σ":
            raise ValueError(f"{name} needs an argument, as in {name}(x)")
        raise ValueError(f"{name} has no value; give it one, as in {name}=2{self._guess(name)}")

    def _guess(self, name: str) -> str:
        def plain(text: str) -> str:
            return unicodedata.normalize("NFKC", text).casefold()

        known = {plain(other): other for other in self.names}
        if close := get_close_matches(plain(name), known, n=1, cutoff=0.8):
            return f" (or did you mean {known[close[0]]}?)"
        if all(letter in self.names for letter in name):
            return f" (or did you mean {'*'.join(name)}?)"
        return ""


class NoFormula(FormulaError):
    """There were only values, or nothing at all."""


def _children(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.Call):
        return node.args
    return [x for x in ast.iter_child_nodes(node) if isinstance(x, ast.expr)]


def _bottom_up(tree: ast.expr) -> Iterator[ast.expr]:
    """Children before parents and left before right, without recursion: a long sum is deep."""
    order, stack = [], [tree]
    while stack:
        order.append(stack.pop())
        stack += _children(order[-1])
    return reversed(order)


def _place(statement: Statement, node: ast.expr) -> Token:
    """The token to point at: a node's operator if it has one, else its start."""
    if isinstance(node, ast.BinOp):
        rest = statement.tokens[node.left.end_lineno :]
        return next(token for token in rest if token.kind == "operator")
    return statement.at(node)
