"""A band on its drive wheel, where it slips at the capstan limit or has lugs. See docs/theory/rubber-tracks.md."""

import math

from grouser.numerics.compiling import kernel
from grouser.numerics.structs import Constants, State
from grouser.numerics.vectors import clamp, dot
from grouser.running_gear.band.tables import Band
from grouser.running_gear.belt.slipping import BeltSlip, watch_lugs


class SlipEnergy(State, name="energy"):
    kinetic: float  # J
    loss: float


class BandGrip(Constants, name="grip"):
    band: Band
    friction: float
    mass: float  # kg that the slip sets moving
    lifting: float  # kg/m; the tension that presses the belt on falls by this times its speed squared
    ground_strand: int  # the strand on whose side of the wrap the ground may press the wheel
    energy: SlipEnergy
    slip: BeltSlip


@kernel
def slip_band(grip: BandGrip, step: float) -> None:
    """Advance the slip under the forces that the band's step has just found. Below the limit it is exactly zero."""
    band, state = grip.band, grip.band.state
    wheel, side = band.wheel_states[band.sprocket], 1.0 - 2.0 * grip.ground_strand
    lifted = grip.lifting * state.speed * state.speed
    # The ground's pull acts at its end of the wrap, and its load adds friction there.
    near = band.strand_states[grip.ground_strand].tension - lifted + side * wheel.band_force
    far = band.strand_states[1 - grip.ground_strand].tension - lifted
    pressed = math.sqrt(max(0.0, dot(wheel.ground_force, wheel.ground_force) - wheel.ground_pull**2))
    ratio = math.exp(grip.friction * max(0.0, band.wheels[band.sprocket].wrap + wheel.extra_wrap))

    before, force = state.drive_slip, side * (near - far)
    free = before + force * step / grip.mass
    # This equals the force just when the tensions have the capstan's ratio, and does not change as they share out.
    ground = 2.0 * grip.friction * pressed * (1.0 if side * free > 0.0 else ratio)
    limit = max(0.0, ((ratio - 1.0) * (near + far) + ground) / (ratio + 1.0))
    braked = clamp(free, -limit * step / grip.mass, limit * step / grip.mass)
    state.drive_slip = free - braked
    grip.energy.loss += grip.mass * braked * 0.5 * (before + state.drive_slip)
    grip.energy.kinetic = 0.5 * grip.mass * state.drive_slip * state.drive_slip
    grip.slip.travel += state.drive_slip * step
    grip.slip.distance += abs(state.drive_slip) * step


@kernel
def watch_band_lugs(grip: BandGrip, step: float) -> None:
    band = grip.band
    wheel = band.wheel_states[band.sprocket]
    force = band.strand_states[0].tension - band.strand_states[1].tension + wheel.band_force
    watch_lugs(grip.slip, force, wheel.band_speed * step)


@kernel
def refresh_band_grip(grip: BandGrip, horizon: float) -> None:
    """Do nothing, since the step keeps all up to date."""
