"""What all plans share: their scenario, and the dotted keys that vary in it."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grouser.engine.setup import Override, plain_value
from grouser.files import library, limits
from grouser.files.documents import Document, Source, check_format, parse_key, read_document, value_at
from grouser.files.errors import KeyPath, Refusal
from grouser.files.names import split_part
from grouser.files.specs import Spec
from grouser.scenario.rig import Rig
from grouser.scenario.run import read_run
from grouser.scenario.scenario import Scenario, read_scenario, request_of
from grouser.studies.dispatching.inputs import with_texts_changed

FORMAT = 1
_FIXED_KEYS = ("format", "out", "replay", "set")
_FOLDER_KEYS = ("ground", "ground.file", "start_from")  # where a bare word may name a folder


class StudySpec(Spec):
    format: int = FORMAT  # the version of the file's format
    description: str = ""  # a line for the report
    scenario: Any  # a table, a file or a rig's name
    between: dict[
        str, Any
    ]  # the two bounds of each dotted key, or a table with `from`, `to`, `scale` and `keys`


def read_plan_source(
    plan: str | Path | Mapping[str, Any], kind: str, table: str = "between"
) -> tuple[str, Source]:
    """Read a plan's document, and give it with its name. A mapping is named `kind`; `table` holds what varies."""
    if isinstance(plan, Mapping):
        name, source = kind, Source("the plan", plain_value(plan, "the plan"))
    else:
        name, source = Path(plan).stem, read_document(Path(plan))
    check_format(source, FORMAT)
    if "scenario" not in source.data and source.data.keys() & {"vehicle", "trial", "hull"}:
        raise source.error((), f"this is not a plan; put these keys under [scenario], and add [{table}]")
    return name, source


@dataclass(frozen=True, eq=False)
class PlanScenario:
    """A scenario that a plan holds or names."""

    source: Source  # the plan
    path: tuple[str, ...] = ("scenario",)  # where it stands there
    origins: dict[str, str] = field(default_factory=dict)  # by dotted key: where the plan gives its values
    changes: Mapping[str, Any] = field(default_factory=dict)  # dotted keys that every case sets

    @classmethod
    def of(cls, source: Source, *path: str) -> "PlanScenario":
        path = path or ("scenario",)
        scenario = value_at(source.data, path)
        if not (
            isinstance(scenario, dict) or (isinstance(scenario, str) and scenario and scenario.isprintable())
        ):
            raise source.error(path, "give a scenario's file in quotes, or a table with vehicle and trial")
        if isinstance(scenario, dict) and "out" in scenario:
            raise source.error((*path, "out"), "this has no effect in a plan; remove it and give --out")
        if isinstance(scenario, dict) and "replay" in scenario:
            raise source.error((*path, "replay"), "this has no effect in a plan; remove it")
        return cls(source, path)

    def read(self, values: Mapping[str, Any]) -> Scenario | Rig:
        """Read the scenario with these dotted keys set."""
        overrides = [
            Override(parse_key(key), self._beside_plan(key, value), self.origins.get(key, self.source.name))
            for key, value in {**self.changes, **values}.items()
        ]
        overrides.sort(key=lambda override: len(override.path))  # a table first, and then changes within it
        scenario, folder = value_at(self.source.data, self.path), self.source.folder
        if isinstance(scenario, dict):
            return read_scenario(request_of(self.source.within(*self.path), overrides))
        is_file = library.is_file_name(scenario) or os.path.exists(folder / scenario)  # noqa: PTH110
        return read_run(folder / scenario if is_file else scenario, None, overrides)

    def _beside_plan(self, key: str, value: Any) -> Any:
        """Put the plan's folder before the files that a value names. An override would seek them in the working one."""
        folder = self.source.folder

        def moved(text: str) -> str:
            file, _ = split_part(text)
            may_be_file = library.is_file_name(file) or key in _FOLDER_KEYS
            is_file = may_be_file and text != "flat" and any(map(os.path.exists, (folder / file, Path(file))))
            return str(folder / text) if is_file else text

        return with_texts_changed(value, moved)


class KeyReader:
    """Reads the dotted keys that vary, and notes in `origins` where the plan gives each."""

    def __init__(self, source: Source, origins: dict[str, str]) -> None:
        self._source = source
        self.origins = origins

    def keys(
        self, table: Document, start: KeyPath, within: KeyPath = ()
    ) -> Iterator[tuple[str, KeyPath, Any]]:
        """Yield each dotted key, quoted or not, with its place in the plan and what stands there."""
        for name, value in table.items():
            parts = (*within, name)
            if isinstance(value, dict) and value and not is_range(value):
                yield from self.keys(value, start, parts)
                continue
            key, path = ".".join(map(str, parts)), start + parts
            self.note(key, path)
            yield key, path, value

    def note(self, key: str, path: KeyPath) -> None:
        with self._source.blamed(*path):
            self._check_key(key)
        self.origins[key] = self._source.place(path)

    def _check_key(self, key: str) -> None:
        if not (key.isprintable() and all(key.split("."))):
            raise Refusal("write a dotted key, as in vehicle.hull.mass")
        if key.split(".")[0] in _FIXED_KEYS:
            raise Refusal("this cannot vary; name a key of the scenario, as in speed or vehicle.hull.mass")
        if key in self.origins:
            raise Refusal(f"this varies already, at {self.origins[key]}; give each key once")
        if len(self.origins) == limits.SWEEP_KEYS:
            raise Refusal(f"at most {limits.SWEEP_KEYS} keys may vary; remove some")


def is_range(value: Any) -> bool:
    """Tell a range from dotted keys that end in `from` or `to`, whose values would be lists."""
    return isinstance(value, dict) and any(
        not isinstance(value.get(end, []), list | dict) for end in ("from", "to")
    )
