"""Laying a chain round its wheels, in the side view, with its pins seated on the sprocket.

The pins' path is the convex hull of the wheels. Links are chords of it, and so would cut the wheels that
they wrap; the path is therefore lifted off each wheel until its links just bear on it.
"""

import bisect
import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from grouser.files.errors import KeyPath, Refusal
from grouser.numerics.roots import bracketed_root
from grouser.numerics.structs import Array
from grouser.running_gear.track.limits import MOST_LINKS
from grouser.running_gear.track.sprocket import Sprocket, distances_to_pieces

FEWEST_LINKS = 12
PITCH_TOLERANCE = 0.005  # by which the pitch may give where no tensioner closes the loop

_DIRECTIONS = 1440  # in which the hull is sampled; it is then true to 3 millionths of a wheel's radius
_ANGLES = -np.arange(_DIRECTIONS) * (2 * math.pi / _DIRECTIONS)  # about y from z, in the order of the links
_NORMALS = np.column_stack([np.sin(_ANGLES), np.cos(_ANGLES)])
_CUT_TOLERANCE = 0.01  # of the pitch
_LIFT_ROUNDS = 12
_FEWEST_TEETH_IN_WRAP = 2.0
_LEAST_BELT_WRAP = 45.0  # deg
_LONGEST_ARC = 1.8  # chords of path that a link spans on average, with room to spare


@dataclass(frozen=True, eq=False)
class Disc:
    """A wheel in the side view. The sprocket is the first."""

    name: str
    path: KeyPath  # of its table within a side of the track
    radius: float  # m, to the line of the pins
    give: float  # m that links sink into it under the static load
    must_wrap: bool


@dataclass(frozen=True, eq=False)
class Loop:
    """The loop to be closed. `centres` gives the discs' centres for an adjustment between the two `limits`."""

    discs: Sequence[Disc]
    sprocket: Sprocket
    sprocket_angle: float | None
    chords: tuple[float, ...]
    centres: Callable[[float], Array]
    limits: tuple[float, float] | None  # None without a tensioner


@dataclass(frozen=True, eq=False)
class TrackPath:
    pins: Array  # (chords, 2): the rear pin of each link and connector in turn
    link_count: int
    adjustment: float
    stretch: float  # the chords' relative excess over the pitch, where there is no tensioner
    sprocket_angle: float
    wrap_middle: float  # rad, about y from z
    wrap_angle: float
    envelope: float  # m of chain that would close the loop with the idler where it is drawn
    workable_counts: range


def route_track(loop: Loop, link_count: int | None) -> TrackPath:
    """Lay the links round the wheels. Without a `link_count`, take the one that moves the idler least.

    The cases of a sweep and the attempts of a trial often share their loops. So a route is used again if all that
    its search looked at is the same to the last bit.
    """
    sprocket = (loop.sprocket.teeth, loop.sprocket.pitch_radius, loop.sprocket.seats.tobytes())
    discs = tuple((disc.radius, disc.give, disc.must_wrap) for disc in loop.discs)
    drawn = loop.centres(0.0).tobytes()
    searches = _searches((discs, drawn, sprocket, loop.sprocket_angle, loop.chords, loop.limits, link_count))
    for seen, route in searches:
        if all(np.array_equal(loop.centres(adjustment), centres) for adjustment, centres in seen.items()):
            return replace(route, pins=route.pins.copy())
    seen = {}

    def noted_centres(adjustment: float) -> Array:
        if adjustment not in seen:
            seen[adjustment] = loop.centres(adjustment).copy()
        return seen[adjustment]

    route = _search(replace(loop, centres=noted_centres), link_count)
    searches[:] = [(seen, replace(route, pins=route.pins.copy()))]
    return route


@functools.lru_cache(maxsize=32)
def _searches(likeness: object) -> list[tuple[dict[float, Array], TrackPath]]:
    """Keep the last search of such a loop: the centres at each adjustment that it tried, and its route."""
    return []


