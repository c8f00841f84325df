"""A fit's page: the keys, the errors, and each target as measured and as fitted, with its residuals."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from grouser.numerics.structs import Array
from grouser.results.amounts import ShownCell, with_unit
from grouser.results.page import render
from grouser.results.plots.figures import MOST_POINTS, Figure, figure, thinned_trace, trace
from grouser.studies.fitting.estimating import FittedModel
from grouser.studies.fitting.results import ERRORS
from grouser.studies.varying.values import as_numbers

_SEEN, _HELD, _FITTED, _UNFITTED = "#3e4c59", "#d9822b", "#1f66a8", "#9aa5b0"
_FEW_SAMPLES = 200
_MOST_TARGETS, _MOST_INPUTS = 12, 4  # that are drawn


def key_rows(found: FittedModel) -> list[list[str]]:
    """Give each key's name, best value, standard error and remarks, in the unit of its bounds."""
    known, rows = found.solution.uncertainty, []
    for key, variable in enumerate(found.plan.variables):
        value, error = found.values[key], found.errors[key]
        remarks = (
            ["no effect"]
            if key in known.without_effect
            else ["on its bound"] * bool(found.solution.bounds[key])
        )
        remarks += ["left as it was"] * (key in found.kept)
        remarks += ["not told apart"] * any(key in group for group in known.inseparable)
        # The value has the digits that its standard error needs.
        digits = math.ceil(math.log10(abs(value) / error)) + 2 if value and 0 < error < math.inf else 4
        shown_error = variable.shown(error, 2) if math.isfinite(error) else "none"
        shown = "its default" if math.isnan(value) else variable.shown(value, min(max(digits, 3), 8))
        rows.append([variable.name, shown, shown_error, ", ".join(remarks)])
    return rows


def error_rows(found: FittedModel, summary: Mapping[str, Any]) -> list[list[str]]:
    return [
        [target.name, *(target.shown(summary["targets"][target.name][name]) for name in ERRORS)]
        for target in found.plan.measurements.targets
    ]


def report_page(found: FittedModel, summary: Mapping[str, Any]) -> str:
    plan, table = found.plan, found.plan.measurements
    keys = [
        [*row[:3], f"{variable.shown(variable.low)} to {variable.shown(variable.high)}", row[3]]
        for row, variable in zip(key_rows(found), plan.variables, strict=True)
    ]
    correlations = [
        [f"{number}. {name}", *("" if value is None else f"{value:z.2f}" for value in row.values())]
        for number, (name, row) in enumerate(summary["correlation"].items(), start=1)
    ]
    draw = _table_plots if table.times is None else _history_plots
    return render(
        "fit.html.j2",
        "fit",
        title=f"Fit to {table.path.name}",
        description=plan.spec.description,
        measured=table.path.name,
        summary=summary,
        keys=_cells(keys),
        error_headings=["target", *ERRORS.values()],
        errors=_cells(error_rows(found, summary)),
        correlations=_cells(correlations),
        undrawn=max(0, len(table.targets) - _MOST_TARGETS),
        plots=[
            plot for index in range(min(len(table.targets), _MOST_TARGETS)) for plot in draw(found, index)
        ],
    )


def _cells(rows: list[list[str]]) -> list[list[ShownCell]]:
    return [list(map(ShownCell, row)) for row in rows]


