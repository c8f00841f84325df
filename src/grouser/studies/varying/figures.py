"""Finding out which figures a scenario's runs give, before its cases are run."""

from collections.abc import Collection

from grouser.files.cautions import collecting
from grouser.files.errors import Refusal, shown, suggest
from grouser.results.glossary import meaning_of
from grouser.scenario.run import Progress, Run, channel_units_of, glimpse, run_scenario, units_of
from grouser.scenario.scenario import Scenario
from grouser.studies.dispatching.outcomes import entries_of, unit_of
from grouser.studies.varying.evaluator import Case

_FATIGUE_FIGURES = ("result.equivalent_load", "result.hourly_equivalent_load")


class KnownFigures:
    """The figures of a case, from the first moment of its run.

    Some results appear only later, such as those of a user's trial. For one of those, the case is run whole.
    """

    def __init__(self, case: Case, progress: Progress) -> None:
        self._case, self._is_whole = case, False
        self._progress: Progress = lambda stage, share: progress("Checking the figures", None)
        with collecting():
            scenario = case.read()
            self._take(glimpse(scenario, self._progress))
        self._lacks_fatigue = isinstance(scenario, Scenario) and not scenario.document.get("fatigue")
        if not scenario.document.get("until"):
            self._entries.pop("finish.time", None)

    def unit(self, name: str) -> str | None:
        """Give a figure's SI unit if that is known, or refuse a name that no run gives as a number."""
        if name.startswith(_FATIGUE_FIGURES) and name not in self._entries and self._lacks_fatigue:
            raise Refusal(f"no run of this scenario gives {shown(name)}; add fatigue = true to the scenario")
        if name not in self._entries and self._may_come_later(name):
            if not self._is_whole:
                with collecting():
                    self._take(run_scenario(self._case.read(), self._progress))
                self._is_whole = True
            if self._summary["status"] != "ok":  # another case may yet give it
                return unit_of(name, self._units)
        if isinstance(self._entries.get(name), str):
            raise Refusal(f"{name} is text; name a figure that is a number")
        if name not in self._entries:
            numbers = [known for known, value in self._entries.items() if not isinstance(value, str)]
            raise Refusal(f"no run of this scenario gives {shown(name)}; {_nearest(name, numbers)}")
        return unit_of(name, self._units)

    def numbers(self) -> dict[str, str]:
        """Give the SI unit of each figure that is known so far and is a number."""
        names = [name for name, value in self._entries.items() if not isinstance(value, str)]
        return {name: unit_of(name, self._units) or "" for name in names}

    def _take(self, finished: Run) -> None:
        if finished.summary["status"] == "interrupted":
            raise KeyboardInterrupt
        self._summary, self._units = finished.summary, units_of(finished)
        self._entries = dict(entries_of(finished.summary))
        self.channels = channel_units_of(finished)

    def _may_come_later(self, name: str) -> bool:
        group, _, rest = name.partition(".")
        trial, result = self._summary["trial"], rest.split(".")[0]
        return group == "result" and trial != "rig" and meaning_of(trial, result) is not None


def _nearest(name: str, known: Collection[str]) -> str:
    """Suggest a figure, also for a name that lacks its group or has the wrong one, or else list the results."""
    last = name.rpartition(".")[2]
    alike = [other for other in known if other.endswith(f".{last}") or other.startswith(f"{name}.")]
    if alike:
        return f"did you mean {' or '.join(map(repr, alike[:3]))}?"
    table = name.rpartition(".")[0]
    if "." in table and (entries := [other for other in known if other.startswith(f"{table}.")]):
        return f"choose from {', '.join(entries)}"
    for guess in (name, f"result.{name}"):
        if (remedy := suggest(guess, known)).startswith("did you mean"):
            return remedy
    return suggest(name, [other for other in known if not other.startswith(("mean.", "energy."))])
