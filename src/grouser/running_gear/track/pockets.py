"""The generated outlines of a sprocket's pockets, one for each `tooth_shape`.

Each function gives the half from the pocket's middle to the middle of the next tooth, as (x, z) with x along the rim
and z outward from the axle. The wedge and the two shapes of arcs take the parameters of the tooth generator in the
Universal Mechanism manual (18.1.1.4.3.2).
"""

import math
from dataclasses import dataclass

import numpy as np

from grouser.files.errors import Refusal
from grouser.numerics.structs import Array
from grouser.running_gear.track.spec import LinkSpec, TeethSpec

_PIECES = 5  # straight pieces of a seat, a flank or a root
_THINNEST = 0.05  # pitches, of half a tooth where its seat ends


@dataclass(frozen=True)
class Seating:
    """Where the pocket's leading pin lies when it is seated."""

    pitch_radius: float  # m
    axis: Array  # x and z
    size: float  # m, from its axis to its furthest point
    depth: float  # m, by which it reaches from its axis towards the axle


@dataclass(frozen=True)
class _PocketParts:
    spec: TeethSpec
    link: LinkSpec
    pin: Seating

    @property
    def half_angle(self) -> float:
        return math.pi / self.spec.teeth

    @property
    def middle(self) -> Array:
        """The unit vector along the middle of the tooth."""
        return _radial(self.half_angle)

    @property
    def tip_radius(self) -> float:
        return self.pin.pitch_radius + (self.spec.tooth_height or 0.32 * self.link.pitch)

    def half_thickness(self, points: Array) -> Array:
        return np.asarray(-points @ np.array([self.middle[1], -self.middle[0]]))

    def seat(self, key: str) -> tuple[Array, float]:
        """Give the centre and the radius of the round seat, which is sized by `key`."""
        radius = getattr(self.spec, key) or 1.2 * self.pin.size
        if radius < self.pin.size:
            raise Refusal(f"the seat must hold the pin; make it at least {self.pin.size:g} m", (key,))
        # This is the pitch error over a quarter turn.
        play = 0.25 * self.spec.teeth * abs(self.spec.pitch_ratio - 1) * self.link.pitch
        return self.pin.axis + np.array([play, radius - self.pin.depth]), radius

    def check_room(self, foot: Array, key: str) -> None:
        if self.half_thickness(foot) < _THINNEST * self.link.pitch:
            raise Refusal(f"the pins' seats leave no room for teeth; use a smaller pin_radius or {key}")

    def check_height(self, foot: Array) -> None:
        if (radius := float(np.hypot(*foot))) >= self.tip_radius:
            least = radius - self.pin.pitch_radius
            raise Refusal(f"the tooth ends within the seat; give more than {least:.3g} m", ("tooth_height",))


def generated_half(spec: TeethSpec, link: LinkSpec, pin: Seating) -> Array:
    if spec.tooth_shape in ("hollow", "ridged") and not link.connector:
        problem = 'this shape has seats for two pins; for a single-pin link give "wedge" or "rounded"'
        raise Refusal(problem, ("tooth_shape",))
    shape = {"rounded": _rounded, "wedge": _wedge}.get(spec.tooth_shape, _of_arcs)
    return shape(_PocketParts(spec, link, pin))


def _rounded(frame: _PocketParts) -> Array:
    """A round seat, then a flank that curves over into a blunt point, so that a slack pin slides off it.

    A pin leaves its seat at right angles to its link. The flank leans back from that by the pressure angle.
    """
    angle = frame.spec.pressure_angle
    lean = frame.half_angle + angle
    arc = _arc(*frame.seat("seat_radius"), 0.0, math.pi / 2 - lean)
    frame.check_room(arc[-1], "seat_radius")
    flank, tip = _radial(lean), frame.middle * frame.tip_radius
    run = 0.8 * (tip - arc[-1]) @ frame.middle / (flank @ frame.middle)
    if angle:
        run = min(run, 0.8 * frame.half_thickness(arc[-1]) / math.sin(angle))
    t = np.linspace(0.0, 1.0, _PIECES + 1)[1:, None]
    return np.vstack([arc, (1 - t) ** 2 * arc[-1] + 2 * t * (1 - t) * (arc[-1] + run * flank) + t**2 * tip])


