"""Named arrays and a JSON header in one file: a zip of `header.json` and `.npy` members, which NumPy can open.

Nothing is pickled. The header holds a checksum of all the rest, so a file is read as it was written or not at all.
"""

import hashlib
import json
import math
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grouser.files.confinement import check_readable
from grouser.files.errors import InputError, shown
from grouser.files.writing import remedy, replacing

MOST_BYTES = 8_000_000_000  # unpacked
_MOST_HEADER_BYTES = 100_000_000
_HEADER = "header.json"
# All that zipfile, json and NumPy raise for a file that is not what it should be.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, KeyError, TypeError, SyntaxError, TokenError),
)

Arrays = dict[str, NDArray[Any]]


def write_archive(path: Path, what: str, version: int, header: Mapping[str, Any], arrays: Arrays) -> None:
    """Write the file. An earlier file at `path` stays whole until the new one is."""
    if sum(array.nbytes for array in arrays.values()) > MOST_BYTES - _MOST_HEADER_BYTES:
        raise InputError(f"{path}: a {what} may hold at most {MOST_BYTES / 1e9:g} GB; keep it in memory")
    head = {"grouser": what, "format": version, **header}
    text = json.dumps(head | {"checksum": _checksum(head, arrays)}, indent=1)
    try:
        with (
            replacing(path) as draft,
            zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            archive.writestr(_HEADER, text)
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, np.asarray(array, order="C"), allow_pickle=False)
    except OSError as error:
        raise InputError(f"{path}: {remedy(error, 'check the folder and its permissions')}") from None


def read_archive(path: Path, what: str, newest: int) -> tuple[dict[str, Any], Arrays]:
    """Read the header, which holds the `format`, and the arrays."""
    check_readable(path)
    if not os.path.isfile(path):  # noqa: PTH113 (this form never raises)
        raise InputError(f"{path}: there is no such file; check the path")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise InputError(f"{path}: it unpacks to more than the limit of {MOST_BYTES / 1e9:g} GB")
            header = _read_header(archive, path, what, newest)
            arrays = {
                member.filename.removesuffix(".npy"): _read_array(archive, member)
                for member in archive.infolist()
                if member.filename != _HEADER
            }
        if header.pop("checksum") != _checksum(header, arrays):
            raise ValueError("its checksum is wrong")
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"{path}: {error.strerror}; check its permissions") from None
    except _DAMAGE as error:
        raise InputError(
            f"{path}: this is not a {what}, or it is damaged: {shown(str(error))}; use another copy, or save it again"
        ) from None
    return header, arrays


def _read_header(archive: zipfile.ZipFile, path: Path, what: str, newest: int) -> dict[str, Any]:
    if archive.getinfo(_HEADER).file_size > _MOST_HEADER_BYTES:
        raise ValueError("its header is too long")
    header = dict(json.loads(archive.read(_HEADER)))
    if header["grouser"] != what:
        raise ValueError(f"it holds a {header['grouser']}")
    if header["format"] not in range(1, newest + 1):
        raise InputError(
            f"{path}: this {what} has format {shown(header['format'])}, and this release reads up to {newest}; "
            "upgrade Grouser"
        )
    return header


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    """Read one array. NumPy's own reader would allocate whatever the member's first line claims."""
    with archive.open(member) as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if dtype.hasobject or math.prod(shape) * dtype.itemsize != member.file_size - file.tell():
            raise ValueError(f"{member.filename} is not an array of numbers")
        return np.frombuffer(file.read(), dtype).reshape(shape)


def _checksum(header: Mapping[str, Any], arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(header).encode())
    for name, array in sorted(arrays.items()):
        digest.update(json.dumps([name, array.shape, array.dtype.descr]).encode())
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
