"""`grouser soil show`, `grouser soil fit` and `grouser estimate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grouser.cli import printing
from grouser.cli.options import Changes, Json, Plugins, option, overrides_from
from grouser.files.errors import InputError
from grouser.files.writing import remedy, write_new
from grouser.scenario.plugins import load_plugins

if TYPE_CHECKING:
    from grouser.scenario.soil_studies import Study

app = typer.Typer(
    help="Curves of a soil, and parameters from test data.", no_args_is_help=True, rich_markup_mode=None
)

_NAME_OR_FILE = "A library name or a file."


@app.command("show")
def show(
    soil: Annotated[str, typer.Argument(metavar="SOIL", help=_NAME_OR_FILE)],
    width: Annotated[str | None, option("LENGTH", "The plate's width. 0.38 m by default.")] = None,
    pressure: Annotated[str | None, option("PRESSURE", "Under the plate. 50 kPa by default.")] = None,
    changes: Changes = None,
    out: Annotated[Path | None, option("FILE", "The page of plots. runs/soil-NAME.html by default.")] = None,
    as_json: Json = False,
) -> None:
    """Print a soil's parameters and what a plate does in it, and plot loading, unloading and shear."""
    from grouser.engine.setup import Override
    from grouser.scenario.soil_studies import show_soil

    overrides = overrides_from({"width": width, "pressure": pressure}, {}, changes)
    study = show_soil([Override(("soil",), soil, "the soil"), *overrides])
    present(study, out or Path("runs", f"soil-{study.title}.html"), as_json)


@app.command("fit")
def fit(
    tables: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[TABLE]...", help="Tests of either kind, known by their headings."),
    ] = None,
    plate: Annotated[list[Path] | None, option("FILE", "A table of plate-sinkage tests. Repeatable.")] = None,
    shear: Annotated[list[Path] | None, option("FILE", "A table of shear tests. Repeatable.")] = None,
    out: Annotated[Path | None, option("FILE", "Write the soil to this new .toml file.")] = None,
    plot: Annotated[Path | None, option("FILE", "Plot the tests and the fit on this page.")] = None,
    as_json: Json = False,
) -> None:
    """Find a soil's parameters, with their uncertainty, from plate and shear tests.

    Head a plate table's columns like: trial, diameter [mm] (or width [mm]), sinkage [mm], force [N] (or
    pressure [kPa]). A shear table's: normal stress [kPa], displacement [mm], shear stress [kPa].
    """
    from grouser.ground.soil.measurements import is_shear_table
    from grouser.scenario.soil_studies import fit_soil

    plate, shear = list(plate or []), list(shear or [])
    for table in tables or []:
        (shear if is_shear_table(table) else plate).append(table)
    if not plate and not shear:
        raise InputError("soil fit: give a table of plate tests, one of shear tests, or both")
    fitted = fit_soil(plate, shear)
    if out:
        try:
            write_new(out, fitted.text.encode())
        except OSError as error:
            raise InputError(f"{out}: {remedy(error, 'give the name of a new file')}") from None
    present(fitted.study, plot, as_json)
    if out:
        (printing.complain if as_json else printing.say)(f"Soil: {out}")


def estimate(
    vehicle: Annotated[str, typer.Argument(metavar="VEHICLE", help=_NAME_OR_FILE)],
    soil: Annotated[str, option("NAME_OR_FILE", "See 'grouser list soils'.")],
    friction: Annotated[str | None, option("MU", "On firm ground. 0.8 by default.")] = None,
    gravity: Annotated[str | None, option("ACCELERATION", "Such as '1.62 m/s2'. 9.81 by default.")] = None,
    changes: Changes = None,
    plugins: Plugins = None,
    as_json: Json = False,
) -> None:
    """Sinkage, resistance and traction on level ground, from closed forms and without a run."""
    with printing.working():
        from grouser.engine.setup import Override
        from grouser.scenario.soil_studies import estimate_mobility

        load_plugins(plugins)
        overrides = overrides_from({"friction": friction, "gravity": gravity}, {"soil": soil}, changes)
        study = estimate_mobility([Override(("vehicle",), vehicle, "the vehicle"), *overrides])
    present(study, None, as_json)


def present(study: "Study", page: Path | None, as_json: bool, subject: str = "soil") -> None:
    from grouser.results.page import write_page
    from grouser.results.report import figure_rows

    rows = [*study.rows, *figure_rows(study.figures)]
    if page and study.plots:
        write_page(page, subject, study.title, rows, study.plots, study.notes)
    if as_json:
        figures = {name: value for name, (value, _) in study.figures.items()}
        printing.print_json({**study.data, **figures, "warnings": study.notes})
    else:
        printing.say(study.title)
        printing.print_rows(rows)
        for note in [*study.estimates, *study.notes]:
            printing.say(f"Note: {note}")
    if page and study.plots:
        (printing.complain if as_json else printing.say)(f"Plots: {page}")
