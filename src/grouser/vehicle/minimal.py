"""The minimal vehicle file: a few figures under `[minimal]`, from which a whole tracked vehicle is estimated.

The proportions are the usual ones of a tank. The origin is the middle of the road wheels' centres.
"""

import math
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import StrictBool, model_validator

from grouser.files.documents import Document, Source, merged
from grouser.files.errors import Refusal
from grouser.files.specs import (
    Inertias,
    Mass,
    Point,
    Reading,
    Size,
    Spec,
    Stiffness,
    quantity,
    validate,
    whole,
)
from grouser.numerics.constants import GRAVITY

Estimates = dict[str, tuple[Any, str]]  # by name: a value in SI, and its unit

_TEETH = 11
# Of the vehicle's mass, for both sides together.
_TRACKS, _ROAD_WHEELS, _SPROCKETS, _IDLERS, _ROLLERS = 0.09, 0.07, 0.008, 0.006, 0.003
_CARRIER = 0.25  # of a road wheel's or an idler's mass, in what carries it
_HUNG_TRACK = 0.65  # of the tracks, which the hull carries
_TENSION = 0.08  # of the weight
_BOUNCE = 2 * math.pi * 1.3  # rad/s, of a vehicle with 4.6 m of track on the ground
_DAMPING_RATIO = 0.35
_TIRE_GIVE = 0.015  # of a road wheel's radius, at rest


class MinimalSpec(Spec):
    mass: Mass  # of the whole vehicle
    track_width: Size  # of one track
    track_length: Size  # on the ground, between the end road wheels' centres
    # overall; the hull ends with the tracks, since this may count a gun; default: from the tracks
    length: Size | None = None
    width: Size | None = None  # over the tracks; default: from the tracks
    height: Size | None = None  # overall; default: from the tracks
    # of the hull, from the middle of the box that the three above give; default: the middle
    centre: Point | None = None
    inertia: Inertias | None = None  # of the hull; default: of an even box
    sprocket_radius: Size | None = None  # of its pitch circle; default: 1/14 of `track_length`
    # of both sprockets together; default: what pulls half the weight
    max_torque: Annotated[float, quantity("N m", above=0)] | None = None
    # the share of that torque that reaches the tracks; default: 0.85
    efficiency: Annotated[float, quantity("", least=0.1, most=1)] | None = None
    # it limits the throttle, and sizes a driveline; default: 17 kW/t at 4.6 m of track
    power: Annotated[float, quantity("W", above=0)] | None = None
    road_wheels: Annotated[int, whole(2, 30)] | None = None  # on each side; default: from the sprocket's size
    spring_rate: Stiffness | None = None  # at each road wheel; default: for 1.3 Hz at 4.6 m of track
    # at each road wheel; default: 0.35 of critical
    damping_rate: Annotated[float, quantity("N s/m", least=0)] | None = None
    # from the spring's free length to the end of the bump stop; default: 2.5 times the compression at rest
    travel: Size | None = None
    belly_contact: StrictBool = True  # whether the hull can touch the ground

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        length = self.track_length
        for key, least, most in (
            ("track_width", 0.01, 1.0),
            ("sprocket_radius", 0.02, 0.4),
            ("length", 1.0, 5.0),
            ("width", 0.2, 4.0),
            ("height", 0.1, 4.0),
        ):
            if (value := getattr(self, key)) and not least * length <= value <= most * length:
                problem = f"for a track_length of {length:g} m, give from {least * length:.3g} to {most * length:.3g} m"
                raise Refusal(f"{problem}; check the units of both", (key,))
        if self.width and self.width < 2.2 * self.track_width:
            raise Refusal(
                f"two tracks of {self.track_width:g} m leave no room for a hull; widen it", ("width",)
            )
        if self.inertia and 1.1 * (sum(self.inertia) - max(self.inertia)) < max(self.inertia):
            raise Refusal(
                "no body has this inertia: each moment is at most the sum of the other two", ("inertia",)
            )
        return self


def expand_minimal(source: Source) -> tuple[Source, Estimates | None]:
    """The whole vehicle's document, and what was estimated for it. The file's other tables are laid over it."""
    if "minimal" not in source.data:
        return source, None
    with source.blamed("minimal"):
        document, estimates = estimate_vehicle(validate(MinimalSpec, source.data["minimal"], Reading(source)))
    own = {key: value for key, value in source.data.items() if key != "minimal"}
    return replace(source, data=merged(document, own)), estimates


