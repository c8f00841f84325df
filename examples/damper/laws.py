"""A force law for `scenario.toml` in this folder."""

import math

import grouser


@grouser.force_law
def blow_off_damper(travel: float, rate: float, time: float) -> float:
    """A rotary damper whose valve opens at 1500 N m."""
    return -1500.0 * math.tanh(rate / 0.5)
