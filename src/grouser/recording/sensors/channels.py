"""The channels of a vehicle's sensors. Scans have none, since they would dwarf the rest of a record."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from grouser.engine.model import Model
from grouser.numerics.channels import Channel, Formula, Tap, Values
from grouser.numerics.structs import Array
from grouser.recording.sensors.readings import geodetic
from grouser.vehicle.assembling.sensor_spec import GnssSpec

_RECKONED = "as the odometry reckons it"
# By kind: a field of the state, its meaning, and the name and the unit of each component
_TAPS = {
    "imu": [
        ("acceleration", "as the IMU reads it, with gravity", [(f"acceleration_{a}", "m/s2") for a in "xyz"]),
        ("angular_velocity", "as the IMU reads it", [(f"angular_velocity_{a}", "rad/s") for a in "xyz"]),
    ],
    "odometry": [
        ("pose", _RECKONED, [("x", "m"), ("y", "m"), ("yaw", "rad")]),
        ("twist", _RECKONED, [("speed", "m/s"), ("lateral_speed", "m/s"), ("yaw_rate", "rad/s")]),
    ],
    "gnss": [("position", "in the start frame, as the receiver reads it", [(a, "m") for a in "xyz"])],
}


def sensor_channels(model: Model) -> Iterator[Channel]:
    assert model.sensors
    owners: dict[str, str] = {}
    for name, sensor in model.sensors.by_name.items():
        stem, spec = f"sensor_{name}", sensor.mounted.spec
        for field, meaning, components in _TAPS.get(spec.kind, []):
            for axis, (ending, unit) in enumerate(components):
                if (owner := owners.setdefault(f"{stem}_{ending}", name)) != name:
                    problem = f"the sensor {owner} has the channel {stem}_{ending} too; rename one of them"
                    raise model.vehicle.source.error(("sensors", name), problem)
                yield Tap(f"{stem}_{ending}", unit, meaning, view=sensor.state[field][:, axis], is_held=True)
        if isinstance(spec, GnssSpec):
            yield Formula(f"_{stem}_fix", "", compute=partial(_fix, model, spec, stem))
            for column, (ending, unit) in enumerate(
                (("latitude", "deg"), ("longitude", "deg"), ("height", "m"))
            ):
                part = partial(_column, f"_{stem}_fix", column)
                yield Formula(f"{stem}_{ending}", unit, "as the receiver reads it", compute=part)


def _fix(model: Model, spec: GnssSpec, stem: str, values: Values) -> Array:
    positions = np.column_stack([values[f"{stem}_{axis}"] for axis in "xyz"])
    return np.column_stack(list(geodetic(model, spec, positions).values()))


def _column(name: str, column: int, values: Values) -> Array:
    return values[name][:, column]
