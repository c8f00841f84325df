"""The motion of an upright on two wishbones and a tie rod. All points are measured from the wheel's centre."""

import numpy as np

from grouser.multibody.path_packing import rotations_of
from grouser.numerics.structs import Array

_MOST_ROUNDS = 30
_NUDGE = 1e-7  # of the links' size, or rad
_CLOSED = 1e-11  # of the links' size
_LARGEST_TURN = 0.1  # rad from one sample to the next; more means that the linkage snaps through


def solve_upright(inner: Array, outer: Array, rises: Array) -> tuple[Array, Array] | None:
    """Find the upright's shifts and angles at which five links keep their lengths, for each rise of the wheel.

    `inner` and `outer` are the links' ends, on the mount and on the upright. A wishbone is two such links. The result
    is None if they cannot follow all the rises.
    """
    lengths = np.linalg.norm(outer - inner, axis=1)
    size = lengths.max()

    def pose(unknowns: Array) -> tuple[Array, Array]:
        heights = np.broadcast_to(rises[:, None], (*unknowns.shape[:-1], 1))
        return np.concatenate([unknowns[..., :2] * size, heights], axis=-1), unknowns[..., 2:]

    def gaps(unknowns: Array) -> Array:
        shifts, angles = pose(unknowns)
        ends = shifts[..., None, :] + outer @ np.swapaxes(rotations_of(angles), -1, -2)
        return np.asarray((np.linalg.norm(ends - inner, axis=-1) - lengths) / size)

    unknowns = np.zeros((len(rises), 5))
    for _ in range(_MOST_ROUNDS):  # Newton's method, on all rises at once
        gap = gaps(unknowns)
        slopes = np.moveaxis((gaps(unknowns + _NUDGE * np.eye(5)[:, None]) - gap) / _NUDGE, 0, -1)
        if np.abs(np.linalg.det(slopes)).min() < 1e-9:
            return None
        if np.abs(gap).max() < _CLOSED:
            return pose(unknowns) if np.abs(np.diff(unknowns, axis=0)).max() < _LARGEST_TURN else None
        unknowns = unknowns - np.linalg.solve(slopes, gap[..., None])[..., 0]
    return None


def on_wishbone(point: Array, front: Array, rear: Array, ball: Array, moved_balls: Array) -> Array:
    """Give the places of a wishbone's `point` when its ball joint is at each of `moved_balls`."""

    def axes(balls: Array) -> Array:
        hinge = np.broadcast_to((rear - front) / np.linalg.norm(rear - front), balls.shape)
        normal = np.cross(hinge, balls - front)
        normal /= np.linalg.norm(normal, axis=-1, keepdims=True)
        return np.stack([hinge, normal, np.cross(hinge, normal)], axis=-1)

    return np.asarray(front + axes(moved_balls) @ ((point - front) @ axes(ball)))
