"""ROS's messages, filled from a vehicle's poses and readings."""

import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, JointState, LaserScan, NavSatFix, NavSatStatus, PointCloud2, PointField
from std_msgs.msg import Header

from grouser.bridges.ros.frames import FrameMotion, rotation_of, scanned_points
from grouser.engine.model import Model
from grouser.numerics.structs import Array
from grouser.recording.hull_state import quaternions
from grouser.vehicle.assembling.sensor_spec import GnssSpec, HeightScanSpec, ImuSpec, LidarSpec, SensorSpec


def stamp(time: float) -> Any:
    seconds, nanoseconds = divmod(round(time * 1e9), 10**9)
    return Time(sec=seconds, nanosec=nanoseconds)


def header(time: float, frame: str) -> Any:
    return Header(stamp=stamp(time), frame_id=frame)


def _set_vector(target: Any, vector: Array) -> None:
    target.x, target.y, target.z = vector.tolist()


def _set_quaternion(target: Any, rotation: Array) -> None:
    target.w, target.x, target.y, target.z = quaternions(rotation[None])[0].tolist()


def _covariance(*deviations: float) -> Array:
    return np.diag(np.square(deviations, dtype=float)).ravel()


def odometry(head: Any, child: str, motion: FrameMotion) -> Any:
    message = Odometry(header=head, child_frame_id=child)
    _set_vector(message.pose.pose.position, motion.position)
    _set_quaternion(message.pose.pose.orientation, motion.rotation)
    _set_vector(message.twist.twist.linear, motion.velocity)
    _set_vector(message.twist.twist.angular, motion.spin)
    return message


def transform(head: Any, child: str, motion: FrameMotion) -> Any:
    message = TransformStamped(header=head, child_frame_id=child)
    _set_vector(message.transform.translation, motion.position)
    _set_quaternion(message.transform.rotation, motion.rotation)
    return message


def joint_states(head: Any, model: Model) -> Any:
    bodies, motions = model.tree.bodies, model.tree.motions
    rows = [row for row, body in enumerate(bodies) if row and body.joint in ("revolute", "prismatic")]
    return JointState(
        header=head,
        name=[bodies[row].name for row in rows],
        position=motions["travel"][rows].tolist(),
        velocity=motions["rate"][rows].tolist(),
    )


def message_type(spec: SensorSpec) -> Any:
    if isinstance(spec, LidarSpec) and spec.rows == 1 and abs(spec.elevations[0]) < 1e-9:
        return LaserScan
    return {"imu": Imu, "odometry": Odometry, "gnss": NavSatFix}.get(spec.kind, PointCloud2)


def sensor_message(head: Any, spec: SensorSpec, reading: dict[str, Any], to_enu: Array) -> Any:
    """Give the message of any sensor but an odometry."""
    if isinstance(spec, ImuSpec):
        return _imu(head, spec, reading, to_enu)
    if isinstance(spec, GnssSpec):
        return _fix(head, spec, reading)
    if isinstance(spec, HeightScanSpec):
        return _cloud(head, scanned_points(spec.places, reading))
    assert isinstance(spec, LidarSpec)
    return _scan(head, spec, reading) if message_type(spec) is LaserScan else _cloud(head, reading["points"])


def _imu(head: Any, spec: ImuSpec, reading: dict[str, Any], to_enu: Array) -> Any:
    message = Imu(
        header=head,
        angular_velocity_covariance=_covariance(*[spec.angular_velocity_noise] * 3),
        linear_acceleration_covariance=_covariance(*[spec.acceleration_noise] * 3),
    )
    _set_quaternion(message.orientation, to_enu @ rotation_of(reading["orientation"]))
    _set_vector(message.angular_velocity, reading["angular_velocity"])
    _set_vector(message.linear_acceleration, reading["acceleration"])
    return message


def _fix(head: Any, spec: GnssSpec, reading: dict[str, Any]) -> Any:
    return NavSatFix(
        header=head,
        status=NavSatStatus(status=NavSatStatus.STATUS_FIX, service=NavSatStatus.SERVICE_GPS),
        latitude=float(reading["latitude"]),
        longitude=float(reading["longitude"]),
        altitude=float(reading["height"]),
        position_covariance=_covariance(spec.horizontal_noise, spec.horizontal_noise, spec.vertical_noise),
        position_covariance_type=NavSatFix.COVARIANCE_TYPE_DIAGONAL_KNOWN,
    )


def _scan(head: Any, spec: LidarSpec, reading: dict[str, Any]) -> Any:
    first, last = spec.azimuths[[0, -1]].tolist()
    return LaserScan(
        header=head,
        angle_min=first,
        angle_max=last,
        angle_increment=(last - first) / max(1, spec.columns - 1),
        scan_time=1 / spec.rate,
        range_min=float(spec.min_range),
        range_max=float(spec.max_range),
        ranges=array.array("f", reading["ranges"][0].tolist()),
    )


def _cloud(head: Any, points: Array) -> Any:
    """Give an organised cloud from (rows, columns, 3) points, in which NaN stands for no return."""
    rows, columns, _ = points.shape
    fields = [
        PointField(name=name, offset=4 * place, datatype=PointField.FLOAT32, count=1)
        for place, name in enumerate("xyz")
    ]
    return PointCloud2(
        header=head,
        height=rows,
        width=columns,
        fields=fields,
        point_step=12,
        row_step=12 * columns,
        data=array.array("B", points.astype("<f4").tobytes()),
        is_dense=bool(np.isfinite(points).all()),
    )
