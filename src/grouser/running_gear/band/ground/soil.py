"""A band on soil. Each sample of the ground is a soil element, in series with the tire of the wheel above it."""

import math

from grouser.contact.probes import has_moved
from grouser.contact.soil.heap import push_heap
from grouser.contact.soil.ruts import (
    OVERLAP,
    forget_loads,
    is_due_to_read,
    keeps_ruts,
    leave_soil,
    must_forget,
    read_across,
    read_ahead,
    read_under,
    restart_stretch,
    write_stretch,
)
from grouser.ground.soil.laws import Soil
from grouser.numerics.compiling import inline, kernel, routine
from grouser.numerics.intrinsics import choose
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, ZERO, clamp, dot
from grouser.running_gear.band.blocks import in_blocks, updated_vector
from grouser.running_gear.band.ground.sinkage import find_peak
from grouser.running_gear.band.ground.soil_forces import load_samples
from grouser.running_gear.band.ground.underside import find_underside
from grouser.running_gear.band.tables import Band, GroundSample, hull_velocity, mean_tension

_CLEAR = 0.25  # of the spacing: how far the band must rise above a sample's original surface to have left it
_DEEPEST_BOW = 0.25  # of a span's length
_FOLLOW, _RAISE = 1, 2  # the tasks of a sample's rut


@kernel
def press_soil_with_band(band: Band, step: float) -> None:
    state, states = band.state, band.wheel_states
    find_underside(band)
    rear = states[band.rear_road_wheel].centre.x - 0.5 * band.spacing
    front = states[band.front_road_wheel].centre.x + 0.5 * band.spacing
    run_count = mark_for_ruts(band, rear, front)
    for slot in range(len(band.samples)):
        if band.marks[slot].task:
            _tend_rut(band, band.samples[slot], band.marks[slot].task)
    slot, total = 0, 0.0
    while slot < len(band.samples):
        slot, count = _collect_samples(band, slot)
        if count:
            total += load_samples(band, count, rear, front, step)
    state.mean_sinkage = total / max(run_count, 1)
    push_heap(band.patch, hull_velocity(state, ZERO).x, band.width, step)
    for index in range(band.low_count - 1):
        _bow_span(band, index, step)


@inline
def mark_for_ruts(band: Band, rear: float, front: float) -> int:
    """Mark the samples that the band enters or leaves, or that are due to read the ruts, and follow all others.

    Returns the number of samples between `rear` and `front`.
    """
    state, patch, count = band.state, band.patch, len(band.samples)
    samples, marks = in_blocks(band.samples, 0, count), in_blocks(band.marks, 0, count)
    is_usual = keeps_ruts(patch) and not (must_forget(patch) or state.is_moved)
    origin, axes, clearance, run_count = state.origin, state.axes, _CLEAR * band.spacing, 0
    for slot in range(len(samples)):
        sample = samples[slot]
        is_in_soil, place = sample.is_in_soil != 0, origin + axes.x * sample.x + axes.z * sample.z
        is_pressed = (sample.is_soft != 0) & (sample.z - sample.under_z > choose(is_in_soil, -clearance, 0.0))
        is_steady = is_usual & is_pressed & is_in_soil & (not is_due_to_read(patch, place, sample.sampled_at))
        sample.last_borne_at = updated_vector(is_steady, place, sample.last_borne_at)
        sample.last_side = updated_vector(is_steady, axes.y, sample.last_side)
        marks[slot].task = _FOLLOW * (is_pressed & (not is_steady)) + _RAISE * (is_in_soil & (not is_pressed))
        run_count += (rear <= sample.x) & (sample.x <= front)
    return run_count


@inline
def _tend_rut(band: Band, sample: GroundSample, task: int) -> None:
    if task == _RAISE:
        _raise_from_sample(band, sample)
    elif not _is_wall(band, sample):
        _follow_rut(band, band.patch.soil.soils[sample.soil], sample)


