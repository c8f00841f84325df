"""Building the units of a vehicle's running gear for one model."""

from collections.abc import Iterator
from dataclasses import dataclass
from types import ModuleType
from weakref import WeakKeyDictionary

from grouser.contact.ground import Ground
from grouser.driveline.connections import LOCKS, DrivePort, DrivePorts
from grouser.multibody.element_packing import PackedElements
from grouser.multibody.packing import PackedTree, RigidBody
from grouser.numerics.structs import Array
from grouser.running_gear.axles.unit import AxleControlsUnit
from grouser.running_gear.band.design import BandDesign, design_band
from grouser.running_gear.band.drag import band_drag
from grouser.running_gear.band.unit import BandTrack, band_step, with_band_masses
from grouser.running_gear.links.unit import LinkTrack
from grouser.running_gear.running_gear import RunningGear
from grouser.running_gear.tire.unit import Tires
from grouser.running_gear.track.design import InstalledTrack
from grouser.running_gear.track.spec import BandSpec
from grouser.running_gear.unit import ModelParts, Unit
from grouser.vehicle.assembling.steering import frame_of
from grouser.vehicle.footing import footing_of, ground_length, ground_run, standing_length
from grouser.vehicle.layout import lay_track, wanted_tension
from grouser.vehicle.supports.tracks import MountedTrack
from grouser.vehicle.vehicle import Vehicle


@dataclass(frozen=True, eq=False)
class Equipped:
    site: ModelParts
    running_gear: RunningGear
    fixed_step: float | None  # s, if stops and the like are softened for a step instead of shortening it


def equip(vehicle: Vehicle, ground: Ground, has_bands: bool, filters_joints: bool) -> Equipped:
    """Leave the tree as it is drawn, with every loop closed, ready to be lowered onto the ground."""
    layout = _band_layout(vehicle) if has_bands and vehicle.tracks else None
    step = band_step(vehicle.tracks[0].design) if layout else None
    tree = PackedTree(layout.bodies if layout else vehicle.assembly.bodies)
    site = ModelParts(
        tree,
        PackedElements(vehicle.assembly.elements, tree, step),
        ground,
        ground.new_conditions(),
        filters_joints,
    )
    units: list[Unit] = [*(_bands(vehicle, layout, step, site) if layout and step else _links(vehicle, site))]
    if not (vehicle.has_one_pair and vehicle.steering == "skid"):
        units.append(AxleControlsUnit(vehicle.axles, vehicle.steering_geometry, tree))
    if vehicle.axles:
        units.append(Tires(vehicle.axles, site, has_tracks=bool(vehicle.tracks)))
    footing = footing_of(vehicle, (vehicle.mass + sum(unit.mass for unit in units)) * ground.surface_gravity)
    ports = drive_ports(vehicle)
    length = footing.length if vehicle.has_one_pair else standing_length(vehicle)
    return Equipped(site, RunningGear(site, units, vehicle.steering_geometry, ports, footing, length), step)


def _installed(vehicle: Vehicle, track: MountedTrack, has_losses: bool) -> InstalledTrack:
    design = track.design
    return InstalledTrack(
        design,
        ground_run(vehicle, design),
        ground_length(vehicle, design),
        track.tensioner,
        wanted_tension(vehicle, track),
        track.is_tension_set,
        track.tension_error,
        has_losses,
    )


def _links(vehicle: Vehicle, site: ModelParts) -> Iterator[LinkTrack]:
    paths = [lay_track(vehicle, track, site.tree) for track in vehicle.tracks]
    for track, path in zip(vehicle.tracks, paths, strict=True):
        kind = _belts().LinkBelt if track.design.link.is_belt else LinkTrack
        yield kind(_installed(vehicle, track, site.ground.effects.running_losses), path, site)


def _belts() -> ModuleType:
    """Import the belts' units and kernels, which other vehicles need not load."""
    from grouser.running_gear.belt import units

    return units


@dataclass(frozen=True, eq=False)
class _BandLayout:
    bands: list[BandDesign]
    travels: Array  # of the tree's joints, with all loops closed
    bodies: list[RigidBody]  # with the bands' mass


