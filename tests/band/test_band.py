"""The band, against closed forms, conservation laws and links."""

import math
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import grouser
from grouser.numerics.values import Vec
from grouser.numerics.vectors import dot, norm
from grouser.running_gear.band.path import outward, tangent
from grouser.running_gear.band.unit import BandTrack

ROUGH = {"roughness": {"iso_class": "D", "seed": 1}}


def band(vehicle, trial="straight", **options):
    run = grouser.run(vehicle, trial, tracks="band", **options)
    assert run.summary["status"] == "ok"
    return run


def over(**obstacle):
    return {"obstacles": [{"at": 3, **obstacle}]}


@given(st.floats(-math.pi, math.pi), st.floats(1.01, 5), st.floats(0, 1), st.floats(0, 1))
def test_a_span_touches_both_of_its_circles(angle, distance, first, second):
    end = Vec(math.cos(angle), 0.0, math.sin(angle)) * distance
    along, length = tangent(Vec(0.0, 0.0, 0.0), first, end, second)
    assert norm(along) == approx(1)
    assert norm(outward(along) * first + along * length - end - outward(along) * second) < 1e-12
    assert dot(along, end) > 0


@pytest.mark.parametrize(
    ("vehicle", "tension", "step"),
    [("carrier", 16e3, 5e-3), ("heavy", 70e3, 5e-3), ("crawler", 25e3, 1e-2 / 3), ("robot", None, 2.5e-3)],
)
def test_each_sample_stands_on_its_weight_at_its_tension_and_a_long_step(vehicle, tension, step):
    summary = band(vehicle, "equilibrium", duration=0.5).summary
    assert summary["warnings"] == []
    assert summary["step"] == approx(step)
    assert summary["mean"]["ground_force"] == approx(summary["mass"] * 9.81, rel=1e-3)
    if tension:  # settling stops within 0.3%, and friction then shifts it a little
        assert summary["mean"]["track_tension_left"] == approx(tension, rel=0.01)


def test_it_agrees_with_links_in_mass_wheel_loads_and_turning():
    """The limits are those that the manual promises."""
    runs = [
        grouser.run("carrier", "steer", tracks=tracks, speed=5, delta_v=[(1, 0), (1.5, 1)], duration=4)
        for tracks in ("band", "links")
    ]
    ours, theirs = (run.series.wheel_load_left.sel(time=slice(0, 0.9)).mean("time").values for run in runs)
    np.testing.assert_allclose(ours[1:], theirs[1:], rtol=0.05)  # the road wheels; the first is the idler
    assert runs[0].summary["mass"] == approx(runs[1].summary["mass"])
    assert float(runs[0].series.yaw_rate[-40:].mean()) == approx(
        float(runs[1].series.yaw_rate[-40:].mean()), rel=0.1
    )


def test_its_mass_turns_with_the_sprocket():
    """Without losses, force = (mass + the tracks' mass + each wheel's J / r^2) x acceleration."""
    lossless = {"vehicle.track.band.resistance": 0, "vehicle.track.band.resistance_per_speed": 0}
    run = band("carrier", throttle=0.1, duration=3, air_density=0, set=lossless)
    radius = 10 * 0.154 / (2 * math.pi)
    turning = 127 * 18.02 + 2 * (1.283 / radius**2 + 1.12 / 0.255**2 + 5 * 2.16 / 0.305**2)
    force, mass = 0.1 * run.summary["mass"] * 9.81, run.summary["mass"] + turning
    late = run.series.sel(time=slice(1, 2.9))
    assert np.polyfit(late.time, late.speed, 1)[0] == approx(
        force / mass, rel=0.005
    )  # `turning` is 19% of it


