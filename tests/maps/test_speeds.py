"""A cell's speed and reason, and the figures of an area."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_maps import CURVES, SHOCK, field_of

from grouser.studies.mobility.curves import SlopeLimits, limit_at
from grouser.studies.mobility.reasons import Reason
from grouser.studies.mobility.statistics import SpeedShares


def on_plane(grade, **options):
    """The block of a plane that rises to the east."""
    return field_of(np.tile(10 * grade * np.arange(3.0), (3, 1)), **options).block(range(1, 2), range(1, 2))


def directions(block):
    return {name: (speed.item(), reason.item()) for name, (speed, reason) in block.directions().items()}


def test_the_speed_for_stopping_within_sight_has_its_worked_value():
    curves = replace(CURVES, braking=[(0.0, 0.4)])
    assert curves.stopping_speed(np.tan(np.radians([-10.0])), 20.0, 9.81) == pytest.approx(8.279, abs=5e-4)


def test_the_omnidirectional_speed_is_the_harmonic_mean():
    found = directions(on_plane(0.3))
    assert found["up"] == (pytest.approx(4.0), Reason.POWER)
    assert found["down"] == found["across"] == (10.0, Reason.TOP_SPEED)
    assert found["omni"] == (pytest.approx(3 / (1 / 4 + 2 / 10)), Reason.POWER)


@pytest.mark.parametrize(
    ("grade", "stopped"),
    [
        (0.5, {}),
        (0.51, {"omni": Reason.SIDE_SLOPE, "across": Reason.SIDE_SLOPE}),
        (0.61, {"omni": Reason.CLIMB, "up": Reason.CLIMB, "across": Reason.SIDE_SLOPE}),
        (
            0.71,
            {"omni": Reason.CLIMB, "up": Reason.CLIMB, "down": Reason.DESCENT, "across": Reason.SIDE_SLOPE},
        ),
    ],
)
def test_each_direction_has_its_own_limit(grade, stopped):
    assert {
        name: reason for name, (speed, reason) in directions(on_plane(grade)).items() if not speed
    } == stopped


def test_a_heading_meets_its_own_grade_and_side_slope():
    block = on_plane(0.55)
    assert block.speed(1, 0)[0] == pytest.approx(1 / (0.1 + 0.5 * 0.55))
    assert block.speed(3, 1)[0] == pytest.approx(1 / (0.1 + 0.5 * 0.55 * 3 / math.sqrt(10)))
    assert block.speed(1, 2) == (0, Reason.SIDE_SLOPE)  # each slope alone is within its limit
    assert block.speed(1, 0, margin=0.9) == (0, Reason.CLIMB)


def test_sight_and_roughness_limit_the_speed():
    speed, reason = directions(on_plane(0.2, sight_distance=5))["down"]
    deceleration = 9.81 * (0.8 - 0.2) / math.hypot(1, 0.2)
    assert (0.5 * speed + speed**2 / (2 * deceleration), reason) == (pytest.approx(5), Reason.BRAKING)
    assert directions(on_plane(0, roughness="20 mm"))["omni"] == (pytest.approx(8), Reason.RIDE)
    assert directions(on_plane(0, roughness="0.2 m"))["omni"] == (0, Reason.ROUGHNESS)


def test_soil_that_fails_on_the_level_is_no_go_downhill_too():
    curves = replace(CURVES, limits=SlopeLimits(None, 0.3, 0.3), speeds=[], braking=[], ride=[])
    assert set(directions(on_plane(0.1, curves=curves, roughness=0.02)).values()) == {(0, Reason.SOFT_SOIL)}


def test_a_size_above_the_last_that_passed_is_no_go():
    assert limit_at(SHOCK, np.array([0, 0.05, 0.2, 0.21])) == pytest.approx([math.inf, 16, 4, 0])


def test_v50_and_v80_have_their_worked_values():
    shares = SpeedShares()
    shares.add(np.array([6.0, 10.0]), np.array([0.3, 0.4]))
    shares.add(np.array([2.0]), np.array([0.3]))
    assert shares.figures() == pytest.approx({"go_share": 1, "v50": 8.824, "v80": 5.714}, abs=5e-4)


@settings(max_examples=20)
@given(st.integers(0, 2**16))
def test_mean_speeds_are_those_of_sorting_every_cell(seed):
    random, shares = np.random.default_rng(seed), SpeedShares()
    speeds = random.uniform(0.1, 20, 1000) * (random.random(1000) > random.random() / 2)
    shares.add(speeds, np.ones(1000))
    paces = 1 / np.maximum(np.sort(speeds)[::-1], 0.1 * 1609.344 / 3600)
    wanted = {"go_share": np.mean(speeds > 0), "v50": 1 / paces[:500].mean(), "v80": 1 / paces[:800].mean()}
    assert shares.figures() == pytest.approx(wanted, rel=1.4e-3)  # the width of a bin
