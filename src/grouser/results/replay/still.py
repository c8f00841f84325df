"""One picture of a vehicle of a world as it stands, seen from above and behind, with the ground round it."""

import math
from collections.abc import Iterator
from functools import lru_cache, reduce
from operator import add

import numpy as np

from grouser.contact.sight import RutSight
from grouser.engine.model import Model
from grouser.ground.ruts.store import TileStore
from grouser.ground.shapes.query import WITHOUT_HARD
from grouser.numerics.structs import Array
from grouser.recording.pose import capture_pose
from grouser.results.replay import meshes
from grouser.results.replay.bodies import hull_parts
from grouser.results.replay.landscape import ground_colour, obstacle_mesh
from grouser.results.replay.meshes import Mesh
from grouser.results.replay.rasterising import Projection, shaded
from grouser.vehicle.footprint import footprint_of

_SIZE = (480, 320)  # pixels across and down
_BEARING, _ELEVATION = math.radians(-150), math.radians(35)  # of the eye, from the nose
# These are in lengths of the vehicle.
_HALF_WIDTH, _LEAD, _GROUND_REACH, _CELL, _ROUTE_WIDTH = 2.6, 0.6, 4.2, 0.05, 0.04
_CHEQUER = 20  # cells along a square, by which the ground is seen to pass
_ROUTE: meshes.Colour = (30, 110, 220, 0)
_BAND: meshes.Colour = (70, 74, 80, 0)


def still_picture(model: Model, own_ruts: TileStore | None, route: Array) -> Array:
    """Draw a model on level ground, and a line through the (n, 2) places of `route`, as (rows, columns, 3) bytes."""
    footprint, yaw = footprint_of(model.vehicle), model.gauges.item("yaw")
    length = max(footprint.ahead + footprint.behind, 2 * footprint.aside)
    focus = model.tree.motions["position"][0] + _LEAD * length * np.array([math.cos(yaw), math.sin(yaw), 0.0])
    if not np.isfinite(focus).all():  # it has diverged
        return np.zeros((*_SIZE[::-1], 3), np.uint8)
    solids = reduce(add, _vehicle(model)) + obstacle_mesh(model.ground, focus[None, :2], length)
    mesh = solids + _ground(model, own_ruts, focus, length) + _line(model, route, focus, length)
    view = Projection.towards(focus, yaw + _BEARING, _ELEVATION, _HALF_WIDTH * length, _SIZE, np.eye(3))
    return np.array(
        shaded(view, mesh.triangles, mesh.colours[:, :3], solids.triangles, _GROUND_REACH * length)
    )


@lru_cache(maxsize=1)
def _body_meshes(model: Model) -> list[tuple[Mesh, list[int]]]:
    parts = list(hull_parts(model))
    for design in (track.design for track in model.vehicle.tracks):
        sprocket, *wheels = design.wheels
        parts.append((meshes.sprocket_mesh(design), [sprocket.body]))
        parts += [(meshes.wheel_mesh(wheel.radius, wheel.width), [wheel.body]) for wheel in wheels]
    tires = [wheel.tire for wheel in model.vehicle.wheels]
    return parts + [(meshes.tire_mesh(tire.spec.radius, tire.spec.width), [tire.body]) for tire in tires]


def _vehicle(model: Model) -> Iterator[Mesh]:
    def placed(mesh: Mesh, positions: Array, axes: Array) -> Mesh:
        corners = mesh.triangles.reshape(-1, 3) @ axes + positions[:, None]
        return Mesh(corners.reshape(-1, 3, 3), np.tile(mesh.colours, (len(positions), 1)))

    pose = capture_pose(model)
    for mesh, bodies in _body_meshes(model):
        yield placed(mesh, pose.bodies.positions[bodies], pose.bodies.axes[bodies])
    for design in (track.design for track in model.vehicle.tracks):
        if links := pose.loose.get(f"{design.name} link"):
            yield placed(meshes.link_mesh(design.link), links.positions, links.axes)
        else:
            outline = pose.outlines[design.name]
            loop, half = (
                np.vstack([outline, outline[:1]]),
                pose.bodies.axes[design.carrier, 1] * design.link.width / 2,
            )
            yield meshes.strip(loop - half, loop + half, _BAND)


def _ground(model: Model, own_ruts: TileStore | None, focus: Array, length: float) -> Mesh:
    """The posts lie on a lattice of the world, so that the ground does not crawl from frame to frame."""
    ground, cell, count = model.ground, _CELL * length, round(_GROUND_REACH / _CELL)
    numbers = np.round(focus[:2] / cell) + np.moveaxis(
        np.mgrid[-count : count + 1, -count : count + 1], 0, -1
    )
    places = cell * numbers.reshape(-1, 2)
    depths = RutSight(ground.soil).depths(places, own_ruts) if ground.soil else np.zeros(len(places))
    darkness = 0.25 * (depths > 1e-4) + 0.04 * ((numbers // _CHEQUER).sum(axis=-1) % 2).ravel()
    heights = ground.heights(places, part=WITHOUT_HARD) - depths
    posts = np.column_stack([places, heights, darkness]).reshape(*numbers.shape[:2], 4)
    halves = [(corner, posts[1:, :-1], posts[:-1, 1:]) for corner in (posts[:-1, :-1], posts[1:, 1:])]
    corners = np.vstack([np.stack(half, axis=2).reshape(-1, 3, 4) for half in halves])
    corners = corners[np.isfinite(corners).all(axis=(1, 2))]
    colour = (*(ground_colour(ground)), 0)
    return Mesh(corners[..., :3], np.outer(1 - corners[..., 3].mean(axis=1), colour))


def _line(model: Model, route: Array, focus: Array, length: float) -> Mesh:
    """Lay a strip on the ground along the part of a route that is in sight."""
    way = np.append(0.0, np.cumsum(np.linalg.norm(np.diff(route, axis=0), axis=1)))
    stations = np.linspace(0.0, way[-1], 2 + int(way[-1] / (2 * _CELL * length)))
    line = np.interp(stations, way, route[:, 0] + 1j * route[:, 1])
    aside = 0.5j * _ROUTE_WIDTH * length * np.exp(1j * np.angle(np.gradient(line)))
    is_near = np.abs(line - complex(*focus[:2])) < _GROUND_REACH * length
    edges = np.full((2, len(line), 3), np.nan)
    for edge, side in zip(edges, (line + aside, line - aside), strict=True):
        places = np.column_stack([side.real, side.imag])[is_near]
        edge[is_near] = np.column_stack(
            [places, model.ground.heights(places, part=WITHOUT_HARD) + 0.01 * length]
        )
    triangles = meshes.strip(edges[0], edges[1], _ROUTE).triangles
    return Mesh.plain(triangles[np.isfinite(triangles).all(axis=(1, 2))], _ROUTE)
