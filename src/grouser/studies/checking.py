"""`grouser check` of a plan: it is validated as its own command would do, and no case is run."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from grouser.engine.setup import Override
from grouser.files.cautions import collecting
from grouser.files.documents import read_document
from grouser.files.errors import InputError
from grouser.numerics.figures import Figures
from grouser.scenario.checking import CheckReport
from grouser.scenario.run import Progress
from grouser.studies.dispatching.jobs import Jobs
from grouser.studies.sweeps.plan import read_plan
from grouser.studies.varying.between import Variable
from grouser.studies.varying.evaluator import Probes

_OPTIMIZATION_KEYS = {"minimize", "maximize", "subject_to", "scenarios", "between"}


def is_plan(subject: str) -> bool:
    return subject.endswith(".toml") and bool(
        read_document(Path(subject)).data.keys() & {"scenario", "scenarios"}
    )


def check_plan(subject: str, overrides: list[Override], progress: Progress) -> CheckReport:
    if overrides:
        origin = overrides[0].origin
        raise InputError(f"{origin}: this has no effect on a plan; put it in the plan's scenario")
    keys = read_document(Path(subject)).data.keys()
    if "measured" in keys:
        return _check_fit(subject, progress)
    if keys & _OPTIMIZATION_KEYS:
        return _check_optimization(subject, progress)
    return _check_sweep(subject, progress)


def _check_optimization(subject: str, progress: Progress) -> CheckReport:
    from grouser.studies.optimising.plan import read_optimization

    with collecting() as warnings:
        problem = read_optimization(subject, progress).problem
    sections: dict[str, Figures] = {
        "plan": {"designs": (problem.budget, ""), "cases": (problem.budget * len(problem.weights), "")},
        "between": _bounds(problem.variables),
    }
    return CheckReport(problem.name, sections, [*problem.warnings, *warnings])


def _check_fit(subject: str, progress: Progress) -> CheckReport:
    from grouser.studies.fitting.plan import read_fit_plan

    with (
        tempfile.TemporaryDirectory() as scratch,
        tempfile.TemporaryFile() as spool,
        collecting() as warnings,
    ):
        plan = read_fit_plan(subject, Path(scratch), progress)
        Jobs(Probes(plan.probes()), (), spool, progress)
    table = plan.measurements
    sections: dict[str, Figures] = {
        "plan": {
            "rows": (len(table.values), ""),
            "different_inputs": (len(table.cases), ""),
            "inputs": (", ".join(plan.inputs) or None, ""),
            "targets": (", ".join(target.name for target in table.targets), ""),
        },
        "between": _bounds(plan.variables),
    }
    return CheckReport(plan.name, sections, warnings)


def _bounds(variables: Sequence[Variable]) -> Figures:
    return {
        key.name: (f"{key.shown(key.low)} to {key.shown(key.high)}, {key.scale}", "") for key in variables
    }


def _check_sweep(subject: str, progress: Progress) -> CheckReport:
    plan = read_plan(subject)
    with tempfile.TemporaryFile() as spool:
        jobs = Jobs(plan, (), spool, progress)
    inputs = jobs.inputs.by_name.values()
    sections: dict[str, Figures] = {
        "plan": {
            "cases": (plan.count, ""),
            "data_files": (len(inputs), ""),
            "sent_to_each_worker": (sum(item.path.stat().st_size for item in inputs) / 1e6, "MB"),
        },
        "values": {", ".join(axis.values): (len(axis), "") for axis in plan.axes},
    }
    return CheckReport(plan.name, sections, jobs.warnings)
