"""Laying a rubber belt round each side's wheels, and round those of each flipper."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from grouser.files.errors import Refusal
from grouser.numerics.constants import GRAVITY
from grouser.vehicle.importers.urdf.bodies import Bodies, Gear
from grouser.vehicle.importers.urdf.discs import RoundPart, lowest, paired
from grouser.vehicle.importers.urdf.joints import is_rocker
from grouser.vehicle.importers.urdf.notes import Notes, listed
from grouser.vehicle.importers.urdf.robot import PARALLEL, Robot, UrdfLink, common_ancestry
from grouser.vehicle.importers.writing import Names, TomlTable, amount, metres, place

# All these are estimated.
_THICKNESS, _TREAD = 0.09, 0.06  # radii of the drive wheel
_BELT_MASS, _WHEEL_MASS = 0.04, 0.006  # of the whole mass: a main belt, and a wheel that has none
_FLIPPER_SHARE = 0.3  # of those
_ADDED_RADIUS = 0.5  # of the smaller neighbour, for a road wheel that carries a long free run
_LIFT = math.radians(30)  # of a flipper that would lie on the ground
_STRAIN = 0.0025  # of a belt at rest
_TENSION = 0.75  # of the weight, in a main belt; small belts are run tight


@dataclass(frozen=True, eq=False)
class BeltLoop:
    """One track. `carrier` is the nearest link that carries all its wheels."""

    discs: list[RoundPart]  # from the rear
    carrier: UrdfLink
    is_flipper: bool

    @property
    def y(self) -> float:
        return float(self._narrowest.centre[1])

    @property
    def width(self) -> float:
        return self._narrowest.width

    @property
    def _narrowest(self) -> RoundPart:
        """Shapes are often widened to one side, to mask a laser. Sprockets may be thin plates."""
        widest = max(disc.width for disc in self.discs)
        return min((disc for disc in self.discs if disc.width > 0.6 * widest), key=lambda disc: disc.width)


@dataclass(frozen=True, eq=False)
class Tracked:
    pairs: list[tuple[BeltLoop, BeltLoop]]  # left and right; the main pair is first
    gear: Gear


def has_drawn_tracks(wheels: list[RoundPart]) -> bool:
    """Tell whether the lowest round things are the ends of tracks: fixed in one link, with a box between them."""
    return bool(wheels) and all(
        not wheel.spins
        and sum(other.link is wheel.link for other in wheels) > 1
        and any(
            shape.kind == "box"
            and abs(shape.bottom - wheel.bottom) < 0.2 * wheel.radius
            and abs(shape.pose.position[1] - wheel.centre[1]) < wheel.width
            for shape in wheel.link.shapes
        )
        for wheel in wheels
    )


def track_wheels(robot: Robot, discs: list[RoundPart]) -> list[RoundPart]:
    """Find all that a belt may run round. Tracks that are drawn as plain boxes get a wheel in each end."""
    if found := paired([disc for disc in discs if disc.spins or not disc.is_ball]):
        return found
    ends = []
    shapes = [shape for link in robot.links for shape in link.shapes]
    floor = min((shape.bottom for shape in shapes), default=0.0)
    for shape in shapes:
        (length, width, height), middle = shape.extent, shape.pose.position
        is_limb = len(shape.link.moving_ancestry()) > 1
        if length > 2 * max(height, width) and shape.bottom < floor + 0.1 * height and not is_limb:
            for sense in (-1, 1):
                centre = middle + np.array([sense * (length - height) / 2, 0.0, 0.0])
                ends.append(
                    RoundPart(
                        shape.link,
                        centre,
                        None,
                        height / 2,
                        width,
                        False,
                        [shape],
                        radius_from="its box",
                        is_end=True,
                    )
                )
    return paired(ends)


def lay_out_tracks(discs: list[RoundPart], notes: Notes) -> Tracked:
    left, right = (_loops([disc for disc in discs if sign * disc.centre[1] > 0]) for sign in (1, -1))
    if (
        not left
        or len(left) != len(right)
        or any(len(a.discs) != len(b.discs) for a, b in zip(left, right, strict=True))
    ):
        raise Refusal(
            "a track needs two wheels or more in line, and the same on both sides; import it without --tracks"
        )
    loops = left + right
    used = [disc for loop in loops for disc in loop.discs]
    frozen = set()
    for loop in loops:
        own = {link for disc in loop.discs for link in disc.carriers}
        inner = own.difference(loop.carrier.ancestry())
        frozen |= inner | {link for link in own if not loop.is_flipper and not is_rocker(link, used)}
    notes.leave_out(
        "Joints that steer or spring a track's wheels, which are locked",
        *sorted(k.joint.name for k in frozen),
    )
    replaced = [
        shape
        for loop in loops
        for link in {disc.link for disc in loop.discs}
        for shape in link.shapes
        if abs(shape.pose.position[1] - loop.y) < loop.width / 2 and shape.extent[1] < 2 * loop.width
    ]
    return Tracked(list(zip(left, right, strict=True)), Gear(used, frozen, replaced, _lifts(loops, notes)))


def _lifts(loops: list[BeltLoop], notes: Notes) -> dict[UrdfLink, float]:
    """Raise the flippers that lie on the ground, since a robot that stands on their tips can hardly turn."""
    floor, lifts = min(disc.bottom for disc in loops[0].discs), {}
    for loop in loops:
        if loop.is_flipper:
            pivot = loop.carrier.pose.position
            tip = max(loop.discs, key=lambda disc: abs(disc.centre[0] - pivot[0]))
            if tip.bottom < floor + 0.5 * tip.radius:
                lifts[loop.carrier] = math.copysign(_LIFT, np.cross(loop.carrier.axis, tip.centre - pivot)[2])
                notes.warn("At zero the flippers lie on the ground, so their drives start them raised.")
    return lifts


def _loops(discs: list[RoundPart]) -> list[BeltLoop]:
    """Part one side's wheels into the main track and flippers. A flipper pivots at the end of its own wheels."""
    flippers: dict[UrdfLink, list[RoundPart]] = {}
    main = []
    for disc in sorted(discs, key=lambda disc: disc.centre[0]):
        for link in disc.carriers:
            own = [other for other in discs if link in other.carriers]
            is_at_pivot = any(
                np.linalg.norm((o.centre - link.pose.position)[::2]) < 0.3 * o.radius for o in own
            )
            if (
                1 < len(own) < len(discs)
                and abs(link.axis[1]) > PARALLEL
                and is_at_pivot
                and not is_rocker(link, own)
            ):
                flippers.setdefault(link, []).append(disc)
                break
        else:
            main.append(disc)
    if not main:
        return []
    base = max(lowest(main), key=lambda disc: (disc.spins, disc.width))
    main = _apart([disc for disc in main if abs(disc.centre[1] - base.centre[1]) < base.width / 2])
    loops = [BeltLoop(main, common_ancestry(disc.link for disc in main)[0], False)]
    loops += [BeltLoop(_apart(own), link, True) for link, own in reversed(flippers.items())]
    return [] if len(main) < 2 else [loop for loop in loops if len(loop.discs) > 1]


