"""The engine, the electric motor, the torque converter, the gearbox and the hydrostatic drive, as data."""

from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from grouser.driveline.elements import power_laws as laws
from grouser.driveline.elements.passive import (
    Efficiency,
    Engagement,
    NetworkElementSpec,
    Rate,
    Torque,
    check_ratio,
    signal,
)
from grouser.driveline.network.layout import Mover, NetworkLayout, Settings, Transmission
from grouser.driveline.network.signals import Signal
from grouser.driveline.network.tables import FRICTION, SOURCE
from grouser.files.cautions import warn
from grouser.files.errors import KeyPath, Refusal
from grouser.files.series import Series, series
from grouser.files.specs import ONE_OR_MORE, Duration, Factor, Spec, quantity
from grouser.files.units import RPM
from grouser.numerics.curves import pack_curve
from grouser.numerics.structs import Array, Table

_MOST_GEARS = 32
_SLOWEST_TOP_RPM = 600.0  # of the engines that vehicles have
_FAST_ENGINE = 1000.0  # rad/s, or 9,550 rpm; few engines turn faster
_DIESEL = 200e-3 / 3.6e6  # kg per J of indicated work: 200 g/kWh, an indicated efficiency of 42 %

TorqueCurve = Annotated[Series, series(("rad/s",), "N m")]
Command = Annotated[Signal, signal("", least=-1, most=1)]


def _as_positive(drag: Series) -> Series:
    """Drop the sign of a drag curve, since test benches record the drag as a negative torque."""
    return replace(drag, points=drag.points * [1, -1]) if drag.points[:, 1].max() <= 0 else drag


def _doubt_speeds(curve: Series, path: KeyPath, evidence: str, is_refused: bool) -> None:
    first, top = curve.points[[0, -1], 0] / RPM
    problem = (
        f"its speeds have no unit, so they are in rad/s and run from {first:,.0f} to {top:,.0f} rpm, while {evidence}; "
        'they are probably in rpm, so head the column like speed [rpm] or write them like "600 rpm" '
        "(or state rad/s to confirm them)"
    )
    if is_refused:
        raise Refusal(problem, path)
    warn(f"In the engine's {path[0]}, {problem}.")


class PartLoadSpec(Spec):
    throttle: Annotated[float, quantity("", least=0.01, most=0.99)]  # at which this line holds
    torque: TorqueCurve  # at that throttle


