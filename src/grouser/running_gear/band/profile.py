"""The ground under a band: a row of samples, and the profile of the firm ground through them.

The shape is asked once for each sample that the vehicle comes to, and again as the track slides sideways.
"""

import math

import numpy as np

from grouser.contact.probes import is_shape_moving, report_unknown_ground
from grouser.contact.profile import ABYSS, sample_surface
from grouser.contact.soil.ruts import soil_under
from grouser.ground.shapes.answers import SKY
from grouser.numerics.compiling import inline, routine
from grouser.numerics.intrinsics import choose
from grouser.numerics.spans import fetch
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, across, clamp, dot, into, norm
from grouser.running_gear.band.blocks import in_blocks
from grouser.running_gear.band.tables import Band, GroundSample

_DRIFT = 0.15  # of the spacing: how far a sample slides before it is surveyed again
_BREAK = 0.1  # of the spacing: by how much two samples' planes must differ for a break point to be sought
_HALVINGS = 8  # in that search
_STEEPEST = 2.0  # rise over run, at which a sample's plane is followed as it slides
_LOWEST_WALL = 0.25  # of the spacing
_DRIFTED, _NEW = 1, 2  # the tasks of a survey, which add up


@inline
def next_slot(band: Band, slot: int) -> int:
    """Give the row of the next sample. Their table is a ring."""
    return slot + 1 if slot + 1 < len(band.samples) else 0


@routine
def survey_samples(band: Band) -> None:
    state, count = band.state, len(band.samples)
    state.first_sample = math.floor(state.travel / band.spacing) - count // 2 + 1
    state.vertex_count = state.is_at_wall = 0
    forward = into(state.axes, band.motions[band.carrier].rotation.x)
    incline = clamp(forward.z / max(forward.x, 0.01), -1.0, 1.0)
    state.first_slot = state.first_sample % count
    if mark_for_survey(band, state.axes @ Vec(1.0, 0.0, incline)):
        slot = state.first_slot
        for number in range(state.first_sample, state.first_sample + count):
            if band.marks[slot].task:
                _renew(band, band.samples[slot], band.marks[slot].task, number, incline)
            slot = next_slot(band, slot)
    soft_count, unknown_count = follow_planes(band)
    if soft_count < count:
        _list_vertices(band, incline)
    if unknown_count:
        _watch_data(band)


@inline
def mark_for_survey(band: Band, way: Vec) -> int:
    """Set each sample's x along `way`, and mark those that are new or have slid. Returns 0 if there are none."""
    state, count = band.state, len(band.samples)
    samples, marks = in_blocks(band.samples, 0, count), in_blocks(band.marks, 0, count)
    is_stale, most_drift = state.is_moved != 0 or is_shape_moving(band.patch), (_DRIFT * band.spacing) ** 2
    origin, up, travel, first_slot = state.origin, band.up, state.travel, state.first_slot
    first, tasks = state.first_sample, 0
    for slot in range(len(samples)):
        sample, offset = samples[slot], slot - first_slot + count * (slot < first_slot)
        # Vector registers convert only short integers. Spare rows lie beyond the reach of every wheel.
        x = (float(first) + float(np.int32(offset))) * band.spacing - travel
        sample.x = choose(slot < count, x, math.inf)
        drift = across(origin + way * x - sample.surface, up)
        has_drifted = (sample.wall_side != 0.0) | (dot(drift, drift) > most_drift)
        is_new = is_stale | (sample.number != first + offset)
        task = marks[slot].task = (_DRIFTED * has_drifted + _NEW * is_new) * (slot < count)
        tasks |= task
    return tasks


@inline
def _renew(band: Band, sample: GroundSample, task: int, number: int, incline: float) -> None:
    place = _place(band, sample.x, incline)
    if task == _DRIFTED:
        _slide(band, sample, place, across(place - sample.surface, band.up))
    else:
        sample.wall_side = 0.0
        _survey(band, sample, number, place)


@inline
def follow_planes(band: Band) -> tuple[int, int]:
    """Find where each sample's plane lies in the band's frame. Returns how many are soft, and how many unknown."""
    origin, axes = band.state.origin, band.state.axes
    soft_count = unknown_count = 0
    for sample in in_blocks(band.samples, 0, len(band.samples)):
        surface, normal = into(axes, sample.surface - origin), into(axes, sample.normal)
        per_z = 1.0 / max(normal.z, 0.01)
        sample.lean = clamp(normal.y * per_z, -_STEEPEST, _STEEPEST)
        fall = clamp(normal.x * per_z, -_STEEPEST, _STEEPEST)
        sample.z = surface.z + sample.lean * surface.y + fall * (surface.x - sample.x)
        soft_count += sample.is_soft
        unknown_count += sample.is_unknown
    return soft_count, unknown_count


@routine
def _list_vertices(band: Band, incline: float) -> None:
    fetch(band.firm_tables)
    slot, is_joined, was_renewed = band.state.first_slot, False, False
    before = band.samples[slot]
    for _ in range(len(band.samples)):
        sample, is_renewed = band.samples[slot], band.marks[slot].task != 0
        if not sample.is_soft:
            if is_joined and (is_renewed or was_renewed):
                _seek_break_point(band, before, sample, incline)
            if is_joined and sample.has_break_point:
                _add_break_point(band, sample.before_break_point, before)
                _add_break_point(band, sample.after_break_point, sample)
            _add_vertex(band, sample.x, sample.z, sample.lean, is_joined)
        slot, before, is_joined, was_renewed = next_slot(band, slot), sample, not sample.is_soft, is_renewed


