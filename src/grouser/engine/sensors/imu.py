"""An inertial measurement unit. Each sample is the mean of every step since the last, as from an integrating one."""

import math

from grouser.engine.sensors.noise import gaussians
from grouser.engine.sensors.sampling import (
    SensorMount,
    begin_sample,
    is_at_start,
    is_due,
    noise_key,
    place_of,
)
from grouser.multibody.tree import velocity_at
from grouser.numerics.compiling import kernel, routine
from grouser.numerics.structs import Constants, State
from grouser.numerics.values import Mat, Vec
from grouser.numerics.vectors import ZERO, compose, into


class ImuState(State, name="imu"):
    acceleration: Vec  # m/s2, as last read
    angular_velocity: Vec  # rad/s
    attitude: Mat  # its axes in the start frame, then
    acceleration_drift: Vec  # of the bias so far
    angular_velocity_drift: Vec
    # These are gathered for the next sample, in the body's axes.
    felt: Vec  # m/s
    turned: Vec  # rad
    gathered: float  # s
    velocity: Vec  # m/s of its place, before the step that has yet to be counted
    uncounted: float  # s, that step's length


class Imu(Constants):
    mount: SensorMount
    state: ImuState
    acceleration_noise: float
    acceleration_bias: Vec
    acceleration_drift: float
    angular_velocity_noise: float
    angular_velocity_bias: Vec
    angular_velocity_drift: float


@kernel
def step_imu(imu: Imu, step: float) -> None:
    if imu.mount.clock.is_running:
        _catch_up(imu)
        imu.state.uncounted = step


@kernel
def refresh_imu(imu: Imu, horizon: float) -> None:
    _catch_up(imu)


@routine
def _catch_up(imu: Imu) -> None:
    """Count the last step. The velocity is noted afresh, so that moving a vehicle by hand is no acceleration."""
    mount, state = imu.mount, imu.state
    motion, step = mount.tree.motions[mount.body], state.uncounted
    velocity = velocity_at(motion, place_of(mount))
    if step:
        state.felt += into(
            motion.rotation, velocity - state.velocity - mount.tree.surroundings.gravity * step
        )
        state.turned += into(motion.rotation, motion.spin) * step
        state.gathered += step
    state.velocity, state.uncounted = velocity, 0.0
    if is_due(mount):
        _take_sample(imu)


@routine
def _take_sample(imu: Imu) -> None:
    mount, state = imu.mount, imu.state
    motion = mount.tree.motions[mount.body]
    begin_sample(mount)
    key = noise_key(mount)
    if is_at_start(mount) or not state.gathered:  # no motion is known yet, so it counts as steady
        felt, spin = (
            into(motion.rotation, -mount.tree.surroundings.gravity),
            into(motion.rotation, motion.spin),
        )
        state.acceleration_drift = state.angular_velocity_drift = ZERO
    else:
        felt, spin = state.felt * (1.0 / state.gathered), state.turned * (1.0 / state.gathered)
        root = math.sqrt(state.gathered)
        state.acceleration_drift += gaussians(key, 2) * (imu.acceleration_drift * root)
        state.angular_velocity_drift += gaussians(key, 3) * (imu.angular_velocity_drift * root)
    error = imu.acceleration_bias + state.acceleration_drift + gaussians(key, 0) * imu.acceleration_noise
    state.acceleration = into(mount.axes, felt) + error
    error = imu.angular_velocity_bias + state.angular_velocity_drift
    state.angular_velocity = into(mount.axes, spin) + error + gaussians(key, 1) * imu.angular_velocity_noise
    state.attitude = compose(mount.to_level, compose(motion.rotation, mount.axes))
    state.felt = state.turned = ZERO
    state.gathered = 0.0
