"""The carrier against statics, closed forms, its own energy balance and a halved step."""

import functools
import math

import numpy as np
import pytest

import grouser

G = 9.81
SLOPE = math.atan(0.6)


@functools.cache
def run(trial, **options):
    return grouser.run("carrier", trial, **options)


def drive_torque(summary):
    return summary["mean"]["sprocket_torque_left"] + summary["mean"]["sprocket_torque_right"]


def test_at_rest_the_ground_carries_the_weight_and_nothing_chatters():
    summary = run("equilibrium").summary
    assert summary["mass"] == pytest.approx(11342.86)
    assert summary["mean"]["ground_force"] == pytest.approx(11342.86 * G, rel=1e-4)  # it is still to 0.1 mm/s
    for side in ("left", "right"):
        assert summary["mean"][f"track_tension_{side}"] == pytest.approx(
            16e3, rel=0.005
        )  # the chore stops at 0.3 %
    assert summary["result"]["link_chatter"] < 1e-5  # chatter is several rad/s


def test_the_step_bound_is_close_to_where_links_start_to_chatter():
    summary = grouser.run(
        "carrier", "straight", speed=5, duration=6, step_scale=1.35, joint_filter=False
    ).summary
    assert summary["status"] == "diverged"


def test_the_top_run_hangs_as_a_catenary():
    """With limp hinges and no friction at rest, its sag is w L^2 / 8 H; at 2 % sag that is true to 0.2 %."""
    model = grouser.Simulation("carrier", set={"vehicle.track.link.hinge_stiffness": 0})._model
    links, wheels = model.running_gear.tracks[0].links, model.tree.motions["position"]
    x, _, z = links["position"].T
    span = (z > wheels[1, 2] - 0.1) & (x < wheels[1, 0] - 0.5) & (x > wheels[1, 0] - 3.4)
    tension = model.running_gear.tracks[0].joints["tension_integral"].copy()
    model.advance(1.0)
    least_tension = (model.running_gear.tracks[0].joints["tension_integral"] - tension)[span].min()
    assert 2 * np.polyfit(x[span], z[span], 2)[0] == pytest.approx(
        18.02 * G / 0.154 / least_tension, rel=0.01
    )


@pytest.mark.parametrize("speed", [5, 15])
def test_speed_is_held_from_the_first_instant_and_the_step_does_not_matter(speed):
    full, half = (run("straight", speed=speed, duration=5, step_scale=scale) for scale in (1, 0.5))
    assert (full.summary["status"], full.summary["tooth_skips"]) == ("ok", 0)
    np.testing.assert_allclose(full.series.speed, speed, rtol=0.01)
    assert drive_torque(half.summary) == pytest.approx(drive_torque(full.summary), rel=0.03)
    assert half.summary["step"] == full.summary["step"] / 2
    start, later = (
        full.series.pin_force_peak_left.sel(time=slice(*span)).max() for span in ((0, 0.5), (0.5, 5))
    )
    assert start < 1.1 * later  # no jolt


def test_air_drag_follows_its_law():
    series = run("straight", speed=15, duration=5, step_scale=1).series
    speed = float(series.speed.mean())
    assert series.loss_air[-1] == pytest.approx(0.5 * 1.225 * 4.5 * speed**3 * 5, rel=1e-3)


def test_a_turn_slips_as_a_skid_steer_must_and_the_step_does_not_matter():
    full, half = (
        run("steer", speed=5, delta_v=1, duration=5, step_scale=scale).summary for scale in (1, 0.5)
    )
    result, mean = full["result"], full["mean"]
    assert result["no_slip_radius"] == pytest.approx(5 * 2.159, rel=1e-3)
    assert result["radius"] > 1.1 * result["no_slip_radius"]
    assert mean["sprocket_torque_right"] > 0 > mean["sprocket_torque_left"]
    assert mean["slip_right"] > 0 > mean["slip_left"]
    for name in ("yaw_rate", "sprocket_torque_left", "sprocket_torque_right"):
        assert half["mean"][name] == pytest.approx(mean[name], rel=0.03)


def test_one_sided_steering_keeps_the_outer_track_at_speed():
    mean = run("steer", speed=4, delta_v=-1, turning="one-sided", duration=4).summary["mean"]
    assert (mean["track_speed_left"], mean["track_speed_right"]) == pytest.approx((4, 3), rel=0.002)


def test_a_pivot_takes_the_moment_of_coulomb_friction():
    """Every loaded link slides, so the friction on it is the coefficient times its load."""
    series = run("steer", speed=0, delta_v=2, duration=3).series.sel(time=slice(1.5, None))
    friction = np.hypot(series.link_friction_x_left, series.link_friction_y_left).sum()
    # The middle wheel's links lie near the track's own pivot point, where some of them stick.
    assert 0.9 < friction / (0.8 * series.link_ground_force_left.sum()) <= 1


