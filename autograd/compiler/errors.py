"""The errors for code that cannot be compiled, placed at the user's own line."""

import linecache
from collections.abc import Iterable
from types import FrameType


class TraceError(RuntimeError):
    """A function does something that a recording of it could not repeat."""


class OpaqueOp(TraceError):
    """An `Op` that only Python can run. The function that uses it is not at fault."""


def package_of(module: object) -> str:
    """Give the first part of a module's name."""
    return str(module).partition(".")[0]


def is_ours(module: object) -> bool:
    """Tell whether a module name belongs to stepgrad itself."""
    return package_of(module) in ("autograd", "nn")


def user_line(frames: Iterable[tuple[FrameType, int]]) -> str:
    """Describe the first of `frames` that is neither stepgrad's, NumPy's nor `random`'s."""
    for frame, line in frames:
        module = frame.f_globals.get("__name__")
        if not is_ours(module) and package_of(module) not in ("numpy", "random"):
            file = frame.f_code.co_filename
            text = linecache.getline(file, line).strip()
            place = "a cell" if "ipykernel" in file else file  # a cell has a made-up file name
            return f"{place}, line {line}" + (f" (`{text}`)" if text else "")
    return "the function"
