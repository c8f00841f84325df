"""What all tasks share: vehicles that each have the ground to themselves, their actions, and their sensors."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from grouser.control.commands import read_number
from grouser.engine.settings import FASTEST
from grouser.files.errors import InputError, shown, suggest
from grouser.gym.observing import SensorObserver
from grouser.numerics.structs import Array
from grouser.simulation.arrays import as_numbers
from grouser.simulation.world.arguments import VEHICLE_KEYS, WORLD_KEYS
from grouser.simulation.world.world import World, loaded

PERIOD = 0.1  # s between actions
LARGEST_OBSERVATION = 5.0
ENDING = 10.0  # the reward for arriving, and the penalty for failing


class DrivingTask(ABC):
    """`parts` says where the observations of each sensor lie. `length` is the way's, in m."""

    own_options: ClassVar[tuple[str, ...]]
    own_observations: ClassVar[int]
    widest_turn: ClassVar[float] = 0.5  # the largest difference of the track speeds, over the top speed

    def __init__(
        self,
        count: int,
        threads: int | None,
        top_speed: float | str,
        length: float,
        options: Mapping[str, Any],
    ) -> None:
        self._top_speed = read_number("top_speed", top_speed, "m/s", above=0.0, most=FASTEST)
        of_world, of_vehicle = _split(options, self.own_options)
        observed = of_vehicle.pop("observe", None)
        self.world = World(threads=threads, shared_ruts=False, **of_world)
        self._vehicles = self.world.add(x=np.zeros(count), **of_vehicle)
        self._steers_wheels = bool(np.isfinite(self.world.commands(0)["steering"]))
        self._state: dict[str, Array] = {}
        self._starts = np.zeros((count, 2))
        self._sensors = loaded(self.world, 0)[0].vehicle.sensors
        self._observer = SensorObserver(self._sensors, observed, self._top_speed, length)
        self.parts, self.observation_count = dict[str, slice](), self.own_observations
        for name, size in self._observer.sizes.items():
            self.parts[name] = slice(self.observation_count, self.observation_count + size)
            self.observation_count += size

    @abstractmethod
    def start(self, which: Array, generators: Sequence[np.random.Generator]) -> None:
        """Begin new episodes, on ground without ruts, for the vehicles with these indices."""

    @abstractmethod
    def step(self, actions: Array) -> tuple[Array, Array]:
        """Act, and return the rewards and which episodes have ended."""

    @abstractmethod
    def routes(self) -> Array:
        """Give the (vehicles, points, 2) places that lead from each start to its goal."""

    @abstractmethod
    def _own_observations(self) -> Array: ...

    @abstractmethod
    def _facts(self) -> dict[str, Array]: ...

    @abstractmethod
    def _has_arrived(self) -> Array: ...

    def observations(self) -> Array:
        columns = [self._own_observations()]
        if self._observer.sizes:
            columns += self._observer.observe(self.world.sensors(), self._starts)
        most = LARGEST_OBSERVATION
        return np.asarray(np.clip(np.nan_to_num(np.hstack(columns)), -most, most), np.float32)

    def infos(self) -> dict[str, Array]:
        warnings, found = np.empty(len(self._vehicles), object), self.world.warnings
        for index, vehicle in enumerate(self._vehicles.tolist()):
            warnings[index] = found[vehicle]
        return {"warnings": warnings, **self._facts(), "is_success": self._has_arrived()}

    def frames(self) -> tuple[Array, ...]:
        from grouser.results.replay.still import still_picture  # slow to import, and training draws nothing

        return tuple(
            still_picture(*loaded(self.world, vehicle), route)
            for vehicle, route in zip(self._vehicles.tolist(), self.routes(), strict=True)
        )

    def _place(
        self, which: Array, places: Array, headings: Array, generators: Sequence[np.random.Generator]
    ) -> None:
        """Each episode draws the seed of its sensors' noise, so that its vehicle's number does not matter."""
        seeds = [generator.integers(2**53) for generator in generators] if self._sensors else None
        self.world.place(self._vehicles[which], places[:, 0], places[:, 1], headings, seed=seeds)
        self._starts[which], self._state = places, self.world.state()

    def _drive(self, actions: Array) -> None:
        speed, turn = np.clip(actions, -1.0, 1.0).T
        steering = (
            {"steering": turn}
            if self._steers_wheels
            else {"delta_v": turn * self.widest_turn * self._top_speed}
        )
        self.world.step(PERIOD, speed=speed * self._top_speed, **steering)
        self._state = self.world.state()


def read_actions(actions: Any, shape: tuple[int, ...]) -> Array:
    numbers = as_numbers("action", actions)
    if numbers.shape != shape or not np.isfinite(numbers).all():
        raise InputError(f"action = {shown(actions)}: give finite numbers in the shape {shape}")
    return numbers.reshape(-1, 2)


def _split(options: Mapping[str, Any], own_options: Sequence[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Divide the options into the world's and the vehicle's."""
    known = (*WORLD_KEYS, *VEHICLE_KEYS, "set", "top_speed", "observe", *own_options)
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