def _dots(
    found: FittedModel, x: Array, y: Array, size: int, prefix: str = "measured"
) -> list[dict[str, Any]]:
    """Draw the rows that were fitted and those that were held out, each in their colour."""
    traces = []
    for name, rows, colour in (
        (prefix, ~found.is_held, _SEEN),
        (f"{prefix}, held out", found.is_held, _HELD),
    ):
        kept = np.flatnonzero(rows & ~np.isnan(y))
        kept = kept[:: 1 + len(kept) // MOST_POINTS]
        style = {"mode": "markers", "marker": {"size": size, "color": colour, "opacity": 0.75}}
        traces += [trace(name, x[kept], y[kept]) | style] if kept.size else []
    return traces


def _over_residuals(title: str, x_title: str, y_title: str, above: list[Any], below: list[Any]) -> Figure:
    plot = figure(
        title, x_title, y_title, above + [each | {"yaxis": "y2", "showlegend": False} for each in below]
    )
    layout = plot["layout"]
    layout["yaxis"]["domain"], layout["xaxis"]["anchor"] = [0.33, 1], "y2"
    layout["yaxis2"] = {"domain": [0, 0.27], "title": {"text": "residual"}, "rangemode": "tozero"}
    layout["height"], layout["legend"]["y"] = 460, -0.14
    return plot | {"caption": "Below: the residuals, measured less fitted, in the same unit."}


def _in_typed_unit(found: FittedModel, index: int) -> list[Array]:
    table = found.plan.measurements
    kinds = (table.values, found.fitted.values, found.unfitted.values)
    return [values[:, index] / table.targets[index].typed_size for values in kinds]


def _history_plots(found: FittedModel, index: int) -> Iterator[Figure]:
    table = found.plan.measurements
    target, times = table.targets[index], table.times
    assert times is not None
    measured, fitted, unfitted = _in_typed_unit(found, index)
    lines = [
        thinned_trace(name, times, values, "", 1.0, MOST_POINTS) | {"line": style}
        for name, values, style in (
            ("unfitted", unfitted, {"color": _UNFITTED, "width": 1.3, "dash": "dot"}),
            ("fitted", fitted, {"color": _FITTED, "width": 2}),
        )
    ]
    size = 6 if len(times) < _FEW_SAMPLES else 3
    dots, below = _dots(found, times, measured, size), _dots(found, times, measured - fitted, size)
    above = lines + dots if len(times) < _FEW_SAMPLES else dots + lines  # many dots would hide the lines
    yield _over_residuals(
        target.name, "time [s]", with_unit(target.name, target.typed_unit), above, below
    ) | {"is_wide": len(table.targets) < 3}


def _table_plots(found: FittedModel, index: int) -> Iterator[Figure]:
    """Draw a target against each input that varies, and against its own fitted value unless just one does."""
    table = found.plan.measurements
    target = table.targets[index]
    measured, fitted, unfitted = _in_typed_unit(found, index)
    y_title = with_unit(target.name, target.typed_unit)
    varied = [
        key for key in found.plan.inputs if any(case[key] != table.cases[0][key] for case in table.cases)
    ]
    drawn = 0
    for key in varied[:_MOST_INPUTS]:
        if numbers := as_numbers([case[key] for case in table.cases]):
            x = numbers.si[table.case_of] / numbers.typed_size
            order, mode = np.argsort(x), "lines" if len(varied) == 1 else "markers"
            model = [
                trace(name, x[order], values[order])
                | {
                    "mode": mode,
                    "line": {"color": colour, "dash": dash},
                    "marker": {"color": colour, "symbol": mark},
                }
                for name, values, colour, dash, mark in (
                    ("unfitted", unfitted, _UNFITTED, "dot", "line-ew-open"),
                    ("fitted", fitted, _FITTED, "solid", "circle-open"),
                )
            ]
            above, below = model + _dots(found, x, measured, 6), _dots(found, x, measured - fitted, 5)
            drawn += 1
            yield _over_residuals(
                f"{target.name} against {key}", with_unit(key, numbers.typed_unit), y_title, above, below
            )
    if not drawn or len(varied) > 1:
        ends = np.array([np.nanmin(fitted), np.nanmax(fitted)])
        above = [
            trace("fitted", ends, ends) | {"line": {"color": _FITTED}},
            *_dots(found, fitted, measured, 6),
        ]
        below = _dots(found, fitted, measured - fitted, 5)
        yield _over_residuals(
            f"{target.name} against its fitted value", f"fitted {y_title}", y_title, above, below
        )
