"""What a node does without ROS itself: its options, its commands and its pace. Nothing here starts a node."""

import math
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from terrain_files import write_tiff

from grouser.bridges.ros import frames
from grouser.bridges.ros.commanding import Commanding
from grouser.bridges.ros.options import simulation_for
from grouser.engine.setup import keyword_overrides
from grouser.simulation.pacing import Pacer


def simulated(vehicle, **options):
    return simulation_for(keyword_overrides({"vehicle": vehicle, "tracks": "band", **options}), 50.0)


def twist(speed, yaw_rate, aside=0.0):
    return SimpleNamespace(
        linear=SimpleNamespace(x=speed, y=aside, z=0.0), angular=SimpleNamespace(x=0.0, y=0.0, z=yaw_rate)
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ((), ("needs rclpy", "source your ROS")),
        (("--namespace", "1st robot"), ("--namespace", "as in robot_1")),
        (("--factor", "0"), ("--factor",)),
        (("--rate", "nan"), ("--rate",)),
        (("--timeout", "3 m"), ("--timeout",)),
        (("--remap", "odom"), ("FROM:=TO",)),
    ],
)
def test_bad_options_and_a_missing_ros_are_named(cli, monkeypatch, options, words):
    for module in ("rclpy", "rclpy.node"):
        monkeypatch.setitem(sys.modules, module, None)
    outcome = cli("ros", "robot", *options)
    assert outcome.status == 2 and all(word in outcome.err for word in words), outcome.err


def test_the_vehicle_and_its_joints_stop_when_only_bad_messages_come():
    simulation, warnings = simulated("flipper-robot"), {}
    commanding = Commanding(simulation, 0.5, warnings.__setitem__)
    joint = next(iter(simulation.joints))
    row = simulation.meter.labels["revolute_joint"].index(joint)
    commanding.take_twist(SimpleNamespace(twist=twist(0.5, 0.0, aside=0.1)))
    commanding.take_joints(SimpleNamespace(name=[joint], position=[], velocity=[-0.4]))
    speeds, start = [], simulation.channels["joint_angle"][row]
    for _ in range(75):
        commanding.take_twist(twist(0.5, math.nan))
        commanding.take_joints(SimpleNamespace(name=[joint], position=[0.1, 0.2], velocity=[]))
        commanding.stop_if_silent()
        speeds.append(simulation.step(0.02)["speed"])
    assert np.mean(speeds[15:25]) > 0.45 and abs(np.mean(speeds[50:])) < 0.02  # means, since the hull rocks
    # It ran for the timeout, give or take a step and the drive's lag.
    assert simulation.channels["joint_angle"][row] - start == pytest.approx(-0.4 * 0.5, abs=0.02)
    assert warnings.keys() == {"cmd_vel", "joint_commands", "unused twist"}


def test_the_odometry_of_any_point_gives_the_same_base_link():
    sensors = {"odometry": {}, "far": {"kind": "odometry", "at": [1.0, -2.0, 0.5]}}
    simulation = simulated("robot", set={"vehicle.sensors": sensors})
    simulation.step(1.0, speed=0.5, yaw_rate=0.8)
    model, readings = simulation.model, simulation.sensors()
    one, other = (
        frames.reckoned_base(model, model.vehicle.sensors[name], readings[name]) for name in sensors
    )
    assert one.position == pytest.approx(other.position, abs=1e-9) and np.hypot(*one.position[:2]) > 0.2
    assert one.velocity == pytest.approx(other.velocity, abs=1e-9)


@pytest.mark.parametrize(("cost", "reached"), [(0.004, None), (0.04, 0.5)])
def test_the_pace_is_held_or_its_shortfall_is_told_once(cost, reached):
    pacer, now, told = Pacer(2.0, 100.0), 100.0, []
    for step in range(1, 2001):
        now += pacer.wait(0.02 * step, now) + cost
        told.append(pacer.shortfall(0.02 * step, now))
    assert now - 100.0 == pytest.approx(40 / (reached or 2.0), abs=0.02)
    assert [*filter(None, told)] == pytest.approx([reached] if reached else [], rel=0.01)


def test_a_long_pause_is_not_made_up_for():
    pacer = Pacer(1.0, 0.0)
    assert pacer.wait(1.0, 60.0) == 0.0
    assert pacer.wait(2.0, 60.0) == pytest.approx(0.75)


def test_orientations_count_from_east_on_a_map(tmp_path):
    # On a zone's central meridian the grid's north is the true one. A compass heading of 30° is 60° from east.
    write_tiff(tmp_path / "map.tif", np.zeros((40, 40)), 499_900.0, 4900e3, 5.0, "EPSG:32619")
    model = simulated("robot", ground=tmp_path / "map.tif", set={"ground.heading": "30 deg"}).model
    assert frames.start_in_enu(model)[:, 0] == pytest.approx((0.5, math.sqrt(0.75), 0.0), abs=1e-3)
