"""The ground tables that name a terrain file."""

import contextlib
import re
from abc import abstractmethod
from collections.abc import Collection, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field, PlainValidator

from grouser.files import limits
from grouser.files.cautions import collecting, warn
from grouser.files.confinement import check_readable
from grouser.files.errors import InputError, Refusal
from grouser.files.names import TABLE_SUFFIXES, file_of
from grouser.files.specs import ONE_OR_MORE, Angle, DataFile, quantity, whole
from grouser.files.stamps import Stamps, stamps_of
from grouser.files.text import note_read, noting_reads
from grouser.files.units import NUMBER, split_quantity, to_si, unit_factor
from grouser.ground.overlays import GroundSpec
from grouser.ground.terrain.base import Terrain
from grouser.ground.terrain.map_frames import MapSystem
from grouser.ground.terrain.mesh_files.reading import MESH_FORMATS
from grouser.ground.terrain.meshes import MeshTerrain
from grouser.ground.terrain.mosaic import MapSheet, Mosaic
from grouser.ground.terrain.overlaps import warn_of_disagreement
from grouser.ground.terrain.point_files.gridding import Gridding
from grouser.ground.terrain.point_files.lidar import GROUND_CLASS, LIDAR_SUFFIXES
from grouser.ground.terrain.point_files.sheets import GriddedFile, lidar_sheet, xyz_sheet
from grouser.ground.terrain.raster_files.ascii_grids import is_ascii_grid
from grouser.ground.terrain.raster_files.conventions import settle_height_scale, settle_system
from grouser.ground.terrain.raster_files.images import IMAGE_DRIVERS, open_image
from grouser.ground.terrain.raster_files.reading import RASTER_DRIVERS, open_raster
from grouser.ground.terrain.raster_files.side_files import has_side_files
from grouser.ground.terrain.rasters import RasterTerrain
from grouser.ground.terrain.roads import RoadTerrain
from grouser.numerics.structs import Array

_POINT_SUFFIXES = (*LIDAR_SUFFIXES, ".xyz")
SUFFIXES: dict[str, Collection[str]] = {
    "raster": (*RASTER_DRIVERS, *_POINT_SUFFIXES),
    "image": IMAGE_DRIVERS,
    "mesh": MESH_FORMATS,
    "road": (".crg",),
}

_PAIR = re.compile(rf"\s*({NUMBER})(?:\s*,\s*|\s+)({NUMBER})\s*")
_MOST_COPIED = 2
_CRS_REMEDY = (
    'reproject the file, or name its system as in crs = "EPSG:32613", or crs = "local" for plain metres'
)
_FOLDER_DEPTH = 3  # DTED is filed as dted/w080/n43.dt0
_MOST_KEPT = 2  # terrains that stay open


@dataclass(frozen=True)
class _OpenTerrain:
    terrain: Terrain
    warnings: list[str]  # that opening it raised
    files: set[Path]
    stamps: Stamps


OpenTerrains = dict[str, _OpenTerrain]
_KEPT: ContextVar[OpenTerrains | None] = ContextVar("kept", default=None)


@contextlib.contextmanager
def keeping_open(kept: OpenTerrains) -> Iterator[None]:
    """Within this block, a terrain in `kept` is not read again unless its keys or any of its files have changed."""
    token = _KEPT.set(kept)
    try:
        yield
    finally:
        _KEPT.reset(token)


def read_place(value: Any) -> Any:
    """A pair of numbers, each with the unit that it was given, if any."""
    if isinstance(value, str) and (pair := _PAIR.fullmatch(value)):
        value = pair.groups()
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise Refusal("give two values: [latitude, longitude], [x, y], or [u, v] on a road")
    place = tuple(split_quantity(part, "m") for part in value)
    for number, _ in place:
        to_si(number, "")
    return place


def _read_length_unit(value: Any) -> float:
    if not isinstance(value, str) or not value:
        raise Refusal('give a unit of length in quotes, such as "mm" or "ft"')
    return unit_factor(value, "m")


def read_system(value: Any) -> MapSystem:
    if not isinstance(value, str) or not re.fullmatch(r"local|(?i:EPSG):\d{1,6}", value):
        raise Refusal('give a code such as "EPSG:32613", or "local" for a plain grid in metres')
    return MapSystem.named(value)


_LengthUnit = Annotated[float, BeforeValidator(_read_length_unit)]
_Voids = Literal["stop", "fill"]


