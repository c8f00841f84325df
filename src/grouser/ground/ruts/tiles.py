"""Kernels for the grid of ruts: square tiles of nodes, found by a hash, that exist only where soil was pressed.

A node holds the deepest sinkage so far and, if any soil has slip-sinkage, the depth dug away. Both only grow,
so merging two grids is taking their maximum. A vehicle writes to tiles of its own and reads those as well as
the ground's, which therefore stay untouched while vehicles step.
"""

import math

from grouser.numerics.compiling import inline, kernel, routine
from grouser.numerics.structs import Constants, Number, Rows, State
from grouser.numerics.values import Mat, Vec
from grouser.numerics.vectors import TINY, raised

_SIDE_BITS = 3
SIDE = 1 << _SIDE_BITS  # nodes along a tile
NODES = SIDE * SIDE
_ACROSS = 5  # nodes that are read over a width, as many as it holds by default
_FARTHEST = 1e9  # nodes from the origin; only a run that has diverged gets further


class Place(State):
    """Where a tile lies, counted in tiles, and the bucket of the hash table that leads to it."""

    column: int
    row: int
    bucket: int


class Count(State):
    value: int


class RutTiles(Constants):
    buckets: Rows[Count]  # a tile's index plus one, or 0; a power of two, at least twice as many as places
    places: Rows[Place]
    nodes: Rows[Number]  # by tile, layer, row and column
    used: Count
    dropped: Count  # writes that found no room
    layers: int


class RutGrid(Constants):
    cell: float  # m
    tilt: Mat  # from the ground frame to the grid's, which is level but for the grade
    own: RutTiles
    shared: RutTiles
    period: Count  # nodes along x after which the ruts repeat, or 0


class Imprint(State, name="imprint"):
    """A rectangle that is swept along the ground, in the grid's frame."""

    start: Vec  # its centre
    sweep: Vec
    side: Vec  # unit and level, along its width
    half_length: float
    half_width: float
    pressed: float
    dug: float


@inline
def _bucket_of(tiles: RutTiles, column: int, row: int) -> int:
    """Find the bucket that leads to this tile, or the empty one that would."""
    last = len(tiles.buckets) - 1
    mixed = column * 2654435761 + row * 805459861
    bucket = (mixed ^ (mixed >> 15)) & last
    while tiles.buckets[bucket].value:
        place = tiles.places[tiles.buckets[bucket].value - 1]
        if place.column == column and place.row == row:
            break
        bucket = (bucket + 1) & last
    return bucket


@routine
def _claim(tiles: RutTiles, column: int, row: int) -> int:
    """Give the index of this tile, which is added if it is new; -1 if there is no room."""
    bucket = _bucket_of(tiles, column, row)
    if not tiles.buckets[bucket].value:
        if tiles.used.value == len(tiles.places):
            tiles.dropped.value += 1
            return -1
        place = tiles.places[tiles.used.value]
        place.column, place.row, place.bucket = column, row, bucket
        tiles.used.value += 1
        tiles.buckets[bucket].value = tiles.used.value
    return tiles.buckets[bucket].value - 1


@inline
def _node_index(tiles: RutTiles, tile: int, i: int, j: int) -> int:
    return tile * tiles.layers * NODES + (j & (SIDE - 1)) * SIDE + (i & (SIDE - 1))


@routine
def _node(tiles: RutTiles, i: int, j: int) -> tuple[float, float]:
    tile = tiles.buckets[_bucket_of(tiles, i >> _SIDE_BITS, j >> _SIDE_BITS)].value - 1
    if tile < 0:
        return 0.0, 0.0
    index = _node_index(tiles, tile, i, j)
    return tiles.nodes[index].value, tiles.nodes[index + NODES].value if tiles.layers > 1 else 0.0


@inline
def _wrapped(grid: RutGrid, i: int) -> int:
    return i % grid.period.value if grid.period.value else i


@routine
def read_rut(grid: RutGrid, point: Vec) -> tuple[float, float]:
    """Give the deepest sinkage so far and the depth dug away, in m, interpolated between the four nearest nodes."""
    place = grid.tilt @ point
    x, y = place.x / grid.cell, place.y / grid.cell
    pressed = dug = 0.0
    if abs(x) + abs(y) < _FARTHEST:
        for corner in range(4):
            i, j = math.floor(x) + (corner & 1), math.floor(y) + (corner >> 1)
            weight = (1.0 - abs(x - i)) * (1.0 - abs(y - j))
            own, shared = _node(grid.own, _wrapped(grid, i), j), _node(grid.shared, _wrapped(grid, i), j)
            pressed += weight * max(own[0], shared[0])
            dug += weight * max(own[1], shared[1])
    return pressed, dug


