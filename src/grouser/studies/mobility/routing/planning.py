"""The route of least time between two places: its search, its line, its speeds and its file."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from grouser.files import limits
from grouser.ground.routes.map_files import OWN_COORDINATES
from grouser.ground.terrain.map_frames import LocalFrame
from grouser.numerics.structs import Array
from grouser.scenario.run import Progress
from grouser.studies.mobility.field import SpeedField
from grouser.studies.mobility.grid import MapGrid
from grouser.studies.mobility.routing.blockage import blocked_end, blocked_way
from grouser.studies.mobility.routing.costs import BLOCKED, EASY_SHARE, RouteCosts
from grouser.studies.mobility.routing.lattice import FINE, FOR_HAIRPINS, Lattice, stride_of
from grouser.studies.mobility.routing.smoothing import rounded, straightened
from grouser.studies.mobility.routing.speeds import planned_speeds, travel_time
from grouser.studies.mobility.routing.turning import turning_way

FORMAT = 1  # of the route's file

_STAGE = "Planning the route"
_FIRST_MARGIN = 32  # nodes round the two ends, or half of their distance if that is more
_GROWTH = 3  # of that margin, for each further search
_SHORTEST = 0.01  # m
_MOST_POINTS = 40_000
_WIDEST_STEP = math.radians(5)  # of turning between two points of the file
_EVEN = 2e-3  # of the speed squared; a point is left out if even acceleration past it is this near


@dataclass(frozen=True)
class PlannedRoute:
    geojson: dict[str, Any] | None  # None if there is no route
    figures: dict[str, Any]  # SI
    cells: Array  # (n, 2) columns and rows along it
    warnings: list[str]


def plan_route(field: SpeedField, start: Array, end: Array, progress: Progress) -> PlannedRoute:
    """The ends are columns and rows of the field's grid, on cells with data."""
    ground = RouteCosts(field, np.array([start, end], float))
    if abs(ground.end - ground.start) < _SHORTEST:
        return _no_route("The start and the end are the same place.")
    if problem := blocked_end(ground):
        return _no_route(problem)
    corners, stride, problem = _search(ground, progress)
    if corners is None:
        return _no_route(problem)
    progress(_STAGE, None)
    corners = straightened(ground, corners, stride * ground.cell)
    length = float(np.abs(np.diff(corners)).sum())
    spacing = max(min(ground.cell / 2, field.vehicle.length / 2, length / 8), length / _MOST_POINTS)
    return _described(ground, *rounded(ground, corners, spacing, _WIDEST_STEP))


def _no_route(problem: str) -> PlannedRoute:
    figures = {"length": None, "time": None, "blocked_by": problem}
    return PlannedRoute(None, figures, np.empty((0, 2)), [f"There is no route. {problem}"])


