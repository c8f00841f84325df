"""`grouser ros` with a real rclpy client; see ros_client.py. `make ros-test` installs ROS and names its Python."""

import contextlib
import json
import math
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import grouser

# A network of its own, and shared memory of its own, which DDS uses between the processes of one machine.
ALONE = [
    "unshare",
    "--map-root-user",
    "--net",
    "--mount",
    "sh",
    "-c",
    'mount -t tmpfs shm /dev/shm && exec "$@"',
    "-",
]
ONLY_LOOPBACK = "import socket; assert [name for _, name in socket.if_nameindex()] == ['lo']"
HUNG = 900  # s; this only ends a test that would never end


@pytest.fixture
def client(tmp_path):
    if not (python := os.environ.get("GROUSER_ROS_PYTHON")):
        pytest.skip("make ros-test runs this, with ROS's Python in GROUSER_ROS_PYTHON")
    if (
        not shutil.which("unshare")
        or subprocess.run([*ALONE, sys.executable, "-c", ONLY_LOOPBACK]).returncode
    ):
        pytest.skip("no network namespace with only loopback can be made here")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ROS_", "RMW_"))}
    environment |= {
        "PYTHONPATH": os.pathsep.join(str(Path(module.__file__).parents[1]) for module in (grouser, np)),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_HOME": str(tmp_path),
    }

    def run(*arguments):
        command = [*ALONE, Path(python).absolute(), Path(__file__).with_name("ros_client.py"), *arguments]
        with subprocess.Popen(
            command,
            env=environment,
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                out, err = process.communicate(timeout=HUNG)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        assert process.returncode == 0 and "Traceback" not in err, err
        found = json.loads(out)
        assert found["status"] == 0 and found["summary"]["status"] == "ok", err  # after Ctrl-C
        return found, found["heard"], err

    return run


def column(messages, field):
    return np.array([message[field] for message in messages])


def test_a_client_drives_a_square_and_reads_odometry_and_imu_at_50_hz(client):
    found, heard, log = client("square", "robot", "--tracks", "band", "--factor", "3")
    odometry, imu = heard["/odom"], heard["/imu"]
    for messages in (odometry, imu, heard["/clock"]):
        # A stamp is within a step of the solver of its nominal time. A starved client may miss a few messages.
        gaps = np.diff(column(messages, "time"))
        assert gaps.min() > 0.018 and np.mean(gaps < 0.022) > 0.9
    assert (odometry[0]["frame"], odometry[0]["child"], imu[0]["frame"]) == ("odom", "base_link", "imu")
    times, places = column(odometry, "time"), column(odometry, "position")[:, :2]
    for corner in ((2, 0), (2, 2), (0, 2)):
        assert np.hypot(*(places - corner).T).min() < 0.2
    assert np.hypot(*places[np.searchsorted(times, found["round"] - 0.5) :].T).min() < 0.2
    assert np.hypot(*(places - (1, 1)).T).min() > 0.5

    # The IMU's rate sums to the odometry's turn, of three corners at least. At rest it reads g, upward.
    yaws, imu_times = np.unwrap(column(odometry, "yaw")), column(imu, "time")
    turn = np.sum(column(imu, "spin")[1:, 2] * np.diff(imu_times))
    assert turn == pytest.approx(yaws[-1] - yaws[0], rel=0.02) and turn > 4
    assert column(imu[-25:], "acceleration").mean(axis=0) == pytest.approx((0, 0, 9.81), abs=0.2)
    # The twist is in the robot's own axes, so turned by the yaw it sums to the path.
    velocities = column(odometry, "velocity")[:, :2] @ (1, 1j) * np.exp(1j * yaws)
    path = np.cumsum((velocities[1:] + velocities[:-1]) / 2 * np.diff(times))
    assert np.abs(path - (places[1:] - places[0]) @ (1, 1j)).max() < 0.1

    assert "cmd_vel was ignored: speed = nan" in log
    # Once the commands have ceased it stands, though its hull still rocks. It would go 0.25 m in these 0.5 s.
    assert np.ptp(places[-25:], axis=0).max() < 0.01


def test_sensors_joints_and_transforms_agree_in_a_namespace(client):
    joint = "front_left.body"
    tables = {
        "odometry": "{}",
        "gnss": "{origin = [48, 11]}",
        "tip_imu": f"{{kind = 'imu', body = '{joint}', rate = 50}}",
        "lidar": "{at = [0.1, 0, 1], rows = 2, columns = 8, elevation = ['-35 deg', '-20 deg'], "
        "orientation = [0, '5 deg', '60 deg']}",
        "scan": "{kind = 'lidar', at = [0, 0.1, 1], rows = 1, columns = 5, azimuth = ['-1 rad', '30 deg'], "
        "orientation = [0, '30 deg', 0]}",
        "height_scan": "{at = [0, 0, 1], spacing = 0.5, orientation = ['10 deg', '15 deg', '25 deg']}",
    }
    sensors = "vehicle.sensors={" + ", ".join(f"'{name}' = {table}" for name, table in tables.items()) + "}"
    options = ("--tracks", "band", "--namespace", "one", "--factor", "2", "--set", sensors)
    _, heard, log = client("sensors", joint, "flipper-robot", *options)
    last = {topic.removeprefix("/one/"): messages[-1] for topic, messages in heard.items()}
    assert last["joint_states"]["joints"][joint] == pytest.approx(-0.5, abs=0.02)
    assert "joint_commands was ignored" in log

    def placed(pose, points):
        return Rotation.from_quat(pose["orientation"]).apply(points) + pose["position"]

    # The vehicle is at rest by now. Through the transforms, every scan's points lie on the flat ground.
    mounts = {each["child"]: each for each in heard["/tf_static"] + heard["/tf"]}
    truth, scan = last["ground_truth"], last["scan"]
    assert truth["position"][0] > 0.5 and truth["yaw"] > 0.1
    angles = scan["angles"][0] + scan["angles"][1] * np.arange(5)
    scan["points"] = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(5)]) * np.c_[scan["ranges"]]
    for name in ("scan", "lidar", "height_scan"):
        mount = mounts[last[name]["frame"]]
        assert mount["frame"] == "one/base_link"
        assert placed(truth, placed(mount, last[name]["points"]))[:, 2] == pytest.approx(0, abs=0.01), name
    # The IMU has turned with its flipper, and so has its frame.
    tip = Rotation.from_quat(truth["orientation"]) * Rotation.from_quat(mounts["one/tip_imu"]["orientation"])
    felt = column(heard["/one/tip_imu"][-40:], "acceleration").mean(axis=0)  # the flipper still rings
    assert tip.apply(felt) == pytest.approx((0, 0, 9.81), abs=0.2) and abs(felt[0]) > 2

    # Tracks skid, so their odometry overrates a turn.
    base = mounts["one/base_link"]
    same = next(each for each in heard["/one/odom"][::-1] if each["time"] <= base["time"])
    assert base["frame"] == "one/odom" and base["position"] == pytest.approx(same["position"], abs=1e-3)
    assert last["odom"]["yaw"] > truth["yaw"]
    east = math.radians(last["gnss"]["longitude"] - 11) * 6.39e6 * math.cos(math.radians(48))
    assert east == pytest.approx(truth["position"][0], abs=0.5) and east > 0.1
