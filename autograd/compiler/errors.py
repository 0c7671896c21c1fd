"""The error for code that cannot be compiled, placed at the user's own line."""

import traceback
from collections.abc import Iterable
from types import FrameType


class TraceError(RuntimeError):
    """A function does something that a recording of it could not repeat."""


def is_ours(module: object) -> bool:
    """Tell whether a module name belongs to stepgrad itself."""
    return str(module).partition(".")[0] in ("autograd", "nn")


def user_line(frames: Iterable[tuple[FrameType, int]]) -> str:
    """Describe the first of `frames` that is neither stepgrad's nor NumPy's."""
    for frame, line in frames:
        module = str(frame.f_globals.get("__name__"))
        if not is_ours(module) and not module.startswith("numpy."):
            (place,) = traceback.StackSummary.extract([(frame, line)])
            # A notebook's cell has a made-up file name.
            file = "a cell" if "ipykernel" in place.filename else place.filename
            return f"{file}, line {line}" + (f" (`{place.line}`)" if place.line else "")
    return "the function"
