"""All that is drawn of a filmed run. Its frame is the start frame without the grade, in which the ground is known."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import cKDTree

from grouser.engine.model import Model
from grouser.ground.lanes import lane_of
from grouser.ground.shapes.query import WITHOUT_HARD
from grouser.numerics.channels import Values
from grouser.numerics.structs import Array
from grouser.recording.film import Film
from grouser.results.amounts import spaced
from grouser.results.replay import meshes
from grouser.results.replay.band import band_pieces
from grouser.results.replay.landscape import GroundMesh, lay_tiles, obstacle_mesh
from grouser.results.replay.meshes import Mesh
from grouser.results.storage.arrays import AnyDataset
from grouser.running_gear.track.design import TrackDesign

# From no load to the highest, evenly spaced.
LOAD_COLOURS = ((44, 66, 140), (38, 130, 200), (60, 196, 176), (240, 222, 70), (246, 138, 38), (208, 34, 40))
SUN = (0.35, -0.45, 0.82)  # towards it
FIRM_COLOUR, SOIL_COLOUR = (186, 192, 186), (214, 190, 146)
_PATH: meshes.Colour = (250, 250, 250, 0)
_ROUTE: meshes.Colour = (30, 110, 220, 0)
_HIGHEST_SHOWN = 99.8  # percentile of the loads, so that one blow does not leave all else blue
_STEADYING = 0.6  # s over which the camera smooths the hull's heave and yaw
_MOST_RIBBON_POINTS = 4000
_ON_GROUND = 0.95  # the least cosine between a link's z and its carrier's
_ACROSS = np.linspace(-0.4, 0.4, 3)  # widths


@dataclass(frozen=True, eq=False)
class Colouring:
    name: str
    bodies: list[int]
    loads: Array  # (time, body), N

    @property
    def highest(self) -> float:
        """The load at the top of the colour scale, rounded up to two digits."""
        loaded = self.loads[self.loads > 0]
        load = float(np.percentile(loaded, _HIGHEST_SHOWN)) if len(loaded) else 1.0
        unit = 2 * 10.0 ** (math.floor(math.log10(load / 2)) - 1)
        return math.ceil(load / unit) * unit


@dataclass(frozen=True, eq=False)
class CloseUp:
    """A sprocket and what runs over it. Outlines and offsets are (x, z) in their bodies' axes."""

    title: str
    is_right: bool
    carrier: int  # the body that is seen square on
    sprocket: int
    reach: float
    teeth: Array
    outlines: list[tuple[list[int], Array]]  # bodies, and the outline of each
    pin_bodies: list[int]  # in their order round the loop
    pin_offsets: Array
    pin_radius: float
    pin_forces: Array  # (time, pin), N


