"""`grouser fit`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from grouser.cli import printing
from grouser.cli.options import Json, Plugins, Scheduler, Workers, option
from grouser.studies.dispatching.fork_server import garbage_collection_paused, start_fork_server


def fit(
    plan: Annotated[
        Path,
        typer.Argument(metavar="PLAN", help="A file with a scenario, a measured table and the keys to fit."),
    ],
    workers: Workers = None,
    scheduler: Scheduler = None,
    plugins: Plugins = None,
    out: Annotated[Path | None, option("DIR", "The fit's folder. runs/PLAN-fit by default.")] = None,
    as_json: Json = False,
) -> None:
    """Fit keys of a vehicle or a soil to steady results or to a time history, with their standard errors.

    Exit status: 0 done; 1 a case crashed; 2 bad input.
    """
    if scheduler is None:
        start_fork_server()
    with garbage_collection_paused():
        from grouser.studies.dispatching.outcomes import CRASHED
        from grouser.studies.dispatching.progress import progress_bar
        from grouser.studies.dispatching.workers import Cluster
        from grouser.studies.fitting.results import ERRORS
        from grouser.studies.fitting.study import run_fit, shown_rows

    folder = out or Path("runs", f"{plan.stem}-fit")
    try:
        with progress_bar() as progress, printing.noticing(progress), contextlib.redirect_stdout(sys.stderr):
            found = run_fit(plan, folder, Cluster(workers, scheduler, plugins or []), progress)
    except KeyboardInterrupt:
        printing.complain("Interrupted. Run the same command to finish the fit.")
        raise typer.Exit(printing.INTERRUPTED) from None
    summary = found.summary
    if as_json:
        printing.print_json(summary)
    else:
        keys, errors = shown_rows(found)
        inputs = f"; inputs: {', '.join(summary['inputs'])}" * bool(summary["inputs"])
        printing.say(
            f"{summary['plan']}: {summary['rows']} rows, {summary['held_out_rows']} held out; "
            f"{summary['cases']} cases{inputs}"
        )
        printing.print_grid([["key", "best", "standard_error", ""], *keys])
        printing.say()
        printing.print_grid([["target", *ERRORS], *errors])
        for warning in found.warnings:
            printing.say(f"Warning: {warning}")
        printing.say(f"Scenario: {folder}/best.toml")
    (printing.complain if as_json else printing.say)(f"Report: {folder}/report.html")
    if CRASHED in summary["statuses"]:
        raise typer.Exit(printing.CASE_CRASHED)
