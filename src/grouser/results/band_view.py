"""The side view of a band."""

import numpy as np

from grouser.results.side_view import SideView
from grouser.simulation.model import Model
from grouser.simulation.pose import Pose
from grouser.track.design import TrackDesign


def band_views(model: Model, pose: Pose) -> list[SideView]:
    return [_BandView(model, pose, side.design) for side in model.vehicle.sides]


class _BandView(SideView):
    def __init__(self, model: Model, pose: Pose, design: TrackDesign) -> None:
        self._design = design
        super().__init__(model, pose, f"{design.side} band", design.side, design.y, 0.15 * design.link.pitch)

    def _focus(self) -> tuple[int, float]:
        return self._design.wheels[0].body, self._design.sprocket.pitch_radius + self._design.link.pitch

    def _draw_gear(self) -> None:
        link, frames = self._design.link, self._pose.bodies
        for wheel in self._design.wheels:
            is_sprocket = wheel.role == "sprocket"
            radius = wheel.radius - link.pins_to_wheel_path * is_sprocket
            self._add_circle("sprocket" if is_sprocket else "wheel", frames.positions[wheel.body], radius)
        outside = self._pose.outlines[self._side]
        along = np.roll(outside, -1, axis=0) - np.roll(outside, 1, axis=0)
        inward = np.cross(along, frames.axes[0, 1])
        inward /= np.linalg.norm(inward, axis=1, keepdims=True) + 1e-12
        inside = outside + inward * (link.shoe.thickness + link.shoe.grouser_height)
        self._add("link", self._paper(outside))
        self._add("link", self._paper(inside[::-1]))
