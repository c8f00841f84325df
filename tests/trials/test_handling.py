"""The trials circle and lane-change, and the driver of steered wheels."""

import functools
import math

import numpy as np
import pytest
from bicycle import GAUGE, GENTLE, PLAIN, bend, bicycle_terms, loaded_truck, plain_gradient

import grouser
from grouser.trials.handling.bicycle import bicycle_gradient
from grouser.trials.handling.lanes import lanes_for
from grouser.trials.handling.outline import PlanOutline


@functools.cache
def circle_of(x, is_plain):
    """The plain model is for small angles, so its truck gets a wide circle."""
    truck, radius = (loaded_truck(x, **PLAIN), 100) if is_plain else (loaded_truck(x), 50)
    return grouser.run(truck, "circle", radius=radius, until=GENTLE, sample_rate=20)


def strays(vehicle, route, speed, **options):
    summary = grouser.run(vehicle, "route", route=route, speed=speed, sample_rate=20, **options).summary
    assert summary["status"] == "ok"
    return summary["result"]["max_deviation"]


def test_the_bicycle_model_has_its_check_value():
    loads = 5700 * 9.81 * np.array([1.8, 1.5]) / 3.3
    assert plain_gradient(loads, (2.4e5, 2.6e5)) == pytest.approx(0.029327, abs=1e-6)


@pytest.mark.parametrize("x", [0.8, -0.8])
def test_on_plain_tires_the_gradient_is_that_of_the_bicycle_model(x):
    run = circle_of(x, True)
    result, plain = run.summary["result"], bicycle_terms(run).plain
    # The summary has the run's own loads, which the hull's pitch on its tires shifts a little.
    assert result["bicycle_gradient"] == pytest.approx(plain, rel=0.02)
    assert result["understeer_gradient"] == pytest.approx(plain, rel=0.1)


def test_the_bicycle_model_counts_a_tandem_and_leaves_out_a_trailer():
    truck = loaded_truck(0.0)
    front, rear = truck["wheels"]["axles"]
    truck["wheels"]["axles"] = [front, rear | {"x": -1.3}, rear | {"x": -2.7}]
    for vehicle, axles in ((truck, ([0, 1], [2, 3, 4, 5])), ("truck-and-trailer", ([0, 1], [2, 3]))):
        model = grouser.Simulation(vehicle)._model
        loads = np.repeat([30e3, 12e3, 12e3], 2)
        slopes = np.array(
            [
                w.tire.road_grip(load).cornering_stiffness
                for w, load in zip(model.vehicle.wheels, loads, strict=True)
            ]
        )
        plain = plain_gradient(*([each[axle].sum() for axle in axles] for each in (loads, slopes)))
        assert bicycle_gradient(model, loads) == pytest.approx(plain)  # an even tandem acts at its middle


@pytest.mark.parametrize("x", [0.8, -0.8])
def test_a_truck_understeers_with_its_load_forward_and_oversteers_with_it_aft(x):
    run = circle_of(x, False)
    gradient, terms = run.summary["result"]["understeer_gradient"], bicycle_terms(run)
    assert gradient * x > 0
    # The model is for small angles and has no drive forces. With the load aft its terms nearly cancel, so the
    # tolerance is a tenth of their sizes together.
    assert gradient == pytest.approx(sum(terms), abs=0.1 * np.abs(terms).sum())


def test_the_roll_gradient_is_that_of_the_springs():
    """The hull on its struts, on tires. The wheels' own mass is left out, which is 7% of the whole."""
    run = circle_of(0.8, True)
    loads = 11000 * np.array([0.7, 0.3]) / 2
    stiffness = sum(1 / (1 / (loads * (math.tau * 1.3) ** 2) + 1 / 9e5)) * GAUGE**2 / 2
    moment = 11000 * 9.81 * (0.95 + 0.625)
    assert run.summary["result"]["roll_gradient"] == pytest.approx(moment / (stiffness - moment), rel=0.1)


