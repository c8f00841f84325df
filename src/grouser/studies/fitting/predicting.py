"""What the simulator gives for the rows of a measured table."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from grouser.numerics.structs import Array
from grouser.studies.dispatching.outcomes import Outcome, figures_of
from grouser.studies.fitting.plan import FitPlan
from grouser.studies.varying.evaluator import Case

RunCases = Callable[[Sequence[Case], str], list[Outcome]]  # The text names the stage, for the progress bar.


@dataclass(frozen=True, eq=False)
class Prediction:
    """The runs of one setting of the keys."""

    values: Array  # (rows, targets); NaN where the row's case failed or was not run
    faults: dict[int, str]  # why each case failed, by its number
    warnings: dict[int, list[str]]  # of each case that ran


class Predictor:
    """Turns settings of the keys into cases, and their outcomes into values. `statuses` counts those cases."""

    def __init__(self, plan: FitPlan, run: RunCases) -> None:
        self._plan, self._run, self._table = plan, run, plan.measurements
        self._statuses: dict[str, str] = {}

    @property
    def statuses(self) -> dict[str, int]:
        return dict(Counter(self._statuses.values()).most_common())

    def predict(self, settings: Sequence[Mapping[str, Any]], rows: Array, stage: str) -> list[Prediction]:
        """Run each setting for the rows that a mask selects, all in one batch. Rows with equal inputs share a run."""
        table = self._table
        numbers = np.unique(table.case_of[rows]).tolist()
        channels = [target.name for target in table.targets if table.times is not None]
        cases = [
            Case(self._plan.scenario, {**table.cases[number], **values}, channels)
            for values in settings
            for number in numbers
        ]
        outcomes = self._run(cases, stage)
        self._statuses |= {case.key: outcome["status"] for case, outcome in zip(cases, outcomes, strict=True)}
        return [
            self._prediction(dict(zip(numbers, outcomes[start : start + len(numbers)], strict=True)))
            for start in range(0, len(cases), len(numbers))
        ]

    def _prediction(self, outcomes: Mapping[int, Outcome]) -> Prediction:
        table = self._table
        values, faults = np.full(table.values.shape, np.nan), {}
        for number, outcome in outcomes.items():
            rows = table.case_of == number
            if fault := self._fault(outcome):
                faults[number] = fault
                continue
            given = self._values(outcome)
            is_lacking = (~np.isfinite(given) & ~np.isnan(table.values[rows])).any(axis=0)
            if is_lacking.any():
                faults[number] = f"it gives no {table.targets[int(is_lacking.argmax())].name}"
            else:
                values[rows] = given
        warnings = {number: outcome["summary"].get("warnings", []) for number, outcome in outcomes.items()}
        return Prediction(values, faults, warnings)

    def _fault(self, outcome: Outcome) -> str:
        """A run that stopped early has figures too, but they are not those of the test that was measured."""
        if outcome["status"] != "ok":
            return f"its status is {outcome['status']}: {outcome['reason'].strip().rstrip('.')}"
        if self._table.times is not None:
            times, end = outcome["series"]["time"], self._table.times[-1]
            if len(times) < 2 or end > times[-1] + 1.01 * (times[1] - times[0]):
                return f"it ends at {times[-1]:g} s, and the measurements at {end:g} s"
        return ""

    def _values(self, outcome: Outcome) -> Array:
        names, times = [target.name for target in self._table.targets], self._table.times
        if times is None:
            figures = figures_of(outcome)
            return np.array([[figures.get(name, np.nan) for name in names]])
        series = outcome["series"]
        return np.column_stack(
            [np.interp(times, series["time"], np.array(series[name], float)) for name in names]
        )
