"""A log from a ROS 1 or ROS 2 bag.

A bag carries definitions of its messages, from which rosbags' `AnyReader` generates Python and runs it. So only the
plain readers are used here, which hand over bytes, and those are decoded by rosbags' own standard definitions.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from grouser.control.logs.log import CommandLog, Odometry
from grouser.control.logs.table_logs import warn_of_sideways
from grouser.files.cautions import warn
from grouser.files.errors import InputError, Refusal, shown
from grouser.files.text import note_read

BAG_SUFFIXES = (".bag", ".db3", ".mcap")
INDEX = "metadata.yaml"  # of a ROS 2 bag's folder

_TWISTS = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
_ODOMETRY = ("nav_msgs/msg/Odometry",)
_MOST_MESSAGES = 2_000_000  # of the two topics together
_MOST_LISTED = 12  # topics in an error
_NOTABLE_DRIFT = 0.05  # between the recorder's clock and the robot's


def read_bag(path: Path, topic: str | None, odometry: str | bool) -> CommandLog:
    """`odometry` is a topic, or whether to look for one. A `Refusal` names the key that is at fault."""
    try:
        from rosbags import rosbag1, rosbag2
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise InputError(
            f'{path}: reading a ROS bag needs rosbags; run pip install ".[bags]" in your clone of Grouser, '
            "or export the commands as CSV"
        ) from None
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder; check the path")
    if path.is_dir() and not (path / INDEX).is_file():
        raise InputError(
            f"{path}: this folder has no {INDEX}; give the folder of one ROS 2 bag, or its .db3 or .mcap"
        )
    for file in path.iterdir() if path.is_dir() else [path]:
        note_read(file)
    is_first = path.suffix.lower() == ".bag" and not path.is_dir()
    store = get_typestore(Stores.ROS1_NOETIC if is_first else Stores.ROS2_HUMBLE)
    decode = store.deserialize_ros1 if is_first else store.deserialize_cdr
    twists, poses = [], []
    try:
        with (rosbag1.Reader if is_first else rosbag2.Reader)(path) as reader:
            chosen = _choose(path, reader.connections, _TWISTS, topic, "cmd_vel", "topic")
            if odometry:
                name = odometry if isinstance(odometry, str) else None
                chosen += _choose(path, reader.connections, _ODOMETRY, name, "odom", "odometry")
            for count, (connection, stamp, data) in enumerate(reader.messages(chosen)):
                if count >= _MOST_MESSAGES:
                    raise InputError(f"{path}: its topics have over {_MOST_MESSAGES:,} messages; cut the bag")
                message: Any = decode(data, connection.msgtype)
                if connection.msgtype in _TWISTS:
                    twist = getattr(message, "twist", message)
                    twists.append((stamp, twist.linear.x, twist.angular.z, twist.linear.y))
                else:
                    poses.append((stamp, *_pose(message)))
    except (InputError, Refusal):
        raise
    except Exception as error:  # the readers pass on whatever SQLite, YAML or a decompressor raises
        raise InputError(
            f"{path}: this cannot be read as a ROS bag ({shown(str(error) or type(error).__name__)}); "
            "if its recording was cut short, reindex it with ROS's own tools"
        ) from None
    return _as_log(path, twists, poses)


def _pose(message: Any) -> tuple[float, float, float, float]:
    """Give x, y and the yaw of an odometry message, and the robot's own time of it in s."""
    place, turn, stamp = message.pose.pose.position, message.pose.pose.orientation, message.header.stamp
    yaw = math.atan2(2 * (turn.w * turn.z + turn.x * turn.y), 1 - 2 * (turn.y * turn.y + turn.z * turn.z))
    return place.x, place.y, yaw, stamp.sec + 1e-9 * stamp.nanosec


def _choose(
    path: Path, connections: Sequence[Any], kinds: Sequence[str], name: str | None, usual: str, key: str
) -> list[Any]:
    """Give the connections of one topic: that named, or the only one of these kinds, or the one with the usual name."""
    fitting = [each for each in connections if each.msgtype in kinds and each.msgcount]
    topics = sorted({each.topic for each in fitting})
    kind = " or ".join(kind.rpartition("/")[2] for kind in kinds)
    if name is not None:
        chosen = [topic for topic in topics if topic.lstrip("/") == name.lstrip("/")]
    elif len(topics) > 1:
        chosen = [topic for topic in topics if topic.lstrip("/") == usual]
        chosen = chosen or [topic for topic in topics if topic.endswith(f"/{usual}")]
    else:
        chosen = topics
    if len(chosen) == 1 or (key == "odometry" and name is None and not topics):
        return [each for each in fitting if each.topic in chosen]
    if not topics:
        present = _listed(sorted({each.topic for each in connections if each.msgcount}))
        raise Refusal(
            f"{path.name} has no topic with messages of the type {kind}; its topics are {present}. "
            f"Record /{usual} as well, or give another log",
            (key,) if name else (),
        )
    problem = f"several topics of the type {kind}" if name is None else f"no such topic of the type {kind}"
    raise Refusal(
        f"{path.name} has {problem}; set commands.{key} to one of {_listed(topics)}", (key,) if name else ()
    )


def _listed(topics: list[str]) -> str:
    return (", ".join(map(shown, topics[:_MOST_LISTED])) or "none") + " and more" * (
        len(topics) > _MOST_LISTED
    )


def _as_log(path: Path, twists: list[Any], poses: list[Any]) -> CommandLog:
    """Times are those at which the recorder got each message, which every kind of message has."""
    if not twists:
        raise InputError(
            f"{path}: its index lists commands that it does not hold; reindex it with ROS's own tools"
        )
    start = min(stamp for stamp, *_ in twists)

    def columns(rows: list[Any]) -> Any:
        table = np.array(
            [((stamp - start) * 1e-9, *rest) for stamp, *rest in sorted(rows, key=lambda row: row[0])]
        )
        if (bad := np.flatnonzero(~np.isfinite(table).all(axis=1))).size:
            raise InputError(
                f"{path}: the message at {table[bad[0], 0]:.3f} s holds no finite number; cut it out"
            )
        return table.T

    times, speeds, yaw_rates, sideways = columns(twists)
    warn_of_sideways(path, sideways)
    if len(poses) < 2:
        return CommandLog(times, speeds, yaw_rates, None)
    heard, x, y, yaw, own = columns(poses)
    if np.ptp(own) and abs(np.ptp(own) - np.ptp(heard)) > _NOTABLE_DRIFT * np.ptp(heard) + 0.5:
        warn(
            f"The odometry of {path.name} spans {np.ptp(own):.4g} s by its stamps, but {np.ptp(heard):.4g} s by the "
            "recorder's clock, which the replay follows. Record a simulated robot with its simulated time."
        )
    return CommandLog(times, speeds, yaw_rates, Odometry(heard, x + 1j * y, yaw))
