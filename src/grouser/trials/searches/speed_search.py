"""What the searches for the speed at which the ride becomes too hard have in common."""

import math
from abc import abstractmethod
from typing import Annotated, Any

import numpy as np

from grouser.engine.model import Model
from grouser.engine.setup import Setup
from grouser.files.specs import quantity
from grouser.numerics.channels import Values
from grouser.numerics.figures import Figures
from grouser.trials.measures.comfort import Comfort, choose_point
from grouser.trials.measures.ride_figures import link_passing, ripple_warnings
from grouser.trials.searches.goals import TOO_SLOW
from grouser.trials.searches.search import Search, Speed, rounded
from grouser.trials.trial import Curves

# Froude numbers, which give 0.5, 2 and 20 m/s for a vehicle 4.5 m long
_SLOWEST = 0.075
_FIRST = 0.3
_FASTEST = 3.0
_RUNG_RATIO = 1.25
_NOTABLE_SHORTFALL = 0.05  # of the speed asked for


class SpeedSearch(Search):
    # at which the ride is measured; default: the first of `[points]`, the part `seat`, or `hull`
    point: str | None = None
    lowest: Speed | None = None  # the least speed that is tried; default: 0.5 m/s, scaled
    highest: Speed | None = None  # the greatest; default: 20 m/s, scaled
    # to which the limit is found; default: 0.1 m/s, scaled
    resolution: Annotated[float, quantity("m/s", least=1e-3)] | None = None
    sample_rate: Annotated[float, quantity("Hz", least=100, most=1000)] = 200.0

    @abstractmethod
    def _counted(self, values: Values) -> slice:
        """The samples that the measures are taken over."""

    def usual(self, setup: Setup) -> dict[str, Any]:
        slowest = self.scaled_speed(_SLOWEST)
        return {
            "point": choose_point(setup.vehicle, self.point),
            "lowest": slowest,
            "highest": self.scaled_speed(_FASTEST),
            "resolution": rounded(slowest / 5),
        }

    def rungs(self) -> tuple[list[float], float]:
        """Slow attempts are long, so those below a walk are made only if the walk fails."""
        lowest, highest = self._chosen["lowest"], self._chosen["highest"]
        first = min(max(lowest, self.scaled_speed(_FIRST)), highest)
        below, above = (
            math.floor(math.log(ratio, _RUNG_RATIO)) for ratio in (first / lowest, highest / first)
        )
        powers = np.array([*range(-2, -below - 1, -2), *range(above + 1)])
        return [lowest, *(first * _RUNG_RATIO**powers).tolist(), highest], first

    def _comfort(self, values: Values, model: Model) -> Comfort:
        return Comfort.at(
            self._chosen["point"], model.vehicle, values, self.sample_rate, self._counted(values)
        )

    def _too_slow(self, values: Values, model: Model, samples: slice) -> str | None:
        driven = float(np.mean([speed[samples] for speed in model.running_gear.side_speeds(values)]))
        return TOO_SLOW if driven < (1 - _NOTABLE_SHORTFALL) * self._value else None

    def _mean_speed(self, values: Values) -> float | None:
        speeds = values["speed"][self._counted(values)]
        return float(speeds.mean()) if len(speeds) else None

    def figures(self, values: Values, model: Model) -> Figures:
        comfort = self._comfort(values, model)
        return {
            "mean_speed": (self._mean_speed(values), "m/s"),
            **comfort.figures(),
            "peak_acceleration": (comfort.peak(), "m/s2"),
            **link_passing(values, model, self._counted(values)),
            **super().figures(values, model),
        }

    def curves(self, values: Values, model: Model) -> list[Curves]:
        comfort = self._comfort(values, model)
        line = values["time"], comfort.shock()
        title = f"Vertical acceleration at {comfort.point}, up to 30 Hz"
        return [Curves(title, "time [s]", "acceleration [m/s2]", {comfort.point: line}), *comfort.curves()]

    def warnings(self, values: Values, model: Model) -> list[str]:
        speed, warnings = self._mean_speed(values), ripple_warnings(model)
        if speed is None or speed >= (1 - _NOTABLE_SHORTFALL) * self._value:
            return warnings
        return [
            *warnings,
            f"The limit is a speed asked of the drive; at {self._value:g} m/s the hull made {speed:.3g} m/s.",
        ]
