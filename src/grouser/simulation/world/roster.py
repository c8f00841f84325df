"""The kinds of vehicle in a world, and the fleet and row that each vehicle's number stands for."""

import contextlib
import json
import logging
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grouser.control.checking import check_steering
from grouser.engine.setup import Override, plain_value, read_setup
from grouser.files.cautions import collecting
from grouser.files.errors import InputError, shown
from grouser.numerics.structs import Array
from grouser.simulation.arrays import as_numbers
from grouser.simulation.world import arguments
from grouser.simulation.world.fleet import Fleet
from grouser.simulation.world.ground import WorldGround
from grouser.state.snapshots import origin_of

log = logging.getLogger("grouser")

Vehicles = int | ArrayLike | None  # one number, several, or None for all


@dataclass(frozen=True, eq=False)
class Group:
    """The chosen vehicles that are of one kind."""

    fleet: Fleet
    rows: Array
    places: Array  # among the chosen


class Roster:
    def __init__(self, world_ground: WorldGround, has_collisions: bool) -> None:
        self._ground, self._has_collisions = world_ground, has_collisions
        self.fleets: list[Fleet] = []
        self._kinds: dict[str, Fleet] = {}  # by the arguments of `World.add`
        self.reindex()

    def fleet_for(self, options: Mapping[str, Any], edition: Mapping[str, str] = {}) -> Fleet:
        """Give the fleet for these arguments of `World.add`, and build it if it is the first of its kind."""
        given = {
            key: plain_value(value, f"keyword {key}") for key, value in options.items() if value is not None
        }
        files = [value for value in given.values() if isinstance(value, str) and os.path.isfile(value)]  # noqa: PTH113
        key = json.dumps([given, edition, [(os.path.abspath(f), os.stat(f).st_mtime_ns) for f in files]])  # noqa: PTH100, PTH116
        if key not in self._kinds:
            request = arguments.new_request("World.add", given, arguments.VEHICLE_KEYS)
            air = Override(("air_density",), self._ground.settings.air_density, "the world's air_density")
            with logged([]) as raised:
                setup = read_setup(replace(request.changed([air]), edition=edition))
                with request.source.blamed():
                    check_steering(setup.vehicle, request.source.data)
                origin = origin_of(setup)
                if not any(fleet.origin == origin for fleet in self.fleets):
                    self.fleets.append(Fleet(setup, given, self._ground, self._has_collisions))
            self._kinds[key] = next(fleet for fleet in self.fleets if fleet.origin == origin)
            self._kinds[key].setup_warnings += raised
        return self._kinds[key]

    def reindex(self) -> None:
        """Call this after vehicles have come or gone."""
        numbers = [fleet.slot("vehicle") for fleet in self.fleets]
        self.vehicles: Array = np.sort(np.concatenate([np.zeros(0, np.int64), *numbers]))
        self._all: list[Group] = self._groups(self.vehicles)

    def _groups(self, vehicles: Array) -> list[Group]:
        groups = []
        for fleet in filter(len, self.fleets):
            numbers = fleet.slot("vehicle")
            rows = np.minimum(np.searchsorted(numbers, vehicles), len(fleet) - 1)
            if len(places := np.flatnonzero(numbers[rows] == vehicles)):
                groups.append(Group(fleet, rows[places], places))
        return groups

    def choose(self, vehicles: Vehicles) -> tuple[list[Group], int]:
        """Group the vehicles that a user has named by their kinds, and count them."""
        if vehicles is None:
            return self._all, len(self.vehicles)
        numbers = np.atleast_1d(as_numbers("vehicles", vehicles))
        if numbers.ndim > 1 or np.asarray(vehicles).dtype == bool:
            raise InputError(
                f"vehicles = {shown(vehicles)}: give their numbers; for a mask, world.vehicles[mask]"
            )
        groups = self._groups(numbers)
        if sum(len(group.rows) for group in groups) < len(numbers):
            unknown = numbers[~np.isin(numbers, self.vehicles)][0]
            raise InputError(
                f"there is no vehicle {unknown:g} in this world; give a number that add has returned"
            )
        if len(numbers) > 1 and len(np.unique(numbers)) < len(numbers):
            raise InputError(f"vehicles = {shown(vehicles)}: name each vehicle once")
        return groups, len(numbers)


@contextlib.contextmanager
def logged(warnings: list[str]) -> Iterator[list[str]]:
    """Collect warnings into an empty list, and log them too, since there may be no vehicle to carry them yet."""
    with collecting(warnings):
        yield warnings
    for warning in warnings:
        log.warning("%s", warning)
