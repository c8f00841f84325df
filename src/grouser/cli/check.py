"""`grouser check`."""

from pathlib import Path
from typing import Annotated

import typer

from grouser.cli import printing
from grouser.cli.options import Changes, Json, Plugins, option, overrides_from
from grouser.files.errors import InputError
from grouser.files.writing import export_table, remedy, replace_text
from grouser.scenario.plugins import load_plugins


def check(
    subject: Annotated[
        str,
        typer.Argument(
            metavar="FILE_OR_NAME", help="A vehicle, scenario, plan, component, driveline or rig."
        ),
    ],
    driveline: Annotated[str | None, option("NAME|FILE", "Fit this driveline, and print its gears.")] = None,
    changes: Changes = None,
    plugins: Plugins = None,
    drawing: Annotated[
        Path | None, option("FILE.svg", "Draw the running gear, and the teeth with their pins.")
    ] = None,
    outline: Annotated[
        Path | None, option("FILE.csv", "Save the teeth's outline, as tooth_profile reads it.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Validate a file, and print what follows from it."""
    if drawing and drawing.suffix.lower() != ".svg":
        raise InputError(f"--drawing {drawing}: give a file name that ends in .svg")
    with printing.working() as progress:
        from grouser.results.amounts import amount
        from grouser.results.report import figure_rows
        from grouser.results.summary import plain_json
        from grouser.scenario import checking
        from grouser.studies.checking import check_plan, is_plan
        from grouser.studies.mobility.land.checking import check_class_table, is_class_table

        load_plugins(plugins)
        overrides = overrides_from({}, {"driveline": driveline}, changes)
        if is_plan(subject):
            findings = check_plan(subject, overrides, progress)
        elif is_class_table(subject):
            findings = check_class_table(subject, overrides)
        else:
            findings = checking.check(subject, overrides)
    if drawing:
        _write_drawing(drawing, findings.drawing)
    for path in _write_outlines(outline, findings.outlines) if outline else ():
        printing.complain(f"Outline: {path}")
    if as_json:
        sections = {
            title: {k: v for k, (v, _) in figures.items()} for title, figures in findings.sections.items()
        }
        overview = sections.pop(next(iter(sections)))
        tables = {title: grid.rows for title, grid in findings.tables.items()}
        printing.print_json(
            plain_json(
                {"name": findings.name, **overview, **sections, **tables, "warnings": findings.warnings}
            )
        )
        return
    printing.say(f"{findings.name}: valid")
    for title, figures in findings.sections.items():
        printing.say(f"\n{title.replace('_', ' ').capitalize()}")
        is_keys = title == "parameters"  # shown as they are typed
        printing.print_rows(
            ((key, text) for key, (text, _) in figures.items()) if is_keys else figure_rows(figures)
        )
    for title, grid in findings.tables.items():
        printing.say(f"\n{title.replace('_', ' ').capitalize()}: {grid.note}")
        rows = [[amount(row[column], unit) for column, unit in grid.units.items()] for row in grid.rows]
        printing.print_grid([list(grid.units), *rows])
    for warning in findings.warnings:
        printing.say(f"Warning: {warning}")
    if findings.drawing:
        printing.say(
            f"\nDrawing: {drawing}" if drawing else "\nAdd --drawing FILE.svg to see the running gear."
        )


def _write_outlines(path: Path, outlines: dict[str, str]) -> list[Path]:
    """Where the tracks' sprockets differ, each file has its track's name added."""
    if not outlines:
        raise InputError(f"--outline {path}: there are no teeth here; give a vehicle with a track of links")
    is_one = len(set(outlines.values())) == 1
    tables = {
        path if is_one else path.with_stem(f"{path.stem}-{name}"): text for name, text in outlines.items()
    }
    for file, text in tables.items():
        export_table(file, text, "--outline")
    return list(tables)


def _write_drawing(path: Path, svg: str | None) -> None:
    if svg is None:
        raise InputError(f"--drawing {path}: there is nothing to draw; give a vehicle that settles")
    try:
        replace_text(path, svg)
    except OSError as error:
        raise InputError(f"--drawing {path}: {remedy(error, 'give another place')}") from None
