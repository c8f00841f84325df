"""The laws of the engine, the electric motor, the torque converter, the gearbox and the hydrostatic drive."""

from grouser.driveline.elements.passive_laws import limit_loss
from grouser.driveline.network.signals import PackedSignal, signal_value
from grouser.driveline.network.tables import Network, allow, impose, term_of, watch
from grouser.numerics.compiling import inline, kernel, routine
from grouser.numerics.curves import Knot, held
from grouser.numerics.structs import Constants, Rows, State
from grouser.numerics.vectors import clamp

IDLE_DROOP = 0.15  # of the idle speed: the drop at which the governor has opened the throttle fully
CUT_OFF_BAND = 0.05  # of the top speed: the rise over which the governor shuts the fuel off
SPIN_BAND = 0.01  # of the top speed: the rise over which traction control shuts a motor off
_OVERSPEED = 1.2  # times the top speed
_STARTER_SHARE = 0.5  # of the peak torque


class Consumption(State, name="fuel"):
    used: float  # kg of fuel, or J of electrical energy


class LoadLine(Constants):
    throttle: float
    torque: Rows[Knot]


class Engine(Constants):
    coupling: int
    shaft: int
    lines: Rows[LoadLine]  # from closed to full throttle
    throttle: PackedSignal
    idle_speed: float  # rad/s
    idle_throttle: float
    stall_speed: float
    top_speed: float
    peak_torque: float  # N m
    specific_fuel: float  # kg per J of indicated work
    stall_alarm: int
    overspeed_alarm: int
    fuel: Consumption


class SlowestMotor(State, name="slowest_motor"):
    """The least speed of the motors under traction control, each over its top speed."""

    before: float  # at the step before
    so_far: float  # in this step


class Motor(Constants):
    coupling: int
    shaft: int
    command: PackedSignal
    torque: float  # N m
    power: float  # W
    top_speed: float  # rad/s
    efficiency: float
    electricity: Consumption
    most_lead: float  # 0 without traction control
    is_first: int  # of the motors that have it
    slowest: SlowestMotor


class Converter(Constants):
    coupling: int  # of the pump, then the turbine
    absorption: Rows[Knot]  # pump torque over its speed squared, against the speed ratio
    torque_ratio: Rows[Knot]


class Ratio(Constants):
    ratio: float
    efficiency: float
    stiffness: float  # N m/rad at the input; 0 is rigid
    damping: float  # N m s/rad at the input


class GearShift(State, name="shift"):
    gear: int
    engaged: float


class Gearbox(Constants):
    coupling: int  # of the input, then the output
    loss: int
    ratios: Rows[Ratio]  # reverse, neutral, first and so on
    limit: float  # N m at the input
    shift_time: float  # s
    shift: GearShift


class Hydrostatic(Constants):
    coupling: int  # of the pump, then the motor
    loss: int
    ratio: float
    efficiency: float
    stroke: PackedSignal


@routine
def _mapped_torque(lines: Rows[LoadLine], speed: float, throttle: float) -> float:
    upper = 1
    while upper < len(lines) - 1 and lines[upper].throttle < throttle:
        upper += 1
    below, above = lines[upper - 1], lines[upper]
    low, high = held(below.torque, speed)[0], held(above.torque, speed)[0]
    return low + (high - low) * (throttle - below.throttle) / (above.throttle - below.throttle)


@inline
def _cut_off(speed: float, top_speed: float) -> float:
    return clamp(1.0 - (speed / top_speed - 1.0) / CUT_OFF_BAND, 0.0, 1.0)


@kernel
def run_engine(network: Network, engine: Engine, step: float) -> None:
    coupling, speed = network.couplings[engine.coupling], network.shafts[engine.shaft].speed
    drag = -held(engine.lines[0].torque, abs(speed))[0]
    is_stalled = speed < engine.stall_speed
    watch(network, engine.stall_alarm, is_stalled)
    watch(network, engine.overspeed_alarm, speed > _OVERSPEED * engine.top_speed)
    if not is_stalled:
        governed = engine.idle_throttle + (1.0 - speed / engine.idle_speed) / IDLE_DROOP
        throttle = clamp(max(signal_value(network, engine.throttle, step), governed), 0.0, 1.0)
        torque = _mapped_torque(engine.lines, speed, throttle * _cut_off(speed, engine.top_speed))
        impose(coupling, torque)
        engine.fuel.used += engine.specific_fuel * max(torque + drag, 0.0) * speed * step
    elif network.levers.gear == 0.0:
        impose(coupling, _STARTER_SHARE * engine.peak_torque)
    else:
        allow(coupling, drag)


