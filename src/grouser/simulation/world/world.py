"""Many vehicles on one ground, stepped by the user's own loop."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from grouser.contact.collisions import ContactEvent
from grouser.control.commands import read_duration, read_speed
from grouser.control.joints import describe_joints
from grouser.engine.contacts import contact_events
from grouser.engine.model import Model
from grouser.engine.setup import Request
from grouser.files import editions
from grouser.files.archives import MOST_BYTES
from grouser.files.cautions import collecting
from grouser.files.errors import InputError, shown
from grouser.ground.ruts.store import TileStore
from grouser.numerics.compile_jobs import usable_cores
from grouser.numerics.structs import Array
from grouser.recording.hull_state import is_z_down, z_down
from grouser.simulation.arrays import Coordinates, of_one, surveyed, unpacked
from grouser.simulation.simulation import Stopped
from grouser.simulation.world import arguments, readings
from grouser.simulation.world.collisions.overlaps import Arrival
from grouser.simulation.world.collisions.traffic import Traffic
from grouser.simulation.world.commanding import give_commands
from grouser.simulation.world.fleet import Fleet
from grouser.simulation.world.ground import WorldGround
from grouser.simulation.world.placing import StartPose, find_start_pose
from grouser.simulation.world.readings import Readings
from grouser.simulation.world.roster import Roster, Vehicles, logged
from grouser.simulation.world.saving import KIND, restore_world, save_world
from grouser.simulation.world.thread_pool import ThreadPool, due_tasks
from grouser.state.snapshots import Snapshot, request_as_made

if TYPE_CHECKING:
    from grouser.simulation.world.sensing import WorldSensors

_MOST_THREADS = 256
_MOMENT = 0.01  # s, over which means are taken where a snapshot has none that fit
_RUT_INTERVAL = 0.25  # s, the longest that a vehicle is stepped before it meets the new ruts of the others


class World:
    """Vehicles of any kind on one ground. They meet each other's ruts, and with `collisions` each other.

    It takes `ground`, `soil`, `friction`, `air_density`, `effects` and `set` as `grouser.run` does. `threads` is all
    cores by default, and changes no result. `origin` is the latitude and longitude of a ground that has none of its
    own; x is then east. Without `shared_ruts`, each vehicle has the ground to itself.

    Wherever `vehicles` is asked for, give a number from `add`, a list of them, or nothing for all. A value is then
    one for all of these, or an array with one for each. Bad input raises `InputError`, and changes nothing.
    """

    def __init__(
        self,
        *,
        threads: int | None = None,
        origin: tuple[float, float] | None = None,
        shared_ruts: bool = True,
        collisions: bool = False,
        **options: Any,
    ) -> None:
        threads = (
            usable_cores() if threads is None else arguments.read_count("threads", threads, _MOST_THREADS)
        )
        for name, value in (("shared_ruts", shared_ruts), ("collisions", collisions)):
            if not isinstance(value, bool):
                raise InputError(f"{name} = {shown(value)}: give True or False")
        request = arguments.new_request("grouser.World", options, arguments.WORLD_KEYS)
        self._build(request, arguments.read_origin(origin), shared_ruts, collisions, threads)

    def _build(
        self,
        request: Request,
        origin: tuple[float, float] | None,
        shared_ruts: bool,
        collisions: bool,
        threads: int,
    ) -> None:
        self._request = request
        self._place_on_earth = origin
        self._ground_warnings: list[str] = []  # they hold for every vehicle
        self._start_warnings: dict[int, list[str]] = {}  # by vehicle, if its start drew any
        with logged(self._ground_warnings), editions.using(request.edition) as self._edition:
            self._ground = WorldGround(request, origin, shared_ruts)
        self._pool = ThreadPool(self._ground, threads)
        self._roster = Roster(self._ground, collisions)
        self._fleets = self._roster.fleets
        self._traffic = Traffic(self._fleets) if collisions else None
        self._time, self._next_vehicle = 0.0, 0
        self._sensing: WorldSensors | None = None
        self._reindex()

    def __len__(self) -> int:
        return len(self._roster.vehicles)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a World cannot be copied or pickled; restore its snapshot() in another one")

    @property
    def time(self) -> float:
        """The sum of all steps, in seconds. Each vehicle is within half an inner step of it."""
        return self._time

    @property
    def vehicles(self) -> Array:
        """The vehicles' numbers, in rising order. No number is given out twice."""
        return self._roster.vehicles.copy()

    @property
    def stopped(self) -> dict[int, Stopped]:
        """By vehicle, why it has stopped. It stays as it is until it is placed anew, removed or restored."""
        return {vehicle: Stopped(stop) for vehicle, stop in sorted(self._pool.stops.items())}

    @property
    def warnings(self) -> dict[int, list[str]]:
        """By vehicle, what `Simulation.warnings` would hold since it was added or last placed."""
        found = {}
        for fleet in self._fleets:
            for row, vehicle in enumerate(fleet.slot("vehicle").tolist()):
                standing = (
                    self._ground_warnings + fleet.setup_warnings + self._start_warnings.get(vehicle, [])
                )
                own = fleet.warnings(row, self._pool.stops.get(vehicle))
                found[vehicle] = list(dict.fromkeys(standing + own))
        return dict(sorted(found.items()))

    @property
    def notes(self) -> list[str]:
        """What `Simulation.notes` would hold. It is the same for every vehicle."""
        return self._ground.soils.notes

    @property
    def contacts(self) -> dict[int, list[ContactEvent]]:
        """By vehicle, what `Simulation.contacts` would hold since it was added or last placed."""
        found = {
            vehicle: contact_events(fleet.load(row))
            for fleet in self._fleets
            for row, vehicle in enumerate(fleet.slot("vehicle").tolist())
        }
        return dict(sorted(found.items()))

    def add(
        self,
        vehicle: str | Path | dict[str, Any],
        x: Coordinates = 0.0,
        y: Coordinates = 0.0,
        yaw: Coordinates = 0.0,
        *,
        speed: float | str = 0.0,
        **options: Any,
    ) -> Any:
        """Set a vehicle down, and return its number; or with arrays, one at each place, and return their numbers.

        `options` are those of `Simulation` that concern a vehicle, such as `tracks` and `driveline`. A kind is built
        once, and settled once for each `speed`.
        """
        poses, start_speed = arguments.read_poses(x, y, yaw), read_speed("speed", speed)
        count = poses.size // 3
        fleet = self._roster.fleet_for({"vehicle": vehicle, **options})
        size = (
            sum(each.rows.nbytes for each in self._fleets) + count * fleet.rows.shape[1] * fleet.rows.itemsize
        )
        if size > MOST_BYTES:
            raise InputError(
                f"{count} more would bring the vehicles to {size / 1e9:.3g} GB, and a world holds "
                f"{MOST_BYTES / 1e9:g} GB; add fewer"
            )
        starts = self._find_starts(fleet, poses.reshape(-1, 3), start_speed)
        if self._traffic:
            self._traffic.refuse_overlaps([Arrival(fleet, starts, start_speed)], np.zeros(0), self._time)
        vehicles, first = self._next_vehicle + np.arange(count), len(fleet)
        if fleet.model.ground.soil and count:
            self._ground.fit_cell(fleet.model.ground.soil.ruts.cell)
        fleet.resize(first + count)
        try:
            self._set_down(fleet, first + np.arange(count), vehicles, starts, start_speed, vehicles)
        except BaseException:
            fleet.resize(first)
            self._forget(vehicles)
            raise
        finally:
            self._reindex()
        self._next_vehicle += count
        return vehicles if poses.ndim > 1 else int(vehicles[0])

    def place(
        self,
        vehicles: Vehicles = None,
        x: Coordinates = 0.0,
        y: Coordinates = 0.0,
        yaw: Coordinates = 0.0,
        *,
        speed: float | str = 0.0,
        seed: ArrayLike | None = None,
    ) -> None:
        """Start vehicles anew, as `add` would. Their commands, time and energies start again too.

        `seed` chooses the noise of their sensors. It is each vehicle's number by default.
        """
        groups, count = self._roster.choose(vehicles)
        seeds = None if seed is None else arguments.read_seeds(seed, count)
        poses, start_speed = arguments.read_poses(x, y, yaw), read_speed("speed", speed)
        if poses.ndim > 1:
            arguments.one_each("each of x, y and yaw", poses[:, 0], count)
        poses = np.broadcast_to(poses, (count, 3))
        starts = [self._find_starts(group.fleet, poses[group.places], start_speed) for group in groups]
        if self._traffic and groups:
            moved = np.concatenate([group.fleet.slot("vehicle")[group.rows] for group in groups])
            arrivals = [Arrival(g.fleet, found, start_speed) for g, found in zip(groups, starts, strict=True)]
            self._traffic.refuse_overlaps(arrivals, moved, self._time)
            self._traffic.forget(moved)
        for group, found in zip(groups, starts, strict=True):
            numbers = group.fleet.slot("vehicle")[group.rows]
            own_seeds = numbers if seeds is None else seeds[group.places]
            self._set_down(group.fleet, group.rows, numbers, found, start_speed, own_seeds)

    def remove(self, vehicles: int | ArrayLike) -> None:
        """Take vehicles out of the world. Shared ruts stay."""
        if vehicles is None:
            raise InputError("remove: say which vehicles; world.vehicles is all of them")
        for group in self._roster.choose(vehicles)[0]:
            self._forget(group.fleet.slot("vehicle")[group.rows])
            group.fleet.remove(group.rows)
        self._reindex()

    def command(self, vehicles: Vehicles = None, **commands: Any) -> None:
        """The commands of `Simulation.step`. Each keeps its value until it is given again."""
        give_commands(self._roster, vehicles, commands)

    def step(self, duration: float | str, **commands: Any) -> dict[int, Stopped]:
        """Give `commands` to all vehicles, and advance. Returns those that have stopped in this step, and why."""
        seconds = read_duration(duration)
        if commands:
            self.command(**commands)
        start, chunks = self._time, math.ceil(seconds / _RUT_INTERVAL)
        stopped = set(self._pool.stops)
        with collecting(self._ground_warnings):  # terrain is read as the vehicles near it
            self._scan()  # for vehicles that have just been set down
            for chunk in range(1, chunks + 1):
                opens, closes, before = chunk == 1, chunk == chunks, self._time
                self._time = start + (seconds if closes else chunk * _RUT_INTERVAL)
                if self._traffic:
                    self._traffic.advance(self._pool, before, self._time, opens, closes)
                self._pool.step(due_tasks(self._fleets, self._time), opens, closes)
                for fleet in filter(len, self._fleets):
                    fleet.survey_voids()
            self._scan()
        return {v: Stopped(self._pool.stops[v]) for v in sorted(self._pool.stops.keys() - stopped)}

    def state(self, vehicles: Vehicles = None, frame: Literal["z-up", "z-down"] = "z-up") -> dict[str, Any]:
        """The hulls' poses and velocities at this moment."""
        return self._read(vehicles, readings.state_of, z_down if is_z_down(frame) else None)

    def sensors(self, vehicles: Vehicles = None) -> dict[str, dict[str, Any]]:
        """By name, the last sample of each sensor that all these vehicles have."""
        found = self._sensors.read(self._roster.choose(vehicles)[0])
        is_one = vehicles is not None and not arguments.is_many(vehicles)
        return {name: of_one(reading) for name, reading in found.items()} if is_one else found

    def geodetic(self, vehicles: Vehicles = None) -> dict[str, Any]:
        """The poses as `latitude` and `longitude` in degrees, `height`, and `heading`, `pitch` and `roll` in rad."""
        return self._read(vehicles, readings.state_of, lambda state: readings.on_earth(state, self._ground))

    def channels(self, vehicles: Vehicles = None) -> dict[str, Any]:
        """The channels that all these vehicles have. Forces and rates are means over the last step."""
        return self._read(vehicles, Fleet.channels)

    def commands(self, vehicles: Vehicles = None) -> dict[str, Any]:
        """The commands in force. One that is not, such as a control that the driver works, is NaN."""
        return readings.by_joint(self._read(vehicles, readings.commands_of))

    def joints(self, vehicle: int) -> dict[str, dict[str, Any]]:
        """One vehicle's driven joints by name, as `Simulation.joints` gives them."""
        if vehicle is None or arguments.is_many(vehicle):
            raise InputError(f"vehicle = {shown(vehicle)}: give the number of one vehicle")
        (group,), _ = self._roster.choose(vehicle)
        return describe_joints(group.fleet.model)

    def bodies(self, vehicle: int) -> dict[str, Any]:
        """`name`, `position` and `rotation` matrix of each body of one vehicle, and the outlines of its `bands`."""
        return readings.bodies_of(loaded(self, vehicle)[0])

    def ground(self, x: Coordinates, y: Coordinates) -> dict[str, Any]:
        """`height` and `normal` of the surface without ruts, `soil` and `rut_depth`, in the shape of x and y."""
        return surveyed(x, y, self._ground.survey)

    def locate(self, latitude: ArrayLike, longitude: ArrayLike) -> tuple[Any, Any]:
        """Give the x and y of places that are given in degrees."""
        latitudes, longitudes = arguments.read_degrees(latitude, longitude)
        x, y = (
            self._ground.on_earth().from_degrees(np.column_stack([longitudes.ravel(), latitudes.ravel()])).T
        )
        return unpacked(x.reshape(latitudes.shape)), unpacked(y.reshape(latitudes.shape))

    def clear_ruts(self) -> None:
        """Smooth the ground and free the ruts' memory. Vehicles keep the soil that they stand on."""
        self._ground.clear_ruts()

    def snapshot(self) -> Snapshot:
        """All vehicles and ruts. It fits any world that was made with the same ground, at any number of threads."""
        facts: dict[str, Any] = {"time": self._time, "next_vehicle": self._next_vehicle}
        facts |= {"warnings": {str(vehicle): list(texts) for vehicle, texts in self._start_warnings.items()}}
        return save_world(self._ground, self._edition, self._fleets, self._pool.stops, self._traffic, **facts)

    def restore(self, snapshot: Snapshot) -> None:
        """The world then has the snapshot's vehicles, and repeats bit for bit what it did after it was taken.

        If the library has changed since then, it goes on with the entries as they were, and says so in `warnings`.
        """
        if request := request_as_made(snapshot, KIND, self._request, self._edition):
            rebuilt = World.__new__(World)  # so that a refusal leaves this one as it is
            rebuilt._build(
                request,
                self._place_on_earth,
                self._ground.shares_ruts,
                bool(self._traffic),
                self._pool.threads,
            )
            rebuilt._restore(snapshot)
            vars(self).update(vars(rebuilt))
        else:
            self._restore(snapshot)

    def _restore(self, snapshot: Snapshot) -> None:
        self._pool.stops, has_means = restore_world(
            snapshot, self._ground, self._fleets, self._roster.fleet_for, self._traffic
        )
        self._time, self._next_vehicle = snapshot.facts["time"], snapshot.facts["next_vehicle"]
        saved = snapshot.facts.get("warnings", {})
        self._start_warnings = {int(vehicle): list(texts) for vehicle, texts in saved.items()}
        self._reindex()
        if not has_means:
            self._measure_means()

    @property
    def _sensors(self) -> "WorldSensors":
        from grouser.simulation.world.sensing import WorldSensors  # most worlds have none

        self._sensing = self._sensing or WorldSensors(self._fleets, self._ground, bool(self._traffic))
        return self._sensing

    def _scan(self) -> None:
        if any(fleet.model.sensors and fleet.model.sensors.scans for fleet in self._fleets):
            self._sensors.scan()

    def _measure_means(self) -> None:
        """Take the means of forces and rates from a moment that is then undone, as at time zero."""
        start = self.snapshot()
        try:
            self.step(_MOMENT)
            means = [(fleet, fleet.means()) for fleet in self._fleets if len(fleet)]
        finally:
            self._restore(start)
        for fleet, (gains, seconds) in means:
            fleet.set_means(gains, seconds)

    def _find_starts(self, fleet: Fleet, poses: Array, speed: float) -> list[StartPose]:
        """Find the poses, and do all else that can refuse a start."""
        axles = fleet.model.vehicle.axles
        if axles and axles.is_guided and poses[:, 2].any():
            raise InputError("yaw: a guide holds this vehicle along x; give 0")
        with collecting(self._ground_warnings):
            starts = [find_start_pose(self._ground, fleet.samples, *pose) for pose in poses.tolist()]
            for pose in poses.tolist():
                fleet.template.placement.refuse_if_inside(self._ground.ground, *pose)
        fleet.template.start(speed)
        return starts

    def _set_down(
        self, fleet: Fleet, rows: Array, vehicles: Array, starts: list[StartPose], speed: float, seeds: Array
    ) -> None:
        start = fleet.template.start(speed)
        for row, vehicle, pose, seed in zip(rows.tolist(), vehicles.tolist(), starts, seeds, strict=True):
            fleet.set_down(row, vehicle, start, pose, self._time, seed)
            self._pool.stops.pop(vehicle, None)
            self._start_warnings.pop(vehicle, None)
            if start.warnings:
                self._start_warnings[vehicle] = start.warnings
        lifted = np.sort(rows[[not pose.is_plain for pose in starts]])
        try:
            if len(lifted) and not speed:
                self._pool.settle(fleet, lifted)
        finally:
            fleet.mark_start(rows)

    def _forget(self, vehicles: Array) -> None:
        if self._traffic:
            self._traffic.forget(vehicles)
        for vehicle in vehicles.tolist():
            self._pool.stops.pop(vehicle, None)
            self._start_warnings.pop(vehicle, None)
            self._ground.own_ruts.pop(vehicle, None)

    def _reindex(self) -> None:
        self._roster.reindex()
        if self._traffic:
            self._traffic.renew()

    def _read(
        self,
        vehicles: Vehicles,
        read: Callable[[Fleet, Array], Readings],
        convert: Callable[[Readings], Readings] | None = None,
    ) -> dict[str, Any]:
        groups = self._roster.choose(vehicles)[0]
        parts = [read(group.fleet, group.rows) for group in groups]
        parts = parts or [readings.no_state() if read is readings.state_of else {}]
        values = readings.merged(parts, [group.places for group in groups])
        values = convert(values) if convert else values
        is_one = vehicles is not None and not arguments.is_many(vehicles)
        return of_one(values) if is_one else values


def loaded(world: World, vehicle: int) -> tuple[Model, TileStore | None]:
    """Give a model that holds one vehicle until the world is next used, and its ruts if it has its own."""
    if vehicle is None or arguments.is_many(vehicle):
        raise InputError(f"vehicle = {shown(vehicle)}: give the number of one vehicle")
    (group,), _ = world._roster.choose(vehicle)
    return group.fleet.load(group.rows[0]), group.fleet.own_ruts.get(vehicle)