class TerrainSpec(GroundSpec):
    # under the centre of gravity, in the file's coordinates; default: chosen
    start: Annotated[tuple[tuple[float, str], ...], PlainValidator(read_place)] | None = None
    heading: Angle | None = None  # at the start; default: chosen

    @abstractmethod
    def _open(self) -> Terrain: ...

    def open(self) -> Terrain:
        kept = _KEPT.get()
        if kept is None:
            return self._open()
        own = {key: value for key, value in self if key not in TerrainSpec.model_fields}
        named = own["file"] if isinstance(own["file"], list) else [own["file"]]
        tiles = [_rasters_in(name) for name in named if name.is_dir() and isinstance(self, RasterSpec)]
        key = repr((own, sorted(self.model_fields_set & own.keys()), tiles))
        found = kept.pop(key, None)
        if found is None or found.stamps != stamps_of(found.files):
            with collecting() as warnings, noting_reads() as files:
                terrain = self._open()
            found = _OpenTerrain(terrain, warnings, files, stamps_of(files))
        for oldest in list(kept)[: 1 - _MOST_KEPT]:
            del kept[oldest]
        kept[key] = found
        for path in found.files:
            note_read(path)
        for warning in found.warnings:
            warn(warning)
        return found.terrain

    def start_in(self, unit: str) -> Array | None:
        """The start in `unit`, which is the file's own and is that of a bare number."""
        if self.start is None:
            return None
        try:
            return np.array([number * unit_factor(given or unit, unit) for number, given in self.start])
        except Refusal as refusal:
            raise Refusal(refusal.problem, ("start",)) from None


class RasterSpec(TerrainSpec):
    kind: Literal["raster"]  # elevation data: a grid, a lidar cloud or a list of points
    # or a folder of them
    file: Annotated[list[DataFile], Field(min_length=1, max_length=limits.RASTER_FILES), ONE_OR_MORE]
    voids: _Voids = "stop"  # whether a run stops at missing data, or it is bridged
    # such as "EPSG:32613", or "local" for metres; default: that of the file or its side files, else local
    crs: Annotated[Any, PlainValidator(read_system)] = None  # a MapSystem
    # required if a map in feet states none; default: the file's own, else metres
    height_unit: _LengthUnit | None = None
    # of the grid that is made from lidar or scattered points; default: about their spacing
    cell: Annotated[float, quantity("m", least=0.01, most=1e4)] | None = None
    # between such points that is bridged, while a wider one is a void; default: 10 m, or 4 spacings if that is more
    widest_gap: Annotated[float, quantity("m", above=0)] | None = None
    # of the lidar points that are ground
    classes: Annotated[tuple[Annotated[int, whole(0, 255)], ...], Field(min_length=1), ONE_OR_MORE] = (
        GROUND_CLASS,
    )

    def _open(self) -> Terrain:
        paths = [path for name in self.file for path in (_rasters_in(name) if name.is_dir() else [name])]
        sheets = self._sheets([_checked(path, "raster") for path in dict.fromkeys(paths)])
        name = str(self.file[0]) + (f" and {len(self.file) - 1} more" if len(self.file) > 1 else "")
        mosaic = Mosaic(sheets, self.voids == "fill")
        warn_of_disagreement(mosaic)
        return RasterTerrain(name, mosaic)

    def _sheets(self, paths: list[Path]) -> list[MapSheet]:
        clouds = [path for path in paths if path.suffix.lower() in LIDAR_SUFFIXES]
        lists = [path for path in paths if _is_point_list(path)]
        sheets, without_unit = self._point_sheets(clouds, lists), []
        for path in (path for path in paths if path not in clouds and path not in lists):
            file = open_raster(path)
            system = settle_system(file, self.crs, _CRS_REMEDY)
            scale = settle_height_scale(file, system or MapSystem(), self.height_unit)
            sheets.append(MapSheet(file, system, scale or 1.0))
            if scale is None:
                without_unit.append(path)
        in_other_units = [sheet.file.path for sheet in sheets if sheet.scale != 1]
        if without_unit and in_other_units:
            warn(
                f"{without_unit[0]} states no unit of height and is read in metres upwards, unlike "
                f"{in_other_units[0]}. If they are alike, set ground.height_unit."
            )
        return sheets

    def _point_sheets(self, clouds: list[Path], lists: list[Path]) -> list[MapSheet]:
        wanted = Gridding(self.cell, self.widest_gap)
        sheets = [xyz_sheet(path, self.crs, self.height_unit, wanted) for path in lists]
        if clouds:
            sheets.append(lidar_sheet(clouds, self.crs, self.height_unit, tuple(set(self.classes)), wanted))
        elif "classes" in self.model_fields_set:
            raise Refusal("only lidar points have classes, so this has no effect; remove it", ("classes",))
        for key in ("cell", "widest_gap"):
            if getattr(self, key) and not any(isinstance(sheet.file, GriddedFile) for sheet in sheets):
                remedy = 'remove it, or read a height map with kind = "image"'
                raise Refusal(f"the file is a grid already, so this has no effect; {remedy}", (key,))
        return sheets


