"""Deciding which discs are road wheels, which of them steer or are driven, and where casters stand."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from grouser.files.errors import Refusal
from grouser.vehicle.importers.urdf.bodies import Gear
from grouser.vehicle.importers.urdf.discs import RoundPart, coaxial, is_named_caster, lowest, paired
from grouser.vehicle.importers.urdf.joints import is_rocker
from grouser.vehicle.importers.urdf.notes import Notes, listed
from grouser.vehicle.importers.urdf.robot import LinkShape, Robot, UrdfLink, common_ancestry

_UPRIGHT = math.cos(math.radians(35))  # a kingpin or a fork may lean this far
_LEVEL = 0.15  # radii within which a fixed cylinder or a caster stands as low as the wheels
_WIDEST_SUSPENSION = 1.5  # rad; an arm that swings further is a leg, and is driven
_SMALLEST_CASTER = 0.25  # radii of the road wheels


@dataclass(eq=False)
class Axle:
    wheels: list[RoundPart]  # the left one and the right one, or a single one
    twins: list[RoundPart] = field(default_factory=list)  # that are merged into those
    kingpins: list[UrdfLink] = field(default_factory=list)
    is_driven: bool = True

    @property
    def x(self) -> float:
        return float(np.mean([wheel.centre[0] for wheel in self.wheels]))

    @property
    def gauge(self) -> float:
        return float(np.ptp([wheel.centre[1] for wheel in self.wheels]))

    @property
    def radius(self) -> float:
        return float(np.mean([wheel.radius for wheel in self.wheels]))


@dataclass(frozen=True, eq=False)
class Caster:
    link: UrdfLink | None  # none if it is added to make the robot stand
    x: float  # m, of its swivel
    y: float
    bottom: float
    radius: float
    trail: float = 0.0  # m from the swivel to the axle, if the URDF gives that


@dataclass(frozen=True, eq=False)
class Wheeled:
    axles: list[Axle]  # from the front
    casters: list[Caster]
    hinge: UrdfLink | None  # at which the frame bends to steer
    hitches: list[UrdfLink]
    is_drive_known: bool
    gear: Gear


def road_wheels(discs: list[RoundPart]) -> list[RoundPart]:
    """Find the wheels that stand in pairs on the ground, casters apart."""
    pairs = paired(discs)
    spinning = [disc for disc in pairs if disc.spins]
    if spinning := lowest([disc for disc in spinning if not _is_caster(disc, discs)] or spinning):
        floor, radius = min(disc.bottom for disc in spinning), min(disc.radius for disc in spinning)
        return spinning + [
            disc
            for disc in pairs
            if not (disc.spins or disc.is_ball or disc.radius_from or is_named_caster(disc.link))
            and abs(disc.bottom - floor) < _LEVEL * radius
            and disc.radius > 0.5 * radius
            and not any(coaxial(disc, wheel) for wheel in spinning)
        ]
    # Without joints of their own, round things at the ends of limbs are feet.
    fixed = [
        disc for disc in pairs if all(_is_upright(link) or is_rocker(link, pairs) for link in disc.carriers)
    ]
    fixed = [disc for disc in fixed if not is_named_caster(disc.link)] or fixed * (len(fixed) >= 4)
    return lowest([disc for disc in fixed if not disc.is_ball] or fixed)


def lay_out_wheels(robot: Robot, discs: list[RoundPart], notes: Notes) -> Wheeled:
    wheels = [wheel for wheel in road_wheels(discs) if abs(wheel.centre[1]) > wheel.width / 2]
    if not wheels:
        raise Refusal("its wheels do not lie either side of its middle; check their joints' origins")
    if all(wheel.is_ball and not wheel.spins for wheel in wheels):
        notes.warn(
            f"Spheres on fixed joints are taken as driven wheels: {listed(w.link.name for w in wheels)}. "
            "If they are feet or skids, this is no vehicle."
        )
    _size_without_shapes(robot, wheels, notes)
    floor, radius = min(wheel.bottom for wheel in wheels), max(wheel.radius for wheel in wheels)
    # Some controllers need a stand-in wheel in the middle of an axle.
    discs = [
        disc
        for disc in discs
        if disc in wheels
        or is_named_caster(disc.link)
        or not (
            any(coaxial(wheel, disc) for wheel in wheels) or (disc.radius_from and not disc.link.lacks_mesh)
        )
    ]
    for disc in discs:
        is_single = disc.spins and disc.is_across and disc not in wheels and abs(disc.centre[1]) < disc.width
        if is_single and not _is_caster(disc, discs) and (not disc.is_ball or _kingpin(disc, discs)):
            if disc.radius_from and 0.3 * radius < disc.centre[2] - floor < 2 * radius:
                disc.radius = float(disc.centre[2]) - floor
            if abs(disc.bottom - floor) < 0.5 * disc.radius:
                wheels.append(disc)
    above = common_ancestry(wheel.link for wheel in wheels)
    carriers = [link for link in robot.links if link not in above and any(link in w.carriers for w in wheels)]
    axles = _axles(wheels, notes)
    hinges = [
        link
        for link in filter(_is_upright, carriers)
        if not any(link in axle.kingpins for axle in axles)
        and any(all(link in wheel.carriers for wheel in axle.wheels) for axle in axles)
    ]
    casters, in_casters, replaced = _casters(robot, discs, wheels, axles, {*carriers, *above})
    hinge = _steering_hinge(hinges, axles, bool(casters))
    hitches = [link for link in hinges if link is not hinge]
    is_drive_known = _choose_driven(axles, hitches, notes)

    frozen = in_casters.union(*(axle.kingpins for axle in axles))
    for link in carriers:
        joint = link.joint
        is_leg = joint.turns and joint.effort and joint.limits and np.ptp(joint.limits) > _WIDEST_SUSPENSION
        is_held = joint.is_actuated or joint.stiffness or is_leg or is_rocker(link, wheels)
        is_coupling = any(
            np.linalg.norm(link.pose.position - hitch.pose.position) < radius for hitch in hitches
        )
        if is_coupling and link not in frozen and link not in hitches:
            hitches.append(link)
        elif not (is_held or link in frozen or link in hinges):
            frozen.add(link)
            notes.warn("The URDF gives its suspension no springs, so those joints are locked.")
            notes.leave_out("Suspension joints without a spring, which are locked", joint.name)
    return Wheeled(axles, casters, hinge, hitches, is_drive_known, Gear(wheels, frozen, replaced))


def _is_upright(link: UrdfLink) -> bool:
    return link.joint.turns and abs(link.axis[2]) > _UPRIGHT


def _kingpin(wheel: RoundPart, discs: list[RoundPart]) -> UrdfLink | None:
    """Find the upright joint that turns this wheel alone, or with its twin."""
    for link in filter(_is_upright, wheel.carriers):
        others = [disc for disc in discs if disc.spins == wheel.spins and link in disc.carriers]
        if all(
            np.linalg.norm(disc.centre - wheel.centre) < 1.5 * (wheel.radius + wheel.width) for disc in others
        ):
            return link
    return None


def _is_caster(disc: RoundPart, discs: list[RoundPart]) -> bool:
    swivel = _kingpin(disc, discs)
    if disc.link.joint.is_actuated or (swivel and (swivel.joint.is_actuated or not swivel.joint.spins)):
        return False
    return is_named_caster(disc.link) or bool(swivel and _trail(disc, swivel) > 0.1 * disc.radius)


def _trail(disc: RoundPart, swivel: UrdfLink) -> float:
    """Give the distance, in m, by which a wheel follows its swivel, whichever way it points."""
    return (
        0.0 if disc.axis is None else abs(float(np.cross(disc.centre - swivel.pose.position, disc.axis)[2]))
    )


def _size_without_shapes(robot: Robot, wheels: list[RoundPart], notes: Notes) -> None:
    """Make the wheels whose meshes are missing reach the ground, as well as that can be told."""
    if not (unknown := [wheel for wheel in wheels if wheel.radius_from]):
        return
    source, known = unknown[0].radius_from, [wheel for wheel in wheels if not wheel.radius_from]
    floor = float(np.mean([wheel.bottom for wheel in known or unknown]))
    height = min(float(wheel.centre[2]) for wheel in wheels)
    gauge = float(np.ptp([wheel.centre[1] for wheel in wheels]))
    footprint = robot.named("base_footprint") or robot.named("footprint")
    if known:
        source = "the other wheels"
    elif "plugin" not in source and footprint and 0.03 * gauge < height - footprint.pose.position[2] < gauge:
        floor, source = float(footprint.pose.position[2]), f"the height above {footprint.name}"
    else:
        apart = [abs(a.centre[0] - b.centre[0]) for a in wheels for b in wheels if not coaxial(a, b)]
        floor = max(floor, height - 0.49 * min((gap for gap in apart if gap > 0.1 * gauge), default=math.inf))
    for wheel in unknown:
        wheel.radius, wheel.radius_from = float(wheel.centre[2]) - floor, source
    notes.warn(
        f"No shape gives the wheels' size, so a radius of {unknown[0].radius:.4g} m is estimated from {source}; "
        "check the tires' diameter and width."
    )


def _axles(wheels: list[RoundPart], notes: Notes) -> list[Axle]:
    axles, waiting = [], sorted(wheels, key=lambda wheel: -wheel.centre[0])
    while waiting:
        row = [wheel for wheel in waiting if coaxial(waiting[0], wheel)]
        waiting = [wheel for wheel in waiting if wheel not in row]
        left, right = ([w for w in row if sign * w.centre[1] > w.width / 2] for sign in (1, -1))
        sides = [left, right] if left and right else [row]
        if sum(map(len, sides)) < len(row) or (len(sides) == 1 and len(row) > 2):
            raise Refusal(
                f"{listed(w.link.name for w in row)} share an axle, which has one wheel or two; remove one"
            )
        axle = Axle([_merged(side) for side in sides], [twin for side in sides for twin in side[1:]])
        notes.leave_out("Twin wheels, which count as one wide one", *(twin.link.name for twin in axle.twins))
        centres = np.array([wheel.centre for wheel in axle.wheels])
        if max(abs(centres[:, 1].mean()), *np.ptp(centres[:, ::2], axis=0)) > 0.05 * axle.radius:
            notes.warn(f"{listed(w.link.name for w in row)}: moved to lie evenly about the vehicle's middle.")
        kingpins = [_kingpin(wheel, wheels) for wheel in row]
        # A turntable steers a whole axle about its middle.
        turntables = [
            link
            for link in common_ancestry(wheel.link for wheel in row)
            if _is_upright(link)
            and abs(link.pose.position[0] - axle.x) < 0.5 * axle.radius
            and sum(link in wheel.carriers for wheel in wheels) == len(row) < len(wheels)
        ]
        axle.kingpins = list(filter(None, kingpins)) or turntables
        if turntables and not any(kingpins):
            notes.warn(
                f"{turntables[0].joint.name} turns a whole axle; here each of its wheels steers in place."
            )
        axles.append(axle)
    return axles


def _merged(twins: list[RoundPart]) -> RoundPart:
    centre = np.mean([twin.centre for twin in twins], axis=0)
    return replace(twins[0], centre=centre, width=sum(twin.width for twin in twins))


def _steering_hinge(hinges: list[UrdfLink], axles: list[Axle], has_casters: bool) -> UrdfLink | None:
    """Find the hinge that steers. If wheels steer, or the tractor can stand and skid by itself, it is a hitch."""
    if not hinges or any(axle.kingpins for axle in axles):
        return None
    hinge = hinges[0]
    ahead = [axle for axle in axles if hinge not in axle.wheels[0].carriers]
    return hinge if hinge.joint.is_actuated or (len(ahead) == 1 and not has_casters) else None


def _choose_driven(axles: list[Axle], hitches: list[UrdfLink], notes: Notes) -> bool:
    """Drive the axles that the URDF drives, or else all that can be. Returns whether it says which."""
    is_skid = not any(axle.kingpins for axle in axles)
    able = [axle for axle in axles if not (is_skid and len(axle.wheels) == 1)]
    stated = [
        a for a in able if any(wheel.spins and wheel.link.joint.is_actuated for wheel in a.wheels + a.twins)
    ]
    towing = [axle for axle in able if not any(hitch in axle.wheels[0].carriers for hitch in hitches)]
    driven = stated or [axle for axle in towing if axle.wheels[0].spins] or towing or able
    for axle in axles:
        axle.is_driven = axle in driven
        for wheel in axle.wheels:
            name, parts = wheel.link.name.lower(), wheel.own_links[1:]
            if "mecanum" in name or "omni" in name or sum(part.joint.moves for part in parts) > 2:
                notes.warn("Mecanum and omni wheels become plain tires, so the vehicle cannot move sideways.")
    return bool(stated)


def _casters(
    robot: Robot, discs: list[RoundPart], wheels: list[RoundPart], axles: list[Axle], carriers: set[UrdfLink]
) -> tuple[list[Caster], set[UrdfLink], list[LinkShape]]:
    """Find what else stands on the ground. Also gives the links and the shapes that the casters replace."""
    floor, radius = min(wheel.bottom for wheel in wheels), max(wheel.radius for wheel in wheels)
    gauge, in_wheels = max(axle.gauge for axle in axles), {link for w in wheels for link in w.own_links}
    drawn = {shape for wheel in wheels for shape in wheel.shapes}
    found: list[tuple[Caster, list[LinkShape]]] = []
    for disc in discs:
        swivel = _kingpin(disc, discs)
        is_low = disc.bottom < floor + 0.4 * radius or (
            disc.radius_from and disc.centre[2] < floor + 1.2 * radius
        )
        if (
            disc not in wheels
            and is_low
            and (disc.spins or disc.is_ball or swivel)
            and disc.centre[2] > floor + 0.05 * radius
        ):
            x, y, _ = swivel.pose.position if swivel else disc.centre
            size = float(disc.centre[2]) - floor if disc.radius_from else disc.radius
            trail = _trail(disc, swivel) if swivel else 0.0
            found.append((Caster(disc.link, x, y, float(disc.centre[2]) - size, size, trail), disc.shapes))
    for link in reversed(robot.links):
        if link in in_wheels:
            continue
        is_named = is_named_caster(link)
        for shape in link.shapes:
            x, y, z = shape.pose.position
            is_low = shape.bottom < floor + radius * (0.5 if is_named else _LEVEL)
            # A small box in the ground often marks base_footprint.
            is_low &= is_named or bool(len(axles) == 1 and shape.is_collision and z > floor + 0.05 * radius)
            if is_low and shape not in drawn and shape.extent[:2].max() < 0.5 * gauge:
                found.append((Caster(link, x, y, shape.bottom, z - shape.bottom), [shape]))
        x, y, z = link.pose.position
        if is_named and not link.shapes and not link.children and z < floor + 2 * radius:
            found.append((Caster(link, x, y, floor, min(z - floor, 0.6 * radius)), []))

    casters, frozen, replaced = list[Caster](), set[UrdfLink](), list[LinkShape]()
    for caster, shapes in found:
        assert caster.link
        joints = {link for link in caster.link.moving_ancestry() if link not in carriers}
        if any(link.joint.is_actuated for link in joints) and not is_named_caster(caster.link):
            continue  # an arm or a blade that is drawn lowered
        is_new = not joints & frozen and all(
            math.hypot(caster.x - other.x, caster.y - other.y) > 2 * other.radius for other in casters
        )
        frozen |= joints
        replaced += shapes
        if is_new:
            bottom = caster.bottom if 0 < caster.bottom - floor < _LEVEL * radius else floor
            casters.append(
                replace(caster, bottom=bottom, radius=max(caster.radius, _SMALLEST_CASTER * radius))
            )
    return casters, frozen, replaced
