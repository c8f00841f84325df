"""The search and its parts, on functions whose answers are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from grouser.studies.optimising.choosing import default_budget, next_batch
from grouser.studies.optimising.conclusion import Conclusion
from grouser.studies.optimising.goals import Constraint, Objective, SummaryFigure
from grouser.studies.optimising.outlook import Outlook
from grouser.studies.optimising.problem import Design, Problem, front_of
from grouser.studies.optimising.surrogate import GaussianProcess
from grouser.studies.varying.between import Variable

NO_SKIPS = Constraint(SummaryFigure("skips"), "==", 0.0, "skips == 0")


def below(limit, name="g"):
    return Constraint(SummaryFigure(name, unit="W"), "<", limit, f"{name} < {limit} W")


def solve(function, keys, constraints=(), objectives=1, seed=0, budget=None, bounds=(0.0, 1.0, "linear")):
    """`function` gives the objectives and then the constraints' figures, or None for a design that derails."""
    variables = [Variable(f"x{key}", (f"x{key}",), *bounds, "", "", 1.0) for key in range(keys)]
    goals = [Objective(SummaryFigure(f"f{place}"), 1) for place in range(objectives)]
    budget = budget or default_budget(keys, objectives)
    problem = Problem("", "", variables, goals, list(constraints), {"": 1.0}, "mean", seed, budget, 4)
    designs = []
    while len(designs) < budget and (batch := next_batch(problem, designs)):
        for values in batch:
            found = function(np.array(values))
            figures = found and (list(found[:objectives]), list(found[objectives:]))
            designs.append(
                Design(values, "ok", "", *figures) if found else Design(values, "derailed", "Off.")
            )
    return Conclusion(problem, designs, is_finished=True)


def said(conclusion):
    return " ".join(conclusion.warnings())


def test_it_finds_the_constrained_optimum_of_gramacys_problem():
    """Gramacy et al. (2016) give 0.5998. The two other local optima are 0.75 and 0.86."""

    def problem(x):
        wavy = 1.5 - x[0] - 2 * x[1] - 0.5 * np.sin(2 * np.pi * (x[0] ** 2 - 2 * x[1]))
        return x.sum(), wavy, x @ x - 1.5

    found = solve(problem, 2, [below(0.0), below(0.0, "h")])
    assert found.summary()["objective"] == approx(0.5998, abs=0.005)


def test_it_closes_in_on_where_designs_derail_and_says_to_leave_a_margin():
    """Sixteen designs after the opening would halve a gap of 1/8 many times; a tenth of it is asked."""
    found = solve(lambda x: None if x[0] > 0.62 else [-x[0]], 1)
    assert 0.62 - 0.0125 < found.summary()["best"]["x0"] <= 0.62
    assert "failed (derailed)" in said(found)


def test_it_finds_the_best_that_skips_no_tooth_in_spite_of_noise():
    """The least without skips is 1.09, at the edge. The noise is 1%, and so may cost twice that."""
    random = np.random.default_rng(0)

    def bowl(x):
        return 1 + 3 * (x[0] - 0.3) ** 2 + (x[1] - 0.2) ** 2

    found = solve(
        lambda x: (bowl(x) * random.normal(1, 0.01), np.ceil(max(0, 10 - 20 * x[1]))), 2, [NO_SKIPS]
    )
    assert 1.09 <= bowl(found.designs[found.best].values) < 1.09 * 1.02
    assert "'skips == 0' broken" in said(found)


def test_a_count_leads_to_a_small_feasible_region():
    """The region is 0.8% of the square, so that the opening misses it."""
    found = solve(lambda x: (x.sum(), np.floor(20 * np.hypot(*(x - 0.8)))), 2, [NO_SKIPS])
    assert 8 <= found.feasible[0] < 20


def test_the_front_covers_the_true_one():
    """The true front is 1 - sqrt(x), under which 2/3 of the square is dominated. Forty even steps would lose 0.012."""

    def both(x):
        return x[0], (1 + 3 * x[1]) * (1 - np.sqrt(x[0] / (1 + 3 * x[1])))

    found = solve(both, 2, objectives=2)
    front = np.array([design["objective"] for design in found.summary()["front"]])
    assert np.diff(front[:, 0], append=1) @ np.maximum(1 - front[:, 1], 0) > 2 / 3 - 0.03
    # The point of that curve which is nearest to the origin
    assert found.summary()["objective"] == approx([0.348, 0.410], abs=0.05)


