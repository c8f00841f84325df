"""Sprocket speed control: an ideal, torque-limited motor and a brake on each sprocket.

The proportional law and the two ways of steering are those of the Universal Mechanism manual (18.2.2.1).
An integral term removes the steady error. Speeds are taken on the mean radius, teeth x pitch / 2 pi.
With the throttle or the brake worked by hand, those give the sprockets' common torque, and only the difference of
their speeds is still held.
"""

import math
from typing import Annotated, Any

import numpy as np

from grouser.driveline.connections import LOCKS, Connections
from grouser.driveline.ports import (
    BRAKE,
    GEAR,
    STEERING,
    THROTTLE,
    Commands,
    Drive,
    DriveEnergy,
    PackedDrive,
    Port,
)
from grouser.files.specs import Spec, quantity
from grouser.numerics.compiling import inline, kernel
from grouser.numerics.curves import Knot, held, pack_curve
from grouser.numerics.intrinsics import peek
from grouser.numerics.structs import Array, Constants, Rows, State, Table
from grouser.numerics.vectors import TINY, clamp

_BANDWIDTH = 10.0  # 1/s, at which the default gain closes a speed error of the whole vehicle
_INTEGRAL_TIME = 0.4  # s; with that bandwidth the loop is critically damped
_STEERING_SHARE = 0.25  # of the brake's stiffness, with which the difference of the speeds is held
_BRAKE_GIVE = 0.02  # rad that the brake's shaft winds up under the full torque
_FULL_STEERING = 0.5  # the difference of the speeds at full steering, over sqrt(g x gauge)


class SpeedControlSpec(Spec):
    # torque over speed error; default: scaled to the vehicle
    gain: Annotated[float, quantity("N s", above=0)] | None = None
    integral_time: Annotated[float, quantity("s", least=0.01)] = _INTEGRAL_TIME  # of the speed controller
    # for each sprocket; default: scaled to the vehicle
    max_torque: Annotated[float, quantity("N m", above=0)] | None = None


class SpeedMotor(Constants):
    radius: float  # m
    gain: float  # N m per m/s
    integral_gain: float  # N m per m
    steering_gain: float  # N m per m, on this motor's error less the mean of all
    brake_gain: float  # N m per m
    max_torque: float  # N m
    brake_torque: float  # N m with the pedal down
    full_throttle: float  # N m; this also limits the sum of the motors' torques, but not steering or brakes
    power: float  # W, which limits what a throttle gives
    share: float  # of the weight on all that is driven
    leftness: float  # it runs at this share of the left speed plus the rest of the right
    leads: Rows[Knot]  # the factor on that speed, against the steering's lock; none where it is always 1


class MotorState(State, name="motors"):
    integral: float  # N m
    brake_grip: float  # N m, in the spring that makes the foot brake stick
    braking: float  # N m, of that brake at the step before


class SpeedControl(Constants):
    motors: Rows[SpeedMotor]
    states: Rows[MotorState]
    is_one_sided: int
    full_steering: float  # m/s between the sides
    lock: int  # the address of the share of full lock that the steering has reached, if a motor has leads


@inline
def side_speeds(speed: float, delta_v: float, is_one_sided: int) -> tuple[float, float]:
    """Give the left and the right speed. One-sided steering takes all of the difference from the inner track."""
    if not is_one_sided:
        return speed - 0.5 * delta_v, speed + 0.5 * delta_v
    if speed < 0.0:  # in reverse the inner track is the one with the higher signed speed
        return speed - min(delta_v, 0.0), speed + max(delta_v, 0.0)
    return speed - max(delta_v, 0.0), speed + min(delta_v, 0.0)


@inline
def _lead(control: SpeedControl, motor: SpeedMotor) -> float:
    """Give the factor on a motor's speed that its place in the turn needs, where wheels or a frame steer."""
    return held(motor.leads, peek(control.lock))[0] if len(motor.leads) else 1.0


@inline
def _speed_error(control: SpeedControl, motor: SpeedMotor, port: Port, left: float, right: float) -> float:
    wanted = motor.leftness * left + (1.0 - motor.leftness) * right
    return wanted * _lead(control, motor) - port.rate * motor.radius


@kernel
def control_sprockets(drive: Drive, control: SpeedControl, step: float) -> None:
    commands, energy = drive.commands, drive.energy
    delta_v = commands.steering * control.full_steering if commands.by_hand & STEERING else commands.delta_v
    if commands.by_hand & (THROTTLE | BRAKE) and not commands.is_coasting:
        _follow_pedals(drive, control, delta_v, step)
        return
    left, right = side_speeds(commands.speed, delta_v, control.is_one_sided)
    is_braked = left == 0.0 and right == 0.0
    mean_error = 0.0
    for side in range(len(drive.ports)):
        motor = control.motors[side]
        mean_error += _speed_error(control, motor, drive.ports[side], left, right) * motor.share
    first = control.motors[0]
    excess = 0.0  # N m, of all motors together beyond their full throttle
    if first.full_throttle < first.max_torque and not is_braked:
        total = limit = 0.0
        for side in range(len(drive.ports)):
            total += control.motors[side].gain * mean_error + control.states[side].integral
            limit += control.motors[side].full_throttle
        excess = total - clamp(total, -limit, limit)
    for side in range(len(drive.ports)):
        port, motor, state = drive.ports[side], control.motors[side], control.states[side]
        error = _speed_error(control, motor, port, left, right)
        # Even the gentlest turn must overcome the whole skid moment, so the difference is held more stiffly.
        winding = motor.integral_gain * error + motor.steering_gain * (error - mean_error)
        if excess * mean_error > 0.0:
            winding -= motor.integral_gain * mean_error
        if (
            is_braked
        ):  # steering may have wound it beyond the limit, where it would stay and drive the sprocket
            state.integral = clamp(state.integral, -motor.max_torque, motor.max_torque)
        # The brake is the same law with a far stiffer integral: a spring that slips at the torque limit.
        integral = state.integral + (motor.brake_gain * error if is_braked else winding) * step
        wanted = motor.gain * error + integral - excess * motor.share
        torque = clamp(wanted, -motor.max_torque, motor.max_torque)
        if commands.is_coasting:
            torque = state.integral = 0.0
        elif torque == wanted:  # no wind-up while the limit acts
            state.integral = integral

        work = 0.5 * (port.torque + torque) * port.rate * step
        if is_braked:
            energy.loss -= work
        else:
            energy.work += work
        port.torque = torque
        state.brake_grip = state.braking = 0.0


