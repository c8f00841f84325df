"""What all sensors share: a place on a body, and a clock of samples.

Sample n is taken at the step that is nearest to n over the rate. Each sensor looks before every step and at every
refresh, so the sample that falls at the end of a user's step is there when that step returns.
"""

import math

from grouser.engine.sensors.noise import NoiseStream, mixed
from grouser.engine.step import Clock
from grouser.multibody.tree import Tree
from grouser.numerics.compiling import inline
from grouser.numerics.structs import Constants, State
from grouser.numerics.values import Mat, Vec


class LastSample(State, name="sample"):
    number: int
    time: float  # s


class SensorMount(Constants):
    clock: Clock
    tree: Tree
    body: int
    offset: Vec  # m from the body's centre, in its axes
    axes: Mat  # in the body's
    to_level: Mat
    rate: float  # Hz
    key: int  # of its noise
    stream: NoiseStream
    sample: LastSample


@inline
def place_of(mount: SensorMount) -> Vec:
    motion = mount.tree.motions[mount.body]
    return motion.position + motion.rotation @ mount.offset


@inline
def is_at_start(mount: SensorMount) -> bool:
    """Tell whether time has yet to run. The first sample is then taken again and again, as the vehicle is set up."""
    return mount.clock.steps == 0


@inline
def _number_now(mount: SensorMount) -> int:
    return math.floor((mount.clock.steps + 0.5) * mount.clock.step * mount.rate)


@inline
def is_due(mount: SensorMount) -> bool:
    return is_at_start(mount) or _number_now(mount) != mount.sample.number


@inline
def begin_sample(mount: SensorMount) -> float:
    """Count a sample, and give the seconds since the last one."""
    before = mount.sample.time
    mount.sample.number, mount.sample.time = _number_now(mount), mount.clock.steps * mount.clock.step
    return mount.sample.time - before


@inline
def noise_key(mount: SensorMount) -> int:
    return mixed(mixed(mount.key, mount.stream.seed), mount.sample.number)