def test_on_ice_the_limit_is_a_slide_at_the_tires_friction():
    run = grouser.run(loaded_truck(0.0), "circle", friction=0.15, radius=20, sample_rate=20)
    result, tire = run.summary["result"], run._model.vehicle.wheels[0].tire
    assert (run.summary["status"], result["limited_by"]) == ("ok", "slide")
    # The drive takes a little of the grip.
    assert result["lateral_limit"] == pytest.approx(0.15 * 9.81 * tire.road_grip(tire.load).across, rel=0.1)


def test_a_tall_stiff_truck_lifts_a_wheel_short_of_its_static_threshold():
    truck = loaded_truck(0.0, 2.4)
    for axle in truck["wheels"]["axles"]:
        axle["frequency"] = 4
    result = grouser.run(truck, "circle", radius=20, sample_rate=20).summary["result"]
    threshold = 9.81 * GAUGE / 2 / (2.4 * 11000 / 11840 + 0.6)
    assert result["limited_by"] == "wheel lift"
    assert (
        0.75 * threshold < result["lateral_limit"] < threshold
    )  # its roll moves the load outward by a fifth


def test_a_weak_truck_is_limited_by_its_power():
    run = grouser.run(loaded_truck(0.0) | {"power": "20 kW"}, "circle", radius=20, sample_rate=20)
    result = run.summary["result"]
    assert result["limited_by"] == "power"
    # It takes 1.5% of the weight to roll and as much to gain speed, and a little for the air and the turn.
    assert 0.8 < result["speed_at_limit"] * 0.03 * run.summary["mass"] * 9.81 / 20e3 < 1


def test_tracks_have_a_roll_gradient_but_no_understeer_gradient():
    run = grouser.run("carrier", "circle", tracks="band", radius=15, until=GENTLE, sample_rate=20)
    assert run.summary["result"]["understeer_gradient"] is None
    assert run.summary["result"]["bicycle_gradient"] is None
    assert run.summary["result"]["roll_gradient"] > 0
    assert run.summary["result"]["lateral_limit"] is None
    assert "No lateral limit" in " ".join(run.summary["warnings"])
    assert run._curves()[0].title.startswith("Yaw gain")


@pytest.mark.parametrize(
    ("vehicle", "trial", "options", "problem"),
    [
        ("quarter-car", "circle", {}, "has no steering"),
        ("quarter-car", "lane-change", {}, "has no steering"),
        ("loader", "circle", {"radius": 3}, "too tight for the vehicle; give at least"),
        ("loader", "circle", {"grade": 0.1}, "no effect in the trial"),
        ("loader", "circle", {"driver": {"easing": 1}}, "no effect unless the driver anticipates"),
        ("carrier", "route", {"driver": {"anticipates": False}}, "no effect on skid steering"),
    ],
)
def test_what_cannot_be_tried_is_refused(vehicle, trial, options, problem):
    with pytest.raises(grouser.InputError, match=problem):
        grouser.run(vehicle, trial, **options)


@pytest.mark.parametrize("x", [0.8, -0.8])
def test_the_driver_holds_a_truck_to_its_line_at_0_4_g(x):
    truck, speed = loaded_truck(x, 0.6), math.sqrt(0.4 * 9.81 * 30)
    assert strays(truck, "circle", speed, duration=5) < 0.05  # it starts in the turn
    assert strays(truck, bend(30, speed), speed) < 0.3


def test_without_anticipation_it_runs_wide():
    assert strays(loaded_truck(0.0), "circle", 8.6, duration=4, driver={"anticipates": False}) > 0.6


def test_slow_steering_does_not_make_the_driver_weave():
    assert strays(loaded_truck(0.0), bend(30, 9), 9, set={"vehicle.wheels.steering.time": 5}) < 0.4


