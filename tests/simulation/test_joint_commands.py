"""Commands for driven joints, from a loop."""

import numpy as np
import pytest
from wheeled import truck

import grouser

TURRET = {"component": "turret", "at": [0, 0, 1.3], "mass": 800, "length": 1.5, "width": 1.5, "height": 0.6}
BOOM = {"component": "boom", "parent": "turret.body", "at": [0.5, 0, 1.7], "mass": 100, "length": 2}
STOP = {"law": "stop", "joint": "boom.body", "lower": "-10 deg", "upper": "60 deg", "stiffness": 1e6}
CRANE = truck() | {"parts": {"turret": TURRET, "boom": BOOM}, "forces": {"stop": STOP}}


def angles(channels):
    """Of the turret and the boom, which are the tree's first hinges."""
    return channels["joint_angle"][..., :2]


def test_joints_go_to_their_positions_at_their_speeds_and_stay():
    simulation = grouser.Simulation(CRANE)
    assert simulation.joints["turret.body"] == {"unit": "rad", "lower": None, "upper": None}
    assert simulation.joints["boom.body"]["upper"] == pytest.approx(np.pi / 3)
    simulation.step(0.5, joint_position={"turret": "-90 deg", "boom.body": 0.6}, joint_speed={"boom": 0.25})
    before = angles(simulation.channels)
    path = np.array([angles(simulation.step(0.1)) for _ in range(30)])
    assert (path[4] - before) / 0.5 == pytest.approx([-1.0, 0.25], rel=0.01)
    assert path[-1] == pytest.approx([-np.pi / 2, 0.6], abs=2e-3)  # the servo gives under the weight
    assert path[:, 0].min() > -np.pi / 2 - 2e-3
    assert simulation.warnings == []  # among them would be energy that is not accounted for


def test_a_speed_holds_until_it_is_given_again_and_a_snapshot_keeps_it(tmp_path):
    simulation = grouser.Simulation(CRANE)
    simulation.step(0.5, joint_speed={"turret": 0.4})
    simulation.snapshot().save(tmp_path / "turning.npz")
    before, after = angles(simulation.channels), angles(simulation.step(1.0))
    assert after - before == pytest.approx([0.4, 0], abs=2e-3)
    other = grouser.Simulation(CRANE)
    other.restore(grouser.Snapshot.load(tmp_path / "turning.npz"))
    assert (angles(other.step(1.0)) == after).all()


def test_a_drive_exerts_no_more_than_its_limit():
    weak = grouser.Simulation(
        CRANE, set={"vehicle.parts.boom.max_torque": 800}
    )  # the boom's weight takes 981 N m
    assert angles(weak.step(1.0, joint_position={"boom": 0.5}))[1] < 0


def test_each_vehicle_of_a_world_has_its_own_joints():
    world = grouser.World()
    world.add(CRANE, y=[0, 10, 20])
    assert list(world.joints(0)) == ["turret.body", "boom.body"]
    world.command(joint_position={"turret": [0.1, 0.2, -0.3], "boom": "10 deg"})
    saved = world.snapshot()
    world.step(0.1, joint_position={"turret": 1.0})
    world.restore(saved)
    world.step(1.5)
    expected = np.column_stack([[0.1, 0.2, -0.3], np.full(3, np.radians(10))])
    assert angles(world.channels()) == pytest.approx(expected, abs=2e-3)
    with pytest.raises(grouser.InputError, match=r"boom.*\(vehicle 1\)"):
        world.command(joint_position={"boom": [0.1, 2.0, 0.1]})


def test_a_world_reads_the_commands_of_joints_back():
    world = grouser.World()
    world.add(CRANE, y=[0, 10, 20])
    world.command(0, joint_position={"turret": 0.3}, joint_speed={"turret": 0.5})
    world.command(1, joint_speed={"turret": -0.2})
    commands, nan = world.commands(), np.nan
    np.testing.assert_equal(
        commands["joint_position"], {"turret.body": [0.3, nan, nan], "boom.body": [nan] * 3}
    )
    np.testing.assert_equal(commands["joint_speed"]["turret.body"], [0.5, -0.2, nan])
    assert world.commands(1)["joint_speed"]["turret.body"] == -0.2
    world.add(truck(), y=30)
    assert "joint_speed" not in world.commands()


@pytest.mark.parametrize(
    ("vehicle", "commands", "problem"),
    [
        (CRANE, {"joint_position": {"bom": 0.1}}, "is not one driven joint.*boom"),
        (CRANE, {"joint_position": 0.1}, "give values by joint"),
        (CRANE, {"joint_position": {"boom": 45}}, "at most 1.047"),
        (CRANE, {"joint_speed": {"boom": np.nan}}, "finite"),
        (CRANE, {"joint_speed": {"boom": 1, "boom.body": 1}}, "given twice"),
        (CRANE, {"joint_position": {"boom": 0.1}, "joint_speed": {"boom": 0}}, "never reaches"),
        (truck(), {"joint_speed": {"boom": 1}}, "has no driven joint"),
    ],
)
def test_bad_joint_commands_are_refused(vehicle, commands, problem):
    with pytest.raises(grouser.InputError, match=problem):
        grouser.Simulation(vehicle).step(0.01, **commands)
