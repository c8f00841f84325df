"""The vehicle file, and the bodies that it and components declare."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, StrictBool, model_validator

from grouser.files.errors import Refusal
from grouser.files.specs import (
    ONE_OR_MORE,
    Factor,
    Inertias,
    Length,
    Mass,
    Name,
    Point,
    Ratio,
    Size,
    Spec,
    entries,
    quantity,
    whole,
)
from grouser.multibody.packing import JointKind
from grouser.numerics.structs import Array
from grouser.running_gear.axles.steering import SteeringSpec
from grouser.running_gear.track.contact_points import MOST_CONTACT_POINTS
from grouser.running_gear.track.limits import MOST_LINKS
from grouser.running_gear.track.spec import BandSpec, ContactSpec, TeethSpec, WheelLossSpec
from grouser.vehicle.assembling.path_spec import AnyPath
from grouser.vehicle.assembling.sensor_spec import MOST_SENSORS, AnySensor, with_kinds
from grouser.vehicle.assembling.shapes import Shape

FORMAT = 1
MOST_BODIES = 600
_MOST_POINTS = 50

Tables = dict[Name, dict[str, Any]]
Product = Annotated[float, quantity("kg m2")]
Positions = Annotated[list[Length], ONE_OR_MORE, Field(min_length=1, max_length=MOST_BODIES)]


class _MassSpec(Spec):
    mass: Mass  # of this body alone
    inertia: Inertias | None = None  # about the centre of gravity; or give `size`
    # the tensor's other entries
    inertia_products: Annotated[tuple[Product, Product, Product], entries("xy", "xz", "yz")] = (0.0, 0.0, 0.0)
    # of an even box, which gives the inertia
    size: Annotated[tuple[Size, Size, Size], entries("length", "width", "height")] | None = None
    # to draw, and to touch the ground
    shapes: Annotated[list[Shape], ONE_OR_MORE, Field(max_length=100)] = []

    @model_validator(mode="after")
    def _check_inertia(self) -> Self:
        if (self.inertia is None) == (self.size is None):
            raise Refusal(
                "give either inertia = [xx, yy, zz], or size = [length, width, height] of an even box"
            )
        moments = np.linalg.eigvalsh(self.inertia_tensor())
        # The allowance is for published figures that are rounded, or that include a shaft's spin inertia.
        if moments[0] <= 0 or moments[2] > 1.1 * (moments[0] + moments[1]):
            raise Refusal(
                "no body has this inertia: each moment is at most the sum of the other two", ("inertia",)
            )
        return self

    def inertia_tensor(self) -> Array:
        """Give the tensor, in kg m2. The products are its own entries, such as minus the integral of x z dm."""
        squares = np.square(self.size or (0.0, 0.0, 0.0))
        xx, yy, zz = self.inertia or self.mass * (squares.sum() - squares) / 12
        xy, xz, yz = self.inertia_products
        return np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])


class HullSpec(_MassSpec):
    centre: Point  # of gravity
    drag_coefficient: Ratio = 1.0  # in air
    # for the drag; default: estimated as width x height, or as the gauge squared
    frontal_area: Annotated[float, quantity("m2", least=0)] | None = None


class WheelSpec(WheelLossSpec):
    radius: Size  # of its rim
    width: Size  # of its rim


class BodySpec(_MassSpec):
    parent: str = "mount"  # another body, or `mount`: what the component is on
    joint: JointKind = "revolute"  # to its parent, which goes by this body's name
    at: Point = (0.0, 0.0, 0.0)  # the joint's place
    axis: Annotated[tuple[Factor, Factor, Factor], entries("x", "y", "z")] = (0.0, 1.0, 0.0)  # of the joint
    centre: Point | None = None  # of gravity; default: `at`
    wheel: WheelSpec | None = None  # makes it run on the track
    # that an upright prismatic joint follows; it describes a left wheel, and is mirrored for a body on the right
    path: AnyPath | None = None

    @model_validator(mode="after")
    def _check_joint(self) -> Self:
        if np.linalg.norm(self.axis) < 1e-9:
            raise Refusal("give a direction, such as [0, 1, 0]", ("axis",))
        if self.joint == "fixed" and "axis" in self.model_fields_set:
            raise Refusal("this has no effect on a fixed joint; remove it", ("axis",))
        if self.path and (self.joint != "prismatic" or any(self.axis[:2])):
            raise Refusal('a path needs joint = "prismatic" and axis = [0, 0, 1] or [0, 0, -1]', ("path",))
        is_on_axle = self.joint == "revolute" and self.axis == (0, 1, 0) and self.centre in (None, self.at)
        if self.wheel and not is_on_axle:
            raise Refusal(
                "a wheel turns about its own centre on axis [0, 1, 0]; remove joint, axis and centre"
            )
        return self


class MountSpec(Spec):
    """A component at a place. Keys that are not listed here are its parameters."""

    model_config = ConfigDict(extra="allow")
    component: str  # a name or a file


class LinkMount(MountSpec):
    component: str = "bushing-link"
    # from one link to the next, which links need; default: for a belt, segments that suit its wheels
    pitch: Size | None = None
    width: Size  # of the track
    # on which a link stands, from the middle of its outer face: forward, outward and down; default: the middles of
    # the face's quarters, or the grousers' tips
    contact_points: (
        Annotated[
            list[Annotated[tuple[Length, Length, Length], entries("forward", "outward", "down")]],
            Field(min_length=1, max_length=MOST_CONTACT_POINTS),
        ]
        | None
    ) = None


class SprocketMount(MountSpec, TeethSpec):
    model_config = ConfigDict(extra="allow")
    component: str = "sprocket"
    x: Length  # of its axle
    z: Length  # of its axle


class IdlerMount(MountSpec):
    component: str = "slider-idler"
    x: Length  # of its axle
    z: Length  # of its axle


class StationsMount(MountSpec):
    x: Positions  # of each station
    z: Positions  # of all stations, or of each

    @model_validator(mode="after")
    def _check_heights(self) -> Self:
        if len(self.z) not in (1, len(self.x)):
            raise Refusal(f"give one height for all stations, or one for each of the {len(self.x)}", ("z",))
        return self


class SuspensionMount(StationsMount):
    component: str = "torsion-arm"


class RollerMount(StationsMount):
    component: str = "roller"


class PartMount(MountSpec):
    at: Point  # where it is put
    parent: str = "hull"  # the body that carries it


class PointSpec(Spec):
    """A named point of the vehicle. A list alone is a place on the hull."""

    at: Point  # as the vehicle is drawn
    body: str = "hull"  # that carries it


def _point_table(value: Any) -> Any:
    return value if isinstance(value, dict) else {"at": value}


class SideSpec(Spec):
    """One track: the `[track]` table, with the tables of its pair and its side laid over it."""

    gauge: Annotated[float, quantity("m", least=0)]  # between the tracks' middles; zero for a single track
    parent: str = "hull"  # the body that carries it
    offset: Point = (0.0, 0.0, 0.0)  # added to the places of all its wheels, and to its guard's height
    driven: StrictBool = True  # whether the drive turns its sprocket
    # their number; default: the count that moves the idler least
    links: Annotated[int, whole(1, MOST_LINKS)] | None = None
    # the mean round the loop, at rest; default: 15% of the weight that its pair carries, without tracks
    tension: Annotated[float, quantity("N", above=0)] | None = None
    guard_height: Length | None = None  # z of a plane that the links cannot rise above
    interleaved: bool = False  # lets road wheels overlap in the side view
    link: LinkMount  # all links of a track are alike
    sprocket: SprocketMount  # at the front, at the rear or raised
    idler: IdlerMount | None = None  # it tensions the track
    # of the road wheels; several tables may mix kinds
    suspension: Annotated[list[SuspensionMount], ONE_OR_MORE, Field(min_length=1)]
    rollers: Annotated[list[RollerMount], ONE_OR_MORE] = []  # under the top run
    contact: ContactSpec = ContactSpec.model_construct()  # stiffness, damping and friction
    band: BandSpec = BandSpec.model_construct()  # the band's internal resistance
    forces: Tables = {}  # by name, on both sides


class VehicleSpec(Spec):
    format: int = FORMAT  # the version of the file's format
    name: str | None = None  # in results; default: the file's
    description: str = ""  # a line for `grouser list`
    # of the engine; it limits the throttle and sizes a driveline; default: about 14 kW/t
    power: Annotated[float, quantity("W", above=0)] | None = None
    # that all sprockets or wheels together drive with, without a driveline
    max_torque: Annotated[float, quantity("N m", above=0)] | None = None
    # the model that it runs on, unless a scenario chooses; default: `"links"`
    tracks: Literal["links", "band"] | None = None
    hull: HullSpec  # the body that carries all others
    # the left one, whose mirror image is the right; or what `pairs` share
    track: dict[str, Any] | None = None
    wheels: dict[str, Any] | None = None  # axles with tires, beside `track` or in its place
    # default: skid steering if a pair of tracks is driven, and else none
    steering: SteeringSpec | None = None
    # between pairs of tracks, and between them and the axles, behind a driveline's sides; default: `"open"`, or
    # `"locked"` with skid steering
    centre_differential: Literal["open", "locked"] | None = None
    parts: dict[Name, PartMount] = {}  # such as a turret, a boom or a seat
    # at which the ride is measured; a list alone is a place on the hull
    points: Annotated[
        dict[Name, Annotated[PointSpec, BeforeValidator(_point_table)]], Field(max_length=_MOST_POINTS)
    ] = {}
    # by name: IMUs, odometry, GNSS receivers, height scans and lidars
    sensors: Annotated[
        dict[Name, AnySensor], Field(max_length=MOST_SENSORS), BeforeValidator(with_kinds)
    ] = {}
    bodies: Tables = {}  # by name
    forces: Tables = {}  # by name
    components: dict[str, dict[str, Any]] = {}  # by name, in place of files of their own

    @model_validator(mode="after")
    def _check_running_gear(self) -> Self:
        if self.track is None and self.wheels is None:
            raise Refusal("this is missing; add it, or [wheels] for a wheeled vehicle", ("track",))
        if self.track is None and self.tracks:
            raise Refusal("this has no effect on a wheeled vehicle; remove it", ("tracks",))
        return self
