"""The simulations that characterise a vehicle: naming each by what it depends on, and running those not yet stored."""

import contextlib
import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

from grouser.engine.setup import Override, Request
from grouser.files.cautions import warn
from grouser.files.documents import Document, parse_key
from grouser.files.errors import InputError
from grouser.scenario.run import Progress
from grouser.scenario.scenario import Scenario, read_scenario
from grouser.studies.dispatching.inputs import digest_of
from grouser.studies.dispatching.jobs import Jobs
from grouser.studies.dispatching.outcomes import CRASHED, Outcome
from grouser.studies.dispatching.workers import Cluster, WorkerPool
from grouser.studies.mobility.characterising.store import CaseStore

FIRM_GROUND: Document = {"kind": "firm"}


class CaseCrashed(InputError):
    """A case gave no result at all."""


@dataclass(frozen=True, eq=False)
class MapCase:
    name: str  # for people
    soil: Document
    keys: Document  # the trial, and the dotted keys of its scenario

    @property
    def content(self) -> str:
        """All that tells it from another case of the same vehicle."""
        return json.dumps([self.soil, self.keys], sort_keys=True)


@dataclass(frozen=True, eq=False)
class _Batch:
    request: Request
    cases: Sequence[MapCase]
    varied: object = ()

    @property
    def count(self) -> int:
        return len(self.cases)

    def describe(self, case: int) -> str:
        return f"the case of {self.cases[case - 1].name}"

    def read_case(self, case: int) -> Scenario:
        return read_case(self.request, self.cases[case - 1])


def read_case(request: Request, case: MapCase) -> Scenario:
    keys = {"soil": case.soil, **case.keys}
    overrides = [Override(parse_key(key), value, f"the case of {case.name}") for key, value in keys.items()]
    return read_scenario(request.changed(overrides))


PLAIN_CASE = MapCase("level firm ground", FIRM_GROUND, {"trial": "straight"})


class CaseRunner:
    """Gives the outcomes that are stored, and notes the others until it is told to run them.

    Workers start when the first case is run, and stay until `stack` closes.
    """

    def __init__(
        self, request: Request, cluster: Cluster, stack: contextlib.ExitStack, progress: Progress
    ) -> None:
        self._request, self._cluster, self._progress = request, cluster, progress
        with self._jobs([PLAIN_CASE]) as jobs:
            # The resolved scenario holds the vehicle and its driveline whole, and names data files by their content.
            self._vehicle, self._store = digest_of(jobs[1]), CaseStore(jobs.code)
        self._workers = WorkerPool(cluster, stack, progress)
        self._rounds = 0
        self.missing: dict[str, MapCase] = {}
        self.ran = 0

    def outcome(self, case: MapCase) -> Outcome | None:
        key = digest_of([self._vehicle, case.content])[:32]
        if (outcome := self._store.get(key)) is None:
            self.missing.setdefault(key, case)
        return outcome

    def run_missing(self) -> None:
        keys, cases, self.missing = list(self.missing), list(self.missing.values()), {}
        done, crashes = 0, []
        self._rounds += 1

        def show() -> None:
            self._progress(
                f"Simulating, round {self._rounds}: {done} of {len(cases)} cases", done / len(cases)
            )

        def finish(number: int, outcome: Outcome) -> None:
            nonlocal done
            if outcome["status"] == CRASHED or not outcome["summary"]:
                crashes.append(f"the case of {cases[number - 1].name} could not be run: {outcome['reason']}")
            elif outcome["status"] != "interrupted":
                self._store.put(keys[number - 1], outcome)
            done += 1
            show()

        with self._jobs(cases) as jobs:
            show()
            # Later rounds have more cases than the first.
            if self._workers.run(jobs, range(1, len(cases) + 1), finish, widest=4 * len(cases)):
                raise KeyboardInterrupt
        if crashes:
            raise CaseCrashed(f"{crashes[0]}\nThe finished cases are kept.")
        self.ran += len(cases)

    @contextlib.contextmanager
    def _jobs(self, cases: Sequence[MapCase]) -> Iterator[Jobs]:
        spool: IO[bytes]
        with tempfile.TemporaryFile() as spool:
            jobs = Jobs(_Batch(self._request, cases), self._cluster.plugins, spool, self._progress)
            for warning in jobs.warnings:
                warn(warning)
            yield jobs
