"""Vehicles with a driveline, and rigs, as users run them."""

import json

import numpy as np
import pytest
from bench import SYSTEMS
from pytest import approx

import grouser

TWIN_MOTORS = """
[shafts]
left.inertia = "0.02 kg m2"
right.inertia = "0.02 kg m2"
[motors]
motor_left = { shaft = "left", torque = 25, power = 200, top_speed = 30, command = "direction * throttle - steering" }
motor_right = { shaft = "right", torque = 25, power = 200, top_speed = 30, command = "direction * throttle + steering" }
[brakes]
brake_left = { shaft = "left", capacity = 20 }
brake_right = { shaft = "right", capacity = 20 }
[outputs]
output_left = { shaft = "left", side = "left", stiffness = 800, damping = 3 }
output_right = { shaft = "right", side = "right", stiffness = 800, damping = 3 }
"""


def after(simulation, duration, **controls):
    """Means over the last half second."""
    simulation.step(duration - 0.5, **controls)
    return simulation.step(0.5)


@pytest.mark.parametrize("name", SYSTEMS)
def test_carrier_pulls_away_shifts_turns_stops_and_pivots(name):
    simulation = grouser.Simulation("carrier", driveline=name)
    going = after(simulation, 4, speed=4.0)
    assert going["gear"] > 1
    assert going["speed"] == approx(4, rel=0.1)
    assert after(simulation, 2.5, speed=2.5, steering=1)["yaw_rate"] > 0.2
    assert after(simulation, 2.5, steering=-1)["yaw_rate"] < -0.2
    stopped = after(simulation, 3, speed=0, steering=0)
    assert (stopped["left_speed"], stopped["right_speed"]) == approx((0, 0), abs=1e-6)
    assert abs(stopped["speed"]) < 0.1  # the hull still rocks on its springs
    pivoting = after(simulation, 3, gear="N", throttle=0.6, steering=1)
    if name in SYSTEMS[3:]:
        assert pivoting["yaw_rate"] > 0.3
        assert pivoting["track_speed_left"] < -0.2 and pivoting["track_speed_right"] > 0.2
        assert abs(pivoting["speed"]) < 0.3 * pivoting["yaw_rate"]  # about a point well within the tracks
    else:
        assert abs(pivoting["yaw_rate"]) < 0.01
    assert abs(pivoting["energy_imbalance"]) < 0.005 * pivoting["drive_work"]
    assert simulation.tooth_skips == 0


def test_regenerative_steering_takes_less_power_than_brake_steering():
    def turn(name):
        summary = grouser.run("carrier", "steer", driveline=name, speed=2, delta_v=1, duration=5).summary
        assert summary["result"]["no_slip_radius"] == approx(2.159 * 2, rel=0.03)
        return summary["mean"]

    braked = turn("clutch-brake")
    for name in ("controlled-differential", "double-differential", "hydrostatic"):
        assert turn(name)["engine_power"] < 0.8 * braked["engine_power"]


def test_brakes_hold_on_a_steep_grade():
    run = grouser.run("carrier", "straight", driveline="planetary", speed=0, grade="60%", duration=3)
    assert run.summary["result"]["distance"] < 0.002
    assert abs(run.series["brake_left_slip"]).max() < 1e-6


def test_gearbox_does_not_hunt_on_a_grade():
    """162 kW cannot lift 11.3 t up 30 % faster than 4.5 m/s, and third gear's torque cannot at all."""
    run = grouser.run("carrier", "straight", driveline="maybach", throttle=1, grade="30%", duration=9)
    assert run.series["gear"].max() == 2 and np.diff(run.series["gear"]).min() == 0
    assert 3.7 < run.series["speed"][-1] < 4.5


@pytest.mark.parametrize("controls", [{"throttle": 1, "grade": "30%"}, {"coast": True, "speed": 5}])
def test_run_starts_at_its_speed_even_if_the_engine_cannot_keep_it(controls):
    options = {"speed": 3} | controls
    run = grouser.run("robot", "straight", driveline="maybach", duration=0.1, **options)
    assert float(run.series["speed"][0]) == approx(options["speed"], rel=0.02)  # the teeth's ripple


