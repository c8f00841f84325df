"""Raster files as one surface, on the lattice of the finest of them.

A place on the lattice is a (column, row), which may be fractional and may lie outside that file. A file whose
posts are not on the lattice is interpolated onto it. Where files overlap, the finest that has data counts.
"""

import functools
from collections.abc import Sequence

import numpy as np

from grouser.files.cautions import warn
from grouser.files.errors import InputError
from grouser.ground.terrain.interpolation import FILL_SPAN, between_posts, filled, grid_points
from grouser.ground.terrain.map_frames import LocalFrame, MapSystem
from grouser.ground.terrain.raster_files.reading import RasterFile
from grouser.numerics.structs import Array

_FINEST_CELL = 0.002  # m
_DEGREE_LIKE_CELL = 0.01
_OUTLINE_POINTS = 9  # along each side of a file, whose outline another projection bends


class MapSheet:
    """A file with its coordinate system settled."""

    def __init__(self, file: RasterFile, system: MapSystem | None, scale: float = 1.0) -> None:
        self.file = file
        self.scale = scale  # m upwards in one of the file's values
        self.system = system or MapSystem()
        self.centre = self.to_map(np.array([[file.columns - 1, file.rows - 1]]) / 2)[0]
        steps = self.centre + file.to_map[:, :2].T
        self.cell: Array = np.hypot(*LocalFrame(self.system, self.centre).from_map(steps).T)  # m
        looks_angular = self.cell.max() < _DEGREE_LIKE_CELL and np.all(np.abs(self.centre) <= (360, 90))
        if looks_angular and system is None:
            raise InputError(
                f"{file.path}: it names no coordinate system, and its cells of {self.cell.max():g} look like "
                'degrees; say which they are with crs = "EPSG:4326", or crs = "local" for metres'
            )
        if not np.all(np.isfinite(self.cell)):
            raise InputError(
                f"{file.path}: its coordinates lie outside {self.system.name}; name the right crs"
            )
        if self.cell.min() < _FINEST_CELL:
            raise InputError(
                f"{file.path}: its cells are {self.cell.min():g} m; resample it to {_FINEST_CELL:g} m or more"
            )

    def to_map(self, places: Array) -> Array:
        return np.asarray(places @ self.file.to_map[:, :2].T + self.file.to_map[:, 2])

    def from_map(self, places: Array) -> Array:
        if self.system.is_geographic:  # the same meridian has many longitudes
            places = places - np.outer(np.round((places[:, 0] - self.centre[0]) / 360), (360, 0))
        return np.asarray((places - self.file.to_map[:, 2]) @ np.linalg.inv(self.file.to_map[:, :2]).T)

    def places_on(self, other: "MapSheet", places: Array) -> Array:
        if other is self:
            return places
        return other.from_map(self.system.converted(self.to_map(places), other.system))

    def outline(self) -> Array:
        """Points all over the file's pixels, out to their outer edges."""
        sides = (np.linspace(-0.5, n - 0.5, _OUTLINE_POINTS) for n in (self.file.columns, self.file.rows))
        return grid_points(*sides)


