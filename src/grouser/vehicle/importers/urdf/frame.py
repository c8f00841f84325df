"""Choosing the vehicle's frame: that of base_link, unless its axes or its origin do not suit a vehicle file."""

import math
import re
from dataclasses import replace

import numpy as np

from grouser.numerics.structs import Array
from grouser.vehicle.importers.urdf.discs import RoundPart, depth_under, find_discs, lowest, paired
from grouser.vehicle.importers.urdf.notes import Notes
from grouser.vehicle.importers.urdf.robot import Robot, Transform

DIRECTIONS = {
    sign + name: value * axis
    for name, axis in zip("xyz", np.eye(3), strict=True)
    for sign, value in (("", 1.0), ("-", -1.0))
}
_UPS = ("z", "y", "-z", "-y", "x", "-x")  # from the most usual on
_NEARLY_ALIGNED = math.cos(math.radians(1))  # such as a quarter turn that is written as 1.57
_SIDE_WORDS = ((0, "front|fore", "rear|back"), (1, "left", "right"))


def orient(robot: Robot, forward: str | None, notes: Notes) -> str:
    """Move the robot into the vehicle's axes. Returns the name of the link at the origin."""
    base = robot.named("base_link") or robot.links[0]
    if base.moving_ancestry() and len(base.subtree()) < len(robot.links) / 2:  # that is the base of an arm
        base = robot.links[0]
    robot.move(base.pose.inverse())
    discs = find_discs(robot)
    turns = [turn for turn in _turns(discs) if not forward or turn[0] @ DIRECTIONS[forward] > 0.7]
    turn = max(turns, key=lambda turn: _fitness(robot, discs, turn))
    votes = [] if forward else _votes(lowest(paired(_turned(discs, turn))))
    is_x_forward = turn[0, 0] > _NEARLY_ALIGNED
    # Names mislead, and a fork-lift steers at the rear, so one sign alone does not overturn the file's x.
    if sum(votes) < 0 and (not is_x_forward or sum(votes) == -len(votes) < -1):
        turn = turn * [[-1.0], [-1.0], [1.0]]
    elif not forward and (sum(votes) < 0 or not (is_x_forward or sum(votes))):
        notes.warn(
            f"The URDF does not show plainly which end is the front. It is taken to be along {_name(turn[0])} of "
            f"{base.name}; if that is wrong, import it again with --forward={_name(-turn[0]).split()[0]}."
        )
    robot.move(Transform(turn))
    if not np.allclose(turn, np.eye(3)):
        notes.warn(
            f"The axes are not those of {base.name}: forward is its {_name(turn[0])}, and up is its {_name(turn[2])}."
        )
    return base.name


def centre_between(robot: Robot, discs: list[RoundPart], base: str, notes: Notes) -> bool:
    """Move the robot so that y = 0 lies midway between these wheels. Returns whether it had to."""
    places = [float(disc.centre[1]) for disc in discs]
    middle = (max(places) + min(places)) / 2
    if abs(middle) < 0.005 * np.ptp(places):
        return False
    robot.move(Transform(position=np.array([0.0, -middle, 0.0])))
    notes.warn(f"The origin lies midway between the wheels, so {base} is at y = {-middle:.4g} m.")
    return True


def _name(direction: Array) -> str:
    name = max(DIRECTIONS, key=lambda name: float(DIRECTIONS[name] @ direction))
    return name if DIRECTIONS[name] @ direction > _NEARLY_ALIGNED else f"{name} (roughly)"


def _turns(discs: list[RoundPart]) -> list[Array]:
    """List the rotations to try, from the least on. The rows of each are forward, left and up."""
    turns = []
    for up in (DIRECTIONS[name] for name in _UPS):
        aheads = [ahead for ahead in DIRECTIONS.values() if not ahead @ up]
        for axle in [disc.axis for disc in discs if disc.spins and disc.axis is not None][:8]:
            ahead = np.cross(axle, up)
            if abs(axle @ up) < 0.01 and np.abs(ahead).max() < _NEARLY_ALIGNED:
                aheads += [ahead / np.linalg.norm(ahead), -ahead / np.linalg.norm(ahead)]
        turns += [np.array([ahead, np.cross(up, ahead), up]) for ahead in aheads]
    return turns


def _turned(discs: list[RoundPart], turn: Array) -> list[RoundPart]:
    return [replace(d, centre=turn @ d.centre, axis=None if d.axis is None else turn @ d.axis) for d in discs]


def _fitness(robot: Robot, discs: list[RoundPart], turn: Array) -> tuple[bool, int, bool]:
    """Score how well the robot stands this way up: on two axles or more, and with nothing under the ground."""
    pairs = paired(_turned(discs, turn))
    spinning = [disc for disc in pairs if disc.spins]
    if not (standing := lowest(spinning or pairs)):
        return False, 0, False
    depth = depth_under(robot, standing, turn[2])
    if (
        not spinning and turn[2, 1] + turn[2, 2] < 0.5
    ):  # without joints, nothing shows that it stands on its head
        return False, 0, False
    return bool(spinning), 1 + (depth < 0.5) + (len(standing) >= 4), depth < 0.2


def _votes(wheels: list[RoundPart]) -> list[int]:
    """Give 1 for each sign that x is forward, and -1 for each that it is backward: names, and which end steers."""
    if not wheels:
        return []
    offsets = np.array([wheel.centre for wheel in wheels])
    offsets -= offsets.mean(axis=0)
    names = [wheel.link.name.lower() for wheel in wheels]
    leanings = [
        offsets[:, axis] @ [bool(re.search(plus, name)) - bool(re.search(minus, name)) for name in names]
        for axis, plus, minus in _SIDE_WORDS
    ]
    steers = [
        any(link.joint.turns and not link.joint.spins for link in wheel.carriers[:2]) for wheel in wheels
    ]
    leanings.append(offsets[:, 0] @ steers)
    return [int(np.sign(leaning)) for leaning in leanings if abs(leaning) > wheels[0].radius]
