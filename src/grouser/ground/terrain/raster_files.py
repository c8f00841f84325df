"""One raster file: where its posts lie, and their values, read only when they are asked for.

GDAL is given one named driver and sees no other file, since side files and virtual rasters can name network
addresses. World files and .prj files are read here instead.
"""

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from grouser.files import limits
from grouser.files.errors import InputError, Refusal, shown
from grouser.files.text import note_read, read_text
from grouser.ground.terrain.ascii_grids import AsciiGrid, open_ascii_grid
from grouser.ground.terrain.map_frames import MapSystem
from grouser.ground.terrain.raster_checks import check_dted, check_dted_length, check_tiff, damaged
from grouser.numerics.structs import Array

RASTER_DRIVERS = {".dt0": "DTED", ".dt1": "DTED", ".dt2": "DTED", ".hgt": "SRTMHGT"}
RASTER_DRIVERS |= {".tif": "GTiff", ".tiff": "GTiff", ".asc": "AAIGrid"}
IMAGE_DRIVERS = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".bmp": "BMP",
    ".tif": "GTiff",
    ".tiff": "GTiff",
}
FORMAT_NAMES = {"SRTMHGT": "SRTM", "GTiff": "GeoTIFF", "AAIGrid": "ASCII grid"}

_GDAL_OPTIONS = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_PAM_ENABLED": "NO",
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "TRUE",
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": "NO",  # that path reads a truncated file without a word
    "GTIFF_REPORT_COMPD_CS": "YES",
}
_WORLD_SUFFIXES = (".tfw", ".tifw", ".wld")
_GRIDS_HELD = 16  # ASCII grids, the last that were used
_STRIP_POSTS = 4_000_000  # read at once
_CHECKED_POSTS = 20_000_000  # a file up to this size is read through once, to find damage anywhere in it
_UNIT_NAMES = {"m": 1.0, "metre": 1.0, "meter": 1.0, "metres": 1.0, "meters": 1.0, "cm": 0.01, "mm": 0.001}
_UNIT_NAMES |= {
    "ft": 0.3048,
    "foot": 0.3048,
    "feet": 0.3048,
    "us survey foot": 1200 / 3937,
    "ftus": 1200 / 3937,
}
_COLOUR_SPREAD = 0.04  # of white; channels that differ by more are colours, not a grey with noise


@dataclass(frozen=True, eq=False)
class RasterFile:
    path: Path
    driver: str
    columns: int
    rows: int
    to_map: Array  # (2, 3): a post's (column, row, 1) to map coordinates
    system: MapSystem | None  # as the file states it
    height_unit: float | None = None  # m, as the file states it
    whole: Callable[[], Array] | None = None  # the values of a file that can only be read whole

    def gather(self, columns: Array, rows: Array) -> Array:
        """The values at whole columns and rows; NaN in voids and outside."""
        found = np.full(len(rows), np.nan)
        inside = np.flatnonzero((rows >= 0) & (rows < self.rows) & (columns >= 0) & (columns < self.columns))
        if self.whole and len(inside):
            found[inside] = self.whole()[rows[inside], columns[inside]]
        elif len(inside):
            strips = rows[inside] // max(1, _STRIP_POSTS // (np.ptp(columns[inside]) + 1))
            assert self._is_sound
            with _opened(self.path, self.driver) as dataset:
                for strip in np.unique(strips):
                    chosen = inside[strips == strip]
                    r, c = rows[chosen], columns[chosen]
                    window = _read(dataset, (r.min(), r.max() + 1), (c.min(), c.max() + 1))
                    found[chosen] = window[r - r.min(), c - c.min()]
        return found

    def strips(self) -> Iterator[Array]:
        """All of its values, some rows at a time."""
        if self.whole:
            yield self.whole()
            return
        assert self._is_sound
        with _opened(self.path, self.driver) as dataset:
            yield from _strips(dataset)

    @functools.cached_property
    def _is_sound(self) -> bool:
        if self.driver == "DTED":
            check_dted(self.path, self.columns, self.rows)
        elif self.driver == "GTiff":
            with _opened(self.path, self.driver) as dataset:
                check_tiff(self.path, dataset)
                for _ in _strips(dataset) if self.rows * self.columns <= _CHECKED_POSTS else ():
                    pass
        return True


