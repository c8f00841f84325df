"""Force elements: springs, dampers, stops and the like, on a joint or between points of two bodies."""

import math

from grouser.multibody.laws import bumper_force, sticking_friction, stop_force, tensioner_force
from grouser.multibody.tree import Motion, push, velocity_at
from grouser.numerics.compiling import inline, kernel
from grouser.numerics.curves import Knot, extended, held
from grouser.numerics.intrinsics import call_for_float
from grouser.numerics.structs import Constants, Rows, State
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, ZERO, clamp, dot, norm

SPRING, STOP, TENSIONER, TRAVEL_TABLE, RATE_TABLE, FRICTION, POSITION_DRIVE, SPEED_DRIVE, USER = range(9)
BUMPER, EFFICIENCY = 9, 10


ON_SCHEDULE, TO_POSITION, AT_SPEED = range(3)
_HOMING = 20.0  # 1/s, at which a commanded drive closes the last of the way to its position


class JointCommand(State, name="joint_command"):
    """What a control loop has told a drive. Until it does, the drive follows the schedule of its file."""

    mode: int
    target: float  # a position or a speed, by the mode
    pace: float  # the highest speed on the way to a position
    rate: float  # that the drive aims for at this moment


class Element(Constants):
    """The constants of one force element.

    On a joint, its travel is that of `body`'s joint less `ratio` times that of `other`'s.
    With a `gearing` it is the area under that curve, less `length`.
    On a line, its travel is the distance between a point of each body, less `length`.
    """

    law: int
    body: int
    other: int
    ratio: float
    gearing: Rows[Knot]  # its rate over the joint's, against the joint's travel; none for most elements
    is_line: int
    point: Vec  # m, from the body's centre, in its axes
    other_point: Vec
    length: float  # m
    stiffness: float
    damping: float
    preload: float
    lower: float
    upper: float
    # By the law: a friction force, a drive's effort, a tensioner's stroke, a bumper's curved length, or a share lost.
    limit: float
    blocking: float  # a tensioner's cage is this many times as stiff as its spring
    curve: Rows[Knot]
    command: JointCommand  # of a drive
    acceleration: float  # with which a commanded drive changes its speed
    function: int  # address of `force(travel, rate, time)`


class ElementState(State, name="states"):
    travel: float
    force: float
    force_integral: float
    elastic_integral: float
    setting: float  # a tensioner's elongation, a drive's target, or the force in friction's sticking spring
    held_force: float  # when above zero, a tensioner pushes with this wherever it stands
    stored: float  # J
    work: float  # J so far, done on the bodies by all but the elastic force
    inelastic_force: float  # at the step before


class ElementFault(State, name="fault"):
    element: int  # 1 + the row of a user's law that gave no finite force


class Elements(Constants, name="elements"):
    elements: Rows[Element]
    states: Rows[ElementState]
    motions: Rows[Motion]
    fault: ElementFault


@kernel
def apply_elements(group: Elements, time: float, step: float) -> None:
    """Add every element's force to its bodies, and book its energy. `time` is negative before the run starts."""
    for index in range(len(group.elements)):
        element, state = group.elements[index], group.states[index]
        body, other = group.motions[element.body], group.motions[element.other]
        point = other_point = direction = ZERO
        gearing = 1.0
        if element.is_line:
            point = body.position + body.rotation @ element.point
            other_point = other.position + other.rotation @ element.other_point
            distance = norm(point - other_point)
            direction = (point - other_point) * (1.0 / (distance + TINY))
            travel = distance - element.length
            rate = dot(velocity_at(body, point) - velocity_at(other, other_point), direction)
        elif len(element.gearing):
            gearing, area = extended(element.gearing, body.travel)
            travel, rate = area - element.length, gearing * body.rate
        else:
            travel = body.travel - element.ratio * other.travel
            rate = body.rate - element.ratio * other.rate

        elastic, stored, inelastic = _forces(element, state, travel, rate, body.effort, time, step)
        if element.law == USER and not math.isfinite(inelastic):
            group.fault.element = index + 1
            inelastic = 0.0
        force = elastic + inelastic
        state.work += 0.5 * (inelastic + state.inelastic_force) * rate * step
        state.inelastic_force = inelastic
        state.travel, state.force, state.stored = travel, force, stored
        state.force_integral += force * step
        state.elastic_integral += elastic * step

        if element.is_line:
            push(body, point, direction * force)
            push(other, other_point, direction * -force)
        else:
            body.effort += gearing * force
            other.effort -= element.ratio * force


