"""A page that lays runs side by side."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from grouser.results import answer
from grouser.results.amounts import DisplayUnit, ShownCell, is_number
from grouser.results.answer import ShownFigure
from grouser.results.attempts import drawn_attempt
from grouser.results.explorer import explorer_data
from grouser.results.glossary import GROUPS, RESULTS, RUN_FACTS, Meaning
from grouser.results.page import render, save_page
from grouser.results.plots.figures import MOST_POINTS, Figure
from grouser.results.report import plots_of
from grouser.results.storage.stored import RunData

# One for each run, in the order of PALETTE in plots.js.
_COLOURS = ("#1f66a8", "#d9822b", "#2e8b57", "#c0392b", "#7b5ea7", "#17a2b8", "#8c6a4f", "#d263a6")
_DASHES = ("solid", "dot", "dash", "dashdot", "longdash", "longdashdot")
MOST_RUNS = len(_COLOURS)
_MOST_DIFFERENCES = 200
_LONGEST_CELL = 120  # characters
_LARGEST_CHANGE = 1000  # per cent; a larger one says only that the first figure is close to zero
_ABSENT = "\N{EN DASH}"


def write_comparison(path: Path, runs: Mapping[str, RunData]) -> dict[str, dict[str, Any]]:
    """Write the page for `runs`, which are by label. Return the scenarios' keys that differ, with each run's value."""
    data = list(runs.values())
    differences = differences_of(runs)
    figures = [
        [entry for figure in answer.shown_figures(run) for entry in figure.entries(splits_lists=True)]
        for run in data
    ]
    groups = {
        group: _beside([[figure for figure in own if figure.meaning.group == group] for own in figures])
        for group in GROUPS
    }
    page = render(
        "comparison.html.j2",
        "comparison",
        title=" against ".join(runs),
        runs=[
            {
                "label": label,
                "summary": run.summary,
                "colour": colour,
                "drawn": drawn_attempt(run.summary),
                "conditions": answer.conditions(run),
            }
            for (label, run), colour in zip(runs.items(), _COLOURS, strict=False)
        ],
        differences=[
            [key, *(_key_text(run, key, value) for run, value in zip(data, values.values(), strict=True))]
            for key, values in list(differences.items())[:_MOST_DIFFERENCES]
        ],
        more_differences=max(0, len(differences) - _MOST_DIFFERENCES),
        introductions=GROUPS,
        tables={
            **{group: rows for group, rows in groups.items() if rows or group == RESULTS},
            "Energy": _beside([_energy_figures(run) for run in data]),
            "Run": _beside([_run_figures(run) for run in data]),
        },
        channels=[
            {"label": label, "channels": explorer_data(run.series, 1 / len(runs))}
            for label, run in runs.items()
        ],
        plots=list(_overlaid(runs)),
    )
    save_page(path, "comparison", page)
    return differences


def _leaves(value: Any, key: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, f"{key}.{name}" if key else name)
    else:
        yield key, value


def differences_of(runs: Mapping[str, RunData]) -> dict[str, dict[str, Any]]:
    leaves = {label: dict(_leaves(run.scenario, "")) for label, run in runs.items()}
    keys = dict.fromkeys(key for own in leaves.values() for key in own)
    rows = {key: {label: own.get(key) for label, own in leaves.items()} for key in keys}
    first = next(iter(runs))
    # Two vehicles differ in hundreds of keys, which would push the ground's and the soil's off the page.
    ordered = sorted(rows, key=lambda key: (key.startswith("vehicle."), min(key.count("."), 2)))
    return {
        key: rows[key] for key in ordered if any(value != rows[key][first] for value in rows[key].values())
    }


def _key_text(run: RunData, key: str, value: Any) -> str:
    """A scenario's value as it was written, with the unit of a bare number where that is known."""
    if value is None:
        return _ABSENT
    if is_number(value):
        return answer.bare_number(run, key, value)
    text = value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"


