"""LAS and LAZ files: what they state about their coordinates, and their points of some classes, chunk by chunk."""

import contextlib
import struct
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from grouser.files import limits
from grouser.files.errors import InputError
from grouser.files.text import note_read
from grouser.ground.terrain.raster_files.metadata import Metadata
from grouser.ground.terrain.statements import damaged
from grouser.numerics.structs import Array

LIDAR_SUFFIXES = (".las", ".laz")
GROUND_CLASS = 2

_CHUNK_BYTES = 16_000_000  # of unpacked points
# These are the numbers of records. The last three are TIFF tags.
_WKT, _KEYS, _DOUBLES, _TEXTS = 2112, 34735, 34736, 34737
_VERTICAL_SYSTEM, _VERTICAL_UNIT = 4096, 4099  # GeoTIFF's keys; those between them are vertical too
_COMPRESSED = 0x80  # a bit of the point format
_LAYERED = {6: (30, 9), 7: (36, 10), 8: (38, 11), 9: (59, 10), 10: (67, 12)}  # a format's bytes and layers
_UNDEFINED = (0, 32767)
_UNITS = {9001: "metre", 9002: "foot", 9003: "US survey foot"}


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """The file as a reader of laspy. Whatever that cannot read becomes an error that names the file."""
    import laspy

    note_read(path)
    try:
        _check_layout(path)
        with laspy.open(path, laz_backend=laspy.LazBackend.Lazrs) as reader:
            yield reader
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path and its permissions") from None
    except BaseException:  # The decompressor's panics are no `Exception`.
        raise damaged(path, "it cannot be read as LAS or LAZ") from None


def _check_layout(path: Path) -> None:
    """laspy and the decompressor trust these counts, and would loop or allocate as far as they say."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(375).ljust(375, b"\0")
        if not head.startswith(b"LASF"):
            raise damaged(path, "it does not begin as a LAS or LAZ file does")
        first_point, records, point_format = struct.unpack_from("<IIB", head, 96)
        place, extended = struct.unpack_from("<QI", head, 235) if head[25] >= 4 else (0, 0)
        if not 54 * records <= first_point <= size or 60 * extended > size:
            raise damaged(path, "its header counts more records than it holds")
        for _ in range(extended):
            file.seek(min(place + 20, size))
            place += 60 + int.from_bytes(file.read(8), "little")
            if place > size:
                raise damaged(path, "its last records are cut short")
        if point_format & _COMPRESSED:  # Its points then begin with the place of their table of chunks.
            file.seek(first_point)
            table = int.from_bytes(file.read(8), "little", signed=True)
            if table == -1:
                file.seek(size - 8)
                table = int.from_bytes(file.read(8), "little", signed=True)
            file.seek(min(max(table, 0) + 4, size))
            if not first_point <= table <= size - 8 or int.from_bytes(file.read(4), "little") > size // 16:
                raise damaged(path, "its table of chunks is missing")
            if not _layers_fit(file, head, first_point + 8, table):
                raise damaged(path, "a chunk of its points is longer than the file")


def _layers_fit(file: BinaryIO, head: bytes, place: int, end: int) -> bool:
    """A chunk of the newer formats holds one plain point, a count of points, its layers' sizes, and those layers."""
    point_format, point_size = struct.unpack_from("<BH", head, 104)
    if (point_format := point_format & 0x3F) not in _LAYERED:
        return True
    plain_size, layers = _LAYERED[point_format]
    words = 1 + layers + max(point_size - plain_size, 0)  # Each extra byte has a layer.
    (left,) = struct.unpack_from("<Q", head, 247)
    while left > 0 and place < end:
        file.seek(place + point_size)
        count, *sizes = struct.unpack(f"<{words}I", file.read(4 * words).ljust(4 * words, b"\0"))
        place, left = place + point_size + 4 * words + sum(sizes), left - count
    return place <= end


