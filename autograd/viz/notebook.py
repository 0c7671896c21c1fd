"""How a picture, a player or a plot appears in a notebook, and in what is exported from one.

Each has a live form in HTML and a still one in PNG. The HTML travels inside a script, because
Jupyter's export prefers `text/html` to any image and then prints it as source. An export, a
notebook that is not trusted, and other editors pass over the script and show the PNG.
"""

import base64
import json
import math
import re
from abc import ABC, abstractmethod
from html import escape
from typing import Any, NamedTuple
from urllib.parse import quote

lazy from resvg_py import svg_to_bytes

# Pixels for each unit of an SVG. A wide picture shrinks to the first, and scrolls after that.
SMALLEST_SCALE, LARGEST_SCALE = 1.0, 1.2
STILL_SCALE, MOST_PIXELS = 4 / 3, 8_000_000
# resvg leaves out text in a font that it cannot find.
STILL_FONTS = "text{font-family:Arial,'Liberation Sans','DejaVu Sans','Noto Sans'!important}"

type Bundle = tuple[dict[str, str], dict[str, Any]]


class View(NamedTuple):
    """One thing to show: as `text`, as live `html`, and as a still `svg`. Only text is needed."""

    text: str
    html: str = ""
    svg: str = ""

    def bundle(self) -> Bundle:
        """Give the data and the metadata that `_repr_mimebundle_` returns."""
        data, metadata = {"text/plain": self.text}, {}
        if self.html:
            data["text/javascript"] = f"element.innerHTML = {json.dumps(self.html)};"
        if self.svg:
            width, height = _size(self.svg)
            try:
                data["image/png"] = _png(self.svg, width, height)
                metadata["image/png"] = {"width": round(width), "unconfined": True}
            except ImportError:  # a platform for which resvg has no wheel
                data["image/svg+xml"] = self.svg
        return data, metadata

    def mime(self) -> tuple[str, str]:
        """Give the one form that marimo's `_mime_` returns."""
        return "text/html", self.html or f"<pre>{escape(self.text)}</pre>"


class Viewable(ABC):
    """Shows its `_as_view` in Jupyter and in marimo."""

    @abstractmethod
    def _as_view(self) -> View: ...

    def _repr_mimebundle_(self, *_: object, **__: object) -> Bundle:
        return self._as_view().bundle()

    def _mime_(self) -> tuple[str, str]:
        return self._as_view().mime()


def image(svg: str, description: str) -> View:
    """Show an SVG whose `viewBox` gives its size."""
    width, _ = _size(svg)
    address = "data:image/svg+xml," + quote(svg, safe=" '=:/,;()[]{}@")
    least, most = width * SMALLEST_SCALE, width * LARGEST_SCALE
    style = f"width:100%;min-width:{least:.0f}px;max-width:{most:.0f}px"
    html = (
        f'<div style="overflow-x:auto" tabindex="0"><img alt="{escape(description)}" '
        f'style="{style}" src="{address}"></div>'
    )
    return View(description, html, svg)


def _size(svg: str) -> tuple[float, float]:
    box = re.search(r"""viewBox=["']\S+ \S+ (\S+) ([\d.]+)""", svg)
    if box is None:
        raise ValueError("the SVG has no viewBox")
    return float(box[1]), float(box[2])


def _png(svg: str, width: float, height: float) -> str:
    scale = min(STILL_SCALE, math.sqrt(MOST_PIXELS / (width * height)))
    pixels = svg_to_bytes(svg, width=math.ceil(width * scale), dpi=96, style_sheet=STILL_FONTS)
    return base64.b64encode(pixels).decode()
