"""The task of following a route, for any number of vehicles that each have a route and the ground to themselves.

Whatever changes its observations, rewards or defaults makes it a new version of the registered environment.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from grouser.control.commands import read_number
from grouser.gym.task import ENDING, PERIOD, DrivingTask
from grouser.numerics.structs import Array
from grouser.simulation.arrays import FARTHEST

_ROUGH = {"roughness": {"iso_class": "D"}}
_POINTS = 400  # pieces of a route
_BENDS = 6
_LOOKS = np.array([1.0, 2.0, 4.0])  # s ahead at top speed
_AT_REST = 0.01  # of the top speed, below which slip fades to zero


class Course(DrivingTask):
    own_options = ("route_length", "tightest_radius", "corridor", "spread")
    own_observations = 13

    def __init__(
        self,
        count: int,
        threads: int | None,
        top_speed: float | str = 5.0,
        route_length: float | str = 120.0,
        tightest_radius: float | str = 20.0,
        corridor: float | str = 3.0,
        spread: float | str = 500.0,
        **options: Any,
    ) -> None:
        self._length = read_number("route_length", route_length, "m", least=1.0, most=2000.0)
        self._corridor = read_number("corridor", corridor, "m", above=0.0)
        self._radius = read_number("tightest_radius", tightest_radius, "m", above=self._corridor)
        self._spread = read_number("spread", spread, "m", least=0.0, most=FARTHEST / 2)
        if options.get("vehicle") is None:
            options = {"tracks": "band"} | options | {"vehicle": "carrier"}
        super().__init__(
            count, threads, top_speed, self._length, {"ground": _ROUGH, "soil": "dry-sand"} | options
        )
        self._points, self._headings = np.zeros((count, _POINTS + 1, 2)), np.zeros((count, _POINTS + 1))
        self._progress, self._offsets = np.zeros(count), np.zeros(count)  # m along the route, and left of it

    def start(self, which: Array, generators: Sequence[np.random.Generator]) -> None:
        routes = [self._random_route(generator) for generator in generators]
        points, headings = (np.array(part) for part in zip(*routes, strict=True))
        self._place(which, points[:, 0], headings[:, 0], generators)
        self._points[which], self._headings[which] = points, headings
        self._progress[which] = self._offsets[which] = 0.0

    def step(self, actions: Array) -> tuple[Array, Array]:
        self._drive(actions)
        before = self._progress
        self._follow(np.nan_to_num(self._state["position"][:, :2], posinf=0.0, neginf=0.0))
        has_failed = self._state["is_stopped"] | (np.abs(self._offsets) > self._corridor)
        headway = (self._progress - before) / (self._top_speed * PERIOD)
        # Going back costs in full, so that no round trip pays.
        rewards = headway - np.maximum(headway, 0.0) * (self._offsets / self._corridor) ** 2
        has_arrived = self._has_arrived()
        return np.where(has_failed, -ENDING, rewards + ENDING * has_arrived), has_failed | has_arrived

    def _own_observations(self) -> Array:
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
        return np.column_stack(columns)

    def _facts(self) -> dict[str, Array]:
        return {"progress": self._progress.copy(), "offset": self._offsets.copy()}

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


def _directions(headings: Array) -> Array:
    return np.column_stack([np.cos(headings), np.sin(headings)])