def _apart(discs: list[RoundPart]) -> list[RoundPart]:
    """Drop hubs and motors, which lie within a larger wheel."""
    kept: list[RoundPart] = []
    for disc in sorted(discs, key=lambda disc: (not disc.spins, -disc.radius)):
        if all(np.linalg.norm((disc.centre - other.centre)[::2]) > other.radius for other in kept):
            kept.append(disc)
    return sorted(kept, key=lambda disc: disc.centre[0])


class BeltTables:
    def __init__(self, tracked: Tracked, bodies: Bodies) -> None:
        self._tracked, self._bodies = tracked, bodies
        self.floor = min(disc.bottom for disc in tracked.pairs[0][0].discs)  # under it a shape would drag

    def sections(self) -> list[TomlTable]:
        pairs, names, sections = self._tracked.pairs, Names(), list[TomlTable]()
        for left, right in pairs:
            ahead = np.mean([disc.centre[0] for disc in left.discs]) > np.mean(
                [d.centre[0] for d in pairs[0][0].discs]
            )
            name = names.new(("front" if ahead else "rear") if left.is_flipper else "main")
            sections += self._pair(f"track.pairs.{name}" if len(pairs) > 1 else "track", left, right)
        return sections

    def add_torque(self, top: TomlTable) -> None:
        """Size the motors of a robot with flippers, which share the torque although any pair may carry it alone."""
        if len(pairs := self._tracked.pairs) > 1:
            torque = len(pairs) * self._bodies.mass * GRAVITY * _drive_wheel(pairs[0][0]).radius
            top.add("max_torque", amount(torque, "N m", 2), estimated="so that each pair can pull the weight")

    def _pair(self, path: str, left: BeltLoop, right: BeltLoop) -> list[TomlTable]:
        bodies, share = self._bodies, _FLIPPER_SHARE if left.is_flipper else 1.0
        sprocket = _drive_wheel(left)
        wheels = [disc for disc in left.discs if disc is not sprocket] + _added(left)
        gauge, width = left.y - right.y, left.width
        if left.is_flipper:  # it must clear the main track
            main, other = self._tracked.pairs[0]
            room = abs(gauge - (main.y - other.y)) - main.width
            width = min(width, room - 1e-5) if room > 0.3 * width else width

        def borrowed(mass: float) -> float:
            for loop in (left, right):
                bodies.borrow(mass, bodies.of[loop.carrier])
            return mass

        def wheel_mass(disc: RoundPart) -> tuple[float, bool]:
            mass = sum(link.mass for link in disc.own_links) if disc in left.discs else 0.0
            least = share * _WHEEL_MASS * bodies.mass
            return (mass, False) if mass > 0.2 * least else (mass + borrowed(least - mass), True)

        track = TomlTable(
            f"[{path}]", f"A rubber belt round {listed(disc.link.name for disc in left.discs)}, and its like."
        )
        track.add("gauge", metres(gauge))
        for side, loop in (("left", left), ("right", right)):
            if (carrier := bodies.of[loop.carrier]) is not bodies.hull:
                track.add(f"{side}.parent", carrier.name)
        tension = float(f"{_TENSION * math.sqrt(share) * bodies.mass * GRAVITY:.2g}")
        track.add("tension", amount(tension, "N"), estimated=True)

        belt, thickness = TomlTable(f"[{path}.link]"), min(_THICKNESS * sprocket.radius, 0.3 * width)
        belt.add("component", "rubber-belt")
        belt.add("width", metres(width), estimated=not sprocket.is_width_known or width != left.width)
        belt.add("thickness", amount(thickness, "m", 2), estimated="and laid outside the wheels")
        belt.add("tread_height", amount(_TREAD / _THICKNESS * thickness, "m", 2), estimated=True)
        per_length = borrowed(share * _BELT_MASS * bodies.mass) / _length(left.discs, thickness)
        belt.add("mass_per_length", amount(per_length, "kg/m", 4), estimated=True)
        belt.add("tensile_stiffness", amount(tension / _STRAIN, "N"), estimated=True)

        drive, (mass, is_guess) = TomlTable(f"[{path}.sprocket]"), wheel_mass(sprocket)
        drive.add("x", metres(sprocket.centre[0]))
        drive.add("z", metres(sprocket.centre[2]))
        drive.add(
            "radius",
            metres(sprocket.radius),
            estimated=sprocket.radius_from and f"from {sprocket.radius_from}",
        )
        drive.add("drive", "lugs", estimated=True)
        drive.add("wheel_mass", amount(mass, "kg"), estimated=is_guess)

        sections = [track, belt, drive]
        top = max(disc.centre[2] + disc.radius for disc in left.discs)
        rollers = [d for d in left.discs[1:-1] if d is not sprocket and d.bottom > (top + self.floor) / 2]
        for key, group in (("suspension", [d for d in wheels if d not in rollers]), ("rollers", rollers)):
            if group := sorted(group, key=lambda disc: -disc.centre[0]):
                added = [f"{disc.centre[0]:.3g}" for disc in group if disc not in left.discs]
                comment = (
                    f"The wheels at x = {', '.join(added)} m are estimated: they carry the free run."
                    * bool(added)
                )
                sections.append(TomlTable(f"[{path}.{key}]", comment))
                masses = [wheel_mass(disc) for disc in group]
                if key == "suspension":
                    sections[-1].add("component", "fixed-wheel")
                sections[-1].add("x", place(disc.centre[0] for disc in group))
                sections[-1].add("z", place(disc.centre[2] for disc in group))
                sections[-1].add("radius", place(disc.radius for disc in group))
                sections[-1].add(
                    "wheel_mass", [mass for mass, _ in masses], estimated=any(g for _, g in masses)
                )
        return sections


