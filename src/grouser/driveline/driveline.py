"""A network with its driver, fitted to a vehicle or standing on a bench."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from grouser.driveline import driver, output_shafts
from grouser.driveline.connections import Connections, DrivePorts
from grouser.driveline.controls import gear_name
from grouser.driveline.elements.passive import lay_spin
from grouser.driveline.network import kinematics
from grouser.driveline.network.kinematics import settings_for
from grouser.driveline.network.layout import NetworkLayout, listed
from grouser.driveline.network.packing import CONTROL, NetworkChannel, PackedNetwork
from grouser.driveline.network.reduction import reduce_network
from grouser.driveline.network.stepping import advance_network
from grouser.driveline.pacing import Pace
from grouser.driveline.ports import GEAR, Commands, Drive, DriveEnergy, Gyro, PackedDrive, Port, Tie
from grouser.driveline.shaft_reduction import counter_rotating
from grouser.driveline.spec import NetworkSpec
from grouser.numerics.structs import Array, Table

_SMOOTHING_TIME = 0.01  # s
_SHORTEST_STEP = 1e-7  # s
_MOST_SPIN_INERTIA = 0.25  # of the hull's
# A tractor's front wheels are geared to lead by up to 5%, so outputs that differ by twice that are a mistake.
_NOTABLE_LEAD = 0.1
_SURE_PULL = 0.7  # of that at the peak torque: what is left at any speed, after the losses


@dataclass(frozen=True)
class DrivenVehicle:
    """What a driveline knows of the vehicle that it drives."""

    mass: float  # kg
    ports: DrivePorts
    gauge: float  # m

    @property
    def radii(self) -> list[float]:
        """The travel, in m, for a radian of each sprocket, or of each side's wheels."""
        return self.ports.for_speed_control().radii