_band_layouts: WeakKeyDictionary[Vehicle, _BandLayout] = WeakKeyDictionary()


def _band_layout(vehicle: Vehicle) -> _BandLayout:
    """Lay out the bands, once for each vehicle. They are routed as links are, which decides their length and mass."""
    if vehicle not in _band_layouts:
        tree = PackedTree(vehicle.assembly.bodies)
        counts = [lay_track(vehicle, track, tree).link_count for track in vehicle.tracks]
        places = tree.motions["position"]
        bands = [
            design_band(track.design, n, places) for track, n in zip(vehicle.tracks, counts, strict=True)
        ]
        bodies = with_band_masses(vehicle.assembly.bodies, bands)
        _band_layouts[vehicle] = _BandLayout(bands, tree.motions["travel"].copy(), bodies)
    return _band_layouts[vehicle]


def _bands(vehicle: Vehicle, layout: _BandLayout, step: float, site: ModelParts) -> Iterator[BandTrack]:
    is_laid = layout.travels != 0  # driven joints have been moved to their start already
    site.tree.motions["travel"][is_laid] = layout.travels[is_laid]
    site.tree.place()
    weight = (vehicle.mass + sum(band.mass for band in layout.bands)) * site.ground.surface_gravity
    for track, band in zip(vehicle.tracks, layout.bands, strict=True):
        installed = _installed(vehicle, track, site.ground.effects.running_losses)
        drag = band_drag(
            installed, band, track.tables.spec.band, weight * track.share, site.ground.surface_gravity
        )
        kind = _belts().BandBelt if track.design.link.is_belt else BandTrack
        yield kind(installed, band, drag, step, site)


def running_resistances(vehicle: Vehicle, gravity: float, has_bands: bool) -> list[float]:
    """Give each track's internal resistance in N at a creep on level ground, from the closed forms of the band."""
    bands = _band_layout(vehicle).bands
    weight = (vehicle.mass + sum(band.mass for band in bands)) * gravity
    drags = []
    for track, band in zip(vehicle.tracks, bands, strict=True):
        spec = track.tables.spec.band if has_bands else BandSpec()
        drags.append(
            band_drag(_installed(vehicle, track, True), band, spec, weight * track.share, gravity).at_rest
        )
    return drags


def drive_ports(vehicle: Vehicle) -> DrivePorts:
    is_skid = vehicle.steering == "skid"
    centre_differential = vehicle.spec.centre_differential or ("locked" if is_skid else "open")
    return DrivePorts(list(_drive_ports(vehicle)), is_skid, centre_differential == "locked")


def _drive_ports(vehicle: Vehicle) -> Iterator[DrivePort]:
    steering = vehicle.steering_geometry

    def lead(carrier: int, x: float, y: float, is_steered: bool) -> Array | None:
        is_beyond = bool(steering.frame_joint) and frame_of(vehicle.assembly, carrier) == steering.frame_joint
        return steering.lead(LOCKS, x, y, is_steered, is_beyond) if steering.has_lock else None

    places = [track.design.y for track in vehicle.tracks if track.design.is_driven] or [0.0]
    rightmost, spread = min(places), max(places) - min(places)
    for track in vehicle.tracks:
        design = track.design
        yield DrivePort(
            name=design.name,
            group=track.tables.pair,
            body=design.wheels[0].body,
            radius=design.sprocket.mean_radius,
            side=design.sign,
            leftness=(design.y - rightmost) / spread if spread else 0.5,
            load=track.share,
            is_driven=design.is_driven,
            lead=lead(design.carrier, steering.pivot_line, design.y, False),
        )
    for wheel in vehicle.wheels:
        yield DrivePort(
            name=wheel.tire.name,
            group=f"axle{wheel.axle + 1}",
            body=wheel.tire.body,
            radius=wheel.tire.rolling_radius,
            side=wheel.side,
            leftness=(1 + wheel.side) / 2,
            load=wheel.share,
            is_track=False,
            is_driven=wheel.tire.is_driven,
            lead=lead(wheel.carrier, wheel.centre[0], wheel.centre[1], bool(wheel.knuckle)),
        )
