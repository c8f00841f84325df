"""The preview driver: it steers towards a point of the route ahead, after a reaction delay.

The law is that of the Universal Mechanism manual (18.2.2.2): the speed difference is a gain times the route's
offset from the point straight ahead. The manual's gain is fixed, and goes unstable at speed. By default the gain here
is that of the arc through the point ahead (pure pursuit), with which the loop is the same at every speed.
With steered wheels it also anticipates the bends of a smooth line (`anticipation.py`).
"""

import math

from grouser.control.anticipation import Anticipation, anticipate
from grouser.driveline.ports import Commands, Port
from grouser.engine.step import Clock, HullMeasures
from grouser.multibody.tree import Motion
from grouser.numerics.compiling import inline, kernel
from grouser.numerics.curves import Knot, held, knot_before
from grouser.numerics.structs import Constants, Number, Rows, State
from grouser.numerics.values import Mat, Vec
from grouser.numerics.vectors import clamp, cross, dot, norm

MEMORY_PERIOD = 0.005  # s between the sightings that it remembers over its delay
_FEELING_TIME = 0.05  # s
_CRAWL = 0.3  # m/s, below which the rate of turn says little of the curvature
_MOST_FEEDBACK = 2.5  # of the curvature that is still lacking
_MOST_TRIM = 0.15  # of the preview distance
_MOST_LOWERING, _LOWERING_FALL = (
    0.75,
    1.15,
)  # of the height of the centre of gravity; and for its Froude number
_TIGHTEST = 1.0  # the speed difference, over twice the speed, at which the inner track stands


class PreviewState(State, name="state"):
    has_begun: int
    origin: Vec  # of the centre of gravity at time zero
    time: float  # s, of the last look
    remembered: int  # periods of its memory so far
    station: float  # m along the route, of its nearest point to the centre of gravity
    deviation: float  # m, of the centre of gravity to the left of the route
    worst: float  # m, the largest size of that so far
    offset: float  # m, of the route to the left of the point ahead
    trim: float  # m, learnt from the deviation and added to the offset
    heading: float  # rad, of the vehicle as a whole
    yaw_rate: float  # rad/s, as it is felt
    delta_v: float  # m/s, that it wants
    asked: float  # m that it has been told to go
    first_steering: float  # that it holds until its delay has passed


class PortLever(Constants):
    lever: float  # m/rad: what a port's rate adds to the right speed less the left


class PreviewDriver(Constants, name="preview_driver"):
    clock: Clock
    gauges: HullMeasures
    motions: Rows[Motion]
    commands: Commands
    to_level: Mat
    x: Rows[Knot]  # of the route against its station, with a run-out beyond its end
    y: Rows[Knot]
    speeds: Rows[Knot]  # against the station; none if the speed is set otherwise
    are_speeds_squared: int
    preview_time: float  # s
    least_preview: float  # m
    delay: float  # s
    gain: float  # 1/s; 0 for pure pursuit
    trim_rate: float  # 1/s
    yaw_feedback: float  # of the curvature that is still lacking, which it asks for on top
    feedback_growth: float  # s2/m2, with the speed squared, for tracks that understeer
    # of the speed difference that is still lacking, so that a steering lever crosses its free travel at once
    urging: float
    play: float  # of the preview distance: an offset for which it leaves a steering lever alone
    ports: Rows[Port]
    port_levers: Rows[PortLever]
    # m ahead of the hull's centre of gravity: the point that does not slip sideways in a slow turn
    eye: float
    frame_joint: int  # the body whose joint articulates the frame; 0 without one
    frame_share: float  # of that joint's angle, by which the vehicle as a whole is turned from the hull
    turning_gauge: float  # m, the speed difference over the yaw rate that it gives; 0 for steered wheels
    locks: Rows[Knot]  # of steered wheels, against the path's curvature
    height: float  # m, of the hull's centre of gravity
    anticipation: Anticipation
    memory: Rows[Number]  # a ring of the steering that it has meant to give
    sight: PreviewState


@kernel
def step_preview_driver(driver: PreviewDriver, step: float) -> None:
    """The driver puts no force on the vehicle."""


@kernel
def refresh_preview_driver(driver: PreviewDriver, horizon: float) -> None:
    sight, commands, hull = driver.sight, driver.commands, driver.motions[0]
    if not driver.clock.is_running:
        return
    time = driver.clock.steps * driver.clock.step
    if not sight.has_begun or time == 0.0:
        sight.has_begun, sight.origin, sight.time = 1, driver.to_level @ hull.position, time
    elapsed, sight.time = time - sight.time, time
    place = driver.to_level @ hull.position - sight.origin
    speed = abs(dot(hull.velocity, hull.rotation.x))
    if not math.isfinite(speed + place.x + place.y):
        return
    preview = max(driver.preview_time * speed, driver.least_preview)
    _locate(driver, place, preview)
    if len(driver.speeds):
        wanted = held(driver.speeds, sight.station)[0]
        commands.speed = math.sqrt(wanted) if driver.are_speeds_squared else wanted
    sight.asked += commands.speed * elapsed

    _feel(driver, elapsed)
    limit = _MOST_TRIM * preview
    learning = driver.trim_rate * elapsed * speed * driver.preview_time / preview
    sight.trim = clamp(sight.trim - learning * clamp(sight.deviation, -limit, limit), -limit, limit)
    steering = _steering(driver, place, speed, preview)
    if len(driver.anticipation.headings):
        steering = _anticipating(driver, steering, elapsed)
    steering = _delayed(driver, steering, time)
    if driver.turning_gauge:
        reached = 0.0
        for row in range(len(driver.ports)):
            reached += driver.ports[row].rate * driver.port_levers[row].lever
        sight.delta_v = steering
        commands.delta_v = steering + driver.urging * (steering - reached) if steering else 0.0
    else:
        commands.wheel_lock = steering


