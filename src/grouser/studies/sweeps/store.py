"""The sweep folder: which plan it belongs to, and each finished case in a file of its own."""

import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from grouser.files import limits
from grouser.files.errors import InputError
from grouser.files.version import VERSION
from grouser.studies.dispatching.folders import read_json, remove_drafts, write_json
from grouser.studies.dispatching.inputs import digest_of
from grouser.studies.dispatching.jobs import CODE_PART, VARIED_PART
from grouser.studies.dispatching.outcomes import CRASHED, PENDING, Outcome, outcome_in, without_summary
from grouser.studies.sweeps.axes import Axis

FORMAT = 1
MANIFEST = "sweep.json"

# The parts of a resolved scenario that a release fills in from its own library and defaults.
_FILLED_IN = ("format", "vehicle", "soil", "ground", "control")


@dataclass(frozen=True)
class Store:
    folder: Path
    name: str
    description: str
    axes: list[Axis]
    fingerprint: Mapping[str, str]

    @property
    def cases(self) -> range:
        return range(1, math.prod(map(len, self.axes)) + 1)

    def begin(self) -> None:
        """Make the folder this plan's, unless it holds cases of another plan or from other code."""
        earlier = self._earlier()
        parts = self._differences(earlier) if earlier else []
        if CODE_PART in parts:
            raise InputError(
                f"{self.folder}: this holds cases that another version of Grouser computed, and one table never mixes "
                "versions; give --out a new folder, or go on with that version. "
                f"`grouser report {self.folder}` writes the table of the cases that it holds"
            )
        if parts:
            changed = VARIED_PART if VARIED_PART in parts else ", ".join(parts)
            raise InputError(
                f"{self.folder}: this holds cases of a plan that has changed since, in {changed}; undo the "
                "change to finish that sweep, or give --out a new folder"
            )
        manifest = {
            "format": FORMAT,
            "grouser": VERSION,
            "name": self.name,
            "description": self.description,
            "fingerprint": self.fingerprint,
            "axes": list(map(asdict, self.axes)),
        }
        write_json(self.folder / MANIFEST, manifest)
        (self.folder / "cases").mkdir(exist_ok=True)
        remove_drafts(self.folder, self.folder / "cases")

    def finished_by_other_code(self) -> "tuple[Store, str] | None":
        """Find in the folder a complete sweep of this plan from another version, and give it with a warning.

        Another version may resolve the same plan into another scenario, with new keys or a changed library vehicle.
        Such a difference cannot be told from the user's own edit, so the warning names it.
        """
        earlier = self._earlier()
        parts = self._differences(earlier) if earlier else []
        if earlier is None or CODE_PART not in parts:
            return None
        parts.remove(CODE_PART)
        shared = self.fingerprint.keys() & earlier.fingerprint.keys()
        if shared.intersection(parts).difference(_FILLED_IN) or earlier.missing():
            return None
        warning = (
            f"The cases in {self.folder} were computed by another version of Grouser, and none was run again."
        )
        if parts:
            warning += (
                f" They also differ from the plan in {', '.join(parts)}, through that version or an edit."
            )
        return earlier, f"{warning} For this version's results, give a new folder."

    def put(self, case: int, varied: Mapping[str, Any], outcome: Outcome) -> None:
        stored = {"format": FORMAT, "plan": self._mark, "case": case, "varied": varied, **outcome}
        write_json(self._path(case), stored)

    def get(self, case: int) -> Outcome:
        """Read a case's outcome. A case whose file is missing or damaged is pending."""
        path = self._path(case)
        stored = read_json(path, FORMAT)
        if (outcome := outcome_in(stored)) is None:
            return without_summary(PENDING)
        if (stored.get("plan"), stored.get("case")) != (self._mark, case):
            raise InputError(f"{path}: this is not case {case} of the plan in that folder; move it away")
        return outcome

    def missing(self) -> list[int]:
        return [case for case in self.cases if self.get(case)["status"] in (PENDING, CRASHED)]

    def _earlier(self) -> "Store | None":
        """Read the sweep that the folder holds already, if it has any cases."""
        earlier = read_store(self.folder) if is_sweep_folder(self.folder) else None
        return earlier if any((self.folder / "cases").glob("[0-9]*.json")) else None

    def _differences(self, other: "Store") -> list[str]:
        parts = {**self.fingerprint, **other.fingerprint}
        return [part for part in parts if other.fingerprint.get(part) != self.fingerprint.get(part)]

    @property
    def _mark(self) -> str:
        return digest_of(sorted(self.fingerprint.items()))[:16]

    def _path(self, case: int) -> Path:
        return self.folder / "cases" / f"{case:05}.json"


def is_sweep_folder(folder: Path) -> bool:
    return os.path.isfile(folder / MANIFEST)  # noqa: PTH113 (it never raises)


def read_store(folder: Path) -> Store:
    manifest = read_json(folder / MANIFEST, FORMAT)
    try:
        axes = [Axis(**axis) for axis in manifest["axes"]]
        store = Store(folder, manifest["name"], manifest["description"], axes, dict(manifest["fingerprint"]))
        is_even = all(len(values) == len(axis) for axis in axes for values in axis.values.values())
        if axes and is_even and 0 < len(store.cases) <= limits.SWEEP_CASES:
            return store
    except (KeyError, TypeError, ValueError, AttributeError, StopIteration, OverflowError):
        pass
    raise InputError(f"{folder / MANIFEST}: this is damaged, or not a sweep's; give another folder")
