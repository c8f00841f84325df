"""Keeping a process, and those that it starts, to the files of one folder. The studio turns this on.

Whatever finds or opens a user's file calls `check_readable`, and whatever picks a place for results calls
`check_writable`. Both do nothing in a process that is not confined.
"""

import contextlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from grouser.files.errors import InputError

OUTSIDE = "this lies outside the studio's folder; copy it into the folder, or start the studio in one that holds both"
_VARIABLE = "GROUSER_CONFINEMENT"  # It is kept in the environment, so that workers inherit it.


class OutsideFolder(InputError):
    """A path leads out of the folder to which the process is kept."""


@contextlib.contextmanager
def confined(folder: Path, readable: Iterable[Path]) -> Iterator[None]:
    """Keep to `folder`, and to reading the `readable` folders.

    Workers get their files through temporary folders. So these are made within a new one, which is admitted too.
    """
    before, usual_scratch = dict(os.environ), tempfile.gettempdir()
    with tempfile.TemporaryDirectory(prefix="grouser-", ignore_cleanup_errors=True) as scratch:
        writable = [os.path.realpath(place) for place in (folder, scratch)]
        places = {"write": writable, "read": [*writable, *map(os.path.realpath, readable)]}
        # With a safe path, Python processes that start in the folder do not import its files.
        settings = {_VARIABLE: json.dumps(places), "TMPDIR": scratch, "PYTHONSAFEPATH": "1"}
        os.environ.update(settings)
        tempfile.tempdir = scratch
        try:
            yield
        finally:
            tempfile.tempdir = usual_scratch
            for name in settings:
                del os.environ[name]
            os.environ.update({name: before[name] for name in settings if name in before})


def real_path_within(path: Path, folders: Iterable[str | Path]) -> Path | None:
    """Return the path with its links and `..` resolved, if it then lies in one of the folders."""
    # Windows asks the network about a path on another machine, so that is ruled out before anything is resolved.
    folders = [folder for folder in folders if path.drive in ("", Path(folder).drive)]
    if not folders or "\0" in str(path):
        return None
    real = Path(os.path.realpath(path))
    # Where links form a circle, the rest of the path is left unresolved, so it is resolved once more.
    is_within = any(map(real.is_relative_to, folders)) and Path(os.path.realpath(real)) == real
    return real if is_within else None


def is_readable(path: Path) -> bool:
    return _may("read", path)


def check_readable(path: Path) -> None:
    if not _may("read", path):
        raise OutsideFolder(f"{path}: {OUTSIDE}")


def check_writable(path: Path) -> None:
    if not _may("write", path):
        raise OutsideFolder(f"{path}: this lies outside the studio's folder; give a place within it")


def _may(action: str, path: Path) -> bool:
    places = os.environ.get(_VARIABLE)
    return places is None or real_path_within(path, json.loads(places)[action]) is not None
