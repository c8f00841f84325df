"""The folder of a study: keeping others out of it, and writing its files whole or not at all."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import locket

from grouser.files import limits
from grouser.files import writing as whole_files
from grouser.files.documents import Source, check_format
from grouser.files.errors import InputError
from grouser.files.text import read_bytes

_LOCK = ".lock"


def check_unused(folder: Path, study: str) -> None:
    """Refuse a folder that holds more than a killed start has left. `study` is a word such as "sweep"."""
    with writing(folder):
        if folder.exists() and not (
            folder.is_dir()
            and all(path.name.startswith((_LOCK, whole_files.DRAFT)) for path in folder.iterdir())
        ):
            raise InputError(
                f"{folder}: this exists and is not a {study}'s folder; give a new or empty folder"
            )


@contextlib.contextmanager
def locked(folder: Path, study: str) -> Iterator[None]:
    """Keep other studies out of the folder. The system frees the lock if this process is killed."""
    with contextlib.ExitStack() as stack:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(locket.lock_file(folder / _LOCK, timeout=0))
            except locket.LockError:
                raise InputError(
                    f"{folder}: another {study} is running in this folder; wait for it, or give another"
                ) from None
        yield


def remove_drafts(*folders: Path) -> None:
    for folder in folders:
        for draft in folder.glob(whole_files.DRAFT + "*"):
            draft.unlink()


@contextlib.contextmanager
def writing(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{place}: this cannot be written ({error.strerror or error}); make room or give another folder"
        ) from None


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    with writing(path), whole_files.replacing(path) as draft:
        yield draft


def write_json(path: Path, data: Any) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(data, indent=1) + "\n", encoding="utf-8")


def read_json(path: Path, newest: int) -> dict[str, Any]:
    """Read a file of a format up to `newest`. One that is missing or damaged gives an empty table."""
    try:
        data = json.loads(read_bytes(path, limits.TABLE_BYTES)) if path.is_file() else {}
    except InputError:
        raise
    except (ValueError, RecursionError):
        return {}
    if not isinstance(data, dict):
        return {}
    check_format(Source(str(path), data), newest)
    return data