class EngineSpec(NetworkElementSpec):
    shaft: str  # the crankshaft
    full_torque: TorqueCurve  # at full throttle; its last speed is the top speed
    # with the throttle closed; all positive or all negative
    drag_torque: Annotated[TorqueCurve, AfterValidator(_as_positive)]
    # lines between those two
    part_load: Annotated[list[PartLoadSpec], Field(max_length=20)] = Field(default_factory=list)
    idle_speed: Rate  # with the throttle closed
    stall_speed: Rate | None = None  # below which it stalls; default: half the idle speed
    # for the indicated work; default: 200 g/kWh
    specific_fuel: Annotated[float, quantity("kg/J", above=0, most=1e-5)] = _DIESEL
    throttle: Engagement = Signal.of_lever("throttle")  # from 0 to 1; default: the control `throttle`

    @model_validator(mode="after")
    def _check_map(self) -> Self:
        if self.full_torque.is_constant or self.full_torque.points[-1, 0] <= 1.5 * self.idle_speed:
            raise Refusal(
                "give pairs of speed and torque, up to at least 1.5 x idle_speed, "
                f"which is {self.idle_speed / RPM:,.0f} rpm (a speed without a unit is in rad/s)",
                ("full_torque",),
            )
        self._check_bare_speeds()
        if self.full_torque.at(self.idle_speed) <= 0:
            raise Refusal("the engine could not idle; give a positive torque at idle_speed", ("full_torque",))
        if self.drag_torque.points[:, 1].min() < 0:
            raise Refusal("give the drag as a positive torque", ("drag_torque",))
        if (self.stall_speed or 0) >= (1 - laws.IDLE_DROOP) * self.idle_speed:
            raise Refusal(f"it must be below {1 - laws.IDLE_DROOP:g} x idle_speed", ("stall_speed",))
        if any(low.throttle >= high.throttle for low, high in pairwise(self.part_load)):
            raise Refusal("list the lines by rising throttle, each once", ("part_load",))
        return self

    def _check_bare_speeds(self) -> None:
        """Check that an engine curve's bare speeds were not meant as rpm.

        Speeds without a unit are in rad/s, but engine curves are nearly always drawn in rpm.
        """
        first, top = self.full_torque.points[[0, -1], 0]
        # Engines reach 3 to 12 times their idle speed. Read as rad/s, a curve in rpm reaches at least 14 times.
        fits_as_rpm = top * RPM > 1.5 * self.idle_speed and top >= _SLOWEST_TOP_RPM
        if self.full_torque.is_x_bare and (fits_as_rpm or top > _FAST_ENGINE):
            is_far_above = first > 5 * self.idle_speed or (top > 20 * self.idle_speed and top > _FAST_ENGINE)
            idle = f"idle_speed is {self.idle_speed / RPM:,.0f} rpm"
            _doubt_speeds(self.full_torque, ("full_torque",), idle, is_refused=fits_as_rpm and is_far_above)
        others: dict[KeyPath, Series] = {("drag_torque",): self.drag_torque}
        others |= {("part_load", index, "torque"): line.torque for index, line in enumerate(self.part_load)}
        for path, curve in others.items():
            if curve.is_x_bare and not curve.is_constant and curve.points[-1, 0] > 4 * top:
                end = f"full_torque ends at {top / RPM:,.0f} rpm"
                _doubt_speeds(curve, path, end, is_refused=curve.points[0, 0] > top)

    def _load_lines(self) -> dict[float, Array]:
        parts = {line.throttle: line.torque.points for line in self.part_load}
        return {0.0: self.drag_torque.points * [1, -1], **parts, 1.0: self.full_torque.points}

    def lay_out(self, layout: NetworkLayout) -> None:
        shaft = layout.shaft(self.shaft, "shaft")
        lines = self._load_lines()
        at_idle = [np.interp(self.idle_speed, *line.T) for line in lines.values()]
        if any(np.diff(at_idle) < 0):
            raise Refusal("at idle_speed the torque must rise with the throttle", ("part_load",))
        speeds, torques = self.full_torque.points.T
        top, peak = speeds[-1], torques.max()
        span = peak + self.drag_torque.points[:, 1].max()
        governor_slope = span / min(laws.IDLE_DROOP * self.idle_speed, laws.CUT_OFF_BAND * top)
        fuel = Table(laws.Consumption)
        engine = Table(
            laws.Engine,
            coupling=layout.couple(SOURCE, [shaft], [1.0], damping=governor_slope),
            shaft=shaft,
            lines=Table.of(
                laws.LoadLine, [{"throttle": t, "torque": pack_curve(p)} for t, p in lines.items()]
            ),
            throttle=layout.packed(self.throttle),
            idle_speed=self.idle_speed,
            idle_throttle=np.interp(0.0, at_idle, list(lines)),
            stall_speed=self.stall_speed or self.idle_speed / 2,
            top_speed=top,
            peak_torque=peak,
            specific_fuel=self.specific_fuel,
            stall_alarm=layout.add_alarm(f"the engine '{layout.element}' stalled"),
            overspeed_alarm=layout.add_alarm(
                f"the engine '{layout.element}' was driven 20 % over its top speed"
            ),
            fuel=fuel,
        )
        layout.laws.append((laws.run_engine, engine))
        power = (speeds * torques).max()
        drag = self.drag_torque.at(0.7 * top) / peak
        layout.movers.append(
            Mover(layout.element, shaft, top, peak, power, self.throttle, self.idle_speed, drag)
        )
        layout.gauge_load(shaft)
        layout.gauge_power()
        layout.gauge("fuel", "kg", fuel, 0, "used")


