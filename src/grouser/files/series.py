"""One quantity against another: a constant, a list of pairs, or a two-column file."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainValidator, ValidationInfo

from grouser.files.errors import InputError, Refusal
from grouser.files.specs import Reading, read_number
from grouser.files.tables import read_sheet
from grouser.files.units import is_kind, split_quantity

_DISTANCE = re.compile(r"dist|station|chainage", re.IGNORECASE)
_FILE_NAME = re.compile(r".*\.[A-Za-z][A-Za-z0-9]{1,4}", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Series:
    points: NDArray[np.float64]  # (n, 2) in SI, the first column rising; one point is a constant
    x_unit: str

    @classmethod
    def constant(cls, value: float, x_unit: str = "s") -> "Series":
        return cls(np.array([[0.0, value]]), x_unit)

    @property
    def is_constant(self) -> bool:
        return len(self.points) == 1

    def at(self, x: float) -> float:
        return float(np.interp(x, *self.points.T))


def read_series(value: Any, x_units: tuple[str, ...], y_unit: str, reading: Reading) -> Series:
    """The first column is in the first of `x_units`, unless its own unit fits another."""
    if isinstance(value, Series):
        return value
    if isinstance(value, str) and _FILE_NAME.fullmatch(value) and not re.match(r"[-+.\d]+\s", value):
        return read_series_file(reading.source.file(value), x_units, y_unit)
    if not isinstance(value, list | tuple):
        return Series.constant(read_number(value, y_unit, reading.scope), x_units[0])
    if not value or not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in value):
        raise Refusal(f'give one value, a file name, or pairs like [["0 {x_units[0]}", "1.5 {y_unit}"], ...]')
    x_unit = _x_unit_of_pairs(value, x_units)
    points = np.empty((len(value), 2))
    for row, pair in enumerate(value):
        for column, unit in enumerate((x_unit, y_unit)):
            try:
                points[row, column] = read_number(pair[column], unit, reading.scope)
            except Refusal as refusal:
                raise Refusal(refusal.problem, (row, column)) from None
        if row and points[row, 0] <= points[row - 1, 0]:
            raise Refusal(
                "the first values of the pairs must rise; sort the pairs and remove repeats", (row,)
            )
    return Series(points, x_unit)


def read_series_file(path: Path, x_units: tuple[str, ...], y_unit: str) -> Series:
    sheet = read_sheet(path).pair(x_units, y_unit)
    if len(sheet.rows) < 2:
        raise InputError(f"{path}: this has one row of numbers; give at least two")
    heading = sheet.unit(0, *x_units)
    x_unit = next((unit for unit in x_units if heading and is_kind(heading, unit)), x_units[0])
    if not heading and "m" in x_units and any(_DISTANCE.match(row[0]) for row in sheet.headings):
        x_unit = "m"
    x = sheet.numbers(0, x_unit)
    for row in np.flatnonzero(np.diff(x) <= 0)[:1] + 1:
        raise sheet.error(
            row,
            f"{sheet.rows[row][0]} follows {sheet.rows[row - 1][0]}, but the first column must rise; "
            "sort the rows and remove repeats",
        )
    return Series(np.column_stack([x, sheet.numbers(1, y_unit)]), x_unit)


def series(x_units: tuple[str, ...], y_unit: str, angular: str | None = None) -> PlainValidator:
    """For `Annotated[Series, ...]`. `angular` replaces `y_unit` on a revolute joint."""

    def read(value: Any, info: ValidationInfo) -> Series:
        reading: Reading = info.context  # type: ignore[assignment]
        return read_series(value, x_units, angular if angular and reading.angular else y_unit, reading)

    return PlainValidator(read)


def _x_unit_of_pairs(pairs: Any, x_units: tuple[str, ...]) -> str:
    for x, _ in pairs if len(x_units) > 1 else ():
        _, unit = split_quantity(x, x_units[0])
        if unit:
            return next((kind for kind in x_units if is_kind(unit, kind)), x_units[0])
    return x_units[0]
