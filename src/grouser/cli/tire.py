"""`grouser tire`."""

from pathlib import Path
from typing import Annotated

import typer

from grouser.cli import printing
from grouser.cli.options import Json, option
from grouser.cli.soil import present


def tire(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A Magic Formula property file (.tir).")],
    load: Annotated[str | None, option("FORCE", "The file's nominal load by default.")] = None,
    slip: Annotated[str | None, option("RATIO", "Rim over ground speed, less 1; -1 is locked.")] = None,
    slip_angle: Annotated[str | None, option("ANGLE", "In rad, or such as '3 deg'.")] = None,
    camber: Annotated[str | None, option("ANGLE", "In rad, or such as '1 deg'.")] = None,
    pressure: Annotated[str | None, option("PRESSURE", "Of inflation. The file's own by default.")] = None,
    friction: Annotated[
        str | None, option("MU", "The ground's. At 0.8, the default, the file holds as it is.")
    ] = None,
    out: Annotated[
        Path | None,
        option("FILE", "The page of curves. Without a load or a slip, runs/tire-NAME.html by default."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Print a tire's forces at one point, in its file's own axes, and plot its curves."""
    with printing.working():
        from grouser.scenario.tire_study import show_tire

        point = {"load": load, "slip": slip, "slip_angle": slip_angle, "camber": camber}
        if not out and all(value is None for value in point.values()):
            out = Path("runs", f"tire-{file.stem}.html")
        study = show_tire(file, point | {"pressure": pressure, "friction": friction}, has_plots=bool(out))
    present(study, out, as_json, "tire")
