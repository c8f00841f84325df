"""What a page asks to be run, the command that asks the same, and the note of it in the run's folder."""

import hashlib
import json
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import Field, JsonValue, ValidationError

from grouser.files import limits
from grouser.files.errors import InputError, shown
from grouser.files.text import read_bytes
from grouser.studio.server.endpoints import RequestBody

ORIGIN, ORIGIN_FORMAT = "studio.json", 1

# Keys that are written as options of their own. Those of the first kind take their text as it is.
_NAME_OPTIONS = ("ground", "soil", "driveline", "tracks")
_VALUE_OPTIONS = ("speed", "duration", "distance", "delta_v", "yaw_rate", "grade", "side_slope", "friction")


class RunRequest(RequestBody):
    path: str  # of a scenario or a rig, or with a trial of a vehicle; it may be a name in the library
    trial: str | None = None
    options: dict[str, JsonValue] = Field(default_factory=dict)  # by the scenario's dotted keys

    def changes(self) -> list[tuple[str, Any, str]]:
        """Each option's key, its value and its name on the command line, in the order in which that applies them."""
        found = []
        for key, value in self.options.items():
            if "=" in key or not all(key.split(".")) or key != key.strip() or key.split(".")[0] == "out":
                raise InputError(f"{shown(key)} cannot be set here; give a key of a scenario, other than out")
            is_own = key in _VALUE_OPTIONS or (key in _NAME_OPTIONS and isinstance(value, str))
            found.append((key, value, f"--{key.replace('_', '-')}" if is_own else f"--set {key}"))
        return sorted(found, key=lambda change: change[2].startswith("--set "))

    def command(self) -> str:
        words = [self.path, *filter(None, [self.trial])]
        for key, value, option in self.changes():
            if option.startswith("--set "):
                words += ["--set", f"{key}={_option_text(key, value)}"]
            else:
                words += [option, value if key in _NAME_OPTIONS else _option_text(key, value)]
        return command_line("run", as_argument(words[0]), *words[1:])


def as_argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def command_line(*words: str) -> str:
    """The command as this system's shell takes it."""
    return (subprocess.list2cmdline if sys.platform == "win32" else shlex.join)(["grouser", *words])


def _option_text(key: str, value: Any) -> str:
    """The command line reads a value as TOML if it can, so text needs quotes only if it would pass for TOML."""
    if isinstance(value, str) and value.isprintable() and value == value.strip() and value[:1] not in "[{":
        try:
            tomllib.loads(f"value = {value}")
        except tomllib.TOMLDecodeError:
            return value
    try:
        return _inline(value).as_string()
    except (TypeError, ValueError):
        raise InputError(
            f"{key}: {shown(value)} cannot be used; give a number, text, a list or a table"
        ) from None


def _inline(value: Any) -> tomlkit.items.Item:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(item) for key, item in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return tomlkit.item(value)  # type: ignore[no-any-return]


def origin_file(folder: Path, request: RunRequest) -> tuple[Path, dict[str, Any]]:
    """The file that notes what a finished run was started from, and its content."""
    return folder / ORIGIN, {
        "format": ORIGIN_FORMAT,
        "summary": _mark(folder),
        "request": request.model_dump(),
    }


def read_origin(folder: Path) -> RunRequest | None:
    """What a run was started from, unless it was made elsewhere or has been replaced since."""
    try:
        origin = json.loads(read_bytes(folder / ORIGIN, limits.DOCUMENT_BYTES))
        is_current = origin["format"] == ORIGIN_FORMAT and origin["summary"] == _mark(folder)
        return RunRequest(**origin["request"]) if is_current else None
    except (ValueError, ValidationError, KeyError, TypeError, RecursionError):
        return None


def _mark(folder: Path) -> str:
    return hashlib.sha256(read_bytes(folder / "summary.json", limits.DOCUMENT_BYTES)).hexdigest()