def _energy_figures(run: RunData) -> list[ShownFigure]:
    account = answer.energy_account(run.summary)
    return [ShownFigure(answer.energy_name(name), value, "J", Meaning("")) for name, value in account.items()]


def _run_figures(run: RunData) -> list[ShownFigure]:
    rows = answer.run_rows(run.summary)
    return [ShownFigure(name, text, "", Meaning(RUN_FACTS[name])) for name, text in rows]


def _beside(runs: Sequence[Sequence[ShownFigure]]) -> list[dict[str, Any]]:
    """A row for each name, with each run's figure and its change from the first run's."""
    by_label = [{figure.label: figure for figure in figures} for figures in runs]
    rows = []
    for label in dict.fromkeys(label for figures in by_label for label in figures):
        found = [figures.get(label) for figures in by_label]
        explanations = dict.fromkeys(figure.explanation for figure in found if figure)
        cells = [_compared(found[0] if index else None, figure) for index, figure in enumerate(found)]
        rows.append({"label": label, "explanation": " ".join(explanations), "cells": cells})
    return rows


def _compared(first: ShownFigure | None, figure: ShownFigure | None) -> dict[str, Any]:
    """A cell, which is sorted by its change, and whether that change is for the better or the worse."""
    if figure is None:
        return {"cell": ShownCell(_ABSENT)}
    change = _change(first, figure) if first else None
    if change is None:
        return {"cell": ShownCell(figure.text), "peak": figure.peak}
    verdict = ""
    if figure.meaning.better and change:
        verdict = "better" if (change < 0) == (figure.meaning.better == "less") else "worse"
    return {
        "cell": ShownCell(figure.text, change),
        "peak": figure.peak,
        "change": f"{change:+z.1f}%",
        "verdict": verdict,
    }


def _change(first: ShownFigure, other: ShownFigure) -> float | None:
    """The change in per cent, to one decimal. There is none from a figure that is shown as zero."""
    if not (is_number(first.value) and is_number(other.value) and first.unit == other.unit):
        return None
    if not DisplayUnit.suiting(first.unit, abs(first.value), first.meaning.is_own).converted(first.value):
        return None
    change = 100 * (other.value - first.value) / abs(first.value)
    return round(float(change), 1) if abs(change) < _LARGEST_CHANGE else None


def _widened(layout: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    """The layout with a vertical axis that also holds the other's range, where both have a fixed one."""
    ranges = [each.get("yaxis", {}).get("range") for each in (layout, other)]
    if not all(ranges):
        return layout
    ends = [*ranges[0], *ranges[1]]
    return layout | {"yaxis": layout["yaxis"] | {"range": [min(ends), max(ends)]}}


def _overlaid(runs: Mapping[str, RunData]) -> Iterator[Figure]:
    """The plots of all runs. Lines of the same title share a plot, with a colour for each run; maps stay apart."""
    shared: dict[str, Figure] = {}
    apart = []
    for (label, run), colour in zip(runs.items(), _COLOURS, strict=False):
        for plot in plots_of(run, MOST_POINTS // len(runs)):
            if any(trace.get("type", "scatter") not in ("scatter", "bar") for trace in plot["data"]):
                apart.append(plot | {"title": f"{plot['title']}: {label}"})
                continue
            overlay = shared.setdefault(plot["title"], plot | {"data": []})
            overlay["layout"] = _widened(overlay["layout"], plot["layout"])
            for index, trace in enumerate(plot["data"]):
                own = {
                    "name": f"{label}: {trace.get('name', '')}" if len(plot["data"]) > 1 else label,
                    "marker": trace.get("marker", {}) | {"color": colour},
                    "line": trace.get("line", {}) | {"color": colour, "dash": _DASHES[index % len(_DASHES)]},
                }
                overlay["data"].append(trace | own)
    for plot in shared.values():
        height = 300 + 10 * min(len(plot["data"]), 20)
        yield plot | {"layout": plot["layout"] | {"showlegend": True, "height": height}}
    yield from apart
