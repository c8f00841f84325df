"""Tables in the sheets of workbooks: .xlsx, .xlsm, .xls and .ods. Formulas and macros are never run."""

import datetime
import functools
import io
import re
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from grouser.files import limits
from grouser.files.cautions import warn
from grouser.files.errors import InputError, Refusal, shown
from grouser.files.tables.cells import NUMERIC, PLAIN_SIGNS, decimal_mark_of
from grouser.files.tables.delimited import COMMENT
from grouser.files.tables.headings import speaks_of_all_columns
from grouser.files.tables.layout import MOST_TITLES, NO_ROWS, Row, TableBody, find_body, is_fact
from grouser.files.tables.sheet import Sheet
from grouser.files.tables.workbook_marks import Marks, cell_name, column_letter, read_marks
from grouser.files.units import is_kind


@dataclass(frozen=True)
class _Worksheet:
    name: str
    is_hidden: bool
    values: list[list[Any]]  # from cell A1 on
    marks: Marks
    is_xls: bool  # if so, its errors and number formats are not known

    @property
    def holds_a_table(self) -> bool:
        """Tell whether two rows have a number and a second cell, as a sheet of notes seldom has."""

        def is_reading(value: Any) -> bool:
            return not isinstance(value, str) or bool(NUMERIC.fullmatch(value.strip()))

        rows = (row for row in self.values if sum(map(is_reading, row)) >= 2)
        return bool(self.marks.uncalculated) or (
            next(rows, None) is not None and next(rows, None) is not None
        )


def read_workbook(path: Path, data: bytes, part: str) -> tuple[Sheet, str]:
    """Return the table of the sheet that `part` starts with, and the rest of `part`, which names columns."""
    worksheet, columns = _opened(path, data, part)
    place = Path(f"{path}#{worksheet.name}")
    try:
        return _table(place, worksheet), columns
    except Refusal as refusal:
        raise InputError(f"{place}: {refusal.problem}") from None


def read_workbook_text(path: Path, data: bytes, part: str) -> str:
    """Return the sheet that `part` starts with as lines of words. An empty cell within a row is the word (empty)."""
    worksheet, _ = _opened(path, data, part)
    try:
        rows = _texts(worksheet, ".")
    except Refusal as refusal:
        raise InputError(f"{path}#{worksheet.name}: {refusal.problem}") from None
    lines = ("\t".join(cells).strip("\t") for cells in rows)
    return "".join(re.sub(r"\t(?=\t)", " (empty)", line).replace("\t", " ") + "\n" for line in lines)


def _opened(path: Path, data: bytes, part: str) -> tuple[_Worksheet, str]:
    try:
        return _chosen(_worksheets(data), part, path)
    except Refusal as refusal:
        raise InputError(f"{path}: {refusal.problem}") from None


