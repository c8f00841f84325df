"""A band's step."""

from grouser.contact.passivity import book_work
from grouser.multibody.tree import push, velocity_at
from grouser.numerics.compiling import inline, kernel, routine
from grouser.numerics.intrinsics import call
from grouser.numerics.spans import fetch
from grouser.numerics.values import Mat, Vec
from grouser.numerics.vectors import TINY, ZERO, across, clamp, cross, dot, into, norm
from grouser.running_gear.band.ground.firm import find_touches, press_walls, press_wheel, rub_span
from grouser.running_gear.band.ground.shear import carry_shear
from grouser.running_gear.band.path import after, before, lay_band, run_band
from grouser.running_gear.band.profile import survey_samples
from grouser.running_gear.band.resistance import resist
from grouser.running_gear.band.tables import (
    ALL_SOFT,
    Band,
    BandWheelState,
    Strand,
    StrandState,
    circulation_of,
    mean_tension,
)

_FARTHEST = 1e9  # m; only a run that has diverged gets further


@kernel
def step_band(band: Band, step: float) -> None:
    state = band.state
    if not _place_wheels(band):
        state.has_run_away = band.surroundings.has_fault = 1
        return
    survey_samples(band)
    state.soft_steps = 0 if state.vertex_count or band.find_edges else min(state.soft_steps + 1, ALL_SOFT)
    if state.soft_steps < ALL_SOFT:
        _find_firm_ground(band, step)
    length = lay_band(band)
    first_rate, second_rate = run_band(band)
    if band.shear_law.distance > 0.0:
        carry_shear(band, step)
    _meet_ground(band, step)
    _turn_wheels(band, step)
    _stretch_strands(band, length, first_rate, second_rate, step)
    _pull_wheels(band, step)
    state.is_moved = 0


@kernel
def refresh_band(band: Band, horizon: float) -> None:
    state = band.state
    state.kinetic_energy = 0.5 * band.mass * state.speed * state.speed
    state.kinetic_energy -= circulation_of(band) * state.speed * state.spin.y
    state.pending_work = 0.0
    if state.is_near_edges:
        call(band.find_pending_work, band, band.patch.conditions.step)
    for index in range(len(band.strands)):
        state.kinetic_energy += 0.5 * band.strands[index].sag_mass * band.strand_states[index].sag_rate ** 2


@routine
def _place_wheels(band: Band) -> bool:
    """Find the band's frame, and its wheels in that. Returns False if the vehicle has run away."""
    state, hull = band.state, band.motions[band.carrier]
    side = hull.rotation.y
    up = across(band.up, side)
    up *= 1.0 / (norm(up) + TINY)
    axes, origin = Mat(cross(side, up), side, up), hull.position + hull.rotation @ band.offset
    if not state.is_moved:
        state.travel += dot(origin - state.origin, axes.x)
    state.origin, state.axes = origin, axes
    spin = into(axes, hull.spin)
    state.pitch_rate_gain = 0.0 if state.is_moved else spin.y - state.spin.y
    state.velocity, state.spin = into(axes, velocity_at(hull, origin)), spin
    size = norm(origin) + abs(state.travel)
    for index in range(len(band.wheels)):
        motion, wheel = band.motions[band.wheels[index].body], band.wheel_states[index]
        centre = into(axes, motion.position - origin)
        wheel.centre = Vec(centre.x, 0.0, centre.z)
        wheel.velocity = into(axes, motion.velocity - velocity_at(hull, motion.position))
        size += abs(centre.x)
    return size < _FARTHEST


@inline
def _find_firm_ground(band: Band, step: float) -> None:
    fetch(band.firm_tables)
    if band.find_edges:
        call(band.find_edges, band, step)
    for index in range(band.low_count):
        find_touches(band, index)
    if band.state.is_near_edges:
        call(band.join_touches, band, step)


@routine
def _meet_ground(band: Band, step: float) -> None:
    state = band.state
    power_before = _ground_power(band) if band.soil_law else 0.0
    state.force = state.moment = ZERO
    state.load = state.thrust = state.resistance = state.sinkage = state.depth = 0.0
    state.ground_work = state.ground_elastic = state.ground_dissipated = state.ground_returnable = 0.0
    for index in range(band.low_count):
        wheel = band.wheel_states[index]
        wheel.ground_force, wheel.ground_pull, wheel.friction = ZERO, 0.0, 0.0
    if state.is_near_edges:
        call(band.press_flanks, band, step)
    for index in range(band.low_count if state.soft_steps < ALL_SOFT else 0):
        sliding = press_wheel(band, index, band.touches[2 * index], mean_tension(band), step)
        band.wheel_states[index].sliding = sliding
        press_wheel(band, index, band.touches[2 * index + 1], 0.0, step)
        rub_span(band, index, step)
    if state.is_at_wall:
        press_walls(band, step)
    if band.soil_law:
        call(band.soil_law, band, step)
        # The velocities are those of the step between the last forces and these, hence the mean of both.
        state.ground_work += 0.5 * (power_before + _ground_power(band)) * step
        # Where the ground has firm regions, their springs may have held as much as they hold now.
        returnable = state.ground_returnable + state.ground_elastic
        state.ground_stored, loss = book_work(
            state.ground_stored, -state.ground_work, state.ground_elastic, returnable
        )
        state.ground_loss += loss
    else:
        state.ground_stored = state.ground_elastic
        state.ground_loss += state.ground_dissipated
    state.load_integral += state.load * step
    state.thrust_integral += state.thrust * step
    state.resistance_integral += state.resistance * step


@inline
def _ground_power(band: Band) -> float:
    state = band.state
    power = dot(state.force, state.velocity) + dot(state.moment, state.spin)
    for index in range(band.low_count):
        wheel = band.wheel_states[index]
        power += dot(wheel.ground_force, wheel.velocity) + wheel.ground_pull * wheel.band_speed
        power += wheel.friction * wheel.slip
    return power


