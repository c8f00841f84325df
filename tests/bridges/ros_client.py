"""A user's rclpy program, which starts `grouser ros`, commands it, and prints what it has heard as JSON.

test_ros.py runs it with ROS's Python, in a network namespace that has only loopback. It goes by simulated time alone.
"""

import fcntl
import json
import math
import signal
import socket
import struct
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

if [name for _, name in socket.if_nameindex()] != ["lo"]:
    sys.exit("This starts ROS, so it runs only in a network namespace that has nothing but loopback.")

import numpy as np
import rclpy
from geometry_msgs.msg import TransformStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, JointState, LaserScan, NavSatFix, PointCloud2

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
DEPTH = 5000


def seconds(stamp):
    return stamp.sec + 1e-9 * stamp.nanosec


def xyz(vector):
    return [vector.x, vector.y, vector.z]


def xyzw(quaternion):
    return [*xyz(quaternion), quaternion.w]


def yaw_of(q):
    return math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y * q.y + q.z * q.z))


def plain(message):
    if isinstance(message, Clock):
        return {"time": seconds(message.clock)}
    fields = {"time": seconds(message.header.stamp), "frame": message.header.frame_id}
    fields["child"] = getattr(message, "child_frame_id", None)
    match message:
        case Odometry(pose=pose, twist=twist):
            fields |= {"position": xyz(pose.pose.position), "orientation": xyzw(pose.pose.orientation)}
            fields |= {"yaw": yaw_of(pose.pose.orientation)}
            fields |= {"velocity": xyz(twist.twist.linear), "spin": xyz(twist.twist.angular)}
        case TransformStamped(transform=transform):
            fields |= {"position": xyz(transform.translation), "orientation": xyzw(transform.rotation)}
        case Imu():
            fields |= {
                "acceleration": xyz(message.linear_acceleration),
                "spin": xyz(message.angular_velocity),
            }
            fields |= {"yaw": yaw_of(message.orientation)}
        case JointState():
            fields["joints"] = dict(zip(message.name, message.position, strict=True))
        case NavSatFix():
            fields |= {"latitude": message.latitude, "longitude": message.longitude}
        case LaserScan():
            fields |= {"ranges": list(message.ranges), "angles": [message.angle_min, message.angle_increment]}
        case PointCloud2():
            fields["points"] = np.frombuffer(message.data, "<f4").reshape(-1, 3).tolist()
    return fields


class Client:
    def __init__(self, command, topics):
        self.process = subprocess.Popen([sys.executable, *command, "--json"], stdout=subprocess.PIPE)
        self.node, self.heard, self.marks = rclpy.create_node("client"), defaultdict(list), {}
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        for topic, kind in topics.items():
            durability = (
                DurabilityPolicy.TRANSIENT_LOCAL if topic == "/tf_static" else DurabilityPolicy.VOLATILE
            )
            quality = QoSProfile(depth=DEPTH, durability=durability)
            self.node.create_subscription(kind, topic, self.heard[topic].append, quality)
        self.spin_until(lambda: all(self.heard.values()))

    @property
    def time(self):
        return seconds(self.heard["/clock"][-1].clock)

    def spin_until(self, is_done):
        while not is_done():
            if self.process.poll() is not None:
                sys.exit(f"The node has ended, with the status {self.process.returncode}.")
            self.executor.spin_once(timeout_sec=0.1)

    def repeat(self, act, duration=math.inf):
        """Act at 20 Hz of simulated time, for so long or until `act` returns True."""
        end = self.time + duration
        while self.time < end and not act():
            due = self.time + 0.05
            self.spin_until(lambda due=due: self.time >= due)

    def publisher(self, kind, topic):
        publisher = self.node.create_publisher(kind, topic, 10)
        self.spin_until(publisher.get_subscription_count)
        return publisher

    def finish(self):
        self.process.send_signal(signal.SIGINT)
        out, _ = self.process.communicate()
        heard = {topic: [plain(message) for message in messages] for topic, messages in self.heard.items()}
        return {"status": self.process.returncode, "summary": json.loads(out), "heard": heard, **self.marks}


def twist(speed, yaw_rate):
    message = Twist()
    message.linear.x, message.angular.z = float(speed), float(yaw_rate)
    return message


def square(options):
    """Steer for each corner by the odometry. Feedback gets there however late the messages come."""
    topics = {"/clock": Clock, "/odom": Odometry, "/imu": Imu}
    client = Client(["-m", "grouser", "ros", *options], topics)
    commands, odometry = client.publisher(Twist, "/cmd_vel"), client.heard["/odom"]

    def head_for(x, y):
        pose = odometry[-1].pose.pose
        dx, dy = x - pose.position.x, y - pose.position.y
        distance, turn = (
            math.hypot(dx, dy),
            math.remainder(math.atan2(dy, dx) - yaw_of(pose.orientation), math.tau),
        )
        speed = min(0.7, 0.1 + distance) if abs(turn) < 0.2 else 0.0
        commands.publish(twist(speed, np.clip(2 * turn, -1.2, 1.2)))
        return distance < 0.2

    client.repeat(lambda: commands.publish(twist(math.nan, math.inf)), 0.5)
    for corner in ((2, 0), (2, 2), (0, 2), (0, 0)):
        client.repeat(lambda corner=corner: head_for(*corner), 60)
    client.marks["round"] = client.time

    def speed_up():
        commands.publish(twist(0.5, 0))
        return odometry[-1].twist.twist.linear.x > 0.45

    client.repeat(speed_up, 60)
    client.repeat(lambda: odometry[-1].twist.twist.linear.x < 0.001, 60)
    client.repeat(lambda: None, 1.5)
    return client.finish()


def sensors(options):
    kinds = {"odom": Odometry, "ground_truth": Odometry, "joint_states": JointState, "gnss": NavSatFix}
    kinds |= {"scan": LaserScan, "lidar": PointCloud2, "height_scan": PointCloud2, "tip_imu": Imu}
    topics = {f"/one/{name}": kind for name, kind in kinds.items()}
    topics |= {"/clock": Clock, "/tf": TransformStamped, "/tf_static": TransformStamped}
    joint, *options = options
    client = Client([str(Path(__file__).with_name("ros_with_plain_tf.py")), "ros", *options], topics)
    commands = client.publisher(TwistStamped, "/one/cmd_vel")
    joints = client.publisher(JointState, "/one/joint_commands")

    def move():
        joints.publish(JointState(name=[joint], position=[math.nan]))
        joints.publish(JointState(name=[joint], position=[-0.5], velocity=[0.0]))
        commands.publish(TwistStamped(twist=twist(0.5, 0.3)))
        return client.heard["/one/ground_truth"][-1].pose.pose.position.x > 0.5

    client.repeat(move, 60)
    client.repeat(lambda: None, 3.5)
    return client.finish()


if __name__ == "__main__":
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    rclpy.init()
    print(json.dumps({"square": square, "sensors": sensors}[sys.argv[1]](sys.argv[2:])))
    rclpy.shutdown()
