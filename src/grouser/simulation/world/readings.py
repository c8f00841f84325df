"""What a world tells of its vehicles, as arrays with an entry for each."""

from typing import Any

import numpy as np

from grouser.control.joints import JOINT_COMMANDS, joint_drives
from grouser.control.yaw_rate import turn_of
from grouser.driveline.controls import CONTROLS
from grouser.engine.model import Model
from grouser.multibody.elements import AT_SPEED, TO_POSITION
from grouser.numerics.structs import Array
from grouser.recording.pose import capture_pose
from grouser.simulation.world.fleet import Fleet
from grouser.simulation.world.ground import WorldGround

Readings = dict[str, Array]


def state_of(fleet: Fleet, rows: Array) -> Readings:
    hull = fleet.gather(rows, fleet.hull_columns)
    in_hull = np.einsum("nij,nkj->nki", hull[:, 9:18].reshape(-1, 3, 3), hull[:, 3:9].reshape(-1, 2, 3))
    state = {
        "position": hull[:, :3],
        "orientation": hull[:, 18:22],
        "roll": hull[:, 22],
        "pitch": hull[:, 23],
        "yaw": hull[:, 24],
        "velocity": hull[:, 3:6],
        "hull_velocity": in_hull[:, 0],
        "hull_spin": in_hull[:, 1],
        "track_speeds": hull[:, 25:] @ fleet.model.running_gear.side_weights,
        "is_stopped": fleet.slot("is_stopped")[rows] != 0,
    }
    return {
        name: values.copy() for name, values in state.items()
    }  # contiguous, for callers that pass them to C


def no_state() -> Readings:
    """That of no vehicles."""
    vectors = dict.fromkeys(("position", "velocity", "hull_velocity", "hull_spin"), np.zeros((0, 3)))
    others = {
        "orientation": np.zeros((0, 4)),
        "track_speeds": np.zeros((0, 2)),
        "is_stopped": np.zeros(0, bool),
    }
    return vectors | others | dict.fromkeys(("roll", "pitch", "yaw"), np.zeros(0))


def on_earth(state: Readings, world_ground: WorldGround) -> Readings:
    places, earth = state["position"][:, :2], world_ground.on_earth()
    here = earth.to_degrees(places)
    return {
        "latitude": here[:, 1],
        "longitude": here[:, 0],
        "height": state["position"][:, 2] + world_ground.layout.datum,
        "heading": earth.bearings(places, state["yaw"]),
        "pitch": -state["pitch"],
        "roll": state["roll"],
    }


def commands_of(fleet: Fleet, rows: Array) -> Readings:
    """NaN stands for what is not in force."""
    commands, turn = fleet.model.drive.commands, turn_of(fleet.model)

    def field(name: str) -> Array:
        return np.asarray(fleet.field(commands, name)[rows])

    by_hand = {n: np.where(field("by_hand") & mark, field(n), np.nan) for n, (mark, _, _) in CONTROLS.items()}
    if fleet.model.vehicle.steering != "skid":
        by_hand["steering"] = field("wheel_lock")
    is_free = np.isnan(by_hand["throttle"]) & np.isnan(by_hand["brake"]) & (field("is_coasting") == 0)
    return {
        "speed": np.where(is_free, field("speed"), np.nan),
        "delta_v": np.where(np.isnan(by_hand["steering"]), field("delta_v"), np.nan),
        "yaw_rate": np.where(fleet.field(turn, "is_held"), fleet.field(turn, "rate"), np.nan)[rows],
        "coast": field("is_coasting") != 0,
        **by_hand,
        **_joint_commands_of(fleet, rows),
    }


def _joint_commands_of(fleet: Fleet, rows: Array) -> Readings:
    """Each is named like "joint_speed/boom.body", so that kinds of vehicles can be merged before `by_joint`."""
    found = {}
    for name, drive in joint_drives(fleet.model).items():
        mode, target, pace = (fleet.field(drive.commands[0], key)[rows] for key in ("mode", "target", "pace"))
        found[f"joint_position/{name}"] = np.where(mode == TO_POSITION, target, np.nan)
        found[f"joint_speed/{name}"] = np.select(
            [mode == TO_POSITION, mode == AT_SPEED], [pace, target], np.nan
        )
    return found


def by_joint(commands: dict[str, Any]) -> dict[str, Any]:
    """Gather the joints' commands into dictionaries, as they are given."""
    nested: dict[str, Any] = {}
    for name, value in commands.items():
        key, _, joint = name.partition("/")
        if key in JOINT_COMMANDS:
            nested.setdefault(key, {})[joint] = value
        else:
            nested[name] = value
    return nested


def bodies_of(model: Model) -> dict[str, Any]:
    pose, names = capture_pose(model), [body.name for body in model.tree.bodies]
    names += [f"{kind} {n + 1}" for kind, loose in pose.loose.items() for n in range(len(loose.positions))]
    frames = [pose.bodies, *pose.loose.values()]
    return {
        "name": names,
        "position": np.vstack([each.positions for each in frames]),
        "rotation": np.vstack([each.axes for each in frames]).transpose(0, 2, 1),
        "bands": dict(pose.outlines),
    }


def merged(parts: list[Readings], places: list[Array]) -> Readings:
    """Join the readings that all kinds have. `places` are those of each part's vehicles in the result."""
    if len(parts) == 1:
        return parts[0]
    order = np.argsort(np.concatenate(places))
    return {
        name: np.concatenate([part[name] for part in parts])[order]
        for name, first in parts[0].items()
        if all(name in part and part[name].shape[1:] == first.shape[1:] for part in parts)
    }
