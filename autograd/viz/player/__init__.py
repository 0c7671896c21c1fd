"""The player: one page, with no outside resources, that steps through a forward and backward pass.

`recording.py` gathers what it shows. The scripts are joined in the order of `SCRIPTS`.
"""

import base64
import gzip
import json
import re
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from autograd.viz.palette import COLOURS, FONT, SHADES

SCRIPTS = ("timeline.js", "scene.js", "camera.js", "narration.js", "controls.js")


def page(recording: dict[str, Any], title: str) -> str:
    """Make the whole HTML page for a `recording`."""
    # Packed, the numbers take a fifth of the room, and no label can be mistaken for markup.
    packed = gzip.compress(json.dumps(recording, separators=(",", ":")).encode(), 6, mtime=0)
    colours = "".join(f"--{name}:light-dark({a},{b});" for name, (a, b) in COLOURS.items())
    shades = "".join(f".{name}{{--shade:var(--{name})}}" for name in SHADES)
    return Template(_read("page.html")).substitute(
        title=escape(title),
        colours=f"--font:{FONT};{colours}",
        css=shades + _read("style.css"),
        js="".join(map(_read, SCRIPTS)),
        data=base64.b64encode(packed).decode(),
    )


def frame(page: str, title: str, graph_height: float) -> str:
    """Put the `page` in a frame, for a notebook."""
    height = 165 + min(max(graph_height + 40, 240), 500)
    style = f"width:100%;height:{height:.0f}px;box-sizing:border-box;resize:vertical"
    document = page.replace("&", "&amp;").replace("'", "&#39;")
    return (
        f'<iframe sandbox="allow-scripts" allow="fullscreen *" title="{escape(title)}" '
        f"style=\"{style};border:1px solid #8884;border-radius:8px\" srcdoc='{document}'></iframe>"
    )


def _read(name: str) -> str:
    """Read one of the page's files, without indentation and whole-line comments."""
    source = files(__name__).joinpath(name).read_text("utf-8")
    return re.sub(r"^\s*(//.*\n|/\*.*\*/\n)?", "", source, flags=re.MULTILINE)
