"""A route on a ground. Its beginning places the vehicle, and so is the origin of the start frame."""

import math
from dataclasses import dataclass, replace

import numpy as np

from grouser.files import limits
from grouser.files.documents import Document, Source
from grouser.files.errors import InputError, Refusal
from grouser.ground.layout import GroundLayout, along_route, check_place, lay_out, lay_out_opened, moved
from grouser.ground.routes.line import SAME_PLACE, BadPoint, Line, join_points
from grouser.ground.routes.spec import RouteSpec, read_route
from grouser.ground.routes.waypoints import Waypoints
from grouser.ground.spec import read_shape
from grouser.ground.terrain.base import Footprint, Start, Terrain
from grouser.ground.terrain.map_frames import LocalFrame
from grouser.ground.terrain.roads import RoadTerrain
from grouser.ground.terrain.spec import TerrainSpec
from grouser.numerics.structs import Array

_RECEIVER_SCATTER = 3.0  # m; by default a recorded track keeps only points that are this far apart
_ROAD_PIECE = 0.5  # m
_SURVEYED_POINTS = 500
_REVERSAL = math.radians(150)
_ELSEWHERE = "to lay the route out from the ground's start instead, set route.relative=true"


@dataclass(frozen=True, eq=False)
class Route:
    """In the start frame."""

    name: str
    line: Line
    speeds: Array  # rows of station and speed, for the points that have one
    warnings: list[str]
    source: Source
    is_relative: bool  # laid out from the ground's start, whatever its coordinates
    has_anchor: bool  # a terrain's own start places its obstacles, roughness or soil regions

    @property
    def table(self) -> Document:
        """Give a table that repeats the route, with nothing left to look up but its data file."""
        return self.source.data | {"label": self.name, "relative": self.is_relative}


def lay_out_route(
    ground: Source, source: Source, name: str, footprint: Footprint, has_regions: bool
) -> tuple[GroundLayout, Route]:
    """Obstacles, roughness and soil regions keep their places from the ground's own start, if it has one."""
    spec, points = read_route(source)
    shape = read_shape(ground)
    is_relative = is_laid_from_start(spec, isinstance(shape, TerrainSpec))
    has_anchor = bool(
        ground.data.keys() & {"start", "heading"} and (shape.obstacles or shape.roughness or has_regions)
    )
    if is_relative:
        layout = lay_out(ground, footprint)
        line, points = _joined(_in_metres(points), points, spec, source)
    elif isinstance(shape, TerrainSpec):
        layout, line, points = _on_terrain(shape, ground, points, spec, source, footprint, has_anchor)
    else:
        if points.system:
            raise source.error((), f"{_off_the_earth(points)}; {_ELSEWHERE}")
        line, points = _joined(_complex(points.places), points, spec, source)
        layout = _moved_to(line, lay_out(ground, footprint), footprint, points)

    line, speeds = line.from_its_start(), points.speeds
    warnings = [*points.warnings, *_shape_warnings(line), *_terrain_warnings(line, layout)]
    if spec.laps > 1:
        if not line.is_closed:
            raise source.error(("laps",), "the route does not end where it begins; repeat its first point")
        with source.blamed("laps"):
            line, speeds = line.lapped(spec.laps), np.append(speeds[0], np.tile(speeds[1:], spec.laps))
    with ground.blamed():
        layout = along_route(layout, line.places, footprint)
    given = np.column_stack([line.stations[line.marks], speeds])[~np.isnan(speeds)]
    return layout, Route(spec.label or name, line, given, warnings, source, is_relative, has_anchor)


def is_laid_from_start(spec: RouteSpec, is_on_terrain: bool) -> bool:
    return not is_on_terrain if spec.relative is None else spec.relative


def point_places(spec: RouteSpec, points: Waypoints, source: Source, terrain: Terrain | None) -> Array:
    """Give the (n, 2) places of all of a route's points, even if no line can join them.

    Those of a relative route are in the start frame, and others in the ground's own coordinates.
    """
    if not is_laid_from_start(spec, terrain is not None):
        if terrain is None and points.system:
            raise source.error((), f"{_off_the_earth(points)}; {_ELSEWHERE}")
        return _in_file(points, terrain) if terrain else points.places
    places = _in_metres(points)
    try:
        heading = _joined(places, points, spec, source)[0].heading
    except InputError:
        heading = float(np.angle(places[1] - places[0]))
    return _pairs((places - places[0]) * np.exp(-1j * heading))


def _in_metres(points: Waypoints) -> Array:
    places = points.places
    return _complex(LocalFrame(points.system, places[0]).from_map(places) if points.system else places)


def _complex(places: Array) -> Array:
    return np.asarray(places[:, 0] + 1j * places[:, 1])


def _pairs(places: Array) -> Array:
    return np.column_stack([places.real, places.imag])


def _off_the_earth(points: Waypoints) -> str:
    assert points.system
    return f"the route is in {points.system.name}, but the ground has no place on the Earth"


def _joined(places: Array, points: Waypoints, spec: RouteSpec, source: Source) -> tuple[Line, Waypoints]:
    """`places` are those of the points in metres. Returns the points that are kept, too."""
    reach = np.abs(places - places[0])
    for index in np.flatnonzero(~(reach <= limits.ROUTE_REACH))[:1]:
        raise points.error(
            index,
            f"this is {reach[index] / 1000:.4g} km from the first point, and a route reaches at most "
            f"{limits.ROUTE_REACH / 1000:g} km; check its unit, or for plain metres set route.crs=local",
        )
    thin = _RECEIVER_SCATTER * points.is_recorded if spec.thin is None else spec.thin
    kept, least, listed = [0], max(thin, SAME_PLACE), places.tolist()
    for index, place in enumerate(listed):
        if abs(place - listed[kept[-1]]) >= least:
            kept.append(index)
    if len(kept) < 2:
        raise points.error(
            0, f"all points lie within {least:g} m of this one; check their unit, and route.thin"
        )
    if abs(listed[-1] - listed[kept[-1]]) >= SAME_PLACE:
        kept[-1] = len(listed) - 1  # a thinned route still ends where it did
    points = points.only(kept)
    try:
        with source.blamed():
            return join_points(places[kept], [str(join) for join in points.joins], spec.corner_radius), points
    except BadPoint as bad:
        raise points.error(bad.index, bad.problem) from None