class Driveline:
    """A checked network. `chassis` is None for a rig without outputs."""

    def __init__(self, spec: NetworkSpec, chassis: DrivenVehicle | None, is_bench: bool) -> None:
        self.spec, self.chassis, self.is_bench = spec, chassis, is_bench
        self.layout = spec.lay_out(is_bench)
        self.connections = self._connect(chassis) if chassis else Connections()
        self.reduction = reduce_network(self.layout)
        if self.reduction.longest_step < _SHORTEST_STEP:
            raise self._too_stiff()
        self.gears = kinematics.gears_of(self.layout)
        kinematics.starting_speeds(self.layout)
        if chassis:
            for gear in self.gears:
                self._check_runs_in(gear)
        self.warnings = self._gearing_warnings()

    @property
    def controls(self) -> set[str]:
        """The controls that have an effect."""
        has_wheels = self.chassis and not all(port.is_track for port in self.chassis.ports.all)
        levers = self.layout.used_levers | (
            {"brake"} if has_wheels else set()
        )  # wheels have brakes of their own
        return {"gear" if name == "direction" else name for name in levers}

    @property
    def steers_by_motors(self) -> bool:
        """Whether the lever turns a skid-steered vehicle by the torques of a motor on each port."""
        is_steered = any("steering" in mover.command.levers for mover in self.layout.movers)
        is_separate = all(outlet.is_of_each_port for outlet in self.layout.outputs)
        return bool(is_steered and is_separate and self.chassis and self.chassis.ports.is_skid)

    def track_speeds(self, gear: int, steering: float = 0.0, **levers: float) -> tuple[float, float] | None:
        """Give the left and the right speed, in m/s, at the engine's top speed. It is None if that would stall it."""
        return kinematics.track_speeds(
            self.layout, self.connections.side_weights, settings_for(gear, steering, **levers)
        )

    @property
    def pivot_speed(self) -> float:
        """The right speed less the left, in m/s, with the lever over in neutral."""
        left, right = (self.track_speeds(0, 1.0) if self.chassis and 0 in self.gears else None) or (0.0, 0.0)
        return abs(right - left)

    def reachable(self, speed: float, controls: Mapping[str, float]) -> float:
        """Give `speed`, or less if no gear that the controls allow reaches it. In neutral anything goes."""
        gears = [round(controls["gear"])] if "gear" in controls else self.gears
        tops = [self.straight_speed(gear, controls.get("low_range", 0.0)) for gear in gears]
        ahead = [abs(top) for top in tops if top * speed > 0]
        return math.copysign(min(abs(speed), max(ahead, default=math.inf)), speed)

    def straight_speed(self, gear: int, low_range: float = 0.0) -> float:
        return float(np.mean(self.track_speeds(gear, low_range=low_range) or 0.0))

    def gear_table(self) -> list[dict[str, Any]]:
        """List the track speeds straight and in a left turn, and that turn's radius without slip."""
        ranges = (0, 1) if "low_range" in self.controls else (0,)
        return [self._gear_row(gear, low_range) for low_range in ranges for gear in self.gears]

    def shaft_pairs(self) -> dict[str, tuple[float, float, float]]:
        """Give, by gear, the two counter-rotating shafts that stand for all along y, at the engine's top speed."""
        shafts, pairs = self.layout.shafts, {}
        along = [index for index, shaft in enumerate(shafts) if abs(shaft.axis[1]) == 1 and shaft.inertia]
        if not along:
            return {}
        for gear in self.gears:
            speeds = kinematics.locked_speeds(self.layout, settings_for(gear))
            assert speeds is not None
            ratios = (
                speeds[along] * [shafts[index].axis[1] for index in along] / self.layout.movers[0].top_speed
            )
            pairs[gear_name(gear)] = counter_rotating(np.array([shafts[i].inertia for i in along]), ratios)
        return pairs

    def _gear_row(self, gear: int, low_range: int) -> dict[str, Any]:
        assert self.chassis is not None
        row: dict[str, Any] = dict.fromkeys(("gear", "straight", "left", "right", "radius"))
        row["gear"] = gear_name(gear) + " low" * low_range
        if straight := self.track_speeds(gear, low_range=low_range):
            row["straight"] = sum(straight) / 2
        turning = self.track_speeds(gear, 1.0, low_range=low_range)
        if turning and self.chassis.ports.is_skid:  # any other vehicle leaves the driveline's lever alone
            left, right = row["left"], row["right"] = turning
            if not math.isclose(left, right, abs_tol=1e-6):
                row["radius"] = abs(self.chassis.gauge / 2 * (right + left) / (right - left))
        return row

    def check_spin(self, hull_inertia: float) -> None:
        """Refuse spinning shafts that are too heavy for the hull.

        The hull and the shafts feel each other a step late, which is sound only while the shafts are light.
        """
        spinning = sorted((shaft for shaft in self.layout.shafts if any(shaft.axis)), key=lambda s: s.inertia)
        if (total := sum(shaft.inertia for shaft in spinning)) > _MOST_SPIN_INERTIA * hull_inertia:
            raise self.layout.error(
                [spinning[-1].name],
                f"the shafts with an axis have {total:.3g} kg m2, over {_MOST_SPIN_INERTIA:.0%} of the hull's least "
                "moment of inertia; remove the axis, or make this a body of the vehicle",
            )

    def _gearing_warnings(self) -> list[str]:
        """Warn if outputs on named ports are geared to travel at different speeds, so that they fight each other."""
        if not self.chassis or not any(outlet.ports for outlet in self.layout.outputs):
            return []
        radii = np.array(self.connections.radii)
        speeds = radii * kinematics.nearest_output_speeds(
            self.layout, settings_for(max(self.gears)), 1 / radii
        )
        if speeds.max() <= (1 + _NOTABLE_LEAD) * speeds.min():
            return []
        fastest, slowest = (self.layout.outputs[int(pick(speeds))].name for pick in (np.argmax, np.argmin))
        return [
            f"The driveline moves the treads of '{slowest}' at {speeds.min() / speeds.max():.3g} times the speed of "
            f"those of '{fastest}', so they slip against each other; match the ratios to the radii of their wheels."
        ]

    def _too_stiff(self) -> Exception:
        rates = [
            (coupling.stiffness * _SHORTEST_STEP + coupling.damping) * (row @ self.reduction.mobility @ row)
            for coupling in self.layout.couplings
            for row in [self.layout.row(coupling)]
        ]
        return self.layout.error(
            [self.layout.couplings[int(np.argmax(rates))].element],
            f"this would need a step of {self.reduction.longest_step:.2g} s; soften it, or add inertia to its shafts",
        )

    def _connect(self, chassis: DrivenVehicle) -> Connections:
        source = self.spec.sources[-1]
        connections, unreached = chassis.ports.for_outputs(self.layout)
        sides = {outlet.side for outlet in self.layout.outputs} - {None}
        if not any(outlet.ports for outlet in self.layout.outputs) and len(sides) < 2:
            side = "right" if "left" in sides else "left"
            raise source.error(
                (), f'nothing drives the {side} track; add an [outputs.NAME] with side = "{side}"'
            )
        if unreached:
            raise source.error(
                ("outputs",),
                f"nothing drives {listed([port.name for port in unreached])}; add an [outputs.NAME] with port = "
                f'"{unreached[0].name}", or give it driven = false in the vehicle\'s file',
            )
        if not self.layout.movers:
            raise source.error((), "nothing powers this driveline; add an [engines.NAME] or a [motors.NAME]")
        return connections

    def _check_runs_in(self, gear: int) -> None:
        if self.track_speeds(gear) is None:
            names = kinematics.engaged_elements(self.layout, settings_for(gear))
            raise self.layout.error(
                names or [self.layout.movers[-1].name],
                f"the network is locked solid in gear {gear_name(gear)}: {listed(names)} are all engaged "
                "when running straight, and stall the engine; release one of them",
            )