def test_speeding_its_bands_up_in_flight_turns_the_hull_by_their_angular_momentum():
    """The change is that of the tracks and wheels, over the vehicle's inertia in pitch; see docs/theory/band.md."""
    cliff = {"obstacles": [{"kind": "step", "at": 6, "height": -200}]}
    speeds = [[0, 12], [1.8, 12], [2.8, 18]]
    changes = {}
    for tracks in ("band", "links"):
        options = {"tracks": tracks, "air_density": 0, "duration": 4.6, "speed": speeds, "ground": cliff}
        series = grouser.run("carrier", "straight", **options).series
        before, after = (series.sel(time=span) for span in (slice(1, 1.8), slice(3.6, 4.6)))
        changes[tracks] = (
            np.polyfit(after.time, after.pitch, 1)[0] - np.polyfit(before.time, before.pitch, 1)[0]
        )
    # Links change the shape of their loop as they speed up, by a tenth of its area, and the band does not.
    assert changes["band"] == approx(changes["links"], rel=0.1)
    assert changes["band"] < -0.2  # the sprockets and wheels alone would give -0.075 rad/s


def test_coasting_down_takes_the_internal_resistance_that_the_file_gives():
    given = {"vehicle.track.band.resistance": 0.05, "vehicle.track.band.resistance_per_speed": 0}
    run = band("carrier", speed=3, coast=True, duration=10, air_density=0, set=given)
    first, last = run.series.isel(time=0), run.series.isel(time=-1)
    resistance = 0.05 * run.summary["mass"] * 9.81
    assert float(last.distance) == approx(float(first.kinetic_energy) / resistance, rel=0.01)
    assert abs(float(last.speed)) < 1e-3


@pytest.mark.parametrize(("grade", "holds"), [(0.45, True), (0.55, False)])
def test_it_holds_on_a_grade_up_to_its_friction(grade, holds):
    travel = float(band("carrier", speed=0, grade=grade, friction=0.5, duration=3).series.distance[-1])
    sliding = 0.5 * 9.81 * (grade - 0.5) / math.hypot(1, grade) * 3**2
    # While the wheels share out their grip anew it gives by 3 mm, and on links by 4 mm.
    assert travel < 5e-3 if holds else travel == approx(sliding, rel=0.05)


def test_it_bridges_a_gap_that_each_wheel_would_fall_into():
    run = band("carrier", speed=1, duration=8, ground=over(kind="gap", length=0.9))
    assert float(run.series.x[-1]) > 7.8
    assert float(np.abs(run.series.pitch).max()) < math.radians(4)


@pytest.mark.parametrize(("height", "friction", "climbs"), [(0.6, 0.8, True), (0.9, 0.2, False)])
def test_it_climbs_a_step_with_its_approach_run_if_it_grips(height, friction, climbs):
    """Its road wheels are 0.365 m in radius with the track, and its sprocket's centre is 0.66 m up."""
    ground = over(kind="step", height=height)
    run = grouser.run(
        "carrier", "straight", tracks="band", speed=1, duration=10, ground=ground, friction=friction
    )
    assert float(run.series.z[-1] - run.series.z[0]) == approx(height * climbs, abs=0.05)
    assert run.summary["energy_residual"] < 0.02  # impacts at a step of 5 ms


def test_it_does_not_bounce_off_a_wall_ever_faster():
    run = grouser.run(
        "carrier", "straight", tracks="band", speed=1, duration=3, ground=over(kind="step", height=2)
    )
    assert float(run.series.speed.min()) > -0.6  # it met the wall at 1 m/s


@pytest.mark.parametrize("soil", ["firm", "clay"])
def test_the_energy_balances_on_rough_ground_and_the_ground_gives_none_back(soil):
    run = band("carrier", "steer", speed=6, delta_v=1, duration=5, ground=ROUGH, soil=soil)
    assert run.summary["energy_residual"] < 0.005
    assert not any("from nowhere" in warning for warning in run.summary["warnings"])
    for loss in (run.series.loss_ground, run.series.loss_band):
        assert (np.diff(loss[::100]) > 0).all()


