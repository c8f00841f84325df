"""A run folder in a few lines, read without its channels."""

from pathlib import Path
from typing import Any

from grouser.results import answer
from grouser.results.amounts import is_number, typeset
from grouser.results.storage.stored import read_run_head


def overview_of(folder: Path) -> dict[str, Any]:
    """The status, the warnings, the conditions, and those of the trial's figures that are single numbers."""
    run = read_run_head(folder)
    figures = [figure for figure in answer.shown_figures(run) if is_number(figure.value)]
    return {
        **{
            key: run.summary[key]
            for key in ("vehicle", "trial", "status", "stop", "warnings", "simulated_time")
        },
        "conditions": answer.conditions(run),
        "figures": [
            {"label": figure.label, "text": typeset(figure.text), "meaning": figure.explanation}
            for figure in figures
        ],
    }
