"""What a metre costs in each cell and heading, and what a straight leg costs.

Routes are planned in a plane: a point is east + i north, in metres as they are halfway between the route's ends. A cost
is a time in s, which counts several times over on ground that leaves the driver little room.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from grouser.numerics.structs import Array
from grouser.studies.mobility.field import Block, SpeedField

BLOCKED = 1e7  # s/m. A leg over no-go ground stays finite, so that one over less of it counts as better.

SLOPE_SHARE = 0.95  # of a slope limit, the most that a route uses
EASY_SHARE = 0.8  # of each limit, within which a cell is easy
_TIGHT_COST = 3.0  # times the time, on ground that is not easy or lies beside such
_BEYOND_COST = 10.0  # times that again, where a part of a cell is steeper than a limit
# A slope uses up the grip that a driver steers with. The speed is at most that on the level, which is no less than the
# first times sqrt(gravity x length), times the share of the slope limit that is left to the power of the second.
_STEERED_SPEED, _SLOWING = 3.5, 1.5
_AHEAD_SHARE = 0.6  # of a grade along the way, which counts as much as this side slope
_LEAST_SPARE = 0.15
_CLEARANCE, _ROOM = 0.2, 1.0  # vehicle lengths beside its flank: free of no-go ground, and if possible easy
_TURNING_RESERVE = 1.25  # times the vehicle's least radius, so that the driver has lock to spare
_LEAST_RADIUS = 0.6  # vehicle lengths; the driver does not turn on the spot
_TURN_TIME = 3.0  # lost for each rad of turning, in units of sqrt(vehicle length / gravity)
_SAMPLE = 0.25  # cells between the places at which a leg is looked at
_MOST_OFFSET = 0.4  # cells from a leg to the lines beside it
_TILE, _TILES_HELD = 64, 256
# To the neighbours and the knight's moves, in columns and rows.
_MOVES = [(c, r) for c in range(-2, 3) for r in range(-2, 3) if math.gcd(c, r) == 1]


@dataclass(frozen=True)
class CostWindow:
    """A window of the map. Its arrays end in a row and a column."""

    paces: Array  # s/m for each heading; infinite where that is no-go
    costs: Array  # the same, with the clearance and the price of tight ground
    spare: Array  # the share of its least slope limit that the cell's steepest part leaves
    limits: Array  # that limit


class RouteCosts:
    def __init__(self, field: SpeedField, ends: Array) -> None:
        """`ends` are (2, 2): the column and row of the start and of the end."""
        self.field, vehicle = field, field.vehicle
        column, row = np.round(ends.mean(axis=0)).astype(int).tolist()
        self._steps = field.grid.steps(range(row, row + 1), range(column, column + 1))[0, 0].astype(float)
        self._to_cells = np.linalg.inv(self._steps)
        self._sides = np.hypot(*self._steps.T)
        self.cell = float(self._sides.min())
        self.start, self.end = (complex(point) for point in self.in_plane(ends))
        self.moves = np.array(sorted(_MOVES, key=lambda move: np.angle(self.in_plane(np.array(move)))))
        self.headings = np.angle(self.in_plane(self.moves))
        self.radius = max(_TURNING_RESERVE * vehicle.turning_radius, _LEAST_RADIUS * vehicle.length)
        self.turn_time = _TURN_TIME * math.sqrt(vehicle.length / vehicle.gravity)  # s/rad
        self.clearance = vehicle.width / 2 + _CLEARANCE * vehicle.length  # m from the centre line
        # A leg is looked at along its middle and along two lines beside it. No-go ground grows by the rest.
        self._offset = min(max(self.clearance, _SAMPLE * self.cell), _MOST_OFFSET * self.cell)
        self._grown, self._roomy = (
            np.ceil(max(reach - self._offset, 0.0) / self._sides[::-1]).astype(int)
            for reach in (self.clearance, vehicle.width / 2 + _ROOM * vehicle.length)
        )
        self.margin = int(self._roomy.max()) + 1  # cells over which no-go ground acts
        self._tile = functools.lru_cache(maxsize=_TILES_HELD)(self._read_tile)

    def in_plane(self, cells: Array) -> Array:
        return np.asarray(cells @ self._steps @ (1, 1j))

    def on_grid(self, points: Array) -> Array:
        """Give the columns and rows of points, along a new last axis."""
        return np.asarray(np.stack([points.real, points.imag], axis=-1) @ self._to_cells)

    def window(self, rows: range, columns: range) -> CostWindow:
        """The window may reach beyond the map, where all is no-go."""
        from scipy.ndimage import maximum_filter

        def grown(mask: Array, cells: Array) -> Array:
            return np.asarray(maximum_filter(mask, 2 * cells + 1)) if cells.any() else mask

        pad = self.margin
        rows, columns = (range(span.start - pad, span.stop + pad) for span in (rows, columns))
        paces, spare, limits, is_void = self._paces(rows, columns)
        is_closed = np.isinf(paces)
        # Heights need the posts on all sides, so a vehicle keeps a cell further from a void.
        near_void = grown(is_void, self._grown + 1)
        is_tight = grown(is_closed.any(axis=0) | (spare < 1 - EASY_SHARE), self._roomy) | near_void
        is_away = self._is_away_from_ends(rows, columns)
        costs = paces * np.where(is_tight, np.float32(_TIGHT_COST), np.float32(1))
        costs[:, spare < 0] *= _BEYOND_COST
        for cost, closed in zip(costs, is_closed, strict=True):
            cost[(grown(closed, self._grown) | near_void) & is_away] = np.inf
        inner = (..., slice(pad, -pad), slice(pad, -pad))
        return CostWindow(paces[inner], costs[inner], spare[inner], limits[inner])

    def _paces(self, rows: range, columns: range) -> tuple[Array, Array, Array, Array]:
        """Give the paces, `spare` and `limits` of a window, and its voids."""
        grid, shape = self.field.grid, (len(rows), len(columns))
        paces = np.full((len(self.moves), *shape), np.inf, np.float32)
        (spare, limits), is_void = np.zeros((2, *shape), np.float32), np.ones(shape, bool)
        down = range(max(rows.start, 0), min(rows.stop, grid.rows))
        across = range(max(columns.start, 0), min(columns.stop, grid.columns))
        if not (down and across):
            return paces, spare, limits, is_void
        block = self.field.block(down, across)
        within = (
            slice(down.start - rows.start, down.stop - rows.start),
            slice(across.start - columns.start, across.stop - columns.start),
        )
        least = np.minimum.reduce([block.grade_limit, block.descent_limit, block.side_slope_limit]).clip(
            min=1e-6
        )
        steepest, vehicle = self._steepest(block), self.field.vehicle
        on_level = max(vehicle.top_speed, _STEERED_SPEED * math.sqrt(vehicle.gravity * vehicle.length))
        for pace, move in zip(paces, self.moves.tolist(), strict=True):
            step = block.steps[..., 0, :] * move[0] + block.steps[..., 1, :] * move[1]
            east, north = step[..., 0], step[..., 1]
            speed = block.speed(east, north, SLOPE_SHARE)[0]
            rise = block.slope_east * east + block.slope_north * north
            ahead_squared = rise**2 / (east**2 + north**2)
            used = np.sqrt(np.maximum(steepest**2 - (1 - _AHEAD_SHARE**2) * ahead_squared, 0)) / least
            speed = np.minimum(speed, on_level * np.maximum(1 - used, _LEAST_SPARE) ** _SLOWING)
            along = np.sqrt(east**2 + north**2 + rise**2) / abs(self.in_plane(np.array(move)))
            np.divide(along, speed, out=pace[within], where=speed > 0)
        spare[within], is_void[within] = np.nan_to_num(1 - steepest / least), ~block.has_data
        limits[within] = least
        return paces, spare, limits, is_void

    def _steepest(self, block: Block) -> Array:
        """Give the steepest grade between each post and its neighbours, which a run meets. The map has their mean.

        A vehicle bridges cells that are much shorter than itself, so there the mean counts.
        """
        if self.cell < self.field.vehicle.length / 2:
            return block.slope
        wide, (across, down) = (
            np.pad(block.heights, 1, "edge"),
            np.moveaxis(np.linalg.norm(block.steps, axis=-1), -1, 0),
        )
        by_column, by_row = np.abs(np.diff(wide[1:-1], axis=1)), np.abs(np.diff(wide[:, 1:-1], axis=0))
        steepest = np.hypot(
            np.fmax(by_column[:, 1:], by_column[:, :-1]) / across, np.fmax(by_row[1:], by_row[:-1]) / down
        )
        return np.asarray(np.fmax(steepest, block.slope))

    def _is_away_from_ends(self, rows: range, columns: range) -> Array:
        """An end may lie nearer to no-go ground than the clearance, so that does not hold round it."""
        is_away = np.ones((len(rows), len(columns)), bool)
        for column, row in np.round(self.on_grid(np.array([self.start, self.end]))):
            near_rows = np.abs(np.array(rows) - row) <= self._grown[0] + 1
            is_away[np.ix_(near_rows, np.abs(np.array(columns) - column) <= self._grown[1] + 1)] = False
        return is_away

    def _read_tile(self, row: int, column: int) -> CostWindow:
        return self.window(range(row * _TILE, (row + 1) * _TILE), range(column * _TILE, (column + 1) * _TILE))

    def look_up(self, name: str, points: Array, headings: Array) -> Array:
        """Give an array of `CostWindow` at points, between the two headings on either side of each point's own."""
        count = len(self.headings)
        ring = np.append(self.headings, self.headings[0] + math.tau)
        turned = np.interp((headings - ring[0]) % math.tau + ring[0], ring, np.arange(count + 1)).round(6)
        below, above = np.floor(turned).astype(int) % count, np.ceil(turned).astype(int) % count
        tiles, within = np.divmod(np.round(self.on_grid(points)).astype(np.int64), _TILE)
        keys, found = tiles @ (1, 1j), np.empty((2, len(points)))
        for key in np.unique(keys).tolist():
            chosen = np.flatnonzero(keys == key)
            values = getattr(self._tile(int(key.imag), int(key.real)), name)
            columns, rows = within[chosen].T
            values = np.broadcast_to(values, (count, _TILE, _TILE))
            found[:, chosen] = values[below[chosen], rows, columns], values[above[chosen], rows, columns]
        low, high = np.minimum(found, BLOCKED)
        return np.where(np.maximum(low, high) < BLOCKED, low + (high - low) * (turned % 1), BLOCKED)

    def samples(self, starts: Array, ends: Array) -> tuple[Array, Array, Array]:
        """Give even places along each leg, the way from each to its line on the left, and the number of its leg."""
        legs = ends - starts
        counts = np.ceil(np.abs(legs) / (_SAMPLE * self.cell) + 1e-6).astype(int)
        owners = np.repeat(np.arange(len(legs)), counts)
        shares = (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners] + 0.5) / counts[owners]
        aside = 1j * self._offset * np.exp(1j * np.angle(legs))
        return starts[owners] + shares * legs[owners], aside[owners], owners

    def of_legs(self, starts: Array, ends: Array) -> Array:
        places, aside, owners = self.samples(starts, ends)
        to_an_end = np.minimum(np.abs(places - self.start), np.abs(places - self.end))
        aside = aside * np.minimum(to_an_end / (2 * self.cell), 1.0)
        lines = np.concatenate([places, places + aside, places - aside])
        costs = self.look_up("costs", lines, np.tile(np.angle(ends - starts)[owners], 3)).reshape(3, -1)
        means = np.bincount(owners, costs.mean(axis=0)) / np.bincount(owners)
        is_blocked = np.bincount(owners, costs.max(axis=0) >= BLOCKED) > 0
        return np.asarray(means * np.abs(ends - starts) + BLOCKED * is_blocked)