class Scene:
    """A point `p` of body i is at `positions[frame, i] + p @ axes[frame, i]`. Body 0 is the hull."""

    def __init__(self, model: Model, film: Film, values: Values, series: AnyDataset) -> None:
        self._model, self._film, self._values = model, film, values
        ground, self.times = model.ground, film.times
        turn = ground.layout.tilt.T if ground.layout else np.eye(3)
        self.to_level = ground.to_level @ turn
        self.positions, self.axes = film.positions @ turn, film.axes @ turn
        self.parts: list[tuple[Mesh, list[int]]] = list(hull_parts(model))
        self.close_ups: list[CloseUp] = []
        self._loads: dict[str, list[tuple[list[int], Array]]] = {}
        self._steps: list[Array] = []
        for track in model.vehicle.tracks:
            self._add_track(track.design)
        self._add_tires()
        self._add_wishbones()
        self.colourings = [
            Colouring(
                name, [body for bodies, _ in parts for body in bodies], np.hstack([v for _, v in parts])
            )
            for name, parts in sorted(self._loads.items(), key=lambda item: "wheel" in item[0])
        ]
        self.speeds = self._at_frames("speed")[:, 0]
        self.reach, self.focus, self.headings = self._follow()

        path = self.positions[:, 0, :2]
        self._path_tree = cKDTree(path)
        self.ground_colour = SOIL_COLOUR if ground.soil else FIRM_COLOUR
        self.grid = 10.0 ** round(math.log10(self.reach / 2))  # m between the lines on the ground
        ruts = ground.soil.survey() if ground.soil else None
        self.tiles: list[GroundMesh] = lay_tiles(
            self._heights, _evenly(path, self.reach / 2), self.reach, ruts, np.vstack(self._steps)
        )
        self.obstacles = obstacle_mesh(ground, _evenly(path, self.reach), self.reach)
        self.rut_depth = max(float(np.percentile(ruts.depth, 95)), 1e-3) if ruts and len(ruts.x) else 1.0
        self.ribbons = self._ribbon(path, 0.006, _PATH)
        self.has_route = "route_x" in series
        if self.has_route:
            self.ribbons += self._ribbon(
                self._on_ground(series["route_x"].values, series["route_y"].values), 0.016, _ROUTE
            )

    def _heights(self, places: Array) -> Array:
        """The ground's heights. A profile for each side goes with that side of the vehicle, wherever it drifts."""
        ground = self._model.ground
        if ground.layout is None or (ground.layout.own_lanes is None and ground.layout.laid_lanes is None):
            return ground.heights(places, part=WITHOUT_HARD)
        frames = self._path_tree.query(places)[1]
        aside = np.einsum("pk,pk->p", places - self.positions[frames, 0, :2], self.axes[frames, 0, 1, :2])
        return ground.heights(places, lane_of(aside), WITHOUT_HARD)

    def _at_frames(self, channel: str) -> Array:
        time, values = self._values["time"], self._values[channel]
        place = np.interp(self.times, time, np.arange(len(time)))
        before, columns = place.astype(int), values.reshape(len(values), -1)
        after, share = np.minimum(before + 1, len(time) - 1), (place - before)[:, None]
        return np.asarray(
            np.nan_to_num(columns[before] * (1 - share) + columns[after] * share, posinf=0, neginf=0)
        )

    def _colour(self, name: str, bodies: list[int], channel: str) -> None:
        if bodies and channel in self._values:
            loads = np.broadcast_to(self._at_frames(channel), (len(self.times), len(bodies)))
            self._loads.setdefault(name, []).append((bodies, loads))

    def _add_track(self, design: TrackDesign) -> None:
        side, link, (sprocket, *wheels) = design.name, design.link, design.wheels
        self.parts.append((meshes.sprocket_mesh(design), [sprocket.body]))
        self.parts += [(meshes.wheel_mesh(wheel.radius, wheel.width), [wheel.body]) for wheel in wheels]
        self._colour("wheel load", [wheel.body for wheel in wheels], f"wheel_load_{side}")
        if links := self._film.loose.get(f"{side} link"):
            connectors = self._film.loose[f"{side} connector"]
            self.parts += [(meshes.link_mesh(link), links), (meshes.connector_mesh(link), connectors)]
            self._colour("link tension", links, f"link_tension_{side}")
            self._colour("ground force on a link", links, f"link_ground_force_{side}")
            if not link.is_belt:
                self.close_ups.append(self._close_up(design, links, connectors))
        else:
            links = self._add_band(design)
            self._colour("track tension", links, f"track_tension_{side}")
        frames, low = np.nonzero(
            np.einsum("flk,fk->fl", self.axes[:, links, 2], self.axes[:, design.carrier, 2]) > _ON_GROUND
        )
        self._add_steps(frames, np.array(links)[low], link.width)

    def _add_band(self, design: TrackDesign) -> list[int]:
        origin = self.positions[:, [design.carrier]]
        carrier = self.axes[:, design.carrier]
        centres = (self.positions[:, [wheel.body for wheel in design.wheels]] - origin) @ carrier.mT
        travel = cumulative_trapezoid(
            self._at_frames(f"track_speed_{design.name}")[:, 0], self.times, initial=0
        )
        positions, axes = band_pieces(design, centres, travel)
        pieces = list(range(self.positions.shape[1], self.positions.shape[1] + positions.shape[1]))
        self.positions = np.hstack([self.positions, origin + positions @ carrier])
        self.axes = np.hstack([self.axes, axes @ carrier[:, None]])
        self.parts.append((meshes.band_mesh(design.link), pieces))
        return pieces

    def _add_wishbones(self) -> None:
        """The links behind a joint's path are no bodies, so each is given poses here, from those of its ends."""
        bodies, thickness = self._model.tree.bodies, 0.012 * self._model.vehicle.gauge

        def located(body: int, point: Array) -> Array:
            return np.asarray(self.positions[:, body] + (point - bodies[body].centre) @ self.axes[:, body])

        for index, body in enumerate(bodies):
            for inner, outer in body.path.links if body.path else ():
                start = located(body.parent, body.anchor + inner)
                along = located(index, body.anchor + outer) - start
                length = np.linalg.norm(along, axis=1, keepdims=True)
                across = np.cross(self.axes[:, body.parent, 2], along)
                x, y = along / length, across / np.linalg.norm(across, axis=1, keepdims=True)
                bar = meshes.bar(np.zeros(3), np.array([length[0, 0], 0.0, 0.0]), thickness)
                to_upright = meshes.bar(
                    body.anchor - body.centre, body.anchor + outer - body.centre, thickness
                )
                self.parts += [(bar, [self.positions.shape[1]]), (to_upright, [index])]
                self.positions = np.hstack([self.positions, start[:, None]])
                self.axes = np.hstack([self.axes, np.stack([x, y, np.cross(x, y)], axis=1)[:, None]])

    def _add_tires(self) -> None:
        tires = [wheel.tire for wheel in self._model.vehicle.wheels]
        frames = np.arange(len(self.times))
        for tire in tires:
            self.parts.append((meshes.tire_mesh(tire.spec.radius, tire.spec.width), [tire.body]))
            self._add_steps(frames, np.full(len(frames), tire.body), tire.spec.width)
        self._colour("wheel load", [tire.body for tire in tires], "wheel_load")

    def _add_steps(self, frames: Array, bodies: Array, width: float) -> None:
        places, across = self.positions[frames, bodies, :2], self.axes[frames, bodies, 1, :2]
        self._steps += [
            np.column_stack([places + share * width * across, self.times[frames]]) for share in _ACROSS
        ]

    def _close_up(self, design: TrackDesign, links: list[int], connectors: list[int]) -> CloseUp:
        link, sprocket = design.link, design.sprocket
        offsets = [(link.chords[0] / 2, link.shoe.pin_height), (link.pin_spacing / 2, 0.0)][
            : len(link.chords)
        ]
        return CloseUp(
            spaced(design.name),
            design.sign < 0,
            design.carrier,
            design.wheels[0].body,
            sprocket.pitch_radius + link.pitch,
            sprocket.outline(range(sprocket.teeth)),
            [(links, meshes.shoe_outline(link)), (connectors, meshes.connector_outline(link))],
            np.reshape(links + connectors, (-1, len(links))).T.ravel().tolist(),
            np.tile(offsets, (len(links), 1)),
            link.shoe.pin_radius,
            self._at_frames(f"pin_force_{design.name}"),
        )

    def triangles(self, frame: int) -> Array:
        """The triangles of all `parts` in one frame, each part body by body."""
        placed = [
            mesh.triangles.reshape(-1, 3) @ self.axes[frame, bodies] + self.positions[frame, bodies, None]
            for mesh, bodies in self.parts
        ]
        return np.vstack([corners.reshape(-1, 3, 3) for corners in placed])

    def _follow(self) -> tuple[float, Array, Array]:
        """The radius that holds the vehicle, and at each time the point to look at and the heading."""
        hull, axes = self.positions[:, 0], self.axes[:, 0]
        corners = (self.triangles(0).reshape(-1, 3) - hull[0]) @ axes[0].T
        middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
        focus, ahead = hull + middle @ axes, axes[:, 0] @ self.to_level.T
        width = _STEADYING * (len(self.times) - 1) / max(self.times[-1], _STEADYING) + 1e-6
        focus[:, 2] = gaussian_filter1d(focus[:, 2], width, mode="nearest")
        headings = gaussian_filter1d(np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0])), width, mode="nearest")
        return float(np.linalg.norm(corners - middle, axis=1).max()), focus, headings

    def _on_ground(self, x: Array, y: Array) -> Array:
        """The scene's places for those that results give. On a grade, the ground's height shifts them."""
        level, shear = np.column_stack([x, y]), self.to_level[:2, 2]
        to_places = np.linalg.inv(self.to_level[:2, :2]).T
        heights = np.nan_to_num(self._model.ground.heights(level @ to_places))
        return np.asarray((level - np.outer(heights, shear)) @ to_places)

    def _ribbon(self, line: Array, half_width: float, colour: meshes.Colour) -> Mesh:
        """A strip along a line on the ground. `half_width` is in reaches, and a wider strip lies lower."""
        line = _evenly(line, self.reach / 20)
        along = np.gradient(line, axis=0)
        left = along[:, ::-1] * (-1, 1) / np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-12)
        edges = [line + side * half_width * self.reach * left for side in (1, -1)]
        lift = (0.008 - half_width / 4) * self.reach
        near, far = (np.column_stack([edge, self._heights(edge) + lift]) for edge in edges)
        triangles = meshes.strip(near, far, colour).triangles
        return Mesh.plain(triangles[np.isfinite(triangles).all(axis=(1, 2))], colour)


