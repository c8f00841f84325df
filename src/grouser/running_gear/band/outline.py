"""Where a band lies, for pictures."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from grouser.multibody.packing import PackedTree
from grouser.numerics.structs import Array, S, Table
from grouser.numerics.values import Vec
from grouser.running_gear.band.packing import PackedBand
from grouser.running_gear.band.path import outward, tangent, turn_between
from grouser.running_gear.band.tables import BandState, BandWheelState, Crest, Vertex

_ARC_POINTS, _SPAN_POINTS = 12, 9
_DEEPEST_SAG = 0.1  # of a span's length


class Outlines(Mapping[str, Array]):
    """Each band's outside as (points, 3) in the ground frame, by side. The count of points never changes.

    Most poses are never drawn, so this only copies the state, and works an outline out when it is asked for.
    """

    def __init__(self, bands: Sequence[PackedBand], tree: PackedTree) -> None:
        self._positions = tree.motions["position"].copy()
        self._carriers = {band.design.name: tree.rotation(band.design.carrier) for band in bands}
        self._bands = {b.design.name: (b, [table.slots.copy() for table in _changing(b)]) for b in bands}

    def __getitem__(self, side: str) -> Array:
        band, copies = self._bands[side]
        tables = map(_filled, _changing(band), copies)
        return _outline(self._positions, self._carriers[side], band, *tables)

    def __iter__(self) -> Iterator[str]:
        return iter(self._bands)

    def __len__(self) -> int:
        return len(self._bands)


def _changing(band: PackedBand) -> tuple[Table[Any], ...]:
    return band.state, band.wheel_states, band.vertices, band.crests


def _filled(like: Table[S], slots: Array) -> Table[S]:
    table = Table(like.struct, len(like))
    table.slots[...] = slots
    return table


def _outline(
    positions: Array,
    hull: Array,
    packed: PackedBand,
    state: Table[BandState],
    states: Table[BandWheelState],
    vertices: Table[Vertex],
    crests: Table[Crest],
) -> Array:
    """Trace one band. The kernel's own points are those of a step ago, so they are carried along with the hull."""
    band, origin = packed.band, positions[packed.design.carrier] + hull @ packed.table["offset"][0]
    centres = (positions[[wheel.body for wheel in band.wheels]] - origin) @ hull * (1, 0, 1)
    radii, used = band.radii - states["squeeze"], slice(state.item("vertex_count"))
    corners = np.column_stack([vertices["x"], 0 * vertices["x"], vertices["z"]])[used]
    on_edges = slice(state.item("crest_count"))
    corners = np.vstack([corners, crests["place"][on_edges] * (1, 0, 1)])
    order = np.argsort(corners[:, 0], kind="stable")
    bent_spans = np.append(vertices["bends"][used], crests["bends"][on_edges])[order]
    corners = corners[order] @ state["axes"][0] @ hull * (1, 0, 1)
    weight = band.mass * packed.gravity / band.length
    spans = []
    for index in range(len(centres)):
        following = (index + 1) % len(centres)
        bends = [(Vec(*corner), 0.0) for corner in corners[bent_spans == index + 1]]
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
        turns = np.linspace(0, wrap, _ARC_POINTS + 2)[1:-1] if wrap > 0 else np.full(_ARC_POINTS, wrap / 2)
        angles = math.atan2(arriving.z, arriving.x) + turns
        rim = np.column_stack([np.sin(angles), 0 * angles, -np.cos(angles)])
        pieces += [centres[index] + radii[index] * rim, points]
        if wrap <= 0:  # it bends away from this wheel, so the two spans meet where they cross
            points[0] = spans[index - 1][2][-1] = pieces[-2][0]
    return np.asarray(origin + np.vstack(pieces) @ hull.T)


def _spread(corners: Array) -> Array:
    """Spread `_SPAN_POINTS` along a polyline, on its corners as far as they go."""
    places = np.linspace(0, len(corners) - 1, _SPAN_POINTS)
    if len(corners) < _SPAN_POINTS:
        for corner in range(1, len(corners) - 1):
            places[np.argmin(np.abs(places - corner))] = corner
    return np.column_stack([np.interp(places, np.arange(len(corners)), column) for column in corners.T])
