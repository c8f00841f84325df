"""Finding all that has the shape of a wheel, whatever it is called. Other modules decide what it is for."""

import math
import re
from dataclasses import dataclass, field

import numpy as np

from grouser.numerics.structs import Array
from grouser.vehicle.importers.urdf.robot import PARALLEL, LinkShape, Robot, UrdfLink, mass_properties

_WIDEST = 4.0  # radii; what is longer is a shaft or a tube
_OFF_AXIS = 0.2  # radii by which a wheel's middle may miss its joint's axis
_OVERHANG = 1.25  # radii from the axis, beyond which a shape makes its link an arm and not a wheel
_DISC_GYRATION = 0.72  # radii, about the axle: that of an even disc, with a little more at the rim
_USUAL_WIDTH = 0.65  # radii
_USUAL_RADIUS = 0.15  # of the robot's largest extent
_SMALLEST = 0.03  # of that usual radius; what is smaller marks a frame
_CASTER = re.compile("cast[eo]r", re.IGNORECASE)
_WHEEL = re.compile("wheel|tire|tyre", re.IGNORECASE)


@dataclass(eq=False)
class RoundPart:
    link: UrdfLink  # whose joint it turns on, or that it is a shape of
    centre: Array
    axis: Array | None  # a ball without a joint has none
    radius: float  # m
    width: float
    spins: bool  # on a joint of its own
    shapes: list[LinkShape] = field(default_factory=list)  # that it stands for
    is_ball: bool = False
    radius_from: str = ""  # what its radius is estimated from, if no shape gives it
    is_width_known: bool = True
    is_end: bool = False  # of a box that stands for a whole track

    @property
    def bottom(self) -> float:
        return float(self.centre[2]) - self.radius

    @property
    def is_across(self) -> bool:
        return self.axis is None or abs(self.axis[1]) > PARALLEL

    @property
    def own_links(self) -> list[UrdfLink]:
        """The links whose mass is this wheel's."""
        link = self.link
        is_alone = len(link.shapes) == len(self.shapes) and not (
            link.children or link.joint.moves or self.is_end
        )
        return link.subtree() if self.spins or is_alone else []

    @property
    def carriers(self) -> list[UrdfLink]:
        """The links with moving joints that carry it, from the nearest on."""
        return self.link.moving_ancestry()[self.spins :]


def is_named_caster(link: UrdfLink) -> bool:
    """Tell whether a link's name says caster. Many a caster is only a box or a mesh, so its shape cannot tell."""
    return any(_CASTER.search(part.name) for part in [link, *link.moving_ancestry()[:2]])


def find_discs(robot: Robot) -> list[RoundPart]:
    places = np.array([link.pose.position for link in robot.links])
    usual = _USUAL_RADIUS * float(np.ptp(places, axis=0).max())
    stated = (
        robot.stated("wheel_radius", "wheelRadius")
        or (robot.stated("wheel_diameter", "wheelDiameter") or 0) / 2
    )
    discs, taken = [], set[UrdfLink]()
    for link in robot.links:
        if link in taken:
            continue
        if link.joint.spins and (disc := _on_joint(link) or _without_shape(link, stated, usual)):
            discs.append(disc)
            taken.update(link.subtree())
        elif link.shapes:
            discs += filter(None, map(_fixed, link.shapes))
        elif not link.joint.moves and (disc := _without_shape(link, stated, usual)):
            discs.append(disc)
    return [disc for disc in discs if disc.radius > max(1e-4, _SMALLEST * usual)]


def _on_joint(link: UrdfLink) -> RoundPart | None:
    """Find the wheel that turns on a link's joint: a round shape on its axis, beyond which nothing stands out."""
    shapes, axis, pivot = (
        [shape for part in link.subtree() for shape in part.shapes],
        link.axis,
        link.pose.position,
    )

    def off_axis(shape: LinkShape) -> float:
        return float(np.linalg.norm(np.cross(shape.pose.position - pivot, axis)))

    own = [shape for shape in shapes if shape.link.moving_ancestry()[0] is link]
    rims = [(radius, shape) for shape in own if off_axis(shape) < _OFF_AXIS * (radius := _rim(shape, axis))]
    if not rims:
        return None
    radius, rim = max(rims, key=lambda found: found[0])
    if any(off_axis(shape) + np.sort(shape.size)[1] / 2 > _OVERHANG * radius for shape in shapes):
        return None
    if rim.kind == "sphere" and any(part.joint.spins for part in link.subtree()[1:]):
        return None
    centre = pivot + axis * ((rim.pose.position - pivot) @ axis)
    disc = RoundPart(link, centre, axis, radius, 2 * rim.reach(axis), True, shapes, rim.kind == "sphere")
    if disc.is_ball:
        disc.width, disc.is_width_known = _width(link, axis, radius), False
    return disc if disc.width < _WIDEST * radius else None


