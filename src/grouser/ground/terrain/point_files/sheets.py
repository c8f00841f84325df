"""Files of points as sheets of a mosaic, with their coordinate system and their unit of height settled."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from grouser.files.cautions import warn
from grouser.files.errors import InputError
from grouser.files.names import file_of
from grouser.ground.terrain.map_frames import MapSystem
from grouser.ground.terrain.mosaic import MapSheet
from grouser.ground.terrain.point_files.gridding import Gridding, PointGrid
from grouser.ground.terrain.point_files.lidar import lidar_points, lidar_statements
from grouser.ground.terrain.point_files.xyz import on_lattice, read_points
from grouser.ground.terrain.raster_files.conventions import settle_height_scale, settle_system
from grouser.ground.terrain.raster_files.metadata import Metadata
from grouser.ground.terrain.raster_files.projections import read_stated_system
from grouser.ground.terrain.raster_files.reading import RasterFile
from grouser.ground.terrain.raster_files.side_files import read_side_files
from grouser.numerics.structs import Array

_POINTS_HELD = 8_000_000  # Up to so many ground points are read only once; more are read for each pass.
_CRS_REMEDY = 'name its system as in crs = "EPSG:32613", or crs = "local" for plain metres'


@dataclass(frozen=True, eq=False)
class GriddedFile(RasterFile):
    """A raster whose posts are worked out from points when they are asked for."""

    grid: PointGrid = field(kw_only=True)

    def gather(self, columns: Array, rows: Array) -> Array:
        found = np.full(len(rows), np.nan)
        inside = (rows >= 0) & (rows < self.rows) & (columns >= 0) & (columns < self.columns)
        found[inside] = self.grid.posts(columns[inside], rows[inside])
        return found

    def strips(self) -> Iterator[Array]:
        return self.grid.blocks()

    def facts(self) -> dict[str, Any]:
        return {"ground_points": self.grid.count, "widest_gap": self.grid.widest_gap}


def lidar_sheet(
    paths: list[Path],
    crs: MapSystem | None,
    height_unit: float | None,
    classes: tuple[int, ...],
    wanted: Gridding,
) -> MapSheet:
    """Tiles are gridded together, so that they have no seams."""
    settled = [_lidar_conventions(path, crs, height_unit) for path in paths]
    system, scale = settled[0]
    for path, (other, other_scale) in zip(paths, settled, strict=True):
        if (other or MapSystem()).crs != (system or MapSystem()).crs or other_scale != scale:
            raise InputError(
                f"{path}: its coordinate system or its unit of height is not that of {paths[0]}; convert one, or "
                "leave it out"
            )
    stamps = tuple((path.absolute(), path.stat().st_mtime_ns, path.stat().st_size) for path in paths)
    grid = _lidar_grid(tuple(paths), stamps, system or MapSystem(), classes, wanted)
    return _gridded_sheet(paths[0], "lidar", grid, system, scale)


def _lidar_conventions(
    path: Path, crs: MapSystem | None, height_unit: float | None
) -> tuple[MapSystem | None, float]:
    metadata = _with_side_files(path, lidar_statements(path))
    file = _unplaced(
        path, metadata, next(lidar_points(path, range(256), np.zeros(256, int), 1), np.zeros((1, 3)))
    )
    system = settle_system(file, crs, _CRS_REMEDY)
    if system is None:
        warn(
            f"{path} states no coordinate system, so it is read in metres. If it is in feet, set ground.crs."
        )
    systems = [
        system or MapSystem(),
        *filter(None, (read_stated_system(m.crs).system for m in metadata if m.crs)),
    ]
    is_stated = height_unit or any(m.unit for m in metadata) or any(each.vertical_axis for each in systems)
    if not is_stated and systems[0].unit != 1:
        height_unit = systems[0].unit
        warn(
            f"{path} states no unit of height, so its heights are read in that of x and y, which is "
            f"{height_unit:.4g} m. Set ground.height_unit to confirm or change that."
        )
    return system, settle_height_scale(file, systems[0], height_unit) or 1.0


@functools.lru_cache(maxsize=1)
def _lidar_grid(
    paths: tuple[Path, ...], stamps: object, system: MapSystem, classes: tuple[int, ...], wanted: Gridding
) -> PointGrid:
    """A search or a sweep opens its ground many times. `stamps` tell when the files have changed."""
    name = str(paths[0]) + f" and {len(paths) - 1} more" * (len(paths) > 1)
    held: list[Array] = []

    def chunks() -> Iterator[Array]:
        if held:
            yield from held
            return
        counts = np.zeros(256, int)
        kept: list[Array] = []
        for path in paths:
            for points in lidar_points(path, classes, counts):
                kept = [*kept, points] if counts[list(classes)].sum() <= _POINTS_HELD else []
                yield points
        if not counts[list(classes)].any():
            found = (
                ", ".join(f"{counts[kind]} of class {kind}" for kind in np.flatnonzero(counts))
                or "none at all"
            )
            raise InputError(
                f"{name}: it has no points of class {' or '.join(map(str, classes))}, but {found}; classify its "
                "ground, or if those are bare ground already, name them, as in ground.classes = [1]"
            )
        held.extend(kept)

    return PointGrid(name, chunks, system, wanted)


def xyz_sheet(path: Path, crs: MapSystem | None, height_unit: float | None, wanted: Gridding) -> MapSheet:
    """Points on a lattice are its posts. Any others are gridded as lidar is."""
    listed = read_points(path)
    points = listed.points
    metadata = _with_side_files(path, [Metadata(path, unit=listed.height_unit, is_depth=listed.is_depth)])
    file = _unplaced(path, metadata, points)
    system = settle_system(file, crs, _CRS_REMEDY)
    if listed.is_in_degrees:
        system = system or MapSystem.named("EPSG:4326")
    if system and (listed.is_in_degrees or listed.map_unit) and system.is_geographic != listed.is_in_degrees:
        raise InputError(
            f"{path}: the headings of its x and y do not fit {system.name}; change them, or the crs"
        )
    if listed.map_unit:
        if listed.map_unit != 1 and not (listed.height_unit or height_unit):
            raise InputError(
                f"{path}: x and y are headed with a unit, but z is not; head it like z [m] or z [ft]"
            )
        ratio = listed.map_unit / (system or MapSystem()).unit
        points[:, :2] *= 1.0 if abs(ratio - 1) < 1e-5 else ratio  # a map's survey feet are often headed ft
    scale = settle_height_scale(file, system or MapSystem(), height_unit) or 1.0
    if lattice := on_lattice(points):
        heights, to_map = lattice
        rows, columns = heights.shape
        return MapSheet(RasterFile(path, "XYZ", columns, rows, to_map, whole=lambda: heights), system, scale)
    if (
        system is None
        and np.all(np.abs(points[:, :2]) <= (360, 90))
        and np.ptp(points[:, :2], axis=0).max() < 1
    ):
        raise InputError(
            f"{path}: it names no coordinate system, and its x and y look like degrees; {_CRS_REMEDY}"
        )
    grid = PointGrid(str(path), lambda: [points[~np.isnan(points[:, 2])]], system or MapSystem(), wanted)
    warn(
        f"The points of {path} are not a regular grid. All are taken as ground, in cells of {grid.cell:g} m."
    )
    return _gridded_sheet(path, "XYZ", grid, system, scale)


def _with_side_files(path: Path, own: list[Metadata]) -> tuple[Metadata, ...]:
    overriding, completing = read_side_files(file_of(path))
    return tuple(replace(each, to_map=None) for each in (*overriding, *own, *completing))


def _unplaced(path: Path, metadata: tuple[Metadata, ...], points: Array) -> RasterFile:
    """Make a raster of one post, at the first point, on which a file's statements can be weighed."""
    return RasterFile(path, "", 1, 1, np.column_stack([np.eye(2), points[:1, :2].sum(axis=0)]), metadata)


def _gridded_sheet(
    path: Path, driver: str, grid: PointGrid, system: MapSystem | None, scale: float
) -> MapSheet:
    if grid.is_coarsened:
        warn(
            f"The points of {path} span so much ground that they are merged into cells of {grid.cell:g} m, which "
            "hides smaller features. Use fewer tiles, or remove stray points."
        )
    return MapSheet(GriddedFile(path, driver, grid.columns, grid.rows, grid.to_map, grid=grid), system, scale)
