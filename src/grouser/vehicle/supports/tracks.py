"""Mounting the tracks that the `[track]` table describes on their bodies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from grouser.files.documents import value_at
from grouser.files.errors import InputError, KeyPath, Refusal
from grouser.files.specs import Reading, SpecT, validate
from grouser.multibody.element_spec import TensionerSpec
from grouser.running_gear.tire.wheels import Axles
from grouser.running_gear.track.contact_points import standing_on
from grouser.running_gear.track.design import TrackDesign, TrackWheel
from grouser.running_gear.track.spec import ConnectorSpec, JointSpec, LinkSpec, Role, ShoeSpec
from grouser.running_gear.track.sprocket import Sprocket, design_drive_wheel, design_sprocket
from grouser.vehicle.assembling.assembly import Assembly, Placement
from grouser.vehicle.assembling.components import Kind
from grouser.vehicle.assembling.mounting import Mounter, mass_scale, scale_beyond
from grouser.vehicle.assembling.spec import MountSpec, StationsMount
from grouser.vehicle.assembling.stance import Prop
from grouser.vehicle.supports.belts import fitted_pitch, read_belt
from grouser.vehicle.supports.track_tables import TrackTables

# m. Default sizes are meant for a pitch in this range, and scale in proportion outside it.
_REFERENCE_PITCH = (0.14, 0.17)
DEFAULT_TENSION = 0.15  # of the weight of all but the tracks
_CARRIED = 1.2  # of the sprung weight: with idlers, sprockets, the tracks' top runs and half of the arms
_WIDEST_GAUGE = 1000  # pitches
_ROLES: dict[Kind, Role] = {
    "suspension": "road wheel",
    "idler": "idler",
    "roller": "roller",
    "sprocket": "sprocket",
}


@dataclass(frozen=True, eq=False)
class MountedTrack:
    tables: TrackTables
    design: TrackDesign
    tensioner: int | None  # its place among the force elements
    is_tension_set: bool  # by the tensioner's elongation or the joints' preload, so that it is not sought
    pair_share: float  # of the vehicle's weight, that its pair carries

    @property
    def share(self) -> float:
        """Its own share of the vehicle's weight."""
        return self.pair_share / (2 if self.design.sign else 1)

    def tension_error(self, problem: str) -> InputError:
        spec = self.tables.spec
        return self.tables.error(("tension",) if spec.tension else ("links",) if spec.links else (), problem)


def _carrier(tables: TrackTables, assembly: Assembly, own: Placement) -> int:
    with tables.blamed():
        return assembly.find(tables.spec.parent, own, ("parent",))


def pair_prop(pair: Sequence[TrackTables], assembly: Assembly, own: Placement) -> Prop:
    places = [
        [x + track.spec.offset[0] for mount in track.spec.suspension for x in mount.x] for track in pair
    ]
    rear, front = (sum(map(end, places)) / len(pair) for end in (min, max))
    return Prop(_carrier(pair[0], assembly, own), rear, front, has_width=len(pair) == 2)


def mount_pair(
    pair: Sequence[TrackTables], share: float, mass: float, mounter: Mounter, own: Placement
) -> list[MountedTrack]:
    """Mount a pair that carries this share of the sprung `mass`, in kg, which sets its springs' defaults."""
    sprung_weight = mass * mounter.facts["g"] * share
    road_wheels = sum(
        len(mount.x) * mounter.component(mount, "suspension", ("suspension", index), track.error).wheel_count
        for track in pair
        for index, mount in enumerate(track.spec.suspension)
    )
    carried = _CARRIED * sprung_weight + sum(_track_lift(track, sprung_weight) for track in pair)
    mounter = mounter.knowing(sprung_weight=sprung_weight, wheel_share=carried / max(road_wheels, 1))
    if share < 1:  # the default masses and stiffnesses are those of a vehicle as heavy as this pair's load
        mounter = mounter.knowing(mass_scale=mass_scale(mass * share))
    wheel_load = sprung_weight / max(road_wheels, 1)
    return [_mount_track(t, _carrier(t, mounter.assembly, own), share, mounter, wheel_load) for t in pair]


def check_track_overlaps(tracks: Sequence[MountedTrack], axles: Axles | None, assembly: Assembly) -> None:
    """Refuse a track whose wheels stand in those of another track, or in a tire."""
    discs = (
        [
            (wheel.tire.name, wheel.centre, wheel.tire.spec.radius, wheel.tire.spec.width)
            for wheel in axles.wheels
        ]
        if axles
        else []
    )
    for track in tracks:
        link = track.design.link
        own = [(w.name, assembly.bodies[w.body].centre, w.radius, link.width) for w in track.design.wheels]
        for (name, centre, radius, width), (other, place, other_radius, other_width) in product(own, discs):
            x, y, z = centre - place
            if math.hypot(x, z) < radius + other_radius - 1e-9 and abs(y) < (width + other_width) / 2 - 1e-9:
                problem = f"{name} and {other} overlap; move them apart, for example by offset = [x, y, z]"
                raise track.tables.error(("offset",) * ("offset" in track.tables.data), problem)
        discs += own


