"""`grouser fmu` and `grouser ros`."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grouser.cli import printing
from grouser.cli.options import Changes, Json, Plugins, option, overrides_from
from grouser.files.errors import InputError, shown
from grouser.scenario.plugins import load_plugins

if TYPE_CHECKING:
    from grouser.engine.setup import Override

VehicleName = Annotated[str, typer.Argument(metavar="VEHICLE", help="A library name or a file.")]
GroundName = Annotated[
    str | None, option("FILE", "Terrain, a road, a profile, an area or a .toml. Flat by default.")
]
SoilName = Annotated[str | None, option("NAME_OR_FILE", "See 'grouser list soils'. Firm by default.")]
Friction = Annotated[str | None, option("MU", "The friction on firm ground. 0.8 by default.")]
Grade = Annotated[str | None, option("GRADE", "Such as 60% or '10 deg'; uphill is positive.")]
SideSlope = Annotated[str | None, option("GRADE", "As --grade; positive raises the left side.")]
Gravity = Annotated[str | None, option("ACCELERATION", "Such as '1.62 m/s2'. 9.81 by default.")]
DrivelineName = Annotated[str | None, option("NAME|FILE", "See 'grouser list drivelines'.")]
Tracks = Annotated[str | None, option("MODEL", "The track model: links, or band for real time.")]
StepScale = Annotated[str | None, option("X", "Multiply the automatic step.")]


def _overrides(options: dict[str, Any]) -> list["Override"]:
    """Take the options that set a vehicle up from among a command's arguments."""
    from grouser.engine.setup import Override

    values = {key: options[key] for key in ("friction", "grade", "side_slope", "gravity", "step_scale")}
    names = {key: options[key] for key in ("ground", "soil", "driveline", "tracks")}
    vehicle = Override(("vehicle",), options["vehicle"], "VEHICLE")
    return [vehicle, *overrides_from(values, names, options["changes"])]


def fmu(
    vehicle: VehicleName,
    out: Annotated[Path, typer.Argument(metavar="OUT.fmu", help="The file to write.")],
    ground: GroundName = None,
    soil: SoilName = None,
    friction: Friction = None,
    grade: Grade = None,
    side_slope: SideSlope = None,
    gravity: Gravity = None,
    driveline: DrivelineName = None,
    tracks: Tracks = None,
    step_scale: StepScale = None,
    speed: Annotated[str, option("SPEED", "At which it starts. At rest by default.")] = "0",
    load_axes: Annotated[
        str, option("AXES", "Of the external force and torque: start (the default) or hull.")
    ] = "start",
    changes: Changes = None,
    plugins: Plugins = None,
    as_json: Json = False,
) -> None:
    """Write a vehicle on its ground as an FMI 2.0 co-simulation unit.

    The machine that runs the unit needs Python with Grouser.
    """
    options = dict(locals())
    if load_axes not in ("start", "hull"):
        raise InputError(f"--load-axes {shown(load_axes)}: choose from start, hull")
    with printing.working():
        from grouser.bridges.fmi.exporting import export_fmu
        from grouser.bridges.hosted import request_of
        from grouser.control.commands import read_speed
        from grouser.simulation.simulation import Stopped

        load_plugins(plugins)
        request, start_speed = request_of("grouser fmu", _overrides(options)), read_speed("--speed", speed)
        try:
            unit = export_fmu(
                request, out, start_speed, "hull" if load_axes == "hull" else "start", plugins or ()
            )
        except Stopped as stop:
            raise _could_not_start(stop.status, str(stop)) from None
    if as_json:
        printing.print_json(unit)
        return
    printing.say(f"{unit['vehicle']}: wrote {out}, an FMI 2.0 co-simulation unit")
    rows = [
        ("inputs", ", ".join(unit["inputs"])),
        ("outputs", f"{len(unit['outputs'])}, named as the channels"),
        ("solver's step", f"{unit['solver_step'] * 1e3:.3g} ms; the host may take any step"),
        ("files carried", ", ".join(unit["files"]) or "none are needed"),
    ]
    printing.print_rows(rows)
    printing.say("The host machine needs:")
    for need in unit["host_needs"]:
        printing.say(f"  - {need}")
    _print_cautions(unit)


def ros(
    vehicle: VehicleName,
    ground: GroundName = None,
    soil: SoilName = None,
    friction: Friction = None,
    grade: Grade = None,
    side_slope: SideSlope = None,
    gravity: Gravity = None,
    driveline: DrivelineName = None,
    tracks: Tracks = None,
    step_scale: StepScale = None,
    namespace: Annotated[str, option("NAME", "Of the node's topics and frames. None by default.")] = "",
    factor: Annotated[str, option("X", "Run at this multiple of real time. 1 by default.")] = "1",
    rate: Annotated[str, option("RATE", "Of odom, tf and joint_states. 50 Hz by default.")] = "50",
    timeout: Annotated[
        str, option("TIME", "Stop after this simulated time without a command. 0.5 s by default.")
    ] = "0.5",
    duration: Annotated[str | None, option("TIME", "End after this simulated time.")] = None,
    remap: Annotated[list[str] | None, option("FROM:=TO", "Rename a topic. Repeatable.")] = None,
    changes: Changes = None,
    plugins: Plugins = None,
    as_json: Json = False,
) -> None:
    """Run a vehicle as a ROS 2 node, until Ctrl-C.

    It takes cmd_vel and joint_commands, and publishes clock, odom, tf, joint_states and the sensors.
    """
    arguments = dict(locals())
    with printing.working():
        from grouser.bridges.ros.options import check_ros, read_options, simulation_for
        from grouser.simulation.simulation import Stopped

        options = read_options(namespace, factor, rate, timeout, duration, remap or ())
        check_ros()
        load_plugins(plugins)
        try:
            simulation = simulation_for(_overrides(arguments), options.rate)
        except Stopped as stop:
            raise _could_not_start(stop.status, str(stop)) from None
        from grouser.bridges.ros.node import run_node

    with contextlib.redirect_stdout(sys.stderr):
        summary = run_node(simulation, options)
    if as_json:
        printing.print_json(summary)
    else:
        pace = f"{summary['factor']:.3g} times real time"
        printing.say(f"{summary['vehicle']}: {summary['status']} after {summary['time']:.2f} s, at {pace}")
        _print_cautions(summary)
    if summary["status"] == "diverged":
        raise typer.Exit(printing.DIVERGED)


def _could_not_start(status: str, text: str) -> typer.Exit:
    printing.complain(f"error: the vehicle could not be settled: {text}")
    return typer.Exit(printing.DIVERGED if status == "diverged" else printing.BAD_INPUT)


def _print_cautions(summary: dict[str, Any]) -> None:
    for note in summary["notes"]:
        printing.say(f"Note: {note}")
    for warning in summary["warnings"]:
        printing.say(f"Warning: {warning}")
