"""Freeing a way from the lattice's headings, and rounding its corners."""

import numpy as np

from grouser.numerics.structs import Array
from grouser.studies.mobility.routing.costs import BLOCKED, RouteCosts
from grouser.studies.mobility.routing.speeds import allowed_acceleration

_NUDGES = (8.0, 4.0, 2.0, 2.0, 1.0, 1.0, 0.5, 0.5, 0.25)  # of the lattice's spacing, in turn
_ROUND = np.exp(2j * np.pi * np.arange(8) / 8)
_LEAST_GAIN = 1e-3  # s
_CHORDS = 6  # by which an arc is priced
_RADII = 7  # that are tried for a corner


def straightened(ground: RouteCosts, corners: Array, spacing: float) -> Array:
    """Drop and move corners while that lowers the cost, and leaves room for the tightest turns."""
    corners = _thinned(ground, corners)
    for nudge in _NUDGES:
        for index in range(1, len(corners) - 1):
            places = corners[index] + np.append(0, nudge * spacing * _ROUND)
            around = corners[max(index - 2, 0) : index], corners[index + 1 : index + 3]
            ways = np.array([[*around[0], place, *around[1]] for place in places])
            before, after = (np.full(len(places), corners[index + side]) for side in (-1, 1))
            legs = ground.of_legs(np.append(before, places), np.append(places, after)).reshape(2, -1)
            costs = legs.sum(axis=0) + ground.turn_time * np.abs(_turns(ways)).sum(axis=1)
            if costs[best := int(costs.argmin())] < costs[0] - _LEAST_GAIN:
                moved = np.concatenate([corners[:index], places[best : best + 1], corners[index + 1 :]])
                corners = moved if _can_turn(ground, moved, index) else corners
        corners = _thinned(ground, corners)
    return corners


def _thinned(ground: RouteCosts, corners: Array) -> Array:
    index = 1
    while index < len(corners) - 1:
        fewer = np.delete(corners, index)
        first, second, direct = ground.of_legs(
            corners[[index - 1, index, index - 1]], corners[[index, index + 1, index + 1]]
        )
        turning = np.abs(_turns(corners)).sum() - np.abs(_turns(fewer)).sum()
        if direct <= first + second + ground.turn_time * turning + _LEAST_GAIN and _can_turn(
            ground, fewer, index
        ):
            corners = fewer
        else:
            index += 1
    return corners


def _turns(corners: Array) -> Array:
    """Give the angle to the left at each corner between the ends, along the last axis."""
    legs = np.diff(corners)
    return np.asarray(np.angle(legs[..., 1:] * legs[..., :-1].conj()))


def _widest_radii(corners: Array) -> Array:
    """Give the radius that each corner has room for, if its neighbours take the same."""
    cuts = np.tan(np.abs(np.pad(_turns(corners), 1)) / 2)
    on_legs = np.abs(np.diff(corners)) / (cuts[:-1] + cuts[1:] + 1e-12)
    return np.asarray(np.minimum(on_legs[:-1], on_legs[1:]))


def _can_turn(ground: RouteCosts, corners: Array, index: int) -> bool:
    """Whether the tightest arcs fit the corners round this one, and keep off no-go ground."""
    near = np.arange(max(index - 1, 1), min(index + 2, len(corners) - 1))
    if not np.abs(np.diff(corners)).all() or (_widest_radii(corners)[near - 1] < ground.radius).any():
        return False
    near = near[np.abs(_turns(corners)[near - 1]) > 1e-6]
    if not len(near):
        return True
    arcs = np.array([arc(corners[at - 1 : at + 2], ground.radius, _CHORDS) for at in near])
    return bool(ground.of_legs(arcs[:, :-1].ravel(), arcs[:, 1:].ravel()).max() < BLOCKED)


def arc(corner: Array, radius: float, chords: int) -> Array:
    """Give the points of the arc that touches both legs of a corner of three points."""
    turn, heading = float(_turns(corner)[0]), (corner[1] - corner[0]) / abs(corner[1] - corner[0])
    turns = np.linspace(0, turn, chords + 1)
    first = corner[1] - heading * radius * np.tan(abs(turn) / 2)
    return np.asarray(first + heading * 2 * radius * np.abs(np.sin(turns / 2)) * np.exp(0.5j * turns))


def rounded(ground: RouteCosts, corners: Array, spacing: float, widest_step: float) -> tuple[Array, Array]:
    """Give points along the way, at most `spacing` m and `widest_step` rad apart, and the curvature at each."""
    points, curvatures = [corners[:1]], [np.zeros(1)]

    def go_straight(to: complex, curvature: float) -> None:
        if (length := abs(to - points[-1][-1])) > 0.01 * spacing:
            points.append(np.linspace(points[-1][-1], to, int(length / spacing) + 2)[1:])
            curvatures.append(np.zeros(len(points[-1])))
        curvatures[-1][-1] = max(curvatures[-1][-1], curvature)

    for index, (turn, widest) in enumerate(zip(np.abs(_turns(corners)), _widest_radii(corners), strict=True)):
        corner = corners[index : index + 3]
        radius = _best_radius(ground, corner, widest) if turn > 1e-6 else 0.0
        if radius * turn > 0.01 * spacing:
            curve = arc(corner, radius, int(turn * max(radius / spacing, 1 / widest_step)) + 1)
            go_straight(curve[0], 1 / radius)
            points.append(curve[1:])
            curvatures.append(np.full(len(curve) - 1, 1 / radius))
        else:
            go_straight(corner[1], 0.0)
    go_straight(corners[-1], 0.0)
    points[-1][-1] = corners[-1]
    return np.concatenate(points), np.concatenate(curvatures)


def _best_radius(ground: RouteCosts, corner: Array, widest: float) -> float:
    """Weigh the ground under each arc against the time that is lost in slowing for it."""
    turn, heading = abs(float(_turns(corner)[0])), np.angle(corner[1:2] - corner[:1])
    speed = 1 / float(ground.look_up("paces", corner[1:2], heading)[0])
    grip = float(allowed_acceleration(ground, corner[1:2])[0])
    free = max(4 * speed**2 / grip, 4 * ground.radius)  # a wider arc gains nothing
    radii = np.geomspace(min(ground.radius, widest), min(free, widest), _RADII)
    arcs = np.array([arc(corner, radius, _CHORDS) for radius in radii])
    # All ways run between the ends of the widest arc.
    ways = np.column_stack([np.full(_RADII, arcs[-1, 0]), arcs, np.full(_RADII, arcs[-1, -1])])
    starts, ends = ways[:, :-1].ravel(), ways[:, 1:].ravel()
    costs = (ground.of_legs(starts, ends) * (np.abs(ends - starts) > 1e-6)).reshape(_RADII, -1).sum(axis=1)
    bend = np.minimum(np.sqrt(grip * radii), speed)
    costs += (speed - bend) ** 2 / (grip * speed) + radii * turn * (1 / bend - 1 / speed)
    return float(radii[costs.argmin()] if costs.min() < BLOCKED else radii[0])
