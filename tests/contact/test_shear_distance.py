"""Grip on firm ground that builds up over a distance: turning, pulling, stopping and standing."""

import math

import numpy as np
import pytest
import shear_turn
from shear_turn import LENGTH, WEIGHT, band_footprint, empirical_share, measured_turn, steady_turn
from skid_turn import FRICTION, GAUGE

import grouser

BOTH = pytest.mark.parametrize("tracks", ["links", "band"])
COULOMB = {"effects.shear_distance": False}
DISTANCE = {"vehicle.track.contact.shear_distance": 0.075}


def turned(vehicle, tracks, speed, delta_v, duration=7, **keys):
    result = grouser.run(
        vehicle, "steer", tracks=tracks, speed=speed, delta_v=delta_v, duration=duration, **keys
    )
    return result.summary["result"]["radius"], result.summary["result"]["turning_moment"]


@pytest.mark.parametrize(
    ("radius", "distance", "pull", "gain"),
    [(2, 0.075, 22.40e3, 0.757), (10, 0.075, 15.11e3, 0.789), (100, 0.015, 9.84e3, 0.803)],
)
def test_the_reference_has_the_worked_values_of_wong_and_chiangs_law(radius, distance, pull, gain):
    moment, found = steady_turn(radius, distance, shear_turn.even_pressure(), keeps_grip=False)
    assert (moment / GAUGE, found) == pytest.approx((pull, gain), rel=2e-3)  # the values' last digit


@pytest.mark.parametrize(("radius", "distance"), [(10, 0.075), (50, 0.075), (100, 0.015)])
def test_a_turn_agrees_with_the_steady_solution(radius, distance):
    turn, simulation = measured_turn("band", radius, distance)
    moment, gain = steady_turn(turn.radius, distance, band_footprint(simulation))
    # The band knows its sliding at five wheels only, so it misses the farthest, and the reference has no inertia.
    assert turn.moment == pytest.approx(moment, rel=0.08)
    assert turn.gain == pytest.approx(gain, rel=0.02)


def test_the_understeer_at_speed_is_that_of_the_steady_solution():
    simulation = grouser.Simulation("carrier", tracks="band", speed=15, set=DISTANCE)
    now = simulation.step(6.0, delta_v=0.5)
    radius, gain = now["speed"] / now["yaw_rate"], now["yaw_rate"] / now["no_slip_yaw_rate"]
    _, wanted = steady_turn(radius, 0.075, band_footprint(simulation), speed=15)
    # The band knows its sliding at five wheels only. Without inertia the gain would be 0.78.
    assert gain == pytest.approx(wanted, rel=0.08)


def test_the_veer_across_a_slope_is_that_of_the_steady_solution():
    simulation = grouser.Simulation("carrier", tracks="band", speed=2, side_slope=0.3, set=DISTANCE)
    now = simulation.step(4.0)
    radius, footprint = abs(now["speed"] / now["yaw_rate"]), band_footprint(simulation)
    mirrored = footprint._replace(loads=footprint.loads[::-1])  # it veers to the right
    gains = [steady_turn(share * radius, 0.075, mirrored, speed=2, side_slope=0.3)[1] for share in (0.9, 1.1)]
    # The difference of speeds that a bend needs changes its sign within a tenth of the radius, and the gain with it.
    assert gains[0] > 0 > gains[1]


# The residual grows with the step and the speed. At the filter's step the manual promises 1%.
@pytest.mark.parametrize(
    ("vehicle", "speed", "gauges", "joint_filter", "residual"),
    [("carrier", 15, 200, False, 0.005), ("carrier", 15, 200, True, 0.01), ("heavy", 2.5, 50, True, 0.005)],
)
def test_links_follow_a_slight_steering_as_the_band_does(vehicle, speed, gauges, joint_filter, residual):
    turn = {"speed": speed, "delta_v": speed / (0.7 * gauges), "duration": 5}
    runs = [
        grouser.run(vehicle, "steer", joint_filter=joint_filter, **turn),
        grouser.run(vehicle, "steer", tracks="band", **turn),
    ]
    links, band = (run.summary["result"]["yaw_rate"] for run in runs)
    # Links scrub to and fro faster than they slip here. Friction that turned with each scrub gave `carrier` a third.
    assert links == pytest.approx(band, rel=0.1)
    assert (np.diff(runs[0].series.loss_ground) > -1e-6).all()  # J of rounding
    assert runs[0].summary["energy_residual"] < residual


