"""The node and its loop."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from time import monotonic
from typing import Any

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState

from grouser.bridges.hosted import HostedSimulation
from grouser.bridges.ros.commanding import Commanding
from grouser.bridges.ros.options import NodeOptions
from grouser.bridges.ros.publishing import Publishing
from grouser.simulation.pacing import Pacer
from grouser.simulation.simulation import Stopped

_TWISTS = {"geometry_msgs/msg/Twist": Twist, "geometry_msgs/msg/TwistStamped": TwistStamped}
# Only the newest twist counts. A best-effort reader suits any writer.
_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_JOINT_DEPTH = 100
_MOST_MESSAGES = 100  # that are taken before a step which is already due
_LOOK_INTERVAL = 0.1  # s of wall time between two looks at the other nodes, and the longest sleep
_REPEAT_INTERVAL = 5.0  # s of wall time before a warning of one kind is logged again
_HIGHEST_RATE = 1000.0  # Hz, of the loop


class VehicleNode:
    def __init__(self, node: Any, simulation: HostedSimulation, options: NodeOptions) -> None:
        self._node, self._simulation, self._options = node, simulation, options
        self._log = node.get_logger()
        self._warnings: dict[str, str] = {}  # the node's own, by kind
        self._logged: dict[str, float] = {}
        self._commanding = Commanding(simulation, options.timeout, self._warn)
        self._publishing = Publishing(node, simulation, options)
        self._taken = 0  # messages so far
        self._twists = node.create_subscription(Twist, "cmd_vel", self._take_twist, _NEWEST)
        self._joints = node.create_subscription(JointState, "joint_commands", self._take_joints, _JOINT_DEPTH)
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._looked = 0.0
        sensors = {name: sensor.spec.rate for name, sensor in simulation.model.vehicle.sensors.items()}
        self._period = 1 / min(_HIGHEST_RATE, max(options.rate, *sensors.values()))
        if fast := [name for name, rate in sensors.items() if rate > _HIGHEST_RATE]:
            self._warn("rate", f"Only {_HIGHEST_RATE:g} samples a second of {', '.join(fast)} are published.")
        if "/tf" not in self._publishing.publishers:
            self._warn(
                "tf", "This ROS has no tf2_msgs, so no transforms are published; install that package."
            )

    def _take_twist(self, message: Any) -> None:
        self._taken += 1
        self._commanding.take_twist(message)

    def _take_joints(self, message: Any) -> None:
        self._taken += 1
        self._commanding.take_joints(message)

    def _warn(self, kind: str, text: str, is_repeated: bool = True) -> None:
        self._warnings[kind] = text
        if kind not in self._logged or (is_repeated and monotonic() - self._logged[kind] > _REPEAT_INTERVAL):
            self._logged[kind] = monotonic()
            self._log.warning(text)

    def run(self, ended: threading.Event) -> dict[str, Any]:
        """Step until the duration is over, the vehicle cannot go on, or `ended` is set. Returns the summary."""
        simulation, options = self._simulation, self._options
        published = [publisher.topic_name for publisher in self._publishing.publishers.values()]
        taken = [self._twists.topic_name, self._joints.topic_name]
        self._log.info(f"Taking {', '.join(taken)}; publishing {', '.join(published)}. Ctrl-C ends it.")
        began, steps, stop = monotonic(), 0, None
        pacer = Pacer(options.factor, began)
        try:
            while steps * self._period < options.duration - 1e-9:
                steps += 1
                self._listen(monotonic() + pacer.wait(steps * self._period, monotonic()), ended)
                if ended.is_set():
                    break
                self._step()
                if reached := pacer.shortfall(steps * self._period, monotonic()):
                    self._warn_of_pace(reached)
        except Stopped as stopped:
            stop = stopped
            self._log.error(f"The vehicle cannot go on: {stop}")
        finally:
            self._executor.shutdown()
        return {
            "vehicle": simulation.model.vehicle.name,
            "status": stop.status if stop else "ok",
            "time": simulation.time,
            "factor": simulation.time / max(monotonic() - began, 1e-9),
            "subscribed": taken,
            "published": published,
            "notes": simulation.notes,
            "warnings": [*simulation.warnings, *self._warnings.values()],
        }

    def _step(self) -> None:
        simulation, before = self._simulation, self._simulation.time
        self._commanding.stop_if_silent()
        simulation.step(self._period)
        if simulation.time > before:
            self._publishing.publish()
        for warning in simulation.new_warnings():
            self._log.warning(warning)

    def _warn_of_pace(self, reached: float) -> None:
        model = self._simulation.model
        has_links = model.vehicle.tracks and model.settings.tracks == "links"
        self._warn(
            "pace",
            f"The simulation cannot keep up: it ran at {reached:.2g} times real time in place of "
            f"{self._options.factor:g}. Set use_sim_time in the other nodes, and "
            f"{'give --tracks band or ' if has_links else ''}lower --factor or the sensors' rates.",
        )

    def _listen(self, until: float, ended: threading.Event) -> None:
        """Take messages until the wall time `until`, and in any case those that are waiting."""
        late = 0
        while not ended.is_set() and late < _MOST_MESSAGES:
            if monotonic() - self._looked > _LOOK_INTERVAL:
                self._look_around()
            taken, left = self._taken, until - monotonic()
            self._executor.spin_once(timeout_sec=min(max(left, 0.0), _LOOK_INTERVAL))
            late += left <= 0
            if left <= 0 and taken == self._taken:
                return

    def _look_around(self) -> None:
        """A node can read a topic as only one type at a time, so it takes `cmd_vel` as its publishers send it."""
        node, self._looked = self._node, monotonic()
        writers = node.get_publishers_info_by_topic(self._twists.topic_name)
        kinds = {_TWISTS.get(writer.topic_type) for writer in writers}
        if self._twists.msg_type not in kinds and (others := kinds - {None}):
            node.destroy_subscription(self._twists)
            self._twists = node.create_subscription(others.pop(), "cmd_vel", self._take_twist, _NEWEST)
        if kinds - {self._twists.msg_type}:
            text = f"cmd_vel is taken as {self._twists.msg_type.__name__}, so a publisher of another type is not heard."
            self._warn("types", text, is_repeated=False)
        if node.count_publishers(self._publishing.publishers["/clock"].topic_name) > 1:
            text = "Another node publishes the clock too; give all but one --remap /clock:=own_clock."
            self._warn("clocks", text, is_repeated=False)


@contextlib.contextmanager
def _ending_on_signals() -> Iterator[threading.Event]:
    """rclpy's own handlers would shut ROS down in the middle of a step's messages."""
    ended = threading.Event()
    earlier = {
        number: signal.signal(number, lambda *_: ended.set()) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield ended
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def run_node(simulation: HostedSimulation, options: NodeOptions) -> dict[str, Any]:
    arguments = ["--ros-args", *(word for rule in options.remappings for word in ("--remap", rule))]
    with _ending_on_signals() as ended:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
        try:
            node = rclpy.create_node(
                "grouser", namespace=f"/{options.namespace}", start_parameter_services=False
            )
            try:
                return VehicleNode(node, simulation, options).run(ended)
            finally:
                node.destroy_node()
        finally:
            rclpy.shutdown()
