"""The ground round a run as square tiles of heights: fine under the vehicle, and coarser away from it."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from grouser.contact.ground import Ground
from grouser.contact.soil.survey import RutMap
from grouser.files.errors import InputError
from grouser.ground.lanes import lane_of
from grouser.ground.shapes.query import WITHOUT_HARD
from grouser.numerics.structs import Array
from grouser.results.replay.meshes import Colour, Mesh

log = logging.getLogger("grouser.ground")

FIRM_COLOUR, SOIL_COLOUR = (186, 192, 186), (214, 190, 146)
CELLS = 32  # along a tile's side
_MOST_TILES = 1500
_MOST_POSTS = 1_000_000
_CELLS_IN_REACH = 64  # on firm ground; on soil, a cell is that of the ruts
SURROUNDINGS = 24  # reaches beyond the path
_FLAT = 1e-4  # cells by which a tile may leave a plane and be drawn as one
_STONE: Colour = (168, 162, 154, 0)
_SPAN = 1 << 31
_POSTS = np.mgrid[: CELLS + 1, : CELLS + 1].reshape(2, -1).T[:, ::-1] / CELLS  # x and y, as shares of a side

Heights = Callable[[Array], Array]  # of the ground at (n, 2) places


@dataclass(frozen=True, eq=False)
class GroundMesh:
    corner: Array  # its least x and y
    size: float
    heights: Array  # [y, x], of the original surface; NaN where that is not known
    depths: Array  # of the ruts at the run's end
    times: Array  # at which the running gear first came to each post


def level_turn(ground: Ground) -> Array:
    """The matrix that takes rows of points from the ground frame to the scene's."""
    return ground.layout.tilt.T if ground.layout else np.eye(3)


def ground_colour(ground: Ground) -> tuple[int, int, int]:
    return SOIL_COLOUR if ground.soil else FIRM_COLOUR


def grid_spacing(reach: float) -> float:
    """The m between the lines on the ground."""
    return float(10.0 ** round(math.log10(reach / 2)))


def finest_tile(reach: float, rut_cell: float | None) -> float:
    return CELLS * (rut_cell or reach / _CELLS_IN_REACH)


def heights_beside(ground: Ground, path: Array, lefts: Array) -> Heights:
    """The ground's heights. A profile for each side goes with that side of the vehicle, wherever it drifts.

    `lefts` are the directions to the vehicle's left at the (n, 2) places of its `path`.
    """
    if ground.layout is None or (ground.layout.own_lanes is None and ground.layout.laid_lanes is None):
        return lambda places: ground.heights(places, part=WITHOUT_HARD)
    near = cKDTree(path)

    def heights(places: Array) -> Array:
        nearest = near.query(places)[1]
        aside = np.einsum("pk,pk->p", places - path[nearest], lefts[nearest])
        return ground.heights(places, lane_of(aside), WITHOUT_HARD)

    return heights


def posts_of(square: Array) -> Array:
    """The (n, 2) places of a tile's posts, row by row. `square` is its x, y and size."""
    return np.asarray(square[:2] + square[2] * _POSTS)


def is_flat(heights: Array, size: float) -> bool:
    """Whether a tile's heights, as [y, x], may be drawn as one plane."""
    plane = heights[0, 0] + _POSTS @ (heights[0, -1] - heights[0, 0], heights[-1, 0] - heights[0, 0])
    return bool(np.abs(heights.ravel() - plane).max() < _FLAT * size / CELLS)


def lay_tiles(
    heights_at: Heights, path: Array, reach: float, ruts: RutMap | None, steps: Array
) -> list[GroundMesh]:
    """Lay tiles round the path, in the start frame without the grade.

    The vehicle stays within `reach` of the (n, 2) `path`. `steps` are the x, y and time of its points on the ground.
    """
    size, near = finest_tile(reach, ruts.cell if ruts else None), cKDTree(path)
    pressed = _Pressed(ruts, steps) if ruts and len(ruts.x) and len(steps) else None
    while True:
        squares = squares_round(near, reach, size)
        if len(squares) <= _MOST_TILES:
            tiles = _tiles(heights_at, squares, pressed)
            if sum(tile.heights.size for tile in tiles) <= _MOST_POSTS:
                return tiles
        size *= 2


