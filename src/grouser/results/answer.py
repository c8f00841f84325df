"""The top of a report: what was asked, the trial's figures with their meanings, and the energy account."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from grouser.engine.energy import WORK
from grouser.numerics.channels import LOSS_PREFIX
from grouser.numerics.constants import GRAVITY
from grouser.recording.cycles import LOADS
from grouser.recording.fatigue.keys import STEP_KEYS
from grouser.results.amounts import PER_CENT, ShownCell, amount, column_of, is_number, number_and_unit, spaced
from grouser.results.attempts import attempts_of
from grouser.results.glossary import FATIGUE, FATIGUE_FIGURES, GROUPS, OWN_FIGURE, Meaning, meaning_of
from grouser.results.peaks import Peak, find_peak
from grouser.results.storage.stored import RunData
from grouser.trials.measures.tracks import track_names

_NOT_CONDITIONS = (
    "format",
    "name",
    "description",
    "trial",
    "vehicle",
    "replay",
    "sample_rate",
    "control",
    *STEP_KEYS,
)
_USUAL = {
    "grade": 0,
    "side_slope": 0,
    "air_density": 1.225,
    "gravity": GRAVITY,
    "step_scale": 1,
    "turning": "symmetric",
    "friction": 0.8,
}
# The units of a scenario's top-level keys, for values that were given as bare numbers
KEY_UNITS = {
    **dict.fromkeys(("speed", "delta_v"), "m/s"),
    **dict.fromkeys(("duration", "ramp_time", "ramp_delay"), "s"),
    **dict.fromkeys(("distance", "height", "hitch_height", "radius"), "m"),
    **dict.fromkeys(("force", "tension"), "N"),
    **dict.fromkeys(("frequency", "sample_rate"), "Hz"),
    **dict.fromkeys(("grade", "side_slope"), PER_CENT),
    "yaw_rate": "rad/s",
    "air_density": "kg/m3",
    "gravity": "m/s2",
}
_RAMP_UNITS = {"tension": "m", "preload": "N"}  # by trial
_LONGEST_CONDITION = 80  # characters
_LEAST_ENERGY_SHARE = 1e-5  # of the account's largest entry
_LEAST_LIFT = 1e-6  # m; the energy that lifts the vehicle by less is noise
_LEAST_RESIDUAL = 1e-5


@dataclass(frozen=True)
class ShownFigure:
    """One of a trial's figures, with all that a reader is told about it."""

    name: str
    value: Any  # in SI; it may be a list or a mapping
    unit: str
    meaning: Meaning
    peak: Peak | None = None

    @property
    def label(self) -> str:
        """The name in words. A body's dotted name stays as files and channels spell it."""
        name, separator, key = self.name.partition(": ")
        return spaced(name) + separator + (key if "." in key else spaced(key))

    @property
    def is_single(self) -> bool:
        return not isinstance(self.value, Mapping | list)

    @property
    def parts(self) -> tuple[str, str]:
        """The number and the unit."""
        return number_and_unit(self.value, self.unit, self.meaning.is_own)

    @property
    def text(self) -> str:
        return amount(self.value, self.unit, self.meaning.is_own)

    @property
    def explanation(self) -> str:
        return explanation_of(self.meaning)

    def entries(self, splits_lists: bool) -> Iterator["ShownFigure"]:
        """A figure for each entry of a mapping, and if asked for, of a list."""
        if isinstance(self.value, Mapping) or (splits_lists and isinstance(self.value, list)):
            items = self.value.items() if isinstance(self.value, Mapping) else enumerate(self.value, 1)
            for key, item in items:
                unit = LOADS[key][0] if self.meaning.group == FATIGUE and key in LOADS else self.unit
                yield from replace(self, name=f"{self.name}: {key}", value=item, unit=unit).entries(
                    splits_lists
                )
        else:
            yield self


def explanation_of(meaning: Meaning) -> str:
    return f"{meaning.text} {meaning.better.capitalize()} is better." if meaning.better else meaning.text


def shown_figures(run: RunData) -> list[ShownFigure]:
    """The trial's figures, group by group."""
    causes = {f"{search.criterion.prefix}limited_by": search for search in attempts_of(run)}
    figures = []
    for name, (value, unit) in run.figures.items():
        meaning = meaning_of(run.summary["trial"], name) or Meaning("")
        if run.scenario.get("fatigue"):  # These are not a user's own, even in a trial that is.
            meaning = FATIGUE_FIGURES.get(name, meaning)
        if name in causes and value:
            meaning = replace(meaning, text=causes[name].why(value))
        if run.summary["trial"] == "rig":
            meaning = _rig_meaning(run, name)
        shown_unit = PER_CENT if meaning.is_ratio and not unit else unit
        peak = None if meaning.is_own else find_peak(run, name)
        figures.append(ShownFigure(name, value, shown_unit, meaning, peak))
    return sorted(figures, key=lambda figure: list(GROUPS).index(figure.meaning.group))


def _rig_meaning(run: RunData, name: str) -> Meaning:
    """A rig's file defines each of its results, so the definition is the explanation."""
    result = run.scenario.get("result", {}).get(name)
    if not isinstance(result, dict):
        return OWN_FIGURE
    condition = f" while {result['when']}" if "when" in result else ""
    return replace(
        OWN_FIGURE, text=f"The {result.get('take', 'last')} value of {result.get('value')}{condition}."
    )


