"""A satellite receiver, which reads its antenna's place and velocity in the start frame."""

from grouser.engine.sensors.noise import gaussians
from grouser.engine.sensors.sampling import SensorMount, begin_sample, is_due, noise_key, place_of
from grouser.multibody.tree import velocity_at
from grouser.numerics.compiling import kernel
from grouser.numerics.structs import Constants, State
from grouser.numerics.values import Vec
from grouser.numerics.vectors import times


class GnssState(State, name="gnss"):
    position: Vec  # m
    velocity: Vec  # m/s


class Gnss(Constants):
    mount: SensorMount
    state: GnssState
    position_noise: Vec  # m
    velocity_noise: float  # m/s


@kernel
def sample_gnss(gnss: Gnss, unused: float) -> None:
    mount = gnss.mount
    if is_due(mount):
        begin_sample(mount)
        key, place = noise_key(mount), place_of(mount)
        velocity = velocity_at(mount.tree.motions[mount.body], place)
        gnss.state.position = mount.to_level @ place + times(gaussians(key, 0), gnss.position_noise)
        gnss.state.velocity = mount.to_level @ velocity + gaussians(key, 1) * gnss.velocity_noise
