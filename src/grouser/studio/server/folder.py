"""The folder that the studio works in. Every path that comes from a page goes through it."""

import hashlib
import os
import stat
import threading
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from grouser.files import limits
from grouser.files.confinement import OUTSIDE, OutsideFolder, real_path_within
from grouser.files.errors import InputError, shown
from grouser.files.names import TABLE_SUFFIXES
from grouser.files.text import read_bytes
from grouser.files.writing import remedy, replacing

OWN = ".grouser"  # the subfolder for the studio's own files, such as drafts
DATA_SUFFIXES = {
    *(".toml", ".xml", ".urdf", ".tir", ".irr", ".crg", ".json", ".yaml", *TABLE_SUFFIXES),
    *(".obj", ".stl", ".gltf", ".glb", ".bin", ".dae", ".ply", ".mtl"),
    *(".tif", ".tiff", ".asc", ".hgt", ".dt0", ".dt1", ".dt2", ".xyz", ".las", ".laz"),
    *(
        ".png",
        ".jpg",
        ".jpeg",
        ".bmp",
        ".prj",
        ".wld",
        ".tfw",
        ".tifw",
        ".pgw",
        ".pngw",
        ".jgw",
        ".jpgw",
        ".bpw",
    ),
    *(".geojson", ".gpx", ".kml", ".kmz", ".gpkg", ".shp", ".shx", ".dbf", ".cpg", ".bag", ".db3", ".mcap"),
}


class Missing(InputError):
    """The folder has no such file."""


class Conflict(InputError):
    """A file is not as the page last saw it. `digest` is that of the file on the disk, or None if it is gone."""

    def __init__(self, message: str, digest: str | None) -> None:
        super().__init__(message)
        self.digest = digest


@dataclass(frozen=True)
class Content:
    data: bytes
    digest: str


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))
        self._writing = threading.Lock()

    def resolve(self, name: str) -> Path:
        """Return the real path of a name that is relative to the folder. The file need not exist."""
        if not name.isprintable() or any(len(part.encode()) > 255 for part in name.split("/")):
            raise InputError(f"{shown(name)} cannot be a file's name; give a shorter one, in plain letters")
        path = None if PureWindowsPath(name).anchor else real_path_within(self.root / name, [self.root])
        if path is None:
            raise OutsideFolder(f"{name}: {OUTSIDE}")
        return path

    def resolve_for_writing(self, name: str) -> Path:
        """A page writes only data, and nothing hidden: no plugin, no script and no setting of another tool."""
        path = self.resolve(name)
        parts = path.relative_to(self.root).parts
        if parts[:1] != (OWN,) and any(part.startswith(".") for part in parts):
            raise InputError(f"{name}: the studio writes no hidden files; give a name with no dot in front")
        if path.suffix.lower() not in DATA_SUFFIXES:
            raise InputError(f"{name}: Grouser reads no such kind of file; check how its name ends")
        return path

    def name_of(self, path: Path) -> str:
        """Return the name by which pages know a path within the folder."""
        return (self.root / path).relative_to(self.root).as_posix()

    def read(self, name: str, most_bytes: int = limits.DOCUMENT_BYTES) -> Content:
        path = self.resolve(name)
        if not path.is_file():
            raise Missing(f"{name}: there is no such file; it may have been moved or deleted")
        data = read_bytes(path, most_bytes)
        return Content(data, digest_of(data))

    def digest(self, name: str) -> str | None:
        """Return the digest of a file as it is on the disk, or None if there is none."""
        path = self.resolve(name)
        try:
            if path.exists() and not path.is_file():  # Opening a pipe would wait for ever.
                raise InputError(f"{name}: this is not a file; give another name")
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}; check the path and its permissions") from None

    def save(self, name: str, data: bytes, expected: str | None) -> str:
        """Replace the file whose digest is `expected`, or make a new one for None. Return the new digest."""
        path = self.resolve_for_writing(name)
        with self._writing:
            found = self.digest(name)
            if found != expected:
                if expected is None:
                    raise Conflict(f"{name} exists already; choose another name", found)
                change = "deleted" if found is None else "changed on the disk"
                raise Conflict(f"{name} was {change} since it was opened; choose which to keep", found)
            if found != digest_of(data):
                if found and not path.stat().st_mode & stat.S_IWUSR:  # Replacing it would ignore that.
                    raise InputError(f"{name} is read-only; make it writable, or duplicate it")
                self.write(name, data)
        return digest_of(data)

    def write(self, name: str, data: bytes, subject: str = "") -> None:
        """Write a file whole or not at all, whatever was there. A user's files go through `save`.

        An error speaks of `subject`, if the file's own name would tell the user nothing.
        """
        path = self.resolve_for_writing(name)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as draft:
                draft.write_bytes(data)
                if path.exists():
                    draft.chmod(path.stat().st_mode)
        except OSError as error:
            raise InputError(
                f"{subject or name}: {remedy(error, 'check the path and its permissions')}"
            ) from None

    def free_name(self, name: str, reserved: Collection[str] = ()) -> str:
        """Return the name, or if that is taken the first free one of name-2, name-3 and so on."""
        if self.resolve(name) == self.root:
            raise InputError("give the file a name")
        wanted, number = Path(name), 1
        free = wanted
        while os.path.lexists(self.root / free) or free.as_posix() in reserved:
            number += 1
            free = wanted.with_stem(f"{wanted.stem}-{number}")
        return free.as_posix()
