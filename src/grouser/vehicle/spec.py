"""The vehicle file, and the bodies that it and components declare."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, model_validator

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
from grouser.track.chain import MOST_LINKS
from grouser.track.spec import BandSpec, ContactSpec, TeethSpec
from grouser.vehicle.shapes import Shape

FORMAT = 1
MOST_BODIES = 600
_MOST_POINTS = 50

Tables = dict[Name, dict[str, Any]]
Product = Annotated[float, quantity("kg m2")]
Positions = Annotated[list[Length], ONE_OR_MORE, Field(min_length=1, max_length=MOST_BODIES)]


class _MassSpec(Spec):
    mass: Mass
    inertia: Inertias | None = None
    inertia_products: Annotated[tuple[Product, Product, Product], entries("xy", "xz", "yz")] = (0.0, 0.0, 0.0)
    size: Annotated[tuple[Size, Size, Size], entries("length", "width", "height")] | None = None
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
        """The products are the tensor's own entries, such as minus the integral of x z dm."""
        squares = np.square(self.size or (0.0, 0.0, 0.0))
        xx, yy, zz = self.inertia or self.mass * (squares.sum() - squares) / 12
        xy, xz, yz = self.inertia_products
        return np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])


class HullSpec(_MassSpec):
    centre: Point
    drag_coefficient: Ratio = 1.0
    frontal_area: Annotated[float, quantity("m2", least=0)] | None = None


class WheelSpec(Spec):
    radius: Size
    width: Size


class BodySpec(_MassSpec):
    parent: str = "mount"
    joint: JointKind = "revolute"
    at: Point = (0.0, 0.0, 0.0)
    axis: Annotated[tuple[Factor, Factor, Factor], entries("x", "y", "z")] = (0.0, 1.0, 0.0)
    centre: Point | None = None
    wheel: WheelSpec | None = None

    @model_validator(mode="after")
    def _check_joint(self) -> Self:
        if np.linalg.norm(self.axis) < 1e-9:
            raise Refusal("give a direction, such as [0, 1, 0]", ("axis",))
        if self.joint == "fixed" and "axis" in self.model_fields_set:
            raise Refusal("this has no effect on a fixed joint; remove it", ("axis",))
        is_on_axle = self.joint == "revolute" and self.axis == (0, 1, 0) and self.centre in (None, self.at)
        if self.wheel and not is_on_axle:
            raise Refusal(
                "a wheel turns about its own centre on axis [0, 1, 0]; remove joint, axis and centre"
            )
        return self


class MountSpec(Spec):
    """A component at a place. Keys that are not listed here are its parameters."""

    model_config = ConfigDict(extra="allow")
    component: str


class LinkMount(MountSpec):
    component: str = "bushing-link"
    pitch: Size
    width: Size


class SprocketMount(MountSpec, TeethSpec):
    model_config = ConfigDict(extra="allow")
    component: str = "sprocket"
    x: Length
    z: Length


class IdlerMount(MountSpec):
    component: str = "slider-idler"
    x: Length
    z: Length


class StationsMount(MountSpec):
    x: Positions
    z: Positions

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
    at: Point
    parent: str = "hull"


class PointSpec(Spec):
    """A list alone is a place on the hull."""

    at: Point
    body: str = "hull"


def _point_table(value: Any) -> Any:
    return value if isinstance(value, dict) else {"at": value}


class SideSpec(Spec):
    """One track: the `[track]` table, with `[track.left]` or `[track.right]` laid over it."""

    gauge: Size
    links: Annotated[int, whole(1, MOST_LINKS)] | None = None
    tension: Annotated[float, quantity("N", above=0)] | None = None
    guard_height: Length | None = None
    interleaved: bool = False
    link: LinkMount
    sprocket: SprocketMount
    idler: IdlerMount | None = None
    suspension: Annotated[list[SuspensionMount], ONE_OR_MORE, Field(min_length=1)]
    rollers: Annotated[list[RollerMount], ONE_OR_MORE] = []
    contact: ContactSpec = ContactSpec.model_construct()
    band: BandSpec = BandSpec.model_construct()
    forces: Tables = {}


class VehicleSpec(Spec):
    format: int = FORMAT
    name: str | None = None
    description: str = ""
    power: Annotated[float, quantity("W", above=0)] | None = None  # of the engine; it sizes a driveline
    max_torque: Annotated[float, quantity("N m", above=0)] | None = (
        None  # of all sprockets or wheels, without one
    )
    tracks: Literal["links", "band"] | None = None  # the model that it runs on, unless a scenario chooses
    hull: HullSpec
    track: dict[str, Any] | None = None
    wheels: dict[str, Any] | None = None
    parts: dict[Name, PartMount] = {}
    points: Annotated[
        dict[Name, Annotated[PointSpec, BeforeValidator(_point_table)]], Field(max_length=_MOST_POINTS)
    ] = {}
    bodies: Tables = {}
    forces: Tables = {}
    components: dict[str, dict[str, Any]] = {}

    @model_validator(mode="after")
    def _check_running_gear(self) -> Self:
        if self.track is None and self.wheels is None:
            raise Refusal("this is missing; add it, or [wheels] for a wheeled vehicle", ("track",))
        if self.track is not None and self.wheels is not None:
            raise Refusal("a vehicle has either a track or wheels; remove one of them", ("wheels",))
        if self.track is None and self.tracks:
            raise Refusal("this has no effect on a wheeled vehicle; remove it", ("tracks",))
        return self
