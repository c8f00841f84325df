"""Tables in text files, whose columns are parted by commas, semicolons, tabs, bars or spaces."""

import csv
import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from grouser.files import limits
from grouser.files.cautions import warn
from grouser.files.errors import InputError, Refusal, shown
from grouser.files.tables.cells import NUMERIC, PLAIN_SIGNS, TIME_IN_LINE, decimal_mark_of
from grouser.files.tables.headings import is_title_over, speaks_of_all_columns
from grouser.files.tables.layout import MOST_TITLES, NO_ROWS, TableBody, find_body, is_fact
from grouser.files.tables.sheet import Sheet

# A spreadsheet's error, such as #N/A or #DIV/0!, starts like a comment but is a faulty cell.
COMMENT = re.compile(r"\s*(#(?!N/A|NV|[A-Z/0]+[!?]|#+[,;\t])|%|//|!|sep=.\s*$)")
_WRAPPED_CELL = re.compile(r'"(?<![^,;\t\n]")(?:[^"]|""){0,300}+"(?![^,;\t\n])')
_WORD_OR_TIME = re.compile(rf"(?:{TIME_IN_LINE.pattern})\S*|\S+")


def read_delimited(path: Path, text: str) -> Sheet:
    """Titles and comments are passed over."""
    lines = _lines(path, text)
    content = [(n, line) for n, line in lines if not COMMENT.match(line)]
    delimiter = _delimiter([line for _, line in content[-200:]])
    body = find_body([(n, _cells(line, delimiter)) for n, line in content])
    if body is None:
        raise InputError(f"{path}: {NO_ROWS}")
    _check_widths(path, body, delimiter)
    used = body.columns
    titles = dict([(n, line) for n, line in lines if n < body.rows[0][0]][-MOST_TITLES:])
    if body.is_counted:
        titles.popitem()
    headings, whole_headings = [], []
    for number in list(titles)[-2:]:
        heading = _heading_cells(titles[number], delimiter, used)
        below = _heading_cells(titles[max(titles)], delimiter, used) or []
        if heading and (number == max(titles) or not (is_fact(heading) or is_title_over(heading, below))):
            headings.append(heading)
            cells = _parted(titles.pop(number).lstrip("#%/! "), delimiter)
            if delimiter != " " and len(cells) > used[-1]:
                whole_headings.append(cells)
    titles |= {number: " ".join(cells) for number, cells in body.notes}
    rows = [cells if len(cells) == len(used) else [cells[i] for i in used] for _, cells in body.rows]
    try:
        mark = decimal_mark_of((cell for row in rows for cell in row), delimiter)
    except Refusal as refusal:
        raise InputError(f"{path}: {refusal.problem}") from None
    if delimiter != ",":
        _doubt_thousands(path, rows, [n for n, _ in body.rows], mark)
    labels = [str(column + 1) for column in used]
    sheet = Sheet(path, headings, rows, [n for n, _ in body.rows], labels, mark, titles, body.is_counted)
    return replace(sheet, empty_headings=body.empty_headings(whole_headings))


def _doubt_thousands(path: Path, rows: list[list[str]], lines: list[int], mark: str) -> None:
    """A 1.600 next to an 800 is probably 1600, if no number of the table shows that its mark is a decimal one."""
    grouped = re.compile(rf"-?[1-9]\d{{0,2}}{re.escape(mark)}\d{{3}}")
    if not all(
        grouped.fullmatch(cell) for row in rows for cell in row if mark in cell and NUMERIC.fullmatch(cell)
    ):
        return
    for (first, second), line in zip(pairwise(rows), lines, strict=False):
        for pair in zip(first, second, strict=True):
            whole, marked = sorted(pair, key=lambda cell: mark in cell)
            if (
                re.fullmatch(r"-?[1-9]\d\d", whole)
                and grouped.fullmatch(marked)
                and marked.lstrip("-")[1] == mark
            ):
                warn(
                    f"From line {line} of {path} on, {shown(marked)} stands next to {shown(whole)}, and is read "
                    "with three decimals. If it counts thousands, save the file without thousands separators."
                )
                return