class RunningDriveline:
    """The tables of one run. On a vehicle, `starter` drives until `engage` is called."""

    def __init__(
        self,
        driveline: Driveline,
        starter: PackedDrive | None = None,
        step_scale: float = 1.0,
        pace: Pace | None = None,
    ) -> None:
        self.driveline = driveline
        self.pace = pace = pace or Pace(driveline.reduction.longest_step)
        self._layout = layout = driveline.spec.lay_out(driveline.is_bench)
        self._driver_state = Table(driver.DriverState)
        commands = starter.commands if starter else Table(Commands)
        self._driver = _pack_driver(driveline, layout, commands, self._driver_state)
        layout.laws.insert(0, (driver.work_controls, self._driver))
        if starter:
            lay_spin(layout)
        self._gyro = Table(Gyro)
        self.network = PackedNetwork(layout, driveline.reduction, _SMOOTHING_TIME if starter else 0.0)

        outlets = layout.outputs if starter else []
        ties = list(layout.ties.values()) if starter else []
        self.ties = Table(Tie, len(ties))  # whoever has the vehicle fills in their bodies
        ports, energy = (starter.ports, starter.energy) if starter else (Table(Port, 0), Table(DriveEnergy))
        self._wind_ups = Table(output_shafts.WindUp, len(outlets + ties))
        self._clock = Table(output_shafts.NetworkClock, is_engaged=not starter)
        linkage = Table(
            output_shafts.Linkage,
            network=self.network.table,
            advance=advance_network,
            # On a bench it takes every step that it is given.
            longest_step=self.network.longest_step * min(step_scale, 1.0) if starter else 0.0,
            axles=Table.of(
                output_shafts.OutputShaft,
                [{key: getattr(o, key) for key in output_shafts.OutputShaft.fields} for o in outlets + ties],
            ),
            wind_ups=self._wind_ups,
            spin_axes=Table.of(
                output_shafts.SpinAxis,
                [{"coupling": c, "direction": np.eye(3)[axis]} for axis, c in layout.spin_couplings.items()],
            ),
            clock=self._clock,
            starter=starter.drive if starter else 0,
        )
        drive = Table(
            Drive,
            code=output_shafts.run_driveline,
            data=linkage,
            ports=ports,
            ties=self.ties,
            commands=commands,
            energy=energy,
            has_gyro=bool(layout.spin_couplings),
            gyro=self._gyro,
        )
        stiffness, damping = (starter.port_stiffness, starter.port_damping) if starter else ([], [])
        self.packed = PackedDrive(
            drive,
            ports,
            commands,
            energy,
            port_stiffness=[
                max(pace.stiffening * o.stiffness, other) for o, other in zip(outlets, stiffness, strict=True)
            ],
            port_damping=[
                max(pace.stiffening * o.damping, other) for o, other in zip(outlets, damping, strict=True)
            ],
            longest_step=pace.longest_step,
        )
        if not starter:
            energy["kinetic"] = self.network.totals["kinetic"]

    @property
    def brake_pedal(self) -> Array:
        """The field that holds the pedal's position, whoever works it."""
        return self._layout.levers["brake"]

    def readings(self) -> list[NetworkChannel]:
        controls = sorted(self.driveline.controls)
        return [
            NetworkChannel(name, name, "", CONTROL, self._layout.levers, 0, name) for name in controls
        ] + self.network.readings()

    def engage(self, speed: float, torques: Array, lead_time: float) -> float:
        """Take over from the starter, which drove at `speed` with these mean torques.

        Returns the time until time zero: `lead_time` if the driveline can keep that speed for so long, or else 0.
        """
        chassis, commands, layout = self.driveline.chassis, self.packed.commands, self._layout
        assert chassis is not None
        radii = np.array(self.driveline.connections.radii)
        gear = round(commands.item("gear")) if commands.item("by_hand") & GEAR else self._gear_for(speed)
        settings = settings_for(gear, low_range=commands.item("low_range"))
        self.network.set_speeds(kinematics.running_speeds(layout, settings, speed / radii))
        for name, value in {**settings, "brake": float(speed == 0)}.items():
            layout.levers[name] = value
        if layout.gearbox:
            layout.gearbox.shift["gear"], layout.gearbox.shift["engaged"] = gear, 1.0
        stiffness = np.array([outlet.stiffness for outlet in layout.outputs])
        for field in ("twist", "twist_before"):
            self._wind_ups[field][: len(stiffness)] = torques / stiffness
        self._driver_state["speed"] = speed
        push = np.sign(speed) * np.sum(torques / radii) / chassis.mass
        self._driver_state["push"] = self._driver_state["load"] = push
        top = self.driveline.straight_speed(gear, commands.item("low_range"))
        is_kept = top and 0 < speed / top <= 1 and push < _SURE_PULL * _gearing(self.driveline, gear)["pull"]
        lead_time = lead_time if is_kept else 0.0
        self.packed.energy["stored"] = np.sum(torques**2 / stiffness) / 2
        for axis, coupling in layout.spin_couplings.items():
            self._gyro["momentum"][0, axis] = self.network.couplings["rate"][coupling]
        self._gyro["spin_before"] = self._gyro["hull_spin"]
        crossed = np.sum(self._gyro["momentum"] * self._gyro["hull_spin"])
        self.packed.energy["kinetic"] = self.network.totals["kinetic"] + crossed
        self.network.totals["time"] = -lead_time
        self._clock["is_engaged"] = 1
        return lead_time

    def warnings(self) -> list[str]:
        alarms = [f"At {time:.4g} s {message}." for time, message in self.network.raised_alarms()]
        return self.driveline.warnings + alarms

    def _gear_for(self, speed: float) -> int:
        """Find the lowest gear that the schedule would not leave."""
        gearbox, forward = self._layout.gearbox, [gear for gear in self.driveline.gears if gear > 0]
        if speed < 0 or not gearbox or not gearbox.shift_up:
            return min(self.driveline.gears) if speed < 0 else 1
        share = gearbox.shift_up / self._layout.movers[0].top_speed
        low_range = self.packed.commands.item("low_range")
        reach = {gear: share * self.driveline.straight_speed(gear, low_range) for gear in forward}
        return next((gear for gear in forward if speed < reach[gear]), forward[-1])


