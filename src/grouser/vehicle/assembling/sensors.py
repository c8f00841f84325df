"""A vehicle's sensors, each on its body."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from grouser.numerics.structs import Array
from grouser.vehicle.assembling.assembly import Assembly, Placement
from grouser.vehicle.assembling.sensor_spec import SensorSpec
from grouser.vehicle.assembling.spec import VehicleSpec


@dataclass(frozen=True, eq=False)
class MountedSensor:
    spec: SensorSpec
    body: int
    offset: Array  # m from the body's centre, in its axes
    rotation: Array  # from the sensor's axes to the body's


def mount_sensors(spec: VehicleSpec, assembly: Assembly, placement: Placement) -> dict[str, MountedSensor]:
    sensors = {}
    for name, sensor in cast(dict[str, SensorSpec], spec.sensors).items():
        body = assembly.find(getattr(sensor, "body", "hull"), placement, ("sensors", name, "body"))
        offset = np.zeros(3) if sensor.at is None else np.array(sensor.at) - assembly.bodies[body].centre
        sensors[name] = MountedSensor(sensor, body, offset, _turn(getattr(sensor, "orientation", (0, 0, 0))))
    return sensors


def _turn(angles: tuple[float, float, float]) -> Array:
    """Give the rotation by a roll, a pitch and a yaw about fixed axes, in that order."""
    (cx, cy, cz), (sx, sy, sz) = np.cos(angles), np.sin(angles)
    roll = np.array([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
    pitch = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    return np.asarray(np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]]) @ pitch @ roll)
