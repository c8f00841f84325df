"""A run that does not do what was asked says so, and its figures do not depend on how it was recorded."""

import pytest
from vehicles import plain, write_bump

import grouser

WEAK = {"control.max_torque": "100 N m"}


@pytest.mark.parametrize(
    ("trial", "options", "warning"),
    [
        ("steer", {"speed": 0, "delta_v": 1, "set": WEAK}, "could not hold the speed difference"),
        ("straight", {"speed": 10, "coast": True, "set": WEAK}, "reached only"),
        ("straight", {"speed": 2, "distance": 100}, "of the 100 m asked for"),
        ("straight", {"speed": [[0, 1], [30, 2]]}, "before its table"),
        (
            "straight",
            {"speed": -2, "ground": {"kind": "harmonic", "amplitude": 0.1, "wavelength": 4}},
            "never met",
        ),
    ],
)
def test_a_shortfall_draws_a_warning(trial, options, warning):
    assert warning in " ".join(grouser.run("carrier", trial, duration=1.5, **options).summary["warnings"])


def test_a_bump_under_the_level_start_draws_a_warning_whose_remedy_works(tmp_path):
    ground = write_bump(tmp_path / "bump.txt", 0.05, 0.5, at=1.0)
    assert "starts_at" in grouser.run("robot", "straight", ground=ground, duration=0.1).summary["warnings"][0]
    moved = grouser.run(
        "robot", "straight", ground=ground, speed=3, distance=12, set={"ground.starts_at": "10 m"}
    )
    assert moved.summary["warnings"] == []
    assert moved.series.z.max() - moved.series.z[0] > 0.03


@pytest.mark.parametrize(("vehicle", "speed", "delta_v"), [("robot", 0.3, 0.03), ("carrier", 5, 0.1)])
def test_a_gentle_turn_gets_its_speed_difference_at_once(vehicle, speed, delta_v):
    mean = grouser.run(vehicle, "steer", speed=speed, delta_v=delta_v, duration=3).summary["mean"]
    assert mean["track_speed_right"] - mean["track_speed_left"] == pytest.approx(delta_v, rel=0.02)


def test_the_vertical_acceleration_does_not_depend_on_the_sample_rate():
    ground = {"kind": "harmonic", "amplitude": 0.03, "wavelength": 2}
    fine, coarse = (
        grouser.run("carrier", "straight", speed=5, duration=6, ground=ground, sample_rate=rate).summary[
            "result"
        ]
        for rate in (200, 10)
    )
    # The first and last samples stand for more of the run in a coarse record.
    assert coarse["vertical_acceleration_rms"] == pytest.approx(fine["vertical_acceleration_rms"], rel=0.02)


def test_a_vehicle_on_default_springs_stands_nearly_as_drawn():
    lifts = grouser.run(plain(), "equilibrium", duration=0.1).summary["result"]["wheel_lifts"]
    assert abs(sum(lifts.values()) / len(lifts)) < 0.01  # a seventh of the static travel


def test_a_light_leg_carries_the_vehicle_without_sinking_in():
    foot = {"kind": "box", "centre": [2.5, 0, -0.4], "size": [0.3, 0.3, 0.1], "contact": True}
    leg = {
        "parent": "hull",
        "joint": "fixed",
        "at": [2.5, 0, -0.4],
        "mass": 5,
        "size": [0.3, 0.3, 0.1],
        "shapes": foot,
    }
    simulation = grouser.Simulation(plain(bodies={"leg": leg}))
    assert simulation.channels["belly_force"] > 10e3
    assert simulation._model.skids[0].probes["depth"].max() < 0.002


def test_a_simulation_knows_its_speed_before_its_first_step():
    assert grouser.Simulation("carrier", speed=2).channels["speed"] == pytest.approx(2, rel=0.01)
