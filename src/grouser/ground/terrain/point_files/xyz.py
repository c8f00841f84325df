"""XYZ files: a table with a row for each point."""

import itertools
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from grouser.files import limits
from grouser.files.errors import InputError, shown
from grouser.files.names import file_of
from grouser.files.tables import Sheet, read_sheet
from grouser.files.tables.delimited import COMMENT, read_delimited
from grouser.files.text import read_text
from grouser.numerics.structs import Array

_HEADINGS = (
    ("x", "e", "east", "easting", "eastings", "longitude", "lon", "long", "lng"),
    ("y", "n", "north", "northing", "northings", "latitude", "lat"),
    ("z", "h", "height", "elevation", "elev", "ele", "altitude", "alt", "level", "depth"),
)
_VOIDS = (-9999.0, -99999.0, -32767.0, -32768.0)
_NO_HEIGHT = re.compile(r"|-?nan|n/?a|null|nodata|\*|-?[\d.,]+e\+?0?[23]\d", re.IGNORECASE)
_SMALL_FILE = (
    2_000_000  # bytes; of a larger one only the head goes through the reader of tables, which is slow
)
_HEAD_LINES, _CHUNK_LINES = 100, 100_000
_ON_LATTICE = 0.02  # of a cell, by which rounding may have moved a point
_LEAST_FILLED = 0.1  # of a lattice; on a sparser one the points are scattered, and only their digits are few


@dataclass(frozen=True, eq=False)
class PointList:
    points: Array  # (n, 3), with NaN for a height that is missing
    is_in_degrees: bool  # by its headings
    map_unit: float | None  # m in the unit that the headings of x and y state
    height_unit: str  # as its heading states it
    is_depth: bool


def read_points(path: Path) -> PointList:
    file = file_of(path)
    lines = None
    if (
        file == path
        and file.is_file()
        and file.stat().st_size > _SMALL_FILE
        and file.suffix.lower() == ".xyz"
    ):
        lines = read_text(path, limits.TERRAIN_BYTES).split("\n")
    sheet = read_sheet(path) if lines is None else read_delimited(path, "\n".join(lines[:_HEAD_LINES]))
    words = [re.split(r"[^a-z]", sheet.heading(c).lower().lstrip(" \"'/"))[0] for c in range(sheet.width)]
    columns = _columns(sheet, words)
    points = _small(sheet, columns) if lines is None else _large(sheet, columns, lines)
    points[np.isin(points[:, 2], _VOIDS) | ~(np.abs(points[:, 2]) < limits.LARGEST_NUMBER), 2] = np.nan
    if not np.all(np.abs(points[:, :2]) < 1e9):
        raise InputError(f"{path}: it holds an x or a y that is no place on a map; remove that row")
    x, y, z = columns
    is_in_degrees = words[x].startswith("l") and words[y].startswith("l")
    units = {sheet.factor(c, "m") if not is_in_degrees and sheet.unit(c, "m") else None for c in (x, y)}
    if len(units) > 1:
        raise InputError(f"{path}: x and y are not headed with the same unit; give both in one")
    sheet.factor(z, "m")  # refuses a unit that is no length, or that only a title states
    return PointList(points, is_in_degrees, units.pop(), sheet.unit(z, "m") or "", words[z] == "depth")


def _columns(sheet: Sheet, words: list[str]) -> list[int]:
    """Find x, y and z by the names that the user gave, by their headings, or else as the first three."""
    if len(sheet.named) == 3:
        return list(sheet.named)
    found = [[column for column, word in enumerate(words) if word in names] for names in _HEADINGS]
    if all(len(columns) == 1 for columns in found):
        return [columns[0] for columns in found]
    in_order = all(columns in ([], [axis]) for axis, columns in enumerate(found))
    is_numbered = [row[0] for row in sheet.rows[:3]] in (["0", "1", "2"], ["1", "2", "3"])
    if in_order and (sheet.width == 3 or (sheet.width > 3 and not is_numbered and not sheet.headings)):
        return [0, 1, 2]
    headed = f"are headed {shown(sheet.headings[-1])}" if sheet.headings else "have no headings"
    raise InputError(
        f"{sheet.path}: its {sheet.width} columns {headed}; head three of them x, y and z, or longitude, latitude "
        "and height"
    )


def _small(sheet: Sheet, columns: list[int]) -> Array:
    bare = replace(sheet, headings=[], titles={})
    known = [row for row, cells in enumerate(sheet.rows) if not _NO_HEIGHT.fullmatch(cells[columns[2]])]
    heights = np.full(len(sheet.rows), np.nan)
    heights[known] = bare.with_rows(known).numbers(columns[2], "")
    return np.column_stack([bare.numbers(columns[0], ""), bare.numbers(columns[1], ""), heights])


def _large(head: Sheet, columns: list[int], lines: list[str]) -> Array:
    marks = str.maketrans({**dict.fromkeys(';|,"', " "), head.decimal_mark: "."})

    def parsed(some: list[str]) -> Array:
        """All cells are counted, since an empty one would shift those after it."""
        rows = "\n".join(some).translate(marks).split("\n")
        values = np.loadtxt(rows, ndmin=2) if any(map(str.strip, rows)) else np.empty((0, head.width))
        return np.asarray(values.reshape(len(values), head.width)[:, columns])

    parts = []
    for start in range(head.lines[0] - 1, len(lines), _CHUNK_LINES):
        chunk = lines[start : start + _CHUNK_LINES]
        try:
            parts.append(parsed(chunk))
        except ValueError:
            for number, line in zip(itertools.count(start + 1), chunk):
                try:
                    parts += [] if COMMENT.match(line) else [parsed([line])]
                except ValueError:
                    raise InputError(
                        f"{head.path}, line {number}: {shown(line)} is not a row of {head.width} numbers; correct "
                        "or remove it"
                    ) from None
    return np.vstack(parts)


def on_lattice(points: Array) -> tuple[Array, Array] | None:
    """Give the heights with the northern row first, and the (2, 3) map of their posts; or None for scattered points."""
    (columns, west, across), (rows, south, up) = (_steps(points[:, axis]) for axis in (0, 1))
    if columns is None or rows is None:
        return None
    shape = (int(rows.max()) + 1, int(columns.max()) + 1)
    if len(points) < _LEAST_FILLED * shape[0] * shape[1]:
        return None
    grid = np.full(shape, np.nan)
    grid[rows, columns] = points[:, 2]
    if not np.array_equal(grid[rows, columns], points[:, 2], equal_nan=True):  # a place has two heights
        return None
    return grid[::-1], np.array([[across, 0, west], [0, -up, south + up * (shape[0] - 1)]])


def _steps(values: Array) -> tuple[Array | None, float, float]:
    """Give each value's count of even steps from the least, that value, and the step."""
    levels = np.unique(values)
    gaps = np.diff(levels)
    gaps = gaps[gaps > 1e-12 * np.abs(levels).max()]
    if not len(gaps):
        return None, 0.0, 0.0
    usual = gaps[gaps < 1.5 * gaps.min()].mean()
    step = float((levels[-1] - levels[0]) / np.round(gaps / usual).sum())
    counts = (values - levels[0]) / step
    is_even = np.abs(counts - np.round(counts)).max() <= _ON_LATTICE
    return np.round(counts).astype(np.int64) if is_even else None, float(levels[0]), step
