"""What each measured column stands for: the time, an input, a command or a target."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from grouser.driveline.controls import CONTROLS, PEDALS, gear_number
from grouser.driveline.spec import NETWORK_KEYS
from grouser.engine.setup import SETUP_KEYS
from grouser.files import limits
from grouser.files.cautions import collecting, warn
from grouser.files.errors import InputError, Refusal, shown
from grouser.files.specs import Spec
from grouser.files.tables.times import seconds
from grouser.numerics.structs import Array
from grouser.scenario.rig import Rig
from grouser.scenario.run import Progress
from grouser.scenario.scenario import Scenario
from grouser.studies.fitting.columns import MeasuredColumn
from grouser.studies.fitting.measurements import Measurements, Target
from grouser.studies.varying.between import Variable, first_buildable
from grouser.studies.varying.evaluator import Case
from grouser.studies.varying.figures import KnownFigures
from grouser.studies.varying.plan import PlanScenario
from grouser.trials.registry import TRIALS
from grouser.trials.stands.rig import RigRun

_TIMES = ("time", "t", "timestamp")
_COMMAND_UNITS = {"speed": "m/s", "delta_v": "m/s", "yaw_rate": "rad/s", **dict.fromkeys(CONTROLS, "")}
# These are channels as well as commands. Each is a target if one of these keys of the scenario decides it.
_DECIDED_BY = {
    "speed": ("speed", "commands", "coast", *PEDALS),
    "yaw_rate": ("yaw_rate", "commands", "delta_v", "steering"),
}
_IN_A_TABLE = (
    "a column is a key of the scenario, a figure such as result.drive_power or mean.sinkage, or time"
)
_IN_A_HISTORY = (
    "beside time, a column is a channel, a command such as command.speed, or a key of the scenario"
)


@dataclass(frozen=True, eq=False)
class _CommandedScenario(PlanScenario):
    """A scenario with a history's commands. Their files are temporary, so they must not count in a case's name."""

    commands: dict[str, str] = field(default_factory=dict)  # the file of each

    def read(self, values: Mapping[str, Any]) -> Scenario | Rig:
        return super().read({**self.commands, **values})


class ColumnSorter:
    """Gives each column its part. Inputs come first, since only the scenario that they complete knows its outputs."""

    def __init__(
        self,
        scenario: PlanScenario,
        variables: list[Variable],
        columns: list[MeasuredColumn],
        scratch: Path,
        progress: Progress,
    ) -> None:
        if not columns:
            raise scenario.source.error(("ignore",), "this leaves no column; remove some of these")
        self.scenario = _CommandedScenario(**vars(scenario))
        self._variables, self._scratch, self._progress = variables, scratch, progress
        self._sheet, self._left = columns[0].sheet, columns
        self._keys = {*SETUP_KEYS, *NETWORK_KEYS, "trial", *RigRun.model_fields} - {"result"}
        self._keys |= {key for trial in TRIALS.values() for key in trial.model_fields}
        self.inputs: list[str] = []

    def measurements(self) -> Measurements:
        clock = self._take(lambda column: column.named_among(_TIMES))
        return self._history(clock) if clock else self._table()

    def _take(self, match: Callable[[MeasuredColumn], MeasuredColumn | None]) -> list[MeasuredColumn]:
        """Remove the columns that match from those that are left, and give them as they matched."""
        matches = [match(column) for column in self._left]
        self._left = [column for column, found in zip(self._left, matches, strict=True) if not found]
        taken: dict[str, MeasuredColumn] = {}
        for column in filter(None, matches):
            if (first := taken.setdefault(column.name, column)) is not column:
                raise InputError(
                    f"{column.place}: {shown(first.heading)} is {column.name} too; ignore one of them"
                )
        return list(taken.values())

    def _table(self) -> Measurements:
        inputs = self._take(lambda column: column.named_among(self._keys) or column.as_dotted_key(self._keys))
        is_used = np.zeros(len(self._sheet.rows), bool)
        for column in self._left:
            is_used[column.filled] = True
        rows = np.flatnonzero(is_used)
        settings = self._settings(inputs, rows)
        figures = KnownFigures(self._case(settings[0] if settings else {}), self._progress)
        known = figures.numbers()
        for column in self._left:
            if not column.named_among(known):  # it may be a result that only a whole run gives
                with contextlib.suppress(Refusal):
                    unit = figures.unit(column.name)
                    known = {column.name: unit or ""} | known | figures.numbers()
        # A plain heading such as mass is meant as an input, though the summary has a figure of that name.
        targets, values = self._targets(
            {name: unit for name, unit in known.items() if "." in name}, _IN_A_TABLE
        )
        numbers: dict[str, int] = {}
        case_of = np.array([numbers.setdefault(repr(row), len(numbers)) for row in settings])
        cases = [settings[row] for row in np.unique(case_of, return_index=True)[1]]
        if len(cases) > limits.SWEEP_CASES:
            raise InputError(
                f"{self._sheet.path}: its rows make {len(cases):,} cases, over the limit of {limits.SWEEP_CASES:,}; "
                "thin it out"
            )
        return Measurements(self._sheet.path, targets, values[rows], self._lines(rows), cases, case_of)

    def _history(self, clock: list[MeasuredColumn]) -> Measurements:
        times = self._times(clock)
        plain = [name for name in _COMMAND_UNITS if name not in _DECIDED_BY]
        for column in self._take(
            lambda c: c.named_among([*plain, *(f"command.{n}" for n in _COMMAND_UNITS)])
        ):
            self._command(column, times)
        # Of the keys, only these are channels too.
        keys = self._keys - {"distance", *_DECIDED_BY}
        inputs = self._constants(
            self._take(lambda column: column.named_among(keys) or column.as_dotted_key(keys))
        )
        with collecting():
            scenario = self._case(inputs).read()
        for name, deciders in _DECIDED_BY.items():
            is_open = name in type(
                _trial_of(scenario)
            ).model_fields and scenario.source.data.keys().isdisjoint(deciders)
            is_open &= isinstance(scenario, Scenario) and scenario.trial_name in ("straight", "steer")
            if is_open and len(self._left) > 1:
                for column in self._take(lambda column, name=name: column.named_among([name])):  # type: ignore[misc]
                    self._command(column, times)
                    warn(
                        f"The column {shown(column.heading)} is taken as the command, since the scenario gives none. "
                        f"Name it command.{name} to confirm that."
                    )
        targets, values = self._targets(
            KnownFigures(self._case(inputs), self._progress).channels, _IN_A_HISTORY
        )
        for index, target in enumerate(targets):
            if target.name == "yaw":  # a compass jumps by a full turn, and the channel does not
                is_read = ~np.isnan(values[:, index])
                values[is_read, index] = np.unwrap(values[is_read, index])
        rows = np.flatnonzero(~np.isnan(values).all(axis=1))
        inputs |= self._duration(scenario, float(times[rows[-1]]))
        lines = self._lines(rows)
        return Measurements(self._sheet.path, targets, values[rows], lines, [inputs], 0 * rows, times[rows])

    def _case(self, inputs: Mapping[str, Any]) -> Case:
        return Case(self.scenario, {**inputs, **first_buildable(self.scenario, self._variables, inputs)})

    def _lines(self, rows: Array) -> Array:
        return np.array(self._sheet.lines)[rows]

    def _note_input(self, column: MeasuredColumn, key: str) -> None:
        if origin := self.scenario.origins.get(key):
            raise InputError(
                f"{column.place}: {key} is also given at {origin}; remove one, or ignore this column"
            )
        self.scenario.origins[key] = column.place
        self.inputs.append(key)

    def _settings(self, columns: list[MeasuredColumn], rows: Array) -> list[dict[str, Any]]:
        settings: list[dict[str, Any]] = [{} for _ in rows]
        for column in columns:
            self._note_input(column, column.name)
            cells = column.settings()
            for row, values in zip(rows, settings, strict=True):
                if cells[row] is None:
                    raise self._sheet.error(
                        row, f"the input {column.name} has no value; give one, or remove the row"
                    )
                values[column.name] = cells[row]
        return settings

    def _constants(self, columns: list[MeasuredColumn]) -> dict[str, Any]:
        constants = {}
        for column in columns:
            self._note_input(column, column.name)
            cells = [cell for cell in column.settings() if cell is not None]
            if not cells or any(cell != cells[0] for cell in cells):
                raise InputError(
                    f"{column.place}: a history is one run, in which only commands can change; give this key one "
                    "value, or ignore the column"
                )
            constants[column.name] = cells[0]
        return constants

    def _times(self, clock: list[MeasuredColumn]) -> Array:
        if len(clock) > 1:
            raise InputError(
                f"{clock[1].place}: {shown(clock[0].heading)} is the time already; ignore one of them"
            )
        times = seconds(clock[0].alone(), clock[0].index)
        if (falls := np.flatnonzero(np.diff(times) < 0)).size:
            raise self._sheet.error(
                int(falls[0]) + 1,
                "this is earlier than the row before; give one run, with its rows sorted by time",
            )
        if times[0] < 0:
            raise self._sheet.error(
                0, "a run starts at time 0; remove the rows before that, or shift the times"
            )
        return times

    def _command(self, column: MeasuredColumn, times: Array) -> None:
        key, rows = column.name.removeprefix("command."), column.filled
        self._note_input(column, key)
        if not rows.size:
            raise InputError(f"{column.place}: this has no values; fill it in, or ignore it")
        if key == "gear":
            try:
                values = np.array([gear_number(cell) for cell in np.array(column.settings(), object)[rows]])
            except Refusal as refusal:
                raise InputError(f"{column.place}: {refusal.problem}") from None
        else:
            values = column.numbers(_COMMAND_UNITS[key])[rows]
        points = np.column_stack([times[rows], values])[np.diff(times[rows], append=np.inf) > 0]
        if len(points) == 1:  # a table needs two rows
            points = np.vstack([points, points + np.array([0.001, 0])])
        path = self._scratch / f"{key}.csv"
        heading = f"time [s],{key} [{_COMMAND_UNITS[key] or '-'}]"
        np.savetxt(path, points, "%.12g", ",", header=heading, comments="")
        self.scenario.commands[key] = str(path)

    def _duration(self, scenario: Scenario | Rig, end: float) -> dict[str, float]:
        """Make the run as long as the history, unless the scenario says when it ends."""
        trial = _trial_of(scenario)
        if "duration" not in type(trial).model_fields or not end:
            return {}
        if scenario.source.data.keys().isdisjoint(("duration", "distance")):
            return {"duration": end}
        duration = getattr(trial, "duration", None)
        if duration and duration < end - 1e-6:
            raise scenario.source.error(
                ("duration",), f"{self._sheet.path} lasts {end:g} s; remove this, or cut the table short"
            )
        return {}

    def _targets(self, known: Mapping[str, str], kinds: str) -> tuple[list[Target], Array]:
        columns = self._take(lambda column: column.named_among(known))
        if self._left:
            commands = [f"command.{key}" for key in _COMMAND_UNITS if kinds == _IN_A_HISTORY]
            keys = ["vehicle.hull.mass", *sorted(self._keys)]
            raise self._left[0].unmatched([*known, *keys, *commands], kinds)
        if not columns:
            raise InputError(f"{self._sheet.path}: it has only inputs, and nothing to fit to; {kinds}")
        targets, values = [], []
        for column in columns:
            if not column.filled.size:
                raise InputError(f"{column.place}: this has no values; fill it in, or ignore it")
            unit = known[column.name]
            values.append(column.numbers(unit))
            targets.append(
                Target(column.name, unit, column.unit or unit, column.alone().factor(column.index, unit))
            )
        return targets, np.column_stack(values)


def _trial_of(scenario: Scenario | Rig) -> Spec:
    return scenario.run if isinstance(scenario, Rig) else scenario.trial
