"""Reading a URDF file. Tags that are not known are passed over, as ROS does."""

import math
import re
from pathlib import Path

import numpy as np

from grouser.files import limits
from grouser.files.errors import InputError, shown, suggest
from grouser.files.foreign import refuse_foreign
from grouser.files.text import read_text
from grouser.files.xml import Node, parse_xml
from grouser.numerics.structs import Array
from grouser.vehicle.importers.urdf.meshes import Meshes
from grouser.vehicle.importers.urdf.notes import Notes
from grouser.vehicle.importers.urdf.robot import LinkShape, Robot, Transform, UrdfJoint, UrdfLink

_JOINT_KINDS = ("fixed", "revolute", "continuous", "prismatic", "floating", "planar")
_TEMPLATE = re.compile(r"\$[{(]")
_DECLARATION = re.compile(r"<\?xml\s[^>]{0,200}\?>")
_OPTIONAL = re.compile(r"\$\(optenv (\w+) ([^()$]*)\)")
_EXPAND = (
    "expand it with ROS's 'xacro FILE > robot.urdf' ('pip install xacro' has that too), and import the result"
)
_LARGEST = 1e9  # of a length, a mass or an inertia
_NO_LIMIT = 1e5  # rad or m; files stand for no limit by a huge one
_ONLY_READS = re.compile("state|publish|p3d|odom", re.IGNORECASE)  # plugins that name joints but drive none


def read_robot(path: Path, meshes: Meshes, notes: Notes) -> Robot:
    try:
        text = read_text(path, limits.URDF_BYTES)
        if path.suffix.lower() == ".toml":
            raise InputError(f"{path}: this is a TOML file; give the URDF first, and then the file to write")
        # ROS bears with blank lines and comments before the declaration, which says nothing of decoded text.
        root = parse_xml(path, _DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text, count=1))
        if root.tag != "robot":
            raise root.error("this is no URDF, whose outermost element is <robot>; give a URDF file")
    except InputError:
        if path.suffix.lower() not in (".urdf", ".xacro", ".xml"):
            refuse_foreign(path, "a URDF")
        raise
    for node in root.descendants():
        if node.tag.startswith("xacro:"):
            raise node.error(f"this is a xacro template, which Grouser does not run; {_EXPAND}")
    _fill_in_defaults(root, notes)
    nodes = _by_name(root.all("link"))
    if not 0 < len(nodes) <= limits.URDF_LINKS:
        raise root.error(f"it has {len(nodes)} links; give a robot with 1 to {limits.URDF_LINKS}")
    if sum(len(node.children) for node in nodes.values()) > limits.URDF_SHAPES:
        raise root.error(f"its links have over {limits.URDF_SHAPES} shapes and other parts; remove some")
    links = {name: _read_link(name, node, meshes) for name, node in nodes.items()}
    for name, node in _by_name(root.all("joint")).items():
        _join(_read_joint(name, node), links)
    robot = Robot(root.attributes.get("name") or path.stem, root, _placed(list(links.values())))
    _read_actuators(robot)
    return robot


def _fill_in_defaults(root: Node, notes: Notes) -> None:
    """Give each $(optenv NAME default) that xacro has left its default. The environment is not looked at."""
    for node in root.descendants():
        for key, text in list(node.attributes.items()):
            if found := _OPTIONAL.fullmatch(text):
                node.attributes[key] = found[2]
                notes.leave_out("Environment variables, whose defaults are taken", found[1])


def numbers(
    node: Node, key: str, default: str | None = None, count: int = 1, most: float = _LARGEST
) -> Array:
    """Read the numbers of an attribute, or with an empty `key` those of the element's text."""
    text = node.attributes.get(key, default) if key else node.text or default
    if text is None:
        raise node.error(f"{key or 'its value'} is missing; add it")
    if _TEMPLATE.search(text):
        raise node.error(f"{shown(text)} belongs to a xacro template, which Grouser does not run; {_EXPAND}")
    try:
        values = np.array([float(word) for word in re.sub(r",\s", " ", text).split()])
    except ValueError:
        values = np.array([])
    if len(values) != count or not (np.abs(values) <= most).all():
        wanted = "a number" if count == 1 else f"{count} numbers with spaces between them"
        raise node.error(f"{key or 'it'} is {shown(text)}; give {wanted}, in SI and with a decimal point")
    return values


