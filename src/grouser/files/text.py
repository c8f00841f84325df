"""Reading a text file as editors and spreadsheets save it."""

import codecs
import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

from grouser.files.errors import InputError

_noted: ContextVar[set[Path] | None] = ContextVar("noted", default=None)


@contextlib.contextmanager
def noting_reads() -> Iterator[set[Path]]:
    """Collects the files that are read within this, so that a sweep can send them to its workers."""
    paths: set[Path] = set()
    token = _noted.set(paths)
    try:
        yield paths
    finally:
        _noted.reset(token)


def note_read(path: Path) -> None:
    """A reader that leaves opening a user's file to a library must call this."""
    if (paths := _noted.get()) is not None:
        paths.add(path.absolute())


def read_bytes(path: Path, most_bytes: int) -> bytes:
    note_read(path)
    try:
        if not path.is_file():
            problem = "this is not a file" if path.exists() else "there is no such file"
            raise InputError(f"{path}: {problem}; check the path")
        if path.stat().st_size > most_bytes:
            raise InputError(f"{path}: the file is over the limit of {most_bytes / 1e6:g} MB; shorten it")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path and its permissions") from None


def read_text(path: Path, most_bytes: int) -> str:
    """UTF-8, UTF-16 or Windows-1252 text, without its byte-order mark and with every line ending a \\n."""
    data = read_bytes(path, most_bytes)
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: this is not a text file; save it as UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
