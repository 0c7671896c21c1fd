"""Group tokens into statements, and parse each with Python's `ast`. Nothing is evaluated."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from autograd.command.functions import find_function
from autograd.command.source import Source
from autograd.command.tokens import Token, tokenize

MOST_TOKENS = 2_000  # in one statement
DEEPEST = 50  # brackets within brackets
ENDS_VALUE = ("name", "number", "close")
COMMA = "a comma cannot stand here; write decimals with a point, as in 1.5, and 1000 with no mark"


class Statement(NamedTuple):
    """`target = expression`, or an expression alone."""

    target: Token | None
    tokens: list[Token]
    tree: ast.expr

    def at(self, node: ast.expr) -> Token:
        """The token that `node` starts with."""
        return self.tokens[node.lineno - 1]

    def variables(self) -> list[Token]:
        """The names in the expression, other than those of functions."""
        following = [token.text for token in self.tokens[1:]] + [""]
        pairs = zip(self.tokens, following, strict=True)
        return [token for token, after in pairs if token.kind == "name" and after != "("]


def parse(source: Source) -> list[Statement]:
    """Read all the statements of `source`.

    >>> [s.target.text for s in parse(Source("y = w * x +\\n b; w = 2, x = 3 b = 1"))]
    ['y', 'w', 'x', 'b']
    """
    return [_statement(tokens) for tokens in _split(source) if tokens]


def _split(source: Source) -> Iterator[list[Token]]:
    """A statement ends at a semicolon, at the end of a whole line, or at the next `name =`."""
    tokens = list(tokenize(source))
    current: list[Token] = []
    opened: list[Token] = []
    for i, token in enumerate(tokens):
        if token.kind == "newline":
            continue
        if current and not opened:
            whole = current[-1].kind in (*ENDS_VALUE, ",")
            if token.kind == ";" or (whole and _starts_anew(tokens, i, current)):
                yield current
                current = []
        if token.kind == "open":
            opened.append(token)
            if len(opened) > DEEPEST:
                raise token.error(f"brackets nest deeper than {DEEPEST}: name some of the parts")
        elif token.kind == "close":
            if not opened or opened.pop().text + token.text not in ("()", "[]"):
                raise token.error("this bracket matches none before it")
        elif token.kind == ";" and opened:
            break
        if token.kind != ";":
            current.append(token)
        if len(current) > MOST_TOKENS:
            raise token.error(f"more than {MOST_TOKENS:,} symbols in a row: name some of the parts")
    if opened:
        raise opened[-1].error("this bracket is never closed")
    yield current


def _starts_anew(tokens: list[Token], i: int, current: list[Token]) -> bool:
    before, token = tokens[i - 1 : i + 1]
    if before.kind != "newline":
        assigns = token.kind == "name" and [t.kind for t in tokens[i + 1 : i + 2]] == ["="]
        apart = before.kind == "," or token.source.text[token.position - 1].isspace()
        return assigns and apart and any(t.kind == "=" for t in current)
    if token.text in ("+", "-") and token.position == before.position + 1:
        raise token.error("indent this line if it continues the last, or else give it a name")
    return token.kind not in ("operator", "=")


def _statement(tokens: list[Token]) -> Statement:
    if len(tokens) > 1 and tokens[-1].kind == ",":
        tokens = tokens[:-1]
    kinds = [token.kind for token in tokens]
    target = None
    if "=" in kinds:
        split = kinds.index("=")
        target = _target(tokens[: split + 1])
        if split + 1 == len(tokens):
            raise tokens[split].error("a value is missing after =")
        tokens = tokens[split + 1 :]
    _check_order(tokens)

    # Python sees only the structure. Any name becomes `_`, so that `lambda` and `x'` will do, and
    # each token has a line to itself, so that a node's line number leads back to its token.
    lines = [{"name": "_", "number": "0"}.get(token.kind, token.text) for token in tokens]
    try:
        tree = ast.parse("(" + "\n".join(lines) + ")", mode="eval").body
    except RecursionError, MemoryError:
        raise tokens[0].error("this is nested too deeply: name some of the parts") from None
    return Statement(target, tokens, tree)


def _target(tokens: list[Token]) -> Token:
    """Find the name in `y =` or in `f(x, w) =`."""
    name, rest = tokens[0], tokens[1:-1]
    listed = "".join("_" if token.kind == "name" else token.text for token in rest)
    header = listed == "(_" + ",_" * (len(rest) // 2 - 1) + ")" and not find_function(name.text)
    if name.kind != "name" or (rest and not header):
        raise name.error("only a name, such as y or w_1, can stand to the left of =")
    return name


def _inside_a_number(before: Token, comma: Token) -> bool:
    """Nobody starts an argument as in 1,000 or 0,05."""
    after = comma.source.text[comma.position + 1 : comma.position + 3]
    return before.kind == "number" and re.fullmatch(r"0\d", after) is not None


def _check_order(tokens: list[Token]) -> None:
    """Values and operators must take turns. Python would only say "invalid syntax"."""
    start = tokens[0]._replace(kind="start")
    takes_commas = [False]
    for before, token in pairwise([start, *tokens]):
        after_value = before.kind in ENDS_VALUE
        call = before.kind == "name" and token.text == "("
        if token.kind == "=":
            raise token.error("a second = in one statement; end the first with ;")
        if token.kind == "," and (not takes_commas[-1] or _inside_a_number(before, token)):
            raise token.error(COMMA)
        if token.kind in ("name", "number", "open"):
            if after_value and not call:
                raise token.error(_missing_operator(before, token))
        elif not after_value and token.text not in ("+", "-"):
            raise token.error(f"a value is missing before {token.source.text[token.position]}")
        if token.kind == "open":
            takes_commas.append(call or token.text == "[")
        elif token.kind == "close":
            takes_commas.pop()
    if tokens[-1].kind not in ENDS_VALUE:
        raise tokens[-1].error("a value is missing after this")


def _missing_operator(before: Token, token: Token) -> str:
    if before.kind == "name" and find_function(before.text) and before.text != "σ":
        return f"{before.text} needs round brackets, as in {before.text}(x)"
    if before.kind == "name" and token.text == "[":
        return f"a name cannot have an index: write {before.text}1 or {before.text}_1"
    if token.text == "if":
        return "write where(condition, a, b) to choose between two values"
    return "an operator is missing here; to multiply, write *"
