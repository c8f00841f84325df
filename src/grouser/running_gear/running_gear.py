"""All that carries one vehicle: any number of units, their steering, and the drive's connections to them."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from functools import partial, reduce
from typing import Any, cast

import numpy as np

from grouser.driveline.connections import LOCKS, SIDE_SIGNS, Connections, DrivePort, DrivePorts
from grouser.driveline.ports import Commands, PackedDrive, Port
from grouser.ground.soil.closed_forms import Footing
from grouser.multibody.step_bound import Bound, Spring
from grouser.numerics.channels import Channel, Formula, Labels, Tap, Values, steady
from grouser.numerics.constants import GRAVITY
from grouser.numerics.figures import Figures
from grouser.numerics.structs import Array, Table
from grouser.running_gear.axles.steering import Steering
from grouser.running_gear.axles.unit import AxleControlsUnit, gradient_of
from grouser.running_gear.tire.packing import PackedTire
from grouser.running_gear.tire.unit import Tires
from grouser.running_gear.track.channels import side_views
from grouser.running_gear.track.pressure import mean_maximum_channel
from grouser.running_gear.track.tensioning import Tensioning
from grouser.running_gear.track.unit import TrackUnit
from grouser.running_gear.unit import Derailment, Energies, ModelParts, Support, Unit, torque_channel

_GENTLE_STEERING = 0.3  # of the lock that a yaw rate needs, since the steering takes time to turn
_STRAIGHT = 1e-5  # 1/m; a path that bends less than this has no radius worth giving


class RunningGear:
    def __init__(
        self,
        site: ModelParts,
        units: Sequence[Unit],
        steering: Steering,
        ports: DrivePorts,
        footing: Footing,
        length: float,
    ) -> None:
        self._site = site
        self.units = units
        self.steering = steering
        self.ports = ports
        self.footing = footing
        self.length = length  # m, from its first to its last point on the ground
        self.supports = supports = [unit for unit in units if isinstance(unit, Support)]
        self.track_units = [unit for unit in units if isinstance(unit, TrackUnit)]
        self.tracks = [unit.packed for unit in self.track_units]
        self.tires: list[PackedTire] = [t for unit in units if isinstance(unit, Tires) for t in unit.tires]
        self.axle_controls = next((unit for unit in units if isinstance(unit, AxleControlsUnit)), None)
        self.mass = sum(unit.mass for unit in units)  # kg, beside that of the vehicle's bodies
        self.longest_step = min(unit.longest_step for unit in units)
        self.time_scale, self.skid_spacing = supports[0].time_scale, supports[0].skid_spacing
        self.hitch_frequency = min(support.hitch_frequency for support in supports)
        self.lowest_point = min(support.lowest_point for support in supports)
        # Under tracks alone the pressure is even enough for the closed forms to be drawn beside a run.
        self.has_even_pressure = not self.tires
        self.side_ports = _side_ports(ports)
        self.connections = Connections()  # until `connect` is called

    def connect(self, connections: Connections, weight: float) -> None:
        """Say, once, which ports each row of the drive's `Port` table turns.

        The drive cannot hold a track that it does not reach, or reaches through a differential. Such a track gets a
        parking brake for its share of this `weight`, in N, as every wheel has.
        """
        self.connections = connections
        self.radii = connections.radii
        self.side_weights = connections.side_weights
        if not self.axle_controls:
            return
        for terms in self.ports.centre_locks(connections):
            self.axle_controls.add_lock(terms)
        held = [connection.ports[0] for connection in connections if len(connection.ports) == 1]
        for port in self.ports.all:
            if port.is_track and port not in held:
                self.axle_controls.add_brake(
                    f"the {port.name} track", port.body, port.load * weight, port.radius
                )
        loads = {tire.design.body: tire.state["elastic_load"] for tire in self.tires}
        self.axle_controls.add_service_brakes(
            connections, loads, weight, self._site.ground.effects.wheel_brakes
        )
        connections.clamps = self.axle_controls.clamp_terms

    @property
    def driven_joints(self) -> list[dict[str, Any]]:
        """The fields of each `DrivenJoint`."""
        return [
            {"body": body, "port": row, "share": share}
            for row, connection in enumerate(self.connections)
            for body, share in connection.terms.items()
        ]

    def stages(self, commands: Table[Commands]) -> list[dict[str, Any]]:
        return [stage for unit in self.units for stage in unit.stages(commands)]

    def springs(self, drive: PackedDrive) -> Iterator[Spring]:
        """Give all the stiffness and damping that it and the drive can put on the tree, for the step bound."""
        for connection, *spring in zip(
            self.connections, drive.port_stiffness, drive.port_damping, strict=True
        ):
            name = f"the {connection.name} drive" if connection.has_track else "the drive"
            yield Spring(name, gradient_of(connection.terms, self._site.tree), *spring)
        for unit in self.units:
            yield from unit.springs()

    def own_bounds(self) -> list[Bound]:
        return [bound for support in self.supports for bound in support.own_bounds()]

    def loose_bodies(self) -> dict[str, Table[Any]]:
        return {kind: table for support in self.supports for kind, table in support.loose_bodies().items()}

    def outlines(self) -> Mapping[str, Array]:
        # A chain leaves each outline to be worked out when it is asked for. It lists its last map first.
        return ChainMap(*(cast(dict[str, Array], support.outlines()) for support in reversed(self.supports)))

    def shift(self, offset: Array) -> None:
        for support in self.supports:
            support.shift(offset)

    def leave_ground(self) -> None:
        for support in self.supports:
            support.leave_ground()

    def tensionings(self) -> Sequence[Tensioning]:
        return [unit.tensioning() for unit in self.track_units]

    def steer(self, commands: Table[Commands], yaw_rate: float) -> None:
        """Ask for this rate of turn, to hold the heading before a run."""
        if self.steering.kind == "skid":
            commands["delta_v"] = self.steering.gauge * yaw_rate
        elif self.steering.has_lock and (speed := commands.item("speed")):
            lock = _GENTLE_STEERING * yaw_rate / (speed * self.tightest_curvature)
            commands["wheel_lock"] = np.clip(lock, -1, 1)

    @property
    def tightest_curvature(self) -> float:
        """The curvature, in 1/m, of the path of the hull's centre at full lock and without slip."""
        return float(self.steering.curvature(1.0, self._site.tree.bodies[0].centre))

    def start_run(self) -> None:
        for support in self.supports:
            support.start_run()

    @property
    def tooth_skips(self) -> int:
        return sum(support.tooth_skips for support in self.supports)

    @property
    def has_belt_slipped(self) -> bool:
        return any(support.has_belt_slipped for support in self.supports)

    @property
    def has_run_away(self) -> bool:
        return any(support.has_run_away for support in self.supports)

    def derailment(self) -> Derailment | None:
        return next(filter(None, (support.derailment() for support in self.supports)), None)

    @property
    def depth(self) -> float:
        """The height, in m, by which the vehicle would have to rise to clear the ground."""
        return max(support.depth for support in self.supports)

    def channels(self, ports: Table[Port], labels: Labels) -> Iterator[Channel]:
        for row in range(len(ports)):
            yield Tap(torque_channel(row), "N m", view=ports["torque_integral"], kind="rate", rows=[row])
        own = [channel for unit in self.units for channel in unit.channels(self.connections, labels)]
        yield from own
        yield from side_views([unit.design for unit in self.track_units], own)
        yield from self._totals()
        meaning = "the yaw rate that the driven speeds and the steering would give without slip"
        yield Formula("no_slip_yaw_rate", "rad/s", meaning, compute=self._no_slip_yaw_rate)

    def _totals(self) -> Iterator[Channel]:
        def joined(stem: str, join: np.ufunc, values: Values, divisor: int = 1) -> Array:
            return np.asarray(reduce(join, (values[f"{stem}_{s.name}"] for s in self.supports)) / divisor)

        yield Formula("_gear_force", "N", compute=partial(joined, "_gear_force", np.add))
        meaning = "the depth of the deepest loaded point of a track or tire below the original surface"
        yield Formula("sinkage", "m", meaning, compute=partial(joined, "_sinkage", np.maximum))
        if self.track_units:
            yield mean_maximum_channel({unit.name: unit.stations for unit in self.track_units})
        if self._site.ground.soil:
            mean = partial(joined, "_mean_sinkage", np.add, divisor=len(self.supports))
            meaning = "the mean sinkage of the wheels, and of the tracks along their length on the ground"
            yield Formula("mean_sinkage", "m", meaning, compute=mean)
            meaning = "the rearward part of the soil's pressure on the tracks and wheels"
            yield Formula(
                "compaction_resistance", "N", meaning, compute=partial(joined, "_resistance", np.add)
            )

    def _no_slip_yaw_rate(self, values: Values) -> Array:
        left, right = self.side_speeds(values)
        if self.steering.kind == "skid":
            return np.asarray((right - left) / self.steering.gauge)
        if not self.steering.has_lock:
            return np.zeros_like(left)
        lead = np.interp(values["wheel_lock"], LOCKS, self.side_leads)
        return np.asarray((left + right) / 2 / lead * self.steering.middle_curvature(values["wheel_lock"]))

    @property
    def side_leads(self) -> Array:
        """The sides' mean speed over that of the pivot line's middle, which runs on another radius, at `LOCKS`."""
        leads = [np.mean([p.lead for p in ports if p.lead is not None], axis=0) for ports in self.side_ports]
        return np.asarray(np.mean(leads, axis=0))

    def no_slip_radius(self, lock: float) -> float | None:
        """Give the radius, in m, of the path of the hull's centre at this share of full lock, or None if straight."""
        curvature = abs(float(self.steering.curvature(lock, self._site.tree.bodies[0].centre)))
        return 1 / curvature if curvature > _STRAIGHT else None

    def energies(self) -> Energies:
        parts = [unit.energies() for unit in self.units]
        losses = {}
        for name in dict.fromkeys(name for part in parts for name in part.losses):
            meanings, views = zip(*(part.losses[name] for part in parts if name in part.losses), strict=True)
            losses[name] = ("; ".join(dict.fromkeys(meanings)), [view for some in views for view in some])
        lists = [field.name for field in fields(Energies) if field.name != "losses"]
        return Energies(losses=losses, **{n: [view for p in parts for view in getattr(p, n)] for n in lists})

    def warnings(self, values: Values) -> list[str]:
        skips = self.tooth_skips
        skipped = [f"The track skipped {skips} teeth; raise its tension or the tensioner's preload."] * bool(
            skips
        )
        return list(dict.fromkeys(skipped + [text for s in self.supports for text in s.warnings(values)]))

    def side_speeds(self, values: Values) -> tuple[Array, Array]:
        """Give the speeds, in m/s, at which the left and the right side are driven."""
        left, right = self.side_ports
        if not left[0].is_track:
            return values["rim_speed_left"], values["rim_speed_right"]
        return _mean_track_speed(left, values), _mean_track_speed(right, values)

    @property
    def understeer(self) -> float:
        """K / (g L^2) in s2/m2. Tracks whose grip builds up over K turn less readily as this times v^2 nears 1."""
        laws = [unit.packed.shear_law for unit in self.track_units]
        lags = [law.item("distance") / law.item("ground_length") ** 2 for law in laws]
        return float(max(lags, default=0.0) / GRAVITY)

    def turning_moment(self, values: Values) -> Array:
        """Give the moment, in N m and positive to the left, of the forces with which the sprockets pull the tracks."""
        designs = [unit.design for unit in self.track_units]
        moments = [-d.y * values[f"sprocket_torque_{d.name}"] / d.sprocket.mean_radius for d in designs]
        return np.asarray(np.sum(moments, axis=0))

    def traction(self, values: Values) -> tuple[Array, Array]:
        """Give the mean slip of what is driven, and the power that drives it."""
        driven = [support.traction(values) for support in self.supports if support.is_driven]
        return np.mean([slip for slip, _ in driven], axis=0), np.sum([power for _, power in driven], axis=0)

    def peak_figures(self, values: Values) -> Figures:
        figures: Figures = {}
        for support in self.supports:
            for name, figure in support.peak_figures(values).items():
                figures[name] = max(figures.get(name, figure), figure)
        return figures

    def pressure_figures(self, values: Values) -> Figures:
        if not self.track_units:
            return {}
        return {"mean_maximum_pressure": (steady(values["mean_maximum_pressure"]), "Pa")}

    def rest_figures(self, values: Values) -> Figures:
        numbers: Figures = {}
        mappings: Figures = {}
        for support in self.supports:
            for name, (value, unit) in support.rest_figures(values).items():
                if isinstance(value, dict):
                    mappings.setdefault(name, ({}, unit))[0].update(value)
                else:
                    numbers[name] = (value, unit)
        return numbers | mappings

    def design_figures(self) -> dict[str, Figures]:
        """Give the figures that `check` prints, by section. Those under `vehicle` join the vehicle's own."""
        own: Figures = {"track_mass": (self.mass, "kg")} if self.tracks else {}
        if self.steering.has_lock or not self.tracks:
            own |= {"wheelbase": (self.steering.wheelbase, "m"), "steering": (self.steering.kind, "")}
        if self.steering.has_lock:
            own["turning_radius"] = (1 / self.tightest_curvature, "m")
        sections = {k: v for s in self.supports for k, v in s.design_figures().items()}
        return (
            {"vehicle": own} | sections | (self.axle_controls.design_figures() if self.axle_controls else {})
        )


def _side_ports(ports: DrivePorts) -> list[list[DrivePort]]:
    """Find the ports whose mean speed is that of the left side, and those of the right.

    These are the driven tracks, or else the driven wheels. Skid steering is commanded at the outermost of them.
    """
    driven = [port for port in ports.all if port.is_driven]
    tracks = [port for port in driven if port.is_track]
    if ports.is_skid and len({port.leftness for port in tracks}) > 1:
        return [[port for port in tracks if port.leftness == end] for end in (1, 0)]
    chosen = tracks if tracks and not ports.is_skid else [port for port in driven if not port.is_track]
    return [[port for port in chosen if port.side != -sign] or chosen for sign in SIDE_SIGNS.values()]


def _mean_track_speed(ports: Sequence[DrivePort], values: Values) -> Array:
    return np.asarray(np.mean([values[f"track_speed_{port.name}"] for port in ports], axis=0))
