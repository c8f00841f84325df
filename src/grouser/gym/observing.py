"""Sensors as observations: a row of numbers of about unit size for each vehicle."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from grouser.files.errors import InputError, shown, suggest
from grouser.numerics.constants import GRAVITY
from grouser.numerics.structs import Array
from grouser.vehicle.assembling.sensor_spec import (
    GnssSpec,
    HeightScanSpec,
    ImuSpec,
    LidarSpec,
    OdometrySpec,
    SensorSpec,
)
from grouser.vehicle.assembling.sensors import MountedSensor

_SIZES = {"imu": 6, "odometry": 6, "gnss": 2}


class SensorObserver:
    """`names` are the sensors to observe, or None for all. Speeds count in `top_speed` and places in `length`."""

    def __init__(
        self, sensors: Mapping[str, MountedSensor], names: Any, top_speed: float, length: float
    ) -> None:
        names = list(sensors) if names is None else names
        if not isinstance(names, list | tuple):
            raise InputError(f'observe = {shown(names)}: give a list of the sensors\' names, such as ["imu"]')
        for name in names:
            if not isinstance(name, str) or name not in sensors:
                remedy = suggest(str(name), list(sensors)) if sensors else "mount one with the option sensors"
                raise InputError(f"observe: the vehicle has no sensor {shown(name)}; {remedy}")
        self._specs = {name: sensors[name].spec for name in names}
        self._top_speed, self._length = top_speed, length
        self.sizes = {
            name: math.prod(spec.shape) if isinstance(spec, LidarSpec | HeightScanSpec) else _SIZES[spec.kind]
            for name, spec in self._specs.items()
        }

    def observe(self, readings: Mapping[str, Mapping[str, Array]], starts: Array) -> list[Array]:
        return [
            self._scaled(spec, readings[name], starts).reshape(len(starts), -1)
            for name, spec in self._specs.items()
        ]

    def _scaled(self, spec: SensorSpec, reading: Mapping[str, Array], starts: Array) -> Array:
        if isinstance(spec, ImuSpec):
            return np.hstack([reading["acceleration"] / GRAVITY, reading["angular_velocity"]])
        if isinstance(spec, OdometrySpec):
            place, yaw = np.column_stack([reading["x"], reading["y"]]) / self._length, reading["yaw"]
            rates = reading["speed"] / self._top_speed, reading["yaw_rate"]
            return np.column_stack([place, np.sin(yaw), np.cos(yaw), *rates])
        if isinstance(spec, GnssSpec):
            return np.asarray((reading["position"][:, :2] - starts) / self._length)
        if isinstance(spec, LidarSpec):
            return np.minimum(reading["ranges"] / spec.max_range, 1.0)
        return reading["heights"]
