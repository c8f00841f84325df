"""The driver: works each control that is not given by hand, to follow the speed and the speed difference.

It sees only what a person would: the speeds of the engine and of the two sides, and how hard the engine works.
"""

import math

from grouser.driveline.network.tables import Network, term_of
from grouser.driveline.ports import BRAKE, CLUTCH, GEAR, STEERING, THROTTLE, Commands
from grouser.numerics.compiling import inline, kernel
from grouser.numerics.structs import Constants, Rows, State
from grouser.numerics.vectors import clamp

_SENSING_TIME = 0.05  # s
_JUDGING_TIME = 0.4  # s over which it feels the load
_SPEED_GAIN = 3.0  # m/s2 for each m/s of error
_SPEED_INTEGRAL_TIME = 0.7  # s
_GENTLE_BRAKE = 0.25  # the least with which it stops
# If it has meant to stop for this long and slows by less than this, as on a descent, it presses the pedal further.
_PATIENCE, _LEAST_SLOWING = 1.0, 1.0  # s and m/s2
_PRESSING_RATE = 0.5  # of the pedal's travel in a second
_FULL_BRAKING = 7.0  # m/s2 that the driver expects of the pedal
_ROLLING_GAIN = 1.5  # of the pedal's travel for each m/s at which a pivot rolls away
_STEERING_GAIN = 0.6  # of the lever's travel for each m/s of error
_STEERING_INTEGRAL_TIME = 0.3  # s
_STANDSTILL = 0.2  # m/s, below which it holds the brake or changes direction
# A joystick or a controller never asks for exactly zero. A speed below both of these still asks for a pivot, and one
# that has begun goes on up to twice as much.
_PIVOT_CREEP = 0.1  # m/s
_PIVOT_CREEP_SHARE = 0.1  # of the speed difference
# For a speed below the first, it changes direction only when it should have gone as far as the second the other way.
_CREEP, _CREEP_DISTANCE = 0.05, 0.02  # m/s and m
_SHIFT_PAUSE = 0.5  # s after a shift has ended
_LANDING_TORQUE = 0.95  # of the peak: what it expects of the engine after a shift up
_SYNCHRONOUS = 0.02  # of the input speed: the slip at which it takes a shift to have ended
# The clutch closes as the engine speeds up from idle, so that the engine cannot stall.
_BITE, _GRIP = 1.1, 1.8  # times the idle speed


class Gearing(Constants):
    ratio: float  # of the gearbox
    pull: float  # m/s2 at full throttle
    drag: float  # m/s2 lost with the throttle closed
    inertia: float  # of the vehicle and its shafts, over its mass
    turn_sense: float  # the sign of right minus left track speed with the lever to the left
    is_present: int


class DriverState(State, name="driver"):
    speed: float  # m/s, as sensed
    acceleration: float  # m/s2
    load: float  # m/s2: what the grade, the ground and the losses take of the engine's pull
    delta_v: float
    push: float  # m/s2, the integral term, in the direction of travel
    lean: float  # the integral term of the steering
    pause: float  # s until it may shift again
    stopping: float  # s for which it has meant to stop
    pressing: float  # of the pedal's travel, which it has added since
    is_pivoting: int
    owed: float  # m that it has been asked to go against the direction of its gear


class SensedOutput(Constants):
    shaft: int
    left: float  # m/rad: what its speed adds to that of the left side
    right: float


class Driver(Constants):
    commands: Commands
    memory: DriverState
    gears: Rows[Gearing]  # reverse, neutral, first and so on
    has_tracks: int
    outputs: Rows[SensedOutput]
    mover: int  # the coupling of the first engine or motor
    peak_torque: float  # N m, of that
    engine_shaft: int
    idle_speed: float  # rad/s; 0 without an engine
    pivot_speed: float  # m/s of speed difference in neutral at top engine speed
    steers_by_motors: int  # then it pivots in gear, and needs the lever to run straight too
    gearbox: int  # its coupling; -1 without one
    shift_up: float  # rad/s of its input; 0 without a schedule
    shift_down: float
    shift_time: float  # s
    lever_rate: float  # 1/s, of the steering lever and the brake pedal


