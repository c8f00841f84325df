"""Running a fit on the workers of a study, and what comes of it."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from grouser.files.cautions import collecting
from grouser.files.errors import InputError
from grouser.scenario.plugins import load_plugins
from grouser.scenario.run import Progress
from grouser.studies.dispatching.progress import progress_bar
from grouser.studies.dispatching.workers import Cluster, plugin_paths
from grouser.studies.fitting.doubts import doubts_of
from grouser.studies.fitting.estimating import FittedModel, estimate
from grouser.studies.fitting.plan import FitPlan, read_fit_plan
from grouser.studies.fitting.report import error_rows, key_rows, report_page
from grouser.studies.fitting.results import rows_as_csv, summary_of
from grouser.studies.varying.best import write_scenario
from grouser.studies.varying.evaluator import Case, open_evaluator
from grouser.studies.varying.study_folder import FORMAT, StudyFolder

KIND = "fit"


class Calibration:
    """A fit's results in SI. `summary` is the content of `summary.json`, and `folder` is where they are stored.

    `settings` holds the best values as `grouser.run(..., set=settings)` takes them.
    """

    def __init__(self, found: FittedModel, warnings: Sequence[str], ran: int, folder: Path | None) -> None:
        self.folder = folder
        self.summary: dict[str, Any] = {
            "format": FORMAT,
            "plan": found.plan.name,
            "folder": str(folder) if folder else None,
            **summary_of(found, warnings),
            "ran": ran,
        }
        self.best: dict[str, float | None] = self.summary["best"]
        self.standard_error: dict[str, float | None] = self.summary["standard_error"]
        self.rms_error = self.summary["rms_error"]
        self.warnings: list[str] = self.summary["warnings"]
        self.settings = found.settings
        self._keys, self._errors = key_rows(found), error_rows(found, self.summary)

    def __repr__(self) -> str:
        keys = ", ".join(f"{name} = {value} +- {error}" for name, value, error, _ in self._keys)
        return f"<Calibration {self.summary['plan']}: {keys}{f'; {len(self.warnings)} warnings' * bool(self.warnings)}>"


def shown_rows(calibration: Calibration) -> tuple[list[list[str]], list[list[str]]]:
    """Give the keys and the targets' errors as text, in the user's units."""
    return calibration._keys, calibration._errors


def run_fit(
    given: str | Path | Mapping[str, Any], out: Path | None, cluster: Cluster, progress: Progress
) -> Calibration:
    load_plugins(cluster.plugins)
    with tempfile.TemporaryDirectory(prefix="grouser-") as scratch:
        with collecting() as warnings:
            plan = read_fit_plan(given, Path(scratch), progress)
        table = plan.measurements
        parts = {
            "the measurements": [[t.name for t in table.targets], table.cases, table.values.tobytes().hex()],
            "the times": table.times is not None and table.times.tolist(),
            "between": [vars(variable) for variable in plan.variables],
            "hold_out or seed": [plan.spec.hold_out, plan.spec.seed],
        }
        widest = 2 * len(plan.variables) * len(table.cases)
        with open_evaluator(
            KIND, plan.name, out, cluster, plan.probes(), parts, progress, widest
        ) as evaluator:
            found = estimate(plan, evaluator.run)
            calibration = Calibration(found, warnings + doubts_of(found), evaluator.ran, out)
            if out:
                progress("Writing", None)
                _write(evaluator.folder, found, calibration.summary)
    return calibration


def _write(folder: StudyFolder, found: FittedModel, summary: Mapping[str, Any]) -> None:
    plan, path = found.plan, folder.path / "best.toml"
    try:
        write_scenario(Case(plan.scenario, _common_inputs(plan) | found.settings), path)
    except InputError:  # the scenario is not whole without a row's inputs
        write_scenario(Case(plan.scenario, plan.measurements.cases[0] | found.settings), path)
    folder.write_text("fitted.csv", rows_as_csv(found))
    folder.write_text("report.html", report_page(found, summary))
    folder.write_json("summary.json", summary)


def _common_inputs(plan: FitPlan) -> dict[str, Any]:
    cases = plan.measurements.cases
    return {key: value for key, value in cases[0].items() if all(case[key] == value for case in cases)}


def fit(
    plan: str | Path | Mapping[str, Any],
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    plugins: str | Path | Sequence[str | Path] = (),
) -> Calibration:
    """Fit the keys of a plan, which is a file or a mapping of the same keys, to its measurements.

    Cases that `out` does not hold yet run in `workers` processes, one a core by default, or on the Dask cluster at
    the address `scheduler`. `plugins` are Python files that each worker runs first. Without `out` nothing is kept.
    """
    with progress_bar() as progress:
        return run_fit(
            plan, Path(out) if out else None, Cluster(workers, scheduler, plugin_paths(plugins)), progress
        )
