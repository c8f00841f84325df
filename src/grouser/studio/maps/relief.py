"""The heights and soils under a window of the map, from the same shapes that a run drives on."""

import base64
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from grouser.files.errors import InputError
from grouser.ground.asking import top_heights
from grouser.ground.soil.class_maps import place_classes
from grouser.ground.soil.regions import pack_regions, soils_at
from grouser.ground.terrain.interpolation import grid_points
from grouser.ground.terrain.rasters import RasterTerrain
from grouser.numerics.structs import Array
from grouser.studio.maps.course import LaidCourse

Coordinate = Annotated[float, Field(ge=-1e8, le=1e8)]  # m

_MOST_SAMPLES = 640  # along a side of a window
_COORDINATE_POSTS = 33  # along a side; the page interpolates the file's coordinates between them
# A run holds a raster as small tiles. Over more than so many cells or metres, the raster itself is read instead.
_TILED_CELLS, _TILED_METRES = 500, 1000.0


class Window(BaseModel):
    """Samples that lie `step` apart, row by row from the lower left one."""

    x: Coordinate
    y: Coordinate
    step: Annotated[float, Field(gt=0, le=1e5)]
    columns: Annotated[int, Field(ge=2, le=_MOST_SAMPLES)]
    rows: Annotated[int, Field(ge=2, le=_MOST_SAMPLES)]

    def places(self, count: int | None = None) -> Array:
        """Give every sample's place, or those of a coarser grid with the same corners."""
        x, y = (np.linspace(0, size - 1, count or size) * self.step for size in (self.columns, self.rows))
        return grid_points(self.x + x, self.y + y)


def encoded(values: Array, kind: str) -> str:
    return base64.b64encode(values.astype(kind).tobytes()).decode()


def heights_at(course: LaidCourse, places: Array) -> Array:
    """Give the heights at (n, 2) places of the map, in the file's datum; NaN where the ground is not known.

    Over a wide stretch of a raster they leave out solids, which are too small to be seen there.
    """
    layout, terrain = course.layout, course.terrain
    if layout and not (isinstance(terrain, RasterTerrain) and _is_wide(terrain, places)):
        return layout.heights(course.start.from_map(places)) + layout.datum
    heights = np.zeros(len(places))
    if terrain:
        heights = terrain.heights(np.nan_to_num(course.frame.to_file(places), posinf=1e12, neginf=-1e12))
    if overlays := course.spec.pack_overlays():
        in_anchor = course.anchor.from_map(places)
        heights = heights + sum(top_heights(overlay, in_anchor) for overlay in overlays)
    return heights


def _is_wide(terrain: RasterTerrain, places: Array) -> bool:
    return bool(
        np.ptp(places, axis=0).max() > min(_TILED_CELLS * terrain.mosaic.lattice.cell.min(), _TILED_METRES)
    )


def relief_of(course: LaidCourse, window: Window) -> dict[str, Any]:
    places = window.places()
    heights = heights_at(course, places)
    base = float(np.nan_to_num(np.fmin.reduce(heights)))
    coordinates = course.frame.to_file(window.places(_COORDINATE_POSTS))
    classes = _classes_at(course, places)
    return {
        "window": window.model_dump(),
        "base": base,  # m, from which the heights count, so that single precision holds them
        "heights": encoded(heights - base, "<f4"),
        "soils": None if classes is None else encoded(classes, "u1"),
        "coordinates": encoded(coordinates, "<f8"),
    }


def _classes_at(course: LaidCourse, places: Array) -> Array | None:
    """Look the places up in the soil's raster, if it has one. The page draws the regions over that."""
    try:
        grid = place_classes(course.soils, course.layout) if course.soils and course.layout else None
    except InputError:  # the check of the scenario reports it
        return None
    return soils_at(pack_regions([], grid), course.start.from_map(places)) if grid else None