def number(node: Node, key: str, default: str | None = None, most: float = _LARGEST) -> float:
    return float(numbers(node, key, default, most=most)[0])


def origin_of(node: Node) -> Transform:
    origin = node.find("origin")
    return Transform.of(numbers(origin, "xyz", "0 0 0", 3), numbers(origin, "rpy", "0 0 0", 3))


def _by_name(nodes: list[Node]) -> dict[str, Node]:
    found: dict[str, Node] = {}
    for node in nodes:
        if not (name := node.attributes.get("name")):
            raise node.error('it has no name; add name="..."')
        if _TEMPLATE.search(name):
            raise node.error(
                f"{shown(name)} belongs to a xacro template, which Grouser does not run; {_EXPAND}"
            )
        if found.setdefault(name, node) is not node:
            raise node.error(f"the name {shown(name)} is taken ({found[name].place}); rename one of the two")
    return found


def _read_link(name: str, node: Node, meshes: Meshes) -> UrdfLink:
    link = UrdfLink(name, node, UrdfJoint(name, "fixed", node))
    inertial = node.find("inertial")
    link.mass, link.mass_frame = number(inertial.find("mass"), "value", "0"), origin_of(inertial)
    if link.mass < 0:
        raise inertial.find("mass").error(f"the mass of {shown(name)} is {link.mass:g} kg; give zero or more")
    keys = [["ixx", "ixy", "ixz"], ["ixy", "iyy", "iyz"], ["ixz", "iyz", "izz"]]
    link.tensor = np.array([[number(inertial.find("inertia"), key, "0") for key in row] for row in keys])
    for tag in ("collision", "visual"):
        if not link.shapes:
            shapes = [_read_shape(link, shape, meshes) for shape in node.all(tag)]
            link.shapes = [shape for shape in shapes if shape and shape.size.min() > 0]
    for visual in node.all("visual"):
        for mesh in visual.find("geometry").all("mesh"):
            meshes.find(mesh.attributes.get("filename", ""))
    return link


def _read_shape(link: UrdfLink, node: Node, meshes: Meshes) -> LinkShape | None:
    origin, geometry = origin_of(node), node.find("geometry")
    for shape in geometry.children:
        kind = shape.tag
        if kind == "box":
            size = numbers(shape, "size", count=3)
        elif kind in ("cylinder", "capsule", "sphere"):
            size = np.full(3, 2 * number(shape, "radius"))
            if kind != "sphere":
                kind, size[2] = "cylinder", number(shape, "length") + (kind == "capsule") * size[0]
        elif kind == "mesh":
            bounds = meshes.bounds(shape.attributes.get("filename", ""))
            if bounds is None:
                link.lacks_mesh = True
                return None
            count = 1 if len(shape.attributes.get("scale", "").split()) == 1 else 3
            bounds = bounds * numbers(shape, "scale", "1 1 1", count)
            origin, size = origin @ Transform(position=bounds.mean(axis=0)), np.abs(bounds[1] - bounds[0])
        else:
            continue
        if size.min() < 0:
            raise shape.error(f"a size of {shown(link.name)} is negative; give positive lengths")
        return LinkShape(link, kind, origin, size, node.tag == "collision")
    return None


def _read_joint(name: str, node: Node) -> UrdfJoint:
    kind = node.attributes.get("type", "")
    if kind not in _JOINT_KINDS:
        raise node.error(f"the type of {shown(name)} is {shown(kind)}; {suggest(kind, _JOINT_KINDS)}")
    joint = UrdfJoint(name, kind, node, origin_of(node))
    if not joint.moves:
        return joint
    axis = numbers(node.find("axis"), "xyz", "1 0 0", 3)
    if np.linalg.norm(axis) < 1e-9:
        raise node.find("axis").error(f'the axis of {shown(name)} is zero; give a direction, such as "0 1 0"')
    joint.axis = axis / np.linalg.norm(axis)
    limit, dynamics, mimic = node.find("limit"), node.find("dynamics"), node.find("mimic")
    lower, upper, effort, velocity = (
        number(limit, key, "0", math.inf) for key in ("lower", "upper", "effort", "velocity")
    )
    if lower > upper and kind != "continuous":
        raise limit.error(f"lower is {lower:g} and upper is {upper:g} in {shown(name)}; swap them")
    # A continuous joint has no limits by the standard, but those that steer often state their lock all the same.
    if lower < upper and max(-lower, upper) < _NO_LIMIT:
        joint.limits = lower, upper
    joint.effort, joint.velocity = (value if 0 < value < _LARGEST else 0.0 for value in (effort, velocity))
    joint.damping, joint.friction = (max(number(dynamics, key, "0"), 0.0) for key in ("damping", "friction"))
    if "joint" in mimic.attributes:
        joint.mimic = (
            mimic.attributes["joint"],
            number(mimic, "multiplier", "1"),
            number(mimic, "offset", "0"),
        )
    return joint