class MotorSpec(NetworkElementSpec):
    shaft: str  # the rotor
    torque: Torque  # the largest
    power: Annotated[float, quantity("W", above=0)]  # the largest
    top_speed: Rate  # the largest
    efficiency: Efficiency = 0.9  # of turning electricity into work
    command: Command = Signal.of_lever("throttle")  # from -1 to 1; default: the control `throttle`
    # traction control: it stops driving at this many times the speed of the slowest motor that has this key, each
    # over its top speed; 0 for none
    most_lead: Annotated[float, quantity("", least=0)] = 0.0

    def lay_out(self, layout: NetworkLayout) -> None:
        shaft = layout.shaft(self.shaft, "shaft")
        electricity = Table(laws.Consumption)
        if 0 < self.most_lead < 1:
            raise Refusal("it would hold back the slowest motor too; give at least 1, or 0", ("most_lead",))
        if self.power > self.torque * self.top_speed * (1 + 1e-9):
            raise Refusal(
                f"torque x top_speed is only {self.torque * self.top_speed:.4g} W; lower it", ("power",)
            )
        slope = max(self.power / (laws.CUT_OFF_BAND * self.top_speed**2), self.torque**2 / self.power)
        control: dict[str, Any] = {}
        if self.most_lead:
            slope = max(slope, self.torque / (laws.SPIN_BAND * self.top_speed))
            is_first = layout.slowest_motor is None
            if is_first:
                layout.slowest_motor = Table(laws.SlowestMotor)
            control = {"most_lead": self.most_lead, "is_first": is_first, "slowest": layout.slowest_motor}
        motor = Table(
            laws.Motor,
            coupling=layout.couple(SOURCE, [shaft], [1.0], damping=slope),
            shaft=shaft,
            command=layout.packed(self.command),
            torque=self.torque,
            power=self.power,
            top_speed=self.top_speed,
            efficiency=self.efficiency,
            electricity=electricity,
            **control,
        )
        layout.laws.append((laws.run_motor, motor))
        layout.movers.append(
            Mover(layout.element, shaft, self.top_speed, self.torque, self.power, self.command)
        )
        layout.gauge_load(shaft)
        layout.gauge_power()
        layout.gauge("electricity", "J", electricity, 0, "used")


class ConverterSpec(NetworkElementSpec):
    pump: str  # a shaft
    turbine: str  # a shaft
    # K, against turbine over pump speed; the pump's torque is (its speed in rad/s / K)^2, in N m
    capacity_factor: Annotated[Series, series(("",), "")]
    torque_ratio: Annotated[Series, series(("",), "")]  # against the speed ratio

    @model_validator(mode="after")
    def _check_curves(self) -> Self:
        if self.capacity_factor.points[:, 1].min() <= 0:
            raise Refusal("give positive factors", ("capacity_factor",))
        speed_ratios = np.linspace(0, 1, 1001)[:-1]
        efficiency = speed_ratios * np.interp(speed_ratios, *self.torque_ratio.points.T)
        if self.torque_ratio.points[:, 1].min() < 1 or self.torque_ratio.at(1.0) != 1:
            raise Refusal("it must be at least 1, and exactly 1 at a speed ratio of 1", ("torque_ratio",))
        if efficiency.max() >= 1:
            place = speed_ratios[efficiency.argmax()]
            raise Refusal(f"at a speed ratio of {place:g} it would make power; lower it", ("torque_ratio",))
        return self

    def lay_out(self, layout: NetworkLayout) -> None:
        shafts = [layout.shaft(self.pump, "pump"), layout.shaft(self.turbine, "turbine")]
        coupling = layout.couple(FRICTION, shafts, [1.0, -1.0], holds=lambda settings: [1.0, -1.0])
        speed_ratios, factors = self.capacity_factor.points.T
        converter = Table(
            laws.Converter,
            coupling=coupling,
            absorption=pack_curve(np.column_stack([speed_ratios, factors**-2])),
            torque_ratio=pack_curve(self.torque_ratio.points),
        )
        layout.laws.append((laws.churn_converter, converter))
        layout.gauge_load(shafts[1])
        layout.gauge_heat()


