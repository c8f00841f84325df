"""What all trials have in common. A trial's fields are top-level keys of a scenario."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any

from grouser.files.specs import Spec, quantity
from grouser.numerics.structs import Array
from grouser.simulation.finishing import Conditions
from grouser.simulation.meter import Fixture, Values
from grouser.simulation.model import Model
from grouser.simulation.running import Plan
from grouser.simulation.running_gear import Figures
from grouser.simulation.settings import LONGEST_RUN
from grouser.simulation.setup import Setup

RunTime = Annotated[float, quantity("s", least=0.01, most=LONGEST_RUN)]


@dataclass(frozen=True)
class Curves:
    title: str
    x_title: str
    y_title: str
    lines: dict[str, tuple[Array, Array]]


class Trial(Spec):
    """The first line of a trial's docstring is its description."""

    sample_rate: Annotated[float, quantity("Hz", least=1, most=1000)] = 200.0
    until: Conditions = ()  # these join those of the plan

    def fit_to(self, setup: Setup) -> Setup:
        """Take what the plan needs from the setup, and return it with the trial's own defaults, or refuse it."""
        return setup

    def new_model(self, setup: Setup) -> Model:
        return Model(setup.vehicle, setup.ground, setup.settings, setup.driveline)

    @abstractmethod
    def plan(self) -> Plan: ...

    @abstractmethod
    def figures(self, values: Values, model: Model) -> Figures:
        """The trial's own results."""

    def curves(self, values: Values, model: Model) -> list[Curves]:
        """Plots that go first in the report."""
        return []

    def fixtures(self, model: Model) -> list[Fixture]:
        """They are stored with the channels."""
        return []

    def warnings(self, values: Values, model: Model) -> list[str]:
        return []

    def cautions(self, values: Values, model: Model) -> list[str]:
        """Warnings that stand even if a fault has stopped the run, which they may explain."""
        return []

    def defaults(self) -> dict[str, Any]:
        """The keys that were left out and matter, for the resolved scenario."""
        return {"sample_rate": self.sample_rate}
