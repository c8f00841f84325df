"""A duty cycle: the counted cycles of several runs, each weighed by its share of the distance."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grouser.files.errors import InputError, Refusal, shown
from grouser.files.specs import check_range
from grouser.files.units import to_si
from grouser.recording.cycles import Cycles, weighted_part
from grouser.recording.fatigue.keys import CYCLES_BOUNDS, SLOPE_BOUNDS
from grouser.results import answer
from grouser.results.amounts import PER_CENT, ShownCell, amount, spaced
from grouser.results.comparison import differences_of
from grouser.results.fatigue.figures import fatigue_figures, fatigue_tables
from grouser.results.fatigue.plots import fatigue_plots
from grouser.results.page import render, save_page
from grouser.results.storage.cycles import cycles_to_dataset
from grouser.results.storage.stored import RunData, read_cycles, read_run_head

if TYPE_CHECKING:
    import xarray

_KILOMETRE = 1e3  # m
_ROUNDED_SHARES = 0.011  # by which their sum may miss 1, as three of 33% do
_NAMED_KEYS = 3


@dataclass(frozen=True, eq=False)
class _Section:
    """One run's part of the duty."""

    run: RunData
    cycles: Cycles
    share: float

    @property
    def weight(self) -> float:
        """The repeats of this run in one kilometre of the duty."""
        return self.share * _KILOMETRE / self.cycles.distance


class DutyCycle:
    """One kilometre of a duty. `summary` is what `grouser report --shares --json` prints."""

    def __init__(self, sections: Mapping[str, _Section], slope: float, reference_cycles: float) -> None:
        self._sections, weights = sections, [section.weight for section in sections.values()]
        by_label = [{part.label: part for part in s.cycles.parts} for s in sections.values()]
        parts = [weighted_part([own[label] for own in by_label], weights) for label in by_label[0]]
        duration = sum(section.weight * section.cycles.duration for section in sections.values())
        self.cycles = cycles = Cycles(parts, _KILOMETRE, duration, True, slope, reference_cycles)
        worst = cycles.worst_parts()

        def damage_share(section: _Section, own: Mapping[str, Any], load: str) -> float | None:
            whole = worst[load].equivalent_load(slope, 1.0)
            part = own[worst[load].label].equivalent_load(slope, 1.0)
            return section.weight * (part / whole) ** slope if whole else None

        self.summary: dict[str, Any] = {
            **{name: value for name, (value, _) in fatigue_figures(cycles).items()},
            "worst_part": {load: part.name for load, part in worst.items()},
            "parts": {part.label: cycles.equivalent_load(part) for part in parts},
            "runs": {
                label: {
                    "share": section.share,
                    "distance": section.cycles.distance,
                    "damage_share": {load: damage_share(section, own, load) for load in worst},
                }
                for (label, section), own in zip(sections.items(), by_label, strict=True)
            },
            "warnings": list(_warnings(sections)),
            "notes": list(_passed_on(sections, "notes")),
        }

    @functools.cached_property
    def fatigue(self) -> "xarray.Dataset":
        """The matrices and the equivalent load of every part, laid out as those of a run."""
        return cycles_to_dataset(self.cycles).to_xarray()

    def save_report(self, path: str | Path) -> None:
        runs, loads = self.summary["runs"], list(self.summary["worst_part"])
        shares = {
            "title": "The runs",
            "notes": ["Under each load stands the run's share of the damage to the worst part."],
            "headings": ["run", "share of distance", "counted", *map(spaced, loads), "conditions"],
            "text_from": 3 + len(loads),
            "rows": [
                [
                    ShownCell(label),
                    _per_cent(runs[label]["share"]),
                    ShownCell(amount(section.cycles.distance, "m"), section.cycles.distance),
                    *(_per_cent(share) for share in runs[label]["damage_share"].values()),
                    ShownCell(answer.conditions(section.run)),
                ]
                for label, section in self._sections.items()
            ],
        }
        page = render(
            "duty.html.j2",
            "duty cycle",
            title=f"{next(iter(self._sections.values())).run.summary['vehicle']}: duty cycle",
            summary=self.summary,
            tables=[shares, *fatigue_tables(self.cycles)],
            plots=list(fatigue_plots(self.cycles)),
        )
        save_page(Path(path), "duty cycle", page)


def duty_cycle(
    shares: Mapping[Any, float | str], *, slope: float | None = None, cycles: float | None = None
) -> DutyCycle:
    """Weigh runs with `fatigue` into one duty cycle. `shares` gives each run folder's share of the distance.

    The Wöhler `slope` and the reference `cycles` in each km are by default those of the runs.
    """
    if not (isinstance(shares, Mapping) and shares and all(isinstance(key, str | Path) for key in shares)):
        raise InputError('shares: give a share for each run folder, as in {"road": 0.7, "field": 0.3}')
    return weigh([Path(folder) for folder in shares], list(shares.values()), slope, cycles, "")