@inline
def _follow_pedals(drive: Drive, control: SpeedControl, delta_v: float, step: float) -> None:
    commands = drive.commands
    direction = clamp(commands.gear, -1.0, 1.0) if commands.by_hand & GEAR else 1.0
    speed = 0.0
    # N. The integrals only move force between the motors, so what they pull with together is taken from them.
    pull = 0.0
    for side in range(len(drive.ports)):
        motor = control.motors[side]
        speed += motor.share * drive.ports[side].rate * motor.radius / _lead(control, motor)
        pull += control.states[side].integral / motor.radius
    for side in range(len(drive.ports)):
        port, motor, state = drive.ports[side], control.motors[side], control.states[side]
        most = motor.power * motor.radius / (max(direction * speed, 0.0) + TINY)
        driving = direction * min(commands.throttle * motor.full_throttle, most)
        error = _speed_error(control, motor, port, speed - 0.5 * delta_v, speed + 0.5 * delta_v)
        winding = (motor.integral_gain + motor.steering_gain) * error * step
        state.integral = clamp(
            state.integral - motor.share * pull * motor.radius + winding, -motor.max_torque, motor.max_torque
        )
        driving += clamp(motor.gain * error + state.integral, -motor.max_torque, motor.max_torque)
        limit = commands.brake * motor.brake_torque
        state.brake_grip = clamp(state.brake_grip - motor.brake_gain * speed * step, -limit, limit)
        braking = clamp(state.brake_grip - motor.gain * speed, -limit, limit)
        drive.energy.work += 0.5 * (port.torque - state.braking + driving) * port.rate * step
        drive.energy.loss -= 0.5 * (state.braking + braking) * port.rate * step
        port.torque, state.braking = driving + braking, braking


def pack_speed_control(
    spec: SpeedControlSpec,
    connections: Connections,
    mass: float,
    weight: float,
    is_one_sided: bool,
    *,
    gauge: float = 0.0,
    power: float = math.inf,
    total_torque: float | None = None,
    lock: Array | None = None,
    brakes_wheels: bool = True,
) -> PackedDrive:
    """Build the ideal motors, one for each connection.

    By default each motor can pull with its share of the weight: all that a friction of 1 would carry.

    `lock` is the field that holds the steering's share of full lock. Without `brakes_wheels` the pedal acts on tracks
    alone, since the wheels have brakes of their own.
    """
    motors: list[dict[str, Any]] = []
    radii = connections.radii
    for connection, share, leads in zip(
        connections, connections.shares.tolist(), connections.leads, strict=True
    ):
        radius, has_leads = connection.radius, lock is not None and not np.allclose(leads, 1.0)
        gain = spec.gain or _BANDWIDTH * mass * share * radius
        max_torque = spec.max_torque or max(weight * share * radius, (total_torque or 0.0) * share)
        integral_gain = gain / spec.integral_time
        brake_gain = max(integral_gain, max_torque / (_BRAKE_GIVE * radius))
        motors.append(
            {
                "radius": radius,
                "gain": gain,
                "integral_gain": integral_gain,
                "steering_gain": _STEERING_SHARE * (brake_gain - integral_gain),
                "brake_gain": brake_gain,
                "max_torque": max_torque,
                "brake_torque": max_torque * (brakes_wheels or connection.has_track),
                "full_throttle": total_torque * share if total_torque and not spec.max_torque else max_torque,
                "power": power * share,
                "share": share,
                "leftness": connection.leftness,
                "leads": pack_curve(np.column_stack([LOCKS, leads])) if has_leads else Table(Knot, 0),
            }
        )
    states = Table(MotorState, len(radii))
    control = Table(
        SpeedControl,
        motors=Table.of(SpeedMotor, motors),
        states=states,
        is_one_sided=is_one_sided,
        full_steering=_FULL_STEERING * math.sqrt(weight / mass * gauge),
        lock=0 if lock is None else lock.ctypes.data,
    )
    ports, commands, energy = Table(Port, len(radii)), Table(Commands), Table(DriveEnergy)
    return PackedDrive(
        Table(Drive, code=control_sprockets, data=control, ports=ports, commands=commands, energy=energy),
        ports,
        commands,
        energy,
        port_stiffness=[motor["brake_gain"] * motor["radius"] for motor in motors],
        port_damping=[motor["gain"] * motor["radius"] for motor in motors],
    )
