"""The centre line through a route's points: straights, arcs and splines, as one fine polygon."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from grouser.files import limits
from grouser.files.errors import Refusal
from grouser.numerics.structs import Array

SAME_PLACE = 1e-3  # m
_SAG = 1e-3  # m, the most by which the polygon leaves a curve
_WIDEST_STEP = math.radians(3)  # of a curve's turning, for each piece of the polygon
_SLOWEST = 0.02  # m of a spline for each m of its chord, below which it has a cusp
_WIDEST_ARC = math.radians(350)


class BadPoint(Exception):
    def __init__(self, index: int, problem: str) -> None:
        self.index, self.problem = index, problem


@dataclass(frozen=True, eq=False)
class Line:
    places: Array  # complex, x + iy, in m
    marks: Array  # for each of the route's points, the place at or nearest to it
    heading: float  # rad, anticlockwise from x, at the start

    @property
    def stations(self) -> Array:
        """Return the distance of each place along the line, in m."""
        return np.append(0.0, np.cumsum(np.abs(np.diff(self.places))))

    @property
    def is_closed(self) -> bool:
        return bool(abs(self.places[-1] - self.places[0]) < SAME_PLACE)

    def from_its_start(self) -> "Line":
        """Return the line with its first place at the origin, heading along x."""
        return replace(self, places=(self.places - self.places[0]) * np.exp(-1j * self.heading), heading=0.0)

    def divided(self, longest: float) -> "Line":
        counts = np.ceil(np.abs(np.diff(self.places)) / longest).astype(int)
        kept = np.append(0, np.cumsum(counts))
        _check_count(kept[-1])
        return replace(
            self, places=np.interp(np.arange(kept[-1] + 1), kept, self.places), marks=kept[self.marks]
        )

    def lapped(self, laps: int) -> "Line":
        count = len(self.places) - 1
        _check_count(laps * count)
        places = np.append(self.places[0], np.tile(self.places[1:], laps))
        marks = np.append(0, np.add.outer(count * np.arange(laps), self.marks[1:]))
        return replace(self, places=places, marks=marks)


def join_points(points: Array, joins: Sequence[str], corner_radius: float | None) -> Line:
    """`points` are complex, and no two in a row are the same. Each is reached as its entry of `joins` says."""
    pieces: list[Array] = []  # for each point but the first, the places after the point before it
    direction: complex | None = None
    heading = float(np.angle(points[1] - points[0]))
    for join, group in itertools.groupby(range(1, len(points)), key=joins.__getitem__):
        indices = list(group)
        first, last = indices[0] - 1, indices[-1]
        if join == "line":
            pieces += list(points[indices, None])
            direction = _unit(points[last] - points[last - 1])
            continue
        if join == "spline":
            leads_to_line = last + 1 < len(points) and joins[last + 1] == "line"
            onward = _unit(points[last + 1] - points[last]) if leads_to_line else None
            curves, entry, direction = _spline(points[first : last + 1], direction, onward)
            pieces += curves
        else:
            entry = direction = direction or _circle_tangent(points, joins)
            for index in indices:
                arc, direction = _arc(points[index - 1], direction, points[index], index)
                pieces.append(arc)
        if first == 0:
            heading = float(np.angle(entry))
    marks = np.cumsum([0, *map(len, pieces)])
    _check_count(marks[-1])
    line = Line(np.concatenate([points[:1], *pieces]), marks, heading)
    corners = [index for index in range(1, len(points) - 1) if joins[index] == joins[index + 1] == "line"]
    if corner_radius and not corners:
        raise Refusal("no two lines meet on this route, so this has no effect; remove it", ("corner_radius",))
    return _rounded(line, corners, corner_radius) if corner_radius else line


def _check_count(count: int) -> None:
    if count > limits.ROUTE_PIECES:
        raise Refusal(f"the route's line would have over {limits.ROUTE_PIECES:,} pieces; shorten or thin it")


def _unit(vector: complex) -> complex:
    return vector / abs(vector)


def _circle_tangent(points: Array, joins: Sequence[str]) -> complex:
    """A route that starts with an arc has no direction to go on from. What follows the arc decides."""
    if len(points) < 3:
        raise BadPoint(1, "two points do not fix an arc; add a third")
    a, b, c = points[:3]
    if joins[2] == "line":
        return _unit((b - a) ** 2 / (c - b))
    if abs(c - a) < SAME_PLACE:
        raise BadPoint(2, "a circle needs three different points; add one")
    return _unit((b - a) * (c - a) / (c - b))


def _arc(start: complex, direction: complex, end: complex, index: int) -> tuple[Array, complex]:
    """Return the places of the arc that leaves `start` along `direction`, and its direction at the end."""
    turn = 2 * float(np.angle((end - start) / direction))
    if abs(turn) > _WIDEST_ARC:
        raise BadPoint(index, "this lies straight behind the point before, so no arc reaches it; add a point")
    if abs(turn) < 1e-9:
        return np.array([end]), direction
    radius = abs(end - start) / (2 * math.sin(turn / 2))  # positive to the left
    count = math.ceil(abs(turn) / min(_WIDEST_STEP, math.sqrt(8 * _SAG / abs(radius))))
    turns = np.linspace(0, turn, count + 1)[1:-1]
    inner = start + direction * 2 * radius * np.sin(turns / 2) * np.exp(0.5j * turns)
    return np.append(inner, end), direction * np.exp(1j * turn)


def _spline(
    points: Array, entry: complex | None, onward: complex | None
) -> tuple[list[Array], complex, complex]:
    """Return the pieces of a cubic spline over the chords' lengths, and its directions at both ends."""
    from scipy.interpolate import CubicSpline

    knots = np.append(0.0, np.cumsum(np.abs(np.diff(points))))
    if not (entry or onward) and len(points) > 3 and abs(points[-1] - points[0]) < SAME_PLACE:
        spline = CubicSpline(knots, np.append(points[:-1], points[0]), bc_type="periodic")
    else:
        spline = CubicSpline(
            knots, points, bc_type=[(1, end) if end else "not-a-knot" for end in (entry, onward)]
        )
    bends = np.abs(spline(knots, 2))
    bends = np.maximum(bends[:-1], bends[1:])
    # Where the spline slows, as it does in a hook, the same bend turns it faster.
    rates = np.abs(spline(np.linspace(knots[:-1], knots[1:], 17), 1)).min(axis=0).clip(_SLOWEST, 1.0)
    counts = np.ceil(np.diff(knots) * np.maximum(np.sqrt(bends / (8 * _SAG)), bends / rates / _WIDEST_STEP))
    ends = np.append(0, np.cumsum(counts.clip(min=1))).astype(int)
    _check_count(ends[-1])
    places = spline(np.interp(np.arange(1, ends[-1] + 1), ends, knots))
    return np.split(places, ends[1:-1]), _unit(complex(spline(0.0, 1))), _unit(complex(spline(knots[-1], 1)))