def open_raster(path: Path, has_system: bool = False, has_classes: bool = False) -> RasterFile:
    """With `has_system`, the user has named the coordinate system and a .prj file is not read."""
    driver = RASTER_DRIVERS[path.suffix.lower()]
    if driver == "AAIGrid":
        grid = open_ascii_grid(path)
        to_map = _to_posts(np.array([[grid.cell[0], 0, grid.corner[0]], [0, -grid.cell[1], grid.corner[1]]]))
        system = None if has_system else _system_beside(path)
        return RasterFile(path, driver, grid.columns, grid.rows, to_map, system, whole=lambda: _held(grid))
    with _opened(path, driver) as dataset:
        is_picture = dataset.colorinterp[0].name == "palette" and not has_classes
        if dataset.count != 1 or is_picture or "complex" in dataset.dtypes[0]:
            raise InputError(
                f"{path}: this is a picture or has several bands, not one band of heights; export the heights "
                'alone, or read a height map with kind = "image"'
            )
        if driver == "DTED":
            check_dted_length(path, dataset.width, dataset.height)
        is_placed = not dataset.transform.is_identity
        to_map = (
            _to_posts(np.reshape(tuple(dataset.transform)[:6], (2, 3))) if is_placed else _world_file(path)
        )
        if not np.all(np.abs(to_map) < limits.LARGEST_NUMBER) or np.linalg.det(to_map[:, :2]) == 0:
            raise damaged(path, "its cells have no size")
        system = None
        if not has_system:
            system = _system(path, dataset.crs.to_wkt()) if dataset.crs else _system_beside(path)
        unit = _UNIT_NAMES.get((dataset.units[0] or "").lower()) or (system.height_unit if system else None)
        return RasterFile(path, driver, dataset.width, dataset.height, to_map, system, unit)


def open_image(path: Path, cell: float) -> RasterFile:
    """Its values run from 0 for black to 1 for white. The middle of its bottom left pixel is the origin."""
    driver = IMAGE_DRIVERS[path.suffix.lower()]
    with _opened(path, driver) as dataset:
        if dataset.width * dataset.height * dataset.count > limits.RASTER_BLOCK_POSTS:
            raise InputError(
                f"{path}: the image has too many pixels; crop it, or save it as a GeoTIFF of heights"
            )
        bands, roles = dataset.read(), [role.name for role in dataset.colorinterp]
        bits = dataset.tags(1, "IMAGE_STRUCTURE").get("NBITS")
        white = 1 if bands.dtype.kind == "f" else 2 ** int(bits) - 1 if bits else np.iinfo(bands.dtype).max
        if roles[0] == "palette":
            palette = np.zeros((white + 1, 4), np.uint8)
            for index, colour in dataset.colormap(1).items():
                palette[min(index, white)] = colour if index <= white else palette[white]
            bands, roles, white = (
                np.moveaxis(palette[bands[0]], -1, 0),
                ["red", "green", "blue", "alpha"],
                255,
            )
    colours = bands[[role != "alpha" for role in roles]]
    is_seen = bands[roles.index("alpha")] > 0 if "alpha" in roles else True
    if np.any(is_seen & (np.ptp(colours, axis=0) > _COLOUR_SPREAD * white)):
        raise InputError(
            f"{path}: the image is in colour; a height map is grey, from black (low) to white (high)"
        )
    values = _with_voids(np.where(is_seen, colours.mean(axis=0) / white, np.nan), None)
    to_map = np.array([[cell, 0, 0], [0, -cell, cell * (len(values) - 1)]])
    return RasterFile(path, driver, values.shape[1], len(values), to_map, MapSystem(), whole=lambda: values)


