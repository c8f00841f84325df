"""Mobility maps for a scenario: making one, the command that makes the same, and its cells under a window."""

import shlex
from pathlib import Path
from typing import Any, Literal

import numpy as np
import tomlkit

from grouser.engine.setup import Override
from grouser.files.documents import Document, parse_key
from grouser.files.errors import InputError
from grouser.ground.overlays import GroundSpec
from grouser.ground.terrain.rasters import RasterTerrain
from grouser.numerics.structs import Array
from grouser.studies.mobility.grid import CellGrid
from grouser.studies.mobility.options import CASE_KEYS
from grouser.studies.mobility.products import folder as names
from grouser.studies.mobility.products.pictures import grid_of, legend, stored_raster
from grouser.studies.mobility.products.wording import headline_rows
from grouser.studies.mobility.reasons import NO_DATA
from grouser.studio.jobs.worker import JobLine
from grouser.studio.maps.course import LaidCourse
from grouser.studio.maps.gestures import Place
from grouser.studio.maps.relief import Window, encoded
from grouser.studio.maps.revision import rebased

Band = Literal["omni", "up", "down", "across"]

_NOT_OF_THE_TERRAIN = {"start", "heading", *GroundSpec.model_fields}
_OPTIONS = ("ground", "soil", "friction", "driveline", "gravity", "land_cover", "top_speed")


def map_keys(course: LaidCourse, options: Document, ends: tuple[Place, Place] | None) -> Document:
    """Give the dotted keys of a scenario's map, with files as they are named from the working folder.

    The scenario's track model is left out, since links would take very much longer than the map's own bands.
    """
    request, shape = course.request, course.shape
    data, folder = request.source.data, request.source.folder
    if not isinstance(course.terrain, RasterTerrain):
        raise InputError("A mobility map needs a grid of heights; choose an elevation file as the terrain.")
    if not isinstance(data.get("vehicle"), str):
        raise request.source.error(("vehicle",), "a mobility map needs the vehicle's name or its own file")
    if course.soils is None:
        raise InputError(course.problems[0])
    terrain = rebased(
        {k: v for k, v in shape.data.items() if k not in _NOT_OF_THE_TERRAIN}, shape.folder, Path()
    )
    keys = rebased({key: data[key] for key in (*CASE_KEYS, "friction") if key in data}, folder, Path())
    keys.pop("tracks", None)
    files = terrain.pop("file")
    keys |= {"ground": files} if isinstance(files, str) else {"ground": files[0], "ground.file": files}
    keys |= {f"ground.{key}": value for key, value in terrain.items()}
    keys["soil"] = _main_soil(course)
    if course.soils.main.spec.kind != "firm" and not course.soils.map_file:
        keys.pop("friction", None)
    for override in request.nested:
        if override.path[0] in CASE_KEYS:
            keys[".".join(map(str, override.path))] = override.value
    keys |= options
    if ends:
        start, end = (course.frame.typed(place, 0.01) for place in course.frame.to_file(ends))
        keys |= {"start": start, "end": end}
    return dict(keys)


def _main_soil(course: LaidCourse) -> Any:
    """Zones are measured from a start, which a map lacks. So it has the main soil, with any raster of classes."""
    assert course.soils
    source = course.soils.source
    if not source.prefix and not source.options and not course.soils.polygons and not course.soils.cell:
        return rebased(course.request.source.data.get("soil", source.name), course.source.folder, Path())
    table = {key: value for key, value in source.data.items() if key not in ("format", "regions", "cell")}
    table = rebased(table, source.folder, Path())
    return table["base"] if table.keys() == {"base"} else table


def command_for(keys: Document, out: str) -> str:
    words = ["grouser", "mobility", keys["vehicle"]]
    for key, value in keys.items():
        if key in ("start", "end"):
            words += ["--from" if key == "start" else "--to", *map(repr, value)]
        elif key in _OPTIONS and not isinstance(value, dict | list):
            words += [f"--{key.replace('_', '-')}", str(value)]
        elif key != "vehicle":
            words += ["--set", f"{key}={_inline(value).as_string()}"]
    return shlex.join([*words, "--out", out])


def _inline(value: Any) -> Any:
    if not isinstance(value, dict | list):
        return tomlkit.item(value)
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    table = tomlkit.inline_table()
    table.update({key: _inline(item) for key, item in value.items()})
    return table


def make_for(line: JobLine, keys: Document, out: str) -> None:
    """Make the map, as a job."""
    from grouser.studies.dispatching.workers import Cluster
    from grouser.studies.mobility.options import read_request
    from grouser.studies.mobility.study import make_map

    def progress(stage: str, share: float | None) -> None:
        line.send({"type": "progress", "stage": stage, "share": share})

    overrides = [Override(parse_key(key), value, key) for key, value in keys.items() if key != "vehicle"]
    make_map(read_request(keys["vehicle"], overrides), Path(out), Cluster(), progress)


def map_facts(folder: Path) -> dict[str, Any]:
    summary = names.read_map(folder).summary
    try:
        return {
            "vehicle": summary["vehicle"],
            "rows": headline_rows(summary),
            "top_speed": summary["top_speed"],
            "warnings": summary["warnings"],
            "has_route": (folder / names.ROUTE).is_file(),
            "legend": legend(),
        }
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{folder / names.SUMMARY}: this is damaged; make the map again") from None


def layer_of(course: LaidCourse, folder: Path, band: Band, window: Window) -> dict[str, Any]:
    """Give each sample the speed and the reason of the cell that it lies in."""
    grid, terrain = grid_of(names.read_map(folder)), course.terrain
    if terrain is None or terrain.system.is_on_earth != grid.system.is_on_earth:
        raise InputError(f"{folder}: this map is of another terrain; choose one of this terrain")

    def on_grid(places: Array) -> Array:
        assert terrain
        places = terrain.on_picture(places)
        if terrain.system.is_on_earth:
            places = terrain.system.converted(places, grid.system)
        return (
            np.nan_to_num(grid.from_map(places), nan=-1, posinf=-1, neginf=-1)
            .clip(-1, 1e9)
            .round()
            .astype(int)
        )

    corners = on_grid(np.array(np.meshgrid(*terrain.extent().T)).reshape(2, -1).T)
    if (corners.max(axis=0) < 0).any() or (corners.min(axis=0) >= (grid.columns, grid.rows)).any():
        raise InputError(f"{folder}: this map lies elsewhere than the terrain; choose one of this terrain")
    cells = on_grid(course.frame.to_file(window.places()))
    speeds = _cells_of(folder / names.SPEED, list(names.REASONS).index(band) + 1, grid, cells, np.nan)
    reasons = _cells_of(folder / names.REASONS[band], 1, grid, cells, NO_DATA)
    return {
        "window": window.model_dump(),
        "speeds": encoded(speeds, "<f4"),
        "reasons": encoded(reasons, "u1"),
    }


def _cells_of(path: Path, band: int, grid: CellGrid, cells: Array, outside: float) -> Array:
    values = np.full(len(cells), outside)
    column, row = cells.T
    with stored_raster(path) as file:
        for rows, columns in grid.blocks():
            within = (
                (row >= rows.start) & (row < rows.stop) & (column >= columns.start) & (column < columns.stop)
            )
            if within.any():
                block = file.read(band, window=((rows.start, rows.stop), (columns.start, columns.stop)))
                values[within] = block[row[within] - rows.start, column[within] - columns.start]
    return values
