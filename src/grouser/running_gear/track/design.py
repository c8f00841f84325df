"""One track as designed: its links and wheels, and the constants of their contacts."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from grouser.contact.effects import Effects
from grouser.contact.shear_distance import Rolling, ShearLaw
from grouser.contact.soil.packing import Tread
from grouser.files.errors import KeyPath
from grouser.multibody.packing import PackedTree
from grouser.numerics.structs import Array, Table
from grouser.running_gear.track.contact_points import NEXT_TO_NOTHING, pad_points
from grouser.running_gear.track.spec import ContactSpec, LinkSpec, Role, WheelLossSpec
from grouser.running_gear.track.sprocket import Sprocket

# Of the pitch. The gaps between smooth pads dig as grousers of this height would; estimated.
_SMOOTH_PAD = 1 / 8
_CONTACT_OF: dict[Role, str] = {
    "road wheel": "wheel",
    "idler": "idler",
    "roller": "roller",
    "sprocket": "sprocket",
}
_SHEAR_SHARE = 0.022  # the default shear distance, over the ground length squared over the gauge
# The greatest ground length over gauge that counts. A longer vehicle cannot steer by skidding.
_MOST_SLENDER = 2.0
# Pa of the sprung weight on the ground. Below this the shear distance falls in proportion, as the shear of rubber does.
_FULL_PRESSURE = 30e3
# In pitches: how far links scrub before their friction turns, and the rolling over which they forget its direction.
_PLAY, _MEMORY = 0.03, 8.0
_MOST_DEBT = 0.2  # of a road wheel's load times that play, which one point of a pad may give back
# A pad's area over pitch x width, and its height over the pitch. They are estimates, after the M113's.
_PAD_SHARE, _PAD_HEIGHT = 0.4, 0.13
# Pa over a belt's width and thickness; estimated. A wheel bears on part of that, and its coat gives too.
_BELT_MODULUS = 1.5e6


def damping_of(ratio: float, stiffness: float, inertia: float) -> float:
    return 2 * ratio * math.sqrt(stiffness * inertia)


def area_stiffness(stiffness: float, load: float, radius: float) -> float:
    """Give the stiffness, in N/m2, of a wheel that has this `stiffness` under this `load` on a plane."""
    return math.sqrt(stiffness**3 / (12 * load * radius))


@dataclass(frozen=True)
class TrackWheel:
    name: str
    role: Role
    path: KeyPath  # of its table within a side of the track
    body: int
    radius: float  # the sprocket's is its pitch radius
    width: float
    losses: WheelLossSpec


@dataclass(frozen=True, eq=False)
class TrackDesign:
    name: str  # such as left or rear_right
    y: float  # m, of its middle plane
    link: LinkSpec
    sprocket: Sprocket
    wheels: list[TrackWheel]  # the sprocket first
    contact: ContactSpec
    stiffness_scale: float
    wheel_load: float  # N, on a road wheel at rest
    guard_height: float  # m, in the vehicle's frame; infinite without a guard
    carrier: int = 0  # the body that its wheels are mounted on
    sign: int = 1  # 1 for the left track of a pair, -1 for the right, and 0 for a single track
    is_driven: bool = True

    def _contact_law(self, contact: str) -> tuple[float, float]:
        """Give a contact's stiffness and damping ratio. A belt's default is that of a layer of rubber."""
        stiffness, ratio = self.contact.law(contact, self.stiffness_scale)
        if not self.link.is_belt or getattr(self.contact, f"{contact}_stiffness"):
            return stiffness, ratio
        layer = _BELT_MODULUS * self.link.width / self.link.shoe.thickness  # N/m2
        radii = [wheel.radius for wheel in self.wheels if _CONTACT_OF[wheel.role] == contact]
        if radii:  # this inverts `area_stiffness`
            return math.cbrt(12 * self.wheel_load * min(radii) * layer**2), ratio
        return layer * self.link.pitch * (2.0 if contact == "ground" else 0.5), ratio

    def spring_damper(self, contact: str) -> tuple[float, float]:
        """Give the stiffness and damping of a contact with one link."""
        stiffness, ratio = self._contact_law(contact)
        return stiffness, damping_of(ratio, stiffness, self.link.shoe.mass)

    def tooth_spring_damper(self) -> tuple[float, float]:
        """Give the stiffness and damping of one pin on a tooth.

        The damping ratio refers to the lighter body that carries a pin.
        """
        stiffness, ratio = self._contact_law("sprocket")
        mass = min(piece.mass for piece in (self.link.shoe, self.link.connector) if piece)
        return stiffness, damping_of(ratio, stiffness, mass)

    def wheel_constants(self, wheel: TrackWheel) -> dict[str, float]:
        shared = {"body": wheel.body, "half_width": wheel.width / 2}
        if wheel.role == "sprocket" and self.link.is_belt:
            return shared | self._drive_wheel_constants()
        if wheel.role == "sprocket":
            return shared | {"radius": wheel.radius - self.link.pins_to_wheel_path}
        stiffness, damping = self.spring_damper(_CONTACT_OF[wheel.role])
        return shared | {
            "radius": wheel.radius,
            "area_stiffness": area_stiffness(stiffness, self.wheel_load, wheel.radius),
            "damping": damping,
            "creep_damping": damping_of(0.5, stiffness, self.link.shoe.mass),
        }

    def _drive_wheel_constants(self) -> dict[str, float]:
        """Give the tire of a belt's drive wheel. Its friction is a law of its own.

        The segments lie round it as a polygon, which is as long as the cords' circle if it touches a smaller one.
        """
        link, radius = self.link, self.sprocket.pitch_radius
        stiffness, damping = self.spring_damper("sprocket")
        return {
            "radius": link.pitch / (2 * math.tan(link.pitch / (2 * radius))) - link.pins_to_wheel_path,
            "area_stiffness": area_stiffness(stiffness, self.wheel_load, radius),
            "damping": damping,
        }

    def wheel_stiffness(self, wheel: TrackWheel) -> float:
        return self.spring_damper(_CONTACT_OF[wheel.role])[0]

    def static_give(self, wheel: TrackWheel, tension: float) -> float:
        """Estimate how far, in m, links sink into the wheel's tire at rest."""
        if wheel.role == "road wheel":
            return 1.5 * self.wheel_load / self.wheel_stiffness(wheel)
        if wheel.role == "idler":
            return tension / (wheel.radius * self.wheel_constants(wheel)["area_stiffness"])
        return 0.0

    def guide_constants(self) -> dict[str, float]:
        shoe = self.link.shoe
        stiffness, damping = self.spring_damper("guide")
        roll_stiffness = self.contact.guide_roll_stiffness or stiffness * self.link.pitch**2
        return {
            "height": shoe.guide_height,
            "stiffness": stiffness,
            "damping": damping,
            "roll_stiffness": roll_stiffness,
            "roll_damping": damping_of(self.contact.guide_damping_ratio, roll_stiffness, shoe.inertia[0]),
            "ramp": (shoe.guide_height - shoe.thickness / 2) * 2 / 3,
        }

    def bushing_constants(self) -> dict[str, Array | float]:
        """Give a joint's stiffnesses and dampings. Damping ratios refer to the lighter of the two bodies."""
        joint, pieces = self.link.joint, [piece for piece in (self.link.shoe, self.link.connector) if piece]
        mass, inertia = (
            min(piece.mass for piece in pieces),
            np.min([piece.inertia for piece in pieces], axis=0),
        )
        angular_damping = 2 * joint.angular_damping_ratio * np.sqrt(inertia * joint.angular_stiffness)
        if joint.hinge_damping is not None:
            angular_damping[1] = joint.hinge_damping
        return {
            "stiffness": np.array(joint.stiffness),
            "damping": 2 * joint.damping_ratio * np.sqrt(mass * np.array(joint.stiffness)),
            "angular_stiffness": np.array(joint.angular_stiffness),
            "angular_damping": angular_damping,
            "torque_preload": joint.torque_preload,
            "friction_limit": joint.friction,
            "friction_stiffness": joint.friction_stiffness if joint.friction else 0.0,
            "friction_damping": joint.friction_damping if joint.friction else 0.0,
        }

    @property
    def dig_height(self) -> float:
        """The depth in m of the layer of soil that the track drags along when it slides."""
        return max(self.link.shoe.grouser_height, _SMOOTH_PAD * self.link.pitch)

    def digging(self, tree: PackedTree, ground_run: tuple[int, int]) -> tuple[float, float]:
        """Give that depth, and the length on the ground between these two bodies, both in m."""
        rear, front = (tree.bodies[body].centre[0] for body in ground_run)
        return self.dig_height, max(float(front - rear), self.link.pitch)

    @property
    def tip_area(self) -> float:
        """The m2 of a link's grousers, each a third as thick as it is high, and at most a tenth of the pitch."""
        link, shoe = self.link, self.link.shoe
        if link.is_belt and shoe.grouser_height and shoe.pad_area:
            return shoe.pad_area
        return shoe.grouser_count * min(shoe.grouser_height / 3, link.pitch / 10) * link.width

    def tread(self, tree: PackedTree, ground_run: tuple[int, int]) -> Tread:
        link, shoe = self.link, self.link.shoe
        return Tread(
            self.pad_points(),
            link.pitch,
            link.width,
            shoe.grouser_height,
            max(self.tip_area, NEXT_TO_NOTHING * link.pitch * link.width if link.contact_points else 0.0),
            *self.digging(tree, ground_run),
        )

    def pad(self) -> tuple[float, float]:
        """Give the area in m2 on which a link stands on firm ground, and the height in m by which that stands out.

        In soil, grousers count as buried.
        """
        link, shoe = self.link, self.link.shoe
        if shoe.grouser_height:
            area, height = self.tip_area, 0.0
        else:
            area, height = _PAD_SHARE * link.pitch * link.width, _PAD_HEIGHT * link.pitch
        return shoe.pad_area or area, height if shoe.pad_height is None else shoe.pad_height

    def pad_points(self) -> Array:
        return pad_points(self.link, self.sign or 1)


