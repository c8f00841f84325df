"""Track speeds and a rate of turn as commands."""

import numpy as np
import pytest

import grouser


@pytest.mark.parametrize(
    ("vehicle", "options", "speed", "rate"),
    [
        ("robot", {}, 0.5, 0.4),
        ("robot", {}, 0.0, -0.5),
        ("loader", {}, 3.0, 0.2),
        ("loader", {}, -3.0, 0.2),
        ("carrier", {"driveline": "double-differential"}, 4.0, 0.15),
    ],
)
def test_a_rate_of_turn_is_held(vehicle, options, speed, rate):
    simulation = grouser.Simulation(vehicle, speed=speed, **options)
    simulation.step(7.0 if options or vehicle == "loader" else 3.0, speed=speed, yaw_rate=rate)
    # The integral leaves no steady error; 3% is for what remains of the start.
    assert simulation.step(1.0)["yaw_rate"] == pytest.approx(rate, rel=0.03)


@pytest.mark.parametrize("turning", ["symmetric", "one-sided"])
def test_track_speeds_are_reached_and_end_a_held_turn(turning):
    simulation = grouser.Simulation("robot", turning=turning)
    simulation.step(0.2, speed=0.3, yaw_rate=0.5)
    for left, right in ((0.5, 0.2), (-0.5, 0.2)):
        simulation.step(1.2, track_speed_left=left, track_speed_right=right)
        channels = simulation.step(0.3)
        # 0.02 m/s covers the ripple of a 12-tooth sprocket.
        assert [channels["track_speed_left"], channels["track_speed_right"]] == pytest.approx(
            [left, right], abs=0.02
        )


def test_commands_that_contradict_each_other_are_refused():
    simulation = grouser.Simulation("loader")
    before = simulation.snapshot()
    for commands, problem in (
        ({"speed": 1, "yaw_rate": 0.1, "steering": 0.1}, "yaw_rate has no effect beside steering"),
        ({"track_speed_left": 1}, "give both"),
        ({"track_speed_left": 1, "track_speed_right": 2}, "track_speed_left: .* no effect"),
        ({"speed": 1, "yaw_rate": np.nan}, "finite"),
        ({"speed": np.ones(2)}, "give a number"),
        ({"steering": np.ones(2)}, "give a number"),
    ):
        with pytest.raises(grouser.InputError, match=problem):
            simulation.step(0.1, **commands)
    np.testing.assert_equal(simulation.snapshot().arrays, before.arrays)
