"""The search and its standard errors, on formulas whose truth is known."""

import numpy as np
import pytest
from scipy.signal import lfilter

from grouser.studies.fitting.search import LeastSquares
from grouser.studies.fitting.uncertainty import Readings, memory_of

TRUTH = np.array([0.4, 0.6])
SEEDS = 60
# An honest rate is about 95%. Over 60 seeds of two keys that scatters by 2 to 3%.
LEAST, MOST = 0.87, 0.995


def solve(model, measured, is_history=False, start=(0.5, 0.5)):
    """`model` gives a column for each target."""
    measured = measured.reshape(len(measured), -1)
    row, target = np.nonzero(np.isfinite(measured))
    sizes = np.sqrt(np.nanmean(measured**2, axis=0))
    search = LeastSquares(
        lambda points: [(model(p).reshape(measured.shape) - measured)[row, target] for p in points],
        Readings(target, row, 0 * row if is_history else row, is_history),
        sizes,
        1e-5 * sizes,
        lambda point: np.full(len(point), 0.01),
    )
    return search.solve(np.array(start))


def coverage(model, noise, is_history=False):
    hits = []
    for seed in range(SEEDS):
        found = solve(model, model(TRUTH) + noise(np.random.default_rng(seed)), is_history)
        assert np.isfinite(found.uncertainty.errors).all()
        hits.append(np.abs(found.shares - TRUTH) < 2 * found.uncertainty.errors)
    return np.mean(hits)


def power(rows):
    speeds = np.linspace(0.2, 1, rows)
    return lambda keys: keys[0] * speeds + keys[1] * speeds**3


def bounce(keys):
    times = np.linspace(0, 4, 300)
    return np.exp(-2 * keys[0] * times) * np.cos((7 + 3 * keys[1]) * times)


def wandering(generator, count, memory):
    """Give noise of variance 1 in which each sample keeps so much of the one before."""
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], generator.normal(size=2 * count))[count:]


@pytest.mark.parametrize(("rows", "is_relative"), [(6, False), (30, False), (30, True)])
def test_two_standard_errors_hold_the_truth_in_a_table(rows, is_relative):
    model = power(rows)
    size = 0.02 * (model(TRUTH) if is_relative else 0.5)
    assert LEAST < coverage(model, lambda generator: size * generator.normal(size=rows)) < MOST


@pytest.mark.parametrize("memory", [0.0, 0.9])
def test_two_standard_errors_hold_the_truth_in_a_history(memory):
    """The textbook's errors would be too small by a factor of 3 for the noise with a memory."""
    assert LEAST < coverage(bounce, lambda generator: 0.03 * wandering(generator, 300, memory), True) < MOST


def test_two_standard_errors_hold_the_truth_with_targets_of_unlike_noise():
    def model(keys):
        return np.column_stack([1e4 * power(10)(keys), power(10)(keys[::-1])])

    assert LEAST < coverage(model, lambda generator: [500, 0.005] * generator.normal(size=(10, 2))) < MOST


def test_a_noisy_target_does_not_spoil_a_clean_one_whatever_their_units():
    generator, model = np.random.default_rng(0), power(40)
    clean, noisy = (model(TRUTH) + size * generator.normal(size=40) for size in (0.001, 0.1))
    alone = solve(model, clean)
    both = solve(
        lambda keys: np.column_stack([model(keys), 1e6 * model(keys)]), np.column_stack([clean, 1e6 * noisy])
    )
    assert np.abs(both.shares - alone.shares).max() < 0.3 * alone.uncertainty.errors.min()
    assert both.noise == pytest.approx([0.001, 1e5], rel=0.3)  # 40 readings give a noise level to 11%


