"""A coarse grid of heights that a raster stays under, over which rays pass without asking it."""

import math

from grouser.ground.shapes.answers import bilinear
from grouser.ground.shapes.tiles import Tile, TileIndex, slot_of
from grouser.numerics.compiling import kernel, routine
from grouser.numerics.structs import Constants, Number, Rows
from grouser.numerics.values import Vec

_NUDGE = 1e-7  # m, by which a ray is carried over the border of a block


class Ceilings(Constants):
    """Square blocks that cover whole tiles."""

    tops: Rows[Number]  # m, row by row from the south; none where the ground is no raster
    first_east: int  # the tile in the south-west corner
    first_north: int
    per_tile: int  # blocks along a tile
    columns: int
    rows: int
    side: float  # m, of a block


@kernel
def fill_ceilings(ceilings: Ceilings, tiles: TileIndex, headroom: float) -> None:
    count = ceilings.per_tile
    for row in range(ceilings.rows):
        for column in range(ceilings.columns):
            slot = slot_of(tiles, ceilings.first_east + column // count, ceilings.first_north + row // count)
            top = math.inf
            if slot.is_used:
                top = _highest_post(slot.tile, column % count / count, row % count / count, 1.0 / count)
            ceilings.tops[row * ceilings.columns + column].value = top + headroom


@routine
def _highest_post(tile: Tile, x: float, y: float, size: float) -> float:
    """Find the highest post of the cells under a square, which is given in shares of the tile."""
    a, b, c, d = tile.south_west, tile.south_east, tile.north_west, tile.north_east
    left, right, low, high = math.inf, 0.0, math.inf, 0.0
    for corner in range(4):
        s, t = x + size * (corner & 1), y + size * (corner >> 1)
        column, row = bilinear(a.x, b.x, c.x, d.x, s, t)[0].z, bilinear(a.y, b.y, c.y, d.y, s, t)[0].z
        left, right, low, high = min(left, column), max(right, column), min(low, row), max(high, row)
    top = -math.inf
    for north in range(int(low), int(high) + 2):
        for east in range(int(left), int(right) + 2):
            height = tile.posts[north * tile.columns + east].height
            top = height if height > top else top  # a void's NaN is passed over
    return top


@routine
def past_clear_blocks(ceilings: Ceilings, start: Vec, way: Vec, distance: float, far: float) -> float:
    """Follow a ray from `distance` on while it is above the ceilings, up to `far` at most."""
    side, per_side = ceilings.side, 1.0 / ceilings.side
    per_x, per_y = 1.0 / way.x if way.x else math.inf, 1.0 / way.y if way.y else math.inf
    while distance < far:
        point = start + way * distance
        east, north = math.floor(point.x * per_side), math.floor(point.y * per_side)
        column = east - ceilings.first_east * ceilings.per_tile
        row = north - ceilings.first_north * ceilings.per_tile
        if not (0 <= column < ceilings.columns and 0 <= row < ceilings.rows):
            return distance
        above = point.z - ceilings.tops[row * ceilings.columns + column].value
        if above <= 0.0:
            return distance
        along_x = ((east + (way.x >= 0.0)) * side - point.x) * per_x if way.x else math.inf
        along_y = ((north + (way.y >= 0.0)) * side - point.y) * per_y if way.y else math.inf
        run = min(along_x, along_y, far) + _NUDGE
        if above + way.z * run < 0.0:
            return min(far, distance - above / way.z)
        distance += run
    return far