def lidar_statements(path: Path) -> list[Metadata]:
    """A file may state its system twice. Its well-known text then counts before its GeoTIFF keys."""
    with _opened(path) as reader:
        header = reader.header
        records = {
            record.record_id: bytes(record.record_data_bytes())
            for record in (*header.vlrs, *(header.evlrs or ()))
            if record.user_id == "LASF_Projection"
        }
        count, numbers = header.point_count, np.array([header.scales, header.offsets])
    if count > limits.LIDAR_POINTS:
        raise InputError(f"{path}: it has over {limits.LIDAR_POINTS:,} points; crop or thin it")
    if not (np.all(np.abs(numbers) < 1e9) and numbers[0].all()):
        raise damaged(path, "the scales of its coordinates make no sense")
    text = records.get(_WKT, b"").partition(b"\0")[0].decode(errors="replace").strip(" \n'\"")
    words = np.frombuffer(records.get(_KEYS, b"")[: len(records.get(_KEYS, b"")) // 8 * 8], "<u2")
    keys = words.reshape(-1, 4)[1:]
    plain = {key: value for key, place, _, value in keys.tolist() if not place and value not in _UNDEFINED}
    horizontal = keys[(keys[:, 0] > 0) & (keys[:, 0] < _VERTICAL_SYSTEM)]
    return [
        Metadata(path, crs=text),
        Metadata(path, crs=_system_of_keys(horizontal, records), unit=_height_unit(plain)),
    ]


def _height_unit(keys: dict[int, int]) -> str:
    """Many files in feet name a vertical system in metres for its datum, so the key for the unit comes first."""
    import pyproj

    if code := keys.get(_VERTICAL_UNIT):
        return _UNITS.get(code, f"the unit with the code {code}")
    with contextlib.suppress(KeyError, pyproj.exceptions.CRSError):
        system = pyproj.CRS.from_epsg(keys[_VERTICAL_SYSTEM])
        return system.axis_info[0].unit_name if system.is_vertical else ""
    return ""


def _system_of_keys(keys: Array, records: dict[int, bytes]) -> str:
    """Give well-known text for GeoTIFF keys. GDAL translates them only within a TIFF, so one of one pixel is made."""
    if not np.isin(keys[:, 0], (2048, 3072, 3076)).any():  # a geographic or a projected system, or a unit
        return ""
    import rasterio

    directory = np.vstack([(1, 1, 0, len(keys)), keys[np.argsort(keys[:, 0])]]).astype("<u2").tobytes()
    one, short, double, text = b"\1\0", (3, 2), (12, 8), (2, 1)  # each type has its code and its size
    tags = [(256, short, one), (257, short, one), (258, short, b"\x08\0"), (262, short, one)]
    tags += [(273, short, b"\0\0"), (279, short, one), (_KEYS, short, directory)]
    tags += [(_DOUBLES, double, records.get(_DOUBLES, b"") or bytes(8))]
    tags += [(_TEXTS, text, records.get(_TEXTS, b"").rstrip(b"\0").replace(b"\0", b"|") + b"\0")]
    entries, values = b"", b""
    for tag, (code, size), data in tags:
        place = struct.pack("<I", 14 + 12 * len(tags) + len(values))
        entries += struct.pack("<HHI4s", tag, code, len(data) // size, data if len(data) <= 4 else place)
        values += data
    tiff = b"II*\0\x08\0\0\0" + struct.pack("<H", len(tags)) + entries + bytes(4) + values
    with (
        contextlib.suppress(rasterio.errors.RasterioError, rasterio.errors.CRSError, UnicodeError),
        warnings.catch_warnings(action="ignore"),
        rasterio.Env(GDAL_PAM_ENABLED="NO"),
        rasterio.MemoryFile(tiff) as file,
        file.open(driver="GTiff") as dataset,
    ):
        if dataset.crs:
            return str(dataset.crs.to_wkt())
    return "GeoTIFF keys"  # which is refused as a system that is not known


def lidar_points(
    path: Path, classes: Collection[int], counts: Array, most: int = _CHUNK_BYTES
) -> Iterator[Array]:
    """Yield (n, 3) points of these classes that are not withheld, from `most` bytes at a time.

    `counts` gains the number of points in each class.
    """
    with _opened(path) as reader:
        promised, read = reader.header.point_count, 0
        for chunk in reader.chunk_iterator(max(most // reader.header.point_format.size, 1)):
            read += len(chunk)
            is_kept, kinds = ~np.asarray(chunk.withheld, bool), np.asarray(chunk.classification)
            counts += np.bincount(kinds[is_kept], minlength=len(counts))
            is_kept &= np.isin(kinds, list(classes))
            yield np.column_stack([np.asarray(axis)[is_kept] for axis in (chunk.x, chunk.y, chunk.z)])
    if read < promised:
        raise damaged(path, f"it has {read} points, but its header promises {promised}")
