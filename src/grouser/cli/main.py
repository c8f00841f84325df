"""The `grouser` command. Each subcommand imports what it needs only when it runs."""

import os
import sys
from typing import Annotated

import typer

from grouser.cli import (
    bridges,
    check,
    export,
    ground,
    importing,
    library,
    report,
    run,
    soil,
    studio,
    tire,
)
from grouser.cli.garbage import collecting_rarely
from grouser.cli.printing import BAD_INPUT, complain, say
from grouser.cli.studies import fit, mobility, optimize, sweep
from grouser.files.errors import InputError
from grouser.files.version import VERSION, running_code

app = typer.Typer(
    help="Simulate off-road vehicles.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("run")(run.run)
app.command("studio")(studio.studio)
app.command("report")(report.report)
app.command("export")(export.export)
app.command("sweep")(sweep.sweep)
app.command("optimize")(optimize.optimize)
app.command("fit")(fit.fit)
app.command("mobility")(mobility.mobility)
app.command("check")(check.check)
app.command("ground")(ground.ground)
app.command("estimate")(soil.estimate)
app.add_typer(soil.app, name="soil")
app.command("tire")(tire.tire)
app.command("import")(importing.import_robot)
app.command("fmu")(bridges.fmu)
app.command("ros")(bridges.ros)
app.command("new")(library.new)
app.command("list")(library.list_entries)


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        say(f"grouser {VERSION} (sources {running_code()})")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version and leave."
        ),
    ] = False,
) -> None:
    """Declare the options that come before any command."""


def main() -> None:
    # The matrices are tiny; idle BLAS threads would only spin beside the one that steps.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with collecting_rarely():
            app(prog_name="grouser")
    except InputError as error:
        complain(f"error: {error}")
        sys.exit(BAD_INPUT)
    except RuntimeError as error:
        # The kernels lie below the package's own errors, and refuse this setting with a built-in one.
        if not str(error).startswith("NUMBA_DISABLE_JIT"):
            raise
        complain(f"error: {error}")
        sys.exit(BAD_INPUT)
