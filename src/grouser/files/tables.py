"""The one reader of tables of numbers, as people type them and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from grouser.files import limits
from grouser.files.errors import InputError, Refusal, shown
from grouser.files.headings import misfit_in, unit_in, unit_in_title
from grouser.files.text import read_text
from grouser.files.units import NUMBER, is_kind, unit_factor

# A spreadsheet's error, such as #N/A or #DIV/0!, starts like a comment but is a faulty cell.
_COMMENT = re.compile(r"\s*(#(?!N/A|NV|[A-Z/0]+[!?]|#+[,;\t])|%|//|!|sep=.\s*$)")
_NUMERIC = re.compile(r"[-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?", re.ASCII)
_PLAIN = re.compile(NUMBER, re.ASCII)
_SPACED = re.compile(r"[-+]?\d{1,3}([ \u202f']\d{3})+([.,]\d*)?")  # 1 234,5 and 1'234.5
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),  # by decimal mark: 1,234.5 and 1.234,5
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_ROW_NUMBER = re.compile(r"|#|n[or]\.?|i|id|idx|index|row|point|sample|unnamed.*", re.IGNORECASE)
_OF_ALL_COLUMNS = re.compile(r"\b((all|dimensions|values|units) in\b|units?\s*[:=])", re.IGNORECASE)
# What the first of two columns is called, by its unit. It may then stand second.
_ABSCISSAS = {
    "s": "time|t",
    "m": "distance|dist|station|chainage|travel|deflection|displacement|x|s",
    "rad": "angle",
    "rad/s": "speed|rpm",
    "m/s": "speed|velocity|v",
    "Pa": "pressure|p",
    "": "speed.ratio",
}
_MOST_TITLES = 20  # lines above a table that are searched for its headings and units


@dataclass(frozen=True)
class Sheet:
    """The rows of a table as text, under whatever headings it has."""

    path: Path
    headings: list[list[str]]  # the heading rows: usually names, sometimes followed by units
    rows: list[list[str]]
    lines: list[int]  # each row's line in the file
    decimal_mark: str
    titles: dict[int, str] = field(default_factory=dict)  # the other lines above the table, by number

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def unit(self, column: int, *si_units: str) -> str | None:
        """The unit in the column's heading. Without brackets it counts only if it fits one of `si_units`."""
        units = (unit_in(row[column], si_units, len(self.headings) > 1) for row in reversed(self.headings))
        return next((unit for unit in units if unit is not None), None)

    def numbers(self, column: int, si_unit: str) -> NDArray[np.float64]:
        """A column in SI. Without a unit in its heading it is SI already."""
        try:
            factor = self._factor(column, si_unit)
        except Refusal as refusal:
            raise InputError(f"{self.path}, heading of column {column + 1}: {refusal.problem}") from None
        return np.array([self._number(row, column) * factor for row in range(len(self.rows))])

    def is_remarks(self, column: int) -> bool:
        """Whether a column holds words and no readings."""
        return not any(_NUMERIC.match(cells[column]) for cells in self.rows)

    def pair(self, x_units: Sequence[str], y_unit: str) -> "Sheet":
        """The two columns of one quantity against another, in that order, without remarks and row numbers."""
        columns = list(range(self.width))
        if len(columns) > 2:
            columns = [column for column in columns if not self.is_remarks(column)]
        if len(columns) > 2 and self._counts_rows(columns[0]):
            del columns[0]
        if len(columns) != 2:
            found = f" headed {shown([self.headings[-1][i] for i in columns])}" if self.headings else ""
            raise InputError(
                f"{self.path}: this has {len(columns)} column{'s' * (len(columns) != 1)} of numbers{found}; give two "
                f"(in {x_units[0] or 'no unit'} and {y_unit or 'no unit'}, unless the headings give units)"
            )
        columns.sort(key=lambda column: self._likeness_to_abscissa(column, x_units, y_unit), reverse=True)
        if columns == list(range(self.width)):
            return self
        headings, rows = ([[row[i] for i in columns] for row in part] for part in (self.headings, self.rows))
        return replace(self, headings=headings, rows=rows)

    def _counts_rows(self, column: int) -> bool:
        is_so_named = self.headings and _ROW_NUMBER.fullmatch(self.headings[-1][column])
        start = self.rows[0][column] == "1"
        return bool(is_so_named) and all(row[column] == str(n) for n, row in enumerate(self.rows, start))

    def _likeness_to_abscissa(self, column: int, x_units: Sequence[str], y_unit: str) -> tuple[int, bool]:
        """By its unit, and then by its name."""
        unit = self.unit(column, *x_units, y_unit)
        by_unit = any(is_kind(unit, x) for x in x_units) - is_kind(unit, y_unit) if unit else 0
        name = re.compile(f"({'|'.join(_ABSCISSAS.get(x, 'x') for x in x_units)})(?![a-z])", re.IGNORECASE)
        return by_unit, any(name.match(row[column]) for row in self.headings)

    def _factor(self, column: int, si_unit: str) -> float:
        unit = self.unit(column, si_unit)
        if unit is None:
            unit = next(filter(None, (misfit_in(row[column]) for row in self.headings)), None)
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

    def _number(self, row: int, column: int) -> float:
        cell = text = self.rows[row][column]
        if _SPACED.fullmatch(text):
            text = re.sub(r"[ \u202f']", "", text)
        other_mark = "," if self.decimal_mark == "." else "."
        if other_mark in text:
            text = text.replace(other_mark, "") if _GROUPED[self.decimal_mark].fullmatch(text) else ""
        text = text.replace(",", ".")
        if not _PLAIN.fullmatch(text) or abs(float(text)) > limits.LARGEST_NUMBER:
            raise self.error(
                row,
                f"{shown(cell)} in column {column + 1} is not a number like -1{self.decimal_mark}25; "
                "correct it or remove the row (a unit belongs in the heading, as in height [mm])",
            )
        return float(text)


