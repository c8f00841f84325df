"""How the driver steers wheels along a smooth line: it anticipates the bends, and corrects what is left.

Pure pursuit cuts into a bend and runs wide of it once the tires slip. Here the line's own curvature is fed forward,
early enough for the driver's delay and the vehicle's lag. Feedback on the rate of turn makes an understeering and an
oversteering vehicle answer alike, and two integrals learn the understeer and any steady pull. See
docs/theory/steering.md.
"""

import math

from grouser.numerics.compiling import inline
from grouser.numerics.curves import Knot, extended, knot_before
from grouser.numerics.structs import Constants, Rows, State
from grouser.numerics.vectors import clamp

# These were chosen together, on a bicycle model; see docs/constants.md. A lag is the speed over g times the tires'
# cornering stiffness over load: the time in which a tire's slip angle builds up.
_DEVIATION_GAIN, _COURSE_GAIN = 1.35, 2.1  # over the preview distance squared, and over that distance
_LEAST_SPREAD = 0.22  # of the least preview: a bend is eased over at least this each way
_STEERING_LEAD, _STEERING_LAGS = 0.22, 0.2  # s beyond the delay, and lags, by which the steering comes early
_YAW_LEAD, _YAW_LAGS = -0.2, 1.8  # the same for the rate of turn that it expects
_CENTRE_LEAD = (
    0.8  # of its distance from the pivot line, by which the centre of gravity turns before that line
)
_YAW_GAIN, _MOST_YAW_GAIN = 7.9, 2.5  # 1/s times the lag, and its limit
_PULL_LEARNING, _UNDERSTEER_LEARNING = 1.9, 12.0  # for each preview distance driven
_LEAST_FACTOR, _MOST_FACTOR = 0.3, 3.0  # by which the learnt understeer may change the steering
_FAR_OFF, _FAR_ROUND = 0.25, 0.4  # of the preview distance, and rad: from here on pure pursuit takes over


class Learnt(State, name="learnt"):
    pull: float  # 1/m, that it steers on top at any speed, as on a side slope
    understeer: float  # 1/m, that it steers on top for each g of the line's lateral acceleration


class Anticipation(Constants):
    headings: Rows[
        Knot
    ]  # the integral of the line's heading along it, against the station; none for pure pursuit
    corners: Rows[Knot]  # at the stations of the corners that are too sharp for the lock
    gravity: float  # m/s2
    cornering: float  # m/s2 for each radian of the tires' slip angle
    lead: float  # m from the pivot line forward to the centre of gravity
    tightest: float  # 1/m
    easing: float  # s, before and after a change of curvature, over which it is spread
    briskness: float  # 1, or less where a long delay or a slow steering would make the yaw feedback weave
    learning: float  # 1 for the usual rates
    learnt: Learnt


@inline
def _swept(plan: Anticipation, station: float) -> float:
    """Give the integral of the heading. Before its start the line is taken to bend as it does after it."""
    return extended(plan.headings, abs(station))[0]


@inline
def _bend(plan: Anticipation, station: float, spread: float) -> float:
    """Give the line's curvature, as a mean whose weight falls to zero at `spread` on either side."""
    ends = _swept(plan, station + spread) + _swept(plan, station - spread)
    return (ends - 2.0 * _swept(plan, station)) / (spread * spread)


@inline
def _room(plan: Anticipation, station: float) -> float:
    """Give the distance to the nearest sharp corner."""
    if not len(plan.corners):
        return math.inf
    index = knot_before(plan.corners, station)
    following = plan.corners[min(index + 1, len(plan.corners) - 1)]
    return min(abs(plan.corners[index].x - station), abs(following.x - station))


@inline
def anticipate(
    plan: Anticipation,
    station: float,
    deviation: float,
    course: float,
    speed: float,
    yaw_rate: float,
    preview_time: float,
    least_preview: float,
    delay: float,
    elapsed: float,
) -> tuple[float, float]:
    """Give the curvature to steer for, and the share from 0 to 1 that it should have beside pure pursuit.

    `course` is the direction, in rad, in which the hull moves.
    """
    preview = max(preview_time * speed, least_preview)
    spread = max(plan.easing * speed, _LEAST_SPREAD * least_preview)
    astray = course - (_swept(plan, station + 0.5 * spread) - _swept(plan, station - 0.5 * spread)) / spread
    astray = math.atan2(math.sin(astray), math.cos(astray))
    lost = max(abs(deviation) / (_FAR_OFF * preview), abs(astray) / _FAR_ROUND)
    share = clamp(min(2.0 - lost, _room(plan, station) / preview - 1.0), 0.0, 1.0)

    lag, here = speed / plan.cornering, station - _CENTRE_LEAD * plan.lead
    coming = _bend(plan, here + speed * (delay + _STEERING_LEAD + _STEERING_LAGS * lag), spread)
    expected = _bend(plan, here + speed * (_YAW_LEAD + _YAW_LAGS * lag), spread)
    correction = -(_DEVIATION_GAIN * deviation / preview + _COURSE_GAIN * astray) / preview
    lacking = (expected + correction) * speed - yaw_rate  # rad/s
    gain = _YAW_GAIN / plan.cornering  # s/m
    if gain * speed > _MOST_YAW_GAIN:
        gain = _MOST_YAW_GAIN / speed
    gain *= plan.briskness

    learnt, height = plan.learnt, speed * speed / plan.gravity
    factor = 1.0 + learnt.understeer * height
    held_factor = clamp(factor, _LEAST_FACTOR, _MOST_FACTOR)
    curvature = held_factor * coming + correction + gain * lacking + learnt.pull
    lesson = plan.learning * share * lacking * elapsed / preview
    if abs(curvature) < plan.tightest or lesson * curvature < 0.0:  # it learns nothing against the lock
        learnt.pull += _PULL_LEARNING * lesson
        if (factor - held_factor) * lesson * expected <= 0.0:
            learnt.understeer += _UNDERSTEER_LEARNING * lesson * expected * height
    return curvature, share
