"""The preview driver on vehicles, and the slow turn against Coulomb's law."""

import math

import numpy as np
import pytest
import xarray
from skid_turn import PITCH, SIDES, SPACING, coulomb_turn, ground_loads
from wheeled import truck

import grouser
from grouser.control.route_following import longest_stable_delay
from grouser.files import library

SIDESTEP = [[0, 0], [5, 0], [15, 1], [150, 1]]


def follow(vehicle="carrier", **options):
    tracks = {"tracks": "band"} if vehicle == "carrier" else {}
    return grouser.run(vehicle, "route", **{"sample_rate": 50} | tracks | options)


def last_deviation(run, length):
    return float(abs(run.series.route_deviation.where(run.series.route_remaining < length)).max())


def test_the_carrier_keeps_to_a_circle_of_30_m_on_links():
    series = follow(route="circle", tracks="links", duration=10).series  # it has settled after 6 s
    assert abs(np.hypot(series.x, series.y - 30) - 30).max() < 0.3


def test_the_carrier_goes_round_a_circle_of_30_m_on_bands():
    run = follow(route="circle")
    result, series = run.summary["result"], run.series
    outside = np.hypot(series.x, series.y - 30).values - 30
    assert (run.summary["status"], result["finished"], run.summary["warnings"]) == ("ok", True, [])
    assert np.abs(outside).max() < 0.3
    assert series.route_deviation.values == pytest.approx(-outside, abs=3e-3)  # the polygon sags by 1 mm
    assert result["route_time"] == pytest.approx(60 * math.pi / 5, rel=0.01)  # slip changes the speed by less
    assert np.hypot(series.route_x, series.route_y - 30).values == pytest.approx(30)


def test_the_default_gain_is_stable_at_15_m_s_and_the_manuals_is_not():
    assert last_deviation(follow(route=SIDESTEP, speed=15, tracks="links"), 40) < 0.05  # of the 1 m sidestep
    manual = follow(route=SIDESTEP, speed=15, driver={"gain": 4, "trim": 0})
    assert last_deviation(manual, 150) > 1
    assert "is unstable" in manual.summary["warnings"][0]


def test_the_stability_limit_has_its_check_values():
    assert longest_stable_delay(4, 5, 2.5, 1) == pytest.approx(0.179546, abs=1e-6)
    assert longest_stable_delay(4, 9.3, 2.5, 1) > 0.1 > longest_stable_delay(4, 9.5, 2.5, 1)


def test_a_given_gain_acts_on_the_offset_after_the_delay():
    driver = {"gain": 1, "trim": 0, "delay": 0.3, "preview_time": 1.5}
    series = follow(route=SIDESTEP, speed=4, duration=4, driver=driver, sample_rate=200).series
    assert series.preview_offset[0] == pytest.approx(
        0.1, abs=0.01
    )  # 6 m ahead, on a slope of 1 in 10 from 5 m
    assert not series.delta_v_command[:59].any()
    # Its memory is 5 ms fine, and the offset changes by up to 0.5 m/s.
    assert series.delta_v_command.values[62:] == pytest.approx(series.preview_offset.values[2:-60], abs=5e-3)


@pytest.mark.parametrize("driveline", sorted(library.entries("drivelines").keys() - {"4x4"}))
def test_every_steering_transmission_holds_the_circle(driveline):
    assert follow(route="circle", driveline=driveline, duration=6).summary["result"]["max_deviation"] < 0.3


def test_a_friction_transmission_does_not_weave_at_speed():
    """A lever that is slow through its free travel keeps the whole metre of the sidestep going."""
    assert last_deviation(follow(route=SIDESTEP, speed=15, driveline="double-differential"), 40) < 0.2


@pytest.mark.parametrize(
    "vehicle", ["loader", truck(), truck(steering={"kind": "skid"})], ids=["frame", "wheels", "skid"]
)
def test_wheeled_vehicles_settle_onto_the_circle(vehicle):
    series = follow(vehicle, route="circle", duration=24).series.sel(time=slice(20, None))
    assert abs(np.hypot(series.x, series.y - 30) - 30).max() < 0.15


