"""The counter on made-up histories, against the standard's example and the `rainflow` package."""

import numpy as np
import pytest
import rainflow
from pytest import approx

from grouser.recording.cycles import BINS, weighted_part
from grouser.recording.fatigue.counter import CountedPart, Counter, LoadTerm, StateField
from grouser.recording.fatigue.rainflow import count_step


def counted(*histories, chunk=50):
    """Each history is a part of its own."""
    now = np.zeros(len(histories))
    counter = Counter(
        [
            CountedPart("wheel_load", "", terms=[LoadTerm(StateField(now, i), 1.0, False)])
            for i in range(len(now))
        ]
    )
    counter.start()
    for step, values in enumerate(np.transpose(histories)):
        if step % chunk == 0:
            counter.make_room(chunk)
        now[:] = values
        count_step(counter.table, 1e-3)
    return counter.finish()


def expected_matrix(part, history):
    cycles = np.array([cycle[:3] for cycle in rainflow.extract_cycles(history) if cycle[0]]).reshape(-1, 3)
    edges = np.arange(BINS + 1)
    bins = edges * part.range_width, (edges - BINS // 2) * part.mean_width
    matrix = np.histogram2d(cycles[:, 0], cycles[:, 1], bins, weights=cycles[:, 2])[0]
    assert matrix.sum() == cycles[:, 2].sum()
    return matrix


def test_the_example_of_the_standard():
    """ASTM E1049-85, figure 6."""
    (part,) = counted([-2, 1, -3, 5, -1, 3, -4, 4, -2])
    found = {size: count for size, count in zip(part.fine_ranges, part.fine_counts, strict=True) if count}
    assert found == {3: 0.5, 4: 1.5, 6: 0.5, 8: 1.0, 9: 0.5}


STEPS = np.arange(3000)
RANDOM = np.random.default_rng(1)
HISTORIES = {
    "noise": RANDOM.normal(3e4, 5e3, len(STEPS)),
    "ties and plateaus": RANDOM.integers(-3, 4, len(STEPS)).astype(float),
    "a decay that closes no cycle": (-1.0) ** STEPS * (4000.0 - STEPS),
    "that decay and then a blow": np.append((-1.0) ** STEPS[1:] * (4000.0 - STEPS[1:]), 1e5),
    "growth over twelve decades": RANDOM.normal(-0.5, 1, len(STEPS)) * np.logspace(-4, 8, len(STEPS)),
    "a ramp": 2.0 * STEPS,
    "a constant": np.full(len(STEPS), 7.0),
}


@pytest.fixture(scope="module")
def parts():
    return dict(zip(HISTORIES, counted(*HISTORIES.values()), strict=True))


@pytest.mark.parametrize("name", HISTORIES)
def test_every_cycle_is_in_its_bin(parts, name):
    assert np.array_equal(parts[name].matrix, expected_matrix(parts[name], HISTORIES[name]))


@pytest.mark.parametrize("slope", [1, 3, 5.5, 12, 30])
@pytest.mark.parametrize("name", HISTORIES)
def test_the_equivalent_load_is_that_of_the_exact_ranges(parts, name, slope):
    """A fine bin is at most 1/32 wide, so its ranges' variance is at most 1/64^2 of their square.

    Taking their mean then costs at most (slope - 1) / 2 times that.
    """
    exact = sum(count * size**slope for size, count in rainflow.count_cycles(HISTORIES[name])) / 10
    error = (slope - 1) / 2 / 64**2 + 1e-12
    assert parts[name].equivalent_load(slope, 10) == approx(exact ** (1 / slope), rel=error)


def test_a_range_beyond_the_fine_bins_is_kept():
    (part,) = counted([0, 1e15, 0])
    assert part.matrix.sum() == 1
    assert part.equivalent_load(5, 1) == approx(1e15)


def test_like_members_are_counted_each_by_itself():
    """Two pins in opposite phase have a constant sum, and each has all of its cycles."""
    integrals = np.array([5.0, -3.0])
    counter = Counter([CountedPart("pin_force", "", [StateField(integrals, 0), StateField(integrals, 1)])])
    counter.start()
    counter.make_room(21)
    for step in range(21):
        integrals += 0.25 * 100 * np.array([step % 2, 1 - step % 2])
        count_step(counter.table, 0.25)
    (part,) = counter.finish()
    assert (part.members, part.matrix.sum(), part.largest) == (2, 10, 100)


def test_weighing_joins_matrices_of_different_bins(parts):
    names = "noise", "a decay that closes no cycle"
    assert parts[names[0]].mean_width != parts[names[1]].mean_width
    joined = weighted_part([parts[name] for name in names], [2.0, 0.25])
    one, other = (expected_matrix(joined, HISTORIES[name]) for name in names)
    assert np.array_equal(joined.matrix, 2.0 * one + 0.25 * other)


def test_a_history_that_diverges_does_no_harm():
    (part,) = counted([0, 1, 0, 1, 1e300, -np.inf, np.inf, np.nan, 0, 1, 0])
    assert np.isfinite(part.matrix).all()
    assert part.largest == 1
