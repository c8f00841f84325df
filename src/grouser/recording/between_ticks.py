"""Reading rates between two ticks, for a record with many samples of a run whose tick must stay as it is.

Many of the other channels are renewed only at a tick, so all of those are still read there.
"""

import math
from typing import Any

from grouser.engine.model import Model
from grouser.engine.step import Clock
from grouser.numerics.compiling import kernel
from grouser.numerics.intrinsics import peek
from grouser.numerics.structs import Constants, Table
from grouser.recording.sampling import Sampler, spread_rates


class _Readings(Constants):
    sampler: Sampler
    clock: Clock
    count: int  # in each tick, with the tick's own


@kernel
def _read_rates(readings: _Readings, step: float) -> None:
    sampler, clock = readings.sampler, readings.clock
    left = clock.until_tick - 1  # steps
    if not left or left * readings.count % clock.tick_steps >= readings.count:
        return
    for tap in range(sampler.sampled_count, sampler.sampled_count + sampler.rate_count):
        reading = peek(sampler.addresses[tap].value)
        sampler.changes[tap].value = reading - sampler.readings[tap].value
        sampler.readings[tap].value = reading
    spread_rates(sampler, clock.steps * step)


def reader_between_ticks(model: Model, sampler: Table[Sampler], most_steps: int) -> dict[str, Any]:
    """Give the fields of a `StepObserver` that spreads readings evenly over each tick, at most so many steps apart."""
    count = math.ceil(model.clock.item("tick_steps") / most_steps)
    return {
        "observe": _read_rates,
        "observer": Table(_Readings, sampler=sampler, clock=model.clock, count=count),
    }
