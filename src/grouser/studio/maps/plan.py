"""What the page draws of a course, as plain values. Places are in the map's frame, and all else is in SI."""

import contextlib
import hashlib
import math
from typing import Any

import numpy as np

from grouser.files.errors import InputError, Refusal
from grouser.ground.obstacles import ObstacleSpec
from grouser.ground.routes.line import Line
from grouser.ground.soil.spec import SoftSoil
from grouser.ground.terrain.rasters import RasterTerrain
from grouser.numerics.structs import Array
from grouser.studio.maps import obstacles
from grouser.studio.maps.course import GivenRoute, LaidCourse
from grouser.studio.maps.relief import heights_at

MOST_EDITED_POINTS = 2000  # of a route; a longer one is shown as its line alone

_LINE_POINTS = 20_000  # at most
_PROFILE_POINTS = 600


def plan_of(course: LaidCourse) -> dict[str, Any]:
    return {
        "ground": _ground(course),
        "start": _start(course),
        "obstacles": [_obstacle(course, index) for index in range(len(course.spec.obstacles))],
        **_soils(course),
        "route": _route(course, course.given) if course.given else None,
        "problems": course.problems,
    }


def listed(places: Array) -> Any:
    """Give places to a tenth of a millimetre. One that a projection cannot reach is put far away."""
    return np.nan_to_num(places, nan=1e8, posinf=1e8, neginf=-1e8).round(4).tolist()


def frame_mark(course: LaidCourse) -> str:
    """Give a text that is the same for two courses if a place of the map means the same on both."""
    terrain = course.terrain
    return _digest(terrain and (terrain.name, terrain.system.name, terrain.extent().tolist()))


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _ground(course: LaidCourse) -> dict[str, Any]:
    terrain, frame, layout = course.terrain, course.frame, course.layout
    bounds, (origin, angle) = frame.bounds(), course.anchor.pose
    table = {
        key: value for key, value in course.shape.data.items() if key not in ("start", "heading", "routes")
    }
    is_overlaid = course.spec.obstacles or course.spec.roughness or course.spec.profile
    has_lanes = layout is not None and (layout.own_lanes is not None or layout.laid_lanes is not None)
    bent_with = course.route.table if course.route and has_lanes else None
    classes = (course.soils.map_file, course.soils.classes) if course.soils else None
    data = course.request.source.data
    return {
        "name": terrain.name if terrain else None,
        "frame": frame_mark(course),  # while this stays, so does the page's view
        # While this stays, so do the heights and the soil classes.
        "relief": _digest(
            table,
            is_overlaid and (origin.round(3), round(angle, 6)),
            bent_with,
            classes,
            not layout,
            course.stamps,
        ),
        "bounds": None if bounds is None else listed(bounds),
        "north": frame.north,
        "is_plain": frame.is_plain,
        "is_raster": isinstance(terrain, RasterTerrain),
        "is_tilted": any(data.get(key) for key in ("grade", "side_slope")),
        "axes": terrain.axes if terrain else ("x", "y"),
        "unit": terrain.unit if terrain else "m",
        "system": terrain.system.name if terrain and terrain.system.crs else None,
        "anchor": {"at": listed(origin), "angle": angle},
        "routes": list(course.spec.routes),
    }


def _start(course: LaidCourse) -> dict[str, Any] | None:
    if course.is_placed_by_route and not course.route:
        return None
    layout, size, (origin, angle) = course.layout, course.footprint, course.start.pose
    return {
        "at": listed(origin),
        "typed": course.frame.typed(course.frame.to_file(origin)[0], 1e-3),
        "angle": angle,
        "behind": size.behind,
        "ahead": size.ahead,
        "aside": size.aside,
        "text": layout.start_text() if layout and layout.terrain and layout.start else None,
        "is_chosen": bool(layout and layout.is_start_chosen),
        "is_movable": course.terrain is not None and not course.is_placed_by_route,
    }