def test_the_energy_residual_on_a_rough_road_is_small_and_shrinks_with_the_step(tmp_path):
    x = np.arange(0, 80, 0.25)
    np.savetxt(
        tmp_path / "road.irr",
        np.column_stack([x + 478, 583 + np.random.default_rng(1).normal(0, 0.004, len(x)).cumsum()]),
    )
    energies = [
        grouser.run(
            "carrier", "straight", speed=8, distance=50, ground=tmp_path / "road.irr", step_scale=scale
        ).summary["energy"]
        for scale in (1, 0.5)
    ]
    assert abs(energies[0]["imbalance"]) < 0.01 * energies[0]["drive_work"]
    assert abs(energies[1]["imbalance"]) < 0.6 * abs(energies[0]["imbalance"])  # at least first order
    assert all(value >= 0 for name, value in energies[0].items() if name.startswith("loss"))


def test_a_published_road_profile(public_data):
    road = public_data / "terrain" / "road_profile_1.txt"
    finished = grouser.run("carrier", "straight", ground=road, speed="30 km/h", distance=200)
    assert (finished.summary["status"], finished.summary["tooth_skips"]) == ("ok", 0)
    assert abs(finished.summary["energy"]["imbalance"]) < 0.01 * finished.summary["energy"]["drive_work"]
    profile, end = np.loadtxt(road), finished.series.isel(time=-1)
    fall = np.interp(478 + end.x, *profile.T) - profile[0, 1]
    assert end.z - finished.series.z[0] == pytest.approx(
        fall, abs=0.01
    )  # the suspension filters the last metres


@pytest.mark.parametrize("sign", [1, -1])
def test_braked_on_a_60_percent_grade_it_stands_still(sign):
    finished = run("straight", speed=0, grade=sign * 0.6)
    series = finished.series
    assert math.dist(*(series[["x", "y", "z"]].to_array()[:, end] for end in (0, -1))) < 2e-4
    assert series.ground_force.mean() == pytest.approx(11342.86 * G * math.cos(SLOPE), rel=1e-3)
    # The arm at which the brakes hold depends on the sprockets' phase, between the polygon's two radii.
    assert drive_torque(finished.summary) == pytest.approx(
        sign * 11342.86 * G * math.sin(SLOPE) * 0.2451, rel=0.04
    )
    assert series.pitch.mean() == pytest.approx(-sign * SLOPE, abs=0.06)  # the hull leans on its springs


def test_without_enough_friction_it_slides_as_coulomb_says():
    finished = run("straight", speed=0, grade=0.6, friction=0.5, duration=4)
    late = finished.series.sel(time=slice(1, None))
    expected = -G * (math.sin(SLOPE) - 0.5 * math.cos(SLOPE))
    assert np.polyfit(late.time, late.speed, 1)[0] == pytest.approx(
        expected, rel=0.005
    )  # air drag takes 0.15 %
    assert finished.summary["status"] == "ok"


def test_coasting_only_loses_energy():
    series = run("straight", speed=5, coast=True, duration=4).series
    assert (series.sprocket_torque_left == 0).all()
    assert (np.diff(series.kinetic_energy[::100]) < 0).all()


@pytest.mark.parametrize("against", ["s", "m"])
def test_speed_follows_a_table(against):
    speeds, no_slip = [[f"0 {against}", 2], [f"6 {against}", 4]], {"effects.shear_distance": False}
    series = grouser.run("carrier", "straight", speed=speeds, set=no_slip).series
    along = series.time if against == "s" else series.distance
    assert along[-1] == pytest.approx(6, abs=0.03)
    lag = np.interp(along, [0, 6], [2, 4]) - series.speed
    # The loop lags by a / (5 e) until its integral catches up, and by a seventh more for the spinning parts.
    assert np.abs(lag).max() < 1.33 / (5 * math.e) * 8 / 7


def test_a_taut_run_has_the_speed_ripple_of_a_ten_sided_polygon():
    track = {
        "link.hinge_stiffness": 0,
        "link.stiffness": 2e9,  # so that the stretched pitch still fits the teeth
        "sprocket.seat_radius": 0.0151,
        "contact.sprocket_stiffness": 3e8,
        "tension": 40e3,
    }
    changes = {f"vehicle.track.{key}": value for key, value in track.items()}
    simulation = grouser.Simulation("carrier", speed=0.1, set=changes | {"control.gain": 1e5})
    model, ratios, angles = simulation._model, [], []
    for _ in range(310):  # four teeth
        links, sprocket = model.running_gear.tracks[0].links["position"], model.tree.motions["position"][1]
        link = np.argmin(np.linalg.norm(links - sprocket - [-0.5, 0, 0.2], axis=1))
        before = links[link, 0] - sprocket[0]
        turned = simulation.step(0.02)["sprocket_rate_left"] * 0.02
        ratios.append((links[link, 0] - sprocket[0] - before) / turned)
        angles.append(10 * model.tree.motions["travel"][1])
    # The speed goes as the cosine over each tooth: 4.9 % from trough to crest, with a first harmonic of
    # 2 / (10^2 - 1). The run also sways, which the fit leaves out, and it does not leave quite level.
    mean, *harmonic = np.linalg.lstsq(
        np.column_stack([np.ones(310), np.cos(angles), np.sin(angles)]), ratios
    )[0]
    assert math.hypot(*harmonic) / mean == pytest.approx(2 / 99, rel=0.15)
