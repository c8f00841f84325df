"""One step of a tire."""

import math

from grouser.contact.friction import follow_regions, friction_coefficient
from grouser.contact.passivity import book_work, limit_to_passive
from grouser.contact.probes import is_resisting
from grouser.multibody.tree import velocity_at
from grouser.numerics.compiling import inline, kernel
from grouser.numerics.curves import extended
from grouser.numerics.intrinsics import call
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, ZERO, clamp, cross, dot, norm, shortened
from grouser.running_gear.tire.contact import PROFILE_SAMPLES, find_contact
from grouser.running_gear.tire.grip import (
    CORNERING_FALL,
    SLIP_FALL,
    fast_share,
    grip_shares,
    half_chord,
    steady_grip,
    under_load,
)
from grouser.running_gear.tire.tables import RIGID, Tire
from grouser.running_gear.tire.tread import (
    DAMPER_TIME,
    Shearing,
    advance_tread,
    approach,
    brush_share,
    moving_share,
    shear_share,
    tread_direction,
)

RESISTANCE_LENGTH = 0.05  # radii of travel over which a resistance builds up
_AT_REST = 0.002  # m/s; below this, slip is reported as zero
_DAMPER_LIMIT = 3.0  # times the spring's force, so that touching down is smooth


@kernel
def step_tire(tire: Tire, step: float) -> None:
    motion, state = tire.motions[tire.body], tire.state
    axle = motion.rotation.y
    find_contact(tire, motion.position, axle, step)
    normal = state.normal
    forward = cross(axle, normal)
    forward *= 1.0 / (norm(forward) + TINY)
    left = cross(normal, forward)
    radius = tire.rolling_radius
    lever = cross(axle, forward) * radius
    tread = velocity_at(motion, motion.position + lever)
    state.sliding = Vec(dot(tread, forward), dot(tread, left), 0.0)
    state.travel = Vec(dot(motion.velocity, forward), state.sliding.y, 0.0)
    state.camber = dot(axle, normal)

    energy_before = state.spring_energy
    _press(tire, step)
    load = _load(tire, -dot(tread, normal))
    _shear_tread(tire, load, step)
    shear, couple = state.shear, state.couple
    ploughing, rolling = _resistances(tire, load, step)

    on_tread = normal * load + forward * shear.x + left * (shear.y + ploughing.y)
    # The soil's pressure acts through the axle, so what it holds back has no moment about that.
    force, moment = on_tread + forward * ploughing.x, cross(lever, on_tread) + axle * (rolling * radius)
    moment += forward * couple.x + normal * couple.z
    # The velocity is that of the step between this force and the last one, hence their mean.
    power = dot(force + state.force, motion.velocity) + dot(moment + state.moment, motion.spin)
    _book(tire, -0.5 * power * step, tread, energy_before, step)
    state.force, state.moment = force, moment
    motion.force += force
    motion.moment += moment
    state.load_integral += load * step
    state.force_integral += (shear + ploughing) * step
    state.resistance_integral -= ploughing.x * step
    state.aligning_integral += couple.z * step
    state.load_peak = max(state.load_peak, load)
    state.most_deflection = max(state.most_deflection, state.road_deflection)


@kernel
def refresh_tire(tire: Tire, horizon: float) -> None:
    state = tire.state
    ground = state.travel.x
    larger = max(abs(ground), abs(ground - state.sliding.x))
    state.slip = clamp(-state.sliding.x / larger, -1.0, 1.0) if larger > _AT_REST else 0.0
    state.slip_angle = math.atan2(state.travel.y, abs(ground)) if norm(state.travel) > _AT_REST else 0.0
    state.inclination = math.asin(clamp(state.camber, -1.0, 1.0))
    state.subsidence = state.sinkage + state.deflection
    state.stored = state.spring_energy + state.credit


@kernel
def meet_ground(tire: Tire, step: float) -> None:
    """Bring a tire's deflection and stored energy up to date after it was moved by hand."""
    motion = tire.motions[tire.body]
    find_contact(tire, motion.position, motion.rotation.y, step)
    _press(tire, step)


@inline
def _press(tire: Tire, step: float) -> None:
    tire.state.is_on_soil = 0
    if tire.soil_law:
        call(tire.soil_law, tire, step)
    if not tire.state.is_on_soil:
        _press_road(tire)


@inline
def _press_road(tire: Tire) -> None:
    state = tire.state
    state.deflection = state.road_deflection = max(state.depth, 0.0)
    state.elastic_load, state.spring_energy = extended(tire.spring, state.deflection)
    state.damper_share = 1.0
    foot = tire.probes[PROFILE_SAMPLES]
    if tire.patch.has_friction_map:
        follow_regions(tire.patch, foot)
    state.friction = friction_coefficient(tire.patch, foot.friction_change)
    state.sinkage = state.soil_damping = state.cohesion = state.resistance = state.side_resistance = 0.0


@inline
def _load(tire: Tire, closing_speed: float) -> float:
    """Give the load. The damper works on the tire's share of the motion only, so soft soil lets a vehicle bounce."""
    state = tire.state
    rate, share = closing_speed * state.leverage, state.damper_share
    damper = share * extended(tire.damper, share * rate)[0] + state.soil_damping * rate
    return state.leverage * (
        state.elastic_load + clamp(damper, -state.elastic_load, _DAMPER_LIMIT * state.elastic_load)
    )


