"""Fitting a plan's keys: where the search starts, and what it finds on the rows that it saw and on the others."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from grouser.files.cautions import collecting
from grouser.files.errors import InputError
from grouser.numerics.structs import Array
from grouser.scenario.scenario import Scenario
from grouser.studies.fitting.plan import FitPlan
from grouser.studies.fitting.predicting import Prediction, Predictor, RunCases
from grouser.studies.fitting.search import LeastSquares, Solution
from grouser.studies.varying.between import Variable, own_value, settings
from grouser.studies.varying.values import as_numbers, latin_shares

_DIFFERENCE = 0.01  # of a key's value, over which slopes are taken
_DIFFERENCE_SHARES = (0.001, 0.02)  # of its range, at the least and at the most
_SCANNED = (
    10  # cases for each key, spent on choosing the start, since a history that oscillates has false minima
)
_RESCUES = 8  # further starts that are tried if some row fails at each of those


@dataclass(frozen=True, eq=False)
class FittedModel:
    plan: FitPlan
    solution: Solution
    values: Array  # SI, of each key; NaN for one that is kept at a default which no file states
    errors: Array  # SI; infinite where the data give none
    is_held: Array  # of each row
    fitted: Prediction
    unfitted: Prediction  # with the scenario's own values
    statuses: dict[str, int]  # of all cases
    kept: list[int]  # keys without effect, which stay as the scenario has them

    @property
    def settings(self) -> dict[str, Any]:
        return _settings_without(self.plan.variables, self.values, self.kept)

    def rms_errors(self, prediction: Prediction, rows: Array) -> list[float | None]:
        """Give each target's error over the rows that a mask selects.

        It has none if any of them failed, since an error over the rest would flatter the model.
        """
        measured = self.plan.measurements.values[rows]
        errors = []
        for given, wanted in zip(prediction.values[rows].T, measured.T, strict=True):
            misses = (given - wanted)[~np.isnan(wanted)]
            is_whole = misses.size and not np.isnan(misses).any()
            errors.append(float(np.sqrt(np.mean(misses**2))) if is_whole else None)
        return errors


def estimate(plan: FitPlan, run: RunCases) -> FittedModel:
    table, variables = plan.measurements, plan.variables
    is_held = table.held_out(plan.spec.hold_out, plan.spec.seed, len(variables))
    readings, predictor, batches = table.readings(~is_held), Predictor(plan, run), itertools.count(1)

    def predict(points: Sequence[Array], rows: Array, stage: str) -> list[Prediction]:
        return predictor.predict([settings(variables, _values(variables, p)) for p in points], rows, stage)

    def residuals_of(prediction: Prediction) -> Array:
        return np.asarray((prediction.values - table.values)[readings.row, readings.target])

    def residuals(points: Sequence[Array]) -> list[Array]:
        return list(map(residuals_of, predict(points, ~is_held, f"Fitting, batch {next(batches)}")))

    def differences(point: Array) -> Array:
        shares = _DIFFERENCE * np.abs(_values(variables, point) / _rates(variables, point))
        return np.asarray(np.clip(shares, *_DIFFERENCE_SHARES))

    search = LeastSquares(residuals, readings, *table.sizes(), differences)
    stated = _stated_values(plan)
    own = np.array(
        [v.share_of(x) if v.low < x < v.high else 0.5 for v, x in zip(variables, stated, strict=True)]
    )
    scanned = _SCANNED * len(variables) // len(np.unique(readings.case))
    start = search.best_of([own, *latin_shares(scanned, len(variables), plan.spec.seed).T])
    for point in latin_shares(_RESCUES, len(variables), plan.spec.seed).T:
        start = search.best_of([point]) if start is None else start
    if start is None:
        raise _nowhere_whole(plan, predict([own], ~is_held, "Fitting")[0])
    solution = search.solve(start)
    point, everything = solution.shares, np.ones_like(is_held)
    values, kept = _values(variables, point), list[int]()
    # A key may lack an effect only near the best values, as friction does once it suffices. So each is tried.
    for key in solution.uncertainty.without_effect:
        tried = _settings_without(variables, values, [*kept, key])
        prediction = predictor.predict([tried], ~is_held, f"Trying the scenario's own {variables[key].name}")[
            0
        ]
        if search.is_as_good(residuals_of(prediction), solution):
            kept.append(key)
            values[key] = stated[key]
    fitted = predictor.predict([_settings_without(variables, values, kept)], everything, "Running all rows")[
        0
    ]
    unfitted = predictor.predict([{}], everything, "Running the unfitted scenario")[0]
    errors = solution.uncertainty.errors * _rates(variables, point)
    return FittedModel(plan, solution, values, errors, is_held, fitted, unfitted, predictor.statuses, kept)


def _settings_without(variables: Sequence[Variable], values: Array, keys: Sequence[int]) -> dict[str, Any]:
    return settings([v for key, v in enumerate(variables) if key not in keys], np.delete(values, list(keys)))


def _values(variables: Sequence[Variable], point: Array) -> Array:
    return np.array([variable.at(share) for variable, share in zip(variables, point, strict=True)])


def _rates(variables: Sequence[Variable], point: Array) -> Array:
    """Give the change of each value with its share of the range."""
    return np.asarray((_values(variables, point + 1e-4) - _values(variables, point - 1e-4)) / 2e-4)


def _stated_values(plan: FitPlan) -> Array:
    """Give the scenario's own value of each key in SI, or NaN where no file states it. A soil's defaults count."""
    values = np.full(len(plan.variables), np.nan)
    try:
        with collecting():
            scenario = plan.scenario.read(plan.measurements.cases[0])
    except InputError:  # it may need one of the keys
        return values
    document = scenario.document
    if isinstance(scenario, Scenario) and (soils := scenario.setup.ground.soils):
        document = document | {"soil": document["soil"] | soils.main.spec.model_dump(exclude_none=True)}
    for index, variable in enumerate(plan.variables):
        if numbers := as_numbers([own_value(document, variable.keys[0])]):
            values[index] = numbers.si[0]
    return values


def _nowhere_whole(plan: FitPlan, prediction: Prediction) -> InputError:
    table = plan.measurements
    number, fault = next(iter(prediction.faults.items()))
    if table.times is not None:
        return InputError(
            f"{table.path}: the run failed with all values that were tried; with the first, {fault}. Change the "
            "scenario or the bounds, or cut the table short."
        )
    lines = table.lines[np.isin(table.case_of, list(prediction.faults))].tolist()
    return InputError(
        f"{table.path}: some row failed with all values that were tried, and to drop it would bias the fit. With the "
        f"first, these lines failed: {', '.join(map(str, lines[:20]))}{', ...' * (len(lines) > 20)}. For line "
        f"{table.lines[table.case_of == number][0]}, {fault}. Change the scenario or the bounds, or remove those rows."
    )
