"""The vehicle as it is drawn: its meshes, what colours them, and the poses of parts that are no bodies."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from grouser.engine.model import Model
from grouser.numerics.structs import Array
from grouser.results.replay import meshes
from grouser.results.replay.band import band_pieces
from grouser.results.replay.meshes import Mesh
from grouser.running_gear.track.design import TrackDesign


class DrawnVehicle:
    """The bodies of a film, and after them the pieces of each band and the links of each wishbone.

    Poses have time as their first axis: a point `p` of body i is at `positions[frame, i] + p @ axes[frame, i]`.
    It is made from the pose of one frame, with the `loose` bodies by the name of their kind.
    """

    def __init__(self, model: Model, loose: Mapping[str, list[int]], positions: Array, axes: Array) -> None:
        self._model, self.count = model, len(positions)
        self.parts: list[tuple[Mesh, list[int]]] = list(hull_parts(model))
        self.links: dict[str, list[int]] = {}  # by track: its links, or the pieces of its band
        self.bands: list[TrackDesign] = []
        self._loads: dict[str, list[tuple[list[int], str]]] = {}
        for track in model.vehicle.tracks:
            self._add_track(track.design, loose, positions[None], axes[None])
        tires = [wheel.tire for wheel in model.vehicle.wheels]
        self.parts += [(meshes.tire_mesh(tire.spec.radius, tire.spec.width), [tire.body]) for tire in tires]
        self._colour("wheel load", [tire.body for tire in tires], "wheel_load")
        self._add_wishbones(positions[None], axes[None])

        drawn = self.posed(positions[None], axes[None], np.zeros((len(self.bands), 1)))
        corners = (self.triangles(drawn[0][0], drawn[1][0]).reshape(-1, 3) - positions[0]) @ axes[0].T
        self.middle = (corners.min(axis=0) + corners.max(axis=0)) / 2  # in the hull's axes, from its centre
        self.reach = float(np.linalg.norm(corners - self.middle, axis=1).max())  # m; it holds the vehicle

    def colourings(self, channels: Mapping[str, object]) -> dict[str, list[tuple[list[int], str]]]:
        """By the name of each way to colour it: groups of bodies, each with the one of `channels` that loads them."""
        ordered = sorted(self._loads.items(), key=lambda item: "wheel" in item[0])
        found = {name: [group for group in groups if group[1] in channels] for name, groups in ordered}
        return {name: groups for name, groups in found.items() if groups}

    def posed(self, positions: Array, axes: Array, travels: Array) -> tuple[Array, Array]:
        """Give the poses of all that is drawn. `travels` is how far each band has run, in m, as (band, time)."""
        poses = [(positions, axes)]
        for design, travel in zip(self.bands, travels, strict=True):
            poses.append(_band_poses(design, positions, axes, travel, len(self.links[design.name])))
        poses += [
            (start[:, None], turn[:, None]) for _, _, start, turn, _ in self._wishbones(positions, axes)
        ]
        return np.hstack([pose[0] for pose in poses]), np.hstack([pose[1] for pose in poses])

    def triangles(self, positions: Array, axes: Array) -> Array:
        """The triangles of all `parts` in one frame, each part body by body."""
        placed = [
            mesh.triangles.reshape(-1, 3) @ axes[bodies] + positions[bodies, None]
            for mesh, bodies in self.parts
        ]
        return np.vstack([corners.reshape(-1, 3, 3) for corners in placed])

    def _colour(self, name: str, bodies: list[int], channel: str) -> None:
        if bodies:
            self._loads.setdefault(name, []).append((bodies, channel))

    def _new_bodies(self, count: int) -> list[int]:
        self.count += count
        return list(range(self.count - count, self.count))

    def _add_track(
        self, design: TrackDesign, loose: Mapping[str, list[int]], positions: Array, axes: Array
    ) -> None:
        side, link, (sprocket, *wheels) = design.name, design.link, design.wheels
        self.parts.append((meshes.sprocket_mesh(design), [sprocket.body]))
        self.parts += [(meshes.wheel_mesh(wheel.radius, wheel.width), [wheel.body]) for wheel in wheels]
        self._colour("wheel load", [wheel.body for wheel in wheels], f"wheel_load_{side}")
        if links := loose.get(f"{side} link"):
            connectors = loose[f"{side} connector"]
            self.parts += [(meshes.link_mesh(link), links), (meshes.connector_mesh(link), connectors)]
            self._colour("link tension", links, f"link_tension_{side}")
            self._colour("ground force on a link", links, f"link_ground_force_{side}")
        else:
            links = self._new_bodies(_band_poses(design, positions, axes, np.zeros(1), None)[0].shape[1])
            self.bands.append(design)
            self.parts.append((meshes.band_mesh(link), links))
            self._colour("track tension", links, f"track_tension_{side}")
        self.links[side] = links

    def _add_wishbones(self, positions: Array, axes: Array) -> None:
        thickness = 0.012 * self._model.vehicle.gauge
        for index, outer, _, _, length in self._wishbones(positions, axes):
            body = self._model.tree.bodies[index]
            bar = meshes.bar(np.zeros(3), np.array([length, 0.0, 0.0]), thickness)
            to_upright = meshes.bar(body.anchor - body.centre, body.anchor + outer - body.centre, thickness)
            self.parts += [(bar, self._new_bodies(1)), (to_upright, [index])]

    def _wishbones(self, positions: Array, axes: Array) -> Iterator[tuple[int, Array, Array, Array, float]]:
        """For each link behind a joint's path: its upright, its outer point, its poses, and its length."""
        bodies = self._model.tree.bodies

        def located(body: int, point: Array) -> Array:
            return np.asarray(positions[:, body] + (point - bodies[body].centre) @ axes[:, body])

        for index, body in enumerate(bodies):
            for inner, outer in body.path.links if body.path else ():
                start = located(body.parent, body.anchor + inner)
                along = located(index, body.anchor + outer) - start
                length = np.linalg.norm(along, axis=1, keepdims=True)
                across = np.cross(axes[:, body.parent, 2], along)
                x, y = along / length, across / np.linalg.norm(across, axis=1, keepdims=True)
                yield index, outer, start, np.stack([x, y, np.cross(x, y)], axis=1), float(length[0, 0])


def _band_poses(
    design: TrackDesign, positions: Array, axes: Array, travel: Array, count: int | None
) -> tuple[Array, Array]:
    origin, carrier = positions[:, [design.carrier]], axes[:, design.carrier]
    centres = (positions[:, [wheel.body for wheel in design.wheels]] - origin) @ carrier.mT
    own_positions, own_axes = band_pieces(design, centres, travel, count)
    return origin + own_positions @ carrier, own_axes @ carrier[:, None]


def top_of_scale(load: float) -> float:
    """Round a load up to two digits, of which half is round too."""
    unit = 2 * 10.0 ** (math.floor(math.log10(load / 2)) - 1)
    return math.ceil(load / unit) * unit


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
