"""The task of crossing a rough field of rocks, from a random place before it to a random goal beyond it.

Whatever changes its observations, rewards or defaults makes it a new version of the registered environment.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from grouser.control.commands import read_number
from grouser.files.errors import InputError
from grouser.gym.task import ENDING, PERIOD, DrivingTask
from grouser.numerics.structs import Array

_ROUGH = {"roughness": {"iso_class": "E"}}
_LIDAR = {
    "at": [0.0, 0.0, 0.17],
    "rows": 1,
    "columns": 15,
    "azimuth": ["-70 deg", "70 deg"],
    "max_range": 3.0,
    "noise": 0.01,
}
_SIZE_SPREAD = 0.3
_WIDEST_START = math.radians(30)  # of the heading, from straight across
# These are in heights of a rock.
_GAP = 2.0  # between any two rocks
_VERGE = 5.0  # between the field and the starts, the goals and the bounds
_GOAL_RADIUS = 2.0
_STRIKE = 1.0  # the penalty for a step in which the vehicle has touched a rock


class Crossing(DrivingTask):
    own_options = ("field_length", "field_width", "rocks", "rock_height", "field_seed")
    own_observations = 8
    widest_turn = 1.0

    def __init__(
        self,
        count: int,
        threads: int | None,
        top_speed: float | str = 1.5,
        field_length: float | str = 12.0,
        field_width: float | str = 30.0,
        rocks: int = 50,
        rock_height: float | str = 0.5,
        field_seed: int = 0,
        **options: Any,
    ) -> None:
        length = read_number("field_length", field_length, "m", least=1.0, most=2000.0)
        self._width = read_number("field_width", field_width, "m", least=1.0, most=2000.0)
        height = read_number("rock_height", rock_height, "m", least=0.01, most=10.0)
        self._verge, self._goal_radius = _VERGE * height, _GOAL_RADIUS * height
        self._length = length + 2 * self._verge
        if options.get("vehicle") is None:
            options = {"tracks": "band", "sensors": {"lidar": _LIDAR}} | options | {"vehicle": "robot"}
        changes = options.get("set") or {}
        if rocks != 0 and isinstance(changes, Mapping):
            field = {"count": rocks, "length": length, "width": self._width, "seed": field_seed}
            field |= {"size_spread": _SIZE_SPREAD, "gap": _GAP * height}
            rock = {
                "kind": "rock",
                "at": self._verge,
                "height": height,
                "length": 1.6 * height,
                "field": field,
            }
            options["set"] = {"ground.obstacles": [rock | {"width": 1.4 * height}], **changes}
        try:
            super().__init__(count, threads, top_speed, self._length, {"ground": _ROUGH} | options)
        except InputError as error:
            if "ground.obstacles.0" not in str(error):
                raise
            raise InputError(
                f"{error} (the options {', '.join(self.own_options)} make these rocks)"
            ) from None
        self._goals, self._has_struck = np.zeros((count, 2)), np.zeros(count, bool)

    def start(self, which: Array, generators: Sequence[np.random.Generator]) -> None:
        start, aside, heading = np.array([generator.uniform(-1.0, 1.0, 3) for generator in generators]).T
        # The straight way keeps off the field's sides, so that going round the field does not pay.
        y = 0.3 * self._width * start
        goal = y + aside * min(0.1 * self._width, 0.3 * self._length)
        self._goals[which] = np.column_stack([np.full(len(y), self._length), goal])
        self._has_struck[which] = False
        self._place(which, np.column_stack([np.zeros(len(y)), y]), _WIDEST_START * heading, generators)

    def step(self, actions: Array) -> tuple[Array, Array]:
        before = self._distances()
        self._drive(actions)
        self._has_struck = self.world.channels()["collision_force"] > 0
        x, y = self._places().T
        is_outside = (np.abs(y) > self._width / 2) | (x < -self._verge) | (x > self._length + self._verge)
        has_failed, has_arrived = self._state["is_stopped"] | is_outside, self._has_arrived()
        rewards = (before - self._distances()) / (self._top_speed * PERIOD) - _STRIKE * self._has_struck
        has_failed &= ~has_arrived
        return np.where(has_failed, -ENDING, rewards + ENDING * has_arrived), has_failed | has_arrived

    def routes(self) -> Array:
        return np.stack([self._starts, self._goals], axis=1)

    def _places(self) -> Array:
        return np.asarray(np.nan_to_num(self._state["position"][:, :2], posinf=0.0, neginf=0.0))

    def _distances(self) -> Array:
        return np.asarray(np.linalg.norm(self._goals - self._places(), axis=1))

    def _has_arrived(self) -> Array:
        return np.asarray((self._distances() <= self._goal_radius) & ~self._state["is_stopped"])

    def _own_observations(self) -> Array:
        state, (x, y) = self._state, (self._goals - self._places()).T
        bearing = np.arctan2(y, x) - state["yaw"]
        goal = np.sin(bearing), np.cos(bearing), self._distances() / self._length
        speeds = state["hull_velocity"][:, :2] / self._top_speed
        return np.column_stack([*goal, speeds, state["hull_spin"][:, 2], state["roll"], state["pitch"]])

    def _facts(self) -> dict[str, Array]:
        return {"distance": self._distances(), "has_struck": self._has_struck.copy()}