@pytest.mark.parametrize(
    ("vehicle", "tracks", "gauge", "gain"),
    [("carrier", "links", GAUGE, 0.76), ("carrier", "band", GAUGE, 0.77), ("heavy", "band", 2.85, 0.61)],
)
def test_the_turning_moment_falls_with_the_radius_as_in_trials(vehicle, tracks, gauge, gain):
    tight, most = turned(vehicle, tracks, 0.7, 1.25 / gain)
    for gauges in (4.6, 23, 46):
        radius, moment = turned(vehicle, tracks, 2.0, 2.0 / (gain * gauges))
        law = empirical_share(radius, gauge) / empirical_share(tight, gauge)
        # The law is a rough fit to many vehicles. Coulomb friction would be four to eight times too high.
        assert abs(moment / most - law) < 0.12 and 0.5 < moment / most / law < 2


@pytest.mark.parametrize("off", [COULOMB, {"vehicle.track.contact.shear_distance": 0}])
def test_without_it_a_wide_bend_takes_coulombs_moment(off):
    _, moment = turned("carrier", "band", 1.5, 0.1, set=off)
    # The closed form has an even pressure, where the end wheels of `carrier` carry less.
    assert moment == pytest.approx(FRICTION * WEIGHT * LENGTH / 4, rel=0.15)


@BOTH
def test_firm_regions_and_hard_obstacles_in_soil_turn_as_firm_ground_does(tracks):
    around = [[-30, -30], [30, -30], [30, 30], [-30, 30]]
    paved = {"soil": {"base": "dry-sand", "regions": [{"soil": {"kind": "firm"}, "polygon": around}]}}
    box = {"kind": "box", "at": -30, "length": 60, "width": 60, "height": 0.1}
    deck = {"soil": "clay", "ground": {"obstacles": [box]}}
    _, firm = turned("carrier", tracks, 2.0, 0.25, 4)
    for ground in (paved, deck):
        assert turned("carrier", tracks, 2.0, 0.25, 4, **ground)[1] == pytest.approx(firm, rel=0.02)


@BOTH
def test_pull_grows_with_slip_as_under_an_even_pressure(tracks):
    slips, distance = np.array([0.05, 0.2, 0.6]), 0.075
    changes = {"vehicle.track.contact.shear_distance": distance}
    run = grouser.run("carrier", "drawbar", tracks=tracks, slips=list(slips), passes=1, speed=3, set=changes)
    shares = np.array(run.summary["result"]["pull"]["pass_1"]) / (FRICTION * WEIGHT)
    slid = slips * LENGTH / distance
    # Five wheels stand in for the even pressure. Five equal loads with no lead give 0.1 less at 20% slip.
    np.testing.assert_allclose(shares, 1 + np.expm1(-slid) / slid, atol=0.05)


@pytest.mark.parametrize(
    ("tracks", "slope"), [("links", {"grade": 0.7}), ("band", {"grade": 0.7}), ("band", {"side_slope": 0.7})]
)
def test_a_shaken_vehicle_stands_as_still_as_under_coulomb_friction(tracks, slope):
    def drift(changes):
        simulation = grouser.Simulation("carrier", tracks=tracks, set=changes, **slope)
        gravity = simulation._model.tree.surroundings["gravity"]
        still, places = gravity.copy(), []
        for time in np.arange(0, 4, 0.01):
            gravity[...] = still + 0.3 * np.sin(2 * math.pi * time * np.array([3, 5, 7]))
            now = simulation.step(0.01)
            places.append([now["x"], now["y"]])
        return math.dist(np.mean(places[100:200], axis=0), np.mean(places[300:], axis=0))

    assert drift({}) < drift(COULOMB) + 1e-4  # m; building its grip up anew would take a thousand times that


@BOTH
def test_a_vehicle_stops_nearly_as_short_and_then_rocks_on_its_suspension_alone(tracks):
    def stop(changes):
        speeds = [[0, 8], [0.5, 8], [0.55, 0], [5, 0]]
        run = grouser.run("carrier", "straight", tracks=tracks, speed=speeds, set=changes)
        series, energy = run.series, run.summary["energy"]
        assert abs(energy["imbalance"]) < 0.01 * 0.5 * 11343 * 8**2
        turns = series.time.values[1:][np.diff(np.sign(series.speed.values)) != 0]
        return float(series.x.max() - series.x.interp(time=0.5)), turns[2] - turns[0]

    (way, period), (ideal_way, ideal_period) = stop({}), stop(COULOMB)
    assert ideal_way < way < 1.1 * ideal_way  # it rolls on while the pads slide their first 0.1 m
    assert period == pytest.approx(ideal_period, rel=0.05)  # a spring of mu W / K would add a sixth


def test_the_default_distance_scales_from_a_robot_to_a_tank(cli):
    robot, carrier, heavy = (
        cli("check", name, "--json").json["left_track"]["shear_distance"]
        for name in ("robot", "carrier", "heavy")
    )
    assert 0.5e-3 < robot < 2e-3
    assert heavy / carrier == pytest.approx(4.6**2 / 2.85 / (LENGTH**2 / GAUGE), rel=1e-3)
