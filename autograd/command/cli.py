"""Read the command line, and write the results."""

import argparse
import codecs
import io
import os
import re
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from math import isfinite
from pathlib import Path
from textwrap import fill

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
    if bool(options.update) != (options.lr is not None):
        parser.error("--update and --lr go together, as in --update w --lr 0.1")
    if options.update and options.forward:
        parser.error("give --update or --forward, not both: the update follows a backward pass")
    try:
        _run(_formula([word for word in words if word != "--"], options.file), options)
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`; Python would flush again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else error)
    except NoFormula as error:
        return _fail(f"{error}. Try\n  {EXAMPLE}")
    except (ValueError, RuntimeError, FloatingPointError, ImportError) as error:
        return _fail(error)
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    functions = fill(f"functions: {' '.join(function_names())}", 80, subsequent_indent=" " * 11)
    parser = argparse.ArgumentParser(
        prog="stepgrad",
        usage="%(prog)s [FORMULA | FILE | -] [NAME=VALUE ...] [OPTION ...]",
        description=f"Differentiate a formula, and show each step.\n\n  {EXAMPLE}",
        epilog=f"operators: + - * / ^\nconstants: pi e\n{functions}",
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
        (["--forward"], "NAME", "step in forward mode, with a pass along each input named"),
        (["--update"], "NAME", "then move these inputs downhill: w, or w1,w2, or 'w*'"),
        (["--slides"], "FILE", "save a .pdf with a page for each step"),
    ]:
        parser.add_argument(*flags, action="append", default=[], metavar=metavar, help=purpose)
    parser.add_argument("--lr", type=float, metavar="RATE", help="the learning rate of --update")
    parser.add_argument(
        "--level", choices=("value", "label"), help="draw every value, or only the labelled"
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
    y, known = formula.result, formula.names | formula.inputs
    wanted = _find(options.explain, known, "cannot explain {}: the formula has no such name")
    along, weights = (
        _find(typed, formula.inputs, "{} is not an input of the formula") or None
        for typed in (options.forward, options.update)
    )
    for names, endings in [(options.output, FORMATS), (options.slides, (".pdf",))]:
        for name in names:
            if Path(name).suffix.lower() not in endings:
                raise FormulaError(f"cannot write {name}: end its name with {', '.join(endings)}")
    for name in options.slides:
        if Path(name).resolve() in {Path(other).resolve() for other in options.output}:
            raise FormulaError(f"{name} cannot hold both the picture and the slides")

    played = steps(y, options.level, update=weights, lr=options.lr, forward=along)
    grads = gradients(y)
    for node, slope in grads.items():  # as `backward` does, but one missing slope spoils no other
        node.grad = slope
    for name in options.slides:
        played.save(name)
    for name in options.output:
        if (kind := Path(name).suffix.lower()[1:]) == "html":
            played.save(name)
        else:
            picture = draw(y, options.level)
            write_whole(name, picture.source.encode() if kind == "dot" else picture.pipe(kind))

    print(listing.forward(formula))
    print(listing.section("Forward mode" if along else "Backward", played), end="")
    inputs = [x for x in formula.inputs.values() if x in grads]
    if not isfinite(y.data) or (inputs and not any(isfinite(grads[x]) for x in inputs)):
        sys.stdout.flush()
        raise not_finite(y, grads, inputs)
    print(f"\n{listing.gradients(formula, grads)}", end="")
    for x in wanted:
        print(f"\n{listing.section('Chain rule', explain(y, x))}", end="")


def _find(options: list[str], known: dict[str, Value], complaint: str) -> list[Value]:
    """Look up names, with commas between them. A * stands for any letters."""
    found: list[Value] = []
    for typed in " ".join(options).replace(",", " ").split():
        pattern = "".join(token.text for token in tokenize(Source(typed)))
        if not (matches := [x for name, x in known.items() if fnmatchcase(name, pattern)]):
            raise FormulaError(complaint.format(typed))
        found += matches
    return found


def _fail(message: object) -> int:
    print(f"stepgrad: {message}", file=sys.stderr)
    return 2


def _spell_plainly(error: UnicodeError) -> tuple[str, int]:
    """Stand in for characters that the console or the pipe cannot take."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(PLAIN)
    return text.encode("ascii", "backslashreplace").decode(), error.end
