"""How the built-in tire grips firm ground, the same in Python and in kernels.

The constants are calibrated on Goodyear's fits to rig tests of a 335/65R22.5 at 60 psi. `excess` is the load over the
rated load, less 1. The equations are in docs/theory/tires.md.
"""

import math
from dataclasses import dataclass

from grouser.numerics.compiling import inline
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, clamp
from grouser.running_gear.tire.tread import brush_share

RATED_DEFLECTION = 0.08  # radii, under the rated load
# The share by which each of these falls, over the load, for a unit of excess.
SLIP_FALL, CORNERING_FALL = 0.12, 0.3
ALONG_FALL, ACROSS_FALL, SLIDING_FALL = 0.05, 0.14, 0.1
TRAIL = 0.2  # half lengths of the undeflected tire's chord on the ground
_PEAK_SLIP = 1.5  # where the force along the wheel is greatest, if the first slope would reach it at 1
_HALF_FALLEN = 1.5  # the further slip at which friction has fallen halfway to that of sliding
_FAST = 4.0  # m/s of sliding for half of that fall, and of rolling for half of the loss of grip across


@dataclass(frozen=True)
class RoadGrip:
    """A tire that rolls on firm ground under one load."""

    slip_stiffness: float  # N for a unit of slip
    cornering_stiffness: float  # N/rad
    camber_stiffness: float  # N/rad, towards the side that it leans to
    trail: float  # m by which the side force acts behind the wheel's centre, at a small slip angle
    along: float  # its peak friction along the wheel, over the ground's
    across: float  # likewise across


@inline
def under_load(fall: float, excess: float) -> float:
    """Give a stiffness or a peak force for each N of load, over that at the rated load."""
    return 1.0 / (1.0 + fall * excess)


@inline
def fast_share(speed: float) -> float:
    """Give the share of what was measured at road speeds that shows at this speed in m/s."""
    return speed**4 / (speed**4 + _FAST**4)


@inline
def half_chord(radius: float, deflection: float) -> float:
    """Give half the length in m of the undeflected tire's chord on the ground."""
    return math.sqrt(2.0 * radius * deflection)


@inline
def grip_shares(excess: float, side_grip: float, sliding_grip: float) -> Vec:
    """Give the friction over the ground's: at its peak along the wheel, at its peak across, and in sliding."""
    return Vec(
        min(under_load(ALONG_FALL, excess), 1.0),  # no tire pulls more than the ground's friction allows
        side_grip * under_load(ACROSS_FALL, excess),
        sliding_grip * under_load(SLIDING_FALL, excess),
    )


@inline
def steady_grip(slip: float, along: float, grips: Vec, sliding_speed: float) -> tuple[float, float, float]:
    """Give the friction over the ground's, the share of it that is used, and the share of the trail that is left.

    At a `slip` of 1 the first slope would reach the ground's friction. `along` is the square of the cosine of the
    slip's angle to the wheel, and `grips` are those of `grip_shares`. The tread slides at `sliding_speed` in m/s.
    """
    peak = elliptic_peak(along, grips.x, grips.y)
    slip /= peak
    sharp = min(slip / _PEAK_SLIP, 1.0)
    beyond = max(slip - along * _PEAK_SLIP - (1.0 - along) * 3.0, 0.0)  # the brush model has its peak at 3
    used = along * sharp * (1.5 - 0.5 * sharp * sharp) + (1.0 - along) * brush_share(slip)
    fallen = beyond / (beyond + _HALF_FALLEN) * fast_share(sliding_speed)
    friction = peak - max(peak - grips.z, 0.0) * fallen
    sliding = clamp(slip / 3.0, 0.0, 1.0)  # the share of the contact's length that slides
    return friction, used, (1.0 - sliding) ** 3 / (1.0 - sliding + sliding * sliding / 3.0)


@inline
def elliptic_peak(along: float, peak_along: float, peak_across: float) -> float:
    """Give the radius of the friction ellipse in a direction, of which `along` is the square of the cosine."""
    square = along * peak_across * peak_across + (1.0 - along) * peak_along * peak_along
    return peak_along * peak_across / (math.sqrt(max(square, 0.0)) + TINY)
