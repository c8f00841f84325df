"""A tire under its load at rest, with the defaults that follow from that."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace

import numpy as np

from grouser.contact.effects import EVERY_EFFECT, Effects
from grouser.files.errors import InputError, KeyPath, Refusal
from grouser.ground.soil.spec import SoftSoil
from grouser.numerics.constants import GRAVITY
from grouser.numerics.structs import Array
from grouser.running_gear.tire import grip
from grouser.running_gear.tire.grip import RoadGrip
from grouser.running_gear.tire.soil.families import STRENGTH_DEPTH, Family
from grouser.running_gear.tire.soil.on_soil import RIGID_DAMPING_RATIO
from grouser.running_gear.tire.soil.soil_laws import shape_factor
from grouser.running_gear.tire.soil.user_models import tabulate
from grouser.running_gear.tire.spec import TireSpec

_RIGID_GIVE = 0.002  # radii that a rigid wheel and a road give under its load at rest
_DAMPING_RATIO = 0.05  # by default, of the load at rest on the tire
_ROLLING_RESISTANCE = 0.015
_CORNERING, _IDEAL_CORNERING = 8.5, 6.0  # by default: force over load, for a radian of slip angle
# The peak friction across over that along is 0.89 and 0.87 in property files for 4 and 6.8 kN, and 0.72 and 0.78 in
# those of a truck tire for 17 and 22 kN. So the default follows the rated load, in N.
_LIGHT_LOAD, _TRUCK_LOAD = 7e3, 17e3
_LIGHT_GRIP, _TRUCK_GRIP = 0.88, 0.8
_RELAXATION_LENGTH = 0.5  # radii
_HEAVIEST = 3.0  # times the load at rest, up to which the tread stiffens with load
_SHORTEST_RELAXATION = 0.05  # radii under the load at rest, whatever a property file says
_STEEPER = 1.3  # the most by which a fitted curve is taken to be steeper than its first slope
MOST_SOIL_DAMPING = 0.5  # of critical, which a slow wheel reaches; estimated


@dataclass(frozen=True, eq=False)
class TireDesign:
    name: str
    body: int
    spec: TireSpec
    load: float  # N, an even share of the vehicle's weight
    is_driven: bool
    error: Callable[[KeyPath, str], InputError]  # blames a key of this tire in its file

    @cached_property
    def spring(self) -> Array:
        curve, radius = self.spec.road_curve(), self.spec.radius
        return np.array([[0.0, 0.0], [radius, self.load / _RIGID_GIVE]]) if curve is None else curve

    @property
    def deflection(self) -> float:
        """The deflection in m on a road under `load`."""
        return float(np.interp(self.load, *self.spring.T[::-1]))

    @property
    def stiffness(self) -> float:
        """The spring's slope in N/m under `load`."""
        return float(_slopes(self.spring)[np.searchsorted(self.spring[1:-1, 1], self.load)])

    @property
    def rolling_radius(self) -> float:
        """The radius in m on which a belted tire rolls, between its free and its loaded one."""
        fitted = self.spec.fit.rolling_radius(self.load) if self.spec.fit else None
        return fitted or self.spec.radius - self.deflection / 3

    @property
    def damper(self) -> Array:
        spec, ratio = self.spec, RIGID_DAMPING_RATIO if self.spec.model == "rigid" else _DAMPING_RATIO
        usual = 2 * ratio * math.sqrt(self.stiffness * self.load / GRAVITY)
        linear = np.array([[0.0, 0.0], [1.0, usual if spec.damping is None else spec.damping]])
        return spec.damper.points if spec.damper else linear

    @property
    def steepest(self) -> tuple[float, float]:
        """The most stiffness and damping along the ground's normal."""
        return float(_slopes(self.spring).max()), float(_slopes(self.damper).max())

    @property
    def steepest_on_soil(self) -> tuple[float, float]:
        """The same with the most damping that soil adds. Under a tire that takes the share s, it is as (1 - s) √s."""
        stiffness, damping = self.steepest
        most = 2 * MOST_SOIL_DAMPING * math.sqrt(self.stiffness * self.load / GRAVITY)
        return stiffness, max(damping, most) if self.spec.model == "rigid" else damping + most * 2 / 27**0.5

    @property
    def rolling_resistance(self) -> float:
        usual = 0.0 if self.spec.model == "rigid" else _ROLLING_RESISTANCE
        if self.spec.fit and (lever := self.spec.fit.rolling_lever(self.load)) is not None:
            usual = lever / self.rolling_radius
        return usual if self.spec.rolling_resistance is None else self.spec.rolling_resistance

    @property
    def relaxation_length(self) -> float:
        return self.spec.relaxation_length or _RELAXATION_LENGTH * self.spec.radius

    @cached_property
    def carcass(self) -> Array:
        """Of a tire from a property file, (n, 3): loads in N, and its stiffness in N/m along and across under each."""
        spec, fit, rows = self.spec, self.spec.fit, []
        assert fit is not None
        for load in (self.load * np.linspace(0, _HEAVIEST, 31)[1:]).tolist():
            slopes, shortest = (
                fit.road_grip(load),
                _SHORTEST_RELAXATION * spec.radius * min(load / self.load, 1),
            )
            along, across = (
                spec.relaxation_length or max(length or self.relaxation_length, shortest)
                for length in fit.relaxation_lengths(load)
            )
            rows.append([load, slopes.slip_stiffness / along, slopes.cornering_stiffness / across])
        return np.array(rows)

    @property
    def stiffest_tread(self) -> float:
        """The most stiffness along the ground, in N/m."""
        if self.spec.fit:
            return _STEEPER * float(self.carcass[:, 1:].max())
        slope = max(self.spec.slip_stiffness, self.spec.cornering_stiffness or _CORNERING)
        return _HEAVIEST * self.load * slope / self.relaxation_length

    def tread_fields(self, effects: Effects) -> dict[str, float]:
        """Give the constants of the built-in law, as the fields of `Tire`. A fitted tire needs them on soil."""
        if self.spec.fit:
            fitted = self.spec.fit.road_grip(self.load)
            keys = ("slip_stiffness", "cornering_stiffness", "camber_stiffness")
            return {key: getattr(fitted, key) / self.load for key in keys}
        spec, is_real = self.spec, effects.tire_grip and self.spec.model != "rigid"
        deflection = grip.RATED_DEFLECTION * spec.radius
        within = min(deflection, self.spring[-1, 0])
        rated_load = float(np.interp(within, *self.spring.T) * deflection / within)
        rated_load = spec.rated_load or rated_load
        side_grip = float(np.interp(rated_load, (_LIGHT_LOAD, _TRUCK_LOAD), (_LIGHT_GRIP, _TRUCK_GRIP)))
        return {
            "slip_stiffness": spec.slip_stiffness,
            "cornering_stiffness": spec.cornering_stiffness or (_CORNERING if is_real else _IDEAL_CORNERING),
            "camber_stiffness": spec.camber_stiffness,
            "rated_load": rated_load if is_real else 0.0,
            "side_grip": spec.side_grip or side_grip,
            "sliding_grip": spec.sliding_grip,
            "trail_share": grip.TRAIL if spec.trail is None else spec.trail / self._half_chord(rated_load),
        }

    def _half_chord(self, load: float) -> float:
        return grip.half_chord(self.spec.radius, float(np.interp(load, *self.spring.T[::-1])))

    def road_grip(self, load: float, effects: Effects = EVERY_EFFECT) -> RoadGrip:
        """Give the tire's first slopes and peaks on firm ground, under a load in N."""
        if self.spec.fit:
            return self.spec.fit.road_grip(load)
        spec, fields = self.spec, self.tread_fields(effects)
        slip, cornering, camber = (
            load * fields[f"{key}_stiffness"] for key in ("slip", "cornering", "camber")
        )
        if not fields["rated_load"]:
            return RoadGrip(slip, cornering, camber, 0.0, 1.0, 1.0)
        excess = load / fields["rated_load"] - 1
        along, across, _ = grip.grip_shares(excess, fields["side_grip"], spec.sliding_grip)
        return RoadGrip(
            slip * grip.under_load(grip.SLIP_FALL, excess),
            cornering * grip.under_load(grip.CORNERING_FALL, excess),
            camber,
            fields["trail_share"] * self._half_chord(load),
            along,
            across,
        )

    def fit_to(self, soil: SoftSoil) -> tuple[float, Array | None]:
        """Give the shape factor and, for a tabulated model, (n, 3): load, deflection and sinkage on fresh soil."""
        try:
            return _fit(self, soil)
        except Refusal as refusal:
            raise self.error(refusal.path, refusal.problem) from None


