"""Running the cases of a study that chooses each batch from the outcomes of those before.

Outcomes are stored under the content of their cases. So a study resumes by asking for the same cases again.
"""

import contextlib
import functools
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grouser.files import limits
from grouser.files.errors import InputError, shown
from grouser.scenario.rig import Rig
from grouser.scenario.run import Progress
from grouser.scenario.scenario import Scenario
from grouser.studies.dispatching import folders
from grouser.studies.dispatching.inputs import digest_of
from grouser.studies.dispatching.jobs import Jobs
from grouser.studies.dispatching.outcomes import CRASHED, Outcome, without_summary
from grouser.studies.dispatching.workers import Cluster, WorkerPool
from grouser.studies.varying.plan import PlanScenario
from grouser.studies.varying.study_folder import StudyFolder, is_study_folder


@dataclass(frozen=True, eq=False)
class Case:
    scenario: PlanScenario
    values: Mapping[str, Any]  # by dotted key, as a scenario takes them
    channels: Sequence[str] = ()  # whose series the outcome is to hold

    @functools.cached_property
    def key(self) -> str:
        """The name of its file, which tells it from every other case of the same plan."""
        values = sorted({**self.scenario.changes, **self.values}.items())
        return digest_of([self.scenario.path, values, list(self.channels)])[:20]

    def read(self) -> Scenario | Rig:
        return self.scenario.read(self.values)


@dataclass(frozen=True, eq=False)
class Probes:
    """The cases whose resolved scenarios and files identify a plan."""

    cases: Sequence[Case]
    varied: object = ()

    @property
    def count(self) -> int:
        return len(self.cases)

    def describe(self, case: int) -> str:
        values = self.cases[case - 1].values
        return "the case of " + ", ".join(f"{key} = {shown(value)}" for key, value in values.items())

    def read_case(self, case: int) -> Scenario | Rig:
        return self.cases[case - 1].read()


class Evaluator:
    """Gives the outcomes of cases, and runs those that `folder` lacks. `ran` counts the latter."""

    def __init__(
        self, folder: StudyFolder, jobs: Jobs, workers: WorkerPool, widest: int, progress: Progress
    ) -> None:
        self.folder = folder
        self.ran = 0
        self._jobs, self._workers, self._widest, self._progress = jobs, workers, widest, progress

    def run(
        self, cases: Sequence[Case], stage: str = "Running", span: tuple[float, float] = (0.0, 1.0)
    ) -> list[Outcome]:
        """Give an outcome for each case, in order. The progress bar moves over `span` meanwhile.

        A case that cannot be built is `failed`. One that `crashed` is not stored, so that it is tried again.
        """
        outcomes: dict[str, Outcome] = {}
        missing: dict[int, Case] = {}  # by the number of the job
        for key, case in {case.key: case for case in cases}.items():
            if stored := self.folder.get(key):
                outcomes[key] = stored
                continue
            try:
                missing[self._jobs.add(case.read, case.channels)] = case
            except InputError as error:
                outcomes[key] = without_summary("failed", str(error))
                self.folder.put(key, case.values, outcomes[key])
        count = len(outcomes) + len(missing)

        def show() -> None:
            share = span[0] + (span[1] - span[0]) * len(outcomes) / count
            self._progress(f"{stage}: {len(outcomes)} of {count} cases", share)

        def finish(number: int, outcome: Outcome) -> None:
            case = missing[number]
            outcomes[case.key] = outcome
            if outcome["status"] not in (CRASHED, "interrupted"):
                self.folder.put(case.key, case.values, outcome)
            self.ran += 1
            show()

        if missing:
            show()
            if self._workers.run(self._jobs, list(missing), finish, self._widest):
                raise KeyboardInterrupt
        return [outcomes[case.key] for case in cases]


@contextlib.contextmanager
def open_evaluator(
    kind: str,
    name: str,
    out: Path | None,
    cluster: Cluster,
    probes: Sequence[Case],
    parts: Mapping[str, object],
    progress: Progress,
    widest: int = limits.SWEEP_WORKERS,
) -> Iterator[Evaluator]:
    """Lock the folder `out`, or a temporary one, for a study of the command `kind`.

    A folder that holds cases refuses the plan if its `probes` resolve otherwise than before, or if one of its
    `parts` differs. No more local workers start than `widest`, the size of the largest batch.
    """
    with contextlib.ExitStack() as stack:
        path = out or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="grouser-")))
        if not is_study_folder(path):
            folders.check_unused(path, "study")
        spool = stack.enter_context(tempfile.TemporaryFile())
        jobs = Jobs(Probes(probes), cluster.plugins, spool, progress)
        stack.enter_context(folders.locked(path, "study"))
        folder = StudyFolder(path)
        folder.begin(kind, name, jobs.fingerprint | {part: digest_of(parts[part]) for part in parts})
        yield Evaluator(folder, jobs, WorkerPool(cluster, stack, progress), widest, progress)