def _search(loop: Loop, link_count: int | None) -> TrackPath:
    pitch = sum(loop.chords)
    walker = _Walker(loop)
    for _ in range(3):
        walker.relift(walker.walk(0.0, 0.0, walker.capacity(0.0))[0], loop.centres(0.0), may_lower=True)
    envelope = walker.capacity(0.0) * pitch
    if loop.limits:
        shortest, longest = sorted(walker.capacity(limit) for limit in loop.limits)
    else:
        shortest, longest = (envelope / pitch / (1 + sign * PITCH_TOLERANCE) for sign in (1, -1))
    workable = range(max(math.ceil(shortest), FEWEST_LINKS), min(math.floor(longest), MOST_LINKS) + 1)
    count = link_count or min(
        workable, key=lambda n: abs(n - envelope / pitch), default=round(envelope / pitch)
    )
    if count not in workable:
        raise Refusal(_cannot_close(count, pitch, envelope, workable, loop.limits is not None), ("links",))

    for lift_round in range(_LIFT_ROUNDS):
        adjustment, stretch = walker.close(count)
        pins, _ = walker.walk(adjustment, stretch, count)
        if walker.relift(pins, loop.centres(adjustment), may_lower=lift_round < 2) <= _CUT_TOLERANCE * pitch:
            middle, wrap, angle = walker.seating(walker.owners(loop.centres(adjustment)))
            return TrackPath(pins, count, adjustment, stretch, angle, middle, wrap, envelope, workable)
    worst = loop.discs[int(np.argmax(walker.lifts))]
    raise Refusal(
        f"links of {pitch:g} m cannot wrap {worst.name}; enlarge it or use a shorter pitch", worst.path
    )


def _cannot_close(count: int, pitch: float, envelope: float, workable: range, has_tensioner: bool) -> str:
    problem = (
        f"{count} links of {pitch:g} m are {count * pitch:.4g} m long, which cannot close the loop of "
        f"{envelope:.4g} m round the wheels"
    )
    nearest = round(envelope / pitch)
    if len(workable) > 1:
        return f"{problem}; the workable counts are {workable[0]} to {workable[-1]}"
    if workable:
        return f"{problem}; the workable count is {workable[0]}"
    other = "widen the idler's adjustment" if has_tensioner else "add an idler"
    return f"{problem}; no count works at this pitch, so use {nearest} links of {envelope / nearest:.5g} m or {other}"


