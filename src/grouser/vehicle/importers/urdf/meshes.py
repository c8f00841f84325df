"""The sizes of the meshes that a URDF names. Only files on this machine are looked at."""

import re
from pathlib import Path

import numpy as np

from grouser.files import limits
from grouser.files.confinement import is_readable
from grouser.files.errors import InputError
from grouser.ground.terrain.mesh_files.reading import MESH_FORMATS, read_triangles
from grouser.numerics.structs import Array

_IN_PACKAGE = re.compile(r"(?:(?:package|model)://|(?:file://)?\$\(find )([^/)]+)\)?/(.*)")
_FOLDERS_UP = 4  # from the URDF's own, in which its package is sought


def _is_file(path: Path) -> bool:
    try:
        return is_readable(path) and path.is_file()
    except OSError:  # its name is too long, or its folder is closed
        return False


class Meshes:
    def __init__(self, urdf: Path) -> None:
        self._folders = list(urdf.absolute().parents)[:_FOLDERS_UP]
        self._known: dict[str, Array | None] = {}
        self._bytes_left = limits.URDF_MESH_BYTES
        self.missing: list[str] = []
        self.unread: list[str] = []  # present, but damaged, too large or of another format

    def bounds(self, name: str) -> Array | None:
        """Give the lowest and the highest corner of a mesh, in its file's own unit and axes."""
        if name not in self._known:
            path = self.find(name)
            self._known[name] = self._read(path) if path else None
            if path and self._known[name] is None:
                self.unread.append(name)
        return self._known[name]

    def find(self, name: str) -> Path | None:
        path = next((path for path in self._places(name) if _is_file(path)), None)
        if not path and name not in self.missing:
            self.missing.append(name)
        return path

    def _places(self, name: str) -> list[Path]:
        name = name.replace("\\", "/")
        if found := _IN_PACKAGE.fullmatch(name):
            package, rest = found[1], found[2].lstrip("/")
            return [folder / inner / rest for inner in (package, "") for folder in self._folders]
        name = name.removeprefix("file://") if name.startswith("file:///") else name
        # Windows would open a share on another machine for a path that starts with two slashes, or with /??/.
        return [] if "://" in name or name.startswith(("//", "/?")) else [self._folders[0] / name]

    def _read(self, path: Path) -> Array | None:
        if path.suffix.lower() not in MESH_FORMATS or path.stat().st_size > self._bytes_left:
            return None
        self._bytes_left -= path.stat().st_size
        try:
            points = read_triangles(path, 1.0, "z", "").reshape(-1, 3)
        except InputError:
            return None
        return np.array([points.min(axis=0), points.max(axis=0)])
