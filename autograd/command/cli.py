"""Read the command line, and write the results."""

import argparse
import codecs
import io
import os
import re
import sys
from collections.abc import Sequence
from itertools import pairwise
from math import isfinite
from pathlib import Path

from autograd.command import listing
from autograd.command.formula import Formula, NoFormula
from autograd.command.functions import function_names
from autograd.command.source import FormulaError, Source, read
from autograd.command.statements import parse
from autograd.command.tokens import tokenize
from autograd.core.backward import gradients
from autograd.core.faults import not_finite
from autograd.core.value import Value
from autograd.files import write_whole
from autograd.viz import draw, explain, steps
from autograd.viz.folding import LEVELS

FORMATS = (".svg", ".png", ".pdf", ".dot", ".html")
EXAMPLE = 'stepgrad "net = w*x + b; y = tanh(net)" w=-3 x=2 b=6.88'
PLAIN = str.maketrans({"∂": "d", "×": "*", "·": "*", "−": "-", "²": "^2", "≠": "!=", "…": "..."})


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status: 0, or 2 after a message."""
    codecs.register_error("stepgrad", _spell_plainly)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="stepgrad")
    parser = _parser()
    # The formula is what argparse leaves over, so that `-3e-4` and `-x` are not taken for options.
    options, words = parser.parse_known_args(arguments)
    for word in words:
        if re.fullmatch(r"--[a-z][-a-z]+(=.*)?", word):
            parser.error(f"unknown option {word}")
    try:
        _run(_formula([word for word in words if word != "--"], options.file), options)
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`; Python would flush again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else error)
    except NoFormula as error:
        return _fail(f"{error}. Try\n  {EXAMPLE}")
    except (ValueError, RuntimeError, FloatingPointError) as error:
        return _fail(error)
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="stepgrad",
        usage="%(prog)s [FORMULA | FILE | -] [NAME=VALUE ...] [-o FILE] [--explain NAME]",
        description=f"Differentiate a formula, and show each step.\n\n  {EXAMPLE}",
        epilog=f"operators: + - * / ^\nconstants: pi e\nfunctions: {' '.join(function_names())}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    for flags, metavar, purpose in [
        (["-f", "--file"], "FILE", "read statements from FILE; - is standard input"),
        (
            ["-o", "--output"],
            "FILE",
            "draw the graph (.svg .png .pdf .dot) or save a player (.html)",
        ),
        (["--explain"], "NAME", "write out the chain rule from the result to NAME, path by path"),
    ]:
        parser.add_argument(*flags, action="append", default=[], metavar=metavar, help=purpose)
    parser.add_argument(
        "--level", choices=LEVELS[:2], help="draw every value, or only the labelled"
    )
    return parser


def _formula(words: list[str], files: list[str]) -> Formula:
    typed: list[str] = []
    for word, following in pairwise([*words, "="]):
        dash = word == "-" and (not typed or "=" in following)  # else it subtracts
        if dash or ("." in word and os.path.isfile(word)):
            files = [*files, word]
        elif typed and _joins(typed[-1], word):
            typed[-1] += f" {word}"
        else:
            typed.append(word)
    sources = [*map(_read, files), *map(Source, typed)]
    statements = [statement for source in sources for statement in parse(source)]
    try:
        return Formula(statements)
    except NoFormula:
        if files or sys.stdin is None or sys.stdin.isatty():
            raise
    return Formula(parse(_read("-")) + statements)


def _joins(before: str, word: str) -> bool:
    """Whether the shell cut one statement in two, as it does with `w = -3`."""
    operator = "[-+*/^=×·−÷]"
    if word.startswith("="):  # else it is a spreadsheet's formula
        return "=" not in before
    unfinished = re.search(f"{operator}$", before) and "=" not in word
    return bool(unfinished or re.fullmatch(f"{operator}+", word))


def _read(name: str) -> Source:
    if name == "-":
        return read(sys.stdin.buffer, "standard input")
    with open(name, "rb") as file:
        return read(file, name)


def _run(formula: Formula, options: argparse.Namespace) -> None:
    y, paths = formula.result, [Path(name) for name in options.output]
    wanted = [_find(formula, name) for name in options.explain]
    for path in paths:
        if path.suffix.lower() not in FORMATS:
            raise FormulaError(f"cannot write {path}: end its name with {', '.join(FORMATS)}")

    grads = gradients(y)
    for node, slope in grads.items():  # as `backward` does, but one missing slope spoils no other
        node.grad = slope
    for path in paths:
        _save(y, path, options.level)
    print(listing.forward(formula), listing.backward(formula), sep="\n", end="")
    inputs = [x for x in formula.inputs.values() if x in grads]
    if not isfinite(y.data) or (inputs and not any(isfinite(grads[x]) for x in inputs)):
        sys.stdout.flush()
        raise not_finite(y, grads, inputs)
    print(f"\n{listing.gradients(formula, grads)}", end="")
    for x in wanted:
        print(f"\n{listing.section('Chain rule', explain(y, x))}", end="")


def _find(formula: Formula, typed: str) -> Value:
    name = "".join(token.text for token in tokenize(Source(typed)))
    known = formula.names | formula.inputs
    if name not in known:
        raise FormulaError(f"cannot explain {typed}: the formula has no such name")
    return known[name]


def _save(y: Value, path: Path, level: str | None) -> None:
    kind = path.suffix.lower()[1:]
    if kind == "html":
        steps(y, level).save(path)
    else:
        picture = draw(y, level)
        write_whole(path, picture.source.encode() if kind == "dot" else picture.pipe(format=kind))


def _fail(message: object) -> int:
    print(f"stepgrad: {message}", file=sys.stderr)
    return 2


def _spell_plainly(error: UnicodeError) -> tuple[str, int]:
    """Stand in for characters that the console or the pipe cannot take."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(PLAIN)
    return text.encode("ascii", "backslashreplace").decode(), error.end
