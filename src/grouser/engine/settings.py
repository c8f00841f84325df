"""The keys of a scenario that set the simulation up, whatever the trial."""

import math
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from grouser.contact.effects import EVERY_EFFECT, Effects
from grouser.driveline.speed_control import SpeedControlSpec
from grouser.files.errors import Refusal
from grouser.files.specs import Spec, quantity
from grouser.files.units import is_kind, split_quantity, to_si
from grouser.numerics.constants import GRAVITY

FASTEST = 60.0  # m/s
LONGEST_RUN = 36000.0  # s
FINEST_STEP_SCALE = 0.01

_FILTERS_JOINTS = True  # by default
_STEEPEST_GRADE = 3.0
_LEAST_GRAVITY, _MOST_GRAVITY = (
    0.1,
    30.0,
)  # m/s2; under less, a vehicle would not settle in the time that it is given


def _read_grade(value: Any) -> float:
    """Read rise over run from a bare number, a percentage or an angle."""
    unit = split_quantity(value, "%")[1]
    angle = to_si(value, "rad") if unit and is_kind(unit, "rad") else math.atan(to_si(value, ""))
    if abs(angle) > math.atan(_STEEPEST_GRADE):
        raise Refusal(
            f"a grade is at most {_STEEPEST_GRADE:.0%}; a bare number is rise over run, so write 0.6, 60% or 31 deg"
        )
    return round(math.tan(angle), 14)


Grade = Annotated[float, BeforeValidator(_read_grade)]


class Settings(Spec):
    friction: Annotated[float, quantity("", least=0, most=5)] = 0.8  # of a track or a tire on firm ground
    grade: Grade = 0.0  # uphill is positive
    side_slope: Grade = 0.0  # across the heading; positive raises the left side
    # its acceleration; the vehicle's default springs and motors stay sized for the Earth; default: 9.81 m/s2
    gravity: Annotated[float, quantity("m/s2", least=_LEAST_GRAVITY, most=_MOST_GRAVITY)] | None = None
    air_density: Annotated[float, quantity("kg/m3", least=0, most=2000)] = 1.225  # for the drag
    tracks: Literal["links", "band"] = "links"  # the track model; default: `"links"`, or as the vehicle says
    # multiplies the automatic step; halve it to see whether a result depends on the step
    step_scale: Annotated[float, quantity("", least=FINEST_STEP_SCALE, most=100)] = 1.0
    # lets links take about twice the step, at some cost to single peaks of pin force and tension; set it to false to
    # size parts from those; default: true
    joint_filter: bool | None = None
    # `one-sided` takes all of `delta_v` from the inner track
    turning: Literal["symmetric", "one-sided"] = "symmetric"
    # of the sprockets' speed, without a driveline
    control: SpeedControlSpec = SpeedControlSpec.model_construct()
    # turns effects of real vehicles and soils off, each by its key, or all of them with `false`; default: all are on
    effects: Effects | None = None

    @property
    def active_effects(self) -> Effects:
        return EVERY_EFFECT if self.effects is None else self.effects

    @property
    def filters_joints(self) -> bool:
        return _FILTERS_JOINTS if self.joint_filter is None else self.joint_filter

    @property
    def surface_gravity(self) -> float:
        """The acceleration of gravity in m/s2, given or not."""
        return GRAVITY if self.gravity is None else self.gravity