def _track_lift(tables: TrackTables, sprung_weight: float) -> float:
    """Estimate the force with which the sloping runs at the ends pull the hull down, and the end wheels up."""
    spec = tables.spec
    places = [(x, mount.z[0]) for mount in spec.suspension for x in mount.x]
    sines = []
    for end_x, end_z in [(end.x, end.z) for end in (spec.sprocket, spec.idler) if end]:
        x, z = min(places, key=lambda place: abs(place[0] - end_x))
        sines.append(math.sin(math.atan2(max(end_z - z, 0.0), abs(end_x - x))))
    return (spec.tension or DEFAULT_TENSION * _CARRIED * sprung_weight) * sum(sines)


def _check_sizes(tables: TrackTables, pitch: float) -> None:
    """Refuse a pitch or a gauge that is absurdly large.

    Millimetres that were typed without their unit would otherwise show up as some other fault, or as none.
    """
    spec = tables.spec
    places = [spec.sprocket.x, *(x for mount in spec.suspension for x in mount.x)]
    if pitch > max(places) - min(places) > 0:
        raise tables.error(("link", "pitch"), "this is longer than the wheels are apart; check its unit")
    if spec.gauge > _WIDEST_GAUGE * pitch:
        raise tables.error(("gauge",), f"this is over {_WIDEST_GAUGE} pitches; check its unit")


def _mount_track(
    tables: TrackTables, carrier: int, share: float, mounter: Mounter, wheel_load: float
) -> MountedTrack:
    spec, assembly, mounter = tables.spec, mounter.assembly, replace(mounter, layers=tables.layers)
    belt = read_belt(tables, mounter)
    pitch = belt.rough_pitch if belt else _given_pitch(tables, mounter)
    _check_sizes(tables, pitch)
    size_scale = scale_beyond(pitch, *_REFERENCE_PITCH)
    stiffness_scale = mounter.facts["mass_scale"] / size_scale
    mounter = mounter.knowing(
        pitch=pitch,
        track_width=spec.link.width,
        track_tension=spec.tension or DEFAULT_TENSION * mounter.facts["sprung_weight"],
        size_scale=size_scale,
        stiffness_scale=stiffness_scale,
    )
    link = _read_link(tables, mounter)
    with tables.blamed("sprocket"):
        sprocket = design_drive_wheel(belt.wheel, link) if belt else design_sprocket(spec.sprocket, link)
    first_element = len(assembly.elements)
    parent = assembly.bodies[carrier].name
    wheels = _mount_wheels(tables, mounter, belt.mount if belt else spec.sprocket, sprocket, parent)
    own = Placement(
        f"{tables.name}.", Reading(mounter.source), tables.error, spec.offset, tables.sign or 1, parent
    )
    assembly.add_forces(spec.forces, own)

    design = TrackDesign(
        name=tables.name,
        y=tables.y,
        link=link,
        sprocket=sprocket,
        wheels=wheels,
        contact=spec.contact,
        stiffness_scale=stiffness_scale,
        wheel_load=wheel_load,
        guard_height=math.inf if spec.guard_height is None else spec.guard_height + spec.offset[2],
        carrier=carrier,
        sign=tables.sign,
        is_driven=spec.driven,
    )
    if belt:
        fitted = mounter.knowing(pitch=fitted_pitch(tables, design, assembly))
        design = replace(design, link=_read_link(tables, fitted))
    for key in spec.contact.model_fields_set:
        wheel = key.partition("_")[0]
        if wheel in ("idler", "roller") and all(present.role != wheel for present in wheels):
            raise tables.error(("contact", key), f"this has no effect on a track with no {wheel}; remove it")
    if tables.sign and spec.link.width > spec.gauge:
        raise tables.error(("gauge",), f"tracks {spec.link.width:g} m wide would overlap; widen the gauge")

    tensioner, is_tension_set = None, link.joint.preload is not None
    for index, element in list(enumerate(assembly.elements))[first_element:]:
        if isinstance(element.spec, TensionerSpec) and element.name.startswith(f"{tables.name}.idler."):
            tensioner, is_tension_set = index, element.spec.elongation is not None
    if is_tension_set and spec.tension:
        setting = "the links' preload" if tensioner is None else "the idler's elongation"
        raise tables.error(("tension",), f"this has no effect, since {setting} is given; remove one of them")
    return MountedTrack(tables, design, tensioner, is_tension_set, share)


