"""The sprocket's geometry: pitch radius, and the outlines of tooth and pin.

A pocket's outline runs from the middle of one tooth to the middle of the next, as (x, z) with x along the
rim and z outward from the axle.
"""

import math
from dataclasses import dataclass

import numpy as np

from grouser.files.errors import Refusal
from grouser.numerics.structs import Array
from grouser.running_gear.track.outlines import MOST_PROFILE_POINTS, GivenOutline
from grouser.running_gear.track.pockets import Seating, generated_half
from grouser.running_gear.track.spec import DriveWheelSpec, LinkSpec, TeethSpec

_SPLINE_TURN = math.radians(6)  # a spline becomes straight pieces that turn by about this much
_BEAD_TOLERANCE = 0.01  # of the pin's size: how closely its beads must fill a given outline
_MOST_BEADS = 48


def pitch_radius(teeth: int, pitch: float, pin_spacing: float = 0.0) -> float:
    """The radius, in m, of the circle through seated pins (Universal Mechanism manual, 18.1.1.4.3.1)."""
    shoe, half_angle = pitch - pin_spacing, math.pi / teeth
    chord = math.sqrt(shoe**2 + pin_spacing**2 + 2 * shoe * pin_spacing * math.cos(half_angle))
    return chord / (2 * math.sin(half_angle))


def mean_radius(teeth: int, track_pitch: float) -> float:
    """The track's speed over the sprocket's rate. One turn feeds `teeth` links, a little less than the pitch circle."""
    return teeth * track_pitch / (2 * math.pi)


def turned(points: Array, angle: float) -> Array:
    """Turn (x, z) points about y."""
    cosine, sine = math.cos(angle), math.sin(angle)
    return np.asarray(points @ np.array([[cosine, -sine], [sine, cosine]]))


@dataclass(frozen=True, eq=False)
class Sprocket:
    teeth: int
    pitch_radius: float
    mean_radius: float
    pocket: Array
    beads: Array  # (n, 3): x, z and radius of the circles that fill the pin's outline, in the link's axes
    seats: Array  # (1 or 2, 2): the axes of the pins in a pocket
    wheel: DriveWheelSpec | None = None  # of a belt, whose sprocket has no teeth, pocket or beads

    @property
    def pin_size(self) -> float:
        return float(np.max(np.hypot(*self.beads[:, :2].T) + self.beads[:, 2]))

    def outline(self, pockets: range) -> Array:
        points = np.vstack([turned(self.pocket, 2 * math.pi * k / self.teeth) for k in pockets])
        return _without_repeats(points, 1e-6 * self.pitch_radius)

    def profile_table(self) -> str:
        """Give one pocket as the CSV that `tooth_profile` reads."""
        rows = (f"{x:.9f},{z - self.pitch_radius:.9f}" for x, z in self.pocket)
        return "\n".join(["x [m],z [m]", *rows, ""])


def design_drive_wheel(spec: DriveWheelSpec, link: LinkSpec) -> Sprocket:
    """Describe a belt's drive wheel. The belt runs at the speed of its cords, so their radius is the pitch radius."""
    radius = spec.radius + link.pins_to_wheel_path
    return Sprocket(0, radius, radius, np.zeros((0, 2)), np.zeros((0, 3)), np.array([[0.0, radius]]), spec)


def design_sprocket(spec: TeethSpec, link: LinkSpec) -> Sprocket:
    pitch = spec.pitch_ratio * link.pitch
    radius = pitch_radius(spec.teeth, pitch, link.pin_spacing)
    half_spacing = link.pin_spacing / 2
    seats = np.unique(
        [[side * half_spacing + 0.0, math.sqrt(radius**2 - half_spacing**2)] for side in (-1, 1)], axis=0
    )
    beads = np.array([[0.0, 0.0, link.shoe.pin_radius]])
    if spec.pin_profile:
        beads = _fill_with_beads(
            _interpolated(spec.pin_profile, spec.interpolation, closed=True), spec.pin_profile
        )
    if spec.tooth_profile:
        outline = _interpolated(spec.tooth_profile, spec.interpolation, closed=False)
        pocket = _checked_pocket(outline + np.array([0.0, radius]), spec.teeth, spec.tooth_profile)
    else:
        pin_size = float(np.max(np.hypot(*beads[:, :2].T) + beads[:, 2]))
        # On the sprocket a link's z points at the axle.
        pin_depth = float(np.max(beads[:, 1] + beads[:, 2]))
        half = generated_half(spec, link, Seating(radius, seats[-1], pin_size, pin_depth))
        pocket = _without_repeats(np.vstack([half[::-1] * [-1, 1], half]), 1e-6 * radius)
    sprocket = Sprocket(spec.teeth, radius, mean_radius(spec.teeth, link.pitch), pocket, beads, seats)
    if spec.tooth_profile:
        _check_fit(sprocket)
    return sprocket