def _lines(path: Path, text: str) -> list[tuple[int, str]]:
    """Return the lines that are not empty, with their numbers."""
    if text.count("\n") > limits.TABLE_LINES:
        raise InputError(f"{path}: the table has over {limits.TABLE_LINES:,} lines; thin it out")
    # A quoted cell may hold line breaks, as a spreadsheet's wrapped headings do. A NUL stands for each meanwhile.
    text = _WRAPPED_CELL.sub(lambda cell: cell[0].replace("\n", "\0"), text.translate(PLAIN_SIGNS))
    lines, number = [], 1
    for line in text.split("\n"):
        if line.strip(' \t,;"'):
            lines.append((number, line.replace("\0", " ")))
        number += 1 + line.count("\0")
    for number, line in lines:
        if len(line) > limits.TABLE_LINE_CHARACTERS:
            raise InputError(
                f"{path}, line {number}: it has over {limits.TABLE_LINE_CHARACTERS:,} characters; give one row a line"
            )
    return lines


def _check_widths(path: Path, body: TableBody, delimiter: str) -> None:
    width = body.columns[-1] + 1
    for index, (number, cells) in enumerate(body.rows):
        if len(cells) >= width and not any(cells[width:]):
            continue
        first_number, first = body.rows[0]
        is_like_a_count = len(first) <= 2 and all(cell.isdigit() for cell in first) and len(cells) > width
        if index == 1 and is_like_a_count and all(len(row) == len(cells) for _, row in body.rows[1:]):
            raise InputError(
                f"{path}, line {first_number}: {shown(delimiter.join(first))} looks like a count of the rows, but "
                f"{len(body.rows) - 1} rows of {len(cells)} columns follow; correct, complete or remove it"
            )
        commas = ", and do not mix decimal commas with commas between columns" if delimiter == "," else ""
        raise InputError(
            f"{path}, line {number}: {shown(delimiter.join(cells))} does not have the {len(body.columns)} columns "
            f"of the first row; complete or remove it{commas}"
        )


def _delimiter(lines: list[str]) -> str:
    def of(line: str) -> str:
        for mark in ";\t|":
            if mark in line.strip():
                return mark
        # Unless it stands between digits, a comma is no decimal mark.
        parted_by_spaces = len(line.split()) > 1 and not re.search(r'[^-+\d],|,(?!\d)|"', line.strip())
        return "," if "," in line and not parted_by_spaces else " "

    lines = [TIME_IN_LINE.sub("0", line) if ":" in line else line for line in lines]
    without_words = [line for line in lines if not re.search(r"[A-Za-z]{2}", line)]
    votes = Counter(map(of, without_words or lines))
    return votes.most_common(1)[0][0] if votes else ","


def _cells(line: str, delimiter: str) -> list[str]:
    line = line.partition(" #")[0]
    if delimiter != " " and (delimiter != "\t" or "\t" in line):
        return _parted(line, delimiter)
    return [match[0] for match in _WORD_OR_TIME.finditer(line)] if ":" in line else line.split()


def _parted(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return [cell.strip() for cell in line.split(delimiter)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _heading_cells(line: str, delimiter: str, used: list[int]) -> list[str] | None:
    """Headings that were typed above a program's output need not be parted as its rows are."""
    if speaks_of_all_columns(line):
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
        words = re.findall(r"\S+(?:\s[\[(][^\])]{0,80}[\])])?", " ".join(line.split()))
        # A date and the time after it are one cell, but they may have two headings.
        ways += [words, _parted(line, " "), [word for word in words if word.lower() != "date"]]
    return next((cells for cells in ways if len(cells) == len(used) > 1 and all(cells)), None)
