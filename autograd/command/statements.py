"""Group tokens into statements."""

from collections.abc import Iterator
from typing import NamedTuple

from autograd.command.functions import find_function
from autograd.command.source import Source
from autograd.command.tokens import Token, tokenize

MOST_TOKENS = 2_000  # in one statement
ENDS_VALUE = ("name", "number", "close", "|")


class Statement(NamedTuple):
    """`target = expression`, or an expression alone."""

    target: Token | None
    tokens: list[Token]
    is_spreadsheet: bool = False
    """Whether it began with `=`, as the formula of a cell does."""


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
        elif token.kind == "close":
            if not opened or opened.pop().text + token.text not in ("()", "[]", "{}"):
                raise token.error("this bracket matches none before it")
        elif token.kind == ";" and opened:
            raise opened[-1].error("this bracket is never closed; between arguments, write , not ;")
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
        return assigns and (before.kind == "," or token.is_spaced) and _has_equals(current)
    if token.text in ("+", "-") and token.position == before.position + 1:
        raise token.error("indent this line if it continues the last, or else give it a name")
    return _has_equals(current) if token.kind == "=" else token.kind != "operator"


def _has_equals(tokens: list[Token]) -> bool:
    return any(token.kind == "=" for token in tokens)


def _statement(tokens: list[Token]) -> Statement:
    if len(tokens) > 1 and tokens[-1].kind == ",":
        tokens = tokens[:-1]
    if not _has_equals(tokens):
        return Statement(None, tokens)
    split = [token.kind for token in tokens].index("=")
    target = _target(tokens[:split]) if split else None
    if split + 1 == len(tokens):
        raise tokens[split].error("a value is missing after =")
    return Statement(target, tokens[split + 1 :], is_spreadsheet=not split)


def _target(tokens: list[Token]) -> Token:
    """Find the name in `y` or in `f(x, w)`."""
    name, *rest = tokens
    listed = "".join("_" if token.kind == "name" else token.text for token in rest)
    header = listed == "(_" + ",_" * (len(rest) // 2 - 1) + ")" and not find_function(name.text)
    if name.kind != "name" or (rest and not header):
        raise name.error("only a name, such as y or w_1, can stand to the left of =")
    return name
