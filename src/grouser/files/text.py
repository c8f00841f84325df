"""Reading a text file as editors and spreadsheets save it."""

import contextlib
import math
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

from grouser.files.confinement import check_readable
from grouser.files.errors import InputError

# Latin-1 takes any bytes, so a comment in another code page does not keep a file's numbers from being read.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_RANKS = {"cp1252": 1, "latin_1": 2}

_noted: ContextVar[set[Path] | None] = ContextVar("noted", default=None)


@contextlib.contextmanager
def noting_reads() -> Iterator[set[Path]]:
    """Collect the files that are read within this block, so that a sweep can send them to its workers."""
    paths: set[Path] = set()
    token = _noted.set(paths)
    try:
        yield paths
    finally:
        _noted.reset(token)


def note_read(path: Path) -> None:
    """A reader that leaves opening a user's file to a library must call this first."""
    check_readable(path)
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
    return decoded(read_bytes(path, most_bytes), path)


def decoded(data: bytes, path: Path) -> str:
    """Return UTF-8, UTF-16 or Windows-1252 text, without its byte-order mark and with every line ending a \\n."""
    from charset_normalizer import from_bytes

    # With any threshold, the library gives up on short files that are full of signs such as ° and ±.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    # Its own ranking takes a short UTF-8 table with a typographic minus for Windows-1252, so ours decides.
    match = min(matches, key=lambda match: _RANKS.get(match.encoding, 0), default=None)
    if match is None or "\0" in str(match):
        raise InputError(f"{path}: this is not a text file in a known encoding; save it as UTF-8 text")
    return str(match).replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
