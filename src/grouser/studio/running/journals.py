"""The journals of drives, written as they go, from which a drive is saved even after a crash or a restart.

A journal is lines of JSON. The first is its `Heading`. Each other is a command, as [time, speed, rate of turn], or a
time that the drive has reached. A last line without its end was cut off, and is passed over.
"""

import contextlib
import json
import secrets
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import tomli_w
from pydantic import BaseModel, FiniteFloat, JsonValue, TypeAdapter

from grouser.files import limits
from grouser.files.errors import InputError
from grouser.studio.running.request import as_argument, command_line
from grouser.studio.server.folder import OWN, Folder

FORMAT = 1
_JOURNALS = f"{OWN}/drives"
_MOST_KEPT = 50

Command = tuple[FiniteFloat, FiniteFloat, FiniteFloat]  # from a time in s on: a speed in m/s, a turn in rad/s
_ENTRY: TypeAdapter[Command | float] = TypeAdapter(Command | FiniteFloat)


class Heading(BaseModel):
    format: int = FORMAT
    path: str  # of the file that was driven, or its name in the library
    options: dict[str, JsonValue]  # that were chosen for the drive
    scenario: dict[str, JsonValue]  # all keys but the log and the duration
    files: dict[str, tuple[int, int]]  # of the folder, that were read: the size, and the time of change in ns


@dataclass(frozen=True)
class KeptDrive:
    heading: Heading
    commands: list[Command]
    duration: float  # s


class Journal:
    """The writer of one drive's journal."""

    def __init__(self, folder: Folder, heading: Heading) -> None:
        self._folder, self._heading, self._written = folder, heading, 0
        self.name = time.strftime("%Y%m%d-%H%M%S-") + secrets.token_hex(4)

    def note(self, commands: Sequence[Command], reached: float) -> None:
        """`commands` are all so far. After a failure, the next call writes the whole journal anew."""
        written, self._written = self._written, 0
        if written and (path := self._folder.resolve(_place(self.name))).exists():
            with path.open("ab") as file:
                file.write(_lines([*commands[written:], reached]))
        else:
            self._folder.write(_place(self.name), _lines([self._heading.model_dump(), *commands, reached]))
            for stale in _newest_first(self._folder)[_MOST_KEPT:]:
                stale.unlink(missing_ok=True)
        self._written = len(commands)


def stamps_of(folder: Folder, paths: Iterable[Path]) -> dict[str, tuple[int, int]]:
    """Give what tells whether these files have changed. Those outside the folder, or gone, are left out."""
    stamps = {}
    for path in paths:
        with contextlib.suppress(OSError, ValueError):
            name = folder.name_of(path.resolve())
            stamps[name] = (status := folder.resolve(name).stat()).st_size, status.st_mtime_ns
    return stamps


def list_drives(folder: Folder) -> list[dict[str, Any]]:
    """Describe the drives that can be saved, the newest first."""
    found = []
    for path in _newest_first(folder):
        with contextlib.suppress(InputError, OSError):
            drive = _read(folder, path.stem, is_whole=False)
            about = {"name": path.stem, "duration": drive.duration, "modified": path.stat().st_mtime}
            found.append(about | {"path": drive.heading.path, "options": drive.heading.options})
    return found


def save_drive(folder: Folder, journal: str, name: str) -> dict[str, Any]:
    """Write the scenario and its log beside the file that was driven. Neither replaces a file."""
    drive, stem = _read(folder, journal), name.removesuffix(".toml")
    if not stem.strip(". ") or set(stem) & set("/\\#") or stem[0] in ".~":
        raise InputError("give a plain name, without a folder, a leading dot or #")
    beside = PurePosixPath(drive.heading.path).parent
    scenario, log = (str(beside / f"{stem}{suffix}") for suffix in (".toml", ".csv"))
    if taken := [path for path in (scenario, log) if folder.digest(path)]:
        raise InputError(f"{taken[0]} exists already; choose another name")
    command = command_line("run", as_argument(scenario))
    keys = drive.heading.scenario | {"commands": f"{stem}.csv", "duration": drive.duration}
    text = f"# A drive by hand, with its commands in {stem}.csv.\n#     {command}\n{tomli_w.dumps(keys)}"
    # Every digit of a time is needed to find its step.
    rows = [
        "time [s],speed [m/s],yaw_rate [rad/s]",
        *(",".join(map(repr, row)) for row in drive.commands),
        "",
    ]
    folder.save(log, "\n".join(rows).encode(), None)
    folder.save(scenario, text.encode(), None)
    then = drive.heading.files
    now = stamps_of(folder, (folder.root / file for file in then))
    return {"path": scenario, "command": command, "changed": [f for f in then if now.get(f) != then[f]]}


def _place(name: str) -> str:
    return f"{_JOURNALS}/{name}.txt"


def _lines(values: Iterable[Any]) -> bytes:
    return "".join(json.dumps(value) + "\n" for value in values).encode()


def _newest_first(folder: Folder) -> list[Path]:
    times = {}
    for path in folder.resolve(_JOURNALS).glob("*.txt"):
        with contextlib.suppress(OSError):  # Another drive may just have removed it.
            times[path] = path.lstat().st_mtime_ns
    return sorted(times, key=times.__getitem__, reverse=True)


def _read(folder: Folder, name: str, is_whole: bool = True) -> KeptDrive:
    data = folder.read(_place(name), limits.REPORT_BYTES).data
    try:
        first, *lines, _ = data.split(b"\n")
        if (fields := json.loads(first))["format"] <= FORMAT:
            entries = [_ENTRY.validate_json(line) for line in (lines if is_whole else lines[-3:])]
            duration = max(entry for entry in entries if isinstance(entry, float))
            commands = [entry for entry in entries if isinstance(entry, tuple) and entry[0] < duration]
            return KeptDrive(Heading.model_validate(fields), commands, duration)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{_place(name)}: this journal is damaged; drive again") from None
    raise InputError(f"{_place(name)}: a newer Grouser wrote this journal; upgrade Grouser")