def _given_pitch(tables: TrackTables, mounter: Mounter) -> float:
    """Give the pitch of links. They need it and their sprocket's teeth, which a belt does without."""
    spec = tables.spec
    if spec.link.pitch and spec.sprocket.teeth:
        return spec.link.pitch
    kind: Kind = "sprocket" if spec.link.pitch else "link"
    mounter.parameters(getattr(spec, kind), kind, (kind,), tables.error)  # it names a key that is misspelt
    problem = 'this is missing; add it, or for a rubber belt give the link component = "rubber-belt"'
    raise tables.error((kind, "teeth" if spec.link.pitch else "pitch"), problem)


def _read_link(tables: TrackTables, mounter: Mounter) -> LinkSpec:
    mount = tables.spec.link
    component, parameters = mounter.parameters(mount, "link", ("link",), tables.error)

    def table(spec: type[SpecT], key: str) -> SpecT:
        data = component.data.get(key, {})
        try:
            return validate(spec, data, parameters.reading)
        except Refusal as refusal:
            raise parameters.error(
                (key, *refusal.path), refusal.problem, value_at(data, refusal.path)
            ) from None

    connector = table(ConnectorSpec, "connector") if "connector" in component.data else None
    shoe, joint = table(ShoeSpec, "link"), table(JointSpec, "joint")
    link = LinkSpec(mounter.facts["pitch"], mount.width, shoe, joint, connector)
    if link.is_belt and (connector or component.data["link"]["belt"] is not True):
        raise component.error(("link", "belt"), "write a plain true here, and give a belt no connector")
    parameters.check_all_used()
    if mount.contact_points:
        with tables.blamed("link"):
            link = standing_on(link, mount.contact_points)
    if link.pin_spacing > 0.5 * link.pitch:
        raise tables.error(
            ("link", "pitch"), f"it must be at least twice the connector's {link.pin_spacing:g} m"
        )
    if (link.shoe.pad_area or 0.0) > link.pitch * link.width * (1 + 1e-9):
        raise tables.error(
            ("link", "pad_area"),
            f"this is more than pitch x width, which is {link.pitch * link.width:g} m2; give one link's pad",
        )
    return link


def _mount_wheels(
    tables: TrackTables, mounter: Mounter, driving: MountSpec, sprocket: Sprocket, parent: str
) -> list[TrackWheel]:
    spec, wheels = tables.spec, list[TrackWheel]()
    y = tables.y
    middle = sum(mount.x[0] + mount.x[-1] for mount in spec.suspension) / (2 * len(spec.suspension))

    def add(
        mount: MountSpec, kind: Kind, name: str, x: float, z: float, path: KeyPath, station: Any = None
    ) -> None:
        knowing = mounter.knowing(pitch_radius=sprocket.pitch_radius, outward=math.copysign(1.0, x - middle))
        prefix = f"{tables.name}.{name}."
        origin = (x + spec.offset[0], y, z + spec.offset[2])
        found = knowing.mount(
            mount, kind, prefix, origin, path, tables.error, parent, tables.sign or 1, station
        )
        for body, wheel in found.items():
            placed = mounter.assembly.bodies[body]
            if abs(placed.centre[1] - y) > 1e-6:
                raise tables.error(
                    (*path, "component"), "its wheels must stand at y = 0, in the track's plane"
                )
            if kind == "sprocket" and sprocket.teeth and "tire_hysteresis" in (mount.model_extra or {}):
                raise tables.error((*path, "tire_hysteresis"), "a sprocket has no tire; remove it")
            radius = sprocket.pitch_radius if kind == "sprocket" else wheel.radius
            wheels.append(TrackWheel(placed.name, _ROLES[kind], path, body, radius, wheel.width, wheel))

    add(driving, "sprocket", "sprocket", spec.sprocket.x, spec.sprocket.z, ("sprocket",))
    if spec.idler:
        add(spec.idler, "idler", "idler", spec.idler.x, spec.idler.z, ("idler",))
    groups: list[tuple[Kind, str, Sequence[StationsMount]]] = [
        ("suspension", "suspension", spec.suspension),
        ("roller", "rollers", spec.rollers),
    ]
    for kind, key, mounts in groups:
        stations = [
            (group, mount, place) for group, mount in enumerate(mounts) for place in range(len(mount.x))
        ]
        for number, (group, mount, place) in enumerate(stations, start=1):
            x, z = mount.x[place], mount.z[place % len(mount.z)]
            add(mount, kind, f"{kind}{number}", x, z, (key, group), (place, len(mount.x)))
    return wheels
