"""Where a band lies, for pictures."""

import math

import numpy as np

from grouser.ground.ground import GRAVITY
from grouser.multibody.packing import PackedTree
from grouser.numerics.structs import Array
from grouser.numerics.values import Vec
from grouser.track.band.packing import PackedBand
from grouser.track.band.path import outward, tangent, turn_between

_ARC_POINTS, _SPAN_POINTS = 12, 9
_DEEPEST_SAG = 0.1  # of a span's length


def outline_of(packed: PackedBand, tree: PackedTree) -> Array:
    """(points, 3) in the ground frame, round the band's outside. The count of points never changes."""
    band, states, hull = packed.band, packed.wheel_states, tree.rotation(0)
    centres = tree.motions["position"][[wheel.body for wheel in band.wheels]]
    # Work in the hull's axes. The kernel's own points are those of a step ago, and are carried along with the hull.
    origin = tree.motions["position"][0] + hull @ packed.table["offset"][0]
    axes = packed.state["axes"][0] if packed.state["axes"].any() else hull.T
    to_hull = axes @ hull
    centres, radii = (centres - origin) @ hull * (1, 0, 1), band.radii - states["squeeze"]
    vertices = packed.vertices
    used = slice(packed.state.item("vertex_count"))
    corners = np.column_stack([vertices["x"], 0 * vertices["x"], vertices["z"]])[used] @ to_hull * (1, 0, 1)
    weight = band.mass * GRAVITY / band.length
    spans = []
    for index in range(len(centres)):
        following = (index + 1) % len(centres)
        bends = [(Vec(*corner), 0.0) for corner in corners[vertices["bends"][used] == index + 1]]
        circles = [(Vec(*centres[index]), radii[index]), *bends, (Vec(*centres[following]), radii[following])]
        leaving, arriving = tangent(*circles[0], *circles[1])[0], tangent(*circles[-2], *circles[-1])[0]
        ends = [
            circles[0][0] + outward(leaving) * radii[index],
            circles[-1][0] + outward(arriving) * radii[following],
        ]
        points = _spread(np.array([ends[0], *(bend[0] for bend in bends), ends[1]]))
        lift = states["bow"][index]
        if index + 1 >= band.low_count:
            length = math.dist(*ends)
            lift = -min(weight * length**2 / (8 * max(states["tension"][index], 1e-9)), _DEEPEST_SAG * length)
        share = np.linspace(0, 1, _SPAN_POINTS)
        points[:, 2] += 4 * lift * share * (1 - share)
        spans.append((leaving, arriving, points))
    pieces = []
    for index, (leaving, _, points) in enumerate(spans):
        arriving = spans[index - 1][1]
        wrap = turn_between(arriving, leaving)
        wrap += 2 * math.pi * (wrap < band.wraps[index] - math.pi)
        angles = math.atan2(arriving.z, arriving.x) + np.linspace(0, wrap, _ARC_POINTS + 2)[1:-1]
        rim = np.column_stack([np.sin(angles), 0 * angles, -np.cos(angles)])
        pieces += [centres[index] + radii[index] * rim, points]
    return np.asarray(origin + np.vstack(pieces) @ hull.T)


def _spread(corners: Array) -> Array:
    """`_SPAN_POINTS` along a polyline, on its corners as far as they go."""
    places = np.linspace(0, len(corners) - 1, _SPAN_POINTS)
    if len(corners) < _SPAN_POINTS:
        for corner in range(1, len(corners) - 1):
            places[np.argmin(np.abs(places - corner))] = corner
    return np.column_stack([np.interp(places, np.arange(len(corners)), column) for column in corners.T])
