"""Commands for a vehicle's driven joints, such as flippers, a turret or a boom."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from grouser.engine.model import Model
from grouser.files.errors import InputError, shown, suggest
from grouser.multibody.element_spec import StopSpec
from grouser.multibody.elements import AT_SPEED, TO_POSITION, JointCommand
from grouser.numerics.structs import Table

JOINT_COMMANDS = ("joint_position", "joint_speed")

# By whether the joint turns: the speed at which it goes to a position unless one is given, the highest speed that is
# taken, and the farthest position. In rad and s, or m and s.
_USUAL_PACE = {True: 1.0, False: 0.25}
_FASTEST = {True: 1000.0, False: 100.0}
_FARTHEST = 1e4

# It reads one value or one for each vehicle, given the command's name, the value, its unit and its bounds.
ReadNumbers = Callable[[str, Any, str, float, float], Any]
JointOrder = tuple[Table[JointCommand], dict[str, Any]]


@dataclass(frozen=True, eq=False)
class JointDrive:
    """All elements of the law `drive` that act in one place."""

    commands: list[Table[JointCommand]]
    is_angular: bool
    lower: float  # of its stops, in rad or m from the drawn position
    upper: float

    @property
    def unit(self) -> str:
        return "rad" if self.is_angular else "m"


def joint_drives(model: Model) -> dict[str, JointDrive]:
    """Give the drives by name: that of the joint's body, or for one between two bodies or joints, the element's own."""
    elements, drives = model.elements.elements, dict[str, JointDrive]()
    for index, command in model.elements.commands.items():
        element = elements[index]
        place = (element.spec.joint is not None, element.body, element.other, element.ratio)
        is_on_joint = bool(element.spec.joint and not element.spec.follows)
        name = model.tree.bodies[element.body].name if is_on_joint else element.name
        stops = [
            other.spec
            for other in elements
            if is_on_joint
            and isinstance(other.spec, StopSpec)
            and (other.spec.joint is not None, other.body, other.other, other.ratio) == place
        ]
        lower = max((stop.lower for stop in stops), default=-_FARTHEST)
        upper = min((stop.upper for stop in stops), default=_FARTHEST)
        drive = JointDrive([], element.is_angular, max(lower, -_FARTHEST), min(upper, _FARTHEST))
        drives.setdefault(name, drive).commands.append(command)
    return drives


def describe_joints(model: Model) -> dict[str, dict[str, Any]]:
    """Give each driven joint's `unit`, and the `lower` and `upper` positions of its stops, or None."""
    return {
        name: {
            "unit": drive.unit,
            "lower": drive.lower if drive.lower > -_FARTHEST else None,
            "upper": drive.upper if drive.upper < _FARTHEST else None,
        }
        for name, drive in joint_drives(model).items()
    }


def read_joint_commands(model: Model, given: Mapping[str, Any], read: ReadNumbers) -> list[JointOrder]:
    """Check the joint commands among `given`, and give the fields to write for each drive."""
    if not given.keys() & JOINT_COMMANDS:
        return []
    drives, orders = joint_drives(model), list[JointOrder]()
    positions, speeds = (_by_joint(key, given.get(key, {}), drives) for key in JOINT_COMMANDS)
    for name in positions | speeds:
        drive, label = drives[name], f"joint_speed['{name}']"
        fastest, speed = _FASTEST[drive.is_angular], None
        if name in speeds:
            speed = read(label, speeds[name], f"{drive.unit}/s", -fastest, fastest)
        fields = {"mode": AT_SPEED, "target": speed}
        if name in positions:
            target = read(f"joint_position['{name}']", positions[name], drive.unit, drive.lower, drive.upper)
            if speed is not None and not np.all(speed):
                raise InputError(
                    f"{label}: at a speed of 0 it never reaches its position; give a speed, or leave it out"
                )
            pace = _USUAL_PACE[drive.is_angular] if speed is None else np.abs(speed)
            fields = {"mode": TO_POSITION, "target": target, "pace": pace}
        orders += [(command, fields) for command in drive.commands]
    return orders


def _by_joint(key: str, values: Any, drives: Mapping[str, JointDrive]) -> dict[str, Any]:
    """Give the values by each joint's full name. A part with only one drive also goes by the part's name."""
    if not drives and values != {}:
        raise InputError(f'{key}: this vehicle has no driven joint; give one a force with law = "drive"')
    if not isinstance(values, Mapping):
        raise InputError(
            f"{key} = {shown(values)}: give values by joint, as in {{'{next(iter(drives))}': 0.5}}"
        )
    found: dict[str, Any] = {}
    for name, value in values.items():
        names = [name] if name in drives else [full for full in drives if full.startswith(f"{name}.")]
        if len(names) != 1:
            raise InputError(
                f"{key}: {shown(name)} is not one driven joint; {suggest(str(name), names or drives)}"
            )
        if names[0] in found:
            raise InputError(f"{key}: the joint '{names[0]}' is given twice; give it once")
        found[names[0]] = value
    return found
