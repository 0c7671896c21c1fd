"""The progress bar, which steps aside for whatever else is printed."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

lazy from tqdm import tqdm

from nn.training.history import History

_LAYOUT = "{percentage:3.0f}%|{bar:20}| {elapsed}<{remaining}{postfix}"


@contextmanager
def progress_bar(
    wanted: bool | None, epochs: int, size: int, history: History
) -> Iterator[Callable[[int], None]]:
    """Give a function to call with each count of examples done."""
    notebook = type(sys.stdout).__module__.startswith("ipykernel")
    if not (notebook or sys.stderr.isatty() if wanted is None else wanted):
        yield lambda _: None
        return
    # Jupyter shows standard error as a red box.
    bar = _Bar(sys.stdout if notebook else sys.stderr, epochs, size, history)
    out: Any = _Interrupting(sys.stdout, bar)
    err: Any = _Interrupting(sys.stderr, bar)
    try:
        with redirect_stdout(out), redirect_stderr(err):
            yield bar.advance
    finally:
        bar.close()


class _Bar:
    def __init__(self, stream: TextIO, epochs: int, size: int, history: History) -> None:
        self._stream, self._epochs, self._history = stream, epochs, history
        self._meter = tqdm(total=epochs * size, file=stream, bar_format=_LAYOUT)
        self._shown = True
        self._open_line: TextIO | None = None

    def advance(self, examples: int) -> None:
        self._describe()
        if not self._meter.update(examples) and not self._shown:
            self._meter.refresh()
        self._shown = True

    def close(self) -> None:
        self._describe()
        self._meter.close()

    def _describe(self) -> None:
        figures = "".join(f", {name} {y:.4g}" for name, y in self._history.latest().items())
        epoch = f"epoch {self._history.epochs}/{self._epochs}"
        self._meter.set_postfix_str(epoch + figures, refresh=False)
        if self._open_line is not None:  # the bar would draw over it
            self._open_line.flush()
            self._stream.write("\n")
            self._open_line = None

    def make_room(self, stream: TextIO, text: str) -> None:
        """Wipe the bar off its line, before `text` goes to `stream`."""
        if self._shown:
            self._meter.clear()
            self._stream.flush()
        self._shown, self._open_line = False, None if text.endswith("\n") else stream


class _Interrupting:
    """A stream that has the bar make room before it writes."""

    def __init__(self, stream: TextIO, bar: _Bar) -> None:
        self._stream, self._bar = stream, bar

    def write(self, text: str) -> int:
        if text:
            self._bar.make_room(self._stream, text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
