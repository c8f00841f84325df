"""The band's underside over each sample: its wheels, and the spans between them, which soil bows into parabolas."""

import math

from grouser.numerics.compiling import inline, routine
from grouser.numerics.intrinsics import choose
from grouser.numerics.vectors import clamp, updated
from grouser.running_gear.band.blocks import BLOCK, in_blocks, whole_blocks
from grouser.running_gear.band.path import outward, tangent
from grouser.running_gear.band.tables import NOSE, Band

_STEEPEST = 3.0  # rise over run; a wheel's rim goes on as a ramp from where it is this steep
_RIM_END = _STEEPEST / math.hypot(1.0, _STEEPEST)  # of the radius, along x
_CREASE = 0.05  # of the spacing


@routine
def find_underside(band: Band) -> None:
    for sample in in_blocks(band.samples, 0, len(band.samples)):
        sample.under_z = math.inf
        sample.under_slope = sample.under_wheel = sample.under_bow = 0.0
    for index in range(band.low_count):
        _lower_wheel(band, index)
    for index in range(band.low_count - 1):
        _lower_span(band, index)


@inline
def _lower_wheel(band: Band, index: int) -> None:
    """Lower the underside to a wheel. No span has been laid yet, so nothing is bowed."""
    centre, radius = band.wheel_states[index].centre, band.wheels[index].radius - band.grouser_height
    foot, rim_end = band.foot, _RIM_END * radius
    rear = centre.x - radius * (1.0 + NOSE if index == 0 else _RIM_END) - foot
    front = centre.x + radius * (1.0 + NOSE if index == band.low_count - 1 else _RIM_END) + foot
    first, count, wrapped = _slots_between(band, rear, front)
    while count > 0:
        for sample in in_blocks(band.samples, first, count):
            beyond = sample.x - centre.x - clamp(sample.x - centre.x, -foot, foot)
            offset = clamp(beyond, -rim_end, rim_end)
            drop = math.sqrt(radius * radius - offset * offset)
            slope = offset / drop
            z = centre.z - drop + slope * (beyond - offset)
            is_lower = (rear <= sample.x) & (sample.x <= front) & (z < sample.under_z)
            sample.under_z = updated(is_lower, z, sample.under_z)
            sample.under_slope = updated(is_lower, slope, sample.under_slope)
            sample.under_wheel = updated(is_lower, float(index), sample.under_wheel)
        first, count, wrapped = 0, wrapped, 0


@inline
def _lower_span(band: Band, index: int) -> None:
    """Lower the underside to a span. Its crease with a wheel is rounded, or a load there would hop between them."""
    span, radius = band.wheel_states[index], band.wheels[index].radius - band.grouser_height
    goal_radius = band.wheels[index + 1].radius - band.grouser_height
    along, length = tangent(span.centre, radius, band.wheel_states[index + 1].centre, goal_radius)
    if not abs(along.z) < _STEEPEST * along.x:
        return
    start, chord, crease = span.centre + outward(along) * radius, along * length, _CREASE * band.spacing
    per_x, per_crease, bow, front = 1.0 / chord.x, 0.5 / crease, 4.0 * span.bow, start.x + chord.x
    first, count, wrapped = _slots_between(band, start.x, front)
    while count > 0:
        for sample in in_blocks(band.samples, first, count):
            share = clamp((sample.x - start.x) * per_x, 0.0, 1.0)
            z = start.z + share * (chord.z + bow * (1.0 - share))
            slope, wheel = (chord.z + bow * (1.0 - 2.0 * share)) * per_x, index + share
            # This is the weight of what is there already.
            other = clamp(0.5 + (z - sample.under_z) * per_crease, 0.0, 1.0)
            is_lower = (start.x <= sample.x) & (sample.x <= front) & (other < 1.0)
            z += choose(other > 0.0, other * (sample.under_z - z - crease * (1.0 - other)), 0.0)
            slope += other * (sample.under_slope - slope)
            wheel += other * (sample.under_wheel - wheel)
            sample.under_z = updated(is_lower, z, sample.under_z)
            sample.under_slope = updated(is_lower, slope, sample.under_slope)
            sample.under_wheel = updated(is_lower, wheel, sample.under_wheel)
            sample.under_bow = updated(
                is_lower, (1.0 - other) * 4.0 * share * (1.0 - share), sample.under_bow
            )
        first, count, wrapped = 0, wrapped, 0


@inline
def _slots_between(band: Band, rear: float, front: float) -> tuple[int, int, int]:
    """Find rows that hold all samples between two x, and whose blocks hold none of them twice.

    Returns the first row, the number from there on, and the number at the start of the ring.
    """
    state, count, per_spacing = band.state, len(band.samples), 1.0 / band.spacing
    first = max(math.ceil((rear + state.travel) * per_spacing) - state.first_sample, 0)
    end = min(math.floor((front + state.travel) * per_spacing) + 1 - state.first_sample, count)
    if end <= first:
        return 0, 0, 0
    shift = state.first_slot - (count if state.first_slot + first >= count else 0)
    first, end = (first + shift) & -BLOCK, end + shift
    if end <= count:
        return first, end - first, 0
    return (0, count, 0) if whole_blocks(end - count) > first else (first, count - first, end - count)
