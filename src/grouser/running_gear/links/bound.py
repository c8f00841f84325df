"""A track's part in the step bound: the modes of one link, and the springs on its wheels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from grouser.multibody.packing import PackedTree
from grouser.multibody.step_bound import Bound, Spring, bound_of
from grouser.numerics.structs import Array
from grouser.numerics.values import Vec
from grouser.numerics.vectors import cross
from grouser.running_gear.links.pinching import stiffest_tooth
from grouser.running_gear.track.contact_points import bearing_points
from grouser.running_gear.track.design import InstalledTrack, TrackDesign
from grouser.running_gear.track.losses import joint_constants, wheel_constants
from grouser.running_gear.track.spec import ConnectorSpec, ShoeSpec

_AXES = np.eye(3)


@dataclass(frozen=True, eq=False)
class ChainBody:
    """A link or a connector, as the bounds see it. Its six motions are along and about its own axes."""

    masses: Array  # kg and kg m2, for each motion
    length: float  # m, from pin to pin
    pin_height: float  # m
    contacts: list[Spring]  # all that it can meet

    def pin_motion(self, end: int) -> Array:
        """Give the matrix from its motions to those at its front pin, for an `end` of 1, or at its rear pin, for -1."""
        pin = (end * self.length / 2, 0.0, self.pin_height)
        return np.array([*(_along(axis, pin) for axis in range(3)), *(_about(axis) for axis in range(3))])

    @property
    def mass_at_pin(self) -> float:
        """The kg that a blow across the track meets at a pin."""
        return float(1 / np.sum(self.pin_motion(1)[2] ** 2 / self.masses))


def exclusive_contacts(design: TrackDesign) -> tuple[str, str]:
    """Name the springs of the sprocket and of the wheels. No run of links is held by both."""
    drive = "drive wheel" if design.link.is_belt else "sprocket's teeth"
    return f"the {design.name} {drive}", f"the wheels on the {design.name} track"


def chain_bodies(track: InstalledTrack) -> list[ChainBody]:
    """Give the bodies of one pitch."""
    design, link, tooth = track.design, track.design.link, stiffest_tooth(track.design)

    def body(piece: ShoeSpec | ConnectorSpec, length: float, height: float, *contacts: Spring) -> ChainBody:
        name, pin = exclusive_contacts(design)[0], (length / 2, 0.0, height)
        teeth = [Spring(name, _along(axis, pin), *tooth) for axis in (0, 2)]
        return ChainBody(
            np.array([piece.mass] * 3 + list(piece.inertia)), length, height, [*contacts, *teeth]
        )

    shoe = body(link.shoe, link.chords[0], link.shoe.pin_height, *_link_contacts(track))
    return [shoe, body(link.connector, link.pin_spacing, 0.0)] if link.connector else [shoe]


def track_bound(track: InstalledTrack) -> Bound:
    """Give the bound without the filter."""

    def body_bound(body: ChainBody, count: float) -> Bound:
        return bound_of(np.diag(body.masses), [*body.contacts, *_joint_springs(track, body, count)])

    bodies = chain_bodies(track)
    if len(bodies) == 1:
        return body_bound(bodies[0], 2.0)
    splits = [
        (body_bound(bodies[0], 1 + t), body_bound(bodies[1], 1 + 1 / t)) for t in np.geomspace(0.5, 32, 13)
    ]
    return max((min(pair, key=lambda bound: bound.step) for pair in splits), key=lambda bound: bound.step)


def _along(axis: int, point: Sequence[float] | Array) -> Array:
    return np.array([*_AXES[axis], *cross(Vec(*point), Vec(*_AXES[axis]))])


def _about(axis: int) -> Array:
    return np.concatenate([np.zeros(3), _AXES[axis]])


def _joint_springs(installed: InstalledTrack, body: ChainBody, count: float) -> Iterator[Spring]:
    track = installed.design
    bushing = {name: count * np.asarray(value) for name, value in joint_constants(installed).items()}
    name = f"the joints between the {track.name} track's links"
    for end in (-1, 1):
        for axis in range(3):
            gradient = _along(axis, (end * body.length / 2, 0.0, body.pin_height))
            yield Spring(name, gradient, bushing["stiffness"][axis], bushing["damping"][axis])
            yield Spring(
                name, _about(axis), bushing["angular_stiffness"][axis], bushing["angular_damping"][axis]
            )
        yield Spring(
            name, _about(1), float(bushing["friction_stiffness"]), float(bushing["friction_damping"])
        )


def _drag_spring(constants: dict[str, float]) -> tuple[float, float]:
    """Give the spring and damper by which a wheel's drag sticks. They act a step late, so the damper counts twice."""
    return constants.get("drag_stiffness", 0.0), 2 * constants.get("drag_damping", 0.0)


def _link_contacts(installed: InstalledTrack) -> Iterator[Spring]:
    track = installed.design
    stiffness, damping = track.spring_damper("ground")
    for point, share in bearing_points(track.link, track.sign or 1):
        for axis in range(3):
            yield Spring(
                f"the ground under the {track.name} track",
                _along(axis, point),
                stiffness * share,
                damping * share,
            )
    wheel = max(track.wheels[1:], key=track.wheel_stiffness)
    constants, name = wheel_constants(installed, wheel), exclusive_contacts(track)[1]
    end = (track.link.pitch / 2, 0.0, track.link.shoe.thickness / 2)
    yield Spring(name, _along(2, end), 2 * track.wheel_stiffness(wheel), constants["damping"])
    for axis in (0, 1):
        yield Spring(name, _along(axis, end), 0.0, constants["creep_damping"])
    drags = [_drag_spring(wheel_constants(installed, other)) for other in track.wheels[1:]]
    yield Spring(name, _along(0, np.zeros(3)), *max(drags))
    guide, name = track.guide_constants(), f"the {track.name} track's guide teeth"
    yield Spring(name, _along(1, np.zeros(3)), guide["stiffness"], guide["damping"])
    yield Spring(name, _about(0), guide["roll_stiffness"], guide["roll_damping"])


def wheel_springs(installed: InstalledTrack, tree: PackedTree, wrap_angle: float) -> Iterator[Spring]:
    """The track wraps the sprocket by `wrap_angle`, in rad, and any other wheel by half a turn at most."""
    track = installed.design
    guide = track.guide_constants()
    for wheel in track.wheels:
        name = f"the track on {wheel.name}"
        linear, angular = tree.gradients(wheel.body, tree.motions["position"][wheel.body])
        wrap = wrap_angle if wheel.role == "sprocket" else math.pi
        wrapped = wrap * wheel.radius / track.link.pitch + 1  # links that can touch it at once
        constants = wheel_constants(installed, wheel)
        if wheel.role == "sprocket":
            yield Spring(name, tree.joint_gradient(wheel.body) * wheel.radius, *_drag_spring(constants))
            stiffness, damping = (wrapped * len(track.link.chords) * k for k in stiffest_tooth(track))
            rim = (stiffness, damping)
        else:
            yield Spring(name, linear[:, 0], *_drag_spring(constants))
            patches = wrapped if wheel.role != "roller" else 1.0
            stiffness, damping = 2 * patches * track.wheel_stiffness(wheel), patches * constants["damping"]
            rim = (0.0, patches * constants["creep_damping"])
        yield Spring(name, angular[:, 1] * wheel.radius, *rim)
        for axis in (0, 2):
            yield Spring(name, linear[:, axis], stiffness, damping)
        yield Spring(name, linear[:, 1], wrapped * guide["stiffness"], wrapped * guide["damping"])
