"""The built-in tire on firm ground: how its grip follows load, direction and sliding."""

import math

import numpy as np
import pytest
from pytest import approx
from tire_bench import Bench
from wheeled import IDEAL_GRIP, rig, sound, truck

from grouser import InputError
from grouser.contact.effects import Effects

RATED = 0.08 * 0.625 * 9e5  # N


@pytest.fixture(scope="module")
def bench():
    return Bench(rig())


@pytest.mark.parametrize("load", [0.3 * RATED, RATED, 1.5 * RATED])
def test_the_first_slopes_and_peaks_of_a_rolling_wheel_are_those_that_the_design_reports(bench, load):
    grip, small = bench.design.road_grip(load), 1e-4
    # The curves bend away from their first slopes by about 10 times the slip.
    assert bench.steady(load, slip=small)[0] == approx(grip.slip_stiffness * small, rel=2e-3)
    _, fy, mz = bench.steady(load, angle=small)
    assert (fy, mz) == approx((-grip.cornering_stiffness * small, -grip.trail * fy), rel=3e-3)
    assert bench.steady(load, camber=small)[1] == approx(-0.6 * load * small, rel=2e-3)
    braking = max(-bench.steady(load, slip=slip)[0] for slip in np.linspace(-0.1, -0.15, 11))
    cornering = max(-bench.steady(load, angle=angle, speed=25)[1] for angle in np.linspace(0.15, 0.3, 7))
    assert (braking, cornering) == approx((0.8 * grip.along * load, 0.8 * grip.across * load), rel=5e-3)


def test_the_keys_hold_at_the_rated_load_and_all_falls_beyond_it(bench):
    light, rated, heavy = (bench.design.road_grip(share * RATED) for share in (0.5, 1, 1.5))
    assert (rated.slip_stiffness, rated.cornering_stiffness) == approx((10 * RATED, 8.5 * RATED))
    assert (rated.along, rated.across) == approx((1, 0.8))
    assert light.cornering_stiffness / 0.5 > rated.cornering_stiffness > heavy.cornering_stiffness / 1.5
    assert light.across > rated.across > heavy.across and light.trail < rated.trail < heavy.trail
    ideal = bench.design.road_grip(1000.0, Effects.model_validate(False))
    assert (ideal.cornering_stiffness, ideal.across, ideal.trail) == (6000, 1, 0)


def test_a_light_tire_loses_less_grip_across():
    vehicle = rig()
    vehicle["wheels"]["tire"]["rated_load"] = 4e3
    assert Bench(vehicle).design.road_grip(4e3).across == approx(0.88)


@pytest.mark.parametrize("trail", [0, 0.03])
def test_a_given_trail_holds_at_the_rated_load(trail):
    vehicle = rig()
    vehicle["wheels"]["tire"]["trail"] = trail
    _, fy, mz = Bench(vehicle).steady(RATED, angle=1e-4)
    assert -mz / fy == approx(trail, rel=3e-3)  # it falls by about 20 times the slip
    vehicle["wheels"]["tire"]["trail"] = 30
    with pytest.raises(InputError, match=r"at most 0\.25 m"):
        Bench(vehicle)


def test_a_locked_wheel_grips_less_and_straight_against_its_sliding(bench):
    fx, fy, mz = bench.steady(RATED, slip=-1, angle=0.3, speed=20)
    assert 0.8 < math.hypot(fx, fy) / (0.8 * RATED) < 0.83
    assert (fy / fx, mz) == approx((math.tan(0.3), 0))
    assert 0.99 < -bench.steady(RATED, slip=-1, speed=0.5)[0] / (0.8 * RATED) < 1
    assert 0.99 < -bench.steady(RATED, angle=0.5, speed=0.5)[1] / (0.8 * RATED) < 1


def test_the_trail_lies_behind_a_wheel_that_rolls_backwards_too(bench):
    forward, backward = (bench.steady(RATED, angle=0.03, speed=speed) for speed in (10, -10))
    assert backward == approx(forward * [1, 1, -1]) and forward[2] > 0


def test_no_slip_makes_the_ground_drive_the_tread(bench):
    for load, slip, angle in np.random.default_rng(1).uniform([1e3, -1, -1.5], [9e4, 2, 1.5], (30, 3)):
        fx, fy, _ = bench.steady(load, slip, angle)
        assert fx * slip - fy * math.tan(angle) > 0 and math.hypot(fx, fy) < 0.8 * 1.000001 * load


def test_a_truck_understeers_with_its_load_forward_and_oversteers_with_it_aft():
    def widening(x, effects=True):
        vehicle = truck()
        vehicle["hull"]["centre"] = [x, 0, 0.5]
        result = sound(vehicle, "steer", speed=10, steering=0.1, duration=10, effects=effects).summary[
            "result"
        ]
        return result["radius"] / result["no_slip_radius"] - 1

    assert widening(0.8) > 0.05 and widening(-0.8) < -0.01
    assert widening(0.8, IDEAL_GRIP) == approx(widening(-0.8, IDEAL_GRIP), abs=0.01)


def test_a_standing_tire_holds_sideways_with_the_grounds_whole_friction():
    vehicle = truck("unsprung-axle")
    vehicle["hull"]["centre"] = [0, 0, -0.3]
    assert sound(vehicle, "equilibrium", side_slope=0.37, friction=0.4).summary["result"]["drift"] < 1e-3