@inline
def _forces(
    element: Element, state: ElementState, travel: float, rate: float, effort: float, time: float, step: float
) -> tuple[float, float, float]:
    """Give the elastic force, its energy, and the rest of the force. `effort` is what acts across the joint so far."""
    law, stiffness = element.law, element.stiffness
    viscous = -element.damping * rate
    if law == SPRING:
        return (
            element.preload - stiffness * travel,
            (0.5 * stiffness * travel - element.preload) * travel,
            viscous,
        )
    if law == STOP:
        force, stored = stop_force(travel, element.lower, element.upper, stiffness)
        return force, stored, clamp(viscous, -abs(force), abs(force))  # so it neither jumps nor pulls
    if law == TENSIONER:
        if state.held_force > 0.0:
            return state.held_force, 0.0, viscous
        force, stored = tensioner_force(
            state.setting - travel, element.preload, stiffness, element.limit, element.blocking
        )
        return force, stored, viscous
    if law == BUMPER:
        force, stored = bumper_force(travel - element.upper, stiffness, element.limit)
        return force, stored, 0.0
    if law == EFFICIENCY:
        return 0.0, 0.0, clamp(viscous, -element.limit * abs(effort), element.limit * abs(effort))
    if law == TRAVEL_TABLE:
        force, stored = extended(element.curve, travel)
        return -force, stored, viscous
    if law == RATE_TABLE:
        return 0.0, 0.0, -extended(element.curve, rate)[0]
    if law == FRICTION:
        force, state.setting = sticking_friction(
            state.setting, rate, element.limit, stiffness, element.damping, step
        )
        return 0.0, 0.0, force
    if law == USER:
        return 0.0, 0.0, call_for_float(element.function, travel, rate, max(time, 0.0))
    return 0.0, 0.0, _drive_effort(element, state, travel, rate, time, step)


@inline
def _commanded_rate(element: Element, setting: float, step: float) -> float:
    """Give the speed that a commanded drive aims for. On the way to a position it brakes in time to stop there."""
    command = element.command
    wanted = command.target
    if command.mode == TO_POSITION:
        way = abs(command.target - setting)
        speed = min(command.pace, _HOMING * way, math.sqrt(element.acceleration * way))
        wanted = math.copysign(speed, command.target - setting)
    reach = element.acceleration * step
    return command.rate + clamp(wanted - command.rate, -reach, reach)


@inline
def _drive_effort(
    element: Element, state: ElementState, travel: float, rate: float, time: float, step: float
) -> float:
    """Give the effort of a stiff servo. One that drives by speed slips at its limit, and does not catch up later."""
    value, slope = held(element.curve, time)
    if element.law == POSITION_DRIVE and element.command.mode == ON_SCHEDULE:
        state.setting, wanted_rate = value, slope
    else:
        wanted_rate = value if time >= 0.0 else 0.0
        if element.command.mode != ON_SCHEDULE:
            wanted_rate = _commanded_rate(element, state.setting, step)
        lag = element.limit / element.stiffness
        state.setting = clamp(state.setting + wanted_rate * step, travel - lag, travel + lag)
    element.command.rate = wanted_rate
    effort = element.stiffness * (state.setting - travel) + element.damping * (wanted_rate - rate)
    return clamp(effort, -element.limit, element.limit)
