"""A map's rasters, thinned out to the picture that a page shows."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from grouser.files.errors import Refusal
from grouser.ground.terrain.map_frames import MapSystem
from grouser.ground.terrain.raster_files.gdal_access import opened
from grouser.ground.terrain.raster_files.metadata import to_posts
from grouser.numerics.structs import Array
from grouser.results.page import packed
from grouser.studies.mobility.grid import CellGrid
from grouser.studies.mobility.products import folder as names
from grouser.studies.mobility.products.folder import StoredMap
from grouser.studies.mobility.products.rasters import GDAL_CACHE
from grouser.studies.mobility.products.styles import NO_GO_COLOUR, speed_stops
from grouser.studies.mobility.reasons import Reason

_MOST_CELLS = 700_000  # in a picture
_SPEED_UNIT = 0.002  # m/s in one step of a picture's speeds
_SLOPE_UNIT = 0.001


@contextlib.contextmanager
def stored_raster(path: Path) -> Iterator[Any]:
    import rasterio

    with rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE), opened(path, "GTiff") as file:
        yield file


def grid_of(stored: StoredMap) -> CellGrid:
    with stored_raster(stored.folder / names.SPEED) as file:
        system = MapSystem()
        with contextlib.suppress(Refusal):
            system = MapSystem.named(file.crs.to_wkt()) if file.crs else system
        return CellGrid(system, to_posts(np.reshape(file.transform[:6], (2, 3))), file.height, file.width)


def picture_of(stored: StoredMap, label: str) -> dict[str, Any]:
    """Give a map as `mobility.js` draws it. Each of the picture's cells is one of the grid's, and no mean."""
    grid = grid_of(stored)
    stride = math.ceil(math.sqrt(grid.rows * grid.columns / _MOST_CELLS))

    def thinned(name: str) -> Array:
        with stored_raster(stored.folder / name) as file:
            shape = (file.count, math.ceil(grid.rows / stride), math.ceil(grid.columns / stride))
            cells = np.empty(shape, file.dtypes[0])
            for rows, columns in grid.blocks():
                window = file.read(window=((rows.start, rows.stop), (columns.start, columns.stop)))
                kept = window[:, -rows.start % stride :: stride, -columns.start % stride :: stride]
                row, column = math.ceil(rows.start / stride), math.ceil(columns.start / stride)
                cells[:, row : row + kept.shape[1], column : column + kept.shape[2]] = kept
            return cells

    def counted(values: Array, unit: float) -> dict[str, Any]:
        return packed(np.minimum(np.ceil(np.nan_to_num(values) / unit - 1e-3), 2**15 - 1).astype(np.int16))

    speeds = thinned(names.SPEED)
    arrays = {
        "speeds": counted(speeds, _SPEED_UNIT),
        "reasons": packed(np.concatenate([thinned(name) for name in names.REASONS.values()])),
        "shade": packed(thinned(names.HILLSHADE)),
        "slope": counted(thinned(names.SLOPE), _SLOPE_UNIT),
    }
    if "expected_go_share" in stored.summary:
        arrays["chance"] = counted(thinned(names.CHANCE), 0.01)
    return {
        "label": label,
        "rows": speeds.shape[1],
        "columns": speeds.shape[2],
        "stride": stride,
        "steps": grid.central_steps.tolist(),
        "placement": grid.placement.tolist(),
        "is_geographic": grid.system.is_geographic,
        "fastest": np.nan_to_num(speeds).max(axis=(1, 2)).tolist(),
        "route": stored.curves.get("route"),
        "arrays": arrays,
    }


def legend() -> dict[str, Any]:
    """Give what all pictures of a page share."""
    return {
        "speed_unit": _SPEED_UNIT,
        "slope_unit": _SLOPE_UNIT,
        "no_go": NO_GO_COLOUR,
        "ramp": [[share, colour] for share, colour, _ in speed_stops(1.0)[1:]],
        "reasons": {
            reason.value: ["no-go: " * reason.is_no_go + reason.text, reason.colour] for reason in Reason
        },
    }