def test_the_error_is_the_textbooks_for_many_rows_of_even_noise():
    speeds = np.linspace(0.2, 1, 2000)
    design = np.column_stack([speeds, speeds**3])
    found = solve(power(2000), design @ TRUTH + 0.01 * np.random.default_rng(0).normal(size=2000))
    textbook = 0.01 * np.sqrt(np.diag(np.linalg.inv(design.T @ design)))
    assert found.uncertainty.errors == pytest.approx(textbook, rel=0.08)  # its own scatter is about 3%


@pytest.mark.parametrize("noise", [0.0, 0.01])
def test_keys_that_act_only_together_or_not_at_all_get_no_error(noise):
    speeds = np.linspace(0.2, 1, 20)

    def model(keys):
        return (1 + keys[0]) * (1 + keys[2]) ** 2 * speeds + keys[1] * speeds**3

    measured = model([0.3, 0.6, 0.4]) + noise * np.random.default_rng(0).normal(size=20)
    found = solve(model, measured, start=[0.5] * 4)
    assert (found.uncertainty.inseparable, found.uncertainty.without_effect) == ([[0, 2]], [3])
    assert np.isfinite(found.uncertainty.errors).tolist() == [False, True, False, False]
    assert abs(found.shares[1] - 0.6) < 3 * found.uncertainty.errors[1] < 0.1
    assert found.is_settled


def test_a_small_part_in_keys_that_cannot_be_told_apart_widens_a_keys_error():
    speeds = np.linspace(0.2, 1, 20)

    def model(keys):
        return (keys[0] + keys[1]) * speeds + (keys[2] + 0.1 * keys[1]) * speeds**3

    measured = model([0.1, 0.9, 0.5]) + 1e-4 * np.random.default_rng(0).normal(size=20)
    found = solve(model, measured, start=[0.9, 0.1, 0.5])
    # Any second key from 0 to 1 fits alike, and moves the third by 0.1.
    assert abs(found.shares[2] - 0.5) < 2 * found.uncertainty.errors[2] < 0.11


def rough(keys, count, size):
    """Give noise that is fixed for a point, and unrelated to that at the next."""
    return size * np.random.default_rng(np.round(1e9 * np.array(keys)).astype(int)).normal(size=count)


def test_a_rough_model_is_fitted_and_its_roughness_does_not_pass_for_an_effect():
    model = power(20)
    measured = model(TRUTH) + 0.005 * np.random.default_rng(0).normal(size=20)
    found = solve(lambda keys: model(keys) + rough(keys, 20, 0.004), measured, start=[0.9, 0.1, 0.5])
    assert found.uncertainty.without_effect == [2]
    errors = found.uncertainty.errors[:2]
    assert (np.abs(found.shares[:2] - TRUTH) < 3 * errors).all()
    assert (errors < 0.02).all()


def test_a_bound_that_holds_a_key_is_marked():
    model = power(20)
    found = solve(model, model([0.4, 1.2]) + 0.005 * np.random.default_rng(0).normal(size=20))
    assert found.bounds.tolist() == [0, 1]
    assert found.shares[1] == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize(("limit", "is_in_the_way"), [(0.45, True), (0.7, False)])
def test_a_failing_row_is_never_dropped(limit, is_in_the_way):
    model = power(20)

    def failing(keys):
        return np.where((np.arange(20) == 19) & (keys[1] > limit), np.nan, model(keys))

    found = solve(failing, model(TRUTH), start=[0.5, 0.1])
    assert found.shares[1] == pytest.approx(min(limit, TRUTH[1]), abs=0.01)
    assert found.is_hemmed_in == is_in_the_way


def test_as_many_readings_as_keys_give_the_keys_and_no_errors():
    found = solve(power(2), power(2)(TRUTH))
    assert found.shares == pytest.approx(TRUTH, abs=1e-3)
    assert not np.isfinite(found.uncertainty.errors).any()
    assert not found.uncertainty.without_effect


def test_the_memory_of_residuals_is_their_correlation_time():
    residuals = wandering(np.random.default_rng(0), 100_000, np.exp(-1 / 20))
    assert memory_of(residuals) == pytest.approx(20, abs=2)