@inline
def _collect_samples(band: Band, slot: int) -> tuple[int, int]:
    """Note the runs of samples from this row on that the band presses, while they share a soil and there is room.

    Returns the row at which to go on, and the number of samples noted.
    """
    samples, count, soil = band.samples, 0, 0
    while slot < len(samples) and count < len(band.loaded):
        if not samples[slot].is_in_soil:
            slot += 1
            continue
        if count and samples[slot].soil != soil:
            break
        first, soil, end = slot, samples[slot].soil, min(len(samples), slot + len(band.loaded) - count)
        while slot < end and samples[slot].is_in_soil and samples[slot].soil == soil:
            slot += 1
        band.loaded[count].first_slot, band.loaded[count].run_length = first, slot - first
        count += slot - first
    return slot, count


@inline
def _is_wall(band: Band, sample: GroundSample) -> bool:
    """Tell whether fresh soil stands higher than the wheel that comes to it. The wheel then meets a firm wall."""
    if sample.is_in_soil or not band.state.is_near_edges:
        return False
    index = int(sample.under_wheel + 0.5)
    return sample.z > band.wheel_states[index].centre.z + band.wheels[index].radius


@kernel
def write_standing_ruts(band: Band) -> None:
    """Write the soil that is still under the band, without changing its state."""
    for sample in band.samples:
        _write_rut(band, sample)


@inline
def _follow_rut(band: Band, soil: Soil, sample: GroundSample) -> None:
    """Read and write the grid of ruts as the sample slides."""
    state, patch, pressed = band.state, band.patch, sample.pressed
    place, side = state.origin + state.axes @ Vec(sample.x, 0.0, sample.z), state.axes.y
    if must_forget(patch):
        forget_loads(sample)
    if state.is_moved or not keeps_ruts(patch):
        sample.sampled_at = sample.first_borne_at = place
    elif not sample.is_in_soil or is_due_to_read(patch, place, sample.sampled_at):
        if band.bridges_ruts:
            read_across(patch, soil, sample, place, side, band.width)
        else:
            read_under(patch, soil, sample, place)
        if not sample.has_borne:
            sample.first_borne_at = place
        if sample.is_in_soil:
            lead = side * math.copysign(1.0, dot(place - sample.sampled_at, side))
            read_ahead(patch, soil, sample, place, lead, 0.5 * band.width)
        if has_moved(place, sample.first_borne_at, 0.5 * band.width):
            _write_rut(band, sample)
            restart_stretch(sample)
            sample.first_borne_at = place
        sample.sampled_at = place
    if sample.pressed != pressed or not sample.is_in_soil:
        find_peak(soil, sample)
    sample.is_in_soil, sample.last_borne_at, sample.last_side = 1, place, side


@routine
def _raise_from_sample(band: Band, sample: GroundSample) -> None:
    if not band.state.is_moved:
        _write_rut(band, sample)
    leave_soil(sample)
    sample.is_in_soil = 0


@routine
def _write_rut(band: Band, sample: GroundSample) -> None:
    start, end = sample.first_borne_at, sample.last_borne_at
    half_size = Vec(0.5 * OVERLAP * band.spacing, 0.5 * band.width, 0.0)
    write_stretch(band.patch, start, end, sample.last_side, ZERO, half_size, sample.deepest, sample.dug)


@inline
def _bow_span(band: Band, index: int, step: float) -> None:
    """Let a damper take the span, which has no mass of its own, to where its tension carries the soil's pressure."""
    span, state = band.wheel_states[index], band.state
    chord = span.end - span.start
    square = dot(chord, chord) + TINY
    length = math.sqrt(square)
    bowing = (16.0 / 3.0) * chord.x * chord.x / (square * length)  # 1/m; it takes up bowing x bow^2 / 2
    stiffness = bowing * max(span.tension, 0.0)
    rate = (span.bowing_force - stiffness * span.bow) / (band.bow_damping * length + stiffness * step)
    span.bow, span.bowing_force = clamp(span.bow + rate * step, 0.0, _DEEPEST_BOW * length), 0.0
    taken = 0.5 * bowing * span.bow * span.bow
    state.ground_work += mean_tension(band) * (taken - span.bow_length)
    span.bow_length = taken
