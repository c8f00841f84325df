"""The columns of a measured table: their names and units, as the plan renames them, and their cells."""

import difflib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grouser.files.cautions import warn
from grouser.files.documents import Source
from grouser.files.errors import InputError, shown, suggest
from grouser.files.tables import Sheet
from grouser.files.tables.cells import FAULT, plain_number
from grouser.files.tables.headings import unit_in
from grouser.files.units import is_kind
from grouser.numerics.structs import Array
from grouser.studies.varying.values import SI_UNITS

_BRACKETED = re.compile(r"(.*?)\s*[\[({](.*)[\])}]")
_BEFORE_UNIT = re.compile(r" in |[ ,/_]+", re.IGNORECASE)
_GAPS = ("", "-", "nan", "na", "n/a", "null", "none")


@dataclass(frozen=True)
class MeasuredColumn:
    sheet: Sheet
    index: int
    heading: str  # as the file has it
    name: str
    unit: str | None  # as typed; None if the heading has none

    @property
    def place(self) -> str:
        return f"{self.sheet.path}, column {self.sheet.labels[self.index]} ({shown(self.heading)})"

    @property
    def filled(self) -> Array:
        """The rows that have a value."""
        return np.flatnonzero([row[self.index].lower() not in _GAPS for row in self.sheet.rows])

    def named_among(self, known: Collection[str]) -> "MeasuredColumn | None":
        """Give the column with the name and unit by which it is one of these, as speed_kmh is speed."""
        spellings = ((form, unit) for name, unit in self.splits() for form in (name, _plain(name)))
        return next((replace(self, name=name, unit=unit) for name, unit in spellings if name in known), None)

    def as_dotted_key(self, tables: Collection[str]) -> "MeasuredColumn | None":
        """Give the column as a key within one of these tables. Only the scenario can tell whether that key exists."""
        for name, unit in self.splits():
            start, _, rest = name.partition(".")
            if start.lower() in tables and re.fullmatch(r"[\w.-]+", rest):
                return replace(self, name=name if start in tables else name.lower(), unit=unit)
        return None

    def unmatched(self, known: Collection[str], kinds: str) -> InputError:
        """`kinds` says what a column may be."""
        name = _plain(list(self.splits())[-1][0])
        ending = [other for other in known if other.rpartition(".")[2] == name.rpartition(".")[2]]
        near = ending or difflib.get_close_matches(name[:80], list(known), n=3)
        guess = f"did you mean {' or '.join(map(shown, near))}? " if near else ""
        return InputError(
            f"{self.place}: this matches nothing; {guess}{kinds}. In the plan, rename it under [columns], as in "
            f'"{self.name}" = "{(near or ["speed"])[0]}", or leave it out with ignore = ["{self.name}"].'
        )

    def alone(self) -> Sheet:
        """Give the table with this column's unit as its only heading, so that no part of a name passes for one."""
        headings = [""] * self.sheet.width
        headings[self.index] = "value" if self.unit is None else f"value [{self.unit}]"
        return replace(self.sheet, headings=[headings])

    def numbers(self, si_unit: str) -> Array:
        """Give the column in SI, with NaN in its gaps."""
        values, rows = np.full(len(self.sheet.rows), np.nan), self.filled
        if rows.size:
            values[rows] = self.alone().with_rows(rows.tolist()).numbers(self.index, si_unit)
        return values

    def settings(self) -> list[Any]:
        """Give each cell as a scenario takes it, or None for a gap. Without a unit, cells may be names or files."""
        if self.unit:
            return [None if np.isnan(x) else f"{x:.12g} {self.unit}" for x in self.numbers(self.unit)]
        return [self._setting(row) for row in range(len(self.sheet.rows))]

    def _setting(self, row: int) -> Any:
        cell = self.sheet.rows[row][self.index]
        if FAULT.fullmatch(cell):
            raise self.sheet.not_a_number(row, self.index)
        digits, _, unit = re.sub(" ?%$", " %", cell).partition(" ")
        if (number := plain_number(cell, self.sheet.decimal_mark)) is not None:
            return int(float(number)) if float(number).is_integer() else float(number)
        if (number := plain_number(digits, self.sheet.decimal_mark)) is not None:
            return f"{number} {unit}"
        return {"": None, "true": True, "false": False}.get(cell.lower(), cell)

    def splits(self) -> Iterator[tuple[str, str | None]]:
        """Yield the ways to read the heading as a name and a unit, the longest name first."""
        yield self.name, self.unit
        if self.unit is None:
            for gap in reversed(list(_BEFORE_UNIT.finditer(self.name))):
                rest = self.name[gap.end() :]
                unit = unit_in(f"value {rest}", SI_UNITS, False)
                if unit and _letters(unit) == _letters(rest):
                    yield self.name[: gap.start()], unit


