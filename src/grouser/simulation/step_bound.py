"""The largest stable step, from the stiffest and most damped mode of a link and of the tree.

Symplectic Euler is stable while the top eigenvalue of M^-1 (h^2 K + 2 h D) is below 4. K and D hold every
spring and damper that a body can meet, all at once. A spring between two bodies that are bounded apart counts
more than once on each, since they may move against each other: (a - b)^2 <= (1 + t) a^2 + (1 + 1/t) b^2.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from grouser.driveline.ports import PackedDrive
from grouser.multibody.element_packing import PackedElements
from grouser.multibody.packing import PackedTree
from grouser.numerics.structs import Array
from grouser.track.design import TrackDesign
from grouser.track.spec import ConnectorSpec, ShoeSpec
from grouser.vehicle.skids import PackedSkid

_AXES = np.eye(3)
_MODE_ROUNDS = 8


@dataclass(frozen=True)
class Bound:
    step: float  # s
    cause: str


@dataclass(frozen=True, eq=False)
class _Spring:
    name: str
    gradient: Array  # its rate of stretch for a unit rate of each freedom
    stiffness: float
    damping: float


def bound_step(
    tracks: Sequence[TrackDesign],
    tree: PackedTree,
    elements: PackedElements,
    drive: PackedDrive,
    skids: Sequence[PackedSkid],
) -> Bound:
    springs = [*_element_springs(elements, tree), *_skid_springs(skids, tree)]
    for track, stiffness, damping in zip(tracks, drive.port_stiffness, drive.port_damping, strict=True):
        springs.append(
            _Spring(f"the {track.side} drive", tree.joint_gradient(track.wheels[0].body), stiffness, damping)
        )
        springs.extend(_wheel_springs(track, tree))
    bounds = [_bound(tree.mass_matrix(), springs), *map(_track_bound, tracks)]
    return min(bounds, key=lambda bound: bound.step)


def _bound(mass: Array, springs: Sequence[_Spring]) -> Bound:
    gradients = np.linalg.solve(np.linalg.cholesky(mass), np.array([spring.gradient for spring in springs]).T)
    stiffness, damping = np.array([(spring.stiffness, spring.damping) for spring in springs]).T
    step = 1e-3
    for _ in range(_MODE_ROUNDS):  # the worst mode at this step, then the step at which that mode is marginal
        weights = step**2 * stiffness + 2 * step * damping
        mode = np.linalg.eigh((gradients * weights) @ gradients.T)[1][:, -1]
        shares = (mode @ gradients) ** 2
        previous, step = (
            step,
            4 / (damping @ shares + math.sqrt((damping @ shares) ** 2 + 4 * stiffness @ shares)),
        )
        if abs(step / previous - 1) < 1e-4:
            break
    totals: dict[str, float] = {}
    for spring, share in zip(springs, weights * shares, strict=True):
        totals[spring.name] = totals.get(spring.name, 0.0) + share
    return Bound(float(step), max(totals, key=totals.__getitem__))


def _track_bound(track: TrackDesign) -> Bound:
    link = track.link
    contacts = list(_link_contacts(track))

    def piece_bound(piece: ShoeSpec | ConnectorSpec, length: float, height: float, count: float) -> Bound:
        mass = np.diag([piece.mass] * 3 + list(piece.inertia))
        own = contacts if piece is link.shoe else []
        return _bound(mass, [*own, *_pin_springs(track, length, height, count)])

    if link.connector is None:
        return piece_bound(link.shoe, link.pitch, link.shoe.pin_height, 2.0)
    splits = [
        (
            piece_bound(link.shoe, link.chords[0], link.shoe.pin_height, 1 + t),
            piece_bound(link.connector, link.pin_spacing, 0.0, 1 + 1 / t),
        )
        for t in np.geomspace(0.5, 32, 13)
    ]
    return max((min(pair, key=lambda bound: bound.step) for pair in splits), key=lambda bound: bound.step)


def _along(axis: int, point: Sequence[float] | Array) -> Array:
    return np.concatenate([_AXES[axis], np.cross(point, _AXES[axis])])


def _about(axis: int) -> Array:
    return np.concatenate([np.zeros(3), _AXES[axis]])


def _pin_springs(track: TrackDesign, length: float, height: float, count: float) -> Iterator[_Spring]:
    bushing = {name: count * np.asarray(value) for name, value in track.bushing_constants().items()}
    name = f"the joints between the {track.side} track's links"
    for end in (-1, 1):
        for axis in range(3):
            gradient = _along(axis, (end * length / 2, 0.0, height))
            yield _Spring(name, gradient, bushing["stiffness"][axis], bushing["damping"][axis])
            yield _Spring(
                name, _about(axis), bushing["angular_stiffness"][axis], bushing["angular_damping"][axis]
            )
        yield _Spring(
            name, _about(1), float(bushing["friction_stiffness"]), float(bushing["friction_damping"])
        )
    for axis in (0, 2):
        gradient = _along(axis, (length / 2, 0.0, height))
        yield _Spring(f"the {track.side} sprocket's teeth", gradient, *track.tooth_spring_damper())


def _link_contacts(track: TrackDesign) -> Iterator[_Spring]:
    stiffness, damping = track.spring_damper("ground")
    for point in track.pad_points()[-4:]:  # firm ground meets the lowest points only
        for axis in range(3):
            yield _Spring(
                f"the ground under the {track.side} track", _along(axis, point), stiffness / 4, damping / 4
            )
    wheel = max(track.wheels[1:], key=track.wheel_stiffness)
    constants, name = track.wheel_constants(wheel), f"the wheels on the {track.side} track"
    end = (track.link.pitch / 2, 0.0, track.link.shoe.thickness / 2)
    yield _Spring(name, _along(2, end), 2 * track.wheel_stiffness(wheel), constants["damping"])
    for axis in (0, 1):
        yield _Spring(name, _along(axis, end), 0.0, constants["creep_damping"])
    guide, name = track.guide_constants(), f"the {track.side} track's guide teeth"
    yield _Spring(name, _along(1, np.zeros(3)), guide["stiffness"], guide["damping"])
    yield _Spring(name, _about(0), guide["roll_stiffness"], guide["roll_damping"])


def _element_springs(elements: PackedElements, tree: PackedTree) -> Iterator[_Spring]:
    for element, (stiffness, damping) in zip(elements.elements, elements.steepest, strict=True):
        yield _Spring(f"the force element {element.name}", element.gradient(tree), stiffness, damping)


def _wheel_springs(track: TrackDesign, tree: PackedTree) -> Iterator[_Spring]:
    guide = track.guide_constants()
    for wheel in track.wheels:
        name = f"the track on {wheel.name}"
        linear, angular = tree.gradients(wheel.body, tree.motions["position"][wheel.body])
        wrapped = math.pi * wheel.radius / track.link.pitch + 1  # links that can touch it at once
        if wheel.role == "sprocket":
            stiffness, damping = (wrapped * len(track.link.chords) * k for k in track.tooth_spring_damper())
            rim = (stiffness, damping)
        else:
            constants, patches = track.wheel_constants(wheel), wrapped if wheel.role != "roller" else 1.0
            stiffness, damping = 2 * patches * track.wheel_stiffness(wheel), patches * constants["damping"]
            rim = (0.0, patches * constants["creep_damping"])
        yield _Spring(name, angular[:, 1] * wheel.radius, *rim)
        for axis in (0, 2):
            yield _Spring(name, linear[:, axis], stiffness, damping)
        yield _Spring(name, linear[:, 1], wrapped * guide["stiffness"], wrapped * guide["damping"])


def _skid_springs(skids: Sequence[PackedSkid], tree: PackedTree) -> Iterator[_Spring]:
    for skid in skids:
        name = f"the ground under {tree.bodies[skid.body].name}"
        for point in tree.locate(skid.body, skid.points):
            for gradient in tree.gradients(skid.body, point)[0].T:
                yield _Spring(name, gradient, skid.stiffness, skid.damping)