@routine
def _turn_wheels(band: Band, step: float) -> None:
    hull, axle = band.motions[band.carrier], band.state.axes.y
    for index in range(len(band.wheels)):
        spec, wheel = band.wheels[index], band.wheel_states[index]
        motion = band.motions[spec.body]
        creep = wheel.band_speed + spec.rim_radius * dot(motion.spin - hull.spin, axle)
        force = spec.creep_damping * creep
        band.state.internal_loss += 0.5 * (force + wheel.creep_force) * creep * step
        wheel.creep_force, wheel.band_force = force, wheel.ground_pull - force
        motion.moment -= axle * (force * spec.rim_radius)
        hull.moment += axle * (force * spec.rim_radius)


@routine
def _stretch_strands(band: Band, length: float, first_rate: float, second_rate: float, step: float) -> None:
    """Find both tensions. The sum of the stretches comes from the geometry, so that the tension cannot drift."""
    state = band.state
    state.imbalance += (first_rate - second_rate) * step
    stretch = length - band.length + state.take_up * band.joint_count
    state.run_stored = 0.0
    _stretch(
        band, band.strands[0], band.strand_states[0], 0.5 * (stretch + state.imbalance), first_rate, step
    )
    _stretch(
        band, band.strands[1], band.strand_states[1], 0.5 * (stretch - state.imbalance), second_rate, step
    )


@inline
def _stretch(band: Band, strand: Strand, taut: StrandState, stretch: float, rate: float, step: float) -> None:
    state = band.state
    stretch, rate = stretch + taut.sag * taut.sag, rate + 2.0 * taut.sag * taut.sag_rate
    elastic = strand.stiffness * max(stretch, 0.0)
    viscous, drag = clamp(strand.damping * rate, -elastic, elastic), strand.sag_damping * taut.sag_rate
    power = (viscous + taut.viscous_tension) * rate + (drag + taut.sag_drag) * taut.sag_rate
    state.internal_loss += 0.5 * power * step
    state.run_stored += 0.5 * elastic * stretch - 2.0 * strand.weight * taut.sag
    taut.viscous_tension, taut.sag_drag, taut.tension = viscous, drag, elastic + viscous
    state.tension_peak = max(state.tension_peak, taut.tension)
    taut.sag_rate *= 1.0 - band.surroundings.settling_damping * step
    taut.sag_rate += (2.0 * (strand.weight - taut.sag * taut.tension) - drag) * (step / strand.sag_mass)
    taut.sag += taut.sag_rate * step


@routine
def _pull_wheels(band: Band, step: float) -> None:
    """Follow the tension from the sprocket both ways round. What is left over at the middle moves the ground strand."""
    state, states = band.state, band.wheel_states
    drag = resist(band, step)
    first, second = band.strand_states[0].tension, band.strand_states[1].tension
    index, leaving = band.sprocket, first
    while index != band.middle:
        states[index].leaving_tension = states[index].start_tension = leaving
        leaving -= states[index].friction
        index = after(band, index)
        leaving -= states[index].band_force
    index, arriving = band.sprocket, second
    while True:
        index = before(band, index)
        arriving += states[index].friction
        states[index].leaving_tension = states[index].start_tension = arriving
        if index == band.middle:
            break
        arriving += states[index].band_force
    states[band.middle].leaving_tension = leaving

    _load_tree(band, step)
    sprocket = band.motions[band.wheels[band.sprocket].body]
    sprocket.effort -= band.sprocket_radius * (first - second + states[band.sprocket].band_force)

    kept = 1.0 - band.surroundings.settling_damping * step
    gain = ((arriving - leaving + drag) * step + circulation_of(band) * state.pitch_rate_gain) / band.mass
    state.speed = state.speed * kept + gain
    _turn_carrier(band, gain / step)


@inline
def _turn_carrier(band: Band, acceleration: float) -> None:
    """Give the carrier the reaction to the change of the band's angular momentum, in size and in direction."""
    carrier, axle = band.motions[band.carrier], band.state.axes.y
    carrier.moment += (axle * acceleration + cross(carrier.spin, axle) * band.state.speed) * circulation_of(
        band
    )


@inline
def _load_tree(band: Band, step: float) -> None:
    """Put all of the ground's forces on the carrier, and then push each wheel against the carrier."""
    state, hull = band.state, band.motions[band.carrier]
    force, moment = state.force, state.moment
    tension = length = 0.0
    for index in range(len(band.wheels)):
        wheel, last = band.wheel_states[index], band.wheel_states[before(band, index)]
        wheel.tension = wheel.start_tension - 0.5 * wheel.friction
        tension, length = tension + wheel.tension * wheel.length, length + wheel.length
        if wheel.bend > 0.0:
            start, end = wheel.leaving * wheel.start_tension, wheel.arriving * _end_tension(wheel)
            force += start - end
            moment += cross(wheel.start, start) - cross(wheel.end, end)
        load = wheel.ground_force + wheel.leaving * wheel.leaving_tension - last.arriving * _end_tension(last)
        spec, load = band.wheels[index], state.axes @ load
        motion = band.motions[spec.body]
        motion.force += load
        push(hull, motion.position, -load)
        size = norm(load + band.surroundings.gravity * spec.carried_mass)
        wheel.load = size
        wheel.load_integral += size * step
        wheel.load_peak = max(wheel.load_peak, size)
    push(hull, state.origin, state.axes @ force)
    hull.moment += state.axes @ moment
    state.tension_integral += tension / length * step


@inline
def _end_tension(span: BandWheelState) -> float:
    return span.start_tension - span.friction
