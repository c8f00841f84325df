"""A route from GeoJSON or GPX."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from grouser.files import limits
from grouser.files.errors import InputError, Refusal, shown
from grouser.files.foreign import refuse_foreign
from grouser.files.text import read_bytes, read_text
from grouser.files.units import NUMBER
from grouser.ground.routes.waypoints import WGS_84, Waypoints, chosen_name, read_join, read_speed
from grouser.ground.terrain.map_frames import MapSystem

_ROUTE_KINDS = ("Point", "MultiPoint", "LineString", "MultiLineString", "Polygon")
# The `crs` of a GeoJSON file whose places are in the coordinates of a ground that has no place on the Earth.
OWN_COORDINATES = {"type": "name", "properties": {"name": "local"}}

_Point = tuple[Any, Any, Any]  # its coordinates, speed and join, as the file has them


@dataclass(frozen=True)
class FoundRoute:
    name: Any
    points: list[_Point]
    is_recorded: bool = False


def read_geojson(path: Path, role: str, most_bytes: int) -> Any:
    text = read_text(path, most_bytes)
    refuse_foreign(path, role, text)
    try:
        return json.loads(text)
    except RecursionError:
        raise InputError(f"{path}: its lists nest too deeply to be GeoJSON; export it again") from None
    except ValueError as error:
        raise InputError(f"{path}: this is not valid JSON ({error}); correct it or export it again") from None


def read_geojson_route(path: Path, name: str | None) -> Waypoints:
    """Read a file's lines and outlines, or if it has none, its points in their order."""
    data, lines, points = read_geojson(path, "a route", limits.ROUTE_BYTES), [], []
    for kind, coordinates, properties in geometries(path, data, _ROUTE_KINDS):
        speed, join = properties.get("speed"), properties.get("join")
        if kind == "Point":
            points.append((coordinates, speed, join))
            continue
        parts = [coordinates] if kind in ("LineString", "MultiPoint") else coordinates
        if not (isinstance(parts, list) and all(isinstance(part, list) for part in parts)):
            raise InputError(
                f"{path}: the coordinates of a {kind} are {shown(coordinates)}; give a list of points"
            )
        places = [place for part in (parts[:1] if kind == "Polygon" else parts) for place in part]
        columns = [value if isinstance(value, list) else [value] * len(places) for value in (speed, join)]
        for key, column in zip(("speed", "join"), columns, strict=True):
            if len(column) != len(places):
                raise InputError(
                    f"{path}: a {kind} of {len(places)} points has {len(column)} values of {key}; "
                    "give one for all, or one for each"
                )
        lines.append(FoundRoute(properties.get("name"), list(zip(places, *columns, strict=True))))
    if not lines and not points:
        raise InputError(f"{path}: it holds no LineString and no points; export the route as a line")
    system = None if data.get("crs") == OWN_COORDINATES else declared_system(path, data)
    return as_waypoints(path, lines or [FoundRoute(None, points)], name, system)


def geometries(
    path: Path, node: Any, kinds: tuple[str, ...], properties: dict[str, Any] | None = None, depth: int = 0
) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """Yield the kind, the coordinates and the properties of each geometry that is of one of these kinds."""
    if depth > limits.NESTING:
        raise InputError(f"{path}: its collections nest more than {limits.NESTING} deep; flatten them")
    if not isinstance(node, dict):
        return
    if isinstance(own := node.get("properties"), dict):
        properties = {key.lower(): value for key, value in own.items()}
    if node.get("type") in kinds:
        yield node["type"], node.get("coordinates"), properties or {}
    for key in ("features", "geometries", "geometry"):
        for child in node[key] if isinstance(node.get(key), list) else [node.get(key)]:
            yield from geometries(path, child, kinds, properties, depth + 1)


def declared_system(path: Path, data: dict[str, Any]) -> MapSystem:
    """RFC 7946 allows only WGS 84, but GIS programs still write the older `crs` member."""
    text = json.dumps(data.get("crs"))
    if text == "null" or "CRS84" in text:
        return MapSystem.named(WGS_84)
    code = re.search(r"EPSG[:/][\d.]*?[:/]?(\d{1,6})\"", text, re.IGNORECASE)
    try:
        return MapSystem.named(f"EPSG:{code[1] if code else 0}")
    except Refusal as refusal:
        raise InputError(
            f"{path}: crs = {shown(data['crs'])}: {refusal.problem}; export it in WGS 84"
        ) from None


def xml_root(path: Path, data: bytes, kind: str) -> Any:
    """Entities are refused, and no other file or address is opened."""
    from defusedxml import DefusedXmlException, ElementTree

    try:
        return ElementTree.fromstring(data.lstrip(b" \t\r\n"))
    except DefusedXmlException:
        raise InputError(
            f"{path}: it defines XML entities, which {kind} has no use for; remove its DOCTYPE"
        ) from None
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: this is not valid XML ({error}); correct it or export it again") from None


def read_gpx_route(path: Path, name: str | None) -> Waypoints:
    """Read a file's routes and tracks, or if it has none, its waypoints in their order."""
    root = xml_root(path, read_bytes(path, limits.ROUTE_BYTES), "GPX")

    def points(parent: Any, tag: str) -> list[_Point]:
        return [
            (
                [decimal(point.get("lon")), decimal(point.get("lat"))],
                (point.findtext(".//{*}speed") or "").strip(),
                None,
            )
            for point in parent.iterfind(tag)
        ]

    candidates = [
        FoundRoute((line.findtext("{*}name") or "").strip(), found, is_recorded=kind == "trk")
        for kind, tag in (("rte", "{*}rtept"), ("trk", "{*}trkseg/{*}trkpt"))
        for line in root.iterfind("{*}" + kind)
        if (found := points(line, tag))
    ]
    if not candidates and (found := points(root, "{*}wpt")):
        candidates = [FoundRoute(None, found)]
    if not candidates:
        refuse_foreign(path, "a route")
        raise InputError(f"{path}: it holds no route, track or waypoints; export the route as GPX")
    return as_waypoints(path, candidates, name, MapSystem.named(WGS_84))


def decimal(text: str | None) -> Any:
    return float(text) if text and re.fullmatch(NUMBER, text.strip(), re.ASCII) else text


def as_waypoints(
    path: Path, candidates: list[FoundRoute], name: str | None, system: MapSystem | None
) -> Waypoints:
    """A route without a name of its own goes by its number."""
    named: dict[str, FoundRoute] = {}
    for number, candidate in enumerate(candidates, start=1):
        label = str(candidate.name or number)
        named[f"{label} {number}" if label in named else label] = candidate
    chosen = named[chosen_name(list(named), name)]

    def error(index: int, problem: str) -> InputError:
        return InputError(f"{path}, point {index + 1}: {problem}")

    def is_number(value: Any) -> bool:
        return type(value) in (int, float) and abs(value) < limits.LARGEST_NUMBER

    places = np.empty((len(chosen.points), 2))
    speeds = np.full(len(chosen.points), math.nan)
    joins = []
    for index, (place, speed, join) in enumerate(chosen.points):
        if not (isinstance(place, list) and len(place) >= 2 and all(map(is_number, place[:2]))):
            raise error(
                index, f"{shown(place)} is not a longitude and a latitude; give two numbers like -71.25"
            )
        try:
            places[index], speeds[index] = place[:2], read_speed(speed)
            joins.append(read_join(join))
        except Refusal as refusal:
            raise error(index, refusal.problem) from None
    return Waypoints(places, "map", speeds, joins, error, system, chosen.is_recorded)