@kernel
def work_controls(network: Network, driver: Driver, step: float) -> None:
    commands, levers = driver.commands, network.levers
    if driver.has_tracks:
        _sense(network, driver, step)
    driver.memory.is_pivoting = _wants_pivot(driver)
    levers.gear = round(commands.gear) if commands.by_hand & GEAR else _chosen_gear(network, driver, step)
    levers.direction = clamp(levers.gear, -1.0, 1.0)
    levers.low_range = commands.low_range
    levers.clutch = commands.clutch if commands.by_hand & CLUTCH else _clutch_pedal(network, driver)

    throttle, brake = commands.throttle, commands.brake
    if _follows_speed(driver):
        throttle, brake = _pedals(network, driver, step)
    steering = commands.steering if commands.by_hand & STEERING else _steering_lever(network, driver, step)
    reach = driver.lever_rate * step
    levers.throttle = 0.0 if _is_shifting_up(network, driver) else throttle
    levers.brake += clamp(brake - levers.brake, -reach, reach)
    levers.steering += clamp(steering - levers.steering, -reach, reach)
    levers.turn_left, levers.turn_right = max(levers.steering, 0.0), max(-levers.steering, 0.0)


@inline
def _follows_speed(driver: Driver) -> bool:
    commands = driver.commands
    return driver.has_tracks != 0 and not commands.by_hand & (THROTTLE | BRAKE) and not commands.is_coasting


@inline
def _wants_pivot(driver: Driver) -> bool:
    commands = driver.commands
    creep = min(_PIVOT_CREEP, _PIVOT_CREEP_SHARE * abs(commands.delta_v)) * (1 + driver.memory.is_pivoting)
    is_asked = abs(commands.speed) < creep and not commands.by_hand & STEERING
    return is_asked and _follows_speed(driver)


@inline
def _sense(network: Network, driver: Driver, step: float) -> None:
    left = right = 0.0
    for output in driver.outputs:
        left += network.shafts[output.shaft].speed * output.left
        right += network.shafts[output.shaft].speed * output.right
    memory, share = driver.memory, step / (step + _SENSING_TIME)
    change = share * (0.5 * (left + right) - memory.speed)
    memory.speed += change
    memory.acceleration += share * (change / step - memory.acceleration)
    memory.delta_v += share * (right - left - memory.delta_v)
    if memory.pause <= _SHIFT_PAUSE:
        gearing = driver.gears[int(network.levers.gear) + 1]
        pull = gearing.pull * network.couplings[driver.mover].force / driver.peak_torque
        load = pull - gearing.inertia * network.levers.direction * memory.acceleration
        memory.load += (load - memory.load) * step / (step + _JUDGING_TIME)


@inline
def _chosen_gear(network: Network, driver: Driver, step: float) -> int:
    gear, memory, wanted = int(network.levers.gear), driver.memory, driver.commands.speed
    memory.pause = max(memory.pause - step, 0.0)
    if driver.commands.is_coasting:
        return 0
    if not _follows_speed(driver):
        gear = gear if gear < 0 else max(gear, 1)  # the pedals alone never change the direction
    elif abs(memory.speed) < _STANDSTILL or gear == 0:
        if memory.is_pivoting:
            return 0 if driver.pivot_speed else 1
        memory.owed = max(memory.owed - clamp(gear, -1.0, 1.0) * wanted * step, 0.0)
        if gear == 0 or abs(wanted) > _CREEP or memory.owed > _CREEP_DISTANCE:
            gear, memory.owed = -driver.gears[0].is_present if wanted < 0.0 else max(gear, 1), 0.0
    if gear < 1 or not driver.shift_up or memory.pause > 0.0:
        return gear
    output = network.shafts[term_of(network, network.couplings[driver.gearbox], 1).shaft].speed
    input_speed = output * driver.gears[gear + 1].ratio
    change = 0
    if input_speed > driver.shift_up and gear + 2 < len(driver.gears):
        change = int(_would_hold(driver, gear + 1))
    elif input_speed < driver.shift_down and gear > 1:
        change = -1
    memory.pause = abs(change) * (driver.shift_time + _SHIFT_PAUSE)
    return gear + change


@inline
def _would_hold(driver: Driver, gear: int) -> bool:
    """Tell whether a higher gear could pull the load. If not, the schedule alone would hunt between the two."""
    memory, gearing = driver.memory, driver.gears[gear + 1]
    if not driver.has_tracks or memory.load <= 0.0:
        return True
    throttle = 1.0 if _follows_speed(driver) else driver.commands.throttle
    return memory.load < _LANDING_TORQUE * (throttle * (gearing.pull + gearing.drag) - gearing.drag)


