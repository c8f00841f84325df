"""The `route` key of a scenario: a name, a file, a list of points, or a table that describes the route."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, PlainValidator, StrictBool, model_validator

from grouser.files import library, limits
from grouser.files.documents import Source, check_format, read_document
from grouser.files.errors import InputError, Refusal, shown, suggest
from grouser.files.foreign import refuse_foreign
from grouser.files.names import TABLE_SUFFIXES, file_of, split_part
from grouser.files.specs import DataFile, Size, Spec, quantity, read_spec, whole
from grouser.files.units import is_kind, unit_factor
from grouser.ground.routes.kml_files import read_kml_route
from grouser.ground.routes.map_files import read_geojson_route, read_gpx_route
from grouser.ground.routes.table_files import read_table_route
from grouser.ground.routes.waypoints import WGS_84, Join, Waypoints
from grouser.ground.terrain.map_frames import MapSystem
from grouser.ground.terrain.spec import read_place, read_system

FORMAT = 1
_USUAL_ROUTE = "circle"
_READERS = {
    **dict.fromkeys(TABLE_SUFFIXES, read_table_route),
    **dict.fromkeys((".geojson", ".json"), read_geojson_route),
    ".gpx": read_gpx_route,
    **dict.fromkeys((".kml", ".kmz"), read_kml_route),
}

_Speed = Annotated[float, quantity("m/s", least=0)]


class _PointSpec(Spec):
    # x and y; a pair in `deg` is latitude and longitude
    at: Annotated[tuple[tuple[float, str], ...], PlainValidator(read_place)]
    speed: _Speed | None = None  # at this point; default: the route's
    join: Join | None = None  # how this point is reached; default: the route's


def _as_point(value: Any) -> Any:
    if isinstance(value, dict):
        return value
    if not isinstance(value, list) or len(value) not in (2, 3):
        raise Refusal('give [x, y], [x, y, speed], or a table like { at = [x, y], join = "arc" }')
    return {"at": value[:2], **({"speed": value[2]} if len(value) == 3 else {})}


class RouteSpec(Spec):
    format: Annotated[int, whole(1, FORMAT)] = FORMAT  # the version of the file's format
    description: str = ""  # a note
    label: str = ""  # by which results name it
    # within 100 km of the first; each is `[x, y]`, `[x, y, speed]` or a table
    points: (
        Annotated[
            list[Annotated[_PointSpec, BeforeValidator(_as_point)]],
            Field(min_length=2, max_length=limits.ROUTE_POINTS),
        ]
        | None
    ) = None
    file: DataFile | None = None  # of points, in place of `points`
    # of one route among the file's; those without a name go by their number, from 1
    name: Annotated[str, BeforeValidator(str)] | None = None
    # of the points, such as "EPSG:32613", or "local" for the ground's own; default: the file's
    crs: Annotated[Any, PlainValidator(read_system)] = None  # a MapSystem
    # whether it is moved to the ground's start; default: not on terrain files and areas
    relative: StrictBool | None = None
    join: Join = "line"  # for points without their own
    corner_radius: Size | None = None  # rounds each corner between two lines; default: sharp
    # drops points nearer than this to the last one kept; default: 3 m for a GPX or KML track, else 0
    thin: Annotated[float, quantity("m", least=0)] | None = None
    laps: Annotated[int, whole(1, 1000)] = 1  # of a route that ends where it begins
    speed: _Speed | None = None  # for points without their own

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.points is None) == (self.file is None):
            raise Refusal("give either points or a file")
        if self.points and self.name is not None:
            raise Refusal(
                "this chooses among the routes of a file, so it has no effect; remove it", ("name",)
            )
        if self.file and file_of(self.file).suffix.lower() not in _READERS:
            refuse_foreign(self.file, "a route")
            raise Refusal(f"give a file that ends in {', '.join(_READERS)} or .toml", ("file",))
        return self


def find_route(scenario: Source, area: Source) -> tuple[Source, str]:
    """Return the table that describes a scenario's route, and the route's name. `area` is the ground's table."""
    own = area.data.get("routes", {})
    value = scenario.data.get("route", next(iter(own), _USUAL_ROUTE))
    if isinstance(value, str) and value in own:
        return _as_table(area.within("routes"), value, {"relative": False}), value
    if isinstance(value, str) and not library.is_file_name(value):
        shipped = library.entries("routes")
        if value not in shipped:
            raise scenario.error(("route",), f"there is no such route; {suggest(value, [*own, *shipped])}")
        return read_document(shipped[value]), value
    name = value.get("file") if isinstance(value, dict) else value
    title = file_of(name).stem + split_part(name)[1] if isinstance(name, str) else "route"
    return _as_table(scenario, "route", {}), title


