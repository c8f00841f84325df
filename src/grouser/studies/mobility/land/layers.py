"""A raster or polygons in any coordinate system, read at the centres of a grid's cells."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from grouser.files.errors import InputError
from grouser.ground.terrain.interpolation import grid_points
from grouser.ground.terrain.map_frames import MapSystem
from grouser.ground.terrain.mosaic import MapSheet
from grouser.ground.terrain.raster_files.ascii_grids import is_ascii_grid
from grouser.ground.terrain.raster_files.conventions import settle_system
from grouser.ground.terrain.raster_files.reading import open_raster
from grouser.numerics.structs import Array
from grouser.studies.mobility.grid import MapGrid
from grouser.studies.mobility.land.polygon_files import (
    POLYGON_SUFFIXES,
    AttributedPolygon,
    PolygonFile,
    read_polygons,
)

_RASTER_SUFFIXES = (".tif", ".tiff", ".asc")
_FAR = 1e9  # cells; it stands in for a place that a projection cannot reach
_PIECES = 400  # into which an edge as long as the map is cut, so that it can bend in another projection


class Layer(ABC):
    path: Path
    unit: str = ""  # of its values, if it states one

    @abstractmethod
    def values(self, rows: range, columns: range) -> Array:
        """Give a number for each cell, or NaN where the layer has nothing. `label` says what it stands for."""

    def label(self, value: float) -> Any:
        return value


def open_layer(name: Path, grid: MapGrid, usual_attributes: Sequence[str]) -> Layer:
    """Open a layer. The name of a file of polygons may end in #ATTRIBUTE; otherwise a usual one is looked for."""
    file, mark, attribute = str(name).rpartition("#")
    if mark and Path(file).suffix.lower() in POLYGON_SUFFIXES:
        return PolygonLayer(Path(file), grid, [attribute.lower()], is_named=True)
    if name.suffix.lower() in POLYGON_SUFFIXES:
        return PolygonLayer(name, grid, usual_attributes, is_named=False)
    if not name.is_file():
        raise InputError(f"{name}: there is no such file; check the path")
    if name.suffix.lower() in _RASTER_SUFFIXES or is_ascii_grid(name):
        return RasterLayer(name, grid)
    raise InputError(
        f"{name}: this kind of file is not known as a layer; give a raster ({', '.join(_RASTER_SUFFIXES)}) or "
        f"polygons ({', '.join(POLYGON_SUFFIXES)})"
    )


def _matched(path: Path, system: MapSystem | None, grid: MapGrid) -> MapSystem:
    """Give the system in which to read a layer. One that has no place on the Earth shares the terrain's."""
    if system is None or not system.is_on_earth:
        return grid.system
    if not grid.system.is_on_earth:
        raise InputError(
            f"{path} is in {system.name}, but {grid.terrain.name} has no place on the Earth; name the terrain's "
            "system with ground.crs, or save the layer without one"
        )
    return system


class RasterLayer(Layer):
    def __init__(self, path: Path, grid: MapGrid) -> None:
        self.path, self._grid = path, grid
        file = open_raster(path, has_classes=True)
        system = settle_system(file, None, "reproject the layer to the terrain's coordinate system")
        self._sheet = MapSheet(file, _matched(path, system, grid))
        self.unit = next((each.unit for each in file.metadata if each.unit), "")
        self.cell = float(self._sheet.cell.max())  # m

    def values(self, rows: range, columns: range) -> Array:
        places = self._grid.smoothly(self._own_places, rows, columns).reshape(-1, 2)
        # A centre that lies on the border of two pixels must not go to either by rounding errors.
        nearest = np.floor(places + 0.500001).astype(int)
        return self._sheet.file.gather(*nearest.T).reshape(len(rows), len(columns))

    def _own_places(self, places: Array) -> Array:
        converted = self._grid.system.converted(self._grid.to_map(places), self._sheet.system)
        with np.errstate(invalid="ignore"):
            own = self._sheet.from_map(converted)
        return np.asarray(np.clip(np.nan_to_num(own, nan=_FAR), -_FAR, _FAR))