class ImageSpec(TerrainSpec):
    kind: Literal["image"]  # a height map
    file: DataFile  # in grey
    # the size of a pixel; default: Required
    cell: Annotated[float, quantity("m", above=0, most=1e4)] | None = None
    # from black to white; default: Required
    height_range: Annotated[float, quantity("m", above=0, most=2e4)] | None = None
    voids: _Voids = "stop"  # whether a run stops at missing data, or it is bridged

    def _open(self) -> Terrain:
        path = _checked(self.file, "image")
        if self.cell is None or self.height_range is None:
            raise InputError(
                f"{path}: an image has no scale; set ground.cell to the size of a pixel, and ground.height_range to "
                "the height of white over black"
            )
        sheet = MapSheet(open_image(path, self.cell), MapSystem(), self.height_range)
        return RasterTerrain(str(path), Mosaic([sheet], self.voids == "fill"))


class MeshSpec(TerrainSpec):
    kind: Literal["mesh"]  # triangles, as seen from above
    file: DataFile  # OBJ, STL or glTF
    unit: _LengthUnit | None = None  # of its coordinates; default: `"m"`
    up: Literal["y", "z"] | None = None  # with y up, the file's -z becomes y; default: y for glTF, else z

    def _open(self) -> Terrain:
        return MeshTerrain(_checked(self.file, "mesh"), self.unit, self.up)


class RoadSpec(TerrainSpec):
    kind: Literal["road"]  # an OpenCRG road
    file: DataFile  # text or binary
    voids: _Voids = "stop"  # whether a run stops at missing data, or it is bridged

    def _open(self) -> Terrain:
        return RoadTerrain(_checked(self.file, "road"), self.voids == "fill")


TERRAIN_SPECS: dict[str, type[TerrainSpec]] = {
    "raster": RasterSpec,
    "image": ImageSpec,
    "mesh": MeshSpec,
    "road": RoadSpec,
}


def can_be_copied(paths: Collection[Path]) -> bool:
    """Whether a ground's files would mean the same alone and under other names, and are few."""
    is_bound = (
        path.suffix.lower() in (".hgt", ".gltf") or has_side_files(path) for path in paths if path.name
    )
    return len(paths) <= _MOST_COPIED and not any(is_bound)


def _checked(path: Path, kind: str) -> Path:
    if not file_of(path).exists():
        raise InputError(f"{path}: there is no such file; check the path")
    is_table = kind == "raster" and file_of(path).suffix.lower() in TABLE_SUFFIXES
    if path.suffix.lower() not in SUFFIXES[kind] and not is_table:
        raise InputError(f"{path}: this is no {kind} file; give one that ends in {', '.join(SUFFIXES[kind])}")
    return path


def _is_point_list(path: Path) -> bool:
    return file_of(path).suffix.lower() in (".xyz", *TABLE_SUFFIXES) and not is_ascii_grid(path)


def _rasters_in(folder: Path) -> list[Path]:
    """Files of points count only in a folder that has no rasters, which were probably made from them."""
    if found := _files_in(folder, RASTER_DRIVERS) or _files_in(folder, _POINT_SUFFIXES):
        return found
    raise InputError(
        f"{folder}: the folder holds no raster ({', '.join(SUFFIXES['raster'])}); check the path"
    )


def _files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    found: list[Path] = []
    for depth in range(1, _FOLDER_DEPTH + 1):
        for path in folder.glob("/".join("*" * depth)):
            is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
            if path.suffix.lower() in suffixes and not is_hidden:
                check_readable(path)
                found.append(path)
            if len(found) > limits.RASTER_FILES:
                raise InputError(
                    f"{folder}: it holds over {limits.RASTER_FILES} rasters; name a smaller folder"
                )
    return sorted(found)
