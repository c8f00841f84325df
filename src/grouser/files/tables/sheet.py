"""A table as rows of text under headings, and its columns as numbers in SI."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from grouser.files.cautions import warn
from grouser.files.errors import InputError, Refusal, shown
from grouser.files.tables.cells import FAULT, NUMERIC, plain_number
from grouser.files.tables.columns import find_pair
from grouser.files.tables.headings import misfit_in, multiple_in, unit_in, unit_in_title, unit_mentioned
from grouser.files.units import is_kind, unit_factor

_WITH_UNIT = re.compile(r"(.*\d) ?(\D.*)")


@dataclass(frozen=True)
class Sheet:
    """The rows of a table as text, under whatever headings it has."""

    path: Path  # with the sheet's name, for a workbook
    headings: list[list[str]]  # the heading rows: usually names, sometimes followed by units
    rows: list[list[str]]
    lines: list[int]  # each row's line in the file
    labels: list[str]  # each column's number in the file, or its letter in a workbook
    decimal_mark: str
    titles: dict[int, str] = field(default_factory=dict)  # the other lines round the table, by number
    is_counted: bool = False  # whether a line above the rows gives their number, as in Chrono's paths
    named: tuple[int, ...] = ()  # the columns that the user named after the file's name
    hides_formats: bool = False  # whether a cell that showed 50% or 5 mm may read as 0.5 or 5
    empty_headings: tuple[str, ...] = ()  # of the columns that are left out, since no row fills them

    @property
    def width(self) -> int:
        return len(self.labels)

    def error(self, row: int, problem: str) -> InputError:
        word = "row" if self.labels[0].isalpha() else "line"
        return InputError(f"{self.path}, {word} {self.lines[row]}: {problem}")

    def heading(self, column: int) -> str:
        """Return all of a column's heading rows as one text."""
        return " ".join(filter(None, (row[column] for row in self.headings)))

    def with_columns(self, columns: Sequence[int]) -> "Sheet":
        if list(columns) == list(range(self.width)):
            return self
        headings, rows = ([[row[i] for i in columns] for row in part] for part in (self.headings, self.rows))
        while len(rows) > 1 and not any(rows[-1]):  # a table beside these columns may be longer
            rows.pop()
        labels = [self.labels[i] for i in columns]
        return replace(
            self, headings=headings, rows=rows, lines=self.lines[: len(rows)], labels=labels, named=()
        )

    def refuse_one_named(self) -> None:
        """Only a pair of columns can be found from the name of one."""
        if len(self.named) == 1:
            raise InputError(f"{self.path}: one column is named; name all that are to be read, or none")

    def with_rows(self, rows: Sequence[int]) -> "Sheet":
        return replace(self, rows=[self.rows[row] for row in rows], lines=[self.lines[row] for row in rows])

    def unit(self, column: int, *si_units: str) -> str | None:
        """Return the unit in a column's heading. Without brackets it counts only if it fits one of `si_units`."""
        units = (unit_in(row[column], si_units, len(self.headings) > 1) for row in reversed(self.headings))
        return next((unit for unit in units if unit is not None), None)

    def stated_unit(self, column: int, *si_units: str) -> str | None:
        """Return the unit in a column's heading, even if it is of another kind than `si_units`."""
        unit = self.unit(column, *si_units)
        if unit is None:
            return next(filter(None, (misfit_in(row[column]) for row in self.headings)), None)
        return unit

    def numbers(self, column: int, si_unit: str) -> NDArray[np.float64]:
        """Return a column in SI. Without a unit in its heading it is SI already."""
        factor = self.factor(column, si_unit)
        self._doubt_scale(column, si_unit)
        values = np.array([self._value(row, column, si_unit, factor) for row in range(len(self.rows))])
        if self.hides_formats and not si_unit and factor == 0.01 and 0 < np.abs(values).max() <= 0.05:
            raise InputError(
                f"{self.path}, column {self.labels[column]}: it is headed as per cent but holds nothing above 5, "
                "and an .xls file does not tell whether 0.5 is shown as 50%; save it as .xlsx"
            )
        return values

    def is_remarks(self, column: int) -> bool:
        """Tell whether a column holds words and no readings."""
        return not any(NUMERIC.match(cells[column]) or FAULT.match(cells[column]) for cells in self.rows)

    def factor(self, column: int, si_unit: str) -> float:
        """Return what turns the numbers of a column into SI."""
        try:
            return self._factor(column, si_unit)
        except Refusal as refusal:
            place = f"{self.path}, heading of column {self.labels[column]}"
            raise InputError(f"{place}: {refusal.problem}") from None

    def _factor(self, column: int, si_unit: str) -> float:
        unit = self.stated_unit(column, si_unit)
        if unit is not None:
            return unit_factor(unit, si_unit) if unit else 1.0
        if si_unit == "rad":
            raise Refusal("angles need their unit; head the column like angle [deg]")
        for line, title in self.titles.items():
            if si_unit and (unit := unit_in_title(title, si_unit)) and unit_factor(unit, si_unit) != 1:
                raise Refusal(
                    f"it has no unit, but line {line} speaks of {unit}; head each column with its own, "
                    f"like name [{unit}] or name [{si_unit}]"
                )
        return 1.0

    def _doubt_scale(self, column: int, si_unit: str) -> None:
        """Warn of what may state another scale for a column than the one in which it is read."""
        subject = f"Column {self.labels[column]} of {self.path}"
        if multiple := multiple_in(self.heading(column)):
            warn(
                f"{subject} has the factor {shown(multiple)} in its heading, which is not applied. Multiply the "
                "numbers by it, and remove it."
            )
        if not si_unit or self.stated_unit(column, si_unit) is not None:
            return
        bare = f"{subject} has no unit in its heading and is read in {si_unit}"
        remedy = f"Head it with its unit, like name [{si_unit}]."
        if self.hides_formats:
            warn(f"{bare}, since the number formats of an .xls file are not known. {remedy}")
        for line, title in self.titles.items():
            if (unit := unit_mentioned(title, si_unit)) and unit_factor(unit, si_unit) != 1:
                warn(f"{bare}, though line {line} speaks of {unit}. {remedy}")
                return

    def _value(self, row: int, column: int, si_unit: str, factor: float) -> float:
        """A cell may repeat the unit of its heading, and a plain number may be in per cent."""
        cell = self.rows[row][column]
        if (number := plain_number(cell, self.decimal_mark)) is not None:
            return float(number) * factor
        parts = _WITH_UNIT.fullmatch(cell)
        if parts and (number := plain_number(parts[1], self.decimal_mark)) and is_kind(parts[2], si_unit):
            own = unit_factor(parts[2], si_unit)
            if parts[2] == "%" or (own == factor and self.unit(column, si_unit)):
                return float(number) * own
            raise self.error(
                row,
                f"{shown(cell)} in column {self.labels[column]} shows a unit that its heading does not; give the "
                f"whole column in one unit, and head it like name [{parts[2]}]",
            )
        raise self.not_a_number(row, column)

    def not_a_number(self, row: int, column: int) -> InputError:
        cell = self.rows[row][column]
        place = f"{shown(cell)} in column {self.labels[column]}"
        if FAULT.fullmatch(cell):
            return self.error(
                row, f"{place} is a spreadsheet's error, not a number; correct it or remove the row"
            )
        return self.error(
            row,
            f"{place} is not a number like -1{self.decimal_mark}25; "
            "correct it or remove the row (a unit belongs in the heading, as in height [mm])",
        )

    def pair(self, x_units: Sequence[str], y_unit: str, key: str = "") -> "Sheet":
        """Return the two columns of one quantity against another, in that order.

        `key` is the name of the setting that the table is for, by which its column is known among several.
        """
        return self.with_columns(find_pair(self, x_units, y_unit, key))
