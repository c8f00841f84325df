"""`grouser mobility`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from grouser.cli import printing
from grouser.cli.options import Changes, Json, Plugins, option, overrides_from
from grouser.files.errors import InputError, shown
from grouser.studies.dispatching.fork_server import garbage_collection_paused, start_fork_server


def mobility(
    vehicle: Annotated[str, typer.Argument(metavar="VEHICLE", help="A library name or a file.")],
    ground: Annotated[str, option("DEM", "An elevation raster, a folder of them, lidar, or a .toml.")],
    soil: Annotated[str | None, option("NAME_OR_FILE", "The main soil. Firm, or the cover table's.")] = None,
    friction: Annotated[str | None, option("MU", "The friction on firm ground. 0.8 by default.")] = None,
    land_cover: Annotated[str | None, option("LAYER", "A raster or polygons of classes.")] = None,
    cover_table: Annotated[str | None, option("NAME|FILE", "What each class means. nlcd by default.")] = None,
    soil_map: Annotated[
        str | None, option("LAYER", "Polygons that name soils, or a layer of classes.")
    ] = None,
    soil_table: Annotated[str | None, option("FILE", "The soil of each of those classes.")] = None,
    roughness: Annotated[str | None, option("LAYER|RMS", "A layer, or one value such as '25 mm'.")] = None,
    roughness_unit: Annotated[str | None, option("UNIT", "Of that layer. Its own, or m, by default.")] = None,
    sight_distance: Annotated[str | None, option("LENGTH", "To stop within. 100 m by default.")] = None,
    top_speed: Annotated[str | None, option("SPEED", "A cap, such as the tires' rated speed.")] = None,
    between: Annotated[
        list[str] | None,
        option("KEY=LOW..HIGH", "A range of the main soil, for the chance of go. Repeatable."),
    ] = None,
    samples: Annotated[str | None, option("N", "Soils that are tried within ranges. 16 by default.")] = None,
    start: Annotated[
        tuple[str, str] | None,
        typer.Option(
            "--from", metavar="A B", help="A route's start: latitude and longitude, or x and y, as the DEM."
        ),
    ] = None,
    end: Annotated[tuple[str, str] | None, typer.Option("--to", metavar="A B", help="Its end.")] = None,
    driveline: Annotated[str | None, option("NAME|FILE", "See 'grouser list drivelines'.")] = None,
    tracks: Annotated[str | None, option("MODEL", "The track model: band by default, or links.")] = None,
    gravity: Annotated[str | None, option("ACCELERATION", "Such as '1.62 m/s2'. 9.81 by default.")] = None,
    point: Annotated[str | None, option("NAME", "The point at which ride and shock are measured.")] = None,
    changes: Changes = None,
    plugins: Plugins = None,
    workers: Annotated[int | None, option("N", "Processes on this machine. One a core by default.")] = None,
    scheduler: Annotated[str | None, option("ADDRESS", "The scheduler of a running Dask cluster.")] = None,
    out: Annotated[
        Path | None, option("DIR", "The map's folder. runs/VEHICLE-DEM-mobility by default.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Map where a vehicle can go on terrain, how fast, and by which way.

    Values take units; a bare number is SI. Exit status: 0 done; 1 a simulation crashed; 2 bad input.
    """
    if scheduler is None:
        start_fork_server()
    with garbage_collection_paused():
        from grouser.engine.setup import Override
        from grouser.studies.dispatching.progress import progress_bar
        from grouser.studies.dispatching.workers import Cluster
        from grouser.studies.mobility.characterising.cases import CaseCrashed
        from grouser.studies.mobility.options import read_request
        from grouser.studies.mobility.products.wording import headline_rows, reason_rows
        from grouser.studies.mobility.study import make_map

    values = {
        "friction": friction,
        "roughness": roughness,
        "sight_distance": sight_distance,
        "top_speed": top_speed,
    }
    values |= {"samples": samples, "gravity": gravity}
    names = {"ground": ground, "soil": soil, "land_cover": land_cover, "cover_table": cover_table}
    names |= {"soil_map": soil_map, "soil_table": soil_table, "roughness_unit": roughness_unit}
    names |= {"driveline": driveline, "tracks": tracks, "point": point}
    overrides = overrides_from(values, names, changes)
    for key, value, origin in (("start", start, "--from"), ("end", end, "--to")):
        overrides += [Override((key,), list(value), origin)] if value else []
    overrides += [Override(("between",), _ranges(between), "--between")] if between else []
    folder = out or Path("runs", f"{Path(vehicle).stem}-{Path(ground).stem}-mobility")
    try:
        with progress_bar() as progress, printing.noticing(progress), contextlib.redirect_stdout(sys.stderr):
            cluster = Cluster(workers, scheduler, plugins or ())
            summary = make_map(read_request(vehicle, overrides), folder, cluster, progress).summary
    except KeyboardInterrupt:
        printing.complain("Interrupted. The finished cases are kept; run the same command to go on.")
        raise typer.Exit(printing.INTERRUPTED) from None
    except CaseCrashed as error:
        printing.complain(f"error: {error}")
        raise typer.Exit(printing.CASE_CRASHED) from None
    if as_json:
        printing.print_json(summary)
    else:
        printing.say(f"{summary['vehicle']} on {summary['ground']}")
        printing.print_sections({"": headline_rows(summary), "What limits it, by area": reason_rows(summary)})
        for note in summary["assumptions"]:
            printing.say(f"Note: {note}")
        for warning in summary["warnings"]:
            printing.say(f"Warning: {warning}")
        if command := summary.get("route_command"):
            printing.say(f"To drive the route, on the main soil and with no cover: {command}")
    (printing.complain if as_json else printing.say)(f"Report: {folder}/report.html")


def _ranges(texts: list[str]) -> dict[str, Any]:
    ranges = {}
    for text in texts:
        key, _, ends = text.partition("=")
        ranges[key.strip()] = [end.strip() for end in ends.split("..")]
        if len(ranges[key.strip()]) != 2:
            raise InputError(f"--between {shown(text)}: write key=low..high, as in 'cohesion=5 kPa..15 kPa'")
    return ranges
