"""One step of a Magic Formula tire on firm ground.

The formula gives the force of steady rolling. The tread approaches that over the relaxation lengths, and at rest it
is the same spring as the built-in tire's, so it does not creep.
"""

import math

from grouser.numerics.compiling import inline, kernel
from grouser.numerics.curves import held
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, ZERO, clamp, norm, times
from grouser.running_gear.tire.grip import elliptic_peak
from grouser.running_gear.tire.magic_formula.formula import OperatingPoint, rolling_lever, steady_forces
from grouser.running_gear.tire.magic_formula.tables import MagicTire
from grouser.running_gear.tire.tables import Tire
from grouser.running_gear.tire.tread import DAMPER_TIME, Shearing, advance_tread, approach, moving_share

_MOST_SLIP = 20.0  # sliding over travel that the formula is given, so that it stays finite at rest
_SKIDDING, _SKIDDED = 2.0, 4.0  # the same ratio, between which the force turns straight against the sliding
_PAST_PEAK = 2.0  # times the slip at which the first slope would reach the peak; from here the tread slides
_DAMPED_BELOW = 2.0  # m/s, at which half of the tread's damping is left; rolling damps it from there on


@kernel
def shear_by_formula(tire: Tire, magic: MagicTire, load: float, step: float) -> None:
    state, sliding, strength = tire.state, tire.state.sliding, tire.state.friction * load
    speed, sliding_speed = abs(state.travel.x), norm(sliding)
    moving = moving_share(max(abs(state.travel.x - sliding.x), norm(state.travel)))
    # A tire that rolls backwards is one that has been turned round, and one on the other side is its mirror image.
    forward = math.copysign(1.0, state.travel.x)
    left, base = forward * magic.side, max(speed, sliding_speed / _MOST_SLIP) + TINY
    at = OperatingPoint(
        load,
        -forward * sliding.x / base,
        left * magic.angle_sign * sliding.y / base,
        left * state.camber,
        state.friction / magic.road_friction,
        0.5 - 0.5 * math.cos(math.pi * speed / magic.low_speed) if speed < magic.low_speed else 1.0,
    )
    forces = steady_forces(magic.formula, at)
    _watch_bounds(magic, at, moving >= 1.0, step)
    target = Vec(forward * forces.fx, left * forces.fy, 0.0) * (-1.0 / strength)
    skidding = clamp((sliding_speed / base - _SKIDDING) / (_SKIDDED - _SKIDDING), 0.0, 1.0)
    target += (sliding * (norm(target) / (sliding_speed + TINY)) - target) * skidding

    # The rest is in shares of the strength.
    share = forces.scale / strength
    slopes = Vec(abs(forces.along.stiffness), abs(forces.across.stiffness), 0.0) * share
    peaks = Vec(abs(forces.along.peak), abs(forces.across.peak), 0.0) * share
    carcass = Vec(held(magic.carcass_along, load)[0], held(magic.carcass_across, load)[0], 0.0) * (
        1.0 / strength
    )
    stretch = times(carcass, sliding) * step
    # Tread leaves the contact by rolling and by sliding, so the relaxation length shortens as the slip grows.
    slid = (stretch.x / peaks.x) ** 2 + (stretch.y / peaks.y) ** 2
    lengths = Vec(
        math.sqrt((speed * step * carcass.x / slopes.x) ** 2 + slid),
        math.sqrt((speed * step * carcass.y / slopes.y) ** 2 + slid),
        0.0,
    )
    # Past its peak a tire that moves slips at the force of the formula, but one that hardly moves keeps that peak.
    used = norm(Vec(at.slip * slopes.x / peaks.x, at.drift * slopes.y / peaks.y, 0.0))
    slides, size = clamp(used - _PAST_PEAK, 0.0, 1.0), norm(target)
    target *= 1.0 + (_peak_towards(target, peaks) / (size + TINY) - 1.0) * slides * (1.0 - moving)
    stretch += (times(target, lengths) - stretch) * moving
    limit = _peak_towards(state.tread + stretch, peaks)
    limit += (size - limit) * slides * moving
    free = Vec(forward * forces.along.offset, -left * magic.angle_sign * forces.across.offset, 0.0) * speed
    compliance = Vec(1.0 / carcass.x, 1.0 / carcass.y, 0.0)
    damper_time = DAMPER_TIME / (1.0 + (speed / _DAMPED_BELOW) ** 2)

    own = magic.state
    if norm(state.tread) == 0.0:  # it has just touched down
        own.couple = ZERO
    law = Shearing(strength, target, lengths, stretch, limit, sliding - free, compliance, damper_time)
    state.shear = advance_tread(tire, law, step)
    couple = Vec(left * forces.mx, 0.0, magic.side * forces.mz) * (1.0 / load)
    own.couple = approach(own.couple, couple, lengths.y)
    state.couple = own.couple * (load * moving_share(speed))
    if magic.has_rolling_resistance:
        lever = rolling_lever(magic.formula, load, forward * state.shear.x, state.camber, speed)
        state.rolling_resistance = lever / tire.rolling_radius


@inline
def _peak_towards(direction: Vec, peaks: Vec) -> float:
    return elliptic_peak((direction.x / (norm(direction) + TINY)) ** 2, peaks.x, peaks.y)


@inline
def _watch_bounds(magic: MagicTire, at: OperatingPoint, is_moving: bool, step: float) -> None:
    """Note how long and how far the tire is beyond what was fitted. At rest it has no slip to speak of."""
    values = (at.load, at.slip, at.drift, at.camber)
    magic.state.time += step
    for row in range(len(magic.bounds)):
        bound = magic.bounds[row]
        beyond = bound.sign * (values[bound.quantity] - bound.value)
        if beyond > 0.0 and (is_moving or bound.quantity == 0):
            excursion = magic.excursions[row]
            excursion.time += step
            excursion.farthest = max(excursion.farthest, beyond)
