"""The speed in each cell and direction: the least of all limits, whose name is the reason."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from grouser.engine.setup import Setup
from grouser.numerics.structs import Array
from grouser.studies.mobility.curves import Build, Capability, SoilCurves, limit_at
from grouser.studies.mobility.grid import MapGrid, slopes_of
from grouser.studies.mobility.land.land import Land
from grouser.studies.mobility.reasons import NO_DATA, Reason

DIRECTIONS = ("omni", "up", "down", "across")

_LEAST_LIMIT = 1e-6  # stands in for a slope limit of zero
_ROUNDING = 1e-4  # of a limit; heights have few digits


@dataclass(frozen=True, eq=False)
class SpeedField:
    grid: MapGrid
    land: Land
    capability: Capability
    setup: Setup  # the vehicle's, on level firm ground

    @property
    def vehicle(self) -> Build:
        return self.capability.vehicle

    def block(self, rows: range, columns: range) -> "Block":
        return Block(self, rows, columns)


class Block:
    """A window of a speed field. Its arrays are indexed by row and column."""

    def __init__(self, field: SpeedField, rows: range, columns: range) -> None:
        self._capability = field.capability
        wide = field.grid.heights(
            range(rows.start - 1, rows.stop + 1), range(columns.start - 1, columns.stop + 1)
        )
        self.heights = wide[1:-1, 1:-1]
        self.has_data = np.isfinite(self.heights)
        self.steps = field.grid.steps(rows, columns)
        self.slope_east, self.slope_north = slopes_of(wide, self.steps)
        self._surface = field.land.surface(rows, columns, self.has_data)
        self._classes = field.land.classes

    @functools.cached_property
    def slope(self) -> Array:
        """The steepest grade in each cell."""
        return np.where(self.has_data, np.hypot(self.slope_east, self.slope_north), np.nan)

    @functools.cached_property
    def grade_limit(self) -> Array:
        return self._by_soil("climb")

    @functools.cached_property
    def descent_limit(self) -> Array:
        return self._by_soil("descent")

    @functools.cached_property
    def side_slope_limit(self) -> Array:
        return self._by_soil("side")

    def speed(self, east: Array | float, north: Array | float, margin: float = 1.0) -> tuple[Array, Array]:
        """Give the steady speed along the surface in a direction, and its reason. No-go is 0, and a void is NaN.

        A `margin` below 1 is the share of each slope limit that may be used.
        """
        length = np.hypot(east, north)
        ahead = (self.slope_east * east + self.slope_north * north) / length
        aside = (self.slope_north * east - self.slope_east * north) / length
        return self._speed_on(ahead, aside, margin)

    def directions(self) -> dict[str, tuple[Array, Array]]:
        """Give the speed and the reason for each of `DIRECTIONS`.

        The omnidirectional speed is the harmonic mean of the other three, and has the reason of the slowest.
        """
        level = np.zeros_like(self.slope)
        found = [
            self._speed_on(*slopes, 1.0)
            for slopes in ((self.slope, level), (-self.slope, level), (level, self.slope))
        ]
        speeds, reasons = (np.stack(arrays) for arrays in zip(*found, strict=True))
        with np.errstate(divide="ignore"):
            omni = 3 / (1 / speeds).sum(axis=0)
        reason = np.take_along_axis(reasons, speeds.argmin(axis=0)[None], axis=0)[0]
        return dict(zip(DIRECTIONS, [(omni, reason), *found], strict=True))

    def chance(self) -> Array:
        """Give the share of each cell's sampled soils on which it can be driven in every direction."""
        chance = np.full(self.heights.shape, np.nan, np.float32)
        for curves, cells in self._soils():
            limits = np.sort([each.least for each in curves.samples or [curves.limits]]) * (1 + _ROUNDING)
            chance[cells] = 1 - np.searchsorted(limits, self.slope[cells]) / len(limits)
        return np.where(self._land_limit[0] == 0, np.float32(0), chance)

    def _soils(self) -> Iterator[tuple[SoilCurves, Array]]:
        for number, curves in self._capability.soils.items():
            if (cells := self.has_data & (self._surface.soils == number)).any():
                yield curves, cells

    def _by_soil(self, name: str) -> Array:
        limits = np.zeros(self.heights.shape, np.float32)
        for curves, cells in self._soils():
            limits[cells] = getattr(curves.limits, name) or 0.0
        return limits

    @functools.cached_property
    def _land_limit(self) -> tuple[Array, Array]:
        """The least of the limits that hold in every direction, and its reason."""
        classes, surface = self._classes, self._surface
        speed = np.full(self.heights.shape, self._capability.vehicle.top_speed, np.float32)
        reason = np.full(speed.shape, Reason.TOP_SPEED, np.uint8)
        ride = np.full(speed.shape, np.inf, np.float32)
        if surface.roughness.any():
            for curves, cells in self._soils():
                if curves.speeds:  # otherwise it is no-go for its soil, whatever the roughness
                    ride[cells] = limit_at(curves.ride, surface.roughness[cells])
        heights = np.array([each.obstacle_height for each in classes])
        shock = limit_at(self._capability.shock, heights)[surface.classes]
        caps = np.array([each.speed_cap if each.is_go else 0.0 for each in classes])[surface.classes]
        for limit, slowed, stopped in (
            (caps, Reason.SPEED_CAP, Reason.LAND_COVER),
            (shock, Reason.SHOCK, Reason.OBSTACLES),
            (ride, Reason.RIDE, Reason.ROUGHNESS),
        ):
            is_less = limit < speed
            speed[is_less] = limit[is_less]
            reason[is_less] = np.where(limit[is_less] > 0, slowed, stopped)
        speed[~self.has_data], reason[~self.has_data] = np.nan, NO_DATA
        return speed, reason

    def _speed_on(self, ahead: Array, aside: Array, margin: float) -> tuple[Array, Array]:
        speed, reason = (array.copy() for array in self._land_limit)
        sights = np.array([each.sight_distance for each in self._classes], np.float32)
        is_open = speed > 0
        for curves, cells in self._soils():
            cells &= is_open
            slopes = ahead[cells], aside[cells]
            limit, cause = self._on_soil(curves, *slopes, sights[self._surface.classes[cells]], margin)
            is_less = limit < speed[cells] * (1 - _ROUNDING)
            speed[cells] = np.minimum(limit, speed[cells])
            reason[cells] = np.where(is_less, cause, reason[cells])
        return speed, reason

    def _on_soil(
        self, curves: SoilCurves, ahead: Array, aside: Array, sights: Array, margin: float
    ) -> tuple[Array, Array]:
        if not curves.speeds:
            return np.zeros(len(ahead)), np.full(len(ahead), Reason.SOFT_SOIL)
        limits = curves.limits
        climb, descent, side = (
            max(margin * (limit or 0.0), _LEAST_LIMIT)
            for limit in (limits.climb, limits.descent, limits.side)
        )
        driven = curves.speed_at(ahead)
        seen = curves.stopping_speed(ahead, sights, self._capability.vehicle.gravity)
        speed, reason = np.minimum(driven, seen), np.where(seen < driven, Reason.BRAKING, Reason.POWER)
        # On a slant the two slopes share the grip, so their limits are the axes of an ellipse.
        along, across = np.where(ahead > 0, ahead / climb, ahead / descent) ** 2, (aside / side) ** 2
        is_steep = (along + across > 1 + _ROUNDING) | (speed <= 0)
        cause = np.where(across > along, Reason.SIDE_SLOPE, np.where(ahead > 0, Reason.CLIMB, Reason.DESCENT))
        return np.where(is_steep, 0.0, speed), np.where(is_steep, cause, reason)
