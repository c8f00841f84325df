"""Links, teeth and contacts, as vehicle and component files describe them."""

import math
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Literal, Self

from pydantic import PlainValidator, model_validator

from grouser.files.errors import Refusal
from grouser.files.specs import (
    Angle,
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
from grouser.running_gear.track.outlines import GivenOutline, read_outline

Gap = Annotated[float, quantity("m", least=0)]
AngularStiffness = Annotated[float, quantity("N m/rad", least=0)]
AngularDamping = Annotated[float, quantity("N m s/rad", least=0)]
Share = Annotated[float, quantity("", least=0, most=1)]
Role = Literal["road wheel", "idler", "roller", "sprocket"]


class ShoeSpec(Spec):
    """The `[link]` table of a link component. Heights are from the link's centre of gravity."""

    belt: bool = (
        False  # whether it is a segment of a rubber belt, which has no pins and runs on a drive wheel
    )
    mass: Mass  # of one link
    inertia: Inertias  # about its centre of gravity
    thickness: Size  # from the ground's face to the wheels'
    pin_height: Length = 0.0  # of the hinges, above the link's middle
    pin_radius: Size = 0.0  # where the teeth meet it; default: none, as in a belt
    guide_height: Size  # of the guide tooth's tip, above the link's middle
    grouser_height: Gap = 0.0  # beyond the pad
    grouser_count: Annotated[int, whole(1, 3)] = 1  # on each link
    # that bears on firm ground; default: the grousers' tips, or else 40% of pitch x width, estimated
    pad_area: Annotated[float, quantity("m2", above=0)] | None = None
    # by which that area stands out from the rest of the link; default: 0.13 pitches, estimated, or 0 with grousers
    pad_height: Gap | None = None

    @model_validator(mode="after")
    def _check_guide(self) -> Self:
        if self.belt == bool(self.pin_radius):
            raise Refusal(
                "a belt has no pins; remove it" if self.belt else "this is missing; add it", ("pin_radius",)
            )
        if self.guide_height <= self.thickness / 2:
            raise Refusal(
                f"the guide tooth must stand above the wheels' path, which is {self.thickness / 2:g} m above "
                "the link's middle; make it higher",
                ("guide_height",),
            )
        return self


class JointSpec(Spec):
    stiffness: Annotated[tuple[Stiffness, Stiffness, Stiffness], entries("x", "y", "z")]  # of the bushing
    # of the bushing
    angular_stiffness: Annotated[
        tuple[AngularStiffness, AngularStiffness, AngularStiffness], entries("roll", "hinge", "yaw")
    ]
    damping_ratio: Ratio  # of its translations
    angular_damping_ratio: Ratio  # of its rotations; about the hinge only where no hysteresis acts
    hinge_damping: AngularDamping | None = None  # takes the place of that ratio about the hinge
    loss_factor: Share = 0.15  # of the bushing's rubber, about the hinge; estimated
    # the coefficient by which the hinge's friction grows with the pin's load; default: 0.3 for a dry pin, which has
    # no hinge stiffness, and 0.08 in a bushing, estimated
    pin_friction: Share | None = None
    friction_radius: Size | None = None  # at which that friction acts; default: 0.07 pitches, estimated
    preload: Annotated[float, quantity("N")] | None = None  # that draws each joint together
    torque_preload: Annotated[float, quantity("N m")] = 0.0  # that bends each joint towards the wheels
    friction: Annotated[float, quantity("N m", least=0)] = 0.0  # in the hinge, at any load
    friction_stiffness: AngularStiffness = 0.0  # while that friction sticks
    friction_damping: AngularDamping = 0.0  # while that friction sticks


class WheelLossSpec(Spec):
    """What one of a track's wheels loses as it rolls."""

    hysteresis: Share = 0.1  # the share of the work of pressing its tire in that is lost; estimated
    bearing_friction: Share = 0.002  # the coefficient of its bearing; estimated
    bearing_radius: Size | None = None  # at which that friction acts; default: 0.1 radii, estimated
    # of its seals; default: what drags with 0.001 of a road wheel's load at rest, estimated
    seal_torque: Annotated[float, quantity("N m", least=0)] | None = None


class ConnectorSpec(Spec):
    length: Size  # between its two pins
    mass: Mass  # of one connector
    inertia: Inertias  # about its centre of gravity


@dataclass(frozen=True)
class LinkSpec:
    pitch: float
    width: float
    shoe: ShoeSpec
    joint: JointSpec
    connector: ConnectorSpec | None
    # The user's points of contact, in m: along the track, outward, and down from the middle of the link's face.
    contact_points: tuple[tuple[float, float, float], ...] = ()

    @property
    def is_belt(self) -> bool:
        return self.shoe.belt

    @property
    def pin_spacing(self) -> float:
        """The distance, in m, between a connector's two pins. It is zero for a single-pin track."""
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


_SHAPE_KEYS = {
    "rounded": ("seat_radius", "pressure_angle"),
    "wedge": ("wedge_angle", "tip_angle", "root_radius"),
    **dict.fromkeys(("hollow", "ridged"), ("seat_radius", "wedge_angle", "root_radius", "flank_radius")),
}
GENERATED_TOOTH_KEYS = tuple(dict.fromkeys(chain(("tooth_shape", "tooth_height"), *_SHAPE_KEYS.values())))


class TeethSpec(Spec):
    teeth: Annotated[int, whole(5, 100)] = 0  # their number, which links need; default: none, as for a belt
    # the sprocket's pitch over the track's; from about 1.02 on, a braking track may skip
    pitch_ratio: Annotated[float, quantity("", least=0.9, most=1.1)] = 1.0
    # of a pocket, from the top, before settling; default: a pin in the middle of the wrap
    initial_angle: Angle | None = None
    # of generated teeth: rounded to a blunt point, a wedge with straight flanks, or for two pins a flank of one arc
    # with a hollow or a ridge between the seats
    tooth_shape: Literal["rounded", "wedge", "hollow", "ridged"] = "rounded"
    tooth_height: Size | None = None  # of generated teeth, above the pitch circle; default: 0.32 pitches
    seat_radius: Size | None = None  # of rounded, hollow and ridged teeth; default: 1.2 pin radii
    # between a tooth's two flanks where they leave the seats, for all shapes but rounded
    wedge_angle: Annotated[float, quantity("rad", least=0, most=math.radians(80))] = math.radians(40)
    # that a wedge's tip spans, seen from the axle; default: as wide as the pins' seats allow
    tip_angle: Annotated[float, quantity("rad", least=0, most=math.radians(72))] | None = None
    # of the arc between a wedge's flank and the floor, or of the hollow or ridge; default: to suit the pins
    root_radius: Size | None = None
    flank_radius: Size | None = (
        None  # of hollow and ridged teeth; default: that of a pin's way out of its seat
    )
    # of rounded teeth
    pressure_angle: Annotated[float, quantity("rad", least=0, most=math.radians(40))] = math.radians(12)
    # x and z of one pocket, from tooth to tooth; the origin is on the pitch circle in its middle, with z
    # outward; default: generated
    tooth_profile: Annotated[GivenOutline, PlainValidator(read_outline)] | None = None
    # x and z of a convex outline round the pin's axis, in the link's axes; default: a circle of `pin_radius`
    pin_profile: Annotated[GivenOutline, PlainValidator(read_outline)] | None = None
    interpolation: Literal["straight", "spline"] = "straight"  # for both outlines

    @model_validator(mode="after")
    def _check_profile(self) -> Self:
        own = ("tooth_shape", "tooth_height", *_SHAPE_KEYS[self.tooth_shape])
        for key in filter(self.model_fields_set.__contains__, GENERATED_TOOTH_KEYS):
            if self.tooth_profile:
                raise Refusal("this has no effect beside tooth_profile; remove one of them", (key,))
            if key not in own:
                raise Refusal(
                    f'tooth_shape = "{self.tooth_shape}" takes {", ".join(own[1:])}; remove this, or give another '
                    "shape",
                    (key,),
                )
        if "interpolation" in self.model_fields_set and not (self.tooth_profile or self.pin_profile):
            raise Refusal(
                "this has no effect without tooth_profile or pin_profile; remove it", ("interpolation",)
            )
        return self


class DriveWheelSpec(Spec):
    """The keys of `[track.sprocket]` for a belt, in place of those of the teeth."""

    radius: Size  # of the drive wheel's rim, on which the belt's inner face lies
    drive: Literal["friction", "lugs"]  # how the wheel drives the belt; lugs do not slip
    # the coefficient between rim and belt, for a friction drive; the default is estimated
    friction: Annotated[float, quantity("", above=0, most=2)] = 0.5

    @model_validator(mode="after")
    def _check_friction(self) -> Self:
        if self.drive == "lugs" and "friction" in self.model_fields_set:
            raise Refusal(
                'this has no effect with lugs; remove it, or give drive = "friction"', ("friction",)
            )
        return self


class BandSpec(Spec):
    """The running gear's internal resistance on a band, over the vehicle's weight. Links make their own."""

    # the force over the weight; default: that of the track's pins, bushings, tires and bearings
    resistance: Annotated[float, quantity("", least=0, most=0.5)] | None = None
    # its growth with speed; default: that of the links' impacts on wheels and teeth
    resistance_per_speed: Annotated[float, quantity("s/m", least=0, most=0.1)] | None = None


class ContactSpec(Spec):
    """The track's contacts. A stiffness that is left out is that of `_REFERENCE_STIFFNESS`, scaled to the vehicle.

    For a belt it follows from the belt's rubber instead.
    """

    ground_stiffness: Stiffness | None = None  # of one link on firm ground; default: 1e8 N/m, scaled
    ground_damping_ratio: Ratio = 0.2  # of that contact
    # of sliding, over which a rolling track gains 63% of its grip on firm ground; default: from the ground length, the
    # gauge and the ground pressure
    shear_distance: Annotated[float, quantity("m", least=0, most=0.5)] | None = None
    sprocket_stiffness: Stiffness | None = None  # of one pin on a tooth; default: 1e7 N/m, scaled
    sprocket_damping_ratio: Ratio = 0.2  # of that contact
    sprocket_friction: Ratio = 0.2  # of that contact
    # of a road wheel on the links, under its static load; default: 1e6 N/m, scaled
    wheel_stiffness: Stiffness | None = None
    wheel_damping_ratio: Ratio = 0.2  # of that contact
    wheel_friction: Ratio = 0.5  # of road wheels, idlers and rollers on the links
    idler_stiffness: Stiffness | None = None  # of the idler on the links; default: 1e6 N/m, scaled
    idler_damping_ratio: Ratio = 0.2  # of that contact; if left out, 0.05 beside the tire's hysteresis
    roller_stiffness: Stiffness | None = None  # of a roller on the links; default: 1e6 N/m, scaled
    roller_damping_ratio: Ratio = 0.2  # of that contact; if left out, 0.05 beside the tire's hysteresis
    guide_stiffness: Stiffness | None = None  # of a guide tooth against a wheel; default: 1e7 N/m, scaled
    guide_damping_ratio: Ratio = 0.2  # of that contact
    # of a link that tilts sideways against a wheel; default: guide_stiffness times the pitch squared, which is far
    # more than a wheel's tire gives
    guide_roll_stiffness: Annotated[float, quantity("N m/rad", above=0)] | None = None

    def law(self, contact: str, scale: float) -> tuple[float, float]:
        """Give the stiffness and damping ratio of one of the contacts."""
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
