"""The cases that a characterisation rests on, with their warnings."""

import re
from collections.abc import Callable
from typing import Any

from grouser.files.errors import InputError
from grouser.studies.dispatching.outcomes import Outcome
from grouser.studies.mobility.characterising.cases import MapCase

# A search that passes or fails over its whole range is an answer here, and so is a run that meets no finish condition.
_ANSWERED = re.compile(
    r"No [a-z ]+ was found: (every attempt|it fails even)|The limit is a speed asked|The run ended before .* held"
)
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(e[-+]?\d+)?")


class CaseLog:
    """Looks cases up, and keeps those that were asked for."""

    def __init__(self, look_up: Callable[[MapCase], Outcome | None]) -> None:
        self._look_up = look_up
        self._rows: dict[str, dict[str, Any]] = {}

    def outcome(self, case: MapCase) -> Outcome | None:
        if outcome := self._look_up(case):
            summary = outcome["summary"]
            warnings = [text for text in summary["warnings"] if not _ANSWERED.match(text)]
            row = {"case": case.name, "trial": case.keys["trial"], "status": outcome["status"]}
            self._rows.setdefault(case.content, row | {"warnings": warnings})
        return outcome

    def warn(self, case: MapCase, text: str) -> None:
        if text not in (warnings := self._rows[case.content]["warnings"]):
            warnings.append(text)

    def set_aside(self, case: MapCase, why: str) -> None:
        """Note that the curves do not rest on a case, so that its warnings stay in its own row."""
        self._rows[case.content]["set_aside"] = why

    @property
    def rows(self) -> list[dict[str, Any]]:
        return list(self._rows.values())

    def warnings(self) -> list[str]:
        """Give each warning once, with its case. Those that differ only in their numbers count as one."""
        alike: dict[str, list[tuple[str, str]]] = {}
        for row in self.rows:
            for text in () if "set_aside" in row else row["warnings"]:
                alike.setdefault(_NUMBER.sub("", text), []).append((row["case"], text))
        return [
            f"In the case of {case}{f' (and {len(others)} more)' if others else ''}: {text}"
            for (case, text), *others in alike.values()
        ]


def best_attempt(case: MapCase, outcome: Outcome, prefix: str = "") -> dict[str, Any] | None:
    """Give the highest attempt of a search that passed. One that was abandoned warns of that itself."""
    summary = outcome["summary"]
    passed = [row for row in summary["attempts"] if row["verdict"] == "passed"]
    if not passed and summary["result"][f"{prefix}search"] == "abandoned":
        raise InputError(
            f"the case of {case.name} gave no result, since it {outcome['status']}: {outcome['reason']}"
        )
    return max(passed, key=lambda row: row["value"], default=None)
