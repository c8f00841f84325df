"""Telling, without reading them, whether files have changed since something was made from them."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

Stamps = dict[str, tuple[int, ...]]


def stamps_of(paths: Iterable[Path]) -> Stamps:
    """Stamp the files, and the side files that share their first name, as `a.prj` does with `a.tif`.

    The time of the last change of status and the inode show a file that was replaced by one of the same date.
    """
    names: dict[Path, set[str]] = {}
    for path in paths:
        names.setdefault(path.absolute().parent, set()).add(path.name)
    stamps: Stamps = {}
    for folder, own in names.items():
        stems = {name.partition(".")[0] for name in own}
        found = set(own)
        with contextlib.suppress(OSError):
            found.update(name for name in os.listdir(folder) if _is_side_file(name, stems))  # noqa: PTH208 (this makes no path for each of the others)
        for name in found:
            with contextlib.suppress(OSError):
                status = (folder / name).stat()
                stamps[str(folder / name)] = (
                    status.st_mtime_ns,
                    status.st_ctime_ns,
                    status.st_size,
                    status.st_ino,
                )
    return dict(sorted(stamps.items()))


def _is_side_file(name: str, stems: set[str]) -> bool:
    """A scenario may be named after its terrain, and saving it changes no terrain."""
    return name.partition(".")[0] in stems and not name.endswith(".toml")