def obstacle_mesh(ground: Ground, path: Array, reach: float) -> Mesh:
    """Make the mesh of the hard obstacles round the path. The tiles leave them out, and could not show a thin one."""
    solids = ground.layout.solids_near(path, SURROUNDINGS * reach) if ground.layout else []
    return Mesh.plain(
        np.concatenate([np.empty((0, 3, 3)), *(solid.faces for solid in solids if solid.is_hard)]), _STONE
    )


def squares_round(path: cKDTree, reach: float, finest: float) -> Array:
    """The x, y and size of each tile, from quartering those that are near the path."""
    low, high = path.mins - SURROUNDINGS * reach, path.maxes + SURROUNDINGS * reach
    size = finest * 2 ** max(0, math.ceil(math.log2((high - low).max() / finest)))
    quarters = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    corners, squares = (np.floor(low / size) + quarters) * size, []
    while len(corners):
        gaps = path.query(corners + size / 2, p=math.inf)[0] - size / 2
        is_split = (gaps < reach / 2 + size / 4) & (size > 1.5 * finest)
        squares.append(np.insert(corners[~is_split & (gaps < SURROUNDINGS * reach)], 2, size, axis=1))
        size /= 2
        corners = (corners[is_split, None] + size * quarters).reshape(-1, 2)
    return np.vstack(squares)


def _tiles(heights_at: Heights, squares: Array, pressed: "_Pressed | None") -> list[GroundMesh]:
    shape, tiles, failure = (CELLS + 1, CELLS + 1), [], None
    for square in squares:
        corner, size = square[:2], float(square[2])
        places = posts_of(square)
        try:
            heights = heights_at(places).reshape(shape)
        except InputError as error:  # this is wider than what the run has read
            failure = error
            continue
        depths, times = (pressed.at(places) if pressed else np.zeros((2, len(places)))).reshape(2, *shape)
        kept = (slice(None, None, CELLS if is_flat(heights, size) and not depths.any() else 1),) * 2
        if np.isfinite(heights).any():
            tiles.append(GroundMesh(corner, size, heights[kept], depths[kept], times[kept]))
    if failure:
        log.warning("The replay leaves out some of the ground: %s", failure)
    return tiles


class _Pressed:
    def __init__(self, ruts: RutMap, steps: Array) -> None:
        self._cell, nodes = ruts.cell, np.column_stack([ruts.x, ruts.y])
        steps = steps[np.argsort(steps[:, 2], kind="stable")]
        firsts = steps[np.unique(self._keys(steps[:, :2]), return_index=True)[1]]
        # Each node takes the earliest of the steps round it, since a later pass may lie nearer than the first.
        gaps, nearest = cKDTree(firsts[:, :2]).query(nodes, k=list(range(1, min(6, len(firsts)) + 1)))
        times = np.where(gaps <= gaps[:, :1] + ruts.cell, firsts[nearest, 2], np.inf).min(axis=1)
        self._sorted, order = np.unique(self._keys(nodes), return_index=True)
        self._values = np.array([ruts.depth, times])[:, order]

    def at(self, places: Array) -> Array:
        """The depth and the time at the node nearest to each place."""
        keys = self._keys(places)
        found = np.minimum(np.searchsorted(self._sorted, keys), len(self._sorted) - 1)
        return np.asarray(self._values[:, found] * (self._sorted[found] == keys))

    def _keys(self, places: Array) -> Array:
        return np.asarray(np.round(places / self._cell).astype(np.int64) @ (1, _SPAN))
