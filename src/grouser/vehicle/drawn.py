"""A vehicle as it is drawn, with its tracks routed. This needs no kernel, so it can follow each edit of a file."""

import contextlib
import copy
from dataclasses import dataclass, replace

from grouser.driveline.connections import DrivePorts
from grouser.files.errors import InputError
from grouser.multibody.drawn_tree import DrawnTree
from grouser.numerics.constants import GRAVITY
from grouser.numerics.figures import Figures
from grouser.running_gear.track.figures import route_figures
from grouser.running_gear.track.routing import TrackPath
from grouser.vehicle.equipping import drive_ports
from grouser.vehicle.footing import footing_of, ground_length
from grouser.vehicle.layout import lay_track
from grouser.vehicle.supports.tracks import MountedTrack
from grouser.vehicle.vehicle import Vehicle


@dataclass(frozen=True, eq=False)
class VehicleLayout:
    vehicle: Vehicle
    tree: DrawnTree
    # For each track. Where its count of links is refused, this has one that fits; it is None if none does.
    routes: list[TrackPath | None]
    errors: dict[str, InputError]  # by the name of the track

    @property
    def mass(self) -> float:
        """The mass, in kg, with the tracks that could be routed."""
        laid = zip(self.vehicle.tracks, self.routes, strict=True)
        return self.vehicle.mass + sum(route.link_count * t.design.link.mass for t, route in laid if route)

    @property
    def ports(self) -> DrivePorts:
        return drive_ports(self.vehicle)

    def figures(self) -> dict[str, Figures]:
        """Give those figures of `grouser check` that follow from the layout alone, by section."""
        vehicle = self.vehicle
        own: Figures = {"hull_mass": (vehicle.spec.hull.mass, "kg"), "gauge": (vehicle.gauge, "m")}
        if not self.errors:
            own = {"mass": (self.mass, "kg"), **own}
        if vehicle.tracks and not self.errors:
            footing = footing_of(vehicle, self.mass * GRAVITY)
            own["track_mass"] = (self.mass - vehicle.mass, "kg")
            area = footing.tracks * footing.width * footing.length
            own["nominal_ground_pressure"] = (footing.weight / area, "Pa")
        if vehicle.steering_geometry.has_lock or not vehicle.tracks:
            own["wheelbase"] = (vehicle.steering_geometry.wheelbase, "m")
        sections = {"vehicle": own, **({"estimated": vehicle.estimates} if vehicle.estimates else {})}
        for track, route in zip(vehicle.tracks, self.routes, strict=True):
            if route and track.design.name not in self.errors:
                length = ground_length(vehicle, track.design)
                sections[f"{track.design.name}_track"] = route_figures(track.design, route, length)
        return sections


def lay_out_vehicle(vehicle: Vehicle) -> VehicleLayout:
    tree, errors = DrawnTree(vehicle.assembly.bodies), {}
    routes: list[TrackPath | None] = []
    for track in vehicle.tracks:
        try:
            routes.append(lay_track(vehicle, track, tree))
        except InputError as error:
            errors[track.design.name] = error
            routes.append(_with_any_count(vehicle, track, tree))
    return VehicleLayout(vehicle, tree, routes, errors)


def _with_any_count(vehicle: Vehicle, track: MountedTrack, tree: DrawnTree) -> TrackPath | None:
    if track.tables.spec.links:
        tables = copy.copy(track.tables)
        tables.spec = tables.spec.model_copy(update={"links": None})
        with contextlib.suppress(InputError):
            return lay_track(vehicle, replace(track, tables=tables), tree)
    for wheel in track.design.wheels:  # the search has left the idler at its last attempt
        tree.motions["travel"][tree.bodies[wheel.body].parent] = 0.0
    tree.place()
    return None