def _wedge(frame: _PocketParts) -> Array:
    """A flat floor, a round root, a straight flank and a land along the tip circle."""
    spec = frame.spec
    lean = frame.half_angle + spec.wedge_angle / 2
    flank, outward = _radial(lean), _radial(lean + math.pi / 2)
    centre, radius = frame.seat("root_radius")
    if (
        spec.tip_angle is not None
    ):  # the land then places the flank, and the root moves along the floor to meet it
        corner = _radial(frame.half_angle - spec.tip_angle / 2) * frame.tip_radius
        centre[0] += ((corner - centre) @ outward - radius) / outward[0]
        if centre[0] < frame.pin.axis[0] - 1e-9:
            raise Refusal(
                "teeth this wide leave no room for the pin and the root's radius; give a smaller tip_angle, "
                "wedge_angle or root_radius",
                ("tip_angle",),
            )
    arc = _arc(centre, radius, 0.0, math.pi / 2 - lean)
    frame.check_room(arc[-1], "root_radius")
    frame.check_height(arc[-1])
    along = arc[-1] @ flank
    corner = arc[-1] + flank * (math.sqrt(along**2 + frame.tip_radius**2 - arc[-1] @ arc[-1]) - along)
    return _topped(frame, np.vstack([arc, corner]), "wedge_angle")


def _of_arcs(frame: _PocketParts) -> Array:
    """A hollow or a ridge between the two pins, a round seat, and a flank that is one arc.

    By default the flank is as round as the path of a pin that swings about the other pin of its link.
    """
    spec = frame.spec
    lean = frame.half_angle + spec.wedge_angle / 2
    centre, radius = frame.seat("seat_radius")
    root, meeting = _root(spec, centre, radius, math.pi / 2 - lean)
    seat = _arc(centre, radius, meeting, math.pi / 2 - lean, 2 * _PIECES)
    frame.check_room(seat[-1], "seat_radius")
    frame.check_height(seat[-1])
    flank_radius = spec.flank_radius or frame.link.chords[0] - radius
    pivot = seat[-1] + flank_radius * _radial(lean + math.pi / 2)
    apart = float(np.hypot(*pivot))
    # The flank ends on the tip circle, or else at its own furthest point from the axle.
    cosine = (frame.tip_radius**2 - apart**2 - flank_radius**2) / (2 * apart * flank_radius)
    last = math.atan2(*pivot) - math.acos(min(max(cosine, -1.0), 1.0))
    flank = pivot + flank_radius * _radial(np.linspace(lean - math.pi / 2, last, 2 * _PIECES + 1)[1:]).T
    return _topped(frame, np.vstack([root, seat, flank]), "wedge_angle, or a larger flank_radius")


def _root(spec: TeethSpec, seat: Array, seat_radius: float, widest: float) -> tuple[Array, float]:
    """Give the arc that touches both seats, and the angle from a seat's bottom at which it does so."""
    sign = 1.0 if spec.tooth_shape == "hollow" else -1.0
    radius = spec.root_radius or 4 * seat[0] + sign * seat_radius
    apart = radius - sign * seat_radius  # of its centre from a seat's
    least = seat[0] / math.sin(widest)
    if apart <= least or radius <= 0:
        problem = (
            f"this arc cannot join the two seats; give more than {max(least + sign * seat_radius, 0):.3g} m"
        )
        raise Refusal(problem, ("root_radius",))
    angle = math.asin(seat[0] / apart)
    centre = np.array([0.0, seat[1] + sign * apart * math.cos(angle)])
    return centre + radius * _radial(np.linspace(0.0, angle, _PIECES + 1)).T * [1, -sign], sign * angle


def _topped(frame: _PocketParts, half: Array, remedy: str) -> Array:
    """Close a tooth with a land about the axle. Flanks that meet below the tip circle make a lower, pointed tooth."""
    thickness = frame.half_thickness(half)
    if thickness[-1] < -1e-9:
        past = int(np.argmax(thickness < 0))
        share = thickness[past - 1] / (thickness[past - 1] - thickness[past])
        half = np.vstack([half[:past], half[past - 1] + share * (half[past] - half[past - 1])])
    radius = float(np.hypot(*half[-1]))
    if frame.spec.tooth_height and radius < frame.tip_radius * (1 - 1e-9):
        raise Refusal(
            f"the flanks end {radius - frame.pin.pitch_radius:.3g} m above the pitch circle; give at most that, or "
            f"a smaller {remedy}",
            ("tooth_height",),
        )
    return np.vstack([half, radius * _radial(np.linspace(math.atan2(*half[-1]), frame.half_angle, 3)).T])


def _radial(angle: float | Array) -> Array:
    """Give the unit vector, or one in each column, at an angle from z towards x."""
    return np.array([np.sin(angle), np.cos(angle)])


def _arc(centre: Array, radius: float, first: float, last: float, pieces: int = _PIECES) -> Array:
    """Give the points of a hollow arc, between two angles from its bottom."""
    return np.asarray(centre + radius * _radial(np.linspace(first, last, pieces + 1)).T * [1, -1])
