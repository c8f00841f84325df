"""The side view of a track of links."""

import numpy as np

from grouser.numerics.structs import Array
from grouser.results.side_view import SideView
from grouser.simulation.model import Model
from grouser.simulation.pose import Pose
from grouser.track.design import TrackDesign
from grouser.track.spec import LinkSpec


def track_views(model: Model, pose: Pose) -> list[SideView]:
    return [_TrackView(model, pose, side.design) for side in model.vehicle.sides]


class _TrackView(SideView):
    def __init__(self, model: Model, pose: Pose, design: TrackDesign) -> None:
        self._design = design
        super().__init__(model, pose, f"{design.side} track", design.side, design.y, 0.15 * design.link.pitch)

    def _focus(self) -> tuple[int, float]:
        return self._design.wheels[0].body, self._design.sprocket.pitch_radius + self._design.link.pitch

    def _draw_gear(self) -> None:
        self._draw_wheels()
        self._draw_chain()

    def _draw_wheels(self) -> None:
        frames, sprocket = self._pose.bodies, self._design.sprocket
        self._add_outline(
            "sprocket", frames, self._design.wheels[0].body, sprocket.outline(range(sprocket.teeth))
        )
        for wheel in self._design.wheels[1:]:
            self._add_circle("wheel", frames.positions[wheel.body], wheel.radius)

    def _draw_chain(self) -> None:
        link, beads = self._design.link, self._design.sprocket.beads
        links, connectors = (self._pose.loose[f"{self._side} {kind}"] for kind in ("link", "connector"))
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
