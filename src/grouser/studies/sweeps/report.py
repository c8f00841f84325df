"""A sweep's `report.html`: what became of its cases, and curves and heat maps of any figure."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray

from grouser.numerics.structs import Array
from grouser.results.amounts import (
    PER_CENT,
    DisplayUnit,
    ShownCell,
    column_of,
    is_number,
    largest_of,
    spaced,
    typeset,
)
from grouser.results.answer import KEY_UNITS, energy_name, explanation_of
from grouser.results.glossary import RUN_FACTS, Meaning, meaning_of
from grouser.results.page import render
from grouser.studies.sweeps.axes import Axis, places_of
from grouser.studies.sweeps.store import Store
from grouser.studies.varying.values import as_numbers, label

SUBJECT = "sweep"

_MOST_SHOWN = 8  # figures that are plotted without being chosen
_MOST_ROWS = 500
_MOST_NOTES = 8
_NOTABLE_SPREAD = 0.01  # of its size, by which a figure must differ between cases to be shown first


@dataclass(frozen=True)
class _Column:
    """A figure that is a number, with its value in each case."""

    name: str
    values: list[float]  # in SI; NaN where a case lacks it
    unit: str
    meaning: Meaning

    @property
    def title(self) -> str:
        return spaced(self.name.removeprefix("result.")).replace(".", ": ")

    def shown_values(self) -> tuple[Array, str]:
        """The values in the unit that suits them, and that unit."""
        shown = DisplayUnit.suiting(self.unit, largest_of(self.values), self.meaning.is_own)
        return np.array([shown.converted(value) for value in self.values]), typeset(shown.name)


def sweep_page(store: Store, cases: xarray.Dataset) -> str:
    statuses = cases["status"].values.tolist()
    columns = [
        _column(cases, str(name))
        for name, column in cases.data_vars.items()
        if column.dtype != object and np.isfinite(column.values).any()
    ]
    shown = _main_figures(columns, cases["status"].values == "ok")
    sweep = {
        "sizes": list(map(len, store.axes)),
        "scales": [scale for number, axis in enumerate(store.axes) for scale in _scales(number, axis)],
        "statuses": statuses,
        "warned": [int(bool(warnings)) for warnings in cases["warnings"].values],
        "figures": [_figure(column) for column in columns],
        "shown": [column.name for column in shown],
    }
    headings, cells = zip(*_table_columns(store, cases, shown), strict=True)
    return render(
        "sweep.html.j2",
        SUBJECT,
        title=store.name,
        description=store.description,
        subjects=[_listed(cases, name) for name in ("vehicle", "trial") if name in cases.data_vars],
        counts=Counter(statuses).most_common(),
        notes=_notes(cases),
        estimates=list(filter(None, dict.fromkeys(cases["notes"].values)))[:_MOST_NOTES]
        if "notes" in cases
        else [],
        headings=headings,
        rows=list(zip(*cells, strict=True)),
        sweep=sweep,
        plots=[],
    )


def _column(cases: xarray.Dataset, name: str) -> _Column:
    meaning, unit = _meaning(cases, name), cases[name].attrs.get("units", "1")
    if unit == "1":
        unit = PER_CENT if meaning.is_ratio else ""
    return _Column(name, cases[name].values.tolist(), unit, meaning)


def _meaning(cases: xarray.Dataset, name: str) -> Meaning:
    """The meaning of a column. Where the trial varies, that of each trial which gives the figure is told."""
    table, figure, *_ = *name.split("."), ""
    if table == "mean":
        return Meaning(f"The mean of the channel {figure} over the last half of the run.")
    if table == "energy":
        return Meaning(f"An entry of the energy account of the whole run ({energy_name(figure)}).")
    if table != "result":
        return Meaning(
            RUN_FACTS.get(spaced(name).replace("cpu", "CPU"), ""), is_ratio=name == "energy_residual"
        )
    trials = cases["trial"].values[np.isfinite(cases[name].values)] if "trial" in cases else [""]
    meanings = dict.fromkeys(meaning_of(trial, figure) or Meaning("") for trial in dict.fromkeys(trials))
    if len(meanings) > 1:
        return Meaning("By trial: " + " Or: ".join(map(explanation_of, meanings)))
    return next(iter(meanings))


def _main_figures(columns: list[_Column], is_ok: Array) -> list[_Column]:
    """The figures that are plotted at first: the trial's own, without those that hardly differ if others do."""

    def differs(column: _Column) -> bool:
        values = column.shown_values()[0][is_ok]
        values = values[np.isfinite(values)]
        return bool(len(values) and np.ptp(values) > _NOTABLE_SPREAD * np.abs(values).max())

    results = [column for column in columns if column.name.startswith("result.")] or list(columns)
    results.sort(key=lambda column: column.name.count("."))  # single figures before the items of lists
    return (list(filter(differs, results)) or results)[:_MOST_SHOWN]


