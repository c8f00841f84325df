"""Finding a document by its name, among those that ship with Grouser and those of the user.

The shipped files change between releases. A snapshot therefore carries an edition, which is the text of those that it
was read from, and a setup can be read again with that edition in their place.
"""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path

from grouser.files import limits
from grouser.files.errors import Refusal, shown, suggest
from grouser.files.text import read_text

SHIPPED = Path(__file__).parents[1] / "library"
KINDS = ("vehicles", "components", "drivelines", "soils", "rigs", "areas", "routes", "scenarios", "covers")
DRIVELINE_PARTS = "drivelines/parts"  # what drivelines share; not whole by themselves

Edition = Mapping[str, str]  # the texts of shipped files, by their paths within the library

# While a setup is read, this holds the edition that it is read with and the texts that it has used so far.
_READING: ContextVar[tuple[Edition, dict[str, str]] | None] = ContextVar("reading", default=None)


@contextlib.contextmanager
def reading(edition: Edition) -> Iterator[Edition]:
    """Read the edition's texts in place of the shipped files, and collect every shipped text that is used."""
    used: dict[str, str] = {}
    token = _READING.set((edition, used))
    try:
        yield used
    finally:
        _READING.reset(token)


def read_entry(path: Path) -> str | None:
    """Return the text of a shipped file within `reading`, and None for any other file or at any other time."""
    current = _READING.get()
    if current is None or not path.is_relative_to(SHIPPED):
        return None
    edition, used = current
    name = path.relative_to(SHIPPED).as_posix()
    used[name] = edition[name] if name in edition else read_text(path, limits.DOCUMENT_BYTES)
    return used[name]


def first_edition() -> Edition:
    """Return the library of the first release, whose snapshots carry no edition of their own."""
    return dict(json.loads((SHIPPED / "format-1.json").read_bytes()))


def search_path(kind: str) -> list[Path]:
    """List the folders in GROUSER_PATH, each with its subfolder for `kind`, and last the shipped library."""
    listed = [Path(folder) for folder in os.environ.get("GROUSER_PATH", "").split(os.pathsep) if folder]
    return [*(folder / kind for folder in listed), *(listed if kind == "components" else ()), SHIPPED / kind]


def entries(kind: str, first: Sequence[Path] = ()) -> dict[str, Path]:
    """Map each name to its file. Where a name occurs twice, the earlier folder wins."""
    folders = [*first, *search_path(kind)]
    found = {path.stem: path for folder in reversed(folders) for path in folder.glob("*.toml")}
    return dict(sorted((_entries_of_edition(kind) | found).items()))


def _entries_of_edition(kind: str) -> dict[str, Path]:
    """The edition that is being read may have files that are not shipped any more."""
    current = _READING.get()
    paths = [SHIPPED / name for name in current[0]] if current else []
    return {path.stem: path for path in paths if path.parent == SHIPPED / kind}


def is_file_name(text: str) -> bool:
    return any(mark in text for mark in "./\\")


def find(kind: str, name: str, first: Sequence[Path] = ()) -> Path:
    known = entries(kind, first)
    if name not in known:
        raise Refusal(f"{shown(name)} is not among the {kind}; {suggest(name, known)}")
    return known[name]


def find_any(name: str) -> Path:
    known = {
        entry: path for kind in (DRIVELINE_PARTS, *reversed(KINDS)) for entry, path in entries(kind).items()
    }
    if name not in known:
        raise Refusal(f"{shown(name)} is neither a file nor in the library; {suggest(name, known)}")
    return known[name]
