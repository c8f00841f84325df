"""Writing a file whole or not at all, so that a full disk or a kill spoils nothing that was there."""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

from grouser.files.confinement import check_writable
from grouser.files.errors import InputError

DRAFT = ".partial-"  # starts the name of a file that is being written
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft that takes the place of `path` once it is whole and on the disk."""
    path = Path(os.path.realpath(path))  # a link keeps pointing at the file
    draft = path.parent / f"{DRAFT}{uuid4().hex}"
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def replace_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_new(path: Path, content: bytes) -> None:
    """Write a new file, or raise `FileExistsError`. A failure leaves no partial file that would block a retry."""
    check_writable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("xb")
    try:
        with file:
            file.write(content)
    except BaseException:
        path.unlink()
        raise


def export_table(path: Path, text: str, option: str) -> None:
    """Write the CSV that an option names. Such a table is also an input, so another one is never replaced."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"{option} {path}: give a file name that ends in .csv")
    try:
        if not path.is_file() or path.read_bytes() != text.encode():
            write_new(path, text.encode())
    except OSError as error:
        raise InputError(f"{option} {path}: {remedy(error, 'give another name')}") from None


def remedy(error: OSError, otherwise: str) -> str:
    """Say why a write failed, and what to do."""
    is_full = error.errno in _FULL
    return (
        f"{error.strerror or error}; {'free some space, or write to another disk' if is_full else otherwise}"
    )
