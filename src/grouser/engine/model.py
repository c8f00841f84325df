"""A vehicle on a ground as one set of tables, ready to step."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from grouser.contact.ground import Ground
from grouser.contact.slope import slope_stages
from grouser.contact.solids.packing import pack_solids
from grouser.contact.solids.stage import PackedSolids
from grouser.driveline.driveline import DrivenVehicle, RunningDriveline
from grouser.driveline.fitting import fit_to_vehicle, usual_power
from grouser.driveline.pacing import pace_of
from grouser.driveline.ports import PackedDrive
from grouser.driveline.speed_control import MotorState, pack_speed_control
from grouser.engine.joint_ties import tie_joints
from grouser.engine.settings import FASTEST, Settings
from grouser.engine.step import (
    Carrier,
    Clock,
    CompiledModel,
    DrivenJoint,
    HullMeasures,
    RunControl,
    Stage,
    refresh_model,
    run_steps,
)
from grouser.engine.step_bound import tree_springs
from grouser.files.documents import Source
from grouser.multibody.dynamics import refresh_tree, refresh_tree_energies
from grouser.multibody.elements import apply_elements
from grouser.multibody.step_bound import bound_of, room_left, step_within
from grouser.numerics.channels import Channel
from grouser.numerics.constants import GRAVITY
from grouser.numerics.structs import Array, Table
from grouser.running_gear.unit import ModelParts
from grouser.vehicle.equipping import equip
from grouser.vehicle.footprint import footprint_of
from grouser.vehicle.hull_box import PackedHullBox
from grouser.vehicle.skids import PackedSkid, refresh_skid, step_skid
from grouser.vehicle.solids import shape_solids
from grouser.vehicle.vehicle import Vehicle

if TYPE_CHECKING:
    from grouser.engine.sensors.packing import PackedSensors

_SHORTEST_STEP = 1e-7
_SHORT_TICK = 1e-3  # s between refreshes, at the default step, for a record with more samples than usual
_TICKS_IN_SAMPLE = 2  # that a longer tick must leave

IDLE = Table(RunControl, distance=math.inf)


class Equipment(Protocol):
    """What a trial attaches to the vehicle."""

    stage: dict[str, Any]  # the fields of its `Stage`

    def channels(self) -> Iterator[Channel]: ...


class Model:
    """The vehicle starts as drawn, with its running gear just touching the ground; `initialisation` makes it ready."""

    def __init__(
        self,
        vehicle: Vehicle,
        ground: Ground,
        settings: Settings,
        driveline: Sequence[Source] = (),
        equipment: Sequence[Callable[["Model"], Equipment]] = (),
    ) -> None:
        if vehicle.find_loads:
            vehicle = vehicle.find_loads(vehicle, ground, settings)
        self.vehicle, self.ground, self.settings = vehicle, ground, settings
        equipped = equip(vehicle, ground, settings.tracks == "band", settings.filters_joints)
        site, fixed_step = equipped.site, equipped.fixed_step
        self.tree = tree = site.tree
        self.elements, self.conditions = site.elements, site.conditions
        self.collisions, self.lazy = site.collisions, site.lazy
        self.running_gear = gear = equipped.running_gear
        footprint = footprint_of(vehicle)
        self._radius = 2 * math.hypot(max(footprint.ahead, footprint.behind), footprint.aside)  # m, amply
        shapes = [shape for shape in vehicle.assembly.shapes if shape.spec.contact]
        self.skids = [
            PackedSkid(shape, shape.spec.spacing or gear.skid_spacing, site, fixed_step) for shape in shapes
        ]
        self.mass = vehicle.mass + gear.mass
        self.drive, self.driveline = self._fit_drive(driveline)
        springs = [*gear.springs(self.drive), *(tie_joints(self.driveline, tree) if self.driveline else ())]
        springs = tree_springs(tree, self.elements, self.skids, springs)
        mass_matrix = tree.mass_matrix()
        bounds = [bound_of(mass_matrix, springs), *gear.own_bounds()]
        self.bound = min(bounds, key=lambda bound: bound.safe_step)
        if self.bound.step < _SHORTEST_STEP:
            raise vehicle.source.error(
                (),
                f"{self.bound.cause} would need a step of {self.bound.step:.2g} s; check stiffness and mass there",
            )
        self.safe_step = step_within(min(self.bound.safe_step, gear.longest_step, self.drive.longest_step))
        self.step = self.safe_step * settings.step_scale
        for support in gear.supports:
            support.set_step(min(self.step, self.safe_step))
        self.room = room_left(mass_matrix, springs, self.safe_step)
        self.solid_parts = [*shape_solids(vehicle), *(s for unit in gear.supports for s in unit.solids())]
        self.solids = self._pack_solids(site)
        self.hull_box = None if shapes else PackedHullBox(vehicle, tree.motions, site.solid_ground)
        tick_steps = self._steps_in(min(support.tick for support in gear.supports))
        self.clock, self.gauges = Table(Clock, step=self.step, tick_steps=tick_steps), Table(HullMeasures)
        self.centre_height = float(
            tree.bodies[0].centre[2] - gear.lowest_point
        )  # m above the ground, as drawn
        self.equipment = [build(self) for build in equipment]
        self.sensors = self._pack_sensors() if vehicle.sensors else None
        self.compiled = self._wire()
        self.conditions["is_levelled"] = 1
        lowest = min([gear.lowest_point, *(tree.locate(s.body, s.points)[:, 2].min() for s in self.skids)])
        self.shift(np.array([*-tree.bodies[0].centre[:2], -lowest]))

    def _steps_in(self, tick: float) -> int:
        """A smaller step shortens the tick with it, so that the errors of both shrink together."""
        return max(1, round(tick / max(self.safe_step, self.step)))

    def steps_between_readings(self, sample_rate: float) -> int:
        """Give the most steps that a record at this rate may leave between two readings of the channels."""
        return self._steps_in(max(_SHORT_TICK, 1 / (_TICKS_IN_SAMPLE * sample_rate)))

    def fit_tick(self, sample_rate: float) -> None:
        """Shorten the tick if a record at this rate needs that, since it reads the channels at each tick."""
        most = self.steps_between_readings(sample_rate)
        for field in ("tick_steps", "until_tick"):
            self.clock[field] = min(self.clock.item(field), most)

    def _pack_solids(self, site: ModelParts) -> PackedSolids:
        parts = [part for part in self.solid_parts if part.meets_ground]
        solids = pack_solids(parts, [self.collisions.part(part.name) for part in parts], self.tree, self.room)
        return PackedSolids(solids, self.tree.motions, site.solid_ground, self.mass, self.safe_step)

    def _pack_sensors(self) -> "PackedSensors":
        from grouser.engine.sensors.packing import PackedSensors  # most vehicles have none

        sensors = PackedSensors(self.vehicle, self.ground, self.running_gear, self.tree.table, self.clock)
        self.lazy += sensors.lazy
        return sensors

    def _fit_drive(self, sources: Sequence[Source]) -> tuple[PackedDrive, RunningDriveline | None]:
        """With a driveline, speed control still does the initialisation, on the driveline's outputs."""
        vehicle, gear, settings, fitted = self.vehicle, self.running_gear, self.settings, None
        hull_inertia = float(np.linalg.eigvalsh(self.tree.bodies[0].inertia)[0])
        if sources:
            fitted = fit_to_vehicle(
                sources, DrivenVehicle(self.mass, gear.ports, vehicle.gauge), vehicle.spec.power
            )
            fitted.check_spin(hull_inertia)
        gear.connect(fitted.connections if fitted else gear.ports.for_speed_control(), self.mass * GRAVITY)
        drive = pack_speed_control(
            settings.control,
            gear.connections,
            self.mass,
            self.weight,
            settings.turning == "one-sided",
            gauge=vehicle.gauge,
            power=vehicle.spec.power or usual_power(self.mass, vehicle.gauge),
            total_torque=None if fitted else vehicle.spec.max_torque,
            lock=gear.axle_controls.state["lock"] if gear.axle_controls else None,
            brakes_wheels=not self.ground.effects.wheel_brakes,
        )
        if not fitted:
            if gear.axle_controls:
                (motors,) = (table for table in drive.drive.state_tables() if table.struct is MotorState)
                gear.axle_controls.hand_brakes_to_motors(gear.connections, motors["integral"])
            return drive, None
        pace = pace_of(fitted.layout, fitted.reduction, gear.longest_step, hull_inertia)
        running = RunningDriveline(fitted, drive, settings.step_scale, pace)
        if gear.axle_controls:
            gear.axle_controls.pedal = running.brake_pedal
        return running.packed, running

    @property
    def weight(self) -> float:
        return self.mass * self.ground.surface_gravity

    @property
    def time(self) -> float:
        return float(self.clock.item("steps") * self.clock.item("step"))

    @property
    def tooth_skips(self) -> int:
        return self.running_gear.tooth_skips

    def advance(self, duration: float, control: Table[RunControl] = IDLE) -> None:
        self.run(round(duration / self.clock.item("step")), control)

    def run(self, steps: int, control: Table[RunControl] = IDLE) -> None:
        self._load_ground(steps * self.clock.item("step"))
        run_steps(self.compiled, control, steps)
        self.ground.merge_ruts()

    def refresh(self, is_moved: bool = True) -> None:
        """Bring contacts, measures and energies up to date, and the mass matrix too if Python has moved anything."""
        if is_moved:
            self.clock["joint_travel"] = math.inf
        self._load_ground(0.0)
        refresh_model(self.compiled)

    def shift(self, offset: Array) -> None:
        """Move the whole vehicle. Its probes then ask the ground afresh."""
        if self.ground.soil:
            self.ground.soil.lift(self.conditions)
        self.tree.motions["position"][0] += offset
        self.tree.place()
        self.running_gear.shift(offset)
        self.solids.lookout["reach"] = 0.0
        for skid in self.skids:
            skid.probes["reach"] = skid.state["clearance"] = 0.0
        self.refresh()

    def reach(self, speed: float, duration: float) -> float:
        """Give the radius, in m round the hull, of all that the vehicle could touch in that time, even if it fell."""
        return self._radius + (speed + 2 * max(GRAVITY, self.ground.surface_gravity) * duration) * duration

    def _load_ground(self, duration: float) -> None:
        if self.ground.layout and self.ground.layout.terrain:
            hull = self.tree.motions
            speed = float(np.linalg.norm(hull["velocity"][0]))
            place = np.zeros((1, 3)) if self.conditions.item("is_levelled") else hull["position"][:1]
            if np.isfinite(place).all() and speed < 2 * FASTEST:
                self.ground.load_near(place, self.reach(speed, duration))

    def _solid_stages(self) -> Iterator[dict[str, Any]]:
        """Give only the stages that this ground needs, so that the others are not compiled."""
        ground = self.ground
        if ground.features is not None and len(self.solids.states):
            yield self.solids.stage
        if self.hull_box and (ground.soil or not (ground.layout and ground.layout.is_flat)):
            yield self.hull_box.stage

    def _wire(self) -> Table[CompiledModel]:
        stages = [
            *self.running_gear.stages(self.drive.commands),
            *({"step": step_skid, "refresh": refresh_skid, "data": s.table} for s in self.skids),
            *self._solid_stages(),
            *slope_stages(self.ground, self.conditions, self.tree.motions, footprint_of(self.vehicle)),
            *(part.stage for part in self.equipment),
            *(self.sensors.stages if self.sensors else ()),
        ]
        factor_travel = min(support.factor_travel for support in self.running_gear.supports)
        carriers = sorted(self.vehicle.carriers - {0})
        drag_area = self.vehicle.spec.hull.drag_coefficient * self.vehicle.frontal_area
        return Table(
            CompiledModel,
            clock=self.clock,
            tree=self.tree.table,
            advance_tree=self.tree.advance,
            refresh_tree=refresh_tree,
            refresh_tree_energies=refresh_tree_energies if factor_travel else None,
            factor_travel=factor_travel * min(1.0, self.settings.step_scale),
            elements=self.elements.table,
            apply_elements=apply_elements,
            drive=self.drive.drive.named("drive"),
            driven_joints=Table.of(DrivenJoint, self.running_gear.driven_joints),
            carriers=Table(Carrier, len(carriers), body=carriers),
            stages=Table.of(Stage, stages),
            conditions=self.conditions,
            collisions=self.collisions.table,
            solids=self.solids.table,
            **({"hull_box": self.hull_box.table} if self.hull_box else {}),
            drag=0.5 * self.settings.air_density * drag_area,
            to_level=self.ground.to_level.T,
            gauges=self.gauges,
        )
