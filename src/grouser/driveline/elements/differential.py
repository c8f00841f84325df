"""The differential: open, limited-slip or locked."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from grouser.driveline.elements.passive import Engagement, NetworkElementSpec, lay_rigid
from grouser.driveline.network.layout import NetworkLayout
from grouser.driveline.network.signals import PackedSignal, Signal, signal_value
from grouser.driveline.network.tables import FRICTION, UNLIMITED, Network, allow
from grouser.files.series import Series
from grouser.files.specs import entries, quantity
from grouser.numerics.compiling import kernel
from grouser.numerics.structs import Constants, Table

_LOCKED = 0.5  # of the signal; a dog clutch is either in or out


class SlipLimiter(Constants):
    coupling: int  # whose rate is the first output's speed less the second's
    gears: int  # the rigid coupling, whose force is minus the torque that the outputs share
    # The most torque that may pass to the first output, and to the second, over the torque that they share.
    to_first: float
    to_second: float
    preload: float  # N m
    locked: PackedSignal


@kernel
def limit_slip(network: Network, limiter: SlipLimiter, step: float) -> None:
    """Set the friction between the outputs from the torque of the step before."""
    coupling, torque = network.couplings[limiter.coupling], -network.couplings[limiter.gears].force
    if signal_value(network, limiter.locked, step) > _LOCKED:
        allow(coupling, UNLIMITED)
        return
    first, second = limiter.to_first * torque, -limiter.to_second * torque
    coupling.low, coupling.high = min(first, second, -limiter.preload), max(first, second, limiter.preload)


def _as_number(value: Any) -> Any:
    return float(value) if isinstance(value, bool) else value


class DifferentialSpec(NetworkElementSpec):
    input: str  # a shaft
    outputs: Annotated[tuple[str, str], entries("first", "second")]  # two shafts
    share: Annotated[float, quantity("", least=0.01, most=0.99)] = 0.5  # of the torque, to the first output
    # the slower output's torque over the faster one's, each over its share, at which it slips; 1 is open
    bias_ratio: Annotated[float, quantity("", least=1, most=20)] = 1.0
    # the least torque that friction passes from the faster output to the slower
    preload: Annotated[float, quantity("N m", least=0)] = 0.0
    # true, or a signal that locks it while above 0.5; default: false
    locked: Annotated[Engagement, BeforeValidator(_as_number)] = Signal(Series.constant(0.0))

    def lay_out(self, layout: NetworkLayout) -> None:
        outputs = [layout.shaft(name, "outputs") for name in self.outputs]
        shafts = [*outputs, layout.shaft(self.input, "input")]
        gears = lay_rigid(layout, shafts, [-self.share, self.share - 1, 1.0])
        layout.gauge_load(shafts[-1])
        can_lock = bool(self.locked.steps) or self.locked.series.points[:, 1].max() > _LOCKED
        if not can_lock and self.bias_ratio == 1 and not self.preload:
            return
        levers = [1.0, -1.0]
        coupling = layout.couple(
            FRICTION,
            outputs,
            levers,
            holds=lambda settings: levers if self.locked.at_start(settings) > _LOCKED else None,
        )
        bias, first, second = self.bias_ratio, self.share, 1 - self.share
        limiter = Table(
            SlipLimiter,
            coupling=coupling,
            gears=gears,
            to_first=(bias - 1) * first * second / (second + bias * first),
            to_second=(bias - 1) * first * second / (first + bias * second),
            preload=self.preload,
            locked=layout.packed(self.locked),
        )
        layout.laws.append((limit_slip, limiter))
        layout.gauge_slip(coupling)
        layout.gauge_heat()
