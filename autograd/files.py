"""Write a file so that nobody ever finds half of it."""

import errno
import os
import shutil
from pathlib import Path


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """Write beside `path`, then rename over it. On any failure, the old file stays as it was."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(content)  # a device or a pipe must not be replaced
        else:
            _replace(Path(path).resolve(), content)  # write through a link, rather than replace it
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _replace(target: Path, content: bytes) -> None:
    # A rename asks only the folder for leave, and root needs none.
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise OSError(errno.EACCES, "The file is read-only")
    # Not `tempfile`: its files are private, and would stay so after the rename.
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
