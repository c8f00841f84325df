"""Steering to a rate of turn, and replaying logs from tables and bags."""

import math
import sys

import numpy as np
import pytest
from robots import jackal, write_bag
from wheeled import truck

import grouser
from grouser.control.logs.bags import read_bag
from grouser.control.logs.table_logs import read_table_log

STEPS = "time,speed,yaw_rate\n0,0,0\n1,0.5,0\n3,0.5,0.4\n5,0,0\n"


def replay(commands, **options):
    return grouser.run(jackal(), "steer", commands=commands, sample_rate=50, **options)


def saved(tmp_path, text):
    (tmp_path / "log.csv").write_text(text)
    return tmp_path / "log.csv"


@pytest.mark.parametrize(
    ("vehicle", "speed", "rate"), [(jackal(), 0.0, -1.0), (truck(), 5.0, 0.2), ("loader", -3.0, 0.2)]
)
def test_a_scenarios_rate_of_turn_is_held_by_any_steering(vehicle, speed, rate):
    summary = grouser.run(vehicle, "steer", speed=speed, yaw_rate=rate, duration=8, sample_rate=20).summary
    assert summary["result"]["yaw_rate"] == pytest.approx(rate, rel=0.02)  # what remains of the start
    assert summary["warnings"] == []


@pytest.mark.parametrize("vehicle", [jackal(), "robot"], ids=["tires", "tracks"])
def test_a_quick_turn_goes_as_far_as_it_was_told(vehicle):
    simulation = grouser.Simulation(vehicle)
    simulation.step(1.0, speed=0, yaw_rate=1.6)
    # The integral keeps a quarter of a second of the feed-forward's error, which is up to a fifth.
    assert simulation.step(1.0, yaw_rate=0)["yaw"] == pytest.approx(1.6, rel=0.05)


def test_a_rate_beyond_the_lock_is_warned_of():
    summary = grouser.run(truck(), "steer", speed=2, yaw_rate=1, duration=4, sample_rate=20).summary
    assert "rate of turn was not held" in summary["warnings"][0]


def test_a_command_holds_until_the_next(tmp_path):
    run = replay(saved(tmp_path, STEPS))
    result, end = run.summary["result"], run.series.isel(time=-1)
    assert (result["odometry_length"], run.summary["warnings"]) == (None, [])
    # 1 m straight, and 0.8 rad of a circle of 1.25 m. The tires slip by a few per cent.
    assert [result["path_length"], end.yaw] == pytest.approx([2.0, 0.8], rel=0.04)
    assert [end.x, end.y] == pytest.approx([1 + 1.25 * math.sin(0.8), 1.25 * (1 - math.cos(0.8))], abs=0.06)


@pytest.mark.parametrize("vehicle", [jackal(), truck()], ids=["robot", "truck"])
def test_a_start_after_a_stop_goes_as_far_as_the_first(vehicle):
    simulation, lengths = grouser.Simulation(vehicle), []
    for speed in (0.5, 0.5, -0.5):
        start = simulation.step(3.0, speed=0)["x"]
        lengths.append(abs(simulation.step(0.5, speed=speed)["x"] - start))
    # Each start finds the tires' treads and the hull a little differently strained, which is worth millimetres.
    assert lengths[1:] == pytest.approx([lengths[0]] * 2, abs=0.01)


def test_a_timeout_stops_the_vehicle(tmp_path):
    result = replay({"file": saved(tmp_path, "t,v,w\n0,0,0\n1,0.5,0\n5,0,0\n"), "timeout": 1}).summary[
        "result"
    ]
    assert result["path_length"] == pytest.approx(0.5, rel=0.1)  # it rocks at the stop


@pytest.mark.parametrize(
    "text",
    [
        "%time,field.linear.x,field.linear.y,field.angular.x,field.angular.z\n"
        "1700000000000000000,0.5,0,9,0\n1700000002000000000,1,0,9,0.5\n",
        "__time,/cmd_vel/linear/x,/cmd_vel/angular/z,/odom/twist/twist/linear/x\n6,,,0\n7,0.5,0,\n8,,,3\n9,1,0.5,\n",
        "Yaw rate [deg/s];Time [ms];Speed [km/h]\n0;0;1,8\n28,64789;2000;3,6\n",
        "t,v,w\n0,0.5,0\n2,1,0.5\n",
    ],
    ids=["rostopic", "several topics", "spreadsheet", "letters"],
)
def test_columns_are_known_by_their_headings(tmp_path, text):
    log = read_table_log(saved(tmp_path, text))
    assert np.array([log.times, log.speeds, log.yaw_rates]) == pytest.approx(
        np.array([[0, 2], [0.5, 1], [0, 0.5]])
    )


def test_a_tables_odometry_is_laid_from_the_start(tmp_path):
    text = "time,speed,yaw_rate,x,y,yaw [deg]\n0,1,0,3,4,90\n1,1,0,3,5,90\n2,0,0,2,5,180\n"
    odometry = read_table_log(saved(tmp_path, text)).odometry.between(0, 1.5)
    assert odometry.places == pytest.approx([0, 1, 1 + 0.5j])


