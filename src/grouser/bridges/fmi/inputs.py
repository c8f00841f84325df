"""Turning a unit's inputs into the keywords of `Simulation.step`.

Every input of FMI always has a value, while a vehicle is driven in one way at a time and steered in one way. So the
way in use is that whose inputs are not zero, and while all are zero, the last one stays. Two ways at once are passed
on, for the simulation to refuse.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from grouser.bridges.fmi.variables import BY_DRIVER, FmiVariable
from grouser.control.external_load import LOAD_UNITS
from grouser.files.errors import InputError

_DRIVES = {
    "speed": ("speed",),
    "pedals": ("throttle", "brake"),
    "tracks": ("track_speed_left", "track_speed_right"),
    "coast": ("coast",),
}
_TURNS = ("delta_v", "steering", "yaw_rate")  # the first that a vehicle has keeps it straight
# The ways of steering that cannot go with each way of driving.
_EXCLUDED = {"speed": (), "pedals": ("yaw_rate",), "tracks": _TURNS, "coast": ("delta_v", "yaw_rate")}

Ways = dict[str, str]  # for "drive", "turn", a control or "joint NAME": how it was last commanded


def keywords_of(
    inputs: Sequence[FmiVariable], values: Sequence[Any], last: Ways
) -> tuple[dict[str, Any], Ways]:
    """Give the keywords of the next step, and the ways that are then in use."""
    plain: dict[str, Any] = {}
    parts: dict[str, dict[Any, Any]] = {}
    for variable, value in zip(inputs, values, strict=True):
        if variable.part is None:
            plain[variable.key] = value
        else:
            parts.setdefault(variable.key, {})[variable.part] = value
    ways = dict(last)
    loads = {key: list(parts[key].values()) for key in LOAD_UNITS}
    return _driving(plain, ways) | _controls(plain, ways) | _joints(parts, ways) | loads, ways


def _driving(values: Mapping[str, Any], ways: Ways) -> dict[str, Any]:
    drives = [way for way, keys in _DRIVES.items() if any(values.get(key) for key in keys)]
    turns = [key for key in _TURNS if values.get(key)]
    if not drives:
        drive = ways.get("drive", "speed")
        drives = ["speed" if drive == "coast" or set(turns) & set(_EXCLUDED[drive]) else drive]
    if not turns:
        straight = [key for key in _TURNS if key in values]
        turns = [key for key in (ways.get("turn"), *straight) if key and key not in _EXCLUDED[drives[0]]][:1]
    ways["drive"] = drives[0]
    if turns:
        ways["turn"] = turns[0]
    keys = [*(key for way in drives for key in _DRIVES[way]), *turns]
    return {key: values[key] for key in keys if key in values}


def _controls(values: Mapping[str, Any], ways: Ways) -> dict[str, Any]:
    """Leave each control alone until the host first takes it from the driver."""
    keywords = {}
    for key, idle in (BY_DRIVER | {"low_range": False}).items():
        if values.get(key, idle) != idle:
            keywords[key], ways[key] = values[key], "by hand"
        elif ways.pop(key, None):
            keywords[key] = "auto" if key in BY_DRIVER else idle
    return keywords


def _joints(values: Mapping[str, Mapping[str, float]], ways: Ways) -> dict[str, Any]:
    """A joint does as its file says until one of its inputs is first not zero."""
    positions, speeds = {}, {}
    for joint, position in values.get("joint_position", {}).items():
        speed, pace, label = values["joint_speed"][joint], values["joint_pace"][joint], f"joint {joint}"
        if speed and (position or pace):
            raise InputError(f"the joint {joint} has a joint_speed beside a position or a pace; set one to 0")
        if speed or position or pace:
            ways[label] = "speed" if speed else "position"
        if ways.get(label) == "position":
            positions[joint] = position
        if pace or ways.get(label) == "speed":
            speeds[joint] = pace or speed
    return {key: given for key, given in (("joint_position", positions), ("joint_speed", speeds)) if given}
