"""The pieces of Graphviz's HTML-like labels, and the style that all pictures share."""

from collections.abc import Iterable
from html import escape
from typing import Any

from autograd.viz.palette import FONT, LIGHT
from autograd.viz.picture import Picture

Size = tuple[int, int]


def blank_picture(description: str, **graph_attr: str) -> Picture:
    """Start a picture in the house style."""
    font = {"fontname": FONT, "fontcolor": LIGHT["ink"]}
    return Picture(
        comment=description,
        format="svg",
        graph_attr={**font, "bgcolor": LIGHT["page"], "pad": "0.15", **graph_attr},
        node_attr={**font, "shape": "box", "style": "rounded,filled", "color": LIGHT["line"]},
        edge_attr={**font, "color": LIGHT["line"], "arrowsize": "0.6"},
    )


def words(text: str, size: int = 12, colour: str = "ink", bold: bool = False) -> str:
    """Set `text` exactly as it is: to Graphviz, both HTML and a backslash would mean something."""
    safe = escape(text).replace("\\", "\\\\").replace("]", "&#93;") or " "
    safe = f"<B>{safe}</B>" if bold else safe
    return f'<FONT POINT-SIZE="{size}" COLOR="{LIGHT[colour]}">{safe}</FONT>'


def cell(content: str = "", fill: str = "", **attributes: Any) -> str:
    """Make a table cell, with a colour of the palette behind it."""
    attributes |= {"bgcolor": LIGHT[fill]} if fill else {}
    written = "".join(f' {name.upper()}="{value}"' for name, value in attributes.items())
    return f"<TD{written}>{content}</TD>"


def table(
    rows: Iterable[Iterable[str]],
    spacing: int = 0,
    padding: int = 1,
    size: Size | None = None,
    align: str = "center",
) -> str:
    """Make a table without borders from rows of cells. Without a `size`, it may stretch."""
    body = "".join(f"<TR>{''.join(row)}</TR>" for row in rows)
    fixed = (
        f' FIXEDSIZE="true" ALIGN="{align}" WIDTH="{size[0]}" HEIGHT="{size[1]}"' if size else ""
    )
    return (
        f'<TABLE BORDER="0" CELLSPACING="{spacing}" CELLPADDING="{padding}"{fixed}>{body}</TABLE>'
    )


def caption(picture: Picture, lines: Iterable[str | None]) -> None:
    """Put under the picture those `lines` of markup that are not empty."""
    if rows := [[cell(line, align="left")] for line in lines if line]:
        picture.graph_attr.update(label=f"<{table(rows, padding=3)}>", labeljust="l")


def legend(subject: str) -> str:
    """Explain the colours."""
    shades = [("negative", "minus3"), ("zero", "zero"), ("positive", "plus3")]
    if subject == "value":
        shades = [("negative", "below6"), ("zero", "nothing"), ("positive", "above6")]
    swatches = [cell(words(text, 10), fill, width=52) for text, fill in shades]
    note = cell(words("stronger is larger", 10, "muted"))
    return table(
        [[cell(words(subject, 10, "muted"), align="left", width=48), *swatches, note]],
        spacing=3,
        padding=2,
        size=(340, 24),
        align="left",
    )
