"""The run folder: where it goes, and replacing an earlier run without losing anything else."""

import contextlib
import hashlib
import itertools
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from grouser.files.confinement import check_writable
from grouser.files.errors import InputError
from grouser.files.names import split_part
from grouser.files.writing import remedy
from grouser.recording.running import interruptions

INPUTS = "inputs"
_SUMMARY = "summary.json"
_SCRATCH = ".writing-"
_ABANDONED = 3600.0  # s after which a scratch folder is a killed run's
_LARGEST_COPIED_INPUT = 20_000_000  # bytes; a larger file is referred to where it lies


def check_destination(folder: Path) -> None:
    """Refuse a folder that cannot take a run. This is done before the run too, so that no computing is wasted."""
    for place in (folder, folder / INPUTS):
        check_writable(place)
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
    check_writable(Path("runs"))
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
        _remove_abandoned(folder)
        with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=folder) as scratch:
            yield Path(scratch)
            _move_in(Path(scratch), folder)
    except OSError as error:
        raise _cannot_write(folder, error) from None


def _move_in(scratch: Path, folder: Path) -> None:
    """The summary goes first and comes last, so that files of two runs never pass for one run."""
    written = sorted(filter(Path.is_file, scratch.rglob("*")), key=lambda path: path == scratch / _SUMMARY)
    targets = [folder / path.relative_to(scratch) for path in written]
    for path, target in zip(written, targets, strict=True):
        check_writable(target.parent)
        target.parent.mkdir(exist_ok=True)
        if target.exists():  # a network disk may only now find that it is full
            with path.open("r+b") as file:
                os.fsync(file.fileno())
    with interruptions() as interrupted:
        if scratch / _SUMMARY in written:
            (folder / _SUMMARY).unlink(missing_ok=True)
        for path, target in zip(written, targets, strict=True):
            path.replace(target)
    if interrupted.is_set():
        raise KeyboardInterrupt


def _remove_abandoned(folder: Path) -> None:
    for scratch in folder.glob(f"{_SCRATCH}*"):
        with contextlib.suppress(OSError):
            if time.time() - scratch.stat().st_mtime > _ABANDONED:
                shutil.rmtree(scratch)


def with_inputs_copied(data: Any, files: Mapping[str, Path], scratch: Path) -> Any:
    """Copy the `files` that `data` names into the run folder, and return `data` with their names there."""
    if isinstance(data, dict):
        return {key: with_inputs_copied(value, files, scratch) for key, value in data.items()}
    if isinstance(data, list):
        return [with_inputs_copied(value, files, scratch) for value in data]
    if not isinstance(data, str) or data not in files:
        return data
    path = files[data]
    part = split_part(data)[1]  # such as a workbook's sheet
    if not path.is_file() or path.stat().st_size > _LARGEST_COPIED_INPUT:
        return f"{path.absolute()}{part}"
    mark = "-" + hashlib.sha256(path.read_bytes()).hexdigest()[:8]
    name = f"{INPUTS}/{path.stem.removesuffix(mark)}{mark}{path.suffix}"
    (scratch / INPUTS).mkdir(exist_ok=True)
    shutil.copyfile(path, scratch / name)
    return name + part


def _is_run_folder(folder: Path) -> bool:
    if all(path.name.startswith(_SCRATCH) for path in folder.iterdir()) or any(
        folder.glob(f"{_SCRATCH}*/{_SUMMARY}")
    ):
        return True  # what a killed run has left
    try:
        summary = json.loads((folder / _SUMMARY).read_bytes())
    except (OSError, ValueError, RecursionError):
        return False
    return isinstance(summary, dict) and {"grouser", "status"} <= summary.keys()


def _cannot_write(folder: Path, error: OSError) -> InputError:
    return InputError(f"{folder}: this cannot be written: {remedy(error, 'give another folder')}")