def _rounded(line: Line, corners: list[int], radius: float) -> Line:
    """Replace each corner by the arc that touches both of its lines."""
    points = line.places[line.marks]
    at = np.array(corners)
    legs = np.diff(points)
    turns = np.zeros(len(points))
    turns[at] = np.angle(legs[at] / legs[at - 1])
    cuts = radius * np.tan(np.abs(turns) / 2)
    needs = (cuts[:-1] + cuts[1:]) / np.abs(legs)
    if needs.max() > 1 + 1e-9:
        leg = int(needs.argmax())
        raise BadPoint(
            leg + 1,
            f"the line to this point is {abs(legs[leg]):.4g} m long, too short for corners of {radius:g} m; "
            f"give a corner_radius of at most {0.999 * radius / needs.max():.4g} m",
        )
    parts = list(line.places[:, None])
    for index in np.flatnonzero(cuts > SAME_PLACE).tolist():
        before, after = _unit(legs[index - 1]), _unit(legs[index])
        start, end = points[index] - cuts[index] * before, points[index] + cuts[index] * after
        parts[line.marks[index]] = np.append(start, _arc(start, before, end, index)[0])
    sizes = np.array([len(part) for part in parts])
    places = np.concatenate(parts)
    marks = (np.cumsum(sizes) - 1 - sizes // 2)[line.marks]
    _check_count(len(places))
    is_new = np.append(True, np.abs(np.diff(places)) > 1e-7)  # two arcs may meet
    return Line(places[is_new], np.cumsum(is_new)[marks] - 1, line.heading)
