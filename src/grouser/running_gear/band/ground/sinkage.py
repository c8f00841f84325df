"""How deep a band sinks at each sample, whose soil shares the depth with the tire of the wheel above it."""

from grouser.ground.soil.laws import Soil, capped, loading_pressure, unloading_slope
from grouser.numerics.compiling import inline
from grouser.numerics.intrinsics import choose
from grouser.numerics.powers import power
from grouser.numerics.structs import Rows
from grouser.numerics.vectors import TINY, updated
from grouser.running_gear.band.blocks import BLOCK, in_blocks
from grouser.running_gear.band.tables import GroundSample, LoadedSample

_TOLERANCE, _MOST_ROUNDS = 1e-3, 12  # in sharing a depth between soil and tire


@inline
def find_peak(soil: Soil, sample: GroundSample) -> None:
    sample.peak = loading_pressure(soil, sample.pressed) if sample.pressed > 0.0 else 0.0
    sample.slope = unloading_slope(soil, sample.pressed, sample.peak)


@inline
def find_sinkages(soil: Soil, loaded: Rows[LoadedSample], count: int, compliance: float) -> None:
    """Share the reach of the first so many samples between their soil and a tire of this compliance in m/Pa.

    Soil that is pressed deeper than before sinks to the z at which z + compliance x p(z) is its depth. Newton's method
    finds that. Its later rounds are needed only by the few samples that the band is just entering.
    """
    for column in in_blocks(loaded, 0, count):
        _guess_sinkage(soil, column, compliance)
    first, end = 0, count
    for _ in range(_MOST_ROUNDS):
        first, end = _open_rows(loaded, first, end)
        if first == end:
            break
        for column in _blocks_round(loaded, first, end):
            _improve_sinkage(soil, column, compliance)
    for column in in_blocks(loaded, 0, count):
        _squeeze_tire(soil, column, compliance)


@inline
def follow_peaks(soil: Soil, loaded: Rows[LoadedSample], count: int) -> None:
    """Keep the peak pressures on the loading curve after sliding, along its tangent where a power would be wasted."""
    for column in in_blocks(loaded, 0, count):
        before, change = column.pressed_still, column.pressed - column.pressed_still
        column.is_open = choose(abs(change) > _TOLERANCE * before, 1.0, 0.0)
        column.peak *= 1.0 + soil.n * change / (before + TINY)
    first, end = _open_rows(loaded, 0, count)
    if first < end:
        for column in _blocks_round(loaded, first, end):
            is_open, pressed = column.is_open > 0.0, column.pressed
            peak = choose(pressed > 0.0, _loading_pressure(soil, pressed), 0.0)
            column.peak = updated(is_open, peak, column.peak)
            column.slope = updated(is_open, unloading_slope(soil, pressed, peak), column.slope)


@inline
def _loading_pressure(soil: Soil, sinkage: float) -> float:
    return capped(soil, soil.modulus * power(sinkage, soil.n), sinkage)


@inline
def _open_rows(loaded: Rows[LoadedSample], first: int, end: int) -> tuple[int, int]:
    """Narrow a stretch of rows down to its first and last open one."""
    while first < end and not loaded[first].is_open:
        first += 1
    while first < end and not loaded[end - 1].is_open:
        end -= 1
    return first, end


@inline
def _blocks_round(loaded: Rows[LoadedSample], first: int, end: int) -> Rows[LoadedSample]:
    return in_blocks(loaded, first & -BLOCK, end - (first & -BLOCK))


@inline
def _guess_sinkage(soil: Soil, column: LoadedSample, compliance: float) -> None:
    """Take the first round from the known point of the curve, which needs no power."""
    least, squeeze = column.pressed, column.peak * compliance
    sinkage = column.reach - column.dug - squeeze
    is_deeper = column.reach - column.dug > least + squeeze + TINY
    sinkage = choose(least > 0.0, least + (sinkage - least) * least / (least + soil.n * squeeze), sinkage)
    column.is_deeper = column.is_open = choose(is_deeper, 1.0, 0.0)
    column.trial = choose(is_deeper, sinkage, least)


@inline
def _improve_sinkage(soil: Soil, column: LoadedSample, compliance: float) -> None:
    is_open, sinkage = column.is_open > 0.0, column.trial
    pressure = _loading_pressure(soil, sinkage)
    squeeze = pressure * compliance
    growth = (column.reach - column.dug - sinkage - squeeze) / (sinkage + soil.n * squeeze)
    is_found = abs(growth) < _TOLERANCE
    improved = max(sinkage + sinkage * growth, max(column.pressed, 0.1 * sinkage))
    column.peak = updated(is_open, pressure * choose(is_found, 1.0 + soil.n * growth, 1.0), column.peak)
    column.trial, column.is_open = updated(is_open, improved, sinkage), choose(is_found, 0.0, column.is_open)


@inline
def _squeeze_tire(soil: Soil, column: LoadedSample, compliance: float) -> None:
    is_deeper, pressed, peak, slope = column.is_deeper > 0.0, column.trial, column.peak, column.slope
    reloaded = max(0.0, (column.reach - column.dug - pressed) * slope + peak) / (1.0 + slope * compliance)
    column.sinkage = column.reach - choose(is_deeper, peak, reloaded) * compliance
    column.pressed, column.slope = pressed, updated(is_deeper, unloading_slope(soil, pressed, peak), slope)
