"""One raster file: where its posts lie, and their values, which are read only when they are asked for."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from grouser.files import limits
from grouser.files.cautions import warn
from grouser.files.errors import InputError
from grouser.files.names import file_of
from grouser.ground.terrain.raster_files.ascii_grids import AsciiGrid, open_ascii_grid
from grouser.ground.terrain.raster_files.checks import (
    check_dted,
    check_dted_length,
    check_tiff,
    warn_of_orientation,
)
from grouser.ground.terrain.raster_files.gdal_access import opened
from grouser.ground.terrain.raster_files.metadata import Metadata, metadata_of_dataset, to_posts, with_voids
from grouser.ground.terrain.raster_files.side_files import read_side_files
from grouser.ground.terrain.statements import damaged
from grouser.numerics.structs import Array

RASTER_DRIVERS = {".dt0": "DTED", ".dt1": "DTED", ".dt2": "DTED", ".hgt": "SRTMHGT"}
RASTER_DRIVERS |= {".tif": "GTiff", ".tiff": "GTiff", ".asc": "AAIGrid"}

_GRIDS_HELD = 16  # the number of ASCII grids that stay in memory
_STRIP_POSTS = 4_000_000  # the number of posts that are read at once
_CHECKED_POSTS = 20_000_000  # a file up to this size is read through once, to find damage anywhere in it
_SAME_PLACE = 0.6  # cells; programs differ by half a cell on where a pixel lies


@dataclass(frozen=True, eq=False)
class RasterFile:
    path: Path
    driver: str
    columns: int
    rows: int
    to_map: Array  # (2, 3): a post's (column, row, 1) to map coordinates
    metadata: tuple[
        Metadata, ...
    ] = ()  # of the file and its side files; the first that states a thing counts
    scale: float = 1.0  # a value is the stored one times this, plus `offset`
    offset: float = 0.0
    whole: Callable[[], Array] | None = None  # gives the stored values of a file that can only be read whole

    def gather(self, columns: Array, rows: Array) -> Array:
        """The values at whole columns and rows, with NaN in voids and outside the file."""
        found = np.full(len(rows), np.nan)
        inside = np.flatnonzero((rows >= 0) & (rows < self.rows) & (columns >= 0) & (columns < self.columns))
        if self.whole and len(inside):
            found[inside] = self.whole()[rows[inside], columns[inside]]
        elif len(inside):
            strips = rows[inside] // max(1, _STRIP_POSTS // (np.ptp(columns[inside]) + 1))
            assert self._is_sound
            with opened(self.path, self.driver) as dataset:
                for strip in np.unique(strips):
                    chosen = inside[strips == strip]
                    r, c = rows[chosen], columns[chosen]
                    window = self._read(dataset, (r.min(), r.max() + 1), (c.min(), c.max() + 1))
                    found[chosen] = window[r - r.min(), c - c.min()]
        return np.asarray(found * self.scale + self.offset)

    def strips(self) -> Iterator[Array]:
        """All of the file's values, some rows at a time."""
        if self.whole:
            yield self.whole() * self.scale + self.offset
            return
        assert self._is_sound
        with opened(self.path, self.driver) as dataset:
            for strip in self._stored_strips(dataset):
                yield strip * self.scale + self.offset

    def facts(self) -> dict[str, Any]:
        """What there is to say of how its posts were made."""
        return {}

    @functools.cached_property
    def _is_sound(self) -> bool:
        if self.driver == "DTED":
            check_dted(self.path, self.columns, self.rows)
        elif self.driver == "GTiff":
            with opened(self.path, self.driver) as dataset:
                check_tiff(self.path, dataset)
                if self.rows * self.columns <= _CHECKED_POSTS:
                    for _ in self._stored_strips(dataset):
                        pass
        return True

    def _stored_strips(self, dataset: Any) -> Iterator[Array]:
        count = max(1, _STRIP_POSTS // self.columns)
        for row in range(0, self.rows, count):
            yield self._read(dataset, (row, min(row + count, self.rows)), (0, self.columns))

    def _read(self, dataset: Any, rows: tuple[int, int], columns: tuple[int, int]) -> Array:
        values = with_voids(dataset.read(1, window=(rows, columns)), no_data_marks(self.metadata))
        if dataset.count == 2:  # the second band is an alpha band
            values[~(dataset.read(2, window=(rows, columns)) > 0)] = np.nan
        if self.driver == "GTiff" and dataset.mask_flag_enums[0][0].name == "per_dataset":
            values[dataset.read_masks(1, window=(rows, columns)) == 0] = np.nan
        return values


def open_raster(path: Path, has_classes: bool = False) -> RasterFile:
    """Read a raster's header and side files. With `has_classes` its values may be indices into a palette."""
    driver, grid = RASTER_DRIVERS.get(file_of(path).suffix.lower(), "AAIGrid"), None
    if driver == "AAIGrid":
        grid = open_ascii_grid(path)
        columns, rows = grid.columns, grid.rows
        corners = np.array([[grid.cell[0], 0, grid.corner[0]], [0, -grid.cell[1], grid.corner[1]]])
        own = Metadata(path, to_posts(corners), no_data=(grid.no_data,))
    else:
        with opened(path, driver) as dataset:
            _check_bands(path, dataset, has_classes)
            columns, rows, own = dataset.width, dataset.height, metadata_of_dataset(path, dataset)
        if driver == "DTED":
            check_dted_length(path, columns, rows)
        elif driver == "GTiff":
            warn_of_orientation(path)
    overriding, completing = read_side_files(file_of(path))
    metadata = (*overriding, own, *completing)
    scale = next((each.scale for each in metadata if each.scale is not None), 1.0)
    offset = next((each.offset for each in metadata if each.offset is not None), 0.0)
    if not (scale and math.isfinite(scale) and math.isfinite(offset)):
        raise damaged(path, f"its values have a scale of {scale:g} and an offset of {offset:g}")
    whole = functools.partial(_held, grid, no_data_marks(metadata)) if grid else None
    return RasterFile(
        path, driver, columns, rows, _placement(path, metadata, columns, rows), metadata, scale, offset, whole
    )


def no_data_marks(metadata: tuple[Metadata, ...]) -> tuple[float, ...]:
    """Every value that any of the files declares to be a void."""
    return tuple(mark for each in metadata for mark in each.no_data)


def _check_bands(path: Path, dataset: Any, has_classes: bool) -> None:
    roles = [role.name for role in dataset.colorinterp]
    is_picture = roles[0] == "palette" and not has_classes
    if roles[1:] not in ([], ["alpha"]) or is_picture or "complex" in dataset.dtypes[0]:
        if has_classes:
            raise InputError(
                f"{path}: this has several bands, not one band of classes; export the classes alone"
            )
        raise InputError(
            f"{path}: this is a picture or has several bands, not one band of heights; export the heights "
            'alone, or read a height map with kind = "image"'
        )
    if len(dataset.subdatasets) > 1:
        warn(f"{path} holds {len(dataset.subdatasets)} rasters, and only the first is read.")


def _placement(path: Path, metadata: tuple[Metadata, ...], columns: int, rows: int) -> Array:
    placed = [(each.path, each.to_map) for each in metadata if each.to_map is not None]
    if not placed:
        if problems := [each.problem for each in metadata if each.problem]:
            raise InputError(problems[0])
        raise InputError(
            f"{path}: the file does not say how large its cells are; georeference or warp it, or read it as a "
            'height map with kind = "image", cell and height_range'
        )
    origin, to_map = placed[0]
    if not np.all(np.abs(to_map) < limits.LARGEST_NUMBER) or np.linalg.det(to_map[:, :2]) == 0:
        raise damaged(origin, "its cells have no size")
    corners = np.array([[0, columns, 0], [0, 0, rows], [1, 1, 1]])
    for other, transform in placed[1:]:
        if not np.abs(np.linalg.solve(to_map[:, :2], (transform - to_map) @ corners)).max() < _SAME_PLACE:
            warn(f"{other} and {origin} disagree on where the raster lies. The latter is used.")
    return to_map


@functools.lru_cache(maxsize=_GRIDS_HELD)
def _held(grid: AsciiGrid, no_data: tuple[float, ...]) -> Array:
    return with_voids(grid.read_values(), no_data)