def read_sheet(path: Path) -> Sheet:
    """Columns may be parted by commas, semicolons, tabs or spaces. Titles and comments are passed over."""
    text = read_text(path, limits.TABLE_BYTES).replace("\u2212", "-").replace("\xa0", " ")
    if text.count("\n") > limits.TABLE_LINES:
        raise InputError(f"{path}: the table has over {limits.TABLE_LINES:,} lines; thin it out")
    lines = [(n, line) for n, line in enumerate(text.split("\n"), start=1) if line.strip(' \t,;"')]
    for number, line in lines:
        if len(line) > limits.TABLE_LINE_CHARACTERS:
            raise InputError(
                f"{path}, line {number}: it has over {limits.TABLE_LINE_CHARACTERS:,} characters; give one row a line"
            )
    content = [(n, line) for n, line in lines if not _COMMENT.match(line)]
    delimiter = _delimiter([line for _, line in content[-200:]])
    split = [(n, _cells(line, delimiter)) for n, line in content]
    first = _first_row([cells for _, cells in split])
    if first is None:
        raise InputError(
            f"{path}: no rows of numbers were found; give one row a line, in two or more columns "
            "(a unit belongs in the heading, as in height [mm])"
        )
    used = [i for i in range(len(split[first][1])) if any(c[i : i + 1] != [""] for _, c in split[first:])]
    width = used[-1] + 1
    for number, cells in split[first:]:
        if len(cells) < width or any(cells[width:]):
            raise InputError(
                f"{path}, line {number}: {shown(delimiter.join(cells))} does not have the {len(used)} columns "
                "of the first row; complete or remove it, and do not mix decimal commas with commas between "
                "columns"
            )
    above = dict([(n, line) for n, line in lines if n < split[first][0]][-_MOST_TITLES:])
    headings = []
    for number in list(above)[-2:]:
        if heading := _heading_cells(above[number], delimiter, used):
            headings.append(heading)
            del above[number]
    rows = [cells if len(cells) == len(used) else [cells[i] for i in used] for _, cells in split[first:]]
    numbers = [n for n, _ in split[first:]]
    return Sheet(path, headings, rows, numbers, _decimal_mark(path, rows, delimiter), above)


def _delimiter(lines: list[str]) -> str:
    def of(line: str) -> str:
        for mark in ";\t|":
            if mark in line.strip():
                return mark
        # Unless it stands between digits, a comma is no decimal mark.
        parted_by_spaces = len(line.split()) > 1 and not re.search(r'[^-+\d],|,(?!\d)|"', line.strip())
        return "," if "," in line and not parted_by_spaces else " "

    votes = Counter(of(line) for line in lines if not re.search(r"[A-Za-z]{2}", line)) or Counter(
        map(of, lines)
    )
    return votes.most_common(1)[0][0] if votes else ","