def hull_parts(model: Model) -> Iterator[tuple[Mesh, list[int]]]:
    """Give the meshes of all but the running gear, each with its body."""
    vehicle, bodies = model.vehicle, model.tree.bodies
    shaped = {shape.body for shape in vehicle.assembly.shapes}
    for index, shape in enumerate(vehicle.assembly.shapes):
        mesh = meshes.shape_mesh(shape, meshes.FITTING if index else meshes.HULL)
        yield mesh.moved(-bodies[shape.body].centre), [shape.body]
    carriers = {0, *vehicle.carriers}
    for index in sorted(carriers - shaped):  # an even box of the body's inertia, kept between the wheels
        moments = np.diag(bodies[index].inertia) / bodies[index].mass
        x, y, z = np.sqrt(np.maximum(6 * (moments.sum() - 2 * moments), 0.1 * moments.min()))
        yield meshes.extruded(meshes.rectangle(x, z), min(y, 0.75 * vehicle.gauge), meshes.HULL), [index]
    for index in sorted(carriers - {0}):  # such as a trailer, from its hitch
        if np.any(hitch := bodies[index].anchor - bodies[index].centre):
            yield meshes.bar(hitch, np.zeros(3), 0.04 * vehicle.gauge), [index]
    for body in bodies[1:]:
        parent = bodies[body.parent]
        if body.parent not in carriers and np.any(body.anchor != parent.anchor):
            ends = parent.anchor - parent.centre, body.anchor - parent.centre
            yield meshes.bar(*ends, 0.02 * vehicle.gauge), [body.parent]


def _evenly(line: Array, spacing: float) -> Array:
    lengths = np.cumsum(np.linalg.norm(np.diff(line, axis=0, prepend=line[:1]), axis=1))
    places = np.linspace(0, lengths[-1], min(_MOST_RIBBON_POINTS, 2 + int(lengths[-1] / spacing)))
    return np.column_stack([np.interp(places, lengths, axis) for axis in line.T])
