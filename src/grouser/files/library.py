"""Finding a document by its name, among those that ship with Grouser and those of the user."""

import os
from collections.abc import Sequence
from pathlib import Path

from grouser.files.errors import Refusal, shown, suggest

SHIPPED = Path(__file__).parents[1] / "library"
KINDS = ("vehicles", "components", "drivelines", "soils", "rigs", "areas", "routes", "scenarios")
DRIVELINE_PARTS = "drivelines/parts"  # what drivelines share; not whole by themselves


def search_path(kind: str) -> list[Path]:
    """The folders in GROUSER_PATH, each with its subfolder for `kind`, and last the shipped library."""
    listed = [Path(folder) for folder in os.environ.get("GROUSER_PATH", "").split(os.pathsep) if folder]
    return [*(folder / kind for folder in listed), *(listed if kind == "components" else ()), SHIPPED / kind]


def entries(kind: str, first: Sequence[Path] = ()) -> dict[str, Path]:
    """Each name with its file. Where a name occurs twice, the earlier folder wins."""
    folders = [*first, *search_path(kind)]
    found = {path.stem: path for folder in reversed(folders) for path in folder.glob("*.toml")}
    return dict(sorted(found.items()))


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
