"""`grouser run`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grouser.cli import printing
from grouser.cli.options import Changes, Json, Plugins, option, overrides_from
from grouser.scenario.plugins import load_plugins

if TYPE_CHECKING:
    from grouser.scenario.rig import Rig
    from grouser.scenario.run import Run
    from grouser.scenario.scenario import Scenario

_EXIT_STATUSES = {
    "diverged": printing.DIVERGED,
    "failed": printing.BAD_INPUT,
    "interrupted": printing.INTERRUPTED,
}


def run(
    subject: Annotated[str, typer.Argument(metavar="VEHICLE|SCENARIO|RIG", help="A library name or a file.")],
    trial: Annotated[str | None, typer.Argument(metavar="[TRIAL]", help="See 'grouser list trials'.")] = None,
    ground: Annotated[
        str | None, option("FILE", "Terrain, a road, a profile, an area or a .toml. Flat by default.")
    ] = None,
    soil: Annotated[str | None, option("NAME_OR_FILE", "See 'grouser list soils'. Firm by default.")] = None,
    friction: Annotated[str | None, option("MU", "The friction on firm ground. 0.8 by default.")] = None,
    grade: Annotated[str | None, option("GRADE", "Such as 60% or '10 deg'; uphill is positive.")] = None,
    side_slope: Annotated[str | None, option("GRADE", "As --grade; positive raises the left side.")] = None,
    gravity: Annotated[str | None, option("ACCELERATION", "Such as '1.62 m/s2'. 9.81 by default.")] = None,
    speed: Annotated[
        str | None, option("SPEED", "Such as '30 km/h', a list of pairs or a file. 0 brakes.")
    ] = None,
    coast: Annotated[bool, typer.Option("--coast", help="Start at --speed and roll freely.")] = False,
    duration: Annotated[str | None, option("TIME", "End the run after this time.")] = None,
    distance: Annotated[str | None, option("LENGTH", "End the run after this distance.")] = None,
    until: Annotated[
        list[str] | None, option("CONDITION", "End the run at one such as 'speed > 30 km/h'. Repeatable.")
    ] = None,
    delta_v: Annotated[str | None, option("SPEED", "Right track less left; positive turns left.")] = None,
    yaw_rate: Annotated[
        str | None, option("RATE", "For steer, such as '20 deg/s'; positive turns left.")
    ] = None,
    commands: Annotated[str | None, option("FILE", "For steer: a CSV or a ROS bag to replay.")] = None,
    route: Annotated[
        str | None, option("NAME|FILE", "For route: a name, CSV, GeoJSON, GPX or a list of points.")
    ] = None,
    driveline: Annotated[str | None, option("NAME|FILE", "See 'grouser list drivelines'.")] = None,
    throttle: Annotated[str | None, option("0..1", "By hand; --speed is then the starting speed.")] = None,
    brake: Annotated[str | None, option("0..1", "By hand; --speed is then the starting speed.")] = None,
    clutch: Annotated[str | None, option("0..1", "By hand; 1 is the pedal down.")] = None,
    gear: Annotated[str | None, option("GEAR", "N, R, 1, 2 and so on. By schedule by default.")] = None,
    steering: Annotated[str | None, option("-1..1", "By hand; positive turns left.")] = None,
    low_range: Annotated[bool, typer.Option("--low-range", help="Use the driveline's low range.")] = False,
    turning: Annotated[str | None, option("KIND", "symmetric (the default) or one-sided.")] = None,
    height: Annotated[str | None, option("LENGTH", "For drop (100 mm) and half-round.")] = None,
    radius: Annotated[str | None, option("LENGTH", "For circle. 50 m by default.")] = None,
    slips: Annotated[str | None, option("LIST", "For drawbar, such as 20% or [0.05, 0.2].")] = None,
    passes: Annotated[str | None, option("N", "For drawbar: passes in one rut. 2 by default.")] = None,
    point: Annotated[str | None, option("NAME", "The point at which the ride is measured.")] = None,
    lowest: Annotated[str | None, option("VALUE", "Where the search for a limit begins.")] = None,
    highest: Annotated[str | None, option("VALUE", "Where the search for a limit ends.")] = None,
    resolution: Annotated[str | None, option("VALUE", "To which a limit is found.")] = None,
    threshold: Annotated[str | None, option("VALUE", "For ride (6 W) and half-round (2.5 g).")] = None,
    slope: Annotated[
        str | None, option("KIND", "For grade: climb, side, both (the default) or descent.")
    ] = None,
    tension: Annotated[
        str | None, option("FORCE", "For tension and preload: the one that is wanted.")
    ] = None,
    ramp_from: Annotated[str | None, option("SETTING", "For tension and preload: the first setting.")] = None,
    ramp_to: Annotated[str | None, option("SETTING", "For tension and preload: the last setting.")] = None,
    ramp_rate: Annotated[str | None, option("RATE", "For tension and preload, such as '5 mm/s'.")] = None,
    ramp_time: Annotated[str | None, option("TIME", "For spin-up: until the ground is at speed.")] = None,
    force: Annotated[str | None, option("FORCE", "For harmonic-load: the largest.")] = None,
    frequency: Annotated[str | None, option("RATE", "For harmonic-load. 0.1 Hz by default.")] = None,
    cycles: Annotated[str | None, option("N", "For harmonic-load. 2 by default.")] = None,
    start_from: Annotated[str | None, option("RUN", "Start from the final state of this run folder.")] = None,
    tracks: Annotated[str | None, option("MODEL", "The track model: links, or band for real time.")] = None,
    step_scale: Annotated[str | None, option("X", "Multiply the automatic step.")] = None,
    sample_rate: Annotated[str | None, option("RATE", "The record's rate. 200 Hz by default.")] = None,
    fatigue: Annotated[
        bool, typer.Option("--fatigue", help="Count the cycles of load at every step.")
    ] = False,
    fatigue_slope: Annotated[str | None, option("M", "Of the Wöhler line. 5 by default.")] = None,
    fatigue_cycles: Annotated[
        str | None, option("N", "Of the equivalent load, in each km. 1000 by default.")
    ] = None,
    unfiltered: Annotated[
        list[str] | None, option("CHANNEL", "Also record it at every step, without the filter. Repeatable.")
    ] = None,
    unfiltered_rate: Annotated[str | None, option("RATE", "A lower rate for that, such as '1 kHz'.")] = None,
    changes: Changes = None,
    plugins: Plugins = None,
    out: Annotated[str | None, option("DIR", "The run folder. A new one under runs/ by default.")] = None,
    replay: Annotated[bool, typer.Option("--replay", help="Also write replay.html, in 3D.")] = False,
    as_json: Json = False,
) -> None:
    """Run a trial on a vehicle, or run a scenario or a bench rig.

    Values take units; a bare number is SI. Exit status: 0 done, 2 bad input, 3 diverged.
    """
    values = {
        "friction": friction,
        "grade": grade,
        "side_slope": side_slope,
        "gravity": gravity,
        "speed": speed,
        "coast": coast or None,
        "replay": replay or None,
        "duration": duration,
        "distance": distance,
        "until": until or None,
        "delta_v": delta_v,
        "yaw_rate": yaw_rate,
        "route": route if route and route.lstrip().startswith(("[", "{")) else None,
        "throttle": throttle,
        "brake": brake,
        "clutch": clutch,
        "gear": gear,
        "steering": steering,
        "low_range": low_range or None,
        "height": height,
        "radius": radius,
        "slips": slips,
        "passes": passes,
        "lowest": lowest,
        "highest": highest,
        "resolution": resolution,
        "threshold": threshold,
        "tension": tension,
        "ramp_from": ramp_from,
        "ramp_to": ramp_to,
        "ramp_rate": ramp_rate,
        "ramp_time": ramp_time,
        "force": force,
        "frequency": frequency,
        "cycles": cycles,
        "step_scale": step_scale,
        "sample_rate": sample_rate,
        "fatigue": fatigue or None,
        "fatigue_slope": fatigue_slope,
        "fatigue_cycles": fatigue_cycles,
        "unfiltered": unfiltered or None,
        "unfiltered_rate": unfiltered_rate,
    }
    names = {
        "ground": ground,
        "soil": soil,
        **({} if values["route"] else {"route": route}),
        "commands": commands,
        "driveline": driveline,
        "turning": turning,
        "point": point,
        "slope": slope,
        "start_from": start_from,
        "tracks": tracks,
        "out": out,
    }

    def read() -> "Scenario | Rig":
        from grouser.scenario.run import read_run

        return read_run(subject, trial, overrides_from(values, names, changes))

    run_and_print(read, plugins, as_json)


def run_and_print(read: Callable[[], "Scenario | Rig"], plugins: list[Path] | None, as_json: bool) -> None:
    with printing.working() as progress:
        from grouser.scenario.run import run_scenario

        load_plugins(plugins)
        scenario = read()
        finished = run_scenario(scenario, progress)
        progress("Writing", None)
        finished.save(scenario.out)

    summary = finished.summary
    if as_json:
        printing.print_json(summary)
        printing.complain(f"Report: {finished.folder}/report.html")
    else:
        _print_run(finished)
    if (replay_page := Path(finished.folder or "", "replay.html")).exists():
        (printing.complain if as_json else printing.say)(f"Replay: {replay_page}")
    if summary["status"] in _EXIT_STATUSES:
        stop = summary["stop"]
        printing.complain(f"error: {summary['status']} at {stop['time']:.3f} s: {stop['reason']}")
        raise typer.Exit(_EXIT_STATUSES[summary["status"]])


def _print_run(finished: "Run") -> None:
    from grouser.results.report import terminal_sections
    from grouser.scenario.run import answer_of

    summary, stop = finished.summary, finished.summary["stop"]
    cause = (
        f" at {stop['time']:.3f} s: {stop['reason']}"
        if stop and summary["status"] not in _EXIT_STATUSES
        else ""
    )
    if finish := summary.get("finish"):
        cause = f", ended at {finish['time']:.3f} s by {finish['condition']}"
    printing.say(f"{summary['vehicle']}, {summary['trial']}: {summary['status']}{cause}")
    printing.print_sections(terminal_sections(answer_of(finished)))
    for note in summary.get("notes", ()):
        printing.say(f"Note: {note}")
    for warning in summary["warnings"]:
        printing.say(f"Warning: {warning}")
    printing.say(f"Report: {finished.folder}/report.html")
