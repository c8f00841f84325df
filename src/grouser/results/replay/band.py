"""A band has no bodies of its own. For pictures it is cut into pieces that run round its wheels."""

import math

import numpy as np

from grouser.numerics.structs import Array
from grouser.running_gear.track.design import TrackDesign

_ARC = np.linspace(0, 1, 10)


def band_pieces(
    design: TrackDesign, centres: Array, travel: Array, count: int | None = None
) -> tuple[Array, Array]:
    """Each piece's position and axes in the carrier's frame, at each time.

    `centres` are the wheels' in that frame, as (time, wheel, 3). `travel` is how far the band has run, in m.
    Without a `count`, the pieces are about a pitch long.
    """
    wheels, link = design.wheels, design.link
    by_x = np.argsort(centres[0, :, 0], kind="stable")
    is_low = np.array([wheel.role == "road wheel" for wheel in wheels])[by_x]
    order = np.concatenate([by_x[is_low], by_x[~is_low][::-1]])  # anticlockwise, with x to the right and z up
    order = np.roll(order, -int(np.flatnonzero(order == 0)[0]))
    radii = np.array([wheel.radius + link.shoe.thickness / 2 for wheel in wheels])
    radii[0] -= link.pins_to_wheel_path
    places, radii = (centres[..., 0] + 1j * centres[..., 2])[:, order], radii[order]

    spans = np.roll(places, -1, axis=1) - places
    lean = np.clip((radii - np.roll(radii, -1)) / np.maximum(np.abs(spans), 1e-9), -1, 1)
    # The direction from each wheel's centre to where the band leaves it
    leaves = np.angle(spans) - np.arccos(lean)
    meets = np.roll(leaves, 1, axis=1)
    wraps = (leaves - meets + math.pi / 2) % (2 * math.pi) - math.pi / 2
    angles = meets[..., None] + np.minimum(wraps, 0)[..., None] / 2 + np.maximum(wraps, 0)[..., None] * _ARC
    loops = (places[..., None] + radii[:, None] * np.exp(1j * angles)).reshape(len(places), -1)
    loops = np.hstack([loops, loops[:, :1]])
    lengths = np.cumsum(np.abs(np.diff(loops, axis=1, prepend=loops[:, :1])), axis=1)

    count = count or round(lengths[0, -1] / link.pitch)
    shares = (np.arange(count + 1) / count - (travel / lengths[0, -1])[:, None]) % 1
    ends = np.array(
        [np.interp(at * s[-1], s, loop) for at, s, loop in zip(shares, lengths, loops, strict=True)]
    )
    middles, along = (ends[:, 1:] + ends[:, :-1]) / 2, np.exp(1j * np.angle(np.diff(ends, axis=1)))
    zero = np.zeros(middles.shape)
    axes = np.array([[along.real, zero, along.imag], [zero, zero + 1, zero], [-along.imag, zero, along.real]])
    positions = np.stack([middles.real, zero + centres[0, 0, 1], middles.imag], axis=-1)
    return positions, axes.transpose(2, 3, 0, 1)
