"""The files in which an optimisation keeps its history, its table and its report."""

import csv
import io
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from grouser.files.errors import InputError
from grouser.results.page import save_page
from grouser.results.tables import as_text
from grouser.studies.optimising.conclusion import Conclusion
from grouser.studies.optimising.problem import Design, Problem
from grouser.studies.optimising.report import SUBJECT, optimization_page
from grouser.studies.varying.study_folder import StudyFolder

KIND = "optimize"
HISTORY, TABLE, REPORT = "history.json", "designs.csv", "report.html"


def write_history(folder: StudyFolder, conclusion: Conclusion) -> None:
    folder.write_json(HISTORY, asdict(conclusion))


def write_results(folder: StudyFolder, conclusion: Conclusion) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    headings, columns = zip(
        *((f"{name} [{unit}]" if unit else name, cells) for name, unit, cells in table_of(conclusion)),
        strict=True,
    )
    for row in (headings, *zip(*columns, strict=True)):
        writer.writerow(as_text(cell) if isinstance(cell, str) else cell for cell in row)
    folder.write_text(TABLE, text.getvalue())
    folder.write_text(REPORT, optimization_page(conclusion))


def rebuild_report(path: Path, out: Path | None) -> Path:
    """Write the table and the report anew from the history. With `out`, write only the report, there."""
    folder = StudyFolder(path)
    stored = folder.read_json(HISTORY)
    try:
        designs = [Design(**design) for design in stored["designs"]]
        conclusion = Conclusion(Problem.of(stored["problem"]), designs, stored["is_finished"])
        conclusion.summary()
    except (KeyError, TypeError, ValueError, IndexError, AttributeError, ArithmeticError):
        raise InputError(
            f"{path / HISTORY}: this is missing or damaged; run `grouser optimize` on this folder to write it anew"
        ) from None
    if out:
        save_page(out, SUBJECT, optimization_page(conclusion))
    else:
        write_results(folder, conclusion)
    return out or path / REPORT


def table_of(conclusion: Conclusion) -> Iterator[tuple[str, str, list[Any]]]:
    """Yield the name, the SI unit and the cells of each column. A design that is not ok has None for its figures."""
    problem, designs = conclusion.problem, conclusion.designs
    places = range(len(designs))
    yield "design", "", [place + 1 for place in places]
    for column, variable in enumerate(problem.variables):
        yield variable.name, variable.unit, [design.values[column] for design in designs]
    yield "status", "", [design.status for design in designs]
    yield "feasible", "", [int(place in conclusion.feasible) for place in places]
    if len(problem.objectives) == 2:
        yield "on_front", "", [int(place in conclusion.front) for place in places]
    rows = [design.objectives + design.constrained for design in designs]
    columns: dict[str, list[Any]] = {variable.name: [] for variable in problem.variables}
    for column, figure in enumerate(problem.figures):
        name, cells = figure.label, [row[column] if row else None for row in rows]
        if columns.get(name, cells) != cells:  # such as the mean of the scenarios, and then their worst
            name = f"{name} ({column + 1})"
        if name not in columns:
            columns[name] = cells
            yield name, figure.unit, cells
    yield "reason", "", [design.reason for design in designs]
    yield "warnings", "", [" ".join(design.warnings) for design in designs]
    yield "cases", "", [" ".join(design.cases) for design in designs]
