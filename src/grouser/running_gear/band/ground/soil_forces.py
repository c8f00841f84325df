"""The soil's forces on a band. The samples that it presses are copied side by side, where the soil's law vectorises."""

import math

from grouser.contact.soil.element import (
    Face,
    Hold,
    dig_element,
    hold_of,
    press_element,
    pressing_direction,
    returnable_energy,
    set_spring,
    shear_force,
    stretch_spring,
)
from grouser.contact.soil.heap import bear_on_heap
from grouser.ground.soil.laws import Soil
from grouser.numerics.compiling import inline
from grouser.numerics.intrinsics import choose, tally
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, ZERO, clamp, cross, dot, into, tallied, updated
from grouser.running_gear.band.blocks import chosen, in_blocks
from grouser.running_gear.band.ground.sinkage import find_sinkages, follow_peaks
from grouser.running_gear.band.tables import Band, LoadedSample, hull_velocity

_LEAST_COSINE = 0.3  # of the ground's slope


@inline
def load_samples(band: Band, count: int, rear: float, front: float, step: float) -> float:
    """Put the forces of the first so many of `band.loaded`, which share a soil, on the hull and the wheels.

    Returns the sum of their sinkages between `rear` and `front`.
    """
    patch, loaded = band.patch, band.loaded
    row = band.samples[loaded[0].first_slot].soil
    soil = patch.soil.soils[row]
    hold, start = hold_of(patch, soil, patch.soil.heap.friction), 0
    while start < count:
        _gather_run(band, start)
        start += loaded[start].run_length
    for index in range(count):
        _follow_wheels(band, loaded[index])
    # A sample keeps the pressures of level ground, of which only the share `bearing` squeezes the tire.
    find_sinkages(soil, loaded, count, band.tire_compliance * hold.bearing)
    _press_columns(band, soil, hold, count, step)
    follow_peaks(soil, loaded, count)
    _load_hull(band, count)
    _load_wheels(band, count)
    start = 0
    while start < count:
        _scatter_run(band, start)
        start += loaded[start].run_length
    return _sum_measures(band, row, count, rear, front)


@inline
def _gather_run(band: Band, start: int) -> None:
    """Fill the rows of the run that begins here. The next run overwrites those that the last block adds."""
    first, count, axes = band.loaded[start].first_slot, band.loaded[start].run_length, band.state.axes
    samples, loaded = in_blocks(band.samples, first, count), in_blocks(band.loaded, start, count)
    for index in range(len(loaded)):
        sample, column = samples[index], loaded[index]
        ground = column.ground = into(axes, sample.normal)
        column.reach = (sample.z - sample.under_z) * max(ground.z, _LEAST_COSINE)
        column.x, column.z, column.lean = sample.x, sample.z, sample.lean
        column.under_slope, column.under_wheel = sample.under_slope, sample.under_wheel
        column.under_bow, column.peak, column.slope = sample.under_bow, sample.peak, sample.slope
        column.has_borne, column.pressed = sample.has_borne, sample.pressed
        column.dug, column.deepest = sample.dug, sample.deepest
        column.stretch_along, column.stretch_sideways = sample.stretch_along, sample.stretch_sideways
        column.radius, column.shear_reserve = sample.radius, sample.shear_reserve
        column.ahead_pressed, column.ahead_dug = sample.ahead_pressed, sample.ahead_dug
        column.ahead_surface, column.ahead_work = sample.ahead_surface, sample.ahead_work


