"""Which Grouser this is: the number of its release, and a digest of its sources."""

import functools
import hashlib
import os
import re
from pathlib import Path

VERSION = "0.4.0"  # `make release` records it with the digest, and a test then makes it move with the sources

_PACKAGE = Path(__file__).parents[1]
_LEFT_BY_TOOLS = re.compile(r"^[.#]|^__pycache__$|(\.pyc|~)$")


def sources_in(package: Path) -> list[Path]:
    """List the package's code, templates and library, without the files that Python and editors leave there."""
    found = []
    for folder, subfolders, names in os.walk(package):
        subfolders[:] = [name for name in subfolders if not _LEFT_BY_TOOLS.search(name)]
        found += [Path(folder, name) for name in names if not _LEFT_BY_TOOLS.search(name)]
    return found


def digest_of_sources(package: Path) -> str:
    """Digest the names and contents of the sources. Where they lie and how their lines end makes no difference."""
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in sources_in(package)):
        content = (package / name).read_bytes().replace(b"\r\n", b"\n")
        digest.update(f"{name}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()[:16]


def running_code() -> str | None:
    """Give the digest of the code that this process runs.

    It is None once the files have changed under the process. The modules that were loaded before the change are then
    old and the others new, which no digest describes.
    """
    try:
        digest = _first_digest()
        return digest if _stamps() == _STAMPS_AT_IMPORT else None
    except FileNotFoundError:  # an upgrade is under way
        return None


@functools.cache
def _first_digest() -> str:
    return digest_of_sources(_PACKAGE)


def _stamps() -> dict[Path, tuple[int, int]]:
    statuses = ((path, path.stat()) for path in sources_in(_PACKAGE))
    return {path: (status.st_mtime_ns, status.st_size) for path, status in statuses}


_STAMPS_AT_IMPORT = _stamps()
