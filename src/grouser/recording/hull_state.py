"""A hull's pose and velocity, as a user's own loop reads them."""

from typing import Any

import numpy as np

from grouser.engine.model import Model
from grouser.files.errors import InputError, shown
from grouser.numerics.structs import Array

_HALF_TURN = np.array([1.0, -1.0, -1.0])  # about x, which leads from z up to z down


def hull_state(model: Model) -> dict[str, Array]:
    """Give the state in the start frame, as that of one vehicle of a world."""
    hull, to_level = model.tree.motions, model.ground.to_level
    axes, velocity = hull["rotation"][0], hull["velocity"][0]
    w, x, y, z = quaternions(to_level[None])[0]
    leveller = np.array([[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]])
    state = {
        "position": to_level @ hull["position"][0],
        "orientation": leveller @ model.tree.root["orientation"][0],
        **{name: model.gauges[name][0] for name in ("roll", "pitch", "yaw")},
        "velocity": to_level @ velocity,
        "hull_velocity": axes @ velocity,
        "hull_spin": axes @ hull["spin"][0],
        "track_speeds": model.drive.ports["rate"] @ model.running_gear.side_weights,
    }
    return {name: np.array([value]) for name, value in state.items()}


def is_z_down(frame: Any) -> bool:
    if frame not in ("z-up", "z-down"):
        raise InputError(f"frame = {shown(frame)}: choose from z-up, z-down")
    return bool(frame == "z-down")


def z_down(state: dict[str, Array]) -> dict[str, Array]:
    """With the world's axes and the hull's both turned over about x."""
    turned = {
        name: state[name] * _HALF_TURN for name in ("position", "velocity", "hull_velocity", "hull_spin")
    }
    orientation = state["orientation"] * np.append(1.0, _HALF_TURN)
    return state | turned | {"orientation": orientation, "pitch": -state["pitch"], "yaw": -state["yaw"]}


def quaternions(rotations: Array) -> Array:
    """Turn (n, 3, 3) rotations into unit quaternions whose scalar part comes first and is not negative."""
    trace, transposed = np.trace(rotations, axis1=1, axis2=2), rotations.transpose(0, 2, 1)
    # Each row of this is the quaternion times four times one of its parts. The longest row is the most exact.
    outer = np.empty((len(rotations), 4, 4))
    outer[:, 1:, 1:] = rotations + transposed + (1 - trace)[:, None, None] * np.eye(3)
    outer[:, 0, 1:] = outer[:, 1:, 0] = (rotations - transposed)[:, [2, 0, 1], [1, 2, 0]]
    outer[:, 0, 0] = 1 + trace
    best = outer[np.arange(len(outer)), outer.diagonal(axis1=1, axis2=2).argmax(axis=1)]
    return np.asarray(best / np.copysign(np.linalg.norm(best, axis=1), best[:, 0])[:, None])
