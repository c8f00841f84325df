"""A robot as its URDF describes it: a tree of links, each placed as it lies with every joint at zero."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from grouser.files.xml import Node
from grouser.numerics.structs import Array

PARALLEL = math.cos(
    math.radians(10)
)  # the cosine within which an axle counts as lying across; camber is less
_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


@dataclass(frozen=True, eq=False)
class Transform:
    rotation: Array = field(default_factory=lambda: np.eye(3))
    position: Array = field(default_factory=lambda: np.zeros(3))  # m

    @classmethod
    def of(cls, position: Array, angles: Array) -> "Transform":
        """Turn by a roll, a pitch and a yaw about fixed axes, in that order."""
        (cx, cy, cz), (sx, sy, sz) = np.cos(angles), np.sin(angles)
        roll = np.array([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
        pitch = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
        return cls(np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]]) @ pitch @ roll, position)

    def __matmul__(self, other: "Transform") -> "Transform":
        return Transform(self.rotation @ other.rotation, self.place(other.position))

    def place(self, points: Array) -> Array:
        return np.asarray(points @ self.rotation.T + self.position)

    def inverse(self) -> "Transform":
        return Transform(self.rotation.T, -self.rotation.T @ self.position)

    def angles(self) -> list[float]:
        """Give the roll, the pitch and the yaw, in rad."""
        rows = self.rotation
        level = math.hypot(rows[0, 0], rows[1, 0])
        pitch = math.atan2(-rows[2, 0], level)
        if level < 1e-7:  # roll and yaw then turn about one axis
            return [0.0, pitch, math.atan2(-rows[0, 1], rows[1, 1])]
        return [math.atan2(rows[2, 1], rows[2, 2]), pitch, math.atan2(rows[1, 0], rows[0, 0])]


@dataclass(eq=False)
class LinkShape:
    """A shape of a link. A cylinder lies along its own z."""

    link: "UrdfLink"
    kind: str  # box, cylinder, sphere, or mesh for the box round a mesh
    origin: Transform  # of its middle, in the link's frame
    size: Array  # m along its own axes
    is_collision: bool

    @property
    def pose(self) -> Transform:
        return self.link.pose @ self.origin

    def reach(self, direction: Array) -> float:
        """Give how far it extends from its middle along a unit vector, in m."""
        along = np.abs(direction @ self.pose.rotation)
        if self.kind == "sphere":
            return float(self.size[0] / 2)
        if self.kind == "cylinder":
            return float(math.hypot(*along[:2]) * self.size[0] + along[2] * self.size[2]) / 2
        return float(along @ self.size / 2)

    @property
    def extent(self) -> Array:
        return np.array([2 * self.reach(axis) for axis in np.eye(3)])

    @property
    def bottom(self) -> float:
        return float(self.pose.position[2]) - self.reach(np.array([0.0, 0.0, 1.0]))

    @property
    def corners(self) -> Array:
        return self.pose.place(_CORNERS * self.size)


@dataclass(eq=False)
class UrdfJoint:
    name: str
    kind: str
    node: Node
    origin: Transform = field(default_factory=Transform)  # of its link, in the parent's frame
    axis: Array = field(default_factory=lambda: np.array([1.0, 0.0, 0.0]))  # in its link's frame
    limits: tuple[float, float] | None = None  # rad or m
    effort: float = 0.0  # N m or N; this and the next four are zero if they are not stated
    velocity: float = 0.0
    damping: float = 0.0
    friction: float = 0.0
    stiffness: float = 0.0  # of Gazebo's spring
    rest: float = 0.0  # the travel at which that spring is slack
    mimic: tuple[str, float, float] | None = None  # the joint that it follows, the multiplier and the offset
    is_actuated: bool = False  # a transmission, a controller or a drive's plugin names it

    @property
    def turns(self) -> bool:
        return self.kind in ("revolute", "continuous")

    @property
    def moves(self) -> bool:
        return self.turns or self.kind == "prismatic"

    @property
    def spins(self) -> bool:
        """Whether it can make a full turn. Exporters give wheels limits of ±π, or none that are apart."""
        return self.turns and (not self.limits or not 0 < self.limits[1] - self.limits[0] < 6.2)


@dataclass(eq=False)
class UrdfLink:
    name: str
    node: Node
    joint: UrdfJoint  # to its parent; the root's is fixed
    mass: float = 0.0  # kg
    mass_frame: Transform = field(default_factory=Transform)  # at the centre of gravity
    tensor: Array = field(default_factory=lambda: np.zeros((3, 3)))  # kg m2, in that frame
    shapes: list[LinkShape] = field(default_factory=list)  # of its collisions, or else of its visuals
    lacks_mesh: bool = False
    parent: "UrdfLink | None" = None
    children: list["UrdfLink"] = field(default_factory=list)
    pose: Transform = field(default_factory=Transform)

    @property
    def centre(self) -> Array:
        return (self.pose @ self.mass_frame).position

    @property
    def axis(self) -> Array:
        """The direction of its joint."""
        return np.asarray(self.pose.rotation @ self.joint.axis)

    def ancestry(self) -> list["UrdfLink"]:
        """List this link and those that carry it, up to the root."""
        chain = [self]
        while chain[-1].parent:
            chain.append(chain[-1].parent)
        return chain

    def subtree(self) -> list["UrdfLink"]:
        """List this link and all that it carries, parents first."""
        links = [self]
        for link in links:
            links += link.children
        return links

    def moving_ancestry(self) -> list["UrdfLink"]:
        return [link for link in self.ancestry() if link.joint.moves]


@dataclass(frozen=True, eq=False)
class Robot:
    name: str
    node: Node
    links: list[UrdfLink]  # parents first

    def move(self, change: Transform) -> None:
        for link in self.links:
            link.pose = change @ link.pose

    def named(self, name: str) -> UrdfLink | None:
        """Find a link by its name, which may stand behind a namespace."""
        found = [
            link for link in self.links if link.name == name or link.name.endswith((f"/{name}", f"_{name}"))
        ]
        exact = [link for link in found if link.name.split("/")[-1] == name]
        return next(iter(exact or found), None)

    def stated(self, *tags: str) -> float | None:
        """Give the positive number that a Gazebo plugin states under one of these tags."""
        for plugin in self.plugins():
            for tag in tags:
                try:
                    value = float(plugin.find(tag).text)
                except ValueError:
                    continue
                if 0 < value < 1e6:
                    return value
        return None

    def plugins(self) -> list[Node]:
        return [plugin for gazebo in self.node.all("gazebo") for plugin in gazebo.all("plugin")]


def common_ancestry(links: Iterable[UrdfLink]) -> list[UrdfLink]:
    """List the links that carry all of these, from the nearest to the root."""
    first, *others = (link.ancestry() for link in links)
    shared = set(first).intersection(*others)
    return [link for link in first if link in shared]


def mass_properties(links: list[UrdfLink]) -> tuple[float, Array, Array]:
    """Give the mass of links that move as one, their centre of gravity, and their inertia tensor about it."""
    mass = sum(link.mass for link in links)
    if not mass:
        return 0.0, links[0].pose.position, np.zeros((3, 3))
    centre = np.sum([link.mass * link.centre for link in links], axis=0) / mass
    tensor = np.zeros((3, 3))
    for link in links:
        if link.mass:
            rotation, offset = (link.pose @ link.mass_frame).rotation, link.centre - centre
            tensor += rotation @ link.tensor @ rotation.T
            tensor += link.mass * (offset @ offset * np.eye(3) - np.outer(offset, offset))
    return mass, centre, tensor
