"""Rainflow counting of many histories at once, a step at a time (ASTM E1049-85, section 5.4.4).

No cycle is ever dropped. Python gives each stack room for the whole of the coming chunk, and a matrix doubles the
width of its bins until a cycle fits.
"""

import math

import numpy as np

from grouser.numerics.compiling import inline, kernel, routine
from grouser.numerics.intrinsics import choose, part, peek
from grouser.numerics.structs import Constants, Number, Rows, State
from grouser.recording.cycles import BINS, FINE_BINS, FINE_BITS, LEAST_POWER

# A float's exponent and the first bits of its fraction, read as one integer, number the fine bins.
_FINE_SHIFT = 52 - FINE_BITS
_FIRST_FINE = (1023 + LEAST_POWER) << FINE_BITS
_WILD = 1e100  # a larger load belongs to a run that has diverged


class History(State):
    """One load on one physical part."""

    address: int  # of the load's integral over time; unused for a sum
    reading: float  # of that integral, at the step before
    value: float  # at the step before
    trend: float  # its last change that was not zero


class Summand(State):
    """A term of a load that is a weighted sum."""

    history: int  # among the sums
    address: int
    weight: float
    is_integral: int
    reading: float


class Stack(State):
    """The turning points of one history that have closed no cycle yet."""

    depth: int
    tally: int


class TurningPoint(State):
    history: int
    value: float


class Tally(State):
    """The scales of one matrix."""

    per_range: float  # bins in a unit of load
    per_mean: float
    largest: float  # range


class FineBin(State):
    count: float
    range_sum: float


class RainflowState(State):
    has_begun: int
    stack_size: int


class Rainflow(Constants):
    histories: Rows[History]  # those of integrals, and then the sums
    summands: Rows[Summand]
    sums: Rows[Number]
    stacks: Rows[Stack]  # one for each history
    points: Rows[Number]  # of all stacks, end to end
    turns: Rows[TurningPoint]  # room for those of one step
    tallies: Rows[Tally]
    cells: Rows[Number]  # a matrix for each tally, row by row
    fine: Rows[FineBin]  # likewise
    state: RainflowState


@kernel
def count_step(counter: Rainflow, step: float) -> None:
    """Turning points are listed without a branch, since the processor cannot foretell them."""
    per_step, turned = 1.0 / step, 0
    first_sum = len(counter.histories) - len(counter.sums)
    for index in range(first_sum):
        history = counter.histories[index]
        reading = peek(history.address)
        value, history.reading = (reading - history.reading) * per_step, reading
        turned = _follow(counter, index, value, turned)
    for term in counter.summands:
        reading = peek(term.address)
        value = (reading - term.reading) * per_step if term.is_integral else reading
        counter.sums[term.history].value += term.weight * value
        term.reading = reading
    for index in range(len(counter.sums)):
        turned = _follow(counter, first_sum + index, counter.sums[index].value, turned)
        counter.sums[index].value = 0.0
    if not counter.state.has_begun:
        counter.state.has_begun, turned = 1, len(counter.histories)
        for index in range(turned):  # The first point of a history counts as a turning point.
            counter.histories[index].trend = 0.0
            counter.turns[index].history, counter.turns[index].value = index, counter.histories[index].value
    for turn in part(counter.turns, 0, turned):
        _push(counter, turn.history, turn.value)


@kernel
def count_residue(counter: Rainflow) -> None:
    """End each history at its last point. Every range that is then left counts as half a cycle."""
    size = counter.state.stack_size
    for index in range(len(counter.histories)):
        history, stack = counter.histories[index], counter.stacks[index]
        if history.trend != 0.0:
            _push(counter, index, history.value)
        points = part(counter.points, index * size, size)
        for place in range(1, stack.depth):
            _count(counter, stack.tally, points[place - 1].value, points[place].value, 0.5)
        stack.depth, history.trend = 0, 0.0


@inline
def _follow(counter: Rainflow, index: int, value: float, turned: int) -> int:
    """Take the next value of a history, and return the number of turns that are listed."""
    history, turn = counter.histories[index], counter.turns[turned]
    last, trend = history.value, history.trend
    change = value - last
    turn.history, turn.value = index, last
    history.value, history.trend = value, choose(change != 0.0, change, trend)
    return turned + (change * trend < 0.0)


@inline
def _push(counter: Rainflow, index: int, point: float) -> None:
    stack, size = counter.stacks[index], counter.state.stack_size
    points, depth = part(counter.points, index * size, size), stack.depth
    while depth >= 2:
        start, end = points[depth - 2].value, points[depth - 1].value
        if abs(point - end) < abs(end - start):
            break
        count, depth = 1.0, depth - 2
        if not depth:  # The range holds the history's starting point, which moves on.
            count, depth, points[0].value = 0.5, 1, end
        _count(counter, stack.tally, start, end, count)
    points[depth].value, stack.depth = point, depth + 1


@inline
def _count(counter: Rainflow, row: int, start: float, end: float, count: float) -> None:
    tally, size, mean = counter.tallies[row], abs(end - start), 0.5 * (start + end)
    if not (size * tally.per_range < BINS and abs(mean) * tally.per_mean < BINS // 2):
        if not size + abs(mean) < _WILD:
            return
        _widen(part(counter.cells, row * BINS * BINS, BINS * BINS), tally, size, mean)
    cell = (row * BINS + int(size * tally.per_range)) * BINS + math.floor(mean * tally.per_mean) + BINS // 2
    counter.cells[cell].value += count
    place = (int(np.float64(size).view(np.int64)) >> _FINE_SHIFT) - _FIRST_FINE
    fine = counter.fine[row * FINE_BINS + min(max(place, 0), FINE_BINS - 1)]
    fine.count += count
    fine.range_sum += count * size
    tally.largest = max(tally.largest, size)


@routine
def _widen(cells: Rows[Number], tally: Tally, size: float, mean: float) -> None:
    """Join neighbouring bins until the cycle fits. Cells move towards zero, so those nearest to it go first."""
    half = BINS // 2
    while size * tally.per_range >= BINS:
        tally.per_range *= 0.5
        for cell in range(BINS, BINS * BINS):
            _move(cells, cell, cell // (2 * BINS) * BINS + cell % BINS)
    while abs(mean) * tally.per_mean >= half:
        tally.per_mean *= 0.5
        for middle in range(half, BINS * BINS, BINS):
            for away in range(1, half):
                _move(cells, middle + away, middle + away // 2)
                _move(cells, middle - 1 - away, middle - 1 - away // 2)


@inline
def _move(cells: Rows[Number], source: int, target: int) -> None:
    cells[target].value += cells[source].value
    cells[source].value = 0.0
