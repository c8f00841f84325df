"""The outline of a tooth or of a pin as a user gives it: two columns of a table, or a list of points."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationInfo

from grouser.files.errors import InputError, Refusal
from grouser.files.specs import Reading, read_number
from grouser.files.tables import read_sheet

MOST_PROFILE_POINTS = 2000


@dataclass(frozen=True, eq=False)
class GivenOutline:
    points: NDArray[np.float64]  # (n, 2): x and z in m
    key: str
    file: Path | None

    def error(self, problem: str) -> ValueError:
        return InputError(f"{self.file}: {problem}") if self.file else Refusal(problem, (self.key,))


def read_outline_file(path: Path, key: str) -> GivenOutline:
    sheet = read_sheet(path).pair(("m",), "m")
    if not 3 <= len(sheet.rows) <= MOST_PROFILE_POINTS:
        raise InputError(f"{path}: give two columns, x and z in metres, and 3 to {MOST_PROFILE_POINTS} rows")
    return GivenOutline(np.column_stack([sheet.numbers(0, "m"), sheet.numbers(1, "m")]), key, path)


def read_outline(value: Any, info: ValidationInfo) -> GivenOutline:
    reading: Reading = info.context  # type: ignore[assignment]
    key = info.field_name or ""
    if isinstance(value, Path) or (isinstance(value, str) and value.isprintable()):
        return read_outline_file(value if isinstance(value, Path) else reading.source.file(value), key)
    are_pairs = isinstance(value, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in value)
    if not are_pairs or not 3 <= len(value) <= MOST_PROFILE_POINTS:
        raise Refusal(
            f'give a file name, or 3 to {MOST_PROFILE_POINTS} points like [["-70 mm", "45 mm"], ...]'
        )
    points = np.empty((len(value), 2))
    for row, column in np.ndindex(points.shape):
        try:
            points[row, column] = read_number(value[row][column], "m", reading.scope)
        except Refusal as refusal:
            raise Refusal(refusal.problem, (row, column)) from None
    return GivenOutline(points, key, None)
