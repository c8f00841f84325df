"""A sheet of paper on which things are drawn from the side, as SVG paths in layers. Its unit is the millimetre."""

import math

import numpy as np

from grouser.numerics.structs import Array
from grouser.recording.pose import Frames

_STYLES = {
    "obstacle": 'fill="#b4b0aa" stroke="#5c5852"',
    "ground": 'fill="#d9cdb8" stroke="#8a7a5c"',
    "hull": 'fill="#b9c4b0" fill-opacity=".45" stroke="#5d6b55"',
    "wheel": 'fill="#eef0f2" fill-opacity=".8" stroke="#47525d"',
    "sprocket": 'fill="#f2c879" stroke="#8a5a00"',
    "arm": 'fill="none" stroke="#47525d"',
    "strut": 'fill="none" stroke="#2a7ab0" stroke-dasharray="4 3"',
    "guide": 'fill="#9aa5b0" fill-opacity=".5" stroke="none"',
    "tire": 'fill="#56626e" fill-opacity=".55" stroke="#1f2933"',
    "link": 'fill="#56626e" fill-opacity=".55" stroke="#1f2933"',
    "connector": 'fill="#2a7ab0" fill-opacity=".5" stroke="#14476b"',
    "pin": 'fill="#c0392b" stroke="#7b1f16"',
    "envelope": 'fill="none" stroke="#c0392b" stroke-dasharray="6 4"',
}


class DrawingSheet:
    """The paper's x runs along a body's heading, and its y straight down."""

    def __init__(self, to_level: Array, frames: Frames, body: int) -> None:
        """`to_level` turns the ground frame so that gravity is along -z. The body's centre is the paper's origin."""
        forward = to_level @ frames.axes[body, 0]
        heading = math.atan2(forward[1], forward[0])
        self._to_paper = 1000 * np.array([[math.cos(heading), math.sin(heading), 0], [0, 0, -1]]) @ to_level
        self._origin = frames.positions[body]
        self._paths: dict[str, list[str]] = {layer: [] for layer in _STYLES}
        self._extent: list[Array] = []

    def on_paper(self, points: Array) -> Array:
        """Where points of the ground frame lie on the paper."""
        return np.asarray((points - self._origin) @ self._to_paper.T)

    def add(self, layer: str, paper: Array, is_closed: bool = True) -> None:
        self._extent.append(paper)
        self._paths[layer].append(
            "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in paper.tolist()) + "z" * is_closed
        )

    def add_outline(self, layer: str, frames: Frames, index: int, outline: Array) -> None:
        """Add an outline of (x, z) points from the centre of one of the bodies."""
        self.add(layer, self.on_paper(frames.positions[index] + outline @ frames.axes[index, ::2]))

    def add_circle(self, layer: str, centre: Array, radius: float) -> None:
        x, y = self.on_paper(centre).tolist()
        r = 1000 * float(radius)
        self._extent.append(np.array([[x - r, y - r], [x + r, y + r]]))
        self._paths[layer].append(
            f"M{x - r:.1f},{y:.1f}a{r:.1f},{r:.1f} 0 1 0 {2 * r:.1f},0a{r:.1f},{r:.1f} 0 1 0 {-2 * r:.1f},0"
        )

    def corners(self) -> Array:
        """The points that bound all that has been drawn."""
        return np.vstack(self._extent)

    def paths(self) -> list[tuple[str, str]]:
        """One path for each layer, but one for each of the hull's shapes, which could cut holes in each other."""
        return [
            (layer, outline)
            for layer, paths in self._paths.items()
            for outline in (paths if layer == "hull" else ["".join(paths)])
            if outline
        ]

    def markup(self) -> str:
        return "".join(
            f'<path {_STYLES[layer]} vector-effect="non-scaling-stroke" d="{outline}"/>'
            for layer, outline in self.paths()
        )
