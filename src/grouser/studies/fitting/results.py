"""A fit's results as its summary and its table of rows. All numbers are SI."""

import csv
import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from grouser.results.tables import as_text
from grouser.studies.fitting.estimating import FittedModel
from grouser.studies.varying.values import as_numbers, label

ERRORS = {
    "rms_error": "fitted rows",
    "held_out_error": "held-out rows",
    "unfitted_error": "unfitted, all rows",
    "unfitted_held_out_error": "unfitted, held-out rows",
}


def summary_of(found: FittedModel, warnings: Sequence[str]) -> dict[str, Any]:
    table, known, held = found.plan.measurements, found.solution.uncertainty, found.is_held
    names = [variable.name for variable in found.plan.variables]
    runs = (
        (found.fitted, ~held),
        (found.fitted, held),
        (found.unfitted, held | True),
        (found.unfitted, held),
    )
    errors = {name: found.rms_errors(*run) for name, run in zip(ERRORS, runs, strict=True)}
    targets = {
        target.name: {"unit": target.unit, **{name: values[index] for name, values in errors.items()}}
        for index, target in enumerate(table.targets)
    }

    def by_key(values: Sequence[float]) -> dict[str, float | None]:
        return {name: x if math.isfinite(x) else None for name, x in zip(names, values, strict=True)}

    def by_target(values: list[float | None]) -> Any:
        return values[0] if len(values) == 1 else dict(zip(targets, values, strict=True))

    return {
        "best": by_key(found.values.tolist()),
        "standard_error": by_key(found.errors.tolist()),
        **{name: by_target(values) for name, values in errors.items()},
        "targets": targets,
        "inputs": found.plan.inputs,
        "rows": len(held),
        "held_out_rows": int(held.sum()),
        "correlation": dict(zip(names, map(by_key, known.correlations.tolist()), strict=True)),
        "inseparable": [[names[key] for key in group] for group in known.inseparable],
        "without_effect": [names[key] for key in known.without_effect],
        "kept": [names[key] for key in found.kept],
        "on_bound": [
            names[k] for k in np.flatnonzero(found.solution.bounds) if k not in known.without_effect
        ],
        "converged": found.solution.is_settled,
        "cases": sum(found.statuses.values()),
        "statuses": found.statuses,
        "warnings": list(warnings),
    }


def rows_as_csv(found: FittedModel) -> str:
    """Write each row with its inputs, and each target as measured, fitted and unfitted."""
    table = found.plan.measurements
    columns: dict[str, list[Any]] = {"line": table.lines.tolist()}
    if table.times is None:
        for key in found.plan.inputs:
            given = [table.cases[case][key] for case in table.case_of]
            if numbers := as_numbers(given):
                columns[f"{key} [{numbers.unit}]" if numbers.unit else key] = _numbers(numbers.si.tolist())
            else:
                columns[key] = list(map(_cell, given))
    else:
        columns["time [s]"] = _numbers(table.times.tolist())
    columns["held_out"] = found.is_held.astype(int).tolist()
    kinds = {"measured": table.values, "fitted": found.fitted.values, "unfitted": found.unfitted.values}
    for index, target in enumerate(table.targets):
        for kind, values in kinds.items():
            columns[f"{kind}.{target.name} [{target.unit or '-'}]"] = _numbers(values[:, index].tolist())
    said = [" ".join(found.fitted.warnings[case]) for case in table.case_of]
    columns["warnings"] = [
        as_text(text) if table.times is None or not row else "" for row, text in enumerate(said)
    ]
    text = io.StringIO()
    csv.writer(text).writerows([list(map(as_text, columns)), *zip(*columns.values(), strict=True)])
    return text.getvalue()


def _cell(value: Any) -> str:
    return as_text(value) if isinstance(value, str) else label(value)


def _numbers(values: list[float]) -> list[str]:
    return ["" if math.isnan(value) else f"{value:.10g}" for value in values]
