"""The folder of an optimisation or a fit: which plan it belongs to, and each finished case under its content."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grouser.files.errors import InputError
from grouser.files.version import VERSION
from grouser.studies.dispatching import folders
from grouser.studies.dispatching.jobs import CODE_PART
from grouser.studies.dispatching.outcomes import Outcome, outcome_in

FORMAT = 1
MANIFEST = "study.json"


@dataclass(frozen=True)
class StudyFolder:
    path: Path

    def begin(self, kind: str, name: str, fingerprint: Mapping[str, str]) -> None:
        """Make the folder this plan's, unless it holds cases of another plan or from other code."""
        cases = self.path / "cases"
        if any(cases.glob("[0-9a-f]*.json")):
            self._check_same(kind, fingerprint)
        manifest = {"kind": kind, "grouser": VERSION, "name": name, "fingerprint": fingerprint}
        self.write_json(MANIFEST, manifest)
        with folders.writing(self.path):
            cases.mkdir(exist_ok=True)
            folders.remove_drafts(self.path, cases)

    def get(self, key: str) -> Outcome | None:
        """Read a case's outcome, unless its file is missing or damaged."""
        stored = self.read_json(f"cases/{key}.json")
        return outcome_in(stored) if stored.get("case") == key else None

    def put(self, key: str, varied: Mapping[str, Any], outcome: Outcome) -> None:
        self.write_json(f"cases/{key}.json", {"case": key, "varied": varied, **outcome})

    def read_json(self, name: str) -> dict[str, Any]:
        """Read a file of the folder. One that is missing or damaged gives an empty table."""
        return folders.read_json(self.path / name, FORMAT)

    def write_json(self, name: str, data: Mapping[str, Any]) -> None:
        folders.write_json(self.path / name, {"format": FORMAT, **data})

    def write_text(self, name: str, text: str) -> None:
        with folders.replacing(self.path / name) as draft:
            draft.write_text(text, encoding="utf-8", newline="")

    def _check_same(self, kind: str, fingerprint: Mapping[str, str]) -> None:
        manifest = self.read_json(MANIFEST)
        earlier = manifest.get("fingerprint")
        if manifest.get("kind") != kind or not isinstance(earlier, dict):
            raise InputError(
                f"{self.path}: this holds another kind of study, or its {MANIFEST} is damaged; give --out a new folder"
            )
        parts = [part for part in {**fingerprint, **earlier} if earlier.get(part) != fingerprint.get(part)]
        if CODE_PART in parts:
            raise InputError(
                f"{self.path}: this holds cases that another version of Grouser computed, and one study never mixes "
                "versions; give --out a new folder, or go on with that version"
            )
        if parts:
            raise InputError(
                f"{self.path}: this holds cases of a plan that has changed since, in {', '.join(parts)}; undo the "
                "change to finish that study, or give --out a new folder"
            )


def is_study_folder(folder: Path) -> bool:
    return os.path.isfile(folder / MANIFEST)  # noqa: PTH113 (it never raises)


def kind_of(folder: Path) -> str | None:
    """Name the command that made a study's folder."""
    return str(StudyFolder(folder).read_json(MANIFEST).get("kind")) if is_study_folder(folder) else None
