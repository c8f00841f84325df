"""A tire's forces along the ground, the same in Python and in kernels.

In steady rolling they follow the slip, by the brush model on a road and by the shear along the contact on soil.
They approach that value over a distance, not a time. A wheel that stands on a road keeps the same tread in its
contact, which is then a spring that slips only at the friction limit. In soil it slips gradually (Dahl's law).
"""

import math
from typing import NamedTuple

from grouser.contact.passivity import limit_to_passive
from grouser.numerics.compiling import inline
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, clamp, dot, norm, shortened, times
from grouser.running_gear.tire.tables import Tire

DAMPER_TIME = 0.02  # s, the tread's damping over its stiffness
_STANDING, _MOVING = 0.05, 0.25  # m/s, between which a wheel comes to grip as one that rolls or slides


class Shearing(NamedTuple):
    """What a law of the tread asks for in one step. Shares are of the strength, and point the way of the sliding."""

    strength: float  # N
    target: Vec  # the share in steady rolling
    lengths: Vec  # of relaxation that pass in this step, along and across
    stretch: Vec  # the share that this step adds while the same tread stays in the contact
    limit: float  # the share at which that tread slips
    sliding: Vec  # m/s, less that at which the tire rolls without a force
    compliance: Vec  # m that the tread gives for a whole share, along and across
    damper_time: float  # s


@inline
def moving_share(speed: float) -> float:
    """Give 0 for a wheel that stands or only rocks, rising to 1 for one that moves at this speed in m/s."""
    return clamp((speed - _STANDING) / (_MOVING - _STANDING), 0.0, 1.0)


@inline
def advance_tread(tire: Tire, law: Shearing, step: float) -> Vec:
    """Take the tread through one step, and give the ground's force on it, as (forward, left, 0)."""
    state, before, lengths = tire.state, tire.state.tread, law.lengths
    rocked, play = state.rocked + (state.travel.x - state.sliding.x) * step, tire.rocking_play
    state.rocked = clamp(rocked, -play, play)
    if state.is_on_soil or abs(rocked) >= play:
        moved = before + times(law.target, lengths)
        tread = Vec(moved.x / (1.0 + lengths.x), moved.y / (1.0 + lengths.y), 0.0)
    else:  # the same tread stays in the contact, so it is elastic up to the friction limit, and cannot creep
        tread = shortened(before + law.stretch, law.limit)
    work = law.strength * dot(tread, law.sliding) * step
    energy = 0.5 * law.strength * dot(tread, times(tread, law.compliance))
    state.tread_reserve, kept = limit_to_passive(state.tread_reserve, work, energy)
    state.tread = tread * kept
    damped = state.tread + (tread - before) * (law.damper_time / (step + TINY))
    return shortened(damped, max(law.limit, norm(tread))) * -law.strength


@inline
def brush_share(slip: float) -> float:
    """Give the share of the largest force on a road. At a `slip` of 1 the first slope would reach that force."""
    third = min(slip / 3.0, 1.0)
    return third * (3.0 + third * (third - 3.0))


@inline
def shear_share(slip: float, curvature: float) -> float:
    """Give that share on soil, whose displacement grows evenly along the contact: the mean of its shear curve."""
    stretch = 2.0 * slip
    if curvature == 0.0:
        return slip if stretch <= 1.0 else 1.0 - 0.5 / stretch
    return slip if stretch < 1e-6 else 1.0 + math.expm1(-stretch) / stretch


@inline
def approach(share: Vec, target: Vec, lengths: float) -> Vec:
    """Move a share towards its target, by this many of the lengths over which it builds up. It never overshoots."""
    return (share + target * lengths) * (1.0 / (1.0 + lengths))


@inline
def tread_direction(scaled: Vec, sliding: Vec, share: float) -> Vec:
    """Give the force's direction, which the two stiffnesses set while the tread sticks, and then the sliding."""
    sliding_share = share * share * share * share
    blend = scaled * ((1.0 - sliding_share) / (norm(scaled) + TINY)) + sliding * (
        sliding_share / (norm(sliding) + TINY)
    )
    return blend * (1.0 / (norm(blend) + TINY))
