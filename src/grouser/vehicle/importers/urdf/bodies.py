"""Lumping links into the hull and the bodies that move on it, and writing those with their joints."""

from dataclasses import dataclass, field

import numpy as np

from grouser.numerics.structs import Array
from grouser.vehicle.importers.urdf.discs import RoundPart
from grouser.vehicle.importers.urdf.notes import Notes
from grouser.vehicle.importers.urdf.robot import LinkShape, Robot, UrdfLink, common_ancestry, mass_properties
from grouser.vehicle.importers.urdf.shapes import shape_rows
from grouser.vehicle.importers.writing import Names, TomlTable, amount, place

_DENSITY = 300.0  # kg/m3 of the box round a robot whose file gives no mass; estimated
_LEAST_HULL = 0.02  # of the whole mass; a lighter hull has only the stand-in that Gazebo needs
_LEAST_BODY = 1e-3  # of the whole mass, that a body without one gets
_LEAST_CARRIER = 5e-3  # the same, for a body that carries wheels or a track
_LEAST_SOLID = 0.02  # of the whole mass; the contacts of a lighter body would shorten the step
_LEAST_GYRATION = 0.05  # of the hull's length; less is a stand-in, with which the hull would spin like a top
_MOST_TAKEN = 0.7  # of a body's mass, for parts that the URDF gives none


@dataclass(eq=False)
class LumpedBody:
    name: str
    links: list[UrdfLink]  # the first has its joint
    parent: "LumpedBody | None"
    shapes: list[LinkShape] = field(default_factory=list)
    mass: float = 0.0  # kg
    centre: Array = field(default_factory=lambda: np.zeros(3))
    tensor: Array = field(default_factory=lambda: np.zeros((3, 3)))  # kg m2
    size: Array = field(default_factory=lambda: np.zeros(3))  # m, of the box round it
    is_mass_known: bool = True
    is_inertia_known: bool = True
    lent: float = 0.0  # kg of the URDF's mass, that other parts have got

    @property
    def link(self) -> UrdfLink:
        return self.links[0]


@dataclass(frozen=True)
class Gear:
    """What the running gear makes of the URDF's links and joints."""

    discs: list[RoundPart]
    frozen: set[UrdfLink]  # whose joints are gone, or replaced by the vehicle's own steering and casters
    replaced: list[LinkShape] = field(
        default_factory=list
    )  # shapes that it stands for, beside the discs' own
    starts: dict[UrdfLink, float] = field(
        default_factory=dict
    )  # rad, of joints that are not to start at zero


