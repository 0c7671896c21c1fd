"""Cut text into tokens, and spell each the way Python does."""

import math
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from autograd.command.source import MOST_CHARACTERS, FormulaError, Source

LONGEST_NAME = 60
_DIGITS_RAISED, _LETTERS_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹", "ⁿˣ"
_RAISED = _DIGITS_RAISED + _LETTERS_RAISED
_BREAKS = r"\n\r\v\f\x1c-\x1e\x85\u2028\u2029"  # those of str.splitlines
_LETTER = rf"[^\W{_RAISED}¼½¾]"
_TOKEN = re.compile(
    rf"""
      (?P<newline>  [{_BREAKS}] )
    | (?P<skip>     (?: \# | (?<![^;{_BREAKS}]) [ \t]* % ) [^{_BREAKS}]*  # a comment
                  | \\[ \t]*(?:\r\n|[{_BREAKS}]) | [\s\u200b\ufeff]
                  | \\(?:left|right)\b | \\[,;!\ ] | \$(?![A-Z]+\$?\d)     # LaTeX's layout
                  | (?:np|numpy|jnp|[Mm]ath|torch|F|autograd)\.(?=[A-Za-z]) )
    | (?P<number>   (?:\d+(?:_\d+)*\.?\d*|\.\d+) (?:[eE][-+−]?\d+)?
                  (?:°|%(?![ \t]*[\w(]))? | [¼½¾] )
    | (?P<raised>   ⁻? (?:[{_DIGITS_RAISED}]+|[{_LETTERS_RAISED}]) )
    | (?P<other>    \.?(?:\*\*|//|[*/^])(?!=) | [-+*/<>=!~]= | <> | \\(?:cdot|times|[lgn]eq?)\b )
    | (?P<name>     \$?[A-Z]+\$\d+ | \$[A-Z]+\d+                          # a spreadsheet's cell
                  | π(?=[A-Za-zα-ω])                                      # 2πr
                  | \\?{_LETTER} (?:{_LETTER}|[\u0300-\u036f'′’]|(?<=_)\{{\w+\}})* )
    | (?P<mark>     . )
    """,
    re.VERBOSE,
)
_ANOTHER_POWER = re.compile(rf"[ \t]*(\.?\^|\*\*|[⁻{_RAISED}])")
_LETTERS = str.maketrans(
    dict.fromkeys("−⁻", "-")
    | dict.fromkeys("′’", "'")
    | dict.fromkeys("\\${}", "")
    | dict(zip(_RAISED, "0123456789nx", strict=True))
    | {"¼": ".25", "½": ".5", "¾": ".75", "\N{MICRO SIGN}": "\N{GREEK SMALL LETTER MU}"}
)
_OPERATORS = {
    spelling: operator
    for operator, *others in map(
        str.split,
        [
            "+",
            "- − – — ‐ ‑",
            r"* × · ⋅ ∙ • ∗ .* \cdot \times",
            "/ ÷ ∕ ./",
            "** ^ .^",
            "<",
            ">",
            r"<= ≤ \le \leq",
            r">= ≥ \ge \geq",
            "==",
            r"!= ≠ ~= <> \ne \neq",
        ],
    )
    for spelling in (operator, *others)
}
_MARKS = dict.fromkeys("([{", "open") | dict.fromkeys(")]}", "close") | {m: m for m in "=,;:.|√"}
_UNITS = {"°": 180 / math.pi, "%": 100}  # how many of each make 1
_ADVICE = (
    {f"{sign}=": f"write y = y {sign} x" for sign in "+-*/"}
    | dict.fromkeys("'\"‘“”`", 'put plain double quotes around the whole formula: "y = x^2"')
    | {
        "//": "divide with /, and start a comment with #",
        "%": "start a comment with #",
        "!": "for a factorial, write exp(lgamma(x + 1))",
        "∛": "write x^(1/3)",
        "\N{REPLACEMENT CHARACTER}": "save the file as UTF-8",
    }
)


class Token(NamedTuple):
    """A name, a number, an operator or a mark, and where it stands."""

    kind: str
    text: str
    source: Source
    position: int

    @property
    def is_spaced(self) -> bool:
        """Whether white space comes before it."""
        return self.source.text[self.position - 1 : self.position].isspace()

    def error(self, message: str) -> FormulaError:
        return self.source.error(self.position, message)


def tokenize(source: Source) -> Iterator[Token]:
    """Yield the tokens of `source`.

    >>> [token.text for token in tokenize(Source("λ·x² − ½"))]
    ['λ', '*', 'x', '**', '{', '2', '}', '-', '.5']
    """
    if len(source.text) > MOST_CHARACTERS:
        limit = f"more than {MOST_CHARACTERS:,} characters: for this much, use stepgrad from Python"
        raise source.error(MOST_CHARACTERS, limit)
    for match in _TOKEN.finditer(source.text):
        kind, typed = str(match.lastgroup), match[0]
        token = Token(kind, typed.translate(_LETTERS), source, match.start())
        if kind == "name":
            if len(typed) > LONGEST_NAME:
                raise token.error(f"a name can have at most {LONGEST_NAME} characters")
            yield token._replace(text=unicodedata.normalize("NFC", token.text))
        elif kind == "newline":
            yield token
        elif kind == "number":
            yield _number(token)
        elif kind == "raised":
            if _ANOTHER_POWER.match(source.text, match.end()):
                raise token.error("a power of a power needs brackets")
            yield from _exponent(token)
        elif typed in _OPERATORS:
            yield token._replace(kind="operator", text=_OPERATORS[typed])
        elif typed in _MARKS:
            yield token._replace(kind=_MARKS[typed], text=typed)
        elif kind != "skip":
            advice = f": {_ADVICE[typed]}" if typed in _ADVICE else ""
            raise token.error(f"{typed!r} has no meaning in a formula{advice}")


def _exponent(token: Token) -> Iterator[Token]:
    """Spell ⁻² as **{-2}."""
    size = token._replace(text=token.text.removeprefix("-"))
    yield token._replace(kind="operator", text="**")
    yield token._replace(kind="open", text="{")
    if size != token:
        yield token._replace(kind="operator", text="-")
    yield _number(size) if size.text.isdigit() else size._replace(kind="name")
    yield token._replace(kind="close", text="}")


def _number(token: Token) -> Token:
    text = token.text.rstrip("".join(_UNITS))
    value, digits = float(text), text.lower().partition("e")[0]
    if math.isinf(value) or (value == 0 and float(digits) != 0):
        raise token.error(f"this number is too {'large' if value else 'small'} for a float")
    if parts := _UNITS.get(token.text[-1]):
        text = repr(value / parts)
    return token._replace(kind="number", text=text)
