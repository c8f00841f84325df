"""The tables of a wheeled robot: its steering, tires, axles and casters."""

import math
from typing import Any

import numpy as np

from grouser.numerics.constants import GRAVITY
from grouser.vehicle.importers.urdf.bodies import Bodies
from grouser.vehicle.importers.urdf.notes import Notes, listed
from grouser.vehicle.importers.urdf.robot import Robot, mass_properties
from grouser.vehicle.importers.urdf.wheels import Axle, Caster, Wheeled
from grouser.vehicle.importers.writing import TomlTable, amount, degrees, metres, place

# All these are estimated. A tire deflects by a share of its radius, which grows from a robot's to a car's.
_RADII, _DEFLECTIONS = (0.15, 0.3), (0.02, 0.05)
_DAMPING_RATIO = 0.2  # of a tire, which is the only damper of a vehicle without suspension
_WHEEL_MASS, _LEAST_WHEEL_MASS = 0.02, 0.001  # of the whole mass
_CASTER_MASS, _SWIVEL_MASS = 0.01, 0.005  # of the whole mass
_CASTER_TRAIL = 0.6  # radii
_SWIVEL_RATE = 200.0  # 1/s at which a swivel's damper would stop it; this keeps it from shimmying
_SWIVEL_FRICTION = 0.01  # of a road wheel's load, at the trail; without it a swivel never comes to rest
_USUAL_LOCK, _WIDEST_LOCK = math.radians(40), math.radians(60)
_LEAST_MARGIN = 0.015  # gauges by which the centre of gravity must lie within the axles and casters

Keys = dict[str, tuple[Any, str | bool]]  # each with its value, and whether or how that is estimated


