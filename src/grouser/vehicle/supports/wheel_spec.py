"""The `[wheels]` table of a vehicle file."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictBool, model_validator

from grouser.files.errors import Refusal
from grouser.files.specs import ONE_OR_MORE, Length, Spec, quantity
from grouser.running_gear.axles.steering import SteeringSpec
from grouser.vehicle.assembling.spec import MountSpec

MOST_AXLES = 30

Differential = Literal["open", "locked"]


class AxleMount(MountSpec):
    component: str = "unsprung-axle"
    x: Length  # of its middle
    z: Length  # of its middle
    gauge: Annotated[float, quantity("m", least=0)]  # between its wheels' middles; zero for a single wheel
    parent: str = "hull"  # the body that carries it
    # the body that carries the left wheel alone, such as a rocker or a caster's swivel; only with `unsprung-axle`
    left_parent: str | None = None
    right_parent: str | None = None  # the same for the right wheel
    driven: StrictBool = True  # whether the drive turns it
    steered: StrictBool = False  # whether its wheels steer
    differential: Differential = "open"  # between its two wheels
    # at each wheel, with the pedal down; 0 for no service brake; default: 0.7 of its load at the time, times its radius
    brake_torque: Annotated[float, quantity("N m", least=0)] | None = None
    tire: dict[str, Any] = {}  # laid over the vehicle's `tire`
    left_tire: dict[str, Any] = {}  # laid over this axle's `tire`
    right_tire: dict[str, Any] = {}  # laid over this axle's `tire`


class WheelsSpec(Spec):
    tire: dict[str, Any] = {}  # for all wheels
    # each with its component's parameters
    axles: Annotated[list[AxleMount], ONE_OR_MORE, Field(min_length=1, max_length=MOST_AXLES)]
    steering: SteeringSpec | None = None  # the same as the vehicle's `steering`
    # between the driven axles; default: `"open"`, or `"locked"` with skid steering
    differential: Differential | None = None
    guided: StrictBool = False  # a rig holds the hull upright and on its heading, as wheels in one line need

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.differential and sum(axle.driven for axle in self.axles) < 2:
            raise Refusal("this has no effect with one driven axle or none; remove it", ("differential",))
        for index, axle in enumerate(self.axles):
            if not axle.gauge and (sided := sorted(axle.model_fields_set & {"left_tire", "right_tire"})):
                raise Refusal("a single wheel has no sides; use tire", ("axles", index, sided[0]))
            for key in sorted(axle.model_fields_set & {"left_parent", "right_parent"}):
                if not axle.gauge or axle.component != "unsprung-axle":
                    problem = "this is for a pair of wheels without an axle's component; use parent"
                    raise Refusal(problem, ("axles", index, key))
        return self
