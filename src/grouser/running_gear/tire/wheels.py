"""A vehicle's axles and wheels as designed."""

from dataclasses import dataclass

import numpy as np

from grouser.numerics.structs import Array
from grouser.running_gear.tire.design import TireDesign


@dataclass(frozen=True, eq=False)
class AxleWheel:
    tire: TireDesign
    axle: int
    centre: Array  # as drawn
    side: int  # 1 left, -1 right, 0 single
    knuckle: int  # its body, or 0
    carrier: int  # the body that its axle is mounted on
    share: float  # of the vehicle's weight
    brake_torque: float | None = None  # N m with the pedal down, if its file gives that


@dataclass(frozen=True, eq=False)
class Axles:
    wheels: list[AxleWheel]
    locks: list[tuple[list[AxleWheel], list[AxleWheel]]]  # pairs of groups whose mean speeds are held equal
    is_guided: bool  # a rig holds the hull upright and on its heading

    @property
    def gauge(self) -> float:
        """The widest gauge, in m. A single wheel counts with its width."""
        return max(max(2 * abs(float(wheel.centre[1])), wheel.tire.spec.width) for wheel in self.wheels)

    @property
    def span(self) -> float:
        """The distance, in m, from the first axle to the last, a trailer's included."""
        return float(np.ptp([wheel.centre[0] for wheel in self.wheels]))