@dataclass(frozen=True, eq=False)
class InstalledTrack:
    """A track's design with what follows from the rest of its vehicle."""

    design: TrackDesign
    ground_run: tuple[
        int, int
    ]  # the bodies of the rear and the front wheel between which it lies on the ground
    ground_length: float  # m
    tensioner: int | None  # its place among the force elements
    tension: float  # N, that is wanted at rest
    is_tension_set: bool  # by the tensioner's elongation or the joints' preload, so that it is not sought
    tension_error: Callable[[str], Exception]  # blames the file for a tension that cannot be reached
    has_losses: bool  # whether `effects.running_losses` is on

    @property
    def shear_distance(self) -> float:
        """The m of sliding over which its grip on firm ground builds up.

        A pad slides about L^2/R in a turn of radius R, and the measured turning moment depends on R over the gauge.
        """
        design, length = self.design, self.ground_length
        if design.contact.shear_distance is not None:
            return design.contact.shear_distance
        weight = design.wheel_load * sum(wheel.role == "road wheel" for wheel in design.wheels)
        pressure = weight / (length * design.link.width)
        gauge = max(2 * abs(design.y), length / _MOST_SLENDER)
        return _SHEAR_SHARE * length**2 / gauge * min(1.0, pressure / _FULL_PRESSURE)

    def shear_law(self, effects: Effects) -> Table[ShearLaw]:
        distance = self.shear_distance if effects.shear_distance else 0.0
        play = min(_PLAY * self.design.link.pitch, distance)
        return Table(
            ShearLaw,
            distance=distance,
            ground_length=self.ground_length,
            play=play,
            memory=_MEMORY * self.design.link.pitch,
            most_debt=_MOST_DEBT * self.design.wheel_load * play,
            rolling=Table(Rolling),
        )
