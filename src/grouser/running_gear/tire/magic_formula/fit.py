"""A fitted tire, in SI: what a property file describes, and what follows from that without a run."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from grouser.numerics.structs import Array
from grouser.running_gear.tire.grip import RoadGrip
from grouser.running_gear.tire.magic_formula.formula import (
    Forces,
    OperatingPoint,
    rolling_lever,
    steady_forces,
)
from grouser.running_gear.tire.magic_formula.tables import MagicFormula

ROAD_FRICTION = (
    0.8  # of the ground on which a file's forces hold as they are: a dry road, and the default ground
)
LOAD, SLIP, SLIP_ANGLE, CAMBER = range(4)
_NAMES = ("a load", "a slip", "a slip angle", "a camber")
_SMALL = 1e-3  # rad


class Limit(NamedTuple):
    """One end of a range in which a file holds."""

    key: str
    quantity: int
    sign: int  # 1 at the upper end, -1 at the lower
    value: float  # N, a slip or rad
    is_stated: bool = True  # by the file; if not, its coefficients stop making sense here


class Relaxation(NamedTuple):
    """What a file says of its relaxation lengths, each as coefficients by rising power. Zeros stand for nothing."""

    carcass_along: tuple[float, float, float]  # N/m, against the load's excess
    carcass_across: tuple[float, float, float]
    along: tuple[float, float, float]  # PTX1 to PTX3, with the scaling
    across: tuple[float, float]  # PTY1 and PTY2, likewise


@dataclass(frozen=True, eq=False)
class TireFit:
    name: str  # of the file
    version: str
    formula: MagicFormula  # as plain numbers, which Python can read
    width: float | None  # m
    spring: Array | None  # (n, 2) of m and N
    damping: float | None  # N s/m
    side: int  # 1 if it was measured as a left tire, -1 as a right one
    angle_sign: int  # -1 if its side force has the sign of its slip angle, unlike that of ISO 8855
    low_speed: float  # m/s
    radius_terms: tuple[float, float, float, float]  # the free radius in m, BREFF, and DREFF and FREFF in m
    relaxation: Relaxation
    limits: tuple[Limit, ...]
    cautions: tuple[str, ...]  # warnings about the file itself
    notes: tuple[str, ...]  # on how it is read

    def forces(
        self,
        load: float,
        slip: float = 0.0,
        angle: float = 0.0,
        camber: float = 0.0,
        friction: float = ROAD_FRICTION,
    ) -> Forces:
        """Give the forces of steady rolling, in the file's own axes. The load is in N and angles are in rad."""
        at = OperatingPoint(load, slip, math.tan(angle), math.sin(camber), friction / ROAD_FRICTION, 1.0)
        return steady_forces(self.formula, at)

    def road_grip(self, load: float) -> RoadGrip:
        if load <= 0:
            return RoadGrip(0.0, 0.0, 0.0, 0.0, 1.0, 1.0)
        level = self.forces(load)
        free = -math.atan(level.across.offset)
        left, right = (self.forces(load, angle=free + turn) for turn in (_SMALL, -_SMALL))
        leaning = self.forces(load, camber=-_SMALL).fy - self.forces(load, camber=_SMALL).fy
        return RoadGrip(
            level.scale * abs(level.along.stiffness),
            level.scale * abs(level.across.stiffness),
            leaning / (2 * _SMALL),
            (right.mz - left.mz) / (left.fy - right.fy or math.inf),
            *(
                level.scale * abs(curve.peak) / (ROAD_FRICTION * load)
                for curve in (level.along, level.across)
            ),
        )

    def rolling_radius(self, load: float) -> float | None:
        """Give the effective rolling radius in m, if the file has one."""
        free, slope, peak, rest = self.radius_terms
        share = load / self.formula.nominal_load
        return free - peak * math.atan(slope * share) - rest * share if peak * slope or rest else None

    def rolling_lever(self, load: float, speed: float = 0.0) -> float | None:
        """Give the moment of rolling resistance over the load in m, if the file has one."""
        return (
            rolling_lever(self.formula, load, 0.0, 0.0, speed) if self.formula.coefficients.qsy1 > 0 else None
        )

    def relaxation_lengths(self, load: float) -> tuple[float | None, float | None]:
        """Give the lengths in m over which the forces along and across build up, where the file has them."""
        formula, given, grip = self.formula, self.relaxation, self.road_grip(load)
        load = min(load, formula.most_load)
        excess = load / formula.scaled_load - 1

        def of_carcass(slope: float, terms: tuple[float, float, float]) -> float:
            return slope / max(float(np.polyval(terms[::-1], excess)), 0.2 * terms[0])

        along = across = 0.0
        if given.carcass_along[0] > 0:
            along = of_carcass(grip.slip_stiffness, given.carcass_along)
        elif given.along[0]:
            share, fading = load / formula.nominal_load, math.exp(min(-given.along[2] * excess, 10.0))
            along = (given.along[0] + given.along[1] * excess) * fading * share * formula.radius
        if given.carcass_across[0] > 0:
            across = of_carcass(grip.cornering_stiffness, given.carcass_across)
        elif given.across[1]:
            across = (
                given.across[0] * math.sin(2 * math.atan((1 + excess) / given.across[1])) * formula.radius
            )
        return along if along > 0 else None, across if across > 0 else None

    def beyond(self, limit: Limit, value: float) -> str:
        """Word the end of a warning that the tire has met a value beyond a limit."""
        met = f"{_NAMES[limit.quantity]} of {amount(limit.quantity, value)}"
        bound = amount(limit.quantity, limit.value)
        if not limit.is_stated:
            return (
                f"{met}, but {limit.key} in {self.name} make sense only up to {bound}. "
                "Beyond that, the forces are taken in proportion to the load."
            )
        return (
            f"{met}, which is {'above' if limit.sign > 0 else 'below'} {limit.key} = {bound} in {self.name}. "
            "The file was not fitted there, so these forces are extrapolated."
        )


def amount(quantity: int, value: float) -> str:
    if quantity == LOAD:
        return f"{value / 1e3:.3g} kN"
    return f"{value:.3g}" if quantity == SLIP else f"{value:.3g} rad"
