"""The figures and tables of counted cycles."""

from collections.abc import Iterator
from typing import Any

from grouser.numerics.figures import Figures
from grouser.recording.cycles import CYCLES_IN_AN_HOUR, LOADS, Cycles, PartCycles
from grouser.results.amounts import ShownCell, amount, spaced

_BY_LOAD = ("equivalent_load", "hourly_equivalent_load")  # mappings whose entries have units of their own


def fatigue_figures(cycles: Cycles | None) -> Figures:
    """A run that has not travelled keeps the entries per km, without values, so that a sweep's columns agree."""
    if cycles is None:
        return {}
    loads = cycles.equivalent_loads()
    by_load: Figures = {"equivalent_load": (loads if cycles.has_travelled else dict.fromkeys(loads), "N")}
    if not cycles.has_travelled:
        by_load["hourly_equivalent_load"] = (loads, "N")
    return by_load | {"fatigue_slope": (cycles.slope, ""), "fatigue_cycles": (cycles.reference_cycles, "")}


def entry_units(cycles: Cycles | None) -> dict[str, str]:
    """Give the unit of each entry of the figures, by its dotted name."""
    return {
        f"{name}.{load}": LOADS[load][0]
        for name, (value, _) in fatigue_figures(cycles).items()
        if name in _BY_LOAD
        for load in value
    }


def definition(cycles: Cycles) -> str:
    count = cycles.reference_cycles if cycles.has_travelled else CYCLES_IN_AN_HOUR
    return (
        f"The equivalent load is the range, from valley to peak, of which {count:,.10g} cycles in each "
        f"{cycles.exposure_unit} do the damage that was counted, at a Wöhler slope of {cycles.slope:g}. Less is better."
    )


def fatigue_tables(cycles: Cycles) -> Iterator[dict[str, Any]]:
    """Give the table of the worst parts, and that of all."""
    pooled = "Pins and links are counted one by one, and each row has their mean damage."
    for title, parts, note in (
        ("Fatigue: the worst part for each load", cycles.worst_parts().values(), definition(cycles)),
        ("Fatigue: all parts", [part for like in cycles.by_load().values() for part in like], pooled),
    ):
        yield {
            "title": title,
            "notes": [note],
            "headings": ["load", "part", "equivalent load", "largest range"],
            "rows": [_row(cycles, part) for part in parts],
            "is_long": note is pooled,
        }


def _row(cycles: Cycles, part: PartCycles) -> list[ShownCell]:
    loads = (cycles.equivalent_load(part), part.largest)
    return [
        ShownCell(spaced(part.load)),
        ShownCell(part.name),
        *(ShownCell(amount(load, part.unit), load) for load in loads),
    ]
