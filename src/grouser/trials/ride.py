"""The speed at which a rough road makes the driver absorb too much power."""

from typing import Annotated, Any

import numpy as np

from grouser.files.errors import Refusal
from grouser.files.series import Series
from grouser.files.specs import quantity
from grouser.simulation.meter import Values
from grouser.simulation.model import Model
from grouser.simulation.running import Plan
from grouser.simulation.running_gear import Figures
from grouser.simulation.settings import LONGEST_RUN
from grouser.simulation.setup import Setup
from grouser.trials.search import Goal
from grouser.trials.speed_search import SpeedSearch

_SURVEYED = 2000.0  # m; a road that is still rough there counts as endless
_SPACING = 0.1  # m
_LEVEL = 1e-4  # slope
_ENDLESS_LENGTHS, _LONGEST_ENDLESS = 70, 300.0  # of the vehicle, and m: how much of such a road is driven
_LEAST_LENGTHS = 3
_PATIENCE = 2.5  # times as long as it would take without slip


class Ride(SpeedSearch):
    """Find the speed at which the driver absorbs 6 W of vibration on a rough road."""

    threshold: Annotated[float, quantity("W", above=0)] = 6.0
    distance: Annotated[float, quantity("m", above=0, most=10_000)] | None = None
    _begins_at: float  # m from the start

    @property
    def goal(self) -> Goal:
        return Goal("speed_limit", "speed", "m/s", "absorbed power", "W", self.threshold)

    def usual(self, setup: Setup) -> dict[str, Any]:
        """Level ground before and after the road would thin the mean power out, so it is not measured."""
        self._begins_at, end, is_endless = self._rough_stretch(setup)
        length, least = round(end - self._begins_at, 6), _LEAST_LENGTHS * self.length
        if length < least:
            raise Refusal(
                f"this trial needs at least {least:.3g} m of rough ground straight ahead, and there is "
                f"{max(length, 0):.3g} m; give a road with --ground, or --set ground.roughness.iso_class=E",
                ("ground",),
            )
        if self.distance and not least <= self.distance <= length:
            most = "" if is_endless else f", and at most the road's {length:g} m"
            raise Refusal(f"give at least {least:.3g} m{most}", ("distance",))
        distance = min(round(_ENDLESS_LENGTHS * self.length), _LONGEST_ENDLESS) if is_endless else length
        return super().usual(setup) | {"distance": distance, "threshold": self.threshold}

    def _rough_stretch(self, setup: Setup) -> tuple[float, float, bool]:
        """Where the ground under the running gear is first and last uneven, and whether it goes on so."""
        x = np.arange(0.0, _SURVEYED + (self.distance or 0.0), _SPACING)
        sides = setup.vehicle.gauge * np.array([-0.5, 0.5])
        heights = np.array([setup.ground.heights(np.column_stack([x, np.full(len(x), y)])) for y in sides])
        is_known = np.logical_and.accumulate(np.isfinite(heights).all(axis=0))
        rough = x[1:][(np.abs(np.diff(heights)).max(axis=0) > _LEVEL * _SPACING) & is_known[1:]]
        if not len(rough):
            return 0.0, 0.0, False
        last_safe = x[is_known][-1] - self._footprint.ahead - self.length
        return round(float(rough[0]), 6), float(min(rough[-1], last_safe)), bool(rough[-1] > 0.95 * x[-1])

    @property
    def _finish(self) -> float:
        return float(self._begins_at + self._chosen["distance"])

    def plan(self) -> Plan:
        duration = min(_PATIENCE * self._finish / self._value, LONGEST_RUN)
        programs = self.programs(Series.constant(self._value))
        return Plan(self._value, programs, duration=duration, distance=self._finish)

    def _counted(self, values: Values) -> slice:
        return slice(int(np.searchsorted(values["distance"], self._begins_at)), None)

    def failure(self, values: Values, model: Model) -> str | None:
        if values["distance"][-1] <= self._begins_at:
            return "stuck"
        is_stuck = model.gauges.item("distance") < self._finish
        return self._too_slow(values, model, self._counted(values)) or ("stuck" if is_stuck else None)

    def measure(self, values: Values, model: Model) -> float:
        return float(self._comfort(values, model).figures()["absorbed_power"][0])

    def figures(self, values: Values, model: Model) -> Figures:
        stretch = {"measured_from": (self._begins_at, "m"), "measured_to": (self._finish, "m")}
        return stretch | super().figures(values, model)
