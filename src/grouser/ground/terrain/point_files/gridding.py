"""Scattered ground points as a grid of heights.

The points of each cell are merged into their centroid, which bounds the memory and keeps a plane a plane. A post takes
its height from the Delaunay triangle of centroids in which it lies. If that triangle is too wide, the post is a void.
"""

import functools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from grouser.files import limits
from grouser.files.errors import InputError
from grouser.ground.terrain.interpolation import grid_points
from grouser.ground.terrain.map_frames import LocalFrame, MapSystem
from grouser.numerics.structs import Array

WIDEST_GAP = 10.0  # m that are bridged by default: the shade of a tree, but not a lake
_LEAST_GAP, _MOST_GAP = 4, 256  # cells; evenly scattered points leave gaps of the first
_CELLS = tuple(size * 10.0**power for power in range(-1, 5) for size in (1, 2, 5))  # m
_PATCH_POINTS = 25  # that a patch would hold if they were spread evenly, where their spacing is measured
_BLOCK = 192  # posts a side that are triangulated at once
_BLOCKS_HELD = 256

# Each call yields all points anew, as (n, 3) arrays of x, y and z in the file's units.
Chunks = Callable[[], Iterable[Array]]


@dataclass(frozen=True)
class Gridding:
    """What the user asks for, in m."""

    cell: float | None = None
    widest_gap: float | None = None


