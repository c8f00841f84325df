"""The tables of the bodies that move on the hull, and of the forces that drive, couple and limit their joints."""

import numpy as np

from grouser.numerics.constants import GRAVITY
from grouser.vehicle.importers.urdf.bodies import Bodies, Gear, LumpedBody
from grouser.vehicle.importers.urdf.discs import RoundPart
from grouser.vehicle.importers.urdf.notes import Notes, listed
from grouser.vehicle.importers.urdf.robot import PARALLEL, UrdfLink, mass_properties
from grouser.vehicle.importers.writing import Names, TomlTable, amount, degrees, metres, place

_RIGID_FREQUENCY = 1000.0  # rad/s, of a body on a spring that stands in for a stop or a gear
_PIVOT_MARGIN = 0.15  # of the span of its wheels, by which a rocker's pivot lies within them
_ROCKER_DAMPING = 0.3  # of critical, were the vehicle's weight a spring on the rocker's arm; estimated
_LEAST_ROCKER_TIME = 0.002  # s in which its damper may stop a bare rocker; less would shorten the step


def is_rocker(link: UrdfLink, discs: list[RoundPart]) -> bool:
    """Tell whether a joint pivots between the wheels that it carries, as a rocker, a bogie or a pendulum axle does."""
    if not link.joint.turns or abs(link.axis[:2]).max() < PARALLEL:
        return False
    lever = 0 if abs(link.axis[1]) > PARALLEL else 1
    places = [disc.centre[lever] - link.pose.position[lever] for disc in discs if link in disc.carriers]
    return bool(places) and min(-min(places), max(places)) > _PIVOT_MARGIN * np.ptp(places) > 0


def _weight_on(link: UrdfLink) -> float:
    """Give the force or the moment, in N or N m, that a joint holds of the weight beyond it."""
    mass, centre, _ = mass_properties(link.subtree())
    motion = np.cross(link.axis, centre - link.pose.position) if link.joint.turns else link.axis
    return mass * GRAVITY * abs(float(motion[2]))


