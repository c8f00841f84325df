"""Lines on the ground: the hull's path, and the route that it was to follow."""

import numpy as np

from grouser.contact.ground import Ground
from grouser.numerics.structs import Array
from grouser.results.replay.landscape import Heights, level_turn
from grouser.results.replay.meshes import Colour, Mesh, strip

_PATH: Colour = (250, 250, 250, 0)
_ROUTE: Colour = (30, 110, 220, 0)
_MOST_RIBBON_POINTS = 4000


def path_ribbon(path: Array, heights_at: Heights, reach: float) -> Mesh:
    return _ribbon(path, heights_at, reach, 0.006, _PATH)


def route_ribbon(route: Array, heights_at: Heights, reach: float) -> Mesh:
    return _ribbon(route, heights_at, reach, 0.016, _ROUTE)


def on_ground(ground: Ground, x: Array, y: Array) -> Array:
    """The scene's places for those that results give. On a grade, the ground's height shifts them."""
    to_level = ground.to_level @ level_turn(ground)
    level, shear = np.column_stack([x, y]), to_level[:2, 2]
    to_places = np.linalg.inv(to_level[:2, :2]).T
    heights = np.nan_to_num(ground.heights(level @ to_places))
    return np.asarray((level - np.outer(heights, shear)) @ to_places)


def evenly(line: Array, spacing: float) -> Array:
    lengths = np.cumsum(np.linalg.norm(np.diff(line, axis=0, prepend=line[:1]), axis=1))
    places = np.linspace(0, lengths[-1], min(_MOST_RIBBON_POINTS, 2 + int(lengths[-1] / spacing)))
    return np.column_stack([np.interp(places, lengths, axis) for axis in line.T])


def _ribbon(line: Array, heights_at: Heights, reach: float, half_width: float, colour: Colour) -> Mesh:
    """A strip along a line on the ground. `half_width` is in reaches, and a wider strip lies lower."""
    line = evenly(line, reach / 20)
    along = np.gradient(line, axis=0)
    left = along[:, ::-1] * (-1, 1) / np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-12)
    edges = [line + side * half_width * reach * left for side in (1, -1)]
    lift = (0.008 - half_width / 4) * reach
    near, far = (np.column_stack([edge, heights_at(edge) + lift]) for edge in edges)
    triangles = strip(near, far, colour).triangles
    return Mesh.plain(triangles[np.isfinite(triangles).all(axis=(1, 2))], colour)
