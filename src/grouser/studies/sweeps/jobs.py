"""Validating every case of a plan, and packing each for a worker."""

import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Protocol

import tomli_w

from grouser.files.cautions import collecting
from grouser.files.errors import InputError
from grouser.files.text import noting_reads
from grouser.files.version import running_code
from grouser.scenario.plugins import load_plugins
from grouser.scenario.rig import Rig
from grouser.scenario.run import Progress, resolved
from grouser.scenario.scenario import Scenario
from grouser.studies.sweeps.axes import Axis
from grouser.studies.sweeps.inputs import Inputs, digest_of
from grouser.studies.sweeps.store import CODE_PART, VARIED_PART
from grouser.studies.sweeps.worker import Job


class CaseList(Protocol):
    """Cases that are numbered from 1, such as those of a sweep's plan."""

    @property
    def axes(self) -> Sequence[Axis]: ...
    @property
    def count(self) -> int: ...
    def describe(self, case: int) -> str: ...
    def read_case(self, case: int) -> Scenario | Rig: ...


class Jobs:
    """The jobs of a whole plan, each validated as it is made. They wait in `spool`, so that memory stays flat.

    `code` is the digest of the sources that validated them, and `warnings` are those that reading the cases gave.
    """

    def __init__(self, plan: CaseList, plugins: Sequence[Path], spool: IO[bytes], progress: Progress) -> None:
        load_plugins(plugins)
        self.inputs = Inputs()
        self._plugins = [self.inputs.add(path.absolute())[0] for path in plugins]
        self._spool = spool
        self._ends = [0]  # of each job in the spool
        self.code = _unchanged_code()
        self.warnings: list[str] = []
        # Each digest is kept under the name of what it covers, so that a change can be named.
        self.fingerprint = {
            CODE_PART: self.code,
            VARIED_PART: digest_of([axis.values for axis in plan.axes]),
            "the plugins": digest_of(self._plugins),
        }
        for case in range(1, plan.count + 1):
            progress("Checking", (case - 1) / plan.count)
            try:
                with collecting(self.warnings):
                    self._add(plan, case)
            except InputError as error:
                raise InputError(f"{error}\nThis is {plan.describe(case)}. No case was run.") from None
        for item in dict.fromkeys(self.inputs.by_name.values()):
            self._mark(f"the file {item.path.name}", item.digest)

    def __getitem__(self, case: int) -> Job:
        start, end = self._ends[case - 1 : case + 1]
        self._spool.seek(start)
        scenario, needs = json.loads(zlib.decompress(self._spool.read(end - start)))
        return Job(scenario, [*needs, *self._plugins], self._plugins)

    def _add(self, plan: CaseList, case: int) -> None:
        with noting_reads() as read:
            scenario = resolved(plan.read_case(case))
        document, needs = self.inputs.portable(scenario.document, scenario.files, read)
        for key, value in document.items():
            self._mark(key, [case, value])
        packed = zlib.compress(json.dumps([tomli_w.dumps(document), needs]).encode())
        self._ends.append(self._ends[-1] + self._spool.write(packed))

    def _mark(self, part: str, content: object) -> None:
        self.fingerprint[part] = digest_of([self.fingerprint.get(part), content])


def _unchanged_code() -> str:
    code = running_code()
    if code is None:
        raise InputError("Grouser's files have changed since it was imported; restart Python to run a sweep")
    return code