def _rim(shape: LinkShape, axis: Array) -> float:
    """Give the radius of a shape that is round about this direction, or else zero."""
    along = np.abs(axis @ shape.pose.rotation)
    if shape.kind == "sphere" or (shape.kind == "cylinder" and along[2] > PARALLEL):
        return float(shape.size[0] / 2)
    small, large = np.sort(np.delete(shape.size, along.argmax()))
    return (
        float(large / 2) if shape.kind == "mesh" and along.max() > PARALLEL and small > 0.9 * large else 0.0
    )


def _fixed(shape: LinkShape) -> RoundPart | None:
    pose = shape.pose
    if shape.kind == "sphere":
        radius = float(shape.size[0] / 2)
        width = _USUAL_WIDTH * radius
        return RoundPart(
            shape.link, pose.position, None, radius, width, False, [shape], True, is_width_known=False
        )
    if shape.kind == "mesh" and not _WHEEL.search(
        shape.link.name
    ):  # its box does not tell whether it is round
        return None
    axis = pose.rotation[:, 2 if shape.kind == "cylinder" else shape.size.argmin()]
    radius, width = _rim(shape, axis), 2 * shape.reach(axis)
    return (
        RoundPart(shape.link, pose.position, axis, radius, width, False, [shape])
        if width < _WIDEST * radius
        else None
    )


def _without_shape(link: UrdfLink, stated: float, usual: float) -> RoundPart | None:
    """Take a link for a wheel whose mesh is missing, if it is balanced on its joint, or fixed and named as one."""
    parts = link.subtree()
    if any(part.shapes for part in parts):
        return None
    if not link.joint.spins:
        is_wheel = link.lacks_mesh and not link.children and _WHEEL.search(link.name)
        radius, source = (stated, "the drive's plugin") if stated else (usual, "the robot's size")
        place, width = link.pose.position, _USUAL_WIDTH * radius
        return (
            RoundPart(link, place, None, radius, width, False, [], False, source, False) if is_wheel else None
        )
    axis, pivot = link.axis, link.pose.position
    mass, centre, tensor = mass_properties(parts)
    spin = float(axis @ tensor @ axis)
    gyration = math.sqrt(max(spin, 0.0) / mass) if mass else 0.0
    # Many files give each link a stand-in for its inertia, with three equal moments.
    is_telling = spin > 0.55 * (np.trace(tensor) - spin) > 0 and 0.1 * usual < gyration < 3 * usual
    radius, source = (gyration / _DISC_GYRATION, "its inertia") if is_telling else (usual, "the robot's size")
    if stated:
        radius, source = stated, "the drive's plugin"
    off_axis = [np.linalg.norm(np.cross(part.pose.position - pivot, axis)) for part in parts]
    is_balanced = np.linalg.norm(np.cross(centre - pivot, axis)) < _OFF_AXIS * radius
    has_hub = sum(part.joint.moves for part in link.children) in (
        1,
        2,
    )  # the rollers of an omni wheel are more
    if not is_balanced or has_hub or max(off_axis) > 2 * radius:
        return None
    middle = pivot + axis * ((centre - pivot) @ axis)
    return RoundPart(link, middle, axis, radius, _width(link, axis, radius), True, [], False, source, False)


def _width(link: UrdfLink, axis: Array, radius: float) -> float:
    """Estimate a wheel's width from its inertia, whose moment about a diameter is half its spin's plus m w^2 / 12."""
    mass, _, tensor = mass_properties(link.subtree())
    spin = float(axis @ tensor @ axis)
    width = math.sqrt(max(6 * (np.trace(tensor) - 2 * spin) / mass, 0.0)) if mass else 0.0
    return width if 0.15 * radius < width < 1.2 * radius else _USUAL_WIDTH * radius


def depth_under(robot: Robot, wheels: list[RoundPart], up: Array) -> float:
    """Give how far the robot reaches under the ground that these wheels stand on, in their radii."""
    heights = [s.pose.position @ up - s.reach(up) for link in robot.links for s in link.shapes]
    heights += [link.centre @ up for link in robot.links if link.mass]
    floor, radius = min(wheel.bottom for wheel in wheels), max(wheel.radius for wheel in wheels)
    return float(floor - min(heights, default=floor)) / radius


def coaxial(one: RoundPart, other: RoundPart) -> bool:
    """Tell whether two wheels of one size lie on one line across the vehicle."""
    x, _, z = one.centre - other.centre
    return math.hypot(x, z) < 0.3 * one.radius and abs(one.radius - other.radius) < 0.15 * one.radius


def paired(discs: list[RoundPart]) -> list[RoundPart]:
    """Keep those that lie across the vehicle and have their like on its other side."""
    across = [disc for disc in discs if disc.is_across]
    return [
        disc
        for disc in across
        if any(
            abs(disc.centre[1] - other.centre[1]) > disc.width and coaxial(disc, other) for other in across
        )
    ]


def lowest(discs: list[RoundPart]) -> list[RoundPart]:
    """Keep those that stand on the ground. Rockers are not always drawn level, so the allowance is wide."""
    floor = min((disc.bottom for disc in discs), default=0.0)
    return [disc for disc in discs if disc.bottom < floor + 0.6 * disc.radius]