def estimate_vehicle(spec: MinimalSpec) -> tuple[Document, Estimates]:
    estimator = _Estimator(spec)
    return estimator.document(), estimator.estimates


class _Estimator:
    def __init__(self, spec: MinimalSpec) -> None:
        self._spec = spec
        self.estimates: Estimates = {}
        length = spec.track_length
        self._weight = spec.mass * GRAVITY
        self._sprocket = self._value("sprocket_radius", length / 14, "m")
        self._count = self._value(
            "road_wheels", min(max(round(length / (2.3 * self._sprocket)) + 1, 2), 30), ""
        )
        self._pitch = self._value("track_pitch", 2 * math.pi * self._sprocket / _TEETH, "m")
        self._thickness = self._value("track_thickness", 0.4 * self._pitch, "m")
        self._wheel = self._value(
            "road_wheel_radius", min(0.42 * length / (self._count - 1), 1.2 * self._sprocket), "m"
        )
        reach = self._wheel + self._sprocket
        self._end_x = length / 2 + self._value("end_wheels_overhang", 1.4 * reach, "m")
        self._end_z = self._value("end_wheels_rise", 0.75 * reach, "m")
        self._tension = self._value("tension", _TENSION * self._weight, "N")
        self._width = self._value("width", max(0.65 * length, 2 * spec.track_width) + spec.track_width, "m")

    def _value(self, name: str, estimate: Any, unit: str) -> Any:
        """The file's value, or else the estimate."""
        if (given := getattr(self._spec, name, None)) is not None:
            return given
        self.estimates[name] = estimate, unit
        return estimate

    def document(self) -> Document:
        spec = self._spec
        return {
            "tracks": "band",
            "max_torque": self._value("max_torque", 0.5 * self._weight * self._sprocket, "N m"),
            "power": self._value("power", 8.0 * spec.mass * math.sqrt(spec.track_length), "W"),
            "hull": self._hull(),
            "track": self._track(),
        }

    def _hull(self) -> Document:
        spec, ground = self._spec, -self._wheel - self._thickness
        mass = self._value(
            "hull_mass", spec.mass * (1 - _TRACKS - _ROAD_WHEELS - _SPROCKETS - _IDLERS - _ROLLERS), "kg"
        )
        tracks_end = self._end_x + self._sprocket
        length = self._value("length", 2 * tracks_end, "m")
        height = self._value(
            "height", max(0.5 * spec.track_length, self._end_z + 2 * self._sprocket - ground), "m"
        )
        x, y, z = self._value("centre", [0.0, 0.0, 0.0], "m")
        if not (abs(x) < spec.track_length / 2 and abs(y) < self._width / 2 and abs(z) < height / 2):
            raise Refusal("it must lie over the tracks and within the vehicle's height", ("centre",))
        # A stated length may count a gun.
        half = min(length / 2, tracks_end)
        belly = ground + self._value("ground_clearance", min(1.2 * -ground, 0.3 * height), "m")
        roof = ground + height
        squares = np.square([2 * half, self._width, roof - belly])
        inertia = self._value("inertia", (mass * (squares.sum() - squares) / 12).tolist(), "kg m2")
        nose, chin = min(belly + self._end_z, (belly + roof) / 2), half - min(self._end_z, half / 4)
        outline = [[-chin, belly], [chin, belly], [half, nose], [chin, roof], [-half, roof], [-half, nose]]
        body = {"kind": "prism", "outline": outline, "width": 0.9 * (self._width - 2 * spec.track_width)}
        return {
            "mass": mass,
            "centre": [x, y, ground + height / 2 + z],
            "inertia": list(inertia),
            "frontal_area": self._value("frontal_area", 0.85 * self._width * height, "m2"),
            "drag_coefficient": self._value("drag_coefficient", 1.0, ""),
            "shapes": [body | {"contact": spec.belly_contact}],
        }

    def _track(self) -> Document:
        spec, length, radius = self._spec, self._spec.track_length, self._sprocket
        links = round(self._loop_length() / self._pitch)
        track_mass = self._value("track_mass", _TRACKS * spec.mass / 2, "kg")
        idler_mass = self._value("idler_mass", _IDLERS * spec.mass / 2, "kg")
        idler, roller = radius - self._thickness / 2, radius / 3
        tire = self._value(
            "tire_stiffness", 1.5 * self._weight / (2 * self._count * _TIRE_GIVE * self._wheel), "N/m"
        )
        return {
            "gauge": self._value("gauge", self._width - spec.track_width, "m"),
            "links": links,
            "tension": self._tension,
            "link": {
                "pitch": self._pitch,
                "width": spec.track_width,
                "thickness": self._thickness,
                "mass": track_mass / links,
            },
            "sprocket": {
                "component": "lossy-sprocket",
                "x": -self._end_x,
                "z": self._end_z,
                "teeth": _TEETH,
                "wheel_mass": self._value("sprocket_mass", _SPROCKETS * spec.mass / 2, "kg"),
                "efficiency": self._value("efficiency", 0.85, ""),
            },
            "idler": {
                "x": self._end_x,
                "z": self._end_z,
                "radius": idler,
                "wheel_mass": (1 - _CARRIER) * idler_mass,
                "carrier_mass": _CARRIER * idler_mass,
                "stiffness": 1.5 * self._weight / self._pitch,
                "adjustment": 1.5 * self._pitch,
            },
            "suspension": [self._suspension()],
            "rollers": [
                {
                    "x": [0.35 * length, 0.0, -0.35 * length],
                    "z": self._end_z + idler - roller,
                    "radius": roller,
                    "wheel_mass": self._value("roller_mass", _ROLLERS * spec.mass / 6, "kg"),
                }
            ],
            "contact": {"wheel_stiffness": tire, "idler_stiffness": tire},
        }

    def _suspension(self) -> Document:
        spec, wheels = self._spec, 2 * self._count
        sprung = spec.mass * (1 - _ROAD_WHEELS - (1 - _HUNG_TRACK) * _TRACKS)
        climb = math.atan2(self._end_z, self._end_x - spec.track_length / 2)
        load = (sprung * GRAVITY + 4 * self._tension * math.sin(climb)) / wheels
        rate = self._value("spring_rate", sprung / wheels * _BOUNCE**2 * 4.6 / spec.track_length, "N/m")
        travel = self._value("travel", 2.5 * load / rate, "m")
        bump_length = self._value("bump_length", 0.05 * travel, "m")
        if load / rate > min(travel - bump_length, spec.track_length / 4):
            raise Refusal(
                f"the weight alone would compress each of {wheels} springs of {rate:.4g} N/m by {load / rate:.3g} m, "
                "onto its stop; stiffen them or lengthen their travel",
                ("spring_rate" if spec.spring_rate else "travel",),
            )
        mass = self._value("road_wheel_mass", _ROAD_WHEELS * spec.mass / wheels, "kg")
        return {
            "component": "sprung-wheel",
            "x": np.linspace(spec.track_length / 2, -spec.track_length / 2, self._count).tolist(),
            "z": 0.0,
            "radius": self._wheel,
            "wheel_mass": (1 - _CARRIER) * mass,
            "carrier_mass": _CARRIER * mass,
            "static_load": load,
            "spring_rate": rate,
            "damping_rate": self._value(
                "damping_rate", 2 * _DAMPING_RATIO * math.sqrt(rate * sprung / wheels), "N s/m"
            ),
            "preload": self._value("spring_preload", 0.0, "N"),
            "travel": travel,
            "bump_length": bump_length,
            "bump_stiffness": self._value("bump_stiffness", 2 * load / bump_length, "N/m"),
        }

    def _loop_length(self) -> float:
        """Of the pins' path. The perimeter of a convex figure is the integral of its support (Cauchy)."""
        half, low = self._spec.track_length / 2, self._wheel + self._thickness / 2
        x, z, radii = np.array(
            [(sign * half, 0.0, low) for sign in (1, -1)]
            + [(sign * self._end_x, self._end_z, self._sprocket) for sign in (1, -1)]
        ).T
        angles = np.linspace(0, 2 * math.pi, 720, endpoint=False)[:, None]
        return float(2 * math.pi * (x * np.cos(angles) + z * np.sin(angles) + radii).max(axis=1).mean())
