"""A map's folder: the names of its files, writing them all or none, and reading them back."""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grouser.files import limits
from grouser.files.confinement import check_writable
from grouser.files.documents import Source, check_format
from grouser.files.errors import InputError
from grouser.files.text import read_bytes
from grouser.files.writing import DRAFT
from grouser.studies.dispatching.folders import writing

FORMAT = 1
STUDY = "mobility"  # marks a summary as a map's
SUMMARY, CURVES, REPORT, ROUTE = "summary.json", "curves.json", "report.html", "route.geojson"
SPEED, SLOPE, HILLSHADE, CHANCE = "speed.tif", "slope.tif", "hillshade.tif", "chance.tif"
REASONS = {
    "omni": "reason.tif",
    "up": "reason-up.tif",
    "down": "reason-down.tif",
    "across": "reason-across.tif",
}

# What an earlier map may have left, which would be wrong beside a new one. A GIS keeps statistics in .aux.xml.
_OUTDATED = (
    ROUTE,
    CHANCE,
    "chance.qml",
    *(f"{name}.aux.xml" for name in (SPEED, SLOPE, HILLSHADE, CHANCE, *REASONS.values())),
)


@dataclass(frozen=True, eq=False)
class StoredMap:
    folder: Path
    summary: dict[str, Any]
    curves: dict[str, Any]


def is_map_folder(folder: Path) -> bool:
    try:
        return _read_json(folder / SUMMARY).get("study") == STUDY
    except InputError:
        return False


def read_map(folder: Path) -> StoredMap:
    if not is_map_folder(folder):
        raise InputError(
            f"{folder}: this is not the folder of a mobility map; maps are compared only with maps"
        )
    documents = [_read_json(folder / name) for name in (SUMMARY, CURVES)]
    for name, document in zip((SUMMARY, CURVES), documents, strict=True):
        check_format(Source(str(folder / name), document), FORMAT)
    return StoredMap(folder, *documents)


def check_destination(folder: Path) -> None:
    check_writable(folder)
    with writing(folder):
        if not folder.exists():
            parent = next(parent for parent in folder.absolute().parents if parent.exists())
            if not (parent.is_dir() and os.access(parent, os.W_OK)):
                raise InputError(f"{folder}: no folder can be made in {parent}; give another place")
        elif not is_map_folder(folder) and not (
            folder.is_dir() and all(path.name.startswith(DRAFT) for path in folder.iterdir())
        ):
            raise InputError(
                f"{folder}: this exists and is not a mobility map's folder; give a new or empty folder"
            )


@contextlib.contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose files take the place of an earlier map's once they are all written."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for left in folder.glob(DRAFT + "*"):  # by a job that was killed
            shutil.rmtree(left, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=DRAFT, dir=folder) as scratch:
            yield Path(scratch)
            for name in _OUTDATED:
                (folder / name).unlink(missing_ok=True)
            for path in sorted(Path(scratch).iterdir(), key=lambda path: path.name != SUMMARY):
                path.replace(folder / path.name)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        data = json.loads(read_bytes(path, limits.REPORT_BYTES))
    except InputError:
        raise
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise InputError(f"{path}: this is damaged; make the map again")
    return data
