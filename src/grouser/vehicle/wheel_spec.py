"""The `[wheels]` table of a vehicle file."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictBool, model_validator

from grouser.files.errors import Refusal
from grouser.files.specs import ONE_OR_MORE, Angle, Duration, Length, Spec, quantity
from grouser.vehicle.spec import MountSpec

MOST_AXLES = 30
_WIDEST_LOCK = 60.0  # deg

Differential = Literal["open", "locked"]
SteeringKind = Literal["none", "skid", "ackermann", "articulated"]


class AxleMount(MountSpec):
    component: str = "unsprung-axle"
    x: Length  # of its middle
    z: Length  # of its middle
    gauge: Annotated[float, quantity("m", least=0)]  # between its wheels' middles; zero for a single wheel
    parent: str = "hull"  # the body that carries it
    driven: StrictBool = True  # whether the drive turns it
    steered: StrictBool = False  # whether its wheels steer
    differential: Differential = "open"  # between its two wheels
    tire: dict[str, Any] = {}  # laid over the vehicle's `tire`
    left_tire: dict[str, Any] = {}  # laid over this axle's `tire`
    right_tire: dict[str, Any] = {}  # laid over this axle's `tire`


class SteeringSpec(Spec):
    kind: SteeringKind  # how the vehicle turns
    max_angle: Angle = 0.0  # full lock, of the axle's middle or of the frame
    time: Duration = 1.5  # from straight ahead to full lock
    joint: str | None = None  # the body that articulates

    @model_validator(mode="after")
    def _check(self) -> Self:
        needed = {"ackermann": ["max_angle"], "articulated": ["max_angle", "joint"]}.get(self.kind, [])
        for key in needed:
            if key not in self.model_fields_set:
                raise Refusal("this is missing; add it", (key,))
        for key in sorted(self.model_fields_set - {"kind", *needed, *(["time"] if needed else [])}):
            raise Refusal(f"this has no effect on steering of kind '{self.kind}'; remove it", (key,))
        if needed and not 0 < self.max_angle <= math.radians(_WIDEST_LOCK):
            raise Refusal(f"give an angle above 0 and up to {_WIDEST_LOCK:g} deg", ("max_angle",))
        return self


class WheelsSpec(Spec):
    tire: dict[str, Any] = {}  # for all wheels
    # each with its component's parameters
    axles: Annotated[list[AxleMount], ONE_OR_MORE, Field(min_length=1, max_length=MOST_AXLES)]
    # without it the vehicle does not steer
    steering: SteeringSpec = SteeringSpec.model_construct(kind="none")
    # between the driven axles; default: `"open"`, or `"locked"` with skid steering
    differential: Differential | None = None
    guided: StrictBool = False  # a rig holds the hull upright and on its heading, as wheels in one line need

    @model_validator(mode="after")
    def _check(self) -> Self:
        kind, driven = self.steering.kind, [axle for axle in self.axles if axle.driven]
        if not driven:
            raise Refusal(
                "no axle is driven; drive one, and run with coast = true to roll freely", ("axles",)
            )
        if self.differential and len(driven) == 1:
            raise Refusal("this has no effect with one driven axle; remove it", ("differential",))
        if kind == "ackermann" and not any(axle.steered for axle in self.axles):
            raise Refusal("no axle steers; give one steered = true", ("steering", "kind"))
        for index, axle in enumerate(self.axles):
            given = axle.model_fields_set
            if axle.steered and kind != "ackermann":
                raise Refusal(
                    'this needs steering of kind "ackermann"; add that', ("axles", index, "steered")
                )
            if kind == "skid" and axle.driven and not axle.gauge:
                raise Refusal(
                    "skid steering drives a left and a right wheel; widen this", ("axles", index, "gauge")
                )
            if "differential" in given and (kind == "skid" or not axle.driven or not axle.gauge):
                problem = "this has no effect unless the axle's two wheels share a drive; remove it"
                raise Refusal(problem, ("axles", index, "differential"))
            for key in sorted(given & {"left_tire", "right_tire"}) if not axle.gauge else ():
                raise Refusal("a single wheel has no sides; use tire", ("axles", index, key))
        return self