@inline
def _locate(driver: PreviewDriver, place: Vec, preview: float) -> None:
    """Find the nearest point close to the last one, so that a route may cross itself or come round to its start."""
    sight = driver.sight
    nearest, low, high = math.inf, sight.station - 0.5 * preview, sight.station + preview
    for index in range(knot_before(driver.x, low), min(knot_before(driver.x, high) + 1, len(driver.x) - 1)):
        x, y = driver.x[index], driver.y[index]
        run = ((place.x - x.y) * x.slope + (place.y - y.y) * y.slope) / (x.slope**2 + y.slope**2)
        run = clamp(run, low - x.x if index == 0 else 0.0, min(driver.x[index + 1].x, high) - x.x)
        east, north = place.x - x.y - run * x.slope, place.y - y.y - run * y.slope
        if east**2 + north**2 < nearest:
            nearest = east**2 + north**2
            sight.station = x.x + run
            sight.deviation = math.copysign(math.sqrt(nearest), x.slope * north - y.slope * east)
    sight.worst = max(sight.worst, abs(sight.deviation))


@inline
def _feel(driver: PreviewDriver, elapsed: float) -> None:
    sight, heading = driver.sight, driver.gauges.yaw
    if driver.frame_joint:
        heading += driver.frame_share * driver.motions[driver.frame_joint].travel
    if elapsed > 0.0:
        sight.yaw_rate += (heading - sight.heading - sight.yaw_rate * elapsed) / (_FEELING_TIME + elapsed)
    sight.heading = heading


@inline
def _steering(driver: PreviewDriver, place: Vec, speed: float, preview: float) -> float:
    """Give the speed difference that it wants, or the lock."""
    sight, yaw = driver.sight, driver.gauges.yaw
    station = sight.station + driver.eye + preview
    east = held(driver.x, station)[0] - place.x - driver.eye * math.cos(yaw)
    north = held(driver.y, station)[0] - place.y - driver.eye * math.sin(yaw)
    yaw = sight.heading
    reach = max(math.hypot(east, north), 0.1 * preview)
    sight.offset = north * math.cos(yaw) - east * math.sin(yaw)
    if east * math.cos(yaw) + north * math.sin(yaw) < 0.0:  # behind it: turn round
        sight.offset = math.copysign(reach, sight.offset)
    offset = sight.offset + sight.trim
    if abs(offset) < driver.play * preview:
        return 0.0
    curvature = 2.0 * offset / reach**2
    feedback = min(driver.yaw_feedback + driver.feedback_growth * speed * speed, _MOST_FEEDBACK)
    curvature += feedback * (curvature - sight.yaw_rate / max(speed, _CRAWL))
    if not driver.turning_gauge:
        return held(driver.locks, curvature)[0]
    speed_limit = driver.commands.speed or speed
    delta_v = (
        driver.gain * offset if driver.gain else driver.turning_gauge * curvature * min(speed, speed_limit)
    )
    return clamp(delta_v, -2.0 * _TIGHTEST * speed_limit, 2.0 * _TIGHTEST * speed_limit)


@inline
def _anticipating(driver: PreviewDriver, pursuing: float, elapsed: float) -> float:
    """Give the lock that anticipates the line's bends. Near a sharp corner or far from the line it is `pursuing`."""
    sight, hull = driver.sight, driver.motions[0]
    # At low speed a tall hull's sway is much of its course, and would feed itself, so the course is taken lower down.
    froude = norm(hull.velocity) / math.sqrt(driver.anticipation.gravity * driver.height)
    lower = driver.height * _MOST_LOWERING / max(1.0, _LOWERING_FALL * froude)
    velocity = driver.to_level @ (hull.velocity - cross(hull.spin, hull.rotation.z * lower))
    cosine, sine = math.cos(sight.heading), math.sin(sight.heading)
    forward, aside = velocity.x * cosine + velocity.y * sine, velocity.y * cosine - velocity.x * sine
    curvature, share = anticipate(
        driver.anticipation,
        sight.station,
        sight.deviation,
        sight.heading + math.atan2(aside, max(forward, _CRAWL)),
        math.hypot(forward, aside),
        sight.yaw_rate,
        driver.preview_time,
        driver.least_preview,
        driver.delay,
        elapsed,
    )
    return share * held(driver.locks, curvature)[0] + (1.0 - share) * pursuing


@inline
def _delayed(driver: PreviewDriver, steering: float, time: float) -> float:
    sight, memory = driver.sight, driver.memory
    while sight.remembered * MEMORY_PERIOD <= time:
        memory[sight.remembered % len(memory)].value = steering
        sight.remembered += 1
    then = (time - driver.delay) / MEMORY_PERIOD
    index = math.floor(then)
    if index < 0:
        return sight.first_steering
    earlier = memory[index % len(memory)].value
    later = memory[(index + 1) % len(memory)].value if index + 1 < sight.remembered else steering
    return earlier + (then - index) * (later - earlier)
