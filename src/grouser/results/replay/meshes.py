"""Coloured triangles for the parts of a vehicle, each in its body's axes from its centre."""

import math
from dataclasses import dataclass

import numpy as np

from grouser.numerics.structs import Array
from grouser.running_gear.track.design import TrackDesign
from grouser.running_gear.track.spec import LinkSpec
from grouser.vehicle.assembling.assembly import PlacedShape

Colour = tuple[int, int, int, int]  # red, green, blue, and how much of the load's colour it takes; 0 to 255

HULL: Colour = (122, 138, 112, 0)
FITTING: Colour = (146, 158, 134, 0)
STEEL: Colour = (88, 96, 104, 0)
_RUBBER: Colour = (48, 50, 54, 0)
_TREAD: Colour = (66, 68, 73, 0)
_DISC: Colour = (158, 168, 150, 255)
_SPROCKET: Colour = (222, 178, 92, 0)
_SHOE: Colour = (92, 98, 106, 255)
_GUIDE: Colour = (60, 64, 70, 150)
_SIDES = 32
_MOST_TRIANGLES = 30_000  # of a user's mesh; a finer one is coarsened


@dataclass(frozen=True, eq=False)
class Mesh:
    triangles: Array  # (n, 3, 3)
    colours: Array  # (n, 4)

    @classmethod
    def plain(cls, triangles: Array, colour: Colour) -> "Mesh":
        return cls(triangles, np.tile(np.array(colour, np.uint8), (len(triangles), 1)))

    def __add__(self, other: "Mesh") -> "Mesh":
        return Mesh(np.vstack([self.triangles, other.triangles]), np.vstack([self.colours, other.colours]))

    def arrays(self) -> dict[str, Array]:
        """The mesh as the renderer takes it."""
        return {"corners": self.triangles.astype(np.float32), "colours": self.colours}

    def moved(self, offset: Array | tuple[float, float, float]) -> "Mesh":
        return Mesh(self.triangles + offset, self.colours)


def strip(near: Array, far: Array, colour: Colour) -> Mesh:
    """The surface between two lines that have the same number of points."""
    halves = [(near[:-1], near[1:], far[1:]), (near[:-1], far[1:], far[:-1])]
    return Mesh.plain(np.vstack([np.stack(half, axis=1) for half in halves]), colour)


def _wall(near: Array, far: Array, colour: Colour) -> Mesh:
    return strip(np.vstack([near, near[:1]]), np.vstack([far, far[:1]]), colour)


def solid(near: Array, far: Array, colour: Colour) -> Mesh:
    """The solid between two faces, which may be concave."""
    corners = ear_triangles(near)
    return _wall(near, far, colour) + Mesh.plain(np.vstack([near[corners], far[corners]]), colour)


def ear_triangles(face: Array) -> Array:
    """(n - 2, 3) corners of triangles that fill a flat polygon of (n, 3) points."""
    normal = np.cross(face, np.roll(face, -1, axis=0)).sum(axis=0)
    left, triangles = list(range(len(face))), []

    def is_ear(corners: list[int]) -> bool:
        points, others = face[corners], face[[index for index in left if index not in corners]]
        inward = np.cross(normal, np.roll(points, -1, axis=0) - points)
        is_inside = (np.einsum("pek,ek->pe", others[:, None] - points, inward) >= 0).all(axis=1)
        return bool((points[2] - points[0]) @ inward[0] > 0 and not is_inside.any())

    while len(left) > 2:
        choices = [[left[i - 2], left[i - 1], left[i]] for i in range(len(left))]
        # An outline that crosses itself may have no ear.
        triangles.append(next(filter(is_ear, choices), choices[0]))
        left.remove(triangles[-1][1])
    return np.array(triangles)


def _at(outline: Array, y: float) -> Array:
    return np.insert(outline, 1, y, axis=1)


def extruded(outline: Array, width: float, colour: Colour) -> Mesh:
    """A prism along y, on an outline of (x, z) points."""
    return solid(_at(outline, -width / 2), _at(outline, width / 2), colour)


def rectangle(length: float, height: float) -> Array:
    x, z = length / 2, height / 2
    return np.array([[-x, -z], [x, -z], [x, z], [-x, z]])


def circle(radius: float, sides: int = _SIDES) -> Array:
    angles = np.linspace(0, 2 * math.pi, sides, endpoint=False)
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles)])


def _disc(outline: Array, width: float, colour: Colour) -> Mesh:
    """A prism on an outline that can all be seen from its origin."""
    near, far = _at(outline, -width / 2), _at(outline, width / 2)
    faces = [np.stack([face * (0, 1, 0), face, np.roll(face, -1, axis=0)], axis=1) for face in (near, far)]
    return _wall(near, far, colour) + Mesh.plain(np.vstack(faces), colour)


def _hub(radius: float, width: float) -> Mesh:
    """A hub with holes round it, by which it is seen to turn."""
    hub = _disc(circle(0.22 * radius, 12), width + 0.2 * radius, STEEL)
    for x, z in circle(0.58 * radius, 5):
        hub += _disc(circle(0.14 * radius, 10), width + 0.02 * radius, _RUBBER).moved((x, 0, z))
    return hub


def bar(start: Array, end: Array, radius: float) -> Mesh:
    across = np.linalg.svd((end - start)[None])[2][1:]
    ring = circle(radius, 6) @ across
    return solid(start + ring, end + ring, STEEL)