@inline
def _is_shifting_up(network: Network, driver: Driver) -> bool:
    """Tell whether an upshift is under way. The driver lifts its foot until the new gear has caught up."""
    if driver.memory.pause == 0.0 or driver.commands.by_hand & GEAR:
        return False
    gearbox = network.couplings[driver.gearbox]
    return gearbox.rate > _SYNCHRONOUS * network.shafts[term_of(network, gearbox, 0).shaft].speed


@inline
def _clutch_pedal(network: Network, driver: Driver) -> float:
    if not driver.idle_speed:
        return 0.0
    revs = network.shafts[driver.engine_shaft].speed / driver.idle_speed
    return clamp((_GRIP - revs) / (_GRIP - _BITE), 0.0, 1.0)


@inline
def _pedals(network: Network, driver: Driver, step: float) -> tuple[float, float]:
    """Give the throttle and the brake, from a proportional and integral law for the acceleration."""
    commands, memory, gear = driver.commands, driver.memory, int(network.levers.gear)
    if memory.is_pivoting and (gear == 0 or driver.steers_by_motors):
        # Here only the brakes keep it from rolling down a grade, once both tracks run the same way.
        rolling = abs(memory.speed) - 0.5 * abs(commands.delta_v)
        return _pivot_throttle(driver, step), clamp(_ROLLING_GAIN * rolling, 0.0, 1.0)
    direction = network.levers.direction if gear else math.copysign(1.0, memory.speed)
    wanted = direction * commands.speed
    if memory.is_pivoting and not driver.pivot_speed and gear > 0:
        wanted = 0.5 * abs(commands.delta_v)  # the nearest that it can do: round the inner track
    if wanted <= 0.0:
        memory.push, speed = 0.0, abs(memory.speed)
        memory.stopping += step
        slowing = -math.copysign(1.0, memory.speed) * memory.acceleration
        if memory.stopping > _PATIENCE and slowing < _LEAST_SLOWING:
            memory.pressing = min(memory.pressing + _PRESSING_RATE * step, 1.0)
        pedal = max(_SPEED_GAIN * speed / _FULL_BRAKING, _GENTLE_BRAKE) + memory.pressing
        return 0.0, 1.0 if speed < _STANDSTILL else min(pedal, 1.0)
    memory.stopping = memory.pressing = 0.0
    gearing = driver.gears[gear + 1]
    pull, drag = gearing.pull, gearing.drag
    proportional = _SPEED_GAIN * gearing.inertia * (wanted - direction * memory.speed)
    demand = proportional + memory.push
    # Nothing is learnt at a limit, in a shift, or while the error is closing fast enough by itself.
    is_in_reach = -_FULL_BRAKING < demand < pull or demand * proportional < 0.0
    closing = direction * memory.acceleration * gearing.inertia * _SPEED_INTEGRAL_TIME * _SPEED_GAIN
    is_closing = closing * proportional > proportional**2
    if is_in_reach and not is_closing and memory.pause <= _SHIFT_PAUSE:
        memory.push += proportional * step / _SPEED_INTEGRAL_TIME
    throttle = clamp((demand + drag) / (pull + drag), 0.0, 1.0) if pull else 0.0
    return throttle, clamp(-(demand + drag) / _FULL_BRAKING, 0.0, 1.0)


@inline
def _pivot_throttle(driver: Driver, step: float) -> float:
    """Give the throttle for a pivot in neutral, where the engine's speed sets the rate of turn."""
    memory = driver.memory
    if not driver.pivot_speed:
        return 0.0
    error = (abs(driver.commands.delta_v) - abs(memory.delta_v)) / driver.pivot_speed
    memory.push = clamp(memory.push + 2.0 * error * step, 0.0, 1.0)
    return clamp(memory.push + 2.0 * error, 0.0, 1.0)


@inline
def _steering_lever(network: Network, driver: Driver, step: float) -> float:
    wanted, memory = driver.commands.delta_v, driver.memory
    holds_straight = driver.steers_by_motors and driver.commands.speed != 0.0 and _follows_speed(driver)
    if (wanted == 0.0 and not holds_straight) or not driver.has_tracks:
        memory.lean = 0.0
        return 0.0
    sense = driver.gears[int(network.levers.gear) + 1].turn_sense
    if memory.is_pivoting and not driver.steers_by_motors:
        return sense * math.copysign(1.0, wanted)
    proportional = _STEERING_GAIN * (wanted - memory.delta_v)
    memory.lean = clamp(memory.lean + proportional * step / _STEERING_INTEGRAL_TIME, -1.0, 1.0)
    return sense * clamp(memory.lean + proportional, -1.0, 1.0)
