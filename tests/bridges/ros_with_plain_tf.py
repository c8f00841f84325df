"""The command line, with a stand-in for tf2_msgs, which has no wheel. Each transform is sent as a message by itself.

Only ros_client.py starts this, within its network namespace.
"""

import socket
import sys
from types import SimpleNamespace

if [name for _, name in socket.if_nameindex()] != ["lo"]:
    sys.exit("This starts ROS, so it runs only in a network namespace that has nothing but loopback.")

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node

from grouser.cli.main import main


class Transforms:
    def __init__(self, *, transforms):
        self.transforms = transforms


def create_publisher(node, kind, topic, quality, create=Node.create_publisher, **options):
    if kind is not Transforms:
        return create(node, kind, topic, quality, **options)
    if not isinstance(quality, int):
        quality.depth = 100  # since one message has become many
    each = create(node, TransformStamped, topic, quality)
    return SimpleNamespace(
        topic_name=each.topic_name, publish=lambda message: [*map(each.publish, message.transforms)]
    )


sys.modules["tf2_msgs.msg"] = SimpleNamespace(TFMessage=Transforms)
Node.create_publisher = create_publisher
main()