def _pack_driver(
    driveline: Driveline, layout: NetworkLayout, commands: Table[Commands], memory: Table[driver.DriverState]
) -> Table[driver.Driver]:
    values: dict[str, Any] = {"gearbox": -1}
    if driveline.chassis:
        values |= {"has_tracks": 1, "pivot_speed": driveline.pivot_speed}
        if driveline.steers_by_motors:
            values |= {"steers_by_motors": 1, "pivot_speed": 0.0}
        mover, owners = layout.movers[0], [coupling.element for coupling in layout.couplings]
        values |= {"mover": owners.index(mover.name), "peak_torque": mover.peak_torque}
        left, right = driveline.connections.side_weights.T
        shafts = [outlet.shaft for outlet in layout.outputs]
        values["outputs"] = Table(driver.SensedOutput, len(shafts), shaft=shafts, left=left, right=right)
    if engine := next((mover for mover in layout.movers if mover.idle_speed), None):
        values |= {"engine_shaft": engine.shaft, "idle_speed": engine.idle_speed}
    if gearbox := layout.gearbox:
        values |= {"gearbox": gearbox.coupling, "shift_time": gearbox.shift_time}
        values |= {"shift_up": gearbox.shift_up or 0.0, "shift_down": gearbox.shift_down or 0.0}
    gears = [_gearing(driveline, gear) for gear in range(-1, max(driveline.gears) + 1)]
    return Table(
        driver.Driver,
        commands=commands,
        memory=memory,
        gears=Table.of(driver.Gearing, gears),
        lever_rate=1 / max(driveline.spec.driver.lever_time, 1e-9),
        **values,
    )


def _gearing(driveline: Driveline, gear: int) -> dict[str, float]:
    if gear not in driveline.gears:
        return {}
    layout = driveline.layout
    gearing = {"is_present": 1, "ratio": layout.gearbox.ratios.get(gear, 0.0) if layout.gearbox else 0.0}
    if driveline.chassis:
        speed = abs(driveline.straight_speed(gear))
        power = sum(mover.peak_torque * mover.top_speed for mover in layout.movers)
        left, right = driveline.track_speeds(gear, 1.0) or (0.0, 0.0)
        gearing["pull"] = power / (speed * driveline.chassis.mass) if speed else 0.0
        shaft_speeds = kinematics.locked_speeds(layout, settings_for(gear))
        assert shaft_speeds is not None
        spinning = np.dot([shaft.inertia for shaft in layout.shafts], shaft_speeds**2)
        # A bench has the vehicle's mass among its shafts.
        share = spinning / (speed**2 * driveline.chassis.mass) if speed else 0.0
        gearing["inertia"] = max(share + (not driveline.is_bench), 1.0)
        gearing["drag"] = gearing["pull"] * layout.movers[0].drag_share
        gearing["turn_sense"] = math.copysign(1.0, right - left)
    return gearing
