"""`grouser check` of a plan: every case is validated, and none is run."""

import tempfile
from pathlib import Path

from grouser.engine.setup import Override
from grouser.files.documents import read_document
from grouser.files.errors import InputError
from grouser.numerics.figures import Figures
from grouser.scenario.checking import CheckReport
from grouser.scenario.run import Progress
from grouser.studies.dispatching.jobs import Jobs
from grouser.studies.sweeps.plan import read_plan


def is_plan(subject: str) -> bool:
    return subject.endswith(".toml") and "scenario" in read_document(Path(subject)).data


def check_plan(subject: str, overrides: list[Override], progress: Progress) -> CheckReport:
    if overrides:
        origin = overrides[0].origin
        raise InputError(f"{origin}: this has no effect on a plan; put it in the plan's scenario")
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