def weigh(folders: Sequence[Path], shares: Sequence[Any], slope: Any, cycles: Any, dashes: str) -> DutyCycle:
    """`dashes` go before the name of an argument in a message."""
    if len(shares) != len(folders):
        raise InputError(
            f"{dashes}shares: there are {len(folders)} runs and {len(shares)} shares; give one for each run, "
            "as in 70%,30%"
        )
    numbers = [_number(f"{dashes}shares", share, above=0) for share in shares]
    if abs((total := math.fsum(numbers)) - 1) > _ROUNDED_SHARES:
        raise InputError(
            f"{dashes}shares: they add up to {100 * total:.6g}%; give shares of the distance that add up to 1, "
            "as in 0.7,0.3 or 70%,30%"
        )
    sections: dict[str, _Section] = {}
    for index, (folder, share) in enumerate(zip(folders, numbers, strict=True)):
        if folder.resolve() in [other.resolve() for other in folders[:index]]:
            raise InputError(
                f"{folder}: this folder is given twice; give it once, with the sum of its shares"
            )
        sections[str(folder)] = _section(folder, share / total)
    _check_fit(sections)

    def setting(name: str, given: Any, field: str, bounds: Mapping[str, float]) -> float:
        own = sorted({getattr(section.cycles, field) for section in sections.values()})
        if given is None and len(own) > 1:
            raise InputError(
                f"the runs differ in fatigue_{name}, from {own[0]:g} to {own[-1]:g}; choose one with {dashes}{name}"
            )
        return own[0] if given is None else _number(f"{dashes}{name}", given, **bounds)

    return DutyCycle(
        sections,
        setting("slope", slope, "slope", SLOPE_BOUNDS),
        setting("cycles", cycles, "reference_cycles", CYCLES_BOUNDS),
    )


def _number(name: str, value: Any, **bounds: float) -> float:
    try:
        return check_range(to_si(value, ""), "", **bounds)
    except Refusal as refusal:
        raise InputError(f"{name} = {shown(value)}: {refusal}") from None


def _section(folder: Path, share: float) -> _Section:
    run, cycles = read_run_head(folder), read_cycles(folder)
    if (status := run.summary["status"]) != "ok":
        raise InputError(
            f"{folder}: this run ended as {status}, which is no part of a duty; give one that is ok"
        )
    if cycles is None:
        raise InputError(f"{folder}: this run counted no cycles; run its scenario again with --fatigue")
    if not cycles.has_travelled:
        raise InputError(
            f"{folder}: this run did not drive anywhere, so it can have no share of the "
            "distance; leave it out, and use its hourly_equivalent_load"
        )
    return _Section(run, cycles, share)


def _check_fit(sections: Mapping[str, _Section]) -> None:
    """Damage adds up only within the same parts of the same vehicle."""

    def traits(section: _Section) -> dict[str, Any]:
        return {
            "vehicle": section.run.summary["vehicle"],
            "track model": section.run.scenario.get("tracks"),
        }

    def parts(section: _Section) -> set[str]:
        return {
            f"{p.label} of {p.members} pieces" if p.members > 1 else p.label for p in section.cycles.parts
        }

    (first_label, first), *others = sections.items()
    for label, section in others:
        for name, value in traits(section).items():
            if value != (wanted := traits(first)[name]):
                raise InputError(
                    f"{label}: its {name} is {shown(value)}, and that of {first_label} is {shown(wanted)}; "
                    f"give runs with the same {name}"
                )
        if unshared := sorted(parts(section) ^ parts(first)):
            raise InputError(
                f"{label}: its parts differ from those of {first_label}, since only one of them has {unshared[0]}; "
                "give runs of the same vehicle and driveline"
            )


def _warnings(sections: Mapping[str, _Section]) -> Iterator[str]:
    differences = differences_of({label: section.run for label, section in sections.items()})
    if keys := [key for key in differences if key.partition(".")[0] in ("vehicle", "driveline")]:
        more = f" and {len(keys) - _NAMED_KEYS} more keys" * (len(keys) > _NAMED_KEYS)
        yield (
            f"The runs differ in {', '.join(keys[:_NAMED_KEYS])}{more}. Their damage adds up only if those are "
            "states of one vehicle, such as its payloads."
        )
    yield from _passed_on(sections, "warnings")


def _passed_on(sections: Mapping[str, _Section], kind: str) -> Iterator[str]:
    """Give each of the runs' warnings or notes once, after the runs that have it."""
    raised: dict[str, list[str]] = {}
    for label, section in sections.items():
        for text in section.run.summary.get(kind, ()):
            raised.setdefault(text, []).append(label)
    yield from (f"{', '.join(labels)}: {text}" for text, labels in raised.items())


def _per_cent(share: float | None) -> ShownCell:
    return ShownCell(amount(None if share is None else round(share, 3), PER_CENT), share)