def _join(joint: UrdfJoint, links: dict[str, UrdfLink]) -> None:
    parent, child = (_link_of(joint, end, links) for end in ("parent", "child"))
    if child.parent:
        raise joint.node.error(
            f"{shown(child.name)} is the child of both {shown(child.joint.name)} and {shown(joint.name)}; "
            "a URDF is a tree, so remove one of them"
        )
    child.parent, child.joint = parent, joint
    parent.children.append(child)


def _link_of(joint: UrdfJoint, end: str, links: dict[str, UrdfLink]) -> UrdfLink:
    node = joint.node.find(end)
    name = node.attributes.get("link")
    if name is None:
        raise joint.node.error(f'{shown(joint.name)} has no {end}; add <{end} link="..."/>')
    if name in links:
        return links[name]
    if longer := next((known for known in links if known.endswith(f"/{name}")), None):
        prefix = shown(longer.removesuffix(name))
        remedy = f"there is {shown(longer)}, so remove {prefix} from all names in the file, or add it wherever it lacks"
    else:
        remedy = suggest(name, list(links)) if len(links) < 20 else "add that link, or correct the name"
    raise node.error(
        f"the joint {shown(joint.name)} names the link {shown(name)}, which does not exist; {remedy}"
    )


def _placed(links: list[UrdfLink]) -> list[UrdfLink]:
    roots = sorted((link for link in links if not link.parent), key=lambda link: -len(link.subtree()))
    if len(roots) > 1:
        raise roots[1].node.error(
            f"no joint ties {shown(roots[1].name)} to {shown(roots[0].name)} and the rest; add one, or remove the link"
        )
    ordered = roots[0].subtree() if roots else []
    if len(ordered) < len(links):
        looped = next(link for link in links if link not in ordered)
        raise looped.joint.node.error(
            f"the joints that carry {shown(looped.name)} form a loop; a URDF is a tree, so remove one of them"
        )
    for link in ordered:
        if link.parent:
            link.pose = link.parent.pose @ link.joint.origin
    return ordered


def _read_actuators(robot: Robot) -> None:
    """Mark the joints that something drives, and give joints the springs that Gazebo's tags state."""
    joints = {link.joint.name: link.joint for link in robot.links[1:]}
    named = [joint for node in robot.node.all("transmission") for joint in node.all("joint")]
    for control in robot.node.all("ros2_control"):
        named += [joint for joint in control.all("joint") if joint.all("command_interface")]
    names = {node.attributes.get("name", "") for node in named}
    for plugin in robot.plugins():
        if not _ONLY_READS.search(plugin.attributes.get("filename", "")):
            driving = [node for node in plugin.children if not _gets_no_torque(node, plugin)]
            names.update(word for node in driving for word in re.split(r"[\s,]+", node.text))
    for joint in joints.values():
        joint.is_actuated = joint.name in names or bool(joint.mimic and joint.mimic[0] in names)
    for gazebo in robot.node.all("gazebo"):
        if sprung := joints.get(gazebo.attributes.get("reference", "")):
            for node in gazebo.all("springStiffness"):
                sprung.stiffness = max(number(node, "value" * ("value" in node.attributes), "0"), 0.0)
            for node in gazebo.all("springReference"):
                sprung.rest = number(node, "value" * ("value" in node.attributes), "0")


def _gets_no_torque(node: Node, plugin: Node) -> bool:
    """A car's plugin names all its wheels, since it brakes them, and gives a free axle a torque of 0."""
    wheel = re.fullmatch(r"(front|back|rear)_(left|right)_wheel(_joint)?", node.tag)
    return bool(wheel and re.fullmatch(r"0+\.?0*", plugin.find(f"{wheel[1]}_torque").text.strip()))