def _interpolated(given: GivenOutline, interpolation: str, closed: bool) -> Array:
    points = given.points
    points = np.vstack([points, points[:1]]) if closed else points
    points = _without_repeats(points, 1e-6 * float(np.ptp(points)))
    if len(points) < 3 + closed:
        raise given.error("give at least 3 different points")
    if interpolation == "straight":
        return points

    from scipy.interpolate import CubicSpline

    if closed:
        points[-1] = points[0]
    along = np.append(0.0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    spline = CubicSpline(along, points, bc_type="periodic" if closed else "natural")
    fine = np.linspace(0.0, along[-1], 20 * MOST_PROFILE_POINTS)
    heading = np.unwrap(np.arctan2(*spline(fine, 1).T))
    progress = np.append(0.0, np.cumsum(np.abs(np.diff(heading)))) / _SPLINE_TURN + 12 * fine / along[-1]
    pieces = min(math.ceil(progress[-1]), MOST_PROFILE_POINTS)
    return np.asarray(spline(np.interp(np.linspace(0.0, progress[-1], pieces + 1), progress, fine)))


def _checked_pocket(pocket: Array, teeth: int, given: GivenOutline) -> Array:
    pocket = pocket if pocket[0, 0] < pocket[-1, 0] else pocket[::-1]
    angles, pitch_angle = np.arctan2(*pocket.T), 2 * math.pi / teeth
    span = angles[-1] - angles[0]
    if np.ptp(angles) > 1.02 * pitch_angle or span < 0.3 * pitch_angle or angles[0] * angles[-1] >= 0:
        raise given.error(
            f"the profile spans {math.degrees(np.ptp(angles)):.3g} deg of the sprocket, but one pitch is "
            f"{math.degrees(pitch_angle):.3g} deg; give one pocket from tooth to tooth, in metres, with its "
            "origin on the pitch circle in the pocket's middle"
        )
    # Ends that overlap the next pocket's by a rounding error would fold the outline back on itself.
    kept = angles < angles[0] + pitch_angle * (1 - 1e-6)
    return np.asarray(pocket[kept])


def _check_fit(sprocket: Sprocket) -> None:
    outline = sprocket.outline(range(-1, 2))
    for seat in sprocket.seats:
        centres = seat - sprocket.beads[:, :2]
        clearance = distances_to_pieces(centres, outline).min(axis=1) - sprocket.beads[:, 2]
        rim = np.interp(math.atan2(*seat), np.arctan2(*outline.T), np.hypot(*outline.T))
        if clearance.min() < -0.25 * sprocket.pin_size or rim > sprocket.pitch_radius:
            raise Refusal(
                "a pin on the pitch circle does not fit into this pocket; check the pin's radius and the "
                "profile's origin, which is on the pitch circle with z outward",
                ("tooth_profile",),
            )
    if np.hypot(*outline.T).max() < sprocket.pitch_radius - 0.5 * sprocket.pin_size:
        raise Refusal(
            "the teeth are too low to reach the pins; check the profile's origin", ("tooth_profile",)
        )


def distances_to_pieces(points: Array, outline: Array) -> Array:
    """Give the distance from each point to each straight piece of the outline."""
    piece_x, piece_z = np.diff(outline, axis=0).T
    x, z = (points[:, axis, None] - outline[:-1, axis] for axis in (0, 1))
    along = np.clip((x * piece_x + z * piece_z) / (piece_x**2 + piece_z**2), 0, 1)
    return np.asarray(np.sqrt((x - along * piece_x) ** 2 + (z - along * piece_z) ** 2))


def _fill_with_beads(outline: Array, given: GivenOutline) -> Array:
    """Find inscribed circles whose union follows a convex outline. A round pin needs one."""
    pieces = np.diff(outline, axis=0)
    inward = pieces[:, ::-1] * [-1, 1] / np.linalg.norm(pieces, axis=1, keepdims=True)
    inward *= np.sign(np.sum(-outline[:-1] * inward))
    offsets = np.sum(outline[:-1] * inward, axis=1)
    tolerance = _BEAD_TOLERANCE * float(np.hypot(*outline.T).max())
    if offsets.max() >= 0 or (outline @ inward.T - offsets).min() < -tolerance:
        raise given.error("give the pin as a convex outline, in order round its axis, which is at 0, 0")
    along = np.append(0.0, np.cumsum(np.linalg.norm(pieces, axis=1)))
    places = np.linspace(0.0, along[-1], 400, endpoint=False)
    rim = np.column_stack([np.interp(places, along, outline[:, axis]) for axis in (0, 1)])
    # The largest circle that touches the outline at each point of the rim, and the largest about the axis.
    normals = inward[np.searchsorted(along, places, side="right") - 1]
    room = rim @ inward.T - offsets + 0.25 * tolerance
    radii = np.min(np.maximum(room, 0.0) / np.maximum(1 - normals @ inward.T, 1e-12), axis=1)
    circles = np.vstack(
        [[0.0, 0.0, -offsets.max()], np.column_stack([rim + normals * radii[:, None], radii])]
    )
    covers = np.linalg.norm(rim - circles[:, None, :2], axis=2) < circles[:, 2:] + tolerance
    chosen: list[int] = []
    while covers.any() and len(chosen) < _MOST_BEADS:
        chosen.append(int(covers.sum(axis=1).argmax()))
        covers[:, covers[chosen[-1]].copy()] = False
    return np.asarray(circles[chosen])


def _without_repeats(points: Array, tolerance: float) -> Array:
    return np.asarray(points[np.append(True, np.linalg.norm(np.diff(points, axis=0), axis=1) > tolerance)])