class PointGrid:
    def __init__(self, name: str, chunks: Chunks, system: MapSystem, wanted: Gridding) -> None:
        low, high, self.count = _bounds(chunks)
        per_m = _map_units_per_metre(name, system, (low + high)[:2] / 2)
        size = (high - low)[:2] / per_m
        if self.count < 3 or not size.all():
            raise InputError(f"{name}: its {self.count} ground points span no area; a surface needs more")
        self.spacing = _spacing(chunks, low[:2], per_m, size, self.count)  # m
        self.cell, self.is_coarsened = _cell(name, size, self.spacing, wanted.cell)
        self.widest_gap = _widest_gap(name, max(self.cell, self.spacing), self.cell, wanted.widest_gap)
        step = self.cell * per_m
        first, last = np.floor(low[:2] / step + 0.5), np.floor(high[:2] / step + 0.5)
        self.columns, self.rows = (last - first + 1).astype(int).tolist()
        self.to_map = np.array([[step[0], 0, first[0] * step[0]], [0, -step[1], last[1] * step[1]]])
        self._merge(chunks)
        self._block = functools.lru_cache(maxsize=_BLOCKS_HELD)(self._triangulated)

    def _merge(self, chunks: Chunks) -> None:
        shape = (self.rows, self.columns)
        self._counts, self._heights = np.zeros(shape, np.int32), np.zeros(shape)
        self._offsets = np.zeros((2, *shape), np.float32)  # summed, in cells from the post
        for points in chunks():
            places = (points[:, :2] - self.to_map[:, 2]) / np.diag(self.to_map)
            posts = np.round(places).astype(np.int64).clip(0, (self.columns - 1, self.rows - 1))
            cells = posts[:, 1] * self.columns + posts[:, 0]
            np.add.at(self._counts.reshape(-1), cells, np.int32(1))
            np.add.at(self._heights.reshape(-1), cells, points[:, 2])
            for sums, offsets in zip(self._offsets, (places - posts).T.astype(np.float32), strict=True):
                np.add.at(sums.reshape(-1), cells, offsets)

    def posts(self, columns: Array, rows: Array) -> Array:
        """The heights at whole columns and rows within the grid, with NaN in voids."""
        heights = np.empty(len(rows))
        blocks = rows // _BLOCK * self.columns + columns // _BLOCK
        for block in np.unique(blocks).tolist():
            chosen = np.flatnonzero(blocks == block)
            grid = self._block(*divmod(block, self.columns))
            heights[chosen] = grid[rows[chosen] % _BLOCK, columns[chosen] % _BLOCK]
        return heights

    def blocks(self) -> Iterator[Array]:
        for row, column in np.ndindex(-(-self.rows // _BLOCK), -(-self.columns // _BLOCK)):
            yield self._block(row, column)

    def _triangulated(self, block_row: int, block_column: int) -> Array:
        from scipy.spatial import Delaunay, QhullError

        gap, corner = self.widest_gap / self.cell, _BLOCK * np.array([block_column, block_row])
        end = np.minimum(corner + _BLOCK, (self.columns, self.rows))
        low, high = np.maximum(corner - math.ceil(gap) - 1, 0), end + math.ceil(gap) + 1
        rows, columns = np.nonzero(self._counts[low[1] : high[1], low[0] : high[0]])
        rows, columns = rows + low[1], columns + low[0]
        counts = self._counts[rows, columns]
        places = np.column_stack([columns, rows]) - corner + (self._offsets[:, rows, columns] / counts).T
        stored = self._heights[rows, columns] / counts
        width, height = (end - corner).tolist()
        posts, heights = grid_points(np.arange(width), np.arange(height)), np.full(width * height, np.nan)
        try:
            mesh = Delaunay(places)
        except (QhullError, ValueError):  # there are no points, or they lie on one line
            return heights.reshape(height, width)
        found = mesh.find_simplex(posts, tol=1e-6)
        corners = places[mesh.simplices[found]]
        sides = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)
        inside = (found >= 0) & (sides.max(axis=1) <= gap)
        transforms = mesh.transform[found[inside]]
        shares = np.einsum("nij,nj->ni", transforms[:, :2], posts[inside] - transforms[:, 2])
        shares = np.column_stack([shares, 1 - shares.sum(axis=1)])
        heights[inside] = np.sum(shares * stored[mesh.simplices[found[inside]]], axis=1)
        return heights.reshape(height, width)


def _bounds(chunks: Chunks) -> tuple[Array, Array, int]:
    """The points' own, since a header's may be stale and count points of all classes."""
    low, high, count = np.full(3, np.inf), np.full(3, -np.inf), 0
    for points in chunks():
        low = np.minimum(low, points.min(axis=0, initial=np.inf))
        high = np.maximum(high, points.max(axis=0, initial=-np.inf))
        count += len(points)
    return low, high, count


def _map_units_per_metre(name: str, system: MapSystem, centre: Array) -> Array:
    if not system.is_geographic:
        return np.full(2, 1 / system.unit)
    if np.any(np.abs(centre) > (360, 90)):
        raise InputError(f"{name}: its coordinates lie outside {system.name}; name the right crs")
    return np.asarray(np.abs(np.diag(LocalFrame(system, centre).to_map(np.eye(2)) - centre)))


def _spacing(chunks: Chunks, low: Array, per_m: Array, size: Array, count: int) -> float:
    """Give the mean distance in m between points, over the patches that hold any. A survey may be a narrow strip."""
    patch = max(math.sqrt(size.prod() * _PATCH_POINTS / count), size.max() / 4000)
    is_held = np.zeros((size // patch + 2).astype(int), bool)
    for points in chunks():
        is_held[*((points[:, :2] - low) / (per_m * patch)).astype(int).T] = True
    return math.sqrt(min(is_held.sum() * patch**2, size.prod()) / count)


def _cell(name: str, size: Array, spacing: float, wanted: float | None) -> tuple[float, bool]:
    """Give the cell in m, and whether the limit on posts has made it coarser than the points allow."""
    fitting = [cell for cell in _CELLS if np.prod(size / cell + 2) <= limits.GRIDDED_POSTS]
    if not fitting or (wanted and np.prod(size / wanted + 2) > limits.GRIDDED_POSTS):
        remedy = f"set ground.cell to {fitting[0]:g} m or more" if fitting else "remove the stray ones"
        raise InputError(
            f"{name}: its points span {size[0]:.4g} m by {size[1]:.4g} m, which would make a grid of over "
            f"{limits.GRIDDED_POSTS:,} posts; {remedy}"
        )
    if wanted:
        return wanted, False
    nearest = min(_CELLS, key=lambda cell: abs(math.log(cell / spacing)))
    return max(nearest, fitting[0]), fitting[0] > nearest


def _widest_gap(name: str, spacing: float, cell: float, wanted: float | None) -> float:
    if wanted is None:
        return min(max(WIDEST_GAP, _LEAST_GAP * spacing), _MOST_GAP * cell)
    if not 2 * cell <= wanted <= _MOST_GAP * cell:
        raise InputError(
            f"{name}: with cells of {cell:g} m, ground.widest_gap may be from {2 * cell:g} m to "
            f"{_MOST_GAP * cell:g} m, but is {wanted:g} m; change it, or ground.cell"
        )
    return wanted