def _on_terrain(
    shape: TerrainSpec,
    ground: Source,
    points: Waypoints,
    spec: RouteSpec,
    source: Source,
    footprint: Footprint,
    has_anchor: bool,
) -> tuple[GroundLayout, Line, Waypoints]:
    with ground.blamed():
        terrain = shape.open()
    places = _in_file(points, terrain)
    try:
        check_place(terrain, places[0])
    except Refusal as refusal:
        raise points.error(0, f"{refusal.problem}; {_ELSEWHERE}") from None
    first = (float(places[0, 0]), float(places[0, 1]))
    unturned = terrain.site(Start(first, 0.0))
    if isinstance(
        terrain, RoadTerrain
    ):  # points are joined in u and v, so that a line follows the road's bends
        for index in (index for index, place in enumerate(places) if not terrain.holds(place)):
            raise points.error(index, f"this is off the road, which covers {terrain.extent_text()}")
        line, points = _joined(_complex(places), points, spec, source)
        with source.blamed():
            line = line.divided(_ROAD_PIECE)
        line = replace(line, places=_complex(unturned.from_file(_pairs(line.places))))
    else:
        line, points = _joined(_complex(unturned.from_file(places)), points, spec, source)
    is_clockwise = terrain.heading_sense.startswith("clockwise")
    start = Start(first, round(-line.heading if is_clockwise else line.heading, 9) % math.tau)

    if has_anchor:
        with ground.blamed():
            layout = lay_out_opened(shape, terrain, footprint)
        ahead = line.places[0] + np.array([0, np.exp(1j * line.heading)])
        origin, onward = _complex(layout.site.from_file(unturned.to_file(_pairs(ahead))))
        beginning = replace(line, places=np.array([origin]), heading=float(np.angle(onward - origin)))
        layout = replace(_moved_to(beginning, layout, footprint, points), start=start, is_start_chosen=False)
        return layout, line, points
    for key in ("start", "heading"):  # those of an area serve its other trials
        if key in ground.data and ("routes" not in ground.data or (key,) in ground.options):
            raise ground.error(
                (key,), f"the route places the vehicle, so this has no effect; remove it, or {_ELSEWHERE}"
            )
    placed = shape.model_copy(
        update={"start": tuple((value, "") for value in first), "heading": start.heading}
    )
    try:
        return lay_out_opened(placed, terrain, footprint), line, points
    except Refusal as refusal:
        raise points.error(0, refusal.problem) from None


def _moved_to(line: Line, layout: GroundLayout, footprint: Footprint, points: Waypoints) -> GroundLayout:
    try:
        return moved(layout, _pairs(line.places[:1])[0], line.heading, footprint)
    except Refusal as refusal:
        raise points.error(0, refusal.problem) from None


def _in_file(points: Waypoints, terrain: Terrain) -> Array:
    """The places in the terrain's own coordinates."""
    places, system = points.places, terrain.system
    if points.system:
        if not system.is_on_earth:
            raise points.error(
                0, f"{_off_the_earth(points)}; for plain metres set route.crs=local, or {_ELSEWHERE}"
            )
        own = places / points.system.unit if points.axes == "metres" else places
        return terrain.on_picture(points.system.converted(own, system))
    if points.axes == "metres" and system.is_geographic:
        raise points.error(
            0,
            f"the points are lengths, but {terrain.name} is in degrees; give latitude and longitude, or {_ELSEWHERE}",
        )
    if points.axes == "metres":
        return places / system.unit
    return terrain.on_picture(places) if points.axes == "map" else places


def _shape_warnings(line: Line) -> list[str]:
    pieces, warnings = np.diff(line.places), []
    for index in np.flatnonzero(np.abs(np.angle(pieces[1:] / pieces[:-1])) > _REVERSAL)[:1]:
        warnings.append(
            f"The route doubles back after {line.stations[index + 1]:.4g} m, and the driver does not reverse; "
            "give it room to turn, or drop stray points with route.thin."
        )
    return warnings


def _terrain_warnings(line: Line, layout: GroundLayout) -> list[str]:
    """From samples, so a narrow void may be found only by the run."""
    if layout.terrain is None:
        return []
    stations = np.linspace(0, line.stations[-1], _SURVEYED_POINTS)
    places = _pairs(np.interp(stations, line.stations, line.places))
    try:
        unknown = np.flatnonzero(np.isnan(layout.terrain.heights(layout.site.to_file(places))))
    except InputError:  # damage is reported when the vehicle nears it
        return []
    return [
        f"After {stations[index]:.4g} m the route meets {layout.why_unknown(places[index])}."
        for index in unknown[:1]
    ]


def with_own_start(table: Document, ground: Source, route: Route) -> Document:
    """A resolved ground table, without the start that the route gave it."""
    if route.is_relative:
        return table
    keys = ("start", "heading")
    own = {key: ground.data[key] for key in keys if key in ground.data and route.has_anchor}
    return {key: value for key, value in table.items() if key not in keys} | own
