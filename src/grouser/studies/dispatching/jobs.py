"""Validating every case of a plan, and packing each for a worker."""

import functools
import json
import zlib
from collections.abc import Callable, Sequence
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
from grouser.studies.dispatching.inputs import Inputs, digest_of
from grouser.studies.dispatching.worker import Job

# Two parts of a fingerprint. The first is the digest of Grouser's sources; in release 0.1.0 it was that of the number.
CODE_PART = "the version of Grouser"
VARIED_PART = "what varies"


class CaseList(Protocol):
    """Cases that are numbered from 1, such as those of a sweep's plan."""

    @property
    def varied(self) -> object: ...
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
            VARIED_PART: digest_of(plan.varied),
            "the plugins": digest_of(self._plugins),
        }
        for case in range(1, plan.count + 1):
            progress("Checking", (case - 1) / plan.count)
            try:
                self.add(functools.partial(plan.read_case, case))
            except InputError as error:
                raise InputError(f"{error}\nThis is {plan.describe(case)}. No case was run.") from None
        for item in dict.fromkeys(self.inputs.by_name.values()):
            self._mark(f"the file {item.path.name}", item.digest)

    def __getitem__(self, case: int) -> Job:
        start, end = self._ends[case - 1 : case + 1]
        self._spool.seek(start)
        scenario, needs, channels = json.loads(zlib.decompress(self._spool.read(end - start)))
        return Job(scenario, [*needs, *self._plugins], self._plugins, channels)

    def add(self, read_case: Callable[[], Scenario | Rig], channels: Sequence[str] = ()) -> int:
        """Validate and pack one more case, and give its number. Its outcome will hold the series of `channels`."""
        case = len(self._ends)
        with collecting(self.warnings), noting_reads() as read:
            scenario = resolved(read_case())
        document, needs = self.inputs.portable(scenario.document, scenario.files, read)
        for key, value in document.items():
            self._mark(key, [case, value])
        packed = zlib.compress(json.dumps([tomli_w.dumps(document), needs, channels]).encode())
        self._spool.seek(self._ends[-1])
        self._ends.append(self._ends[-1] + self._spool.write(packed))
        return case

    def _mark(self, part: str, content: object) -> None:
        self.fingerprint[part] = digest_of([self.fingerprint.get(part), content])


def _unchanged_code() -> str:
    code = running_code()
    if code is None:
        raise InputError("Grouser's files have changed since it was imported; restart Python to run a study")
    return code