@routine
def read_rut_across(grid: RutGrid, point: Vec, side: Vec, width: float) -> tuple[float, float]:
    """Give the means of those two depths over a width along `side`.

    It takes only nodes that lie within that width, so the walls of a rut that is just as wide do not count.
    """
    place, left = grid.tilt @ point * (1.0 / grid.cell), level_direction(grid, side)
    reach = 0.5 * (width / grid.cell - abs(left.x) - abs(left.y))
    pressed = dug = 0.0
    if abs(place.x) + abs(place.y) + reach < _FARTHEST:
        for index in range(_ACROSS):
            at = place + left * (reach * (2.0 * index / (_ACROSS - 1) - 1.0))
            i, j = _wrapped(grid, math.floor(at.x + 0.5)), math.floor(at.y + 0.5)
            own, shared = _node(grid.own, i, j), _node(grid.shared, i, j)
            pressed, dug = pressed + max(own[0], shared[0]), dug + max(own[1], shared[1])
    return pressed / _ACROSS, dug / _ACROSS


@inline
def level_direction(grid: RutGrid, direction: Vec) -> Vec:
    """Express a direction of the ground frame as a level unit vector of the grid's."""
    x, y, _ = grid.tilt @ direction
    return Vec(x, y, 0.0) * (1.0 / (math.sqrt(x * x + y * y) + TINY))


@inline
def _covered_between(offset: float, sweep: float, half: float) -> tuple[float, float]:
    """Find the parts of a sweep between which a span of +-half covers the offset."""
    rate = 1.0 / (sweep if abs(sweep) > TINY else TINY)
    first, second = (offset - half) * rate, (offset + half) * rate
    return min(first, second), max(first, second)


@inline
def _covers(imprint: Imprint, x: float, y: float) -> bool:
    side, sweep = imprint.side, imprint.sweep
    x, y = x - imprint.start.x, y - imprint.start.y
    along = _covered_between(
        x * side.y - y * side.x, sweep.x * side.y - sweep.y * side.x, imprint.half_length
    )
    across = _covered_between(
        x * side.x + y * side.y, sweep.x * side.x + sweep.y * side.y, imprint.half_width
    )
    return max(along[0], across[0], 0.0) <= min(along[1], across[1], 1.0)


@routine
def write_rut(grid: RutGrid, imprint: Imprint) -> None:
    """Deepen every node under the imprint."""
    tiles, side, scale = grid.own, imprint.side, 1.0 / grid.cell
    middle = (imprint.start + imprint.sweep * 0.5) * scale
    length, width = imprint.half_length, imprint.half_width
    reach_x = (abs(side.y) * length + abs(side.x) * width + 0.5 * abs(imprint.sweep.x)) * scale
    reach_y = (abs(side.x) * length + abs(side.y) * width + 0.5 * abs(imprint.sweep.y)) * scale
    if not abs(middle.x) + abs(middle.y) + reach_x + reach_y < _FARTHEST:
        return
    for j in range(math.ceil(middle.y - reach_y), math.floor(middle.y + reach_y) + 1):
        for i in range(math.ceil(middle.x - reach_x), math.floor(middle.x + reach_x) + 1):
            if _covers(imprint, i * grid.cell, j * grid.cell):
                _deepen(tiles, _wrapped(grid, i), j, imprint.pressed, imprint.dug)


@inline
def _deepen(tiles: RutTiles, i: int, j: int, pressed: float, dug: float) -> None:
    tile = _claim(tiles, i >> _SIDE_BITS, j >> _SIDE_BITS)
    if tile >= 0:
        for layer in range(tiles.layers):
            node = tiles.nodes[_node_index(tiles, tile, i, j) + layer * NODES]
            node.value = max(node.value, dug if layer else pressed)


@kernel
def move_tiles(source: RutTiles, target: RutTiles) -> None:
    """Merge `source` into `target`, which must have room, and leave `source` empty."""
    size = source.layers * NODES
    for tile in range(source.used.value):
        place = source.places[tile]
        first = _claim(target, place.column, place.row) * size
        for index in range(size):
            node, kept = source.nodes[tile * size + index], target.nodes[first + index]
            kept.value = raised(kept.value, node.value)
            node.value = 0.0
        source.buckets[place.bucket].value = 0
    source.used.value = 0


@kernel
def index_tiles(tiles: RutTiles, count: int) -> None:
    """Enter the first `count` places into an empty hash table."""
    for tile in range(count):
        _claim(tiles, tiles.places[tile].column, tiles.places[tile].row)