@inline
def _shear_tread(tire: Tire, load: float, step: float) -> None:
    """Set the force along the ground, the moments that come with it, and the rolling resistance."""
    state = tire.state
    state.shear, state.couple, state.rolling_resistance = ZERO, ZERO, tire.rolling_resistance
    strength = state.cohesion + state.friction * load
    if load <= 0.0 or strength <= 0.0:
        state.tread = ZERO
        return
    if state.friction != state.tread_friction:
        # On another surface the tread keeps its force, as far as that surface can hold it, and not its share.
        if state.tread_friction > 0.0:
            strength_before = state.cohesion + state.tread_friction * load
            state.tread = shortened(state.tread * (strength_before / strength), 1.0)
        state.tread_friction = state.friction
    if tire.road_law:  # noqa: SIM102, since an address and a flag have no common type in a kernel
        if not state.is_on_soil:
            call(tire.road_law, tire, tire.road_data, load, step)
            return
    _shear_brush(tire, load, strength, step)


@inline
def _shear_brush(tire: Tire, load: float, strength: float, step: float) -> None:
    """Follow the built-in law, which is also that of every tire on soil."""
    state = tire.state
    is_real = tire.rated_load > 0.0 and not state.is_on_soil
    excess = load / tire.rated_load - 1.0 if is_real else 0.0
    cornering = tire.cornering_stiffness * under_load(CORNERING_FALL, excess)
    # The slips at which the first slopes would reach the strength. The tire and the soil give in series.
    along = strength / (load * tire.slip_stiffness * under_load(SLIP_FALL, excess))
    sideways = strength / (load * cornering)
    if state.is_on_soil:
        flexible = 0.0 if tire.model == RIGID else 1.0
        along, sideways = (
            flexible * along + state.shear_compliance,
            flexible * sideways + state.shear_compliance,
        )
    rim = state.travel.x - state.sliding.x
    sliding = state.sliding + Vec(0.0, state.camber * abs(rim) * tire.camber_stiffness / cornering, 0.0)
    scaled = Vec(sliding.x / along, sliding.y / sideways, 0.0)
    rate, speed = norm(scaled) + TINY, max(abs(rim), norm(state.travel))
    slip, limit, trail = rate / (speed + TINY), 1.0, 0.0
    if is_real:
        # A tire that stands holds with the ground's friction, whichever way it is pulled.
        side_grip = 1.0 + (tire.side_grip - 1.0) * fast_share(speed)
        moving, grips = moving_share(speed), grip_shares(excess, side_grip, tire.sliding_grip)
        grips = grips * moving + Vec(1.0, 1.0, 1.0) * (1.0 - moving)
        limit, used, trail = steady_grip(slip, (scaled.x / rate) ** 2, grips, norm(state.sliding))
        trail *= tire.trail_share * half_chord(tire.radius, state.road_deflection)
        trail *= math.copysign(moving_share(abs(rim)), rim)
    else:
        used = shear_share(slip, state.shear_curvature) if state.is_on_soil else brush_share(slip)

    share = limit * used
    length = max(tire.relaxation_length, strength / (min(along, sideways) * tire.stiffest_tread))
    target, lengths = (
        tread_direction(scaled, state.sliding, used) * share,
        rate * step / (share * length + TINY),
    )
    compliance = Vec(along * length, sideways * length, 0.0)
    law = Shearing(
        strength,
        target,
        Vec(lengths, lengths, 0.0),
        target * lengths,
        limit,
        sliding,
        compliance,
        DAMPER_TIME,
    )
    state.shear = advance_tread(tire, law, step)
    state.couple = Vec(0.0, 0.0, -trail * state.shear.y)


@inline
def _resistances(tire: Tire, load: float, step: float) -> tuple[Vec, float]:
    """Give the soil's force against travel, and the tire's own rolling resistance as a force at its rim."""
    state, speed, length = tire.state, norm(tire.state.travel), RESISTANCE_LENGTH * tire.radius
    if not is_resisting(tire.patch):
        state.ploughing, state.rolling = ZERO, 0.0
        return ZERO, 0.0
    share = approach(state.ploughing, state.travel * (1.0 / (speed + TINY)), speed * step / length)
    ploughing = Vec(state.resistance * share.x, state.side_resistance * share.y, 0.0)
    state.ploughing_reserve, ploughing_kept = limit_to_passive(
        state.ploughing_reserve, dot(ploughing, state.travel) * step, 0.5 * length * dot(ploughing, share)
    )
    state.ploughing = share * ploughing_kept

    rolled = (state.travel.x - state.sliding.x) * step
    state.rolling = (state.rolling * length + rolled) / (length + abs(rolled))
    rolling = state.rolling_resistance * load * state.rolling
    state.rolling_reserve, kept = limit_to_passive(
        state.rolling_reserve, rolling * rolled, 0.5 * length * rolling * state.rolling
    )
    state.rolling *= kept
    return ploughing * -ploughing_kept - state.ploughing * (load * state.wave_slope), -rolling * kept


@inline
def _book(tire: Tire, work: float, tread_velocity: Vec, energy_before: float, step: float) -> None:
    """Book the work done on the tire and the ground in this step, less what the tire's spring has taken.

    On firm ground that is the work of the spring's force, so that a deflection which no motion has paid for shows in
    the imbalance. In soil the spring's own motion is not known, so it is the gain in its energy. So it is
    near edges, where a slice that slips off one loses its energy.
    """
    state, spring_force = tire.state, ZERO
    elastic = state.tread_reserve + state.ploughing_reserve + state.rolling_reserve
    if state.is_on_soil:
        work -= state.spring_energy - energy_before
        elastic += state.elastic_load * max(0.0, state.depth)
    else:
        spring_force = state.normal * (state.leverage * state.elastic_load)
        spring_work = -0.5 * dot(spring_force + state.spring_force, tread_velocity) * step
        work -= state.spring_energy - energy_before if state.is_sliced else spring_work
    state.spring_force = spring_force
    state.returnable = max(state.returnable, elastic)
    state.credit, loss = book_work(state.credit, work, 0.0, state.returnable)
    state.loss += loss
