"""From a URDF file to the text of a vehicle file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from grouser.files import limits
from grouser.files.errors import InputError, Refusal
from grouser.vehicle.assembling.spec import FORMAT
from grouser.vehicle.importers.urdf.bodies import Bodies
from grouser.vehicle.importers.urdf.discs import RoundPart, depth_under, find_discs, lowest
from grouser.vehicle.importers.urdf.frame import centre_between, orient
from grouser.vehicle.importers.urdf.joints import JointTables
from grouser.vehicle.importers.urdf.meshes import Meshes
from grouser.vehicle.importers.urdf.notes import Notes, listed
from grouser.vehicle.importers.urdf.reading import read_robot
from grouser.vehicle.importers.urdf.robot import Robot
from grouser.vehicle.importers.urdf.sensors import sensor_sections
from grouser.vehicle.importers.urdf.tracks import BeltTables, has_drawn_tracks, lay_out_tracks, track_wheels
from grouser.vehicle.importers.urdf.wheel_tables import WheelTables
from grouser.vehicle.importers.urdf.wheels import lay_out_wheels, road_wheels
from grouser.vehicle.importers.writing import TomlTable, comment_lines

_DEEPEST = 0.8  # radii that a robot on fixed wheels may reach under them
_NO_VEHICLE = (
    "this is no ground vehicle that Grouser can drive, since it has no pair of wheels on the ground. A wheel is a "
    "cylinder, a sphere or a mesh that lies on its joint's axis and has its like on the other side. Arms, legged "
    "robots, drones, two-wheelers and bases with slanted omni wheels cannot be imported"
)


@dataclass(frozen=True)
class Imported:
    text: str  # of the vehicle file
    mass: float  # kg, with any tracks
    estimated: list[str]  # its keys that are estimates
    left_out: list[str]
    warnings: list[str]


def import_urdf(path: Path, has_tracks: bool = False, forward: str | None = None) -> Imported:
    """Convert a URDF. `forward` is the axis of its base that points ahead, if that is not to be worked out."""
    meshes, notes = Meshes(path), Notes()
    robot = read_robot(path, meshes, notes)
    _note_unused(robot, meshes, notes)
    top = TomlTable("")
    top.add("format", FORMAT)
    top.add("description", f"{robot.name[:80]}, imported from {path.name}")
    try:
        if len(find_discs(robot)) > limits.URDF_WHEELS:
            raise Refusal(f"it has over {limits.URDF_WHEELS} cylinders, spheres and wheels; remove some")
        base = orient(robot, forward, notes)
        sections, mass = _sections(robot, base, has_tracks, top, notes)
    except Refusal as refusal:
        raise InputError(f"{path}: {refusal.problem}") from None

    header = comment_lines(
        f"Imported from {path.name}, with every joint at zero. x is forward, y left and z up, from {base}. Bare "
        "numbers are SI. Values are the URDF's own, unless they are marked as estimated."
    )
    for title, items in (("Warnings", notes.warnings), ("Left out", notes.left_out)):
        if items:
            header += [
                "#",
                f"# {title}:",
                *(line for item in items for line in comment_lines(item, "# - ", "#   ")),
            ]
    text = "\n".join(header) + "\n" + "\n\n".join(section.text() for section in sections) + "\n"
    estimated = [
        f"{section.heading.strip('[]')}.{key}".lstrip(".")
        for section in sections
        for key in section.estimated
    ]
    return Imported(text, mass, list(dict.fromkeys(estimated)), notes.left_out, notes.warnings)


def _sections(
    robot: Robot, base: str, has_tracks: bool, top: TomlTable, notes: Notes
) -> tuple[list[TomlTable], float]:
    discs = find_discs(robot)
    if not has_tracks and has_drawn_tracks(_main_ends(robot, discs)):
        has_tracks = True
        notes.warn("The URDF draws tracks and has no wheel joints, so it is imported as with --tracks.")
    standing = lowest(track_wheels(robot, discs)) if has_tracks else road_wheels(discs)
    # A cylinder without a joint of its own is a wheel only if nothing stands lower, such as a foot.
    is_fixed = not any(wheel.spins for wheel in standing)
    if not standing or (is_fixed and depth_under(robot, standing, np.array([0.0, 0.0, 1.0])) > _DEEPEST):
        raise Refusal(_NO_VEHICLE + ". For tracks that are drawn as boxes, add --tracks" * (not has_tracks))
    if centre_between(robot, standing, base, notes):
        discs = find_discs(robot)

    tables: BeltTables | WheelTables
    if has_tracks:
        tracked = lay_out_tracks(track_wheels(robot, discs), notes)
        gear, hinge, hitches = tracked.gear, None, []
        bodies = Bodies(robot, gear, notes)
        tables = BeltTables(tracked, bodies)
        tables.add_torque(top)
    else:
        wheeled = lay_out_wheels(robot, discs, notes)
        gear, hinge, hitches = wheeled.gear, wheeled.hinge, wheeled.hitches
        bodies = Bodies(robot, gear, notes)
        tables = WheelTables(robot, wheeled, bodies, notes)
    sections = tables.sections()  # first, since it borrows mass from the bodies

    hull = TomlTable("[hull]", f"The links {listed(link.name for link in bodies.hull.links)}.")
    bodies.describe(bodies.hull, hull, tables.floor)
    joints = JointTables(bodies, gear, notes)
    for body in bodies.moving:
        sections += joints.sections(body, tables.floor, body.link in hitches, body.link is hinge)
    return [top, hull, *sections, *sensor_sections(robot, bodies, notes)], bodies.mass


def _main_ends(robot: Robot, discs: list[RoundPart]) -> list[RoundPart]:
    """List the lowest round things, without those on flippers."""
    found = track_wheels(robot, discs)
    depth = min((len(disc.carriers) for disc in lowest(found)), default=0)
    return [disc for disc in lowest(found) if len(disc.carriers) == depth and not disc.is_end]


def _note_unused(robot: Robot, meshes: Meshes, notes: Notes) -> None:
    for names, state in ((meshes.missing, "not found"), (meshes.unread, "not read as STL, OBJ or glTF")):
        if names:
            files = [name.replace("\\", "/").rsplit("/", 1)[-1] for name in names]
            notes.warn(f"Meshes that were {state}, and so give no shape: {listed(files)}.")
    plugins = [
        node.attributes.get("filename") or node.attributes.get("name", "?") for node in robot.plugins()
    ]
    notes.leave_out("Gazebo's plugins, but for the joints, sizes and sensors that they name", *plugins)
    if any(node.tag in ("mu", "mu1", "kp") for node in robot.node.descendants()):
        notes.leave_out(
            "Gazebo's friction and contact stiffness", "give the ground's with --friction or --soil"
        )
    if any(link.node.all("visual") for link in robot.links):
        notes.leave_out("Visuals", "colours, and the shapes of links that have collision shapes")