@inline
def _scatter_run(band: Band, start: int) -> None:
    """Hand the soil of the run that begins here back to its samples."""
    first, count = band.loaded[start].first_slot, band.loaded[start].run_length
    samples, loaded = in_blocks(band.samples, first, count), in_blocks(band.loaded, start, count)
    for index in range(len(loaded)):
        sample, column, is_own = samples[index], loaded[index], index < count
        sample.load = updated(is_own, column.load, sample.load)
        sample.peak = updated(is_own, column.peak, sample.peak)
        sample.slope = updated(is_own, column.slope, sample.slope)
        sample.has_borne = updated(is_own, column.has_borne, sample.has_borne)
        sample.pressed = updated(is_own, column.pressed, sample.pressed)
        sample.dug = updated(is_own, column.dug, sample.dug)
        sample.deepest = updated(is_own, column.deepest, sample.deepest)
        sample.stretch_along = updated(is_own, column.stretch_along, sample.stretch_along)
        sample.stretch_sideways = updated(is_own, column.stretch_sideways, sample.stretch_sideways)
        sample.radius = updated(is_own, column.radius, sample.radius)
        sample.shear_reserve = updated(is_own, column.shear_reserve, sample.shear_reserve)


@inline
def _follow_wheels(band: Band, column: LoadedSample) -> None:
    row = column.wheel = min(int(column.under_wheel), band.low_count - 2)
    share = column.share = column.under_wheel - row
    near, far = band.wheel_states[row], band.wheel_states[row + 1]
    column.wheel_velocity = near.velocity * (1.0 - share) + far.velocity * share
    column.band_speed = near.band_speed * (1.0 - share) + far.band_speed * share


@inline
def _press_columns(band: Band, soil: Soil, hold: Hold, count: int, step: float) -> None:
    loaded, springs = in_blocks(band.loaded, 0, count), in_blocks(band.springs, 0, count)
    for column in loaded:
        _lay_face(band, column)
    for column in loaded:
        _press(band, soil, hold.bearing, column)
    for index in range(len(loaded)):
        column, face = loaded[index], _face(band, loaded[index])
        velocity, pressure = column.velocity, column.pressure
        set_spring(band.patch, soil, column, face, hold, velocity, pressure, column.edge, springs[index])
    for index in range(len(loaded)):
        column, face = loaded[index], _face(band, loaded[index])
        along, sideways = stretch_spring(soil, column, springs[index], step)
        dig_element(soil, column, face, column.sinkage, column.pressure, along, sideways)
    for index in range(len(loaded)):
        loaded[index].shear = shear_force(loaded[index], _face(band, loaded[index]), springs[index])


@inline
def _face(band: Band, column: LoadedSample) -> Face:
    return Face(column.area, column.along, column.side, 0.0, band.spacing, 0.0, 1.0 / band.width)


@inline
def _lay_face(band: Band, column: LoadedSample) -> None:
    slope, lean = column.under_slope, column.lean
    square, per_cosine = 1.0 + slope * slope, 1.0 / max(column.ground.z, _LEAST_COSINE)
    per_secant, size = 1.0 / math.sqrt(square), math.sqrt(square + lean * lean)
    column.area, column.per_cosine = band.spacing * band.width * size, per_cosine
    column.along = Vec(per_secant, 0.0, slope * per_secant)
    column.side = Vec(lean * slope, square, -lean) * (per_secant / size)  # the normal across `along`
    column.up = pressing_direction(band.patch, column.ground * per_cosine, Vec(-slope, lean, 1.0))
    column.z -= column.sinkage * per_cosine


@inline
def _press(band: Band, soil: Soil, bearing: float, column: LoadedSample) -> None:
    plan_area, sinkage = band.spacing * band.width, column.sinkage
    axle = hull_velocity(band.state, Vec(column.x, 0.0, column.z)) + column.wheel_velocity
    column.velocity = axle + column.along * column.band_speed

    # The soil's own damping works on its share of the depth.
    approach, yielded = -dot(axle, column.ground), clamp(sinkage / (abs(column.reach) + TINY), 0.0, 1.0)
    damper = (band.tire_damping + yielded * min(soil.viscosity, band.most_viscosity)) * approach
    column.pressure, elastic, column.edge = press_element(
        soil, column, sinkage, column.peak, column.slope, damper, approach, bearing
    )
    compliance = band.tire_compliance * bearing + 1.0 / column.slope
    column.elastic_energy = 0.5 * plan_area * bearing * elastic * elastic * compliance * column.per_cosine
    column.returnable_energy = plan_area * returnable_energy(soil, column.peak, compliance)
    column.pressed_still = column.pressed