def _obstacle(course: LaidCourse, index: int) -> dict[str, Any]:
    spec = course.spec.obstacles[index]
    box, outlines = obstacles.box_of(spec, course.footprint), []
    with contextlib.suppress(Refusal):  # a field that is too full is shown as its rectangle
        outlines = obstacles.outlines_of(spec)
    handles = obstacles.handles_of(spec, box)
    return {
        "kind": dict(spec)["kind"],
        "at": spec.at,
        "is_hollow": isinstance(spec, ObstacleSpec) and min(z for _, z in spec.outline()) < 0,
        "is_endless": isinstance(spec, ObstacleSpec) and not spec.across,
        "can_turn": obstacles.can_turn(spec),
        "box": listed(course.anchor.to_map(box.corners)),
        "outlines": [listed(course.anchor.to_map(outline)) for outline in outlines],
        "handles": {name: listed(course.anchor.to_map(place)[0]) for name, place in handles.items()},
    }


def _soils(course: LaidCourse) -> dict[str, Any]:
    soils = course.soils
    if soils is None:
        return {"soils": [], "soil_map": None, "zones": []}
    return {
        "soils": [{"name": soil.name, "is_soft": isinstance(soil.spec, SoftSoil)} for soil in soils.soils],
        "soil_map": soils.map_file and soils.map_file.name,
        "zones": [
            {"soil": soil, "corners": listed(course.anchor.to_map(corners))}
            for soil, corners in soils.polygons
        ],
    }


def _route(course: LaidCourse, given: GivenRoute) -> dict[str, Any]:
    count = len(given.places)
    return {
        "name": given.name,
        "count": count,
        "points": _points(course, given) if count <= MOST_EDITED_POINTS else [],
        "is_speed_replaced": "speed" in course.request.source.data,
        **_line(course),
    }


def _points(course: LaidCourse, given: GivenRoute) -> list[dict[str, Any]]:
    """Each point comes with the middle of the stretch that leads to it, where another can be put in."""
    places, route = course.route_points, course.route
    middles = (places + np.roll(places, 1, axis=0)) / 2
    stations: list[float | None] = [None] * len(places)
    if route and len(route.line.marks) - 1 == given.spec.laps * (len(places) - 1):  # none was thinned out
        marked = route.line.stations[route.line.marks[: len(places)]]
        middles[1:] = _on_line(course, route.line, (marked[1:] + marked[:-1]) / 2)
        stations = marked.tolist()
    typed = np.nan_to_num(course.frame.to_file(places))
    return [
        {
            "at": listed(places[index]),
            "typed": course.frame.typed(typed[index], 0.01),
            "middle": listed(middles[index]) if index else None,
            "station": stations[index],
            "speed": None if math.isnan(speed) else speed,
            "join": given.points.joins[index],
        }
        for index, speed in enumerate(given.points.speeds.tolist())
    ]


def _on_line(course: LaidCourse, line: Line, stations: Array) -> Array:
    places = np.interp(stations, line.stations, line.places)
    return course.start.to_map(np.column_stack([places.real, places.imag]))


def _line(course: LaidCourse) -> dict[str, Any]:
    route = course.route
    if route is None:
        return {"line": [], "length": None, "profile": []}
    line, stations = route.line, route.line.stations

    kept = np.unique(np.linspace(0, len(stations) - 1, _LINE_POINTS).astype(int))
    along = np.linspace(0, stations[-1], _PROFILE_POINTS)
    sampled = _on_line(course, line, along)
    try:
        heights = heights_at(course, sampled)
    except InputError:  # the relief reports the damage
        heights = np.full(len(along), np.nan)
    speeds = np.full(len(along), np.nan)
    if len(route.speeds):  # the acceleration between two points is even
        speeds = np.sqrt(np.interp(along, route.speeds[:, 0], route.speeds[:, 1] ** 2))
    rows = np.column_stack([along, heights, speeds, sampled]).round(4)
    return {
        "line": listed(_on_line(course, line, stations[kept])),
        "length": float(stations[-1]),
        "profile": np.where(
            np.isfinite(rows), rows, np.array(None)
        ).tolist(),  # station, height, speed, x and y
    }