def test_speeds_at_points_change_at_an_even_rate():
    series = follow(route=[[0, 0, 2], [30, 0, 8], [60, 0, 0]]).series
    # 1 m/s2 up. The speed control follows a ramp without a lasting error.
    assert series.speed.interp(time=[2, 4]).values == pytest.approx([4, 6], rel=0.02)
    assert series.speed[-1] < 0.6
    assert series.x[-1] == pytest.approx(60, abs=0.05)


def test_on_a_grade_the_stored_line_lies_in_the_frame_of_x_and_y():
    series = follow(route=[[0, 0], [20, 0]], grade=0.4, speed=4).series
    assert series.route_x[-1] == pytest.approx(20 / math.hypot(1, 0.4))
    assert series.x[-1] == pytest.approx(float(series.route_x[-1]), abs=0.1)  # one sample


def test_a_route_that_crosses_itself_is_driven_in_order():
    points = [[0, 0], [40, 0], [40, 20], [20, 20], [20, -15]]
    run = follow(route={"points": points, "corner_radius": 10}, speed=5)
    assert run.summary["result"]["finished"]
    assert 0 < np.diff(run.series.route_distance).min() <= np.diff(run.series.route_distance).max() < 0.15


def test_a_vehicle_that_cannot_follow_says_so():
    sliding = follow(route="circle", friction=0.05, speed=8).summary
    assert (sliding["status"], sliding["result"]["finished"]) == ("off_route", False)
    assert math.dist(sliding["stop"]["position"], (0, 30)) > 39
    wall = {"obstacles": [{"kind": "step", "at": 5, "height": 3}]}
    assert follow(route=SIDESTEP, ground=wall, friction=0.2).summary["status"] == "stuck"
    assert follow(route="circle", duration=1).summary["warnings"][0].startswith("The run ended after 4.9")


def test_a_run_folder_repeats_an_areas_route(cli, tmp_path):
    first = cli(
        "run",
        "carrier",
        "route",
        "--ground",
        "proving-ground",
        "--route",
        "sand-pit",
        "--tracks",
        "band",
        "--sample-rate",
        "20",
        "--out",
        "a",
        "--json",
    ).json
    assert first["result"]["finished"]
    assert cli("run", "a", "--out", "b", "--json").json["result"] == first["result"]
    with xarray.open_dataset(tmp_path / "a/series.nc") as series:
        assert series.route_x.dims == series.route_y.dims == ("route_point",)
        assert series.sinkage.where(series.x < 5).max() < 0.01 < series.sinkage.where(series.x > 20).max()


def test_a_slow_turn_agrees_with_coulomb_friction_under_the_wheels():
    run = grouser.run("carrier", "steer", speed=1, delta_v=0.3, duration=8, effects=False)
    result, series = run.summary["result"], run.series.sel(time=slice(4, None))
    loads = ground_loads(series)
    for side, under in zip(SIDES, loads, strict=True):  # the middle wheels feel no pull of the track
        on_wheels = series[f"wheel_load_{side}"].mean("time").values[2:5]
        assert under[1:4] == pytest.approx(on_wheels + 18.02 * 9.81 * SPACING / PITCH, rel=0.03)
    names = ("yaw_rate", "sprocket_torque_left", "sprocket_torque_right")
    # Point loads stand for links 0.38 m wide, and the running gear's own losses are left out.
    assert [result[name] for name in names] == pytest.approx(coulomb_turn(series, loads), rel=0.05)
    assert result["slip_left"] < 0 < result["slip_right"]
    assert result["radius"] / result["no_slip_radius"] == pytest.approx(
        result["no_slip_yaw_rate"] / result["yaw_rate"],
        rel=0.02,  # the mean slip
    )