def test_driver_does_not_start_faster_than_the_gear_goes():
    run = grouser.run("robot", "straight", driveline="maybach", gear="R", duration=0.5)
    assert run.series["crank_speed"].max() < 1.05 * 3000 * np.pi / 30  # where the governor cuts the fuel
    assert [warning[:34] for warning in run.summary["warnings"]] == ["The drive could not hold the speed"]


def test_pedals_keep_reverse():
    run = grouser.run("robot", "straight", driveline="maybach", speed=-0.3, throttle=0.5, duration=1)
    assert run.series["gear"].max() == -1 and run.series["speed"].max() < -0.25


def test_pivot_in_neutral_is_braked_on_a_grade_and_its_creep_is_told():
    run = grouser.run(
        "robot", "steer", driveline="hydrostatic", speed=0, delta_v=0.2, grade="30%", duration=3
    )
    assert abs(run.series["speed"]).max() < 1  # rolling freely, it would reach 8 m/s
    assert "could not hold the speed" in run.summary["warnings"][0]


def test_accelerate_in_one_gear(cli):
    top = cli("check", "robot", "--driveline", "maybach", "--json").json["gears"][3]["straight"]
    run = grouser.run("robot", "accelerate", driveline="maybach", gear=2, duration=4)
    assert top < run.summary["result"]["top_speed"] < 1.07 * top  # the governor's 5 %, and some overshoot


def test_accelerate_from_the_command_line(cli, tmp_path):
    arguments = ("carrier", "accelerate", "--driveline", "maybach", "--speed", "30 km/h", "--duration", "12")
    summary = cli("run", *arguments, "--out", "run", "--json").json
    result = summary["result"]
    # Neither the engine's power nor the ground's friction can be beaten, and neither is far off.
    least_time = 0.5 * summary["mass"] * (30 / 3.6) ** 2 / 162e3
    assert least_time < result["time_to_speed"] < 3 * least_time
    least_distance = result["braking_speed"] ** 2 / (2 * 0.9 * 9.81)
    assert least_distance < result["stopping_distance"] < 2 * least_distance
    assert 200 < result["fuel"] * 1e3 / (summary["energy"]["drive_work"] / 3.6e6) < 260  # g/kWh at the crank
    assert summary["energy_residual"] < 0.005
    flows = summary["power_flow"]
    from_engine = sum(flow["power"] for flow in flows if flow["from"] == "engine")
    assert 0.8 < from_engine * summary["simulated_time"] / summary["energy"]["drive_work"] <= 1
    assert "Power flow" in (tmp_path / "run/report.html").read_text(encoding="utf-8")


def test_own_electric_driveline_and_its_resolved_scenario(cli, tmp_path):
    (tmp_path / "twin.toml").write_text(TWIN_MOTORS)
    arguments = (
        "robot",
        "steer",
        "--driveline",
        "twin.toml",
        "--speed",
        "-0.6",
        "--delta-v",
        "0.3",
        "--duration",
        "5",
    )
    first = cli(
        "run", *arguments, "--set", "driveline.motors.motor_left.efficiency=0.7", "--out", "run", "--json"
    ).json
    mean = first["mean"]
    assert (mean["track_speed_left"], mean["track_speed_right"]) == approx((-0.75, -0.45), abs=0.03)
    (tmp_path / "twin.toml").unlink()
    assert cli("run", "run", "--out", "again", "--json").json["mean"] == mean


def test_snapshot_holds_the_driveline_and_controls_go_back_to_the_driver():
    simulation = grouser.Simulation("robot", driveline="hydrostatic", speed=1.0)
    saved = simulation.snapshot()
    first = simulation.step(0.5, throttle=1, steering=0.5, gear=2)
    simulation.restore(saved)
    again = simulation.step(0.5, throttle=1, steering=0.5, gear=2)
    assert all(np.array_equal(first[name], again[name]) for name in first)
    assert (first["gear"], first["throttle"], first["steering"]) == approx((2, 1, 0.5))
    back = after(simulation, 3, speed=0.3, delta_v=0, gear="auto")
    assert (back["gear"], back["steering"], back["speed"]) == approx((1, 0, 0.3), abs=0.02)
    for controls, words in (
        ({"gear": 9}, "there is no gear 9"),
        ({"throttle": 2}, "at most 1"),
        ({"low_range": True}, "nothing in this driveline responds"),
        ({"speed": 1, "throttle": 1}, "give one of them"),
    ):
        with pytest.raises(grouser.InputError, match=words):
            simulation.step(0.1, **controls)


