"""Vehicles as the lidars of others see them: convex solids on their bodies."""

import itertools
from typing import Any

import numpy as np

from grouser.contact.solids.packing import wheel_solid
from grouser.contact.solids.shape import SolidFace, convex_pieces
from grouser.ground.shapes.rays import Fan, clipped
from grouser.numerics.compiling import inline, kernel
from grouser.numerics.structs import Array, Constants, Rows, Table
from grouser.numerics.values import Mat, Vec
from grouser.numerics.vectors import dot, into
from grouser.simulation.world.collider import box_solid, track_solid
from grouser.vehicle.vehicle import Vehicle

# A mesh is seen as what lies within its tangent planes in these 26 directions.
_AROUND = np.array([way for way in itertools.product((-1.0, 0.0, 1.0), repeat=3) if any(way)])


class SeenSolid(Constants):
    faces: Rows[SolidFace]  # from the centre of its body
    centre: Vec  # of a sphere round it
    radius: float  # m


class SolidPlace(Constants):
    """The pose of the body that carries a solid."""

    position: Vec
    axes: Mat


class SeenVehicle(Constants):
    centre: Vec  # of a sphere round all its solids
    radius: float  # m


class Crowd(Constants):
    """Vehicles of one kind."""

    solids: Rows[SeenSolid]
    vehicles: Rows[SeenVehicle]
    places: Rows[SolidPlace]  # by vehicle and solid


@inline
def _may_meet(centre: Vec, radius: float, way: Vec, most: float) -> bool:
    """Tell whether a ray from the origin comes within a sphere."""
    along = dot(centre, way)
    return dot(centre, centre) - along * along <= radius * radius and -radius <= along <= most + radius


@kernel
def cast_on_crowd(fan: Fan, crowd: Crowd, own: int, most: float) -> None:
    """Shorten the rays to the vehicles, but for the one in the row `own`."""
    start, count = fan.pose.position, len(crowd.solids)
    for row in range(len(crowd.vehicles)):
        centre, radius = into(fan.pose.axes, crowd.vehicles[row].centre - start), crowd.vehicles[row].radius
        if row == own or not dot(centre, centre) < (most + radius) ** 2:
            continue
        for ray in range(len(fan.ranges)):
            if _may_meet(centre, radius, fan.directions[ray].value, fan.ranges[ray].value):
                way = fan.pose.axes @ fan.directions[ray].value
                for index in range(count):
                    solid, place = crowd.solids[index], crowd.places[row * count + index]
                    fan.ranges[ray].value = _range_to(solid, place, start, way, fan.ranges[ray].value)


@inline
def _range_to(solid: SeenSolid, place: SolidPlace, start: Vec, way: Vec, most: float) -> float:
    start, way = into(place.axes, start - place.position), into(place.axes, way)
    if not _may_meet(solid.centre - start, solid.radius, way, most):
        return most
    near, far = 0.0, most
    for face in solid.faces:
        near, far = clipped(near, far, dot(face.normal, start) - face.offset, dot(face.normal, way))
    return near if near <= far else most


class Silhouette:
    """A kind of vehicle: its shapes, or the hull's box if that has none, a prism round each track, and its tires."""

    def __init__(self, vehicle: Vehicle) -> None:
        assembly = vehicle.assembly
        parts = [track_solid(vehicle, track.design) for track in vehicle.tracks]
        parts += [
            wheel_solid("", wheel.tire.body, wheel.centre, wheel.tire.spec.radius, wheel.tire.spec.width)
            for wheel in vehicle.wheels
        ]
        if not any(shape.body == 0 for shape in assembly.shapes):
            parts.append(box_solid(vehicle))
        pieces = [(part.body, part.prism.corners, part.prism.planes()[0]) for part in parts]
        for shape in assembly.shapes:
            if shape.spec.kind == "mesh":
                pieces.append((shape.body, shape.vertices, _AROUND))
            else:
                pieces += [(shape.body, p.corners, p.planes()[0]) for p in convex_pieces(shape.vertices)]
        self._bodies = [body for body, _, _ in pieces]
        self._solids = Table.of(
            SeenSolid,
            [_solid(corners - assembly.bodies[b].centre, normals) for b, corners, normals in pieces],
        )

    def crowd(self, positions: Array, axes: Array) -> Table[Crowd]:
        """Pack vehicles of this kind, from the fields of their bodies' `Motion`, by vehicle and body."""
        positions, axes = positions[:, self._bodies], axes[:, self._bodies]
        centres = positions + np.einsum("si,vsij->vsj", self._solids["centre"], axes)
        middles = centres.mean(axis=1)
        radii = (np.linalg.norm(centres - middles[:, None], axis=2) + self._solids["radius"]).max(axis=1)
        places = Table(
            SolidPlace, positions.size // 3, position=positions.reshape(-1, 3), axes=axes.reshape(-1, 3, 3)
        )
        vehicles = Table(SeenVehicle, len(middles), centre=middles, radius=radii)
        return Table(Crowd, solids=self._solids, vehicles=vehicles, places=places)


def _solid(corners: Array, normals: Array) -> dict[str, Any]:
    low, high = corners.min(axis=0), corners.max(axis=0)
    faces = Table(SolidFace, len(normals), normal=normals, offset=(corners @ normals.T).max(axis=0))
    return {"faces": faces, "centre": (low + high) / 2, "radius": np.linalg.norm(high - low) / 2}
