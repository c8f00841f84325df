"""Fitting each track to its wheels: the checks on their layout, and the idler's place that closes the loop."""

import math
from dataclasses import replace

import numpy as np

from grouser.files.errors import Refusal
from grouser.multibody.element_packing import ForceElement
from grouser.multibody.element_spec import TensionerSpec
from grouser.multibody.packing import PackedTree
from grouser.numerics.constants import GRAVITY
from grouser.numerics.structs import Array
from grouser.running_gear.track.idler import idler_joint
from grouser.running_gear.track.routing import Disc, Loop, TrackPath, route_track
from grouser.vehicle.supports.tracks import DEFAULT_TENSION, MountedTrack
from grouser.vehicle.vehicle import Vehicle

_WIDEST_CRANK_SWING = 1.0  # rad each way


def wanted_tension(vehicle: Vehicle, track: MountedTrack) -> float:
    return track.tables.spec.tension or DEFAULT_TENSION * vehicle.mass * GRAVITY * track.pair_share


def lay_track(vehicle: Vehicle, track: MountedTrack, tree: PackedTree) -> TrackPath:
    """Route the track, and leave the tree's idler and sprocket where the route has them."""
    design, spec = track.design, track.tables.spec
    bodies, travels = [wheel.body for wheel in design.wheels], tree.motions["travel"]
    joint = None if track.tensioner is None else idler_joint(track.design, tree)

    def centres(adjustment: float) -> Array:
        if joint is not None:
            travels[joint] = adjustment
            tree.place()
        return tree.motions["position"][bodies][:, ::2]

    tension, offset = wanted_tension(vehicle, track), design.link.pins_to_wheel_path
    discs = [
        Disc(
            wheel.name,
            wheel.path,
            wheel.radius + offset,
            design.static_give(wheel, tension),
            wheel.role == "idler",
        )
        for wheel in design.wheels
    ]
    sprocket = design.sprocket
    if sprocket.wheel:  # the corners of a belt's segments stand out beyond its cords' circle
        half_turn = design.link.pitch / (2 * sprocket.pitch_radius)
        sprocket = replace(sprocket, pitch_radius=sprocket.pitch_radius * half_turn / math.sin(half_turn))
    discs[0] = replace(discs[0], radius=sprocket.pitch_radius)
    with track.tables.blamed():
        _check_overlaps(track, centres(0.0), "")
        _check_stance(track, tree, vehicle.has_one_pair)
        limits = (
            None
            if track.tensioner is None
            else _limits(track, vehicle.assembly.elements[track.tensioner], tree)
        )
        loop = Loop(discs, sprocket, spec.sprocket.initial_angle, design.link.chords, centres, limits)
        route = route_track(loop, spec.links)
        _check_overlaps(
            track,
            centres(route.adjustment),
            f" once the idler has closed the loop of {route.link_count} links",
        )
        top = route.pins[:, 1].max() + design.link.shoe.thickness / 2
        if design.guard_height < top:
            raise Refusal(
                f"the track itself reaches {top:.4g} m; raise the guard above that", ("guard_height",)
            )
    initial_angle = spec.sprocket.initial_angle
    travels[bodies[0]] = route.sprocket_angle if initial_angle is None else initial_angle
    tree.place()
    return route


def _limits(track: MountedTrack, tensioner: ForceElement, tree: PackedTree) -> tuple[float, float]:
    """Give the travel of the idler's joint that the tensioner's adjustment allows."""
    assert isinstance(tensioner.spec, TensionerSpec)
    joint = idler_joint(track.design, tree)
    leverage = abs(float(tensioner.gradient(tree) @ tree.joint_gradient(joint))) if joint else 0.0
    if leverage < 1e-6:
        raise Refusal("the tensioner does not move the idler; turn it along the idler's travel", ("idler",))
    reach = tensioner.spec.adjustment / leverage
    if tree.bodies[joint].joint == "revolute":
        reach = min(reach, _WIDEST_CRANK_SWING)
    elif math.isinf(reach):
        reach = 2 * track.design.link.pitch
    return -reach, reach


def _check_overlaps(track: MountedTrack, centres: Array, occasion: str) -> None:
    """Refuse wheels that overlap. The sprocket counts to its pitch circle, since its teeth pass beside a tire."""
    wheels = track.design.wheels
    radii = np.array([wheel.radius for wheel in wheels])
    overlaps = radii[:, None] + radii - np.linalg.norm(centres[:, None] - centres, axis=2)
    for first, second in np.argwhere(np.triu(overlaps > 1e-9, 1)):
        one, other = wheels[first], wheels[second]
        are_road_wheels = one.role == other.role == "road wheel"
        if not (are_road_wheels and track.tables.spec.interleaved):
            aside = ", or set track.interleaved = true if they stand in different planes" * are_road_wheels
            raise Refusal(
                f"{one.name} and {other.name} overlap by {overlaps[first, second]:.3g} m{occasion}; move them "
                f"apart or make them smaller{aside}",
                (*other.path, "x"),
            )


def _check_stance(track: MountedTrack, tree: PackedTree, carries_all: bool) -> None:
    """Judge the wheels as they are drawn, since a driven joint may have turned their carrier already."""
    design = track.design
    centres = np.array([tree.bodies[wheel.body].centre[::2] for wheel in design.wheels])
    bottoms = centres[:, 1] - [wheel.radius for wheel in design.wheels]
    lowest = int(np.argmin(bottoms))
    road_wheels = [index for index, wheel in enumerate(design.wheels) if wheel.role == "road wheel"]
    highest_lift = max(design.wheels[index].radius for index in road_wheels)
    if bottoms[road_wheels].min() - bottoms[lowest] > highest_lift:
        wheel = design.wheels[lowest]
        raise Refusal(f"{wheel.name} stands far below the road wheels; z points up", (*wheel.path, "z"))
    if carries_all and not centres[:, 0].min() < tree.bodies[0].centre[0] < centres[:, 0].max():
        raise Refusal(
            f"the hull's centre of gravity, at x = {tree.bodies[0].centre[0]:g} m, is not over the track, which "
            f"runs from {centres[:, 0].min():g} to {centres[:, 0].max():g} m; give both from one origin"
        )
