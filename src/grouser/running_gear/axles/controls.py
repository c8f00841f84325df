"""What acts between a vehicle's wheels: steering, differential locks, brakes, and a test rig's guide."""

import math

from grouser.driveline.ports import BRAKE, THROTTLE, Commands
from grouser.multibody.laws import sticking_friction
from grouser.multibody.tree import Motion
from grouser.numerics.compiling import inline, kernel
from grouser.numerics.curves import Knot, held
from grouser.numerics.intrinsics import peek, poke
from grouser.numerics.structs import Constants, Rows, State
from grouser.numerics.values import Vec
from grouser.numerics.vectors import clamp, dot, norm, times

_PARKED = 0.1  # m/s, below which the parking brakes go on
FULL_BRAKING = 0.7  # a default service brake's force at the tread with the pedal down, over the wheel's load
_DRIVE_BRAKING = 0.1  # of their load, with which driven wheels retard before the brakes of the others join in


class JointEffort(State):
    spring: float  # N m, held by a lock or a brake
    torque: float  # N m, at the step before


class Servo(Constants):
    """A stiff spring that holds a joint at its steering angle."""

    body: int
    stiffness: float  # N m/rad
    damping: float
    # A knuckle's place from the middle of the line that the vehicle turns about, over the longest `ahead`.
    ahead: float
    aside: float
    sense: float  # for a frame's joint, 1 if a positive angle turns left and -1 if right; 0 for a knuckle
    angles: Rows[Knot]  # rad about a kingpin that is not upright, against the lock; else none
    effort: JointEffort


class JointShare(Constants):
    body: int
    share: float


class Clamp(Constants):
    """A spring on a sum of joints' angles, which slips at its limit: a locked differential, or a brake."""

    terms: Rows[JointShare]
    stiffness: float  # N m/rad
    damping: float
    limit: float  # N m
    is_brake: int
    # With the pedal down a service brake holds `service`, or `leverage` times the sum of two loads if that is more.
    service: float  # N m
    leverage: float  # m
    load: int  # the address of the load on one wheel of its axle
    other_load: int
    is_driven: int
    integral: int  # the address of the integral of the ideal motor that turns a brake's joint; else 0
    motor_ratio: float  # that motor's torque over the same torque at this joint
    effort: JointEffort


class AxleControlsState(State, name="state"):
    lock: float  # -1 to 1, which the steering has reached
    is_parked: int
    brakes_by_pedal_only: int
    guide_moment: Vec
    steering_work: float  # J
    loss: float


class AxleControls(Constants, name="axles"):
    motions: Rows[Motion]
    commands: Commands
    servos: Rows[Servo]
    max_angle: float  # rad
    lock_rate: float  # 1/s
    clamps: Rows[Clamp]
    pedal: int  # the address of a driveline's brake pedal; 0 with ideal motors
    # Where some wheels are not driven: the driven joints, with shares that turn their torques into force over weight.
    retarders: Rows[JointShare]
    guide_stiffness: Vec  # N m/rad against roll, pitch and yaw; zero without a guide
    guide_damping: Vec
    state: AxleControlsState


@kernel
def step_axle_controls(chassis: AxleControls, step: float) -> None:
    commands, state, hull = chassis.commands, chassis.state, chassis.motions[0]
    reach = chassis.lock_rate * step
    state.lock += clamp(clamp(commands.wheel_lock, -1.0, 1.0) - state.lock, -reach, reach)
    for servo in chassis.servos:
        _steer(chassis, servo, step)

    is_told_to_stand = commands.speed == 0.0 and commands.delta_v == 0.0 and not commands.is_coasting
    if commands.by_hand & (THROTTLE | BRAKE):
        state.is_parked = 0
    elif not is_told_to_stand:
        if state.is_parked:
            _hand_over(chassis)
        state.is_parked = 0
    elif norm(hull.velocity) < _PARKED:
        state.is_parked = 1
    pedal = commands.brake if commands.by_hand & BRAKE else 0.0
    if chassis.pedal:
        pedal = peek(chassis.pedal)
    undriven_pedal = pedal if chassis.pedal else max(pedal, _following_pedal(chassis))
    for holder in chassis.clamps:
        _hold(chassis, holder, pedal if holder.is_driven else undriven_pedal, step)

    axes = hull.rotation
    tilt = Vec(axes.y.z - axes.z.y, axes.z.x - axes.x.z, axes.x.y - axes.y.x) * 0.5
    moment = -(times(chassis.guide_stiffness, tilt) + times(chassis.guide_damping, hull.spin))
    state.loss -= 0.5 * dot(moment + state.guide_moment, hull.spin) * step
    state.guide_moment = moment
    hull.moment += moment


@kernel
def refresh_axle_controls(chassis: AxleControls, horizon: float) -> None:
    """The axle controls have no contacts to list."""


@inline
def _steer(chassis: AxleControls, servo: Servo, step: float) -> None:
    """Turn one joint towards its steering angle. Ackermann's rule points every knuckle's axle at one centre."""
    motion, angle = chassis.motions[servo.body], chassis.state.lock * chassis.max_angle
    if servo.sense:
        angle *= servo.sense
    elif len(servo.angles):
        angle = held(servo.angles, chassis.state.lock)[0]
    else:
        slope = math.tan(angle)
        angle = math.atan2(servo.ahead * slope, 1.0 - servo.aside * slope)
    torque = servo.stiffness * (angle - motion.travel) - servo.damping * motion.rate
    chassis.state.steering_work += 0.5 * (torque + servo.effort.torque) * motion.rate * step
    servo.effort.torque = torque
    motion.effort += torque


@inline
def _hand_over(chassis: AxleControls) -> None:
    """Give the motors what the parking brakes held, as these let go.

    The brakes go on while the motors still retard, and then hold against that torque. Without this the vehicle would
    set off with it, and on a slope it would lack the brakes' share of what holds it.
    """
    for holder in chassis.clamps:
        if holder.integral:
            poke(holder.integral, peek(holder.integral) + holder.motor_ratio * holder.effort.torque)


@inline
def _following_pedal(chassis: AxleControls) -> float:
    """Give the pedal with which undriven wheels brake about as hard as ideal motors are slowing the driven ones."""
    is_by_pedal = chassis.state.brakes_by_pedal_only | chassis.commands.by_hand & (THROTTLE | BRAKE)
    if is_by_pedal or not len(chassis.retarders):
        return 0.0
    hull, pull = chassis.motions[0], 0.0
    for joint in chassis.retarders:
        pull += joint.share * chassis.motions[joint.body].effort
    ahead = clamp(dot(hull.velocity, hull.rotation.x) / _PARKED, -1.0, 1.0)
    return clamp((-ahead * pull - _DRIVE_BRAKING) / FULL_BRAKING, 0.0, 1.0)


@inline
def _hold(chassis: AxleControls, holder: Clamp, pedal: float, step: float) -> None:
    effort, rate, limit = holder.effort, 0.0, holder.limit
    if holder.is_brake and not chassis.state.is_parked:
        if pedal * holder.service == 0.0:
            effort.spring = effort.torque = 0.0
            return
        limit = pedal * max(holder.service, holder.leverage * (peek(holder.load) + peek(holder.other_load)))
    for term in holder.terms:
        rate += term.share * chassis.motions[term.body].rate
    torque, effort.spring = sticking_friction(
        effort.spring, rate, limit, holder.stiffness, holder.damping, step
    )
    chassis.state.loss -= 0.5 * (torque + effort.torque) * rate * step
    effort.torque = torque
    for term in holder.terms:
        chassis.motions[term.body].effort += term.share * torque
