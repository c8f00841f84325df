"""A simulation whose loop is another program's."""

import re
from dataclasses import replace
from typing import Any

from grouser.control.commands import read_commands
from grouser.control.external_load import LoadAxes
from grouser.engine.meter import Meter
from grouser.engine.model import Model
from grouser.engine.setup import SETUP_KEYS, Override, Request, Setup
from grouser.files.documents import Source
from grouser.files.errors import InputError
from grouser.files.specs import refuse_unknown_keys
from grouser.simulation.simulation import Simulation
from grouser.state.snapshots import Snapshot

_FIGURES = re.compile(r"[-+]?\d[\d.,]*(e[-+]?\d+)?")
_WARNING_INTERVAL = (
    1.0  # s of simulated time between two looks at the audit, which cost more than a short step
)


class HostedSimulation(Simulation):
    """It is made from a request, so that an error names the user's option, and it shows the bridges its parts."""

    def __init__(self, request: Request, speed: float = 0.0, external_load: LoadAxes | None = None) -> None:
        with request.source.blamed():
            refuse_unknown_keys(request.source.data, list(SETUP_KEYS))
        self._told: dict[
            str, str
        ] = {}  # the last wording of each warning, by its words without their figures
        self._looked: float | None = None
        self._build(request, speed, external_load)

    @property
    def model(self) -> Model:
        return self._model

    @property
    def meter(self) -> Meter:
        return self._meter

    @property
    def setup(self) -> Setup:
        assert self._setup
        return self._setup

    def takes(self, **commands: Any) -> bool:
        """Tell whether this vehicle could follow the commands."""
        try:
            read_commands(self._model, commands)
        except InputError:
            return False
        return True

    def give(self, **commands: Any) -> None:
        """Give commands between two steps. A refusal changes nothing."""
        read_commands(self._model, commands).give(self._model)

    @property
    def warnings_told(self) -> int:
        return len(self._told)

    def snapshot(self) -> Snapshot:
        taken = super().snapshot()
        return replace(taken, facts=taken.facts | {"told": dict(self._told), "looked": self._looked})

    def restore(self, snapshot: Snapshot) -> None:
        """A warning that arises again after this is told again."""
        super().restore(snapshot)
        self._told, self._looked = dict(snapshot.facts.get("told", {})), snapshot.facts.get("looked")

    def new_warnings(self, is_last: bool = False) -> list[str]:
        """Give the warnings that a log lacks. One whose figures have moved is repeated only at the end."""
        if not is_last and self._looked is not None and self.time - self._looked < _WARNING_INTERVAL:
            return []
        self._looked, told = self.time, set(self._told.values())
        warnings = [(_FIGURES.sub("", text), text) for text in self.warnings]
        new = [
            (kind, text)
            for kind, text in warnings
            if kind not in self._told or (is_last and text not in told)
        ]
        self._told.update(new)
        return [text for _, text in new]


def request_of(command: str, overrides: list[Override]) -> Request:
    return Request(Source(command, {})).changed(overrides)