@functools.lru_cache(maxsize=2)  # a sweep reads the same workbook for each of its cases
def _worksheets(data: bytes) -> list[_Worksheet]:
    is_xls = not data.startswith(b"PK")
    try:
        marks = {} if is_xls else read_marks(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        worksheets, cells = [], 0
        for entry in book.sheets_metadata:
            if entry.typ != SheetTypeEnum.WorkSheet:
                continue
            own = Marks() if is_xls else marks[entry.name]
            sheet = book.get_sheet_by_name(entry.name)
            last_row, last_column = sheet.end or (0, 0)
            cells += (last_row + 1) * (last_column + 1)
            if cells > limits.WORKBOOK_CELLS:
                raise Refusal(f"its sheets span over {limits.WORKBOOK_CELLS:,} cells; save the table as CSV")
            own.merged += sheet.merged_cell_ranges or []
            is_hidden = entry.visible != SheetVisibleEnum.Visible
            worksheets.append(
                _Worksheet(entry.name, is_hidden, sheet.to_python(skip_empty_area=False), own, is_xls)
            )
    except (Refusal, KeyboardInterrupt, SystemExit):
        raise
    except PasswordError:
        raise Refusal("the workbook has a password; save a copy without one") from None
    except BaseException:  # a panic of the library's Rust code is no Exception
        raise Refusal(
            "this is damaged, has a password, or is no workbook; open it and save it as .xlsx"
        ) from None
    if not worksheets:
        raise Refusal("the workbook has no sheet of cells; give one that holds the table")
    return worksheets


def _chosen(worksheets: list[_Worksheet], part: str, path: Path) -> tuple[_Worksheet, str]:
    names = ", ".join(
        shown(sheet.name) + (" (hidden)" if sheet.is_hidden else "") for sheet in worksheets[:30]
    )
    if part and not part.startswith("#"):
        # A sheet's name may hold a # itself, so the longest name that fits is taken.
        for sheet in sorted(
            worksheets, key=lambda sheet: (-len(sheet.name), not part.startswith(sheet.name))
        ):
            for name in (sheet.name, sheet.name.strip()):
                if f"{part}#".lower().startswith(f"{name}#".lower()):
                    return sheet, part[len(name) + 1 :]
        raise Refusal(f"there is no sheet {shown(part.partition('#')[0])}; its sheets are {names}")
    visible = [sheet for sheet in worksheets if not sheet.is_hidden]
    tables = visible if len(worksheets) == 1 else [sheet for sheet in visible if sheet.holds_a_table]
    if len(tables) != 1:
        problem = f"{len(tables)} of its sheets hold tables" if tables else "no visible sheet holds a table"
        raise Refusal(f"{problem}; name one of {names}, as in {path}#{(tables or worksheets)[0].name}")
    return tables[0], part[1:]


def _table(path: Path, worksheet: _Worksheet) -> Sheet:
    # Only numbers that were typed as text can have a decimal comma. True numbers are then written with it too.
    typed = (_plain(value) for row in worksheet.values for value in row if isinstance(value, str))
    mark = decimal_mark_of(typed, "")
    lines = [(number, cells) for number, cells in enumerate(_texts(worksheet, mark), start=1) if any(cells)]
    body = find_body([(number, cells) for number, cells in lines if not _is_comment(cells)])
    if body is None:
        raise Refusal(NO_ROWS)
    used = body.columns
    above = dict([line for line in lines if line[0] < body.rows[0][0]][-MOST_TITLES:])
    headings = []
    for number in list(above)[-2:]:
        cells = above[number]
        if number != max(above) and is_fact(cells):
            continue
        if any(cells[column] for column in used[1:]) and not speaks_of_all_columns(" ".join(cells)):
            headings.append(above.pop(number))
    _warn_of_gaps(path, worksheet, lines, body, headings)
    sheet = Sheet(
        path,
        headings,
        [_with_shown_units(worksheet.marks, number - 1, cells) for number, cells in body.rows],
        [number for number, _ in body.rows],
        [column_letter(column) for column in range(len(lines[0][1]))],
        mark,
        {number: " ".join(filter(None, cells)) for number, cells in [*above.items(), *body.notes]},
        empty_headings=body.empty_headings(headings),
    )
    return replace(sheet.with_columns(used), is_counted=body.is_counted, hides_formats=worksheet.is_xls)


def _with_shown_units(marks: Marks, row: int, cells: list[str]) -> list[str]:
    """Return a row's cells, each followed by any unit that its number format shows."""
    shown_cells = []
    for column, cell in enumerate(cells):
        suffix = marks.suffixes.get((row, column), "%")
        is_unit = suffix != "%" and NUMERIC.fullmatch(cell) and is_kind(suffix.strip(), suffix.strip())
        shown_cells.append(cell + suffix if is_unit else cell)
    return shown_cells


def _is_comment(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return bool(COMMENT.match("\t".join(filled))) and not any(map(NUMERIC.fullmatch, filled[1:]))


def _texts(worksheet: _Worksheet, mark: str) -> list[list[str]]:
    """Return the cells as a text file would hold them, with merged cells repeated."""
    marks = worksheet.marks
    if places := marks.uncalculated:
        raise Refusal(
            f"the formula in {cell_name(places[0])} has no stored value; open the workbook in a spreadsheet program, "
            "let it calculate, and save it"
        )
    rows = [
        [
            marks.errors.get((row, column)) or _text(value, mark, marks.suffixes.get((row, column)) == "%")
            for column, value in enumerate(values)
        ]
        for row, values in enumerate(worksheet.values)
    ]
    width = len(rows[0]) if rows else 0
    filled = [column for column in range(width) if any(cells[column] for cells in rows)]
    room = limits.WORKBOOK_CELLS
    for (top, left), (bottom, right) in marks.merged:
        if top >= len(rows) or left >= width or not (text := rows[top][left]):
            continue
        # A title spans the whole table, and a number belongs to one column.
        is_title = left <= filled[0] and right >= filled[-1] and right > left
        end = left + 1 if is_title or NUMERIC.match(text) else min(right + 1, width)
        spanned = rows[top : top + 1 if is_title else bottom + 1]
        room -= len(spanned) * (end - left)
        if room < 0:
            raise Refusal("its merged cells overlap; unmerge them")
        for cells in spanned:
            cells[left:end] = [text] * (end - left)
    return rows


def _plain(text: str) -> str:
    return " ".join(text.translate(PLAIN_SIGNS).split())[: limits.TABLE_LINE_CHARACTERS]


def _text(value: Any, mark: str, is_percent: bool) -> str:
    match value:
        case str():
            return _plain(value)
        case bool():
            return str(value).upper()
        case int() | float():
            number = f"{Decimal(repr(value)).scaleb(2):f}" if is_percent else repr(value)
            return number.removesuffix(".0").replace(".", mark) + ("%" if is_percent else "")
        case datetime.timedelta():
            minutes, rest = divmod(value.total_seconds(), 60)
            return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:09.6f}"
        case datetime.datetime() | datetime.time():
            return value.isoformat()
    return f"{value.isoformat()}T00:00:00"  # the library gives a date without its time at midnight


def _warn_of_gaps(
    path: Path, worksheet: _Worksheet, lines: list[Row], body: TableBody, headings: list[list[str]]
) -> None:
    if hidden := [number for number, _ in body.rows if number - 1 in worksheet.marks.hidden_rows]:
        warn(
            f"The hidden rows of {path}, from row {hidden[0]} on, are read too. Delete those that do not belong."
        )
    if worksheet.marks.shows_thousands:
        warn(
            f"The workbook of {path} has a number format that shows values in thousands, but the stored values "
            "are read. Check that the headings give their units."
        )
    if not worksheet.is_xls:
        return
    numbers = {number for number, _ in lines}
    start = max((number for number in numbers if number < body.rows[0][0]), default=0) + 1
    end = body.notes[0][0] - 1 if body.notes else len(worksheet.values) + 1
    gaps = [
        f"row {number}"
        for number in range(start, end)
        if number not in numbers and (headings or number > start)
    ]
    for cells in headings[-1:]:
        gaps += [
            f"column {column_letter(i)}" for i, cell in enumerate(cells) if cell and i not in body.columns
        ]
    if gaps:
        warn(
            f"In {path}, {gaps[0]} is passed over as empty, but in an .xls file errors such as #N/A look empty too. "
            "Save it as .xlsx to have them found."
        )
