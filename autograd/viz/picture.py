"""A `graphviz.Digraph` that renders without a `dot` program and cannot hang."""

import re
import shutil
import subprocess
import sys
from os import PathLike
from pathlib import Path
from typing import Any

import graphviz

from autograd.files import write_whole
from autograd.viz import notebook
from autograd.viz.palette import COLOURS, FONT

TIME_LIMIT = 30.0

type Place = str | PathLike[str]


class Picture(notebook.Viewable, graphviz.Digraph):  # type: ignore[misc]
    """What `draw` returns. Add to it or restyle it as you would any `graphviz.Digraph`."""

    def pipe(
        self,
        format: str | None = None,
        renderer: str | None = None,
        formatter: str | None = None,
        neato_no_op: int | None = None,
        quiet: bool = True,
        *,
        engine: str | None = None,
        encoding: str | None = None,
    ) -> Any:
        """Return the picture as bytes, or as text if an `encoding` is given. Always quiet."""
        flags = self._flags(engine, self._output(format, renderer, formatter), neato_no_op)
        output = _run_graphviz(self.source, flags)
        return output.decode(encoding) if encoding else output

    def render(
        self,
        filename: Place | None = None,
        directory: Place | None = None,
        view: bool = False,
        cleanup: bool = False,
        format: str | None = None,
        renderer: str | None = None,
        formatter: str | None = None,
        neato_no_op: int | None = None,
        quiet: bool = True,
        quiet_view: bool = False,
        *,
        outfile: Place | None = None,
        engine: str | None = None,
        raise_if_result_exists: bool = False,
        overwrite_source: bool = False,
    ) -> str:
        """Write `outfile`, or `filename.format`, and unless `cleanup` the DOT source beside it."""
        if raise_if_result_exists and overwrite_source:
            raise ValueError("overwrite_source cannot be combined with raise_if_result_exists")
        folder = Path(self.directory if directory is None else directory)
        if outfile is None:
            output = self._output(format, renderer, formatter)
            source = folder / (filename or self.filename)
            target = Path(".".join([str(source), *reversed(output)]))
        else:
            target = folder / outfile
            output = self._output(format or target.suffix[1:], renderer, formatter)
            source = folder / filename if filename else target.with_suffix(".gv")
        if source.resolve() == target.resolve() and not overwrite_source:
            raise ValueError(f"{target} would replace its own source: pass overwrite_source=True")
        if raise_if_result_exists and target.exists():
            raise graphviz.FileExistsError(f"output file exists: {str(target)!r}")

        # Graphviz looks for images beside the source.
        beside = source.parent if source.parent.is_dir() else None
        content = _run_graphviz(self.source, self._flags(engine, output, neato_no_op), beside)
        files = {} if cleanup else {source: self.source.encode(self.encoding)}
        for path, written in (files | {target: content}).items():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, written)
        if view or quiet_view:
            graphviz.view(target, quiet=quiet_view)
        return str(target)

    def _output(self, format: str | None, renderer: str | None, formatter: str | None) -> list[str]:
        """Check and list the parts of Graphviz's `-Tformat:renderer:formatter`."""
        format = (format or self.format).lower()
        renderer, formatter = renderer or self.renderer, formatter or self.formatter
        if format not in graphviz.FORMATS:
            raise ValueError(f"unknown format {format!r}: use 'svg', 'png' or 'pdf'")
        if formatter and not renderer:
            raise graphviz.RequiredArgumentError("formatter given without renderer")
        _check("renderer", renderer, graphviz.RENDERERS)
        _check("formatter", formatter, graphviz.FORMATTERS)
        return [part for part in (format, renderer, formatter) if part]

    def _flags(self, engine: str | None, output: list[str], neato_no_op: int | None) -> list[str]:
        _check("engine", engine, graphviz.ENGINES)
        flags = [f"-K{engine or self.engine}", f"-T{':'.join(output)}"]
        return [*flags, f"-n{neato_no_op:d}"] if neato_no_op else flags

    def _as_view(self) -> notebook.View:
        description = f"<{self.comment or 'picture'}>"
        try:
            svg = _run_graphviz(self.source, self._flags(None, ["svg"], None)).decode()
        except RuntimeError as refusal:
            return notebook.View(f"{description} No picture: {refusal}")
        return notebook.image(_for_notebook(svg), description)


def _check(what: str, given: str | None, known: set[str]) -> None:
    if given and given.lower() not in known:
        raise ValueError(f"unknown {what} {given!r}: use one of {', '.join(sorted(known))}")


def _run_graphviz(source: str, flags: list[str], folder: Path | None = None) -> bytes:
    # A child process can be stopped, and its font warnings stay out of the notebook.
    dot = shutil.which("dot")
    program = [dot] if dot else [sys.executable, "-P", str(Path(__file__).with_name("bundled.py"))]
    try:
        done = subprocess.run(
            [*program, *flags],
            input=source.encode(),
            capture_output=True,
            timeout=TIME_LIMIT,
            check=False,
            cwd=folder,
        )
    except subprocess.TimeoutExpired:
        raise RuntimeError(
            f"Graphviz did not finish in {TIME_LIMIT:g} s: fold the picture with level='layer'"
        ) from None
    except OSError as error:
        raise RuntimeError(
            f"Graphviz runs in a child process, which this Python cannot start ({error}). "
            "A picture's .source, print(steps(y)) and explain(y, x) need none"
        ) from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise RuntimeError(f"cannot render {flags[1][2:]}: {reason or 'Graphviz crashed'}")
    return done.stdout


def _for_notebook(svg: str) -> str:
    """Add the dark theme, and drop what only takes up room in a saved notebook."""
    svg = svg[svg.index("<svg") :]
    svg = re.sub(r"<!--.*?-->|<title>.*?</title>|\n", "", svg, flags=re.DOTALL)
    defaults = f'font-family="{FONT}"|text-anchor="start"|stroke="none"'
    waste = rf' (id|class|xml:space)="[^"]*"| ({defaults})|\.00(?=")|(?<=\.\d)\d(?=[ ,C"])'
    svg = re.sub("<[^>]*>", lambda tag: re.sub(waste, "", tag[0]).replace('"', "'"), svg)
    dark = "".join(
        f"[{paint}='{light}']{{{paint}:{dark}}}"
        for light, dark in COLOURS.values()
        for paint in ("fill", "stroke")
        if f"{paint}='{light}'" in svg
    )
    style = f"text{{font-family:{FONT};white-space:pre}}@media(prefers-color-scheme:dark){{{dark}}}"
    return svg.replace(">", f"><style>{style}</style>", 1)