def _slopes(curve: Array) -> Array:
    return np.asarray(np.diff(curve[:, 1]) / np.diff(curve[:, 0]))


def _fit(design: TireDesign, soil: SoftSoil) -> tuple[float, Array | None]:
    spec, is_driven, modulus = (design.spec, design.is_driven, soil.modulus(design.spec.width))
    factors = {"exact": shape_factor(soil.n), "bekker": 1 - soil.n / 3, "schmid": 1 / (1 + soil.n / 2)}
    if factors[spec.shape_factor] <= 0:
        raise Refusal(f"this would carry nothing on a soil with n = {soil.n:g}; remove it", ("shape_factor",))
    if spec.table:
        strength = spec.soil_strength or modulus * STRENGTH_DEPTH**soil.n
        curve = Family(spec.table).curve(spec.pressure or 0.0, strength, is_driven)
    elif spec.function:
        curve = tabulate(
            spec.function,
            SimpleNamespace(
                diameter=spec.diameter, width=spec.width, pressure=spec.pressure, driven=is_driven
            ),
            SimpleNamespace(
                n=soil.n, modulus=modulus, cohesion=soil.cohesion, friction_angle=soil.friction_angle
            ),
        )
    else:
        return factors[spec.shape_factor], None
    if (np.diff(curve[:, 1] + curve[:, 2]) <= 0).any():
        raise Refusal(
            "between these curves the subsidence would fall as the load rises; add curves", ("table",)
        )
    return factors["exact"], curve