def read_columns(
    sheet: Sheet, renamed: Mapping[str, str], ignored: Sequence[str], plan: Source
) -> list[MeasuredColumn]:
    """List the columns that the plan does not ignore. A new name without a unit keeps that of the heading."""
    above = [text.strip('#" ') for line, text in sheet.titles.items() if line < sheet.lines[0]]
    if sheet.width == 1 and above and not sheet.headings:  # over a lone column, a heading looks like a title
        sheet = replace(sheet, headings=[above[-1:]])
    if not sheet.headings:
        raise InputError(
            f"{sheet.path}: its columns have no headings; give each a name, as in speed [km/h], result.drive_power [kW]"
        )
    sheet.refuse_one_named()
    columns = [
        MeasuredColumn(sheet, index, heading, *_name_and_unit(heading))
        for index, heading in enumerate(_headings(sheet))
    ]

    empty = {
        heading: {_plain(heading), _plain(_name_and_unit(heading)[0])} for heading in sheet.empty_headings
    }
    for heading, names in empty.items():
        if not sheet.named and names.isdisjoint(map(_plain, ignored)):
            warn(
                f"The column {shown(heading)} of {sheet.path} is empty, so the fit does not use it. Fill it in, or "
                "list it under ignore."
            )

    def called(name: str, *path: str | int) -> list[MeasuredColumn]:
        found = [c for c in columns if _plain(name) in (_plain(c.heading), _plain(c.name))]
        if not found and not any(_plain(name) in names for names in empty.values()):
            remedy = suggest(name, [column.name for column in columns])
            raise plan.error(path, f"{sheet.path} has no column {shown(name)}; {remedy}")
        return found

    kept = {column.index: column for column in columns}
    for old, new in renamed.items():
        name, unit = _name_and_unit(new.strip())
        for column in called(old, "columns", old):
            kept[column.index] = replace(column, name=name, unit=_own_unit(column) if unit is None else unit)
    for place, name in enumerate(ignored):
        for column in called(name, "ignore", place):
            kept.pop(column.index, None)
    return list(kept.values())


def _own_unit(column: MeasuredColumn) -> str | None:
    """A logger's heading often ends in its unit, as gyro_deg_s does, and that must outlast the name."""
    splits = [unit for name, unit in column.splits() if unit is not None]
    return splits[-1] if splits else None


def _headings(sheet: Sheet) -> list[str]:
    """Of two rows of headings, the second holds either the units or the names."""
    first, last = sheet.headings[0], sheet.headings[-1]
    units = [cell[1:-1].strip() if cell[:1] in tuple("[(") else cell for cell in last]
    count = sum(unit in ("", "-") or is_kind(unit, unit) for unit in units)
    if len(sheet.headings) == 1 or 2 * count <= len(units):
        return [name or above for above, name in zip(first, last, strict=True)]
    headings = []
    for label, name, unit in zip(sheet.labels, first, units, strict=True):
        own = _name_and_unit(name)[1]
        if own and unit not in ("", "-", own):
            raise InputError(
                f"{sheet.path}, column {label}: {shown(name)} stands over the unit {shown(unit)}; remove one unit"
            )
        headings.append(f"{name} [{unit}]" if unit and own is None else name)
    return headings


def _name_and_unit(heading: str) -> tuple[str, str | None]:
    match = _BRACKETED.fullmatch(heading)
    if not match:
        return heading, None
    return match[1], "" if match[2].strip() in ("-", "1") else match[2].strip()


def _plain(name: str) -> str:
    return "_".join(name.lower().split())


def _letters(unit: str) -> str:
    return re.sub(r"[\W_]|(?<![a-z])per(?![a-z])", "", unit.lower())
