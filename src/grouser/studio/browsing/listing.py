"""What the folder and the library hold, for the rail and for choices."""

import functools
import json
import os
from collections import deque
from pathlib import Path
from typing import Any

from grouser.files import library, limits
from grouser.files.confinement import is_readable
from grouser.files.documents import parse_toml
from grouser.files.errors import InputError
from grouser.files.text import read_bytes, read_text
from grouser.studio.server.folder import DATA_SUFFIXES, Folder

Entry = dict[str, Any]

_MOST_SEEN = 20_000  # files and folders, nearest first; the folder may be someone's whole home
_NOT_ENTERED = ("node_modules", "__pycache__", "site-packages")
_OF_OTHER_TOOLS = ("pyproject.toml", "Cargo.toml")
_KIND_BY_KEY = {
    "hull": "vehicle",
    "minimal": "vehicle",
    "trial": "scenario",
    "vehicle": "scenario",
    "scenario": "plan",
}


def list_folder(folder: Folder) -> dict[str, Any]:
    files: list[Entry] = []
    runs: list[Entry] = []
    maps: list[Entry] = []
    waiting, seen = deque([folder.root]), 0
    while waiting and seen < _MOST_SEEN:
        place = waiting.popleft()
        if place != folder.root and (summary := _summary_in(place)):
            if "status" in summary and "trial" in summary:
                texts = {key: str(summary.get(key, "")) for key in ("status", "trial", "vehicle")}
                runs.append({"path": folder.name_of(place), "modified": summary["modified"], **texts})
            elif summary.get("study") == "mobility":
                maps.append({"path": folder.name_of(place), "modified": summary["modified"]})
            continue
        for entry in _visible_in(place):
            seen += 1
            path = Path(entry.path)
            if entry.is_dir(follow_symlinks=False):
                waiting.append(path)
            elif path.suffix.lower() in DATA_SUFFIXES and (found := _described(folder, path)):
                files.append(found)
    return {
        "files": sorted(files, key=lambda file: (file["path"].count("/"), file["path"].lower())),
        "runs": sorted(runs, key=lambda run: -run["modified"]),
        "maps": sorted(maps, key=lambda made: -made["modified"]),
        "complete": not waiting,
    }


def list_samples() -> list[Entry]:
    return [
        {
            "name": name,
            **_contents(path, path.stat().st_mtime_ns),
            "kind": kind[:-1],
            "is_shipped": path.is_relative_to(library.SHIPPED),
        }
        for kind in ("vehicles", "scenarios")
        for name, path in library.entries(kind).items()
        if is_readable(path) and path.is_file()
    ]


def _visible_in(place: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(place) as entries:
            named = [entry for entry in entries if entry.name.isprintable()]
    except OSError:
        return []
    return [one for one in named if one.name[0] != "." and one.name not in _NOT_ENTERED + _OF_OTHER_TOOLS]


def _summary_in(place: Path) -> Entry | None:
    """Return the summary of a folder that Grouser wrote, whose files are results and are not listed."""
    path = place / "summary.json"
    try:
        return _summary(path, path.stat().st_mtime)
    except (OSError, ValueError, RecursionError):
        return None


@functools.lru_cache(maxsize=4096)
def _summary(path: Path, modified: float) -> Entry | None:
    summary = json.loads(read_bytes(path, limits.DOCUMENT_BYTES))
    if not isinstance(summary, dict) or "grouser" not in summary:
        return None
    return {key: summary[key] for key in ("status", "trial", "vehicle", "study") if key in summary} | {
        "modified": modified
    }


def _described(folder: Folder, path: Path) -> Entry | None:
    name = folder.name_of(path)
    try:
        status = folder.resolve(name).stat()
    except (OSError, InputError):  # It is a link to nothing, or to something outside.
        return None
    contents = _contents(path, status.st_mtime_ns) if path.suffix.lower() == ".toml" else {"kind": "data"}
    return {"path": name, "modified": status.st_mtime, "bytes": status.st_size, **contents}


@functools.lru_cache(maxsize=4096)
def _contents(path: Path, modified: int) -> Entry:
    """Tell a document's kind by its keys. One with a slip in its syntax keeps its place by the lines that are whole."""
    text = ""
    try:
        text = read_text(path, limits.DOCUMENT_BYTES)
        data = parse_toml(text, path.name)
    except InputError:
        data = {line.strip("[] ").split("=")[0].split(".")[0].strip(): "" for line in text.split("\n")}
    kind = next((kind for key, kind in _KIND_BY_KEY.items() if key in data), "other")
    if kind == "vehicle" and "kind" in data:
        kind = "other"
    return {
        "kind": kind,
        "description": str(data.get("description", ""))[:200],
        "wheeled": not data.keys() & {"track", "minimal"},
    }