def _as_table(owner: Source, key: str, implied: dict[str, Any]) -> Source:
    value = owner.data[key]
    if isinstance(value, str) and value.isprintable() and Path(value).suffix.lower() == ".toml":
        document = read_document(owner.file(value))
        return replace(document, data=implied | document.data)
    if not isinstance(value, str | list | dict):
        raise owner.error(
            (key,), "give a route's name or file, a list of points, or a table that describes it"
        )
    table = value if isinstance(value, dict) else {"file" if isinstance(value, str) else "points": value}
    return replace(owner, data={**owner.data, key: implied | table}).within(key)


def read_route(source: Source) -> tuple[RouteSpec, Waypoints]:
    check_format(source, FORMAT)
    spec = read_spec(RouteSpec, source)
    with source.blamed():
        points = (
            _READERS[file_of(spec.file).suffix.lower()](spec.file, spec.name)
            if spec.file
            else _typed(spec, source)
        )
    if not 2 <= len(points.places) <= limits.ROUTE_POINTS:
        raise InputError(
            f"{spec.file}: the route has {len(points.places)} points; give from 2 to {limits.ROUTE_POINTS:,}"
        )
    if spec.speed is not None:
        if not np.isnan(points.speeds).any():
            raise source.error(("speed",), "every point has its own speed, so this has no effect; remove it")
        points = replace(points, speeds=np.where(np.isnan(points.speeds), spec.speed, points.speeds))
    if "join" in spec.model_fields_set and all(points.joins[1:]):
        raise source.error(("join",), "every point has its own join, so this has no effect; remove it")
    if spec.crs:
        points = replace(points, system=spec.crs if spec.crs.is_on_earth else None)
    if points.system and points.system.is_geographic:
        points = _in_degrees(points)
    return spec, replace(points, joins=[join or spec.join for join in points.joins])


def _typed(spec: RouteSpec, source: Source) -> Waypoints:
    assert spec.points
    units = [unit for point in spec.points for _, unit in point.at if unit]
    unit = "deg" if units and is_kind(units[0], "rad") else "m"
    places = np.empty((len(spec.points), 2))
    for index, point in enumerate(spec.points):
        with source.blamed("points", index):
            places[index] = [number * unit_factor(given or unit, unit) for number, given in point.at]
    return Waypoints(
        places,
        "metres" if units and unit == "m" else "typed",
        np.array([np.nan if point.speed is None else point.speed for point in spec.points]),
        [point.join for point in spec.points],
        lambda index, problem: source.error(("points", index), problem),
        MapSystem.named(WGS_84) if unit == "deg" else None,
    )


def _in_degrees(points: Waypoints) -> Waypoints:
    """Return the points in degrees, with the longitude first."""
    if points.axes == "metres":
        raise points.error(0, "the points are lengths, but the coordinate system is in degrees; change one")
    places = points.places[:, ::-1] if points.axes == "typed" else points.places
    if (outside := np.flatnonzero((np.abs(places) > (360, 90)).any(axis=1))).size:
        index = int(outside[0])
        longitude, latitude = map(shown, places[index].tolist())
        raise points.error(
            index,
            f"longitude {longitude} and latitude {latitude} are not on the Earth; check their order, or name "
            "their system with route.crs, which is local for plain metres",
        )
    return replace(points, places=places, axes="map")