class PolygonLayer(Layer):
    """Where polygons overlap, the later one counts."""

    def __init__(self, path: Path, grid: MapGrid, attributes: Sequence[str], is_named: bool) -> None:
        self.path = path
        file = read_polygons(path)
        attribute = _chosen_attribute(path, file.polygons, attributes, is_named)
        system = _matched(path, _system_of(file, grid), grid)
        low, high = _surroundings(grid, system)
        numbers: dict[Any, int] = {}
        self._shapes: list[tuple[list[Array], int]] = []  # the rings on the grid, and the number of the label
        for polygon in file.polygons:
            label = polygon.attributes.get(attribute)
            if isinstance(label, list | dict):
                raise InputError(
                    f"{path}: the attribute {attribute} holds lists; give one value to a polygon"
                )
            if label is None or label != label:  # the latter is NaN, which stands for null among numbers
                continue
            rings = [_clipped(_near(ring, system, (low + high) / 2), low, high) for ring in polygon.rings]
            if len(rings[0]) >= 3:
                cut = (_in_pieces(ring, math.dist(low, high) / _PIECES) for ring in rings if len(ring) >= 3)
                placed = [grid.from_map(system.converted(ring, grid.system)) for ring in cut]
                self._shapes.append((placed, numbers.setdefault(label, len(numbers))))
        self._labels = list(numbers)
        outlines = [rings[0] for rings, _ in self._shapes]
        self._lows = np.array([outline.min(axis=0) for outline in outlines]).reshape(-1, 2)
        self._highs = np.array([outline.max(axis=0) for outline in outlines]).reshape(-1, 2)

    def values(self, rows: range, columns: range) -> Array:
        from rasterio.features import rasterize
        from rasterio.transform import Affine

        is_near = (self._highs >= (columns[0], rows[0])) & (self._lows <= (columns[-1], rows[-1]))
        shapes = [
            ({"type": "Polygon", "coordinates": [ring.tolist() for ring in rings]}, number)
            for rings, number in map(self._shapes.__getitem__, np.flatnonzero(is_near.all(axis=1)))
        ]
        if not shapes:
            return np.full((len(rows), len(columns)), np.nan)
        corner = Affine.translation(columns.start - 0.5, rows.start - 0.5)
        numbers = rasterize(shapes, (len(rows), len(columns)), fill=-1, transform=corner, dtype="int32")
        return np.where(numbers < 0, np.nan, numbers)

    def label(self, value: float) -> Any:
        return self._labels[int(value)]


def _chosen_attribute(
    path: Path, polygons: list[AttributedPolygon], wanted: Sequence[str], is_named: bool
) -> str:
    names = list(dict.fromkeys(name for polygon in polygons for name in polygon.attributes))
    if found := [name for name in wanted if name in names]:
        return found[0]
    if len(names) == 1 and not is_named:
        return names[0]
    if not names:
        raise InputError(f"{path}: its polygons have no attributes; give each one named {wanted[0]}")
    raise InputError(
        f"{path}: its polygons have no attribute {wanted[0]}; name one of {', '.join(names)} after the file, "
        f"as in {path.name}#{names[0]}"
    )


def _system_of(file: PolygonFile, grid: MapGrid) -> MapSystem | None:
    """GeoJSON that states no system is in WGS 84, unless it cannot be."""
    if file.is_system_stated:
        return file.system
    are_degrees = all(np.all(np.abs(polygon.rings[0]) <= (360, 90)) for polygon in file.polygons)
    return file.system if are_degrees and grid.system.is_on_earth else None


def _surroundings(grid: MapGrid, system: MapSystem) -> tuple[Array, Array]:
    """Give the corners of a box that holds the grid amply, in another system."""
    cells = grid_points(*(np.linspace(0, size - 1, 9) for size in (grid.columns, grid.rows)))
    places = grid.system.converted(grid.to_map(cells), system)
    places = places[np.isfinite(places).all(axis=1)]
    if not len(places):
        return np.zeros(2), np.zeros(2)
    if system.is_geographic:
        places[:, 0] = places[0, 0] + (places[:, 0] - places[0, 0] + 180) % 360 - 180
    margin = 0.05 * np.ptp(places, axis=0)
    return places.min(axis=0) - margin, places.max(axis=0) + margin


def _near(ring: Array, system: MapSystem, middle: Array) -> Array:
    """Move a ring by whole turns of longitude, so that it lies as near as it can to a place."""
    if not (system.is_geographic and len(ring)):
        return ring
    turns = np.round(((ring[:, 0].min() + ring[:, 0].max()) / 2 - middle[0]) / 360)
    return np.asarray(ring - (360 * turns, 0))


def _clipped(ring: Array, low: Array, high: Array) -> Array:
    """Cut off what lies outside a box (Sutherland and Hodgman, 1974), where another projection may not reach."""
    for axis in (0, 1):
        for sign, bound in ((1, low[axis]), (-1, high[axis])):
            depth = sign * (ring[:, axis] - bound)
            if (depth >= 0).all():
                continue
            following, next_depth = np.roll(ring, -1, axis=0), np.roll(depth, -1)
            crosses = (depth >= 0) != (next_depth >= 0)
            shares = np.divide(depth, depth - next_depth, out=np.zeros(len(ring)), where=crosses)
            points = np.stack([ring, ring + shares[:, None] * (following - ring)], axis=1)
            ring = points[np.column_stack([depth >= 0, crosses])]
    return ring


def _in_pieces(ring: Array, longest: float) -> Array:
    """Close a ring, and cut its edges into pieces."""
    closed = np.vstack([ring, ring[:1]])
    counts = np.maximum(np.ceil(np.hypot(*np.diff(closed, axis=0).T) / (longest or 1.0)), 1)
    corners = np.concatenate([[0], np.cumsum(counts)])
    return np.column_stack([np.interp(np.arange(corners[-1] + 1), corners, values) for values in closed.T])
