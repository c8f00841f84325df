"""Making a mobility map, and what comes of it."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from grouser.engine.setup import keyword_overrides, plain_value
from grouser.files.cautions import collecting, warn
from grouser.files.errors import Refusal
from grouser.files.units import unit_factor
from grouser.files.version import VERSION
from grouser.numerics.structs import Array
from grouser.results.summary import plain_json
from grouser.scenario.run import Progress
from grouser.studies.dispatching.progress import progress_bar
from grouser.studies.dispatching.workers import Cluster
from grouser.studies.mobility.assumptions import assumptions, warn_of_idle_input
from grouser.studies.mobility.characterising.characterise import Characterisation, MappedVehicle
from grouser.studies.mobility.field import SpeedField
from grouser.studies.mobility.grid import MapGrid
from grouser.studies.mobility.land.reading import open_grid, read_land
from grouser.studies.mobility.land.survey import AreaSurvey, survey_area
from grouser.studies.mobility.options import MapRequest, read_request
from grouser.studies.mobility.products import folder as map_folder
from grouser.studies.mobility.products.rasters import MapTotals, write_rasters
from grouser.studies.mobility.products.report import map_page

_CURVE_SHARES = np.arange(1, 201) / 200  # of the area


class MobilityMap:
    """A finished map. `summary` is the content of `summary.json`, and `folder` holds its rasters and report."""

    def __init__(self, summary: dict[str, Any], folder: Path) -> None:
        self.summary = summary
        self.folder = folder

    def __repr__(self) -> str:
        summary = self.summary
        warned = f"; {len(summary['warnings'])} warnings" if summary["warnings"] else ""
        return (
            f"<MobilityMap {summary['vehicle']} on {summary['ground']}: {summary['go_share']:.1%} go, "
            f"V50 {summary['v50']:.3g} m/s{warned}>"
        )


def mobility(
    vehicle: str | Path | Mapping[str, Any],
    ground: Any,
    out: str | Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    plugins: str | Path | Sequence[str | Path] = (),
    **options: Any,
) -> MobilityMap:
    """Map where a vehicle can go on the terrain `ground`, and how fast, into the folder `out`.

    The keywords are the command's options, with `start` and `end` for a route. `between` maps keys of the main soil
    to their two ends, and `set` takes dotted keys. `workers`, `scheduler` and `plugins` are as for a sweep.
    """
    paths = [Path(path) for path in ([plugins] if isinstance(plugins, str | Path) else plugins)]
    request = read_request(
        plain_value(vehicle, "the vehicle"), keyword_overrides({"ground": ground, **options})
    )
    with progress_bar() as progress:
        return make_map(request, Path(out), Cluster(workers, scheduler, paths), progress)


def make_map(request: MapRequest, out: Path, cluster: Cluster, progress: Progress) -> MobilityMap:
    """All input is checked before the first case runs."""
    map_folder.check_destination(out)
    with collecting() as warnings:
        vehicle, grid = MappedVehicle(request, cluster), open_grid(request)
        _warn_of_gravity(request, grid)
        ends = [_on_grid(request, grid, key) for key in ("start", "end") if key in request.source.data]
        read = read_land(request, grid)
        area = survey_area(grid, read.land, lambda share: progress("Reading the area", share))
        warn_of_idle_input(request, read, area)
        found = vehicle.characterise(read.land.soils, area, progress)
        field = SpeedField(grid, read.land, found.capability, vehicle.setup)
        with map_folder.staged(out) as scratch:
            totals = write_rasters(field, scratch, lambda share: progress("Mapping", share))
            summary, curves = _summary(field, area, totals, found), _curves(field, area, totals, found)
            if ends:
                summary["route"], curves["route"] = _route(field, ends, scratch, progress)
                if (scratch / map_folder.ROUTE).exists():
                    soil = next((table.main_soil for table in read.tables if table.spec.soil), None)
                    route, has_tracks = str(out / map_folder.ROUTE), bool(vehicle.setup.vehicle.tracks)
                    summary["route_command"] = request.route_command(route, soil, has_tracks)
            summary |= {
                "assumptions": list(assumptions(request, read, area, field)),
                "warnings": list(warnings),
            }
            progress("Writing", None)
            for name, content in ((map_folder.SUMMARY, summary), (map_folder.CURVES, curves)):
                (scratch / name).write_text(
                    json.dumps(content, indent=2, allow_nan=False) + "\n", encoding="utf-8"
                )
            (scratch / map_folder.REPORT).write_text(map_page(map_folder.read_map(scratch)), encoding="utf-8")
    return MobilityMap(summary, out)


def _warn_of_gravity(request: MapRequest, grid: MapGrid) -> None:
    if (body := grid.terrain.other_body) and "gravity" not in request.source.data:
        value = f"{body.gravity:g} m/s2" if body.gravity else "... m/s2"
        warn(f'The terrain is a map of {body.name}, but gravity is the Earth\'s; set gravity = "{value}".')


def _on_grid(request: MapRequest, grid: MapGrid, key: str) -> Array:
    """Give the column and row of a route's end, which is given in the terrain's own coordinates."""
    terrain = grid.terrain
    with request.source.blamed(key):
        given = getattr(request.options, key)
        place = np.array([number * unit_factor(unit or terrain.unit, terrain.unit) for number, unit in given])
        on_grid = grid.from_map(terrain.on_picture(place[None]))[0]
        column, row = np.round(np.clip(on_grid, -1, (grid.columns, grid.rows))).astype(int).tolist()
        if not (0 <= column < grid.columns and 0 <= row < grid.rows):
            spans = (
                f"{axis} {low:.9g} to {high:.9g}"
                for axis, (low, high) in zip(terrain.axes, terrain.extent().T, strict=True)
            )
            raise Refusal(
                f"this lies outside {terrain.name}, which spans {' and '.join(spans)}; give a place within it"
            )
        if np.isnan(grid.heights(range(row, row + 1), range(column, column + 1))).any():
            raise Refusal(f'this lies on a void of {terrain.name}; move it, or set ground.voids = "fill"')
    return np.asarray(on_grid)


def _route(
    field: SpeedField, ends: list[Array], folder: Path, progress: Progress
) -> tuple[dict[str, Any], Any]:
    """Plan and write the route. Give its figures, and its columns and rows with both ends."""
    from grouser.studies.mobility.routing.planning import plan_route

    route = plan_route(field, ends[0], ends[1], progress)
    for warning in route.warnings:
        warn(warning)
    if route.geojson:
        (folder / map_folder.ROUTE).write_text(json.dumps(route.geojson) + "\n", encoding="utf-8")
    return route.figures, {"ends": np.array(ends).tolist(), "cells": np.round(route.cells, 2).tolist()}


def _summary(
    field: SpeedField, area: AreaSurvey, totals: MapTotals, found: Characterisation
) -> dict[str, Any]:
    grid, directions = field.grid, {name: shares.figures() for name, shares in totals.speeds.items()}
    return {
        "format": map_folder.FORMAT,
        "grouser": VERSION,
        "study": map_folder.STUDY,
        "vehicle": field.vehicle.name,
        "ground": Path(grid.terrain.name).name,
        "grid": {
            "rows": grid.rows,
            "columns": grid.columns,
            "spacing": grid.cell.tolist(),
            "crs": grid.system.name,
        },
        "area": area.area,
        **directions.pop("omni"),
        **({} if totals.likely_area is None else {"expected_go_share": totals.likely_area / area.area}),
        "directions": directions,
        "reasons": {reason.key: part / area.area for reason, part in sorted(totals.reasons.items())},
        "top_speed": field.vehicle.top_speed,
        "soils": [
            {
                "name": curves.name,
                "share": area.soils[number] / area.area,
                "grade_limit": curves.limits.climb,
                "descent_limit": curves.limits.descent,
                "side_slope_limit": curves.limits.side,
            }
            for number, curves in field.capability.soils.items()
        ],
        "cases": len(found.log.rows),
        "ran": found.ran,
    }


def _curves(
    field: SpeedField, area: AreaSurvey, totals: MapTotals, found: Characterisation
) -> dict[str, Any]:
    classes = {number: field.land.classes[number] for number in sorted(area.classes)}
    return {
        "format": map_folder.FORMAT,
        "vehicle": plain_json(dataclasses.asdict(field.vehicle)),
        "soils": [dataclasses.asdict(curves) for curves in field.capability.soils.values()],
        "shock": field.capability.shock,
        "sight_distance": field.land.classes[0].sight_distance,
        "shares": _CURVE_SHARES.tolist(),
        "mean_speeds": {
            name: shares.mean_speed(_CURVE_SHARES).tolist() for name, shares in totals.speeds.items()
        },
        "classes": [
            plain_json(dataclasses.asdict(each))
            | {
                "soil": field.land.soils[each.soil].name if each.is_go else None,
                "share": area.classes[number] / area.area,
            }
            for number, each in classes.items()
            if "land cover" in field.land.layers
        ],
        "cases": found.log.rows,
    }
