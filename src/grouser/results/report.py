"""A run's report: as one page that opens offline, in a notebook, and as rows for a terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from grouser.numerics.figures import Figures
from grouser.results import answer
from grouser.results.amounts import amount, spaced
from grouser.results.attempts import attempts_of, drawn_attempt
from grouser.results.contacts import contact_sections, contact_tables
from grouser.results.explorer import explorer_data
from grouser.results.fatigue.figures import fatigue_tables
from grouser.results.fatigue.plots import fatigue_plots
from grouser.results.glossary import FATIGUE, GROUPS, RESULTS, RUN_FACTS, is_own_trial
from grouser.results.page import render
from grouser.results.plots.captions import captioned
from grouser.results.plots.driveline import driveline_plots
from grouser.results.plots.figures import MOST_POINTS, Figure
from grouser.results.plots.soil import rut_plots
from grouser.results.plots.standard import standard_plots
from grouser.results.storage.stored import RunData

_NOTEBOOK_SHARE = 0.25  # of the samples that the report's plots hold


def figure_rows(figures: Figures) -> Iterator[tuple[str, str]]:
    """The name and the amount of each figure, with a row for each entry of a mapping."""
    for name, (value, unit) in figures.items():
        if isinstance(value, Mapping):
            yield from ((f"{spaced(name)}: {key}", amount(item, unit)) for key, item in value.items())
        else:
            yield spaced(name), amount(value, unit)


def terminal_sections(run: RunData) -> dict[str, list[tuple[str, str]]]:
    """Rows of a name and a value, by the line that goes above them. The first rows need no such line."""
    sections: dict[str, list[tuple[str, str]]] = {"": []}
    for figure in answer.shown_figures(run):
        title = "" if figure.meaning.group == RESULTS else figure.meaning.group
        note = f"  {figure.peak}" if figure.peak else ""
        rows = [(entry.label, entry.text + note) for entry in figure.entries(splits_lists=False)]
        sections.setdefault(title, []).extend(rows)
    for search in attempts_of(run):
        sections[search.rule] = search.lines()
    sections |= contact_sections(run.summary)
    sections[drawn_attempt(run.summary) or "Run"] = answer.run_rows(run.summary)
    return sections


def plots_of(run: RunData, most: int = MOST_POINTS) -> list[Figure]:
    """All plots of a run, with at most `most` points in a trace against time."""
    own = run.exhibits["plots"] if run.exhibits else []
    losses = list(answer.energy_account(run.summary))
    trial = run.summary["trial"]
    usual = [
        *([] if run.ruts is None else rut_plots(run.ruts)),
        *standard_plots(run.series, run.summary["result"].get("point"), losses, most),
    ]
    # The curves of a user's trial may have any title, so no caption is known for them.
    own = [plot if plot.get("is_first") and is_own_trial(trial) else captioned(plot, trial) for plot in own]
    return [
        *(plot for plot in own if not plot.get("is_last")),
        *(captioned(plot, trial) for plot in usual),
        *driveline_plots(run.series, run.summary.get("power_flow", []), most),
        *(plot for plot in own if plot.get("is_last")),
        *(fatigue_plots(run.cycles) if run.cycles else ()),
    ]


def report_page(run: RunData, has_replay: bool = False) -> str:
    return render("report.html.j2", "run", has_replay=has_replay, **_contents(run, 1.0))


def notebook_page(run: RunData) -> str:
    """A fragment of HTML. It holds fewer samples than the report, since the notebook stores it."""
    contents = _contents(run, _NOTEBOOK_SHARE)
    page = render("report.html.j2", "run", is_embedded=True, **contents)
    return render("notebook.html.j2", "run", page=page, **contents)


def _contents(run: RunData, share: float) -> dict[str, Any]:
    summary, figures = run.summary, answer.shown_figures(run)
    plots = plots_of(run, int(share * MOST_POINTS))
    singles = [
        entry
        for figure in figures
        if figure.is_single or figure.meaning.group == FATIGUE
        for entry in figure.entries(splits_lists=False)
    ]
    groups = [
        (title, introduction, [figure for figure in singles if figure.meaning.group == title])
        for title, introduction in GROUPS.items()
    ]
    return {
        "title": f"{summary['vehicle']}: {summary['trial']}",
        "summary": summary,
        "conditions": answer.conditions(run),
        "drawn_attempt": drawn_attempt(summary),
        "figures": singles,
        "groups": groups,
        "tables": [
            *(search.table() for search in attempts_of(run)),
            *answer.figure_tables(figures),
            *(fatigue_tables(run.cycles) if run.cycles else ()),
            *contact_tables(summary),
        ],
        "energy": answer.energy_rows(summary),
        "run_rows": answer.run_rows(summary),
        "run_facts": RUN_FACTS,
        "side_views": run.exhibits["side_views"] if run.exhibits else [],
        "is_earlier": run.exhibits is None and summary["trial"] != "rig",
        "channels": [{"label": "", "channels": explorer_data(run.series, share)}],
        "plots": plots,
        "leading": sum(bool(plot.get("is_first")) for plot in plots),
    }
