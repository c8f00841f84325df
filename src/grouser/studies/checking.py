"""`grouser check` of a plan: it is validated as its own command would do, and no case is run."""

import tempfile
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
    if keys & _OPTIMIZATION_KEYS:
        return _check_optimization(subject, progress)
    return _check_sweep(subject, progress)


def _check_optimization(subject: str, progress: Progress) -> CheckReport:
    from grouser.studies.optimising.plan import read_optimization

    with collecting() as warnings:
        problem = read_optimization(subject, progress).problem
    sections: dict[str, Figures] = {
        "plan": {"designs": (problem.budget, ""), "cases": (problem.budget * len(problem.weights), "")},
        "between": {
            key.name: (f"{key.shown(key.low)} to {key.shown(key.high)}, {key.scale}", "")
            for key in problem.variables
        },
    }
    return CheckReport(problem.name, sections, warnings)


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
