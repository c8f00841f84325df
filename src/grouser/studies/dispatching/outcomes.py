"""What comes back from a case, and its figures by their dotted names."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NotRequired, TypedDict

CRASHED, PENDING = "crashed", "pending"  # the statuses of cases that running the plan again will run

# These keys of a summary are no figures. With the CPU time, no two studies would have the same results.
_LEFT_OUT = (
    "format",
    "grouser",
    "status",
    "stop",
    "warnings",
    "notes",
    "cpu_time",
    "power_flow",
    "attempts",
    "contacts",
)


class Outcome(TypedDict):
    status: str
    reason: str
    summary: dict[str, Any]  # as in a run folder; empty if the case never started
    units: dict[str, str]  # by dotted key of the summary
    series: NotRequired[dict[str, list[Any]]]  # `time` and the channels that the job asked for


def without_summary(status: str, reason: str = "") -> Outcome:
    return {"status": status, "reason": reason, "summary": {}, "units": {}}


def outcome_in(stored: Mapping[str, Any]) -> Outcome | None:
    """Take the outcome from the content of a case's file, unless that is damaged."""
    kinds = {"status": str, "reason": str, "summary": dict, "units": dict}
    if not all(isinstance(stored.get(key), kind) for key, kind in kinds.items()):
        return None
    outcome = Outcome(
        status=stored["status"], reason=stored["reason"], summary=stored["summary"], units=stored["units"]
    )
    if isinstance(stored.get("series"), dict):
        outcome["series"] = stored["series"]
    return outcome


def entries_of(summary: Mapping[str, Any]) -> Iterator[tuple[str, float | str]]:
    """Yield a summary's numbers and texts by their dotted names. A figure that has no value is NaN."""
    return _flat("", {key: value for key, value in summary.items() if key not in _LEFT_OUT})


def figures_of(outcome: Outcome) -> dict[str, float]:
    return {name: value for name, value in entries_of(outcome["summary"]) if not isinstance(value, str)}


def unit_of(name: str, units: Mapping[str, str]) -> str | None:
    """Find a figure's SI unit, which may be that of a table that holds it."""
    while name and name not in units:
        name = name.rpartition(".")[0]
    return units.get(name)


def _flat(name: str, value: Any) -> Iterator[tuple[str, float | str]]:
    if isinstance(value, Mapping | list):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _flat(f"{name}.{key}" if name else str(key), item)
    else:
        yield name, value if isinstance(value, str) else math.nan if value is None else float(value)