def _cells(line: str, delimiter: str) -> list[str]:
    line = line.partition(" #")[0]
    return (
        line.split()
        if delimiter == " " or (delimiter == "\t" and "\t" not in line)
        else _parted(line, delimiter)
    )


def _parted(line: str, delimiter: str) -> list[str]:
    cells = (
        next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        if '"' in line
        else line.split(delimiter)
    )
    return [cell.strip() for cell in cells]


def _heading_cells(line: str, delimiter: str, used: list[int]) -> list[str] | None:
    """Headings that were typed above a program's output need not be parted as its rows are."""
    if _OF_ALL_COLUMNS.search(line):
        return None
    line = line.lstrip("#%/! ")  # a heading may be a comment, as NumPy and gnuplot write it
    if delimiter != " ":
        cells = _parted(line, delimiter)
        if len(cells) > used[-1] and any(cells[used[0] + 1 :]):
            return [cells[i] for i in used]
    line = line.strip()
    ways = [
        *(_parted(line, mark) for mark in ";\t," if mark != delimiter),
        re.split(r"\s{2,}(?![\s\[(])", line),
        re.split(r"(?<=[\])])\s+", line) if line.endswith(("]", ")")) else [],
    ]
    if delimiter in " \t":
        ways += [re.findall(r"\S+(?:\s[\[(][^\])]{0,80}[\])])?", " ".join(line.split())), _parted(line, " ")]
    return next((cells for cells in ways if len(cells) == len(used) > 1 and all(cells)), None)


def _first_row(rows: list[list[str]]) -> int | None:
    """Data starts at the first row that is as wide as most and is at least half numbers.

    So a slip in the first row is reported, and does not pass as a title.
    """

    def filled(cells: list[str]) -> list[str]:
        return [cell for cell in cells if cell]

    def numbers_in(cells: list[str]) -> int:
        return sum(bool(_NUMERIC.fullmatch(cell)) for cell in cells)

    widths = Counter(len(filled(cells)) for cells in rows[-200:] if numbers_in(cells))
    if not widths:
        return None
    usual = widths.most_common(1)[0][0]
    for index, cells in enumerate(rows):
        count, numbers = len(filled(cells)), numbers_in(cells)
        is_label = count > numbers and filled(cells)[0].endswith((":", "="))
        if numbers and not is_label and (numbers == count or (count == usual and 2 * numbers >= count)):
            return _with_faulty_rows_above(rows, index)
    return next(index for index, cells in enumerate(rows) if numbers_in(cells))


def _with_faulty_rows_above(rows: list[list[str]], first: int) -> int:
    """A labelled row with gaps or slips has too few numbers to start the data, but it is no title either.

    It has a number in a column of numbers, and either stands under the headings or has text only among labels.
    """
    width = len(rows[first])
    numeric = {column for column, cell in enumerate(rows[first]) if _NUMERIC.fullmatch(cell)}

    def readings(cells: list[str]) -> list[bool]:
        return [bool(_NUMERIC.fullmatch(cell)) for i, cell in enumerate(cells) if cell and i in numeric]

    top = first
    while top and any(readings(rows[top - 1])) and not rows[top - 1][0].endswith((":", "=")):
        top -= 1
    if top and len(rows[top - 1]) >= width and len(readings(rows[top - 1])) == len(numeric):
        return top
    while first > top and len(rows[first - 1]) == width and all(readings(rows[first - 1])):
        first -= 1
    return first


def _decimal_mark(path: Path, rows: list[list[str]], delimiter: str) -> str:
    marked = [
        cell for row in rows for cell in row if ("," in cell or "." in cell) and _NUMERIC.fullmatch(cell)
    ]
    if not any("," in cell for cell in marked):
        return "."
    for cell in marked:  # the first number that can be read in only one way decides
        mark = "," if cell.rfind(",") > cell.rfind(".") else "."
        if not _GROUPED["." if mark == "," else ","].fullmatch(cell):
            return mark
    if delimiter == ";":
        return ","
    raise InputError(
        f"{path}: {shown(marked[0])} could have a decimal comma or a thousands separator; "
        "save the file with decimal points and no thousands separators"
    )
