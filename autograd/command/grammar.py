"""Read an expression by recursive descent, into the order in which it is worked out.

Each method reads one level of the grammar, from the loosest to the tightest. What people write in
only one sense is read in that sense. What they write in two, such as 1/2x, gets a message.
"""

import re
from collections.abc import Callable, Container
from typing import Literal, NamedTuple

from autograd.command.functions import find_function, takes_many
from autograd.command.statements import Statement
from autograd.command.tokens import Token

DEEPEST = 50  # brackets within brackets, or powers of powers
MOST_CELLS = 1_000  # in a range such as A1:A9
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
KEYWORDS = ("if", "else")
UNITS = frozenset("msghkAJKMNVW")
MISSING = "an operator is missing here; to multiply, write *"
TWO_WAYS = "this can be read in two ways: add brackets, as in {} or {}".format
ADVICE = {
    "=": "a second = in one statement; end the first with ;",
    ",": "a comma cannot stand here; write decimals with a point, as in 1.5, and 1000 with no mark",
    ":": "give a value with =",
    ".": "a dot cannot stand here; if this is a file's name, none was found",
}

type Kind = Literal["number", "name", "list", "call", "operator", "if"]


class Part(NamedTuple):
    """A number, a name, or something done to the last `size` results."""

    kind: Kind
    token: Token
    size: int = 0


def postfix(statement: Statement, variables: Container[str]) -> list[Part]:
    """List the parts of a statement, each after its operands. `variables` are never functions.

    >>> from autograd.command.statements import Source, parse
    >>> [part.token.text for part in postfix(*parse(Source("y = 2√x + 1")), "x")]
    ['2', 'x', 'sqrt', '*', '1', '+']
    """
    reader = _Reader(statement, variables)
    reader.choice()
    reader.expect("end")
    return reader.parts


