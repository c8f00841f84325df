"""`grouser sweep`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from grouser.cli import printing
from grouser.cli.options import Json, Plugins, Scheduler, Workers, option
from grouser.cli.run import run_and_print
from grouser.files.errors import InputError
from grouser.studies.dispatching.fork_server import garbage_collection_paused, start_fork_server


def sweep(
    plan: Annotated[
        Path, typer.Argument(metavar="PLAN", help="A file with a scenario and what varies in it.")
    ],
    workers: Workers = None,
    scheduler: Scheduler = None,
    case: Annotated[int | None, option("N", "Run only this case, here, into a run folder.")] = None,
    plugins: Plugins = None,
    out: Annotated[Path | None, option("DIR", "The sweep's folder. runs/PLAN-sweep by default.")] = None,
    as_json: Json = False,
) -> None:
    """Run every case of a plan that its folder does not hold yet, and write their table and report.

    Exit status: 0 done, whatever happened to the vehicles; 1 a case crashed; 2 bad input.
    """
    if case is not None:
        if workers is not None or scheduler is not None:
            raise InputError(
                "--workers and --scheduler have no effect with --case, which runs here; remove them"
            )
        _run_case(plan, case, plugins or [], out, as_json)
        return

    if scheduler is None:
        start_fork_server()
    with garbage_collection_paused():
        from grouser.studies.dispatching.outcomes import CRASHED, PENDING
        from grouser.studies.dispatching.progress import progress_bar
        from grouser.studies.sweeps.plan import read_plan
        from grouser.studies.sweeps.sweep import run_sweep

    folder = out or Path("runs", f"{plan.stem}-sweep")
    with progress_bar() as progress, printing.noticing(progress), contextlib.redirect_stdout(sys.stderr):
        summary = run_sweep(read_plan(plan), folder, workers, scheduler, plugins or [], progress).summary
    statuses = summary["statuses"]
    if as_json:
        printing.print_json(summary)
    else:
        kept = summary["cases"] - summary["ran"] - statuses.get(PENDING, 0)
        printing.say(f"{summary['plan']}: {summary['cases']} cases" + f", {kept} from before" * (kept > 0))
        printing.print_rows((status, str(count)) for status, count in statuses.items())
        if warned := summary["cases_with_warnings"]:
            printing.say(f"Cases with warnings: {warned}. The table and the report give them.")
        printing.say(f"Table: {folder}/cases.csv")
    (printing.complain if as_json else printing.say)(f"Report: {folder}/report.html")
    if PENDING in statuses:
        printing.complain("Interrupted. Run the same command to finish the sweep.")
        raise typer.Exit(printing.INTERRUPTED)
    if CRASHED in statuses:
        printing.complain(
            "error: cases crashed; the report says why. Run the same command to try them again."
        )
        raise typer.Exit(printing.CASE_CRASHED)


def _run_case(path: Path, case: int, plugins: list[Path], out: Path | None, as_json: bool) -> None:
    from dataclasses import replace

    from grouser.studies.sweeps.plan import read_plan

    plan = read_plan(path)
    if not 1 <= case <= plan.count:
        raise InputError(f"--case {case}: the cases of {path} are 1 to {plan.count}; choose one of them")
    run_and_print(lambda: replace(plan.read_case(case), out=out), plugins, as_json)