class JointTables:
    def __init__(self, bodies: Bodies, gear: Gear, notes: Notes) -> None:
        self._bodies, self._discs, self._starts, self._notes = bodies, gear.discs, gear.starts, notes
        self._names = Names()
        self._by_joint = {body.link.joint.name: body for body in bodies.moving}
        self._rockers = [body for body in bodies.moving if is_rocker(body.link, gear.discs)]
        self._carriers = {bodies.of[link] for disc in gear.discs for link in disc.carriers}
        self._differential = self._find_differential()

    def sections(self, body: LumpedBody, floor: float, is_free: bool, is_steered: bool) -> list[TomlTable]:
        """Give a body's table and those of its forces. A free joint is a hitch, and a steered one bends the frame."""
        link, joint = body.link, body.link.joint
        assert body.parent
        section = TomlTable(
            f"[bodies.{body.name}]", f"The joint {joint.name}, with {listed(p.name for p in body.links)}."
        )
        section.add("parent", body.parent.name)
        section.add("joint", "revolute" if joint.turns else "prismatic")
        section.add("at", place(link.pose.position))
        axis = np.where(np.abs(link.axis) < 2e-3, 0.0, link.axis)
        section.add("axis", [0, 0, 1] if is_steered else place(axis / np.linalg.norm(axis)))
        self._bodies.describe(body, section, floor)
        if is_steered:
            return [section]
        if joint.velocity:
            self._notes.leave_out("Limits on the speed of joints", joint.name)
        return [section, *filter(None, [*self._holding(body, is_free), self._stop(body)])]

    def _find_differential(self) -> tuple[LumpedBody, LumpedBody] | None:
        """Find the two rockers of a hull that stands on nothing else, and would topple unless they were coupled."""
        top = [
            body
            for body in self._rockers
            if body.parent is self._bodies.hull and abs(body.link.axis[1]) > PARALLEL
        ]
        if len(top) != 2 or any(all(body.link not in disc.carriers for body in top) for disc in self._discs):
            return None
        return top[0], top[1]

    def _force(self, body: LumpedBody, suffix: str, law: str, comment: str = "") -> TomlTable:
        section = TomlTable(f"[forces.{self._names.new(f'{body.name[-31:]}_{suffix}')}]", comment)
        section.add("law", law)
        section.add("joint", body.name)
        return section

    def _holding(self, body: LumpedBody, is_free: bool) -> list[TomlTable | None]:
        joint = body.link.joint
        leader = self._by_joint.get(joint.mimic[0]) if joint.mimic else None
        if self._differential and body in self._differential:
            one, other = self._differential
            ratio = -float(np.sign(one.link.axis @ other.link.axis))
            is_stated = bool(one.link.joint.mimic or other.link.joint.mimic)
            coupling = self._coupling(other, one, ratio, 0.0, is_stated) if body is other else None
            return [coupling, *self._passive(body)]
        if joint.mimic and leader and (leader.link.joint.mimic or ("",))[0] != joint.name:
            return [self._coupling(body, leader, *joint.mimic[1:], is_stated=True)]
        if joint.mimic:
            self._notes.leave_out(
                "The coupling of joints that mimic a wheel, or a joint that is not there", joint.name
            )
        if is_free or joint.stiffness or (body in self._rockers and not joint.is_actuated):
            return self._passive(body)
        drive = self._force(body, "drive", "drive")
        start = self._starts.get(body.link, 0.0)
        if joint.limits and joint.kind != "continuous":
            start = float(np.clip(start, *joint.limits))
        drive.add("position", self._travel(body, start), "or pairs of time and position")
        if joint.effort:
            drive.add("limit", amount(joint.effort, "N m" if joint.turns else "N"))
            if body not in self._carriers and joint.effort < (load := _weight_on(body.link)):
                self._notes.warn(
                    f"{joint.name} will sag: it must hold {load:.3g} {'N m' if joint.turns else 'N'}, and its effort "
                    f"is {joint.effort:g}. Raise its drive's limit, or add the spring that balances it."
                )
        if joint.damping or joint.friction:
            self._notes.leave_out("Damping and friction of driven joints", joint.name)
        return [drive]

    def _coupling(
        self, body: LumpedBody, leader: LumpedBody, ratio: float, offset: float, is_stated: bool
    ) -> TomlTable:
        reason = (
            ""
            if is_stated
            else "The URDF couples the rockers by nothing, so a differential keeps the hull level."
        )
        section = self._force(body, "mimic", "spring", reason)
        section.add("follows", leader.name)
        section.add("ratio", ratio, estimated=not is_stated)
        inertia = 1 / (1 / self._inertia(body) + ratio**2 / self._inertia(leader))
        stiffness = self._add_stiff_spring(section, body, inertia)
        if offset:
            effort = "N m" if body.link.joint.turns else "N"
            section.add("preload", amount(stiffness * offset, effort), f"for an offset of {offset:g}")
        return section

    def _passive(self, body: LumpedBody) -> list[TomlTable | None]:
        joint = body.link.joint
        effort, travel = ("N m", "rad") if joint.turns else ("N", "m")
        spring = (
            self._force(body, "spring", "spring")
            if joint.stiffness
            else self._force(body, "damper", "damper")
        )
        if joint.stiffness:
            spring.add("stiffness", amount(joint.stiffness, f"{effort}/{travel}"))
            spring.add("preload", amount(joint.stiffness * joint.rest, effort))
        inertia = self._inertia(body)
        if joint.stiffness:
            usual = 2 * _ROCKER_DAMPING * np.sqrt(joint.stiffness * inertia)
        else:
            stiffness = self._bodies.mass * GRAVITY * self._bodies.hull.size[0] / 4
            usual = min(2 * _ROCKER_DAMPING * np.sqrt(stiffness * inertia), inertia / _LEAST_ROCKER_TIME)
        damping = amount(joint.damping or usual, f"{effort} s/{travel}", 6 if joint.damping else 2)
        spring.add("damping", damping, estimated=not joint.damping)
        friction = self._force(body, "friction", "friction") if joint.friction else None
        if friction:
            friction.add("limit", amount(joint.friction, effort))
        return [spring, friction]

    def _stop(self, body: LumpedBody) -> TomlTable | None:
        joint = body.link.joint
        if not joint.limits or joint.kind == "continuous":
            return None
        stop = self._force(body, "stop", "stop")
        for key, value in zip(
            ("lower", "upper"), joint.limits, strict=True
        ):  # exact, so that commands reach them
            stop.add(key, f"{value!r} {'rad' if joint.turns else 'm'}", degrees(value) * joint.turns)
        self._add_stiff_spring(stop, body, self._inertia(body))
        return stop

    @staticmethod
    def _add_stiff_spring(section: TomlTable, body: LumpedBody, inertia: float) -> float:
        effort, travel = ("N m", "rad") if body.link.joint.turns else ("N", "m")
        stiffness = float(f"{inertia * _RIGID_FREQUENCY**2:.2g}")
        section.add("stiffness", amount(stiffness, f"{effort}/{travel}"), estimated=True)
        section.add(
            "damping", amount(0.5 * inertia * _RIGID_FREQUENCY, f"{effort} s/{travel}", 2), estimated=True
        )
        return stiffness

    @staticmethod
    def _travel(body: LumpedBody, value: float) -> str:
        return degrees(value) if body.link.joint.turns else metres(value)

    def _inertia(self, body: LumpedBody) -> float:
        """Give the mass, or the moment of inertia about its joint, of a body with the wheels that it carries."""
        masses = [(body.mass, body.centre)]
        for disc in self._discs:
            if self._bodies.of[disc.link] is body:
                masses.append((sum(link.mass for link in disc.own_links), disc.centre))
        if not body.link.joint.turns:
            return sum(mass for mass, _ in masses)
        axis, pivot = body.link.axis, body.link.pose.position
        offsets = sum(mass * np.square(np.cross(centre - pivot, axis)).sum() for mass, centre in masses)
        return float(axis @ body.tensor @ axis + offsets)
