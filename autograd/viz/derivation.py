"""Write an `Explanation` out, as plain text or as LaTeX."""

import math
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from autograd.viz.text import counted, number

if TYPE_CHECKING:
    from autograd.viz.paths import Explanation, Path

MOST_FACTORS = 10


class _Notation(NamedTuple):
    slope: Callable[[str, str], str]
    number: Callable[[float], str]
    times: str
    dots: str

    def signed(self, x: float) -> str:
        return f"({self.number(x)})" if x < 0 else self.number(x)


def as_text(found: Explanation) -> str:
    """Write the derivation for a terminal."""
    notation = _Notation(lambda y, x: f"∂{y}/∂{x}", number, " × ", "…")
    headline, terms, conclusion = _derive(found, notation)
    lines = []
    for title, symbols, numbers, note in terms:
        lines.append(f"{title + ':':<8} {symbols}" + (f"   ({note})" if note else ""))
        lines.append(f"{'':<8} = {numbers}")
    lines += [f"{'rest:':<8} {_rest(found)} = {number(found.rest)}"] if _rest(found) else []
    parts = [f"{headline}, {_reason(found)}", "\n".join(lines), conclusion]
    return "\n\n".join(filter(None, parts))


def as_latex(found: Explanation) -> str:
    """Write the derivation for MathJax or LaTeX."""
    notation = _Notation(_latex_slope, _latex_number, r" \times ", r"\cdots")
    headline, terms, conclusion = _derive(found, notation)
    lines = [rf"& {headline} \quad {_latex_text(_reason(found))}"]
    for title, symbols, numbers, note in terms:
        aside = rf" \quad {_latex_text(f'({note})')}" if note else ""
        lines.append(rf"\text{{{title}:}} \quad & {symbols}{aside} \\[1ex] & \quad = {numbers}")
    if _rest(found):
        rest = rf"{_latex_text(_rest(found))} = {_latex_number(found.rest)}"
        lines.append(rf"\text{{rest:}} \quad & {rest}")
    lines += [f"& {conclusion}"] if conclusion else []
    return r"$\displaystyle \begin{aligned} " + r" \\[2ex] ".join(lines) + r" \end{aligned}$"


def _derive(found: Explanation, notation: _Notation) -> tuple[str, list[tuple[str, ...]], str]:
    """Give the result, each path's title, symbols, numbers and note, and the closing sum."""
    slope = notation.slope(found.names[found.y], found.names[found.x])
    total = notation.number(found.total)
    paths = [path for path in found.paths if path.edges]
    products = [_product(path, found, notation) for path in paths]
    written = [symbols for symbols, _ in products]
    terms: list[tuple[str, ...]] = []
    for i, (path, (symbols, numbers)) in enumerate(zip(paths, products, strict=True), 1):
        note = ", ".join(_forks(path, found)) if written.count(symbols) > 1 else ""
        terms.append((f"path {i}", symbols, numbers, note))

    addends = [path.product for path in paths] + ([found.rest] if _rest(found) else [])
    added = f"{slope} = {' + '.join(map(notation.signed, addends))} = {total}"
    return f"{slope} = {total}", terms, added if len(addends) > 1 else ""


def _product(path: Path, found: Explanation, notation: _Notation) -> tuple[str, str]:
    """Write one path's product in symbols and in numbers."""
    links = list(zip(pairwise(path.nodes), path.factors, strict=True))
    if len(links) == 1:  # no label on the way, and a single factor would explain nothing
        links = [((edge.node, edge.operand), edge.local) for edge in path.edges]
    half = MOST_FACTORS // 2
    shown = links if len(links) <= MOST_FACTORS else links[:half] + links[-half:]
    symbols = [notation.slope(found.names[y], found.names[x]) for (y, x), _ in shown]
    numbers = [notation.signed(factor) for _, factor in shown]
    if len(shown) < len(links):
        symbols.insert(half, notation.dots)
        numbers.insert(half, notation.dots)
    product = notation.number(path.product)
    worked = f"{notation.times.join(numbers)} = {product}" if len(links) > 1 else product
    return notation.times.join(symbols), worked


def _forks(path: Path, found: Explanation) -> Iterator[str]:
    """Say where `path` leaves the other listed paths, since their symbols may be the same."""
    places = set()
    for other in found.paths:
        pairs = enumerate(zip(path.edges, other.edges, strict=False))
        places.add(next((i for i, (mine, theirs) in pairs if mine is not theirs), None))
    for i in sorted(place for place in places if place is not None):
        yield f"operand {path.edges[i].position + 1} of {found.names[path.edges[i].node]}"


def _reason(found: Explanation) -> str:
    if found.y is found.x:
        return "as for any value along itself"
    if found.count == 0:
        return f"since {found.names[found.y]} does not depend on {found.names[found.x]}"
    return "along one path" if found.count == 1 else f"the sum over {_paths(found.count)}"


def _rest(found: Explanation) -> str:
    left = found.count - len(found.paths)
    return f"the sum over {_paths(left)}" if left else ""


def _paths(count: int) -> str:
    if count < 10**24:
        return counted(count, "path")
    return f"about 10^{round(math.log10(count))} paths"  # too many digits to read, or to print


_LATEX_SIGNS = {"\\": r"{\backslash}", "^": r"\text{ˆ}", "~": r"{\sim}"}
_LATEX_SIGNS |= {sign: "\\" + sign for sign in "{}_$%&#"} | {sign: f"{{{sign}}}" for sign in "<>|"}


def _latex_text(text: str) -> str:
    # Renderers disagree about escapes inside \text, so the special signs stand outside it.
    pieces = re.split(f"([{re.escape(''.join(_LATEX_SIGNS))}])", text)
    return "".join(_LATEX_SIGNS.get(piece, rf"\text{{{piece}}}") for piece in pieces if piece)


def _latex_slope(y: str, x: str) -> str:
    return rf"\frac{{\partial\,{_latex_text(y)}}}{{\partial\,{_latex_text(x)}}}"


def _latex_number(x: float) -> str:
    written = number(x).replace("inf", r"\infty").replace("nan", r"\text{nan}")
    return re.sub(r"(?<=\d)e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", written)
