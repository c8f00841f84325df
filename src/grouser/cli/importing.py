"""`grouser import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grouser.cli import printing
from grouser.cli.options import Json, option
from grouser.files.errors import InputError, shown
from grouser.files.writing import remedy, replace_text, write_new

if TYPE_CHECKING:
    from grouser.numerics.figures import Figures
    from grouser.vehicle.vehicle import Vehicle


def import_robot(
    file: Annotated[
        Path, typer.Argument(metavar="FILE.urdf", help="A robot's description. Expand xacro first.")
    ],
    out: Annotated[Path, typer.Argument(metavar="OUT.toml", help="The vehicle file to write.")],
    tracks: Annotated[
        bool, typer.Option("--tracks", help="Lay a rubber track round each side's wheels.")
    ] = False,
    forward: Annotated[
        str | None,
        option("AXIS", "The axis of base_link that points ahead, such as -x. Worked out by default."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace OUT.toml if it exists.")] = False,
    as_json: Json = False,
) -> None:
    """Write a commented vehicle file from a URDF."""
    from grouser.files.cautions import collecting
    from grouser.files.documents import read_document
    from grouser.results.report import figure_rows
    from grouser.vehicle.importers.urdf.frame import DIRECTIONS
    from grouser.vehicle.importers.urdf.importing import import_urdf
    from grouser.vehicle.vehicle import read_vehicle

    forward = forward and forward.lower().removeprefix("+")
    if forward is not None and forward not in DIRECTIONS:
        raise InputError(f"--forward {shown(forward)}: choose from {', '.join(DIRECTIONS)}")
    if out.suffix.lower() != ".toml":
        raise InputError(f"{out}: give a name that ends in .toml for the vehicle file")
    imported = import_urdf(file, tracks, forward)
    _write(out, imported.text, force)
    try:
        with collecting(list(imported.warnings)) as warnings:
            vehicle = read_vehicle(read_document(out), out.stem)
    except InputError as error:
        raise InputError(f"{out} is written, but needs an edit before it runs: {error}") from None
    figures: Figures = {"mass": (imported.mass, "kg"), **_figures(vehicle)}
    if as_json:
        lists = {"estimated": imported.estimated, "left_out": imported.left_out, "warnings": warnings}
        printing.print_json(
            {"file": str(out), **{key: value for key, (value, _) in figures.items()}, **lists}
        )
        return
    printing.say(f"Wrote {out}")
    printing.print_rows(figure_rows(figures))
    printing.say(f"The file marks what is estimated, and lists what is left out. Next: grouser check {out}")
    for warning in warnings:
        printing.say(f"Warning: {warning}")


def _write(out: Path, text: str, may_replace: bool) -> None:
    try:
        if may_replace and out.exists():
            replace_text(out, text)
        else:
            write_new(out, text.encode())
    except OSError as error:
        otherwise = (
            "give another name, or add --force to replace it" if out.is_file() else "give another place"
        )
        raise InputError(f"{out}: {remedy(error, otherwise)}") from None


def _figures(vehicle: "Vehicle") -> "Figures":
    """Give the main figures of the vehicle as its file is read back."""
    if vehicle.tracks:
        main, count = vehicle.tracks[0], {"tracks": (len(vehicle.tracks), "")}
        wheels = [(vehicle.assembly.bodies[wheel.body].centre, wheel.radius) for wheel in main.design.wheels]
        wheels[0] = (
            wheels[0][0],
            wheels[0][1] - main.design.link.pins_to_wheel_path,
        )  # from the cords to the rim
        gauge = main.tables.spec.gauge
    else:
        count, gauge = {"wheels": (len(vehicle.wheels), "")}, vehicle.gauge
        wheels = [(wheel.centre, wheel.tire.spec.radius) for wheel in vehicle.wheels]
    places = [float(centre[0]) for centre, _ in wheels]
    return {
        "steering": (vehicle.steering, ""),
        **count,
        "wheel_radius": (max(radius for _, radius in wheels), "m"),
        "wheelbase": (max(places) - min(places), "m"),
        "gauge": (gauge, "m"),
    }
