"""Drawings of one side of the running gear, as SVG."""

import math

import numpy as np

from grouser.numerics.structs import Array
from grouser.simulation.model import Model
from grouser.simulation.pose import Frames, Pose
from grouser.track.spec import LinkSpec

_MARGIN = 0.06  # of the drawing's length
_GROUND_POINTS = 200
_STYLE = {
    "ground": 'fill="#d9cdb8" stroke="#8a7a5c"',
    "hull": 'fill="#b9c4b0" fill-opacity=".45" stroke="#5d6b55"',
    "wheel": 'fill="#eef0f2" fill-opacity=".8" stroke="#47525d"',
    "sprocket": 'fill="#f2c879" stroke="#8a5a00"',
    "arm": 'fill="none" stroke="#47525d"',
    "strut": 'fill="none" stroke="#2a7ab0" stroke-dasharray="4 3"',
    "guide": 'fill="#9aa5b0" fill-opacity=".5" stroke="none"',
    "link": 'fill="#56626e" fill-opacity=".55" stroke="#1f2933"',
    "connector": 'fill="#2a7ab0" fill-opacity=".5" stroke="#14476b"',
    "pin": 'fill="#c0392b" stroke="#7b1f16"',
}


class SideView:
    """One track and the hull, seen square on with the nose to the right. Units are millimetres."""

    def __init__(self, model: Model, pose: Pose, side: int) -> None:
        self._model, self._pose, self._side = model, pose, side
        self._design = model.tracks[side].design
        forward = model.ground.to_level @ pose.bodies.axes[0, 0]
        heading = math.atan2(forward[1], forward[0])
        self._to_paper = (
            1000 * np.array([[math.cos(heading), math.sin(heading), 0], [0, 0, -1]]) @ model.ground.to_level
        )
        self._origin = pose.bodies.positions[0]
        self._paths: dict[str, list[str]] = {layer: [] for layer in _STYLE}
        self._extent: list[Array] = []
        self._draw_shapes()
        self._draw_wheels()
        self._draw_linkage()
        self._draw_chain()
        corners = np.vstack(self._extent)
        margin = _MARGIN * np.ptp(corners[:, 0])
        self._box = np.array([corners.min(axis=0) - margin, corners.max(axis=0) + margin])
        self._draw_ground()

    def layers(self) -> str:
        """One path a layer, except for the hull's shapes, which could cut holes in each other."""
        return "".join(
            f'<path {_STYLE[layer]} vector-effect="non-scaling-stroke" d="{outline}"/>'
            for layer, paths in self._paths.items()
            for outline in (paths if layer == "hull" else ["".join(paths)])
            if outline
        )

    def whole(self) -> str:
        """A `viewBox` round everything."""
        return " ".join(f"{value:.1f}" for value in (*self._box[0], *np.ptp(self._box, axis=0)))

    def sprocket(self) -> str:
        """A `viewBox` round the sprocket."""
        reach = 1000 * (self._design.sprocket.pitch_radius + self._design.link.pitch)
        centre = self._paper(self._pose.bodies.positions[self._design.wheels[0].body])
        return " ".join(f"{value:.1f}" for value in (*(centre - reach), 2 * reach, 2 * reach))

    def _paper(self, points: Array) -> Array:
        return np.asarray((points - self._origin) @ self._to_paper.T)

    def _add(self, layer: str, paper: Array, closed: bool = True) -> None:
        self._extent.append(paper)
        self._paths[layer].append("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in paper) + "z" * closed)

    def _add_outline(self, layer: str, frames: Frames, index: int, outline: Array) -> None:
        """`outline` is (x, z) from the body's centre."""
        self._add(layer, self._paper(frames.positions[index] + outline @ frames.axes[index, ::2]))

    def _add_circle(self, layer: str, centre: Array, radius: float) -> None:
        (x, y), r = self._paper(centre), 1000 * radius
        self._extent.append(np.array([[x - r, y - r], [x + r, y + r]]))
        self._paths[layer].append(
            f"M{x - r:.1f},{y:.1f}a{r:.1f},{r:.1f} 0 1 0 {2 * r:.1f},0a{r:.1f},{r:.1f} 0 1 0 {-2 * r:.1f},0"
        )

    def _located(self, body: int, points: Array) -> Array:
        frames = self._pose.bodies
        return self._paper(
            frames.positions[body] + (points - self._model.tree.bodies[body].centre) @ frames.axes[body]
        )

    def _draw_shapes(self) -> None:
        for shape in self._model.vehicle.assembly.shapes:
            paper = self._located(shape.body, shape.vertices)
            self._add("hull", paper[: len(paper) // 2] if shape.spec.kind == "prism" else _silhouette(paper))
        self._add_circle("arm", self._origin, 0.15 * self._design.link.pitch)

    def _draw_wheels(self) -> None:
        frames, sprocket = self._pose.bodies, self._design.sprocket
        self._add_outline(
            "sprocket", frames, self._design.wheels[0].body, sprocket.outline(range(sprocket.teeth))
        )
        for wheel in self._design.wheels[1:]:
            self._add_circle("wheel", frames.positions[wheel.body], wheel.radius)

    def _draw_linkage(self) -> None:
        """A line from each of this side's joints to the one that it hangs from."""
        bodies, prefix = self._model.tree.bodies, f"{self._design.side}."
        for index, body in enumerate(bodies):
            if body.name.startswith(prefix) and body.parent:
                ends = [
                    self._located(body.parent, bodies[body.parent].anchor),
                    self._located(index, body.anchor),
                ]
                self._add("arm", np.array(ends), closed=False)
        for element in self._model.elements.elements:
            if element.points is not None and element.name.startswith(prefix):
                ends = [
                    self._located(*end)
                    for end in zip((element.body, element.other), element.points, strict=True)
                ]
                self._add("strut", np.array(ends), closed=False)

    def _draw_chain(self) -> None:
        link, beads = self._design.link, self._design.sprocket.beads
        links, connectors = self._pose.links[self._side], self._pose.connectors[self._side]
        shoe, guide = _shoe_outline(link), _guide_outline(link)
        strap = _rectangle(link.pin_spacing + 2 * link.shoe.pin_radius, 2 * link.shoe.pin_radius)
        for index in range(len(links.positions)):
            self._add_outline("guide", links, index, guide)
            self._add_outline("link", links, index, shoe)
        for index in range(len(connectors.positions)):
            self._add_outline("connector", connectors, index, strap)
        for frames, pin in (
            (links, (link.chords[0] / 2, link.shoe.pin_height)),
            (connectors, (link.pin_spacing / 2, 0)),
        ):
            for position, axes in zip(frames.positions, frames.axes, strict=True):
                for bead in beads:
                    self._add_circle("pin", position + (pin + bead[:2]) @ axes[::2], bead[2])

    def _draw_ground(self) -> None:
        frames = self._pose.bodies
        along = frames.axes[0, 0] / max(np.linalg.norm(frames.axes[0, 0, :2]), 0.1)
        middle = self._origin + frames.axes[0, 1] * (self._design.y - self._model.tree.bodies[0].centre[1])
        reach = np.abs(self._box).max() / 1000 * 1.5
        surface = self._model.ground.surface_under(
            middle + np.outer(np.linspace(-reach, reach, _GROUND_POINTS), along)
        )
        line = self._paper(surface[np.isfinite(surface).all(axis=1)])
        if len(line):
            floor = max(self._box[1, 1], line[:, 1].max()) + 10
            self._add("ground", np.vstack([line, [line[-1, 0], floor], [line[0, 0], floor]]))


def drawing(model: Model, pose: Pose) -> str:
    """An SVG file: each side's running gear, beside a close-up of its sprocket and pins."""
    panels = []
    for side, track in enumerate(model.tracks):
        view, top = SideView(model, pose, side), 450 * side
        panels += [
            f'<text x="10" y="{top + 24}" font-family="sans-serif" font-size="18">{track.design.side} track</text>',
            f'<svg y="{top + 30}" width="1100" height="410" viewBox="{view.whole()}">{view.layers()}</svg>',
            f'<svg x="1110" y="{top + 30}" width="410" height="410" viewBox="{view.sprocket()}">{view.layers()}</svg>',
        ]
    size = f"1530 {450 * len(model.tracks)}"
    start = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size}" style="background:#fff">'
    return start + "".join(panels) + "</svg>\n"


def _rectangle(length: float, height: float) -> Array:
    x, z = length / 2, height / 2
    return np.array([[-x, -z], [x, -z], [x, z], [-x, z]])


def _shoe_outline(link: LinkSpec) -> Array:
    shoe = link.shoe
    body = _rectangle(0.86 * link.chords[0], shoe.thickness)
    places = (
        {1: [0.0], 2: [-1 / 3, 1 / 3], 3: [-1 / 3, 0.0, 1 / 3]}[shoe.grouser_count]
        if shoe.grouser_height
        else []
    )
    tooth = np.array([[-0.05 * link.pitch, 0.0], [0.0, -shoe.grouser_height], [0.05 * link.pitch, 0.0]])
    return np.vstack([body[:1], *(tooth + np.array([x * link.pitch, body[0, 1]]) for x in places), body[1:]])


def _guide_outline(link: LinkSpec) -> Array:
    foot = link.shoe.thickness / 2
    return np.array([[-0.15 * link.pitch, foot], [0.15 * link.pitch, foot], [0.0, link.shoe.guide_height]])


def _silhouette(points: Array) -> Array:
    """The convex hull, as the furthest point in each of many directions."""
    angles = np.linspace(0, 2 * math.pi, 180, endpoint=False)
    furthest = [int(np.argmax(points @ (math.cos(angle), math.sin(angle)))) for angle in angles]
    return np.asarray(points[list(dict.fromkeys(furthest))])
