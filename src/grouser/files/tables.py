"""The one reader of tables of numbers, as people type them and spreadsheets save them."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from grouser.files import limits
from grouser.files.errors import InputError, Refusal, shown
from grouser.files.text import read_text
from grouser.files.units import NUMBER, is_kind, unit_factor

# A spreadsheet's error, such as #N/A or #DIV/0!, starts like a comment but is a faulty cell.
_COMMENT = re.compile(r"\s*(#(?!N/A|NV|[A-Z/0]+[!?]|#+[,;\t])|%|//|!|sep=.\s*$)")
_NUMERIC = re.compile(r"[-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?", re.ASCII)
_PLAIN = re.compile(NUMBER, re.ASCII)
_BRACKETED_UNIT = re.compile(r"[\[(]\s*([^\[\]]*?)\s*[\])]\s*$")
_TRAILING_UNIT = re.compile(r"(?:^|,\s*|\s+in\s+|\s+/\s*|[\s_])([^\s_]+)$")
_SPACED = re.compile(r"[-+]?\d{1,3}([ \u202f']\d{3})+([.,]\d*)?")  # 1 234,5 and 1'234.5
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),  # by decimal mark: 1,234.5 and 1.234,5
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


@dataclass(frozen=True)
class Sheet:
    """The rows of a table as text, under whatever headings it has."""

    path: Path
    headings: list[list[str]]  # the heading rows: usually names, sometimes followed by units
    rows: list[list[str]]
    lines: list[int]  # each row's line in the file
    decimal_mark: str

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def unit(self, column: int, *si_units: str) -> str | None:
        """The unit in the column's heading. Without brackets it counts only if it fits one of `si_units`."""
        for heading in (row[column] for row in reversed(self.headings)):
            if bracketed := _BRACKETED_UNIT.search(heading):
                return "" if bracketed[1] == "-" else bracketed[1]
            trailing = _TRAILING_UNIT.search(heading)
            # Alone in the only heading row, a word such as h or s is a name, not hours or seconds.
            if trailing and (trailing.start(1) or len(self.headings) > 1):
                for word in (trailing[1], trailing[1].lower()):
                    if any(is_kind(word, si_unit) for si_unit in si_units):
                        return word
        return None

    def numbers(self, column: int, si_unit: str) -> NDArray[np.float64]:
        """A column in SI. Without a unit in its heading it is SI already."""
        unit = self.unit(column, si_unit)
        try:
            if unit is None and si_unit == "rad":
                raise Refusal("angles need their unit; head the column like angle [deg]")
            if unit and not is_kind(unit, si_unit) and is_kind(unit.lower(), si_unit):
                unit = unit.lower()
            factor = unit_factor(unit, si_unit) if unit else 1.0
        except Refusal as refusal:
            raise InputError(f"{self.path}, heading of column {column + 1}: {refusal.problem}") from None
        return np.array([self._number(row, column) * factor for row in range(len(self.rows))])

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
    lines = [(n, line) for n, line in enumerate(text.split("\n"), start=1) if line.strip(' \t,;"')]
    content = [(n, line) for n, line in lines if not _COMMENT.match(line)]
    delimiter = _delimiter([line for _, line in content[-200:]])
    try:
        split = [(n, _cells(line, delimiter)) for n, line in content]
    except csv.Error as error:
        raise InputError(f"{path}: this is not a table ({error}); save it as CSV") from None
    first = _first_row([cells for _, cells in split])
    if first is None:
        raise InputError(
            f"{path}: no rows of numbers were found; give one row a line, in two or more columns"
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
    # A heading may itself be a comment, as NumPy and gnuplot write it.
    above = [
        _cells(line.lstrip("#%/! "), delimiter, heading=True) for n, line in lines if n < split[first][0]
    ]
    headings = [[c[i] for i in used] for c in above[-2:] if len(c) >= width and any(c[used[0] + 1 :])]
    rows = [[cells[i] for i in used] for _, cells in split[first:]]
    return Sheet(path, headings, rows, [n for n, _ in split[first:]], _decimal_mark(path, rows, delimiter))


def _delimiter(lines: list[str]) -> str:
    def of(line: str) -> str:
        for mark in ";\t|":
            if mark in line.strip():
                return mark
        parted_by_spaces = len(line.split()) > 1 and not re.search(r'\s,|,\s|"|,.*[a-df-zA-DF-Z]', line)
        return "," if "," in line and not parted_by_spaces else " "

    votes = Counter(of(line) for line in lines if not re.search(r"[A-Za-z]{2}", line)) or Counter(
        map(of, lines)
    )
    return votes.most_common(1)[0][0] if votes else ","


def _cells(line: str, delimiter: str, heading: bool = False) -> list[str]:
    if not heading:
        line = line.partition(" #")[0]
    if delimiter == " " or (delimiter == "\t" and not heading and "\t" not in line):
        return re.findall(r"\S+(?:\s+[\[(][^\])]*[\])])?", line) if heading else line.split()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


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
    numeric = [column for column, cell in enumerate(rows[first]) if _NUMERIC.fullmatch(cell)]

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