def _drive_wheel(loop: BeltLoop) -> RoundPart:
    """Choose the end wheel that the URDF drives, or else the larger one, or else the rear one."""
    ends = loop.discs[0], loop.discs[-1]
    highest = max(loop.discs, key=lambda disc: disc.centre[2] + disc.radius)
    driven = [disc for disc in (*ends, highest) if disc.spins and disc.link.joint.is_actuated]
    return driven[0] if driven else ends[int(ends[1].radius > 1.1 * ends[0].radius)]


def _added(loop: BeltLoop) -> list[RoundPart]:
    """Put road wheels into the long gaps of the lower run, which the URDF's own shapes fill or leave empty."""
    added = []
    for rear, front in itertools.pairwise(loop.discs if loop.is_flipper else lowest(loop.discs)):
        span, radius = front.centre - rear.centre, _ADDED_RADIUS * (rear.radius + front.radius) / 2
        length = math.hypot(span[0], span[2])
        gap = length - rear.radius - front.radius
        count = min(int(gap / (2.6 * radius)), 4)
        # The lower tangent of the two wheels leans from the line of their centres as their radii differ.
        slope = math.atan2(span[2], span[0]) - math.asin(
            np.clip((front.radius - rear.radius) / length, -1, 1)
        )
        down = np.array([math.sin(slope), 0.0, -math.cos(slope)])
        for index in range(count):
            share = (rear.radius + gap * (index + 0.5) / count) / length
            depth = rear.radius + share * (front.radius - rear.radius) - radius
            added.append(replace(rear, centre=rear.centre + share * span + depth * down, radius=radius))
    return added


def _length(discs: list[RoundPart], thickness: float) -> float:
    """Give the length, in m, of a belt's cords round these wheels, by Cauchy's formula for a convex shape."""
    angles = np.linspace(0.0, 2 * math.pi, 360, endpoint=False)
    reaches = [
        d.centre[0] * np.cos(angles) + d.centre[2] * np.sin(angles) + d.radius + thickness / 2 for d in discs
    ]
    return 2 * math.pi * float(np.max(reaches, axis=0).mean())
