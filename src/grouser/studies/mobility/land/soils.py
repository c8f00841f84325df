"""The soils of an area, each with the ranges in which its strength may lie."""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grouser.files.documents import Document, Source
from grouser.files.errors import KeyPath, Refusal
from grouser.files.specs import Reading, validate
from grouser.ground.soil.reading import NamedSoil, SoilLayout, find_soil, read_layout
from grouser.ground.soil.spec import FirmSoil, SoftSoil
from grouser.studies.varying.values import Range, latin_shares

_NOTES = ("description", "source")  # keys of a soil that change nothing


@dataclass(frozen=True, eq=False)
class AreaSoil:
    name: str
    spec: SoftSoil | FirmSoil
    document: Document  # its parameters, with nothing left to look up
    notes: list[str]  # on the values that are estimated
    ranges: dict[str, Any]  # as they were given
    samples: list[Document]  # spread evenly over those


class SoilList:
    """The soils that the layers name, each once. A firm one that states no friction gets `friction`."""

    def __init__(self, friction: float | None, samples: int) -> None:
        self.soils: list[AreaSoil] = []
        self.takes_friction: set[int] = set()  # the numbers of the soils on which `friction` acts
        self._friction, self._samples = friction, samples
        self._numbers: dict[str, int] = {}

    def named(self, owner: Source, path: KeyPath, value: Any) -> NamedSoil:
        """Read a soil that `owner` gives at `path`."""
        layout = read_layout(find_soil(owner, path, value))
        if len(layout.soils) > 1:
            raise owner.error(path, "this holds a map or regions; give a plain soil")
        return layout.main

    def add(
        self, soil: NamedSoil, ranges: tuple[Source, KeyPath, dict[str, Any] | None], is_main: bool = False
    ) -> int:
        """Give a soil's number. `ranges` are a document, a path within it, and the ranges that stand there."""
        document = {key: value for key, value in soil.source.data.items() if key not in _NOTES}
        name, takes_friction = (
            soil.name,
            isinstance(soil.spec, FirmSoil) and (is_main or soil.spec.friction is None),
        )
        if takes_friction and self._friction is not None:
            document["friction"] = self._friction
        owner, path, between = ranges
        key = json.dumps([document, between], sort_keys=True)
        if key not in self._numbers:
            self._numbers[key] = len(self.soils)
            if count := sum(each.name.partition(" (")[0] == name for each in self.soils):
                name = f"{name} ({count + 1})"
            with owner.blamed(*path):
                samples = _sampled(document, between, self._samples) if between else []
            origin = f"{owner.place(path)}, for the soil {name}" if samples else ""
            for sample in samples:
                read_layout(Source(origin, sample))
            notes = SoilLayout([replace(soil, name=name)], soil.source, None, [], None, {}).notes
            self.soils.append(AreaSoil(name, soil.spec, document, notes, between or {}, samples))
        if takes_friction:
            self.takes_friction.add(self._numbers[key])
        return self._numbers[key]


def _sampled(document: Document, between: dict[str, Any], count: int) -> list[Document]:
    """Make a Latin hypercube of soils, whose values are the middles of equal stretches of each range."""
    columns = {}
    shares = (np.floor(latin_shares(count, len(between), 0) * count) + 0.5) / count
    for (key, ends), row in zip(between.items(), shares, strict=True):
        table = (
            dict(zip(("from", "to"), ends, strict=True))
            if isinstance(ends, list) and len(ends) == 2
            else ends
        )
        if not isinstance(table, dict) or "count" in table:
            raise Refusal('give the two ends of its range, as in ["5 kPa", "15 kPa"]', (key,))
        try:
            columns[key] = validate(Range, table, Reading(Source("", {}))).at(row)
        except Refusal as refusal:
            raise Refusal(refusal.problem, (key,)) from None
    return [document | dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
