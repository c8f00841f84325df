"""The options of a node, and the vehicle that it runs."""

import importlib
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from grouser.bridges.hosted import HostedSimulation, request_of
from grouser.control.commands import read_number
from grouser.engine.setup import Override, read_setup
from grouser.files.cautions import collecting
from grouser.files.errors import InputError, shown

_COMMAND = "grouser ros"
_ROS_MODULES = ("rclpy.node", "geometry_msgs.msg", "nav_msgs.msg", "rosgraph_msgs.msg", "sensor_msgs.msg")
_TOKEN = r"[A-Za-z_][A-Za-z0-9_]*"
_LONGEST_NAME = 100  # letters, which leaves room within ROS's limit for a whole topic
_LONGEST_TIME = 1e9  # s, which a stamp still holds


@dataclass(frozen=True)
class NodeOptions:
    namespace: str  # without a slash at either end; empty for none
    factor: float  # of real time
    rate: float  # Hz, of the odometry, the transforms and the joints
    timeout: float  # s of simulated time without a command, after which the vehicle stops
    duration: float  # s of simulated time
    remappings: Sequence[str]

    def frame(self, name: str) -> str:
        return f"{self.namespace}/{name}" if self.namespace else name


def read_options(
    namespace: str, factor: str, rate: str, timeout: str, duration: str | None, remappings: Sequence[str]
) -> NodeOptions:
    name = namespace.strip("/")
    if name and (len(name) > _LONGEST_NAME or not re.fullmatch(f"{_TOKEN}(/{_TOKEN})*", name)):
        raise InputError(
            f"--namespace {shown(namespace)}: give up to {_LONGEST_NAME} letters, digits and _, "
            "with no digit first, as in robot_1"
        )
    topic = f"/?{_TOKEN}(/{_TOKEN})*"
    for rule in remappings:
        if len(rule) > 2 * _LONGEST_NAME or not re.fullmatch(f"{topic}:={topic}", rule):
            raise InputError(f"--remap {shown(rule)}: write FROM:=TO with two topics, as in odom:=wheel/odom")
    return NodeOptions(
        name,
        read_number("--factor", factor, "", least=0.001, most=1e6),
        read_number("--rate", rate, "Hz", least=1.0, most=1000.0),
        read_number("--timeout", timeout, "s", above=0.0, most=_LONGEST_TIME),
        read_number("--duration", duration, "s", above=0.0, most=_LONGEST_TIME)
        if duration
        else _LONGEST_TIME,
        remappings,
    )


def simulation_for(overrides: list[Override], rate: float) -> HostedSimulation:
    """A vehicle without an IMU gets a perfect one at its centre of gravity, which samples at the node's rate."""
    with collecting():  # the second reading repeats any warning
        own = [override for override in overrides if override.path[0] == "vehicle"]
        sensors = read_setup(request_of(_COMMAND, own)).vehicle.sensors
    if "imu" not in sensors and all(sensor.spec.kind != "imu" for sensor in sensors.values()):
        overrides = [*overrides, Override(("vehicle", "sensors", "imu"), {"rate": rate}, "--rate")]
    return HostedSimulation(request_of(_COMMAND, overrides))


def check_ros() -> None:
    """Refuse to go on without ROS, before the vehicle is built."""
    for module in _ROS_MODULES:
        try:
            importlib.import_module(module)
        except ImportError as error:
            version = f"{sys.version_info.major}.{sys.version_info.minor}"
            raise InputError(
                f"grouser ros needs {module.partition('.')[0]} of ROS 2, which this Python {version} cannot import "
                f"({str(error).partition(chr(10))[0]}); source your ROS, as in 'source /opt/ros/jazzy/setup.bash', "
                "and install Grouser for the Python that ROS uses, which must be 3.11 or later"
            ) from None
