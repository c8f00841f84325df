"""Taking the scans that are due. Each is of one instant, between two of a user's steps."""

from collections.abc import Callable

import numpy as np

from grouser.contact.ground import Ground
from grouser.contact.sight import surface_at
from grouser.engine.sensors.noise import ScanNoise, draw_scan_noise
from grouser.engine.sensors.packing import PackedSensor
from grouser.files.errors import InputError
from grouser.ground.shapes.answers import AIR_REACH
from grouser.numerics.structs import Array, Number, Table
from grouser.recording.sensors.scenery import PackedFan, Scenery
from grouser.recording.sensors.sensed import SensedVehicles
from grouser.vehicle.assembling.sensor_spec import HeightScanSpec, LidarSpec

# This shortens a fan's ranges to the other vehicles, as seen from the one in a row, at a position and a rotation.
Others = Callable[[int, PackedFan, Array, Array], None]


class Scanner:
    """The lidars and height scans of one kind of vehicle."""

    def __init__(self, vehicles: SensedVehicles) -> None:
        assert vehicles.model.sensors
        self._vehicles, self._sensors = vehicles, vehicles.model.sensors
        self._scenery: Scenery | None = None
        self._fans: dict[str, PackedFan] = {}
        self._noises: dict[str, Table[ScanNoise]] = {}
        for name, sensor in self._sensors.scans.items():
            if isinstance(spec := sensor.mounted.spec, LidarSpec):
                self._fans[name] = PackedFan(spec.directions)
            self._noises[name] = Table(ScanNoise, values=Table(Number, len(sensor.values)), key=sensor.key)

    def scan(self, ground: Ground, others: Others | None = None) -> None:
        vehicles, model = self._vehicles, self._vehicles.model
        if self._scenery is None or self._scenery.ground is not ground:
            self._scenery = Scenery(ground)
        steps = vehicles.field(model.clock, "steps")
        for name, sensor in self._sensors.scans.items():
            spec, mounted = sensor.mounted.spec, sensor.mounted
            numbers = np.floor((steps + 0.5) * model.step * spec.rate).astype(np.int64)
            is_taken, last = vehicles.field(sensor.state, "is_taken"), vehicles.field(sensor.sample, "number")
            if not len(rows := np.flatnonzero((is_taken == 0) | (last != numbers))):
                continue
            axes = vehicles.view(model.tree.motions, "rotation")[rows, mounted.body]
            positions = (
                vehicles.view(model.tree.motions, "position")[rows, mounted.body] + mounted.offset @ axes
            )
            rotations = axes.transpose(0, 2, 1) @ mounted.rotation
            is_sound = np.isfinite(positions).all(axis=1) & np.isfinite(rotations).all(axis=(1, 2))
            values = vehicles.view(sensor.values, "value")
            values[rows[~is_sound]] = np.nan  # of a vehicle that has diverged
            sound = rows[is_sound], positions[is_sound], rotations[is_sound]
            if isinstance(spec, LidarSpec):
                self._cast(self._scenery, name, spec, values, *sound, others)
            else:
                assert isinstance(spec, HeightScanSpec)
                self._measure_heights(self._scenery, spec, values, *sound)
            if spec.noise:
                self._add_noise(name, sensor, values, rows, numbers)
            is_taken[rows], last[rows] = 1, numbers[rows]
            vehicles.field(sensor.sample, "time")[rows] = steps[rows] * model.step
            vehicles.field(sensor.state, "position")[rows] = positions @ ground.to_level.T
            vehicles.field(sensor.state, "attitude")[rows] = (ground.to_level @ rotations).transpose(0, 2, 1)

    def _cast(
        self,
        scenery: Scenery,
        name: str,
        spec: LidarSpec,
        values: Array,
        rows: Array,
        positions: Array,
        rotations: Array,
        others: Others | None,
    ) -> None:
        fan, most = self._fans[name], spec.max_range
        is_loaded = _load(scenery.ground, positions, most)
        for row, position, rotation in zip(rows.tolist(), positions, rotations, strict=True):
            if not (is_loaded or _load(scenery.ground, position[None], most)):
                raise InputError(
                    f"sensors.{name}.max_range = {most:g} m: so much of this fine terrain cannot be held at once; "
                    "give 150 m or less"
                )
            scenery.cast(fan, position, rotation, most, self._vehicles.own_ruts(row))
            if others:
                others(row, fan, position, rotation)
            values[row] = np.where((fan.ranges < most) & (fan.ranges >= spec.min_range), fan.ranges, np.inf)

    def _measure_heights(
        self,
        scenery: Scenery,
        spec: HeightScanSpec,
        values: Array,
        rows: Array,
        positions: Array,
        rotations: Array,
    ) -> None:
        to_level, grid = scenery.ground.to_level, spec.places
        positions, ahead = positions @ to_level.T, rotations[:, :, 0] @ to_level.T
        headings = np.exp(1j * np.arctan2(ahead[:, 1:2], ahead[:, :1]))
        places = (positions[:, :1] + 1j * positions[:, 1:2] + headings * grid).view(float).reshape(-1, 2)
        heights, _, ungraded = surface_at(scenery.ground, places)
        values[rows] = heights.reshape(-1, len(grid)) - positions[:, 2:]
        if scenery.ruts:
            for row, own in zip(rows.tolist(), ungraded.reshape(-1, len(grid), 2), strict=True):
                values[row] -= scenery.ruts.depths(own, self._vehicles.own_ruts(row))

    def _add_noise(self, name: str, sensor: PackedSensor, values: Array, rows: Array, numbers: Array) -> None:
        noise, spec = self._noises[name], sensor.mounted.spec
        assert isinstance(spec, LidarSpec | HeightScanSpec)
        seeds = self._vehicles.field(self._sensors.stream, "seed")
        for row in rows.tolist():
            draw_scan_noise(noise, int(seeds[row]), int(numbers[row]))
            values[row] += spec.noise * noise.linked[0]["value"]
        if isinstance(spec, LidarSpec):
            values[rows] = np.maximum(values[rows], 0.0)


def _load(ground: Ground, positions: Array, radius: float) -> bool:
    """Load the terrain round these places, and tell whether all of it could be held."""
    try:
        ground.load_near(positions, radius + AIR_REACH)
    except InputError:
        raise
    except ValueError:
        return False
    return True
