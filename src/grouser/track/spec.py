"""Links, teeth and contacts, as vehicle and component files describe them."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import model_validator

from grouser.files.errors import Refusal
from grouser.files.specs import (
    Angle,
    DataFile,
    Inertias,
    Length,
    Mass,
    Ratio,
    Size,
    Spec,
    Stiffness,
    entries,
    quantity,
    whole,
)

Gap = Annotated[float, quantity("m", least=0)]
AngularStiffness = Annotated[float, quantity("N m/rad", least=0)]
AngularDamping = Annotated[float, quantity("N m s/rad", least=0)]
Role = Literal["road wheel", "idler", "roller", "sprocket"]


class ShoeSpec(Spec):
    """The `[link]` table of a link component. Heights are from the link's centre of gravity."""

    mass: Mass
    inertia: Inertias
    thickness: Size
    pin_height: Length = 0.0
    pin_radius: Size
    guide_height: Size
    grouser_height: Gap = 0.0
    grouser_count: Annotated[int, whole(1, 3)] = 1

    @model_validator(mode="after")
    def _check_guide(self) -> Self:
        if self.guide_height <= self.thickness / 2:
            raise Refusal(
                f"the guide tooth must stand above the wheels' path, which is {self.thickness / 2:g} m above "
                "the link's middle; make it higher",
                ("guide_height",),
            )
        return self


class JointSpec(Spec):
    stiffness: Annotated[tuple[Stiffness, Stiffness, Stiffness], entries("x", "y", "z")]
    angular_stiffness: Annotated[
        tuple[AngularStiffness, AngularStiffness, AngularStiffness], entries("roll", "hinge", "yaw")
    ]
    damping_ratio: Ratio
    angular_damping_ratio: Ratio
    hinge_damping: AngularDamping | None = None
    preload: Annotated[float, quantity("N")] | None = None
    torque_preload: Annotated[float, quantity("N m")] = 0.0
    friction: Annotated[float, quantity("N m", least=0)] = 0.0
    friction_stiffness: AngularStiffness = 0.0
    friction_damping: AngularDamping = 0.0


class ConnectorSpec(Spec):
    length: Size  # between its two pins
    mass: Mass
    inertia: Inertias


@dataclass(frozen=True)
class LinkSpec:
    pitch: float
    width: float
    shoe: ShoeSpec
    joint: JointSpec
    connector: ConnectorSpec | None

    @property
    def pin_spacing(self) -> float:
        """Of a connector's two pins; zero for a single-pin track."""
        return self.connector.length if self.connector else 0.0

    @property
    def chords(self) -> tuple[float, ...]:
        """The distances from pin to pin within one pitch."""
        return (self.pitch - self.pin_spacing, self.pin_spacing) if self.connector else (self.pitch,)

    @property
    def mass(self) -> float:
        return self.shoe.mass + (self.connector.mass if self.connector else 0.0)

    @property
    def pins_to_wheel_path(self) -> float:
        return self.shoe.thickness / 2 - self.shoe.pin_height


class TeethSpec(Spec):
    teeth: Annotated[int, whole(5, 100)]
    pitch_ratio: Annotated[float, quantity("", least=0.9, most=1.1)] = 1.0
    initial_angle: Angle | None = None
    # A generated profile
    tooth_height: Size | None = None
    seat_radius: Size | None = None
    pressure_angle: Annotated[float, quantity("rad", least=0, most=math.radians(40))] = math.radians(12)
    # Profiles from files
    tooth_profile: DataFile | None = None
    pin_profile: DataFile | None = None
    interpolation: Literal["straight", "spline"] = "straight"

    @model_validator(mode="after")
    def _check_profile(self) -> Self:
        for key in self.model_fields_set & {"tooth_height", "seat_radius", "pressure_angle"}:
            if self.tooth_profile:
                raise Refusal("this has no effect beside tooth_profile; remove one of them", (key,))
        if "interpolation" in self.model_fields_set and not (self.tooth_profile or self.pin_profile):
            raise Refusal(
                "this has no effect without tooth_profile or pin_profile; remove it", ("interpolation",)
            )
        return self


class BandSpec(Spec):
    """The running gear's internal resistance on a band, over the vehicle's weight. Links make their own."""

    resistance: Annotated[float, quantity("", least=0, most=0.5)] | None = None
    resistance_per_speed: Annotated[float, quantity("s/m", least=0, most=0.1)] | None = None


class ContactSpec(Spec):
    """A stiffness that is left out is the one in `_REFERENCE_STIFFNESS`, scaled to the vehicle."""

    ground_stiffness: Stiffness | None = None
    ground_damping_ratio: Ratio = 0.2
    sprocket_stiffness: Stiffness | None = None
    sprocket_damping_ratio: Ratio = 0.2
    sprocket_friction: Ratio = 0.2
    wheel_stiffness: Stiffness | None = None
    wheel_damping_ratio: Ratio = 0.2
    wheel_friction: Ratio = 0.5
    idler_stiffness: Stiffness | None = None
    idler_damping_ratio: Ratio = 0.2
    roller_stiffness: Stiffness | None = None
    roller_damping_ratio: Ratio = 0.2
    guide_stiffness: Stiffness | None = None
    guide_damping_ratio: Ratio = 0.2

    def law(self, contact: str, scale: float) -> tuple[float, float]:
        """The stiffness and damping ratio of one of the contacts."""
        stiffness = getattr(self, f"{contact}_stiffness") or _REFERENCE_STIFFNESS[contact] * scale
        return stiffness, getattr(self, f"{contact}_damping_ratio")


# N/m, from the Universal Mechanism manual (table 18.22). The guides are a tenth of its value, which gives
# force spikes of meganewtons in turns as a link that is off line meets a wheel.
_REFERENCE_STIFFNESS = {
    "ground": 1e8,
    "sprocket": 1e7,
    "wheel": 1e6,
    "idler": 1e6,
    "roller": 1e6,
    "guide": 1e7,
}