class _Walker:
    def __init__(self, loop: Loop) -> None:
        self.loop = loop
        self.lifts = np.zeros(len(loop.discs))
        self._radii = np.array([disc.radius - disc.give for disc in loop.discs])
        # The search asks for the same paths and walks again and again, until the lifts change.
        self._laps: dict[float, tuple[Array, Array]] = {}
        self._walks: dict[tuple[float, float, float], tuple[Array, float]] = {}
        self._check_wraps()

    def seating(self, owners: Array) -> tuple[float, float, float]:
        """Give the middle and the extent of the sprocket's wrap, and the angle of the pocket nearest that middle."""
        wrapped = owners == 0
        middle = math.atan2(*_NORMALS[wrapped].sum(axis=0))
        pocket = middle
        if self.loop.sprocket_angle is not None:
            pitch_angle = 2 * math.pi / self.loop.sprocket.teeth
            pocket += math.remainder(self.loop.sprocket_angle - middle, pitch_angle)
        return middle, 2 * math.pi * float(wrapped.mean()), pocket

    def walk(self, adjustment: float, stretch: float, count: float) -> tuple[Array, float]:
        """Give the pins of `count` links, and how far along the path they end beyond their start."""
        if (adjustment, stretch, count) not in self._walks:
            self._walks[adjustment, stretch, count] = self._walk(adjustment, stretch, count)
        return self._walks[adjustment, stretch, count]

    def _lap(self, adjustment: float) -> tuple[Array, Array]:
        """Give the path's corners, and the length of the piece that follows each."""
        if adjustment not in self._laps:
            path = self._path(self.loop.centres(adjustment))
            self._laps[adjustment] = path, np.linalg.norm(np.diff(path, axis=0, append=path[:1]), axis=1)
        return self._laps[adjustment]

    def _walk(self, adjustment: float, stretch: float, count: float) -> tuple[Array, float]:
        path, lap = self._lap(adjustment)
        chords = [chord * (1 + stretch) for chord in self.loop.chords] * round(count)
        laps = 1 + int(_LONGEST_ARC * sum(chords) / lap.sum())
        xs, zs, lengths = (column.tolist() * laps for column in (*path.T, lap))
        arcs = [0.0, *np.cumsum(np.tile(lap, laps)).tolist()]
        x, z, piece, along = xs[0], zs[0], 0, 0.0
        pins = []
        for chord in chords:
            pins.append((x, z))
            # No corner that is nearer than a chord along the path can be a chord away.
            piece = max(piece, bisect.bisect(arcs, arcs[piece] + along + chord) - 2)
            while math.hypot(x - xs[piece + 1], z - zs[piece + 1]) < chord:
                piece += 1
            start_x, start_z = xs[piece], zs[piece]
            cosine, sine = (
                (xs[piece + 1] - start_x) / lengths[piece],
                (zs[piece + 1] - start_z) / lengths[piece],
            )
            foot = (x - start_x) * cosine + (z - start_z) * sine
            along = foot + math.sqrt(chord**2 - math.hypot(x - start_x, z - start_z) ** 2 + foot**2)
            x, z = start_x + along * cosine, start_z + along * sine
        return np.array(pins), arcs[piece] + along - float(lap.sum())

    def capacity(self, adjustment: float) -> float:
        """Give the number of links, with a fraction, that the loop holds."""
        pitch = sum(self.loop.chords)
        count = round(float(self._lap(adjustment)[1].sum()) / pitch)
        if not FEWEST_LINKS <= count <= 1.1 * MOST_LINKS:
            raise Refusal(
                f"the loop would hold {count} links of this pitch, but a track has {FEWEST_LINKS} to "
                f"{MOST_LINKS}; check the units of the pitch and of the wheels' positions",
                ("link", "pitch"),
            )
        return count - self.walk(adjustment, 0.0, count)[1] / pitch

    def close(self, count: int) -> tuple[float, float]:
        """Find the adjustment and the stretch at which the last link meets the first; one of them is zero."""
        # The brackets are wider than the limits, since the lifts have changed since those were judged.
        if self.loop.limits is None:
            bracket = (-8 * PITCH_TOLERANCE, 8 * PITCH_TOLERANCE)
            return 0.0, bracketed_root(lambda stretch: self.walk(0.0, stretch, count)[1], *bracket, 1e-11)
        for widening in (1.0, 1.5, 3.0):
            low, high = (limit * widening for limit in self.loop.limits)
            if self.walk(low, 0.0, count)[1] * self.walk(high, 0.0, count)[1] <= 0:
                return bracketed_root(lambda place: self.walk(place, 0.0, count)[1], low, high, 1e-9), 0.0
        raise Refusal("the idler's travel hardly changes the loop's length; turn it outward", ("idler",))

    def relift(self, pins: Array, centres: Array, may_lower: bool) -> float:
        """Lift the path off each wheel by as much as these links cut it, and return the deepest cut."""
        cuts = self._radii - distances_to_pieces(centres, np.vstack([pins, pins[:1]])).min(axis=1)
        cuts[0] = 0.0  # the sprocket holds the pins themselves
        self.lifts = np.maximum(self.lifts + (cuts if may_lower else np.maximum(cuts, 0.0)), 0.0)
        self._laps, self._walks = {}, {}
        return float(cuts.max())

    def owners(self, centres: Array) -> Array:
        """Find the disc that stands furthest out in each direction."""
        return np.asarray(np.argmax(_NORMALS @ centres.T + self._radii + self.lifts, axis=1))

    def _path(self, centres: Array) -> Array:
        """Give the corners of the convex hull, from a pin that is seated in the middle of the sprocket's wrap."""
        owners, sprocket = self.owners(centres), self.loop.sprocket
        corners = centres[owners] + _NORMALS * (self._radii + self.lifts)[owners, None]
        angle = self.seating(owners)[2] + math.atan2(*sprocket.seats[0])
        start = centres[0] + sprocket.pitch_radius * np.array([math.sin(angle), math.cos(angle)])
        following = math.floor(-angle / (2 * math.pi) * _DIRECTIONS + 1.5)
        return np.vstack([start, np.roll(corners, -following, axis=0)[:-1]])

    def _check_wraps(self) -> None:
        centres = self.loop.centres(0.0)
        owners = self.owners(centres)
        for index, disc in enumerate(self.loop.discs):
            if disc.must_wrap and index not in owners:
                raise Refusal(
                    f"{disc.name} lies inside the loop and does not touch the track; move it out", disc.path
                )
        wrapped = owners == 0
        teeth, is_one_arc = (
            wrapped.mean() * self.loop.sprocket.teeth,
            np.sum(wrapped != np.roll(wrapped, 1)) == 2,
        )
        if self.loop.sprocket.wheel:
            if wrapped.mean() < _LEAST_BELT_WRAP / 360 or not is_one_arc:
                raise Refusal(
                    f"the belt must wrap at least {_LEAST_BELT_WRAP:g} deg of the drive wheel in one arc, but wraps "
                    f"{360 * wrapped.mean():.0f} deg; move that wheel further out, at an end or the top of the loop",
                    self.loop.discs[0].path,
                )
        elif teeth < _FEWEST_TEETH_IN_WRAP or not is_one_arc:
            raise Refusal(
                f"the track must wrap at least {_FEWEST_TEETH_IN_WRAP:g} of the sprocket's teeth in one arc, but "
                f"wraps {teeth:.1f}; move the sprocket further out, at an end or the top of the loop",
                self.loop.discs[0].path,
            )
