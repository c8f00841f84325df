"""Dead reckoning from the turns of the driven sprockets or wheels and from the steering. It knows of no slip."""

import math

from grouser.engine.sensors.sampling import SensorMount, begin_sample, is_at_start, is_due
from grouser.numerics.compiling import inline, kernel, routine
from grouser.numerics.curves import Knot, held
from grouser.numerics.intrinsics import peek
from grouser.numerics.structs import Constants, Rows, State
from grouser.numerics.values import Vec
from grouser.numerics.vectors import ZERO


class EncoderTerm(Constants):
    body: int
    left: float  # m of that side's travel for a radian of this body's joint
    right: float


class OdometryState(State, name="odometry"):
    pose: Vec  # x and y in m, and the yaw in rad
    twist: Vec  # m/s ahead and to the left, and rad/s
    travel: Vec  # m of the left and the right side, as counted
    start: Vec  # m that the joints had travelled at time zero
    lock: float  # of the steering, at the last sample


class OdometryTables(Constants):
    mount: SensorMount
    state: OdometryState
    terms: Rows[EncoderTerm]
    resolution: float  # m, or 0
    per_gauge: float  # 1/m for skid steering, and else 0
    lock: int  # the address of the steering's lock, or 0 if no wheel or frame steers
    leads: Rows[Knot]  # against the lock: the sides' mean speed over that of the pivot line's middle
    curvatures: Rows[Knot]  # against the lock: 1/m, of the path of that middle
    swings: Rows[Knot]  # against the lock: rad by which the hull yaws as a frame's lock changes by 1
    lever: Vec  # m from that middle to the point whose path is reckoned


@kernel
def sample_odometry(odometry: OdometryTables, unused: float) -> None:
    if is_due(odometry.mount):
        _take_sample(odometry)


@inline
def _sides(odometry: OdometryTables, of_rates: bool) -> Vec:
    sides = ZERO
    for term in odometry.terms:
        motion = odometry.mount.tree.motions[term.body]
        sides += Vec(term.left, term.right, 0.0) * (motion.rate if of_rates else motion.travel)
    return sides


@routine
def _hull_motion(odometry: OdometryTables, sides: Vec, lock: float, steered: float) -> Vec:
    """Give the point's motion ahead, to the left and about z that goes with that of the two sides and the lock."""
    ahead, turn = 0.5 * (sides.x + sides.y), (sides.y - sides.x) * odometry.per_gauge
    if odometry.lock:
        ahead /= held(odometry.leads, lock)[0]
        turn = ahead * held(odometry.curvatures, lock)[0] + steered * held(odometry.swings, lock)[0]
    return Vec(ahead - turn * odometry.lever.y, turn * odometry.lever.x, turn)


@routine
def _take_sample(odometry: OdometryTables) -> None:
    state, count = odometry.state, odometry.resolution
    seconds = begin_sample(odometry.mount)
    lock = peek(odometry.lock) if odometry.lock else 0.0
    if is_at_start(odometry.mount) or seconds <= 0.0:
        state.start, state.pose, state.travel = _sides(odometry, False), ZERO, ZERO
        state.twist, state.lock = _hull_motion(odometry, _sides(odometry, True), lock, 0.0), lock
        return
    travel = _sides(odometry, False) - state.start
    if count:
        travel = Vec(
            math.floor(travel.x / count + 0.5) * count, math.floor(travel.y / count + 0.5) * count, 0.0
        )
    moved = _hull_motion(odometry, travel - state.travel, 0.5 * (lock + state.lock), lock - state.lock)
    # The way between two samples is an arc, whose chord points halfway between their headings.
    half = 0.5 * moved.z
    chord = math.sin(half) / half if half else 1.0
    cosine, sine = chord * math.cos(state.pose.z + half), chord * math.sin(state.pose.z + half)
    state.pose += Vec(moved.x * cosine - moved.y * sine, moved.x * sine + moved.y * cosine, moved.z)
    state.twist, state.travel, state.lock = moved * (1.0 / seconds), travel, lock
