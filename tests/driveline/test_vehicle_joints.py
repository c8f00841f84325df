"""Belts and chains inside a vehicle, and shafts that are tied to its joints."""

import pytest
from pytest import approx

import grouser

# The sprocket's axle is on a sprung arm, whose pivot is 0.1 m ahead of it.
SWINGING_SPROCKET = """
kind = "sprocket"
extends = "sprocket"
bodies.arm = { at = [0.1, 0, 0], mass = 0.5, inertia = [0.002, 0.002, 0.002] }
bodies.wheel.parent = "arm"
forces.spring = { law = "spring", joint = "arm", stiffness = 1500, damping = 5 }
"""
# A motor drives the left sprocket through a belt and a chain, and another the right one directly.
DRIVELINE = """
[shafts]
motor.inertia = 0.001
pinion.inertia = 0.001
arm.inertia = 0.0005
left.inertia = 0.005
right.inertia = 0.02
[motors]
motor_left = { shaft = "motor", torque = 8, power = 200, top_speed = 90 }
motor_right = { shaft = "right", torque = 32, power = 200, top_speed = 22.5 }
[belts.belt]
belt = "v"
stiffness = "20 kN"
tension = "400 N"
pulleys = [{ shaft = "motor", at = [0, 0], radius = 0.02 }, { shaft = "pinion", at = [0.3, 0], radius = 0.04 }]
[chains.chain]
drive = "pinion"
arm = "arm"
wheel = "left"
drive_at = [0.05, 0]
drive_radius = 0.02
wheel_radius = 0.04
arm_length = 0.1
travel = ["-0.2 rad", "0.2 rad"]
slack = "3 mm"
[joints]
swing = { shaft = "arm", body = "left.sprocket.arm", stiffness = 2e4, damping = 2 }
[outputs]
output_left = { shaft = "left", carrier = "arm", side = "left", stiffness = 800, damping = 3 }
output_right = { shaft = "right", side = "right", stiffness = 800, damping = 3 }
"""


@pytest.fixture
def options(tmp_path):
    (tmp_path / "swinging.toml").write_text(SWINGING_SPROCKET)
    (tmp_path / "drive.toml").write_text(DRIVELINE)
    component = {"vehicle.track.sprocket.component": str(tmp_path / "swinging.toml")}
    return {"driveline": tmp_path / "drive.toml", "set": component}


def test_chain_moves_the_vehicles_arm(options):
    run = grouser.run("robot", "straight", speed=0.5, grade="40%", duration=2, **options)
    mean = run.summary["mean"]
    assert run.summary["warnings"] == [] and run.summary["energy_residual"] < 1e-4
    assert mean["speed"] == approx(0.5, rel=0.03)
    tension = mean["chain_tension_upper"]
    assert tension * 0.04 == approx(mean["sprocket_torque_left"], rel=0.01)
    assert (mean["belt_pinion_tension_b"] - mean["belt_pinion_tension_a"]) * 0.04 == approx(
        tension * 0.02, rel=0.01
    )
    # The right arm takes its motor's reaction. The left takes only the moment of the upper run's pull, which
    # slopes by 0.02 m in 0.15 m and acts 0.1 m from the pivot. The tracks' pull differs by a few percent.
    arms = run.series["joint_angle"].sel(time=slice(1, None)).mean("time")
    left, right = (float(arms.sel(revolute_joint=f"{side}.sprocket.arm")) for side in ("left", "right"))
    assert 1500 * (left - right) == approx(tension * (0.04 - 0.1 * 0.02 / 0.15), rel=0.05)


def test_snapshot_holds_the_ties(options):
    simulation = grouser.Simulation("robot", **options)
    simulation.step(0.2, throttle=1)
    saved = simulation.snapshot()
    first = simulation.step(0.1)["swing_torque"]
    simulation.restore(saved)
    assert simulation.step(0.1)["swing_torque"] == first != 0


@pytest.mark.parametrize("body", ["left.sprocket.arn", "left.idler.carrier", "hull"])
def test_tie_to_no_joint_of_its_kind_is_refused(options, body):
    options["set"]["driveline.joints.swing.body"] = body
    with pytest.raises(grouser.InputError, match=r"joints\.swing\.body.*no body of this name on a revolute"):
        grouser.run("robot", "straight", **options)
