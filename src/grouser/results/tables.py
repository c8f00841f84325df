"""A run's small tables as CSV: its curves, and its attempts."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from grouser.trials.trial import Curves

CURVES, ATTEMPTS = "curves.csv", "attempts.csv"

# Some spreadsheets split cells at semicolons or tabs instead of commas, and then within quotes too.
_FORMULA_START = re.compile(r'(^|[;\t\r\n])(?=[ "]*[=+\-@])')


def write_curves(path: Path, plots: Iterable[Curves]) -> None:
    rows = (
        (plot.title, name, plot.x_title, float(x), plot.y_title, float(y))
        for plot in plots
        for name, line in plot.lines.items()
        for x, y in zip(*line, strict=True)
    )
    _write(path, ("plot", "line", "x_title", "x", "y_title", "y"), rows)


def write_attempts(path: Path, attempts: Sequence[Mapping[str, Any]]) -> None:
    _write(path, attempts[0], (attempt.values() for attempt in attempts))


def _write(path: Path, headings: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(headings)
        writer.writerows(map(_cell, row) for row in rows)


def as_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, but not after an apostrophe."""
    return _FORMULA_START.sub(r"\1'", text)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return as_text(value)
    return f"{value:.9g}" if isinstance(value, float) else value
