"""IMUs, GNSS receivers and lidars, from Gazebo's tags and plugins and from URDF's own <sensor>."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from grouser.files.errors import InputError
from grouser.files.xml import Node
from grouser.vehicle.assembling.sensor_spec import FARTHEST, MOST_RAYS, MOST_SENSORS
from grouser.vehicle.importers.urdf.bodies import Bodies
from grouser.vehicle.importers.urdf.notes import Notes
from grouser.vehicle.importers.urdf.reading import number, numbers, origin_of
from grouser.vehicle.importers.urdf.robot import Robot, Transform, UrdfLink
from grouser.vehicle.importers.writing import Names, TomlTable, amount, degrees, metres, place

_KINDS = {
    "imu": "imu",
    **dict.fromkeys(("gps", "navsat", "gnss"), "gnss"),
    **dict.fromkeys(("ray", "gpu_ray", "lidar", "gpu_lidar"), "lidar"),
}
_FASTEST_SCAN = 100.0  # Hz; files state more to mean every step


@dataclass(frozen=True)
class _Found:
    name: str
    kind: str  # as in a vehicle file, or empty for one that it does not have
    link: UrdfLink | None
    node: Node
    origin: Transform = field(default_factory=Transform)


def sensor_sections(robot: Robot, bodies: Bodies, notes: Notes) -> list[TomlTable]:
    sections, names = list[TomlTable](), Names()
    for found in _find(robot):
        if not found.kind or not found.link:
            what = "Sensors but IMU, GNSS and lidar, and those that lack their link or their rays"
            notes.leave_out(what, found.name)
        elif len(sections) == MOST_SENSORS:
            notes.leave_out(f"Sensors beyond the first {MOST_SENSORS}", found.name)
        else:
            section = TomlTable(f"[sensors.{names.new(found.name)}]", f"On the link {found.link.name}.")
            try:
                _describe(found, found.link, section, bodies, notes)
                sections.append(section)
            except InputError as error:
                notes.warn(f"The sensor {found.name} is left out. {error}.")
    return sections


def _find(robot: Robot) -> Iterator[_Found]:
    links = {link.name: link for link in robot.links}
    for gazebo in robot.node.all("gazebo"):
        for node in gazebo.all("sensor"):
            kind = _KINDS.get(node.attributes.get("type", ""), "")
            pose = numbers(node.find("pose"), "", "0 0 0 0 0 0", 6) if kind else np.zeros(6)
            link = links.get(gazebo.attributes.get("reference", ""))
            yield _Found(_name(node), _with_rays(kind, node), link, node, Transform.of(pose[:3], pose[3:]))
    for node in robot.node.all("sensor"):
        kind = "lidar" if node.all("ray") else "" if node.all("camera") else _kind_in(_name(node))
        link = links.get(node.find("parent").attributes.get("link", ""))
        yield _Found(_name(node), _with_rays(kind, node), link, node, origin_of(node))
    for node in robot.plugins():
        if (kind := _kind_in(node.attributes.get("filename", ""))) in ("imu", "gnss") and node.all(
            "bodyName"
        ):
            yield _Found(kind, kind, links.get(node.find("bodyName").text), node)


def _name(node: Node) -> str:
    return node.attributes.get("name") or "sensor"


def _kind_in(name: str) -> str:
    return next((_KINDS[word] for word in re.split("[^a-z]+", name.lower()) if word in _KINDS), "")


def _scan(node: Node, direction: str) -> Node:
    rays = node.find("ray" if node.all("ray") else "lidar")
    return rays.find("scan", direction) if rays.all("scan") else rays.find(direction)


def _with_rays(kind: str, node: Node) -> str:
    """Drop the kind of a lidar that states no rays, or that stands for a sonar."""
    across = _scan(node, "horizontal")
    is_sonar = any(re.search("range|sonar", p.attributes.get("filename", "")) for p in node.all("plugin"))
    return "" if kind == "lidar" and (is_sonar or not (across.children or across.attributes)) else kind


def _value(node: Node, key: str, default: float = 0.0) -> float:
    """Read a number that is an attribute, as in URDF, or a child, as in Gazebo."""
    return number(node, key) if key in node.attributes else number(node.find(key), "", str(default))


def _largest(node: Node, *tags: str) -> float:
    """Give the largest number under any of these tags, such as the noise of three axes."""
    found = [part for part in node.descendants() if part.tag in tags and part.text]
    return max(
        (float(np.abs(numbers(part, "", None, len(part.text.split()))).max()) for part in found), default=0.0
    )


def _describe(found: _Found, link: UrdfLink, section: TomlTable, bodies: Bodies, notes: Notes) -> None:
    node, pose = found.node, link.pose @ found.origin
    section.add("kind", found.kind)
    if bodies.of[link] is not bodies.hull:
        section.add("body", bodies.of[link].name)
    section.add("at", place(pose.position))
    if found.kind != "gnss" and not np.allclose(pose.rotation, np.eye(3), atol=1e-5):
        section.add("orientation", [degrees(angle) for angle in pose.angles()], "roll, pitch, yaw")
    rate = _value(node, "update_rate") or _value(node, "updateRate")
    fastest = _FASTEST_SCAN if found.kind == "lidar" else 1000.0
    if rate >= 0.001:
        section.add("rate", amount(min(rate, fastest), "Hz"), f"the URDF has {rate:g} Hz" * (rate > fastest))
    noises = {"imu": _imu_noises, "gnss": _gnss_noises, "lidar": _lidar_noises}[found.kind](node)
    if found.kind == "lidar":
        _add_rays(node, section)
    if node.all("referenceLatitude"):
        latitude, longitude = (_value(node, f"reference{key}") for key in ("Latitude", "Longitude"))
        if abs(latitude) <= 90 and abs(longitude) <= 360:
            section.lines.append(
                f"origin = [{latitude!r}, {longitude!r}]  # latitude and longitude; x is east"
            )
    for key, (noise, unit) in noises.items():
        if noise:
            section.add(key, amount(noise, unit))
    if any(re.search("bias|drift", part.tag, re.IGNORECASE) for part in node.descendants()):
        notes.leave_out("Bias and drift of sensors", found.name)


def _imu_noises(node: Node) -> dict[str, tuple[float, str]]:
    def noise(tag: str, old_tag: str, plugin_tag: str) -> float:
        own = max(
            _largest(part, "stddev") for part in (node.find("imu", tag), node.find("imu", "noise", old_tag))
        )
        return own or _largest(node, plugin_tag, "gaussianNoise")

    return {
        "acceleration_noise": (noise("linear_acceleration", "accel", "accelGaussianNoise"), "m/s2"),
        "angular_velocity_noise": (noise("angular_velocity", "rate", "rateGaussianNoise"), "rad/s"),
    }


def _gnss_noises(node: Node) -> dict[str, tuple[float, str]]:
    own, plain = node.find("gps" if node.all("gps") else "navsat"), _largest(node, "gaussianNoise")
    horizontal, vertical = (
        _largest(own.find("position_sensing", way), "stddev") for way in ("horizontal", "vertical")
    )
    velocity = _largest(own.find("velocity_sensing"), "stddev") or _largest(node, "velocityGaussianNoise")
    return {
        "horizontal_noise": (horizontal or plain, "m"),
        "vertical_noise": (vertical or plain, "m"),
        "velocity_noise": (velocity, "m/s"),
    }


def _lidar_noises(node: Node) -> dict[str, tuple[float, str]]:
    return {"noise": (_largest(node, "stddev") or _largest(node, "gaussianNoise", "gaussian_noise"), "m")}


def _add_rays(node: Node, section: TomlTable) -> None:
    rays = 1
    for direction, count_key, key, widest in (
        ("horizontal", "columns", "azimuth", 2 * math.pi),
        ("vertical", "rows", "elevation", math.pi / 2),
    ):
        scan = _scan(node, direction)
        count = max(int(_value(scan, "samples", 1)), 1)
        low, high = np.clip(sorted(_value(scan, end) for end in ("min_angle", "max_angle")), -widest, widest)
        section.add(count_key, count)
        section.add(key, [degrees(low), degrees(min(high, low + 2 * math.pi))])
        rays *= count
    if rays > MOST_RAYS:
        raise node.error(f"it has {rays:,} rays, and a scan has at most {MOST_RAYS:,}")
    reach = node.find("ray" if node.all("ray") else "lidar", "range")
    nearest, farthest = _value(reach, "min"), min(_value(reach, "max"), FARTHEST)
    if 0 <= nearest < farthest:
        section.add("min_range", metres(nearest))
        section.add("max_range", metres(farthest))