def _scales(number: int, axis: Axis) -> Iterator[dict[str, Any]]:
    """What a plot can run along: a whole axis, or one key of a hypercube."""
    for keys in [[key] for key in axis.values] if axis.is_sampled else [list(axis.values)]:
        columns = [_with_units(key, axis.values[key]) for key in keys]
        numbers = as_numbers(columns[0]) if len(keys) == 1 else None
        rows = zip(*columns, strict=True)
        yield {
            "axis": number,
            "is_sampled": axis.is_sampled,
            "name": _joined(keys),
            "unit": numbers.typed_unit if numbers else "",
            "labels": [", ".join(map(label, row)) for row in rows],
            "numbers": _rounded(numbers.si / numbers.typed_size, 10) if numbers else None,
        }


def _with_units(key: str, values: Sequence[Any]) -> list[Any]:
    """The values as text with their unit, if all are bare numbers and the key's unit is known."""
    unit = KEY_UNITS.get(key)
    if not (unit and all(map(is_number, values))):
        return list(values)
    size = 0.01 if unit == PER_CENT else 1.0
    return [f"{value / size:.10g} {unit}" for value in values]


def _joined(keys: list[str]) -> str:
    """Join keys so that a table which they share is named once, as in "ground.amplitude, wavelength"."""
    table = "".join(keys[0].rpartition(".")[:2])
    is_shared = all(key.startswith(table) for key in keys)
    return ", ".join([keys[0], *(key.removeprefix(table) if is_shared else key for key in keys[1:])])


def _figure(column: _Column) -> dict[str, Any]:
    values, unit = column.shown_values()
    return {
        "name": column.name,
        "title": column.title,
        "explanation": explanation_of(column.meaning),
        "unit": unit,
        "values": _rounded(values, 5),
    }


def _rounded(values: Any, digits: int) -> list[float | None]:
    return [float(f"{value:.{digits}g}") if math.isfinite(value) else None for value in values.tolist()]


def _listed(cases: xarray.Dataset, name: str) -> str:
    return ", ".join(list(filter(None, dict.fromkeys(cases[name].values)))[:_MOST_NOTES])


def _notes(cases: xarray.Dataset) -> list[tuple[bool, str]]:
    """The notes on the cases, each as whether it is a stop, and its text. Cases that say the same share one."""
    alike: dict[tuple[bool, str], list[int]] = {}
    columns = (cases[name].values for name in ("case", "status", "reason", "warnings"))
    for case, status, reason, warnings in zip(*columns, strict=True):
        if status != "ok":
            alike.setdefault((True, ": ".join(filter(None, (status, reason)))), []).append(case)
        elif warnings:
            alike.setdefault((False, warnings), []).append(case)
    notes = []
    for (is_stop, text), numbers in sorted(alike.items(), key=lambda item: not item[0][0])[:_MOST_NOTES]:
        more = f" and {len(numbers) - _MOST_NOTES} more" * (len(numbers) > _MOST_NOTES)
        listed = ", ".join(map(str, numbers[:_MOST_NOTES]))
        notes.append((is_stop, f"Case{'s' * (len(numbers) > 1)} {listed}{more}: {text}"))
    if len(alike) > _MOST_NOTES:
        notes.append((False, "More cases stopped or have warnings; see cases.csv."))
    return notes


def _table_columns(
    store: Store, cases: xarray.Dataset, shown: list[_Column]
) -> Iterator[tuple[str, list[ShownCell]]]:
    """The heading and the cells of each column of the table of cases."""
    listed = store.cases[:_MOST_ROWS]
    yield "case", [ShownCell(str(case), case) for case in listed]
    places = np.array([places_of(store.axes, case) for case in listed]).T
    for axis, own_places in zip(store.axes, places, strict=True):
        for key, typed in axis.values.items():
            values = _with_units(key, typed)
            numbers = as_numbers(values)
            yield (
                key,
                [
                    ShownCell(label(values[place]), numbers.si[place] if numbers else None)
                    for place in own_places
                ],
            )
    outcomes = zip(cases["status"].values[: len(listed)], cases["warnings"].values, strict=False)
    yield (
        "status",
        [ShownCell("ok, warned" if status == "ok" and warnings else status) for status, warnings in outcomes],
    )
    for column in shown:
        known = [value if math.isfinite(value) else "" for value in column.values[: len(listed)]]
        yield column_of(column.title, known, column.unit, column.meaning.is_own)