@routine
def _watch_data(band: Band) -> None:
    """Report unknown ground between the end wheels."""
    rear, front = band.wheel_states[0].centre.x, band.wheel_states[band.low_count - 1].centre.x
    for sample in band.samples:
        if sample.is_unknown and rear <= sample.x <= front:
            report_unknown_ground(band.patch, sample.surface + band.up * ABYSS)


@inline
def _place(band: Band, x: float, incline: float) -> Vec:
    """Give a point on the line of the ground run, in the ground frame."""
    return band.state.origin + band.state.axes @ Vec(x, 0.0, x * incline)


@routine
def _survey(band: Band, sample: GroundSample, number: int, place: Vec) -> None:
    sample.surface, sample.normal = _top_surface(band, place)
    sample.is_unknown = band.patch.query.is_unknown
    sample.number = number
    if band.soil_law and not sample.is_in_soil:
        sample.soil = soil_under(band.patch, place)
        sample.is_soft = 1 - band.patch.soil.soils[sample.soil].is_firm


@routine
def _slide(band: Band, sample: GroundSample, place: Vec, drift: Vec) -> None:
    """Survey a sample again. Ground that would rise through the band all at once is a wall, and is left beside it."""
    state, normal = band.state, sample.normal
    floor = place + band.up * (dot(sample.surface - place, normal) / dot(normal, band.up))
    was_known = not sample.is_unknown
    _survey(band, sample, sample.number, place)
    side, lowest = sample.wall_side, _LOWEST_WALL * band.spacing
    rise = dot(sample.surface - floor, band.up) - (0.0 if side else _STEEPEST * norm(drift))
    if not (was_known and rise > lowest and _is_above_band(band, sample)):
        side = 0.0
    elif not side:
        side, sample.wall_depth = math.copysign(1.0, dot(drift, state.axes.y)), 0.0
        if state.is_near_edges and not sample.is_soft and _is_under_crest(band, sample):
            side = 0.0
    sample.wall_side = side
    if side:
        sample.surface, sample.normal, state.is_at_wall = floor, normal, 1


@inline
def _is_under_crest(band: Band, sample: GroundSample) -> bool:
    """Tell whether a crest beside the sample is about as high, so that it has lifted the band already."""
    z = dot(sample.surface - band.state.origin, band.state.axes.z)
    for index in range(band.state.crest_count):
        place = band.crests[index].place
        if abs(place.x - sample.x) < 2.0 * band.spacing and z < place.z + _LOWEST_WALL * band.spacing:
            return True
    return False


@inline
def _is_above_band(band: Band, sample: GroundSample) -> bool:
    """Tell whether the sample's surface is above the line through the wheels' lowest points."""
    index = 0
    while index < band.low_count - 2 and band.wheel_states[index + 1].centre.x < sample.x:
        index += 1
    rear, front = band.wheel_states[index].centre, band.wheel_states[index + 1].centre
    rear_radius, front_radius = band.wheels[index].radius, band.wheels[index + 1].radius
    share = clamp((sample.x - rear.x) / (front.x - rear.x + TINY), 0.0, 1.0)
    underside = (1.0 - share) * (rear.z - rear_radius) + share * (front.z - front_radius)
    is_within = rear.x - rear_radius - band.spacing < sample.x < front.x + front_radius + band.spacing
    return is_within and dot(sample.surface - band.state.origin, band.state.axes.z) > underside


@inline
def _top_surface(band: Band, place: Vec) -> tuple[Vec, Vec]:
    return sample_surface(band.patch, place, band.up, SKY, band.lane)


@inline
def _off_plane(band: Band, sample: GroundSample, point: Vec) -> float:
    """Measure how far a point lies above or below the sample's plane."""
    return abs(dot(point - sample.surface, sample.normal)) / dot(sample.normal, band.up)


@routine
def _seek_break_point(band: Band, before: GroundSample, sample: GroundSample, incline: float) -> None:
    """Find where one sample's plane gives way to the other's: the two ends of a wall, or a sharp ridge."""
    misfit = max(_off_plane(band, before, sample.surface), _off_plane(band, sample, before.surface))
    is_true = (
        not (before.is_unknown or sample.is_unknown) and before.wall_side == 0.0 and sample.wall_side == 0.0
    )
    sample.has_break_point = misfit > _BREAK * band.spacing and is_true
    if sample.has_break_point:
        low, high = before.x, sample.x
        sample.before_break_point, sample.after_break_point = before.surface, sample.surface
        for _ in range(_HALVINGS):
            middle = 0.5 * (low + high)
            surface = _top_surface(band, _place(band, middle, incline))[0]
            if band.patch.query.is_unknown:
                return
            if _off_plane(band, before, surface) < _off_plane(band, sample, surface):
                low, sample.before_break_point = middle, surface
            else:
                high, sample.after_break_point = middle, surface


@inline
def _add_break_point(band: Band, point: Vec, beside: GroundSample) -> None:
    local = into(band.state.axes, point - band.state.origin)
    _add_vertex(band, local.x, local.z + beside.lean * local.y, beside.lean, True)


@inline
def _add_vertex(band: Band, x: float, z: float, lean: float, is_joined: bool) -> None:
    vertex = band.vertices[band.state.vertex_count]
    vertex.x, vertex.z, vertex.lean, vertex.is_joined, vertex.bends = x, z, lean, is_joined, 0
    band.state.vertex_count += 1


@inline
def first_vertex_from(band: Band, x: float) -> int:
    """Find the last vertex that lies behind `x`, or the first of all."""
    low, high = 0, band.state.vertex_count
    while high - low > 1:
        middle = (low + high) >> 1
        if band.vertices[middle].x < x:
            low = middle
        else:
            high = middle
    return low
