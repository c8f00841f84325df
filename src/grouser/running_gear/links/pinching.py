"""How stiff a pin can be in its pocket, for the step bound. A close seat holds it by many pieces at once."""

import numpy as np

from grouser.running_gear.track.design import TrackDesign

_OFFSETS = np.geomspace(1e-3, 0.3, 8)  # in pin radii from the seat, at which the pin is tried
_DEEPEST = 0.1  # in pin radii; no working load presses a pin further in
# Pieces beyond the first. A pin in a usual seat meets so many for a moment, which the bound's margin covers.
_SPARE = 2.0


def stiffest_tooth(design: TrackDesign) -> tuple[float, float]:
    """Give the greatest stiffness of one pin in the teeth, and its damping. The terms are `circle_on_profile`'s."""
    stiffness, damping = design.tooth_spring_damper()
    if design.link.is_belt:
        return stiffness, damping
    sprocket = design.sprocket
    bead, outline = sprocket.beads[sprocket.beads[:, 2].argmax()], sprocket.outline(range(1))
    radius, pieces = bead[2], np.diff(outline, axis=0)
    lengths = np.linalg.norm(pieces, axis=1)
    along = pieces / lengths[:, None]
    normals = along[:, ::-1] * (-1, 1)
    offsets = radius * np.concatenate([-_OFFSETS, [0.0], _OFFSETS])
    grid = np.stack(np.meshgrid(offsets, offsets), axis=-1).reshape(-1, 2)
    centres = np.concatenate([seat + bead[:2] + grid for seat in sprocket.seats])

    ways = centres[:, None] - outline[:-1]
    heights, feet = (np.einsum("cpi,pi->cp", ways, axis) for axis in (normals, along))
    is_before, is_past = feet <= 0, feet >= lengths
    is_pressed = ~is_before & ~is_past & (np.abs(heights) < radius)
    distances = np.linalg.norm(ways[:, 1:], axis=2)
    is_corner = (is_before[:, 1:] == is_past[:, :-1]) & (distances < radius)
    corners = is_corner * np.where(is_before[:, 1:], 1.0, -1.0) / (distances**2 + 1e-30)
    slopes = np.einsum("cp,pi,pj->cij", is_pressed, normals, normals)
    slopes += np.einsum("cp,cpi,cpj->cij", corners, ways[:, 1:], ways[:, 1:])
    is_working = ~(is_pressed & (heights < (1 - _DEEPEST) * radius)).any(axis=1)
    count = float(np.linalg.eigvalsh(slopes[is_working]).max(initial=0.0))
    return stiffness * max(1.0, count - _SPARE), damping