class WheelTables:
    def __init__(self, robot: Robot, wheeled: Wheeled, bodies: Bodies, notes: Notes) -> None:
        self._robot, self._wheeled, self._bodies, self._notes = robot, wheeled, bodies, notes
        self._radius = max(axle.radius for axle in wheeled.axles)
        self._ground = min(wheel.bottom for axle in wheeled.axles for wheel in axle.wheels)
        self._deflection = self._radius * float(np.interp(self._radius, _RADII, _DEFLECTIONS))
        self._load = bodies.mass * GRAVITY / sum(len(axle.wheels) for axle in wheeled.axles)  # N
        self.floor = self._ground + 1.5 * self._deflection  # the height under which a shape would drag

    def sections(self) -> list[TomlTable]:
        tires = [self._tire(axle) for axle in self._wheeled.axles]
        shared = TomlTable("[wheels.tire]", "A URDF's wheels are rigid, so the tires' springs are estimated.")
        common = {key: entry for key, entry in tires[0].items() if all(t.get(key) == entry for t in tires)}
        rows = self._caster_rows()
        if rows:  # a caster would inherit it
            common.pop("spin_inertia", None)
        _add(shared, common)
        axles = []
        for axle, tire in zip(self._wheeled.axles, tires, strict=True):
            axles.append(self._axle(axle))
            _add(axles[-1], {f"tire.{key}": entry for key, entry in tire.items() if key not in common})
        casters = [self._casters(row) for row in rows]
        return [self._steering(), shared, *axles, *(section for row in casters for section in row)]

    def _steering(self) -> TomlTable:
        section, wheeled = TomlTable("[steering]"), self._wheeled
        steered = [axle for axle in wheeled.axles if axle.kingpins]
        links = [wheeled.hinge] if wheeled.hinge else [link for axle in steered for link in axle.kingpins]
        if not links:
            section.add("kind", "skid")
            return section
        section.comment = f"This stands for the joints {listed(link.joint.name for link in links)}."
        section.add("kind", "articulated" if wheeled.hinge else "ackermann")
        locks = [max(map(abs, link.joint.limits)) for link in links if link.joint.limits]
        angle, comment = min(max(locks, default=_USUAL_LOCK), _WIDEST_LOCK), ""
        if not locks or max(locks) > _WIDEST_LOCK:
            self._notes.leave_out(
                "Steering beyond 60 deg, crabbing and turning on the spot", links[0].joint.name
            )
        if wheeled.hinge:
            section.add("joint", self._bodies.of[wheeled.hinge].name)
        else:
            line = np.mean([axle.x for axle in [a for a in wheeled.axles if not a.kingpins] or steered])
            lever = max(abs(axle.x - line) for axle in steered)
            gauge = max(axle.gauge for axle in wheeled.axles)
            comment = (
                f"of the axle's middle; the inner wheel then turns by about {math.degrees(angle):.0f} deg"
            )
            angle = math.atan2(lever, lever / math.tan(angle) + gauge / 2)
        stated = self._robot.stated("max_steer", "steering_limit", "max_steering_angle")
        if stated and stated < angle:
            angle, comment = stated, "from the drive's plugin"
        section.add("max_angle", degrees(angle), comment, estimated=not (locks or stated))
        rate = min(link.joint.velocity for link in links)
        is_known = rate > 0 and angle / rate > 0.1
        section.add(
            "time", amount(angle / rate if is_known else 0.5, "s", 3), "to full lock", estimated=not is_known
        )
        return section

    def _tire(self, axle: Axle) -> Keys:
        first, count, whole = axle.wheels[0], len(axle.wheels), self._bodies.mass
        parts = [mass_properties(disc.own_links) for disc in axle.wheels + axle.twins if disc.own_links]
        mass, spin = sum(part[0] for part in parts) / count, sum(part[2][1, 1] for part in parts) / count
        if is_light := mass < _LEAST_WHEEL_MASS * whole:
            carrier = self._bodies.of[first.link]
            lender = carrier if carrier is self._bodies.of[axle.wheels[-1].link] else None
            mass += self._bodies.borrow(count * (_WHEEL_MASS * whole - mass), lender) / count
        keys: Keys = {
            "diameter": (metres(2 * axle.radius), first.radius_from and f"from {first.radius_from}"),
            "width": (metres(first.width), not first.is_width_known),
            "mass": (amount(mass, "kg"), is_light),
        }
        # Its radius of gyration must lie within the wheel. Beyond that a motor's rotor may be meant, or a stand-in.
        if not is_light and 0.1 < spin / (mass * axle.radius**2) < 1.5:
            keys["spin_inertia"] = amount(spin, "kg m2"), False
        elif not is_light:
            self._notes.leave_out(
                "Inertias that do not suit their wheels", *(w.link.name for w in axle.wheels)
            )
        if first.spins and first.link.joint.effort + first.link.joint.velocity:
            what = "Limits on the wheels' torque and speed; see the key max_torque, or fit a driveline"
            self._notes.leave_out(what, *(wheel.link.joint.name for wheel in axle.wheels))
        if first.spins and first.link.joint.damping + first.link.joint.friction:
            self._notes.leave_out("Damping and friction of wheels", *(w.link.joint.name for w in axle.wheels))
        return keys | self._spring(self._load, self._deflection)

    @staticmethod
    def _spring(load: float, deflection: float) -> Keys:
        stiffness = load / deflection
        damping = 2 * _DAMPING_RATIO * math.sqrt(stiffness * load / GRAVITY)
        return {
            "stiffness": (
                amount(stiffness, "N/m", 3),
                f"for a deflection of {1000 * deflection:.2g} mm",
            ),
            "damping": (amount(damping, "N s/m", 2), True),
        }

    def _axle(self, axle: Axle) -> TomlTable:
        section = TomlTable("[[wheels.axles]]", listed(wheel.link.name for wheel in axle.wheels))
        _add_parents(section, [self._bodies.of[wheel.link].name for wheel in axle.wheels])
        section.add("x", metres(axle.x))
        section.add("z", metres(np.mean([wheel.centre[2] for wheel in axle.wheels])))
        section.add("gauge", metres(axle.gauge))
        if axle.kingpins:
            section.add("steered", True)
        is_guess = not self._wheeled.is_drive_known and len(self._wheeled.axles) > 1
        section.add("driven", axle.is_driven, estimated=is_guess and "since the URDF names no drive")
        return section

    def _caster_rows(self) -> list[list[Caster]]:
        """Group the casters into pairs and single ones, and add any that the robot needs to stand."""
        rows, waiting = [], sorted(self._wheeled.casters, key=lambda caster: -abs(caster.y))
        while waiting:
            first = waiting.pop(0)
            mirrored = [
                c for c in waiting if math.hypot(c.x - first.x, c.y + first.y) < first.radius < abs(c.y)
            ]
            waiting = [caster for caster in waiting if caster not in mirrored[:1]]
            rows.append(sorted([first, *mirrored[:1]], key=lambda caster: -caster.y))
            if first.link and not mirrored and abs(first.y) > first.radius:
                self._notes.warn(f"{first.link.name} has no like on the other side, so it is moved to y = 0.")
        axles = self._wheeled.axles
        if len(axles) == 1:
            centre, gauge = float(self._bodies.centre()[0]), axles[0].gauge
            places = [axles[0].x, *(row[0].x for row in rows)]
            for sense in (-1, 1):
                if max(sense * (x - centre) for x in places) < _LEAST_MARGIN * gauge:
                    x = centre + sense * 0.4 * max(gauge, self._bodies.hull.size[0])
                    rows.append([Caster(None, x, 0.0, self._ground, 0.4 * self._radius)])
                    end = "ahead of" if sense > 0 else "behind"
                    self._notes.warn(
                        f"Next to nothing holds the robot up {end} its centre of gravity, so a caster is added at "
                        f"x = {x:.3g} m."
                    )
        return rows

    def _casters(self, row: list[Caster]) -> list[TomlTable]:
        """Give the tables of swivels and their axle. A ball or a skid becomes such a wheel too."""
        first, bodies = row[0], self._bodies
        radius, trail = (
            first.radius,
            max(first.trail, _CASTER_TRAIL * first.radius * (first.trail < 0.2 * first.radius)),
        )
        z, gauge = first.bottom + radius, first.y - row[-1].y
        wheel_mass, mass = _CASTER_MASS * bodies.mass, _SWIVEL_MASS * bodies.mass
        sections, names = [], []
        for caster, y in zip(row, (gauge / 2, -gauge / 2), strict=False):
            bodies.borrow(wheel_mass + mass)
            names.append(bodies.names.new(f"{caster.link.name if caster.link else 'caster'}_swivel"))
            swivel, damper = TomlTable(f"[bodies.{names[-1]}]"), TomlTable(f"[forces.{names[-1]}]")
            swivel.add("parent", bodies.of[caster.link].name if caster.link else "hull")
            swivel.add("at", place([first.x, y, z]), estimated=not caster.link)
            swivel.add("axis", [0, 0, 1])
            _add(swivel, {"mass": (amount(mass, "kg", 4), True), "size": (place([2 * radius] * 3), True)})
            damper.add("law", "damper")
            damper.add("joint", names[-1])
            inertia = wheel_mass * (trail**2 + radius**2 / 4) + mass * radius**2
            damper.add("damping", amount(_SWIVEL_RATE * inertia, "N m s/rad", 2), estimated=True)
            friction = TomlTable(f"[forces.{bodies.names.new(f'{names[-1]}_friction')}]")
            friction.add("law", "friction")
            friction.add("joint", names[-1])
            friction.add("limit", amount(_SWIVEL_FRICTION * self._load * trail, "N m", 2), estimated=True)
            friction.add("stiffness", amount(inertia * _SWIVEL_RATE**2, "N m/rad", 2), estimated=True)
            sections += [swivel, damper, friction]
        source = listed(caster.link.name for caster in row if caster.link) or "nothing in the URDF"
        axle = TomlTable("[[wheels.axles]]", f"A wheel that trails its swivel stands for {source}.")
        _add_parents(axle, names)
        axle.add("x", metres(first.x - trail), estimated=trail != first.trail and "trail")
        _add(axle, {"z": (metres(z), False), "gauge": (metres(gauge), False), "driven": (False, False)})
        tire: Keys = {
            "diameter": (metres(2 * radius), not first.trail),
            "width": (metres(0.7 * radius), True),
            "mass": (amount(wheel_mass, "kg", 4), True),
        }
        # Soft casters leave the weight on the driven wheels.
        tire |= self._spring(self._load / (2 * len(row)), self._deflection)
        _add(axle, {f"tire.{key}": entry for key, entry in tire.items()})
        return [axle, *sections]


def _add(section: TomlTable, keys: Keys) -> None:
    for key, (value, estimated) in keys.items():
        section.add(key, value, estimated=estimated)


def _add_parents(section: TomlTable, parents: list[str]) -> None:
    if len(set(parents)) > 1:
        section.add("left_parent", parents[0])
        section.add("right_parent", parents[1])
    elif parents[0] != "hull":
        section.add("parent", parents[0])
