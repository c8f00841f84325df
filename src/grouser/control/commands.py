"""The commands of a user's own loop, for one vehicle or for many of a kind: all are checked before any is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from grouser.control.checking import check_steering, read_controls, read_wheel_lock
from grouser.control.joints import JOINT_COMMANDS, JointOrder, read_joint_commands
from grouser.control.yaw_rate import FASTEST_TURN, turn_of
from grouser.driveline.controls import CONTROLS, PEDALS
from grouser.engine.model import Model
from grouser.engine.settings import FASTEST, LONGEST_RUN
from grouser.files.errors import InputError, Refusal, shown
from grouser.files.specs import check_range
from grouser.files.units import to_si
from grouser.numerics.structs import Array, Table

_TRACK_SPEEDS = ("track_speed_left", "track_speed_right")
COMMANDS = ("speed", "delta_v", "yaw_rate", *_TRACK_SPEEDS, "coast", *CONTROLS, *JOINT_COMMANDS)

_STEPPED = ("gear", "low_range")  # not every value between two good ones is good
# A command, and those that would have no effect beside it.
_RIVALS = {
    "track_speed_left": ("speed", "delta_v", "yaw_rate"),
    "yaw_rate": ("delta_v", "steering", *PEDALS),
}


@dataclass(frozen=True, eq=False)
class Each:
    """A command with a value for each vehicle."""

    values: Array


@dataclass(frozen=True, eq=False)
class CheckedCommands:
    """Values are numbers, or arrays with one for each vehicle."""

    commands: dict[str, Any]  # by field of `Commands`
    turn: dict[str, Any]  # by field of `Turn`
    by_hand: int  # the marks of controls that are taken from the driver
    by_driver: int  # and of those that are given back
    joints: list[JointOrder]

    def give(
        self,
        model: Model,
        field: Callable[[Table[Any], str], Array] = Table.__getitem__,
        rows: Array | slice = slice(None),
    ) -> None:
        """Write the commands into the model's state.

        `field` finds a field of the model's tables wherever the state is kept, with an entry a vehicle.
        """
        tables: list[tuple[Table[Any], dict[str, Any]]] = [
            (model.drive.commands, self.commands),
            (turn_of(model), self.turn),
            *self.joints,
        ]
        for table, values in tables:
            for name, value in values.items():
                field(table, name)[rows] = value
        if self.by_hand or self.by_driver:
            marks = field(model.drive.commands, "by_hand")
            marks[rows] = marks[rows] & ~self.by_driver | self.by_hand


def read_commands(model: Model, keywords: Mapping[str, Any]) -> CheckedCommands:
    """Check the commands and convert them to SI. A keyword that is None counts as not given."""
    given = {name: value for name, value in keywords.items() if value is not None}
    for name, rivals in _RIVALS.items():
        if name in given and (present := [rival for rival in rivals if rival in given]):
            raise InputError(f"{name} has no effect beside {present[0]}; give one of them")
    commands = _speeds(model, given)
    turn = _turn(model, given, commands)
    coast = given.get("coast")
    if not isinstance(coast, bool | np.bool_ | int | None) or coast not in (None, 0, 1):
        raise InputError(f"coast = {shown(coast)}: give True or False")
    if coast and (commands or "yaw_rate" in given):
        raise InputError(f"coast = {shown(coast)}: give True or False, and with True no speed or delta_v")
    if coast is not None or commands or given.keys() & {"throttle", "yaw_rate"}:
        commands["is_coasting"] = bool(coast)
    if "steering" in given and model.vehicle.steering != "skid":
        commands["wheel_lock"] = _each("steering", given.pop("steering"), read_wheel_lock)
    controls = _controls(model, given, {*commands, *(["delta_v"] if "yaw_rate" in given else [])})
    commands |= {name: 0.0 if value is None else value for name, value in controls.items()}
    by_hand = sum(CONTROLS[name][0] for name, value in controls.items() if value is not None)
    by_driver = sum(CONTROLS[name][0] for name in controls) - by_hand
    return CheckedCommands(commands, turn, by_hand, by_driver, read_joint_commands(model, given, _within))


def read_number(name: str, value: Any, unit: str, **bounds: float) -> float:
    try:
        is_numpy = isinstance(value, np.ndarray | np.generic) and value.size == 1
        return check_range(to_si(value.item() if is_numpy else value, unit), unit, **bounds)
    except Refusal as refusal:
        raise InputError(f"{name} = {shown(value)}: {refusal.problem}") from None


def read_speed(name: str, value: Any) -> float:
    if isinstance(value, float) and abs(value) <= FASTEST:  # the usual case, at each step of a user's loop
        return float(value)
    return read_number(name, value, "m/s", least=-FASTEST, most=FASTEST)


def read_duration(value: Any) -> float:
    if isinstance(value, float) and 0.0 < value <= LONGEST_RUN:
        return float(value)
    return read_number("duration", value, "s", above=0.0, most=LONGEST_RUN)


def check_direction(model: Model, speed: Any) -> None:
    if model.driveline and -1 not in model.driveline.driveline.gears and np.any(speed < 0):
        raise InputError("speed: this driveline has no reverse gear; give a positive speed")


def _each(name: str, value: Any, read: Callable[[Any], Any]) -> Any:
    """Read one value, or an array of them. An array is valid if its extremes are, and NaN counts as an extreme."""
    if not isinstance(value, Each):
        return read(value)
    values = value.values
    extremes = (values.argmin(), values.argmax())
    checked = np.unique(values, return_index=True)[1] if name in _STEPPED else extremes
    for index in checked:
        read(values.item(index))
    return values


def _within(name: str, value: Any, unit: str, least: float, most: float) -> Any:
    """In a loop a bare angle is in rad, as all that it reads back is."""
    is_bare_angle = unit == "rad" and not isinstance(value, str)
    return _each(
        name, value, partial(read_number, name, unit="" if is_bare_angle else unit, least=least, most=most)
    )


def _speeds(model: Model, given: Mapping[str, Any]) -> dict[str, Any]:
    names = [name for name in ("speed", "delta_v", *_TRACK_SPEEDS) if name in given]
    speeds = {name: _each(name, given[name], partial(read_speed, name)) for name in names}
    if speeds.keys() & _TRACK_SPEEDS:
        if not all(name in speeds for name in _TRACK_SPEEDS):
            raise InputError("give both track_speed_left and track_speed_right")
        left, right = speeds["track_speed_left"], speeds["track_speed_right"]
        speed = (left + right) / 2
        if model.settings.turning == "one-sided":  # the speed is then that of the outer track
            speed = np.where(speed < 0, np.minimum(left, right), np.maximum(left, right))
        speeds = {"speed": speed, "delta_v": right - left}
    check_direction(model, speeds.get("speed", 0.0))
    return speeds


def _turn(model: Model, given: Mapping[str, Any], speeds: Mapping[str, Any]) -> dict[str, Any]:
    """Give the fields of the yaw rate controller. Any other way of steering switches that controller off."""
    rate = None
    if "yaw_rate" in given:
        read = partial(read_number, "yaw_rate", unit="rad/s", least=-FASTEST_TURN, most=FASTEST_TURN)
        rate = _each("yaw_rate", given["yaw_rate"], read)
    if model.vehicle.steering != "skid":
        steering = given.get("steering")
        for name, key, value in (
            ("delta_v" if "delta_v" in given else "track_speed_left", "delta_v", speeds.get("delta_v")),
            ("steering", "steering", steering.values if isinstance(steering, Each) else steering),
            ("yaw_rate", "steering", rate),
        ):
            try:
                check_steering(model.vehicle, [key] if np.any(value != 0) and value is not None else [])
            except Refusal as refusal:
                raise InputError(f"{name}: {refusal.problem}") from None
    if rate is not None:
        return {"is_held": model.vehicle.steering != "none", "rate": rate}
    return {"is_held": 0, "extra": 0.0} if "delta_v" in speeds or "steering" in given else {}


def _controls(model: Model, given: Mapping[str, Any], commands: set[str]) -> dict[str, Any]:
    """Read the controls of a driveline. The value None gives a control back to the driver."""
    driveline = model.driveline.driveline if model.driveline else None

    def read(name: str, value: Any) -> float | None:
        return read_controls(driveline, {name: value})[name]

    controls = {name: _each(name, given[name], partial(read, name)) for name in CONTROLS if name in given}
    for command, rivals in (("speed", PEDALS), ("delta_v", ("steering",))):
        for rival in rivals:
            if command in commands and controls.setdefault(rival, None) is not None:
                raise InputError(f"{command} has no effect beside {rival}; give one of them")
    return controls
