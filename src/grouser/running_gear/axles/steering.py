"""How a vehicle steers, and the turn that this gives without slip."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import model_validator

from grouser.files.errors import Refusal
from grouser.files.specs import Angle, Duration, Spec, quantity
from grouser.numerics.structs import Array

_WIDEST_LOCK = 60.0  # deg

SteeringKind = Literal["none", "skid", "ackermann", "articulated"]


class SteeringSpec(Spec):
    kind: SteeringKind  # how the vehicle turns
    max_angle: Angle = 0.0  # full lock, of the axle's middle or of the frame
    time: Duration = 1.5  # from straight ahead to full lock
    joint: str | None = None  # the body that articulates
    # about each kingpin, or of the frame's joint; default: nearly rigid
    stiffness: Annotated[float, quantity("N m/rad", above=0)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        needed = {"ackermann": ["max_angle"], "articulated": ["max_angle", "joint"]}.get(self.kind, [])
        if missing := [key for key in needed if key not in self.model_fields_set]:
            raise Refusal("this is missing; add it", (missing[0],))
        if idle := sorted(
            self.model_fields_set - {"kind", *needed, *(["time", "stiffness"] if needed else [])}
        ):
            raise Refusal(f"this has no effect on steering of kind '{self.kind}'; remove it", (idle[0],))
        if needed and not 0 < self.max_angle <= math.radians(_WIDEST_LOCK):
            raise Refusal(f"give an angle above 0 and up to {_WIDEST_LOCK:g} deg", ("max_angle",))
        return self


@dataclass(frozen=True, eq=False)
class Steering:
    """The geometry of the part of a vehicle that steers. A trailer is no part of it."""

    spec: SteeringSpec
    gauge: float  # m
    wheelbase: float  # m between its first and last axle, or between the middles of its tracks
    contact_length: float  # m between its first and last axle or road wheel
    # A turn's centre lies on a line across the hull at x = `pivot_line`. The steered axle or the frame's joint lies
    # `lever` ahead of that line.
    pivot_line: float = 0.0
    lever: float = 0.0
    frame_joint: int = 0  # the body whose joint articulates
    frame_lever: float = 0.0  # m forward from that joint to the middle of the running gear beyond it

    @property
    def kind(self) -> SteeringKind:
        return self.spec.kind

    @property
    def has_lock(self) -> bool:
        """Whether it turns wheels or a frame."""
        return self.lever != 0.0

    def curvature(self, lock: Array | float, point: Array) -> Array:
        """Give the curvature, in 1/m and left positive, of the path of a point of the hull without slip."""
        middle = self.middle_curvature(lock)
        return np.asarray(middle / np.hypot(1 - middle * point[1], middle * (point[0] - self.pivot_line)))

    def lead(self, lock: Array, x: float, y: float, is_steered: bool, is_beyond_joint: bool) -> Array:
        """Give the speed of a wheel or track at this place without slip, over that of the pivot line's middle."""
        middle, forward = self.middle_curvature(lock), np.ones(len(lock))
        if is_beyond_joint:  # the far frame runs on another radius about the same centre
            near, far, cosine = abs(self.lever), abs(self.frame_lever), np.cos(lock * self.spec.max_angle)
            forward = (near + far * cosine) / (far + near * cosine)
        along = forward - middle * y
        return np.asarray(np.hypot(along, middle * (x - self.pivot_line)) if is_steered else along)

    def middle_curvature(self, lock: Array | float) -> Array:
        """Give the curvature, in 1/m, of the path of the pivot line's middle without slip."""
        angle = np.asarray(lock) * self.spec.max_angle
        if self.frame_joint:
            return np.asarray(np.sin(angle) / (abs(self.lever) * np.cos(angle) + abs(self.frame_lever)))
        return np.asarray(np.tan(angle) / self.lever if self.lever else 0 * angle)
