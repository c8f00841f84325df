"""All that a node publishes."""

import math
from dataclasses import replace
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from grouser.bridges.hosted import HostedSimulation
from grouser.bridges.ros import frames, messages
from grouser.bridges.ros.options import NodeOptions

try:
    from tf2_msgs.msg import TFMessage
except ImportError:  # ROS's wheels come without it
    TFMessage = None

_DEPTH = 100  # messages that are kept for a slow reliable reader
_SCAN_DEPTH = 5
_OWN_NAMES = ("odom", "ground_truth", "joint_states", "joint_commands", "cmd_vel", "clock", "tf", "tf_static")
_OWN_FRAMES = ("map", "base_link")


class Publishing:
    """The first odometry sensor is published as `odom`. Without one, the true motion is."""

    def __init__(self, node: Any, simulation: HostedSimulation, options: NodeOptions) -> None:
        self._simulation, self._options = simulation, options
        model = simulation.model
        self._sensors = model.vehicle.sensors
        self._names = self._name_sensors()
        self._has_odometry = "odom" in self._names.values()
        kinds = {"/clock": Clock, "odom": Odometry, "ground_truth": Odometry, "joint_states": JointState}
        kinds |= {self._names[name]: messages.message_type(each.spec) for name, each in self._sensors.items()}
        scans = [self._names[name] for name, each in self._sensors.items() if hasattr(each.spec, "shape")]
        self.publishers = {
            topic: node.create_publisher(kind, topic, _SCAN_DEPTH if topic in scans else _DEPTH)
            for topic, kind in kinds.items()
        }
        self._start = frames.true_base(model, simulation.state()).position
        self._to_enu = frames.start_in_enu(model)
        self._sampled = dict.fromkeys(self._sensors, 0.0)  # s; tf takes a stamp of 0 for "the latest"
        self._period = 0  # of the node's rate, in which the state was last published
        if TFMessage:
            kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self.publishers["/tf"] = node.create_publisher(TFMessage, "/tf", _DEPTH)
            self.publishers["/tf_static"] = node.create_publisher(TFMessage, "/tf_static", kept)
            self.publishers["/tf_static"].publish(TFMessage(transforms=self._mountings(on_hull=True)))

    def _name_sensors(self) -> dict[str, str]:
        """Give the name of each sensor's topic, which is also that of its frame."""
        names: dict[str, str] = {}
        for name, sensor in self._sensors.items():
            if sensor.spec.kind == "odometry" and "odom" not in names.values():
                names[name] = "odom"
                continue
            if name in (*_OWN_NAMES, *_OWN_FRAMES):
                problem = "the node has a topic or a frame of its own by this name; rename the sensor"
                raise self._simulation.model.vehicle.source.error(("sensors", name), problem)
            names[name] = name
        return names

    def publish(self) -> None:
        """Publish what is due after a step. The clock goes first, so that no stamp lies in the future."""
        simulation, model = self._simulation, self._simulation.model
        self.publishers["/clock"].publish(Clock(clock=messages.stamp(simulation.time)))
        transforms, has_scanned = [], False
        for name, reading in simulation.sensors().items():
            if (time := float(reading["time"])) == self._sampled[name]:
                continue
            self._sampled[name], sensor, topic = time, self._sensors[name], self._names[name]
            if sensor.spec.kind == "odometry":
                transforms += self._publish_odometry(
                    topic, time, frames.reckoned_base(model, sensor, reading)
                )
            else:
                head = messages.header(time, self._options.frame(topic))
                self.publishers[topic].publish(
                    messages.sensor_message(head, sensor.spec, reading, self._to_enu)
                )
                has_scanned = True
        period = math.floor((simulation.time + 0.501 * model.step) * self._options.rate)
        if is_due := period > self._period:
            self._period = period
            transforms += self._publish_state()
        if TFMessage and (is_due or has_scanned):
            transforms += self._mountings(on_hull=False)
        if TFMessage and transforms:
            self.publishers["/tf"].publish(TFMessage(transforms=transforms))

    def _publish_state(self) -> list[Any]:
        simulation, time = self._simulation, self._simulation.time
        base = frames.true_base(simulation.model, simulation.state())
        truth = messages.odometry(messages.header(time, "map"), self._options.frame("base_link"), base)
        self.publishers["ground_truth"].publish(truth)
        self.publishers["joint_states"].publish(
            messages.joint_states(messages.header(time, ""), simulation.model)
        )
        if self._has_odometry:
            return []
        return self._publish_odometry("odom", time, replace(base, position=base.position - self._start))

    def _publish_odometry(self, topic: str, time: float, base: frames.FrameMotion) -> list[Any]:
        """Give the transform that goes with it. A frame has one parent, so only `odom` has one."""
        head, child = messages.header(time, self._options.frame(topic)), self._options.frame("base_link")
        self.publishers[topic].publish(messages.odometry(head, child, base))
        return [messages.transform(head, child, base)] if TFMessage and topic == "odom" else []

    def _mountings(self, on_hull: bool) -> list[Any]:
        model, frame = self._simulation.model, self._options.frame
        head = messages.header(model.time, frame("base_link"))
        return [
            messages.transform(head, frame(self._names[name]), frames.sensor_in_base(model, sensor))
            for name, sensor in self._sensors.items()
            if sensor.spec.kind != "odometry" and (sensor.body == 0) == on_hull
        ]
