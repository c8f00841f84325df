"""The run folder: where it goes, and replacing an earlier run without losing anything else."""

import contextlib
import hashlib
import itertools
import json
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from grouser.files.errors import InputError

INPUTS = "inputs"
_LARGEST_COPIED_INPUT = 20_000_000  # bytes; a larger file is referred to where it lies


def check_destination(folder: Path) -> None:
    """Called before the run too, so that no computing is wasted."""
    try:
        if folder.exists() and not (
            folder.is_dir() and (_is_run_folder(folder) or not any(folder.iterdir()))
        ):
            raise InputError(f"{folder}: this exists and is not a run folder; give a new or empty folder")
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise _cannot_write(folder, error) from None


def new_destination(vehicle: str, trial: str) -> Path:
    """A folder under runs/ that this call has made, so that runs started together do not share one."""
    name = "".join(letter if letter.isalnum() else "-" for letter in vehicle[:40]).strip("-")
    stem = f"{name}-{trial}-{time.strftime('%Y%m%d-%H%M%S')}"
    for number in itertools.count(1):
        folder = Path("runs", stem if number == 1 else f"{stem}-{number}")
        with contextlib.suppress(FileExistsError):
            folder.mkdir(parents=True)
            return folder
        if not folder.parent.is_dir():
            break
    raise InputError("runs: this is not a folder; move it, or give --out")


@contextlib.contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` once all are written. Other files there stay."""
    check_destination(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=folder) as scratch:
            yield Path(scratch)
            written = sorted(Path(scratch).rglob("*"), key=lambda path: path.name != "summary.json")
            for path in filter(Path.is_file, written):
                target = folder / path.relative_to(scratch)
                target.parent.mkdir(exist_ok=True)
                path.replace(target)
    except OSError as error:
        raise _cannot_write(folder, error) from None


def with_inputs_copied(data: Any, files: Mapping[str, Path], scratch: Path) -> Any:
    """`data`, with each of the `files` that it names copied into the run folder and named there."""
    if isinstance(data, dict):
        return {key: with_inputs_copied(value, files, scratch) for key, value in data.items()}
    if isinstance(data, list):
        return [with_inputs_copied(value, files, scratch) for value in data]
    if not isinstance(data, str) or data not in files:
        return data
    path = files[data]
    if not path.is_file() or path.stat().st_size > _LARGEST_COPIED_INPUT:
        return str(path.absolute())
    mark = "-" + hashlib.sha256(path.read_bytes()).hexdigest()[:8]
    name = f"{INPUTS}/{path.stem.removesuffix(mark)}{mark}{path.suffix}"
    (scratch / INPUTS).mkdir(exist_ok=True)
    shutil.copyfile(path, scratch / name)
    return name


def _is_run_folder(folder: Path) -> bool:
    if all(path.name.startswith(".writing-") for path in folder.iterdir()):
        return True  # all that a killed run has left
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
    except (OSError, ValueError, RecursionError):
        return False
    return isinstance(summary, dict) and {"grouser", "status"} <= summary.keys()


def _cannot_write(folder: Path, error: OSError) -> InputError:
    return InputError(f"{folder}: this cannot be written ({error.strerror or error}); give another folder")
