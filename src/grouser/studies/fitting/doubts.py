"""All that a user must know before trusting a fit, in whole sentences."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from grouser.studies.dispatching.outcomes import CRASHED
from grouser.studies.fitting.estimating import FittedModel
from grouser.studies.fitting.predicting import Prediction
from grouser.studies.fitting.uncertainty import memory_of

_FEW = 5  # readings beyond the keys
_ROUGH = 0.2  # of a key's slopes
_UNEXPLAINED = 0.7  # of a target's spread, which leaves half of its variance
_WORSE = 3.0  # the held-out error over the fitted one
_STRETCHES = 10  # of a history, each as long as its residuals' memory, that its standard errors need
_MOST_KINDS = 10  # of the runs' own warnings


def doubts_of(found: FittedModel) -> list[str]:
    return [*_of_search(found), *_of_keys(found), *_of_targets(found), *_of_rows(found), *_of_runs(found)]


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _of_search(found: FittedModel) -> Iterator[str]:
    if crashed := found.statuses.get(CRASHED):
        yield f"{crashed} cases crashed, so the search may have gone astray. Run the same command to try them again."
    if found.solution.is_hemmed_in:
        yield (
            "Cases fail right beside the best values. So those may be where the runs stop working, and not where "
            "they match the data best; the standard errors do not allow for that."
        )
    if not found.solution.is_settled:
        yield (
            "The search stopped short of the best values, and the standard errors are widened by the step that was "
            "left. Narrow the bounds, or fit fewer keys."
        )


def _of_keys(found: FittedModel) -> Iterator[str]:
    variables, solution = found.plan.variables, found.solution
    names, known = [variable.name for variable in variables], solution.uncertainty
    for key in known.without_effect:
        outcome = (
            "It stays as the scenario has it"
            if key in found.kept
            else "The scenario as given does not fit as well, so its value is one of many that do"
        )
        yield (
            f"The data do not determine {names[key]}: near the best values it has no effect on the targets, beyond "
            f"their scatter. {outcome}. Remove it from [between], or measure something that it affects."
        )
    for group in known.inseparable:
        are_lost = not np.isfinite(known.errors[group]).all()
        yield (
            f"The data {'cannot' if are_lost else 'can hardly'} tell {_listed([names[key] for key in group])} apart: "
            f"a change in one is made up by the other{'s' * (len(group) > 2)}"
            f"{', so their values are one choice of many' * are_lost}. Fix one of them in the scenario, or measure "
            "under more varied conditions."
        )
    for key, variable in enumerate(variables):
        if key in known.without_effect:
            continue
        if side := solution.bounds[key]:
            yield (
                f"{variable.name} is held by its {'upper' if side > 0 else 'lower'} bound, "
                f"{variable.shown(variable.high if side > 0 else variable.low)}, and the data ask for a value beyond "
                "it. No standard error allows for that. Widen the bound, or look for what the model lacks."
            )
        if 0.25 < known.errors[key] < np.inf:
            yield f"The data say little of {variable.name}: two standard errors each way span more than its bounds."
        if solution.roughness[key] > _ROUGH:
            yield (
                f"The targets do not change smoothly with {variable.name}, so its standard error is rough. Longer "
                "runs give steadier figures."
            )


def _of_targets(found: FittedModel) -> Iterator[str]:
    table, seen = found.plan.measurements, ~found.is_held
    errors, held_errors = (found.rms_errors(found.fitted, rows) for rows in (seen, found.is_held))
    for index, (target, floor) in enumerate(zip(table.targets, table.sizes()[1], strict=True)):
        is_read = ~np.isnan(table.values[:, index])
        measured, error, held = table.values[is_read & seen, index], errors[index] or 0.0, held_errors[index]
        if held and (is_read & found.is_held).sum() >= 3 and held > _WORSE * max(error, 10 * floor):
            yield (
                f"The error of {target.name} is {target.shown(held)} on the rows that were held out, against "
                f"{target.shown(error)} on the others. The fitted model predicts worse than it fits."
            )
        if error <= 10 * floor:
            continue
        is_large = table.times is not None or error > 0.1 * np.abs(measured).mean()
        if is_large and len(measured) >= 2 * _FEW and error > _UNEXPLAINED * measured.std():
            yield (
                f"The fit explains less than half of how {target.name} varies. Unless that column is mostly noise, "
                "check its unit and sign and the scenario, or try other bounds or another seed."
            )
        residuals = found.fitted.values[is_read & seen, index] - measured
        if table.times is not None and (memory := memory_of(residuals)) > max(2, len(residuals) / _STRETCHES):
            yield (
                f"The residuals of {target.name} keep their sign for long: about {memory} of {len(residuals)} samples. "
                "That is an offset, a drift or a fault of the model, and the standard errors may be too small."
            )


def _of_rows(found: FittedModel) -> Iterator[str]:
    freedom = found.solution.uncertainty.freedom
    if not freedom:
        yield "There are no more measured values than keys, so nothing checks the fit and it has no standard errors."
    elif freedom < _FEW:
        yield (
            f"The measured values outnumber the keys by only {freedom}. The standard errors are widened for that, "
            "and are themselves uncertain."
        )
    if found.plan.spec.hold_out and not found.is_held.any():
        yield "There are too few rows to hold any out, so there is no held-out error."
    if found.fitted.faults:
        yield f"There is no held-out error, since with the best values {_failures(found, found.fitted)}."
    if found.unfitted.faults:
        yield f"There is no unfitted error, since with the scenario's own values {_failures(found, found.unfitted)}."


def _failures(found: FittedModel, prediction: Prediction) -> str:
    numbers = list(prediction.faults)
    return f"{_runs(found, numbers)} failed: {prediction.faults[numbers[0]]}"


def _runs(found: FittedModel, numbers: Sequence[int]) -> str:
    table = found.plan.measurements
    if len(table.cases) == 1:
        return "the run"
    line = table.lines[table.case_of == numbers[0]][0]
    return f"the run of line {line}" + f" and {len(numbers) - 1} more" * (len(numbers) > 1)


def _of_runs(found: FittedModel) -> Iterator[str]:
    """Pass on the warnings of the runs with the best values. Those that differ only in their numbers count as one."""
    kinds: dict[str, dict[int, str]] = {}
    for number, warnings in found.fitted.warnings.items():
        for warning in warnings:
            kinds.setdefault(re.sub(r"-?\d[\d.,e+-]*", "", warning), {}).setdefault(number, warning)
    for texts in list(kinds.values())[:_MOST_KINDS]:
        yield f"In {_runs(found, list(texts))}: {next(iter(texts.values()))}"
    if len(kinds) > _MOST_KINDS:
        yield f"The runs gave {len(kinds) - _MOST_KINDS} more kinds of warning, which fitted.csv lists."
