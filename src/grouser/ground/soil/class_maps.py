"""A raster of soil classes, placed round the start."""

from pathlib import Path

import numpy as np

from grouser.files import limits
from grouser.files.errors import Refusal
from grouser.ground.layout import GroundLayout
from grouser.ground.soil.reading import SoilLayout
from grouser.ground.soil.regions import ClassGrid
from grouser.ground.terrain.interpolation import grid_points
from grouser.ground.terrain.raster_files.ascii_grids import is_ascii_grid
from grouser.ground.terrain.raster_files.conventions import settle_system
from grouser.ground.terrain.raster_files.reading import RasterFile, open_raster
from grouser.ground.terrain.spec import can_be_copied
from grouser.numerics.structs import Array

_SUFFIXES = (".tif", ".tiff", ".asc")
_LARGEST_MISPLACEMENT = 0.25  # cells
_MOST_NAMED = 20  # classes in a message


def place_classes(soils: SoilLayout, layout: GroundLayout) -> ClassGrid | None:
    """Cells without data, and all that is off the map, have the main soil."""
    if soils.map_file is None:
        return None
    with soils.source.blamed("map"):
        raster = _opened(soils.map_file)
        indices = np.vstack([_soil_indices(strip, soils.classes) for strip in raster.strips()])
        return ClassGrid(indices, _placement(raster, layout))


def classes_in(path: Path) -> list[int]:
    """List the classes that a map holds."""
    found: set[float] = set()
    for strip in _opened(path).strips():
        found.update(np.unique(strip[~np.isnan(strip)])[: limits.SOILS + 1].tolist())
        if len(found) > limits.SOILS or not all(float(value).is_integer() for value in found):
            raise Refusal(
                f"it is no map of classes; give a raster of up to {limits.SOILS} different whole numbers"
            )
    if not found:
        raise Refusal("none of its cells has data; give a raster of classes")
    return sorted(map(int, found))


def _opened(path: Path) -> RasterFile:
    if path.suffix.lower() not in _SUFFIXES and not is_ascii_grid(path):
        raise Refusal("give a GeoTIFF or an ASCII grid of whole numbers", ("file",))
    raster = open_raster(path, has_classes=True)
    if raster.rows * raster.columns > limits.SOIL_MAP_CELLS:
        raise Refusal(f"the map has over {limits.SOIL_MAP_CELLS:g} cells; crop it", ("file",))
    return raster


def soil_files(soils: SoilLayout) -> dict[str, Path]:
    """The map, if it can go into a run folder; one that needs the files beside it is named where it lies."""
    is_portable = soils.map_file and can_be_copied([soils.map_file])
    return {str(soils.map_file.absolute()): soils.map_file} if soils.map_file and is_portable else {}


def _soil_indices(values: Array, classes: dict[int, int]) -> Array:
    indices, is_left = np.zeros(values.shape, np.uint8), ~np.isnan(values)
    for number, soil in classes.items():
        is_in_class = values == number
        indices[is_in_class], is_left[is_in_class] = soil, False
    if is_left.any():
        left = [f"{value:g}" for value in np.unique(values[is_left])[: _MOST_NAMED + 1]]
        named = ", ".join(left[:_MOST_NAMED]) + " and more" * (len(left) > _MOST_NAMED)
        words = f"classes {named}; give each" if len(left) > 1 else f"class {named}; give it"
        raise Refusal(f"the map also holds the {words} a soil", ("classes",))
    return indices


def _placement(raster: RasterFile, layout: GroundLayout) -> Array:
    """A quadratic from the start frame to the raster's cells, which follows a projection over tens of km."""
    cells = grid_points(np.linspace(0, raster.columns, 9), np.linspace(0, raster.rows, 9))
    places = np.column_stack([cells - 0.5, np.ones(len(cells))]) @ raster.to_map.T
    terrain = layout.terrain
    system = settle_system(raster, None, "reproject the map to the terrain's coordinate system")
    if system and system.is_on_earth:
        if terrain is None or not terrain.system.is_on_earth:
            raise Refusal(
                f"the map has a coordinate system ({system.name}), but the ground has no place on the Earth; "
                "run on terrain that has, or save the map without a coordinate system",
                ("file",),
            )
        places = system.converted(places, terrain.system)
    elif system:
        places = places * system.unit / (terrain.system.unit if terrain else 1.0)
    x, y = layout.site.from_file(terrain.on_picture(places) if terrain else places).T
    terms = np.column_stack([x, y, np.ones(len(x)), x * x, x * y, y * y])
    if np.isfinite(terms).all():
        for count in (3, 6):
            sizes = np.abs(terms[:, :count]).max(axis=0)
            to_cell = np.linalg.lstsq(terms[:, :count] / sizes, cells)[0].T / sizes
            misplacement = np.abs(terms[:, :count] @ to_cell.T - cells).max()
            if misplacement < (1e-6 if count == 3 else _LARGEST_MISPLACEMENT):
                return np.pad(to_cell, [(0, 0), (0, 6 - count)])
    raise Refusal("the map reaches too far from the start to be laid flat; crop it", ("file",))
