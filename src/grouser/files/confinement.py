"""Keeping a process, and those that it starts, to the files of one folder."""

import os
from pathlib import Path

from grouser.files.errors import InputError

_VARIABLE = "GROUSER_CONFINED_TO"  # in the environment, so that workers inherit it


class OutsideFolder(InputError):
    """A path leads out of the folder to which the process is kept."""


def confine_to(folder: Path) -> None:
    os.environ[_VARIABLE] = os.path.realpath(folder)
    # Python processes that start in the folder must not import its files.
    os.environ["PYTHONSAFEPATH"] = "1"
