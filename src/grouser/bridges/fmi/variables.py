"""A unit's inputs and outputs, and their description in FMI's terms."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from grouser.bridges.hosted import HostedSimulation
from grouser.control.external_load import LOAD_UNITS
from grouser.files.units import parse_unit, si_factor

BY_DRIVER = {"clutch": -1.0, "gear": -2}  # the values that leave these controls to the driver
TIME, WARNING_COUNT = "simulation_time", "warning_count"

# Each command's unit and meaning, and a value by which to ask whether the vehicle takes it.
_COMMANDS: dict[str, tuple[str, str, Any]] = {
    "speed": ("m/s", "the speed to hold; 0 brakes", 1.0),
    "delta_v": ("m/s", "the right side's speed less the left's; positive turns left", 0.1),
    "yaw_rate": ("rad/s", "the rate of turn to hold; positive turns left", 0.1),
    "steering": ("", "from -1 to 1; positive turns left", 0.1),
    "track_speed_left": ("m/s", "in place of speed and delta_v", 1.0),
    "track_speed_right": ("m/s", "in place of speed and delta_v", 2.0),
    "throttle": ("", "from 0 to 1, in place of speed", 0.5),
    "brake": ("", "from 0 to 1, in place of speed", 0.5),
    "coast": ("", "rolls freely, in place of speed", True),
    "clutch": ("", "from 0 to 1, which is the pedal down; -1 leaves it to the driver", 0.5),
    "gear": ("", "-1 is reverse and 0 neutral; -2 leaves it to the driver", 0),
    "low_range": ("", "selects the driveline's low range", True),
}
_BASE_UNITS = {"gram": "kg", "meter": "m", "second": "s", "ampere": "A", "kelvin": "K", "radian": "rad"}


@dataclass(frozen=True)
class FmiVariable:
    """`key` is a command or a channel, and `part` an index or a joint's name within it."""

    name: str
    unit: str
    meaning: str
    key: str
    part: int | str | None = None
    start: float | None = None  # of an input; an output has none
    kind: Literal["Real", "Integer", "Boolean"] = "Real"


def variables_of(simulation: HostedSimulation, speed: float, axes: str) -> list[FmiVariable]:
    return [*_commands(simulation, speed), *_loads(axes), *_outputs(simulation)]


def _commands(simulation: HostedSimulation, speed: float) -> Iterator[FmiVariable]:
    for key, (unit, meaning, sample) in _COMMANDS.items():
        keys = [other for other in _COMMANDS if other.startswith("track_") and key.startswith("track_")] or [
            key
        ]
        if simulation.takes(**{other: _COMMANDS[other][2] for other in keys}):
            start = speed if key == "speed" else BY_DRIVER.get(key, 0)
            kind: Any = {float: "Real", int: "Integer", bool: "Boolean"}[type(sample)]
            yield FmiVariable(f"command.{key}", unit, meaning, key, None, start, kind)
    for joint, facts in simulation.joints.items():
        for key, unit, meaning in (
            ("joint_position", facts["unit"], "to go to, from the drawn position"),
            ("joint_pace", f"{facts['unit']}/s", "at which it goes to its position; 0 is the usual one"),
            ("joint_speed", f"{facts['unit']}/s", "to hold, in place of a position"),
        ):
            name = ".".join(["command", key, *map(_quoted, joint.split("."))])
            yield FmiVariable(name, unit, meaning, key, joint, 0.0)


def _loads(axes: str) -> Iterator[FmiVariable]:
    meaning = (
        f"on the hull's centre of gravity, in the axes of the {'hull' if axes == 'hull' else 'start frame'}"
    )
    for key, unit in LOAD_UNITS.items():
        for index, axis in enumerate("xyz"):
            yield FmiVariable(f"{key}.{axis}", unit, meaning, key, index, 0.0)


def _outputs(simulation: HostedSimulation) -> Iterator[FmiVariable]:
    meaning = "since the start; within half the solver's step of the host's"
    yield FmiVariable(TIME, "s", meaning, "time")
    yield FmiVariable(
        WARNING_COUNT,
        "",
        "of the simulation's warnings, whose texts are in the log",
        WARNING_COUNT,
        kind="Integer",
    )
    values, meter = simulation.channels, simulation.meter
    for channel in meter.channels:
        name = _quoted(channel.name)
        if isinstance(values[channel.name], float):
            yield FmiVariable(name, channel.unit, channel.meaning, channel.name)
            continue
        labels = meter.labels.get(channel.dimension or "")
        for index in range(len(values[channel.name])):
            meaning = f"{labels[index]}: {channel.meaning}" if labels else channel.meaning
            yield FmiVariable(f"{name}[{index + 1}]", channel.unit, meaning, channel.name, index)


def _quoted(word: str) -> str:
    """Write one part of a structured name, in which all but plain identifiers stand in quotes."""
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", word):
        return word
    return "'" + re.sub(r"[^A-Za-z0-9_ +-]", lambda found: f"#{ord(found[0]):x};", word) + "'"


def unit_name(unit: str) -> str:
    """FMI tools write a product with a dot, as in N.m."""
    return unit.replace(" ", ".")


def base_units(unit: str) -> dict[str, str]:
    """Give the attributes of FMI's `BaseUnit`, by which a host checks and converts its connections."""
    exponents = {_BASE_UNITS[name]: str(int(power)) for name, power in sorted(parse_unit(unit).dimensions)}
    return exponents if si_factor(unit) == 1.0 else exponents | {"factor": repr(si_factor(unit))}
