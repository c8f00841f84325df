"""Reading polygons, each with its attributes, from GeoJSON, a shapefile or a GeoPackage."""

import struct
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from grouser.files import limits
from grouser.files.confinement import check_readable
from grouser.files.errors import InputError, Refusal
from grouser.ground.routes.map_files import declared_system, geometries, read_geojson
from grouser.ground.terrain.map_frames import MapSystem
from grouser.numerics.structs import Array

# GDAL picks a driver by a file's content, and some drivers follow addresses. So the content is checked first.
_SIGNATURES = {".shp": b"\x00\x00\x27\x0a", ".gpkg": b"SQLite format 3\x00"}
POLYGON_SUFFIXES = (".geojson", ".json", *_SIGNATURES)

_POLYGON = 3  # its number in well-known binary; higher numbers are collections


@dataclass(frozen=True, eq=False)
class AttributedPolygon:
    rings: list[Array]  # the outline, and then its holes
    attributes: dict[str, Any]  # by their names in lower case


@dataclass(frozen=True, eq=False)
class PolygonFile:
    polygons: list[AttributedPolygon]
    system: MapSystem | None
    is_system_stated: bool  # GeoJSON without a statement is in WGS 84 by its standard


def read_polygons(path: Path) -> PolygonFile:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file; check the path")
    found = _read_with_gdal(path) if path.suffix.lower() in _SIGNATURES else _read_geojson(path)
    if not found.polygons:
        raise InputError(
            f"{path}: it holds no polygons; give areas, and buffer any lines or points into areas"
        )
    return found


def _read_geojson(path: Path) -> PolygonFile:
    data, polygons = read_geojson(path, "a layer", limits.TERRAIN_BYTES), []
    for kind, coordinates, attributes in geometries(path, data, ("Polygon", "MultiPolygon")):
        try:
            for rings in [coordinates] if kind == "Polygon" else coordinates:
                arrays = [np.array([(x, y) for x, y, *_ in ring], float).reshape(-1, 2) for ring in rings]
                if not all(np.isfinite(ring).all() for ring in arrays):
                    raise ValueError
                polygons += [AttributedPolygon(arrays, attributes)] if arrays else []
        except (TypeError, ValueError, OverflowError):
            raise InputError(
                f"{path}: the coordinates of polygon {len(polygons) + 1} are not rings of points; export it again"
            ) from None
    if not polygons:
        return PolygonFile([], None, False)
    return PolygonFile(polygons, declared_system(path, data), data.get("crs") is not None)


def _read_with_gdal(path: Path) -> PolygonFile:
    try:
        import pyogrio
    except ImportError:
        raise InputError(
            f"{path}: reading this needs pyogrio; run pip install pyogrio, or export it as GeoJSON"
        ) from None
    for part in path.parent.iterdir():  # GDAL opens the other parts of a shapefile by itself.
        if part.name.lower().startswith(f"{path.stem.lower()}."):
            check_readable(part)
    signature = _SIGNATURES[path.suffix.lower()]
    try:
        with path.open("rb") as file:
            if file.read(len(signature)) != signature:
                raise InputError(f"{path}: its content is not that of a {path.suffix} file; export it again")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            layers = [name for name, kind in pyogrio.list_layers(path.absolute()) if _may_hold_areas(kind)]
            if len(layers) > 1:
                raise InputError(f"{path}: it holds the layers {', '.join(layers)}; export one of them alone")
            if not layers:
                return PolygonFile([], None, False)
            header, _, shapes, columns = pyogrio.raw.read(path.absolute(), layer=layers[0], force_2d=True)
        system = MapSystem.named(header["crs"]) if header["crs"] else None
    except Refusal as refusal:
        raise InputError(f"{path}: {refusal.problem}; reproject it") from None
    except (OSError, RuntimeError, UnicodeError) as error:
        raise InputError(
            f"{path}: this cannot be read ({error}); export it again, with all its files"
        ) from None
    names, rows = [name.lower() for name in header["fields"]], [column.tolist() for column in columns]
    polygons = [
        AttributedPolygon(rings, {name: values[index] for name, values in zip(names, rows, strict=True)})
        for index, shape in enumerate(shapes)
        if shape
        for rings in _BinaryShape(shape).polygons()
    ]
    return PolygonFile(polygons, system, system is not None)


def _may_hold_areas(kind: str | None) -> bool:
    return kind is not None and "Point" not in kind and "LineString" not in kind


class _BinaryShape:
    """A geometry in well-known binary, with two coordinates to a point."""

    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    def polygons(self) -> Iterator[list[Array]]:
        order = "<" if self._data[self._at] else ">"
        self._at += 1
        kind = self._count(order)
        if kind == _POLYGON:
            if rings := [self._points(order, self._count(order)) for _ in range(self._count(order))]:
                yield rings
        elif kind > _POLYGON:
            for _ in range(self._count(order)):
                yield from self.polygons()
        else:  # a point or a line is passed over
            self._points(order, 1 if kind == 1 else self._count(order))

    def _count(self, order: str) -> int:
        self._at += 4
        return int(struct.unpack_from(f"{order}I", self._data, self._at - 4)[0])

    def _points(self, order: str, count: int) -> Array:
        points = np.frombuffer(self._data, f"{order}f8", 2 * count, self._at)
        self._at += points.nbytes
        return points.reshape(-1, 2).astype(float)
