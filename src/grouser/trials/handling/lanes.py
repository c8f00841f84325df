"""The lanes of the double lane change, and how near a vehicle's outline comes to their edges."""

from dataclasses import dataclass

import numpy as np

from grouser.numerics.structs import Array

# ISO 3888-1 makes each lane a multiple of the vehicle's width, plus 0.25 m. Here each is centred on a straight of the
# library's route: its name, where it begins and ends along x, its middle in y, and that multiple.
_LANES = (
    ("entry lane", 15.0, 30.0, 0.0, 1.1),
    ("side lane", 60.0, 85.0, 3.5, 1.2),
    ("exit lane", 110.0, 140.0, 0.0, 1.3),
)
_ALLOWANCE = 0.25  # m


@dataclass(frozen=True)
class Lane:
    name: str
    start: float  # m along x
    end: float
    middle: float  # m in y
    width: float

    def clearances(self, corners: Array) -> Array:
        """Give for each sample the room to the nearer edge, in m: negative beyond it, and infinite outside the lane.

        `corners` are x + iy, by sample, rectangle and corner. A side counts as far as it lies within the lane's length.
        """
        run = np.roll(corners, -1, axis=-1) - corners
        is_within = (np.maximum(corners.real, corners.real + run.real) >= self.start) & (
            np.minimum(corners.real, corners.real + run.real) <= self.end
        )
        across = np.where(run.real, run.real, 1e-12)
        shares = [np.clip((x - corners.real) / across, 0.0, 1.0) for x in (self.start, self.end)]
        farthest = np.maximum(*(np.abs(corners.imag + share * run.imag - self.middle) for share in shares))
        return np.asarray(np.where(is_within, self.width / 2 - farthest, np.inf).min(axis=(1, 2)))

    def edges(self) -> Array:
        """Give both edges as one line of x + iy, with a gap after each."""
        ends = np.array([self.start, self.end, np.nan])
        return np.concatenate([ends + 1j * (self.middle + side * self.width / 2) for side in (1, -1)])


def lanes_for(vehicle_width: float) -> list[Lane]:
    return [
        Lane(name, start, end, middle, multiple * vehicle_width + _ALLOWANCE)
        for name, start, end, middle, multiple in _LANES
    ]
