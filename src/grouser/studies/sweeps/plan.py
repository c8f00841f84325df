"""The plan: a scenario, and what varies in it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from grouser.files import limits
from grouser.files.documents import Document
from grouser.files.errors import InputError, KeyPath, Refusal, shown
from grouser.files.specs import ONE_OR_MORE, Reading, Spec, read_spec, validate, whole
from grouser.scenario.rig import Rig
from grouser.scenario.scenario import Scenario
from grouser.studies.sweeps.axes import Axis, places_of
from grouser.studies.varying.plan import FORMAT, KeyReader, PlanScenario, is_range, read_plan_source
from grouser.studies.varying.values import Range, label, latin_shares


class _Hypercube(Spec):
    # each range is cut into so many stretches, and one value is drawn from each
    samples: Annotated[int, whole(2, limits.SWEEP_CASES)]
    seed: Annotated[int, whole(0, 2**32 - 1)] = 0  # the same seed gives the same cases
    between: dict[str, Any]  # a range, or its two ends, for each dotted key


class _PlanSpec(Spec):
    format: int = FORMAT  # the version of the file's format
    description: str = ""  # a line for the report
    scenario: Any  # a table, a file or a rig's name
    # a list or a range for each dotted key; each key is an axis of the grid
    vary: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    # groups of keys that change together; each group is one axis
    linked: Annotated[list[dict[str, Any]], ONE_OR_MORE] = []  # noqa: RUF012
    hypercube: _Hypercube | None = None  # its samples are one axis


@dataclass(frozen=True, eq=False)
class SweepPlan:
    name: str
    description: str
    axes: list[Axis]
    scenario: PlanScenario

    @property
    def varied(self) -> list[dict[str, list[Any]]]:
        return [axis.values for axis in self.axes]

    @property
    def count(self) -> int:
        return math.prod(map(len, self.axes))

    def values(self, case: int) -> dict[str, Any]:
        return {
            key: values[place]
            for axis, place in zip(self.axes, places_of(self.axes, case), strict=True)
            for key, values in axis.values.items()
        }

    def describe(self, case: int) -> str:
        values = ", ".join(f"{key} = {shown(value)}" for key, value in self.values(case).items())
        return f"case {case} ({values})"

    def read_case(self, case: int) -> Scenario | Rig:
        return self.scenario.read(self.values(case))


def read_plan(plan: str | Path | Mapping[str, Any]) -> SweepPlan:
    name, source = read_plan_source(plan, "sweep", "vary")
    spec = read_spec(_PlanSpec, source)
    scenario = PlanScenario.of(source)
    reader = _AxisReader(source, scenario.origins)
    axes = [Axis({key: reader.listed(path, value)}) for key, path, value in reader.keys(spec.vary, ("vary",))]
    axes += [reader.linked(table, ("linked", place)) for place, table in enumerate(spec.linked)]
    axes += [reader.sampled(spec.hypercube)] if spec.hypercube else []
    if not axes:
        raise source.error(
            ("vary",), 'nothing varies; add [vary] with a line like speed = ["10 km/h", "20 km/h"]'
        )
    read = SweepPlan(name, spec.description, axes, scenario)
    if read.count > limits.SWEEP_CASES:
        raise InputError(
            f"{source.name}: {' x '.join(str(len(axis)) for axis in axes)} values make {read.count:,} cases, "
            f"over the limit of {limits.SWEEP_CASES:,}; give fewer values, sample them with [hypercube], or "
            "split the plan"
        )
    return read


class _AxisReader(KeyReader):
    def listed(self, path: KeyPath, value: Any, may_repeat: bool = False) -> list[Any]:
        with self._source.blamed(*path):
            if is_range(value):
                spread = validate(Range, value, Reading(self._source))
                if spread.count is None:
                    raise Refusal("give the number of values too, as in count = 5")
                value = spread.at(np.linspace(0, 1, spread.count))
            if not isinstance(value, list) or not value:
                raise Refusal(
                    'give a list of values, as in ["10 km/h", "20 km/h"], or a range, as in '
                    '{ from = "10 km/h", to = "50 km/h", count = 5 }'
                )
            try:
                labels = list(map(label, value))
            except TypeError:
                raise Refusal("a date or a time of day cannot be used; give a number or text") from None
            if len(set(labels)) < len(labels) and not may_repeat:
                raise Refusal("a value occurs twice, which would only repeat its cases; give each once")
        return value

    def linked(self, table: Document, start: KeyPath) -> Axis:
        values: dict[str, list[Any]] = {}
        for key, path, value in self.keys(table, start):
            values[key] = self.listed(path, value, may_repeat=True)
            first = next(iter(values))
            if len(values[key]) != len(values[first]):
                raise self._source.error(
                    path,
                    f"this has {len(values[key])} values and {first} has {len(values[first])}; "
                    "keys that change together need as many each",
                )
        if not values:
            raise self._source.error(start, "this is empty; give the keys that change together, or remove it")
        return Axis(values)

    def sampled(self, hypercube: _Hypercube) -> Axis:
        start = ("hypercube", "between")
        entries = list(self.keys(hypercube.between, start))
        if not entries:
            raise self._source.error(start, 'this is empty; add a line like speed = ["10 km/h", "50 km/h"]')
        values = {}
        shares = latin_shares(hypercube.samples, len(entries), hypercube.seed)
        for (key, path, value), row in zip(entries, shares, strict=True):
            with self._source.blamed(*path):
                if isinstance(value, list) and len(value) == 2:
                    value = dict(zip(("from", "to"), value, strict=True))
                if not is_range(value):
                    raise Refusal('give the two ends of its range, as in ["10 km/h", "50 km/h"]')
                if "count" in value:
                    raise Refusal("this has no effect, since samples sets the number; remove it", ("count",))
                values[key] = validate(Range, value, Reading(self._source)).at(row)
        return Axis(values, is_sampled=True)