class _Reader:
    def __init__(self, statement: Statement, variables: Container[str]) -> None:
        last = statement.tokens[-1]
        self.waiting = [last._replace(kind="end", text=""), *reversed(statement.tokens)]
        self.last = last._replace(kind="start", text="")
        self.parts: list[Part] = []
        self.variables, self.is_spreadsheet = variables, statement.is_spreadsheet
        self.depth, self.within = 0, ""

    @property
    def next(self) -> Token:
        return self.waiting[-1]

    def take(self, *texts: str) -> Token | None:
        """Move past the next token, if it is one of these."""
        return self.advance() if self.next.text in texts else None

    def advance(self) -> Token:
        self.last = self.waiting.pop()
        return self.last

    def expect(self, kind: str) -> None:
        if self.next.kind != kind:
            raise self.next.error(ADVICE.get(self.next.kind, MISSING))
        self.advance()

    def emit(self, kind: Kind, token: Token, size: int = 0, text: str = "") -> None:
        self.parts.append(Part(kind, token._replace(text=text or token.text), size))

    def nested(self, read: Callable[[], object], within: str | None = None) -> None:
        """Read something one level down. `within` is "|", "list" or "" for a new enclosure."""
        if self.depth == DEEPEST:
            raise self.last.error(f"this nests deeper than {DEEPEST}: name some of the parts")
        outer = self.depth, self.within
        self.depth, self.within = self.depth + 1, self.within if within is None else within
        read()
        self.depth, self.within = outer

    def is_function(self, token: Token) -> bool:
        is_free = token.kind == "name" and token.text not in self.variables
        return is_free and find_function(token.text) is not None

    def starts_factor(self) -> bool:
        """Tell whether another factor follows, with no sign before it."""
        if self.next.kind == "name":
            return self.next.text not in KEYWORDS or self.next.text in self.variables
        return self.next.kind in ("open", "√") or self.next.kind == "|" != self.within

    def starts_plain_factor(self) -> bool:
        return self.starts_factor() and self.next.kind != "√" and not self.is_function(self.next)

    def choice(self) -> None:
        """a if condition else b"""
        self.comparison()
        if word := self.take("if"):
            self.comparison()
            if not self.take("else"):
                raise word.error("this if needs an else")
            self.nested(self.choice)
            self.emit("if", word, 3)

    def comparison(self) -> None:
        """a < b"""
        self.sum()
        if self.is_spreadsheet and self.depth and self.next.kind == "=":
            self.waiting[-1] = self.next._replace(text="==")
        if sign := self.take(*COMPARISONS):
            self.sum()
            self.emit("operator", sign, 2)
            if self.next.text in COMPARISONS:
                raise self.next.error("compare two values at a time, as in (0 < x)*(x < 5)")

    def sum(self) -> None:
        """a + b - c"""
        self.product()
        while sign := self.take("+", "-"):
            self.product()
            self.emit("operator", sign, 2)

    def product(self) -> None:
        """a * b / c, and 2x"""
        self.signed()
        while True:
            if sign := self.take("*", "/"):
                self.signed()
                self.emit("operator", sign, 2)
                if sign.text == "/" and self.starts_factor():
                    raise self.next.error(TWO_WAYS("(1/2)x", "1/(2x)"))
            elif self.starts_factor():
                self.another_factor()
            else:
                return

    def another_factor(self) -> None:
        token = self.next
        if self.within == "list" and token.is_spaced and self.starts_plain_factor():
            raise token.error("write a comma here to list, or * to multiply")
        is_number = self.last.kind == "number"
        if is_number and re.match(r"[eE]\s*[-+−]\s*\d", _from(token)):
            raise token.error("write a power of ten with no space, as in 1e-3, or else write *")
        is_quantity = is_number and sum(part.kind != "operator" for part in self.parts[:3]) == 1
        if is_quantity and token.text in UNITS and self.waiting[-2].text in ("", "/"):
            raise token.error(f"if {token.text} is a unit, leave it out; to multiply, write *")
        self.signed()
        self.emit("operator", token, 2, "*")

    def signed(self) -> None:
        """-a and √a"""
        signs = []
        while sign := self.take("+", "-", "√"):
            signs.append(sign)
        is_power = self.power()
        for sign in reversed(signs):
            if sign.text == "√":
                self.emit("call", sign, 1, "sqrt")
                if self.starts_plain_factor() and self.last.kind != "close":
                    raise self.next.error(TWO_WAYS("√(2x)", "(√2)x"))
            elif sign.text == "-":
                if is_power and self.is_spreadsheet:  # which takes the sign first, unlike a book
                    raise sign.error(TWO_WAYS("(-A1)^2", "-(A1^2)"))
                self.emit("operator", sign, 1, "neg")

    def power(self) -> bool:
        """a ^ b"""
        self.value()
        while self.next.kind == "." and self.is_function(self.waiting[-2]):  # x.tanh()
            self.advance()
            method = self.advance()
            self.emit("call", method, 1 + self.items(""))
        if not (sign := self.take("**")):
            return False
        self.nested(self.signed)
        if self.is_spreadsheet and self.parts[-1].token.text == "**" and self.last.kind != "close":
            raise sign.error(TWO_WAYS("(a^b)^c", "a^(b^c)"))
        self.emit("operator", sign, 2)
        if self.starts_factor() and not self.next.is_spaced and self.last.kind != "close":
            raise self.next.error(TWO_WAYS("e^(2x)", "(e^2)x"))
        return True

    def value(self) -> None:
        """2, x, f(x), (a), [a, b], |a|"""
        if self.next.kind == "end":
            raise self.last.error("a value is missing after this")
        if self.next.kind == "open":
            bracket = self.next
            if bracket.text != "[":
                self.group()
            else:
                self.emit("list", bracket, self.items("list"))
            return
        token = self.advance()
        if token.kind == "number":
            self.emit("number", token)
        elif token.kind == "name":
            self.named(token)
        elif token.kind == "|":
            self.nested(self.choice, "|")
            if not self.take("|"):
                raise token.error("this bar is never closed")
            if self.next.kind == "name" and self.starts_plain_factor():
                raise self.next.error("write * here to multiply, or abs(...) for bars within bars")
            self.emit("call", token, 1, "abs")
        else:
            typed = _from(token)[0]
            raise token.error(ADVICE.get(token.kind, f"a value is missing before {typed}"))

    def group(self) -> None:
        self.expect("open")
        self.nested(self.choice, "")
        self.expect("close")

    def items(self, within: str) -> int:
        """Read `(a, b)` or `[a, b]`, and count what is in it."""
        self.expect("open")
        count = 0
        while self.next.kind != "close" and (not count or self.take(",")):
            if count and self.next.kind == "number" and _inside_a_number(self.last):
                raise self.last.error(ADVICE[","])
            self.nested(self.choice, within)
            count += 1
        self.expect("close")
        return count

    def named(self, name: Token) -> None:
        is_deviation = name.text in ("σ", "sigma") and self.next.text != "("  # with no value yet
        if self.is_function(name) and not is_deviation:
            self.call(name)
        elif name.text in ("frac", "dfrac", "tfrac") and self.next.text == "{":
            self.group()
            self.group()
            self.emit("operator", name, 2, "/")
        elif name.text.lower() == "pi" and [t.text for t in self.waiting[-2:]] == [")", "("]:
            self.items("")
            self.emit("name", name, text="π")
        elif self.next.kind == ":" and (cells := _cells(name, self.waiting[-2])):
            del self.waiting[-2:]
            self.parts += [Part("name", name._replace(text=cell)) for cell in cells]
            self.emit("list", name, len(cells))
        elif self.next.text == "[":
            raise self.next.error(
                f"a name cannot have an index: write {name.text}1 or {name.text}_1"
            )
        elif self.next.text in ("(", "{") and name.text not in ("pi", "π"):
            self.emit("call", name, self.items(""))  # an error, in the words of `Formula`
        else:
            self.emit("name", name)

    def call(self, name: Token) -> None:
        """f(a, b), sin x, sin²(x) and sin⁻¹(x)"""
        exponent: list[Part] = []
        if sign := self.take("**"):
            start = len(self.parts)
            minus = self.take("-")
            if self.next.kind == "name":  # not a call, though a bracket follows
                self.emit("name", self.advance())
            else:
                self.nested(self.value)
            exponent, self.parts[start:] = self.parts[start:], []
            if minus or exponent[-1].token.text == "neg":
                name, sign = _inverse(name, exponent), None
        if self.next.kind == "open":
            bracket = self.next.text
            if name.text.lower() == "log" and re.match(r"\(\d+,\d", _from(self.next)):
                raise self.next.error(ADVICE[","])  # 2,5 is no number and base
            count = self.items("list" if takes_many(name.text) else "")
            if bracket == "[" and self.next.text == "{":
                raise name.error("for another root, write x^(1/3)")
        else:
            count = self.bare_argument(name)
        self.emit("call", name, count)
        if sign:
            self.parts += [*exponent, Part("operator", sign, 2)]

    def bare_argument(self, name: Token) -> int:
        if not (self.starts_factor() or self.next.kind == "number"):
            raise name.error(f"{name.text} needs an argument, as in {name.text}(x)")
        self.nested(self.signed)
        while self.starts_plain_factor() and not self.next.is_spaced and self.next.kind == "name":
            self.nested(self.another_factor)
        scaled = self.next.text in ("*", "/") and not self.is_function(self.waiting[-2])
        if scaled or self.starts_plain_factor():
            raise self.next.error(TWO_WAYS(f"{name.text}(x)*y", f"{name.text}(x*y)"))
        return 1