class Mosaic:
    def __init__(self, sheets: Sequence[MapSheet], fills_voids: bool = False) -> None:
        self.sheets = sorted(sheets, key=lambda sheet: float(f"{sheet.cell[1]:.2g}"))
        self.lattice = self.sheets[0]
        self.system = self.lattice.system
        self.fills_voids = fills_voids
        for sheet in self.sheets:
            are_on_one_globe = (
                sheet.system.is_on_earth and self.system.is_on_earth and sheet.system.body == self.system.body
            )
            if sheet.system != self.system and not are_on_one_globe:
                raise InputError(
                    f"{sheet.file.path}: its coordinates ({sheet.system.name}) cannot be matched with those of "
                    f"{self.lattice.file.path} ({self.system.name}); leave one out, or give both the same crs"
                )
        self._warn_of_vertical_datums()
        outlines = np.array([sheet.places_on(self.lattice, sheet.outline()) for sheet in self.sheets])
        self.lows, self.highs = outlines.min(axis=1), outlines.max(axis=1)
        self.low: Array = self.lows.min(axis=0) + 0.5  # the outermost posts
        self.high: Array = self.highs.max(axis=0) - 0.5
        self._filled_block = functools.lru_cache(maxsize=64)(self._fill_block)

    def heights(self, places: Array, to_edges: bool = False) -> Array:
        """The heights at (n, 2) places on the lattice, with NaN where there is no data."""
        heights = np.full(len(places), np.nan)
        near = np.flatnonzero(np.all((places > self.low - 1) & (places < self.high + 1), axis=1))
        heights[near] = between_posts(self.posts, places[near], to_edges)
        return heights

    def window(self, columns: range, rows: range) -> Array:
        return self.posts(*grid_points(np.array(columns), np.array(rows)).T).reshape(len(rows), len(columns))

    def posts(self, columns: Array, rows: Array) -> Array:
        heights = self.stored_posts(columns, rows)
        if self.fills_voids:
            voids = np.flatnonzero(np.isnan(heights) & self.covers(np.column_stack([columns, rows])))
            blocks, within = np.divmod(np.column_stack([columns[voids], rows[voids]]), FILL_SPAN)
            for block in np.unique(blocks, axis=0):
                chosen = np.all(blocks == block, axis=1)
                heights[voids[chosen]] = self._filled_block(*block)[within[chosen, 1], within[chosen, 0]]
        return heights

    def stored_posts(self, columns: Array, rows: Array) -> Array:
        """The heights at whole columns and rows, with no void filled."""
        heights = np.full(len(rows), np.nan)
        places = np.column_stack([columns, rows])
        for index in self._sheets_near(places):
            sheet = self.sheets[index]
            wanted = np.flatnonzero(np.isnan(heights) & self._is_within(index, places, 1.0))
            if sheet is self.lattice:
                heights[wanted] = sheet.file.gather(columns[wanted], rows[wanted]) * sheet.scale
            elif len(wanted):
                own = np.nan_to_num(
                    self.lattice.places_on(sheet, places[wanted]), nan=-9, posinf=-9, neginf=-9
                )
                heights[wanted] = between_posts(sheet.file.gather, own, to_edges=True) * sheet.scale
        return heights

    def covers(self, places: Array) -> Array:
        """Whether each place lies within a file, be there a void or not."""
        within = (self._is_within(index, places, 0.0) for index in self._sheets_near(places))
        return functools.reduce(np.logical_or, within, np.zeros(len(places), bool))

    def _warn_of_vertical_datums(self) -> None:
        files: dict[str, str] = {}  # one file for each datum
        for sheet in self.sheets:
            if sheet.system.crs and sheet.system.vertical_axis:
                parts = sheet.system.crs.sub_crs_list
                datum = parts[-1].datum if parts else None
                files.setdefault(datum.name if datum else "the ellipsoid", str(sheet.file.path))
        if len(files) > 1:
            listed = " and ".join(f"{path} from {datum}" for datum, path in files.items())
            warn(
                f"Heights count in {listed}. They are not converted, so the ground may have a step between them."
            )

    def _sheets_near(self, places: Array) -> Array:
        low, high = np.min(places, axis=0, initial=2**60) - 1, np.max(places, axis=0, initial=-(2**60)) + 1
        return np.flatnonzero(np.all((self.lows <= high) & (self.highs >= low), axis=1))

    def _is_within(self, index: int, places: Array, margin: float) -> Array:
        low, high = self.lows[index] - margin, self.highs[index] + margin
        return np.asarray(np.all((places >= low) & (places <= high), axis=1))

    def _fill_block(self, column: int, row: int) -> Array:
        """One block with its voids filled. Margins of FILL_SPAN make the result independent of the blocks."""
        steps = np.arange(-FILL_SPAN, 2 * FILL_SPAN)
        places = grid_points(column * FILL_SPAN + steps, row * FILL_SPAN + steps)
        grid = self.stored_posts(*places.T).reshape(len(steps), -1)
        return filled(grid)[FILL_SPAN:-FILL_SPAN, FILL_SPAN:-FILL_SPAN].copy()