def figure_tables(figures: list[ShownFigure]) -> Iterator[dict[str, Any]]:
    """Tables of the figures that are lists or mappings. Those with the same rows share a table."""
    tables: dict[tuple[str, int | tuple[str, ...]], list[tuple[ShownFigure, list[Any]]]] = {}
    for figure in figures:
        value = figure.value
        if figure.meaning.group == FATIGUE:  # Those have tables of their own.
            continue
        if isinstance(value, Mapping) and all(isinstance(item, list) for item in value.values()):
            for key, items in value.items():
                tables.setdefault((key, len(items)), []).append((figure, items))
        elif isinstance(value, Mapping):
            tables.setdefault(("", tuple(value)), []).append((figure, list(value.values())))
        elif isinstance(value, list):
            tables.setdefault(("", len(value)), []).append((figure, value))
    explained: set[str] = set()
    for (title, rows), members in tables.items():
        if not rows:
            continue
        columns = [column_of(f.label, values, f.unit, f.meaning.is_own) for f, values in members]
        if isinstance(rows, tuple):
            columns.insert(0, ("name", [ShownCell(row) for row in rows]))
        title = spaced(title) or ", ".join(figure.label for figure, _ in members)
        unexplained = [figure for figure, _ in members if figure.name not in explained]
        explained.update(figure.name for figure in unexplained)
        yield {
            "title": title[:1].upper() + title[1:],
            "notes": [f"{figure.label.capitalize()}: {figure.explanation}" for figure in unexplained],
            "headings": [heading for heading, _ in columns],
            "rows": list(zip(*(cells for _, cells in columns), strict=True)),
        }


def conditions(run: RunData) -> str:
    """One line of the scenario's own keys, without those that have their usual values."""
    parts = []
    for key, value in run.scenario.items():
        if key in _NOT_CONDITIONS or (key in _USUAL and value == _USUAL[key]):
            continue
        if isinstance(value, dict):
            value = _table_name(value)
        if value is True:
            parts.append(spaced(key))
        elif isinstance(value, str):
            parts.append(f"{spaced(key)}: {value[:_LONGEST_CONDITION]}")
        elif is_number(value):
            parts.append(f"{spaced(key)}: {bare_number(run, key, value)}")
    return " · ".join(parts)


def _table_name(table: dict[str, Any]) -> str | None:
    """What a table such as the ground's is called, with what lies on that ground."""
    name = next((table[key] for key in ("description", "file", "kind") if key in table), None)
    if "description" in table or not isinstance(name, str):
        return name
    extras = [key for key in ("roughness", "obstacles") if table.get(key)]
    return f"{name} with {' and '.join(extras)}" if extras else name


def bare_number(run: RunData, key: str, value: float) -> str:
    """A number of the scenario with all of its digits, and with its unit if that is known."""
    unit = _key_unit(run, key)
    return f"{100 * value if unit == PER_CENT else value:.12g} {unit}".strip()


def _key_unit(run: RunData, key: str) -> str:
    """The unit that a bare number has under a top-level key of the run's scenario."""
    if attempts := run.summary.get("attempts"):
        if key in ("lowest", "highest", "resolution"):
            return str(attempts[0]["unit"] or PER_CENT)
        if key == "threshold":
            return str(attempts[0]["measure_unit"])
    if (ramp_unit := _RAMP_UNITS.get(run.summary["trial"])) and key in ("ramp_from", "ramp_to", "ramp_rate"):
        return f"{ramp_unit}/s" if key == "ramp_rate" else ramp_unit
    return KEY_UNITS.get(key, "")


def energy_account(summary: Mapping[str, Any]) -> dict[str, float | None]:
    """The summary's energies, without the entries that are noise. The work and the imbalance always stay."""
    energy = summary["energy"]
    largest = max((abs(value) for value in energy.values() if value), default=0.0)
    noise = max(_LEAST_ENERGY_SHARE * largest, (summary["mass"] or 0.0) * GRAVITY * _LEAST_LIFT)
    cleaned = {name: 0.0 if value and abs(value) < noise else value for name, value in energy.items()}
    return {
        name: value for name, value in cleaned.items() if value != 0 or name in ("drive_work", "imbalance")
    }


def energy_rows(summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each entry of the energy account, with its `share` of the largest."""
    energy = energy_account(summary)
    largest = max((abs(value) for value in energy.values() if value), default=1.0)
    return [
        {
            "name": energy_name(name),
            "cell": ShownCell(amount(value, "J"), value),
            "share": abs(value or 0.0) / largest,
            "is_loss": name not in WORK,
        }
        for name, value in energy.items()
    ]


def energy_name(name: str) -> str:
    if name.startswith(LOSS_PREFIX):
        return "lost: " + spaced(name.removeprefix(LOSS_PREFIX))
    return "gained: " + spaced(name) if name.endswith("_energy") else spaced(name)


def run_rows(summary: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The facts about the run itself, which `RUN_FACTS` in the glossary explains."""
    simulated, cpu = summary["simulated_time"], summary["cpu_time"]
    pace = f" ({simulated / cpu:.3g} times real time)" if simulated and cpu else ""
    rows = []
    if "ground" in summary:
        rows.append(("start", summary["ground"]["start_text"]))
    if summary["mass"]:  # a rig has none
        rows.append(("mass", amount(summary["mass"], "kg")))
    rows.append(("simulated time", amount(simulated, "s")))
    if "finish" in summary:
        rows.append(("ended by", summary["finish"]["condition"]))
    rows += [
        ("CPU time", f"{cpu:.3g} s{pace}"),
        ("step", amount(summary["step"] * 1e6, "µs")),
        ("energy residual", _residual_text(summary["energy_residual"])),
    ]
    if track_names(summary["mean"]):
        rows.append(("tooth skips", str(summary["tooth_skips"])))
    return rows


def _residual_text(residual: float | None) -> str:
    if residual is None:
        return "none"
    if residual < _LEAST_RESIDUAL:
        return f"under {amount(_LEAST_RESIDUAL, PER_CENT)}"
    return amount(float(f"{residual:.2g}"), PER_CENT)