def _from(token: Token) -> str:
    """The text as it was typed, for a little way."""
    return token.source.text[token.position : token.position + 20]


def _inverse(name: Token, exponent: list[Part]) -> Token:
    inverse = f"arc{name.text}"
    if [p.token.text for p in exponent] not in (["1"], ["1", "neg"]) or not find_function(inverse):
        raise name.error(f"put this power after the argument, as in {name.text}(x)^-2")
    return name._replace(text=inverse)


def _inside_a_number(comma: Token) -> bool:
    """Nobody starts an argument as in 1,000 or 0,05."""
    around = comma.source.text[comma.position - 1 : comma.position + 3]
    return re.fullmatch(r"\d,0\d", around) is not None


def _cells(first: Token, last: Token) -> list[str]:
    """List a spreadsheet's range, such as A1:B3, row by row."""
    if not (match := re.fullmatch(r"([A-Z])(\d+):([A-Z])(\d+)", f"{first.text}:{last.text}")):
        return []
    left, right = sorted(map(ord, match.group(1, 3)))
    top, bottom = sorted(map(int, match.group(2, 4)))
    if (right - left + 1) * (bottom - top + 1) > MOST_CELLS:
        raise first.error(f"a range can have at most {MOST_CELLS:,} cells")
    return [f"{chr(c)}{row}" for row in range(top, bottom + 1) for c in range(left, right + 1)]