@pytest.mark.parametrize("seed", range(2))
def test_a_small_budget_reaches_both_ends_of_the_front(seed):
    """The front has the softest spring, and runs from a damping ratio of sqrt(0.03) to the upper bound.

    The expected gain alone stops 5 to 12% short of the first end.
    """

    def car(x):
        ratio, frequency = 0.05 + 0.75 * x[0], 1 + 1.5 * x[1]
        return frequency**1.3 * np.sqrt(ratio + 0.03 / ratio), frequency**1.5 / np.sqrt(ratio)

    front = solve(car, 2, objectives=2, seed=seed, budget=24).summary()["front"]
    ends = front[0]["objective"][0], front[-1]["objective"][1]
    assert ends == approx((np.sqrt(2 * np.sqrt(0.03)), 1 / np.sqrt(0.8)), rel=0.03)


def test_an_optimum_in_a_corner_does_not_take_the_rest_of_the_budget():
    found = solve(lambda x: [1 + x.sum()], 2)
    assert found.summary()["best"] == {"x0": 0, "x1": 0}
    assert sum(max(design.values) < 0.005 for design in found.designs) <= len(found.designs) / 4


def test_whole_numbers_are_each_tried_once_and_a_bound_is_pointed_out():
    found = solve(lambda x: [-x[0]], 1, bounds=(3.0, 12.0, "whole"))
    assert sorted(design.values[0] for design in found.designs) == list(range(3, 13))
    assert (found.summary()["best"], found.summary()["on_bounds"]) == ({"x0": 12}, {"x0": "upper"})
    assert "x0 lies on its upper bound" in said(found)


def test_the_seed_decides_the_designs_and_a_greater_budget_only_adds_to_them():
    def tried(**options):
        return [design.values for design in solve(lambda x: [np.sin(5 * x).sum()], 2, **options).designs]

    assert tried(budget=14) == tried(budget=20)[:14] != tried(budget=14, seed=1)


def test_what_stood_in_the_way_is_said_when_nothing_is_feasible():
    found = solve(lambda x: None if x[0] > 0.5 else (x[0], 2 + x[0]), 1, [below(1.0)], budget=12)
    assert (found.summary()["status"], found.summary()["best"]) == ("infeasible", None)
    assert "ended as derailed (the first: Off)" in said(found)
    assert "broke 'g < 1.0 W', and the nearest gave 2" in said(found)


def test_noise_and_keys_without_effect_are_told_and_a_smooth_optimum_has_no_warning():
    random = np.random.default_rng(0)
    assert "scatters by about 0.1" in said(solve(lambda x: [random.normal(1 + (x[0] - 0.5) ** 2, 0.13)], 1))
    assert "the same in every design" in said(solve(lambda x: [3.0], 1, budget=12))
    assert said(solve(lambda x: [1 + (x[0] - 0.5) ** 2], 1)) == ""


def test_influences_are_sobols_indices():
    """The variances of the terms are as 9 to 1 to 0. The tolerance is that of 4,096 samples."""
    shares = np.random.default_rng(0).random((30, 3))
    influences = GaussianProcess(shares, shares @ [3, 1, 0] - 2).influences()
    assert influences == approx([0.9, 0.1, 0], abs=0.03)


def test_the_process_finds_the_noise_and_its_band_holds_the_truth():
    """A deviation from 80 values is known to 8%, and three times that is allowed."""
    random = np.random.default_rng(1)
    shares, others = random.random((80, 1)), random.random((200, 1))
    process = GaussianProcess(shares, np.sin(6 * shares[:, 0]) + random.normal(0, 0.1, 80))
    mean, deviation = process.predict(others)
    assert process.noise == approx(0.1, rel=0.24)
    assert (np.abs(mean - np.sin(6 * others[:, 0])) < 3 * deviation).all() and np.median(deviation) < 0.05


def test_the_expected_gain_of_area_is_that_of_random_draws():
    """The draws' mean is known to 1%."""
    found = solve(lambda x: (x[0], 1 - x[0]), 1, objectives=2, budget=4)
    outlook, mean, deviation = (
        Outlook(found.problem, found.designs),
        np.array([0.3, 0.5]),
        np.array([0.2, 0.3]),
    )
    front = outlook._reached
    corner = front.max(axis=0) + 0.1 * np.ptp(front, axis=0)
    random = np.random.default_rng(0)
    points = random.uniform(-0.8, corner, (400_000, 2))
    is_new = (random.normal(mean, deviation, points.shape) < points).all(axis=1)
    is_new &= ~(front[:, None] <= points).all(axis=2).any(axis=0)
    assert outlook._gain(mean[None], deviation[None])[0] == approx(
        is_new.mean() * np.prod(corner + 0.8), rel=0.03
    )


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=12))
def test_the_front_is_all_that_nothing_beats(rows):
    unbeaten = {a for a in rows if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in rows)}
    assert [rows[row] for row in front_of(np.array(rows))] == sorted(unbeaten)