class Bodies:
    def __init__(self, robot: Robot, gear: Gear, notes: Notes) -> None:
        self._gear, self._notes = gear, notes
        self.names = Names("hull", "mount", "left", "right")
        self.hull = LumpedBody("hull", [], None)
        self.moving: list[LumpedBody] = []
        self.of: dict[UrdfLink, LumpedBody] = {}  # a wheel's links count as on the body that carries it
        in_wheels = {link for disc in gear.discs for link in disc.own_links}
        drawn = {shape for disc in gear.discs for shape in disc.shapes}.union(gear.replaced)
        above = common_ancestry(disc.link for disc in gear.discs)
        for link in robot.links:
            body = self.of[link.parent] if link.parent else self.hull
            if link.joint.moves and link not in in_wheels and link not in gear.frozen and link not in above:
                body = LumpedBody(self.names.new(link.joint.name), [], body)
                self.moving.append(body)
            elif link.joint.kind in ("floating", "planar") or (link.joint.moves and link in above):
                notes.leave_out(
                    "Floating joints, and those that the whole vehicle hangs from", link.joint.name
                )
            self.of[link] = body
            if link not in in_wheels:
                body.links.append(link)
                body.shapes += [shape for shape in link.shapes if shape not in drawn]
        self.mass = sum(link.mass for link in robot.links)  # kg, of the whole vehicle
        self._weigh_hull()
        carriers = {self.of[link] for disc in gear.discs for link in disc.link.ancestry()}
        for body in self.moving:
            self._weigh(
                body, (_LEAST_CARRIER if body in carriers else _LEAST_BODY) * self.mass, body in carriers
            )

    def borrow(self, mass: float, body: LumpedBody | None = None) -> float:
        """Take an estimated mass from a body, or else from the hull, so that the whole keeps the URDF's mass."""
        for lender in filter(None, (body, self.hull)):
            if lender.lent + mass < _MOST_TAKEN * (lender.mass + lender.lent):
                lender.tensor = lender.tensor * (1 - mass / lender.mass)
                lender.mass, lender.lent = lender.mass - mass, lender.lent + mass
                return mass
        self.mass += mass
        self._notes.warn(
            "The hull is too light to spare the parts whose mass is estimated, so they add to the whole."
        )
        return mass

    def centre(self) -> Array:
        """Give the centre of gravity of all but the wheels."""
        bodies = [self.hull, *self.moving]
        return np.asarray(np.average([body.centre for body in bodies], 0, [body.mass for body in bodies]))

    def _weigh_hull(self) -> None:
        hull, discs = self.hull, self._gear.discs
        hull.mass, hull.centre, hull.tensor = mass_properties(hull.links)
        points = [
            disc.centre + disc.radius * np.array([side, 0, (1 + side) / 2])
            for disc in discs
            for side in (-1, 1)
        ]
        points += [corner for shape in hull.shapes for corner in shape.corners]
        hull.size, middle = np.ptp(points, axis=0), (np.max(points, axis=0) + np.min(points, axis=0)) / 2
        if hull.mass <= max(_LEAST_HULL * self.mass, 1e-3):
            mass = _DENSITY * float(hull.size.prod())
            self.mass += mass - hull.mass
            hull.mass, hull.centre, hull.is_mass_known = mass, middle, False
            self._notes.warn(
                f"The URDF gives the chassis next to no mass, so {mass:.3g} kg is estimated from its size; "
                "correct hull.mass."
            )
        least = hull.mass * (_LEAST_GYRATION * hull.size.max()) ** 2
        if not hull.is_mass_known or not _is_possible(hull.tensor, least):
            self._as_box(hull)
        roll, pitch, _ = np.diag(hull.tensor)
        if hull.size[0] > 1.5 * hull.size[1] and roll > 2 * pitch:
            self._notes.warn(
                f"The hull is long, yet its inertia in roll is {roll / pitch:.1f} times that in pitch. The URDF "
                "seems to have the two swapped; check hull.inertia."
            )

    def _weigh(self, body: LumpedBody, least: float, is_carrier: bool) -> None:
        body.mass, body.centre, body.tensor = mass_properties(body.links)
        points = [link.pose.position for part in body.links for link in (part, *part.children)]
        points += [corner for shape in body.shapes for corner in shape.corners]
        body.size = np.maximum(np.ptp(points, axis=0), 0.05 * self.hull.size.max())
        if body.mass < least * (1.0 if is_carrier else 0.01):
            self.borrow(least - body.mass)
            body.mass, body.centre, body.is_mass_known = least, np.mean(points, axis=0), False
        least_moment = body.mass * (_LEAST_GYRATION * body.size.max()) ** 2 * is_carrier
        if not body.is_mass_known or not _is_possible(body.tensor, least_moment):
            self._as_box(body)

    def _as_box(self, body: LumpedBody) -> None:
        squares = body.size**2
        body.tensor, body.is_inertia_known = np.diag(body.mass * (squares.sum() - squares) / 12), False
        if body.is_mass_known:
            self._notes.warn(
                f"The inertia of {body.link.name} is absent or impossible, so that of a box is used."
            )

    def describe(self, body: LumpedBody, section: TomlTable, floor: float) -> None:
        """Add a body's mass and shapes to its table. Shapes that reach under `floor` get no contact."""
        less = f"the URDF's, less {body.lent:.4g} kg for parts that it gives no mass" if body.lent else ""
        section.add("mass", amount(body.mass, "kg"), less, estimated=not body.is_mass_known)
        section.add("centre", place(body.centre), estimated=not body.is_mass_known)
        tensor = np.where(np.abs(body.tensor) < 1e-7 * body.tensor.max(), 0.0, body.tensor)
        section.add(
            "inertia", np.diag(tensor), "kg m2", estimated=not body.is_inertia_known and "as an even box"
        )
        if (products := tensor[[0, 0, 1], [1, 2, 2]]).any():
            section.add("inertia_products", products, "xy, xz, yz")
        is_solid = body.mass > _LEAST_SOLID * self.mass
        rows = shape_rows(body.shapes, floor if is_solid else None, self._notes)
        if body is self.hull and not any(row.get("contact") for row, _ in rows):
            self._notes.warn(
                "The hull has no shape that can touch the ground or an obstacle; add one to hull.shapes."
            )
        if body is self.hull and not rows:
            box = {"kind": "box", "centre": place(body.centre), "size": place(0.8 * body.size)}
            rows = [(box, "estimated from the wheels, for pictures only")]
            section.estimated.append("shapes")
        section.add_rows("shapes", rows)


def _is_possible(tensor: Array, least: float) -> bool:
    """Tell whether some body has this inertia, with a largest moment of at least `least`."""
    moments = np.linalg.eigvalsh(tensor)
    return bool(
        moments[0] > 1e-5 * moments[2] > 1e-5 * least and moments[2] < 1.09 * (moments[0] + moments[1])
    )
