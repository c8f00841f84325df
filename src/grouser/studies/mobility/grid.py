"""The cells of a map, their size in true metres, and the terrain's slope in each.

A place on a grid is a (column, row), and whole numbers are the centres of cells. East and north are the directions
of the map's own x and y, to which a projection may give any bearing.
"""

import functools
import math
from collections.abc import Callable, Iterator

import numpy as np

from grouser.ground.terrain.interpolation import grid_points
from grouser.ground.terrain.map_frames import MapSystem
from grouser.ground.terrain.rasters import RasterTerrain
from grouser.numerics.structs import Array

TILE = 256  # cells along a side of a stored tile; blocks are made of whole tiles

_BLOCK_TILES = 8
_NODE_CELLS = 16  # between the places at which a projection is computed
_NODE_DISTANCE = 2000.0  # m, the most between those; a projection then bends by under 0.1 m between two


class CellGrid:
    def __init__(self, system: MapSystem, placement: Array, rows: int, columns: int) -> None:
        self.system = system
        self.placement = placement  # (2, 3): a cell's (column, row, 1) to the map coordinates of its centre
        self.rows, self.columns = rows, columns

    def to_map(self, places: Array) -> Array:
        """Give (n, 2) places as x and y, or as longitude and latitude."""
        return np.asarray(places @ self.placement[:, :2].T + self.placement[:, 2])

    def from_map(self, places: Array) -> Array:
        if self.system.is_geographic:  # the same meridian has many longitudes
            middle = self.to_map(self._middle)[0, 0]
            places = places - np.outer(np.round((places[:, 0] - middle) / 360), (360, 0))
        return np.asarray((places - self.placement[:, 2]) @ np.linalg.inv(self.placement[:, :2]).T)

    @functools.cached_property
    def central_steps(self) -> Array:
        """The `steps` in the middle of the grid, as (2, 2)."""
        return np.asarray(self._steps_at(self._middle)[0])

    @property
    def cell(self) -> Array:
        """The metres between two columns and between two rows, in the middle of the grid."""
        return np.asarray(np.hypot(*self.central_steps.T))

    def blocks(self) -> Iterator[tuple[range, range]]:
        """Yield the rows and columns of pieces that are small enough to hold."""
        for row in range(0, self.rows, TILE):
            for column in range(0, self.columns, _BLOCK_TILES * TILE):
                yield (
                    range(row, min(row + TILE, self.rows)),
                    range(column, min(column + _BLOCK_TILES * TILE, self.columns)),
                )

    def steps(self, rows: range, columns: range) -> Array:
        """Give for each cell the metres east and north to the next column, `[..., 0, :]`, and to the next row."""
        return self.smoothly(lambda places: self._steps_at(places).astype(np.float32), rows, columns)

    def smoothly(self, function: Callable[[Array], Array], rows: range, columns: range) -> Array:
        """Give a costly, smooth function of (n, 2) places for each cell, by interpolating it between a few.

        Those few are fixed on the grid, so that a cell's value does not depend on the block that holds it.
        """
        spacing = int(np.clip(_NODE_DISTANCE / self.cell.max(), 1, _NODE_CELLS))
        row_nodes, column_nodes = (
            np.unique(np.minimum(spacing * np.arange(span[0] // spacing, span[-1] // spacing + 2), size - 1))
            for span, size in ((rows, self.rows), (columns, self.columns))
        )
        values = function(grid_points(column_nodes, row_nodes).astype(float))
        values = values.reshape(len(row_nodes), len(column_nodes), *values.shape[1:])
        with np.errstate(invalid="ignore"):  # a place that a projection cannot reach is infinite
            across = _between(values.swapaxes(0, 1), column_nodes, columns).swapaxes(0, 1)
            return _between(np.ascontiguousarray(across), row_nodes, rows)

    @property
    def _middle(self) -> Array:
        return np.array([[(self.columns - 1) / 2, (self.rows - 1) / 2]])

    def _steps_at(self, places: Array) -> Array:
        on_map = self.placement[:, :2].T  # a row for each step
        if not self.system.is_on_earth:
            return np.asarray(np.tile(on_map * self.system.unit, (len(places), 1, 1)))
        centres, probe = self.to_map(places), 0.25 * math.sqrt(abs(np.linalg.det(on_map)))
        if self.system.is_geographic:  # a pole has no east
            centres[:, 1] = np.clip(centres[:, 1], 2 * probe - 90, 90 - 2 * probe)
        degrees = self.system.to_degrees(centres).T.tolist()
        axes = []  # the true north plus i times the true east of one unit along x, and along y
        for shift in np.eye(2) * probe:
            ends = []
            for end in (centres + shift, centres - shift):
                bearing, _, length = self.system.ellipsoid.inv(
                    *degrees, *self.system.to_degrees(end).T.tolist()
                )
                ends.append(np.multiply(length, np.exp(1j * np.radians(bearing))))
            axes.append((ends[0] - ends[1]) / (2 * probe))
        turned = np.column_stack(axes) * (np.abs(axes[1]) / axes[1])[:, None]
        return np.asarray(on_map @ np.stack([turned.imag, turned.real], axis=-1))


class MapGrid(CellGrid):
    """The grid of a terrain: that of its finest file, over all of its files."""

    def __init__(self, terrain: RasterTerrain) -> None:
        self.terrain = terrain
        mosaic = terrain.mosaic
        self._first = np.round(mosaic.low).astype(int)
        columns, rows = (np.round(mosaic.high).astype(int) - self._first + 1).tolist()
        origin = mosaic.lattice.to_map(self._first[None])[0]
        placement = np.column_stack([mosaic.lattice.file.to_map[:, :2], origin])
        super().__init__(mosaic.system, placement, rows, columns)

    def heights(self, rows: range, columns: range) -> Array:
        """Give the heights in m, with NaN in voids and outside the grid."""
        column, row = self._first.tolist()
        return self.terrain.posts(
            range(columns.start + column, columns.stop + column), range(rows.start + row, rows.stop + row)
        )


def areas_of(steps: Array) -> Array:
    """Give each cell's area in m2, as seen from above."""
    return np.asarray(np.abs(_determinants(steps)))


def slopes_of(heights: Array, steps: Array) -> tuple[Array, Array]:
    """Give the rise per metre to the east and to the north, from heights that have a margin of one cell.

    This is Horn's method (1981). Beside a void or the edge it uses the neighbours that there are, which is still
    exact on a plane.
    """
    by_column, by_row = _rise_to_next_column(heights), _rise_to_next_column(heights.T).T
    determinants = _determinants(steps)
    east = (by_column * steps[..., 1, 1] - by_row * steps[..., 0, 1]) / determinants
    north = (by_row * steps[..., 0, 0] - by_column * steps[..., 1, 0]) / determinants
    return east, north


def _determinants(steps: Array) -> Array:
    return np.asarray(steps[..., 0, 0] * steps[..., 1, 1] - steps[..., 0, 1] * steps[..., 1, 0])


def _rise_to_next_column(heights: Array) -> Array:
    rises = np.diff(heights, axis=1).astype(np.float32)
    is_known = np.isfinite(rises)
    sums = []
    for values in (np.where(is_known, rises, 0), is_known.astype(np.float32)):
        pairs = values[:, 1:] + values[:, :-1]
        sums.append(pairs[:-2] + 2 * pairs[1:-1] + pairs[2:])
    return np.asarray(sums[0] / np.maximum(sums[1], 1))


def _between(values: Array, nodes: Array, span: range) -> Array:
    """Interpolate linearly along the first axis."""
    places = np.interp(np.arange(span.start, span.stop), nodes, np.arange(len(nodes)))
    below = places.astype(int)
    above = np.minimum(below + 1, len(nodes) - 1)
    shares = (places - below).astype(values.dtype).reshape(-1, *[1] * (values.ndim - 1))
    return np.asarray(values[below] + shares * (values[above] - values[below]))
