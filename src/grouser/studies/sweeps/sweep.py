"""Running a plan, and what comes of it."""

import contextlib
import logging
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import xarray

from grouser.scenario.run import Progress
from grouser.studies.dispatching.folders import check_unused, locked, writing
from grouser.studies.dispatching.jobs import Jobs
from grouser.studies.dispatching.outcomes import PENDING, Outcome
from grouser.studies.dispatching.progress import progress_bar
from grouser.studies.dispatching.workers import Cluster, WorkerPool, plugin_paths
from grouser.studies.sweeps import store as sweep_folder
from grouser.studies.sweeps.plan import SweepPlan, read_plan
from grouser.studies.sweeps.results import write_results
from grouser.studies.sweeps.store import Store
from grouser.studies.sweeps.table import to_dataset

log = logging.getLogger("grouser.sweeps")


class Sweep:
    """A sweep's results. `cases` is its table, `summary` counts them, and `folder` is where they are stored."""

    def __init__(
        self, cases: xarray.Dataset, name: str, ran: int, folder: Path | None, warnings: Sequence[str] = ()
    ) -> None:
        self.cases = cases
        self.folder = folder
        self.summary: dict[str, Any] = {
            "format": sweep_folder.FORMAT,
            "plan": name,
            "folder": str(folder) if folder else None,
            "cases": cases.sizes["case"],
            "ran": ran,
            "statuses": dict(Counter(map(str, cases["status"].values)).most_common()),
            "cases_with_warnings": sum(map(bool, cases["warnings"].values)),
            "warnings": list(warnings),  # of the sweep itself; each case's own are in the table
        }

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.summary["statuses"].items())
        if warned := self.summary["cases_with_warnings"]:
            counts += f"; {warned} with warnings"
        return f"<Sweep {self.summary['plan']}: {counts}>"


def run_sweep(
    plan: SweepPlan,
    out: Path | None,
    workers: int | None,
    scheduler: str | None,
    plugins: Sequence[Path],
    progress: Progress,
) -> Sweep:
    """Run the cases that the folder lacks. After Ctrl-C this returns too, with the cases that are left as pending."""
    cluster = Cluster(workers, scheduler, plugins)
    with contextlib.ExitStack() as stack:
        folder = out or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="grouser-")))
        if not sweep_folder.is_sweep_folder(folder):
            check_unused(folder, "sweep")
        jobs = Jobs(plan, plugins, stack.enter_context(tempfile.TemporaryFile()), progress)
        stack.enter_context(locked(folder, "sweep"))
        store = Store(folder, plan.name, plan.description, plan.axes, jobs.fingerprint)
        if found := store.finished_by_other_code():
            earlier, warning = found
            log.warning("%s", warning)
            return Sweep(write_results(earlier), plan.name, 0, out, [warning])
        with writing(folder):
            store.begin()
        missing = store.missing()
        ran = 0

        def finish(case: int, outcome: Outcome) -> None:
            nonlocal ran
            store.put(case, plan.values(case), outcome)
            ran += 1
            progress(f"{plan.count - len(missing) + ran} of {plan.count} cases", ran / len(missing))

        if missing:
            with contextlib.ExitStack() as running:
                WorkerPool(cluster, running, progress).run(jobs, missing, finish)
        progress("Writing", None)
        return Sweep(write_results(store) if out else to_dataset(store), plan.name, ran, out)


def sweep(
    plan: str | Path | Mapping[str, Any],
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    plugins: str | Path | Sequence[str | Path] = (),
) -> Sweep:
    """Run the cases of a plan, which is a file or a mapping of the same keys, that `out` does not hold yet.

    They run in `workers` processes, one a core by default, or on the Dask cluster at the address `scheduler`.
    `plugins` are Python files that each worker runs first. Without `out` nothing is kept on disk.
    """
    paths = plugin_paths(plugins)
    with progress_bar() as progress:
        finished = run_sweep(read_plan(plan), Path(out) if out else None, workers, scheduler, paths, progress)
    if PENDING in finished.summary["statuses"]:
        raise KeyboardInterrupt
    return finished
