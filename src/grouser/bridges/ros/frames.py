"""A vehicle's poses in the frames of REP 105. Grouser's axes and units are already those of REP 103.

`base_link` is the frame that the vehicle is drawn in, and `map` is the start frame. `odom` is level, and its origin is
where `base_link` began.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from grouser.engine.model import Model
from grouser.numerics.structs import Array
from grouser.vehicle.assembling.sensors import MountedSensor


@dataclass(frozen=True, eq=False)
class FrameMotion:
    """One frame within another. The velocity and the spin are in its own axes, as an odometry message has them."""

    position: Array
    rotation: Array  # from its own axes to the other frame's
    velocity: Array = field(default_factory=lambda: np.zeros(3))
    spin: Array = field(default_factory=lambda: np.zeros(3))

    def moved(self, lever: Array) -> "FrameMotion":
        """Give the frame whose origin lies at `lever` in this one."""
        velocity = self.velocity + np.cross(self.spin, lever)
        return FrameMotion(self.position + self.rotation @ lever, self.rotation, velocity, self.spin)


def about_z(angle: float) -> Array:
    cosine, sine = math.cos(angle), math.sin(angle)
    return np.array([[cosine, -sine, 0.0], [sine, cosine, 0.0], [0.0, 0.0, 1.0]])


def rotation_of(quaternion: Array) -> Array:
    """Turn a unit quaternion, with its scalar part first, into a matrix."""
    w, x, y, z = quaternion
    skew = np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])
    return np.asarray(np.eye(3) + 2 * skew @ (w * np.eye(3) + skew))


def true_base(model: Model, state: dict[str, Any]) -> FrameMotion:
    """Give `base_link` in `map`, from `Simulation.state`."""
    rotation = rotation_of(state["orientation"])
    centre = FrameMotion(state["position"], rotation, state["hull_velocity"], state["hull_spin"])
    return centre.moved(-model.tree.bodies[0].centre)


def reckoned_base(model: Model, sensor: MountedSensor, reading: dict[str, Any]) -> FrameMotion:
    """Give `base_link` in `odom`, from an odometry that reckons the path of another point of the hull."""
    point = (model.tree.bodies[0].centre + sensor.offset) * (1.0, 1.0, 0.0)
    return FrameMotion(
        point + np.array([reading["x"], reading["y"], 0.0]),
        about_z(reading["yaw"]),
        np.array([reading["speed"], reading["lateral_speed"], 0.0]),
        np.array([0.0, 0.0, reading["yaw_rate"]]),
    ).moved(-point)


def sensor_in_base(model: Model, sensor: MountedSensor) -> FrameMotion:
    positions, axes = model.tree.motions["position"], model.tree.motions["rotation"]  # each row is an axis
    place = positions[sensor.body] + sensor.offset @ axes[sensor.body] - positions[0]
    rotation = axes[0] @ axes[sensor.body].T @ sensor.rotation
    return FrameMotion(model.tree.bodies[0].centre + axes[0] @ place, rotation)


def start_in_enu(model: Model) -> Array:
    """Give the rotation from the start frame to east, north and up. On a ground without a place, x is east."""
    if not (model.sensors and model.sensors.earth):
        return np.eye(3)
    bearing = model.sensors.earth.bearings(model.ground.on_terrain(np.zeros((1, 3))), np.zeros(1))
    return about_z(math.pi / 2 - float(bearing[0]))


def scanned_points(places: Array, reading: dict[str, Any]) -> Array:
    """Give a height scan's points in the sensor's axes. `places` are those of its level grid, as x + iy."""
    rotation, heights = rotation_of(reading["orientation"]), reading["heights"]
    level = places.reshape(heights.shape) * np.exp(1j * math.atan2(rotation[1, 0], rotation[0, 0]))
    return np.asarray(np.stack([level.real, level.imag, heights], axis=-1) @ rotation)
