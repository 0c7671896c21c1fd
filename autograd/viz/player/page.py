"""The player as one HTML page with no outside resources, and that page as a notebook's frame."""

import base64
import gzip
import json
import re
from html import escape
from importlib.resources import files
from string import Template

from autograd.viz.palette import COLOURS, FONT, SHADES
from autograd.viz.player.recording import record
from autograd.viz.player.scene import Scene
from autograd.viz.player.story import Story

# Each script comes after those that it imports.
SCRIPTS = ("dom", "timeline", "scene", "camera", "narration", "quiz", "panel", "player", "controls")
CONTROLS_HEIGHT, LOWEST_STAGE, HIGHEST_STAGE = 215, 260, 500


def page(story: Story, title: str) -> bytes:
    """Make the whole page, as the content of a file."""
    return _html(story, Scene(story), title).encode()


def _html(story: Story, scene: Scene, title: str) -> str:
    # Packed, the numbers take a fifth of the room, and no label can be mistaken for markup.
    data = json.dumps(record(story, scene), separators=(",", ":"), ensure_ascii=False)
    colours = "".join(f"--{name}:light-dark({a},{b});" for name, (a, b) in COLOURS.items())
    return Template(_read("page.html")).substitute(
        title=escape(title),
        css=f":root{{--font:{FONT};{colours}}}{scene_style()}{_read('style.css')}",
        js="".join(_script(name) for name in SCRIPTS),
        data=base64.b64encode(gzip.compress(data.encode(), 6, mtime=0)).decode(),
    )


def frame(story: Story, title: str) -> str:
    """Put the page in a frame, which keeps the notebook's styles and keys apart from its own."""
    scene = Scene(story)
    height = CONTROLS_HEIGHT + min(max(scene.height + 40, LOWEST_STAGE), HIGHEST_STAGE)
    style = f"width:100%;height:{height:.0f}px;box-sizing:border-box;resize:vertical"
    document = _html(story, scene, title).replace("&", "&amp;").replace("'", "&#39;")
    return (
        f'<iframe class="stepgrad-player" sandbox="allow-scripts" allow="fullscreen *" '
        f'title="{escape(title)}" style="{style};border:1px solid #8884;border-radius:8px" '
        f"onload=\"{escape(_script('host'))}\" srcdoc='{document}'></iframe>"
    )


def scene_style() -> str:
    """Give the CSS of the picture, which names its colours as variables."""
    shades = "".join(f".{name} .swatch{{fill:var(--{name})}}" for name in SHADES)
    return _read("scene.css") + shades


def _script(name: str) -> str:
    """Read a module so that it can share one script with the others."""
    return re.sub(r"^(import [^;]*;\n|export )", "", _read(f"{name}.js"), flags=re.MULTILINE)


def _read(name: str) -> str:
    """Read one of the page's files, without indentation and the comments that start a line."""
    source = files(__package__).joinpath("web", name).read_text("utf-8")
    return re.sub(r"^(\s|//[^\n]*|/\*.*?\*/)+", "", source, flags=re.MULTILINE | re.DOTALL)
