"""Writing a map's GeoTIFFs block by block, and adding up its figures on the way."""

import contextlib
import errno
import math
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from grouser.numerics.structs import Array
from grouser.studies.mobility.field import DIRECTIONS, Block, SpeedField
from grouser.studies.mobility.grid import TILE, CellGrid, areas_of
from grouser.studies.mobility.products import folder as names
from grouser.studies.mobility.products import styles
from grouser.studies.mobility.reasons import NO_DATA, Reason
from grouser.studies.mobility.statistics import SpeedShares

GDAL_CACHE = (
    64 * 2**20
)  # bytes; by default GDAL would keep tiles in up to a twentieth of the machine's memory

_LIGHT = (-0.5, 0.5, math.sqrt(0.5))  # east, north and up: from the north-west, 45 degrees high


@dataclass
class MapTotals:
    speeds: dict[str, SpeedShares] = field(
        default_factory=lambda: {name: SpeedShares() for name in DIRECTIONS}
    )
    reasons: Counter[Reason] = field(default_factory=Counter)  # m2 for each, omnidirectional
    likely_area: float | None = None  # m2, each cell's times its chance of go; None if no soil has a range
    fastest: float = 0.0  # m/s, omnidirectional


def write_rasters(speeds: SpeedField, folder: Path, progress: Callable[[float], None]) -> MapTotals:
    import rasterio
    from rasterio._err import CPLE_BaseError

    has_ranges = any(curves.samples for curves in speeds.capability.soils.values())
    totals, blocks = MapTotals(likely_area=0.0 if has_ranges else None), list(speeds.grid.blocks())
    try:
        with contextlib.ExitStack() as stack:
            stack.enter_context(rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE, GDAL_PAM_ENABLED="NO"))
            files = {
                name: stack.enter_context(file)
                for name, file in _created(speeds.grid, folder, has_ranges).items()
            }
            for index, (rows, columns) in enumerate(blocks):
                progress(index / len(blocks))
                window = (rows.start, rows.stop), (columns.start, columns.stop)
                for name, bands in _mapped(speeds.block(rows, columns), totals).items():
                    files[name].write(np.asarray(bands, files[name].dtypes[0]), window=window)
    except (rasterio.errors.RasterioError, CPLE_BaseError) as error:
        raise OSError(errno.EIO, str(error)) from None
    looks = {
        names.SPEED: styles.speed_stops(totals.fastest),
        names.SLOPE: styles.SLOPE_STOPS,
        names.CHANCE: styles.CHANCE_STOPS,
    }
    for name in files.keys() - {names.HILLSHADE}:
        style = styles.ramp_style(looks[name]) if name in looks else styles.reason_style()
        (folder / name).with_suffix(".qml").write_text(style, encoding="utf-8")
    return totals


def _mapped(block: Block, totals: MapTotals) -> dict[str, list[Array]]:
    """Give the bands of each file for a block, and add the block to the totals."""
    directions, has_data = block.directions(), block.has_data
    areas = areas_of(block.steps)[has_data].astype(float)
    for name, (speed, _) in directions.items():
        totals.speeds[name].add(speed[has_data], areas)
    speed, reason = directions["omni"]
    totals.fastest = max(totals.fastest, float(speed[has_data].max(initial=0.0)))
    sums = np.bincount(reason[has_data], areas).tolist()
    totals.reasons.update({Reason(number): area for number, area in enumerate(sums) if area})
    lit = (_LIGHT[2] - _LIGHT[0] * block.slope_east - _LIGHT[1] * block.slope_north) / np.hypot(
        1, block.slope
    )
    bands = {
        names.SPEED: [speed for speed, _ in directions.values()],
        **{names.REASONS[name]: [reason] for name, (_, reason) in directions.items()},
        names.SLOPE: [block.slope],
        names.HILLSHADE: [np.where(has_data, 1.5 + 254 * np.clip(lit, 0, 1), 0)],
    }
    if totals.likely_area is not None:
        bands[names.CHANCE] = [chance := block.chance()]
        totals.likely_area += float(chance[has_data] @ areas)
    return bands


def _created(grid: CellGrid, folder: Path, has_ranges: bool) -> dict[str, Any]:
    files = {
        names.SPEED: _create(grid, folder / names.SPEED, DIRECTIONS, np.nan, "m/s"),
        names.SLOPE: _create(grid, folder / names.SLOPE, ("rise over run",), np.nan),
        names.HILLSHADE: _create(grid, folder / names.HILLSHADE, ("hillshade",), 0),
    }
    if has_ranges:
        files[names.CHANCE] = _create(grid, folder / names.CHANCE, ("chance of go",), np.nan)
    for direction, name in names.REASONS.items():
        files[name] = file = _create(grid, folder / name, (f"reason, {direction}",), NO_DATA, palette=True)
        file.update_tags(1, **{f"REASON_{reason.value}": reason.text for reason in Reason})
    return files


def _create(
    grid: CellGrid, path: Path, bands: tuple[str, ...], void: float, unit: str = "", palette: bool = False
) -> Any:
    import rasterio
    from rasterio.transform import Affine

    corner = grid.to_map(np.array([[-0.5, -0.5]]))[0]
    transform = Affine(*np.column_stack([grid.placement[:, :2], corner]).ravel().tolist())
    crs = grid.system.crs
    layout = {"tiled": True, "blockxsize": TILE, "blockysize": TILE, "interleave": "band"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        file = rasterio.open(
            path.absolute(),
            "w",
            "GTiff",
            grid.columns,
            grid.rows,
            len(bands),
            (crs.to_2d() if grid.system.vertical_axis else crs).to_wkt() if crs else None,
            transform,
            "float32" if math.isnan(void) else "uint8",
            void,
            compress="deflate",
            zlevel=1,
            bigtiff="if_safer",
            **layout,
        )
    file.descriptions = bands
    if unit:
        file.units = [unit] * len(bands)
    if palette:
        file.write_colormap(1, styles.reason_palette())
    return file