@pytest.mark.parametrize(
    ("text", "options", "problem"),
    [
        ("a,b,c\n0,1,2\n1,1,2\n", {}, "no column is headed as the time"),
        ("t,v,w\n0,1,0\n2,1,0\n1,1,0\n", {}, "line 4: this is earlier"),
        ("t,v,w\n0,1,0\n1,1,90\n", {}, "90 rad/s, and the most is 20"),
        (STEPS, {"speed": 1}, "no effect beside commands"),
        (STEPS, {"set": {"commands.topic": "/cmd_vel"}}, "only a bag has topics"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, text, options, problem):
    with pytest.raises(grouser.InputError, match=problem):
        replay(saved(tmp_path, text), **options)


@pytest.mark.parametrize(
    ("options", "problem"),
    [({"speed": 0}, "cannot turn on the spot"), ({"steering": 0.5}, "no effect beside yaw_rate")],
)
def test_a_rate_that_cannot_act_is_refused(options, problem):
    with pytest.raises(grouser.InputError, match=problem):
        grouser.run(truck(), "steer", yaw_rate=0.2, **options)


@pytest.mark.parametrize("kind", ["Twist", "TwistStamped"])
@pytest.mark.parametrize(("name", "storage"), [("one.bag", "SQLITE3"), ("two", "SQLITE3"), ("two", "MCAP")])
def test_every_kind_of_bag_gives_the_same_log(tmp_path, name, storage, kind):
    log = read_bag(write_bag(tmp_path / name, kind=kind, storage=storage), None, True)
    assert log.times == pytest.approx(np.arange(41) / 10)
    assert [log.speeds.sum() / 10, log.yaw_rates.sum() / 10] == pytest.approx([1, math.pi / 2])
    odometry = log.odometry.between(0, 4)
    assert [odometry.places[-1], odometry.headings[-1]] == pytest.approx([1, math.pi / 2])


def test_a_bag_replays_beside_its_odometry_and_its_run_folder_repeats(tmp_path):
    bag = write_bag(tmp_path / "bag", topics=("/cmd_vel", "/slow"))
    run = replay(bag / "metadata.yaml", out=tmp_path / "run")
    result = run.summary["result"]
    assert result["odometry_length"] == pytest.approx(1)
    assert result["path_length"] == pytest.approx(1, rel=0.1)  # it rocks at the stop, and shifts as it pivots
    assert result["odometry_gap"] < 0.06
    assert float(run.series.speed[0]) == pytest.approx(0, abs=0.15)  # the odometry shows that it stood
    assert "Path beside the log" in (tmp_path / "run/report.html").read_text()
    assert grouser.run(tmp_path / "run").summary["result"] == result
    slow = replay(bag, set={"commands.topic": "slow"}).summary["result"]
    assert slow["path_length"] == pytest.approx(0.5, rel=0.1)


@pytest.mark.parametrize(
    ("topics", "options", "problem"),
    [
        ((), {}, "no topic with messages of the type Twist or TwistStamped; its topics are ./odom.. Record"),
        (("/a", "/b"), {}, "several topics .*; set commands.topic to one of ./a., ./b."),
        (("/a",), {"topic": "/odom"}, "no such topic .* one of ./a."),
        (("/a",), {"odometry": "/a"}, "set commands.odometry to one of ./odom."),
    ],
)
def test_a_bag_without_the_topic_is_refused_with_those_that_it_has(tmp_path, topics, options, problem):
    with pytest.raises(grouser.InputError, match=problem):
        replay({"file": write_bag(tmp_path / "bag", topics), **options})


@pytest.mark.parametrize("name", ["cut.bag", "cut.db3", "cut.mcap"])
def test_a_damaged_bag_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(b"#ROSBAG V2.0\n" + bytes(range(200)))
    with pytest.raises(grouser.InputError, match="cannot be read as a ROS bag"):
        replay(tmp_path / name)


@pytest.mark.parametrize(("name", "storage"), [("one.bag", "SQLITE3"), ("two", "SQLITE3"), ("two", "MCAP")])
def test_no_code_is_made_from_a_bags_own_definitions(tmp_path, monkeypatch, name, storage):
    """Registering a definition is where rosbags generates Python and runs it."""
    from rosbags.typesys.store import Typestore

    bag, registered = write_bag(tmp_path / name, storage=storage, definition="float64 planted\n"), []
    monkeypatch.setattr(Typestore, "register", lambda self, types: registered.append(types))
    assert read_bag(bag, None, True).speeds[0] == 0.5
    assert not any(registered)


def test_without_the_extra_a_bag_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rosbags", None)
    with pytest.raises(grouser.InputError, match=r"needs rosbags; run pip install .*\[bags\]"):
        replay(tmp_path / "any.bag")


def test_a_real_robots_square_replays_at_the_length_of_its_odometry(public_data):
    result = replay(public_data / "bag/drive_square").summary["result"]
    assert result["odometry_length"] == pytest.approx(3.571, abs=0.005)
    # It was another robot, whose wheels lag their commands.
    assert result["path_length"] == pytest.approx(3.571, rel=0.15)
