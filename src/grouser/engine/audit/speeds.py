"""Judging whether the commanded speeds were held. All speeds are means over some time, in m/s."""

import math

_NOTABLE_SHORTFALL = 0.05  # of the speed asked for
_NOTABLE_RUNAWAY = 0.1  # m/s
# Tracks and tires pull best at a slip of 10 to 20%, so a vehicle that loses more of its speed is bogging or sliding.
_NOTABLE_SLIP = 0.25


def speed_warnings(
    asked: float, drive: float, difference: float, hull: float, belt_slips: bool = False
) -> list[str]:
    """`drive` is the mean of the sides' speeds, `difference` the right's less the left's, and `hull` along its x."""
    faster_side = abs(drive) + abs(difference) / 2  # in a turn the other side is told to go slower
    is_slow = faster_side < (1 - _NOTABLE_SHORTFALL) * abs(asked) - 0.01
    is_fast = abs(drive) > (1 + _NOTABLE_SHORTFALL) * abs(asked) + _NOTABLE_RUNAWAY
    if is_slow or is_fast:
        reached = faster_side if is_slow else abs(drive)
        return [f"The drive could not hold the speed: {reached:.3g} m/s, for {abs(asked):.3g} m/s asked."]
    # In a turn the sides slip in opposite senses, and not equally.
    allowed = _NOTABLE_SLIP * (abs(drive) + abs(difference))
    lag = (drive - hull) * math.copysign(1.0, drive)
    if (asked and lag > allowed + 0.01) or abs(lag) > allowed + _NOTABLE_RUNAWAY:
        cause = "it slipped on the ground" if lag > 0 and drive else "it slid or left the ground"
        cause = "a belt slipped on its drive wheel, or " * belt_slips + cause
        return [
            f"The speed was not held: the vehicle made {hull:.3g} m/s, for {asked:.3g} m/s asked, because {cause}."
        ]
    return []


def table_warnings(asked: float, difference: float, hull: float) -> list[str]:
    """Judge a whole table of speeds, whose stops and reversals would hide a shortfall from a plain mean.

    All are means over the time in which the table asks for motion: of the size of the speed asked for, of the size of
    the difference between the sides, and of the hull's speed in the direction asked for.
    """
    # In a one-sided turn the hull is slower than the outer side by half of the difference.
    if asked - hull <= _NOTABLE_SLIP * asked + difference / 2 + _NOTABLE_RUNAWAY:
        return []
    return [
        f"The speed was not held: where the table asks for motion, the vehicle made {hull:.3g} m/s on average, "
        f"for {asked:.3g} m/s asked."
    ]


def difference_warnings(asked: float, reached: float) -> list[str]:
    """Both are the right side's speed less the left's."""
    if abs(reached - asked) <= _NOTABLE_SHORTFALL * abs(asked) + 0.02:
        return []
    return [f"The drive could not hold the speed difference: {reached:.3g} m/s, for {asked:.3g} m/s asked."]