class GearboxSpec(NetworkElementSpec):
    input: str  # a shaft
    output: str  # a shaft
    # of the forward gears: input over output speed
    ratios: Annotated[list[Factor], ONE_OR_MORE, Field(min_length=1, max_length=_MOST_GEARS)]
    reverse: Annotated[float, quantity("", above=0)] | None = None  # the size of its ratio
    efficiency: Annotated[list[Efficiency], ONE_OR_MORE] = Field(default=[1.0])  # for all, or for each gear
    # at the output, for all or for each gear, with reverse as first gear; default: rigid
    stiffness: Annotated[list[Annotated[float, quantity("N m/rad", above=0)]], ONE_OR_MORE] | None = None
    damping: Annotated[float, quantity("N m s/rad", least=0)] = 0.0  # at the output, with a stiffness
    capacity: Torque  # the torque at which a gear's clutch slips
    shift_time: Duration = 0.3  # that a change of gear takes
    shift_up: Rate | None = None  # the input's speed at which the driver shifts up
    shift_down: Rate | None = None  # the input's speed at which the driver shifts down

    @model_validator(mode="after")
    def _check_gears(self) -> Self:
        for index, ratio in enumerate(self.ratios):
            check_ratio(ratio, "ratios", index)
        check_ratio(self.reverse or 1.0, "reverse")
        if min(self.ratios) < 0 or any(low <= high for low, high in pairwise(self.ratios)):
            raise Refusal(
                "give input over output speed, positive and falling from first gear on", ("ratios",)
            )
        for key, values in (("efficiency", self.efficiency), ("stiffness", self.stiffness)):
            if values is not None and len(values) not in (1, len(self.ratios)):
                raise Refusal(f"give one value, or one for each of the {len(self.ratios)} gears", (key,))
        if self.damping and not self.stiffness:
            raise Refusal("a rigid gearbox has no use for damping; give a stiffness too", ("damping",))
        if (self.shift_up is None) != (self.shift_down is None):
            raise Refusal("give both shift_up and shift_down, or neither to shift by hand")
        if self.shift_up and self.shift_down:
            landing = self.shift_up * min((high / low for low, high in pairwise(self.ratios)), default=1.0)
            if landing <= self.shift_down:
                raise Refusal(
                    f"a shift up lands at {landing:.4g} rad/s and would be undone at once; give less than that",
                    ("shift_down",),
                )
        return self

    def lay_out(self, layout: NetworkLayout) -> None:
        if layout.gearbox:
            raise Refusal("a network has one gearbox; build further ranges from gears and clutches")
        shafts = [layout.shaft(self.input, "input"), layout.shaft(self.output, "output")]
        ratios = ({-1: -self.reverse} if self.reverse else {}) | dict(enumerate(self.ratios, start=1))

        def holds(settings: Settings) -> list[float] | None:
            gear = int(settings.get("gear", 0))
            return [1.0, -ratios[gear]] if gear in ratios else None

        coupling = layout.couple(FRICTION, shafts, [1.0, -self.ratios[0]], holds=holds)
        shift = Table(laws.GearShift)
        efficiencies = np.broadcast_to(self.efficiency, len(self.ratios))
        at_output = np.broadcast_to(self.stiffness or 0.0, len(self.ratios))
        # Neutral, whose clutch is open, takes the values of first gear.
        squares = np.square([ratios.get(gear, self.ratios[0]) for gear in range(-1, len(self.ratios) + 1)])
        stiffnesses = np.array([at_output[0], at_output[0], *at_output]) / squares
        gearbox = Table(
            laws.Gearbox,
            coupling=coupling,
            loss=layout.add_loss(shafts[1]),
            ratios=Table(
                laws.Ratio,
                len(self.ratios) + 2,
                ratio=[ratios.get(-1, 0.0), 0.0, *self.ratios],
                efficiency=[efficiencies[0], 1.0, *efficiencies],
                stiffness=stiffnesses,
                damping=self.damping / squares,
            ),
            limit=self.capacity,
            shift_time=self.shift_time,
            shift=shift,
        )
        layout.laws.append((laws.work_gearbox, gearbox))
        layout.gearbox = Transmission(
            coupling,
            ratios,
            {gear: float(stiffnesses[gear + 1]) for gear in ratios},
            self.shift_up,
            self.shift_down,
            self.shift_time,
            shift,
        )
        layout.used_levers.add("gear")
        layout.gauge_load(shafts[1])
        layout.gauge_slip(coupling)
        layout.gauge_heat()


class HydrostaticSpec(NetworkElementSpec):
    pump: str  # a shaft
    motor: str  # a shaft
    ratio: Annotated[float, quantity("", above=0, most=100)]  # motor over pump speed, at full stroke
    capacity: Torque  # of the motor, at which the relief valve opens
    leakage: Annotated[float, quantity("rad/s", least=0)] = 0.0  # speed that the motor loses at that torque
    efficiency: Efficiency = 1.0  # the share of the power that it passes on
    stroke: Command = Signal.of_lever("steering")  # from -1 to 1; default: the control `steering`

    def lay_out(self, layout: NetworkLayout) -> None:
        shafts = [layout.shaft(self.pump, "pump"), layout.shaft(self.motor, "motor")]
        coupling = layout.couple(
            FRICTION,
            shafts,
            [0.0, 1.0],
            limit=self.capacity,
            give=self.leakage / self.capacity,
            holds=lambda settings: [-self.ratio * min(max(self.stroke.at_start(settings), -1), 1), 1.0],
        )
        drive = Table(
            laws.Hydrostatic,
            coupling=coupling,
            loss=layout.add_loss(shafts[1]),
            ratio=self.ratio,
            efficiency=self.efficiency,
            stroke=layout.packed(self.stroke),
        )
        layout.laws.append((laws.stroke_pump, drive))
        layout.gauge_load(shafts[1])
        layout.gauge_slip(coupling)
        layout.gauge_heat()
