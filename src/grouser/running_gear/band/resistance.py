"""A band's internal resistance: what the pins, bushings and wheels of the track that it stands for would lose."""

from grouser.contact.probes import is_resisting
from grouser.multibody.laws import sticking_friction
from grouser.numerics.compiling import inline, routine
from grouser.numerics.powers import power
from grouser.numerics.vectors import TINY
from grouser.running_gear.band.path import before
from grouser.running_gear.band.tables import Band
from grouser.running_gear.track.sticking import stick_or_slip


@routine
def resist(band: Band, step: float) -> float:
    """Put the running losses on the band at each wheel. Returns the rest of its resistance, on the ground run."""
    state, share = band.state, 1.0 if is_resisting(band.patch) else 0.0
    drag = -band.drag_rate * state.speed / (1.0 + band.drag_fading * abs(state.speed))
    if band.has_losses:
        _drag_at_wheels(band, share, step)
    else:
        given, state.drag_spring = sticking_friction(
            state.drag_spring,
            state.speed,
            share * band.drag,
            band.friction_stiffness,
            band.friction_damping,
            step,
        )
        drag += given
    state.internal_loss -= 0.5 * (drag + state.drag) * state.speed * step
    state.drag = drag
    state.drag_integral += drag * step
    return drag


@inline
def _drag_at_wheels(band: Band, share: float, step: float) -> None:
    """One spring sticks for all wheels. They share its force, and set its rate, in proportion to their drags."""
    state = band.state
    centrifugal = band.density * state.speed * state.speed
    pins = bushings = tires = bearings = drag_power = 0.0
    for index in range(len(band.wheels)):
        spec, wheel = band.wheels[index], band.wheel_states[index]
        tension = max(0.0, 0.5 * (wheel.tension + band.wheel_states[before(band, index)].tension))
        turn = min(abs(spec.wrap + wheel.extra_wrap), spec.widest_turn)
        pin = (band.pin_drag * (tension + centrifugal) + band.hinge_drag) * turn + spec.sag_drag
        bushing = band.bushing_drag * turn * turn
        # Of a wrapped wheel's load, one link's share sets how far the tire is pressed in.
        pressing = wheel.load - tension * spec.spread
        tire = spec.tire_drag * power(pressing, 4.0 / 3.0) if pressing > 0.0 else 0.0
        bearing = spec.bearing_drag * wheel.load + spec.seal_drag
        pins, bushings, tires, bearings = pins + pin, bushings + bushing, tires + tire, bearings + bearing
        wheel.drag = pin + bushing + tire + bearing
        drag_power += wheel.drag * wheel.band_speed
    limit = pins + bushings + tires + bearings
    per_limit = 1.0 / (limit + TINY)
    state.drag_spring, state.drag_damper, stored, loss = stick_or_slip(
        state.drag_spring,
        state.drag_damper,
        drag_power * per_limit,
        share * limit,
        band.friction_stiffness,
        band.friction_damping,
        step,
    )
    force = state.drag_spring + state.drag_damper
    for wheel in band.wheel_states:
        wheel.band_force += force * wheel.drag * per_limit
    state.drag_integral += force * step
    state.run_stored += stored
    state.pin_loss += pins * per_limit * loss
    state.bushing_loss += bushings * per_limit * loss
    state.tire_loss += tires * per_limit * loss
    state.bearing_loss += bearings * per_limit * loss
