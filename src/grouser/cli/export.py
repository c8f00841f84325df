"""`grouser export`."""

from pathlib import Path
from typing import Annotated

import typer

from grouser.cli import printing
from grouser.cli.options import Json


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")],
    out: Annotated[Path, typer.Argument(metavar="FILE.csv", help="The table to write.")],
    channels: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CHANNEL...]", help="Such as speed or 'pin_force_left[12]'. All by default."),
    ] = None,
    unfiltered: Annotated[
        bool, typer.Option("--unfiltered", help="Take them from the record of 'grouser run --unfiltered'.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Write channels of a run as CSV, with a column for each link, pin, wheel or element."""
    with printing.working():
        from grouser.results.exporting import export_csv
        from grouser.results.storage.stored import read_series

        written = export_csv(read_series(folder, unfiltered), out, channels or ())
    if as_json:
        printing.print_json(written | {"unfiltered": unfiltered})
        return
    rate = f" at {written['sample_rate']:.6g} Hz" if written["sample_rate"] else ""
    kind = "unfiltered" if unfiltered else "filtered"
    printing.say(f"{out}: {written['columns']} columns and {written['rows']} rows{rate}, {kind}")
