"""The files that travel with a case.

A resolved scenario names only data files. Each goes with the files that were read beside it, such as a raster's
projection, into a folder named after their content. So names and neighbours stay as they were, wherever they lay.
"""

import hashlib
import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grouser.files.documents import Document
from grouser.files.errors import InputError
from grouser.files.names import split_part


@dataclass(frozen=True)
class Input:
    path: Path  # on the machine that reads the plan
    digest: str


def with_texts_changed(data: Any, change: Callable[[str], str]) -> Any:
    if isinstance(data, dict):
        return {key: with_texts_changed(value, change) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [with_texts_changed(value, change) for value in data]
    return change(data) if isinstance(data, str) else data


def digest_of(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Inputs:
    """All the files that a plan's cases name. The names that they are given start with `prefix`."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self.by_name: dict[str, Input] = {}  # each name is a relative path on a worker
        self._digests: dict[Path, str] = {}

    def portable(
        self, document: Document, files: Mapping[str, Mapping[str, Path]], read: Collection[Path]
    ) -> tuple[Document, list[str]]:
        """Give `document` with its files named as on a worker, and the names of all the files that it needs there."""
        by_place = {str(place): place for path in read for place in (path, *path.parents[:-1])}

        def renamed(rename: Callable[[Path], str]) -> Document:
            def change(key: str) -> Callable[[str], str]:
                known = by_place | dict(files.get(key, {}))

                def changed(text: str) -> str:
                    file, part = split_part(text)  # a part is, for example, a workbook's sheet
                    place = known.get(text) or known.get(file)
                    return rename(place.absolute()) + part if place else text

                return changed

            return {key: with_texts_changed(value, change(key)) for key, value in document.items()}

        named: dict[Path, str] = {}
        renamed(lambda path: named.setdefault(path, ""))
        needs: list[str] = []
        for path in named:
            named[path], names = self.add(path, _companions(path, read, named))
            needs += names
        return renamed(named.__getitem__), list(dict.fromkeys(needs))

    def add(self, path: Path, companions: Collection[Path] = ()) -> tuple[str, list[str]]:
        """Register a file or a folder. Give its name on a worker, and the names of all the files that go with it."""
        root = path if path.is_dir() else path.parent
        members = sorted({*companions} if path.is_dir() else {path, *companions})
        inputs = {
            member.relative_to(root).as_posix(): Input(member, self._digest(member)) for member in members
        }
        folder = self._prefix + digest_of([(name, item.digest) for name, item in inputs.items()])[:16]
        self.by_name |= {f"{folder}/{name}": item for name, item in inputs.items()}
        return f"{folder}/{path.relative_to(root).as_posix()}", [f"{folder}/{name}" for name in inputs]

    def _digest(self, path: Path) -> str:
        if path not in self._digests:
            try:
                self._digests[path] = file_digest(path)
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}; check the path and its permissions") from None
        return self._digests[path]


def _companions(path: Path, read: Collection[Path], named: Collection[Path]) -> list[Path]:
    root = path if path.is_dir() else path.parent
    below = [
        other
        for other in read
        if other.is_relative_to(root) and ".." not in other.relative_to(root).parts and other.is_file()
    ]
    if path.is_dir() or path.suffix == ".toml":
        return below
    # The documents that were read are written into the scenario, and no data file names one.
    return [other for other in below if other not in named and other.suffix != ".toml"]