def test_bench_run_follows_tables_and_repeats(cli, tmp_path):
    gears = "[[0, 'R'], [3, 'N'], [4, 2]]"
    arguments = (
        "run",
        "double-differential-su",
        "--gear",
        gears,
        "--steering",
        "[[5, 0], [6, 1]]",
        "--low-range",
    )
    summary = cli(*arguments, "--set", "parameters.vehicle_mass=3 t", "--out", "run", "--json").json
    assert summary["energy_residual"] < 1e-6
    series = np.genfromtxt(tmp_path / "run/series.csv", delimiter=",", names=True)
    assert [series["gear_"][round(time * 200)] for time in (2.99, 3.01, 3.99, 4.01)] == [-1, 0, 0, 2]
    row = cli("check", "run/scenario.toml", "--json").json["gears"][-4]
    assert row["gear"] == "2 low"
    ratio = summary["result"]["track_speed_left"] / summary["result"]["track_speed_right"]
    assert ratio == approx(row["left"] / row["right"], rel=1e-6)
    assert cli("run", "run", "--out", "again", "--json").json["mean"] == summary["mean"]
    assert json.loads((tmp_path / "run/summary.json").read_text())["trial"] == "rig"


def test_check_and_list(cli):
    assert sorted(entry["name"] for entry in cli("list", "drivelines", "--json").json) == sorted(
        [*SYSTEMS, "4x4", "electric"]
    )
    assert "steering-bench" in [entry["name"] for entry in cli("list", "rigs", "--json").json]
    change = "driveline.parameters.top_speed=9 km/h"
    found = cli("check", "robot", "--driveline", "controlled-differential", "--set", change, "--json").json
    assert found["gears"][-1]["straight"] == approx(2.5)
    assert found["gears"][-1]["radius"] == approx(found["gauge"] / (2 * 0.3))
    assert found["driveline"]["engine_power"] == approx(150)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("robot straight --set clutch=1", "clutch = 1: this needs a driveline"),
        ("robot accelerate --gear 2", "there is no gear 2; choose from R, N, 1"),
        ("robot straight --driveline maibach", "did you mean 'maybach'"),
        ("robot straight --driveline maybach --gear 7", "choose from R, N, 1, 2, 3, 4, 5"),
        ("robot straight --driveline maybach --gear D", "give a gear"),
        ("robot straight --driveline maybach --throttle 80", "from 0 to 1"),
        ("robot straight --driveline maybach --gear R --speed 1", "drives the other way"),
        ("robot steer --driveline maybach --steering 1 --delta-v 1", "has no effect"),
        ("robot steer --driveline maybach --turning one-sided", "which a driveline replaces"),
        ("robot steer --driveline planetary --speed 0", "cannot turn on the spot"),
        ("robot steer --driveline maybach --speed 0 --steering 1", "give gear N and a throttle"),
        ("robot accelerate --driveline maybach --gear R", "drives forward"),
        ("robot straight --set driveline.parameters.power=1", "no driveline to change"),
        ("steering-bench --grade 0.1", "no effect on a rig"),
        ("steering-bench --set result.x.value=crank_sped", "did you mean 'crank_speed'"),
        ("steering-bench --set brakes.loss.shaft=main --set brakes.loss.capacity=1", "taken for another"),
        ("steering-bench --set outputs.output_left.stiffness=1e18", "would need a step of"),
    ],
)
def test_bad_requests_are_refused(cli, arguments, words):
    outcome = cli("run", *arguments.split())
    assert outcome.status == 2
    assert words in outcome.err
