"""The highest step that a vehicle climbs, and the widest gap that it crosses."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar

import numpy as np

from grouser.engine.model import Model
from grouser.engine.settings import LONGEST_RUN
from grouser.engine.setup import Setup
from grouser.files.series import Series
from grouser.files.specs import quantity
from grouser.multibody.element_packing import PackedElements
from grouser.multibody.packing import PackedTree
from grouser.numerics.channels import Values
from grouser.recording.running import RunPlan
from grouser.trials.searches.goals import Criterion, Goal
from grouser.trials.searches.search import Search, Speed, place_of, rounded, with_obstacle
from grouser.vehicle.vehicle import Vehicle

# The Froude number of a crawl: 0.5 m/s for a vehicle 4.5 m long, at which its momentum would lift it by 13 mm
_CRAWL = 0.075
_RUN_UP = 0.1  # of the vehicle's length, before the obstacle
_RUN_OUT = 0.3  # of the vehicle's length, after it
_PATIENCE = 2.5  # times as long as it would take without slip
_CAUSES = {
    "stuck": f"It was not across in {_PATIENCE:g} times as long as that takes without slip.",
    "fell in": "Its centre of gravity sank below the trench's edge.",
}

_Size = Annotated[float, quantity("m", least=1e-3, most=100)]


class _Crossing(Search):
    speed: Speed | None = None  # of each attempt; default: 0.5 m/s, scaled
    lowest: _Size | None = None  # where the search begins; default: the resolution
    # where it ends; default: 0.4 of the vehicle's length for `step`, 0.8 for `gap`
    highest: _Size | None = None
    # to which the limit is found; default: 10 mm, scaled
    resolution: Annotated[float, quantity("m", least=1e-4)] | None = None

    @property
    @abstractmethod
    def _span(self) -> float:
        """The length of the way that the obstacle takes up, in m."""

    def _usual(self, highest_share: float) -> dict[str, Any]:
        resolution = rounded(self.length / 400)
        return {
            "speed": self.scaled_speed(_CRAWL),
            "lowest": max(resolution, 1e-3),
            "highest": round(resolution * round(highest_share * self.length / resolution), 9),
            "resolution": resolution,
        }

    @property
    def _near_edge(self) -> float:
        return self._footprint.ahead + _RUN_UP * self.length

    @property
    def _finish(self) -> float:
        """Where the centre of gravity is when all of the vehicle is beyond the obstacle."""
        return self._near_edge + self._span + self._footprint.behind + _RUN_OUT * self.length

    def plan(self) -> RunPlan:
        def is_over(model: Model) -> bool:
            return place_of(model)[0] >= self._finish or self._has_fallen(model)

        speed = self._chosen["speed"]
        duration = min(_PATIENCE * self._finish / speed, LONGEST_RUN)
        programs = self.programs(Series.constant(speed))
        return RunPlan(speed, programs, duration=duration, is_over=is_over, patience=self.patience)

    def failure(self, values: Values, model: Model) -> str | None:
        if self._has_fallen(model):
            return "fell in"
        return "stuck" if place_of(model)[0] < self._finish else None

    def measure(self, values: Values, model: Model) -> float:
        return float(np.abs(values["pitch"] - values["pitch"][0]).max())

    def _has_fallen(self, model: Model) -> bool:
        """Whether the centre of gravity is below the near edge."""
        edge = model.ground.surface_under(np.array([[self._near_edge - 1e-3, 0.0, 0.0]]))[0, 2]
        return bool(self._span and place_of(model)[2] < edge)

    def warnings(self, values: Values, model: Model) -> list[str]:
        if model.skids:
            return []
        return [
            "No shape of the hull has contact = true, so its belly and overhangs pass through the obstacle."
        ]


class Step(_Crossing):
    """Find the highest vertical step that the vehicle climbs at a crawl."""

    criteria: ClassVar[dict[str, Criterion]] = {
        "height": Criterion("A step is passed if all of the vehicle gets onto it.", _CAUSES)
    }

    @property
    def goal(self) -> Goal:
        return Goal("step_limit", "height", "m", "peak pitch", "rad")

    @property
    def _span(self) -> float:
        return 0.0

    def usual(self, setup: Setup) -> dict[str, Any]:
        return self._usual(highest_share=0.4)

    def changes(self, setup: Setup) -> dict[str, Any]:
        return with_obstacle(setup, kind="step", at=self._near_edge, height=self._value)

    def doubts(self, limit: float, model: Model) -> list[str]:
        if not model.vehicle.tracks or limit <= (axle := _front_axle_height(model.vehicle)):
            return []
        return [
            f"The step of {limit:.3g} m is higher than the tracks' front axle, at {axle:.3g} m. The vehicle rears up "
            "the face, and its shoes are taken to hook on a sharp edge that does not break. On a rounded or "
            "crumbling edge, or with smooth shoes, expect no more than the axle's height."
        ]


def _front_axle_height(vehicle: Vehicle) -> float:
    """Give the height in m of the foremost wheel of any track above the underside of the tracks.

    The vehicle stands as it is drawn, with driven joints such as a flipper's at their first positions.
    """
    centres, undersides, tree = [], [], PackedTree(vehicle.assembly.bodies)
    PackedElements(vehicle.assembly.elements, tree)
    for design in (track.design for track in vehicle.tracks):
        shoe = design.link.shoe
        for wheel in design.wheels:
            centres.append(tree.motions["position"][wheel.body])
            undersides.append(centres[-1][2] - wheel.radius - shoe.thickness - shoe.grouser_height)
    return float(max(centres, key=lambda centre: centre[0])[2] - min(undersides))


class Gap(_Crossing):
    """Find the widest trench with vertical walls that the vehicle crosses at a crawl."""

    criteria: ClassVar[dict[str, Criterion]] = {
        "width": Criterion("A trench is passed if all of the vehicle gets over it.", _CAUSES)
    }

    @property
    def goal(self) -> Goal:
        return Goal("gap_limit", "width", "m", "peak pitch", "rad")

    @property
    def _span(self) -> float:
        return self._value

    def usual(self, setup: Setup) -> dict[str, Any]:
        return self._usual(highest_share=0.8)

    def changes(self, setup: Setup) -> dict[str, Any]:
        return with_obstacle(setup, kind="gap", at=self._near_edge, length=self._value, depth=2 * self.length)
