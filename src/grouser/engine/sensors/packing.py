"""A vehicle's sensors as tables and stages."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from grouser.contact.ground import Ground
from grouser.driveline.connections import LOCKS
from grouser.engine.sensors.gnss import Gnss, GnssState, sample_gnss
from grouser.engine.sensors.imu import Imu, ImuState, refresh_imu, step_imu
from grouser.engine.sensors.noise import NoiseStream
from grouser.engine.sensors.odometry import EncoderTerm, OdometryState, OdometryTables, sample_odometry
from grouser.engine.sensors.sampling import LastSample, SensorMount
from grouser.engine.sensors.scans import Scan, ScanPose, keep_scan
from grouser.engine.step import Clock
from grouser.files.cautions import warn
from grouser.ground.earth import Earth
from grouser.multibody.tree import Tree
from grouser.numerics.curves import pack_curve
from grouser.numerics.spans import PackedLazyTables
from grouser.numerics.structs import Number, Table
from grouser.running_gear.running_gear import RunningGear
from grouser.vehicle.assembling.sensor_spec import GnssSpec, ImuSpec, OdometrySpec
from grouser.vehicle.assembling.sensors import MountedSensor
from grouser.vehicle.vehicle import Vehicle


@dataclass(frozen=True, eq=False)
class PackedSensor:
    mounted: MountedSensor
    key: int  # of its noise
    sample: Table[LastSample]
    state: Table[Any]
    values: Table[Number]  # of a scan; none for other sensors
    stage: dict[str, Any]


class PackedSensors:
    """`earth` is where the ground lies, if it has a place, and `datum` the height of z = 0. A world sets its own."""

    def __init__(
        self, vehicle: Vehicle, ground: Ground, gear: RunningGear, tree: Table[Tree], clock: Table[Clock]
    ) -> None:
        self._vehicle, self._gear = vehicle, gear
        self.stream = Table(NoiseStream)
        self._shared = {"clock": clock, "tree": tree, "to_level": ground.to_level.T, "stream": self.stream}
        self.earth, self.datum = Earth.of(ground.layout), ground.layout.datum if ground.layout else 0.0
        self.by_name = {name: self._pack(name, mounted) for name, mounted in vehicle.sensors.items()}
        self.scans = {name: sensor for name, sensor in self.by_name.items() if len(sensor.values)}
        self.stages = [sensor.stage for sensor in self.by_name.values()]
        self.lazy = [PackedLazyTables(sensor.values) for sensor in self.scans.values()]
        step = clock.item("step")
        for name, mounted in vehicle.sensors.items():
            if mounted.spec.rate * step > 1 + 1e-9:
                warn(
                    f"The sensor {name} gives one sample a step, which is {1 / step:.4g} Hz in place of "
                    f"{mounted.spec.rate:g} Hz; lower its rate, or step_scale."
                )

    def _pack(self, name: str, mounted: MountedSensor) -> PackedSensor:
        spec, sample = mounted.spec, Table(LastSample)
        digest = hashlib.sha256(f"{name} {getattr(spec, 'seed', 0)}".encode()).digest()
        key = int.from_bytes(digest[:8], "little", signed=True)
        place = {"body": mounted.body, "offset": mounted.offset, "axes": mounted.rotation.T}
        mount = Table(SensorMount, rate=spec.rate, key=key, sample=sample, **place, **self._shared)
        values = Table(Number, 0)
        state: Table[Any]
        data: Table[Any]
        if isinstance(spec, ImuSpec):
            errors = {field: getattr(spec, field) for field in Imu.fields if field in ImuSpec.model_fields}
            state, step, refresh = Table(ImuState), step_imu, refresh_imu
            data = Table(Imu, mount=mount, state=state, **errors)
        elif isinstance(spec, OdometrySpec):
            state, step, refresh = Table(OdometryState), sample_odometry, sample_odometry
            data = Table(OdometryTables, mount=mount, state=state, **self._reckoning(name, spec, mounted))
        elif isinstance(spec, GnssSpec):
            noise = (spec.horizontal_noise, spec.horizontal_noise, spec.vertical_noise)
            state, step, refresh = Table(GnssState), sample_gnss, sample_gnss
            data = Table(
                Gnss, mount=mount, state=state, position_noise=noise, velocity_noise=spec.velocity_noise
            )
        else:
            values = Table(Number, spec.shape[0] * spec.shape[1]).named("values")
            state, step, refresh = Table(ScanPose), keep_scan, keep_scan
            data = Table(Scan, mount=mount, state=state, values=values)
        stage = {"step": step, "refresh": refresh, "data": data.named(f"sensor_{name}")}
        return PackedSensor(mounted, key, sample, state, values, stage)

    def _reckoning(self, name: str, spec: OdometrySpec, mounted: MountedSensor) -> dict[str, Any]:
        """Give the fields of `OdometryTables` that follow from the running gear."""
        vehicle, gear, steering = self._vehicle, self._gear, self._gear.steering
        if spec.gauge and steering.kind != "skid":
            problem = "this has an effect only with skid steering; remove it"
            raise vehicle.source.error(("sensors", name, "gauge"), problem)
        if not all(gear.side_ports):
            raise vehicle.source.error(("sensors", name), "odometry needs a driven track or wheel; remove it")
        terms = [
            {"body": port.body, side: port.radius / len(ports)}
            for side, ports in zip(("left", "right"), gear.side_ports, strict=True)
            for port in ports
        ]
        fields: dict[str, Any] = {"terms": Table.of(EncoderTerm, terms), "resolution": spec.resolution}
        bodies = vehicle.assembly.bodies
        if steering.has_lock:
            assert gear.axle_controls
            pivot, angle, far = steering.pivot_line, steering.spec.max_angle, abs(steering.frame_lever)
            # Bending a frame turns both halves, so that neither slips sideways. Without a frame's joint, `far` is 0.
            swings = (
                -np.sign(steering.lever) * angle * far / (abs(steering.lever) * np.cos(angle * LOCKS) + far)
            )
            fields |= {
                "lock": gear.axle_controls.state["lock"].ctypes.data,
                "leads": pack_curve(np.column_stack([LOCKS, gear.side_leads])),
                "swings": pack_curve(np.column_stack([LOCKS, swings])),
                "curvatures": pack_curve(np.column_stack([LOCKS, steering.middle_curvature(LOCKS)])),
            }
        else:  # a skid turn is about the middle of what the hull stands on
            tracks = [track.design for track in vehicle.tracks]
            wheels = [(t.carrier, w.body) for t in tracks for w in t.wheels if w.role == "road wheel"]
            wheels += [(wheel.carrier, wheel.tire.body) for wheel in vehicle.wheels]
            wheels = [wheel for wheel in wheels if wheel[0] == 0] or wheels
            ends = [bodies[body].centre[0] for _, body in wheels]
            pivot = (min(ends) + max(ends)) / 2
            fields["per_gauge"] = 1 / (spec.gauge or steering.gauge) if steering.kind == "skid" else 0.0
        return fields | {"lever": bodies[0].centre + mounted.offset - (pivot, 0.0, 0.0)}