def shape_mesh(shape: PlacedShape, colour: Colour) -> Mesh:
    """The triangles of a shape, in the vehicle's frame."""
    if shape.spec.kind != "mesh":
        near, far = np.split(shape.vertices, 2)
        return solid(near, far, colour)
    triangles = shape.vertices.reshape(-1, 3, 3)
    cell = np.ptp(shape.vertices, axis=0).max() / 400
    while len(triangles) > _MOST_TRIANGLES:  # corners in one cell merge, and what then has no area goes
        triangles = np.round(triangles / cell) * cell
        triangles = np.unique(
            triangles[(triangles != np.roll(triangles, 1, axis=1)).any(axis=2).all(axis=1)], axis=0
        )
        cell *= 2
    return Mesh.plain(triangles, colour)


def wheel_mesh(radius: float, width: float, colour: Colour = _DISC) -> Mesh:
    face = width + 0.03 * radius
    return (
        _disc(circle(radius), width, _RUBBER)
        + _disc(circle(0.84 * radius), face, colour)
        + _hub(0.84 * radius, face)
    )


def tire_mesh(radius: float, width: float) -> Mesh:
    section = ((0.55, -0.42), (0.72, -0.5), (0.92, -0.5), (1.0, -0.38), (1.0, 0.0))
    rings = [_at(circle(share * radius, 48), y * width) for share, y in section]
    mesh = _disc(circle(0.56 * radius), 0.8 * width, _DISC) + _hub(0.56 * radius, 0.8 * width)
    for side, mirror in enumerate(((1, 1, 1), (1, -1, 1))):
        for index in range(len(rings) - 1):
            wall = _wall(rings[index] * mirror, rings[index + 1] * mirror, _RUBBER)
            if index > 1:
                wall.colours[side::2] = _TREAD
            mesh += wall
    return mesh


def sprocket_mesh(design: TrackDesign) -> Mesh:
    sprocket, width = design.sprocket, design.wheels[0].width
    if sprocket.wheel:
        return wheel_mesh(sprocket.wheel.radius, width, _SPROCKET)
    ring = _disc(sprocket.outline(range(sprocket.teeth)), 0.2 * width, _SPROCKET)
    hub = _hub(0.75 * sprocket.pitch_radius, width)
    return ring.moved((0, 0.4 * width, 0)) + ring.moved((0, -0.4 * width, 0)) + hub


def shoe_outline(link: LinkSpec) -> Array:
    shoe = link.shoe
    body = rectangle((1.0 if link.is_belt else 0.86) * link.chords[0], shoe.thickness)
    places = (
        {1: [0.0], 2: [-1 / 3, 1 / 3], 3: [-1 / 3, 0.0, 1 / 3]}[shoe.grouser_count]
        if shoe.grouser_height
        else []
    )
    tooth = np.array([[-0.05 * link.pitch, 0.0], [0.0, -shoe.grouser_height], [0.05 * link.pitch, 0.0]])
    if link.is_belt:  # its tread has blunt bars, evenly spaced
        places, half = (
            [-0.25, 0.25][: len(places)],
            min(0.2, (shoe.pad_area or 0.0) / (4 * link.pitch * link.width)),
        )
        across = np.array([-half - 0.04, -half, half, half + 0.04]) * link.pitch
        tooth = np.column_stack([across, np.array([0, -1, -1, 0]) * shoe.grouser_height])
    return np.vstack([body[:1], *(tooth + np.array([x * link.pitch, body[0, 1]]) for x in places), body[1:]])


def guide_outline(link: LinkSpec) -> Array:
    foot = link.shoe.thickness / 2
    return np.array([[-0.15 * link.pitch, foot], [0.15 * link.pitch, foot], [0.0, link.shoe.guide_height]])


def connector_outline(link: LinkSpec) -> Array:
    return rectangle(link.pin_spacing + 2 * link.shoe.pin_radius, 2 * link.shoe.pin_radius)


def link_mesh(link: LinkSpec) -> Mesh:
    if link.is_belt:
        guide = extruded(guide_outline(link), 0.15 * link.width, _GUIDE)
        return extruded(shoe_outline(link), link.width, _SHOE) + guide
    pin = _disc(circle(link.shoe.pin_radius, 6), 1.03 * link.width, STEEL)
    return (
        extruded(shoe_outline(link), link.width, _SHOE)
        + extruded(guide_outline(link), 0.08 * link.width, _GUIDE)
        + pin.moved((link.chords[0] / 2, 0, link.shoe.pin_height))
    )


def connector_mesh(link: LinkSpec) -> Mesh:
    strap = extruded(connector_outline(link), 0.06 * link.width, STEEL)
    return strap.moved((0, 0.52 * link.width, 0)) + strap.moved((0, -0.52 * link.width, 0))


def band_mesh(link: LinkSpec) -> Mesh:
    """One pitch of a band, with a rib by which it is seen to run."""
    thickness = link.shoe.thickness
    if link.is_belt and link.shoe.grouser_height:
        return extruded(shoe_outline(link) * (1.04, 1.0), link.width, _SHOE)
    rib = extruded(rectangle(0.2 * link.pitch, 1.04 * thickness), 1.01 * link.width, _GUIDE)
    return extruded(rectangle(1.08 * link.pitch, thickness), link.width, _SHOE) + rib
