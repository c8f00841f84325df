"""The task of following a route, for any number of vehicles that each have a route and the ground to themselves.

Whatever changes its observations, rewards or defaults makes it a new version of the registered environment.
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from grouser.control.commands import read_number
from grouser.engine.settings import FASTEST
from grouser.files.errors import InputError, shown, suggest
from grouser.numerics.structs import Array
from grouser.simulation.arrays import FARTHEST, as_numbers
from grouser.simulation.world.arguments import VEHICLE_KEYS, WORLD_KEYS
from grouser.simulation.world.world import World

PERIOD = 0.1  # s between actions
OBSERVATIONS = 13
LARGEST_OBSERVATION = 5.0

_ROUGH = {"roughness": {"iso_class": "D"}}
_POINTS = 400  # pieces of a route
_BENDS = 6
_LOOKS = np.array([1.0, 2.0, 4.0])  # s ahead at top speed
_TURN = 0.5  # the largest difference of the track speeds, over the top speed
_ENDING = 10.0  # the reward for arriving, and the penalty for failing
_AT_REST = 0.01  # of the top speed, below which slip fades to zero


class Course:
    def __init__(
        self,
        count: int,
        threads: int | None,
        vehicle: str | Path | dict[str, Any] | None = None,
        top_speed: float | str = 5.0,
        route_length: float | str = 120.0,
        tightest_radius: float | str = 20.0,
        corridor: float | str = 3.0,
        spread: float | str = 500.0,
        **options: Any,
    ) -> None:
        self._top_speed = read_number("top_speed", top_speed, "m/s", above=0.0, most=FASTEST)
        self._length = read_number("route_length", route_length, "m", least=1.0, most=2000.0)
        self._corridor = read_number("corridor", corridor, "m", above=0.0)
        self._radius = read_number("tightest_radius", tightest_radius, "m", above=self._corridor)
        self._spread = read_number("spread", spread, "m", least=0.0, most=FARTHEST / 2)
        of_world, of_vehicle = _split(options)
        if vehicle is None:
            vehicle, of_vehicle = "carrier", {"tracks": "band"} | of_vehicle
        of_world = {"ground": _ROUGH, "soil": "dry-sand"} | of_world
        self.world = World(threads=threads, shared_ruts=False, **of_world)
        self._vehicles = self.world.add(vehicle, np.zeros(count), **of_vehicle)
        self._steers_wheels = bool(np.isfinite(self.world.commands(0)["steering"]))
        self._points, self._headings = np.zeros((count, _POINTS + 1, 2)), np.zeros((count, _POINTS + 1))
        self._progress, self._offsets = np.zeros(count), np.zeros(count)  # m along the route, and left of it
        self._state: dict[str, Array] = {}

    def start(self, which: Array, generators: Sequence[np.random.Generator]) -> None:
        """Lay new routes, on smooth ground, for the vehicles with these indices."""
        routes = [self._random_route(generator) for generator in generators]
        points, headings = (np.array(part) for part in zip(*routes, strict=True))
        self.world.place(self._vehicles[which], points[:, 0, 0], points[:, 0, 1], headings[:, 0])
        self._points[which], self._headings[which] = points, headings
        self._progress[which] = self._offsets[which] = 0.0
        self._state = self.world.state()

    def step(self, actions: Array) -> tuple[Array, Array]:
        """Act, and return the rewards and which episodes have ended."""
        speed, turn = np.clip(actions, -1.0, 1.0).T
        steering = {"steering": turn} if self._steers_wheels else {"delta_v": turn * _TURN * self._top_speed}
        self.world.step(PERIOD, speed=speed * self._top_speed, **steering)
        self._state, before = self.world.state(), self._progress
        self._follow(np.nan_to_num(self._state["position"][:, :2], posinf=0.0, neginf=0.0))
        has_failed = self._state["is_stopped"] | (np.abs(self._offsets) > self._corridor)
        headway = (self._progress - before) / (self._top_speed * PERIOD)
        # Going back costs in full, so that no round trip pays.
        rewards = headway - np.maximum(headway, 0.0) * (self._offsets / self._corridor) ** 2
        has_arrived = self._has_arrived()
        return np.where(has_failed, -_ENDING, rewards + _ENDING * has_arrived), has_failed | has_arrived

    def observations(self) -> Array:
        state, top = self._state, self._top_speed
        yaw, velocity = state["yaw"], state["hull_velocity"]
        error = yaw - self._at(self._progress[:, None])[1][:, 0]
        ahead = self._at(self._progress[:, None] + _LOOKS * top)[0] - state["position"][:, None, :2]
        bearings = np.arctan2(ahead[..., 1], ahead[..., 0]) - yaw[:, None]
        ground, tracks = velocity[:, :1], state["track_speeds"]
        slips = (tracks - ground) / np.maximum(np.maximum(np.abs(tracks), np.abs(ground)), _AT_REST * top)
        columns = [
            self._offsets / self._corridor,
            np.sin(error),
            np.cos(error),
            *np.sin(bearings).T,
            *(velocity[:, :2] / top).T,
            state["hull_spin"][:, 2],
            state["roll"],
            state["pitch"],
            slips.mean(axis=1),
            self._progress / self._length,
        ]
        most = LARGEST_OBSERVATION
        return np.asarray(np.clip(np.nan_to_num(np.column_stack(columns)), -most, most), np.float32)

    def infos(self) -> dict[str, Array]:
        warnings, found = np.empty(len(self._vehicles), object), self.world.warnings
        for index, vehicle in enumerate(self._vehicles.tolist()):
            warnings[index] = found[vehicle]
        return {
            "warnings": warnings,
            "progress": self._progress.copy(),
            "offset": self._offsets.copy(),
            "is_success": self._has_arrived(),
        }

    def routes(self) -> Array:
        return self._points.copy()

    def _has_arrived(self) -> Array:
        is_on_route = (np.abs(self._offsets) <= self._corridor) & ~self._state["is_stopped"]
        return np.asarray((self._progress >= self._length) & is_on_route)

    def _random_route(self, generator: np.random.Generator) -> tuple[Array, Array]:
        """Make a route of clothoids between random curvatures, which starts straight."""
        start, yaw = generator.uniform(-self._spread, self._spread, 2), generator.uniform(-math.pi, math.pi)
        knots = np.append(0.0, generator.uniform(-1.0, 1.0, _BENDS)) / self._radius
        piece = self._length / _POINTS
        turns = piece * np.interp((np.arange(_POINTS) + 0.5) * _BENDS / _POINTS, np.arange(_BENDS + 1), knots)
        headings = yaw + np.append(0.0, np.cumsum(turns))
        chords = piece * _directions(headings[:-1] + turns / 2)
        return start + np.vstack([np.zeros(2), np.cumsum(chords, axis=0)]), headings

    def _at(self, distances: Array) -> tuple[Array, Array]:
        """The points and headings at (vehicles, n) distances. A route runs straight on beyond its ends."""
        piece, rows = self._length / _POINTS, np.arange(len(distances))[:, None]
        index = np.clip(distances // piece, 0, _POINTS - 1).astype(int)
        share = distances / piece - index
        points, headings = self._points[rows, index], self._headings[rows, index]
        return (
            points + share[..., None] * (self._points[rows, index + 1] - points),
            headings + np.clip(share, 0.0, 1.0) * (self._headings[rows, index + 1] - headings),
        )

    def _follow(self, places: Array) -> None:
        """Move on to the nearest point of the route, from the last one, so that a route may cross itself."""
        for _ in range(2):
            points, headings = self._at(self._progress[:, None])
            (x, y), (cosine, sine) = (places - points[:, 0]).T, _directions(headings[:, 0]).T
            self._progress, self._offsets = self._progress + x * cosine + y * sine, y * cosine - x * sine


def read_actions(actions: Any, shape: tuple[int, ...]) -> Array:
    numbers = as_numbers("action", actions)
    if numbers.shape != shape or not np.isfinite(numbers).all():
        raise InputError(f"action = {shown(actions)}: give finite numbers in the shape {shape}")
    return numbers.reshape(-1, 2)


def _directions(headings: Array) -> Array:
    return np.column_stack([np.cos(headings), np.sin(headings)])


def _split(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Divide the options into the world's and the vehicle's."""
    known = (
        *WORLD_KEYS,
        *VEHICLE_KEYS,
        "set",
        "top_speed",
        "route_length",
        "tightest_radius",
        "corridor",
        "spread",
    )
    if unknown := sorted(options.keys() - known):
        raise InputError(f"{unknown[0]}: the environment has no such option; {suggest(unknown[0], known)}")
    changes = options.get("set") or {}
    if not isinstance(changes, Mapping):
        raise InputError('set: give dotted keys and values, as in {"vehicle.hull.mass": "9 t"}')

    def part(is_of_world: bool) -> dict[str, Any]:
        def own(values: Mapping[str, Any]) -> dict[str, Any]:
            return {k: v for k, v in values.items() if (str(k).split(".")[0] in WORLD_KEYS) == is_of_world}

        return own(options) | {"set": own(changes)}

    return part(True), part(False)