def test_halving_the_step_changes_little():
    coarse, fine = (
        band("carrier", "steer", speed=4, delta_v=1, duration=4, soil="dry-sand", step_scale=scale).summary[
            "mean"
        ]
        for scale in (1, 0.5)
    )
    for name in ("yaw_rate", "sinkage", "thrust_right", "sprocket_torque_right"):
        assert coarse[name] == approx(fine[name], rel=0.02)


def test_on_soil_thrust_carries_the_resistance_and_a_second_pass_meets_the_rut():
    run = band("carrier", "drawbar", soil="dry-sand", slips=0.2, passes=2, air_density=0)
    result, mean = run.summary["result"], run.series.isel(time=slice(-60, -5)).mean("time")
    pushed = mean.thrust_left + mean.thrust_right - mean.resistance_left - mean.resistance_right
    assert float(pushed) == approx(float(mean.drawbar_pull), rel=0.01)
    assert float(mean.slip_left) == approx(0.2, abs=0.01)
    assert result["resistance"]["pass_2"][0] < 0.5 * result["resistance"]["pass_1"][0]


def test_a_snapshot_continues_bit_for_bit_and_random_commands_stay_finite():
    simulation = grouser.Simulation("carrier", tracks="band", soil="dry-sand", ground=ROUGH)
    commands = np.random.default_rng(3).uniform(-1, 1, (20, 2)) * (10, 5)

    def drive():
        return [simulation.step(0.5, speed=speed, delta_v=delta_v) for speed, delta_v in commands][-1]

    drive()
    saved, first = simulation.snapshot(), drive()
    simulation.restore(saved)
    np.testing.assert_equal(drive(), first)
    assert abs(first["energy_imbalance"]) < 0.005 * first["drive_work"]
    assert all(-1 <= first[f"slip_{side}"] <= 1 for side in ("left", "right"))


def test_a_driveline_drives_it():
    summary = band("carrier", speed=5, duration=2, driveline="double-differential").summary
    assert summary["mean"]["speed"] == approx(5, rel=0.02)
    assert summary["energy_residual"] < 1e-3


def test_check_draws_the_band(cli, tmp_path):
    found = cli("check", "carrier", "--set", "tracks=band", "--drawing", "band.svg", "--json").json
    assert found["left_track"]["band_length"] == approx(63 * 0.154)
    assert "left band" in (tmp_path / "band.svg").read_text()


def test_a_mass_matrix_that_is_kept_while_joints_hardly_move_changes_no_result():
    ends, renewals = [], []
    for travel in (0.0, BandTrack.factor_travel):
        with mock.patch.object(BandTrack, "factor_travel", travel):
            road = {"roughness": {"iso_class": "B"}}
            simulation = grouser.Simulation("carrier", tracks="band", ground=road, speed=5.0)
        simulation.step(2.0, delta_v=0.3)
        ends.append(simulation.step(6.0))
        factors = next(t for t in simulation._model.compiled.state_tables() if t.name == "factors")
        renewals.append(len({simulation.step(0.005) and factors.slots.tobytes() for _ in range(100)}))
    assert renewals[0] == 100 and 10 < renewals[1] < 100
    for name in ("yaw", "drive_work", "acceleration_z_rms", "thrust_left"):
        assert ends[1][name] == pytest.approx(ends[0][name], rel=1e-3), (
            name
        )  # the limit set for this shortcut
    assert abs(ends[1]["energy_imbalance"]) < 0.01 * ends[1]["drive_work"]


def test_reading_a_band_more_often_does_not_renew_its_mass_matrix_sooner():
    often, once = (grouser.Simulation("carrier", tracks="band", speed=3.0) for _ in range(2))
    for _ in range(40):
        end = often.step(0.025, speed=4.0, delta_v=0.5)
    assert end["yaw"] == once.step(1.0, speed=4.0, delta_v=0.5)["yaw"]
