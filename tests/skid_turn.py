"""A slow turn of `carrier` by Coulomb's law alone, to hold a run against."""

import numpy as np
from scipy.optimize import fsolve

SPACING, PITCH = 0.667, 0.154  # m, of the five road wheels and of the links
GAUGE, SPROCKET_RADIUS, FRICTION = 2.159, 10 * PITCH / (2 * np.pi), 0.8
SIDES = ("left", "right")


def ground_loads(series):
    """N that the ground carries under each road wheel, for each side, from the forces on the links.

    The channel `wheel_load` is no stand-in: on the end wheels it includes the pull of the track round them.
    """
    loads = []
    for side in SIDES:
        forces = series[f"link_ground_force_{side}"].values
        count, travel = (
            forces.shape[1],
            np.cumsum(series[f"track_speed_{side}"].values) * np.diff(series.time[:2]),
        )
        # A link's place round the loop, as an angle. Only one sense of the numbering keeps the ground run in one place.
        angles = [
            2 * np.pi / count * (sense * np.arange(count) - travel[:, None] / PITCH) for sense in (1, -1)
        ]
        turns = max((np.exp(1j * angle) for angle in angles), key=lambda turn: abs((forces * turn).sum()))
        x = np.angle(turns / (forces * turns).sum()) * count * PITCH / (2 * np.pi)
        x -= (
            np.angle((forces * np.exp(2j * np.pi * x / SPACING)).sum()) * SPACING / (2 * np.pi)
        )  # onto the wheels
        wheel = np.clip(2 - np.round(x / SPACING), 0, 4).astype(int)
        loads.append(np.bincount(wheel.ravel(), forces.ravel()) / len(forces))
    return np.array(loads)


def coulomb_turn(series, loads):
    """The yaw rate and the two sprocket torques at which sliding friction under the road wheels is in balance."""
    mean = series.mean("time")
    tracks = np.array([[float(mean[f"track_speed_{side}"])] for side in SIDES])
    places = SPACING * np.arange(2, -3, -1) + 1j * np.array([[GAUGE / 2], [-GAUGE / 2]])

    def forces(motion):
        sliding = motion[0] + 1j * motion[1] + 1j * motion[2] * places - tracks
        return -FRICTION * loads * sliding / np.abs(sliding)

    def imbalance(motion):
        force = forces(motion)
        return force.sum().real, force.sum().imag, (places.conj() * force).sum().imag

    motion, _, status, message = fsolve(
        imbalance, [tracks.mean(), 0, 0.7 * np.diff(tracks.ravel())[0] / GAUGE], full_output=True
    )
    assert status == 1, message
    return motion[2], *forces(motion).sum(axis=1).real * SPROCKET_RADIUS