@contextlib.contextmanager
def _opened(path: Path, driver: str) -> Iterator[Any]:
    import rasterio
    from rasterio._err import CPLE_BaseError

    if not path.is_file():
        raise InputError(f"{path}: there is no such file; check the path")
    note_read(path)
    try:
        with rasterio.Env(**_GDAL_OPTIONS), warnings.catch_warnings():
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            with rasterio.open(path.absolute(), driver=driver) as dataset:
                block = np.prod(dataset.block_shapes[0], dtype=float)
                if dataset.width * dataset.height > limits.RASTER_POSTS or block > limits.RASTER_BLOCK_POSTS:
                    raise InputError(
                        f"{path}: the raster is too large; crop it, or save it as a tiled GeoTIFF"
                    )
                yield dataset
    except (rasterio.errors.RasterioError, rasterio.errors.CRSError, CPLE_BaseError, UnicodeError):
        name = FORMAT_NAMES.get(driver, driver)
        rule = "; such a tile is named like N44W072.hgt and has 1201 or 3601 posts a side"
        raise damaged(path, f"it cannot be read as {name}{rule * (driver == 'SRTMHGT')}") from None


@functools.lru_cache(maxsize=_GRIDS_HELD)
def _held(grid: AsciiGrid) -> Array:
    return _with_voids(grid.read_values(), grid.no_data)


def _read(dataset: Any, rows: tuple[int, int], columns: tuple[int, int]) -> Array:
    values = _with_voids(dataset.read(1, window=(rows, columns)), dataset.nodata)
    if dataset.mask_flag_enums[0][0].name == "per_dataset":
        values[dataset.read_masks(1, window=(rows, columns)) == 0] = np.nan
    return np.asarray(values * dataset.scales[0] + dataset.offsets[0])


def _strips(dataset: Any) -> Iterator[Array]:
    count = max(1, _STRIP_POSTS // dataset.width)
    for row in range(0, dataset.height, count):
        yield _read(dataset, (row, min(row + count, dataset.height)), (0, dataset.width))


def _with_voids(stored: Array, no_data: float | None) -> Array:
    with np.errstate(invalid="ignore", over="ignore"):
        values = stored.astype(float)
        is_void = ~(np.abs(values) < limits.LARGEST_NUMBER)
        if no_data is not None:  # writers round it to single precision, or do not
            is_void |= (values == no_data) | (values == np.float32(no_data).item())
    values[is_void] = np.nan
    return values


def _to_posts(from_corners: Array) -> Array:
    """GDAL counts from a pixel's corner; a post is at its middle."""
    return np.column_stack([from_corners[:, :2], from_corners @ (0.5, 0.5, 1.0)])


def has_side_files(path: Path) -> bool:
    return _beside(path, ".prj", *_WORLD_SUFFIXES) is not None


def _beside(path: Path, *suffixes: str) -> Path | None:
    names = (path.with_suffix(form) for suffix in suffixes for form in (suffix, suffix.upper()))
    return next((name for name in names if name.is_file()), None)


def _world_file(path: Path) -> Array:
    world = _beside(path, *_WORLD_SUFFIXES)
    if world is None:
        raise InputError(
            f"{path}: the file does not say how large its cells are; georeference it, or read it as a height "
            'map with kind = "image", cell and height_range'
        )
    try:
        return np.array(read_text(world, limits.DOCUMENT_BYTES).split(), dtype=float).reshape(3, 2).T
    except ValueError:
        raise damaged(world, "a world file holds six numbers") from None


def _system_beside(path: Path) -> MapSystem | None:
    projection = _beside(path, ".prj")
    return _system(projection, read_text(projection, limits.DOCUMENT_BYTES).strip()) if projection else None


def _system(path: Path, text: str) -> MapSystem:
    try:
        return _named_system(text)
    except Refusal as refusal:
        remedy = 'name it in the ground table, as in crs = "EPSG:32613"'
        raise InputError(f"{path}: {shown(text)}: {refusal.problem}; {remedy}") from None


_named_system = functools.lru_cache(maxsize=64)(MapSystem.named)
