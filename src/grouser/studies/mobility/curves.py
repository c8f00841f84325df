"""What a vehicle can do, as curves that a map looks its cells up in. Grades are rise over run, and all else is SI."""

from dataclasses import dataclass

import numpy as np

from grouser.numerics.structs import Array

Points = list[tuple[float, float]]  # in rising order of the first value

REACTION_TIME = 0.5  # s, from seeing a thing to braking; estimated


@dataclass(frozen=True)
class Build:
    """The figures of a vehicle that do not depend on the ground."""

    name: str
    length: float
    width: float
    gauge: float
    mass: float
    centre_height: float
    steering: str
    turning_radius: float  # the least, without slip; 0 for one that turns on the spot
    power: float
    gravity: float
    top_speed: float = np.inf  # on level firm ground, or as the user has capped it


@dataclass(frozen=True)
class SlopeLimits:
    """The steepest slopes that passed. Each is None if even level ground failed."""

    climb: float | None
    descent: float | None
    side: float | None

    @property
    def least(self) -> float:
        """The steepest slope that can be driven in every direction; it is negative if there is none."""
        return min(-1.0 if limit is None else limit for limit in (self.climb, self.descent, self.side))


@dataclass(frozen=True)
class SoilCurves:
    name: str
    limits: SlopeLimits
    speeds: Points  # at full throttle, against the grade
    braking: Points  # the braking force over the load on the ground, against the grade
    ride: Points  # the speed at the limit against RMS roughness; 0 is no-go
    samples: tuple[SlopeLimits, ...] = ()  # of soils that are spread evenly over this one's ranges

    def speed_at(self, grades: Array) -> Array:
        """Interpolate the time for a metre, which at a constant power is nearly linear in the grade."""
        known, speeds = np.array(self.speeds).T
        return np.asarray(1 / np.interp(grades, known, 1 / speeds))

    def stopping_speed(self, grades: Array, sight_distance: Array | float, gravity: float) -> Array:
        """Give the speed from which the vehicle stops within the distance that its driver sees."""
        force = np.interp(grades, *np.array(self.braking).T)
        deceleration = np.maximum(gravity * (force + grades) / np.sqrt(1 + grades**2), 0.0)
        delay = deceleration * REACTION_TIME
        return np.asarray(np.sqrt(delay**2 + 2 * deceleration * sight_distance) - delay)


@dataclass(frozen=True)
class Capability:
    vehicle: Build
    soils: dict[int, SoilCurves]  # by the soil's number in the land
    shock: Points  # the speed at the limit against an obstacle's height; 0 is no-go


def limit_at(points: Points, sizes: Array) -> Array:
    """Look up a speed that falls with the size of something, such as roughness.

    Between two points it follows a power law, and below the first it is inversely proportional to the size. Above the
    last size that passed it is no-go.
    """
    passed = points[: next((index for index, (_, speed) in enumerate(points) if not speed), len(points))]
    if not passed:
        return np.where(sizes > 0, 0.0, np.inf)
    known, speeds = np.array(passed).T
    with np.errstate(divide="ignore"):
        between = np.exp(np.interp(np.log(sizes), np.log(known), np.log(speeds)))
        return np.where(sizes > known[-1] * (1 + 1e-6), 0.0, between * np.maximum(known[0] / sizes, 1.0))