def _search(ground: RouteCosts, progress: Progress) -> tuple[Array | None, int, str]:
    """Search ever wider windows, until no way outside could be better.

    Gives the way's corners and the stride of its lattice, or else what blocks the way.
    """
    ends, grid = np.array([ground.start, ground.end]), ground.field.grid
    cost = float(ground.of_legs(ends[:1], ends[1:])[0])
    corners, cost = (ends, cost) if cost < BLOCKED else (None, math.inf)
    cells = np.round(ground.on_grid(ends)).astype(int)
    stride = stride_of(ground, cells[0], cells[0])
    margin = max(_FIRST_MARGIN * stride, int(np.ptp(cells, axis=0).max()) // 2)
    report = functools.partial(progress, _STAGE)
    while True:
        low = np.maximum(cells.min(axis=0) - margin, 0)
        high = np.minimum(cells.max(axis=0) + margin, (grid.columns - 1, grid.rows - 1))
        fine, coarse = (stride_of(ground, low, high, radii) for radii in (FINE, FOR_HAIRPINS))
        lattice = Lattice(ground, low, high, fine, report)
        way = turning_way(lattice)
        if way and way[1] < cost:
            (corners, cost), stride = way, fine
        is_too_tight = not way and len(lattice.free_path()) > 0
        is_last, problem = not lattice.may_gain_outside(cost), blocked_way(lattice) if corners is None else ""
        del lattice  # before the next one takes its memory
        way = (
            turning_way(Lattice(ground, low, high, coarse, report))
            if is_too_tight and coarse > fine
            else None
        )
        if way and way[1] < cost:
            (corners, cost), stride = way, coarse
        if is_last:
            return corners, stride, problem
        margin *= _GROWTH


def _described(ground: RouteCosts, points: Array, curvatures: Array) -> PlannedRoute:
    grid, cells = ground.field.grid, ground.on_grid(points)
    places = grid.to_map(cells)
    metres = LocalFrame(grid.system, places[0]).from_map(places) @ (1, 1j)
    stations = np.append(0.0, np.cumsum(np.abs(np.diff(metres))))
    heights = grid.terrain.heights(grid.terrain.on_picture(places))
    heights = np.interp(stations, stations[np.isfinite(heights)], heights[np.isfinite(heights)])
    speeds = planned_speeds(ground, points, stations, heights, curvatures)
    kept = _needed(stations, speeds**2, curvatures)
    time = travel_time(stations, heights, np.sqrt(np.interp(stations, stations[kept], speeds[kept] ** 2)))

    middles, headings = (points[1:] + points[:-1]) / 2, np.angle(np.diff(points))
    is_tight = ground.look_up("costs", middles, headings) > 1.01 * ground.look_up("paces", middles, headings)
    is_steep = ground.look_up("spare", middles, headings) < 1 - EASY_SHARE
    figures = {
        "length": float(stations[-1]),
        "time": time,
        "straight_distance": float(abs(metres[-1])),
        "speed_made_good": float(abs(metres[-1])) / time,
        "climb": float(np.diff(heights).clip(min=0).sum()),
        "tight_length": float(np.diff(stations)[is_tight].sum()),
    }
    warnings = _warnings_of_ends(ground)
    if is_steep.any():
        warnings.append(
            f"{np.diff(stations)[is_steep].sum():.0f} m of the route, first after {stations[is_steep.argmax()]:.0f} m, "
            "lie on slopes that are near one of the vehicle's limits, or beyond it in another heading. Check it with "
            "the trial route."
        )
    if np.abs(metres).max() > limits.ROUTE_REACH:
        warnings.append(
            f"The route reaches further than the {limits.ROUTE_REACH / 1e3:g} km that the trial route drives. "
            "To drive it, plan it in parts."
        )
    return PlannedRoute(_geojson(grid, places[kept], speeds[kept], figures), figures, cells[kept], warnings)


def _warnings_of_ends(ground: RouteCosts) -> list[str]:
    grid, warnings = ground.field.grid, []
    ring = 0.6 * ground.field.vehicle.length * np.exp(1j * np.linspace(0, math.tau, 16))
    for name, point in (("start", ground.start), ("end", ground.end)):
        mosaic = grid.terrain.mosaic
        if np.isnan(mosaic.heights(mosaic.lattice.from_map(grid.to_map(ground.on_grid(point + ring))))).any():
            warnings.append(
                f"The route's {name} is so near a void or the terrain's edge that the vehicle may not fit there. "
                "To drive the route, move it further in."
            )
    return warnings


def _needed(stations: Array, squares: Array, curvatures: Array) -> list[int]:
    """List the points of bends, and those without which the speeds would not be kept."""
    is_kept = curvatures > 0
    is_kept[[0, -1]] = True
    while True:
        errors = np.abs(np.interp(stations, stations[is_kept], squares[is_kept]) / squares - 1)
        kept = np.flatnonzero(is_kept)
        worst = np.maximum.reduceat(errors, kept)[np.cumsum(is_kept) - 1]
        if errors.max() <= _EVEN:
            return list(kept.tolist())
        is_kept |= (errors == worst) & (errors > _EVEN)


def _geojson(grid: MapGrid, places: Array, speeds: Array, figures: dict[str, Any]) -> dict[str, Any]:
    """On the Earth it is in WGS 84, as GeoJSON should be. Elsewhere it is in the terrain's own coordinates."""
    system = grid.system
    is_on_earth = system.is_on_earth and grid.terrain.other_body is None
    if is_on_earth:
        places = system.converted(places, system.for_positions)
    digits = 9 if is_on_earth or system.is_geographic else 4  # a tenth of a millimetre
    properties = {"name": "route", "length": figures["length"], "time": figures["time"]}
    feature = {
        "type": "Feature",
        "properties": properties | {"speed": speeds.round(4).tolist()},
        "geometry": {"type": "LineString", "coordinates": places.round(digits).tolist()},
    }
    own = {} if is_on_earth else {"crs": OWN_COORDINATES}
    return {"type": "FeatureCollection", "format": FORMAT, **own, "features": [feature]}
