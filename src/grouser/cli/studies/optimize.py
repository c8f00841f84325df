"""`grouser optimize`."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grouser.cli import printing
from grouser.cli.options import Json, Plugins, Scheduler, Workers, option
from grouser.studies.dispatching.fork_server import garbage_collection_paused, start_fork_server

if TYPE_CHECKING:
    from grouser.studies.optimising.conclusion import Conclusion


def optimize(
    plan: Annotated[
        Path,
        typer.Argument(metavar="PLAN", help="A file with a scenario, an objective, and bounds for its keys."),
    ],
    workers: Workers = None,
    scheduler: Scheduler = None,
    plugins: Plugins = None,
    out: Annotated[Path | None, option("DIR", "The study's folder. runs/PLAN-optimize by default.")] = None,
    as_json: Json = False,
) -> None:
    """Find the best values within a plan's bounds, and write the best scenario and a report.

    Exit status: 0 done, even if no design was feasible; 1 a case crashed; 2 bad input.
    """
    if scheduler is None:
        start_fork_server()
    with garbage_collection_paused():
        from grouser.studies.dispatching.outcomes import CRASHED
        from grouser.studies.dispatching.progress import progress_bar
        from grouser.studies.dispatching.workers import Cluster
        from grouser.studies.optimising.study import run_optimization

    folder, cluster = out or Path("runs", f"{plan.stem}-optimize"), Cluster(workers, scheduler, plugins or [])
    with progress_bar() as progress, printing.noticing(progress), contextlib.redirect_stdout(sys.stderr):
        conclusion, summary = run_optimization(plan, folder, cluster, progress)
    if as_json:
        printing.print_json(summary)
    else:
        _print_answer(conclusion, summary)
    (printing.complain if as_json else printing.say)(f"Report: {folder}/report.html")
    if not conclusion.is_finished:
        printing.complain("Interrupted. Run the same command to finish the study.")
        raise typer.Exit(printing.INTERRUPTED)
    if CRASHED in summary["statuses"]:
        printing.complain(
            "error: cases crashed; the report says why. Run the same command to try them again."
        )
        raise typer.Exit(printing.CASE_CRASHED)


def _print_answer(conclusion: "Conclusion", summary: dict[str, Any]) -> None:
    from grouser.studies.optimising.report import best_rows, front_rows

    failures = [f", {count} {status}" for status, count in summary["statuses"].items() if status != "ok"]
    printing.say(
        f"{summary['plan']}: {summary['designs']} designs, {summary['feasible']} feasible{''.join(failures)}"
    )
    if summary.get("front"):
        printing.say("Pareto front, of which the best is the most even compromise")
        printing.print_grid(front_rows(conclusion))
    printing.print_sections(best_rows(conclusion))
    for warning in summary["warnings"]:
        printing.say(f"Warning: {warning}" if summary["best"] else warning)
    for name in summary["files"]:
        printing.say(f"Scenario: {summary['folder']}/{name}")
