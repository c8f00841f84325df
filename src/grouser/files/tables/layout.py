"""Finding the rows of numbers among the titles, headings and notes of a table."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from grouser.files.tables.cells import FAULT, NUMERIC, TIME_IN_LINE

Row = tuple[int, list[str]]  # a line's number and its cells
MOST_TITLES = 20  # lines above a table that are searched for its headings and units
NO_ROWS = (
    "no rows of numbers were found; give one row a line, in two or more columns "
    "(a unit belongs in the heading, as in height [mm])"
)
_WORD = re.compile(r"(?!(nan|inf|n/?a|null|none)$)[\[(]?[^\W\d](?![.,]?\d)", re.IGNORECASE)
_QUANTITY = re.compile(rf"{NUMERIC.pattern} ?[^\d\s][^\s]{{0,9}}")


@dataclass(frozen=True)
class TableBody:
    """The rows of numbers of a table."""

    rows: list[Row]
    columns: list[int]  # the places of the cells that are filled in any row
    notes: list[Row]  # that stand under the table
    is_counted: bool  # whether a line above the rows gives their number

    def empty_headings(self, headings: list[list[str]]) -> tuple[str, ...]:
        """Give the headings of the columns that no row fills. `headings` are whole lines, with all their cells."""
        cells = enumerate(zip_longest(*headings, fillvalue=""))
        return tuple(next(filter(None, above)) for i, above in cells if any(above) and i not in self.columns)


def find_body(rows: list[Row]) -> TableBody | None:
    """Return None if there are no numbers."""
    first = _first_row([cells for _, cells in rows])
    if first is None:
        return None
    first = _with_quantities_above([cells for _, cells in rows[: first + 1]], first)
    end = _end_of_rows(rows, first)
    body = rows[first:end]
    is_counted = _is_count(body)
    body = body[1:] if is_counted else body
    columns = [i for i in range(len(body[0][1])) if any(cells[i : i + 1] != [""] for _, cells in body)]
    return TableBody(body, columns, rows[end:], is_counted)


def is_fact(cells: list[str]) -> bool:
    """Tell whether a line above the headings gives a number, as "Duration [min], 5" does. It then heads nothing."""
    return _numbers_in(cells) > 0


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell]


def _numbers_in(cells: list[str]) -> int:
    return sum(bool(NUMERIC.fullmatch(cell)) for cell in cells)


def _with_quantities_above(rows: list[list[str]], first: int) -> int:
    """Rows such as "0 s, 18 km/h" between the headings and the plain numbers are data, and not more headings."""
    width = len(_filled(rows[first]))
    top = first
    while top and sum(bool(_QUANTITY.fullmatch(cell)) for cell in rows[top - 1]) == width:
        top -= 1
    return top if top and len(_filled(rows[top - 1])) == width else first


def _is_count(rows: list[Row]) -> bool:
    """Tell whether the first row gives the number of the other rows, and perhaps of their columns."""
    if len(rows) < 3:
        return False
    stated, width = _filled(rows[0][1]), len(_filled(rows[1][1]))
    return len(stated) < width and stated in ([str(len(rows) - 1)], [str(len(rows) - 1), str(width)])


def _end_of_rows(rows: list[Row], first: int) -> int:
    """Return where the notes under a table begin. They are single cells of words, after an empty line."""
    end = len(rows)
    for index in range(len(rows) - 1, first, -1):
        number, cells = rows[index]
        filled = _filled(cells)
        if len(filled) != 1 or not filled[0][0].isalpha():
            break
        if number > rows[index - 1][0] + 1:
            end = index
    return end


def _first_row(rows: list[list[str]]) -> int | None:
    """Data starts at the first row that is as wide as most and is at least half numbers.

    So a slip in the first row is reported, and does not pass as a title.
    """
    widths = Counter(len(_filled(cells)) for cells in rows[-200:] if _numbers_in(cells))
    if not widths:
        return None
    usual = widths.most_common(1)[0][0]
    for index, cells in enumerate(rows):
        filled, numbers = _filled(cells), _numbers_in(cells)
        is_label = len(filled) > numbers and (
            filled[0].endswith((":", "=")) or _is_above_headings(rows, index)
        )
        is_like_the_rest = len(filled) == usual and 2 * numbers >= usual
        if numbers and not is_label and (numbers == len(filled) or is_like_the_rest):
            return _with_faulty_rows_above(rows, index)
    return _with_faulty_rows_above(rows, next(i for i, cells in enumerate(rows) if _numbers_in(cells)))


def _is_above_headings(rows: list[list[str]], index: int) -> bool:
    """Tell whether a row is a fact such as "Mass, 500", with the headings and the rows of numbers still to come."""
    if not _WORD.match(_filled(rows[index])[0]):
        return False
    for cells, below in pairwise(rows[index + 1 : index + MOST_TITLES]):
        filled = _filled(cells)
        if filled and (NUMERIC.fullmatch(filled[0]) or TIME_IN_LINE.match(filled[0])):
            return False
        is_heading = len(filled) > 1 and all(map(_WORD.match, filled))
        if is_heading and _numbers_in(below) and not _WORD.match(_filled(below)[0]):
            return True
    return False


def _with_faulty_rows_above(rows: list[list[str]], first: int) -> int:
    """A labelled row with gaps or slips has too few numbers to start the data, but it is no title either.

    Such a row has a number in a column of numbers. It stands under the headings, or has text only among labels.
    """
    width = len(rows[first])
    timed = {column for column, cell in enumerate(rows[first]) if TIME_IN_LINE.match(cell)}
    numeric = timed | {column for column, cell in enumerate(rows[first]) if NUMERIC.fullmatch(cell)}

    def readings(cells: list[str]) -> list[bool]:
        return [
            bool(
                NUMERIC.fullmatch(cell)
                or FAULT.fullmatch(cell)
                or (column in timed and TIME_IN_LINE.match(cell))
            )
            for column, cell in enumerate(cells)
            if cell and column in numeric
        ]

    top = first
    while top and any(readings(rows[top - 1])) and not rows[top - 1][0].endswith((":", "=")):
        top -= 1
    if top and len(rows[top - 1]) >= width and len(readings(rows[top - 1])) == len(numeric):
        return top
    while first > top and len(rows[first - 1]) == width and (timed or all(readings(rows[first - 1]))):
        first -= 1
    return first