def test_the_driver_does_not_rock_a_tall_truck():
    truck = loaded_truck(0.0, 2.4)
    for axle in truck["wheels"]["axles"]:
        axle["frequency"] = 4  # so that it sways on its tires, with little damping
    route = [[0, 0], [5, 0], [15, 0.3], [60, 0.3]]
    lock = grouser.run(truck, "route", route=route, speed=4, sample_rate=20).series.wheel_lock.values
    assert np.ptp(lock[-50:]) < 0.25 * np.ptp(lock)  # fed by the driver, the sway would grow


def test_an_articulated_frame_does_not_hunt_at_a_walk():
    lock = grouser.run("loader", "route", route=bend(20, 2), speed=1.5, sample_rate=20).series.wheel_lock
    assert np.abs(np.diff(lock)).sum() < 1  # into the bend and out of it takes 0.5


def test_a_turn_that_cannot_be_held_starts_straight():
    dry, icy = (
        grouser.run(loaded_truck(0.0), "route", speed=10, friction=mu, duration=0.1) for mu in (0.8, 0.1)
    )
    assert [run.summary["result"]["started_in_turn"] for run in (dry, icy)] == [True, False]
    series = icy.series
    assert abs(series.yaw[0]) < 1e-6
    assert abs(series.wheel_lock[0]) < 1e-6


def test_a_side_counts_only_where_it_is_within_a_lane():
    entry = lanes_for(2.0)[0]
    assert [lane.width for lane in lanes_for(2.0)] == pytest.approx([2.45, 2.65, 2.85])
    box = np.array([3 + 1j, -3 + 1j, -3 - 1j, 3 - 1j])
    poses = np.array([20 + box, 30 + box * np.exp(0.1j), 45 + 9j + box])[:, None]
    # Turned about a point on the lane's end, its left side leaves the lane at 1 / cos, but its tail swings further.
    tail = 3 * math.sin(0.1) + math.cos(0.1)
    assert entry.clearances(poses) == pytest.approx([0.225, 1.225 - tail, math.inf])
    # With only its rear left corner still in the lane, the right one no longer counts.
    assert entry.clearances((33 + box * np.exp(0.1j))[None, None]) == pytest.approx([0.521], abs=1e-3)


def test_the_outline_bends_with_a_frame():
    run = grouser.run("loader", "steer", duration=3, sample_rate=20)
    front, motions = (
        PlanOutline(run._model.vehicle).corners(run._record.values)[-1, 1],
        run._model.tree.motions,
    )
    axis = motions["rotation"][run._model.vehicle.steering_geometry.frame_joint, 0]
    assert np.angle(front[0] - front[1]) == pytest.approx(math.atan2(axis[1], axis[0]), abs=0.01)  # its roll


def test_the_lane_change_finds_a_limit_that_falls_with_grip():
    search = {"lowest": 6.4, "resolution": 2, "driver": {"easing": 0.7}, "sample_rate": 50}
    dry, icy = (grouser.run(loaded_truck(0.0), "lane-change", friction=mu, **search) for mu in (0.8, 0.2))
    result = dry.summary["result"]
    assert result["vehicle_width"] == pytest.approx(GAUGE + 0.39)
    assert icy.summary["result"]["speed_limit"] < result["speed_limit"] < result["fails_at"]
    assert result["limited_by"].endswith("lane")
    assert 0 <= result["clearance"] < 0.05 * result["vehicle_width"] + 0.125  # the entry lane's whole margin
    assert [curves.title[:20] for curves in dry._curves()[:2]] == ["Lanes and swept body"] * 2
    line = dry.series
    for lane in lanes_for(2.0):  # the lanes lie on the straights of the library's route
        assert np.interp([lane.start, lane.end], line.route_x, line.route_y) == pytest.approx(
            lane.middle, abs=1e-6
        )


def test_links_warn_that_their_guide_teeth_lessen_the_roll():
    summary = grouser.run("carrier", "circle", radius=15, until=GENTLE, sample_rate=20).summary
    assert any("the roll gradient is too low" in warning for warning in summary["warnings"])
