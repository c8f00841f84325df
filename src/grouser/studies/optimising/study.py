"""Running an optimisation, and what comes of it."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grouser.files.cautions import log
from grouser.scenario.plugins import load_plugins
from grouser.scenario.run import Progress
from grouser.studies.dispatching.folders import writing
from grouser.studies.dispatching.progress import progress_bar
from grouser.studies.dispatching.workers import Cluster, plugin_paths
from grouser.studies.optimising.choosing import next_batch
from grouser.studies.optimising.conclusion import Conclusion
from grouser.studies.optimising.plan import OptimizationPlan, read_optimization
from grouser.studies.optimising.problem import Design
from grouser.studies.optimising.results import KIND, table_of, write_history, write_results
from grouser.studies.varying.best import write_scenario
from grouser.studies.varying.evaluator import Evaluator, open_evaluator
from grouser.studies.varying.study_folder import FORMAT, StudyFolder

if TYPE_CHECKING:
    import xarray

_SUMMARY = "optimum.json"


class Optimization:
    """An optimisation's results. `best` has the SI value of each key, or is None if no design was feasible."""

    def __init__(self, conclusion: Conclusion, summary: dict[str, Any], folder: Path | None) -> None:
        self._conclusion = conclusion
        self.summary = summary
        self.best: dict[str, float] | None = summary["best"]
        self.objective: float | list[float] | None = summary["objective"]
        self.folder = folder

    @functools.cached_property
    def designs(self) -> "xarray.Dataset":
        """Every design that was tried, in order, as in `designs.csv`."""
        import xarray

        columns = {}
        for name, unit, cells in table_of(self._conclusion):
            values = [math.nan if cell is None else cell for cell in cells]
            columns[name] = ("design", values, {"units": unit} if unit else {})
        return xarray.Dataset(columns)

    def __repr__(self) -> str:
        problem, summary = self._conclusion.problem, self.summary
        found = [f"{v.name} = {v.shown(self.best[v.name])}" for v in problem.variables] if self.best else []
        warned = f"; {len(summary['warnings'])} warnings" * bool(summary["warnings"])
        return f"<Optimization {problem.name}: {', '.join(found) or 'no feasible design'}{warned}>"


def run_optimization(
    given: str | Path | Mapping[str, Any], out: Path | None, cluster: Cluster, progress: Progress
) -> tuple[Conclusion, dict[str, Any]]:
    """Give the conclusion and its summary. After Ctrl-C this returns too, with the batches that had ended."""
    load_plugins(cluster.plugins)
    plan = read_optimization(given, progress)
    problem = plan.problem
    for warning in problem.warnings:  # at once, so that nobody waits for a study of the wrong thing
        log.warning("%s", warning)
    parts = {
        "[between]": list(map(asdict, problem.variables)),
        "the objective": list(map(asdict, problem.objectives)),
        "subject_to": [asdict(constraint) | {"text": ""} for constraint in problem.constraints],
        "the scenarios": [problem.weights, problem.combine],
        "seed": problem.seed,
        "batch": problem.batch,
    }
    widest = problem.batch * len(plan.scenarios)
    with open_evaluator(KIND, problem.name, out, cluster, plan.probes, parts, progress, widest) as evaluator:
        _remove_answer(evaluator.folder.path)
        conclusion = _search(plan, evaluator)
        progress("Writing", None)
        summary = conclusion.summary() | {"files": _write_best(plan, conclusion, out) if out else []}
        if out:
            write_history(evaluator.folder, conclusion)
            write_results(evaluator.folder, conclusion)
            evaluator.folder.write_json(_SUMMARY, summary)
    folder = str(out) if out else None
    return conclusion, {"format": FORMAT, **summary, "folder": folder, "ran": evaluator.ran}


def _search(plan: OptimizationPlan, evaluator: Evaluator) -> Conclusion:
    problem, designs = plan.problem, list[Design]()
    stored = 0  # designs from before, which the progress leaves out so that the time left is true
    try:
        while len(designs) < problem.budget and (batch := next_batch(problem, designs)):
            first, last = len(designs), len(designs) + len(batch)
            stored = stored if evaluator.ran else first
            left = problem.budget - stored
            cases = list(map(plan.cases, batch))
            outcomes = iter(
                evaluator.run(
                    [case for each in cases for case in each.values()],
                    f"Designs {first + 1} to {last} of {problem.budget}",
                    ((first - stored) / left, (last - stored) / left),
                )
            )
            designs += [
                problem.judge(values, {name: next(outcomes) for name in each}, [c.key for c in each.values()])
                for values, each in zip(batch, cases, strict=True)
            ]
            if evaluator.ran:  # so that `grouser report` can show a study that still runs
                write_history(evaluator.folder, Conclusion(problem, designs, is_finished=False))
    except KeyboardInterrupt:
        return Conclusion(problem, designs, is_finished=False)
    return Conclusion(problem, designs, is_finished=True)


def _remove_answer(folder: Path) -> None:
    """Remove the answer that another budget gave. A kill would otherwise leave it beside a newer history."""
    if earlier := StudyFolder(folder).read_json(_SUMMARY):
        with writing(folder):
            for path in folder.glob("best*.toml"):
                if path.name in earlier.get("files", ()):
                    path.unlink()
            (folder / _SUMMARY).unlink()


def _write_best(plan: OptimizationPlan, conclusion: Conclusion, folder: Path) -> list[str]:
    """Write each scenario of the best design, and name the files."""
    if conclusion.best is None:
        return []
    cases = plan.cases(conclusion.designs[conclusion.best].values)
    files = {f"best-{name}.toml" if name else "best.toml": case for name, case in cases.items()}
    for name, case in files.items():
        write_scenario(case, folder / name)
    return list(files)


def optimize(
    plan: str | Path | Mapping[str, Any],
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    plugins: str | Path | Sequence[str | Path] = (),
) -> Optimization:
    """Find the best values within the bounds of a plan, which is a file or a mapping of the same keys.

    Cases that `out` holds already are not run again, and without `out` nothing is kept on disk. `workers`,
    `scheduler` and `plugins` are as for `sweep`.
    """
    folder, cluster = Path(out) if out else None, Cluster(workers, scheduler, plugin_paths(plugins))
    with progress_bar() as progress:
        conclusion, summary = run_optimization(plan, folder, cluster, progress)
    if not conclusion.is_finished:
        raise KeyboardInterrupt
    return Optimization(conclusion, summary, folder)
