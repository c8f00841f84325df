"""A sweep's cases as one table: an xarray dataset, and CSV."""

import csv
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xarray

from grouser.results.storage import netcdf
from grouser.results.tables import as_text
from grouser.studies.dispatching.outcomes import Outcome, entries_of, unit_of
from grouser.studies.sweeps.axes import places_of
from grouser.studies.sweeps.store import FORMAT, Store
from grouser.studies.varying.values import as_numbers, label


def to_dataset(store: Store) -> xarray.Dataset:
    """Gather the cases, with what varied as the coordinates. A figure that a case lacks is NaN, or empty text."""
    count = len(store.cases)
    places = np.array([places_of(store.axes, case) for case in store.cases])
    coordinates: dict[str, Any] = {"case": np.array(store.cases)}
    for axis, place in zip(store.axes, places.T, strict=True):
        for key, values in axis.values.items():
            numbers = as_numbers(values)
            column = numbers.si if numbers else np.array([_storable(label(v)) for v in values], object)
            coordinates[key] = ("case", column[place], _attributes(numbers.unit if numbers else None))

    columns: dict[str, np.ndarray[Any, Any]] = {}
    units: dict[str, str] = {}
    for row, case in enumerate(store.cases):
        outcome = store.get(case)
        units |= outcome["units"]
        for name, value in _cells(outcome):
            if name not in columns:
                columns[name] = np.full(count, np.nan)
            if isinstance(value, str) and columns[name].dtype != object:
                columns[name] = np.array(list(map(_number_text, columns[name])), object)
            is_text = columns[name].dtype == object
            columns[name][row] = _number_text(value) if is_text and not isinstance(value, str) else value

    variables = {}
    for name in sorted(columns, key=_rank):
        unit = unit_of(name, units)
        attributes = {} if columns[name].dtype == object else _attributes(unit)
        variables[f"summary.{name}" if name in coordinates else name] = ("case", columns[name], attributes)
    return xarray.Dataset(variables, coordinates, {"format": FORMAT})


def write_csv(cases: xarray.Dataset, path: Path) -> None:
    names = ["case", *(name for name in cases.coords if name != "case"), *cases.data_vars]
    units = [cases[name].attrs.get("units") for name in names]
    columns = [cases[name].values for name in names]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(
            as_text(f"{name} [{'-' if unit == '1' else unit}]" if unit else str(name))
            for name, unit in zip(names, units, strict=True)
        )
        for row in zip(*columns, strict=True):
            writer.writerow(as_text(cell) if isinstance(cell, str) else _number_text(cell) for cell in row)


def write_netcdf(cases: xarray.Dataset, path: Path) -> None:
    """Write the table as NetCDF, whose names cannot hold a slash."""
    stored = cases.rename({name: str(name).replace("/", "_") for name in cases.variables if "/" in str(name)})
    netcdf.write_netcdf(stored, path)


def _cells(outcome: Outcome) -> Iterator[tuple[str, float | str]]:
    summary = outcome["summary"]
    yield "status", outcome["status"]
    yield "reason", _storable(outcome["reason"])
    yield "warnings", _storable(" ".join(summary.get("warnings", ())))
    if notes := summary.get("notes"):
        yield "notes", _storable(" ".join(notes))
    for name, value in entries_of(summary):
        yield name, _storable(value) if isinstance(value, str) else value


def _rank(name: str) -> int:
    """Rank a column by its group, with the trial's results first. Within a group they keep the summary's order."""
    groups = ("status", "result", None, "energy", "mean", "reason", "warnings", "notes")
    group = name.split(".")[0]
    return groups.index(group if group in groups else None)


def _attributes(unit: str | None) -> dict[str, str]:
    return {} if unit is None else {"units": unit or "1"}


def _number_text(number: float) -> str:
    return "" if math.isnan(number) else f"{number:.12g}"


def _storable(text: str) -> str:
    return text.replace("\0", "\ufffd")