@kernel
def run_motor(network: Network, motor: Motor, step: float) -> None:
    speed = network.shafts[motor.shaft].speed
    torque = motor.torque if abs(speed) * motor.torque <= motor.power else motor.power / abs(speed)
    torque *= clamp(signal_value(network, motor.command, step), -1.0, 1.0)
    if motor.most_lead:
        slowest, share = motor.slowest, abs(speed) / motor.top_speed
        if motor.is_first:
            slowest.before, slowest.so_far = slowest.so_far, share
        slowest.so_far = min(slowest.so_far, share)
        if torque * speed > 0.0:
            torque *= clamp(1.0 - (share - motor.most_lead * slowest.before) / SPIN_BAND, 0.0, 1.0)
    if torque * speed > 0.0:
        torque *= _cut_off(abs(speed), motor.top_speed)
        motor.electricity.used += torque * speed * step / motor.efficiency
    else:
        motor.electricity.used += torque * speed * step * motor.efficiency
    impose(network.couplings[motor.coupling], torque)


@kernel
def churn_converter(network: Network, converter: Converter, step: float) -> None:
    """Apply the torque converter's curves.

    It acts as friction between the pump and a geared-up turbine, so that it can only lose energy.
    """
    coupling = network.couplings[converter.coupling]
    pump = network.shafts[term_of(network, coupling, 0).shaft].speed
    turbine = network.shafts[term_of(network, coupling, 1).shaft].speed
    is_overrun = abs(turbine) > abs(pump)  # then it is a plain fluid coupling, with the roles swapped
    faster, slower = (turbine, pump) if is_overrun else (pump, turbine)
    speed_ratio = slower / faster if faster != 0.0 else 0.0
    torque_ratio = 1.0 if is_overrun else held(converter.torque_ratio, speed_ratio)[0]
    term_of(network, coupling, 1).lever = -torque_ratio
    allow(coupling, held(converter.absorption, speed_ratio)[0] * faster**2)


@kernel
def work_gearbox(network: Network, gearbox: Gearbox, step: float) -> None:
    """Work the gearbox's clutches.

    Each gear has its clutch. A shift opens the old one at once, and closes the new one over the shift time.
    """
    coupling, shift, gear = network.couplings[gearbox.coupling], gearbox.shift, int(network.levers.gear)
    if gear != shift.gear:
        shift.gear, shift.engaged, coupling.force, coupling.twist = gear, 0.0, 0.0, 0.0
    shift.engaged = min(shift.engaged + step / gearbox.shift_time, 1.0) if gear != 0 else 0.0
    chosen = gearbox.ratios[gear + 1]
    term_of(network, coupling, 1).lever = -chosen.ratio
    allow(coupling, gearbox.limit * shift.engaged)
    limit_loss(network, network.couplings[gearbox.loss], coupling, chosen.efficiency)
    coupling.stiffness, coupling.damping = chosen.stiffness, chosen.damping
    if chosen.stiffness > 0.0:
        # The clutch holds through the gear's spring. The implicit midpoint rule keeps that spring's energy.
        rate = 0.0
        for index in range(2):
            term = term_of(network, coupling, index)
            rate += term.lever * network.shafts[term.shaft].speed
        coupling.give = 2.0 / (0.5 * chosen.stiffness * step + chosen.damping)
        coupling.target = -coupling.give * chosen.stiffness * coupling.twist - rate


@kernel
def stroke_pump(network: Network, drive: Hydrostatic, step: float) -> None:
    coupling = network.couplings[drive.coupling]
    stroke = clamp(signal_value(network, drive.stroke, step), -1.0, 1.0)
    term_of(network, coupling, 0).lever = -drive.ratio * stroke
    limit_loss(network, network.couplings[drive.loss], coupling, drive.efficiency)
