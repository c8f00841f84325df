"""A small skid-steered robot, and logs for it."""

import numpy as np


def jackal():
    """The mass, wheels, wheelbase and gauge of Clearpath's Jackal. The rest is estimated."""
    return {
        "hull": {"mass": 16.524, "centre": [0, 0, 0.03], "size": [0.42, 0.31, 0.18]},
        "wheels": {
            "steering": {"kind": "skid"},
            "tire": {"diameter": 0.196, "width": 0.04, "mass": 0.477, "stiffness": 2e4},
            "axles": [{"x": x, "z": 0, "gauge": 0.3756} for x in (0.131, -0.131)],
        },
    }


def write_bag(path, topics=("/cmd_vel",), kind="Twist", storage="SQLITE3", definition=None):
    """4 s at 10 Hz: 1 m straight on, and a quarter turn on the spot. The odometry starts at (5, 7), heading along y.

    Each further topic commands half the speed of the one before. `definition` replaces that of their message.
    """
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    is_first = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if is_first else Stores.ROS2_HUMBLE)
    encode = store.serialize_ros1 if is_first else store.serialize_cdr

    def new(name, *fields, package="geometry_msgs"):
        return store.types[f"{package}/msg/{name}"](*fields)

    def twist(speed, rate):
        return new("Twist", new("Vector3", speed, 0.0, 0.0), new("Vector3", 0.0, 0.0, rate))

    plugin = rosbag2.StoragePlugin[storage]
    with (
        rosbag1.Writer(path) if is_first else rosbag2.Writer(path, version=9, storage_plugin=plugin) as writer
    ):
        own = (
            {"msgdef": definition, "md5sum" if is_first else "rihs01": "0"}
            if definition
            else {"typestore": store}
        )
        commands = [writer.add_connection(topic, f"geometry_msgs/msg/{kind}", **own) for topic in topics]
        poses = writer.add_connection("/odom", "nav_msgs/msg/Odometry", typestore=store)
        for tenth in range(-5, 41):
            stamp, time = 1_700_000_000_000_000_000 + tenth * 100_000_000, tenth / 10
            moment = new("Time", *divmod(stamp, 10**9), package="builtin_interfaces")
            header = new("Header", *[0] * is_first, moment, "odom", package="std_msgs")
            for index, connection in enumerate(commands if tenth >= 0 else ()):
                message = twist(0.5 / 2**index * (time < 2), np.pi / 4 * (2 <= time < 4))
                message = new(kind, header, message) if kind != "Twist" else message
                writer.write(connection, stamp, encode(message, connection.msgtype))
            yaw = np.pi / 2 + np.pi / 4 * np.clip(time - 2, 0, 2)
            turn = new("Quaternion", 0.0, 0.0, np.sin(yaw / 2), np.cos(yaw / 2))
            pose = new("Pose", new("Point", 5.0, 7 + 0.5 * np.clip(time, 0, 2), 0.0), turn)
            parts = (
                new("PoseWithCovariance", pose, np.zeros(36)),
                new("TwistWithCovariance", twist(0.0, 0.0), np.zeros(36)),
            )
            writer.write(
                poses,
                stamp,
                encode(new("Odometry", header, "base", *parts, package="nav_msgs"), poses.msgtype),
            )
    return path
