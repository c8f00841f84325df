"""Reading a track that is a rubber belt: its drive wheel, and the length of the segments that stand for it."""

import math
from dataclasses import dataclass

import numpy as np

from grouser.files.specs import Reading, refuse_unknown_keys, validate
from grouser.running_gear.track.design import TrackDesign
from grouser.running_gear.track.limits import MOST_LINKS
from grouser.running_gear.track.routing import FEWEST_LINKS
from grouser.running_gear.track.spec import DriveWheelSpec, TeethSpec
from grouser.vehicle.assembling.assembly import Assembly
from grouser.vehicle.assembling.components import Kind
from grouser.vehicle.assembling.mounting import Mounter
from grouser.vehicle.assembling.spec import MountSpec
from grouser.vehicle.supports.track_tables import TrackTables

# A segment's default length, in radii of the drive wheel, of a wheel at an end of the loop, and of any road wheel.
_OF_DRIVE_WHEEL, _OF_END_WHEEL, _OF_ROAD_WHEEL = 0.4, 0.7, 1.0
_LONGEST_SEGMENT = 0.8  # radii of the drive wheel
_ROUGH_COUNT = 0.8 * MOST_LINKS  # at most, where small wheels would ask for more segments than a track holds
_DIRECTIONS = 1440  # in which the loop is sampled


@dataclass(frozen=True)
class Belt:
    wheel: DriveWheelSpec
    mount: MountSpec  # of the body that is the drive wheel
    rough_pitch: float  # m, before it is fitted to the loop


def read_belt(tables: TrackTables, mounter: Mounter) -> Belt | None:
    """Read what a belt has in place of teeth and a pitch. Returns None for a track of links."""
    spec = tables.spec
    if (
        mounter.component(spec.link, "link", ("link",), tables.error).data.get("link", {}).get("belt")
        is not True
    ):
        return None
    for key in sorted(spec.sprocket.model_fields_set & TeethSpec.model_fields.keys()):
        problem = (
            'a belt has no teeth; remove this, and give the wheel\'s radius and drive = "friction" or "lugs"'
        )
        raise tables.error(("sprocket", key), problem)
    if "sprocket_friction" in spec.contact.model_fields_set:
        raise tables.error(
            ("contact", "sprocket_friction"), "this is for teeth; give a belt's sprocket.friction"
        )
    others = dict(spec.sprocket.model_extra or {})
    own = {key: others.pop(key) for key in DriveWheelSpec.model_fields if key in others}
    mount = MountSpec.model_construct(component=spec.sprocket.component, **others)
    parameters = mounter.component(mount, "sprocket", ("sprocket",), tables.error).spec.parameters
    with tables.blamed("sprocket"):
        refuse_unknown_keys(others, [*DriveWheelSpec.model_fields, *parameters, "component", "x", "z"])
        wheel = validate(DriveWheelSpec, own, Reading(mounter.source))
    if (spec.link.pitch or 0.0) > _LONGEST_SEGMENT * wheel.radius:
        longest = _LONGEST_SEGMENT * wheel.radius
        problem = (
            f"segments this long cannot follow the drive wheel; remove this, or give at most {longest:.3g} m"
        )
        raise tables.error(("link", "pitch"), problem)
    return Belt(wheel, mount, spec.link.pitch or _default_pitch(tables, mounter, wheel.radius))


def _default_pitch(tables: TrackTables, mounter: Mounter, drive_radius: float) -> float:
    spec = tables.spec

    def radius(
        mount: MountSpec, kind: Kind, *path: str | int, station: tuple[int, int] | None = None
    ) -> float:
        if "radius" not in (mount.model_extra or {}):
            return math.inf
        return mounter.parameters(mount, kind, path, tables.error, station)[1].number("radius")

    wheels = [
        (x, radius(mount, "suspension", "suspension", group, station=(place, len(mount.x))))
        for group, mount in enumerate(spec.suspension)
        for place, x in enumerate(mount.x)
    ]
    pitch = min(_OF_DRIVE_WHEEL * drive_radius, _OF_ROAD_WHEEL * min(size for _, size in wheels))
    wheels += [(spec.sprocket.x, drive_radius)]
    wheels += [(spec.idler.x, radius(spec.idler, "idler", "idler"))] if spec.idler else []
    (rear, rear_radius), (front, front_radius) = min(wheels), max(wheels)
    pitch = min(pitch, _OF_END_WHEEL * min(rear_radius, front_radius))
    return max(pitch, 2 * (front - rear + math.pi * drive_radius) / _ROUGH_COUNT)


def fitted_pitch(tables: TrackTables, design: TrackDesign, assembly: Assembly) -> float:
    """Give the length, in m, of which a whole number of segments closes the loop as it is drawn.

    A file that gives both their number and their length has said how long the belt is, and keeps that.
    """
    spec, link = tables.spec, design.link
    if spec.links and spec.link.pitch:
        return spec.link.pitch
    centres = np.array([assembly.bodies[wheel.body].centre[::2] for wheel in design.wheels])
    radii = np.array([w.radius + link.pins_to_wheel_path - design.static_give(w, 0.0) for w in design.wheels])
    radii[0] = design.sprocket.pitch_radius
    angles = np.arange(_DIRECTIONS) * (2 * math.pi / _DIRECTIONS)
    reaches = np.column_stack([np.cos(angles), np.sin(angles)]) @ centres.T + radii
    # Cauchy's formula gives the length round a convex shape from its reach in each direction.
    smooth = 2 * math.pi * float(reaches.max(axis=1).mean())
    wraps = np.bincount(reaches.argmax(axis=1), minlength=len(radii)) * (2 * math.pi / _DIRECTIONS)
    count = spec.links or max(round(smooth / link.pitch), FEWEST_LINKS)
    if smooth / count > 1.1 * _LONGEST_SEGMENT * radii[0]:
        fewest = math.ceil(smooth / (_LONGEST_SEGMENT * radii[0]))
        raise tables.error(
            ("links",), f"so few segments cannot follow the drive wheel; give at least {fewest}"
        )
    # Round the other wheels the segments form a polygon, which is longer than the arc.
    turns = np.minimum(2 * np.arctan(smooth / count / (2 * radii)), wraps)
    excess = wraps * radii * turns**2 / 12
    return float(smooth + excess[1:].sum()) / count
