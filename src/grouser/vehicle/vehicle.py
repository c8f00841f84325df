"""Reading a vehicle file, with its components, into one description in SI."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from grouser.files.documents import Document, Source, check_format
from grouser.files.errors import InputError, KeyPath
from grouser.files.specs import Reading, read_spec
from grouser.numerics.constants import GRAVITY
from grouser.numerics.figures import Figures
from grouser.running_gear.axles.steering import Steering, SteeringKind
from grouser.running_gear.tire.wheels import Axles, AxleWheel
from grouser.vehicle.assembling.assembly import Assembly, Placement
from grouser.vehicle.assembling.components import Catalogue
from grouser.vehicle.assembling.mounting import Mounter, mass_scale
from grouser.vehicle.assembling.parameters import STATIC_BIAS, STATIC_LOAD, ComponentParameters
from grouser.vehicle.assembling.points import BodyPoint, read_points
from grouser.vehicle.assembling.sensors import MountedSensor, mount_sensors
from grouser.vehicle.assembling.spec import FORMAT, VehicleSpec
from grouser.vehicle.assembling.stations import AutoStation, StationLoads
from grouser.vehicle.minimal import Estimates, expand_minimal
from grouser.vehicle.supports.running_gear import mount_running_gear
from grouser.vehicle.supports.tension_settings import with_setting_options
from grouser.vehicle.supports.tracks import MountedTrack
from grouser.vehicle.supports.wheels import with_tire_options


@dataclass(frozen=True, eq=False)
class Vehicle:
    name: str
    spec: VehicleSpec
    source: Source
    assembly: Assembly
    tracks: list[MountedTrack]
    axles: Axles | None
    steering_geometry: Steering
    catalogue: Catalogue
    points: dict[str, BodyPoint]
    sensors: dict[str, MountedSensor]
    estimates: Estimates | None = None  # what a minimal file left open
    auto_stations: Sequence[AutoStation] = ()
    # Reading only guesses the loads of those, so that it runs no kernel. A model calls this with the vehicle, its
    # ground and its settings, and is built from the vehicle that it returns.
    find_loads: "Callable[[Vehicle, Any, Any], Vehicle] | None" = None
    # Those of its components, by the path of each table of the file that has a say in them.
    read_parameters: Mapping[KeyPath, Sequence[ComponentParameters]] = field(default_factory=dict)

    def with_loads(self, loads: StationLoads) -> "Vehicle":
        """Mount the same components again, with these values for its automatic loads."""
        return replace(_mounted(self.source, self.name, self.catalogue, loads), estimates=self.estimates)

    def load_figures(self) -> Figures:
        """Give the automatic loads by station, and those of an axle by side."""
        loads: dict[str, float] = {}
        for station in self.auto_stations:
            load, bias = station.loads[STATIC_LOAD], station.loads.get(STATIC_BIAS)
            sides = {"": load} if bias is None else {".left": load + bias, ".right": load - bias}
            loads |= {station.name + side: value for side, value in sides.items()}
        return {"static_loads": (loads, "N")} if loads else {}

    @property
    def mass(self) -> float:
        """The mass, in kg, without the tracks, whose link counts may still be open."""
        return sum(body.mass for body in self.assembly.bodies)

    @property
    def gauge(self) -> float:
        return self.steering_geometry.gauge

    @property
    def steering(self) -> SteeringKind:
        return self.steering_geometry.kind

    @property
    def wheels(self) -> list[AxleWheel]:
        """The wheels that have tires."""
        return self.axles.wheels if self.axles else []

    @property
    def carriers(self) -> set[int]:
        """The bodies that tracks and axles are mounted on."""
        return {track.design.carrier for track in self.tracks} | {wheel.carrier for wheel in self.wheels}

    @property
    def has_one_pair(self) -> bool:
        """Whether it stands on one pair of tracks alone."""
        return not self.axles and len({track.tables.pair for track in self.tracks}) == 1

    @property
    def frontal_area(self) -> float:
        """The area, in m2, as it is given, or else estimated from the hull's size or as a square on the gauge."""
        hull = self.spec.hull
        if hull.frontal_area is not None:
            return hull.frontal_area
        return hull.size[1] * hull.size[2] if hull.size else self.gauge**2

    def self_contained(self) -> Document:
        """Give the vehicle's document with each component written into it."""
        components = {name: component.data for name, component in self.catalogue.used.items()}
        return {"format": FORMAT, **self.source.data, "name": self.name, "components": components}

    def sources(self) -> list[Source]:
        return [self.source, *(component.sources[-1] for component in self.catalogue.used.values())]


def read_vehicle(source: Source, default_name: str) -> Vehicle:
    check_format(source, FORMAT)
    source, estimates = expand_minimal(source)
    source = with_setting_options(with_tire_options(source))
    return replace(_mounted(source, default_name, Catalogue(source), {}), estimates=estimates)


def _mounted(source: Source, default_name: str, catalogue: Catalogue, loads: StationLoads) -> Vehicle:
    def error(path: KeyPath, problem: str, value: Any = None) -> InputError:
        return source.error(path, problem)

    spec = read_spec(VehicleSpec, source)
    own = Placement("", Reading(source), error)
    assembly = Assembly(spec.hull, own)
    facts = {"g": GRAVITY, "mass_scale": mass_scale(spec.hull.mass)}
    mounter = Mounter(assembly, catalogue, source, facts, found_loads=loads)

    for name, part in spec.parts.items():
        with source.blamed("parts", name):
            assembly.find(part.parent, own, ("parent",))
        mounter.mount(part, "part", f"{name}.", part.at, ("parts", name), error, parent=part.parent)
    if assembly.add_bodies(spec.bodies, own):
        raise source.error(
            ("bodies",), "wheels belong to the components of a track, or to [wheels]; remove the wheel key"
        )
    gear = mount_running_gear(spec, mounter, own)
    assembly.add_forces(spec.forces, own)
    with source.blamed():
        points, sensors = read_points(spec, assembly, own), mount_sensors(spec, assembly, own)
    return Vehicle(
        spec.name or default_name,
        spec,
        source,
        assembly,
        gear.tracks,
        gear.axles,
        gear.steering,
        catalogue,
        points,
        sensors,
        auto_stations=mounter.auto_stations,
        read_parameters=mounter.read_parameters,
    )