@inline
def _load_hull(band: Band, count: int) -> None:
    state, loaded, plan_area = band.state, in_blocks(band.loaded, 0, count), band.spacing * band.width
    total, moment, load, thrust, resistance = ZERO, ZERO, 0.0, 0.0, 0.0
    for index in range(len(loaded)):
        column, is_own = loaded[index], index < count
        ground, lift = column.ground, column.pressure * plan_area
        force, forward = column.up * lift + column.shear, Vec(ground.z, 0.0, -ground.x)
        column.force, column.pull, column.load = force, dot(force, column.along), dot(force, ground)
        total = tallied(total, chosen(is_own, force, ZERO))
        moment = tallied(moment, chosen(is_own, cross(Vec(column.x, 0.0, column.z), force), ZERO))
        load = tally(load, choose(is_own, column.load, 0.0))
        thrust = tally(thrust, choose(is_own, dot(column.shear, forward), 0.0))
        resistance = tally(resistance, choose(is_own, dot(column.up, forward) * lift, 0.0))
    state.force += total
    state.moment += moment
    state.load += load
    state.thrust += thrust
    state.resistance -= resistance


@inline
def _load_wheels(band: Band, count: int) -> None:
    """Put each force on the two nearest wheels, and find the greatest depths. Neighbours mostly share their wheels."""
    state, loaded, index = band.state, band.loaded, 0
    reach = sinkage = -math.inf
    while index < count:
        row = loaded[index].wheel
        force, far_force, pull, far_pull, bowing = ZERO, ZERO, 0.0, 0.0, 0.0
        while index < count and loaded[index].wheel == row:
            column, index = loaded[index], index + 1
            force, far_force = force + column.force, far_force + column.force * column.share
            pull, far_pull = pull + column.pull, far_pull + column.pull * column.share
            bowing += column.pressure * column.under_bow
            reach = max(reach, column.reach)
            # A band that has dug itself clear is still that deep.
            sinkage = max(sinkage, choose(column.pressure + column.dug > 0.0, column.sinkage, -math.inf))
        near, far = band.wheel_states[row], band.wheel_states[row + 1]
        near.ground_force += force - far_force
        near.ground_pull += pull - far_pull
        near.bowing_force += bowing * (band.spacing * band.width)
        far.ground_force += far_force
        far.ground_pull += far_pull
    state.depth = max(state.depth, reach + band.grouser_height)
    state.sinkage = max(state.sinkage, sinkage + band.grouser_height)


@inline
def _sum_measures(band: Band, soil_row: int, count: int, rear: float, front: float) -> float:
    """Add to the band's energies and its heap. Returns the sum of the sinkages between `rear` and `front`."""
    loaded = in_blocks(band.loaded, 0, count)
    elastic = returnable = pressure = sliding = pressed = total = 0.0
    for index in range(len(loaded)):
        column, is_own = loaded[index], index < count
        elastic = tally(elastic, choose(is_own, column.elastic_energy, 0.0))
        returnable = tally(returnable, choose(is_own, column.returnable_energy, 0.0))
        pressure = tally(pressure, choose(is_own, column.pressure, 0.0))
        sliding = tally(sliding, choose(is_own, column.pressure * dot(column.velocity, column.along), 0.0))
        pressed = tally(pressed, choose(is_own, column.pressure * column.pressed, 0.0))
        is_on_run = is_own & (rear <= column.x) & (column.x <= front)
        total = tally(total, choose(is_on_run, max(column.sinkage, 0.0), 0.0))
    band.state.ground_elastic += elastic
    band.state.ground_returnable += returnable
    per_pressure, load = 1.0 / (pressure + TINY), pressure * (band.spacing * band.width)
    bear_on_heap(band.patch, soil_row, load, sliding * per_pressure, pressed * per_pressure)
    return total
