"""A force and a torque on the hull, against Newton's laws."""

import math

import numpy as np
import pytest

import grouser

ICE = {"tracks": "band", "friction": 0.0, "air_density": 0.0, "effects": False}


def slid(axes, **options):
    simulation = grouser.Simulation("robot", external_load=axes, **ICE | options)
    return simulation, simulation._model.mass


@pytest.mark.parametrize("axes", ["start", "hull"])
def test_a_force_accelerates_a_turned_hull_along_its_axes_and_its_work_is_counted(axes):
    simulation, mass = slid(axes)
    simulation.step(0.5, external_torque=(0, 0, 0.2 * mass))
    turned = simulation.step(0.5, external_torque=(0, 0, -0.2 * mass))
    assert turned["yaw"] > 0.3
    end = simulation.step(1.0, external_force=np.array([0.5 * mass, 0, 0]), external_torque=(0, 0, 0))
    heading = turned["yaw"] if axes == "hull" else 0.0
    # Half of a t². The hull's centre is not quite the vehicle's, and it leans on its springs.
    moved = end["x"] - turned["x"], end["y"] - turned["y"]
    assert moved == pytest.approx((0.25 * math.cos(heading), 0.25 * math.sin(heading)), abs=0.005)
    assert end["external_work"] == pytest.approx(0.5 * mass * 0.25, rel=0.02)
    assert abs(end["energy_imbalance"]) < 0.01 * end["external_work"]


def test_the_start_frame_is_level_on_a_grade():
    simulation, mass = slid("start", friction=0.8, grade=0.3)
    simulation.step(1.0, external_force=(0, 0, 0.5 * 9.81 * mass))
    # A force along the ground's normal would leave 5% less.
    expected = 0.5 * 9.81 * mass * math.cos(math.atan(0.3))
    assert simulation.step(0.5)["ground_force"] == pytest.approx(expected, rel=0.01)


def test_bad_loads_are_refused_and_change_nothing():
    simulation, _ = slid("hull")
    with pytest.raises(grouser.InputError, match="give its x, y and z, in N"):
        simulation.step(0.1, external_force=5.0)
    with pytest.raises(grouser.InputError, match=r"external_torque\.y = nan"):
        simulation.step(0.1, external_force=("1 kN", 0, 0), external_torque=(0, math.nan, 0))
    assert simulation.step(0.1)["external_work"] == 0.0
    with pytest.raises(grouser.InputError, match="made with external_load"):
        grouser.Simulation("robot", **ICE).step(0.1, external_force=(1, 0, 0))
    with pytest.raises(grouser.InputError, match='"start" or "hull"'):
        grouser.Simulation("robot", external_load=True, **ICE)
